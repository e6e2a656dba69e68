//! Some spans of the chart, one inside the other.

use itertools::Itertools;

use super::label::Entry;
use super::table::Table;
use super::{Label, Report};
use crate::analysis::Costs;
use crate::analysis::chart::{Chart, SpanId};
use crate::model::Unit;
use crate::text::units::moment;

/// `spans` are of one lane, outermost first.
pub fn span_table(report: &Report, costs: &Costs, chart: &Chart, spans: &[SpanId]) -> String {
    let mut table = Table::new(costs.symbols(), ["Start", "Duration", "Self"], "Span");
    let step = spans.last().map_or(0, |&span| chart.time(span).length() / 10);
    for (level, &span) in spans.iter().enumerate() {
        let time = chart.time(span);
        let [duration, self_time] =
            [time.length(), chart.self_time(span)].map(|it| Unit::Nanoseconds.short(it));
        let label = chart.function(span).map_or(Label::Text("no stack".into()), Label::from);
        table.row([moment(time.from, step), duration, self_time], Entry { label, level, inferred: false });
    }
    let lane = spans.first().map(|span| &chart.lanes[span.lane]);
    let arguments = spans.iter().filter_map(|&span| {
        let text = chart.arguments(span).map(|(name, value)| format!("{name}={value}")).join(", ");
        let name = costs.symbols().short_name(chart.function(span)?);
        (!text.is_empty()).then(|| format!("Arguments of {name}: {text}"))
    });
    let sampling = chart.sampling.filter(|_| lane.is_some_and(|lane| lane.kind.is_none()));
    let thread = lane.map(|lane| format!("Thread: {}", lane.thread));
    let notes = thread.into_iter().chain(arguments).chain(sampling.map(|it| format!("The spans are {it}.")));
    report.heading(costs, "in time order") + &table.text(report.style) + &report.notes(notes)
}
