//! Follows a file: what is appended to it, and its new content when it is cut short or replaced.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use flate2::{Crc, CrcReader};

use super::Feed;
use super::stream::{PIECE, Step, Stream};
use crate::formats;
use crate::load::read_one;
use crate::model::{Error, Origin, Result};

/// So many bytes at either end of what has been read must still be there, or the file has been written anew.
const WITNESS: usize = 4096;
/// Up to this length all that has been read is checked, and beyond it whenever the file changes without growing.
const CHECKED: u64 = 16 << 20;
/// The time from one look at the file to the next.
const LOOK: Duration = Duration::from_millis(200);

/// The device and the inode, the length and the time of the last change.
type Stamp = ((u64, u64), u64, Option<SystemTime>);

/// How far a file has been read piece by piece.
struct Tail {
    inode: (u64, u64),
    offset: u64,
    /// The first and the last [`WITNESS`] bytes that were read.
    first: Vec<u8>,
    last: Vec<u8>,
    /// Of all that was read.
    checksum: Crc,
    stream: Stream,
    has_added: bool,
    /// Bytes were passed that could not be added, so whatever follows would not add up.
    has_lost_piece: bool,
}

pub fn follow(feed: &Feed, origin: &Origin) -> Result<()> {
    let Some(given) = origin.path() else { return Ok(()) };
    stamp(given)?;
    let is_complete = || feed.recorder.as_ref().is_some_and(|recorder| recorder.has_ended());
    let mut tail = None;
    let mut seen = None;
    loop {
        let is_last = is_complete();
        let path = formats::main_file(given).unwrap_or_else(|| given.into());
        let now = stamp(&path);
        let mut rest = LOOK;
        if is_last || now.as_ref().ok() != seen.as_ref() {
            seen = now.clone().ok();
            match now.and_then(|now| read(feed, &path, now, &mut tail, is_last)) {
                Ok(wait) => rest = wait,
                Err(error) if is_last || tail.as_ref().is_some_and(|tail| tail.has_lost_piece) => {
                    return Err(error);
                }
                Err(error) => feed.report(Some(error)),
            }
        }
        if is_last {
            return Ok(());
        }
        let until = Instant::now() + rest;
        while Instant::now() < until && !is_complete() {
            feed.pause(LOOK / 2)?;
        }
    }
}

/// Reads what is new. Returns how long to wait before the next look.
fn read(
    feed: &Feed,
    path: &Path,
    (inode, length, _): Stamp,
    slot: &mut Option<Tail>,
    is_last: bool,
) -> Result<Duration> {
    let mut file = File::open(path).map_err(Error::cannot_read)?;
    if slot.take_if(|tail| !tail.goes_on_in(&file, inode, length)).is_some_and(|tail| tail.has_added) {
        feed.restart();
    }
    let tail = slot.get_or_insert_with(|| Tail::new(inode));
    file.seek(SeekFrom::Start(tail.offset)).map_err(Error::cannot_read)?;
    while tail.offset < length || is_last {
        feed.progress.check()?;
        let mut bytes = Vec::new();
        file.by_ref().take(PIECE as u64).read_to_end(&mut bytes).map_err(Error::cannot_read)?;
        tail.pass(&bytes);
        let is_end = bytes.len() < PIECE;
        let step = tail.stream.add(&bytes, is_last && is_end, feed);
        tail.has_lost_piece = step.is_err();
        match step? {
            Step::Added => tail.has_added = true,
            // A profiler that has written little so far is left to go on.
            Step::Held if feed.recorder.is_some() => {}
            Step::Held | Step::Whole(_) => {
                // The next look starts from the first byte, and must not add the same pieces again.
                if slot.take().is_some_and(|tail| tail.has_added) {
                    feed.restart();
                }
                return read_whole(feed, path, is_last);
            }
        }
        if is_end {
            break;
        }
    }
    if tail.has_added {
        feed.report(None);
    }
    Ok(tail.stream.pace)
}

/// Reads the file from its start. Returns a wait that keeps reading to a quarter of the time, however large the file is.
fn read_whole(feed: &Feed, path: &Path, is_last: bool) -> Result<Duration> {
    let began = Instant::now();
    if is_last || feed.recorder.is_none() {
        let profile = read_one(&Origin::File(path.into()), &feed.source.options, &feed.progress);
        feed.replace(profile.map_err(|error| error.cause)?, false);
    }
    Ok(LOOK.max(began.elapsed() * 3))
}

impl Tail {
    fn new(inode: (u64, u64)) -> Tail {
        Tail {
            inode,
            offset: 0,
            first: Vec::new(),
            last: Vec::new(),
            checksum: Crc::new(),
            stream: Stream::new(),
            has_added: false,
            has_lost_piece: false,
        }
    }

    fn goes_on_in(&self, file: &File, inode: (u64, u64), length: u64) -> bool {
        let has = |expected: &[u8], offset| {
            let mut found = vec![0; expected.len()];
            file.read_exact_at(&mut found, offset).is_ok() && found == expected
        };
        let has_all = || {
            let mut reader = CrcReader::new(file.take(self.offset));
            io::copy(&mut reader, &mut io::sink()).is_ok() && reader.crc().sum() == self.checksum.sum()
        };
        self.inode == inode
            && has(&self.first, 0)
            && has(&self.last, self.offset - self.last.len() as u64)
            && (self.offset > CHECKED && length > self.offset || has_all())
    }

    fn pass(&mut self, bytes: &[u8]) {
        self.checksum.update(bytes);
        self.offset += bytes.len() as u64;
        self.first.extend(bytes.iter().take(WITNESS - self.first.len()));
        self.last.extend(&bytes[bytes.len().saturating_sub(WITNESS)..]);
        self.last.drain(..self.last.len().saturating_sub(WITNESS));
    }
}

fn stamp(path: &Path) -> Result<Stamp> {
    let metadata = fs::metadata(path).map_err(Error::cannot_open)?;
    Ok(((metadata.dev(), metadata.ino()), metadata.len(), metadata.modified().ok()))
}
