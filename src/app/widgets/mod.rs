//! Cursors and scrolling that several views and overlays use.

mod bookmark;
mod list;
mod outline;
mod tree_rows;

pub use bookmark::Bookmark;
pub use list::ListCursor;
pub use outline::Outline;
pub use tree_rows::{TreeRows, indent, levels};
