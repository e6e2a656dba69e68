//! proftui, a profile explorer for the terminal.

mod analysis;
mod formats;
mod input;
mod model;
mod text;
