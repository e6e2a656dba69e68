//! The callgrind format, which callgrind, cachegrind, Xdebug and many converters write.
//!
//! A file holds no stacks, only self costs and the inclusive cost of each caller-callee pair. If `a` and `b` both
//! call `c`, nothing says on whose behalf `c` called `d`. So functions and callers are exact, and a tree is a guess.
//!
//! ```text
//! events: Ir
//! fl=(1) a.c
//! fn=(1) main
//! 20 7            line 20 has a self cost of 7
//! cfn=(2) parse
//! calls=3 40      three calls to `parse`, which starts at line 40
//! +1 900          from line 21, at an inclusive cost of 900
//! ```

mod cost_line;
mod header;
mod inclusive;
mod locations;
mod names;
mod reader;
mod scanner;
#[cfg(test)]
mod tests;
mod unit;

use self::cost_line::Positions;
use self::reader::Reader;
use self::scanner::Lines;
use crate::formats::{Confidence, Format, Options, Parser};
use crate::input::{Cleanup, Input, lines};
use crate::model::{Budget, Builder, Limit, Result};

const SIGNATURE: &[u8] = b"# callgrind format";
/// The keys of the specification.
const HEADER_KEYS: &str = "version creator pid thread part cmd desc event events positions summary totals";

pub const FORMAT: Format = Format {
    name: "callgrind",
    producer: "Valgrind",
    cleanups: Cleanup::MARGINS,
    detect: |head| Confidence::Structure.when(detect(head.bytes)),
    parse: Parser::Streamed(parse),
};

/// The signature is optional. Without it, `events:` must come before the first name or, in a part with no costs, the sums.
fn detect(head: &[u8]) -> bool {
    let is_name = |line: &[u8]| {
        ["fn=", "fl=", "ob=", "totals: 0", "summary: 0"].iter().any(|key| line.starts_with(key.as_bytes()))
    };
    let has_names = || lines(head).skip_while(|line| !line.starts_with(b"events:")).any(is_name);
    head.trim_ascii_start().starts_with(SIGNATURE) || has_names()
}

fn parse(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    builder.set_with_lines("Build with -g, or install the debug package, and record again.");
    let mut target = (Reader::default(), Positions::new(options.keeps_addresses), builder);
    target.0.locations.budget = Budget::new(Limit::NAME_USES, 0);
    input.scan::<Lines>(&mut target)?;
    let (reader, _, builder) = target;
    reader.finish(builder)
}
