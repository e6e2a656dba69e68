//! Arrows from jumps to their targets, in lanes beside the instructions.
//!
//! ```text
//! ┌──→ mov    (%rdi),%rax
//! │┌── je     11c4
//! ││   add    %rax,%rdx
//! │└─→ add    $0x8,%rdi
//! └─── jne    11b8
//! ```

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Row, Target};

/// More lanes than this cannot be followed by eye. One more is kept for the selected jump.
const LANES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Jump {
    from: usize,
    to: usize,
}

impl Jump {
    fn top(self) -> usize {
        self.from.min(self.to)
    }

    fn bottom(self) -> usize {
        self.from.max(self.to)
    }
}

/// The cells at the left of a row, each with whether it belongs to the selected jump.
pub type Gutter = Vec<(char, bool)>;

#[derive(Debug, Default)]
pub struct Jumps {
    /// Innermost first. Each has jumps that do not overlap, by their top rows.
    lanes: Vec<BTreeMap<usize, Jump>>,
    /// The jumps that no lane has room for, by the rows that they leave.
    others: BTreeMap<usize, Jump>,
}

impl Jumps {
    /// Short jumps get the inner lanes, and those around code that has a cost go before the others.
    pub fn new(rows: &[Row]) -> Jumps {
        let is_costly = |row: &Row| row.code().is_some_and(|code| code.cost.size() > 0);
        let costly = rows.iter().positions(is_costly).collect_vec();
        let is_cold = |jump: &Jump| {
            costly.get(costly.partition_point(|&row| row < jump.top())).is_none_or(|&row| row > jump.bottom())
        };
        let all = rows.iter().enumerate().filter_map(|(from, row)| match row.code()?.target? {
            Target::Row(to) => (to != from).then_some(Jump { from, to }),
            Target::Address(_) | Target::Function(_) => None,
        });
        let mut jumps = Jumps { lanes: vec![BTreeMap::new(); LANES], others: BTreeMap::new() };
        for jump in all.sorted_by_key(|jump| (is_cold(jump), jump.bottom() - jump.top())) {
            let is_free = |lane: &&mut BTreeMap<usize, Jump>| {
                lane.range(..=jump.bottom()).next_back().is_none_or(|(_, other)| other.bottom() < jump.top())
            };
            match jumps.lanes.iter_mut().find(is_free) {
                Some(lane) => lane.insert(jump.top(), jump),
                None => jumps.others.insert(jump.from, jump),
            };
        }
        jumps.lanes.retain(|lane| !lane.is_empty());
        jumps
    }

    /// What stands beside `row` while the cursor is on `selected`. Every row gets as many cells.
    pub fn gutter(&self, row: usize, selected: Option<usize>) -> Gutter {
        let spare = (!self.others.is_empty()).then(|| selected.and_then(|from| self.others.get(&from)));
        let in_lanes =
            self.lanes.iter().rev().map(|lane| lane.range(..=row).next_back().map(|(_, jump)| jump));
        let passing = spare
            .into_iter()
            .chain(in_lanes)
            .map(|jump| jump.filter(|it| (it.top()..=it.bottom()).contains(&row)));
        let mut cells = Gutter::new();
        // Whether a line runs right from an outer lane, and whether that is the selected jump's.
        let mut line: Option<bool> = None;
        let mut is_target = false;
        for jump in passing {
            let is_selected = jump.is_some_and(|jump| Some(jump.from) == selected);
            let symbol = match (jump, line) {
                (Some(jump), None) if row == jump.top() => '┌',
                (Some(jump), None) if row == jump.bottom() => '└',
                (Some(jump), Some(_)) if row == jump.top() => '┬',
                (Some(jump), Some(_)) if row == jump.bottom() => '┴',
                (Some(_), None) => '│',
                (_, Some(_)) => '─',
                (None, None) => ' ',
            };
            cells.push((symbol, line == Some(true) || is_selected && symbol != '─'));
            if let Some(jump) = jump.filter(|jump| row == jump.from || row == jump.to) {
                line = Some(is_selected || line == Some(true));
                is_target |= row == jump.to;
            }
        }
        let head = match (line, self.others.get(&row)) {
            _ if is_target => '→',
            (Some(_), _) => '─',
            (None, Some(jump)) if jump.to < row => '↑',
            (None, Some(_)) => '↓',
            (None, None) => ' ',
        };
        if !cells.is_empty() {
            cells.push((head, line == Some(true)));
        }
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::annotate::Code;

    fn drawn(targets: &[Option<usize>], selected: Option<usize>) -> Vec<String> {
        let rows =
            targets.iter().map(|to| Row::Code(Code { target: to.map(Target::Row), ..Code::default() }));
        let jumps = Jumps::new(&rows.collect_vec());
        (0..targets.len())
            .map(|row| jumps.gutter(row, selected).iter().map(|&(cell, _)| cell).collect())
            .collect()
    }

    #[test]
    fn a_short_jump_lies_inside_a_long_one() {
        assert_eq!(drawn(&[None, Some(3), None, None, Some(0)], None), ["┌─→", "│┌─", "││ ", "│└→", "└──"]);
    }

    #[test]
    fn a_jump_that_has_no_lane_is_drawn_when_it_is_selected() {
        let targets = [Some(5), Some(5), Some(5), Some(5), Some(5), None];
        assert_eq!(drawn(&targets, None)[..2], ["     ↓", " ┌────"]);
        assert_eq!(
            [0, 1, 5].map(|row| drawn(&targets, Some(0))[row].clone()),
            ["┌─────", "│┌────", "└┴┴┴┴→"]
        );
    }
}
