//! What a function can have cost on the side of a comparison that lacks it.
//!
//! In a whole profile that is nothing. But a producer may have pruned small rows, a report may have been cut or left
//! partly collapsed, and a row may have lost its name.

use foldhash::{HashMap, HashSet};

use super::costs::{Column, Costs};
use super::tallies::Tally;
use super::{Amount, Cost};
use crate::model::{Direction, FunctionId, Kind, StackId};

/// A self cost and a total.
type Room = [i64; 2];

/// Where one side has room for the functions that it lacks.
pub struct Absent<'a> {
    costs: &'a Costs,
    column: &'a Column,
    /// The room anywhere in the profile.
    anywhere: Room,
    /// For each absent function, the room below the callers that the other side gives it.
    below_callers: HashMap<FunctionId, Room>,
}

impl<'a> Absent<'a> {
    pub fn new(costs: &'a Costs, column: &'a Column, tallies: &[Tally]) -> Absent<'a> {
        let symbols = costs.symbols();
        let mut absent = Absent { costs, column, anywhere: [0; 2], below_callers: HashMap::default() };
        if costs.is_comparison() && (column.is_partial || column.pruned != 0) {
            let stand_ins =
                symbols.functions().filter(|&function| symbols.kind(function).stands_for_others());
            let self_cost: i64 = stand_ins.map(|function| tallies[function.index()].self_cost).sum();
            let in_no_row = if column.is_partial { column.self_cost[0].max(0) } else { 0 };
            absent.anywhere = [self_cost, column.pruned].map(|room| room.saturating_add(in_no_row));
            if column.is_tree && column.pruned_in == Some(Direction::TopDown) {
                absent.find_room_below_callers(tallies);
            }
        }
        absent
    }

    pub fn cost(&self, function: FunctionId) -> Cost {
        let Column { is_partial, is_tree, pruned, .. } = *self.column;
        let [self_room, total_room] = match self.below_callers.get(&function) {
            Some(&room) if room != [0; 2] || is_partial => room,
            _ => self.anywhere,
        };
        let within = |room: i64| match room {
            1.. => Amount::Hidden(self.column.settle(room)),
            // A report that was cut short may have lost rows without a trace.
            _ if is_partial && !self.below_callers.contains_key(&function) => Amount::Unknown,
            _ => Amount::Exact(0),
        };
        match self.costs.symbols().kind(function) {
            _ if !self.costs.is_comparison() => Cost::ZERO,
            Kind::Lost => Cost::default(),
            Kind::Pruned if is_partial => Cost::default(),
            Kind::Pruned => Cost::ZERO,
            _ if !is_partial && pruned == 0 => Cost::ZERO,
            // A flat table's rows say nothing of what their callers cost.
            _ => Cost {
                self_cost: within(self_room),
                total: if is_tree { within(total_room) } else { Amount::Unknown },
            },
        }
    }

    /// A function's callees can hide in its self cost if the tree is partial, and in the rows below it that are pruned or
    /// have lost their names.
    fn find_room_below_callers(&mut self, tallies: &[Tally]) {
        let (arena, column) = (&self.costs.arena, self.column);
        let is_stand_in =
            |stack| stack != StackId::ROOT && arena.symbols.kind(arena.function(stack)).stands_for_others();
        let is_named = |stack| !is_stand_in(stack) && tallies[arena.function(stack).index()].total != 0;
        let nearest_named = arena.nearest(is_named);
        let owner = |stack: StackId| {
            Some(nearest_named[stack.index()]).filter(|&at| at != StackId::ROOT).map(|at| arena.function(at))
        };
        let mut totals = column.self_cost.clone();
        arena.stacks.accumulate(&mut totals);
        let mut rooms = HashMap::<Option<FunctionId>, Room>::default();
        let mut callers = HashSet::default();
        for stack in [StackId::ROOT].into_iter().chain(arena.stacks.ids()) {
            let self_cost = column.self_cost[stack.index()].max(0);
            let more = match is_stand_in(stack) {
                true if is_stand_in(arena.stacks.parent(stack)) => [self_cost, 0],
                true => [self_cost, totals[stack.index()].max(0)],
                false if stack != StackId::ROOT && !is_named(stack) => {
                    callers.insert((arena.function(stack), owner(stack)));
                    continue;
                }
                false if column.is_partial => [self_cost; 2],
                false => continue,
            };
            add(rooms.entry(owner(stack)).or_default(), more, totals[0]);
        }
        for (function, caller) in callers {
            let room = rooms.get(&caller).copied().unwrap_or_default();
            // Among the outermost frames, a report that was cut short gives no limit.
            let room =
                if caller.is_none() && room == [0; 2] && column.is_partial { [totals[0]; 2] } else { room };
            add(self.below_callers.entry(function).or_default(), room, totals[0]);
        }
    }
}

fn add(room: &mut Room, more: Room, most: i64) {
    room.iter_mut().zip(more).for_each(|(room, more)| *room = room.saturating_add(more).min(most));
}
