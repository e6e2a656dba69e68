//! The outside world: the terminal, signals, workers, the event loop, and what is stored between runs.

mod background;
pub mod config;
mod editor;
mod environment;
mod keyboard;
mod paint;
mod session;
mod signals;
mod state;
mod terminal;

pub use session::explore;
pub use terminal::output_columns;
