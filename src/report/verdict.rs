//! A comparison's answer in words: what changed and where, what only moved, and which limits hold.

use itertools::{Itertools, chain};

use super::label::Label;
use super::table::Table;
use super::{Report, Style, growth};
use crate::analysis::{Amount, Costs, Explanation, Margin, Move, MoveKind, Noise, Ruling};
use crate::model::{Direction, FunctionId};
use crate::text::fit::fit_name;

/// In cells.
const MAX_NAME: usize = 48;
/// A longer path is written with only its first function and its last few.
const MAX_PATH: usize = 5;
const MAX_MOVES: usize = 5;

/// The cell of a table's Verdict column, which is empty if there is no change to judge.
pub(super) fn verdict_cell(noise: Noise, change: Amount) -> &'static str {
    match noise {
        Noise::Within if change == Amount::Exact(0) => "",
        Noise::Beyond => "real",
        Noise::Within => "noise",
        Noise::Unknown => "?",
    }
}

/// A mean with its interval, if it has one.
pub(super) fn with_margin(cost: String, margin: Option<Margin>) -> String {
    chain!([cost], margin.map(|margin| margin.to_string())).join(" ")
}

/// The names of a path, with a count in place of its middle if it is long.
pub(super) fn short_path(mut names: Vec<String>, direction: Direction) -> String {
    if names.len() > MAX_PATH {
        let skipped = 1..names.len() + 2 - MAX_PATH;
        names.splice(skipped.clone(), [format!("… {}", skipped.len())]);
    }
    names.join(direction.arrow())
}

fn name(costs: &Costs, function: FunctionId) -> String {
    format!("`{}`", fit_name(costs.symbols().short_name(function), MAX_NAME, false))
}

/// The change in the total as it was measured, and what accounts for it.
pub fn headline(costs: &Costs, explanation: &Explanation) -> String {
    let unit = costs.unit();
    let (old, new) = (costs.unscaled_old_total.unwrap_or(0), costs.total);
    let [new_margin, old_margin] = costs.noise.margins;
    let [from, to] = [with_margin(unit.short(old), old_margin), with_margin(unit.short(new), new_margin)];
    let noise = match costs.noise.total {
        Noise::Beyond => ", beyond noise",
        Noise::Within if old != new => ", within noise",
        Noise::Within | Noise::Unknown => "",
    };
    let total = format!("{from} -> {to} ({}{noise})", growth(old, new));
    let Explanation { functions, is_most, path, moves } = explanation;
    let is_judged = costs.noise.basis.is_known();
    let scaled = if costs.old_total == Some(old) { "" } else { "at equal totals, " };
    let zoomed = if costs.is_zoomed { "in the zoom, " } else { "" };
    let lead = match (&functions[..], is_most) {
        ([], _) if !is_judged => return total,
        ([], _) => {
            let moved = if moves.iter().any(|it| it.pair().is_some()) { ", but for what moved" } else { "" };
            return format!("{total}; {scaled}{zoomed}no self cost changed beyond noise{moved}");
        }
        (_, true) => "mostly in",
        ([_], false) => "the largest change is in",
        (_, false) => "the largest changes are in",
    };
    let mut changes = functions.iter().map(|row| {
        let change = row.cost.change().self_cost.text(|change| unit.signed(change));
        format!("{} ({change})", name(costs, row.function))
    });
    let path = (path.len() > 1)
        .then(|| short_path(path.iter().map(|&id| name(costs, id)).collect(), Direction::TopDown));
    let path = path.map(|path| format!(", through {path}")).unwrap_or_default();
    format!("{total}; {scaled}{zoomed}{lead} {}{path}", changes.join(", "))
}

/// A sentence for each of the largest moves, and one for how noise is judged.
pub fn findings(costs: &Costs, explanation: &Explanation) -> Vec<String> {
    let sentence = |&Move { kind, from, to, loss, gain }: &Move| {
        let [from, to] = [(from, loss), (to, gain)]
            .map(|(id, change)| format!("{} ({})", name(costs, id), costs.unit().signed(change)));
        match kind {
            MoveKind::Renamed => format!("Probably renamed: {from} to {to}."),
            MoveKind::Inlined => format!("Probably inlined: {from} into {to}."),
            MoveKind::Outlined => format!("Probably no longer inlined: {to} in {from}."),
            MoveKind::Moved(function) => {
                format!("Probably moved: {} from {from} to {to}.", name(costs, function))
            }
        }
    };
    let more = explanation.moves.len().checked_sub(MAX_MOVES).filter(|&more| more > 0);
    let more = more.map(|more| format!("Smaller moves: {more}; --json lists them."));
    chain!(explanation.moves.iter().take(MAX_MOVES).map(sentence), more, [costs.noise.basis.to_string()])
        .collect()
}

/// Adds to a heading whether the gate holds, and a row for each limit. A comment on a pull request leads with the former.
pub(super) fn with_limits(heading: String, report: &Report, costs: &Costs) -> String {
    if report.rulings.is_empty() {
        return heading;
    }
    let mut table = Table::new(costs.symbols(), ["Old", "New", "Change", "Limit", "Result"], "Stacks");
    for Ruling { limit, old, new, is_above, is_exceeded, .. } in report.rulings {
        let result = match (is_exceeded, is_above) {
            (true, _) => "EXCEEDED",
            (false, true) => "within noise",
            (false, false) => "ok",
        };
        let [from, to] = [old, new].map(|&cost| costs.unit().short(cost));
        let stacks =
            if limit.pattern.is_some() { format!("through {}", limit.subject()) } else { "all".into() };
        table.row(
            [from, to, growth(*old, *new), format!("{}%", limit.percent), result.into()],
            Label::Text(stacks),
        );
    }
    let exceeded = report.rulings.iter().filter(|ruling| ruling.is_exceeded).count();
    let (word, rest) = match (exceeded, report.rulings.len()) {
        (0, _) => ("Passed:", "no limit is exceeded.".into()),
        (_, 1) => ("Failed:", "the limit is exceeded.".into()),
        (1, all) => ("Failed:", format!("1 of {all} limits is exceeded.")),
        (some, all) => ("Failed:", format!("{some} of {all} limits are exceeded.")),
    };
    let table = table.text(report.style);
    match report.style {
        Style::Markdown => format!("**{word}** {rest}\n\n{heading}{table}\n"),
        _ => format!("{heading}{word} {rest}\n{table}\n"),
    }
}
