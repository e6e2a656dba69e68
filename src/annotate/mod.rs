//! A function's source and machine code with their costs, for the explorer and for `proftui annotate`.
//!
//! Files are read only when a listing is asked for. A binary is then checked against the profile's build id again.

mod disassembly;
mod files;
mod gap;
mod interleave;
mod jumps;
mod listing;
mod machine_code;
mod source;

pub use files::{SourceFiles, SourcePaths};
pub use gap::{Gap, why_no_lines};
pub use jumps::Jumps;
pub use listing::{Code, Listing, Row, Target};
pub use machine_code::Annotator;
pub use source::{SourceFile, SourceLine};
