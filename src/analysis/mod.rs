//! From a profile and a [`Query`] to numbers. The screen and the reports both get theirs from here.
//!
//! ```text
//! Profile ─ transform ─▶ Transformed ─ aggregate ─▶ Costs ─┬─▶ Tree, opened node by node, in either direction
//!           (filters,                  (metric,            ├─▶ FunctionTable, StackCosts
//!            grouping)                  selection,         └─▶ CallerCallee, Occurrences
//!                                       baseline)
//! ```

mod absent;
mod activity;
mod addresses;
mod aggregate;
mod amount;
mod answer;
mod arena;
mod caller_callee;
pub mod chart;
mod compare;
mod costs;
mod diagnostics;
mod estimate;
mod explanation;
mod functions;
mod gate;
mod history;
mod inlined;
mod label_costs;
mod library;
mod line_up;
mod moves;
mod noise;
mod occurrences;
mod overview;
mod packages;
mod pattern;
mod query;
mod request;
mod roots;
mod search;
mod selection;
mod source;
mod sparse;
mod stack_costs;
mod tallies;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod ticks;
mod transform;
mod transformed;
mod tree;
mod zoom;
mod zoom_path;

pub use activity::{Activity, Bands};
pub use addresses::{AddressCosts, AtAddress, Placement};
pub use aggregate::unfiltered_total;
pub use amount::Amount;
pub use answer::{Answer, function_costs, tree_costs};
pub use caller_callee::CallerCallee;
pub use costs::{Cost, CostPair, Costs, Share};
pub use diagnostics::{Caveat, QueryError, QueryWarning, Side};
pub use explanation::Explanation;
pub use functions::{FunctionRow, FunctionTable, SortKey};
pub use gate::{Gate, GateError, Limit, Ruling};
pub use history::SnapshotAxis;
pub use label_costs::LabelCosts;
pub use library::Library;
pub use moves::{Move, MoveKind};
pub use noise::{Basis, Margin, Noise, Verdict};
pub use occurrences::Occurrences;
pub use overview::Overview;
pub use packages::{HUES, Packages, Tint};
pub use pattern::Pattern;
pub use query::{Baseline, Grouping, Query, Transform};
pub use request::Request;
pub use roots::broken_stacks;
pub use search::{Matches, Syntax, fuzzy, search};
pub use selection::{LabelFilter, LabelKey, NO_VALUE, Selection, TimeRange};
pub use source::{LineCost, LineCosts, Lines, line_costs};
pub use stack_costs::StackCosts;
pub use tree::{Node, NodeId, Tree};
pub use zoom::Zoom;
pub use zoom_path::ZoomError;
