//! Joins a function's instructions with their costs, their source lines and where they lead.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;

use super::disassembly::{Callee, Disassembly};
use super::interleave::Sources;
use super::{Code, Gap, Jumps, Listing, Row, SourceFiles, Target};
use crate::analysis::{AddressCosts, AtAddress, Placement, Query};
use crate::binaries::dwarf::SourceFrame;
use crate::binaries::{Binary, Destination, Flow, KERNEL, Missing, Search, is_jit_map};
use crate::load::{Source, load};
use crate::model::{Addressing, FrameInfo, FunctionId, Module, Profile, Unit};
use crate::text::escape::{self, visible};
use crate::text::shorten::{file_name, short_name};
use crate::work::{Cancelled, Progress};

/// Makes the listings of one profile under one query.
#[derive(Debug)]
pub struct Annotator {
    source: Source,
    modules: BTreeSet<Module>,
    costs: AddressCosts,
    /// What to say of a function that has no addresses.
    no_addresses: Gap,
    unit: Unit,
    files: SourceFiles,
}

/// What a listing is to be of.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Sampled(&'a Placement),
    /// The function at this address of the binary.
    At(u64),
}

/// What the profile has of one binary, by the binary's own addresses.
struct Placed {
    costs: BTreeMap<u64, AtAddress>,
    /// The addresses whose functions are to be listed, and those among them that were asked for.
    listed: BTreeSet<u64>,
    wanted: BTreeSet<u64>,
}

impl Annotator {
    pub fn new(
        profile: &Arc<Profile>,
        query: &Query,
        source: &Source,
        files: SourceFiles,
        progress: &Arc<Progress>,
    ) -> Result<Annotator, Cancelled> {
        let (profile, no_addresses) = match with_addresses(profile, source, progress) {
            Ok(profile) => (profile, Gap::NoAddresses),
            Err(gap) => (Arc::clone(profile), gap),
        };
        Ok(Annotator {
            source: source.clone(),
            modules: profile.modules.clone(),
            costs: AddressCosts::new(&profile, query, progress)?,
            no_addresses,
            unit: profile.metric(query.metric).unit,
            files,
        })
    }

    /// The code of a function or, if that was inlined, of the function in which it costs most.
    pub fn function(&self, function: FrameInfo, progress: &Arc<Progress>) -> Result<Listing, Cancelled> {
        let mut listing =
            Listing { function: function.name.into(), module: function.module.into(), ..Listing::default() };
        let Some(placement) = self.costs.place(function).filter(|it| !it.of_host.is_empty()) else {
            // A module whose file was missing when the profile was read has no addresses either.
            let may_lack_file = self.costs.has_addresses() && !function.module.is_empty();
            let gap = if may_lack_file { self.open(function.module, progress).err() } else { None };
            return Ok(Listing { gaps: vec![gap.unwrap_or_else(|| self.no_addresses.clone())], ..listing });
        };
        let host = self.costs.symbols().function_info(placement.host);
        if host.name != function.name {
            listing.inlined = Some(std::mem::replace(&mut listing.function, host.name.into()));
            listing.module = host.module.into();
        }
        self.fill(&mut listing, Subject::Sampled(&placement), progress)?;
        if placement.unplaced != 0 {
            listing.gaps.push(Gap::NoAddress(self.unit.short(placement.unplaced)));
        }
        Ok(listing)
    }

    /// The listing that a call in `module` leads to.
    pub fn follow(
        &self,
        module: &str,
        target: Target,
        progress: &Arc<Progress>,
    ) -> Result<Listing, Cancelled> {
        let mut listing = Listing { module: module.into(), ..Listing::default() };
        match target {
            Target::Function(function) => {
                return self.function(self.costs.symbols().function_info(function), progress);
            }
            Target::Address(address) => self.fill(&mut listing, Subject::At(address), progress)?,
            Target::Row(_) => {}
        }
        Ok(listing)
    }

    /// Lists the instructions or, without their code, the addresses that have a cost.
    fn fill(
        &self,
        listing: &mut Listing,
        subject: Subject,
        progress: &Arc<Progress>,
    ) -> Result<(), Cancelled> {
        let module = listing.module.clone();
        let costs = self.costs.in_module(&module);
        let outcome = self.open(&module, progress).and_then(|(binary, recorded)| {
            let placed = Placed::new(&binary, recorded.addressing, &costs, subject);
            let code = Disassembly::new(&binary, &module, &placed.listed)?;
            if recorded.build_id.is_empty() {
                listing.gaps.push(Gap::Unchecked(escape::path(binary.path())));
            }
            Ok(self.list(listing, &binary, &code, &placed, progress))
        });
        match (outcome, subject) {
            (Ok(listed), _) => listed?,
            (Err(gap @ Gap::SeveralBuilds(_)), _) | (Err(gap), Subject::At(_)) => listing.gaps.push(gap),
            (Err(gap), Subject::Sampled(placement)) => {
                let bare = |(&address, at): (&u64, &AtAddress)| {
                    let FrameInfo { file, line, .. } = self.costs.symbols().frame(at.frame);
                    let cost = self.costs.sum([at].into_iter());
                    let is_wanted = placement.own.contains(&address);
                    Row::Code(Code { address, cost, file: file.into(), line, is_wanted, ..Code::default() })
                };
                listing.rows = costs
                    .iter()
                    .filter(|(address, _)| placement.of_host.contains(address))
                    .map(bare)
                    .collect();
                listing.gaps.push(gap);
            }
        }
        listing.self_cost = listing.code().map(|(_, code)| code.cost.self_cost.or_zero()).sum();
        listing.jumps = Jumps::new(&listing.rows);
        Ok(())
    }

    /// The binary of the module with this name, and what the profile records of the module.
    fn open(&self, name: &str, progress: &Arc<Progress>) -> Result<(Binary, Module), Gap> {
        if is_jit_map(name) {
            return Err(Gap::Jit);
        }
        let builds =
            self.modules.iter().filter(|module| module.path == name || file_name(&module.path) == name);
        let module = builds.at_most_one().map_err(|_| Gap::SeveralBuilds(name.into()))?.cloned();
        let module = module.unwrap_or_else(|| Module { path: name.into(), ..Module::default() });
        let profile = self.source.origins.first().and_then(|origin| origin.path());
        let search =
            Search::new(&self.source.options.binaries, profile, progress).map_err(Gap::Unreadable)?;
        match search.find(&module) {
            Ok(binary) if binary.has_code() => Ok((binary, module)),
            _ if name == KERNEL => Err(Gap::Kernel),
            Ok(_) => Err(Gap::no_binary(&Missing::Code, name)),
            Err(missing) => Err(Gap::no_binary(&missing, name)),
        }
    }

    fn list(
        &self,
        listing: &mut Listing,
        binary: &Binary,
        code: &Disassembly,
        placed: &Placed,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let addresses = code.instructions().map(|it| it.address).collect_vec();
        let located = match binary.debug_info() {
            Ok(Some(debug_info)) => debug_info.locate(&addresses, progress)?.frames,
            Ok(None) | Err(_) => Vec::new(),
        };
        if located.iter().all(Vec::is_empty) {
            listing.gaps.push(Gap::NoLines(file_name(&listing.module).into()));
        }
        if listing.function.is_empty() {
            listing.function = addresses.first().and_then(|&first| code.name(first)).unwrap_or_default();
        }
        let mut sources = Sources::new(&self.files);
        let mut located = located.iter().map(Vec::as_slice);
        let own_file = located.clone().find_map(|frames| Some(Arc::clone(&frames.first()?.file)));
        for piece in &code.pieces {
            progress.check()?;
            if !listing.rows.is_empty() {
                listing.rows.push(Row::Break);
            }
            let mut previous: &[SourceFrame] = &[];
            let ends =
                piece.instructions.iter().skip(1).map(|next| next.address).chain([piece.addresses.end]);
            for (instruction, end) in piece.instructions.iter().zip(ends) {
                let frames = located.next().unwrap_or_default();
                listing.rows.extend(sources.rows(previous, frames));
                if frames.last().is_some_and(|frame| frame.line > 0) {
                    previous = frames;
                }
                let inside = placed.costs.range(instruction.address..end).map(|(_, at)| at);
                // A caller's frame has the address of the call's last byte, so the search starts there.
                let seen = inside.clone().rev().find_map(AtAddress::callee);
                let (target, note) = self.target(instruction.flow, seen, code);
                listing.rows.push(Row::Code(Code {
                    address: instruction.address,
                    text: Some(format!("{}{note}", instruction.text)),
                    cost: self.costs.sum(inside),
                    file: frames.last().map(|frame| visible(&frame.file).into()).unwrap_or_default(),
                    line: frames.last().map_or(0, |frame| frame.line),
                    target,
                    is_wanted: placed.wanted.range(instruction.address..end).next().is_some(),
                }));
            }
        }
        link_jumps(listing);
        listing.gaps.extend(own_file.and_then(|file| sources.gap(&file)));
        Ok(())
    }

    /// Where an instruction leads, and the words to put after it. `seen` is what the profile has it calling.
    fn target(&self, flow: Flow, seen: Option<FunctionId>, code: &Disassembly) -> (Option<Target>, String) {
        let (destination, seen) = match flow {
            Flow::Onward => return (None, String::new()),
            Flow::Jump(Destination::Address(address)) if code.holds(address) => {
                return (Some(Target::Address(address)), String::new());
            }
            Flow::Jump(destination) => (destination, None),
            Flow::Call(destination) => (destination, seen),
        };
        match (code.callee(destination), seen) {
            (Some(Callee { name, address }), _) => {
                let target = match address {
                    // A recursion is no loop, and gets no arrow.
                    Some(address) => (!code.holds(address)).then_some(Target::Address(address)),
                    None => seen.map(Target::Function),
                };
                (target, format!(" <{}>", short_name(&name)))
            }
            (None, Some(seen)) => (
                Some(Target::Function(seen)),
                format!("  # seen calling {}", self.costs.symbols().short_name(seen)),
            ),
            (None, None) => (None, String::new()),
        }
    }
}

impl Placed {
    fn new(
        binary: &Binary,
        addressing: Addressing,
        costs: &BTreeMap<u64, AtAddress>,
        subject: Subject,
    ) -> Placed {
        let address = |&recorded: &u64| binary.address(addressing, recorded, &(0..0));
        let [listed, wanted] = match subject {
            Subject::Sampled(it) => {
                [&it.of_host, &it.own].map(|recorded| recorded.iter().filter_map(address).collect())
            }
            Subject::At(address) => [BTreeSet::from([address]), BTreeSet::new()],
        };
        let costs = costs.iter().filter_map(|(recorded, &at)| Some((address(recorded)?, at))).collect();
        Placed { costs, listed, wanted }
    }
}

/// Makes the jumps inside a listing lead to its rows.
fn link_jumps(listing: &mut Listing) {
    let rows: HashMap<u64, usize> = listing.code().map(|(row, code)| (code.address, row)).collect();
    for row in &mut listing.rows {
        if let Row::Code(Code { target: Some(target), .. }) = row
            && let Target::Address(address) = *target
            && let Some(&row) = rows.get(&address)
        {
            *target = Target::Row(row);
        }
    }
}

/// The profile itself or, if it [omits its addresses](Profile::omits_addresses), the same read again with them.
fn with_addresses(
    profile: &Arc<Profile>,
    source: &Source,
    progress: &Arc<Progress>,
) -> Result<Arc<Profile>, Gap> {
    if !profile.omits_addresses {
        return Ok(Arc::clone(profile));
    } else if !source.can_be_read_again() {
        return Err(Gap::Piped);
    }
    let mut source = source.clone();
    source.options.keeps_addresses = true;
    let again = load(&source, None, progress).map_err(|error| Gap::Unreadable(error.cause))?.profile;
    let sums = |profile: &Profile| {
        let sum =
            |metric| profile.samples.values(metric).iter().map(|&value| i128::from(value)).sum::<i128>();
        profile.metric_ids().map(sum).collect_vec()
    };
    if sums(&again) == sums(profile) { Ok(again) } else { Err(Gap::Rewritten) }
}
