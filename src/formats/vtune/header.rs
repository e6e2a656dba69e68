//! Finds the header of a VTune table, and with it the way its rows are laid out.

use std::ops::Range;

use itertools::Itertools;

use super::cells::Layout;
use super::names::{self, LABELS, SIGNATURES, is_label};
use crate::formats::shared::delimited::{self, after_name};
use crate::formats::shared::printed::words;

/// More than any analysis has, and few enough to search one by one.
const MAX_COLUMNS: usize = 1000;
/// The most bytes before the first name of a delimited header.
const MAX_LEAD: usize = 8;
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
        let header = if line.trim_ascii_start().starts_with("--") {
            Header::ruled(line, above)
        } else {
            Header::delimited(line).or_else(|| Header::on_one_line(line))
        };
        header.filter(|header| is_known(&header.names))
    }

    /// The index of the cell under this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// A header of text, with a rule of dashes below it.
    fn ruled(rule: &str, above: &[(u64, &str)]) -> Option<Header<'a>> {
        let (runs, rest) = dashes(rule);
        let &(_, last) = above.last().filter(|_| rest.trim_ascii().is_empty() && runs.len() > 1)?;
        if !rule.trim_ascii().contains("  ") {
            let names = by_width(last.trim_ascii(), &runs)?;
            return Some(Header { names, layout: Layout::Words, rest: "" });
        }
        // A progress message can shift the header sideways, so try splitting at its gaps before going by the rule.
        let apart =
            last.split("  ").map(str::trim_ascii).filter(|name| !name.is_empty()).map(names::canonical);
        let wrapped = (1..=MAX_LINES)
            .filter_map(|count| unwrapped(above.get(above.len().checked_sub(count)?..)?, &runs));
        let mut readings = std::iter::once(apart.take(MAX_COLUMNS + 1).collect_vec()).chain(wrapped);
        let names = readings.find(|names| names.len() == runs.len() && is_known(names))?;
        Some(Header { names, layout: Layout::Ruled(runs), rest: "" })
    }

    fn delimited(line: &'a str) -> Option<Header<'a>> {
        // In a summary, every row starts with its level in the hierarchy. A spreadsheet may add a column in front.
        let row = line.trim_start_matches(' ');
        let start = row.bytes().take(MAX_LEAD).position(|byte| byte.is_ascii_alphabetic())?;
        let (lead, first) = row.split_at_checked(start)?;
        let delimiter = delimiter(first)?;
        let level = lead.trim_matches(|c: char| !c.is_numeric());
        let mut names: Vec<String> = Vec::new();
        for name in delimited::cells(row, delimiter).skip(usize::from(!level.is_empty())).take(MAX_COLUMNS) {
            let name = names::canonical(&name);
            match names.last_mut().filter(|outer| delimiter == ":" && names::is_nested(outer, &name)) {
                Some(outer) => *outer += &format!(":{name}"),
                None => names.push(name),
            }
        }
        names.truncate(names.iter().rposition(|name| !name.is_empty())? + 1);
        let subject = names::subject(&names)?;
        names[..=subject].rotate_right(1);
        // Jira doubles the bars of a header.
        let delimiter = if delimiter == "||" && lead.starts_with("||") { "|" } else { delimiter };
        Some(Header { names, layout: Layout::Delimited { delimiter, level, subject }, rest: "" })
    }

    /// The header of a text report that lost its line breaks.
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
    matches!(names, [first, _, ..] if is_label(first)) && names.iter().any(|name| names::has_signature(name))
}

/// The delimiter of a header that starts with a known name. It may be any string: it is what follows that name.
fn delimiter(header: &str) -> Option<&str> {
    const USUAL: [char; 3] = ['\t', ';', ','];
    let after = LABELS.iter().chain(SIGNATURES).find_map(|name| after_name(header, name))?;
    let between =
        after.get(..after.find(|c: char| c.is_alphanumeric() || c == '%')?)?.trim_matches(['"', ' ']);
    // The first name may go on, as `Function / Call Stack` and `CPU Time:Self` do.
    let may_go_on = matches!(between, "" | "/" | ":") && !after.starts_with('"');
    let usual = |text: &'_ str| text.find(USUAL).filter(|_| may_go_on || between.contains(USUAL));
    let is_colons = between == ":" && LABELS.iter().any(|name| after_name(header, name).is_some());
    match usual(after).filter(|_| !is_colons) {
        Some(at) => after.get(at..=at),
        None => Some(between).filter(|between| !between.is_empty()),
    }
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
        Some(names::canonical(&name)).filter(|name| !name.is_empty())
    };
    runs.iter().map(name).collect()
}

/// Splits a header that lost its gaps. A name is one that is known, or else exactly as wide as its run: nearly every
/// metric's name is wider than its values.
fn by_width(mut header: &str, runs: &[Range<usize>]) -> Option<Vec<String>> {
    let mut names = Vec::new();
    for run in runs {
        let is_whole = |length: &usize| matches!(header.as_bytes().get(*length), None | Some(b' '));
        let known = LABELS
            .iter()
            .chain(&["CPU Time", "Clockticks"])
            .filter(|name| after_name(header, name).is_some());
        let length = known.map(|name| name.len()).chain([run.len()]).find(is_whole)?;
        let (name, rest) = header.split_at_checked(length)?;
        names.push(names::canonical(name));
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
