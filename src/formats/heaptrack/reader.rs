//! Replays a heaptrack file's records, and makes a profile of the result.

use std::ops::{Range, RangeInclusive};

use super::heap::{AccountId, Heap};
use super::history::History;
use super::numbers;
use super::tables::Tables;
use crate::model::WarningKind::{CutOff, Damaged, Skipped};
use crate::model::{
    Budget, Builder, Direction, Error, ErrorKind, LabelsId, Limit, Mean, Result, Scope, Snapshot, TimeUnit,
    Unit,
};
use crate::text::escape::decode;

/// Limits [`Tables::work`].
const FRAMES: &Limit = &Limit::count("it expands to more than", Limit::DEPTH.max, "frames").per_byte(4);
const FORMATS: RangeInclusive<u64> = 1..=3;
/// The first format in which a string starts with its length.
const SIZED_STRINGS: u64 = 3;

/// A size at a stack, which is what allocations and frees refer to.
#[derive(Clone, Copy, Debug)]
struct Pair {
    account: AccountId,
    size: i64,
    live_blocks: u64,
}

#[derive(Default)]
pub struct Reader {
    format: Option<u64>,
    /// The lines of the `X` record, which may look like other records.
    pub command_lines: Range<u64>,
    tables: Tables,
    /// Numbered from 0. `None` stands for a damaged one.
    pairs: Vec<Option<Pair>>,
    heap: Heap,
    history: History,
    /// The pair of the latest allocation, if nothing has been freed since.
    latest: Option<u64>,
    page_size: u64,
    resident_pages: u64,
    pub budget: Budget,
    /// What the definitions so far count against the [`Budget`].
    entries: usize,
    /// The `# strings:` comment, which heaptrack writes last, has been read.
    has_ended: bool,
    pub cut_line: Option<u64>,
}

impl Reader {
    pub fn new(command_lines: Range<u64>) -> Self {
        Reader { command_lines, budget: Budget::new(FRAMES, 0), ..Reader::default() }
    }

    #[inline]
    pub fn allocate(&mut self, line: u64, number: u64, builder: &mut Builder) -> Result<()> {
        let Some(pair) = pair_mut(&mut self.pairs, number) else {
            builder.warn(line, Skipped("an allocation whose size and stack are not defined".into()));
            return Ok(());
        };
        pair.live_blocks += 1;
        let overflow = || Error::overflow(line, "a sum of its costs");
        self.heap.allocate(pair.account, pair.size).ok_or_else(overflow)?;
        self.history.observe(&mut self.heap);
        self.latest = Some(number);
        Ok(())
    }

    #[inline]
    pub fn free(&mut self, line: u64, number: u64, builder: &mut Builder) {
        let Some(pair) = pair_mut(&mut self.pairs, number).filter(|pair| pair.live_blocks > 0) else {
            return builder.warn(line, Skipped("a free of a block that was not allocated".into()));
        };
        pair.live_blocks -= 1;
        self.heap.free(pair.account, pair.size, self.latest.take() == Some(number));
        self.history.observe(&mut self.heap);
    }

    /// Takes any line but a well-formed allocation or free.
    pub fn record(&mut self, line: u64, text: &[u8], builder: &mut Builder) -> Result<()> {
        let (letter, fields) = match text {
            [] => return Ok(()),
            [b'#', comment @ ..] => (b'#', comment),
            [letter] => (*letter, &[][..]),
            [letter, b' ', fields @ ..] => (*letter, fields),
            _ => (0, text),
        };
        let first = || numbers(fields).next()?;
        let time = || i64::try_from(first()?).ok();
        let read = match (letter, self.format) {
            (b'#', _) => {
                self.has_ended |= fields.starts_with(b" strings:");
                Some(())
            }
            (b'v', None) => return self.version(line, fields, builder),
            (_, None) => {
                let message = "heaptrack's version line, such as `v 10400 3`";
                return Err(Error::at(line, ErrorKind::Expected(message.into())));
            }
            (b'v', _) => {
                let message = "another recording starts here; save it as its own file";
                return Err(Error::at(line, ErrorKind::Damaged(message.into())));
            }
            (b'x' | b'm', _) if self.pairs.is_empty() => return Err(raw_file()),
            (b's', Some(format)) => self.tables.add_string(fields, format >= SIZED_STRINGS),
            (b'i', _) => self.tables.add_address(fields, builder),
            (b't', _) => self.tables.add_stack(fields, builder),
            (b'a', _) => self.add_pair(line, fields)?,
            (b'c', _) => time().map(|time| self.history.tick(&mut self.heap, time)),
            (b'I', _) => first().map(|size| self.page_size = size),
            (b'R', _) => first().map(|pages| self.resident_pages = self.resident_pages.max(pages)),
            _ => add_fact(letter, fields, builder),
        };
        if read.is_none() {
            builder.warn(line, Damaged("the record is damaged, or of a kind that is not known".into()));
        }
        self.budget.check(self.tables.work).map_err(|error| error.on_line(line))?;
        if matches!(letter, b's' | b'i' | b't' | b'a') {
            self.entries += 1 + fields.len() / Budget::TEXT;
        }
        builder.check_beside(self.entries)
    }

    pub fn finish(mut self, builder: &mut Builder) -> Result<()> {
        if self.format.is_none() || self.pairs.is_empty() && !self.has_ended {
            let message = "it ends before the first allocation; let heaptrack finish writing it";
            return Err(Error::new(ErrorKind::CutOff(message.into())));
        }
        if !self.has_ended || self.cut_line.is_some() {
            let message =
                "the file is cut off before the end of the run, so `leaked` is what was live at that point";
            builder.warn(self.cut_line, CutOff(message.into()));
        }
        let resident = self.resident_pages.checked_mul(self.page_size).map(i64::try_from);
        if let Some(Ok(bytes @ 1..)) = resident {
            builder.fact("Peak resident size, with heaptrack", &Unit::Bytes.short(bytes));
        }
        add_costs(builder, &mut self.heap, self.history);
        builder.set_default_direction(Direction::BottomUp);
        builder.set_has_allocator_frames();
        Ok(())
    }

    fn version(&mut self, line: u64, fields: &[u8], builder: &mut Builder) -> Result<()> {
        let mut numbers = numbers(fields).map(Option::unwrap_or_default);
        let [tool, format] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
        if !FORMATS.contains(&format) {
            let what = format!("in heaptrack's file format {format}, and proftui reads 1 to 3");
            let advice =
                "convert it with `heaptrack_print FILE --flamegraph-cost-type peak -F stacks.folded`";
            return Err(Error::at(line, ErrorKind::Unsupported(what.into(), advice.into())));
        }
        self.format = Some(format);
        builder.fact("heaptrack version", &format!("{}.{}.{}", tool >> 16, tool >> 8 & 0xff, tool & 0xff));
        Ok(())
    }

    /// Reads `a SIZE STACK`. Returns `None` for a damaged record.
    fn add_pair(&mut self, line: u64, fields: &[u8]) -> Result<Option<()>> {
        let mut numbers = numbers(fields);
        let size = numbers.next().flatten().map(i64::try_from).transpose();
        let size = size.map_err(|_| Error::overflow(line, "the size"))?;
        let stack = numbers.next().flatten().and_then(|number| self.tables.stack(number));
        let pair = size.zip(stack).map(|(size, stack)| Pair {
            account: self.heap.account(stack),
            size,
            live_blocks: 0,
        });
        self.pairs.push(pair);
        Ok(pair.map(drop))
    }
}

/// Returns `None` for a record of an unknown kind.
fn add_fact(letter: u8, fields: &[u8], builder: &mut Builder) -> Option<()> {
    match letter {
        b'X' => builder.fact("Command", &decode(fields)),
        b'A' => builder.fact("Attached", "to a running process; earlier allocations are not counted"),
        b'S' => builder.fact("Leak suppressions", "the program names some; they are not applied"),
        _ => return None,
    }
    Some(())
}

#[inline]
fn pair_mut(pairs: &mut [Option<Pair>], number: u64) -> Option<&mut Pair> {
    pairs.get_mut(usize::try_from(number).ok()?)?.as_mut()
}

fn raw_file() -> Error {
    let advice = "on the machine that recorded it, convert it with \
                  `zstd -dc FILE | /usr/lib/heaptrack/libexec/heaptrack_interpret | zstd > heaptrack.zst`";
    Error::new(ErrorKind::Unsupported("a raw heaptrack file, which has no symbols".into(), advice.into()))
}

fn add_costs(builder: &mut Builder, heap: &mut Heap, history: History) {
    let peak = builder.metric("peak", Unit::Bytes);
    let leaked = builder.metric("leaked", Unit::Bytes);
    let allocations = builder.metric("allocations", Unit::Count);
    let temporary = builder.metric("temporary", Unit::Count);
    let allocated = builder.metric("allocated", Unit::Bytes);
    let live = builder.metric("live", Unit::Bytes);
    builder.metric_mut(live).scope = Scope::Snapshot;
    let unit = Some(Unit::Bytes);
    builder.mean(Mean { name: "mean size", dividend: allocated, divisor: allocations, factor: 1.0, unit });
    let (points, peak_position) = history.finish(heap);
    for account in &heap.accounts {
        let row = builder.sample(account.stack, LabelsId::NONE, None);
        builder.add(row, leaked, account.live);
        builder.add(row, allocations, account.allocations);
        builder.add(row, temporary, account.temporary);
        builder.add(row, allocated, account.allocated);
    }
    for &(stack, bytes) in points[peak_position].tree.iter().flatten() {
        builder.cost(stack, peak, bytes);
    }
    builder.timeline(TimeUnit::Milliseconds).peak = Some(peak_position as u64);
    for (number, point) in (0..).zip(points) {
        let snapshot = Snapshot {
            number,
            time: point.time,
            heap: point.heap,
            allocated: Some(point.allocated),
            ..Snapshot::default()
        };
        builder.snapshot(TimeUnit::Milliseconds, snapshot);
        if let Some(tree) = point.tree {
            builder.begin_snapshot_tree();
            for (stack, bytes) in tree {
                builder.cost(stack, live, bytes);
            }
        }
    }
}
