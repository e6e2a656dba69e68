//! The names of VTune's columns, as its reports, its GUI and a spreadsheet's user spell them.
//!
//! ```text
//! CPU Time:Self    CPU Time: Self    cpu time:self    Function / Call Stack
//! ```

use itertools::Itertools;

use crate::formats::shared::delimited::respelled;

/// The columns that name what a row is about. Where one starts like another, the longer is first.
pub const LABELS: &[&str] = &[
    "Function (Full)",
    "Function Stack",
    "Function Range",
    "Function",
    "Source Function Stack",
    "Source Function",
    "Source File Path",
    "Source File",
    "Source Line",
    "Start Address",
    "Module Path",
    "Module",
    "Process",
    "Thread",
    "Package",
    "Sync Object",
    "PID",
    "TID",
    "Index",
    "Name",
];

/// One of these starts some column of every report, and of hardly any other table.
pub const SIGNATURES: &[&str] = &[
    "CPU Time",
    "Wait Time",
    "Spin and Overhead Time",
    "Memory Consumption",
    "Allocation/Deallocation Delta",
    "Hardware Event Count",
    "Clockticks",
    "Instructions Retired",
    "Function (Full)",
    "Function Stack",
];

/// The scopes, kinds of time and utilizations, which follow a colon.
const NESTED: &[&str] = &[
    "Self",
    "Total",
    "Children",
    "Effective Time",
    "Spin Time",
    "Overhead Time",
    "Idle",
    "Poor",
    "Ok",
    "Ideal",
    "Over",
];

const OTHER_NAMES: &[&str] = &[
    "% CPU Time",
    "% of CPU Time(%)",
    "CPI Rate",
    "CPU Frequency Ratio",
    "Allocations",
    "Wait Count",
    CALL_STACK,
];

/// Stands between the levels by which a grid of the GUI is grouped.
pub const LEVELS: &str = " / ";
/// The last of those levels, whose rows are callers.
pub const CALL_STACK: &str = "Call Stack";

/// A name as `vtune -report` spells it. The GUI adds a space after a colon, and marks the sorted column.
pub fn canonical(name: &str) -> String {
    let name = name.trim_matches([' ', '▼', '▲', '»', '«']).split_ascii_whitespace().join(" ");
    let known = || LABELS.iter().chain(SIGNATURES).chain(NESTED).chain(OTHER_NAMES);
    let level = |level: &str| level.split(':').map(|part| respelled(part.trim_ascii(), known())).join(":");
    name.split(LEVELS).map(level).join(LEVELS)
}

pub fn is_label(name: &str) -> bool {
    LABELS.contains(&name.split(LEVELS).next().unwrap_or(name)) || name.ends_with(CALL_STACK)
}

/// Whether a column starts with one of the [`SIGNATURES`].
pub fn has_signature(name: &str) -> bool {
    SIGNATURES.iter().any(|signature| name.starts_with(signature))
}

/// With `:` as the delimiter, whether `name` is a part of the column `outer`.
pub fn is_nested(outer: &str, name: &str) -> bool {
    outer == "Hardware Event Count" || NESTED.contains(&name)
}

/// Which column says what a row is about. VTune prints it first, but a spreadsheet's user may move it.
pub fn subject(names: &[String]) -> Option<usize> {
    let position = |wanted: &str| names.iter().position(|name| name == wanted);
    let has_scopes = names.iter().any(|name| name.ends_with(":Self") || name.ends_with(":Total"));
    let tree = position("Function Stack").filter(|_| has_scopes && position("Function").is_none());
    let grouping = names.iter().position(|name| name.contains(LEVELS) && is_label(name));
    let graph = position("Index").filter(|_| position("Name").is_some());
    let caller_of = position("Function").filter(|_| position("Function Stack").is_some());
    tree.or(grouping).or(graph).or(caller_of).or(names.iter().position(|name| is_label(name)))
}
