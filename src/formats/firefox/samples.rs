//! From a thread's sample tables to costs.

use super::frames::damaged;
use super::tables::{Meta, SampleTable, Tables, WeightType};
use crate::formats::shared::json::{self, MICROSECOND, MILLISECOND, Number, overflow};
use crate::formats::shared::threads::labels;
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, LabelsId, MetricId, Result, SampleId, StackId, Unit};

/// One thread, with the stack of each row of its stack table.
#[derive(Debug)]
pub struct Thread<'a> {
    pub tables: &'a Tables<'a>,
    pub stacks: &'a [StackId],
    pub meta: &'a Meta<'a>,
}

impl Thread<'_> {
    pub fn add_to(&self, builder: &mut Builder) -> Result<()> {
        let Tables { samples, js_allocations, native_allocations, .. } = self.tables;
        let [samples, js, native] = [samples, js_allocations, native_allocations]
            .map(|table| table.as_ref().filter(|table| table.stack.rows() > 0));
        if let Some(table) = samples {
            let rows = self.rows(table, builder)?;
            self.add_weights(table, &rows, builder)?;
            self.add_cpu(table, &rows, builder)?;
        }
        for (table, kind) in [(js, "JS"), (native, "native")] {
            if let Some(table) = table {
                add_allocations(table, kind, &self.rows(table, builder)?, builder)?;
            }
        }
        Ok(())
    }

    fn id(&self, builder: &mut Builder) -> LabelsId {
        let Tables { process_name, name, pid, tid, .. } = self.tables;
        labels(builder, process_name, name, &pid.text(), &tid.text())
    }

    /// A row for each sample of the table.
    fn rows(&self, table: &SampleTable, builder: &mut Builder) -> Result<Vec<SampleId>> {
        let thread = self.id(builder);
        let times = self.times(table)?;
        let count = table.stack.rows();
        let lengths = [times.as_ref().map(Vec::len), table.weight.as_ref().map(Vec::len)];
        if lengths.into_iter().flatten().any(|length| length != count) {
            return Err(damaged("the columns of a thread's samples differ in length"));
        }
        let row = |at: usize| {
            let stack = table.stack.get(at).map_or(Some(&StackId::ROOT), |stack| self.stacks.get(stack));
            let stack = stack.ok_or_else(|| damaged("a sample's stack is not in `stackTable`"))?;
            Ok(builder.sample(*stack, thread, times.as_ref().map(|times| times[at])))
        };
        (0..count).map(row).collect()
    }

    /// In nanoseconds. A profile of sizes has offsets into a file in their place, which are left out.
    fn times(&self, table: &SampleTable) -> Result<Option<Vec<i64>>> {
        let times = match (&table.time, &table.time_deltas) {
            _ if self.meta.sample_units.as_ref().is_some_and(|units| &*units.time == "bytes") => None,
            (Some(times), _) => Some(times.iter().map(|time| time.times(MILLISECOND)).collect()),
            (None, deltas) => deltas.as_ref().map(|deltas| json::running_sums(0, deltas, MILLISECOND)),
        };
        times.transpose()
    }

    fn add_weights(&self, table: &SampleTable, rows: &[SampleId], builder: &mut Builder) -> Result<()> {
        let (name, unit, factor) = match table.weight_type.unwrap_or(WeightType::Samples) {
            WeightType::Samples => ("samples", Unit::Count, 1),
            WeightType::TracingMs => ("time", Unit::Nanoseconds, MILLISECOND),
            WeightType::Bytes => ("bytes", Unit::Bytes, 1),
        };
        let weights = table.weight.iter().flatten().copied().chain(std::iter::repeat(Number::Whole(1)));
        add_column(builder.metric(name, unit), factor, rows, weights, builder)
    }

    /// Adds the CPU that the thread used between each sample and the one before.
    fn add_cpu(&self, table: &SampleTable, rows: &[SampleId], builder: &mut Builder) -> Result<()> {
        let deltas = table.cpu.iter().flatten().map(|delta| delta.unwrap_or(Number::Whole(0)));
        if deltas.clone().all(|delta| delta == Number::Whole(0)) {
            return Ok(());
        }
        let (name, unit, factor) = match self.meta.sample_units.as_ref().map_or("", |units| &units.cpu) {
            "ns" => ("CPU time", Unit::Nanoseconds, 1),
            "\u{b5}s" | "\u{3bc}s" | "us" => ("CPU time", Unit::Nanoseconds, MICROSECOND),
            "variable CPU cycles" => ("CPU cycles", Unit::Count, 1),
            _ => {
                let message = "the CPU use of a thread is left out, since its unit is not known";
                builder.warn(None, LeftOut(message.into()));
                return Ok(());
            }
        };
        add_column(builder.metric(name, unit), factor, rows, deltas, builder)
    }
}

fn add_column(
    metric: MetricId,
    factor: i64,
    rows: &[SampleId],
    values: impl Iterator<Item = Number> + Clone,
    builder: &mut Builder,
) -> Result<()> {
    let factor = json::weight_factor(builder, metric, factor, values.clone().take(rows.len()));
    for (&row, value) in rows.iter().zip(values) {
        builder.add(row, metric, value.times(factor)?);
    }
    Ok(())
}

/// Weights are bytes, and negative for a release, whose stack is the one that freed the memory.
fn add_allocations(table: &SampleTable, kind: &str, rows: &[SampleId], builder: &mut Builder) -> Result<()> {
    let weights = table.weight.as_ref().ok_or_else(|| damaged("allocations have no `weight`"))?;
    let [allocated, freed] = ["allocated", "freed"].map(|verb| format!("{kind} bytes {verb}"));
    for (&row, weight) in rows.iter().zip(weights) {
        let bytes = weight.times(1)?;
        let metric = builder.metric(if bytes < 0 { &freed } else { &allocated }, Unit::Bytes);
        builder.add(row, metric, bytes.checked_abs().ok_or_else(overflow)?);
    }
    Ok(())
}
