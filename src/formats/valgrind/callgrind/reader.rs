//! The body of a file: lines that set the current object, file and function, and the costs that follow them.

use super::cost_line::{Place, number};
use super::header::{Event, Header};
use super::inclusive::Costs;
use super::locations::{Function, Location, Locations};
use super::names::Name;
use crate::model::WarningKind::{CutOff, Damaged, Expected, LeftOut, NoSamples};
use crate::model::{Builder, Error, ErrorKind, FileRole, Result, Shape, slot_at};
use crate::text::escape::decode;

const UNREADABLE: &str = "costs, `KEY: VALUE`, or a name such as `fn=NAME`";

/// A cost line's place, and its cost for each event.
type CostLine<'a> = (Place, &'a [i64]);

/// The `cob=`, `cfi=` and `cfn=` of the next call.
#[derive(Clone, Copy, Debug, Default)]
struct Target {
    object: Option<Name>,
    file: Option<Name>,
    function: Option<Name>,
}

/// A `calls=` line, which makes the next cost line the inclusive cost of this many calls.
#[derive(Clone, Copy, Debug)]
struct Calls(Option<i64>);

/// The state that the lines read so far have set.
#[derive(Debug, Default)]
pub struct Reader {
    header: Header,
    /// The source line and the address of the last cost line.
    place: (i64, i64),
    pub locations: Locations,
    /// The current location. Its file changes inside a function where code is inlined.
    location: Location,
    /// The location at which the current function was named.
    home: Location,
    current: Option<Function>,
    target: Target,
    calls: Option<Calls>,
    /// Self costs at `pending_place` that have not been added yet, by column. One line has many instructions.
    pending: Vec<i64>,
    pending_place: (i64, i64),
    /// The object and file of each function's last `fn=`.
    homes: Vec<Option<(Name, Name)>>,
    costs: Costs,
    call_costs: Vec<i64>,
}

impl Reader {
    /// Notes that more of the file has been read. Fails if what came before it broke a limit.
    pub fn advance(&mut self, bytes: usize, builder: &mut Builder) -> Result<()> {
        self.locations.budget.earn(bytes);
        let Locations { functions, objects, files, .. } = &self.locations;
        let calls = self.costs.graph.calls().len() * (1 + self.header.metrics);
        builder.check_beside(functions.entries() + objects.entries() + files.entries() + calls)
    }

    pub fn finish(mut self, builder: &mut Builder) -> Result<()> {
        self.flush(builder)?;
        let metrics = self.header.metrics;
        let functions = builder.symbols().function_count();
        if metrics == 0 {
            let message = "it has no `events:` line, which a callgrind file needs before its costs";
            return Err(Error::new(ErrorKind::Damaged(message.into())));
        } else if functions == 0 {
            let message = "it holds no costs: collection was off, or the program did not finish";
            builder.warn(None, NoSamples(message.into()));
        } else if self.calls.is_some() {
            let message = "the file is cut off: it ends before the cost of its last call";
            builder.warn(None, CutOff(message.into()));
        }
        self.header.check(builder);
        builder.default_to_a_cost();
        let calls = self.costs.graph.calls();
        builder.set_shape(if calls.is_empty() { Shape::Flat } else { Shape::Estimated });
        if !calls.is_empty() {
            self.costs.state_totals(metrics, builder);
        }
        builder.set_graph(self.costs.graph);
        Ok(())
    }

    /// Takes a cost line, or `None` for a malformed one.
    pub fn costs(&mut self, number: u64, read: Option<CostLine>, builder: &mut Builder) -> Result<()> {
        let calls = self.calls.take();
        let after = |Place { line, address }| line.after(self.place.0).zip(address.after(self.place.1));
        let located = read.and_then(|(place, costs)| Some((after(place)?, costs)));
        let Some((place, costs)) = located.filter(|(_, costs)| costs.len() <= self.pending.len()) else {
            builder.warn(number, Expected("a position, then at most one whole number for each event".into()));
            return Ok(());
        };
        self.place = place;
        let Some(function) = self.current else {
            builder.warn(number, LeftOut("skipped costs that have no `fn=` line above them".into()));
            return Ok(());
        };
        if let Some(Calls(count)) = calls {
            let Some(callee) = self.target.function else {
                builder.warn(number, LeftOut("skipped a call that has no `cfn=` line above it".into()));
                return Ok(());
            };
            let object = self.target.object.take().unwrap_or(self.location.object);
            let file = self.target.file.take().unwrap_or(self.location.file);
            let callee = self.locations.function(Location { function: callee, object, file }, builder)?;
            return self.add_call(function, callee, count, costs);
        } else if place != self.pending_place {
            self.flush(builder)?;
            self.pending_place = place;
        }
        for (sum, &cost) in self.pending.iter_mut().zip(costs) {
            *sum = sum.checked_add(cost).ok_or_else(overflow)?;
        }
        Ok(())
    }

    /// Takes any other line.
    pub fn text(&mut self, number: u64, text: &[u8], builder: &mut Builder) -> Result<()> {
        let text = text.trim_ascii();
        let (key, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        match rest {
            // Xdebug puts a line of `=` between runs.
            [] | [b'#' | b'=', ..] if key.is_empty() => {}
            [b'=', value @ ..] => self.specification(number, key, value, builder)?,
            [b':', value @ ..] if !key.is_empty() && self.is_header_key(key) => {
                self.flush(builder)?;
                self.header.read(number, &decode(key), decode(value).trim(), builder)?;
                self.pending.resize(self.header.events.len(), 0);
            }
            _ => builder.warn(number, Expected(UNREADABLE.into())),
        }
        Ok(())
    }

    /// Producers add keys of their own above the costs. Among the costs such a line is damage.
    fn is_header_key(&self, key: &[u8]) -> bool {
        self.current.is_none() || super::HEADER_KEYS.split(' ').any(|known| known.as_bytes() == key)
    }

    /// Takes a `KEY=VALUE` line, such as `fn=(1) main`.
    fn specification(&mut self, line: u64, key: &[u8], value: &[u8], builder: &mut Builder) -> Result<()> {
        if self.calls.take().is_some() {
            builder.warn(line, LeftOut("skipped the call above: expected its cost on this line".into()));
        }
        let names = match key {
            b"fn" | b"cfn" | b"jfn" => &mut self.locations.functions,
            b"fl" | b"fi" | b"fe" | b"cfi" | b"cfl" | b"jfi" => &mut self.locations.files,
            b"ob" | b"cob" => &mut self.locations.objects,
            b"calls" => {
                let count = number(&mut value.trim_ascii_start());
                self.calls = Some(Calls(count.and_then(|count| i64::try_from(count).ok())));
                return Ok(());
            }
            // Jumps have no costs, and neither has the line with their position.
            b"jump" | b"jcnd" => return Ok(()),
            _ => {
                builder.warn(line, Expected(UNREADABLE.into()));
                return Ok(());
            }
        };
        let name = names.read(value).unwrap_or_else(|id| {
            let message = "a name is shown as its number, `(N)`, because no line above defines it";
            builder.warn(line, Damaged(message.into()));
            id
        });
        match key {
            b"cfn" => self.target.function = Some(name),
            b"cfi" | b"cfl" => self.target.file = Some(name),
            b"cob" => self.target.object = Some(name),
            b"jfn" | b"jfi" => {}
            _ => {
                self.flush(builder)?;
                match key {
                    b"fn" => self.enter(name, builder)?,
                    b"ob" => self.location.object = name,
                    _ => self.location.file = name,
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, name: Name, builder: &mut Builder) -> Result<()> {
        self.location.function = name;
        self.home = self.location;
        // PHP has one function of each name, and an early Xdebug does not give a callee's file.
        self.locations.file_role =
            if self.header.is_xdebug() { FileRole::OfLine } else { FileRole::Unstated };
        let function = self.locations.function(self.location, builder)?;
        let home = (self.location.object, self.location.file);
        if slot_at(&mut self.homes, function.id.index()).replace(home).is_some_and(|known| known != home) {
            self.costs.merged.push(function.id);
        }
        self.current = Some(function);
        self.target = Target::default();
        Ok(())
    }

    fn add_call(&mut self, from: Function, to: Function, count: Option<i64>, costs: &[i64]) -> Result<()> {
        self.costs.marks_nesting |= to.is_nested;
        self.call_costs.clear();
        self.call_costs.resize(self.header.metrics, 0);
        for (&Event { metric, factor }, cost) in self.header.events.iter().zip(costs) {
            let cost = cost.checked_mul(factor).ok_or_else(overflow)?;
            self.call_costs[metric.index()] = cost;
            if to.is_nested || to.id == from.id {
                self.costs.nested.add(metric, to.id, cost);
            }
        }
        self.costs.graph.add(from.id, to.id, count, &self.call_costs).ok_or_else(overflow)
    }

    /// Adds the pending costs to the current location.
    fn flush(&mut self, builder: &mut Builder) -> Result<()> {
        let Some(function) = self.current.filter(|_| self.pending.iter().any(|&cost| cost != 0)) else {
            return Ok(());
        };
        let (line, address) = self.pending_place;
        let line = line.try_into().unwrap_or(0);
        let address = address.try_into().unwrap_or(0);
        let row = self.locations.row(self.home, self.location.file, line, address, builder)?;
        for (&Event { metric, factor }, pending) in self.header.events.iter().zip(&mut self.pending) {
            let cost = std::mem::take(pending).checked_mul(factor).ok_or_else(overflow)?;
            builder.add(row, metric, cost);
            self.costs.self_costs.add(metric, function.id, cost);
        }
        Ok(())
    }
}

fn overflow() -> Error {
    Error::overflow(None, "a sum of its costs")
}
