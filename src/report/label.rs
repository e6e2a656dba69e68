//! The last cell of a row, which names it: whole for a file, fitted to a terminal, or short for Markdown.

use foldhash::HashMap;
use itertools::Itertools;

use super::Style;
use super::markdown::{code, prose};
use crate::model::{Direction, FunctionId, Symbols};
use crate::text::fit::fit_name;
use crate::text::shorten::{difference, file_name};
use crate::text::width::{cut_end, cut_start, width};

/// A longer name, in cells, is shortened.
const MAX_NAME: usize = 100;
/// A narrower terminal wraps its lines, since shorter names would say nothing.
const MIN_ROOM: usize = 16;
/// A longer chain is written with only its ends.
const MAX_CHAIN: usize = 4;
/// Deeper rows give their level as a number.
const MAX_INDENT: usize = 40;

/// What a row stands for.
#[derive(Clone, Debug)]
pub enum Label {
    /// One function, or a folded chain in the order of a tree with this direction.
    Chain(Vec<FunctionId>, Direction),
    /// Such as `4 smaller`.
    Text(String),
}

impl From<FunctionId> for Label {
    fn from(function: FunctionId) -> Label {
        Label::Chain(vec![function], Direction::TopDown)
    }
}

/// A label with its place in a tree.
pub struct Entry {
    pub label: Label,
    pub level: usize,
    pub inferred: bool,
}

impl From<Label> for Entry {
    fn from(label: Label) -> Entry {
        Entry { label, level: 0, inferred: false }
    }
}

/// Writes the labels of one table.
pub struct Labeller<'a> {
    symbols: &'a Symbols,
    style: Style,
    shows_modules: bool,
    /// The cells that a terminal has left for a label.
    room: Option<usize>,
    /// The cells for one level, and the levels that are indented.
    step: usize,
    max_indent: usize,
    /// For a function whose short name another row shares, as overloads do: that row's function.
    rivals: HashMap<FunctionId, FunctionId>,
    has_shortened: bool,
}

impl<'a> Labeller<'a> {
    /// `taken` is the width of the cells before the label.
    pub fn new(
        symbols: &'a Symbols,
        style: Style,
        entries: &[Entry],
        taken: usize,
        shows_modules: bool,
    ) -> Self {
        let room = style.columns().map(|columns| columns.saturating_sub(taken).max(MIN_ROOM));
        // Indentation may take two fifths of a terminal's room.
        let for_indent = room.map_or(usize::MAX, |room| room * 2 / 5);
        let step = if entries.iter().all(|entry| 2 * entry.level <= for_indent) { 2 } else { 1 };
        let functions =
            entries.iter().filter(|_| style.has_short_names()).flat_map(|entry| match &entry.label {
                Label::Chain(functions, _) => &functions[..],
                Label::Text(_) => &[],
            });
        let mut rivals = HashMap::default();
        for alike in functions.copied().unique().into_group_map_by(|&id| symbols.short_name(id)).into_values()
        {
            let rival = |id| alike.iter().copied().find(|&other| symbols.name(other) != symbols.name(id));
            rivals.extend(alike.iter().filter_map(|&id| Some((id, rival(id)?))));
        }
        let max_indent = (for_indent / step).min(MAX_INDENT);
        Labeller { symbols, style, shows_modules, room, step, max_indent, rivals, has_shortened: false }
    }

    pub fn text(&mut self, Entry { label, level, inferred }: &Entry) -> String {
        let is_markdown = self.style == Style::Markdown;
        // A renderer drops spaces at the start of a cell.
        let indent = if is_markdown { "· ".into() } else { " ".repeat(self.step) }
            .repeat(*level.min(&self.max_indent));
        let number = if *level > self.max_indent { format!("[{level}] ") } else { String::new() };
        let marks = format!("{number}{}", if *inferred { "~ " } else { "" });
        let start = indent + &if is_markdown { marks.replace('~', "\\~").replace('[', "\\[") } else { marks };
        let text = match label {
            Label::Text(text) if is_markdown => prose(text),
            Label::Text(text) => text.clone(),
            Label::Chain(functions, direction) => {
                let arrow = direction.arrow();
                let room = self.room.map(|room| room.saturating_sub(width(&start)) / functions.len().max(1));
                let mut name = |&function: &FunctionId| self.name(function, room);
                match &functions[..] {
                    [first, between @ .., last] if functions.len() > MAX_CHAIN => {
                        format!("{}{arrow}{} more{arrow}{}", name(first), between.len(), name(last))
                    }
                    all => all.iter().map(name).join(arrow),
                }
            }
        };
        start + &text
    }

    /// What to say below the table, if any name is not whole.
    pub fn note(&self) -> Option<&'static str> {
        match self.style {
            Style::Text { columns: None } => Some("… marks a shortened name; --json gives it whole"),
            Style::Text { .. } => Some("Names are shortened; --json gives them whole"),
            Style::Markdown | Style::Json => None,
        }
        .filter(|_| self.has_shortened)
    }

    /// A function's name, and after it what tells it from its namesakes and overloads, or else its module.
    fn name(&mut self, function: FunctionId, room: Option<usize>) -> String {
        let symbols = self.symbols;
        let whole = symbols.name(function);
        let module =
            symbols.module(function).filter(|&module| self.shows_modules && module != whole).map(file_name);
        let bracketed = |note: Option<&str>| note.map(|note| format!("  [{note}]")).unwrap_or_default();
        if !self.style.has_short_names() {
            let note = bracketed(symbols.qualifier(function).or(module));
            if width(whole) <= MAX_NAME {
                return format!("{whole}{note}");
            }
            self.has_shortened = true;
            return format!("{} …{note}", cut_start(symbols.short_name(function), MAX_NAME));
        }

        let short = symbols.short_name(function);
        let overload = self.rivals.get(&function).map(|&rival| difference(whole, symbols.name(rival)));
        let telling = symbols.qualifier(function).or(overload.as_deref().filter(|words| !words.is_empty()));
        let Some(room) = room else {
            let note = telling.or(module).map(|note| format!(" {}", code(&format!("[{note}]"))));
            return code(&fit_name(short, MAX_NAME, false)) + &note.unwrap_or_default();
        };
        let spare = room.saturating_sub(width(short) + "  []".len());
        let telling = telling.map(|note| cut_end(note, spare.max(room / 3)));
        let note = bracketed(telling.as_deref().or(module.filter(|module| width(module) <= spare)));
        let fitted = fit_name(short, room.saturating_sub(width(&note)), false);
        self.has_shortened |= fitted != whole;
        format!("{fitted}{note}")
    }
}
