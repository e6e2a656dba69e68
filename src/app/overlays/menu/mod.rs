//! A list that typing narrows: the palette, the file picker and every choice.

mod choices;
mod labels;
mod live;
mod picker;

use std::cmp::Reverse;
use std::path::PathBuf;

use itertools::Itertools;
pub use picker::expand_home;
use ratatui::layout::{Margin, Rect};
use tui_input::Input;

use crate::analysis::{LabelKey, Pattern, fuzzy};
use crate::app::{Carve, Click, Command, Commands, Key, Layout, ListCursor, QueryEdit, Scroll};
use crate::text::width::{head, width};

/// What choosing an item does.
enum Choice {
    Run(Commands),
    /// Keeps the samples that have this value of a label.
    Value(LabelKey, String),
    /// Becomes the picker's input.
    Folder(String),
}

pub struct Item {
    pub label: String,
    /// Stands at the right.
    pub note: String,
    /// It is in force, or ticked.
    pub is_marked: bool,
    choice: Choice,
}

impl Item {
    fn new(label: impl Into<String>, note: impl Into<String>, commands: impl Into<Commands>) -> Item {
        let choice = Choice::Run(commands.into());
        Item { label: label.into(), note: note.into(), is_marked: false, choice }
    }

    fn marked(self, is_marked: bool) -> Item {
        Item { is_marked, ..self }
    }
}

#[derive(Default)]
enum Kind {
    #[default]
    Plain,
    /// Space ticks values. Once it has, Enter keeps those that are ticked, for each of these keys.
    Labels { ticked: Vec<LabelKey> },
    /// The input up to its last slash is a folder.
    Files { recent: Vec<PathBuf>, is_listing: bool },
}

#[derive(Default)]
pub struct Menu {
    title: &'static str,
    kind: Kind,
    input: Input,
    items: Vec<Item>,
    /// The items that match, best first, each with the positions of its matched characters.
    matching: Vec<(usize, Vec<usize>)>,
    list: ListCursor,
}

impl Menu {
    fn new(title: &'static str, kind: Kind, items: Vec<Item>) -> Menu {
        let mut menu = Menu { title, kind, items, ..Menu::default() };
        menu.narrow();
        menu
    }

    /// Its title, and what has been typed.
    pub fn prompt(&self) -> (&str, &Input) {
        (self.title, &self.input)
    }

    /// How many items match, and how many there are.
    pub fn counts(&self) -> [usize; 2] {
        [self.matching.len(), self.items.len()]
    }

    /// The items that `rows` hold, each with its matched characters and whether it has the cursor.
    pub fn shown(&self, rows: usize) -> impl Iterator<Item = (&Item, &[usize], bool)> {
        self.list.shown(self.matching.len(), rows).map(|at| {
            let (item, letters) = &self.matching[at];
            (&self.items[*item], &letters[..], at == self.list.cursor)
        })
    }

    pub fn scroll(&self) -> Scroll {
        self.list.scroll(self.matching.len())
    }

    /// Its items are still to come.
    pub fn is_listing(&self) -> bool {
        matches!(self.kind, Kind::Files { is_listing: true, .. })
    }

    /// Keys, and a word for what they do.
    pub fn hints(&self) -> &'static [(&'static str, &'static str)] {
        match self.kind {
            Kind::Labels { .. } => {
                &[("type", "to narrow"), ("Enter", "choose"), ("Space", "tick several"), ("Esc", "cancel")]
            }
            Kind::Plain | Kind::Files { .. } => {
                &[("type", "to narrow"), ("↑↓", "move"), ("Enter", "choose"), ("Esc", "cancel")]
            }
        }
    }

    /// Its frame on the screen, and the rows for its items.
    pub fn areas(&self, layout: &Layout) -> (Rect, Rect) {
        let room = layout.overlay;
        let cells = |item: &Item| width(head(&item.label, 100)) + width(&item.note) + 10;
        let widest = self.items.iter().take(200).map(cells).max().unwrap_or(0);
        let wanted = if matches!(self.kind, Kind::Files { .. }) { 84 } else { widest.clamp(40, 84) };
        let width = room.width.min(wanted as u16);
        let height = room.height.min(self.items.len().clamp(1, 1000) as u16 + 3);
        let frame = Rect::new((room.width - width) / 2, room.y + (room.height - height) / 3, width, height);
        let mut rows = frame.inner(Margin::new(1, 1));
        rows.take_top(1);
        (frame, rows)
    }

    pub(super) fn press(&mut self, key: Key) -> Commands {
        let folder = self.split_input().0.to_owned();
        let step = match key {
            Key::Esc => return vec![Command::CloseOverlay],
            Key::Enter => return self.accept(),
            Key::Char(' ') if let Kind::Labels { ticked } = &mut self.kind => {
                let item = self.matching.get(self.list.cursor).map(|&(at, _)| &mut self.items[at]);
                if let Some(Item { choice: Choice::Value(key, _), is_marked, .. }) = item {
                    *is_marked ^= true;
                    ticked.retain(|other| other != key);
                    ticked.push(key.clone());
                }
                1
            }
            Key::Tab => 1,
            Key::BackTab => -1,
            _ if !key.edit(&mut self.input) => key.list_step().unwrap_or(0),
            _ if self.split_input().0 != folder => return self.list_files(),
            _ => {
                self.narrow();
                0
            }
        };
        self.list.step(step, self.matching.len());
        Commands::new()
    }

    pub(super) fn click(&mut self, click: Click, layout: &Layout) -> Commands {
        let row = click.within(self.areas(layout).1);
        let is_hit = row.is_some_and(|(_, row)| self.list.click(row, self.matching.len()));
        if is_hit { self.accept() } else { Commands::new() }
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        self.list.settle(self.matching.len(), self.areas(layout).1.height.into());
    }

    /// The folder that the input names, and the text to look for.
    fn split_input(&self) -> (&str, &str) {
        let slash = self.input.value().rfind('/').filter(|_| matches!(self.kind, Kind::Files { .. }));
        self.input.value().split_at(slash.map_or(0, |slash| slash + 1))
    }

    fn narrow(&mut self) {
        let text = self.split_input().1;
        let rank = |(at, item): (usize, &Item)| {
            let is_in_note = || matches!(self.kind, Kind::Plain) && item.note.to_lowercase().contains(text);
            let (score, letters) = match text {
                "" => (0, Vec::new()),
                _ => fuzzy(&item.label, text).or_else(|| is_in_note().then(|| (i64::MIN, Vec::new())))?,
            };
            let is_part = !text.is_empty() && item.label.contains(text);
            Some((Reverse((item.label == text, is_part, score)), at, letters))
        };
        let ranked = self.items.iter().enumerate().filter_map(rank).sorted_by_key(|&(rank, ..)| rank);
        self.matching = ranked.map(|(_, at, letters)| (at, letters)).collect();
        self.list = ListCursor::default();
    }

    fn accept(&mut self) -> Commands {
        let keep = |key: &LabelKey, values: Vec<&str>| {
            Commands::from(QueryEdit::Label(
                key.clone(),
                (!values.is_empty()).then(|| Pattern::names(values)),
            ))
        };
        if let Kind::Labels { ticked } = &self.kind
            && !ticked.is_empty()
        {
            let marked = |wanted| {
                let values = self.items.iter().filter_map(|item| match &item.choice {
                    Choice::Value(key, value) if item.is_marked && key == wanted => Some(value.as_str()),
                    _ => None,
                });
                keep(wanted, values.collect())
            };
            return [Command::CloseOverlay].into_iter().chain(ticked.iter().flat_map(marked)).collect();
        }
        let mut typed = self.typed_path();
        let selected = self.matching.get(self.list.cursor).map(|&(at, _)| &mut self.items[at]);
        let Some(item) = typed.as_mut().or(selected) else { return Commands::new() };
        let mut commands = match &mut item.choice {
            Choice::Run(commands) => std::mem::take(commands),
            Choice::Value(key, value) => keep(key, vec![value]),
            Choice::Folder(folder) => {
                self.input = folder.as_str().into();
                return self.list_files();
            }
        };
        commands.insert(0, Command::CloseOverlay);
        commands
    }
}
