//! A heap over time: what each allocation site held, and how that is laid along a chart.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;

use super::aggregate::SampleFilter;
use super::query::snapshot_metric;
use super::{Costs, Selection};
use crate::model::{FunctionId, Kind, Profile, StackId, Timeline};
use crate::text::decimal::proportion;

/// As many sites as a legend can tell apart.
const LARGEST: usize = 6;

/// The live bytes of each allocation site in each snapshot that has a tree.
#[derive(Debug, Default)]
pub struct History {
    /// For each site, snapshot positions in order, with its bytes there.
    series: HashMap<FunctionId, Vec<(usize, i64)>>,
    /// The positions of the snapshots that have a tree with anything in it.
    trees: Vec<usize>,
    /// The sites that were ever largest, largest first.
    pub largest: Vec<FunctionId>,
}

impl History {
    pub(super) fn new(profile: &Profile, costs: &Costs) -> History {
        let Some((timeline, metric)) = profile.timeline.as_ref().zip(snapshot_metric(profile)) else {
            return History::default();
        };
        let mut series = HashMap::<FunctionId, Vec<(usize, i64)>>::default();
        for position in 0..timeline.snapshots.len() {
            let selection = Selection { snapshot: Some(position), ..Selection::default() };
            let filter = SampleFilter::new(profile, &selection);
            let samples = filter.samples(&costs.transformed, metric);
            for (_, stack, value) in samples.filter(|&(_, stack, _)| stack != StackId::ROOT) {
                let points = series.entry(costs.transformed.arena.function(stack)).or_default();
                match points.last_mut().filter(|(at, _)| *at == position) {
                    Some((_, bytes)) => *bytes += value,
                    None => points.push((position, value)),
                }
            }
        }
        let sites = series.keys().copied().filter(|&site| costs.symbols().kind(site) != Kind::Pruned);
        let most = |site: &FunctionId| (Reverse(series[site].iter().map(|&(_, bytes)| bytes).max()), *site);
        let largest = sites.sorted_by_cached_key(most).take(LARGEST).collect();
        let trees = timeline.snapshots.iter().positions(|at| at.samples.is_some() && at.heap > 0).collect();
        History { largest, trees, series }
    }

    /// The positions of the snapshots that have a tree with anything in it.
    pub fn trees(&self) -> &[usize] {
        &self.trees
    }

    /// The bytes of `site` in the snapshot at `position`.
    pub fn bytes(&self, site: FunctionId, position: usize) -> i64 {
        let points = self.series.get(&site).map_or(&[][..], Vec::as_slice);
        points.binary_search_by_key(&position, |&(at, _)| at).map_or(0, |found| points[found].1)
    }

    /// The bytes of the largest sites in a snapshot, then those of the rest of the heap, the allocator's extra bytes
    /// and the stacks. In a snapshot without a tree, a site's share is interpolated from the trees on either side.
    pub fn bands(&self, timeline: &Timeline, at: usize) -> Vec<f64> {
        let snapshot = &timeline.snapshots[at];
        let after = self.trees.partition_point(|&tree| tree < at);
        let earlier = self.trees.get(after.saturating_sub(1));
        let later = self.trees.get(after).or(self.trees.last());
        let bytes = |&site| {
            let Some((&earlier, &later)) = earlier.zip(later) else { return 0.0 };
            let share = |tree: usize| self.bytes(site, tree) as f64 / timeline.snapshots[tree].heap as f64;
            let along = if later > earlier { (at - earlier) as f64 / (later - earlier) as f64 } else { 1.0 };
            snapshot.heap as f64 * (share(earlier) * (1.0 - along) + share(later) * along)
        };
        let mut bands: Vec<f64> = self.largest.iter().map(bytes).collect();
        bands.push(snapshot.heap as f64 - bands.iter().sum::<f64>());
        bands.extend([snapshot.extra, snapshot.stacks].map(|bytes| bytes.unwrap_or(0) as f64));
        bands
    }

    /// A site's bytes over the snapshots that have a tree, in `steps`, as fractions of the most that it ever held.
    pub fn trend(&self, timeline: &Timeline, site: FunctionId, steps: usize) -> Vec<f64> {
        let trees = timeline.snapshots.iter().positions(|snapshot| snapshot.samples.is_some());
        let values: Vec<i64> = trees.map(|position| self.bytes(site, position)).collect();
        let Some(&most) = values.iter().max().filter(|&&most| most > 0) else { return Vec::new() };
        let step = |step: usize| {
            let (from, to) = (step * values.len() / steps, (step + 1) * values.len() / steps);
            values[from..to.max(from + 1)].iter().fold(0, |high, &value| value.max(high)) as f64 / most as f64
        };
        (0..steps).map(step).collect()
    }
}

/// A timeline laid over the columns of a chart.
pub struct SnapshotAxis {
    start: i64,
    length: i64,
    /// The column that each snapshot is in.
    pub column_of: Vec<usize>,
    /// The snapshot that each column shows: its largest, so that no peak is lost, or else the latest before it.
    pub shown: Vec<Option<usize>>,
}

impl SnapshotAxis {
    pub fn new(timeline: &Timeline, columns: usize) -> SnapshotAxis {
        let snapshots = &timeline.snapshots;
        let (start, end) = snapshots.iter().map(|at| at.time).minmax().into_option().unwrap_or_default();
        let length = end.saturating_sub(start);
        let last = columns.saturating_sub(1) as i64;
        let column = |at: usize| match length {
            0 => proportion(last, at as i64, snapshots.len() as i64 - 1),
            _ => proportion(last, snapshots[at].time.saturating_sub(start), length),
        };
        let column_of = (0..snapshots.len()).map(|at| column(at).clamp(0, last) as usize).collect_vec();
        let in_column = column_of.iter().copied().zip(0..).into_group_map();
        let shown = (0..columns).scan(None, |latest, column| {
            let Some(held) = in_column.get(&column) else { return Some(*latest) };
            *latest = held.last().copied();
            Some(held.iter().copied().max_by_key(|&at: &usize| snapshots[at].size()))
        });
        SnapshotAxis { start, length, shown: shown.collect(), column_of }
    }

    /// For each column, the bytes that were allocated in a second then. Between two snapshots the rate is taken to be even.
    pub fn allocation_rates(&self, timeline: &Timeline) -> Vec<f64> {
        let points = timeline
            .snapshots
            .iter()
            .filter_map(|at| Some((at.time as f64, at.allocated? as f64)))
            .collect_vec();
        let allocated_by = |time: f64| {
            let after = points.partition_point(|&(other, _)| other <= time);
            match (after.checked_sub(1).map(|before| points[before]), points.get(after)) {
                (Some((from, low)), Some(&(to, high))) => low + (high - low) * (time - from) / (to - from),
                (last, _) => last.map_or(0.0, |(_, bytes)| bytes),
            }
        };
        // Only heaptrack counts them, and its clock is in milliseconds.
        let step = self.length.max(1) as f64 / self.shown.len() as f64;
        let ends =
            (1..=self.shown.len()).map(|column| allocated_by(self.start as f64 + step * column as f64));
        [0.0].into_iter().chain(ends).tuple_windows().map(|(from, to)| (to - from) / step * 1000.0).collect()
    }

    /// The time that lies `step` of `steps` along the axis.
    pub fn time(&self, step: i64, steps: i64) -> i64 {
        self.start.saturating_add(proportion(self.length, step, steps))
    }
}
