//! What several views draw with.

pub mod ascii;
mod chain;
pub mod chart;
pub mod columns;
pub mod pen;
mod scrollbar;
pub mod tree_rows;
