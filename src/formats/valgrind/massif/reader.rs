//! Follows a massif file from line to line, and notices what is missing from it.

use super::{Node, indentation, node};
use crate::formats::shared::is_comment;
use crate::formats::valgrind::label::Label;
use crate::formats::valgrind::recorder::{Recorder, Row, time_unit};
use crate::model::WarningKind::{CutOff, Damaged, Expected, Incomplete, LeftOut};
use crate::model::{Builder, Error, ErrorKind, Result, Snapshot};
use crate::text::decimal;
use crate::text::escape::decode;

/// The numbers that open a snapshot, in the order written.
const FIELDS: [&str; 5] = ["snapshot", "time", "mem_heap_B", "mem_heap_extra_B", "mem_stacks_B"];
const LINE: &str = "`KEY=NUMBER`, or a row such as `n1: 512 0x4005E3: NAME`";
/// More of the options or the command than this is never shown.
const MAX_HEADER_TEXT: usize = 16 << 10;

#[derive(Default)]
pub struct Reader {
    recorder: Recorder,
    pub part: Part,
    options: String,
    /// The command, which spans several lines if an argument has a line break.
    command: Option<String>,
    /// The first line and the [`FIELDS`] of a snapshot whose `heap_tree` has not come yet.
    fields: Option<(u64, [Option<i64>; 5])>,
    /// The line of a `heap_tree` whose root has not come yet.
    promised_tree: Option<u64>,
    /// From the root to the latest row: its line, and how many of its children have not come yet.
    open: Vec<(u64, i64)>,
    has_snapshot: bool,
    /// A blank line stands since the last field, so what follows may be the text below a pasted file.
    after_gap: bool,
    /// The first line of that text, which is damage if more snapshots follow.
    prose: Option<u64>,
    peak: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    Header,
    Snapshots,
    AnotherProfile,
}

impl Reader {
    /// Takes any line but a row below a root.
    pub fn line(&mut self, number: u64, line: &[u8], builder: &mut Builder) -> Result<()> {
        match self.part {
            Part::Header => return self.header(number, line, builder),
            Part::Snapshots if !is_comment(line) => match node(line) {
                Some((root, label)) => {
                    self.close_to(0, builder);
                    self.promised_tree = None;
                    self.open.push((number, root.children));
                    self.recorder.root(root.bytes, &decode(label), number, builder);
                }
                None => return self.field(number, line, builder),
            },
            _ => self.after_gap |= line.trim_ascii().is_empty(),
        }
        Ok(())
    }

    /// Takes a row below a root, with its label if that could be read.
    pub fn row(&mut self, line: u64, node: Node, label: Option<Label>, builder: &mut Builder) {
        let Some(label) = label else { return self.skip(line, node.depth, builder) };
        self.close_to(node.depth, builder);
        if self.open.len() == node.depth {
            if let Some((_, missing)) = self.open.last_mut() {
                *missing -= 1;
            }
            self.open.push((line, node.children));
        }
        self.recorder.row(Row { depth: node.depth, bytes: node.bytes, label, line }, builder);
    }

    pub fn finish(mut self, builder: &mut Builder) -> Result<()> {
        self.end_snapshot(builder);
        if !self.has_snapshot {
            let message = "it holds no whole snapshot; massif writes them when the program ends, \
                           so let it end or interrupt it";
            return Err(Error::new(ErrorKind::NoSamples(message.into())));
        }
        builder.fact("Command", &self.command.unwrap_or_default());
        builder.fact("Massif arguments", &self.options);
        self.recorder.finish(self.peak, builder);
        Ok(())
    }

    fn header(&mut self, number: u64, line: &[u8], builder: &mut Builder) -> Result<()> {
        let append = |known: &mut String, text: &str| {
            if known.len() < MAX_HEADER_TEXT {
                known.extend([" ", text.trim()]);
            }
        };
        let text = decode(line);
        if let Some(unit) = text.strip_prefix("time_unit:").map(str::trim) {
            let unknown =
                || ErrorKind::Damaged(format!("the time unit is `{unit}`; expected `i`, `ms` or `B`").into());
            self.recorder.unit = Some(time_unit(unit).ok_or_else(|| Error::at(number, unknown()))?);
            self.part = Part::Snapshots;
        } else if text.starts_with("snapshot=") && self.command.is_none() {
            let message = "it is an excerpt without its header: snapshots may be missing, and times were taken to be instructions";
            builder.warn(number, Incomplete(message.into()));
            self.part = Part::Snapshots;
            return self.field(number, line, builder);
        } else if let Some(command) = &mut self.command {
            append(command, &text);
        } else if let Some(command) = text.strip_prefix("cmd:") {
            self.command = Some(command.to_owned());
        } else if let Some(options) = text.strip_prefix("desc:") {
            append(&mut self.options, options);
        } else if !is_comment(line) && (!self.options.is_empty() || node(line).is_some()) {
            builder.warn(number, Expected("`desc:`, `cmd:` or `time_unit:`".into()));
        }
        Ok(())
    }

    fn field(&mut self, number: u64, line: &[u8], builder: &mut Builder) -> Result<()> {
        let text = decode(line);
        let (key, value) = text.trim_end().split_once('=').unwrap_or_default();
        if let Some(at) = FIELDS.iter().position(|&field| field == key) {
            self.after_gap = false;
            if let Some(line) = self.prose.take() {
                builder.warn(line, Expected(LINE.into()));
            }
            if self.fields.is_none_or(|(_, fields)| at == 0 || fields[at].is_some()) {
                self.end_snapshot(builder);
            }
            let parsed = decimal::whole(value.as_bytes());
            if parsed.is_none() && !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()) {
                return Err(Error::overflow(number, &format!("`{key}`")));
            }
            self.fields.get_or_insert((number, [None; 5])).1[at] = parsed;
        } else if key == "heap_tree" && matches!(value, "empty" | "detailed" | "peak") {
            self.snapshot(number, value, builder);
        } else if text.starts_with("desc:") || text.starts_with("cmd:") {
            let message = "another profile starts here; it was skipped, so save it as its own file";
            builder.warn(number, LeftOut(message.into()));
            self.part = Part::AnotherProfile;
        } else if self.after_gap
            && self.fields.is_none()
            && self.open.iter().all(|&(_, missing)| missing == 0)
        {
            self.prose.get_or_insert(number);
        } else {
            self.skip(number, indentation(line), builder);
        }
        Ok(())
    }

    fn snapshot(&mut self, line: u64, kind: &str, builder: &mut Builder) {
        let (first_line, fields) = *self.fields.get_or_insert((line, [None; 5]));
        let [Some(number), Some(time), Some(heap), extra @ Some(_), stacks @ Some(_)] = fields else {
            return self.end_snapshot(builder);
        };
        let number = number.unsigned_abs();
        let snapshot = Snapshot { number, time, heap, extra, stacks, allocated: None, samples: None };
        if self.recorder.snapshot(snapshot, first_line, builder) && kind == "peak" {
            self.peak = Some(number);
        }
        self.fields = None;
        self.promised_tree = (kind != "empty").then_some(line);
        self.has_snapshot = true;
    }

    fn skip(&mut self, line: u64, depth: usize, builder: &mut Builder) {
        self.recorder.lose_row(depth);
        builder.warn(line, Expected(LINE.into()));
    }

    fn close_to(&mut self, depth: usize, builder: &mut Builder) {
        for (line, missing) in self.open.drain(depth.min(self.open.len())..) {
            if missing > 0 {
                let message = "the tree is cut off: some children of this row are missing";
                builder.warn(line, CutOff(message.into()));
            } else if missing < 0 {
                builder.warn(line, Damaged("the row has more children than it says".into()));
            }
        }
    }

    fn end_snapshot(&mut self, builder: &mut Builder) {
        self.close_to(0, builder);
        self.recorder.end_snapshot(builder);
        if let Some(line) = self.promised_tree.take() {
            builder.warn(line, Damaged("the snapshot is marked as detailed, but has no tree".into()));
        }
        if let Some((line, _)) = self.fields.take() {
            builder.warn(line, CutOff("skipped: the snapshot is cut off or damaged".into()));
        }
    }
}
