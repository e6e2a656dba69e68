//! One immutable [`Profile`] of column tables, and the builders through which every format fills it.

mod builder;
mod error;
mod graph;
mod growing;
mod ids;
mod indented;
mod labels;
mod limits;
mod merger;
mod metric;
mod module;
mod origin;
mod profile;
mod samples;
mod slots;
mod spans;
mod stacks;
mod strings;
mod symbols;
mod timeline;
mod url;
mod warning;

pub use builder::{Builder, Rounded};
pub use error::{Error, ErrorKind, Result, guarded};
pub use graph::{Call, CallGraph};
pub use growing::Growing;
pub use ids::{FrameId, FunctionId, LabelsId, MetricId, StackId};
pub use indented::IndentedTree;
pub use labels::{Labels, key};
pub use limits::{Budget, Limit, WORTH_ASKING, ensure_room};
pub use merger::Merger;
pub use metric::{Bound, Extent, Mean, Metric, Period, Ratio, Scope};
pub use module::{Addressing, BuildId, Module};
pub use origin::Origin;
pub use profile::{Direction, Highlight, Profile, Shape};
pub use samples::{SampleId, Samples};
pub use slots::{offset_in, slot_at};
pub use spans::{Lane, LaneKind, Levels, Span, Spans, overlapping};
pub use stacks::{Stacks, StacksBuilder, Visit};
pub use strings::Strings;
pub use symbols::{FileRole, FrameInfo, Kind, Symbols};
pub use timeline::{Snapshot, TimeUnit, Timeline};
pub use url::Url;
pub use warning::{Warning, WarningKind};

pub use crate::text::units::Unit;
