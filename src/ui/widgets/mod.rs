//! What several views draw with.

pub mod ascii;
pub mod chart;
pub mod columns;
pub mod pen;
pub mod tree_rows;
