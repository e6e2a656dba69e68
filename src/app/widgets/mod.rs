//! Cursors and scrolling that several views and overlays use.

mod bookmark;
mod list;
mod opening;
mod outline;
mod tree_rows;

pub use bookmark::Bookmark;
pub use list::{ListCursor, Scroll};
pub use outline::{Outline, Purpose};
pub use tree_rows::{TreeRows, indent, levels};
