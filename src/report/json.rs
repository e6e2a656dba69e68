//! The parts of a row that the JSON reports share.

use serde::Serialize;
use serde::ser::SerializeMap;

use crate::analysis::{Amount, Cost, Zoom};
use crate::model::{Direction, FunctionId, Symbols};

/// Which function a row is.
#[derive(Serialize)]
pub struct Function<'a> {
    name: &'a str,
    module: Option<&'a str>,
    file: Option<&'a str>,
    /// For a row that lost its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    named_caller: Option<&'a str>,
}

impl<'a> Function<'a> {
    pub fn new(symbols: &'a Symbols, id: FunctionId) -> Self {
        Function {
            name: symbols.name(id),
            module: symbols.module(id),
            file: symbols.file(id),
            named_caller: symbols.named_caller(id),
        }
    }
}

/// The node that a report is zoomed to.
#[derive(Serialize)]
pub struct Zoomed<'a> {
    direction: Direction,
    path: Vec<Function<'a>>,
    #[serde(flatten)]
    cost: Keyed,
    #[serde(flatten)]
    old: Option<Keyed>,
}

impl<'a> Zoomed<'a> {
    pub fn new(zoom: &'a Zoom) -> Self {
        let costs = zoom.whole();
        Zoomed {
            direction: zoom.direction(),
            path: zoom.path().iter().map(|&function| Function::new(costs.symbols(), function)).collect(),
            cost: Keyed(["self", "total"], zoom.cost.new),
            old: costs.is_comparison().then_some(Keyed(["old_self", "old_total"], zoom.cost.old)),
        }
    }
}

/// A cost under the keys for its self cost and its total. One that is not exact has a second key:
///
/// ```text
/// "total": 950, "total_bound": "upper"
/// "old_self": null, "old_self_at_most": 741
/// ```
pub struct Keyed(pub [&'static str; 2], pub Cost);

impl Serialize for Keyed {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Keyed(keys, Cost { self_cost, total }) = *self;
        let mut map = serializer.serialize_map(None)?;
        for (key, amount) in keys.into_iter().zip([self_cost, total]) {
            map.serialize_entry(key, &amount.value())?;
            match amount {
                Amount::Unknown | Amount::Exact(_) => {}
                Amount::Hidden(limit) => map.serialize_entry(&format!("{key}_at_most"), &limit)?,
                Amount::AtMost(_) => map.serialize_entry(&format!("{key}_bound"), "upper")?,
                Amount::AtLeast(_) => map.serialize_entry(&format!("{key}_bound"), "lower")?,
                Amount::About(_) => map.serialize_entry(&format!("{key}_inferred"), &true)?,
            }
        }
        map.end()
    }
}
