//! The files that a function's lines are in, with the cost of each line.
//!
//! In a comparison each row has both sides. If the baseline names another copy of the file, the two texts are compared, so
//! that a line keeps its old cost when it moves. Otherwise lines can only be matched by their numbers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use itertools::{EitherOrBoth, Itertools};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::SourceFiles;
use crate::analysis::{Cost, CostPair, LineCost, LineCosts, Lines};

/// After this long, what is left of two texts counts as one change.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// A row of a [`SourceFile`].
#[derive(Debug, Default)]
pub struct SourceLine {
    /// `None` for a line that only the baseline's file has.
    pub number: Option<usize>,
    /// Its number in the baseline, if it is there.
    pub old_number: Option<usize>,
    pub text: String,
    /// `None` if it costs nothing on either side.
    pub cost: Option<CostPair>,
}

impl SourceLine {
    /// Its number, marked as in a diff if only one side has the line.
    pub fn label(&self) -> String {
        match (self.number, self.old_number) {
            (Some(number), Some(_)) => number.to_string(),
            (Some(number), None) => format!("+{number}"),
            (None, number) => format!("-{}", number.unwrap_or(0)),
        }
    }

    /// What makes a line hot: its cost or, in a comparison, the size of the change.
    pub fn heat(&self) -> u64 {
        let heat = |cost: CostPair| match cost.likely_change() {
            [self_cost, _] if cost.new.total.value().or(cost.old.total.value()).is_none() => self_cost,
            [_, total] => total,
        };
        self.cost.map_or(0, heat).unsigned_abs()
    }
}

#[derive(Debug)]
pub struct SourceFile {
    /// As the profile names it.
    pub name: String,
    /// Where it was found, or the paths that were tried.
    pub path: Result<PathBuf, Vec<String>>,
    /// Every line or, without the text, those that have a cost.
    pub lines: Vec<SourceLine>,
    /// A line that has a cost lies beyond its end, so it has changed since it was profiled.
    pub is_stale: bool,
    /// The file was written after the profile, so it may have changed.
    pub is_newer: bool,
    /// The baseline's lines were matched by their text.
    pub is_aligned: bool,
}

impl SourceFile {
    /// Reads each file when it is taken. The function's `own` comes first, and then those inlined into it, heaviest first.
    pub fn all<'a>(
        costs: &'a LineCosts,
        own: &str,
        files: &'a SourceFiles,
    ) -> impl Iterator<Item = SourceFile> + use<'a> {
        let weight = |lines: &[LineCost]| lines.iter().map(|line| u128::from(line.cost.size())).sum::<u128>();
        let order = |pair: &EitherOrBoth<&[LineCost]>| {
            (name(pair) != own, Reverse(pair.clone().map_any(weight, weight).reduce(|new, old| new + old)))
        };
        pair_files(costs).into_iter().sorted_by_key(order).map(|pair| SourceFile::new(costs, pair, files))
    }

    fn new(costs: &LineCosts, pair: EitherOrBoth<&[LineCost]>, files: &SourceFiles) -> SourceFile {
        let name = name(&pair);
        let found = if pair.has_left() { files.read(name) } else { files.read_old(name) };
        let (path, text) = match found {
            Ok((path, text)) => (Ok(path), text),
            Err(tried) => (Err(tried), Vec::new()),
        };
        let old_text = pair.as_ref().both().and_then(|(_, old)| files.read_old(&old[0].file).ok());
        let old_text = old_text.filter(|(old, _)| path.as_ref().is_ok_and(|new| new != old));
        let is_aligned = old_text.is_some();
        let lines = match old_text {
            Some((_, old_text)) => align(old_text, text),
            None => (1..).zip(text).map(|(number, text)| SourceLine { text, ..numbered(number) }).collect(),
        };
        let is_newer = path.as_ref().is_ok_and(|path| files.is_newer(path));
        let mut file = SourceFile { name: name.into(), path, lines, is_stale: false, is_newer, is_aligned };
        let (new, old) = pair.or_default();
        file.add_costs(new, old, costs);
        file
    }

    fn add_costs(&mut self, new: &[LineCost], old: &[LineCost], costs: &LineCosts) {
        let by_number = |lines: &[LineCost]| -> BTreeMap<usize, Cost> {
            lines.iter().map(|line| (line.line as usize, line.cost)).collect()
        };
        let mut new = by_number(new);
        let mut old = by_number(old);
        let old_absent = costs.old.as_ref().map(|lines| lines.absent).unwrap_or_default();
        let pair = |new: Option<Cost>, old: Option<Cost>| {
            new.or(old)
                .map(|_| CostPair::unjudged(new.unwrap_or(costs.new.absent), old.unwrap_or(old_absent)))
        };
        for line in &mut self.lines {
            let new = line.number.and_then(|number| new.remove(&number));
            line.cost = pair(new, line.old_number.and_then(|number| old.remove(&number)));
        }
        self.is_stale = self.path.is_ok() && (!new.is_empty() || self.is_aligned && !old.is_empty());
        for &number in new.keys().chain(old.keys()).collect::<BTreeSet<_>>() {
            let cost = pair(new.get(&number).copied(), old.get(&number).copied());
            self.lines.push(SourceLine { cost, ..numbered(number) });
        }
        self.lines.retain(|line| line.number.is_some() || line.cost.is_some());
    }

    /// The rows that have a cost.
    pub fn costly(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..self.lines.len()).filter(|&row| self.lines[row].cost.is_some())
    }

    /// Whether the profile gives the cost of a line's calls too.
    pub fn has_totals(&self) -> bool {
        let mut costs = self.lines.iter().filter_map(|line| line.cost);
        costs.any(|cost| cost.new.total.value().or(cost.old.total.value()).is_some())
    }

    /// The row with the greatest [`SourceLine::heat`].
    pub fn hottest(&self) -> usize {
        self.costly().rev().max_by_key(|&row| self.lines[row].heat()).unwrap_or(0)
    }
}

fn numbered(number: usize) -> SourceLine {
    SourceLine { number: Some(number), old_number: Some(number), ..SourceLine::default() }
}

fn name<'a>(pair: &EitherOrBoth<&'a [LineCost]>) -> &'a str {
    &pair.clone().reduce(|new, _| new)[0].file
}

/// The lines of each file, new and old. Two builds may be in different folders, so the longest common end of the path counts.
fn pair_files(costs: &LineCosts) -> Vec<EitherOrBoth<&[LineCost]>> {
    fn by_file(lines: &Lines) -> impl Iterator<Item = &[LineCost]> {
        lines.costs.chunk_by(|a, b| a.file == b.file)
    }
    fn parts(lines: &[LineCost]) -> impl Iterator<Item = &str> {
        lines[0].file.rsplit(['/', '\\'])
    }
    let mut old = costs.old.iter().flat_map(by_file).into_group_map_by(|&lines| parts(lines).next());
    let mut pairs = Vec::new();
    for new in by_file(&costs.new) {
        let namesakes = old.entry(parts(new).next()).or_default();
        let common = |old: &[LineCost]| parts(new).zip(parts(old)).take_while(|(a, b)| a == b).count();
        pairs.push(match namesakes.iter().position_max_by_key(|old| common(old)) {
            Some(position) => EitherOrBoth::Both(new, namesakes.swap_remove(position)),
            None => EitherOrBoth::Left(new),
        });
    }
    let unpaired = old.into_values().flatten().sorted_by_key(|lines| &lines[0].file);
    pairs.extend(unpaired.map(EitherOrBoth::Right));
    pairs
}

/// The lines of both texts, as in a unified diff. Indentation does not count.
fn align(old: Vec<String>, new: Vec<String>) -> Vec<SourceLine> {
    let [old_words, new_words] = [&old, &new].map(|text| text.iter().map(|line| line.trim()).collect_vec());
    let deadline = Some(Instant::now() + DIFF_TIME);
    let mut lines = Vec::new();
    for change in capture_diff_slices_deadline(Algorithm::Patience, &old_words, &new_words, deadline) {
        let (tag, before, after) = change.as_tag_tuple();
        let line = |number: Option<usize>, old_number: Option<usize>, text: &String| SourceLine {
            number: number.map(|index| index + 1),
            old_number: old_number.map(|index| index + 1),
            text: text.clone(),
            cost: None,
        };
        if tag == DiffTag::Equal {
            lines.extend(before.zip(after).map(|(from, to)| line(Some(to), Some(from), &new[to])));
        } else {
            lines.extend(before.map(|from| line(None, Some(from), &old[from])));
            lines.extend(after.map(|to| line(Some(to), None, &new[to])));
        }
    }
    lines
}
