//! A flame graph in SVG. A box's count is in its title, since its width is rounded and its label is cut short.
//!
//! ```xml
//! <g><title>main (1,234 samples, 5.67%)</title><rect x="10.0" y="405" width="66.9" height="15.0"/><text>ma..</text></g>
//! ```

use std::borrow::Cow;

use html_escape::decode_html_entities;
use itertools::Itertools;
use memchr::{memchr_iter, memmem};
use nom::bytes::complete::take_until;
use nom::character::complete::{char, digit1};
use nom::combinator::{opt, recognize};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::boxes::{self, Bar};
use super::own;
use crate::formats::shared::grammar::{cell, grouped_integer, matched};
use crate::formats::shared::printed::warn_of_another_report;
use crate::formats::shared::units::convert;
use crate::model::ErrorKind::{CutOff, Expected};
use crate::model::{Builder, Error, Result, WarningKind};
use crate::text::decimal::{proportion, scaled};

pub fn detect(head: &[u8]) -> bool {
    let holds = |text: &str| memmem::find(head, text.as_bytes()).is_some();
    head.trim_ascii_start().starts_with(b"<")
        && holds("<svg")
        && (holds("%)</title>") && holds("<rect")
            || holds("Flame graph stack visualization")
            || own::detect(head))
}

/// A rectangle that has a title.
pub struct Shape<'a> {
    pub title: Cow<'a, str>,
    pub left: f64,
    pub width: f64,
    top: f64,
}

#[derive(Default)]
pub struct Drawing<'a> {
    pub shapes: Vec<Shape<'a>>,
    /// The lines of text that proftui writes above its graphs.
    pub notes: Vec<Cow<'a, str>>,
}

pub fn parse(text: &str, builder: &mut Builder) -> Result<()> {
    let drawing = drawing(text, builder)?;
    if own::detect(text.as_bytes()) {
        return own::add(&drawing, builder);
    }
    let titled =
        drawing.shapes.iter().filter_map(|shape| Some((shape, Title::parse(&shape.title)?))).collect_vec();
    if titled.len() < drawing.shapes.len() {
        builder.warn(None, WarningKind::Expected("a box's title such as `main (12 samples, 5.67%)`".into()));
    }
    let is_root = |title: &Title| ["all", "all samples", ""].contains(&title.name);
    let ends = titled.iter().map(|(shape, _)| shape.top).minmax().into_option();
    let is_outermost =
        |shape: &Shape| ends.is_some_and(|(top, bottom)| shape.top == top || shape.top == bottom);
    let roots =
        titled.iter().filter(|(shape, title)| is_root(title) && title.is_whole && is_outermost(shape));
    // Only the root has `100%` with no decimals, should a function be called `all` too.
    let Some((root, Title { noun, .. })) = roots.find_or_first(|(shape, _)| shape.title.ends_with(" 100%)"))
    else {
        let message = "a box called `all` below or above the others; this flame graph is cut off or empty";
        return Err(Error::new(Expected(message.into())));
    };
    let (unit, factor) = convert(noun);
    let metric = builder.metric(noun, unit);
    let mut bars = Vec::new();
    for ((shape, title), level) in titled.iter().zip(levels(titled.iter().map(|(shape, _)| *shape), root)) {
        let cost = title.cost(factor).ok_or_else(|| Error::overflow(None, "a box's count"))?;
        bars.push(Bar {
            name: title.name.into(),
            cost,
            level,
            left: shape.left,
            width: shape.width,
            ..Bar::default()
        });
    }
    // Counts with fractions are rounded box by box.
    builder.metric_mut(metric).resolution = factor;
    boxes::add(bars, metric, false, builder)
}

/// The level of each shape, by how many rows lie between it and the root.
pub fn levels<'a>(
    shapes: impl Iterator<Item = &'a Shape<'a>> + Clone,
    root: &Shape,
) -> impl Iterator<Item = usize> {
    let origin = root.top;
    let distances = shapes.map(move |shape| (shape.top - origin).abs());
    let rows = distances.clone().sorted_by(f64::total_cmp).dedup().collect_vec();
    distances.map(move |distance| rows.partition_point(|&row| row < distance))
}

/// `main (1,234 samples, 5.67%)`, which a differential graph ends with `; +1.20%)`.
struct Title<'a> {
    name: &'a str,
    count: i64,
    decimals: &'a str,
    noun: &'a str,
    is_whole: bool,
}

impl<'a> Title<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (name, figures) = text.trim_ascii_end().strip_suffix("%)")?.rsplit_once('(')?;
        let grammar = (cell((grouped_integer, recognize(opt((char('.'), digit1))))), take_until(", "));
        let ((count, decimals), noun) = matched(grammar, figures)?;
        Some(Title { name: name.trim_ascii(), count, decimals, noun, is_whole: figures.contains(", 100") })
    }

    fn cost(&self, factor: i64) -> Option<i64> {
        const PLACES: u32 = 6;
        let fraction = scaled(self.decimals.as_bytes(), PLACES).unwrap_or(0);
        let fraction = proportion(fraction, factor, 10i64.pow(PLACES));
        self.count.checked_mul(factor)?.checked_add(fraction)
    }
}

/// Reads the titled rectangles and the notes of the first drawing in `text`.
fn drawing<'a>(text: &'a str, builder: &mut Builder) -> Result<Drawing<'a>> {
    let start = text.find("<svg").unwrap_or(0);
    let line_at = |offset: u64| {
        let before = &text.as_bytes()[..(start + offset as usize).min(text.len())];
        1 + memchr_iter(b'\n', before).count() as u64
    };
    let svg = &text[start..];
    let mut reader = Reader::from_str(svg);
    reader.config_mut().allow_dangling_amp = true;
    let mut drawing = Drawing::default();
    let mut title = None;
    let mut depth = 0usize;
    let fault = loop {
        let element = match reader.read_event() {
            Ok(Event::Start(element)) => {
                depth += 1;
                element
            }
            Ok(Event::Empty(element)) => element,
            Ok(Event::End(_)) if depth <= 1 => break None,
            Ok(Event::End(_)) => {
                depth -= 1;
                title = None;
                continue;
            }
            Ok(Event::Eof) => break Some("it ends before `</svg>`".to_owned()),
            Ok(_) => continue,
            Err(error) => break Some(error.to_string()),
        };
        let is_note =
            element.name().as_ref() == "text" && attribute(&element, "class").is_some_and(|it| it == "note");
        if element.name().as_ref() == "rect" {
            drawing.shapes.extend(title.take().and_then(|title| shape(title, &element)));
            builder.check_beside(drawing.shapes.len())?;
        } else if (is_note || element.name().as_ref() == "title")
            && !svg[..reader.buffer_position() as usize].ends_with("/>")
        {
            let content = match reader.read_to_end(element.name()) {
                Ok(span) => {
                    decode_html_entities(svg.get(span.start as usize..span.end as usize).unwrap_or_default())
                }
                Err(error) => break Some(error.to_string()),
            };
            depth -= 1;
            if is_note {
                drawing.notes.push(content);
            } else {
                // The title of the whole drawing is no box's.
                title = (depth > 1).then_some(content);
            }
        }
    };
    let end = reader.buffer_position();
    if let Some(fault) = fault {
        let message = format!("the flame graph is cut off or damaged, so boxes may be missing: {fault}");
        if drawing.shapes.is_empty() {
            return Err(Error::at(line_at(end), CutOff(message.into())));
        }
        builder.warn(line_at(end), WarningKind::CutOff(message.into()));
    } else if let Some(offset) = svg.get(end as usize..).and_then(|rest| rest.find("<svg")) {
        warn_of_another_report(builder, line_at(end + offset as u64));
    }
    Ok(drawing)
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.value.into_owned())
}

/// The shape of a rectangle. inferno gives `x` and `width` in percent, and exactly as `fg:x` and `fg:w`.
fn shape<'a>(title: Cow<'a, str>, rect: &BytesStart) -> Option<Shape<'a>> {
    let number =
        |name| attribute(rect, name)?.trim_end_matches('%').parse().ok().filter(|it: &f64| it.is_finite());
    let (left, width) = number("fg:x").zip(number("fg:w")).or_else(|| number("x").zip(number("width")))?;
    Some(Shape { title, left, width, top: number("y")? })
}
