//! One chunk of a recording: its clock, and the framing of its events.

use super::decoder::{Decoder, damaged};
use crate::input::Input;
use crate::model::ErrorKind::{Expected, Unsupported};
use crate::model::{Error, Limit, Result};

pub const MAGIC: &[u8] = b"FLR\0";
/// The type ids of the two kinds of event that the metadata does not describe.
pub const METADATA: u64 = 0;
pub const CHECKPOINT: u64 = 1;

const SIZE: &Limit = &Limit::bytes("a chunk is larger than", Limit::WHOLE.max);
const HEADER: usize = 68;
/// Where the header has a byte that is 0 once the JVM has closed the chunk.
const STATE_AT: usize = 64;

/// Converts a chunk's ticks to nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    start_nanos: i64,
    start_ticks: i64,
    ticks_per_second: i64,
}

impl Clock {
    pub fn span(self, ticks: i64) -> Option<i64> {
        (i128::from(ticks) * 1_000_000_000).checked_div(self.ticks_per_second.into())?.try_into().ok()
    }

    /// Since the epoch, so that all chunks agree.
    pub fn instant(self, ticks: i64) -> Option<i64> {
        let nanos = self.start_nanos.checked_add(self.span(ticks.checked_sub(self.start_ticks)?)?)?;
        (nanos >= 0).then_some(nanos)
    }
}

#[derive(Debug)]
pub struct Chunk {
    /// All that follows the header.
    pub body: Vec<u8>,
    pub clock: Clock,
    /// In nanoseconds.
    pub duration: i64,
    /// The producer finished it, and all of it is here.
    pub is_whole: bool,
}

impl Chunk {
    /// The next chunk, or `None` at the end of the input.
    pub fn read(input: &mut Input) -> Result<Option<Chunk>> {
        let mut header = [0; HEADER];
        match input.fill(&mut header)? {
            0 => return Ok(None),
            _ if !header.starts_with(MAGIC) => {
                return Err(Error::new(Expected("a Flight Recorder chunk, which starts with `FLR`".into())));
            }
            HEADER => check_version([4, 6].map(|at| u16::from_be_bytes([header[at], header[at + 1]])))?,
            _ => return Err(damaged("it ends inside the header of a chunk")),
        }
        let words = header.as_chunks().0;
        let [_, size, _checkpoint, _metadata, start_nanos, duration, start_ticks, ticks_per_second] =
            std::array::from_fn(|index| i64::from_be_bytes(words[index]));
        // A chunk that was never closed may have no size yet.
        let length =
            usize::try_from(size).ok().and_then(|size| size.checked_sub(HEADER)).filter(|&length| length > 0);
        let body = input.read_up_to(length.unwrap_or(usize::MAX).min(SIZE.max + 1))?;
        SIZE.check(body.len())?;
        let is_whole = Some(body.len()) == length && header[STATE_AT] == 0;
        let clock = Clock { start_nanos, start_ticks, ticks_per_second };
        Ok(Some(Chunk { body, clock, duration, is_whole }))
    }

    /// The type id and the fields of each event, up to and including the first that is cut or has no valid size.
    pub fn events(&self) -> impl Iterator<Item = Result<(u64, Decoder<'_>)>> {
        let mut rest = Decoder(&self.body);
        std::iter::from_fn(move || {
            (!rest.0.is_empty()).then(|| event(&mut rest).inspect_err(|_| rest.0 = &[]))
        })
    }
}

/// An event's size counts the bytes of the size too.
fn event<'a>(rest: &mut Decoder<'a>) -> Result<(u64, Decoder<'a>)> {
    let size = rest.clone().integer()?;
    let mut event = Decoder(rest.take(size)?);
    event.integer()?;
    Ok((event.integer()?, event))
}

fn check_version([major, minor]: [u16; 2]) -> Result<()> {
    let advice = match major {
        1 | 2 => return Ok(()),
        0 => {
            "Oracle JDK 7 and 8 write it; open it in JDK Mission Control, or record with OpenJDK 8u272 or later"
        }
        _ => "read it with the `jfr print` of the JDK that wrote it",
    };
    let what =
        format!("a Flight Recorder file of version {major}.{minor}, and only versions 1 and 2 are read");
    Err(Error::new(Unsupported(what.into(), advice.into())))
}
