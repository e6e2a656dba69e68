//! Names for the frames of a profile that was saved with addresses alone.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Binary, Missing, Named, Search, calls, warn_of_missing, warn_of_unchecked};
use crate::model::{Addressing, Builder, FrameId, Module, Result};
use crate::work::Cancelled;

/// The frames of one module that have no name.
#[derive(Debug, Default)]
struct Group {
    /// The module's name in the frames, which may differ from its path.
    name: String,
    /// The part of its file that was mapped, if the profile says.
    mapped: Range<u64>,
    frames: Vec<(FrameId, u64)>,
}

/// A parser notes its frames here as it goes, and has them all named at its end.
#[derive(Debug, Default)]
pub struct Unnamed(BTreeMap<Module, Group>);

/// What a module's file says of its frames' addresses.
struct Found {
    named: Named,
    /// In the order of the frames.
    addresses: Vec<u64>,
    is_unchecked: bool,
}

impl Unnamed {
    /// Notes a frame. The module's [`Addressing`] says what `address` counts from.
    pub fn add(
        &mut self,
        frame: FrameId,
        module: Module,
        mapped: Range<u64>,
        address: u64,
        builder: &Builder,
    ) {
        let name = || builder.symbols().frame(frame).module.to_owned();
        let group =
            self.0.entry(module).or_insert_with(|| Group { name: name(), mapped, frames: Vec::new() });
        group.frames.push((frame, address));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces each frame whose function is found with that function, and those inlined into it. Returns the frames that
    /// were replaced. A module that is nowhere is left to the parser's own warning.
    pub fn symbolize(self, search: &Search, builder: &mut Builder) -> Result<HashMap<FrameId, Vec<FrameId>>> {
        let groups = self.0.into_iter().collect_vec();
        let found = groups.par_iter().with_max_len(1).map(|(module, group)| group.look_up(module, search));
        let found: Vec<_> = found.collect::<Result<_, Cancelled>>()?;
        let mut replaced = HashMap::default();
        let mut missing = Vec::new();
        let mut unchecked = Vec::new();
        for ((module, group), found) in groups.iter().zip(found) {
            let Found { named, addresses, is_unchecked } = match found {
                Ok(found) => found,
                Err(Missing::NotFound) => continue,
                Err(cause) => {
                    missing.push((&*module.path, cause));
                    continue;
                }
            };
            if is_unchecked {
                unchecked.push(&*module.path);
            }
            // Frames keep their recorded addresses, unless those depend on where the module was loaded.
            let is_kept = module.addressing != Addressing::Loaded;
            let addressing = if is_kept { module.addressing } else { Addressing::Virtual };
            builder.module(Module { addressing, ..module.clone() });
            let chains = named.intern(&group.name, builder);
            for (&(frame, recorded), address) in group.frames.iter().zip(addresses) {
                let mut chain = chains.at(address).to_vec();
                if let Some(innermost) = chain.last_mut() {
                    let line = builder.symbols().frame(*innermost).line;
                    *innermost = builder.frame_at(*innermost, line, if is_kept { recorded } else { address });
                    replaced.insert(frame, chain);
                }
            }
            builder.check()?;
        }
        warn_of_missing(missing, builder);
        warn_of_unchecked(unchecked, builder);
        builder.replace_frames(&replaced)?;
        Ok(replaced)
    }
}

impl Group {
    fn look_up(&self, module: &Module, search: &Search) -> Result<Result<Found, Missing>, Cancelled> {
        let recorded = self.frames.iter().map(|&(_, address)| address).collect_vec();
        let place = |binary: Binary| {
            let addresses = match module.addressing {
                Addressing::Loaded => {
                    let bias = calls::load_bias(&binary, &recorded).ok_or(Missing::Misfit)?;
                    recorded.iter().map(|address| address.wrapping_sub(bias)).collect_vec()
                }
                other => {
                    recorded.iter().map(|&at| binary.address(other, at, &self.mapped).unwrap_or(0)).collect()
                }
            };
            Ok((binary, addresses))
        };
        let (binary, addresses) = match search.find(module).and_then(place) {
            Ok(placed) => placed,
            Err(missing) => return Ok(Err(missing)),
        };
        let named = Named::by_binary(&binary, &addresses, search.progress())?;
        let is_checked = !module.build_id.is_empty() || module.addressing == Addressing::Loaded;
        Ok(Ok(Found { named, addresses, is_unchecked: !is_checked }))
    }
}
