//! Flame graphs, read back: the SVG of flamegraph.pl, inferno, py-spy and proftui, and async-profiler's HTML.

mod boxes;
mod html;
mod own;
mod svg;
#[cfg(test)]
mod tests;

use crate::formats::{Confidence, Format, Parser};
use crate::input::Input;
use crate::model::{Builder, Result};
use crate::text::escape::decode;

pub const FORMAT: Format = Format {
    name: "flamegraph",
    producer: "FlameGraph",
    cleanups: &[],
    detect: |head| Confidence::Structure.when(html::detect(head.bytes) || svg::detect(head.bytes)),
    parse: Parser::Whole(parse),
};

fn parse(bytes: &[u8], _: &Input, builder: &mut Builder) -> Result<()> {
    let text = decode(bytes);
    if html::detect(bytes) { html::parse(&text, builder) } else { svg::parse(&text, builder) }
}
