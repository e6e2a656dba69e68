//! Asks a server again and again.

use std::hash::BuildHasher;
use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use foldhash::quality::FixedState;

use super::Feed;
use crate::formats;
use crate::input::{Input, fetch};
use crate::model::{Profile, Result, Shape, Unit, Url, WarningKind};

/// From one request to the next, unless the server records for that long.
const INTERVAL: Duration = Duration::from_secs(2);
/// After a failure the wait doubles, up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

pub fn follow(feed: &Feed, url: &Url) -> Result<()> {
    let mut last_hash = None;
    let mut wait = INTERVAL;
    loop {
        let asked = feed.elapsed();
        match poll(feed, url) {
            Ok((profile, hash)) => {
                let is_repeat = last_hash.replace(hash) == Some(hash);
                add(feed, url, profile, asked, is_repeat)?;
                wait = INTERVAL;
                let interval = url
                    .seconds()
                    .map_or(INTERVAL, |seconds| Duration::from_secs(seconds.max(1)).min(INTERVAL));
                feed.pause(interval.saturating_sub(feed.elapsed().saturating_sub(asked)))?;
            }
            Err(error) if last_hash.is_none() => return Err(error),
            Err(error) => {
                feed.report(Some(error.with_prefix(format!("again in {} s: ", wait.as_secs()))));
                feed.pause(wait)?;
                wait = (wait * 2).min(LONGEST_WAIT);
            }
        }
    }
}

/// The server's profile, and a hash of its bytes. An answer that broke off is a failure, since it would look like a fall in cost.
fn poll(feed: &Feed, url: &Url) -> Result<(Profile, u64)> {
    let options = &feed.source.options;
    let mut input =
        Input::from_reader(fetch(url, &options.headers, &feed.progress), Arc::clone(&feed.progress))?;
    let bytes = input.read_whole()?;
    if let Some(WarningKind::Recovered(error)) = input.warnings().next() {
        return Err(error);
    }
    let hash = FixedState::default().hash_one(&bytes);
    Ok((formats::read(Input::from_reader(Cursor::new(bytes), Default::default())?, options)?, hash))
}

/// What was recorded for the request adds up. Any other pprof profile but one of the CPU says what is there now, or
/// what has been counted so far, and so is a snapshot. All else is a file, of which the latest version counts.
fn add(feed: &Feed, url: &Url, profile: Profile, asked: Duration, is_repeat: bool) -> Result<()> {
    // Go writes the same profiles as text under `?debug=1` and `?debug=2`.
    let is_pprof =
        ["pprof", "pprof-text", "stack-dump"].contains(&profile.format) && profile.shape == Shape::Exact;
    let is_of_cpu = profile
        .metrics
        .iter()
        .any(|metric| metric.unit == Unit::Nanoseconds && ["cpu", "wall"].contains(&&*metric.name));
    let is_recorded = url.seconds().is_some() && profile.shape == Shape::Exact && profile.time_span.is_none();
    if is_recorded || is_pprof && is_of_cpu && !is_repeat {
        let length = feed.elapsed().saturating_sub(asked);
        feed.grow(|growing| growing.add_recording(&profile, asked, length))?;
    } else if is_pprof && !is_of_cpu {
        feed.grow(|growing| growing.add_snapshot(&profile, asked))?;
    } else if is_repeat {
        feed.report(None);
    } else {
        feed.replace(profile, false);
    }
    Ok(())
}
