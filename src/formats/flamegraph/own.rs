//! The flame graphs that proftui exports. The root comes first, and a note says how the graph is drawn.
//!
//! ```xml
//! <text class="note">cpu: 1.20 s. Top-down: each function stands on its caller.</text>
//! <g><title>weigh [depot.c]
//! Total: 510 ms (42.5%)
//! Self: 500 ms (41.7%)</title><rect x="16.00" y="112" width="495.40" height="17"/></g>
//! ```

use itertools::Itertools;
use memchr::memmem;

use super::boxes::{self, Bar};
use super::svg::{Drawing, Shape, levels};
use crate::formats::shared::tally::Tally;
use crate::model::ErrorKind::{Expected, Unsupported};
use crate::model::WarningKind::{Incomplete, Inferred};
use crate::model::{self, Builder, Direction, Error, Result, Unit};
use crate::text::decimal::scaled;

/// The widest gap that is drawn after a bar, in pixels.
const GAP: f64 = 1.0;

pub fn detect(head: &[u8]) -> bool {
    ["<g><title>all\nTotal: ", "<g><title>all\r\nTotal: "]
        .iter()
        .any(|root| memmem::find(head, root.as_bytes()).is_some())
}

pub fn add(drawing: &Drawing, builder: &mut Builder) -> Result<()> {
    let notes = drawing.notes.iter().join(" ");
    if drawing.shapes.first().is_some_and(|root| root.title.contains('→')) {
        let what = "a flame graph of a comparison, whose figures are rounded";
        return Err(Error::new(Unsupported(what.into(), "give the two profiles to `proftui diff`".into())));
    }
    let unreadable = || Error::new(Expected("`Total:` and a cost in the title of each box".into()));
    let root = drawing.shapes.first().ok_or_else(unreadable)?;
    let (total, unit) = figure(&root.title, "Total: ").ok_or_else(unreadable)?;
    let name = notes.split_once(": ").map_or("samples", |(name, _)| name);
    let metric = builder.metric(name.split(" in snapshot ").next().unwrap_or(name), unit);
    if notes.contains("Estimated: ") || notes.contains("is inferred") {
        builder.warn(None, Inferred("the graph says that its callers were estimated or inferred".into()));
    }
    let bars = drawing
        .shapes
        .iter()
        .zip(levels(drawing.shapes.iter(), root))
        .filter_map(|(shape, level)| bar(shape, level));
    let bars = bars.collect_vec();
    if notes.contains("A flat table: ") {
        builder.set_shape(model::Shape::Flat);
        let mut tally = Tally::new(metric);
        for (bar, cost) in
            bars.iter().filter_map(|bar| Some((bar, bar.stated_self.filter(|&cost| cost != 0)?)))
        {
            let frame = builder.frame(bar.frame_info());
            let stack = builder.stack([frame]);
            tally.add(builder, stack, cost);
        }
        tally.finish(builder, total);
        return Ok(());
    }
    if bars.len() < drawing.shapes.len() {
        builder.warn(
            None,
            Incomplete("some boxes have no exact total, and were not counted on their own".into()),
        );
    }
    let is_reversed = notes.contains("Bottom-up: ");
    builder.set_default_direction(if is_reversed { Direction::BottomUp } else { Direction::TopDown });
    boxes::add(bars, metric, is_reversed, builder)
}

fn bar<'a>(shape: &'a Shape, level: usize) -> Option<Bar<'a>> {
    let label = shape.title.lines().next()?;
    // `[clone .cold]` is a part of a name.
    let qualified = label.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
    let (name, qualifier) =
        qualified.filter(|(_, qualifier)| !qualifier.contains(' ')).unwrap_or((label, ""));
    let stated_self = figure(&shape.title, "Self: ").map_or(0, |(cost, _)| cost);
    Some(Bar {
        name: name.into(),
        qualifier: qualifier.into(),
        cost: figure(&shape.title, "Total: ")
            .map(|(cost, _)| cost)
            .or((stated_self != 0).then_some(stated_self))?,
        stated_self: (level > 0).then_some(stated_self),
        level,
        left: shape.left,
        width: shape.width + GAP,
    })
}

/// Reads the line of a title such as `Total: 1,342,177 B (5%)`.
fn figure(title: &str, label: &str) -> Option<(i64, Unit)> {
    let (figure, _) = title.lines().skip(1).find_map(|line| line.strip_prefix(label))?.split_once(" (")?;
    let (digits, unit, places) = match figure.split_once(' ') {
        Some((digits, "s")) => (digits, Unit::Nanoseconds, 9),
        Some((digits, "ms")) => (digits, Unit::Nanoseconds, 6),
        Some((digits, "µs")) => (digits, Unit::Nanoseconds, 3),
        Some((digits, "ns")) => (digits, Unit::Nanoseconds, 0),
        Some((digits, "B")) => (digits, Unit::Bytes, 0),
        Some(_) => return None,
        None => (figure, Unit::Count, 0),
    };
    Some((scaled(digits.replace(',', "").as_bytes(), places)?, unit))
}
