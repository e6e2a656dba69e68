//! The cells of a row of CSV, as profilers write it and as spreadsheets save it again.
//!
//! The csv crate cannot read these: the delimiter may be long, VTune puts indentation outside the quotes, and gprofng
//! does not escape a quote inside a name.
//!
//! ```text
//!    "dot<double, 3>",50.0,2.000
//! "0.040";"operator"" _kb(unsigned long long)";
//! ```

use std::borrow::Cow;

/// The cells of a row, each with its indentation. They end early at a quote that is never closed.
pub fn cells<'a>(row: &'a str, delimiter: &str) -> impl Iterator<Item = Cow<'a, str>> {
    let mut rest = Some(row);
    std::iter::from_fn(move || {
        let text = rest?;
        let Some(quoted) = text.trim_start_matches(' ').strip_prefix('"') else {
            let mut parts = text.splitn(2, delimiter);
            let cell = parts.next()?;
            rest = parts.next();
            return Some(Cow::Borrowed(cell.trim_ascii_end()));
        };
        let (cell, after) = quoted.match_indices('"').find_map(|(at, _)| {
            let after = quoted.get(at + 1..).filter(|after| !after.starts_with('"'))?;
            // The second quote of a pair does not close the cell.
            let cell =
                quoted.get(..at).filter(|cell| (cell.len() - cell.trim_end_matches('"').len()) % 2 == 0)?;
            match after.strip_prefix(delimiter).or(after.trim_start_matches(' ').strip_prefix(delimiter)) {
                Some(after) => Some((cell, Some(after))),
                None => after.trim_ascii_start().is_empty().then_some((cell, None)),
            }
        })?;
        rest = after;
        let indentation = text.len() - quoted.len() - 1;
        if indentation == 0 && !cell.contains('"') {
            return Some(Cow::Borrowed(cell));
        }
        Some(Cow::Owned(" ".repeat(indentation) + &unescaped(cell)))
    })
}

/// The two quotes of C++'s `operator""` are no escape, unless they are doubled.
fn unescaped(cell: &str) -> String {
    let is_bare = cell.contains("operator\"\"") && !cell.contains("\"\"\"\"");
    if is_bare { cell.into() } else { cell.replace("\"\"", "\"") }
}

/// Whether a row has nothing in its cells, or only the dashes that Markdown puts below a header.
pub fn is_blank(row: &str, delimiter: &str) -> bool {
    row.chars().all(|c| " \t\"-:".contains(c) || delimiter.contains(c))
}

/// What follows `name` at the start of `text`, in any letter case and with underscores for spaces.
pub fn after_name<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let is_same =
        |(found, wanted): (u8, u8)| found.eq_ignore_ascii_case(&wanted) || (found, wanted) == (b'_', b' ');
    let rest = text.get(name.len()..)?;
    text.bytes().zip(name.bytes()).all(is_same).then_some(rest)
}

/// `name` as one of the `known` names spells it, or else as it is.
pub fn respelled<'a>(name: &'a str, known: impl IntoIterator<Item = &'a &'a str>) -> &'a str {
    known.into_iter().find(|known| after_name(name, known) == Some("")).map_or(name, |known| known)
}
