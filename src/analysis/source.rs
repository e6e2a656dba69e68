//! Costs by source line.

use super::aggregate::Detail;
use super::answer::run_sides;
use super::{Amount, Cost, Costs, FunctionTable, Grouping, Query, Selection, ticks};
use crate::model::{FrameInfo, FunctionId, Kind, Profile, Shape, Symbols};
use crate::work::{Cancelled, Progress};

/// The cost of one line of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineCost {
    pub file: String,
    pub line: u32,
    pub cost: Cost,
}

/// One function in one profile.
#[derive(Debug, Default)]
pub struct Lines {
    /// Those that have a cost, in order of file and line.
    pub costs: Vec<LineCost>,
    /// The self cost that the profile gives no line.
    pub unplaced: i64,
    /// What any other line costs: nothing, unless the profile may have left it out.
    pub absent: Cost,
}

/// Two builds need not number their lines alike, so each side has its own.
#[derive(Debug, Default)]
pub struct LineCosts {
    pub new: Lines,
    pub old: Option<Lines>,
}

/// The lines of a function, as an answer to `query` shows it.
pub fn line_costs(
    profile: &Profile,
    query: &Query,
    function: FrameInfo,
    progress: &Progress,
) -> Result<LineCosts, Cancelled> {
    let query = within_one_function(profile, query, Grouping::Line);
    let (new, old) = run_sides(profile, &query, Detail::Nodes, None, progress)?;
    let old = old.zip(query.baseline.as_ref()).map(|(mut old, baseline)| {
        if baseline.normalize {
            old.columns[0].scale_to(new.total);
        }
        let mut both = Symbols::clone(new.symbols());
        let matches = both.import_baseline(old.symbols());
        Lines::new(&baseline.profile, &query.selection, &old, |own| {
            is_same(both.function_info(matches[own.index()]), function)
        })
    });
    Ok(LineCosts {
        new: Lines::new(profile, &query.selection, &new, |own| {
            is_same(new.symbols().function_info(own), function)
        }),
        old,
    })
}

impl Lines {
    fn new(
        profile: &Profile,
        selection: &Selection,
        costs: &Costs,
        is_wanted: impl Fn(FunctionId) -> bool,
    ) -> Lines {
        let ticked = (!profile.ticks.is_empty()).then(|| ticks::lines(profile, selection, costs, &is_wanted));
        match ticked.filter(|(lines, _)| !lines.is_empty()) {
            Some((costs, unplaced)) => Lines {
                costs,
                unplaced,
                absent: Cost { self_cost: Amount::Exact(0), total: Amount::Unknown },
            },
            None => Lines::of_frames(costs, is_wanted),
        }
    }

    fn of_frames(costs: &Costs, is_wanted: impl Fn(FunctionId) -> bool) -> Lines {
        let symbols = costs.symbols();
        let column = &costs.columns[0];
        let mut lines = Lines::default();
        let mut has_cost = false;
        for row in FunctionTable::new(costs).rows {
            let cost = row.cost.new;
            if !costs.subject(row.function).is_some_and(&is_wanted) {
                continue;
            } else if symbols.kind(row.function) == Kind::Line {
                let FrameInfo { file, line, .. } = symbols.frame(symbols.first_frame(row.function));
                lines.costs.push(LineCost { file: file.to_owned(), line, cost });
            } else {
                lines.unplaced += cost.self_cost.or_zero();
            }
            has_cost = true;
        }
        lines.costs.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        let lacks_lines = has_cost && lines.costs.is_empty();
        let is_whole = !column.is_partial && column.pruned == 0 && !lacks_lines;
        let zero_if = |is_known| if is_known { Amount::Exact(0) } else { Amount::Unknown };
        lines.absent = Cost { self_cost: zero_if(is_whole), total: zero_if(is_whole && column.has_stacks) };
        lines
    }
}

/// Whether two tables of symbols mean one function.
pub(super) fn is_same(a: FrameInfo, b: FrameInfo) -> bool {
    (a.name, a.module, a.file) == (b.name, b.module, b.file)
}

/// The query for the costs inside a function, of all threads together.
pub(super) fn within_one_function(profile: &Profile, query: &Query, grouping: Grouping) -> Query {
    let mut query = Query { grouping, split: Vec::new(), ..query.clone() };
    if query.shape(profile) != Shape::Exact {
        // Without stacks, a filter cannot say which part of a line's cost it keeps.
        query.transforms.clear();
    }
    query
}
