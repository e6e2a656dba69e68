//! From a thread's sample tables to costs.

use super::frames::damaged;
use super::tables::{Meta, SampleTable, Tables, WeightType};
use crate::formats::shared::json::{self, MICROSECOND, MILLISECOND, Number, Numbers, overflow};
use crate::formats::shared::threads::labels;
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, LabelsId, MetricId, Result, Rows, StackId, Unit};

/// One thread, with the stack of each row of its stack table.
#[derive(Debug)]
pub struct Thread<'a> {
    pub stacks: &'a [StackId],
    pub meta: &'a Meta,
}

impl Thread<'_> {
    /// Takes the samples out of its `tables`.
    pub fn add(&self, tables: &mut Tables, builder: &mut Builder) -> Result<()> {
        let Tables { samples, js_allocations, native_allocations, process_name, name, pid, tid, .. } = tables;
        let [samples, js, native] = [samples, js_allocations, native_allocations]
            .map(|table| table.take().filter(|table| table.stack.rows() > 0));
        let id = |builder: &mut Builder| labels(builder, process_name, name, &pid.text(), &tid.text());
        if let Some(mut table) = samples {
            let rows = self.rows(&mut table, id(builder), builder)?;
            add_weights(table.weight, table.weight_type, &rows, builder)?;
            self.add_cpu(table.cpu.unwrap_or_default(), &rows, builder)?;
        }
        for (table, kind) in [(js, "JS"), (native, "native")] {
            if let Some(mut table) = table {
                let rows = self.rows(&mut table, id(builder), builder)?;
                add_allocations(&table, kind, &rows, builder)?;
            }
        }
        Ok(())
    }

    /// A row for each sample of the table, whose stacks and times it takes.
    fn rows(&self, table: &mut SampleTable, thread: LabelsId, builder: &mut Builder) -> Result<Rows> {
        let times = self.times(table)?;
        let lengths = [times.as_ref().map(Vec::len), table.weight.as_ref().map(Numbers::len)];
        if lengths.into_iter().flatten().any(|length| length != table.stack.rows()) {
            return Err(damaged("the columns of a thread's samples differ in length"));
        }
        let stack = |row: Option<usize>| row.map_or(Some(StackId::ROOT), |row| self.stacks.get(row).copied());
        let stacks: Option<_> = std::mem::take(&mut table.stack).into_values().map(stack).collect();
        let stacks = stacks.ok_or_else(|| damaged("a sample's stack is not in `stackTable`"))?;
        Ok(builder.samples(stacks, thread, times))
    }

    /// In nanoseconds. A profile of sizes has offsets into a file in their place, which are left out.
    fn times(&self, table: &mut SampleTable) -> Result<Option<Vec<i64>>> {
        let times = match (table.time.take(), table.time_deltas.take()) {
            _ if self.meta.sample_units.as_ref().is_some_and(|units| &*units.time == "bytes") => None,
            (Some(times), _) => Some(times.times(MILLISECOND)),
            (None, deltas) => deltas.map(|deltas| deltas.running_sums(0, MILLISECOND)),
        };
        times.transpose()
    }

    /// Adds the CPU that the thread used between each sample and the one before.
    fn add_cpu(&self, deltas: Numbers, rows: &Rows, builder: &mut Builder) -> Result<()> {
        if deltas.iter().all(|delta| delta == Number::Whole(0)) {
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

fn add_weights(
    weights: Option<Numbers>,
    kind: Option<WeightType>,
    rows: &Rows,
    builder: &mut Builder,
) -> Result<()> {
    let (name, unit, factor) = match kind.unwrap_or(WeightType::Samples) {
        WeightType::Samples => ("samples", Unit::Count, 1),
        WeightType::TracingMs => ("time", Unit::Nanoseconds, MILLISECOND),
        WeightType::Bytes => ("bytes", Unit::Bytes, 1),
    };
    let weights = weights.unwrap_or_else(|| Numbers::ones(rows.count()));
    add_column(builder.metric(name, unit), factor, rows, weights, builder)
}

fn add_column(
    metric: MetricId,
    factor: i64,
    rows: &Rows,
    mut values: Numbers,
    builder: &mut Builder,
) -> Result<()> {
    values.truncate(rows.count());
    let factor = json::weight_factor(builder, metric, factor, values.iter());
    builder.add_all(rows, metric, values.times(factor)?);
    Ok(())
}

/// Weights are bytes, and negative for a release, whose stack is the one that freed the memory.
fn add_allocations(table: &SampleTable, kind: &str, rows: &Rows, builder: &mut Builder) -> Result<()> {
    let weights = table.weight.as_ref().ok_or_else(|| damaged("allocations have no `weight`"))?;
    let [allocated, freed] = ["allocated", "freed"].map(|verb| format!("{kind} bytes {verb}"));
    for (row, weight) in rows.iter().zip(weights.iter()) {
        let bytes = weight.times(1)?;
        let metric = builder.metric(if bytes < 0 { &freed } else { &allocated }, Unit::Bytes);
        builder.add(row, metric, bytes.checked_abs().ok_or_else(overflow)?);
    }
    Ok(())
}
