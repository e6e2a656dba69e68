//! Text to read and scroll: information and details.

use super::Overlay;
use crate::analysis::Answer;
use crate::app::{Action, Command, Commands, Entry, Explorer, Layout, Output, Tab, Task, Work, tell};
use crate::report::{describe, findings, headline};
use crate::text::width::{cut_end, width, wrap};

const MAX_LABEL: usize = 18;
/// The details list only this much of a stack; the whole of it can be copied or written.
const MAX_FRAMES: usize = 500;

#[derive(Debug, Default)]
pub struct Pager {
    title: &'static str,
    /// One with no text is a heading.
    entries: Vec<Entry>,
    /// The entries as they were last wrapped, with the width of their labels.
    wrapped: (usize, Vec<Entry>),
    /// The width for which they were wrapped.
    columns: usize,
    top: usize,
}

impl Pager {
    pub fn open(title: &'static str, entries: Vec<Entry>) -> Commands {
        Overlay::Pager(Pager { title, entries, columns: usize::MAX, ..Pager::default() }).into()
    }

    /// Describing a profile reads all its stacks, so it is a job.
    pub fn information(tab: &Tab, explorer: &Explorer) -> Work {
        let mut entries = vec![Entry::new("File", tab.source().name())];
        entries.extend(
            tab.feed().and_then(|feed| feed.recorder()).map(|it| Entry::new("Recorded by", &it.command)),
        );
        let trouble = tab.live.as_ref().and_then(|live| live.status().trouble.as_ref());
        entries.extend(trouble.map(|it| Entry { is_warning: true, ..Entry::new("Trouble", it.to_string()) }));
        let warning = |text| Entry { is_warning: true, ..Entry::new("Warning", text) };
        entries.extend(explorer.warnings().map(warning));
        let Answer { function_costs: costs, functions, .. } = explorer.answer();
        if costs.is_comparison() {
            entries.push(Entry::new("Change", headline(costs, &functions.explanation)));
            entries
                .extend(findings(costs, &functions.explanation).into_iter().map(|text| Entry::new("", text)));
        }
        let profile = explorer.profile().clone();
        let query = explorer.answer().query.clone();
        Work::new(Task::Describe, move |_| {
            let facts = describe(&profile, &query);
            entries.extend(facts.into_iter().map(|(label, text)| Entry::new(label, text)));
            Ok(Output::Information(entries))
        })
    }

    pub fn details(explorer: &Explorer) -> Commands {
        let Some(selected) = explorer.selected() else { return tell("nothing is selected") };
        let mut entries = vec![Entry::new("Name", explorer.answer().tree.symbols().name(selected.function))];
        entries.extend(explorer.details(selected));
        if selected.node.is_some() {
            let lines = explorer.stack_lines(selected);
            let more = (lines.len() > MAX_FRAMES).then(|| format!("and {} more", lines.len() - MAX_FRAMES));
            entries.push(Entry::heading("Stack, innermost frame first"));
            entries.extend((0..MAX_FRAMES).zip(lines).map(|(at, line)| Entry::new(format!("#{at}"), line)));
            entries.extend(more.map(|more| Entry::new("", more)));
        }
        Pager::open("Details", entries)
    }

    pub fn title(&self) -> &str {
        self.title
    }

    /// All the lines, the first that is in sight, and the width of their labels.
    pub fn lines(&self) -> (&[Entry], usize, usize) {
        (&self.wrapped.1, self.top, self.wrapped.0)
    }

    pub(super) fn act(&mut self, action: Action, layout: &Layout) -> Commands {
        use Action::*;
        let step = match action {
            Back | Quit | Zoom | Help | Information | Details => return vec![Command::CloseOverlay],
            Toggle => PageDown,
            _ => action,
        };
        self.top = self.top.saturating_add_signed(step.step(layout.overlay.height.into()).unwrap_or(0));
        Commands::new()
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        let columns = layout.overlay.width.saturating_sub(2).into();
        if std::mem::replace(&mut self.columns, columns) != columns {
            self.wrapped = wrap_entries(&self.entries, columns);
        }
        self.top = self.top.min(self.wrapped.1.len().saturating_sub(layout.overlay.height.into()));
    }
}

/// Entries as lines of `columns`, with the width of their labels.
pub fn wrap_entries(entries: &[Entry], columns: usize) -> (usize, Vec<Entry>) {
    let labels = entries.iter().filter(|entry| !entry.text.is_empty()).map(|entry| width(&entry.label));
    let label_width = labels.max().unwrap_or(0).min(MAX_LABEL).min(columns / 2);
    let mut lines = Vec::new();
    for entry @ &Entry { is_warning, .. } in entries {
        if entry.text.is_empty() {
            lines.extend((!lines.is_empty()).then(|| Entry::heading("")));
            lines.push(entry.clone());
        }
        let mut label = cut_end(&entry.label, label_width).into_owned();
        let texts = wrap(&entry.text, columns.saturating_sub(label_width + 2).max(8));
        lines.extend(texts.map(|text| Entry { is_warning, ..Entry::new(std::mem::take(&mut label), text) }));
    }
    (label_width, lines)
}
