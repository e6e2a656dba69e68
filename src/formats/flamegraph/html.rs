//! async-profiler's HTML, whose script has a call for each box. Positions and widths are counts.
//!
//! ```text
//! f(1,0,269,1,'Depot.main')     before version 3: level, left, width, type, name
//!
//! const cpool = [
//! 'all',
//! ' Depot.main',
//! '&weigh'                      the first character, less 32, is the length shared with the name before
//! ];
//! f(9,1,4,843)                  name and type, level, step to the right, width
//! u(17,141)                     one level up
//! n(17)                         next on this level, with the same width
//! ```

use std::borrow::Cow;

use html_escape::decode_html_entities;
use memchr::memmem;
use nom::Parser;
use nom::branch::alt;
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, rest};
use nom::multi::separated_list1;
use nom::sequence::{preceded, terminated};

use super::boxes::{self, Bar};
use crate::formats::shared::grammar::{integer, matched};
use crate::formats::shared::printed::warn_of_another_report;
use crate::model::WarningKind::{CutOff, Inferred};
use crate::model::{Budget, Builder, Direction, Error, ErrorKind, Limit, Result, Unit};

const LEVELS: &str = "const levels = Array(";
/// The low bits of a key give the kind of code, which sets the colour.
const TYPE_BITS: u32 = 3;

pub fn detect(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"<") && memmem::find(head, LEVELS.as_bytes()).is_some()
}

#[derive(Default)]
struct Script {
    names: Vec<String>,
    is_in_names: bool,
    /// Each box's name, as a position in `names`, with its level, its left edge and its width.
    boxes: Vec<(usize, [i64; 3])>,
}

pub fn parse(text: &str, builder: &mut Builder) -> Result<()> {
    let budget = Budget::new(Limit::NAME_USES, text.len());
    let mut script = Script::default();
    let mut end = None;
    for (number, line) in (1..).zip(text.lines()) {
        if line.starts_with("search(") && !script.boxes.is_empty() {
            end.get_or_insert(number);
        } else if end.is_some() && line.contains(LEVELS) {
            warn_of_another_report(builder, number);
        } else if end.is_none() {
            let damaged =
                || Error::at(number, ErrorKind::Expected("a name or a box of async-profiler".into()));
            budget.spend(script.read(line).ok_or_else(damaged)?)?;
            builder.check_beside(script.boxes.len() + script.names.len())?;
        }
    }
    if script.boxes.is_empty() {
        return Err(Error::new(ErrorKind::Expected("boxes; this flame graph is cut off or empty".into())));
    } else if end.is_none() {
        builder.warn(None, CutOff("the flame graph is cut off, so boxes are missing".into()));
    }
    if let Some((title, _)) = text.split_once("<h1>").and_then(|(_, rest)| rest.split_once("</h1>")) {
        builder.fact("Title", &decode_html_entities(title));
    }
    let is_reversed = text.contains("var reverse = true") || text.contains("let reverse = true");
    if is_reversed {
        builder.set_default_direction(Direction::BottomUp);
    } else if text.contains("let inverted = true") {
        let message = "the graph hangs from the top, and does not say why. If it was made with --reverse, its callers \
                       and callees are exchanged here";
        builder.warn(None, Inferred(message.into()));
    }
    let bar = |&(name, [level, left, width]): &(usize, [i64; 3])| Bar {
        name: Cow::Borrowed(&script.names[name]),
        cost: width,
        level: level as usize,
        left: left as f64,
        width: width as f64,
        ..Bar::default()
    };
    let metric = builder.metric("samples", Unit::Count);
    boxes::add(script.boxes.iter().map(bar).collect(), metric, is_reversed, builder)
}

impl Script {
    /// Returns the length of the name that the line defines or uses. `None` is a damaged line, after which the
    /// positions of all boxes would be wrong.
    fn read(&mut self, line: &str) -> Option<usize> {
        if self.is_in_names && line.starts_with('\'') {
            let name = quoted(line)?;
            let name = match self.names.last() {
                Some(before) => unpacked(before, &name)?,
                None => name,
            };
            self.names.push(name);
            return self.names.last().map(String::len);
        }
        self.is_in_names = line.starts_with("const cpool = [");
        // A differential graph sets `d` before a call.
        let call =
            line.strip_prefix("d=").and_then(|rest| rest.split_once(';')).map_or(line, |(_, call)| call);
        let Some((function, arguments)) = matched((terminated(one_of("fun"), char('(')), rest), call) else {
            return Some(0);
        };
        let number = alt((integer, char('U').map(|_| 0)));
        let (numbers, name) =
            matched((separated_list1(char(','), number), opt(preceded(char(','), rest))), arguments)?;
        let [level, left, width] = self.boxes.last().map_or([0; 3], |&(_, place)| place);
        let new_width = |at: usize| numbers.get(at).copied().filter(|&given| given != 0).unwrap_or(width);
        let (name, place) = match (function, &numbers[..], name) {
            ('f', &[level, left, width, _], Some(name)) => {
                self.names.push(quoted(name)?);
                (self.names.len() - 1, [level, left, width])
            }
            (_, &[key, ..], _) if arguments.contains(')') => {
                let place = match function {
                    'f' => [*numbers.get(1)?, left.checked_add(*numbers.get(2)?)?, new_width(3)],
                    'u' => [level.checked_add(1)?, left, new_width(1)],
                    _ => [level, left.checked_add(width)?, new_width(1)],
                };
                ((key >> TYPE_BITS) as usize, place)
            }
            _ => return None,
        };
        self.boxes.push((name, place));
        self.names.get(name).map(String::len)
    }
}

/// The string that `text` starts with, in which a backslash escapes the next character.
fn quoted(text: &str) -> Option<String> {
    let mut characters = text.strip_prefix('\'')?.chars();
    let mut name = String::new();
    loop {
        match characters.next()? {
            '\'' => return Some(name),
            '\\' => name.push(characters.next()?),
            other => name.push(other),
        }
    }
}

/// Restores a name that shares its start with the name `before` it.
fn unpacked(before: &str, packed: &str) -> Option<String> {
    let mut rest = packed.chars();
    let shared = (rest.next()? as usize).checked_sub(32)?;
    Some(before.chars().take(shared).chain(rest).collect())
}
