//! What a writer adds to the rows of a report: bullets, bold type, and an arrow with a remark.
//!
//! ```text
//! - 2.500  62.50  match_rule   <--- this is new
//! **->14.88% (150,000B) 0x109222: load_font (panel.c:52)**
//! ```

use memchr::memmem;

use super::margins::each_line;
use crate::input::is_one_line;

const BULLETS: [&str; 3] = ["- ", "* ", "• "];
/// How an arrow starts. After one space, `<- ` may be a part of a name.
const ARROWS: [&str; 5] = [" <--", " <==", "\t<--", "\t<==", "  <- "];
const BOLD: &str = "**";

/// Makes each bullet two spaces, which keeps the columns.
pub fn without_bullets(text: &str) -> Option<String> {
    if is_one_line(text.as_bytes()) {
        let is_row = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
        let bullet = BULLETS.map(|bullet| format!(" {bullet}"));
        let bullet = bullet.iter().find(|bullet| text.split(*bullet).skip(1).filter(is_row).count() > 1)?;
        let pieces = text.split(bullet).enumerate();
        let glue = |at, piece| {
            if at == 0 {
                ""
            } else if is_row(&piece) {
                " "
            } else {
                bullet
            }
        };
        return Some(pieces.flat_map(|(at, piece)| [glue(at, piece), piece]).collect());
    }
    text.lines().find(|line| after_bullet(line).is_some())?;
    let parts = text.split_inclusive('\n').flat_map(|line| match after_bullet(line) {
        Some(rest) => {
            [line.get(..line.len() - line.trim_start_matches(' ').len()).unwrap_or_default(), "  ", rest]
        }
        None => ["", "", line],
    });
    Some(parts.collect())
}

fn after_bullet(line: &str) -> Option<&str> {
    let content = line.trim_start_matches(' ');
    BULLETS.iter().find_map(|bullet| content.strip_prefix(bullet))
}

/// Removes each arrow with its remark. That ends with its line or, if the line breaks are lost, at the next row.
pub fn without_remarks(text: &str) -> Option<String> {
    ARROWS.iter().find(|arrow| memmem::find(text.as_bytes(), arrow.as_bytes()).is_some())?;
    if !is_one_line(text.as_bytes()) {
        return Some(each_line(text, |line| {
            let arrow = ARROWS.iter().filter_map(|arrow| line.find(arrow)).min();
            arrow.and_then(|at| line.get(..at)).map_or(line, str::trim_ascii_end)
        }));
    }
    let is_arrow = |word: &str| word.starts_with("<--") || word.starts_with("<==");
    let is_prose = |word: &str| word.starts_with(|c: char| c.is_alphabetic() || "(!?".contains(c));
    let mut in_remark = false;
    let is_kept = |word: &&str| {
        in_remark = is_arrow(word) || in_remark && is_prose(word);
        !in_remark
    };
    Some(text.split_inclusive(' ').filter(is_kept).collect())
}

/// Removes the pairs of `**` around words. Those of a C++ pointer follow a name, or have no word after them.
pub fn without_bold(text: &str) -> Option<String> {
    let mut plain = String::new();
    let mut copied = 0;
    let mut open = None;
    let mut previous = 0;
    for at in memmem::find_iter(text.as_bytes(), BOLD) {
        let before = text.get(..at)?;
        let after = text.get(at + BOLD.len()..)?;
        open = open.filter(|_| text.get(previous..at).is_some_and(|between| !between.contains('\n')));
        previous = at;
        let is_end =
            !before.ends_with(char::is_whitespace) && after.chars().next().is_none_or(char::is_whitespace);
        let is_start = before.chars().next_back().is_none_or(|c| c.is_whitespace() || c == '-')
            && after.starts_with(|c: char| c.is_alphanumeric() || "-+|_".contains(c));
        if let Some(start) = open.take_if(|_| is_end) {
            plain.extend([text.get(copied..start)?, text.get(start + BOLD.len()..at)?]);
            copied = at + BOLD.len();
        } else if is_start {
            open = Some(at);
        }
    }
    (copied > 0).then(|| plain + text.get(copied..).unwrap_or_default())
}
