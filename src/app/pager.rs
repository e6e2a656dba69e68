//! Text to read and scroll: help, information and details.

use super::action::BINDINGS;
use super::describe::Entry;
use super::tree_view::step;
use super::{Action, App, Mode, Task};
use crate::report::describe;
use crate::text::width::{cut_end, width, wrap};

const MAX_LABEL: usize = 18;
/// The details list only this much of a stack; the whole of it can be copied or written.
const MAX_FRAMES: usize = 500;

const SYMBOLS: [(&str, &str); 7] = [
    ("▸ ▾", "The row is collapsed, or expanded"),
    ("a › …7 › b", "A chain that does not branch, with 7 frames folded"),
    ("≈", "Estimated, or in a place that is inferred"),
    ("·  ?", "Nothing; unknown"),
    ("«  »", "The row is less, or more, deeply nested than it is drawn"),
    ("░", "In the icicle, frames narrower than a cell"),
    ("◆ •", "In the timeline, the peak; a snapshot that has a tree"),
];

#[derive(Debug)]
pub struct Pager {
    pub title: &'static str,
    /// One with no text is a heading.
    entries: Vec<Entry>,
    /// The entries as they were last wrapped, and the width for which.
    pub lines: Vec<Entry>,
    columns: usize,
    pub label_width: usize,
    pub top: usize,
}

impl Pager {
    fn new(title: &'static str, entries: Vec<Entry>) -> Pager {
        Pager { title, entries, lines: Vec::new(), columns: usize::MAX, label_width: 0, top: 0 }
    }

    pub fn scroll(&mut self, action: Action, rows: usize) {
        let step = if action == Action::Toggle { step(Action::PageDown, rows) } else { step(action, rows) };
        self.top = self.top.saturating_add_signed(step.unwrap_or(0));
    }

    pub fn settle(&mut self, columns: usize, rows: usize) {
        if std::mem::replace(&mut self.columns, columns) != columns {
            (self.label_width, self.lines) = wrap_entries(&self.entries, columns);
        }
        self.top = self.top.min(self.lines.len().saturating_sub(rows));
    }
}

/// Entries as lines of `columns`, with the width of their labels.
pub fn wrap_entries(entries: &[Entry], columns: usize) -> (usize, Vec<Entry>) {
    let labels = entries.iter().filter(|(_, text)| !text.is_empty()).map(|(label, _)| width(label));
    let label_width = labels.max().unwrap_or(0).min(MAX_LABEL).min(columns / 2);
    let mut lines = Vec::new();
    for (label, text) in entries {
        if text.is_empty() {
            lines.extend((!lines.is_empty()).then(Entry::default));
            lines.push((label.clone(), String::new()));
        }
        let labels =
            [cut_end(label, label_width).into_owned()].into_iter().chain(std::iter::repeat(String::new()));
        lines.extend(
            labels.zip(wrap(text, columns.saturating_sub(label_width + 2).max(8)).map(str::to_owned)),
        );
    }
    (label_width, lines)
}

impl App {
    pub(super) fn show_help(&mut self) {
        let mut entries = Vec::new();
        for section in BINDINGS.chunk_by(|a, b| a.section == b.section) {
            entries.push((section[0].section.to_owned(), String::new()));
            entries.extend(section.iter().map(|binding| {
                let keys = Some(self.settings.keys.listing(binding.action)).filter(|keys| !keys.is_empty());
                (keys.unwrap_or_else(|| self.settings.keys.hint(binding.action)), binding.help.to_owned())
            }));
        }
        entries.push(("Symbols".into(), String::new()));
        entries.extend(SYMBOLS.map(|(symbol, meaning)| (symbol.to_owned(), meaning.to_owned())));
        self.mode = Mode::Pager(Pager::new("Keys", entries));
    }

    pub(super) fn show_information(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let mut entries = vec![("File".to_owned(), self.tabs[self.current].name())];
        entries.extend(explorer.warnings().map(|warning| ("Warning".to_owned(), warning)));
        let (profile, query) = (explorer.profile().clone(), explorer.view.query.clone());
        // Describing a profile reads all its stacks.
        let work = move |_: &_| Ok(entries.into_iter().chain(describe(&profile, &query)).collect());
        self.start(self.current, Task::Describe, work, |app, tab, entries| {
            if tab == app.current && matches!(app.mode, Mode::Browse) {
                app.mode = Mode::Pager(Pager::new("Information", entries));
            }
        });
    }

    pub(super) fn show_details(&mut self) {
        let Some((explorer, selection)) =
            self.explorer().and_then(|explorer| Some((explorer, explorer.selection()?)))
        else {
            return self.tell("nothing is selected");
        };
        let mut entries =
            vec![("Name".to_owned(), explorer.view.tree.symbols().name(selection.function).to_owned())];
        entries.extend(explorer.details(selection));
        if selection.node.is_some() {
            let lines = explorer.stack_lines(selection);
            entries.push(("Stack, innermost frame first".into(), String::new()));
            let more = (lines.len() > MAX_FRAMES)
                .then(|| (String::new(), format!("and {} more", lines.len() - MAX_FRAMES)));
            entries.extend((0..MAX_FRAMES).map(|number| format!("#{number}")).zip(lines).chain(more));
        }
        self.mode = Mode::Pager(Pager::new("Details", entries));
    }
}
