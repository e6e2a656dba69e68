//! The input stage that all formats share: from a file or a pipe to clean bytes, lines or chunks.

mod decode;
mod http;
mod incoming;
mod lines;
mod parallel;
mod paste;
mod source;

pub use http::{Header, fetch};
pub use incoming::{Arrival, Incoming};
pub use lines::{Chunk, after_last_line, is_one_line, lines};
pub use parallel::{MAX_THREADS, Scanner, in_turns};
pub use paste::{Cleanup, Pasted, double_spaced_line, line_count};
pub use source::Input;
