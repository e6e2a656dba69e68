//! One immutable [`Profile`] of column tables, and the builders through which every format fills it.

mod budget;
mod builder;
mod graph;
mod ids;
mod indented;
mod merger;
mod metric;
mod problem;
mod profile;
mod samples;
mod stacks;
mod strings;
mod symbols;
mod timeline;

pub use budget::{Budget, ensure_room};
pub use builder::{Builder, MAX_DEPTH};
pub use graph::{Call, CallGraph};
pub use ids::{FrameId, FunctionId, MetricId, StackId, ThreadId};
pub use indented::IndentedTree;
pub use merger::Merger;
pub use metric::{Mean, Metric, Ratio, Span};
pub use problem::{Problem, Result, guarded};
pub use profile::{Direction, Profile, Shape};
pub use samples::{Row, Samples};
pub use stacks::{Stacks, StacksBuilder, Visit};
pub use strings::Strings;
pub use symbols::{Kind, Site, Symbols};
pub use timeline::{Snapshot, TimeUnit, Timeline};

pub use crate::text::units::Unit;
