//! The per-function records of indexed profiles and YAML, with each allocation counted once.
//!
//! The compiler looks up one function at a time, so LLVM copies a site into the record of every frame from its
//! leaf up to and including the first frame that is not inlined. That last function is the site's *owner*.
//! Repeats cannot simply be dropped: an unrolled loop has distinct sites with equal frames and equal counters.
//! So a site counts in its owner's record only, and where the owner stands `k` times in the inline chain, and so
//! has `k` copies, one in `k` counts.

use foldhash::{HashMap, HashSet};

use super::block::{Block, COUNTERS};
use super::costs::Allocation;
use super::names::{Guid, Names};
use crate::binaries::Search;
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, FrameId, Limit, Result, StackId, StacksBuilder};
use crate::text::units::counted;

/// The chain of inlined frames at an allocation is walked for each copy of the site.
const INLINED: &Limit = &Limit::count("an allocation is inlined through more than", 4096, "frames");

/// A frame as a record gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: Guid,
    /// Lines after the first line of the function.
    pub line_offset: u32,
    pub inlined: bool,
}

/// Collects sites in an arena of its own, whose frames have no names yet.
#[derive(Debug, Default)]
pub struct Records {
    pub names: Names,
    frames: Vec<Frame>,
    frame_ids: HashMap<Frame, FrameId>,
    stacks: StacksBuilder,
    sites: Vec<(StackId, Block)>,
    /// How many more copies of a counted site its owner's record holds.
    copies_due: HashMap<(StackId, Block), usize>,
    /// Stacks seen in the record of an inlined function.
    copied: HashSet<StackId>,
}

impl Records {
    /// How many entries the records count for in the [`Budget`](crate::model::Budget).
    pub fn entries(&self) -> usize {
        let counters = self.sites.len() * COUNTERS.len();
        self.names.entries() + self.frames.len() + self.stacks.stacks().count() + counters
    }

    /// The stack in which `parent` calls `frame`.
    pub fn push(&mut self, parent: StackId, frame: Frame) -> StackId {
        let id = *self.frame_ids.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            FrameId::at(self.frames.len() - 1)
        });
        self.stacks.push(parent, id)
    }

    /// Takes one entry from the allocation sites in the record of `function`.
    pub fn add(&mut self, function: Guid, stack: StackId, block: Block) -> Result<()> {
        let (copies, is_owner) = self.copies(function, stack)?;
        if copies > 0 && !is_owner {
            self.copied.insert(stack);
            return Ok(());
        }
        if copies > 1 {
            let due = self.copies_due.entry((stack, block)).or_default();
            if *due > 0 {
                *due -= 1;
                return Ok(());
            }
            *due = copies - 1;
        }
        self.sites.push((stack, block));
        Ok(())
    }

    /// How often `function` stands in the inline chain at the inner end of `stack`, and whether it ends it.
    fn copies(&self, function: Guid, stack: StackId) -> Result<(usize, bool)> {
        let mut copies = 0;
        let mut is_owner = false;
        for (depth, id) in self.stacks.stacks().frames(stack).enumerate() {
            let frame = self.frames[id.index()];
            is_owner = frame.function == function;
            copies += usize::from(is_owner);
            if !frame.inlined {
                break;
            }
            INLINED.check(depth + 1)?;
        }
        Ok((copies, is_owner))
    }

    /// Names the frames, and moves the stacks of the sites into `builder`.
    pub fn finish(mut self, search: &Search, builder: &mut Builder) -> Result<Vec<Allocation>> {
        self.warn_of_orphans(builder);
        let stacks = self.stacks.finish();
        let used = stacks.leading_to(self.sites.iter().map(|&(stack, _)| stack));

        let functions = used.clone().map(|stack| self.frames[stacks.frame(stack).index()].function);
        self.names.resolve(functions.collect(), search, builder)?;

        let mut named = HashMap::default();
        let mut moved = vec![StackId::ROOT; stacks.count()];
        for stack in used {
            let frame = self.names.without_useless_offset(self.frames[stacks.frame(stack).index()]);
            let frame = *named.entry(frame).or_insert_with(|| self.names.frame(frame, builder));
            moved[stack.index()] = builder.push(moved[stacks.parent(stack).index()], frame);
        }
        self.sites.iter_mut().for_each(|(stack, _)| *stack = moved[stack.index()]);
        Ok(self.sites)
    }

    fn warn_of_orphans(&mut self, builder: &mut Builder) {
        for (stack, _) in &self.sites {
            self.copied.remove(stack);
        }
        if !self.copied.is_empty() {
            let stacks = counted(self.copied.len(), "call stack");
            let cause =
                "only the records of inlined functions hold, not that of the function they are inlined into";
            builder.warn(None, LeftOut(format!("not counted: {stacks} that {cause}").into()));
        }
    }
}
