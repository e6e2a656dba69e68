//! From the counters of allocation sites to metrics, means and the cold mark.

use super::block::{Block, COUNTERS, Counter};
use crate::model::WarningKind::NoSamples;
use crate::model::{Builder, Error, Mean, MetricId, Result, StackId, Unit};

const NANOS_PER_MILLI: u64 = 1_000_000;

/// An allocation site, with its stack in the profile's builder.
pub type Allocation = (StackId, Block);

/// How a counter becomes a metric.
struct Column {
    counter: Counter,
    metric: MetricId,
    scale: u64,
}

pub fn add(allocations: &[Allocation], builder: &mut Builder) -> Result<()> {
    if allocations.is_empty() {
        builder.metric("TotalSize", Unit::Bytes);
        builder.warn(None, NoSamples("there is no allocation site to show".into()));
    }
    let columns = columns(allocations, builder);
    let can_be_cold = |(_, block): &Allocation| block.is_cold().and(block.get(Counter::TotalSize)).is_some();
    let cold = allocations.iter().any(can_be_cold).then(|| builder.metric("ColdSize", Unit::Bytes));
    for (stack, block) in allocations {
        for column in &columns {
            builder.cost(*stack, column.metric, cost(block.get(column.counter), column.scale)?);
        }
        if let Some(cold) = cold.filter(|_| block.is_cold() == Some(true)) {
            builder.cost(*stack, cold, cost(block.get(Counter::TotalSize), 1)?);
        }
    }
    if let Some(cold) = cold {
        builder.set_mark("cold", cold);
    }
    add_means(&columns, builder);
    Ok(())
}

/// The sum of a counter, or `None` if no site has it.
pub fn sum(allocations: &[Allocation], counter: Counter) -> Option<i64> {
    let values = allocations.iter().filter_map(|(_, block)| block.get(counter));
    values.reduce(u64::saturating_add).map(|sum| i64::try_from(sum).unwrap_or(i64::MAX))
}

fn cost(value: Option<u64>, scale: u64) -> Result<i64> {
    let scaled = value.unwrap_or(0).checked_mul(scale).and_then(|scaled| i64::try_from(scaled).ok());
    scaled.ok_or_else(|| Error::overflow(None, "a counter"))
}

/// Adds a metric for each counter that the file has.
fn columns(allocations: &[Allocation], builder: &mut Builder) -> Vec<Column> {
    let column = |&counter: &Counter| {
        let name: &str = counter.into();
        let sum = sum(allocations, counter)?;
        let (name, unit, scale) = match counter {
            Counter::TotalSize => (name, Unit::Bytes, 1),
            // Nanoseconds end at 292 years, which the lifetimes of a large server's objects add up to in minutes.
            Counter::TotalLifetime => match sum.checked_mul(NANOS_PER_MILLI as i64) {
                Some(_) => (name, Unit::Nanoseconds, NANOS_PER_MILLI),
                None => ("TotalLifetime (ms)", Unit::Count, 1),
            },
            _ => (name, Unit::Count, 1),
        };
        Some(Column { counter, metric: builder.metric(name, unit), scale })
    };
    COUNTERS.iter().filter_map(column).collect()
}

fn add_means(columns: &[Column], builder: &mut Builder) {
    let find = |counter| columns.iter().find(|column| column.counter == counter);
    let means = [
        ("mean size", Counter::TotalSize, 1.0, Some(Unit::Bytes)),
        ("mean lifetime", Counter::TotalLifetime, NANOS_PER_MILLI as f64, Some(Unit::Nanoseconds)),
        ("access density", Counter::TotalAccessDensity, 0.01, None),
        ("access density per second", Counter::TotalLifetimeAccessDensity, 0.01, None),
    ];
    for (name, counter, factor, unit) in means {
        if let Some((total, count)) = find(counter).zip(find(Counter::AllocCount)) {
            let factor = factor / total.scale as f64;
            builder.mean(Mean { name, dividend: total.metric, divisor: count.metric, factor, unit });
        }
    }
}
