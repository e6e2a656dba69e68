//! speedscope's own format, with one sampled profile for each side of the query.

use std::io::{self, Write};

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;

use super::stacks::without_negatives;
use super::{Document, ExportWarning, Job};
use crate::analysis::StackCosts;
use crate::model::{FunctionId, Shape, Unit};
use crate::report::{Streamed, write_json};
use crate::work::Cancelled;

pub struct Speedscope {
    stacks: StackCosts,
    title: String,
    /// The query's profile, then the baseline's.
    names: [String; 2],
}

#[derive(Serialize)]
struct File<'a, S> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    exporter: &'a str,
    name: &'a str,
    shared: Shared<'a>,
    profiles: Vec<Sampled<'a, S>>,
}

#[derive(Serialize)]
struct Shared<'a> {
    frames: Vec<Frame<'a>>,
}

#[derive(Serialize)]
struct Frame<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Sampled<'a, S> {
    r#type: &'a str,
    name: &'a str,
    unit: &'a str,
    start_value: i64,
    end_value: i64,
    samples: S,
    weights: Vec<i64>,
}

pub fn prepare(job: &mut Job) -> Result<Speedscope, Cancelled> {
    let stacks = without_negatives(job)?;
    job.warn_if(stacks.costs.is_comparison(), ExportWarning::BaselineAsProfile);
    let estimated = (stacks.costs.shape == Shape::Estimated).then(|| "estimated".to_owned());
    let name = [job.measure()]
        .into_iter()
        .chain(estimated)
        .chain(job.query.filter_labels())
        .chain(job.zoom_note())
        .join(", ");
    let baseline = job.query.baseline.as_ref().map(|baseline| format!("baseline: {}", baseline.label()));
    Ok(Speedscope { stacks, title: job.title.into(), names: [name, baseline.unwrap_or_default()] })
}

impl Document for Speedscope {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let stacks = &self.stacks;
        let symbols = self.stacks.costs.symbols();
        let listed = self.stacks.with_cost();
        let mut frames = Vec::new();
        let mut numbers = HashMap::<FunctionId, usize>::default();
        for stack in stacks.stacks().leading_to(listed.iter().copied()) {
            let function = stacks.function(stack);
            numbers.entry(function).or_insert_with(|| {
                frames.push(Frame { name: symbols.name(function), file: symbols.file(function) });
                frames.len() - 1
            });
        }
        let sample = |&stack| stacks.functions(stack).map(|function| numbers[&function]).collect_vec();
        let unit = if stacks.costs.unit() == Unit::Count { "none" } else { stacks.costs.unit().name() };
        let profiles = stacks.self_cost.iter().zip(&self.names).map(|(self_cost, name)| {
            let of_side = || listed.iter().filter(|stack| self_cost[stack.index()] != 0);
            let weights: Vec<i64> = of_side().map(|stack| self_cost[stack.index()]).collect();
            let end_value = weights.iter().copied().fold(0, i64::saturating_add);
            let samples = Streamed(Some(of_side().map(sample)).into());
            Sampled { r#type: "sampled", name, unit, start_value: 0, end_value, samples, weights }
        });
        let file = File {
            schema: "https://www.speedscope.app/file-format-schema.json",
            exporter: concat!("proftui@", env!("CARGO_PKG_VERSION")),
            name: &self.title,
            shared: Shared { frames },
            profiles: profiles.collect(),
        };
        write_json(out, &file)
    }
}
