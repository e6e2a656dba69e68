//! What surrounds the views.

mod context;
mod details;
mod hints;
mod placeholders;
mod prompt;
mod summary;
mod tabs;

pub use summary::summary;
