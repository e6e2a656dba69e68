//! Follows a pipe until it is closed.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Feed;
use super::stream::{PIECE, Step, Stream};
use crate::formats;
use crate::input::{Arrival, Incoming, Input};
use crate::model::{Error, Origin, Result};

/// A pipe that is closed this soon after its first byte is read as a file is.
const GRACE: Duration = Duration::from_millis(400);

pub fn follow(feed: &Feed, origin: &Origin) -> Result<()> {
    let path = origin.path().map(ToOwned::to_owned);
    let open = move || match path.map(File::open) {
        Some(Ok(file)) => Ok(Box::new(file) as Box<dyn Read>),
        Some(Err(error)) => Err(Error::cannot_open(error)),
        None => Ok(Box::new(io::stdin()) as Box<dyn Read>),
    };
    let mut incoming = Incoming::new(open, &feed.progress);
    let (mut bytes, mut has_ended) = gather(&mut incoming, GRACE, feed)?;
    let mut stream = Stream::new();
    let mut step = if has_ended { Step::Whole(bytes) } else { stream.add(&bytes, false, feed)? };
    while !has_ended && !matches!(step, Step::Whole(_)) {
        (bytes, has_ended) = gather(&mut incoming, stream.pace, feed)?;
        step = stream.add(&bytes, has_ended, feed)?;
    }
    if let Step::Whole(start) = step {
        feed.progress.start_over();
        let input = Input::from_reader(Cursor::new(start).chain(incoming), Arc::clone(&feed.progress))?;
        // The end is announced with the profile, so that nobody sees it as still live.
        feed.replace(formats::read(input, &feed.source.options)?, true);
    }
    Ok(())
}

/// Waits for bytes, and takes all that come within `time` of the first. Also says whether the pipe was closed.
fn gather(incoming: &mut Incoming, time: Duration, feed: &Feed) -> Result<(Vec<u8>, bool)> {
    let cause = |error: io::Error| error.downcast().unwrap_or_else(Error::cannot_read);
    let mut bytes = Vec::new();
    let mut deadline = None;
    while bytes.len() < PIECE && deadline.is_none_or(|deadline| Instant::now() < deadline) {
        match incoming.next(deadline.unwrap_or(Instant::now() + time)).map_err(cause)? {
            Arrival::Bytes(more) => {
                deadline.get_or_insert(Instant::now() + time);
                feed.progress.advance(more.len() as u64);
                bytes.extend(more);
            }
            Arrival::Nothing => {}
            Arrival::End => return Ok((bytes, true)),
        }
    }
    Ok((bytes, false))
}
