//! Finds the entries of a report: line by line if it has its line breaks, else word by word.

use std::borrow::Cow;

use itertools::Itertools;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{alpha1, char, digit1, multispace1, one_of};
use nom::combinator::{eof, opt, peek};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use crate::formats::valgrind::label;
use crate::formats::valgrind::recorder::time_unit;
use crate::model::{Snapshot, TimeUnit};
use crate::text::decimal;

/// A part of a report below its graph, and its line.
pub type Found<'a> = (u64, Entry<'a>);

#[derive(Clone, Debug, PartialEq, Eq, strum::EnumTryAs)]
pub enum Entry<'a> {
    /// The heading of the table of snapshots.
    Heading(TimeUnit),
    Snapshot(Snapshot),
    Root(Branch<'a>),
    Row(Branch<'a>),
    /// Text that is none of these.
    Stray,
}

/// A row of a tree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Branch<'a> {
    pub bytes: i64,
    /// In millionths of the heap, its extra bytes and the stacks together.
    pub share: Option<i64>,
    pub label: Cow<'a, str>,
    /// The number of `|` since the row before, those on lines of their own included.
    pub guides: usize,
    /// Where it starts in its line, if the report has lines.
    pub column: Option<usize>,
    /// Its own line has a guide, which leads to a later row.
    pub promises_more: bool,
}

/// The entries of `text`, which starts at `first_line`, and whether it has lost its line breaks.
pub fn find(text: &str, first_line: u64) -> (Vec<Found<'_>>, bool) {
    let is_one_line =
        anchors(text, first_line).map(|anchor| anchor.line).tuple_windows().any(|(a, b)| a == b);
    (if is_one_line { by_word(text, first_line) } else { by_line(text, first_line) }, is_one_line)
}

/// Whether `text` holds a heading, a root or a row with an address, which no other report and no prose does.
pub fn has_signature(text: &str) -> bool {
    let is_root =
        |label: &str| label.starts_with("(heap allocation") || label.starts_with("(page allocation");
    (text.contains("useful-heap(B)") || text.contains(" allocation") || text.contains("B) 0x"))
        && anchors(text, 1).any(|anchor| match anchor.entry {
            Entry::Heading(_) => true,
            Entry::Root(_) => is_root(anchor.after.trim_ascii_start()),
            Entry::Row(_) => anchor.after.trim_ascii_start().starts_with("0x"),
            _ => false,
        })
}

fn by_line(text: &str, first_line: u64) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    let mut guides = 0;
    for (number, line) in (first_line..).zip(text.lines()) {
        let content = line.trim_start_matches([' ', '|']);
        let column = line.len() - content.len();
        let line_guides = line.bytes().take(column).filter(|&byte| byte == b'|').count();
        guides += line_guides;
        match entry(content) {
            Ok((label, mut entry)) => {
                if let Entry::Root(branch) | Entry::Row(branch) = &mut entry {
                    let label = label.trim_ascii().into();
                    let promises_more = line_guides > 0;
                    *branch = Branch { label, guides, column: Some(column), promises_more, ..*branch };
                }
                found.push((number, entry));
                guides = 0;
            }
            // A damaged row is kept, with no label, so that its children are not taken for another's.
            Err(_) if content.starts_with("->") => {
                found.push((number, Entry::Row(Branch { column: Some(column), ..Branch::default() })));
            }
            Err(_) if is_decoration(content) => {}
            Err(_) => found.push((number, Entry::Stray)),
        }
    }
    found
}

fn by_word(text: &str, first_line: u64) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    let mut guides = 0;
    let mut anchors = anchors(text, first_line).peekable();
    while let Some(Anchor { line, mut entry, after, .. }) = anchors.next() {
        let length = after.len() - anchors.peek().map_or(0, |next| next.remaining);
        let (words, next_guides) = split_guides(after.get(..length).unwrap_or_default());
        let label_length = match &entry {
            Entry::Root(_) => words.len(),
            Entry::Row(_) => label::length(words).unwrap_or(words.len()),
            _ => 0,
        };
        let (label, stray) = words.split_at_checked(label_length).unwrap_or((words, ""));
        if let Entry::Root(branch) | Entry::Row(branch) = &mut entry {
            // A mail program may have wrapped the label.
            let label = if label.contains('\n') {
                label.split_ascii_whitespace().join(" ").into()
            } else {
                label.into()
            };
            *branch = Branch { label, guides, ..*branch };
        }
        found.push((line, entry));
        // Where tags were stripped, an unclosed `<` in a name swallows all up to the arrow of the next row.
        if !is_decoration(stray) || label.contains("B) 0x") || label.contains("B) in ") {
            found.push((line, Entry::Stray));
        }
        guides = next_guides;
    }
    found
}

fn is_decoration(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'-' | b'|') || byte.is_ascii_whitespace())
}

/// Takes the guides and rules off the end of the text between two anchors, and counts the guides.
fn split_guides(text: &str) -> (&str, usize) {
    let mut text = text.trim_ascii_end();
    let mut guides = 0;
    while let Some((before, word)) = text.rsplit_once(|c: char| c.is_ascii_whitespace())
        && is_decoration(word)
    {
        guides += word.matches('|').count();
        text = before.trim_ascii_end();
    }
    (text.trim_ascii_start(), guides)
}

/// An entry found in the text, up to its label.
struct Anchor<'a> {
    line: u64,
    entry: Entry<'a>,
    /// The length of the text from its start on.
    remaining: usize,
    after: &'a str,
}

/// Tries each word as the start of an entry.
fn anchors(mut text: &str, mut line: u64) -> impl Iterator<Item = Anchor<'_>> {
    std::iter::from_fn(move || {
        while !text.is_empty() {
            let could_start = text.starts_with(|c: char| matches!(c, '0'..='9' | '-' | 'n'));
            let parsed = could_start.then(|| entry(text).ok()).flatten();
            let word =
                || text.bytes().position(|byte| byte.is_ascii_whitespace()).map_or(text.len(), |at| at + 1);
            let length = parsed.as_ref().map_or_else(word, |(after, _)| text.len() - after.len());
            let anchor = parsed.map(|(after, entry)| Anchor { line, entry, remaining: text.len(), after });
            let (passed, rest) = text.split_at_checked(length)?;
            text = rest;
            line += passed.matches('\n').count() as u64;
            if anchor.is_some() {
                return anchor;
            }
        }
        None
    })
}

/// An entry, without the label if it has one.
fn entry(text: &str) -> IResult<&str, Entry<'_>> {
    let row = preceded(tag("->"), branch).map(Entry::Row);
    terminated(alt((row, branch.map(Entry::Root), snapshot, heading)), peek(alt((multispace1, eof))))
        .parse(text)
}

/// `12.34% (1,234B)`.
fn branch(text: &str) -> IResult<&str, Branch<'_>> {
    let millionths = |(whole, _, fraction, ..): (&str, _, &str, _, _)| {
        decimal::shifted(whole.bytes().chain(fraction.bytes()), 2).filter(|_| fraction.len() == 2)
    };
    let share = (digit1, one_of(".,"), digit1, char('%'), multispace1).map(millionths);
    let bytes = delimited(char('('), number, tag("B)"));
    (share, bytes).map(|(share, bytes)| Branch { bytes, share, ..Branch::default() }).parse(text)
}

/// Six numbers, of which the third is the sum of the last three.
fn snapshot(text: &str) -> IResult<&str, Entry<'_>> {
    let next = || preceded(multispace1, number);
    let checked = |(number, time, total, heap, extra, stacks): (i64, i64, i64, i64, i64, i64)| {
        let is_sum = heap.checked_add(extra)?.checked_add(stacks)? == total;
        let number = number.unsigned_abs();
        let [extra, stacks] = [extra, stacks].map(Some);
        let snapshot = Snapshot { number, time, heap, extra, stacks, allocated: None, samples: None };
        is_sum.then_some(Entry::Snapshot(snapshot))
    };
    (number, next(), next(), next(), next(), next()).map_opt(checked).parse(text)
}

fn heading(text: &str) -> IResult<&str, Entry<'_>> {
    let next = |word| preceded(multispace1, tag(word));
    let unit = delimited((char('n'), next("time(")), alpha1.map_opt(time_unit), char(')'));
    let columns =
        (next("total(B)"), next("useful-heap(B)"), opt(next("extra-heap(B)")), opt(next("stacks(B)")));
    terminated(unit, columns).map(Entry::Heading).parse(text)
}

/// Digits, grouped by commas.
fn number(text: &str) -> IResult<&str, i64> {
    let value = |digits: &str| {
        let is_grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
        let append =
            |value: i64, group: &str| value.checked_mul(1000)?.checked_add(decimal::whole(group.as_bytes())?);
        digits.split(',').try_fold(0, append).filter(|_| is_grouped)
    };
    take_while1(|c: char| c.is_ascii_digit() || c == ',').map_opt(value).parse(text)
}
