//! Which package each function is in, and whose code it is: what the colours stand for.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use itertools::Itertools;

use super::library::Clues;
use super::{Amount, Costs, FunctionRow, FunctionTable, Grouping, Library, Query};
use crate::model::{FrameInfo, FunctionId, Kind, Symbols};
use crate::text::package::package;
use crate::text::stable::UNKNOWN;

/// As many hues as can be told apart, both vivid and muted.
pub const HUES: usize = 8;
/// Packages are ranked by this many of the largest functions, which bounds the work for a profile of any size.
const RANKED_FUNCTIONS: usize = 2000;

/// What decides a function's colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tint {
    /// Its package's position in [`Packages::largest`], if it is there.
    pub rank: Option<usize>,
    /// It is the user's own code, and not a library's, a runtime's or the kernel's.
    pub is_own: bool,
}

/// One of the largest packages.
#[derive(Debug)]
pub struct Package {
    pub name: String,
    /// That of its function with the largest self cost.
    pub tint: Tint,
    /// A lower bound if the profile has more functions than are ranked.
    pub self_cost: Amount,
}

#[derive(Debug)]
pub struct Packages {
    symbols: Arc<Symbols>,
    library: Arc<Library>,
    clues: Clues,
    /// Where rows are packages, a function of each.
    members: HashMap<String, FunctionId>,
    largest: Vec<Package>,
    /// The tints that were asked for so far.
    tints: Mutex<HashMap<FunctionId, Tint>>,
    /// The ranked functions that are in one of the largest packages.
    ranks: HashMap<FunctionId, usize>,
    /// The package with the most self cost is a library, and the user's own code is in one of the largest.
    pub hides_own_code: bool,
}

impl Packages {
    pub fn new(costs: &Costs, functions: &FunctionTable, query: &Query) -> Packages {
        let symbols = Arc::clone(costs.symbols());
        let are_rows = query.grouping == Grouping::Package;
        let real = symbols.functions().filter(|&id| are_rows && symbols.kind(id) != Kind::Group);
        let mut packages = Packages {
            members: real.filter_map(|id| Some((package_of(symbols.function_info(id))?, id))).collect(),
            clues: Clues::of(&symbols, &costs.transformed.arena.stacks),
            library: Arc::clone(&query.library),
            symbols,
            largest: Vec::new(),
            tints: Mutex::default(),
            ranks: HashMap::default(),
            hides_own_code: false,
        };
        packages.rank(functions);
        packages
    }

    /// A package weighs its own cost and the total of its largest function, so that one that only calls others counts.
    fn rank(&mut self, functions: &FunctionTable) {
        let size = |row: &FunctionRow| row.cost.new.size().max(row.cost.old.size());
        let largest = functions.rows.iter().k_largest_by_key(RANKED_FUNCTIONS, |row| size(row));
        let by_name = largest.filter_map(|row| Some((self.name(row.function)?, row))).into_group_map();
        let weight = |rows: &[&FunctionRow]| {
            let self_costs = rows.iter().map(|row| row.cost.new.self_cost.or_zero().unsigned_abs());
            self_costs.fold(size(rows[0]), u64::saturating_add)
        };
        let ranked =
            by_name.into_iter().sorted_by_cached_key(|(name, rows)| (Reverse(weight(rows)), name.clone()));
        for (rank, (name, rows)) in ranked.take(HUES).enumerate() {
            let self_cost = |row: &FunctionRow| row.cost.new.self_cost.or_zero();
            let hottest = rows.iter().rev().max_by_key(|row| self_cost(row));
            let tint =
                Tint { rank: Some(rank), is_own: hottest.is_some_and(|row| self.is_own(row.function)) };
            let sum = rows.iter().map(|row| self_cost(row)).fold(0, i64::saturating_add);
            let self_cost = if functions.rows.len() > RANKED_FUNCTIONS {
                Amount::AtLeast(sum)
            } else {
                Amount::Exact(sum)
            };
            self.largest.push(Package { name, tint, self_cost });
            self.ranks.extend(rows.iter().map(|row| (row.function, rank)));
        }
        let busiest = self.largest.iter().max_by_key(|package| package.self_cost.or_zero());
        self.hides_own_code = busiest.is_some_and(|package| !package.tint.is_own)
            && self.ranks.keys().any(|&function| self.is_own(function));
    }

    /// The packages that have a hue, largest first.
    pub fn largest(&self) -> &[Package] {
        &self.largest
    }

    /// `None` for a row that is no code, such as a thread.
    pub fn name(&self, function: FunctionId) -> Option<String> {
        package_of(self.symbols.function_info(self.member(function)?))
    }

    pub fn tint(&self, function: FunctionId) -> Tint {
        let find = || {
            let name = self.name(function);
            let rank = self.largest.iter().position(|large| Some(&large.name) == name.as_ref());
            Tint { rank, is_own: name.is_some() && self.is_own(function) }
        };
        self.tints.lock().map_or_else(|_| find(), |mut tints| *tints.entry(function).or_insert_with(find))
    }

    /// [`Tint::rank`] at no cost, for work on every sample. It is `None` for all but the ranked functions.
    pub(super) fn known_rank(&self, function: FunctionId) -> Option<usize> {
        self.ranks.get(&function).copied()
    }

    fn is_own(&self, function: FunctionId) -> bool {
        let frame = self.member(function).map(|function| self.symbols.first_frame(function));
        frame.is_some_and(|frame| !self.library.contains(&self.symbols, frame, &self.clues))
    }

    /// The function, or one of the package that it stands for. The tree of a flat table has further rows, for its
    /// modules and files, which have none.
    fn member(&self, function: FunctionId) -> Option<FunctionId> {
        let kind = (function.index() < self.symbols.function_count()).then(|| self.symbols.kind(function))?;
        let member = self.members.get(self.symbols.name(function)).filter(|_| kind == Kind::Group);
        Some(member.copied().unwrap_or(function))
    }
}

fn package_of(FrameInfo { name, module, file, kind, .. }: FrameInfo) -> Option<String> {
    let name = match kind {
        Kind::Real => name,
        Kind::Line => name.rsplit_once(" (").map_or(name, |(function, _)| function),
        Kind::Pruned => return None,
        Kind::Unknown if module == UNKNOWN => return None,
        Kind::Group | Kind::Lost | Kind::Unknown if module.is_empty() && file.is_empty() => return None,
        Kind::Group | Kind::Lost | Kind::Unknown => "",
    };
    Some(package(name, module, file).into_owned())
}
