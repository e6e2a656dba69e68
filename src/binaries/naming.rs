//! From the addresses of a module to the frames of a profile.

use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::dwarf::{SourceFrame, Subprogram};
use super::{Binary, SymbolTable};
use crate::model::WarningKind::MissingSymbols;
use crate::model::{Builder, Error, FileRole, FrameId, FrameInfo, FunctionId, Kind};
use crate::text::demangle::{demangle, looks_mangled};
use crate::text::shorten::file_name;
use crate::work::{Cancelled, Progress};

/// The function that holds an address.
#[derive(Debug)]
enum Host {
    Symbol(String),
    /// The function has no name, but the call frame information says where it starts.
    StartsAt(u64),
    Unknown,
}

/// What a module's files say of some of its addresses. It is made without the builder, so that modules can be looked up
/// in parallel.
#[derive(Debug, Default)]
pub struct Named {
    /// Ascending and distinct.
    addresses: Vec<u64>,
    /// Each function in turn, with how many of the addresses it holds.
    hosts: Vec<(Host, usize)>,
    /// For each address, or empty if there is no debug information.
    source: Vec<Vec<SourceFrame>>,
    damage: Vec<Error>,
    /// The size of what was read, which earns the profile room for inlined frames.
    size: u64,
}

/// The frames at the addresses of a [`Named`].
#[derive(Debug, Default)]
pub struct Chains {
    addresses: Vec<u64>,
    chains: Vec<Vec<FrameId>>,
}

impl Chains {
    /// The frames at an address, outermost first, or none if nothing is known of it. Only the innermost has the address.
    pub fn at(&self, address: u64) -> &[FrameId] {
        self.addresses.binary_search(&address).map_or(&[], |position| &self.chains[position])
    }
}

impl Named {
    pub fn by_binary(binary: &Binary, addresses: &[u64], progress: &Progress) -> Result<Self, Cancelled> {
        let addresses = distinct(addresses);
        let hosts = || {
            let symbols = binary.symbols();
            let start = |address| Some(binary.call_frames().function(address)?.start);
            (hosts(symbols.as_ref().unwrap_or(&SymbolTable::default()), &addresses, start), symbols.err())
        };
        let locate = || Ok(binary.debug_info()?.map(|debug_info| debug_info.locate(&addresses, progress)));
        let (located, (hosts, damage)) = rayon::join(locate, hosts);
        let damage = Vec::from_iter(damage);
        let mut named = Named { addresses, hosts, source: Vec::new(), damage, size: binary.debug_size() };
        match located {
            Ok(located) => {
                let located = located.transpose()?.unwrap_or_default();
                named.source = located.frames;
                named.damage.extend(located.damage.map(|cause| binary.damaged_debug_info(cause)));
            }
            Err(error) => named.damage.push(error),
        }
        Ok(named)
    }

    pub fn by_symbols(symbols: &SymbolTable, addresses: &[u64]) -> Self {
        let addresses = distinct(addresses);
        let hosts = hosts(symbols, &addresses, |_| None);
        Named { addresses, hosts, ..Named::default() }
    }

    pub fn intern(self, module: &str, builder: &mut Builder) -> Chains {
        builder.budget().earn(self.size as usize);
        for error in &self.damage {
            builder.warn(
                None,
                MissingSymbols(format!("names or lines are missing: {}", error.message()).into()),
            );
        }
        let mut interner =
            Interner { module, builder, inlined: inlined_names(&self.source), frames: HashMap::default() };
        let mut chains = Vec::with_capacity(self.addresses.len());
        for (host, count) in &self.hosts {
            let positions = chains.len()..chains.len() + count;
            let sources = self.source.get(positions.clone()).unwrap_or_default();
            let function = interner.host(host, sources);
            for position in positions {
                let source = self.source.get(position).map_or(&[][..], Vec::as_slice);
                chains.push(interner.chain(function, source, self.addresses[position]));
            }
        }
        Chains { addresses: self.addresses, chains }
    }
}

/// Sorts the addresses and drops repeats, and also 0, which stands for an address that is not known.
fn distinct(addresses: &[u64]) -> Vec<u64> {
    addresses.iter().copied().filter(|&address| address != 0).sorted_unstable().dedup().collect()
}

/// The function of each run of the ascending `addresses`, and the run's length. `start` serves where there is no symbol.
fn hosts(symbols: &SymbolTable, addresses: &[u64], start: impl Fn(u64) -> Option<u64>) -> Vec<(Host, usize)> {
    let mut hosts = Vec::new();
    let mut rest = addresses;
    while let Some(&first) = rest.first() {
        let (host, count) = match symbols.find(first) {
            Some(symbol) => {
                let end = symbol.addresses.end.min(symbols.next_start(first));
                (Host::Symbol(symbol.name.into_owned()), rest.partition_point(|&address| address < end))
            }
            None => (start(first).map_or(Host::Unknown, Host::StartsAt), 1),
        };
        rest = &rest[count.max(1)..];
        hosts.push((host, count.max(1)));
    }
    hosts.par_iter_mut().for_each(|(host, _)| {
        if let Host::Symbol(name) = host {
            *name = demangled(name);
        }
    });
    hosts
}

/// Demangles a symbol if it is mangled. The builder would do so too, but on one thread, and demangling is slow.
pub fn demangled(name: &str) -> String {
    looks_mangled(name).then(|| demangle(name)).flatten().unwrap_or_else(|| name.into())
}

/// Each inlined function's demangled name, by the [`key`] of its [`Subprogram`].
fn inlined_names(source: &[Vec<SourceFrame>]) -> HashMap<usize, String> {
    let functions = source.iter().flat_map(|frames| frames.iter().skip(1)).flat_map(|frame| &frame.function);
    let functions: HashMap<usize, &Arc<Subprogram>> =
        functions.map(|function| (key(function), function)).collect();
    functions.into_par_iter().map(|(key, function)| (key, demangled(&function.name))).collect()
}

/// Within a unit, all frames of one function or one file share an `Arc`, so the pointer is a cheap key.
fn key<T: ?Sized>(shared: &Arc<T>) -> usize {
    Arc::as_ptr(shared).addr()
}

/// A function, as the key of a frame.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Host(FunctionId),
    Inlined(usize),
}

struct Interner<'a> {
    module: &'a str,
    builder: &'a mut Builder,
    inlined: HashMap<usize, String>,
    /// A frame of each function in each file, from which those of other lines are made without hashing any text.
    frames: HashMap<(Owner, usize), FrameId>,
}

impl Interner<'_> {
    /// The function keeps the name of its symbol, as in perf, and takes its file from the debug information.
    fn host(&mut self, host: &Host, sources: &[Vec<SourceFrame>]) -> Option<FunctionId> {
        let described = sources.iter().find_map(|frames| frames.first()?.function.as_deref());
        let file = described.map_or("", |function| &function.file);
        let (name, kind) = match (host, described) {
            (Host::Symbol(name), _) => (name.clone(), Kind::Real),
            (_, Some(Subprogram { name, .. })) if !name.is_empty() => (name.clone(), Kind::Real),
            (Host::StartsAt(start), _) => (format!("{}+{start:#x}", file_name(self.module)), Kind::Unknown),
            (Host::Unknown, _) => return None,
        };
        Some(self.function(FrameInfo { file, ..FrameInfo::of_kind(&name, kind) }))
    }

    fn function(&mut self, info: FrameInfo) -> FunctionId {
        let file_role = if info.file.is_empty() { FileRole::Unstated } else { FileRole::Defines };
        let frame = self.builder.frame(FrameInfo { module: self.module, file_role, ..info });
        self.builder.symbols().function_of(frame)
    }

    fn chain(&mut self, host: Option<FunctionId>, source: &[SourceFrame], address: u64) -> Vec<FrameId> {
        let Some(host) = host else { return Vec::new() };
        if source.is_empty() {
            return vec![self.builder.frame_in(host, FrameInfo { address, ..FrameInfo::default() })];
        }
        let frame = |(depth, frame): (usize, &SourceFrame)| {
            let owner = frame.function.as_ref().filter(|_| depth > 0).map(key);
            let known = self.frame(owner.map_or(Owner::Host(host), Owner::Inlined), frame);
            self.builder.frame_at(known, frame.line, if depth + 1 == source.len() { address } else { 0 })
        };
        source.iter().enumerate().map(frame).collect()
    }

    fn frame(&mut self, owner: Owner, source: &SourceFrame) -> FrameId {
        if let Some(&frame) = self.frames.get(&(owner, key(&source.file))) {
            return frame;
        }
        let function = match owner {
            Owner::Host(function) => function,
            Owner::Inlined(key) => {
                let name = self.inlined.get(&key).cloned().unwrap_or_default();
                let file = source.function.as_ref().map_or("", |function| &function.file);
                self.function(FrameInfo { file, inlined: true, ..FrameInfo::named(&name) })
            }
        };
        let inlined = matches!(owner, Owner::Inlined(_));
        let info = FrameInfo { file: &source.file, line: source.line, inlined, ..FrameInfo::default() };
        let frame = self.builder.frame_in(function, info);
        self.frames.insert((owner, key(&source.file)), frame);
        frame
    }
}
