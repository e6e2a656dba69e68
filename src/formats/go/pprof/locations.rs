//! From the location ids of a sample to its stack.

use std::num::NonZeroU32;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::prune::Pruner;
use super::tables::{Mapping, Tables};
use super::wire::{messages, numbers};
use crate::binaries::Unnamed;
use crate::formats::shared::by_id::ById;
use crate::model::WarningKind::Damaged;
use crate::model::{
    Addressing, Budget, BuildId, Builder, FrameId, FrameInfo, Kind, Limit, Module, Result, StackId,
};

/// The field of `Location` that holds its lines, innermost first.
const LINE: u64 = 4;
/// Longer inline chains are walked once for each caller, so that time follows the size of the file.
const SHORT_CHAIN: usize = 16;
/// A stack of more locations than this could outgrow the budget on its own.
const USUAL_DEPTH: usize = 1024;
/// More would push each other out of the cache.
const MAX_PREFETCHED: usize = 1024;

/// One address: a function and the functions inlined there.
#[derive(Clone, Debug)]
struct Location {
    /// In [`Locations::frames`], outermost first.
    frames: Range<u32>,
    /// How many of them come before the first that is dropped, if one is.
    kept: Option<u32>,
}

/// Decodes each location when a sample first uses it.
#[derive(Debug)]
pub struct Locations<'a> {
    tables: &'a Tables<'a>,
    pruner: Option<Pruner>,
    /// In the order of their first use. Every frame of every stack looks here, so it is kept small.
    decoded: Vec<Location>,
    /// By id, one more than a position in `decoded`.
    positions: ById<NonZeroU32>,
    frames: Vec<FrameId>,
    long_chains: HashMap<(StackId, Range<u32>), StackId>,
    name_uses: Budget,
    keeps_addresses: bool,
    /// The mappings whose modules the profile has been told of.
    noted: HashSet<u64>,
    pub unnamed: Unnamed,
}

impl<'a> Locations<'a> {
    pub fn new(
        tables: &'a Tables<'a>,
        input_bytes: usize,
        keeps_addresses: bool,
        builder: &mut Builder,
    ) -> Self {
        Locations {
            tables,
            pruner: Pruner::new(tables, builder),
            decoded: Vec::new(),
            positions: ById::expecting(tables.location_count),
            frames: Vec::new(),
            long_chains: HashMap::default(),
            name_uses: Budget::new(Limit::NAME_USES, input_bytes),
            keeps_addresses,
            noted: HashSet::default(),
            unnamed: Unnamed::default(),
        }
    }

    /// Loads into the cache what the new ones among these locations refer to. The way from an id to its name misses
    /// the cache five times, one miss after the other. Here all take each step together, so that their misses overlap.
    pub fn prefetch(&self, ids: &[u64]) {
        let tables = self.tables;
        let new = ids.iter().copied().filter(|&id| self.positions.get(id).is_none());
        let new = new.take(MAX_PREFETCHED).collect_vec();
        let locations = new.into_iter().filter_map(|id| tables.locations.get(id).copied()).collect_vec();
        touch(locations.iter().copied());
        let first_lines = locations.into_iter().filter_map(|it| messages(it, LINE).next());
        let function_ids = first_lines.filter_map(|line| numbers(line).ok()).collect_vec();
        let names =
            function_ids.into_iter().filter_map(|[id]| Some(tables.functions.get(id)?.name)).collect_vec();
        let names = names.into_iter().map(|name| tables.text(name).as_bytes()).collect_vec();
        touch(names.into_iter());
    }

    /// The stack of these locations, which are innermost first.
    pub fn stack(&mut self, ids: &[u64], builder: &mut Builder) -> Result<StackId> {
        // As in pprof, nothing is dropped until a location has been kept, or a stack could lose all its frames.
        let mut stack = StackId::ROOT;
        let mut may_drop = false;
        for (depth, &id) in ids.iter().rev().enumerate() {
            if depth >= USUAL_DEPTH {
                builder.check()?;
            }
            let Location { frames, kept } = match self.positions.get(id) {
                Some(position) => self.decoded[position.get() as usize - 1].clone(),
                None => self.decode(id, builder)?,
            };
            let length = kept.filter(|&kept| kept > 0 || may_drop).unwrap_or(frames.end - frames.start);
            stack = self.push(stack, frames.start..frames.start + length, builder)?;
            match kept {
                None => may_drop = true,
                Some(_) if may_drop => break,
                Some(_) => {}
            }
        }
        builder.check()?;
        Ok(stack)
    }

    #[inline]
    fn push(&mut self, caller: StackId, chain: Range<u32>, builder: &mut Builder) -> Result<StackId> {
        let frames = &self.frames[chain.start as usize..chain.end as usize];
        let mut walk = || frames.iter().fold(caller, |stack, &frame| builder.push(stack, frame));
        if frames.len() <= SHORT_CHAIN {
            return Ok(walk());
        }
        let stack = *self.long_chains.entry((caller, chain)).or_insert_with(walk);
        builder.check().map(|()| stack)
    }

    fn decode(&mut self, id: u64, builder: &mut Builder) -> Result<Location> {
        let tables = self.tables;
        let start = self.frames.len();
        let mut kept = None;
        let message = tables.locations.get(id).copied();
        let [_id, mapping_id, address] =
            message.and_then(|message| numbers(message).ok()).unwrap_or_default();
        let mapping = tables.mappings.get(&mapping_id).copied().unwrap_or_default();
        let module = tables.text(mapping.file);
        let lines = message.and_then(lines);
        let mut is_whole = lines.is_some();
        let lines = lines.filter(|lines| !lines.is_empty()).unwrap_or_else(|| vec![[0, 0]]);
        for (depth, [function_id, line]) in lines.into_iter().rev().enumerate() {
            let function = tables.functions.get(function_id);
            let name = function.and_then(|function| tables.string(function.name));
            is_whole &= name.is_some() || function_id == 0;
            let unnamed;
            let info = match function.zip(name).filter(|(_, name)| !name.is_empty()) {
                Some((function, name)) => {
                    if self.pruner.as_mut().is_some_and(|pruner| pruner.drops(tables, function.name)) {
                        kept.get_or_insert(depth as u32);
                    }
                    let (file, line) = (tables.text(function.file), u32::try_from(line).unwrap_or(0));
                    FrameInfo { module, file, line, inlined: depth > 0, ..FrameInfo::named(name) }
                }
                None => {
                    unnamed = if address == 0 { "[unknown]".into() } else { format!("{address:#x}") };
                    FrameInfo { module, ..FrameInfo::of_kind(&unnamed, Kind::Unknown) }
                }
            };
            self.name_uses.spend(info.text_bytes())?;
            self.frames.push(builder.frame(info));
        }
        self.place(start, mapping_id, mapping, address, builder)?;
        if !is_whole {
            let message = "a frame has no name: it refers to a location or function that the file lacks";
            builder.warn(None, Damaged(message.into()));
        }
        let location = Location { frames: start as u32..self.frames.len() as u32, kept };
        self.positions.insert(id, NonZeroU32::MIN.saturating_add(self.decoded.len() as u32));
        self.decoded.push(location.clone());
        Ok(location)
    }

    /// Gives its address to the location whose frames are those from `first` on, or notes that it needs a name.
    fn place(
        &mut self,
        first: usize,
        id: u64,
        mapping: Mapping,
        address: u64,
        builder: &mut Builder,
    ) -> Result<()> {
        let Mapping { start, limit, offset, file, build_id } = mapping;
        let [path, build_id] = [file, build_id].map(|text| self.tables.text(text));
        if address == 0 || path.is_empty() {
            return Ok(());
        }
        // A mapping without bounds leaves the addresses as the file has them.
        let (addressing, address) = match address.checked_sub(start).filter(|_| limit > start) {
            Some(distance) => (Addressing::FileOffset, distance.wrapping_add(offset)),
            None => (Addressing::Virtual, address),
        };
        let module = || Module { path: path.into(), build_id: BuildId::parse(build_id), addressing };
        let innermost = self.frames.len() - 1;
        let frame = self.frames[innermost];
        let FrameInfo { line, kind, .. } = builder.symbols().frame(frame);
        if kind == Kind::Unknown && innermost == first {
            self.name_uses.spend(build_id.len())?;
            let mapped = offset..offset.saturating_add(limit.saturating_sub(start));
            self.unnamed.add(frame, module(), mapped, address, builder);
        } else if !self.keeps_addresses {
            builder.set_omits_addresses();
        } else {
            self.frames[innermost] = builder.frame_at(frame, line, address);
            if self.noted.insert(id) {
                self.name_uses.spend(build_id.len())?;
                builder.module(module());
            }
        }
        Ok(())
    }
}

/// The function id and the line number of each `Line` of a location, or `None` if one is damaged.
fn lines(location: &[u8]) -> Option<Vec<[u64; 2]>> {
    messages(location, LINE).map(|line| numbers(line).ok()).collect()
}

/// Reads both ends of each, which loads all of a short one into the cache.
fn touch<'a>(all: impl Iterator<Item = &'a [u8]>) {
    let ends = |bytes: &[u8]| bytes.first().zip(bytes.last()).map_or(0, |(first, last)| first ^ last);
    std::hint::black_box(all.fold(0, |sum, bytes| sum ^ ends(bytes)));
}
