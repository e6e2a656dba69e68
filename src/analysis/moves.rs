//! Finds the losses and gains of a comparison that are the same work under another name or another caller.
//!
//! ```text
//! renamed    main;parse 50        ->  main;parse_all 50
//! inlined    main;parse;peek 20   ->  main;parse 20
//! moved      main;load;check 30   ->  main;save;check 30
//! ```
//!
//! A profile cannot prove any of these, so the words for them say "probably".

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::{Amount, Costs, FunctionRow, FunctionTable, Noise};
use crate::model::{FunctionId, Kind, StackId, Visit};

/// A function is looked at only if it has at least one part in this many of the total.
const LEAST_PART: u64 = 200;
/// Only so many of the largest that vanished, and of those that appeared, are looked at.
const MAX_CANDIDATES: usize = 200;
/// A gain makes up for a loss if they differ by at most this share of the larger.
const TOLERANCE: f64 = 0.25;

const NEW: usize = 0;
const OLD: usize = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// `from` became `to`.
    Renamed,
    /// `from` became part of its caller `to`.
    Inlined,
    /// `to` was part of its caller `from`.
    Outlined,
    /// This function's caller was `from`, and is `to`.
    Moved(FunctionId),
}

/// A cost that went from one function to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub kind: MoveKind,
    pub from: FunctionId,
    pub to: FunctionId,
    /// The changes at `from` and at `to`. The first is negative.
    pub loss: i64,
    pub gain: i64,
}

impl Move {
    /// The two functions, if the move changes their self costs.
    pub fn pair(&self) -> Option<[FunctionId; 2]> {
        (!matches!(self.kind, MoveKind::Moved(_))).then_some([self.from, self.to])
    }
}

/// The cost of a function below one of its callers, new and old.
#[derive(Clone, Copy)]
struct Call {
    /// `None` where the function is outermost.
    caller: Option<FunctionId>,
    costs: [i64; 2],
}

/// How much must be known of a function's calls. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    None,
    /// Its calls of large functions.
    Caller,
    /// The calls that callers make of it.
    Large,
    /// All calls of it.
    OnOneSide,
}

struct Search<'a> {
    table: &'a FunctionTable,
    /// For each function that is large enough.
    calls: HashMap<FunctionId, Vec<Call>>,
    moves: Vec<Move>,
    /// Each function is in one pair at most.
    paired: HashSet<FunctionId>,
}

/// Largest first. `table` was made from `costs`.
pub fn moves(costs: &Costs, table: &FunctionTable) -> Vec<Move> {
    let least = costs.total.unsigned_abs().max(costs.old_total.unwrap_or(0).unsigned_abs()) / LEAST_PART;
    let is_large = |row: &&FunctionRow| {
        row.cost.new.size().max(row.cost.old.size()) > least && table.symbols.kind(row.function) == Kind::Real
    };
    let large = table.rows.iter().filter(is_large).collect_vec();
    let [appeared, vanished] = [NEW, OLD].map(|side| {
        let found = large.iter().copied().filter(|row| is_only_on(side, row));
        // A caller is at least as large as the callees that only it has, and so is paired before them.
        let size = |row: &&FunctionRow| (Reverse(size(row, side)), row.function);
        found.sorted_by_key(size).take(MAX_CANDIDATES).collect_vec()
    });
    let mut roles = vec![Role::None; table.symbols.function_count()];
    // A call is no larger than its caller, and the loss of a move is not much smaller than its gain.
    let callers = table.rows.iter().filter(|row| size(row, NEW).max(size(row, OLD)) > least / 2);
    callers.for_each(|row| roles[row.function.index()] = Role::Caller);
    large.iter().for_each(|row| roles[row.function.index()] = Role::Large);
    appeared.iter().chain(&vanished).for_each(|row| roles[row.function.index()] = Role::OnOneSide);
    let mut search =
        Search { table, calls: calls(costs, &roles), moves: Vec::new(), paired: HashSet::default() };
    vanished.iter().for_each(|gone| search.try_rename(gone, &appeared));
    vanished.iter().for_each(|gone| search.try_inlining(gone, OLD));
    appeared.iter().for_each(|come| search.try_inlining(come, NEW));
    large.iter().for_each(|row| search.try_move(row, least));
    search.moves.into_iter().sorted_by_key(|it| it.loss).collect()
}

/// Reorders the children of a tree's node, so that one that vanished stands beside one that appeared with a like cost.
/// `totals` gives a child's new and old cost.
pub(super) fn keep_renames_together(children: &mut [usize], totals: impl Fn(usize) -> [i64; 2]) {
    let is_pair = |first: usize, second: usize| match [totals(first), totals(second)] {
        [[0, old], [new, 0]] | [[new, 0], [0, old]] => makes_up_for(new, old.saturating_neg()),
        _ => false,
    };
    let count = children.len().min(MAX_CANDIDATES);
    let mut rest = &mut children[..count];
    while let [first, later @ ..] = rest {
        let partner = later.iter().position(|&child| is_pair(*first, child));
        if let Some(at) = partner {
            later[..=at].rotate_right(1);
        }
        rest = &mut later[usize::from(partner.is_some())..];
    }
}

fn size(row: &FunctionRow, side: usize) -> u64 {
    [row.cost.new, row.cost.old][side].size()
}

/// Whether the other side has none of the function, and not by chance.
fn is_only_on(side: usize, row: &FunctionRow) -> bool {
    let other = [row.cost.old, row.cost.new][side];
    let verdict = row.cost.verdict;
    let is_chance = verdict.self_cost == Noise::Within && verdict.total != Noise::Beyond;
    other.self_cost == Amount::Exact(0) && other.size() == 0 && !is_chance
}

fn makes_up_for(gain: i64, loss: i64) -> bool {
    let (gain, loss) = (gain as f64, -(loss as f64));
    gain > 0.0 && loss > 0.0 && (gain - loss).abs() <= TOLERANCE * gain.max(loss)
}

fn self_change(row: &FunctionRow) -> i64 {
    row.cost.change().self_cost.or_zero()
}

/// The calls that `roles` ask for, by callee. Under recursion a stack counts for the outermost call.
fn calls(costs: &Costs, roles: &[Role]) -> HashMap<FunctionId, Vec<Call>> {
    let arena = &costs.arena;
    let totals = [NEW, OLD].map(|side| costs.totals(side));
    let role = |frame| roles[arena.symbols.function_of(frame).index()];
    let by_frame = arena.symbols.frames().map(role).collect_vec();
    let role = |stack| by_frame[arena.stacks.frame(stack).index()];
    // How often each function is on the stack.
    let mut active = vec![0u32; roles.len()];
    let mut sums = HashMap::<_, [i64; 2]>::default();
    for visit in arena.stacks.walk() {
        let (Visit::Enter(stack) | Visit::Leave(stack)) = visit;
        if role(stack) < Role::Large {
            continue;
        }
        let function = arena.function(stack);
        let count = &mut active[function.index()];
        *count = if visit == Visit::Enter(stack) { *count + 1 } else { *count - 1 };
        let parent = Some(arena.stacks.parent(stack)).filter(|&parent| parent != StackId::ROOT);
        if *count == 0 && (role(stack) == Role::OnOneSide || parent.is_none_or(|it| role(it) >= Role::Caller))
        {
            let sum = sums.entry((function, parent.map(|parent| arena.function(parent)))).or_default();
            for side in [NEW, OLD] {
                sum[side] += totals[side][stack.index()];
            }
        }
    }
    let call = |((function, caller), sums): (_, [i64; 2])| {
        (function, Call { caller, costs: [NEW, OLD].map(|side| costs.columns[side].settle(sums[side])) })
    };
    sums.into_iter().sorted().map(call).into_group_map().into_iter().collect()
}

impl Search<'_> {
    fn calls_of(&self, function: FunctionId) -> impl Iterator<Item = Call> + Clone {
        self.calls.get(&function).into_iter().flatten().copied()
    }

    fn main_caller(&self, function: FunctionId, side: usize) -> Option<FunctionId> {
        self.calls_of(function).max_by_key(|call| call.costs[side])?.caller
    }

    /// Whether two callers are the same code, if perhaps under another name.
    fn is_same(&self, old: Option<FunctionId>, new: Option<FunctionId>) -> bool {
        old == new
            || old
                .zip(new)
                .is_some_and(|(old, new)| self.moves.iter().any(|it| it.pair() == Some([old, new])))
    }

    fn add(&mut self, found: Move) {
        self.paired.extend(found.pair().into_iter().flatten());
        self.moves.push(found);
    }

    fn try_rename(&mut self, gone: &FunctionRow, appeared: &[&FunctionRow]) {
        let caller = self.main_caller(gone.function, OLD);
        let total = |row: &FunctionRow, side| i64::try_from(size(row, side)).unwrap_or(i64::MAX);
        let loss = -total(gone, OLD);
        let is_alike = |come: &&&FunctionRow| {
            let self_costs_differ = self_change(come).saturating_add(self_change(gone)).unsigned_abs();
            !self.paired.contains(&come.function)
                && makes_up_for(total(come, NEW), loss)
                && self_costs_differ as f64 <= TOLERANCE * size(gone, OLD).max(size(come, NEW)) as f64
                && self.is_same(caller, self.main_caller(come.function, NEW))
        };
        let closest =
            appeared.iter().filter(is_alike).min_by_key(|come| size(come, NEW).abs_diff(size(gone, OLD)));
        if let Some(come) = closest {
            let gain = total(come, NEW);
            self.add(Move { kind: MoveKind::Renamed, from: gone.function, to: come.function, loss, gain });
        }
    }

    /// `callee` is only on `side`. Its caller's self cost may have changed by as much the other way.
    fn try_inlining(&mut self, callee: &FunctionRow, side: usize) {
        let Some(caller) = self.main_caller(callee.function, side).and_then(|id| self.table.row(id)) else {
            return;
        };
        let (kind, from, to) = if side == OLD {
            (MoveKind::Inlined, callee, caller)
        } else {
            (MoveKind::Outlined, caller, callee)
        };
        let (loss, gain) = (self_change(from), self_change(to));
        if makes_up_for(gain, loss)
            && !self.paired.contains(&from.function)
            && !self.paired.contains(&to.function)
        {
            self.add(Move { kind, from: from.function, to: to.function, loss, gain });
        }
    }

    /// One caller has stopped calling the function, or another has begun to, and its cost has gone between them.
    fn try_move(&mut self, row: &FunctionRow, least: u64) {
        let change = |call: &Call| call.costs[NEW].saturating_sub(call.costs[OLD]);
        let Some((from, to)) = self.calls_of(row.function).minmax_by_key(change).into_option() else {
            return;
        };
        let (loss, gain) = (change(&from), change(&to));
        let is_moved = (from.costs[NEW] == 0 || to.costs[OLD] == 0)
            && makes_up_for(gain, loss)
            && gain.unsigned_abs() > least
            && !self.is_same(from.caller, to.caller);
        if let Some((from, to)) = from.caller.zip(to.caller).filter(|_| is_moved) {
            self.add(Move { kind: MoveKind::Moved(row.function), from, to, loss, gain });
        }
    }
}
