//! The reports of `go tool pprof`. gperftools' pprof and jeprof print the first of them too, under `Total: 4.8 MB`.
//!
//! ```text
//! Type: cpu
//! Showing nodes accounting for 30ms, 27.27% of 110ms total
//!       flat  flat%   sum%        cum   cum%
//!       20ms 18.18% 18.18%       30ms 27.27%  main.weigh                    -top
//! ----------------------------------------------------------+-------------
//!                                               30ms   100% |   main.ship   -tree and -peek
//!       20ms 18.18% 18.18%       30ms 27.27%                | main.weigh
//! ```
//!
//! `-traces` has the same header, above stacks that [`traces`] reads.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use memchr::memmem;

use super::row::{Node, Value, edge, frame_info, value};
use super::traces::{self, TRACE_RULE, is_trace_rule};
use crate::formats::Confidence;
use crate::formats::shared::grammar::matched;
use crate::formats::shared::printed::{check_name_uses, each_row, no_rows, warn_of_another_report};
use crate::formats::shared::tally::Tally;
use crate::input::Pasted;
use crate::model::ErrorKind::Unsupported;
use crate::model::WarningKind::Inferred;
use crate::model::{Bound, Builder, Error, FunctionId, Result, Shape, Unit};

const SUMMARY: &str = "Showing nodes accounting for ";
const FACTS: [&str; 4] = ["File", "Build ID", "Time", "Duration"];
const FILTERS: [&str; 5] = ["focus=", "ignore=", "hide=", "show=", "tagfocus="];

pub type Line<'a> = (u64, &'a str);

pub fn detect(text: &Pasted) -> Confidence {
    let has_node = || text.text().contains('%') && text.lines().any(|(_, line)| Node::parse(line).is_some());
    let has_traces = || text.lines().any(|(_, line)| is_trace_rule(line));
    let has_joined_traces =
        || text.text().contains(&format!(" {TRACE_RULE}")) && text.text().contains("Type: ");
    if text.text().contains(SUMMARY) || has_traces() || has_joined_traces() {
        Confidence::Table
    } else {
        Confidence::Row.when(has_node())
    }
}

/// Whether the report was made with `-addresses`. Its rows look like frames of `perf script`, so it must be
/// recognised before any clean-up.
pub fn has_addresses(head: &[u8]) -> bool {
    let holds = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    holds(SUMMARY) && holds("%  0000") || holds(&format!("\n{TRACE_RULE}")) && holds("   0000")
}

fn is_title(line: &str) -> bool {
    line.trim_ascii_start().starts_with("flat ") && line.contains("flat%")
}

pub fn parse(text: &Pasted, builder: &mut Builder) -> Result<()> {
    let lines = text.lines().collect_vec();
    let start = lines
        .iter()
        .position(|(_, line)| is_trace_rule(line) || Node::parse(line).is_some() || edge(line).is_some());
    let (header, body) = lines.split_at(start.ok_or_else(|| without_rows(text))?);
    let starts_report = |line: &str| {
        let line = line.trim_ascii_start();
        is_title(line)
            || ["File: ", "Type: ", "Total: ", "(pprof) ", SUMMARY]
                .iter()
                .any(|start| line.starts_with(start))
    };
    let (body, later) =
        body.split_at(body.iter().position(|(_, line)| starts_report(line)).unwrap_or(body.len()));
    if later.iter().any(|(_, line)| is_trace_rule(line) || Node::parse(line).is_some()) {
        warn_of_another_report(builder, later[0].0);
    }
    let header = Header::read(header, builder);
    let added = if is_trace_rule(body[0].1) {
        traces::add(&header, body, builder)
    } else {
        let entries = entries(body, builder);
        let uses = |entry: &Entry| Some((entry.node?.label.len(), entry.callers.len() + entry.callees.len()));
        check_name_uses(entries.iter().filter_map(uses), builder)?;
        add_nodes(&header, &entries, builder)
    };
    added.ok_or_else(|| without_rows(text))
}

fn without_rows(text: &Pasted) -> Error {
    if ["digraph ", "<svg"].iter().any(|start| text.text().contains(start)) {
        let advice = "open the profile itself, or print it with `go tool pprof -traces FILE`";
        return Error::new(Unsupported(
            "a graph that pprof drew, which proftui does not read".into(),
            advice.into(),
        ));
    }
    let heading = if text.text().contains(SUMMARY) { SUMMARY } else { TRACE_RULE };
    no_rows(text, heading, "this report of pprof", "rows such as `20ms 18.18% 18.18% 30ms 27.27% main.f`")
}

#[derive(Default)]
pub struct Header<'a> {
    pub metric: Option<&'a str>,
    pub total: Option<Value<'a>>,
    /// The unit of the values that have none.
    bare_suffix: &'a str,
}

impl<'a> Header<'a> {
    fn read(lines: &[Line<'a>], builder: &mut Builder) -> Self {
        let mut header = Header::default();
        for line in lines.iter().map(|(_, line)| line.trim_ascii()) {
            let after = |mark: &str| Some(line.split_once(mark)?.1);
            let summed = after(SUMMARY).and(after("% of ")).or(after("Total samples = "));
            header.total = summed.and_then(|rest| matched(value, rest)).or(header.total);
            match line.split_once(": ") {
                Some(("Type", metric)) => header.metric = Some(metric),
                Some(("Total", total)) => {
                    header.total = matched(value, total);
                    header.bare_suffix =
                        total.rsplit(' ').next().filter(|it| Value::unit(it).is_some()).unwrap_or("");
                    header.metric = (header.bare_suffix == "objects").then_some("objects");
                }
                Some((label, text)) if FACTS.contains(&label) => builder.fact(label, text),
                _ if FILTERS.iter().any(|filter| line.starts_with(filter)) => {
                    builder.fact("pprof's filter", line);
                }
                _ => {}
            }
        }
        header
    }

    /// Makes the report's metric. Also returns the factor for [`Value::cost`].
    pub fn metric(&self, values: impl Iterator<Item = Value<'a>>, builder: &mut Builder) -> (Tally, i64) {
        let (mut unit, factor) = Value::unit(self.bare_suffix).unwrap_or((Unit::Count, 1));
        let mut resolution = 0;
        for value in values.chain(self.total) {
            unit = value.own_unit().map_or(unit, |(unit, _)| unit);
            resolution = resolution.max(value.resolution(factor));
        }
        let name = self.metric.unwrap_or(match unit {
            Unit::Nanoseconds => "time",
            Unit::Bytes => "bytes",
            Unit::Count => "samples",
        });
        let metric = builder.metric(name, unit);
        builder.metric_mut(metric).resolution = resolution;
        (Tally::new(metric), factor)
    }
}

/// A function, and the calls that are listed around it.
#[derive(Default)]
struct Entry<'a> {
    callers: Vec<(Value<'a>, &'a str)>,
    node: Option<Node<'a>>,
    callees: Vec<(Value<'a>, &'a str)>,
}

fn entries<'a>(body: &[Line<'a>], builder: &mut Builder) -> Vec<Entry<'a>> {
    let mut entries = vec![Entry::default()];
    each_row(body.iter().copied(), builder, "a row of pprof", |_, line| {
        let entry = entries.last_mut()?;
        match (Node::parse(line), entry.node) {
            _ if line.trim_ascii_start().starts_with("-----") => entries.push(Entry::default()),
            (Some(node), None) => entry.node = Some(node),
            (node @ Some(_), Some(_)) => entries.push(Entry { node, ..Entry::default() }),
            (None, None) => entry.callers.push(edge(line)?),
            (None, Some(_)) => entry.callees.push(edge(line)?),
        }
        Some(())
    });
    entries
}

/// Adds the functions of `-top`, `-tree` or `-peek`, and their calls. `None` if there are none.
fn add_nodes(header: &Header, entries: &[Entry], builder: &mut Builder) -> Option<()> {
    let nodes = entries.iter().filter_map(|entry| entry.node).collect_vec();
    let widest = nodes.iter().max_by(|a, b| a.cum_share.total_cmp(&b.cum_share))?;
    let has_lost_unit = header.total.is_none() && nodes.iter().any(|node| node.cum.is_bare_fraction());
    let with_unit = Header { bare_suffix: "MB", ..*header };
    let header = if has_lost_unit { &with_unit } else { header };
    if has_lost_unit {
        let message = "the `Total:` line is missing, so the figures were taken for megabytes, which gperftools and \
                       jeprof print by default";
        builder.warn(None, Inferred(message.into()));
    }
    let (mut tally, factor) = header.metric(nodes.iter().flat_map(|node| [node.flat, node.cum]), builder);
    let metric = tally.metric;
    let mut totals = HashMap::<FunctionId, i64>::default();
    for node in &nodes {
        let info = frame_info(node.label);
        let frame = builder.frame(info);
        let stack = builder.stack([frame]);
        tally.add(builder, stack, node.flat.cost(factor));
        // The rows of a function's lines may share stacks, and the smaller ones may be dropped.
        let function = builder.symbols().function_of(frame);
        if info.line > 0 || totals.contains_key(&function) {
            builder.bound_total(function, Bound::Lower);
        }
        let total = totals.entry(function).or_insert(i64::MIN);
        *total = node.cum.cost(factor).max(*total);
    }
    for (function, total) in totals {
        builder.state_total(function, metric, total);
    }
    add_calls(entries, factor, builder);

    let total = header.total.map(|total| total.cost(factor)).unwrap_or_else(|| {
        let message = "the line with the total is missing, so it was worked out from the percentages";
        builder.warn(None, Inferred(message.into()));
        let implied = widest.cum.cost(factor) as f64 / widest.cum_share;
        if widest.cum_share > 0.0 { (implied.abs() as i64).max(tally.sum) } else { tally.sum }
    });
    if nodes.iter().any(|node| node.flat.cost(factor).min(node.cum.cost(factor)) < 0) {
        mark_as_difference(tally, Some(total), builder);
    } else {
        tally.finish(builder, total);
    }
    Some(())
}

/// Under `-diff_base`, costs have both signs, and the stated total is the baseline's.
pub fn mark_as_difference(tally: Tally, total: Option<i64>, builder: &mut Builder) {
    let metric = builder.metric_mut(tally.metric);
    metric.resolution = 0;
    metric.share_of = total;
    builder.allow_negative_totals();
}

/// Adds each call once, though it may be listed at both its ends.
fn add_calls(entries: &[Entry], factor: i64, builder: &mut Builder) {
    let mut listed = HashSet::default();
    for Entry { callers, node, callees } in entries {
        let Some(node) = node else { continue };
        let entering = callers.iter().map(|&(value, caller)| (value, [caller, node.label]));
        for (value, ends) in
            entering.chain(callees.iter().map(|&(value, callee)| (value, [node.label, callee])))
        {
            if listed.insert(ends) {
                let frames = ends.map(|label| builder.frame(frame_info(label)));
                let [caller, callee] = frames.map(|frame| builder.symbols().function_of(frame));
                builder.call(caller, callee, None, &[value.cost(factor)]);
            }
        }
    }
    builder.set_shape(if listed.is_empty() { Shape::Flat } else { Shape::Estimated });
}
