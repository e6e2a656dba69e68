//! Finds the header of a VTune table, and with it the way its rows are laid out.

use std::ops::Range;

use itertools::Itertools;

use super::cells::{Layout, delimited};
use crate::formats::shared::printed::words;

/// The columns that name what a row is about. Where one starts like another, the longer is first.
pub const LABELS: &[&str] = &[
    "Function (Full)",
    "Function Stack",
    "Function Range",
    "Function",
    "Source Function Stack",
    "Source Function",
    "Source File Path",
    "Source File",
    "Source Line",
    "Start Address",
    "Module Path",
    "Module",
    "Process",
    "Thread",
    "Package",
    "PID",
    "TID",
    "Index",
    "Name",
];

/// One of these is in some column of every report, and of hardly any other table.
const SIGNATURES: &[&str] = &[
    "CPU Time",
    "Wait Time",
    "Hardware Event Count",
    "Clockticks",
    "Instructions Retired",
    "Function (Full)",
    "Function Stack",
];

/// More than any analysis has, and few enough to search one by one.
const MAX_COLUMNS: usize = 1000;
/// The most lines over which a header is wrapped.
const MAX_LINES: usize = 3;

/// A table's header.
#[derive(Clone, Debug)]
pub struct Header<'a> {
    pub names: Vec<String>,
    pub layout: Layout<'a>,
    /// The rows, if they stand on the same line.
    pub rest: &'a str,
}

impl<'a> Header<'a> {
    /// The header that ends with the last of these lines.
    pub fn ending(lines: &[(u64, &'a str)]) -> Option<Header<'a>> {
        let (&(_, line), above) = lines.split_last()?;
        let header = match line.trim_ascii_start().starts_with("--") {
            true => Header::ruled(line, above),
            false => Header::delimited(line).or_else(|| Header::on_one_line(line)),
        };
        header.filter(|header| is_known(&header.names))
    }

    fn ruled(rule: &str, above: &[(u64, &str)]) -> Option<Header<'a>> {
        let (runs, rest) = dashes(rule);
        let &(_, last) = above.last().filter(|_| rest.trim_ascii().is_empty() && runs.len() > 1)?;
        if !rule.trim_ascii().contains("  ") {
            let names = by_width(last.trim_ascii(), &runs)?;
            return Some(Header { names, layout: Layout::Words, rest: "" });
        }
        // A progress message can shift the header sideways, so try splitting at its gaps before going by the rule.
        let apart = last.split("  ").map(str::trim_ascii).filter(|name| !name.is_empty()).map(String::from);
        let wrapped = (1..=MAX_LINES)
            .filter_map(|count| unwrapped(above.get(above.len().checked_sub(count)?..)?, &runs));
        let mut readings = std::iter::once(apart.take(MAX_COLUMNS + 1).collect_vec()).chain(wrapped);
        let names = readings.find(|names| names.len() == runs.len() && is_known(names))?;
        Some(Header { names, layout: Layout::Ruled(runs), rest: "" })
    }

    /// The delimiter may be any string: it is what stands between the first two names.
    fn delimited(line: &'a str) -> Option<Header<'a>> {
        // In a summary, every row starts with its level in the hierarchy.
        let bare = line.trim_start_matches([' ', '"']);
        let first = bare.trim_start_matches(|c: char| !c.is_alphabetic());
        let level = bare.strip_suffix(first).filter(|level| {
            level.is_empty() || level.len() <= 4 && level.starts_with(|c: char| c.is_ascii_digit())
        })?;
        let after = LABELS.iter().find_map(|label| first.strip_prefix(label))?;
        let delimiter =
            after.get(..after.find(|c: char| c.is_alphanumeric() || c == '%')?)?.trim_matches('"');
        if delimiter.is_empty() || delimiter.starts_with(' ') {
            return None;
        }
        let level = level.trim_matches('"');
        let row = line.trim_ascii_start();
        let mut names: Vec<String> = Vec::new();
        for name in delimited(row.strip_prefix(level)?, delimiter).take(MAX_COLUMNS) {
            match names.last_mut().filter(|outer| delimiter == ":" && is_nested(outer, &name)) {
                Some(outer) => *outer += &format!(":{name}"),
                None => names.push(name.trim_ascii().into()),
            }
        }
        names.truncate(names.iter().rposition(|name| !name.is_empty())? + 1);
        Some(Header { names, layout: Layout::Delimited { delimiter, level }, rest: "" })
    }

    fn on_one_line(line: &'a str) -> Option<Header<'a>> {
        const MAX_TRIES: usize = 16;
        let rule = memchr::memmem::find(line.as_bytes(), b" -----")?;
        let (before, rule) = line.split_at_checked(rule)?;
        let (runs, rest) = dashes(rule);
        let opens_label = |word| LABELS.iter().any(|label| label.split(' ').next() == Some(word));
        let mut nearest = words(before).rev().filter(|&(_, word)| opens_label(word)).take(MAX_TRIES);
        let names = nearest.find_map(|(at, _)| by_width(before.get(at..)?.trim_ascii(), &runs))?;
        Some(Header { names, layout: Layout::Words, rest })
    }
}

fn is_known(names: &[String]) -> bool {
    let is_signed = |name: &String| SIGNATURES.iter().any(|signature| name.starts_with(signature));
    matches!(names, [first, _, ..] if LABELS.contains(&first.as_str())) && names.iter().any(is_signed)
}

/// With `:` as the delimiter, whether `name` is a scope, a kind of time or a utilization within the column `outer`.
fn is_nested(outer: &str, name: &str) -> bool {
    outer == "Hardware Event Count"
        || ["Self", "Total", "Children"].contains(&name)
        || ["Effective Time", "Spin Time", "Overhead Time"].contains(&name)
        || ["Idle", "Poor", "Ok", "Ideal", "Over"].contains(&name)
}

/// The runs of dashes that `text` starts with, and what follows them.
fn dashes(text: &str) -> (Vec<Range<usize>>, &str) {
    let runs = words(text).take_while(|(_, word)| word.bytes().all(|byte| byte == b'-'));
    let runs: Vec<_> = runs.take(MAX_COLUMNS).map(|(at, run)| at..at + run.len()).collect();
    let rest = text.get(runs.last().map_or(0, |run| run.end)..).unwrap_or_default();
    (runs, rest)
}

/// The names that stand above each run, in one line or several.
fn unwrapped(lines: &[(u64, &str)], runs: &[Range<usize>]) -> Option<Vec<String>> {
    let name = |run: &Range<usize>| {
        let parts = lines.iter().filter_map(|(_, line)| line.get(run.start..run.end.min(line.len())));
        let name = parts.flat_map(str::split_ascii_whitespace).join(" ");
        Some(name.replace(": ", ":")).filter(|name| !name.is_empty())
    };
    runs.iter().map(name).collect()
}

/// Splits a header that lost its gaps. A name is one that is known, or else exactly as wide as its run: nearly every
/// metric's name is wider than its values.
fn by_width(mut header: &str, runs: &[Range<usize>]) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for run in runs {
        let is_whole = |length: &usize| matches!(header.as_bytes().get(*length), None | Some(b' '));
        let known =
            LABELS.iter().chain(&["CPU Time", "Clockticks"]).filter(|name| header.starts_with(**name));
        let length = known.map(|name| name.len()).chain([run.len()]).find(is_whole)?;
        let (name, rest) = header.split_at_checked(length)?;
        names.push(name.into());
        header = rest.trim_ascii_start();
    }
    header.is_empty().then_some(names)
}

/// What follows a progress message or a warning. A message has no line end, so a header can follow it.
pub fn without_message(line: &str) -> &str {
    const WIDTH: usize = 79;
    let bare = line.trim_ascii_start();
    if !["vtune: ", "amplxe: ", "war:"].iter().any(|source| bare.starts_with(source)) {
        return line;
    }
    match bare.rsplit_once("Generating a report") {
        Some((_, rest)) => rest.trim_ascii_start(),
        None if bare.contains(" -----") => bare,
        None => bare.get(WIDTH - 2..).and_then(|rest| rest.strip_prefix("  ")).unwrap_or_default(),
    }
}
