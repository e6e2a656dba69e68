//! Folded stacks, as FlameGraph's collapsers, py-spy and async-profiler write them: a stack and its count on each line.
//!
//! ```text
//! main;parse;read 12
//! main (app.py:3);fib (app/calc.py:12) 7
//! ```

mod line;
#[cfg(test)]
mod tests;

use std::ops::Range;

use memchr::memchr_iter;

use self::line::{Count, PARTS, count, split, split_plain, without_empty_cells};
use crate::formats::shared::frame_cache::{Found, FrameCache};
use crate::formats::shared::is_comment;
use crate::formats::shared::py_spy::{self, frame_info};
use crate::formats::{Confidence, Cutter, Format, Growth, Options, Parser};
use crate::input::{Chunk, Cleanup, Input, Scanner, after_last_line, lines};
use crate::model::WarningKind::{CutOff, Expected, Incomplete, Inferred, Skipped};
use crate::model::{
    Builder, Error, ErrorKind, FrameId, LabelsId, Limit, MetricId, Result, StackId, Unit, offset_in,
};
use crate::text::decimal;
use crate::text::escape::decode;
use crate::text::shorten::common_prefix;

/// Fewer lines than this that end in two numbers may just be names that end in one.
const MIN_DIFFERENTIAL_LINES: usize = 2;

pub const FORMAT: Format = Format {
    name: "folded",
    producer: "FlameGraph",
    cleanups: Cleanup::MARGINS,
    detect: |head| Confidence::Guess.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

/// The format has no signature: most lines must end in a count, and something must set them apart from prose.
fn detect(head: &[u8]) -> bool {
    // The head may end inside its last line. If that is the only line, it has no count yet and is judged by its `;`.
    let (whole, cut) = head.split_at(after_last_line(head).unwrap_or(0));
    let is_long_stack =
        cut.len() > 100_000 && !cut.contains(&0) && cut.contains(&b';') && !cut.ends_with(b";");
    let (mut other, mut stacks, mut unlike_prose) = (0, 0, 0);
    let text = if cut.len() > whole.len() && split(cut).is_none() { whole } else { head };
    for (_, line) in py_spy::whole_lines(text, (1..).zip(lines(text))) {
        match split(line) {
            _ if is_comment(line) => {}
            None if without_empty_cells(line).is_empty() => {}
            Some((stack, _)) => {
                stacks += 1;
                let has_callee =
                    memchr_iter(b';', stack).any(|at| stack.get(at + 1).is_some_and(|&next| next != b' '));
                let word = split(stack).map_or(stack, |(word, _)| word);
                let is_symbol = !word.contains(&b' ') && count(word).is_none() && !word.ends_with(b":");
                let is_signature =
                    word.ends_with(b")") && word.windows(2).any(|pair| pair[1] == b'(' && pair[0] != b' ');
                let is_located =
                    || str::from_utf8(word).is_ok_and(|label| frame_info(label).file.contains('.'));
                // Any table of two columns has names and numbers, so there only callees count.
                let is_name = || {
                    split_plain(line).is_some()
                        && (is_signature || is_located() || is_symbol && !word.contains(&b','))
                };
                let has_thread = !py_spy::split_markers(stack).0.is_empty();
                unlike_prose += usize::from(has_callee || has_thread || is_name());
            }
            _ => other += 1,
        }
    }
    if stacks + other == 0 { is_long_stack } else { stacks > other && unlike_prose * 2 >= stacks }
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    if options.format.is_none() && is_joined_stacks(input.head()) {
        let message = "it looks like folded stacks that lost their line breaks; open the original, or use \
                       --format folded if it is one stack";
        return Err(Error::new(ErrorKind::LostLineBreaks(message.into())));
    }
    let metric = builder.metric("samples", Unit::Count);
    let mut reader = Reader {
        builder,
        metric,
        before: None,
        cache: FrameCache::default(),
        threads: FrameCache::default(),
        path: Vec::new(),
        stacks: 0,
        sum: 0,
        first_dotted: None,
    };
    if !options.is_piece && is_differential(input.head()) {
        reader.before = Some(reader.builder.metric("samples before", Unit::Count));
        let message = "the lines end in two counts, so they were read as `samples before` and `samples`";
        reader.builder.warn(None, Inferred(message.into()));
        input.scan::<Lines<true>>(&mut reader)?;
    } else {
        input.scan::<Lines<false>>(&mut reader)?;
    }
    if reader.stacks == 0 {
        let message = "no line has the form of folded stacks, `outer;inner COUNT`";
        return Err(Error::new(ErrorKind::NoSamples(message.into())));
    }
    let has_fractions = reader.builder.metric_mut(metric).parts > 1;
    if let Some(line) = reader.first_dotted.filter(|_| has_fractions) {
        let message = "the points in the count group thousands, but the counts with one point were read as \
                       fractions; save the file without thousands separators";
        reader.builder.warn(line, Inferred(message.into()));
    }
    Ok(())
}

/// Whether one line holds `a;b 1 a;c 2`, which would pass for a single stack with the last count.
fn is_joined_stacks(head: &[u8]) -> bool {
    let (_, text) = py_spy::split_markers(head.trim_ascii());
    let words = || text.split(|&byte| byte == b' ');
    let is_count = |word: &[u8]| decimal::scaled(word, 0).is_some();
    !text.contains(&b'\n')
        && words().zip(words().skip(1)).any(|(word, next)| is_count(word) && !is_count(next))
}

/// Whether a frame has four words or more, and none of the punctuation of a symbol.
fn is_sentence(text: &[u8]) -> bool {
    memchr_iter(b' ', text).nth(2).is_some() && !text.iter().any(|byte| b"(<[_".contains(byte))
}

/// Whether every line has two counts, as difffolded.pl writes them. One line cannot tell: `step 2 12`.
fn is_differential(head: &[u8]) -> bool {
    lines_with_two_counts(head).is_some_and(|count| count >= MIN_DIFFERENTIAL_LINES)
}

/// How many whole lines there are, if each ends in two counts.
fn lines_with_two_counts(head: &[u8]) -> Option<usize> {
    let mut stacks = lines(&head[..after_last_line(head).unwrap_or(0)]).filter(|line| !is_comment(line));
    stacks.try_fold(0, |count, line| split(split(line)?.0).map(|_| count + 1))
}

/// Two counts on each line are a comparison, which is read whole, so that all its lines are read alike.
pub fn growth(start: &[u8]) -> Growth {
    match lines_with_two_counts(start) {
        None => Growth::Pieces(Cutter::Folded),
        Some(MIN_DIFFERENTIAL_LINES..) => Growth::Whole,
        Some(_) => Growth::Unknown,
    }
}

struct Reader<'a> {
    builder: &'a mut Builder,
    metric: MetricId,
    before: Option<MetricId>,
    cache: FrameCache<FrameId>,
    /// The labels of each thread, by the text of py-spy's markers.
    threads: FrameCache<LabelsId>,
    /// The nodes of the previous line's stack, outermost first.
    path: Vec<StackId>,
    stacks: usize,
    /// Of the whole counts so far.
    sum: i64,
    /// The first line whose count is written as `1.500.000`.
    first_dotted: Option<u64>,
}

impl Reader<'_> {
    fn add(&mut self, metric: MetricId, count: Count, thread: LabelsId, line: u64) -> Result<()> {
        let parts = self.builder.metric_mut(metric).parts;
        let value = match count {
            Count::Whole(value) => value.checked_mul(parts),
            Count::Fraction(value) => {
                if (1..PARTS / 2).contains(&value) {
                    let message = "a count is below 0.5; costs are rounded after they are summed, \
                                   so the smallest show as 0 or have no row";
                    self.builder.warn(line, Incomplete(message.into()));
                }
                self.builder.divide_metric(metric, PARTS);
                Some(value)
            }
            Count::Rounded(value) => {
                let message = "the count has an exponent, so whatever wrote it may have rounded it";
                self.builder.warn(line, Incomplete(message.into()));
                value.checked_mul(parts)
            }
            Count::Grouped(value) => {
                let message = "the mark in the count was taken as grouping thousands; \
                               if it is a decimal mark, write the line as `outer;inner 1.5`";
                self.builder.warn(line, Inferred(message.into()));
                value.checked_mul(parts)
            }
            Count::Dotted(value) => {
                self.first_dotted.get_or_insert(line);
                value.checked_mul(parts)
            }
            Count::TooLarge => None,
        };
        let value = value.ok_or_else(|| Error::overflow(line, "the count"))?;
        let row = self.builder.sample(self.path.last().copied().unwrap_or(StackId::ROOT), thread, None);
        self.builder.add(row, metric, value);
        Ok(())
    }
}

#[derive(Debug, Default)]
struct Line {
    number: u64,
    /// How many outer frames it has in common with the line before.
    shared: usize,
    /// How many frames follow the shared ones.
    added: usize,
    /// Where in the chunk py-spy's markers of its process and thread are.
    markers: Range<usize>,
    /// The line may be a sentence that happens to end in a number, or a stack that was quoted.
    is_doubtful: bool,
    /// It may be the row of sums that someone added in a spreadsheet.
    is_called_total: bool,
    /// `None` if the line is no stack.
    counts: Option<(Count, Option<Count>)>,
}

#[derive(Debug, Default)]
struct Lines<const DIFFERENTIAL: bool> {
    cache: FrameCache<FrameId>,
    frames: Vec<Found<FrameId>>,
    lines: Vec<Line>,
    /// Where the separators of the previous stack are.
    separators: Vec<usize>,
}

impl<const DIFFERENTIAL: bool> Scanner for Lines<DIFFERENTIAL> {
    type Target<'a> = Reader<'a>;

    fn boundary(text: &[u8]) -> Option<usize> {
        after_last_line(text).map(|end| py_spy::before_open_command(&text[..end]))
    }

    fn scan(&mut self, chunk: &Chunk) {
        let mut previous: &[u8] = &[];
        let mut labels = Vec::new();
        for (number, line) in
            py_spy::whole_lines(chunk.bytes(), chunk.lines()).filter(|(_, line)| !is_comment(line))
        {
            let parts = split(line).and_then(|(stack, count)| {
                if DIFFERENTIAL {
                    split(stack).map(|(stack, before)| (stack, (count, Some(before))))
                } else {
                    Some((stack, (count, None)))
                }
            });
            let Some((stack, counts)) = parts else {
                if !without_empty_cells(line).is_empty() {
                    self.lines.push(Line { number, ..Line::default() });
                }
                continue;
            };
            let line_start = offset_in(chunk.bytes(), stack);
            let (markers, stack) = py_spy::split_markers(stack);
            let markers = line_start..line_start + markers.len();
            // Comparing with the line before is much cheaper than hashing, and sorted files repeat most of it.
            let common = common_prefix(previous, stack);
            self.separators.truncate(self.separators.partition_point(|&at| at < common));
            let shared = self.separators.len();
            let known = labels.len();
            let resume = self.separators.last().map_or(0, |at| at + 1);
            let mut start = resume;
            // Stop at the limit: this many frames already make the builder reject the stack.
            for end in memchr_iter(b';', &stack[resume..]).take(Limit::DEPTH.max).map(|at| resume + at) {
                labels.push(&stack[start..end]);
                self.separators.push(end);
                start = end + 1;
            }
            if start < stack.len() {
                labels.push(&stack[start..]);
            }
            let is_doubtful = stack.starts_with(b"> ") || self.separators.is_empty() && is_sentence(stack);
            let added = labels.len() - known;
            let is_called_total = matches!(stack, b"Total" | b"Total:" | b"TOTAL" | b"Grand Total");
            let counts = Some(counts);
            self.lines.push(Line { number, shared, added, markers, is_doubtful, is_called_total, counts });
            previous = stack;
        }
        self.cache.find(chunk.bytes(), &labels, &mut self.frames);
    }

    fn merge(&mut self, chunk: &Chunk, reader: &mut Reader) -> Result<()> {
        let mut frames = self.frames.drain(..);
        let unfinished =
            self.lines.last().filter(|_| !chunk.bytes().ends_with(b"\n")).map(|line| line.number);
        for line in self.lines.drain(..) {
            let Some((count, before)) = line.counts else {
                let warning = match Some(line.number) == unfinished {
                    true => CutOff(
                        "skipped: this last line has no count and no end, so the file is cut off".into(),
                    ),
                    false => Expected("`outer;inner COUNT`, but the line does not end in a count".into()),
                };
                reader.builder.warn(line.number, warning);
                continue;
            };
            let is_sum = line.is_called_total && reader.stacks > 1 && count == Count::Whole(reader.sum);
            if is_sum {
                reader
                    .builder
                    .warn(line.number, Skipped("this line was taken for the sum of the others".into()));
            } else if line.is_doubtful || line.is_called_total {
                let message =
                    "counted as a stack, but it looks like prose or a quotation; if it is, remove that text";
                reader.builder.warn(line.number, Inferred(message.into()));
            }
            reader.path.truncate(line.shared);
            let mut stack = reader.path.last().copied().unwrap_or(StackId::ROOT);
            for found in frames.by_ref().take(line.added) {
                let intern = |label: &[u8]| reader.builder.frame(frame_info(&decode(label)));
                let frame = reader.cache.resolve(chunk.bytes(), found, intern);
                stack = reader.builder.push(stack, frame);
                reader.path.push(stack);
            }
            if is_sum {
                continue;
            }
            let thread = match &chunk.bytes()[line.markers] {
                [] => LabelsId::NONE,
                markers => {
                    reader.threads.get_or_add(markers, |text| py_spy::thread_labels(text, reader.builder))
                }
            };
            reader.add(reader.metric, count, thread, line.number)?;
            if let Some((metric, count)) = reader.before.zip(before) {
                reader.add(metric, count, thread, line.number)?;
            }
            reader.stacks += 1;
            if let Count::Whole(count) = count {
                reader.sum = reader.sum.saturating_add(count);
            }
        }
        reader.cache.share_with(&mut self.cache);
        reader.builder.check_beside(reader.cache.entries() + reader.threads.entries())
    }
}
