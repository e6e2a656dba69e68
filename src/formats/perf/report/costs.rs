//! From tables to a profile.
//!
//! Without `Children`, each graph divides its row into whole stacks. With it, one sample is in many graphs. In caller
//! order the whole stacks of the self costs are among them, unless too many were too small to be printed. Otherwise
//! only the calls next to each row's function are taken, and the tree is estimated.

use foldhash::HashSet;
use itertools::Itertools;

use super::super::unit_of;
use super::columns::{Column, Row};
use super::excerpt::{Callee, callees};
use super::graph::frame_info;
use super::layout::{DIGIT, Layout, is_own, total_share};
use super::paths::{FINE, Path, Stack, own_stacks, paths};
use super::shape::{is_excerpt, shape};
use super::table::Table;
use crate::formats::shared::printed::check_name_uses;
use crate::formats::shared::tally::Tally;
use crate::model::WarningKind::{Incomplete, Inferred};
use crate::model::{
    Bound, Budget, Builder, FrameId, FrameInfo, FunctionId, Limit, Result, Rounded, Shape, Unit, slot_at,
};
use crate::text::decimal::proportion;

/// A branch that is printed once stands in the stack of each branch after it.
const FRAMES: &Limit = &Limit::count("its graphs expand to more than", 4_000_000, "frames").per_byte(4);

/// A metric of one table.
struct Measure {
    tally: Tally,
    /// Its place in each cell of a group.
    event: usize,
    cost: fn(&Row, usize, i64) -> Option<i64>,
    total: i64,
    /// `Children` is a share of it.
    has_totals: bool,
}

impl Measure {
    fn of_share(&self, share: i64) -> i64 {
        proportion(self.total, share, Rounded::WHOLE_SHARE)
    }

    fn of_weight(&self, weight: i64) -> i64 {
        proportion(self.total, weight, Rounded::WHOLE_SHARE * FINE)
    }
}

pub fn add(tables: &[Table], builder: &mut Builder) -> Result<()> {
    let rows = || tables.iter().flat_map(|table| &table.rows);
    let frames = Budget::new(FRAMES, builder.budget().earned());
    rows().try_for_each(|row| frames.spend(in_all_paths(row, |_| 1)))?;
    let uses = |row: &Row| [(in_all_paths(row, str::len), 1), (row.name.len(), row.graph.branches.len())];
    check_name_uses(rows().flat_map(uses), builder)?;
    let layout = Layout::of(tables);
    let shape = shape(tables, layout, builder);
    builder.set_shape(shape);
    for (position, table) in tables.iter().enumerate() {
        let mut measures = measures(table, position == 0, builder);
        let mut listed = HashSet::default();
        let is_excerpt = shape == Shape::Estimated && is_excerpt(table, layout);
        let frames = table.rows.iter().map(|row| builder.frame(row.frame_info())).collect_vec();
        for (row, &frame) in table.rows.iter().zip(&frames) {
            let paths = if shape == Shape::Flat {
                Vec::new()
            } else {
                paths(row, layout, table.count_unit.unwrap_or(1))
            };
            let reading = Reading { row, frame, layout };
            let stacks =
                if shape == Shape::Exact { own_stacks(row, layout, &paths) } else { vec![(vec![None], 1)] };
            reading.add_self_costs(&stacks, shape, &mut measures, builder);
            if shape == Shape::Estimated && !is_excerpt {
                reading.add_calls(&paths, &measures, builder);
            }
            let function = builder.symbols().function_of(frame);
            for measure in measures.iter().filter(|measure| measure.has_totals && shape != Shape::Exact) {
                let total = row.children.get(measure.event).map_or(0, |&share| measure.of_share(share));
                // The two columns are rounded apart, and a period is not rounded at all.
                let own = (measure.cost)(row, measure.event, measure.total).unwrap_or(0);
                let is_all_own = row.children.get(measure.event) == row.self_shares.get(measure.event);
                let total = if is_all_own { own } else { total.max(own) };
                builder.state_total(function, measure.tally.metric, total);
            }
            // perf prints no arguments, so overloads are one function here, and one may call another.
            if !row.children.is_empty() && shape != Shape::Exact && !listed.insert((function, row.command)) {
                builder.bound_total(function, Bound::Upper);
            }
            builder.check()?;
        }
        if is_excerpt {
            add_callees(table, &frames, layout, &mut measures, builder)?;
        }
        for measure in measures {
            measure.tally.finish(builder, measure.total);
        }
    }
    Ok(())
}

/// Adds the calls of an excerpt, and the functions that have no row in it.
fn add_callees(
    table: &Table,
    frames: &[FrameId],
    layout: Layout,
    measures: &mut [Measure],
    builder: &mut Builder,
) -> Result<()> {
    for ((command, function), callee) in callees(table, frames, layout, builder) {
        let Callee { frame, has_row, total, rest, calls } = callee;
        calls.into_iter().for_each(|(to, weight)| add_call(function, to, weight, measures, builder));
        if let Some(measure) = measures.first_mut().filter(|_| !has_row) {
            let cost = measure.of_weight(rest).min(measure.total.saturating_sub(measure.tally.sum)).max(0);
            let stack = builder.stack([frame]);
            let thread = builder.thread(command);
            let row = builder.sample(stack, thread, None);
            builder.add(row, measure.tally.metric, cost);
            measure.tally.count(cost);
            builder.state_total(function, measure.tally.metric, measure.of_weight(total));
            builder.bound_total(function, Bound::Lower);
        }
        builder.check()?;
    }
    // A function has a row for each thread, and the later ones may be cut off.
    for (_, &frame) in
        table.rows.iter().zip(frames).filter(|(row, _)| total_share(row) < Rounded::WHOLE_SHARE)
    {
        builder.bound_total(builder.symbols().function_of(frame), Bound::Lower);
    }
    measures.iter().for_each(|measure| builder.metric_mut(measure.tally.metric).is_self_inferred = true);
    let message = "rows are missing, so totals are lower bounds; a function without a row is taken from the graphs of \
                   others, with what its callees leave as its self cost";
    builder.warn(None, Inferred(message.into()));
    builder.set_partial();
    Ok(())
}

/// The graphs of a group are those of its first event.
fn add_call(
    caller: FunctionId,
    callee: FunctionId,
    weight: i64,
    measures: &[Measure],
    builder: &mut Builder,
) {
    let mut costs = Vec::new();
    for measure in measures.iter().filter(|measure| measure.event == 0) {
        *slot_at(&mut costs, measure.tally.metric.index()) = measure.of_weight(weight);
    }
    builder.call(caller, callee, None, &costs);
}

/// The sum of the sizes of a graph's frames, with each counted again for every branch that follows it.
fn in_all_paths(row: &Row, size: fn(&str) -> usize) -> usize {
    let mut sizes = Vec::<usize>::new();
    for branch in &row.graph.branches {
        let own: usize = branch.frames.iter().map(|label| size(label)).sum();
        sizes.push(branch.parent.map_or(0, |at| sizes[at]) + own);
    }
    sizes.into_iter().sum()
}

/// A metric for each event and, if there is a `Samples` column, another for its samples.
fn measures(table: &Table, is_first: bool, builder: &mut Builder) -> Vec<Measure> {
    let has = |column| table.columns.has(column);
    let sum = |event, cells: for<'r> fn(&'r Row) -> &'r [i64]| {
        table
            .rows
            .iter()
            .filter_map(|row| cells(row).get(event))
            .fold(0i64, |sum, &cell| sum.saturating_add(cell))
    };
    let mut measures = Vec::new();
    for event in (0..table.event_columns()).filter(|_| has(Column::SelfShare) || has(Column::Period)) {
        let name = table.events.get(event).copied();
        // The event count of a group is the sum over its members.
        let count = table.event_count.filter(|_| table.events.len() <= 1);
        let count = count.or(has(Column::Period).then(|| sum(event, |row| &row.periods)));
        let metric = match count {
            Some(_) => builder.metric(name.unwrap_or("events"), unit_of(name.unwrap_or_default())),
            None => {
                let name = name.unwrap_or("Overhead");
                let message =
                    format!("the event count is missing, so `{name}` is in parts per million of the whole");
                builder.warn(None, Incomplete(message.into()));
                builder.metric(&format!("{name} (ppm)"), Unit::Count)
            }
        };
        let total = count.unwrap_or(Rounded::WHOLE_SHARE);
        if !has(Column::Period) {
            builder.metric_mut(metric).resolution = proportion(total, DIGIT, Rounded::WHOLE_SHARE) + 1;
        }
        let cost = |row: &Row, event: usize, total| {
            let by_share = || Some(proportion(total, *row.self_shares.get(event)?, Rounded::WHOLE_SHARE));
            row.periods.get(event).copied().or_else(by_share)
        };
        measures.push(Measure {
            tally: Tally::new(metric),
            event,
            cost,
            total,
            has_totals: has(Column::Children),
        });
    }
    for event in (0..table.event_columns()).filter(|_| has(Column::Samples)) {
        let name =
            table.events.get(event).filter(|_| !is_first || event > 0).map(|name| format!("{name} samples"));
        let tally = Tally::new(builder.metric(name.as_deref().unwrap_or("samples"), Unit::Count));
        let exact = table.samples.filter(|&(_, unit)| unit == 1 && table.events.len() == 1);
        let total = exact.map_or(sum(event, |row| &row.samples), |(count, _)| count);
        let cost = |row: &Row, event: usize, _| row.samples.get(event).copied();
        measures.push(Measure { tally, event, cost, total, has_totals: false });
    }
    measures
}

/// A row that is being added to the profile, with the frame of its function.
struct Reading<'a, 'b> {
    row: &'b Row<'a>,
    frame: FrameId,
    layout: Layout,
}

impl Reading<'_, '_> {
    fn add_self_costs(
        &self,
        stacks: &[(Stack, i64)],
        shape: Shape,
        measures: &mut [Measure],
        builder: &mut Builder,
    ) {
        let thread = builder.thread(self.row.command);
        let sample = |stack: &Stack, builder: &mut Builder| {
            let frames =
                stack.iter().map(|info| info.map_or(self.frame, |info| builder.frame(info))).collect_vec();
            let stack = builder.stack(frames);
            builder.sample(stack, thread, None)
        };
        let all_weights: i64 = stacks.iter().map(|(_, weight)| weight).sum();
        // The graphs of a group are those of its first event.
        let without_callers = [(vec![Some(FrameInfo::PRUNED), None], all_weights)];
        for measure in measures {
            let cost = (measure.cost)(self.row, measure.event, measure.total).unwrap_or(0);
            measure.tally.count(cost);
            let stacks = if measure.event > 0 && shape == Shape::Exact { &without_callers } else { stacks };
            let mut weight_so_far = 0;
            let mut cost_so_far = 0;
            for (stack, weight) in stacks.iter().filter(|_| cost != 0) {
                weight_so_far += weight;
                let part = proportion(cost, weight_so_far, all_weights) - cost_so_far;
                cost_so_far += part;
                let row = sample(stack, builder);
                builder.add(row, measure.tally.metric, part);
            }
        }
    }

    /// Adds the calls of the row's function in caller order, and those to it in callee order.
    fn add_calls(&self, paths: &[Path], measures: &[Measure], builder: &mut Builder) {
        let Reading { row, layout, frame } = *self;
        let own = builder.symbols().function_of(frame);
        let has_mostly_callees =
            row.self_shares.first().is_some_and(|own| own.saturating_mul(2) < total_share(row));
        let has_own_root = || paths.iter().any(|path| is_own(row, path.labels(row).first()));
        let is_omitted = layout.omits_first_frame
            && !row.graph.is_list
            && (!layout.is_caller_order || has_mostly_callees && !has_own_root());
        for path in paths {
            let labels = path.labels(row);
            let next = if is_omitted {
                labels.first()
            } else {
                labels.get(1).filter(|_| is_own(row, labels.first()))
            };
            let Some(next) = next else { continue };
            let other = builder.frame(frame_info(next));
            let other = builder.symbols().function_of(other);
            let (caller, callee) = if layout.is_caller_order { (own, other) } else { (other, own) };
            add_call(caller, callee, path.weight, measures, builder);
        }
    }
}
