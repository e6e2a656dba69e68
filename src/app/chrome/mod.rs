//! What surrounds the views, as far as scrolling and the mouse need to know it.

mod colours;
mod layout;
mod tabs;

pub use colours::{Colour, Colours};
pub use layout::{Carve, Layout, warning_lines};
pub use tabs::{Label, labels};
