//! The report that `ms_print` makes of a massif file: whole or an excerpt, with or without its line breaks.
//!
//! ```text
//!   n        time(i)         total(B)   useful-heap(B) extra-heap(B)    stacks(B)
//!   9        184,000            9,048            9,000            48            0
//! 99.47% (9,000B) (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
//! ->55.26% (5,000B) 0x401136: load (demo.c:4)
//! | ->55.26% (5,000B) 0x4011A2: main (demo.c:20)
//! |
//! ->44.21% (4,000B) in 3+ places, all below ms_print's threshold (01.00%)
//! ```

mod entries;
mod header;
mod recovery;
#[cfg(test)]
mod tests;
mod tree;

use self::entries::{Branch, Entry, Found};
use self::header::Header;
use crate::formats::shared::frame_cache::FrameCache;
use crate::formats::valgrind::label::{self, Label};
use crate::formats::valgrind::recorder::{Recorder, Row, xtree_name};
use crate::formats::{Confidence, Format, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::WarningKind::{CutOff, Expected, Incomplete, Inferred, LeftOut, LostLineBreaks, Skipped};
use crate::model::{Budget, Builder, Error, ErrorKind, Limit, Result, Rounded, TimeUnit, Unit};

/// A report with no indentation can stand for a number of frames that is quadratic in its size.
const FRAMES: &Limit =
    &Limit::count("its trees expand to more than", 2 * Limit::DEPTH.max, "frames").per_byte(4);
const STRAY: &str = "a snapshot's six numbers, or a row such as `->12.34% (512B) 0x4005E3: NAME`";

pub const FORMAT: Format = Format {
    name: "ms_print",
    producer: "Valgrind",
    cleanups: Cleanup::ALL,
    detect: |head| Confidence::Records.when(detect(head.report)),
    parse: Parser::Printed(parse),
};

fn detect(report: &Pasted) -> bool {
    let text = report.text();
    entries::has_signature(text) || text.contains("Massif arguments:") && text.contains("ms_print arguments:")
}

fn parse(report: &Pasted, builder: &mut Builder) -> Result<()> {
    let (header, body) = Header::split(report.text());
    // `Some` only if another report follows.
    let first_report = header::next_report(body).and_then(|start| body.get(..start));
    let (mut found, is_one_line) = entries::find(first_report.unwrap_or(body), header.last_line());
    trim_prose(&mut found);
    let is_rootless = found.iter().all(|(_, entry)| !matches!(entry, Entry::Snapshot(_) | Entry::Root(_)));
    if is_rootless && is_one_line {
        let message = "these rows of an ms_print report have lost their root and their line breaks, so their depths are unknown; \
             paste them again inside a code block, or open the massif.out file";
        return Err(Error::new(ErrorKind::LostLineBreaks(message.into())));
    } else if is_rootless && add_root(&mut found, builder).is_none() {
        let message = "this part of an ms_print report holds no snapshot; include the table below the graph, or open the \
             massif.out file";
        return Err(Error::new(ErrorKind::NoSamples(message.into())));
    }
    header.add_facts(builder);
    if is_one_line {
        let message = "the report has lost its line breaks; its trees were rebuilt from their guides and byte counts, and \
             names may have lost their `<...>` parts";
        builder.warn(None, LostLineBreaks(message.into()));
    }
    let unit = found.iter().find_map(|(_, entry)| entry.try_as_heading_ref().copied());
    let mut reader = Reader { budget: Budget::new(FRAMES, report.text().len()), ..Reader::default() };
    reader.wants_lone_tree = !found.iter().any(|(_, entry)| matches!(entry, Entry::Snapshot(_)));
    reader.recorder.unit = unit;
    reader.read(&found, builder)?;
    if reader.recorder.finish(header.peak, builder) {
        warn_of_excerpt(&header, unit, builder);
    }
    if let Some(first) = first_report {
        let line = header.last_line() + first.matches('\n').count() as u64;
        let message = "another report starts here; it was skipped, so save it as its own file";
        builder.warn(line, LeftOut(message.into()));
    }
    Ok(())
}

/// Drops the text above and below the report.
fn trim_prose(found: &mut Vec<Found>) {
    let is_entry = |(_, entry): &Found| *entry != Entry::Stray;
    found.truncate(found.iter().rposition(is_entry).map_or(0, |last| last + 1));
    found.drain(..found.iter().position(is_entry).unwrap_or(0));
}

/// Puts a root above rows that were copied without theirs. It holds what the outermost of them hold.
fn add_root(found: &mut Vec<Found>, builder: &mut Builder) -> Option<()> {
    let rows = || found.iter().filter_map(|(_, entry)| entry.try_as_row_ref());
    let column = rows().map(|row| row.column).min()?;
    let bytes = rows().filter(|row| row.column == column).map(|row| row.bytes).fold(0, i64::saturating_add);
    let first =
        found.iter().position(|(_, entry)| entry.try_as_row_ref().is_some_and(|row| row.column == column))?;
    let line = found[first].0;
    for (line, _) in found.drain(..first).filter(|(_, entry)| matches!(entry, Entry::Row(_))) {
        builder.warn(line, Skipped("the rows above this one in its tree are missing".into()));
    }
    found.insert(0, (line, Entry::Root(Branch { bytes, column, ..Branch::default() })));
    let message = "the root of the tree is missing, so the total is that of these rows, and the outermost were taken for the \
         functions that allocated";
    builder.warn(line, Incomplete(message.into()));
    builder.set_partial();
    Some(())
}

/// Has the builder hold the bytes of a tree's rows against their percentages.
fn check_shares(root: &Branch, line: u64, below: &[Found], builder: &mut Builder) {
    /// A hundredth of a percent.
    const LAST_DIGIT: i64 = 100;
    let metric = builder.metric("heap", Unit::Bytes);
    let rows = below.iter().filter_map(|(line, entry)| Some((*line, entry.try_as_row_ref()?)));
    for (line, row) in std::iter::once((line, root)).chain(rows) {
        if let Some(value) = row.share {
            let share = Rounded { value, error: LAST_DIGIT };
            builder.expect_share(metric, Rounded::exact(row.bytes), share, line);
        }
    }
    builder.check_shares(metric, root.bytes);
}

fn warn_of_excerpt(header: &Header, unit: Option<TimeUnit>, builder: &mut Builder) {
    let timeline = builder.timeline(unit.unwrap_or(TimeUnit::Instructions));
    timeline.declared = header.snapshots;
    let held = timeline.snapshots.len();
    let missing = timeline.missing();
    let absent_peak = header.peak.filter(|_| timeline.peak_position().is_none());
    let peak = absent_peak.map(|peak| format!(", and not the peak (snapshot {peak})")).unwrap_or_default();
    let message = match header.snapshots {
        Some(all) => format!("it is an excerpt: it holds {held} of the run's {all} snapshots{peak}"),
        None => {
            "it is an excerpt without the list of snapshots, so some may be missing, even the peak".into()
        }
    };
    if header.snapshots.is_none() || missing > 0 {
        builder.warn(None, Incomplete(message.into()));
    }
    if unit.is_none() {
        let message = "the table has no heading, so its times were taken to be instructions";
        builder.warn(None, Inferred(message.into()));
    }
}

#[derive(Default)]
struct Reader {
    recorder: Recorder,
    labels: FrameCache<Option<Label>>,
    /// The excerpt has no table, and its first tree has not come yet.
    wants_lone_tree: bool,
    budget: Budget,
    trees: usize,
    lost_trees: usize,
}

impl Reader {
    fn read(&mut self, found: &[Found], builder: &mut Builder) -> Result<()> {
        for group in found.chunk_by(|_, (_, next)| matches!(next, Entry::Row(_) | Entry::Stray)) {
            let Some(((line, first), rest)) = group.split_first() else { continue };
            if let Entry::Root(root) = first {
                self.tree(root, *line, rest, builder)?;
                continue;
            }
            for &(line, ref entry) in group {
                match entry {
                    Entry::Snapshot(snapshot) => _ = self.recorder.snapshot(snapshot.clone(), line, builder),
                    Entry::Row(_) => {
                        builder.warn(line, Skipped("the root of this row's tree is missing".into()))
                    }
                    Entry::Stray => builder.warn(line, Expected(STRAY.into())),
                    Entry::Heading(_) | Entry::Root(_) => {}
                }
            }
        }
        if let Some((line, Entry::Row(last))) = found.last()
            && (last.promises_more || label::length(&last.label).is_none())
        {
            builder.warn(*line, CutOff("the report is cut off in the middle of a tree".into()));
        }
        if self.trees == 0 && self.lost_trees > 0 {
            let message = "the report has lost its line breaks, and its trees cannot be rebuilt because rows or guides are \
                 missing too; paste it again inside a code block, or open the massif.out file";
            return Err(Error::new(ErrorKind::LostLineBreaks(message.into())));
        }
        Ok(())
    }

    fn tree(&mut self, root: &Branch, line: u64, below: &[Found], builder: &mut Builder) -> Result<()> {
        let rows: Vec<&Branch> = below.iter().filter_map(|(_, entry)| entry.try_as_row_ref()).collect();
        let Some(depths) = tree::depths(root, &rows, line, builder) else {
            self.lost_trees += 1;
            builder.warn(line, Skipped("a tree whose guides and byte counts fit no shape".into()));
            return Ok(());
        };
        self.budget.spend(tree::frame_count(&rows, &depths)).map_err(|error| error.on_line(line))?;
        self.trees += 1;
        if std::mem::take(&mut self.wants_lone_tree) {
            let message = "it is an excerpt: one tree, of a snapshot that it does not name";
            builder.warn(line, Incomplete(message.into()));
            self.recorder.begin_tree(builder.metric("heap", Unit::Bytes), root.bytes, line);
        } else {
            self.recorder.root(root.bytes, &root.label, line, builder);
        }
        if xtree_name(&root.label).is_none() {
            check_shares(root, line, below, builder);
        }
        let mut depths = depths.into_iter();
        for &(line, ref entry) in below {
            let Entry::Row(row) = entry else {
                builder.warn(line, Expected(STRAY.into()));
                continue;
            };
            let depth = depths.next().unwrap_or(0);
            match self.labels.get_or_add(row.label.as_bytes(), |_| Label::parse(builder, &row.label)) {
                Some(label) => self.recorder.row(Row { depth, bytes: row.bytes, label, line }, builder),
                None => {
                    self.recorder.lose_row(depth);
                    builder.warn(line, Expected(STRAY.into()));
                }
            }
        }
        Ok(())
    }
}
