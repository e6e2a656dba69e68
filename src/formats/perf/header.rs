//! The line that starts a sample. Every column is optional, and the first may hold any text:
//!
//! ```text
//! comm [pid/]tid [cpu] misc time: period event: address symbol+offset (module)
//! ```
//!
//! So the line is read outwards from its time or its event. Where it has neither, the widths to which perf pads its
//! numbers tell them apart.

use memchr::{memchr_iter, memmem};

use super::frame::{ADDRESS_WIDTH, Frame};
use crate::text::decimal;

const PERIOD_WIDTH: usize = 10;
/// Each space after a tab is tried as the start of an address, so unbounded padding would take quadratic time.
const MAX_PADDING: usize = 100;
const BRANCH_ARROW: &[u8] = b" => ";
/// Columns that `-F` can add after the frame of a sample.
pub const TRAILING_COLUMNS: [&[u8]; 3] = [b" ilen: ", b" insn: ", b" ABI:"];

/// What a sample's first line says. Empty text means that it has no such column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header<'a> {
    /// The command and its ids, with their padding.
    pub thread: &'a [u8],
    /// Such as `[003]`.
    pub cpu: &'a [u8],
    /// In nanoseconds.
    pub time: Option<i64>,
    /// Digits.
    pub period: &'a [u8],
    pub event: &'a [u8],
    /// What follows the event: a tracepoint's fields, or the frame of a sample that has no call chain.
    pub rest: &'a [u8],
}

impl<'a> Header<'a> {
    /// Reads a line that has a time, an event or a padded address.
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        Header::timed(line).or_else(|| Header::untimed(line)).or_else(|| {
            let (columns, rest) = line.split_at(padded_addresses(line).next()?);
            Some(Header { rest, ..Header::bare(columns) })
        })
    }

    /// Reads a line that has a time.
    pub fn timed(line: &'a [u8]) -> Option<Self> {
        let (before, time, rest) = labels(line).find_map(|(before, word, rest)| {
            let decimals = word.iter().rev().position(|&byte| byte == b'.')?;
            let time = decimal::scaled(word, 9);
            (decimals >= 3 && (time.is_some() || is_off_cpu_time(word))).then_some((before, time, rest))
        })?;
        // A period as wide as an address is told from one by the event after it.
        let is_period = |after| !starts_with_padded_address(rest) || first_word(after).0.ends_with(b":");
        let (period, rest) = match first_word(rest) {
            (word, after) if is_number(word) && is_period(after) => (word, after),
            _ => (&[][..], rest),
        };
        let (word, after) = first_word(rest);
        let (event, rest) = word.strip_suffix(b":").map_or((&[][..], rest), |event| (event, after));
        Some(Header { time, period, event, rest, ..Header::of_thread(before) })
    }

    /// Reads a line that has an event. A command may end in a colon too, so what follows must fit.
    fn untimed(line: &'a [u8]) -> Option<Self> {
        let (before, event, rest) = labels(line).find(|&(before, word, rest)| {
            let is_tracepoint = word.contains(&b':') && is_id(last_word(without_cpu(before)).1);
            rest.trim_ascii_start().is_empty() || starts_with_padded_address(rest) || is_tracepoint
        })?;
        Some(Header { event, rest, ..Header::bare(before) })
    }

    /// Reads the columns of a line that has no time, up to its event.
    pub fn bare(columns: &'a [u8]) -> Self {
        let (before, word) = last_word(columns);
        let previous = last_word(before).1;
        let width = columns.trim_ascii_end().len() - before.trim_ascii_end().len();
        let follows_ids = is_cpu(previous) || is_id(previous) && previous.contains(&b'/');
        let has_command = !last_word(before).0.is_empty();
        if is_number(word) && (width >= PERIOD_WIDTH || follows_ids && has_command) {
            Header { period: word, ..Header::of_thread(before) }
        } else {
            Header::of_thread(columns)
        }
    }

    /// Reads the columns before the time.
    fn of_thread(mut columns: &'a [u8]) -> Self {
        let (before, word) = last_word(columns);
        // `-F +tod` prints a date and a time of day.
        if let [_, _, b':', _, _, b':', _, _, b'.', ..] = word {
            columns = last_word(before).0;
        }
        let (before, word) = last_word(columns);
        let is_misc = word.iter().all(|flag| b"KUHGgMESp".contains(flag));
        if is_misc && is_id(last_word(without_cpu(before)).1) {
            columns = before;
        }
        let thread = without_cpu(columns);
        Header { thread: thread.trim_ascii(), cpu: columns[thread.len()..].trim_ascii(), ..Header::default() }
    }

    /// Whether the thread ends in an id, as no other text before a time is likely to.
    pub fn has_id(&self) -> bool {
        is_id(last_word(self.thread).1)
    }

    /// The frame on this line. `-F +addr` puts a data address before it, and a branch has its target after it.
    pub fn frame(&self) -> Option<Frame<'a>> {
        if self.rest.trim_ascii_start().is_empty() {
            return None;
        }
        let ends = TRAILING_COLUMNS.into_iter().chain([BRANCH_ARROW]);
        let has_more = !self.rest.ends_with(b")") || self.rest.contains(&b'=');
        let end = if has_more { ends.filter_map(|end| memmem::find(self.rest, end)).min() } else { None };
        let rest = &self.rest[..end.unwrap_or(self.rest.len())];
        match padded_addresses(rest).last() {
            Some(0) => Frame::parse(rest),
            start => Frame::parse(&rest[start.unwrap_or(0)..]).filter(Frame::has_module),
        }
    }
}

/// `perf record --off-cpu` stamps its samples from `~0 << 32` nanoseconds up, only to sort them last.
fn is_off_cpu_time(word: &[u8]) -> bool {
    matches!(decimal::scaled(word, 0), Some(18_446_744_069..=18_446_744_074))
}

/// Each word that ends in a colon, as `(text before, word without the colon, text after)`.
fn labels(line: &[u8]) -> impl Iterator<Item = (&[u8], &[u8], &[u8])> {
    let ends_word = |&colon: &usize| line.get(colon + 1).is_none_or(u8::is_ascii_whitespace);
    memchr_iter(b':', line).filter(ends_word).map(|colon| {
        let start = line[..colon].iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1);
        (&line[..start], &line[start..colon], &line[colon + 1..])
    })
}

/// Where each address that is padded to its full width starts, padding included.
fn padded_addresses(text: &[u8]) -> impl Iterator<Item = usize> {
    let follows_word = |&at: &usize| at == 0 || text[at - 1] != b' ';
    memchr_iter(b' ', text).filter(follows_word).filter(|&at| starts_with_padded_address(&text[at..]))
}

fn starts_with_padded_address(text: &[u8]) -> bool {
    let padding = text.iter().take(MAX_PADDING).take_while(|byte| byte.is_ascii_whitespace()).count();
    let digits = text[padding..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    let end = padding + digits;
    digits > 0 && end > ADDRESS_WIDTH && text.get(end).is_none_or(|&next| next == b' ')
}

fn without_cpu(columns: &[u8]) -> &[u8] {
    let (before, word) = last_word(columns);
    if is_cpu(word) { before } else { columns }
}

fn first_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_start();
    text.split_at(text.iter().position(u8::is_ascii_whitespace).unwrap_or(text.len()))
}

fn last_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = text.trim_ascii_end();
    text.split_at(text.iter().rposition(u8::is_ascii_whitespace).map_or(0, |space| space + 1))
}

fn is_number(word: &[u8]) -> bool {
    !word.is_empty() && word.iter().all(u8::is_ascii_digit)
}

/// `tid` or `pid/tid`, where an id that is not known is -1.
fn is_id(word: &[u8]) -> bool {
    word.splitn(2, |&byte| byte == b'/').all(|id| id == b"-1" || is_number(id))
}

fn is_cpu(word: &[u8]) -> bool {
    matches!(word, [b'[', digits @ .., b']'] if digits.len() >= 3 && (is_number(digits) || digits == b"-01"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(line: &str) -> String {
        let header = Header::parse(line.as_bytes()).unwrap();
        let time = header.time.map(|time| time.to_string()).unwrap_or_default();
        let frame = header.frame().map_or(&[][..], |frame| frame.text);
        let parts = [header.thread, time.as_bytes(), header.period, header.event, frame];
        String::from_utf8(parts.join(&b'|')).unwrap()
    }

    #[test]
    fn a_command_may_hold_spaces_digits_colons_and_brackets() {
        for comm in ["pool worker 1", "io: 22 [x]", "[007]", "a:b: 1.5: 9", "12", ":-1", "GC Thread#0 U"] {
            for (ids, thread) in [("77 [003]", "77"), ("70/77", "70/77"), ("77 U    ", "77"), ("-1", "-1")] {
                let line = format!("{comm} {ids}  2.000001:        250 cycles:u: ");
                assert_eq!(columns(&line), format!("{comm} {thread}|2000001000|250|cycles:u|"));
            }
            assert_eq!(columns(&format!("{comm} 77 cycles: ")), format!("{comm} 77|||cycles|"));
        }
    }

    #[test]
    fn any_column_may_be_absent() {
        for (line, expected) in [
            ("app 7 [001] 1.000000: instructions: ", "app 7|1000000000||instructions|"),
            ("app    2004008 cpu-clock: ", "app||2004008|cpu-clock|"),
            ("app 7/8 12 cpu-clock: ", "app 7/8||12|cpu-clock|"),
            (" 1.000000002: page-faults/period=2/: ", "|1000000002||page-faults/period=2/|"),
            ("app\t7/8 [000] 1.000000: 5 cycles:", "app\t7/8|1000000000|5|cycles|"),
            ("app 7 2026-01-02 03:04:05.678901 1.000000: 5 cycles:", "app 7|1000000000|5|cycles|"),
            ("  app 7 1.000000:            401136 f (/a)", "app 7|1000000000|||f (/a)"),
            ("  app 7 cpu-clock:      556a7c7831c1 f", "app 7|||cpu-clock|f"),
            ("  app 7      556a7c7831c1 f", "app 7||||f"),
        ] {
            assert_eq!(columns(line), expected, "{line}");
        }
    }

    #[test]
    fn only_the_instruction_address_is_the_frame() {
        for (rest, frame) in [
            ("     5599256d5038 data (/a) ffffffff8187cfb8 f ([k])", "f ([k])"),
            ("      5599256d21c9 f (/a) ilen: 1 insn: 55", "f (/a)"),
            ("   call      7ffff7ddc143 f (/a) =>     7ffff7ddc850 g (/a)", "f (/a)"),
            (" 21c9 f (/a)", "f (/a)"),
            (" prev_pid=1 ==> next_pid=2 ffffffff823e9b3e __schedule ([k])", "__schedule ([k])"),
            (" work struct ffff888100123456 function flush", ""),
            (" 8,0 W 12 + 8 [app]", ""),
        ] {
            assert_eq!(columns(&format!("app 7 0.000000: a:b:{rest}")), format!("app 7|0||a:b|{frame}"));
        }
    }
}
