//! The shape of one printed tree: from its indentation where that is intact, else from its guides.

use super::entries::Branch;
use super::recovery::recover;
use crate::model::Builder;
use crate::model::WarningKind::{CutOff, Inferred};

/// The depth of each row, from 1, or 0 for a row that has none. `None` if the tree cannot be recovered.
pub fn depths(root: &Branch, rows: &[&Branch], line: u64, builder: &mut Builder) -> Option<Vec<usize>> {
    let depth =
        |row: &&Branch| Some(row.column?.checked_sub(root.column?).map_or(0, |indent| indent / 2 + 1));
    let indented: Option<Vec<usize>> = rows.iter().map(depth).collect();
    let has_damaged_row = || rows.iter().any(|row| row.label.is_empty());
    if indented.as_ref().is_some_and(|depths| is_sound(root, rows, depths) || has_damaged_row()) {
        return indented;
    }
    let Some(recovered) = recover(root.bytes, rows) else { return indented };
    if indented.is_some() {
        let message =
            "the indentation of the tree is lost; it was rebuilt from the guides and the byte counts";
        builder.warn(line, Inferred(message.into()));
    }
    if recovered.is_cut {
        builder.warn(line, CutOff("the tree is cut off: its guides promise more rows".into()));
    }
    if !recovered.is_certain {
        let message = "the tree can be read in more than one way, so some of its rows are inferred";
        builder.warn(line, Inferred(message.into()));
    }
    Some(recovered.depths)
}

/// Whether every row has a parent, and fits in what its elder siblings leave of that parent.
fn is_sound(root: &Branch, rows: &[&Branch], depths: &[usize]) -> bool {
    let mut rests = vec![root.bytes];
    for (row, &depth) in rows.iter().zip(depths) {
        let has_parent = depth <= rests.len();
        rests.truncate(depth);
        match rests.last_mut() {
            Some(rest) if has_parent && *rest >= row.bytes => *rest -= row.bytes,
            _ => return false,
        }
        rests.push(row.bytes);
    }
    true
}

/// How many frames it takes to spell out the tree's stacks. A stack ends at each row that is more than its children.
pub fn frame_count(rows: &[&Branch], depths: &[usize]) -> usize {
    // Read backwards, a row comes just after its children, whose sum is then at the row's depth.
    let mut sums = vec![0i64; rows.len() + 2];
    let nested = rows.iter().zip(depths).rev().filter(|(_, depth)| (1..=rows.len()).contains(depth));
    nested.fold(0, |count: usize, (row, &depth)| {
        let children = std::mem::take(&mut sums[depth]);
        sums[depth - 1] = sums[depth - 1].saturating_add(row.bytes);
        if children == row.bytes { count } else { count.saturating_add(depth) }
    })
}
