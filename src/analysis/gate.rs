//! Limits on growth. A limit that has nothing to judge is an error, and never a pass.

use super::costs::Column;
use super::noise::FALSE_ALARMS;
use super::{
    Amount, Basis, Costs, FunctionTable, Grouping, Noise, Pattern, Query, QueryWarning, Side, Zoom,
    function_costs,
};
use crate::model::{Profile, Shape, StackId, Warning};
use crate::work::{Cancelled, Progress};

/// How much the total may grow, or the cost of the stacks through some functions.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub pattern: Option<Pattern>,
    pub percent: f64,
}

impl Limit {
    /// What it limits, in words.
    pub fn subject(&self) -> String {
        self.pattern.as_ref().map_or("the total".into(), |pattern| format!("`{}`", pattern.label()))
    }

    /// In millionths of a percent, so that growth of exactly the limit is allowed.
    fn is_below_growth(&self, [to, from]: [i128; 2]) -> bool {
        let allowed = from.abs().saturating_mul((self.percent * 1e6).round() as i128);
        (to - from).saturating_mul(100_000_000) > allowed
    }
}

/// A limit, held against the costs as they were measured.
#[derive(Clone, Debug, PartialEq)]
pub struct Ruling {
    pub limit: Limit,
    pub old: i64,
    pub new: i64,
    /// `None` for a cost that is new.
    pub change_percent: Option<f64>,
    pub noise: Noise,
    /// It grew by more than the limit, whether by chance or not.
    pub is_above: bool,
    pub is_exceeded: bool,
}

impl Ruling {
    /// A function that is gone exceeds no limit, but it may only have been renamed.
    pub fn warning(&self) -> Option<QueryWarning> {
        let pattern = self.limit.pattern.as_ref().filter(|_| self.new == 0 && self.old != 0)?;
        Some(QueryWarning::OnlyIn(Side::New, Box::new(QueryWarning::Unmatched(pattern.label()))))
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum GateError {
    #[error("{0} has no cost in this metric")]
    Empty(Side),
    #[error("a run in {0} has no cost in this metric")]
    EmptyRun(Side),
    #[error("{0} is cut off, so its costs are too low to judge; record it again")]
    CutOff(Side),
    #[error("the labels or the range select nothing in {0}")]
    NothingSelected(Side),
    #[error("the filters leave nothing on either side")]
    NothingLeft,
    #[error("`{pattern}` matches no function that has a cost on either side{}",
        cause.as_ref().map(|cause| format!(", and is {cause}")).unwrap_or_default())]
    Unmatched { pattern: String, cause: Option<String> },
    #[error("{1} gives no exact total for `{0}`")]
    Inexact(String, Side),
    #[error("`{0}` matches several functions, whose totals cannot be added without stacks; name one")]
    NeedsStacks(String),
    #[error("one side gives the zoomed node no exact total")]
    InexactZoom,
    #[error("a table has only inclusive costs, which add up to no total; limit one function with RE=10%")]
    NoTotal,
    #[error("{0} grew by more than its limit, and --beyond-noise cannot tell whether by chance. {why}",
        why = if .1.is_known() { "The noise of this cost is not known.".into() } else { .1.to_string() })]
    NoiseUnknown(String, Basis),
    #[error("cancelled")]
    Cancelled,
}

impl From<Cancelled> for GateError {
    fn from(_: Cancelled) -> Self {
        GateError::Cancelled
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gate {
    pub limits: Vec<Limit>,
    /// A limit is exceeded only if the change is also more than noise.
    pub beyond_noise: bool,
}

/// The new and the old cost as the samples hold them, and the verdict on their difference.
type Measured = ([i64; 2], Noise);

const SIDES: [Side; 2] = [Side::New, Side::Old];

impl Gate {
    /// `costs` are those of `query`, which has a baseline, or those of its `zoom`.
    pub fn judge(
        &self,
        profile: &Profile,
        query: &Query,
        costs: &Costs,
        zoom: Option<&Zoom>,
    ) -> Result<Vec<Ruling>, GateError> {
        if self.limits.is_empty() {
            return Ok(Vec::new());
        }
        let is_exact = |total| matches!(total, Amount::Exact(_));
        if zoom.is_some_and(|zoom| !is_exact(zoom.cost.new.total) || !is_exact(zoom.cost.old.total)) {
            return Err(GateError::InexactZoom);
        }
        // Patterns match functions, whatever the rows are.
        let mut costs = match query.grouping == Grouping::Function || zoom.is_some() {
            true => costs.clone(),
            false => {
                let query = Query { grouping: Grouping::Function, ..query.clone() };
                function_costs(profile, &query, &Progress::default())?
            }
        };
        costs.columns[1].scale = None;
        check_not_empty(profile, query, &costs)?;
        let level = FALSE_ALARMS / self.limits.len() as f64;
        let table = FunctionTable::new(&costs);
        let rule = |limit: &Limit| {
            let measured = match &limit.pattern {
                None if costs.sides().iter().any(|column| !column.metric.has_self) => {
                    return Err(GateError::NoTotal);
                }
                None => measure(&costs, (0..costs.arena.stacks.count()).map(StackId::at), level),
                Some(pattern) => measure_through(&costs, &table, limit, pattern, level)?,
            };
            self.rule(limit, &costs, measured)
        };
        let rulings: Vec<_> = self.limits.iter().map(rule).collect::<Result<_, _>>()?;
        check_not_cut(profile, query, &rulings).map(|()| rulings)
    }

    fn rule(&self, limit: &Limit, costs: &Costs, (sums, noise): Measured) -> Result<Ruling, GateError> {
        let [new, old] = [0, 1].map(|side| costs.columns[side].metric.settle(sums[side]));
        let [to, from] = on_one_scale(costs, sums);
        let is_above = limit.is_below_growth([to, from]);
        if is_above && self.beyond_noise && noise == Noise::Unknown {
            return Err(GateError::NoiseUnknown(limit.subject(), costs.noise.basis));
        }
        let change_percent = (from != 0).then(|| (to - from) as f64 * 100.0 / from.abs() as f64);
        let is_exceeded = is_above && !(self.beyond_noise && noise == Noise::Within);
        Ok(Ruling { limit: limit.clone(), old, new, change_percent, noise, is_above, is_exceeded })
    }
}

/// The sums of two sides with different numbers of runs, in the ratio of their means and without rounding.
fn on_one_scale(costs: &Costs, sums: [i64; 2]) -> [i128; 2] {
    [0, 1].map(|side| i128::from(sums[side]) * i128::from(costs.columns[1 - side].metric.parts))
}

fn totals(costs: &Costs) -> [i64; 2] {
    [0, 1].map(|side| costs.columns[side].self_cost.iter().sum())
}

/// A new side that is cut off can still exceed a limit, and a baseline that is can still be met. The rest is in doubt.
fn check_not_cut(profile: &Profile, query: &Query, rulings: &[Ruling]) -> Result<(), GateError> {
    let Some(old) = query.baseline.as_ref().filter(|old| !old.is_same_file()) else { return Ok(()) };
    let is_exceeded = rulings.iter().any(|ruling| ruling.is_exceeded);
    let (doubted, side) = if is_exceeded { (&*old.profile, Side::Old) } else { (profile, Side::New) };
    if doubted.warnings.iter().any(Warning::is_of_cut) { Err(GateError::CutOff(side)) } else { Ok(()) }
}

/// A side may be empty only because the filters name code that it does not have.
fn check_not_empty(profile: &Profile, query: &Query, costs: &Costs) -> Result<(), GateError> {
    let profiles = [profile].into_iter().chain(query.baseline.iter().map(|old| &*old.profile));
    for ((profile, column), side) in profiles.zip(&costs.columns).zip(SIDES) {
        let has_cost = |rows: std::ops::Range<usize>| {
            rows.into_iter().any(|row| profile.samples.value(column.id, row) != 0)
        };
        let starts = [0].into_iter().chain(profile.run_ends.iter().copied());
        if column.metric.has_self && !starts.zip(&profile.run_ends).all(|(start, &end)| has_cost(start..end))
        {
            return Err(GateError::EmptyRun(side));
        }
    }
    // A table that has only totals has no sum, but its functions can be judged.
    let is_empty = |(total, column): (&i64, &Column)| *total == 0 && column.metric.has_self;
    if !totals(costs).iter().zip(costs.sides()).any(is_empty) {
        return Ok(());
    }
    let unfiltered = Query { transforms: Vec::new(), ..query.clone() };
    let selected = totals(&function_costs(profile, &unfiltered, &Progress::default())?);
    let is_partial =
        query.selection.is_partial() || query.baseline.iter().any(|old| old.selection.is_partial());
    match selected.iter().zip(costs.sides()).position(is_empty) {
        Some(side) if is_partial => Err(GateError::NothingSelected(SIDES[side])),
        Some(side) => Err(GateError::Empty(SIDES[side])),
        None if totals(costs) == [0, 0] => Err(GateError::NothingLeft),
        None => Ok(()),
    }
}

fn measure(costs: &Costs, stacks: impl Iterator<Item = StackId> + Clone, level: f64) -> Measured {
    let sums =
        [0, 1].map(|side| stacks.clone().map(|stack| costs.columns[side].self_cost[stack.index()]).sum());
    (sums, costs.noise_of(stacks, level))
}

/// Each stack that has a matching frame counts once.
fn measure_through(
    costs: &Costs,
    table: &FunctionTable,
    limit: &Limit,
    pattern: &Pattern,
    level: f64,
) -> Result<Measured, GateError> {
    let matches = pattern.functions(costs.symbols());
    let rows: Vec<_> = table.rows.iter().filter(|row| matches[row.function.index()]).collect();
    let Some(first) = rows.first() else {
        return Err(GateError::Unmatched {
            pattern: pattern.label(),
            cause: pattern.error().map(str::to_owned),
        });
    };
    let inexact = |side: usize| GateError::Inexact(pattern.label(), SIDES[side]);
    if costs.shape == Shape::Estimated {
        return Err(inexact(0));
    }
    let totals = |side: usize| rows.iter().map(move |row| [row.cost.new, row.cost.old][side].total);
    if costs.sides().iter().all(|column| column.has_stacks) {
        let nearest = costs.arena.nearest(|stack| matches[costs.arena.function(stack).index()]);
        let through = costs.arena.stacks.ids().filter(|stack| nearest[stack.index()] != StackId::ROOT);
        let measured @ (sums, _) = measure(costs, through, level);
        // What a side seems to lack may be in the rows that it pruned.
        let is_in_doubt = |&side: &usize| {
            let room = |total| match total {
                Amount::Hidden(room) => room.saturating_mul(costs.columns[side].metric.parts),
                Amount::Unknown => i64::MAX,
                _ => 0,
            };
            let mut most = sums;
            most[side] = totals(side).map(room).fold(sums[side], i64::saturating_add);
            let [least_is_above, most_is_above] =
                [sums, most].map(|sums| limit.is_below_growth(on_one_scale(costs, sums)));
            let is_absent = sums[side] == 0 && totals(side).any(|total| total != Amount::Exact(0));
            is_absent || least_is_above != most_is_above
        };
        return (0..2).find(is_in_doubt).map_or(Ok(measured), |side| Err(inexact(side)));
    }
    if rows.len() > 1 {
        return Err(GateError::NeedsStacks(pattern.label()));
    }
    let stated = |side: usize| match [first.cost.new, first.cost.old][side].total {
        Amount::Exact(total) => Ok(total.saturating_mul(costs.columns[side].metric.parts)),
        _ => Err(inexact(side)),
    };
    Ok(([stated(0)?, stated(1)?], Noise::Unknown))
}
