//! `proftui info`: what a file holds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::timeline::summary;
use super::{Report, Style, markdown, snapshot_number, write_json};
use crate::analysis::{LabelCosts, LabelKey, Query, Selection, broken_stacks, unfiltered_total};
use crate::model::{self, Profile, Scope, Shape, Unit};
use crate::text::units::{counted, grouped};
use crate::text::width::{width, wrap};

/// Longer text is wrapped, in cells.
const TEXT_WIDTH: usize = 100;
const MIN_TEXT_WIDTH: usize = 20;
/// Text names so many values of a label.
const LISTED_VALUES: usize = 4;

#[derive(Serialize)]
struct Info<'a> {
    format: &'a str,
    shape: Shape,
    default_metric: &'a str,
    metrics: Vec<Metric<'a>>,
    ratios: Vec<&'a str>,
    snapshot: Option<u64>,
    threads: Vec<Cow<'a, str>>,
    labels: BTreeMap<&'a str, Vec<Value<'a>>>,
    header: serde_json::Map<String, serde_json::Value>,
    notes: Vec<String>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct Metric<'a> {
    name: &'a str,
    unit: Unit,
    total: i64,
}

#[derive(Serialize)]
struct Value<'a> {
    value: Cow<'a, str>,
    total: i64,
}

/// Each key with its values, largest first, before all filters.
fn labels<'a>(profile: &'a Profile, query: &Query) -> BTreeMap<&'a str, Vec<Value<'a>>> {
    let costs = LabelCosts::unfiltered(profile, query);
    let values = |key: &str| {
        let values = costs.values(profile, &LabelKey::Named(key.into()), &Selection::default()).into_iter();
        values.filter_map(|(value, total)| Some(Value { value: value?, total })).collect()
    };
    profile.labels.keys().map(|key| (key, values(key))).collect()
}

pub fn info(out: &mut dyn Write, report: &Report, warnings: &[String]) -> io::Result<()> {
    let Report { profile, query, .. } = *report;
    if report.is_json() {
        let metrics = profile.metric_ids().zip(&profile.metrics).map(|(id, metric)| Metric {
            name: &metric.name,
            unit: metric.unit,
            total: unfiltered_total(profile, query, id),
        });
        let info = Info {
            format: profile.format,
            shape: profile.shape,
            default_metric: &profile.metric(profile.default_metric).name,
            metrics: metrics.collect(),
            ratios: profile.ratios.iter().map(|ratio| ratio.name.as_str()).collect(),
            snapshot: snapshot_number(profile, query),
            threads: profile.labels.threads().collect(),
            labels: labels(profile, query),
            header: profile.facts.iter().map(|(label, text)| (label.clone(), text.as_str().into())).collect(),
            notes: Vec::from_iter(broken_stacks(profile)),
            warnings,
        };
        return write_json(out, &info);
    }
    let mut lines = describe(profile, query);
    if report.style == Style::Markdown {
        let metric = profile.metric(query.metric);
        let total = metric.unit.short(unfiltered_total(profile, query, query.metric));
        let heading =
            report.heading_of(&format!("{}: {total}", super::measure(profile, query)), [], warnings);
        let rows = [("Property".into(), "Value".into())].into_iter().chain(lines);
        let rows =
            rows.map(|(label, text)| vec![markdown::prose(&capitalised(&label)), markdown::prose(&text)]);
        return write!(out, "{heading}{}", markdown::table(&Vec::from_iter(rows), 0));
    }
    lines.extend(warnings.iter().map(|warning| ("Warning".into(), warning.clone())));
    let room = lines.iter().map(|(label, _)| width(label)).max().unwrap_or(0);
    let spare = report.style.columns().map_or(TEXT_WIDTH, |columns| columns.saturating_sub(room + 2));
    for (label, text) in &lines {
        let labels = [capitalised(label)].into_iter().chain(std::iter::repeat(String::new()));
        for (label, line) in labels.zip(wrap(text, spare.clamp(MIN_TEXT_WIDTH, TEXT_WIDTH))) {
            writeln!(out, "{label}{}  {}", " ".repeat(room - width(&label)), line.trim_end())?;
        }
    }
    Ok(())
}

fn capitalised(label: &str) -> String {
    let mut label = label.to_owned();
    if let Some(first) = label.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    label
}

/// All that is worth knowing of a profile but its warnings, as label and text.
pub fn describe(profile: &Profile, query: &Query) -> Vec<(String, String)> {
    let shape = match profile.shape {
        Shape::Exact if !profile.inferred.is_empty() => {
            "stacks with inferred callers: the total of each row is as printed, but its place and its self cost may not be"
        }
        Shape::Exact => "exact: whole stacks",
        Shape::Estimated => "estimated: functions and their callers are exact, but the tree is not",
        Shape::Flat => "flat: functions with no callers",
    };
    let mut lines = vec![("Format", profile.format.to_owned()), ("Shape", shape.to_owned())];
    lines.extend(profile.facts.iter().map(|(label, text)| (label.as_str(), text.clone())));
    let snapshot = profile.snapshot(query.selection.snapshot).map(|snapshot| snapshot.number);
    for (id, metric) in profile.metric_ids().zip(&profile.metrics) {
        let total = metric.unit.exact(unfiltered_total(profile, query, id));
        let snapshot = snapshot.filter(|_| metric.scope == Scope::Snapshot);
        let when = snapshot.map(|number| format!(" in snapshot {number}"));
        let default =
            if id == profile.default_metric && profile.metrics.len() > 1 { " (default)" } else { "" };
        lines.push(("Metric", format!("{}: {total}{}{default}", metric.name, when.unwrap_or_default())));
    }
    lines.extend(profile.ratios.iter().map(|ratio| ("Ratio", format!("{} (does not add up)", ratio.name))));
    lines.extend(profile.timeline.as_ref().map(|timeline| ("Timeline", summary(timeline))));
    let span = profile.time_span.map(|(from, to)| to.saturating_sub(from));
    lines.extend(span.map(|span| ("Time span", Unit::Nanoseconds.short(span))));
    for (key, values) in labels(profile, query) {
        let model::Metric { name, unit, .. } = profile.metric(query.metric);
        let count = counted(values.len(), "value");
        let values = Vec::from_iter(values.into_iter().filter(|value| value.total != 0));
        if values.is_empty() {
            lines.push(("Label", format!("{key}: {count}, with no cost in `{name}`")));
            continue;
        }
        let largest =
            values.iter().take(LISTED_VALUES).map(|it| format!("{} ({})", it.value, unit.short(it.total)));
        let more = (values.len() > LISTED_VALUES)
            .then(|| format!("and {} more", grouped((values.len() - LISTED_VALUES) as i64)));
        lines.push(("Label", format!("{key}: {}", largest.chain(more).join(", "))));
    }
    let functions = counted(profile.symbols.function_count(), "function");
    lines.push(("Size", format!("{functions}, {}", counted(profile.stacks.count() - 1, "node"))));
    lines.extend(broken_stacks(profile).map(|advice| ("Stacks", advice)));
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}
