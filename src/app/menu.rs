//! A list that typing narrows: the palette, the file picker and every choice.

use std::path::PathBuf;

use super::list::ListView;
use super::save::Payload;
use super::{Action, App, Key, Mode};
use crate::analysis::{Baseline, Grouping, SortKey, fuzzy};
use crate::model::MetricId;
use crate::report::export::Target;
use crate::text::width::{head, width};

/// What choosing an item does.
#[derive(Clone, Debug)]
pub enum Choice {
    Action(Action),
    Metric(MetricId),
    Group(Grouping),
    Sort(SortKey),
    AllThreads,
    /// The thread that the label names, or all that are ticked.
    Thread,
    Baseline(Option<Baseline>),
    Export(Target),
    File(PathBuf),
    /// Becomes the picker's input.
    Folder(String),
}

#[derive(Clone, Debug)]
pub struct Item {
    pub label: String,
    /// Stands at the right.
    pub note: String,
    /// It is in force, or ticked.
    pub is_marked: bool,
    pub choice: Choice,
}

impl Item {
    pub fn new(label: impl Into<String>, note: impl Into<String>, choice: Choice) -> Item {
        Item { label: label.into(), note: note.into(), is_marked: false, choice }
    }

    pub fn marked(self, is_marked: bool) -> Item {
        Item { is_marked, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MenuKind {
    #[default]
    Plain,
    /// Space ticks items.
    Threads,
    /// The input up to its last slash is a folder.
    Files,
}

#[derive(Debug, Default)]
pub struct Menu {
    pub title: String,
    pub kind: MenuKind,
    pub input: String,
    pub items: Vec<Item>,
    /// The items that match, best first, each with the positions of its matched characters.
    pub shown: Vec<(usize, Vec<usize>)>,
    pub list: ListView,
    /// The user has ticked or unticked something.
    pub has_ticks: bool,
}

impl Menu {
    pub fn new(title: impl Into<String>, kind: MenuKind, items: Vec<Item>) -> Menu {
        let mut menu = Menu { title: title.into(), kind, items, ..Menu::default() };
        menu.narrow();
        menu
    }

    /// The folder that the input names, and the text to look for.
    pub fn split_input(&self) -> (&str, &str) {
        self.input.split_at(
            self.input.rfind('/').filter(|_| self.kind == MenuKind::Files).map_or(0, |slash| slash + 1),
        )
    }

    pub fn narrow(&mut self) {
        let text = self.split_input().1;
        let rank = |(at, item): (usize, &Item)| {
            let in_note = || {
                (self.kind == MenuKind::Plain && item.note.to_lowercase().contains(text))
                    .then(|| (i64::MIN, Vec::new()))
            };
            let (score, letters) =
                if text.is_empty() { (0, Vec::new()) } else { fuzzy(&item.label, text).or_else(in_note)? };
            Some(((item.label == text, !text.is_empty() && item.label.contains(text), score), at, letters))
        };
        let mut ranked: Vec<_> = self.items.iter().enumerate().filter_map(rank).collect();
        ranked.sort_by_key(|&(rank, ..)| std::cmp::Reverse(rank));
        self.shown = ranked.into_iter().map(|(_, at, letters)| (at, letters)).collect();
        self.list = ListView::default();
    }

    /// The cells that its items would like.
    pub fn width(&self) -> usize {
        let items =
            self.items.iter().take(200).map(|item| width(head(&item.label, 100)) + width(&item.note) + 10);
        if self.kind == MenuKind::Files { 84 } else { items.max().unwrap_or(0).clamp(40, 84) }
    }

    pub fn selected(&self) -> Option<usize> {
        self.shown.get(self.list.cursor).map(|&(at, _)| at)
    }
}

impl App {
    pub(super) fn menu_key(&mut self, key: Key) {
        let Mode::Menu(menu) = &mut self.mode else { return };
        let folder = menu.split_input().0.to_owned();
        match key {
            Key::Esc => self.mode = Mode::Browse,
            Key::Enter => self.accept_menu(),
            Key::Char(' ') if menu.kind == MenuKind::Threads => {
                if let Some(item) = menu
                    .selected()
                    .map(|at| &mut menu.items[at])
                    .filter(|item| matches!(item.choice, Choice::Thread))
                {
                    (item.is_marked, menu.has_ticks) = (!item.is_marked, true);
                }
                menu.list.step(1, menu.shown.len());
            }
            Key::Tab => menu.list.step(1, menu.shown.len()),
            Key::BackTab => menu.list.step(-1, menu.shown.len()),
            _ if !key.edit(&mut menu.input) => menu.list.step(key.list_step().unwrap_or(0), menu.shown.len()),
            _ if menu.split_input().0 == folder => menu.narrow(),
            _ => self.list_files(),
        }
    }

    pub(super) fn accept_menu(&mut self) {
        let Mode::Menu(mut menu) = std::mem::take(&mut self.mode) else { return };
        let Some(item) = menu.typed_path().or_else(|| menu.selected().map(|at| menu.items[at].clone()))
        else {
            self.mode = Mode::Menu(menu);
            return;
        };
        match item.choice {
            Choice::AllThreads | Choice::Action(_) | Choice::Thread if menu.has_ticks => {
                let ticked =
                    menu.items.iter().filter(|item| item.is_marked && matches!(item.choice, Choice::Thread));
                self.choose_threads(ticked.map(|item| item.label.as_str()).collect());
            }
            Choice::Thread => self.choose_threads(vec![&item.label]),
            Choice::AllThreads => self.choose_threads(Vec::new()),
            Choice::Action(action) => self.act(action),
            Choice::Metric(metric) => self.edit_query(|query| query.metric = metric),
            Choice::Group(grouping) => self.edit_query(|query| query.grouping = grouping),
            Choice::Sort(sort) => self.sort_functions(sort),
            Choice::Baseline(baseline) => self.compare_with(baseline),
            Choice::Export(target) => self.ask_for_path(Payload::Export(target)),
            Choice::File(path) => self.open_file(path),
            Choice::Folder(input) => {
                menu.input = input;
                self.mode = Mode::Menu(menu);
                self.list_files();
            }
        }
    }
}
