//! Bytes that go on coming, added to a feed piece by piece.

use std::io::Cursor;
use std::time::{Duration, Instant};

use super::Feed;
use crate::formats::{self, Cutter, Growth, Options};
use crate::input::{self, Input, line_count};
use crate::model::{ErrorKind, Limit, Result};

/// No more than this is gathered for one piece.
pub const PIECE: usize = 32 << 20;
/// As much as detection sees of a file. A shorter start may yet turn out to be of another format.
const HEAD: usize = 256 << 10;
/// The time from one piece to the next, at least and at most.
const MIN_PACE: Duration = Duration::from_millis(200);
const MAX_PACE: Duration = Duration::from_secs(5);

pub struct Stream {
    /// All that has come, for as long as its format is in doubt.
    start: Option<Vec<u8>>,
    cutter: Option<Cutter>,
    /// What is not yet a whole record.
    pending: Vec<u8>,
    lines: u64,
    /// How long to gather the next piece.
    pub pace: Duration,
}

/// What became of some bytes.
pub enum Step {
    Added,
    /// The bytes so far say too little to tell the format.
    Held,
    /// The stream can be read only whole. Holds all that has come.
    Whole(Vec<u8>),
}

impl Stream {
    pub fn new() -> Stream {
        Stream { start: Some(Vec::new()), cutter: None, pending: Vec::new(), lines: 0, pace: MIN_PACE }
    }

    pub fn add(&mut self, bytes: &[u8], is_last: bool, feed: &Feed) -> Result<Step> {
        let options = &feed.source.options;
        self.pending.extend(bytes);
        if let Some(mut start) = self.start.take() {
            start.extend(bytes);
            // Every process of a busy machine may be described before perf's first sample.
            let is_perf = formats::is_perf_data(&start);
            let enough = if is_perf { PIECE } else { HEAD };
            match (Growth::of(&start[..start.len().min(enough)], options), &self.cutter) {
                (Growth::Pieces(cutter), None) => self.cutter = Some(cutter),
                (Growth::Pieces(cutter), Some(known)) if cutter.format() == known.format() => {}
                (Growth::Unknown, Some(_)) => {}
                (Growth::Unknown, None) if start.len() < enough && !is_last => {}
                _ => return Ok(Step::Whole(start)),
            }
            self.start = Some(start).filter(|start| self.cutter.is_none() || start.len() < HEAD && !is_perf);
        }
        let Some(cutter) = &mut self.cutter else { return Ok(Step::Held) };
        let piece = cutter.take(&mut self.pending, is_last);
        Limit::LINE.check(self.pending.len())?;
        let lines = self.lines;
        self.lines += if cutter.is_text() { line_count(&piece) as u64 } else { 0 };
        if piece.trim_ascii().is_empty() {
            return Ok(Step::Added);
        }
        // perf describes processes between its samples, but in folded stacks every line should be one.
        let expects_samples = match cutter {
            Cutter::Folded => input::lines(&piece).any(|line| !matches!(line.trim_ascii(), [] | [b'#', ..])),
            Cutter::PerfScript | Cutter::PerfPipe(_) => is_last,
        };
        let began = Instant::now();
        let options = Options { format: Some(cutter.format().into()), is_piece: true, ..options.clone() };
        // Unless there is a backlog, the other cores are left to the keys and to the program that is profiled.
        let keeps_up = cutter.is_text() && bytes.len() < PIECE;
        let input = Input::from_reader(Cursor::new(piece), Default::default());
        let input = input.map(|input| if keeps_up { input.with_threads(1) } else { input });
        match input.and_then(|input| formats::read(input, &options)) {
            Ok(profile) => feed.grow(|growing| growing.add(&profile, feed.elapsed(), lines))?,
            Err(error) => match *error.kind {
                ErrorKind::NoSamples(_) if !expects_samples => {}
                ErrorKind::Limit(..)
                | ErrorKind::OutOfMemory
                | ErrorKind::Overflow(_)
                | ErrorKind::Io(..) => return Err(error),
                _ => feed.grow(|growing| {
                    growing.skip(error, lines);
                    Ok(())
                })?,
            },
        }
        // Each piece of a perf.data reads its binaries again, so the wait keeps that to a quarter of the time.
        self.pace = if cutter.is_text() { MIN_PACE } else { (began.elapsed() * 3).clamp(MIN_PACE, MAX_PACE) };
        Ok(Step::Added)
    }
}
