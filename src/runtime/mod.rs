//! The outside world: the terminal, signals, workers, the event loop, and what is stored between runs.

pub mod config;
mod editor;
mod environment;
mod keyboard;
mod paint;
mod session;
mod signals;
mod state;
mod terminal;

pub use environment::theme;
pub use session::explore;
