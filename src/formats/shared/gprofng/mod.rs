//! The titles, headers and names of gprofng's call trees and function lists.

pub mod header;
pub mod names;
pub mod sections;
