//! The keys, in columns, with those of the current view first.

use itertools::Itertools;

use super::Overlay;
use crate::app::{Action, BINDINGS, Command, Commands, Entry, Explorer, Keymap, Layout};
use crate::text::width::width;

/// The cells of a column in which keys have a few words each, and of one in which they have a sentence.
const BRIEF_COLUMN: usize = 26;
const FULL_COLUMN: usize = 66;
/// In a brief column, an action's further keys are listed if all fit in this many cells.
const BRIEF_KEYS: usize = 7;

const SYMBOLS: [(&str, &str, &str); 12] = [
    ("▸ ▾", "closed, open", "The row is collapsed, or expanded"),
    ("›", "calls, in one row", "Calls: a chain of frames that hardly branches shares one row"),
    ("› 7 ›", "7 frames folded", "Seven frames of the chain are not named"),
    ("‹", "is called by", "Is called by, in a chain that is bottom-up"),
    ("≈", "estimated, inferred", "Estimated, or in a place that is inferred"),
    ("≤ ≥", "only a bound", "The file gives only this bound"),
    ("· ?", "nothing; unknown", "Nothing; unknown"),
    ("« »", "less, more nested", "The row is less, or more, deeply nested than it is drawn"),
    ("┃", "the part in sight", "The part of a long list that is in sight"),
    ("▒ ░", "too narrow; waiting", "Frames that are narrower than a cell; a thread that waits"),
    ("◆", "the peak; an instant", "In the timeline, the peak; in the chart, an instant"),
    ("•", "a leaf; has a tree", "A row with nothing below it; in the timeline, a snapshot that has a tree"),
];

#[derive(Debug, Default)]
pub struct Help {
    /// The lines with a few words each, and with a sentence. One with no text is a heading, or empty.
    brief: Vec<Entry>,
    full: Vec<Entry>,
    page: usize,
}

/// One screen of help.
pub struct HelpPage<'a> {
    pub columns: Vec<&'a [Entry]>,
    pub column_width: usize,
    /// From 0, and how many there are.
    pub number: (usize, usize),
}

impl Help {
    pub fn open(keys: &Keymap, explorer: Option<&Explorer>) -> Commands {
        let mut help = Help::default();
        if let Some(explorer) = explorer {
            let hints = explorer.views().view().hints(explorer.answer());
            let entry = |&(actions, word): &(&[Action], _)| {
                Entry::new(actions.iter().map(|&it| keys.hint(it)).join(" "), word)
            };
            let title = format!("In the {} view", explorer.views().current());
            help.add(&title, hints.iter().map(|hint| [entry(hint), entry(hint)]));
        }
        for section in BINDINGS.chunk_by(|a, b| a.section == b.section) {
            let entries = section.iter().map(|binding| {
                let first = keys.hint(binding.action);
                let all =
                    Some(keys.listing(binding.action)).filter(|all| !all.is_empty()).unwrap_or(first.clone());
                [
                    Entry::new(if width(&all) <= BRIEF_KEYS { &all } else { &first }, binding.brief),
                    Entry::new(&all, binding.help),
                ]
            });
            help.add(section[0].section, entries);
        }
        help.add(
            "Symbols",
            SYMBOLS.iter().map(|&(sign, brief, full)| [brief, full].map(|text| Entry::new(sign, text))),
        );
        Overlay::Help(help).into()
    }

    /// Adds a section. Its keys are padded to one width, but for a long one that would push all the words aside.
    fn add(&mut self, title: &str, entries: impl Iterator<Item = [Entry; 2]>) {
        let (brief, full): (Vec<_>, Vec<_>) = entries.map(|[brief, full]| (brief, full)).unzip();
        for (lines, entries) in [(&mut self.brief, brief), (&mut self.full, full)] {
            let cells =
                entries.iter().map(|entry| width(&entry.label)).filter(|&cells| cells <= BRIEF_KEYS).max();
            let padded =
                |Entry { label, text, .. }| Entry::new(format!("{label:0$}", cells.unwrap_or(0)), text);
            lines.push(Entry::heading(title));
            lines.extend(entries.into_iter().map(padded));
            lines.push(Entry::heading(""));
        }
    }

    /// The sentences if one screen holds them all, and else the brief form.
    pub fn page(&self, layout: &Layout) -> HelpPage<'_> {
        let (cells, rows) = (usize::from(layout.overlay.width), usize::from(layout.overlay.height).max(1));
        let full = flow(&self.full, rows);
        let (all, least) = match full.len() * FULL_COLUMN <= cells {
            true => (full, FULL_COLUMN),
            false => (flow(&self.brief, rows), BRIEF_COLUMN),
        };
        let across = (cells / least).clamp(1, all.len());
        let count = all.len().div_ceil(across);
        let number = self.page.min(count - 1);
        let columns = all.into_iter().skip(number * across).take(across).collect();
        HelpPage { columns, column_width: (cells / across).min(least + 8), number: (number, count) }
    }

    pub(super) fn act(&mut self, action: Action, layout: &Layout) -> Commands {
        let (number, count) = self.page(layout).number;
        self.page = match action {
            Action::Back | Action::Quit | Action::Zoom | Action::Help => return vec![Command::CloseOverlay],
            Action::Palette => return vec![Command::Act(action)],
            Action::Toggle => (number + 1) % count,
            Action::Left => number.saturating_sub(1),
            Action::Right => number + 1,
            _ => number.saturating_add_signed(action.step(1).unwrap_or(0)),
        };
        Commands::new()
    }
}

/// Breaks lines into columns of `rows`. No column starts with an empty line, or ends within a section's first lines.
fn flow(mut lines: &[Entry], rows: usize) -> Vec<&[Entry]> {
    let is_empty = |line: &Entry| line.label.is_empty();
    let mut columns = Vec::new();
    while !lines.is_empty() {
        let most = rows.min(lines.len());
        let end = (most.saturating_sub(3).max(1)..most).rfind(|&at| is_empty(&lines[at])).unwrap_or(most);
        columns.push(&lines[..end]);
        lines = &lines[end + usize::from(lines.get(end).is_some_and(is_empty))..];
    }
    columns
}
