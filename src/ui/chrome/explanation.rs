//! What accounts for a comparison's change, in the room that the context row has left.

use itertools::Itertools;

use crate::analysis::{Answer, Move, MoveKind};
use crate::text::fit::fit_name;
use crate::text::width::width;
use crate::ui::{PLAIN, Pen, Theme};

const MIN_NAME: usize = 10;
const MAX_NAME: usize = 28;
/// Of the path, at most so many of the innermost frames are named.
const PATH_FRAMES: usize = 3;

/// The functions, then the moves, then the path, for as long as each fits whole. All but the first leave `spare` cells.
pub fn explanation(pen: &mut Pen, answer: &Answer, spare: usize, theme: &Theme) {
    let costs = &answer.function_costs;
    let explanation = &answer.functions.explanation;
    let cells = pen.room().saturating_sub(14).clamp(MIN_NAME, MAX_NAME);
    let name = |function| fit_name(costs.symbols().short_name(function), cells, false);
    let functions = explanation.functions.iter().map(|row| {
        let change = row.cost.change().self_cost;
        let text = change.text(|change| costs.unit().signed(change));
        (format!("{} {text}", name(row.function)), theme.change(change.value()))
    });
    let moves = explanation.moves.iter().map(|&Move { kind, from, to, .. }| {
        let text = match kind {
            MoveKind::Renamed => format!("≈ {} is now {}", name(from), name(to)),
            MoveKind::Inlined => format!("≈ {} inlined into {}", name(from), name(to)),
            MoveKind::Outlined => format!("≈ {} split from {}", name(to), name(from)),
            MoveKind::Moved(function) => format!("≈ {} moved to {}", name(function), name(to)),
        };
        (text, PLAIN)
    });
    let is_calm =
        costs.noise.basis.is_known() && explanation.functions.is_empty() && explanation.moves.is_empty();
    let calm = is_calm.then(|| ("no function stands out".to_owned(), theme.dim));
    let fits = |pen: &Pen, text: &str, spare: usize| width(text) + 3 + spare <= pen.room();
    for (at, (text, style)) in functions.chain(moves).chain(calm).enumerate() {
        if !fits(pen, &text, if at > 0 { spare } else { 0 }) {
            return;
        }
        pen.put(" · ", theme.dim).put(&text, style);
    }
    let innermost = |frames| explanation.path.iter().tail(frames).map(|&function| name(function)).join(" › ");
    let lengths = (2..=explanation.path.len().min(PATH_FRAMES)).rev();
    let mut paths = lengths.map(|frames| format!("through {}", innermost(frames)));
    if let Some(path) = paths.find(|path| fits(pen, path, spare)) {
        pen.put(" · ", theme.dim).put(&path, theme.dim);
    }
}
