//! What surrounds the views.

mod context;
mod details;
mod explanation;
mod hints;
mod legend;
mod placeholders;
mod prompt;
mod summary;
mod tabs;
mod warnings;

pub use summary::summary;
