//! Holds the self counts of the call graph against the table in which the report states them.
//!
//! ```text
//! Sort by top of stack, same collapsed (when >= 5):
//!         read  (in libc.dylib)        12
//! ```

use foldhash::HashMap;

use crate::model::Builder;
use crate::model::WarningKind::Inconsistent;

pub const HEADING: &str = "Sort by top of stack";

/// The self counts so far, by symbol and module as the report spells them.
#[derive(Debug, Default)]
pub struct Leaves<'a> {
    counts: HashMap<(&'a str, &'a str), i64>,
}

impl<'a> Leaves<'a> {
    pub fn add(&mut self, label: &'a str, count: i64) {
        if let Some(key) = key(label) {
            let sum = self.counts.entry(key).or_default();
            *sum = sum.saturating_add(count);
        }
    }

    /// Warns of the first row of the table that the graph does not bear out. `lines` are those below the graph.
    pub fn check<'l>(&self, lines: impl Iterator<Item = (u64, &'l str)>, builder: &mut Builder) {
        let below = lines.skip_while(|(_, line)| !line.trim_start().starts_with(HEADING)).skip(1);
        let mut rows = below.filter(|(_, line)| !line.trim().is_empty()).peekable();
        while let Some((number, line)) = rows.next() {
            let row = line.trim().rsplit_once(' ');
            let Some((label, Ok(stated))) = row.map(|(label, count)| (label, count.parse::<i64>())) else {
                return;
            };
            let Some(key) = key(label) else { continue };
            let found = self.counts.get(&key).copied().unwrap_or(0);
            // The file may end in the middle of this count.
            let may_be_cut = rows.peek().is_none() && found.to_string().starts_with(&stated.to_string());
            if found != stated && !may_be_cut {
                let message = format!(
                    "this row gives `{}` {stated} samples of its own, but the call graph gives it {found}, so rows \
                     of the graph are missing or were edited",
                    key.0
                );
                return builder.warn(number, Inconsistent(message.into()));
            }
        }
    }
}

/// `None` for code without a symbol, which the table lists by its address.
fn key(label: &str) -> Option<(&str, &str)> {
    let (symbol, rest) = label.rsplit_once("  (in ")?;
    (symbol != "???").then_some((symbol, rest.split_once(')')?.0))
}
