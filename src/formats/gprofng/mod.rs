//! The reports of gprofng and Oracle Developer Studio: call trees and function lists.

pub mod calltree;
pub mod function_list;
mod header;
mod names;
mod sections;
mod values;
