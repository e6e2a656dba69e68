//! From a profile and a [`Query`] to numbers. The screen and the reports both get theirs from here.
//!
//! ```text
//! Profile ─ shape ─▶ Shaped ─ weigh ─▶ Costs ─┬─▶ Tree, opened node by node, in either direction
//!           (transforms,     (metric,         ├─▶ FunctionTable, StackCosts
//!            grouping)        selection,      └─▶ Neighbours, Places
//!                             baseline)
//! ```

mod arena;
mod compare;
mod costs;
mod estimate;
mod functions;
mod library;
mod neighbours;
mod overview;
mod pattern;
mod places;
mod query;
mod request;
mod roots;
mod search;
mod shape;
mod source;
mod stack_costs;
mod tallies;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod transform;
mod tree;
mod view;
mod weigh;
mod zoom;

pub use costs::{Cost, Costs, Figures};
pub use functions::{FunctionRow, FunctionTable, SortKey};
pub use library::Library;
pub use neighbours::Neighbours;
pub use overview::{Activity, Overview};
pub use pattern::Pattern;
pub use places::Places;
pub use query::{Baseline, Grouping, Query, Selection, TimeRange, Transform};
pub use request::Request;
pub use roots::broken_stacks;
pub use search::{Matches, Syntax, fuzzy, search};
pub use source::line_costs;
pub use stack_costs::StackCosts;
pub use tree::{Node, NodeId, Tree};
pub use view::{View, function_costs, tree_costs};
pub use weigh::unfiltered_total;
