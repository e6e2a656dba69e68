//! Makes a node's children.
//!
//! Inverting a whole tree costs the sum of all stack depths. Here a bottom-up node owns a range of one array of
//! stacks instead, and opening it moves each of them one frame outwards and sorts that range.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{NodeId, Nodes, Stored, Trail, Tree};
use crate::analysis::moves::keep_renames_together;
use crate::analysis::noise::CallerJudge;
use crate::analysis::{Amount, Verdict};
use crate::model::{Direction, Kind, Shape, StackId};
use crate::work::{Cancelled, Progress};

/// Nodes with more stacks or children than this are opened in advance, on the worker, so that no key waits for one.
const HEAVY: usize = 1024;
/// Bounds that work, in stacks moved or nodes made.
const ADVANCE_BUDGET: usize = 50_000_000;

impl Tree {
    pub(super) fn open(&self, id: NodeId) {
        let nodes = &mut *self.nodes.borrow_mut();
        let parent = nodes.stored[id.0 as usize].clone();
        let sides = self.costs.sides();
        let stride = self.costs.columns.len();
        let (found, sums) = match self.direction {
            Direction::TopDown => self.callees(&parent),
            Direction::BottomUp => self.callers(&parent, &mut nodes.trails),
        };
        let sums_of = |child: usize| &sums[child * stride..][..stride];
        let rooms = self.costs.is_comparison().then(|| {
            let stand_ins =
                found.iter().positions(|child| self.symbols().kind(child.function).stands_for_others());
            let in_stand_ins = |side| stand_ins.clone().map(|child| sums_of(child)[side]).sum();
            [0, 1].map(|side| {
                nodes.absent[id.0 as usize][side]
                    .unwrap_or_else(|| self.room(&parent, side, in_stand_ins(side)))
            })
        });
        let parent_absent = nodes.absent.get(id.0 as usize).copied().unwrap_or_default();
        let absent = |child: usize, side: usize, room| match self.symbols().kind(found[child].function) {
            _ if sums_of(child)[side] != 0 && !(side == 1 && self.is_shifted(&found[child])) => None,
            Kind::Pruned => Some(Amount::Exact(0)),
            // It may be any child of the other side, if that side has the parent.
            Kind::Lost => parent_absent[side].or(Some(Amount::Unknown)),
            _ => Some(room),
        };
        let absent = |child: usize| rooms.map(|[new, old]| [absent(child, 0, new), absent(child, 1, old)]);
        let verdicts = self.verdicts(id, &found, nodes);
        let is_quiet = |child: usize| {
            verdicts.get(child).is_some_and(|verdict| verdict.is_quiet())
                && absent(child).into_iter().flatten().flatten().all(|room| room == Amount::Exact(0))
        };
        let wide = (0..found.len()).filter(|&child| self.width(sums_of(child)) > 0.0);
        let totals = |child: usize| {
            [0, 1].map(|side| sides.get(side).map_or(0, |column| column.settle(sums_of(child)[side])))
        };
        let mut order = wide.collect_vec();
        order.sort_by_cached_key(|&child| {
            let [new, old] = totals(child);
            (is_quiet(child), Reverse((new.abs_diff(old), new.unsigned_abs())), found[child].function)
        });
        if self.costs.is_between_files() {
            let real = order.partition_point(|&child| !is_quiet(child));
            keep_renames_together(&mut order[..real], totals);
        }

        let first = nodes.stored.len() as u32;
        let mut offset = 0.0;
        for child in order {
            nodes.absent.extend(absent(child));
            nodes.verdicts.extend(verdicts.get(child));
            let depth = parent.depth + 1;
            nodes.stored.push(Stored { parent: id, depth, offset, ..found[child].clone() });
            nodes.totals.extend(sums_of(child));
            offset += self.width(sums_of(child));
        }
        let children = first..nodes.stored.len() as u32;
        nodes.stored[id.0 as usize] = Stored { is_open: true, children, ..parent };
    }

    /// For each of the children of `parent`, if noise is known.
    fn verdicts(&self, parent: NodeId, children: &[Stored], nodes: &Nodes) -> Vec<Verdict> {
        if self.direction == Direction::TopDown {
            let of_stack =
                |child: &Stored| self.stack_verdicts.get(child.source.start as usize).map(|&it| it.into());
            return children.iter().map_while(of_stack).collect();
        }
        let above = nodes.verdicts.get(parent.0 as usize).copied().filter(|_| parent != NodeId::ROOT);
        let Some(judge) = CallerJudge::new(&self.costs, above) else { return Vec::new() };
        let trails = |child: &Stored| &nodes.trails[child.source.start as usize..child.source.end as usize];
        children.iter().map(|child| judge.verdict(trails(child).iter().map(|trail| trail.leaf))).collect()
    }

    /// What a child of `parent` can have cost on a side that has the parent but not the child. `in_stand_ins` is the cost
    /// there of the children that are pruned or lost their names.
    fn room(&self, parent: &Stored, side: usize, in_stand_ins: i64) -> Amount {
        let column = &self.costs.sides()[side];
        let is_as_printed =
            column.is_tree && self.costs.shape == Shape::Exact && column.pruned_in == Some(self.direction);
        let room = match self.direction {
            // What a partial tree leaves out counts as its caller's self cost.
            Direction::TopDown if column.is_partial && is_as_printed => {
                in_stand_ins.saturating_add(column.self_cost[parent.source.start as usize])
            }
            _ if column.is_partial => return Amount::Unknown,
            _ if is_as_printed => in_stand_ins,
            _ => column.pruned,
        };
        match column.settle(room) {
            room @ 1.. => Amount::Hidden(room),
            _ if column.is_partial && parent.depth == 0 => Amount::Unknown,
            _ => Amount::Exact(0),
        }
    }

    fn callees(&self, parent: &Stored) -> (Vec<Stored>, Vec<i64>) {
        let arena = &self.costs.arena;
        let mut sums = Vec::new();
        let found = arena.stacks.children(StackId::at(parent.source.start as usize)).map(|stack| {
            sums.extend((0..self.costs.columns.len()).map(|column| self.costs.totals(column)[stack.index()]));
            let frame = arena.sole_frame(stack);
            let inferred = arena.is_inferred(stack);
            let start = stack.index() as u32;
            let function = arena.function(stack);
            Stored { function, frame, inferred, source: start..start, ..Stored::default() }
        });
        (found.collect(), sums)
    }

    fn callers(&self, parent: &Stored, trails: &mut [Trail]) -> (Vec<Stored>, Vec<i64>) {
        let arena = &self.costs.arena;
        let mut sums = Vec::new();
        let trails = &mut trails[parent.source.start as usize..parent.source.end as usize];
        for trail in trails.iter_mut() {
            if parent.depth > 0 {
                trail.inferred = arena.is_inferred(trail.at);
                trail.at = arena.stacks.parent(trail.at);
            }
            trail.function = (trail.at != StackId::ROOT).then(|| arena.function(trail.at));
        }
        trails.sort_unstable_by_key(|trail| trail.function);
        let mut end = parent.source.start;
        let found = trails.chunk_by(|a, b| a.function == b.function).filter_map(|group| {
            let start = end;
            end += group.len() as u32;
            let function = group[0].function?;
            for column in &self.costs.columns {
                sums.push(group.iter().map(|trail| column.self_cost[trail.leaf.index()]).sum());
            }
            let mut frames = group.iter().map(|trail| arena.sole_frame(trail.at));
            let frame = frames.next()?.filter(|&first| frames.all(|frame| frame == Some(first)));
            let inferred = group.iter().any(|trail| trail.inferred);
            Some(Stored { function, frame, inferred, source: start..end, ..Stored::default() })
        });
        (found.collect(), sums)
    }

    pub(super) fn open_heavy_nodes(&self, progress: &Progress) -> Result<(), Cancelled> {
        let leads_to_wide =
            (self.direction == Direction::TopDown).then(|| self.costs.arena.stacks.leading_to_wide(HEAVY));
        let mut pending = std::collections::VecDeque::from([NodeId::ROOT]);
        let mut spent = 0;
        while let Some(id) = pending.pop_front().filter(|_| spent < ADVANCE_BUDGET) {
            progress.check()?;
            let children = self.children(id);
            let nodes = self.nodes.borrow();
            spent += nodes.stored[id.0 as usize].source.len() + 50 * children.len();
            pending.extend(children.filter(|child| {
                let source = &nodes.stored[child.0 as usize].source;
                leads_to_wide.as_ref().map_or(source.len() > HEAVY, |leads| leads[source.start as usize])
            }));
        }
        Ok(())
    }
}
