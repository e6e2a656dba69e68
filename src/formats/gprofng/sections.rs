//! Finds the reports in an output of gprofng or er_print, which may hold several.

use memchr::{memchr_iter, memmem};

use super::header::opens_column;
use crate::formats::shared::printed::words;
use crate::model::WarningKind::Skipped;
use crate::model::{Builder, offset_in};

/// The exported title, up to its metric, is shorter than this.
const MAX_TITLE: usize = 200;

/// Which report a title announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Title {
    /// From `-calltree`.
    Tree,
    /// From the Call Tree view of the GUI.
    ExportedTree,
    /// From `-functions`.
    Functions,
    /// Callers and callees, lines, threads and the like.
    Other,
    /// Not a report: a status line between two, such as `Current metrics: ...`.
    Status,
}

/// One report.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    pub title: Title,
    /// The text of the title, up to its metric.
    pub heading: &'a str,
    /// The number of the title's line.
    pub line: u64,
    /// From the metric in the title up to the next report.
    pub body: &'a str,
}

impl<'a> Section<'a> {
    /// The body from `offset` on, and the number of the line on which that starts.
    pub fn body_from(&self, offset: usize) -> (u64, &'a str) {
        let (above, text) = self.body.split_at_checked(offset).unwrap_or_default();
        (self.line + above.matches('\n').count() as u64, text)
    }

    pub fn is_tree(&self) -> bool {
        matches!(self.title, Title::Tree | Title::ExportedTree) && self.body.contains("+-")
    }

    pub fn is_function_list(&self) -> bool {
        self.title == Title::Functions && self.has_header()
    }

    /// Warns that the section was skipped, if no format reads its kind of report.
    pub fn warn_if_other(&self, builder: &mut Builder) {
        if self.title == Title::Other {
            let message = "a report that is neither a call tree nor a function list";
            builder.warn(self.line, Skipped(message.into()));
        }
    }

    /// Tells a report from prose that quotes its title.
    pub fn has_header(&self) -> bool {
        ["Excl.", "Incl.", "Attr."].iter().any(|scope| self.body.contains(scope))
    }
}

/// The reports in `text`, in order.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut titles = memmem::find_iter(text.as_bytes(), "etric").filter_map(|at| title(text, at)).peekable();
    let mut sections = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    while let Some((title, start, body)) = titles.next() {
        let end = titles.peek().map_or(text.len(), |&(_, next, _)| next);
        line += memchr_iter(b'\n', &text.as_bytes()[counted..body]).count() as u64;
        counted = body;
        let [heading, body] = [start..body, body..end].map(|part| text.get(part).unwrap_or_default());
        sections.push(Section { title, heading, line, body });
    }
    if sections.iter().all(|section| section.title == Title::Status) {
        sections.extend(untitled(text));
    }
    sections
}

/// The title that has the `etric` of "Metric" or "metric" at `at`: its kind, its start and its end.
fn title(text: &str, at: usize) -> Option<(Title, usize, usize)> {
    const TITLES: [(&str, Title); 5] = [
        ("Functions Call Tree. M", Title::Tree),
        ("Functions sorted by m", Title::Functions),
        (" sorted by m", Title::Other),
        ("Current Sort M", Title::Status),
        ("Current m", Title::Status),
    ];
    let (before, after) = text.split_at_checked(at)?;
    let end = at + ["etric:", "etrics:"].iter().find(|ending| after.starts_with(**ending))?.len();
    let near = before.ceil_char_boundary(at.saturating_sub(MAX_TITLE));
    let near_text = before.get(near..)?;
    let line_start = near_text.rfind('\n').map_or(0, |feed| feed + 1);
    match TITLES.iter().find(|(start, _)| before.ends_with(start)) {
        Some((_, Title::Other)) => Some((Title::Other, near + line_start, end)),
        Some((start, title)) => Some((*title, at - start.len(), end)),
        None => Some((Title::ExportedTree, near + near_text.strip_suffix('M')?.rfind("Call Tree: ")?, end)),
    }
}

/// A table that was copied without its title.
fn untitled(text: &str) -> Option<Section<'_>> {
    let (above, _) = text.split_once("<Total>")?;
    let is_header = |line: &&str| words(line).next().is_some_and(|(_, word)| opens_column(word));
    let header = above.lines().rev().take(super::header::MAX_LINES + 1).find(is_header)?;
    let start = offset_in(text.as_bytes(), header.as_bytes());
    let title = if above.ends_with("+-") { Title::Tree } else { Title::Functions };
    let line = 1 + text.get(..start)?.matches('\n').count() as u64;
    Some(Section { title, heading: "", line, body: text.get(start..)? })
}
