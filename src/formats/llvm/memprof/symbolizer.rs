//! From the addresses of a raw profile to frames.

use foldhash::HashMap;
use itertools::Itertools;

use super::cursor::words;
use super::names::canonical;
use crate::binaries::dwarf::SourceFrame;
use crate::binaries::{Binary, Search, SymbolTable};
use crate::model::WarningKind::MissingSymbols;
use crate::model::{BuildId, Builder, FrameId, FrameInfo, Kind, Module, Result, StackId};
use crate::text::escape::{self, decode};
use crate::text::shorten::file_name;

/// The sources of the allocator's interceptors, whose frames LLVM drops.
const RUNTIME_FILES: [&str; 3] =
    ["memprof_malloc_linux.cpp", "memprof_interceptors.cpp", "memprof_new_delete.cpp"];

const LINES_WITHOUT_FUNCTION: &str = "a frame is left out, as llvm-profdata does, because the debug information has \
    its line but not its function: build with -fdebug-info-for-profiling and without -gsplit-dwarf";

/// The code of one loaded module.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    pub start: u64,
    pub end: u64,
    /// An address in the process, less this, is the address in the module's file.
    pub bias: u64,
    pub build_id: &'a [u8],
}

/// Where a process had its modules.
pub struct Layout<'a> {
    /// The build id of the executable.
    pub executable: Option<&'a [u8]>,
    /// In order of address.
    segments: Vec<Segment<'a>>,
}

/// A module's build id, and an address in its file.
type Location<'a> = (&'a [u8], u64);

impl<'a> Layout<'a> {
    /// The executable's segment comes first.
    pub fn new(mut segments: Vec<Segment<'a>>) -> Self {
        let executable = segments.first().map(|segment| segment.build_id);
        segments.sort_by_key(|segment| segment.start);
        Layout { executable, segments }
    }

    fn locate(&self, address: u64) -> Location<'a> {
        let before = &self.segments[..self.segments.partition_point(|segment| segment.start <= address)];
        let segment = before.last().filter(|segment| address < segment.end);
        segment.map_or((&[], address), |segment| (segment.build_id, address.wrapping_sub(segment.bias)))
    }
}

#[derive(Default)]
pub struct Symbolizer<'a> {
    /// The frames at each location, outermost first.
    frames: HashMap<Location<'a>, Vec<FrameId>>,
    /// Whether the executable has debug information. If so, an address that none covers gets no frame, as in LLVM.
    /// Otherwise such an address is its own name.
    has_debug_info: bool,
}

impl<'a> Symbolizer<'a> {
    /// Names the addresses of all `stacks` from the executable and the libraries that `--binary` gives, or says why it
    /// cannot.
    pub fn new<'s>(
        executable: &BuildId,
        stacks: impl Iterator<Item = (&'s Layout<'a>, &'a [u8])>,
        search: &Search,
        builder: &mut Builder,
    ) -> Result<Self>
    where
        'a: 's,
    {
        let mut symbolizer = Symbolizer::default();
        let Ok(program) = search.find(&Module { build_id: executable.clone(), ..Module::default() }) else {
            builder.warn(None, MissingSymbols(why_unnamed(executable, search).into()));
            return Ok(symbolizer);
        };
        symbolizer.has_debug_info = program.has_debug_info();
        let locations = stacks.flat_map(|(layout, addresses)| words(addresses).map(|at| layout.locate(at)));
        let locations = locations.unique().sorted_unstable().collect_vec();
        let binaries = [program].into_iter().chain(search.given()).collect_vec();
        for locations in locations.chunk_by(|a, b| a.0 == b.0) {
            let build_id = BuildId::from(locations[0].0);
            if let Some(binary) = binaries.iter().find(|binary| binary.build_id().matches(&build_id)) {
                symbolizer.name(binary, locations, search, builder)?;
            }
        }
        Ok(symbolizer)
    }

    fn name(
        &mut self,
        binary: &Binary,
        locations: &[Location<'a>],
        search: &Search,
        builder: &mut Builder,
    ) -> Result<()> {
        let module = binary.module_name();
        builder.module(Module {
            path: module.clone(),
            build_id: binary.build_id().clone(),
            ..Module::default()
        });
        builder.budget().earn(binary.debug_size() as usize);
        let Some(debug_info) = binary.debug_info()? else {
            let message = format!(
                "{} has no debug information, so lines and inlined frames are missing: give its debug file, or build \
                 with -gmlt",
                escape::path(binary.path())
            );
            builder.warn(None, MissingSymbols(message.into()));
            let symbols = binary.symbols()?;
            self.frames
                .extend(locations.iter().map(|&at| (at, vec![by_symbol(&symbols, &module, at.1, builder)])));
            return Ok(());
        };
        let addresses = locations.iter().map(|&(_, address)| address).collect_vec();
        let located = debug_info.locate(&addresses, search.progress())?;
        if let Some(cause) = located.damage {
            let message = format!("frames are missing: {}", binary.damaged_debug_info(cause).message());
            builder.warn(None, MissingSymbols(message.into()));
        }
        for (&location, source) in locations.iter().zip(&located.frames) {
            self.frames.insert(location, inline_chain(source, &module, location.1, builder));
            builder.check()?;
        }
        Ok(())
    }

    /// The stack of a list of addresses, innermost first.
    pub fn stack(&mut self, layout: &Layout<'a>, addresses: &[u8], builder: &mut Builder) -> StackId {
        // The innermost address is in the runtime's `malloc` or `operator new`. Without DWARF to show
        // that, it is dropped by its position.
        let runtime = !self.has_debug_info && words(addresses).len() > 1;
        let mut stack = StackId::ROOT;
        for (build_id, address) in words(addresses).skip(runtime.into()).rev().map(|at| layout.locate(at)) {
            let frames = self.frames.entry((build_id, address)).or_insert_with(|| {
                if self.has_debug_info {
                    return Vec::new();
                }
                let module = BuildId::from(build_id).to_string();
                vec![by_symbol(&SymbolTable::default(), &module, address, builder)]
            });
            stack = frames.iter().fold(stack, |stack, &frame| builder.push(stack, frame));
        }
        stack
    }
}

fn by_symbol(symbols: &SymbolTable, module: &str, address: u64, builder: &mut Builder) -> FrameId {
    let (name, kind) = match symbols.find(address) {
        Some(symbol) => (decode(canonical(symbol.name.as_bytes())).into_owned(), Kind::Real),
        None => (format!("{address:#x}"), Kind::Unknown),
    };
    builder.frame(FrameInfo { module, address, ..FrameInfo::of_kind(&name, kind) })
}

/// The frames at an address, outermost first. LLVM hashes the names in the debug information, so those are taken.
fn inline_chain(source: &[SourceFrame], module: &str, address: u64, builder: &mut Builder) -> Vec<FrameId> {
    match source.last() {
        Some(frame) if RUNTIME_FILES.contains(&file_name(&frame.file)) => {
            return Vec::new();
        }
        Some(SourceFrame { function: None, .. }) => {
            builder.warn(None, MissingSymbols(LINES_WITHOUT_FUNCTION.into()));
            return Vec::new();
        }
        _ => {}
    }
    let frames = source.iter().enumerate().map(|(depth, SourceFrame { function, file, line })| {
        let name = decode(canonical(function.as_ref().map_or(&[], |function| function.name.as_bytes())));
        let address = if depth + 1 == source.len() { address } else { 0 };
        builder.frame(FrameInfo {
            module,
            file,
            line: *line,
            address,
            inlined: depth > 0,
            ..FrameInfo::named(&name)
        })
    });
    frames.collect()
}

fn why_unnamed(executable: &BuildId, search: &Search) -> String {
    let Some(binary) = search.given().next() else {
        return "a raw profile holds only addresses: give the profiled executable with --binary PATH to see names".into();
    };
    let spelled = |id: &BuildId| {
        if id.is_empty() { "missing (link with -Wl,--build-id)".into() } else { id.to_string() }
    };
    format!(
        "{} does not match the profile, so frames stay addresses: its build id is {}, and that of the profiled \
         executable is {}. It is another program, or was rebuilt",
        escape::path(binary.path()),
        spelled(binary.build_id()),
        spelled(executable),
    )
}
