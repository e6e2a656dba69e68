//! Finds what is inlined from libstdc++ where it has neither namespace nor folder, as Valgrind prints it:
//!
//! ```text
//! allocate (new_allocator.h:137)
//! _M_allocate (stl_vector.h:378)
//! load_rows(int) (ledger.cpp:6)
//! ```

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::RegexSet;

use super::entries;
use crate::model::{FrameId, FrameInfo, Stacks, Symbols};

/// Matches `FILE NAME`.
static INLINED: LazyLock<RegexSet> = LazyLock::new(|| {
    let lines =
        entries(include_str!("../../../assets/libstdc++.txt")).filter_map(|line| line.split_once(' '));
    RegexSet::new(lines.map(|(files, names)| format!("^(?:{files}) (?:{names})$"))).unwrap_or_default()
});

#[derive(Debug)]
pub struct CxxHeaders {
    /// The frames of `std::allocator`. A program's own allocator has the same names in an allocator.h of its own, so
    /// these are told by what they call.
    allocators: HashSet<FrameId>,
}

impl CxxHeaders {
    pub fn of(symbols: &Symbols, stacks: &Stacks) -> Self {
        let mut allocators = HashSet::default();
        let is_base: Vec<_> =
            symbols.frames().map(|frame| symbols.frame(frame).file == "new_allocator.h").collect();
        let stack_count = if is_base.contains(&true) { stacks.count() } else { 0 };
        for stack in stacks.ids().take(stack_count).filter(|&stack| is_base[stacks.frame(stack).index()]) {
            let name = symbols.frame(stacks.frame(stack)).name;
            let is_allocator = |info: FrameInfo| info.file == "allocator.h" && info.name == name;
            allocators
                .extend(stacks.frames(stack).nth(1).filter(|&caller| is_allocator(symbols.frame(caller))));
        }
        CxxHeaders { allocators }
    }

    pub fn contains(&self, frame: FrameId, info: FrameInfo) -> bool {
        // A whole symbol is judged by its namespace: its file may be only that of a line which was inlined into it.
        let name = info.name.split('<').next().unwrap_or_default();
        let is_symbol = has_parameters(info.name) || name.contains("::") || name == "main";
        let is_bare = !info.file.is_empty() && !info.file.contains('/');
        is_bare
            && !is_symbol
            && (self.allocators.contains(&frame) || INLINED.is_match(&format!("{} {name}", info.file)))
    }
}

/// Whether a name is a whole C++ symbol, as that of an inlined function is not.
pub fn has_parameters(name: &str) -> bool {
    name.trim_end_matches([' ', '&']).trim_end_matches(" const").ends_with(')') && name != "operator()"
}
