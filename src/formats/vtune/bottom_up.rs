//! The Bottom-up grid of the GUI. Its first heading names the levels by which it is grouped. Below a function stand
//! its callers, which share its cost out, and callers that do not branch are joined in one row, nearest first.
//!
//! ```text
//! Function / Call Stack      CPU Time
//! blend                      4.200s
//!   draw_glyph               3.000s
//!     ↖ draw_title ← main    3.000s
//!   ↖ fill_rect ← main       1.200s
//! ```

use foldhash::HashMap;

use super::columns::Scope;
use super::names::{CALL_STACK, LEVELS};
use super::outline;
use super::table::{Row, Table, lost_layout};
use crate::model::WarningKind::{Incomplete, Skipped};
use crate::model::{Builder, Direction, IndentedTree, Result, Shape};

const FIRST_CALLER: char = '↖';
const NEXT_CALLER: &str = " ← ";

/// What the children of a row are.
#[derive(Clone, Copy, Debug)]
enum Below {
    /// Groups such as modules or threads, or the functions in them.
    Groups,
    /// Parts of a function's cost, such as its threads, and then its callers.
    Parts,
    /// Callers, at this depth of the tree.
    Callers(usize),
    /// The callers of a function that was not copied.
    Strays,
}

/// Whether this is such a grid with some row expanded. Otherwise it is a flat table.
pub fn is_nested(table: &Table) -> bool {
    let margin = table.rows.first().map(Row::indentation);
    table.header.names[0].contains(LEVELS)
        && table.rows.iter().any(|row| Some(row.indentation()) != margin || is_chain(row))
}

fn is_chain(row: &Row) -> bool {
    row.text(0).starts_with(FIRST_CALLER)
}

pub fn read(table: &Table, builder: &mut Builder) -> Result<()> {
    let rows: Vec<&Row> = table.rows.iter().collect();
    let depths = outline::depths(&rows, builder);
    if depths.iter().all(|&depth| depth == 0)
        && let Some(chain) = rows.iter().find(|row| is_chain(row))
    {
        return Err(lost_layout(chain.line));
    }
    let levels: Vec<&str> =
        table.header.names[0].split(LEVELS).filter(|level| *level != CALL_STACK).collect();
    let functions = levels.iter().rposition(|level| level.ends_with("Function")).unwrap_or(0);
    let metrics = table.metrics(Scope::SelfCost, builder);
    let mut tree =
        IndentedTree::new(Direction::BottomUp, metrics.iter().map(|&(_, metric)| metric).collect());
    let homes = homes(table);
    let mut open = Vec::new();
    let mut has_callers = false;
    let mut collapsed = Vec::new();
    for (index, (row, &depth)) in rows.iter().zip(&depths).enumerate() {
        open.truncate(depth);
        table.require_costs(row, &metrics, builder);
        let child = rows.get(index + 1).filter(|_| depths[index + 1] > depth);
        // `start` is the depth in the tree of the row's first function. Groups and parts are no frames.
        let start = match open.last().copied().unwrap_or(Below::Groups) {
            Below::Callers(start) => start,
            Below::Parts if depth >= levels.len() || is_chain(row) => 1,
            Below::Parts => {
                open.push(Below::Parts);
                continue;
            }
            Below::Groups if !is_chain(row) => {
                if depth < functions && child.is_some_and(|child| !is_chain(child)) {
                    open.push(Below::Groups);
                    continue;
                }
                0
            }
            Below::Groups | Below::Strays => {
                builder.warn(row.line, Skipped("a caller with no function above it".into()));
                open.push(Below::Strays);
                continue;
            }
        };
        open.push(if start == 0 { Below::Parts } else { Below::Callers(start + names(row).count()) });
        has_callers |= start > 0;
        if start == 0 && child.is_none() {
            collapsed.push(row.line);
        }
        for (step, name) in names(row).enumerate() {
            let described = if step == 0 { Some(*row) } else { homes.get(name).copied().flatten() };
            let frame = table.frame(described.unwrap_or(&Row::default()), name, builder);
            tree.row(builder, start + step, frame, &row.values_of(&metrics), row.line);
            row.lose_totals(&metrics, &mut tree);
            if start == 0 {
                table.state_ratios(row, frame, builder);
            }
        }
    }
    tree.finish(builder);
    if !has_callers {
        builder.set_shape(Shape::Flat);
        return Ok(());
    }
    builder.set_default_direction(Direction::BottomUp);
    for line in collapsed {
        let message = "the row is collapsed, so its cost is missing from the totals of its callers";
        builder.warn(line, Incomplete(message.into()));
    }
    Ok(())
}

/// The functions in a row.
fn names<'a>(row: &'a Row) -> impl Iterator<Item = &'a str> {
    let most = if is_chain(row) { usize::MAX } else { 1 };
    row.text(0).trim_start_matches(FIRST_CALLER).splitn(most, NEXT_CALLER).map(str::trim_ascii)
}

/// The row that gives each name its module and file, or `None` where rows disagree. A row describes only the first
/// function of its chain, so the others get theirs from here.
fn homes<'a>(table: &'a Table) -> HashMap<&'a str, Option<&'a Row<'a>>> {
    let mut homes = HashMap::default();
    for row in &table.rows {
        let known = homes.entry(names(row).next().unwrap_or_default()).or_insert(Some(row));
        *known = known.filter(|known| table.location(known) == table.location(row));
    }
    homes
}
