//! From the addresses of a raw profile to frames.

use addr2line::{Context, gimli};
use foldhash::HashMap;

use super::binary::{Binary, DebugInfo, Dwarf, Slice, Symbol, dwarf, hex};
use super::cursor::words;
use super::names::canonical;
use crate::model::WarningKind::MissingSymbols;
use crate::model::{Builder, FrameId, FrameInfo, Kind, Limit, Result, StackId};
use crate::text::escape::decode;

/// The sources of the allocator's interceptors, whose frames LLVM drops.
const RUNTIME_FILES: [&str; 3] =
    ["memprof_malloc_linux.cpp", "memprof_interceptors.cpp", "memprof_new_delete.cpp"];

/// addr2line recurses over inlined functions, so deeper entries could overflow the stack.
const NESTING: &Limit = &Limit::count("its debug information is nested deeper than", 1000, "levels");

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

type Lines<'a> = Context<Slice<'a>>;

#[derive(Default)]
pub struct Symbolizer<'a> {
    /// Gives inlined frames, files and lines. As in LLVM, an address that it does not cover has no frame.
    lines: Option<Lines<'a>>,
    /// Used where there are no `lines`. Sorted by address. An address that is in none of them stands for itself.
    symbols: Vec<Symbol<'a>>,
    build_id: &'a [u8],
    module: String,
    /// Sorted by address.
    segments: Vec<Segment<'a>>,
    /// The frames at each address, outermost first.
    frames: HashMap<u64, Vec<FrameId>>,
}

impl<'a> Symbolizer<'a> {
    /// Takes names from the binary if it is one of `segments`, and otherwise says why there are none.
    pub fn new(
        binary: Option<(&'a Binary, &'a DebugInfo)>,
        segments: &[Segment],
        builder: &mut Builder,
    ) -> Result<Self> {
        let Some((binary, debug_info)) = binary else {
            let advice = "give the profiled executable with --binary PATH to see names";
            let message = format!("a raw profile holds only addresses: {advice}");
            builder.warn(None, MissingSymbols(message.into()));
            return Ok(Self::default());
        };
        let build_id = binary.build_id()?;
        if build_id.is_empty() || segments.iter().all(|segment| segment.build_id != build_id) {
            builder.warn(None, MissingSymbols(mismatch(binary, build_id, segments).into()));
            return Ok(Self::default());
        }
        let named = Symbolizer { build_id, module: binary.module().into_owned(), ..Self::default() };
        let dwarf = dwarf(debug_info);
        if dwarf.units().next().is_ok_and(|unit| unit.is_none()) {
            let advice = "give its debug file, or build with -gmlt";
            let name = binary.name();
            let message =
                format!("{name} has no debug information, so lines and inlined frames are missing: {advice}");
            builder.warn(None, MissingSymbols(message.into()));
            let mut symbols = binary.functions()?;
            symbols.sort_by_key(|symbol| (symbol.address, symbol.size));
            return Ok(Symbolizer { symbols, ..named });
        }
        if is_too_deep(&dwarf) {
            return Err(binary.blame(NESTING.error()));
        }
        let lines = Context::from_dwarf(dwarf).map_err(|error| binary.damaged(error))?;
        Ok(Symbolizer { lines: Some(lines), ..named })
    }

    /// Says where the modules were loaded for the stacks that follow.
    pub fn set_segments(&mut self, mut segments: Vec<Segment<'a>>) {
        segments.sort_by_key(|segment| segment.start);
        self.segments = segments;
        self.frames = HashMap::default();
    }

    /// The stack of a list of addresses, innermost first.
    pub fn stack(&mut self, addresses: &[u8], builder: &mut Builder) -> StackId {
        // The innermost address is in the runtime's `malloc` or `operator new`. Without DWARF to show
        // that, it is dropped by its position.
        let runtime = self.lines.is_none() && words(addresses).len() > 1;
        let mut stack = StackId::ROOT;
        for address in words(addresses).skip(runtime.into()).rev() {
            if !self.frames.contains_key(&address) {
                self.frames.insert(address, self.look_up(address, builder));
            }
            stack = self.frames[&address].iter().fold(stack, |stack, &frame| builder.push(stack, frame));
        }
        stack
    }

    fn look_up(&self, address: u64, builder: &mut Builder) -> Vec<FrameId> {
        let segment = last_from(&self.segments, address, |segment| segment.start);
        let segment = segment.filter(|segment| address < segment.end);
        let address = address.wrapping_sub(segment.map_or(0, |segment| segment.bias));
        let build_id = segment.map_or(&[][..], |segment| segment.build_id);
        let is_in_binary = !build_id.is_empty() && build_id == self.build_id;
        match &self.lines {
            Some(_) if !is_in_binary => Vec::new(),
            Some(context) => self.inline_chain(context, address, builder).unwrap_or_else(|error| {
                let message =
                    format!("frames are missing: the binary's debug information is unreadable: {error}");
                builder.warn(None, MissingSymbols(message.into()));
                Vec::new()
            }),
            None => {
                let symbol = last_from(&self.symbols, address, |symbol| symbol.address)
                    .filter(|symbol| is_in_binary && address - symbol.address < symbol.size);
                let module = if is_in_binary { &self.module } else { &hex(build_id) };
                let (name, kind) = match symbol {
                    Some(symbol) => (decode(canonical(symbol.name)), Kind::Real),
                    None => (format!("{address:#x}").into(), Kind::Unknown),
                };
                vec![builder.frame(FrameInfo { module, ..FrameInfo::of_kind(&name, kind) })]
            }
        }
    }

    /// The frames at an address in the binary, outermost first.
    fn inline_chain(&self, context: &Lines, at: u64, builder: &mut Builder) -> gimli::Result<Vec<FrameId>> {
        let mut lookup = context.find_frames(at).skip_all_loads()?;
        let mut chain = Vec::new();
        while let Some(frame) = lookup.next()? {
            let (file, line) = frame.location.map_or((None, None), |location| (location.file, location.line));
            let name = frame.function.map(|function| decode(canonical(function.name.slice())));
            chain.push((name, file.unwrap_or_default(), line.unwrap_or(0)));
        }
        let is_runtime = |file: &str| RUNTIME_FILES.contains(&file.rsplit('/').next().unwrap_or(file));
        match chain.first() {
            Some((_, file, _)) if is_runtime(file) => return Ok(Vec::new()),
            Some((None, ..)) => {
                builder.warn(None, MissingSymbols(LINES_WITHOUT_FUNCTION.into()));
                return Ok(Vec::new());
            }
            _ => {}
        }
        let frames = chain.iter().rev().enumerate().map(|(depth, &(ref name, file, line))| {
            let info = FrameInfo::named(name.as_deref().unwrap_or_default());
            builder.frame(FrameInfo { module: &self.module, file, line, inlined: depth > 0, ..info })
        });
        Ok(frames.collect())
    }
}

/// A unit that cannot be read to its end is not looked into by addr2line either.
fn is_too_deep(dwarf: &Dwarf) -> bool {
    let unit_is_too_deep = |header: gimli::UnitHeader<Slice>| -> gimli::Result<bool> {
        let abbreviations = dwarf.abbreviations(&header)?;
        let mut entries = header.entries_raw(&abbreviations, None)?;
        while !entries.is_empty() && entries.next_depth() <= NESTING.max as isize {
            if let Some(abbreviation) = entries.read_abbreviation()? {
                entries.skip_attributes(abbreviation.attributes())?;
            }
        }
        Ok(!entries.is_empty())
    };
    dwarf.units().map_while(Result::ok).any(|header| unit_is_too_deep(header) == Ok(true))
}

/// The last of the sorted `items` that starts at or before `address`.
fn last_from<T>(items: &[T], address: u64, start: impl Fn(&T) -> u64) -> Option<&T> {
    items.get(items.partition_point(|item| start(item) <= address).checked_sub(1)?)
}

fn mismatch(binary: &Binary, build_id: &[u8], segments: &[Segment]) -> String {
    let spelled =
        |id: &[u8]| if id.is_empty() { "missing (link with -Wl,--build-id)".into() } else { hex(id) };
    let given = spelled(build_id);
    let profiled = spelled(segments.first().map_or(&[], |first| first.build_id));
    format!(
        "{} does not match the profile, so frames stay addresses: its build id is {given}, and that of the \
         profiled executable is {profiled}",
        binary.name()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether one unit of DWARF 4 is too deep, which holds this many inlined functions one inside another.
    fn is_refused(depth: usize) -> bool {
        let abbreviations = [1, gimli::DW_TAG_inlined_subroutine.0 as u8, 1, 0, 0, 0];
        let unit = [&[4, 0, 0, 0, 0, 0, 8][..], &vec![1; depth], &vec![0; depth]].concat();
        let info = [&(unit.len() as u32).to_le_bytes()[..], &unit].concat();
        is_too_deep(&Dwarf {
            debug_abbrev: Slice::new(&abbreviations, gimli::LittleEndian).into(),
            debug_info: Slice::new(&info, gimli::LittleEndian).into(),
            ..Dwarf::default()
        })
    }

    #[test]
    fn nesting_that_would_overflow_the_stack_is_refused() {
        assert_eq!([1000, 1001, 1_000_000].map(is_refused), [false, true, true]);
    }
}
