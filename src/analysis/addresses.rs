//! Costs by the address of an instruction.
//!
//! Machine code belongs to the function that the compiler emitted, which is here called the host of all that was inlined
//! into it. A function that was not inlined is its own host.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;

use super::aggregate::Detail;
use super::answer::run_sides;
use super::source::{is_same, within_one_function};
use super::{Amount, Cost, Costs, Grouping, Query};
use crate::model::{FrameId, FrameInfo, FunctionId, Profile, Shape, StackId, Symbols, Visit};
use crate::work::{Cancelled, Progress};

/// What the profile has at one address.
#[derive(Clone, Copy, Debug, Default)]
pub struct AtAddress {
    self_cost: i64,
    total: i64,
    /// The innermost frame there.
    pub frame: FrameId,
    /// The function that the heaviest stack calls from there, with the cost of that stack.
    callee: Option<(u64, FunctionId)>,
    /// How many frames of the stack being walked are there, so that a recursion counts once.
    open: u32,
}

impl AtAddress {
    pub fn callee(&self) -> Option<FunctionId> {
        self.callee.map(|(_, function)| function)
    }
}

/// Where a function's code is.
#[derive(Debug)]
pub struct Placement {
    /// Of several, the one in which the function costs most.
    pub host: FunctionId,
    /// The addresses that the stacks have in the host, and those among them that are in the function itself.
    pub of_host: BTreeSet<u64>,
    pub own: BTreeSet<u64>,
    /// The self cost in the host that has no address.
    pub unplaced: i64,
}

#[derive(Debug)]
pub struct AddressCosts {
    costs: Costs,
    has_totals: bool,
    /// By node.
    hosts: Vec<FunctionId>,
    totals: Vec<i64>,
}

impl AddressCosts {
    pub fn new(profile: &Profile, query: &Query, progress: &Progress) -> Result<AddressCosts, Cancelled> {
        let query = within_one_function(profile, query, Grouping::Function);
        // Two builds do not share addresses.
        let (costs, _) = run_sides(profile, &query, Detail::Code, None, progress)?;
        let arena = &costs.arena;
        let hosts = arena.push_down(None, |host, stack| {
            host.filter(|_| arena.symbols.is_inlined(arena.stacks.frame(stack)))
                .or(Some(arena.function(stack)))
        });
        let mut totals = costs.columns[0].self_cost.clone();
        arena.stacks.accumulate(&mut totals);
        Ok(AddressCosts {
            has_totals: profile.shape == Shape::Exact,
            hosts: hosts.into_iter().map(Option::unwrap_or_default).collect(),
            totals,
            costs,
        })
    }

    pub fn symbols(&self) -> &Arc<Symbols> {
        self.costs.symbols()
    }

    pub fn has_addresses(&self) -> bool {
        self.symbols().frames().any(|frame| self.symbols().address(frame) != 0)
    }

    /// The nodes that any cost passes through.
    fn costly(&self) -> impl Iterator<Item = StackId> {
        self.costs.arena.stacks.ids().filter(|stack| self.totals[stack.index()] != 0)
    }

    /// `None` if the function has no cost.
    pub fn place(&self, function: FrameInfo) -> Option<Placement> {
        let arena = &self.costs.arena;
        let symbols = &arena.symbols;
        let is_wanted = |id| is_same(symbols.function_info(id), function);
        let wanted: Vec<bool> = symbols.functions().map(is_wanted).collect();
        let is_inside = arena.push_down(false, |above, stack| {
            wanted[arena.function(stack).index()] || above && symbols.is_inlined(arena.stacks.frame(stack))
        });
        let mut by_host = BTreeMap::<FunctionId, u128>::new();
        for stack in self.costly().filter(|&stack| wanted[arena.function(stack).index()]) {
            *by_host.entry(self.hosts[stack.index()]).or_default() +=
                u128::from(self.totals[stack.index()].unsigned_abs());
        }
        let (host, _) = by_host.into_iter().max_by_key(|&(_, cost)| cost)?;
        let mut placement = Placement { host, of_host: BTreeSet::new(), own: BTreeSet::new(), unplaced: 0 };
        for stack in self.costly().filter(|stack| self.hosts[stack.index()] == host) {
            match symbols.address(arena.stacks.frame(stack)) {
                0 => placement.unplaced += self.costs.columns[0].self_cost[stack.index()],
                address => {
                    placement.of_host.insert(address);
                    placement.own.extend(is_inside[stack.index()].then_some(address));
                }
            }
        }
        placement.unplaced = self.costs.columns[0].settle(placement.unplaced);
        Some(placement)
    }

    /// Every address of a module that has a cost.
    pub fn in_module(&self, module: &str) -> BTreeMap<u64, AtAddress> {
        let arena = &self.costs.arena;
        let symbols = &arena.symbols;
        let is_in_module: Vec<bool> =
            symbols.functions().map(|id| symbols.module(id).unwrap_or("") == module).collect();
        let mut found = HashMap::<u64, AtAddress>::default();
        for visit in arena.stacks.walk() {
            let (Visit::Enter(stack) | Visit::Leave(stack)) = visit;
            let frame = arena.stacks.frame(stack);
            let address = symbols.address(frame);
            if address == 0 || self.totals[stack.index()] == 0 || !is_in_module[arena.function(stack).index()]
            {
                continue;
            }
            let at = found.entry(address).or_insert(AtAddress { frame, ..AtAddress::default() });
            if visit == Visit::Leave(stack) {
                at.open -= 1;
                continue;
            }
            at.self_cost += self.costs.columns[0].self_cost[stack.index()];
            at.total += if at.open == 0 { self.totals[stack.index()] } else { 0 };
            at.open += 1;
            let callees = arena
                .stacks
                .children(stack)
                .filter(|&it| !symbols.is_inlined(arena.stacks.frame(it)))
                .map(|it| (self.totals[it.index()].unsigned_abs(), arena.function(it)));
            at.callee = callees.filter(|&(cost, _)| cost > 0).chain(at.callee).max();
        }
        found.into_iter().collect()
    }

    /// The cost of the addresses inside one instruction. A call has two: its start, and the one before its return.
    pub fn sum<'a>(&self, addresses: impl Iterator<Item = &'a AtAddress>) -> Cost {
        let add = |(self_cost, total): (i64, i64), at: &AtAddress| {
            (self_cost + at.self_cost, total.saturating_add(at.total))
        };
        let (self_cost, total) = addresses.fold((0, 0), add);
        let amount = |sum| Amount::Exact(self.costs.columns[0].settle(sum));
        Cost {
            self_cost: amount(self_cost),
            total: if self.has_totals { amount(total) } else { Amount::Unknown },
        }
    }
}
