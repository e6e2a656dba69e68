//! Finds the depths of a tree's rows when only the number of `|` guides between them is left.
//!
//! A row has one guide for each ancestor that has a later sibling. After each leaf ms_print prints a line of guides
//! alone, which runs into those of the next row. So after a row with `b` guides of its own:
//!
//! | guides   | the row            | the next row                                       |
//! |----------|--------------------|----------------------------------------------------|
//! | `b`      | a last child       | its first child                                    |
//! | `b + 1`  | has a sibling      | its first child                                    |
//! | `2b + 1` | a leaf             | its sibling                                        |
//! | `2b - 1` | a leaf, last child | the sibling of the nearest ancestor that has one   |
//!
//! The cases collide for `b <= 2`. A beam search follows the readings that the bytes allow, and takes the one in
//! which the fewest rows differ from the sum of their children.

use super::entries::Branch;
use crate::formats::valgrind::label::is_pruned;

/// How many readings are followed at once. Bounding them keeps the search linear.
const BEAM: usize = 16;
/// The same for a second try, which only trees of a usual size get.
const WIDE_BEAM: usize = 256;
const MAX_WIDE_ROWS: usize = 10_000;
/// A reading with this many more inexact rows than the best is given up.
const HOPELESS: u32 = 4;
/// Functions at which Valgrind's stacks end.
const OUTERMOST: [&str; 6] = ["main", "(below main)", "_start", "clone", "clone3", "__clone"];

/// The depth of each row, from 1.
#[derive(Debug)]
pub struct Recovered {
    pub depths: Vec<usize>,
    /// No other reading adds up as well.
    pub is_certain: bool,
    /// The guides promise rows after the last.
    pub is_cut: bool,
}

/// Reads the rows below a root of `whole` bytes. Returns `None` if no tree has these guides and bytes.
pub fn recover(whole: i64, rows: &[&Branch]) -> Option<Recovered> {
    let first = search(whole, rows, BEAM);
    if rows.len() > MAX_WIDE_ROWS || first.as_ref().is_some_and(|first| first.is_certain) {
        return first;
    }
    search(whole, rows, WIDE_BEAM).or(first)
}

fn search(whole: i64, rows: &[&Branch], beam: usize) -> Option<Recovered> {
    let Some(first) = rows.first() else {
        return Some(Recovered { depths: Vec::new(), is_certain: true, is_cut: false });
    };
    if first.guides > 0 || first.bytes > whole {
        return None;
    }
    let rest = whole - first.bytes;
    let level = Level { depth: 1, rest, latest: first.bytes, outer: None };
    let start = Reading { level, guides: 0, root_rest: rest, inexact: 0, odd: 0, trail: 0 };
    let mut search = Search { beam, levels: Vec::new(), trails: vec![(0, 1)], least_dropped: u32::MAX };
    let mut readings = vec![start];
    let mut next = Vec::new();
    let mut unread: i128 = rows.iter().skip(1).map(|row| i128::from(row.bytes)).sum();
    for &[previous, row] in rows.array_windows() {
        unread -= i128::from(row.bytes);
        let step = Step::between(previous, row);
        for reading in readings.drain(..) {
            next.extend(search.descend(reading, step));
            next.extend(search.pass_leaf(reading, step));
        }
        search.prune(&mut next, unread);
        std::mem::swap(&mut readings, &mut next);
    }
    search.conclude(readings, rows)
}

/// What is known of a row and the one before it.
#[derive(Clone, Copy)]
struct Step {
    guides: usize,
    bytes: i64,
    is_pruned: bool,
    after_pruned: bool,
    after_outermost: bool,
}

impl Step {
    fn between(previous: &Branch, row: &Branch) -> Step {
        let name = previous.label.split_once(": ").map_or("", |(_, name)| name);
        let is_named = |end: &&str| name.strip_prefix(end).is_some_and(|rest| rest.starts_with(" ("));
        Step {
            guides: row.guides,
            bytes: row.bytes,
            is_pruned: is_pruned(&row.label),
            after_pruned: is_pruned(&previous.label),
            after_outermost: OUTERMOST.iter().any(is_named),
        }
    }
}

/// The children of one row, as far as they have been read.
#[derive(Clone, Copy)]
struct Level {
    depth: usize,
    /// The parent's bytes that they have not claimed.
    rest: i64,
    /// The bytes of the latest child.
    latest: i64,
    /// The nearest level above that has more rows to come, in [`Search::levels`].
    outer: Option<usize>,
}

/// One way to read the rows so far.
#[derive(Clone, Copy)]
struct Reading {
    level: Level,
    /// The latest row's own guides.
    guides: usize,
    root_rest: i64,
    /// Rows whose children add up to less than they do. Massif prints few of these.
    inexact: u32,
    /// Weaker evidence, which only breaks ties: siblings out of order, and stacks that end in unusual functions.
    odd: u32,
    /// The latest row's entry in [`Search::trails`].
    trail: usize,
}

/// The state that all readings share. Its lists link backwards, so that copying a reading forks it.
struct Search {
    beam: usize,
    levels: Vec<Level>,
    /// The entry of the row before, and a depth.
    trails: Vec<(usize, usize)>,
    /// The fewest inexact rows of any reading that was given up.
    least_dropped: u32,
}

impl Search {
    /// Reads a row as the first child of the one before.
    fn descend(&mut self, mut reading: Reading, step: Step) -> Option<Reading> {
        let level = reading.level;
        if step.after_pruned || step.bytes > level.latest {
            return None;
        }
        let outer = if step.guides == reading.guides {
            reading.inexact += u32::from(level.rest > 0);
            level.outer
        } else if step.guides == reading.guides + 1 {
            self.levels.push(level);
            Some(self.levels.len() - 1)
        } else {
            return None;
        };
        reading.level =
            Level { depth: level.depth + 1, rest: level.latest - step.bytes, latest: step.bytes, outer };
        Some(Reading { guides: step.guides, odd: reading.odd + u32::from(step.after_outermost), ..reading })
    }

    /// Reads the row before as a leaf.
    fn pass_leaf(&self, mut reading: Reading, step: Step) -> Option<Reading> {
        // ms_print draws massif's pruned row as a last child even if it goes on to add a pruned row of its own.
        let is_second_pruned = step.after_pruned && step.is_pruned && step.guides == 2 * reading.guides;
        if step.guides + 1 == 2 * reading.guides {
            reading.inexact += u32::from(reading.level.rest > 0);
            reading.level = *self.levels.get(reading.level.outer?)?;
            reading.guides -= 1;
        } else if step.guides != 2 * reading.guides + 1 && !is_second_pruned {
            return None;
        }
        let level = &mut reading.level;
        reading.odd += u32::from(!step.after_pruned && !step.after_outermost);
        reading.odd += u32::from(!step.is_pruned && step.bytes > level.latest);
        level.rest -= step.bytes;
        level.latest = step.bytes;
        if level.depth == 1 {
            reading.root_rest = level.rest;
        }
        (level.rest >= 0).then_some(reading)
    }

    /// Keeps the best readings, and records their latest depth. `unread` is the sum of all later rows.
    fn prune(&mut self, readings: &mut Vec<Reading>, unread: i128) {
        // Among siblings of one size, only the root's sum gives a wrong reading away, so it is checked ahead.
        let inexact = |reading: &Reading| reading.inexact + u32::from(i128::from(reading.root_rest) > unread);
        readings.sort_by_key(|reading| (inexact(reading), reading.odd));
        let limit = readings.first().map_or(0, inexact) + HOPELESS;
        let hopeful = readings.partition_point(|reading| inexact(reading) < limit);
        // A long chain can be cut into siblings in many ways that are all exact until the root runs out. Half of the
        // beam goes by plausibility, so that these do not crowd out a true reading with an inexact row.
        if let Some(others) = readings.get_mut(self.beam / 2..hopeful) {
            others.sort_by_key(|reading| reading.inexact + reading.odd);
        }
        let kept = hopeful.min(self.beam);
        self.least_dropped =
            readings.drain(kept..).fold(self.least_dropped, |least, it| least.min(inexact(&it)));
        for reading in readings {
            self.trails.push((reading.trail, reading.level.depth));
            reading.trail = self.trails.len() - 1;
        }
    }

    fn conclude(self, mut readings: Vec<Reading>, rows: &[&Branch]) -> Option<Recovered> {
        for reading in &mut readings {
            reading.inexact += u32::from(reading.guides > 0 || reading.level.rest > 0);
        }
        readings.sort_by_key(|reading| (reading.inexact, reading.odd));
        let (best, others) = readings.split_first()?;
        let trail =
            std::iter::successors(self.trails.get(best.trail), |(before, _)| self.trails.get(*before));
        let mut depths: Vec<usize> = trail.take(rows.len()).map(|&(_, depth)| depth).collect();
        depths.reverse();
        let beats_dropped =
            best.inexact < self.least_dropped || best.inexact == 0 && !has_doubtful_leaf(rows, &depths);
        let is_certain = beats_dropped && others.iter().all(|other| best.inexact < other.inexact);
        Some(Recovered { depths, is_certain, is_cut: best.guides > 0 })
    }
}

/// Whether another reading might add up exactly too. In both, the leaves add up to the root, so the other must turn one
/// of these leaves into the parent of following rows that happen to add up to it.
fn has_doubtful_leaf(rows: &[&Branch], depths: &[usize]) -> bool {
    let is_leaf = |&at: &usize| depths.get(at + 1).is_none_or(|&next| next <= depths[at]);
    let leaves = (0..rows.len()).filter(is_leaf).scan(0, |sum, at| {
        *sum += i128::from(rows[at].bytes);
        Some((at, *sum))
    });
    let leaves: Vec<(usize, i128)> = leaves.collect();
    leaves.iter().any(|&(at, sum)| {
        let Some(&[leaf, next]) = rows.get(at..at + 2) else { return false };
        let step = Step::between(leaf, next);
        let sum_with_children = sum + i128::from(leaf.bytes);
        let adds_up = next.bytes == leaf.bytes
            || leaves.binary_search_by_key(&sum_with_children, |&(_, sum)| sum).is_ok();
        step.guides <= 3 && !step.after_pruned && !step.after_outermost && adds_up
    })
}
