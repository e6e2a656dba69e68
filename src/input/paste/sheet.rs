//! Undoes what a spreadsheet does to a report that it holds as lines of text and saves as CSV: it fills each line up
//! to the widest, and quotes those that hold a separator.
//!
//! ```text
//! 0.500  55.56  +-cycle(int),,
//! "0.200  22.22  |  +-smooth(int, int)",,
//! ```

use std::borrow::Cow;

const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// Fewer lines than this may look like aligned columns by chance.
const MIN_ALIGNED_LINES: usize = 3;

/// The lines without the empty cells at their ends, and without the quotes around a whole line.
pub fn without_cells<'a>(text: &'a str) -> Option<String> {
    let padding = SEPARATORS.into_iter().find_map(|separator| Some((separator, padding(text, separator)?)));
    let margin = margin(text);
    let restored = |line: &'a str| {
        let line = line.get(margin..).unwrap_or_default();
        let line = padding.map_or(line, |(separator, most)| without_padding(line, separator, most));
        unquoted(line).map_or(Cow::Borrowed(line), Cow::Owned)
    };
    let is_needed = margin > 0 || padding.is_some() || text.lines().any(|line| unquoted(line).is_some());
    is_needed.then(|| text.lines().flat_map(|line| [restored(line), "\n".into()]).collect())
}

/// How many empty columns stand before every line. Tabs there are indentation.
fn margin(text: &str) -> usize {
    let lines = || text.lines().filter(|line| !line.is_empty());
    let empty = |separator| lines().map(|line| line.len() - line.trim_start_matches(separator).len()).min();
    [',', ';'].into_iter().filter_map(empty).max().unwrap_or(0)
}

/// How many separators may go from the end of each line. A table needs those that not all of its rows have.
fn padding(text: &str, separator: char) -> Option<usize> {
    // The last line may be cut off.
    let (whole, _) = text.rsplit_once('\n')?;
    let lines = || whole.lines().filter(|line| !line.is_empty());
    let padded = lines().filter(|line| line.ends_with(separator)).count();
    if padded < MIN_ALIGNED_LINES || 2 * padded < lines().count() {
        return None;
    }
    let is_aligned = |line: &&str| {
        line.split(separator).find(|cell| !cell.is_empty()).is_some_and(|cell| cell.trim().contains("  "))
    };
    if lines().filter(is_aligned).count() >= MIN_ALIGNED_LINES.max(padded / 10) {
        return Some(usize::MAX);
    }
    lines().map(|line| line.len() - line.trim_end_matches(separator).len()).min().filter(|&least| least > 0)
}

fn without_padding(line: &str, separator: char, most: usize) -> &str {
    &line[..line.trim_end_matches(separator).len().max(line.len().saturating_sub(most))]
}

/// The text of a line that is one cell in quotes.
fn unquoted(line: &str) -> Option<String> {
    let cell = line.strip_prefix('"')?.strip_suffix('"')?;
    cell.split("\"\"").all(|part| !part.contains('"')).then(|| cell.replace("\"\"", "\""))
}

#[cfg(test)]
mod tests {
    use super::without_cells;
    use crate::formats::testing::{fixture, open, stacks, warnings};

    /// A report as it is saved from the first of three columns.
    fn in_one_column(report: &str, separator: char) -> String {
        let cell = |line: &str| match line.contains([separator, '"']) {
            true => format!("\"{}\"", line.replace('"', "\"\"")),
            false => line.to_owned(),
        };
        report.lines().map(|line| format!("{}{separator}{separator}\n", cell(line))).collect()
    }

    /// A report as it is saved after it was split at its commas.
    fn split_at_commas(report: &str) -> String {
        let commas = |line: &str| line.matches(',').count();
        let most = report.lines().map(commas).max().unwrap();
        report.lines().map(|line| format!("{line}{}\n", ",".repeat(most - commas(line)))).collect()
    }

    #[test]
    fn a_report_that_a_sheet_held_as_text_keeps_its_costs() {
        for name in [
            "calltree/clock.txt",
            "calltree/constructed-exported.txt",
            "function-list/clock.txt",
            "function-list/delimited.csv",
            "vtune/constructed-hotspots.txt",
            "vtune/constructed-hotspots.csv",
            "vtune/constructed-summary.csv",
            "vtune/constructed-top-down.txt",
            "vtune/constructed-top-down.csv",
            "ms_print/sites.txt",
            "macos-sample/constructed-report.txt",
        ] {
            let read = |report: String| {
                let profile = open(report);
                (stacks(&profile, &profile.metrics[0].name), warnings(&profile))
            };
            let report = String::from_utf8(fixture(name)).unwrap();
            let mut forms = vec![in_one_column(&report, ','), in_one_column(&report, ';')];
            forms.push(forms[0].lines().map(|line| format!(",{line}\n")).collect());
            forms.extend(name.ends_with(".txt").then(|| split_at_commas(&report)));
            for saved in forms {
                assert_eq!(read(saved.clone()), read(report.clone()), "{saved}");
            }
        }
    }

    #[test]
    fn a_table_keeps_its_quotes_and_its_empty_cells() {
        assert_eq!(without_cells("a,b,c\n\"f\",\"1\",\n,,\ng,2,\n\"\",\"\",\"\"\n"), None);
    }
}
