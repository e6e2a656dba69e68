//! What a report says above its table.
//!
//! ```text
//! Command:            ./demo
//! Massif arguments:   --time-unit=B
//! ms_print arguments: massif.out.1
//! Number of snapshots: 30
//!  Detailed snapshots: [5 (peak), 15]
//! ```

use crate::model::Builder;

const COUNT: &str = "Number of snapshots:";
const DETAILED: &str = "Detailed snapshots:";

/// The top of a report. An excerpt may lack any of it.
#[derive(Debug, Default)]
pub struct Header<'a> {
    text: &'a str,
    pub snapshots: Option<usize>,
    pub peak: Option<u64>,
}

impl<'a> Header<'a> {
    /// Splits a report into its header and the rest.
    pub fn split(report: &'a str) -> (Header<'a>, &'a str) {
        let table = report.find("useful-heap(B)").unwrap_or(report.len());
        let top = report.get(..table).unwrap_or_default();
        let count = top.split_once(COUNT).map(|(_, rest)| rest);
        let list = top.split_once(DETAILED).and_then(|(_, rest)| rest.split_once(']'));
        let arguments = top.split_once("ms_print arguments:").map(|(_, rest)| rest);
        let after = list.map(|(_, after)| after).or(count).or(arguments).unwrap_or(top);
        let (text, body) = report.split_at_checked(top.len() - after.len()).unwrap_or(("", report));
        let before_peak =
            list.and_then(|(list, _)| list.split_once("(peak)")).unwrap_or_default().0.trim_end();
        let peak = before_peak.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse().ok());
        let snapshots = count.and_then(|rest| rest.split_whitespace().next()?.parse().ok());
        (Header { text, snapshots, peak }, body)
    }

    /// The number of the line on which the header ends.
    pub fn last_line(&self) -> u64 {
        1 + self.text.matches('\n').count() as u64
    }

    pub fn add_facts(&self, builder: &mut Builder) {
        for [label, next] in ["Command:", "Massif arguments:", "ms_print arguments:", "-----"].array_windows()
        {
            let between = self.text.split_once(label).and_then(|(_, rest)| rest.split_once(next));
            builder.fact(label.trim_end_matches(':'), between.unwrap_or_default().0);
        }
    }
}

/// Where a second report starts in the text after a header.
pub fn next_report(body: &str) -> Option<usize> {
    let table = body.find("useful-heap(B)")?;
    let rest = body.get(table..)?;
    let mark = rest.find("ms_print arguments:").or_else(|| rest.find(COUNT))?;
    Some(table + rest.get(..mark)?.rfind("Command:").unwrap_or(mark))
}
