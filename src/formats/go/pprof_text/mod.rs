//! Profiles of the pprof family as text: the reports of `go tool pprof`, and what Go serves under `?debug=1`.

mod debug;
mod report;
mod row;
#[cfg(test)]
mod tests;
mod traces;

use crate::formats::{Confidence, Format, Head, Parser};
use crate::input::{Cleanup, Pasted};
use crate::model::{Builder, Result};

pub const FORMAT: Format = Format {
    name: "pprof-text",
    producer: "Go",
    cleanups: Cleanup::ALL,
    detect,
    parse: Parser::Printed(parse),
};

fn detect(head: &Head) -> Confidence {
    let by_heading = Confidence::Table.when(debug::detect(head.report));
    Confidence::Structure
        .when(report::has_addresses(head.bytes))
        .max(by_heading)
        .max(report::detect(head.report))
}

fn parse(text: &Pasted, builder: &mut Builder) -> Result<()> {
    if debug::detect(text) { debug::parse(text, builder) } else { report::parse(text, builder) }
}
