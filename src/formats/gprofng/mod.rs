//! The titles, headers and names of gprofng's call trees and function lists.

pub mod calltree;
pub mod function_list;
mod header;
mod names;
mod sections;
