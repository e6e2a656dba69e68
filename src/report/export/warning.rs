//! What a format cannot hold, in words.

use crate::analysis::{QueryWarning, Side};
use crate::model::Unit;
use crate::text::units::counted;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ExportWarning {
    #[error(transparent)]
    Query(QueryWarning),
    #[error("the export is estimated from caller-callee pairs, and other tools will show it as if measured")]
    Estimated,
    #[error("the table gives no self costs, so there are no stacks to export; CSV holds its totals")]
    NoSelfCosts,
    #[error("a flat table has no callers: each function is a stack of one frame, with its self cost only")]
    NoCallers,
    #[error("some callers are inferred, and the export cannot mark them")]
    Inferred,
    #[error("fractional costs were rounded to whole ones that have the same total")]
    Rounded,
    #[error("the samples' labels are left out, since a comparison adds up each stack")]
    LabelsDropped,
    #[error("the format has no negative costs{}; without them the {}total is {} too high, but pprof keeps them",
        if *is_rounding { ", which the report's rounding leaves" } else { "" },
        if *side == Side::Old { "baseline's " } else { "" }, unit.exact(*excess))]
    NegativesDropped { side: Side, excess: i64, unit: Unit, is_rounding: bool },
    #[error("the report's rounding leaves some small negative self costs, which keep its totals true")]
    NegativesKept,
    #[error("each line has two counts, the baseline's first, which only differential flame graphs expect")]
    TwoCounts,
    #[error("the export does not mark a baseline's samples, so its percentages may be of another whole")]
    BaseUnmarked,
    #[error("pprof holds no comparison, so the baseline is the sample type `{0}`")]
    BaselineAsSampleType(String),
    #[error("speedscope does not compare, so the baseline is a second profile in the file")]
    BaselineAsProfile,
    #[error("`;` separates frames, so it is written as `:` in {}", counted(*.0, "name"))]
    Separators(usize),
    #[error("`#` starts a comment, so it is written as `_#` in {}", counted(*.0, "name"))]
    Comments(usize),
    #[error("in {}, `'` is put before text that a spreadsheet would run as a formula", counted(*.0, "row"))]
    Formulas(usize),
    #[error("in {}, a cost is only a bound or an estimate; CSV cannot mark that, but `top --json` does", counted(*.0, "row"))]
    Bounds(usize),
    #[error("{} of the total has an empty stack, and so is in no row", unit.exact(*cost))]
    Frameless { cost: i64, unit: Unit },
    #[error("only {0} levels are drawn; try --collapse-recursion or --show-from")]
    TooDeep(usize),
}
