//! From the boxes of a flame graph to stacks. A box's self cost is what the boxes on it leave.

use std::borrow::Cow;

use itertools::Itertools;

use crate::formats::shared::py_spy::{self, Marker, frame_info};
use crate::formats::shared::tally::rounding;
use crate::model::WarningKind::{Damaged, Inconsistent};
use crate::model::{Budget, Builder, FrameInfo, LabelsId, Limit, MetricId, Result, StackId};

/// How many boxes to the left of the likeliest are tried as a parent, when rounding has left some with no width.
const MAX_CANDIDATES: usize = 4;
/// A graph that is drawn from the innermost frames shares no part of its stacks.
const REVERSED_FRAMES: &Limit =
    &Limit::count("its stacks have more than", 4_000_000, "frames in all").per_byte(4);

/// One box of the graph.
#[derive(Clone, Debug, Default)]
pub struct Bar<'a> {
    pub name: Cow<'a, str>,
    pub cost: i64,
    /// Its distance from the root, which has 0.
    pub level: usize,
    pub left: f64,
    pub width: f64,
    /// Its self cost, where the graph states that too.
    pub stated_self: Option<i64>,
    /// What tells its function from others of the same name.
    pub qualifier: Cow<'a, str>,
}

impl Bar<'_> {
    pub fn frame_info(&self) -> FrameInfo<'_> {
        match &*self.name {
            name if name == FrameInfo::PRUNED.name => FrameInfo::PRUNED,
            name if self.qualifier.is_empty() => frame_info(name),
            name => FrameInfo { module: &self.qualifier, ..frame_info(name) },
        }
    }
}

/// Where a bar stands in the tree.
#[derive(Clone, Copy)]
struct Placed {
    parent: Option<usize>,
    /// Its cost less that of the bars on it.
    rest: i64,
    children: usize,
}

/// Adds the bars, which may come in any order. In a reversed graph, the innermost frames stand on the root.
pub fn add(mut bars: Vec<Bar>, metric: MetricId, is_reversed: bool, builder: &mut Builder) -> Result<()> {
    bars.sort_by(|a, b| {
        a.level.cmp(&b.level).then(a.left.total_cmp(&b.left)).then(a.width.total_cmp(&b.width))
    });
    builder.fact("Narrow boxes", "those that were too narrow to be drawn count as their callers' own cost");
    let placed = place(&bars, builder);
    let frames = Budget::new(REVERSED_FRAMES, builder.budget().earned());
    let upwards = |at| std::iter::successors(Some(at), |&at: &usize| placed[at]?.parent).take(bars[at].level);
    let mut paths = vec![(StackId::ROOT, LabelsId::NONE); bars.len()];
    let mut own_frames = vec![None; bars.len()];
    for (at, bar) in bars.iter().enumerate() {
        let Some(Placed { parent, mut rest, children }) = placed[at] else { continue };
        let (mut stack, mut thread) = parent.map_or(paths[at], |parent| paths[parent]);
        if parent.is_none() {
            // The root is the total, and no frame.
        } else if !is_reversed && stack == StackId::ROOT && Marker::of(&bar.name).is_some() {
            frames.spend(bar.level)?;
            let markers = upwards(at).map(|at| &*bars[at].name).collect_vec();
            thread = py_spy::thread_labels(markers.iter().rev().join(";").as_bytes(), builder);
        } else {
            let frame = builder.frame(bar.frame_info());
            own_frames[at] = Some(frame);
            if !is_reversed {
                stack = builder.push(stack, frame);
            }
        }
        paths[at] = (stack, thread);
        if is_reversed && rest != 0 {
            frames.spend(bar.level)?;
            stack = builder.stack(upwards(at).filter_map(|at| own_frames[at]));
        }
        if rest < -rounding(metric, children, builder) {
            builder.warn(None, Inconsistent("the boxes on a box add up to more than it".into()));
        }
        if let Some(own) = bar.stated_self.filter(|own| !is_reversed && (0..rest).contains(own)) {
            let pruned = builder.frame(FrameInfo::PRUNED);
            let below = builder.push(stack, pruned);
            builder.cost(below, metric, rest - own);
            rest = own;
        }
        if rest != 0 {
            let row = builder.sample(stack, thread, None);
            builder.add(row, metric, rest);
        }
        builder.check()?;
    }
    Ok(())
}

/// A bar stands on the bar of the level before that holds its middle: rounding moves edges, but keeps their order.
fn place(bars: &[Bar], builder: &mut Builder) -> Vec<Option<Placed>> {
    let mut placed = vec![None::<Placed>; bars.len()];
    // Wide bars are sure of their parents, and go first.
    let by_width = |&a: &usize, &b: &usize| {
        bars[a].level.cmp(&bars[b].level).then(bars[b].width.total_cmp(&bars[a].width))
    };
    for at in (0..bars.len()).sorted_by(by_width) {
        let bar = &bars[at];
        let middle = bar.left + bar.width / 2.0;
        let after = bars.partition_point(|other| {
            other.level + 1 < bar.level || other.level < bar.level && other.left <= middle
        });
        let holds = |&at: &usize| {
            let other = &bars[at];
            other.level + 1 == bar.level
                && middle <= other.left + other.width + f64::from(f32::EPSILON)
                && placed[at].is_some()
        };
        let candidates = (0..after).rev().take(MAX_CANDIDATES).filter(holds);
        let parent = candidates.find_or_first(|&at| placed[at].is_some_and(|parent| parent.rest >= bar.cost));
        if let Some(parent) = parent.and_then(|at| placed[at].as_mut()) {
            parent.rest = parent.rest.saturating_sub(bar.cost);
            parent.children += 1;
        } else if bar.level > 0 {
            let message =
                "a box stands on no other, so the graph is cut off or edited; it was not counted on its own";
            builder.warn(None, Damaged(message.into()));
        }
        placed[at] =
            (parent.is_some() || bar.level == 0).then_some(Placed { parent, rest: bar.cost, children: 0 });
    }
    placed
}
