//! One immutable [`Profile`] of column tables, and the builders through which every format fills it.

mod budget;
mod builder;
mod error;
mod graph;
mod ids;
mod indented;
mod merger;
mod metric;
mod origin;
mod profile;
mod samples;
mod stacks;
mod strings;
mod symbols;
mod timeline;

pub use budget::ensure_room;
pub use builder::{Builder, MAX_DEPTH};
pub use error::{Error, Result, guarded};
pub use graph::{Call, CallGraph};
pub use ids::{FrameId, FunctionId, MetricId, StackId, ThreadId};
pub use indented::IndentedTree;
pub use merger::Merger;
pub use metric::{Mean, Metric, Ratio, Scope};
pub use origin::Origin;
pub use profile::{Direction, Profile, Shape};
pub use samples::{SampleId, Samples};
pub use stacks::{Stacks, StacksBuilder, Visit};
pub use strings::Strings;
pub use symbols::{FrameInfo, Kind, Symbols};
pub use timeline::{Snapshot, TimeUnit, Timeline};

pub use crate::text::units::Unit;
pub use crate::work::Budget;
