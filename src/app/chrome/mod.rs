//! What surrounds the views, as far as scrolling and the mouse need to know it.

mod colours;
mod layout;
mod tabs;

pub use colours::{Colours, HUES};
pub use layout::{Carve, Layout};
pub use tabs::{Label, labels};
