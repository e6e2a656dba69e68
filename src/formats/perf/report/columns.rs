//! The columns of a table, and its rows. Two spaces end a cell, since commands and symbols hold single ones.
//!
//! ```text
//! # Children      Self       Samples  Command  Shared Object  Symbol
//!     51.79%    13.36%            41  dock 1   depot          [.] ship
//! ```

use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use nom::character::complete::one_of;
use nom::combinator::opt;
use nom::multi::many1;

use super::graph::{Graph, frame_info};
use crate::formats::shared::grammar::{cell, indentation, integer, location, percentage};
use crate::model::FrameInfo;

/// What `--field-separator` may have put between the cells.
const SEPARATORS: [char; 4] = [',', ';', '|', '\t'];
/// perf has fewer sort keys than this, so a longer line is no title.
const MAX_COLUMNS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Children,
    /// `Overhead` or `Self`.
    SelfShare,
    Period,
    Samples,
    /// A number that is not read, such as `sys`.
    OtherNumber,
    Command,
    Module,
    Symbol,
    SourceLine,
    OtherText,
}

impl Column {
    fn titled(title: &str) -> Column {
        match title {
            "Children" => Column::Children,
            "Overhead" | "Self" => Column::SelfShare,
            "Period" => Column::Period,
            "Samples" => Column::Samples,
            "sys" | "usr" | "us" | "guest sys" | "guest usr" | "Latency" => Column::OtherNumber,
            "Command" | "Pid:Command" | "Tid:Command" => Column::Command,
            "Shared Object" => Column::Module,
            "Symbol" => Column::Symbol,
            "Source:Line" => Column::SourceLine,
            // Under `--hierarchy`, only the innermost rows have a symbol.
            _ if title.ends_with("/ Symbol") => Column::Symbol,
            _ => Column::OtherText,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(
            self,
            Column::Children | Column::SelfShare | Column::Period | Column::Samples | Column::OtherNumber
        )
    }
}

/// A row. Each list of numbers has one for each event of a group, or is empty. Shares are in millionths.
#[derive(Debug, Default)]
pub struct Row<'a> {
    pub line: u64,
    pub indent: usize,
    pub children: Vec<i64>,
    pub self_shares: Vec<i64>,
    pub periods: Vec<i64>,
    pub samples: Vec<i64>,
    pub command: &'a str,
    pub module: &'a str,
    /// The symbol, or else the last cell of text.
    pub name: &'a str,
    pub source: Option<(&'a str, u32)>,
    pub graph: Graph<'a>,
}

impl<'a> Row<'a> {
    pub fn frame_info(&self) -> FrameInfo<'a> {
        let info = frame_info(self.name);
        let (file, line) = self.source.unwrap_or((info.file, info.line));
        FrameInfo { module: self.module, file, line, ..info }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub kinds: Vec<Column>,
    separator: Option<char>,
    pub is_hierarchy: bool,
    /// The titles are missing, so what stands between the numbers and the symbol is known only by its place.
    is_untitled: bool,
}

/// What stands before and after the `[.] ` or `[k] ` that starts a symbol.
pub fn split_symbol(text: &str) -> Option<(&str, &str)> {
    text.match_indices('[').find_map(|(at, _)| match text.as_bytes()[at..] {
        [_, b'.' | b'k' | b'g' | b'u' | b'H', b']', b' ', ..] => Some((&text[..at], &text[at + 4..])),
        _ => None,
    })
}

/// perf's own screen has `+` before a row that can be opened.
fn without_handle(line: &str) -> &str {
    opt(cell(one_of("+-"))).parse(line).map_or(line, |(rest, _)| rest)
}

fn cells(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split("  ").map(str::trim_ascii).filter(|cell| !cell.is_empty()).collect_vec().into_iter()
}

impl Columns {
    pub fn of_titles(line: &str) -> Option<Columns> {
        let is_comment = line.trim_ascii_start().starts_with('#') && line.trim_ascii().contains("  ");
        let line = line.trim_ascii().trim_start_matches('#').trim_ascii_start();
        let may_only_count = is_comment && line.contains("Symbol");
        if !line.contains("Overhead") && !line.contains("Self") && !may_only_count {
            return None;
        }
        let separator = SEPARATORS.into_iter().find(|&separator| line.contains(separator));
        let kinds = match separator {
            Some(separator) => {
                line.split(separator).map(|title| Column::titled(title.trim_ascii())).collect_vec()
            }
            None if line.contains("  ") => cells(line).map(Column::titled).collect(),
            None => {
                let words = line.split(' ').filter(|&word| word != "Shared");
                words
                    .map(|word| if word == "Object" { Column::Module } else { Column::titled(word) })
                    .collect()
            }
        };
        let names = [Column::Command, Column::Module, Column::Symbol, Column::SourceLine];
        let is_table = kinds.len() <= MAX_COLUMNS
            && kinds.iter().any(|kind| [Column::SelfShare, Column::Period, Column::Samples].contains(kind))
            && kinds.first().is_some_and(|first| first.is_number() || names.contains(first))
            && (is_comment || kinds.iter().any(|kind| names.contains(kind)));
        is_table.then(|| Columns { kinds, separator, is_hierarchy: line.contains(" / "), is_untitled: false })
    }

    /// The columns of an excerpt that starts with this row.
    pub fn of_row(line: &str, events: usize) -> Option<Columns> {
        let (rest, shares) = many1(cell(percentage)).parse(without_handle(line)).ok()?;
        split_symbol(rest)?;
        let mut kinds = match shares[..] {
            _ if shares.len() == events => vec![Column::SelfShare],
            _ if shares.len() == 2 * events => vec![Column::Children, Column::SelfShare],
            _ => return None,
        };
        kinds.push(Column::Symbol);
        Some(Columns { kinds, is_untitled: true, ..Columns::default() })
    }

    pub fn has(&self, column: Column) -> bool {
        self.kinds.contains(&column)
    }

    pub fn row<'a>(&self, number: u64, line: &'a str, events: usize) -> Option<Row<'a>> {
        let mut row = Row { line: number, indent: indentation(line), ..Row::default() };
        let mut rest = without_handle(line);
        for (position, &column) in self.kinds.iter().enumerate() {
            if column.is_number() {
                let values =
                    (0..events).map(|_| self.number(column, &mut rest)).collect::<Option<Vec<_>>>()?;
                match column {
                    Column::Children => row.children = values,
                    Column::SelfShare => row.self_shares = values,
                    Column::Period => row.periods = values,
                    Column::Samples => row.samples = values,
                    _ => {}
                }
                continue;
            }
            // A line of `-g folded` has one space after its value, and would pass for a name.
            let is_cell = rest.starts_with("  ") || self.separator.is_some() || self.has(Column::Symbol);
            let text = self.text(position, &mut rest, &mut row).filter(|_| is_cell)?;
            match column {
                Column::Command => row.command = text,
                Column::Module => row.module = text,
                Column::SourceLine => row.source = location(text),
                _ => {}
            }
            if column == Column::Symbol || !self.has(Column::Symbol) {
                row.name = text;
            }
        }
        let is_possible = row.children.iter().zip(&row.self_shares).all(|(total, own)| total >= own);
        (is_possible && !row.name.is_empty()).then_some(row)
    }

    fn without_separator<'a>(&self, text: &'a str) -> &'a str {
        text.trim_start_matches(|c| c == ' ' || Some(c) == self.separator)
    }

    fn number(&self, column: Column, rest: &mut &str) -> Option<i64> {
        let text = self.without_separator(rest);
        let (after, value) = match column {
            Column::Period | Column::Samples => integer(text),
            Column::OtherNumber => alt((percentage, integer)).parse(text),
            _ => percentage(text),
        }
        .ok()?;
        *rest = after;
        Some(value).filter(|_| after.is_empty() || self.without_separator(after).len() < after.len())
    }

    /// Takes the cell of the column at `position`.
    fn text<'a>(&self, position: usize, rest: &mut &'a str, row: &mut Row<'a>) -> Option<&'a str> {
        let mut text = self.without_separator(rest);
        let later = &self.kinds[position + 1..];
        if self.kinds[position] == Column::Symbol {
            let (before, symbol) = split_symbol(text)?;
            text = symbol;
            if self.is_untitled {
                let is_count = |cell: &&str| cell.bytes().all(|byte| byte.is_ascii_digit());
                let mut names = cells(before).filter(|cell| !is_count(cell));
                row.module = names.next_back().unwrap_or_default();
                row.command = names.next_back().unwrap_or_default();
                if let Some((command, module)) =
                    row.module.rsplit_once(' ').filter(|_| row.command.is_empty())
                {
                    row.command = command;
                    row.module = module;
                }
            }
        }
        let before_symbol = split_symbol(text).filter(|_| later.contains(&Column::Symbol));
        let room = before_symbol.map_or(text, |(before, _)| before).trim_ascii_end();
        let end = match (self.separator, later) {
            (_, []) => None,
            (Some(separator), _) => room.find(separator),
            // Where runs of spaces were collapsed, the module is the last word before the symbol.
            (None, [Column::Module, Column::Symbol, ..]) => room.find("  ").or(room.rfind(' ')),
            (None, _) => room.find("  "),
        };
        let (cell, after) = text.split_at(end.unwrap_or(room.len()));
        *rest = after;
        Some(cell.trim_ascii())
    }
}
