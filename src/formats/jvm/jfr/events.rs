//! Which events are read, and what each adds to which metric.

use super::chunk::Clock;
use super::constants::Value;
use crate::model::{Unit, key};

/// What one event costs.
#[derive(Clone, Copy, Debug)]
pub enum Weight {
    One,
    /// The value of the field with this name, as are the next two.
    Count(&'static str),
    Bytes(&'static str),
    Ticks(&'static str),
}

impl Weight {
    pub fn unit(self) -> Unit {
        match self {
            Weight::One | Weight::Count(_) => Unit::Count,
            Weight::Bytes(_) => Unit::Bytes,
            Weight::Ticks(_) => Unit::Nanoseconds,
        }
    }

    pub fn field(self) -> &'static str {
        match self {
            Weight::One => "",
            Weight::Count(field) | Weight::Bytes(field) | Weight::Ticks(field) => field,
        }
    }

    /// The cost of an event whose [`Weight::field`] has this value; `None` if that is no amount.
    pub fn cost(self, value: Value, clock: Clock) -> Option<i64> {
        let cost = match self {
            Weight::One => 1,
            Weight::Count(_) | Weight::Bytes(_) => value.try_as_integer()?,
            Weight::Ticks(_) => clock.span(value.try_as_integer()?)?,
        };
        (cost >= 0).then_some(cost)
    }
}

/// What an event needs beyond adding its cost to its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Plain,
    /// The event stands for several samples over a span of time.
    Batch,
    /// The weight is all that the thread allocated since its previous event.
    SincePrevious,
    /// The JDK gives the traced method apart from its callers.
    MethodCall,
    /// The thread did not run for the event's duration.
    Wait,
    /// The event is written at the end of the recording, about an object that was allocated earlier.
    OldObject,
}

/// An event with a stack trace and a cost.
#[derive(Debug)]
pub struct Sampled {
    pub event: &'static str,
    pub metric: &'static str,
    pub weight: Weight,
    /// A second metric that counts the events, which tells how far to trust an estimate.
    pub count: Option<&'static str>,
    pub treatment: Treatment,
    pub labels: &'static [Label],
}

/// A label's key, and the fields that lead to its value.
pub type Label = (&'static str, &'static [&'static str]);

const STATE: &[Label] = &[(key::STATE, &["state"])];
const CLASS: &[Label] = &[("class", &["objectClass", "name"])];
const SOCKET: &[Label] = &[("host", &["host"]), ("address", &["address"]), ("port", &["port"])];
const FILE: &[Label] = &[("path", &["path"])];

const fn sampled(event: &'static str, metric: &'static str, weight: Weight) -> Sampled {
    Sampled { event, metric, weight, count: None, treatment: Treatment::Plain, labels: &[] }
}

const fn wait(event: &'static str, metric: &'static str, labels: &'static [Label]) -> Sampled {
    sampled(event, metric, Weight::Ticks("duration")).treated_as(Treatment::Wait).labelled(labels)
}

impl Sampled {
    const fn counted_as(self, metric: &'static str) -> Sampled {
        Sampled { count: Some(metric), ..self }
    }

    const fn labelled(self, labels: &'static [Label]) -> Sampled {
        Sampled { labels, ..self }
    }

    const fn treated_as(self, treatment: Treatment) -> Sampled {
        Sampled { treatment, ..self }
    }
}

/// The positions in [`SAMPLED`] of the two meanings of `jdk.ExecutionSample`.
pub const EXECUTION: usize = 0;
pub const WALL_EXECUTION: usize = 2;

/// The events that have a cost. The first that a recording has gives the default metric.
///
/// The TLAB events and the allocation sample estimate the same bytes, so they must not share a metric. An allocation
/// that needs a new TLAB stands for all that will fill it.
pub const SAMPLED: &[Sampled] = &[
    sampled("jdk.ExecutionSample", "samples", Weight::One),
    sampled("jdk.CPUTimeSample", "cpu time", Weight::Ticks("samplingPeriod")).counted_as("cpu samples"),
    sampled("jdk.ExecutionSample", "wall samples", Weight::One).labelled(STATE),
    sampled("profiler.WallClockSample", "wall samples", Weight::Count("samples"))
        .treated_as(Treatment::Batch)
        .labelled(STATE),
    sampled("jdk.NativeMethodSample", "native samples", Weight::One),
    sampled("jdk.ObjectAllocationSample", "allocated bytes", Weight::Bytes("weight"))
        .counted_as("allocation samples")
        .treated_as(Treatment::SincePrevious)
        .labelled(CLASS),
    sampled("jdk.ObjectAllocationInNewTLAB", "tlab bytes", Weight::Bytes("tlabSize"))
        .counted_as("tlab samples")
        .labelled(CLASS),
    sampled("jdk.ObjectAllocationOutsideTLAB", "tlab bytes", Weight::Bytes("allocationSize"))
        .counted_as("tlab samples")
        .labelled(CLASS),
    sampled("profiler.LiveObject", "live bytes", Weight::Bytes("allocationSize")).labelled(CLASS),
    sampled("profiler.Malloc", "malloc bytes", Weight::Bytes("size")),
    wait(
        "jdk.JavaMonitorEnter",
        "blocked time",
        &[("class", &["monitorClass", "name"]), ("owner", &["previousOwner", "javaName"])],
    ),
    wait("jdk.ThreadPark", "parked time", &[("class", &["parkedClass", "name"])]),
    wait("profiler.NativeLock", "native lock time", &[]),
    sampled("jdk.MethodTrace", "traced time", Weight::Ticks("duration"))
        .counted_as("traced calls")
        .treated_as(Treatment::MethodCall),
    wait(
        "jdk.JavaMonitorWait",
        "wait time",
        &[("class", &["monitorClass", "name"]), ("notifier", &["notifier", "javaName"])],
    ),
    wait("jdk.ThreadSleep", "sleep time", &[]),
    wait("jdk.SocketRead", "socket read time", SOCKET),
    wait("jdk.SocketWrite", "socket write time", SOCKET),
    wait("jdk.FileRead", "file read time", FILE),
    wait("jdk.FileWrite", "file write time", FILE),
    wait("jdk.FileForce", "file write time", FILE),
    sampled("jdk.OldObjectSample", "old objects", Weight::One)
        .treated_as(Treatment::OldObject)
        .labelled(&[("class", &["object", "type", "name"])]),
];

/// What to do with the events of a type.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// A position in [`SAMPLED`].
    Sample(usize),
    Jvm,
    Setting,
    Loss,
    ThreadStart,
}

impl Role {
    pub fn of(event: &str) -> Option<Role> {
        match event {
            "jdk.JVMInformation" => Some(Role::Jvm),
            "jdk.ActiveSetting" => Some(Role::Setting),
            "jdk.ThreadStart" => Some(Role::ThreadStart),
            "jdk.DataLoss" | "jdk.CPUTimeSamplesLost" => Some(Role::Loss),
            _ => SAMPLED.iter().position(|sampled| sampled.event == event).map(Role::Sample),
        }
    }
}
