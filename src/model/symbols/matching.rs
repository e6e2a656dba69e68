//! Finds the functions of one profile in another, which may come from another build in another folder.

use foldhash::HashMap;
use itertools::Itertools;

use super::{Identity, Kind, Symbols};
use crate::model::FunctionId;
use crate::text::shorten::{file_name, path_end};

/// Paths that agree in this many of their last parts are as alike as paths get.
const MAX_PARTS: usize = 12;

/// A function among its namesakes.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    function: FunctionId,
    module: &'a str,
    file: &'a str,
}

impl Symbols {
    /// For each function of `other`, the same function here. Those that have no match are added.
    ///
    /// Functions match by name. Namesakes match by the name of their module, and then by the longest common end of
    /// their files' paths. A row that lost its name matches nothing.
    pub fn import(&mut self, other: &Symbols) -> Vec<FunctionId> {
        let matches = self.matches(other);
        self.with_copies(other, matches)
    }

    /// [`Symbols::import`] for a comparison, in which `f` is also `f(int)` if neither side has another `f`: `perf report`
    /// and thread dumps print no parameters. In a sum, that would depend on the order of the files.
    pub fn import_baseline(&mut self, old: &Symbols) -> Vec<FunctionId> {
        let mut matches = self.matches(old);
        for (ours, theirs) in self.pairs_but_for_parameters(old, &matches) {
            matches[theirs.index()] = Some(ours);
        }
        self.with_copies(old, matches)
    }

    fn with_copies(&mut self, other: &Symbols, matches: Vec<Option<FunctionId>>) -> Vec<FunctionId> {
        let or_copy = |(function, found): (_, Option<_>)| found.unwrap_or_else(|| self.copy(other, function));
        other.functions().zip(matches).map(or_copy).collect()
    }

    fn matches(&mut self, other: &Symbols) -> Vec<Option<FunctionId>> {
        let mut matches = other.functions().map(|function| self.sole_namesake(other, function)).collect_vec();
        let is_group = |symbols: &Symbols, function| symbols.kind(function) == Kind::Group;
        let mut groups = None;
        let named =
            other.functions().filter(|&id| other.kind(id) != Kind::Lost && matches[id.index()].is_none());
        for ((name, kind), theirs) in named.into_group_map_by(|&id| (other.matched_name(id), other.kind(id)))
        {
            let number = self.strings.intern(name);
            let ours = match kind {
                Kind::Group => {
                    let all = || self.functions().filter(|&function| is_group(self, function));
                    let by_name = || all().into_group_map_by(|&group| self.matched_name(group).to_owned());
                    groups.get_or_insert_with(by_name).remove(name).unwrap_or_default()
                }
                _ => self.with_name(number).filter(|&function| self.kind(function) == kind).collect(),
            };
            for (ours, theirs) in pair(self.candidates(ours), other.candidates(theirs), kind) {
                matches[theirs.index()] = Some(ours);
            }
        }
        matches
    }

    fn pairs_but_for_parameters(
        &self,
        other: &Symbols,
        matches: &[Option<FunctionId>],
    ) -> Vec<(FunctionId, FunctionId)> {
        let mut is_taken = vec![false; self.function_count()];
        matches.iter().flatten().for_each(|ours| is_taken[ours.index()] = true);
        let ours = self.functions().filter(|&id| !is_taken[id.index()]).collect_vec();
        let theirs = other.functions().filter(|&id| matches[id.index()].is_none()).collect_vec();
        let has_parameters = |name: &str| name.trim_end_matches(" const").ends_with(')');
        let prints_them =
            |symbols: &Symbols, left: &[FunctionId]| left.iter().any(|&id| has_parameters(symbols.name(id)));
        // Shortening is slow, so it waits until there may be a pair.
        if ours.is_empty() || theirs.is_empty() || !prints_them(self, &ours) && !prints_them(other, &theirs) {
            return Vec::new();
        }
        let is_bare = |bare: &str, whole: &str| !has_parameters(bare) && whole.contains(&format!("{bare}("));
        let by_name: HashMap<_, _> = ours.into_iter().map(|id| (self.short_name(id), id)).collect();
        let pairs =
            theirs.into_iter().filter_map(|theirs| Some((*by_name.get(other.short_name(theirs))?, theirs)));
        let mut pairs = pairs.collect_vec();
        pairs.retain(|&(ours, theirs)| {
            is_bare(self.name(ours), other.name(theirs)) || is_bare(other.name(theirs), self.name(ours))
        });
        if !pairs.is_empty() {
            let counts = [self, other].map(|side| side.functions().map(|id| side.short_name(id)).counts());
            pairs.retain(|&(ours, _)| counts.iter().all(|counts| counts[self.short_name(ours)] == 1));
        }
        pairs
    }

    /// The match of a symbol whose name stands once on each side, as nearly all do.
    fn sole_namesake(&mut self, other: &Symbols, function: FunctionId) -> Option<FunctionId> {
        let Identity { name, kind, .. } = other.functions[function.index()].identity;
        if kind != Kind::Real || other.namesakes.contains_key(&name) {
            return None;
        }
        let number = self.strings.intern(other.name(function));
        self.with_name(number).filter(|&ours| self.kind(ours) == kind).exactly_one().ok()
    }

    /// A module or a file that stands as a group is named by its path, of which only the end is the same in two builds.
    fn matched_name(&self, function: FunctionId) -> &str {
        if self.kind(function) == Kind::Group { file_name(self.name(function)) } else { self.name(function) }
    }

    fn candidates(&self, functions: Vec<FunctionId>) -> Vec<Candidate<'_>> {
        let candidate = |function| match self.kind(function) {
            Kind::Group => Candidate { function, module: "", file: self.name(function) },
            Kind::Unknown => {
                Candidate { function, module: self.module(function).unwrap_or_default(), file: "" }
            }
            _ => {
                let [module, file] =
                    [self.module(function), self.file(function)].map(Option::unwrap_or_default);
                Candidate { function, module, file }
            }
        };
        functions.into_iter().map(candidate).collect()
    }
}

/// Pairs the functions of one name, the most alike first.
fn pair<'a>(
    mut ours: Vec<Candidate<'a>>,
    mut theirs: Vec<Candidate<'a>>,
    kind: Kind,
) -> Vec<(FunctionId, FunctionId)> {
    // Code without a name is nothing but its module.
    let may_change_module = kind != Kind::Unknown;
    if let ([ours], [theirs], true) = (&ours[..], &theirs[..], may_change_module) {
        return vec![(ours.function, theirs.function)];
    }
    let mut pairs = Vec::new();
    // Pairs those that are the only ones on each side to have some key.
    let mut pair_by = |key: &dyn Fn(&Candidate<'a>) -> Option<(&'a str, &'a str)>| {
        let [by_ours, by_theirs] = [&ours, &theirs].map(|side| {
            side.iter().filter_map(|candidate| Some((key(candidate)?, *candidate))).into_group_map()
        });
        let found: HashMap<_, _> = HashMap::from_iter(by_ours.iter().filter_map(|(shared, ours)| {
            let ([ours], [theirs]) = (&ours[..], &by_theirs.get(shared)?[..]) else { return None };
            let are_other_files = !ours.file.is_empty()
                && !theirs.file.is_empty()
                && file_name(ours.file) != file_name(theirs.file);
            (!are_other_files).then_some((theirs.function, ours.function))
        }));
        let taken: foldhash::HashSet<_> = found.values().collect();
        ours.retain(|candidate| !taken.contains(&candidate.function));
        theirs.retain(|candidate| !found.contains_key(&candidate.function));
        pairs.extend(found.iter().map(|(&theirs, &ours)| (ours, theirs)));
    };
    let end = |candidate: &Candidate<'a>, parts| {
        Some(path_end(candidate.file, parts)).filter(|end| !end.is_empty())
    };
    pair_by(&|candidate| Some((candidate.module, candidate.file)));
    for parts in (1..=MAX_PARTS).rev() {
        pair_by(&|candidate| Some((file_name(candidate.module), end(candidate, parts)?)));
    }
    for parts in (1..=MAX_PARTS).rev() {
        pair_by(&|candidate| Some((path_end(candidate.module, parts), "")));
    }
    if may_change_module {
        (1..=MAX_PARTS).rev().for_each(|parts| pair_by(&|candidate| Some(("", end(candidate, parts)?))));
        pair_by(&|_| Some(("", "")));
    }
    pairs
}
