//! Cost over time, in the columns of a chart.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

use super::aggregate::SampleFilter;
use super::transformed::Transformed;
use super::{Answer, HUES, Selection, Share, TimeRange};
use crate::model::{Extent, FunctionId, Kind, Metric, MetricId, Profile, Span, StackId};

/// As many functions as a legend has room for.
const FUNCTIONS: usize = 6;
/// Where one package has this share of the self cost, its functions say more than packages do.
const ONE_PACKAGE: f64 = 0.8;

/// What the cost is divided into, by the code that was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bands {
    /// The [`super::Packages::largest`].
    Packages,
    /// The [`Activity::functions`].
    Functions,
}

impl Bands {
    pub fn best_for(answer: &Answer) -> Bands {
        let shares =
            answer.packages.largest().iter().map(|it| answer.function_costs.share(it.self_cost.or_zero()));
        let largest = shares.map(Share::fraction).reduce(f64::max);
        if largest.is_none_or(|share| share >= ONE_PACKAGE) { Bands::Functions } else { Bands::Packages }
    }

    pub fn other(self) -> Bands {
        if self == Bands::Packages { Bands::Functions } else { Bands::Packages }
    }
}

/// The whole run, after the transforms and for the chosen labels.
#[derive(Debug)]
pub struct Activity {
    pub bands: Bands,
    /// Those with the largest self costs, if the bands are functions.
    pub functions: Vec<FunctionId>,
    /// The functions whose share is wanted.
    pub marked: Vec<FunctionId>,
    /// When each column starts, and when the last ends.
    boundaries: Vec<i64>,
    columns: Vec<Column>,
    piece_length: i64,
    metric: Arc<Metric>,
}

/// Sums as the samples hold them.
#[derive(Clone, Copy, Debug, Default)]
struct Column {
    /// The last band is for all other code.
    bands: [i64; HUES + 1],
    /// Of the stacks that have a marked function.
    marked: i64,
}

/// What a stack's cost counts for: its band, and whether it is marked.
type Class = (u8, bool);

impl Answer {
    /// The work of spreading the costs over `columns`, to be run on any thread. `marked` is in order.
    pub fn activity(
        &self,
        bands: Bands,
        marked: Vec<FunctionId>,
        columns: usize,
    ) -> impl FnOnce() -> Activity + Send + use<> {
        let profile = Arc::clone(&self.profile);
        let costs = Arc::clone(&self.function_costs);
        let table = Arc::clone(&self.functions);
        let packages = Arc::clone(&self.packages);
        let selection = Selection { time: None, ..self.query.selection.clone() };
        let run = TimeRange { from: 0, to: self.overview.length };
        let columns = columns.max(1);
        move || {
            let rows = table.rows.iter().filter(|row| {
                bands == Bands::Functions
                    && row.cost.new.self_cost.or_zero() > 0
                    && table.symbols.kind(row.function) != Kind::Pruned
            });
            let largest = rows.k_largest_by_key(FUNCTIONS, |row| row.cost.new.self_cost.or_zero());
            let functions = largest.map(|row| row.function).collect_vec();
            let arena = &costs.transformed.arena;
            let classes = arena.push_down((HUES as u8, false), |(_, is_marked), stack| {
                let function = arena.function(stack);
                let band = match bands {
                    Bands::Packages => packages.known_rank(function),
                    Bands::Functions => functions.iter().position(|&large| large == function),
                };
                (band.unwrap_or(HUES) as u8, is_marked || marked.binary_search(&function).is_ok())
            });
            let mut activity = Activity {
                bands,
                functions,
                marked,
                boundaries: (0..=columns).map(|column| run.boundary(column, columns)).collect(),
                columns: vec![Column::default(); columns],
                piece_length: profile.piece_length,
                metric: Arc::clone(&costs.columns[0].metric),
            };
            let filter = SampleFilter::new(&profile, &selection);
            activity.fill(&profile, &costs.transformed, &filter, costs.columns[0].id, &classes);
            activity
        }
    }
}

impl Activity {
    fn fill(
        &mut self,
        profile: &Profile,
        transformed: &Transformed,
        filter: &SampleFilter,
        metric: MetricId,
        classes: &[Class],
    ) {
        let origin = profile.time_span.map_or(0, |(start, _)| start);
        let from_origin = |time: i64| time.saturating_sub(origin);
        for (row, stack, cost) in filter.samples(transformed, metric) {
            let Some(time) = transformed.samples.time(row).map(from_origin) else { continue };
            match self.metric.extent {
                Extent::Moment => self.add(self.column_at(time), classes[stack.index()], cost),
                Extent::Duration | Extent::Wait => {
                    self.spread(time, time.saturating_add(cost), classes[stack.index()], 1)
                }
            }
        }
        let parts = self.metric.parts;
        let lanes =
            profile.spans.lanes.iter().filter(|it| it.metric == Some(metric) && filter.has_labels(it.labels));
        for lane in lanes {
            let class = |stack: StackId| {
                Some(classes[transformed.leaf(lane.sample(stack, &transformed.samples)?)?.index()])
            };
            for &Span { start, end, stack, .. } in lane.levels.iter().flatten() {
                // A span's time is not its caller's own.
                for (stack, factor) in [(stack, parts), (profile.stacks.parent(stack), -parts)] {
                    if let Some(class) = class(stack) {
                        self.spread(from_origin(start), from_origin(end), class, factor);
                    }
                }
            }
        }
    }

    /// What comes before the start is in the first column.
    fn column_at(&self, time: i64) -> usize {
        self.boundaries[1..self.columns.len()].partition_point(|&start| start <= time)
    }

    fn add(&mut self, column: usize, (band, is_marked): Class, cost: i64) {
        let column = &mut self.columns[column];
        column.bands[usize::from(band)] += cost;
        column.marked += cost * i64::from(is_marked);
    }

    /// Gives each column its part of the time from `start` to `end`, times `factor`.
    fn spread(&mut self, mut start: i64, end: i64, class: Class, factor: i64) {
        let mut column = self.column_at(start);
        while start < end {
            let until =
                if column + 1 < self.columns.len() { self.boundaries[column + 1].min(end) } else { end };
            self.add(column, class, until.saturating_sub(start).saturating_mul(factor));
            start = until;
            column += 1;
        }
    }

    /// The column in which the piece that covers this one starts. It is the same, unless a server was polled.
    pub fn start_of_piece(&self, column: usize) -> usize {
        let covers = |&start: &usize| self.boundaries[column] - self.boundaries[start] <= self.piece_length;
        (0..=column).rev().take_while(covers).find(|&start| self.cost(start..=start) != 0).unwrap_or(column)
    }

    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    /// The time that these columns cover.
    pub fn range(&self, columns: RangeInclusive<usize>) -> TimeRange {
        let boundary = |column: usize| self.boundaries[column.min(self.columns.len())];
        TimeRange { from: boundary(*columns.start()), to: boundary(columns.end() + 1) }
    }

    pub fn cost(&self, columns: RangeInclusive<usize>) -> i64 {
        self.sum(columns, |column| column.bands.iter().sum())
    }

    /// The part of that which is in the stacks of the marked functions.
    pub fn marked_share(&self, columns: RangeInclusive<usize>) -> Share {
        Share { part: self.sum(columns.clone(), |column| column.marked), whole: self.cost(columns) }
    }

    /// A column's cost in each band, and at [`HUES`] in all other code.
    pub fn by_band(&self, column: usize) -> impl Iterator<Item = f64> {
        self.columns[column].bands.iter().map(|&sum| sum as f64 / self.metric.parts as f64)
    }

    fn sum(&self, columns: RangeInclusive<usize>, part: impl Fn(&Column) -> i64) -> i64 {
        self.metric.settle(columns.filter_map(|column| self.columns.get(column)).map(part).sum())
    }
}
