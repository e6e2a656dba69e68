//! proftui, a profile explorer for the terminal.

mod formats;
mod input;
mod model;
mod text;
