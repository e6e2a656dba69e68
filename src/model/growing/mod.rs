//! A profile that grows piece by piece, for as long as its source goes on.

mod copier;
mod thinning;

use std::time::Duration;

use self::copier::Copier;
use super::{Builder, Error, Profile, Result, Scope, Snapshot, TimeUnit, Warning, WarningKind, warning};

/// Beyond so many stacks, frames and samples together, old detail is thinned.
const MAX_ROWS: usize = 4_000_000;
const MAX_SNAPSHOTS: usize = 240;
/// What has arrived within this time is never thinned, so a large file that is piped in stays whole.
const RECENT: Duration = Duration::from_secs(60);

/// The sum of the pieces so far. A piece must have whole stacks, and no spans.
#[derive(Debug)]
pub struct Growing {
    builder: Builder,
    /// What the first piece says of itself, and the warnings of all.
    header: Profile,
    /// When each piece arrived, and its first sample.
    pieces: Vec<(Duration, usize)>,
    snapshots: u64,
    /// The rows at which to thin next.
    limit: usize,
    max_rows: usize,
    /// What thinning has done.
    thinned: Option<Warning>,
}

impl Default for Growing {
    fn default() -> Growing {
        Growing::within(MAX_ROWS)
    }
}

impl Growing {
    fn within(max_rows: usize) -> Growing {
        Growing {
            builder: Builder::default(),
            header: Profile::default(),
            pieces: Vec::new(),
            snapshots: 0,
            limit: max_rows,
            max_rows,
            thinned: None,
        }
    }

    /// Adds samples that arrived so long after the start, and after so many `lines` of text. If they have no times,
    /// that is their time.
    pub fn add(&mut self, piece: &Profile, arrived: Duration, lines: u64) -> Result<()> {
        self.take_header(piece, arrived, lines);
        let arrival = piece.time_span.is_none().then_some(arrived.as_nanos() as i64);
        self.header.has_arrival_times |= arrival.is_some();
        let mut copier = Copier::new(piece, &mut self.builder)?;
        for row in 0..piece.samples.count() {
            copier.sample(row, piece.samples.time(row).or(arrival), &mut self.builder);
        }
        let recent = self.pieces.partition_point(|&(then, _)| then + RECENT < arrived);
        if self.builder.rows() > self.limit && recent > 0 {
            let profile = self.tables()?;
            let old = self.pieces[recent].1;
            (self.builder, self.thinned) = thinning::of_samples(&profile, old, self.max_rows / 8)?;
            let removed = profile.samples.count() - self.builder.sample_count();
            self.pieces.drain(..recent);
            self.pieces.iter_mut().for_each(|(_, first)| *first -= removed);
            self.limit = self.max_rows.max(self.builder.rows() * 3 / 2);
        }
        self.builder.check()
    }

    /// Adds what a server recorded for `length`, from when it was `asked`.
    pub fn add_recording(&mut self, piece: &Profile, asked: Duration, length: Duration) -> Result<()> {
        self.header.piece_length = length.as_nanos() as i64;
        self.add(piece, asked, 0)
    }

    /// Adds a profile of what is there at one time, such as live bytes or goroutines.
    pub fn add_snapshot(&mut self, piece: &Profile, taken: Duration) -> Result<()> {
        self.take_header(piece, taken, 0);
        let metric = piece.metric(piece.default_metric);
        let heap = metric.settle(piece.samples.values(piece.default_metric).iter().sum());
        let snapshot =
            Snapshot { number: self.snapshots, time: taken.as_millis() as i64, heap, ..Snapshot::default() };
        self.snapshots += 1;
        let mut copier = Copier::new(piece, &mut self.builder)?;
        copy_snapshot(&mut copier, snapshot, 0..piece.samples.count(), &mut self.builder);
        let count = self.builder.timeline(TimeUnit::Milliseconds).snapshots.len();
        if count > MAX_SNAPSHOTS || count > 3 && self.builder.rows() > self.max_rows {
            (self.builder, self.thinned) = thinning::of_snapshots(&self.tables()?)?;
        }
        self.builder.check()
    }

    /// Says that a piece could not be read.
    pub fn skip(&mut self, error: Error, lines: u64) {
        let warning =
            Warning::new(error.line, WarningKind::Recovered(error.with_prefix("a piece was skipped: ")));
        warning::add_later(&mut self.header.warnings, &warning, lines);
    }

    fn take_header(&mut self, piece: &Profile, arrived: Duration, lines: u64) {
        let header = &mut self.header;
        if self.pieces.is_empty() {
            header.format = piece.format;
            header.default_direction = piece.default_direction;
            header.period.clone_from(&piece.period);
            header.deeper_stacks = piece.deeper_stacks;
            header.merges_inlined = piece.merges_inlined;
            // The duration and the count of truncated stacks are true of the first piece only.
            let is_of_piece = |(label, text): &&(_, _)| {
                label == "Duration" || Some(text) == piece.truncated_stacks.as_ref()
            };
            header.facts = piece.facts.iter().filter(|fact| !is_of_piece(fact)).cloned().collect();
        }
        header.omits_addresses |= piece.omits_addresses;
        header.modules.extend(piece.modules.iter().cloned());
        // One piece may well be empty.
        for later in piece.warnings.iter().filter(|it| !matches!(it.kind, WarningKind::NoSamples(_))) {
            warning::add_later(&mut header.warnings, later, lines);
        }
        self.pieces.push((arrived, self.builder.sample_count()));
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    fn tables(&self) -> Result<Profile> {
        self.builder.clone().finish(self.header.format)
    }

    /// All that has come so far.
    pub fn profile(&self) -> Result<Profile> {
        let Profile { symbols, stacks, samples, metrics, labels, time_span, mut timeline, .. } =
            self.tables()?;
        if let Some(timeline) = &mut timeline {
            timeline.is_polled = true;
            timeline.size_unit = metrics[0].unit;
        }
        let time_span = time_span.map(|(start, end)| (start, end.saturating_add(self.header.piece_length)));
        let mut profile =
            Profile { symbols, stacks, samples, metrics, labels, time_span, timeline, ..self.header.clone() };
        profile.warnings.extend(self.thinned.clone());
        if profile.has_arrival_times {
            profile.facts.push(("Sample times".into(), "when each arrived; the data has no clock".into()));
        }
        Ok(profile)
    }
}

fn copy_snapshot(
    copier: &mut Copier,
    snapshot: Snapshot,
    rows: std::ops::Range<usize>,
    builder: &mut Builder,
) {
    copier.metrics().for_each(|metric| builder.metric_mut(metric).scope = Scope::Snapshot);
    builder.snapshot(TimeUnit::Milliseconds, snapshot);
    builder.begin_snapshot_tree();
    rows.for_each(|row| copier.sample(row, None, builder));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{open, stacks, stacks_of, total, warnings};

    #[test]
    fn pieces_add_up_and_keep_their_namesakes_and_lines_apart() {
        let mut growing = Growing::default();
        growing.add(&open("m;load (db.py:1) 1\n"), Duration::ZERO, 0).unwrap();
        growing.add(&open("m;load (cache.py:1) 0.5\nm;torn\nm;load (db.py:1) 2\n"), RECENT, 1).unwrap();
        growing.add(&open("m;load (cache.py:1) 0.5\n"), RECENT, 4).unwrap();
        let profile = growing.profile().unwrap();
        assert_eq!(
            (stacks(&profile, "samples"), profile.symbols.function_count()),
            (vec!["m;load 4".into()], 3)
        );
        assert_eq!(profile.time_span, Some((0, 60_000_000_000)));
        assert!(warnings(&profile).starts_with("line 3: "));
    }

    #[test]
    fn a_function_stays_one_if_a_piece_first_meets_it_in_a_header() {
        let mut growing = Growing::default();
        for piece in ["m;load (map.h:9) 1\nm;load (db.cc:1) 1\n", "m;load (db.cc:1) 1\n"] {
            growing.add(&open(piece), Duration::ZERO, 0).unwrap();
        }
        let symbols = growing.profile().unwrap().symbols;
        assert_eq!(Vec::from_iter(symbols.functions().map(|id| symbols.file(id))), [None, Some("db.cc")]);
    }

    #[test]
    fn thinning_keeps_the_largest_snapshot() {
        let mut growing = Growing::default();
        for poll in 0..=MAX_SNAPSHOTS as u64 {
            let piece = open(if poll == 7 { "main;spike 900\n" } else { "main;idle 1\n" });
            growing.add_snapshot(&piece, Duration::from_secs(poll)).unwrap();
        }
        let snapshots = growing.profile().unwrap().timeline.unwrap().snapshots;
        assert_eq!(Vec::from_iter(snapshots[..7].iter().map(|it| it.number)), [0, 2, 4, 6, 7, 8, 10]);
    }

    #[test]
    fn a_long_run_stays_within_its_limit_with_its_total_and_its_heavy_stacks() {
        let mut growing = Growing::within(2000);
        for minute in 0..300 {
            let rare: String = (0..30).map(|n| format!("main;rare{minute}_{n};leaf 1\n")).collect();
            growing.add(&open(rare + "main;hot 70\n"), RECENT * minute, 0).unwrap();
            assert!(growing.builder.rows() <= 2200, "{} rows", growing.builder.rows());
        }
        let profile = growing.profile().unwrap();
        let stacks = stacks(&profile, "samples");
        assert_eq!((total(&profile, "samples"), profile.time_span.unwrap().0), (30_000, 0));
        assert!(
            stacks.contains(&"main;hot 21000".into()) && stacks.contains(&"main;rare299_0;leaf 1".into())
        );
        assert!(warnings(&profile).contains("thinned"));
    }

    #[test]
    fn thinned_snapshots_keep_the_first_and_the_latest() {
        let mut growing = Growing::default();
        for poll in 1..=1000 {
            growing.add_snapshot(&open(format!("main;leak {poll}\n")), Duration::from_secs(poll)).unwrap();
        }
        let profile = growing.profile().unwrap();
        let snapshots = &profile.timeline.as_ref().unwrap().snapshots;
        assert!(snapshots.len() <= MAX_SNAPSHOTS && warnings(&profile).contains("thinned"));
        assert_eq!([snapshots[0].number, snapshots[snapshots.len() - 1].number], [0, 999]);
        for Snapshot { number, samples, .. } in snapshots {
            assert_eq!(
                stacks_of(&profile, "samples", samples.clone().unwrap()),
                [format!("main;leak {}", number + 1)]
            );
        }
    }
}
