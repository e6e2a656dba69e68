//! From the distinct locations of a recording to frames. Modules are named on all threads at once.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::kernel::Kernel;
use super::modules::{Code, Location, Mapped, ModuleId, Modules};
use crate::binaries::{Binary, JitMap, Kallsyms, Missing, Named, warn_of_missing, warn_of_unchecked};
use crate::model::WarningKind::Inferred;
use crate::model::{Builder, FrameId, FrameInfo, Kind, Module, Result};
use crate::text::shorten::file_name;
use crate::text::stable::UNKNOWN;
use crate::text::units::counted;
use crate::work::Cancelled;

/// Where a module's names come from.
pub enum Namer<'a> {
    Binary(&'a Binary),
    /// A kallsyms, and the module's name in it.
    Kallsyms(&'a Kallsyms, &'a str),
}

/// The frames of each location, by its number.
pub struct Frames {
    /// Outermost first.
    chains: Vec<Vec<FrameId>>,
    is_stripped: Vec<bool>,
}

impl Frames {
    pub fn at(&self, location: usize) -> &[FrameId] {
        &self.chains[location]
    }

    /// Whether its binary was found, but has no name for it.
    pub fn is_stripped(&self, location: usize) -> bool {
        self.is_stripped[location]
    }
}

/// What was found of one module's locations.
#[derive(Default)]
struct Found {
    /// The address of each location in the module, or 0 if it is not known.
    addresses: Vec<u64>,
    named: Named,
    missing: Option<Missing>,
    /// How many of the addresses a JIT used for several functions in turn.
    reused: usize,
}

/// Makes the frames of each location. `folder` is the recording, if that is a directory.
pub fn name(
    locations: &[Location],
    modules: &Modules,
    folder: Option<&Path>,
    builder: &mut Builder,
) -> Result<Frames> {
    let kernel = Kernel::new(modules, folder);
    let groups = (0..locations.len()).into_group_map_by(|&number| locations[number].module);
    let groups = groups.into_iter().sorted_unstable().collect_vec();
    let look_up = |(module, numbers): &(ModuleId, Vec<usize>)| {
        look_up(*module, numbers.iter().map(|&number| locations[number].offset).collect(), modules, &kernel)
    };
    let found: Vec<Found> = groups.par_iter().with_max_len(1).map(look_up).collect::<Result<_, _>>()?;

    let mut frames =
        Frames { chains: vec![Vec::new(); locations.len()], is_stripped: vec![false; locations.len()] };
    let mut missing = Vec::new();
    for ((id, numbers), found) in groups.iter().zip(found) {
        let Mapped { module, code, .. } = modules.get(*id);
        let path = &module.path;
        let binary = match code {
            Code::File { .. } | Code::Kernel => modules.binary(*id).ok(),
            _ => None,
        };
        if found.addresses.iter().any(|&address| address != 0) {
            let build_id = binary.map_or(&module.build_id, Binary::build_id).clone();
            builder.module(Module { build_id, ..module.clone() });
        }
        let chains = found.named.intern(path, builder);
        let mut unknown = None;
        for (position, &number) in numbers.iter().enumerate() {
            let address = found.addresses.get(position).copied().unwrap_or(0);
            let mut chain = chains.at(address).to_vec();
            if chain.is_empty() {
                let (name, kind) = if let Code::KernelSymbol = code {
                    (&**path, Kind::Real)
                } else {
                    (UNKNOWN, Kind::Unknown)
                };
                let frame = *unknown.get_or_insert_with(|| {
                    builder.frame(FrameInfo { module: path, ..FrameInfo::of_kind(name, kind) })
                });
                chain.push(builder.frame_at(frame, 0, address));
            }
            let symbols = builder.symbols();
            frames.is_stripped[number] =
                binary.is_some() && symbols.kind(symbols.function_of(chain[0])) == Kind::Unknown;
            frames.chains[number] = chain;
        }
        if found.reused > 0 {
            let places = counted(found.reused, "sampled place");
            let message =
                format!("{path} has several names for {places}, and no times; the last name was taken");
            builder.warn(None, Inferred(message.into()));
        }
        missing.extend(found.missing.map(|missing| (&**path, missing)));
        builder.check()?;
    }
    warn_of_missing(missing, builder);
    let doubtful = groups
        .iter()
        .filter(|(id, _)| matches!(modules.get(*id).code, Code::File { .. }) && modules.is_doubtful(*id));
    warn_of_unchecked(doubtful.map(|(id, _)| &*modules.get(*id).module.path).collect(), builder);
    Ok(frames)
}

fn look_up<'a>(
    id: ModuleId,
    offsets: Vec<u64>,
    modules: &'a Modules,
    kernel: &Kernel<'a>,
) -> Result<Found, Cancelled> {
    let Mapped { module, code, .. } = modules.get(id);
    let moved =
        |(namer, bias)| (namer, offsets.iter().map(|offset: &u64| offset.wrapping_sub(bias)).collect());
    let found = match code {
        Code::Unmapped | Code::KernelSymbol => return Ok(Found::default()),
        // The page of old system calls has no symbols anywhere.
        Code::File { .. } if module.path == "[vsyscall]" => return Ok(Found::default()),
        Code::Jit => return Ok(look_up_jit(&module.path, offsets, modules)),
        Code::Kernel => kernel.core().map(moved),
        Code::KernelModule { name, start } => kernel.module(id, name, *start).map(moved),
        Code::File { .. } => modules.binary(id).map_err(Missing::clone).map(|binary| {
            let address =
                |&offset: &u64| modules.address(Location { module: id, offset }).map_or(0, |(_, at)| at);
            (Namer::Binary(binary), offsets.iter().map(address).collect_vec())
        }),
    };
    let (named, addresses) = match found {
        Ok((Namer::Binary(binary), addresses)) => {
            (Named::by_binary(binary, &addresses, modules.search.progress())?, addresses)
        }
        Ok((Namer::Kallsyms(kallsyms, name), addresses)) => {
            (Named::by_symbols(&kallsyms.symbols(name, &addresses), &addresses), addresses)
        }
        Err(missing) => return Ok(Found { missing: Some(missing), ..Found::default() }),
    };
    Ok(Found { addresses, named, ..Found::default() })
}

fn look_up_jit(path: &str, addresses: Vec<u64>, modules: &Modules) -> Found {
    // Anyone can write to /tmp, so a user trusts only their own file or root's. Root profiles others, and trusts any.
    let user = rustix::process::geteuid().as_raw();
    let is_trusted =
        |path: &PathBuf| user == 0 || path.metadata().is_ok_and(|it| [0, user].contains(&it.uid()));
    let mut files =
        modules.search.given_tables(file_name(path)).chain(Some(PathBuf::from(path)).filter(is_trusted));
    match files.find_map(|file| JitMap::read(&file, &addresses)) {
        Some(JitMap { symbols, reused }) => {
            Found { named: Named::by_symbols(&symbols, &addresses), addresses, missing: None, reused }
        }
        None => Found { missing: Some(Missing::Jit), ..Found::default() },
    }
}
