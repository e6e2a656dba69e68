//! The search prompt, with the functions that match so far.

use std::sync::Arc;

use tui_input::Input;

use super::Overlay;
use crate::analysis::{Answer, Matches, Syntax, search};
use crate::app::{Command, Commands, Found, Key, Layout, ListCursor, Order, Output, Task, Work, warn};

#[derive(Debug, Default)]
pub struct Search {
    input: Input,
    syntax: Syntax,
    matches: Matches,
    list: ListCursor,
    /// The matches are not yet those of the input.
    is_pending: bool,
    /// The user has moved in the list, and so means that one function.
    has_picked: bool,
    /// Enter came before the matches did.
    is_accepted: bool,
}

impl Search {
    pub fn open(answer: &Answer) -> Commands {
        let mut search = Search::default();
        let mut commands = search.start(answer);
        commands.push(Command::Open(Overlay::Search(search)));
        commands
    }

    pub fn prompt(&self) -> (&Input, Syntax) {
        (&self.input, self.syntax)
    }

    pub fn matches(&self) -> (&Matches, ListCursor) {
        (&self.matches, self.list)
    }

    pub(super) fn press(&mut self, key: Key, answer: &Answer) -> Commands {
        match key {
            Key::Esc => return vec![Command::CloseOverlay],
            Key::Backspace if self.input.value().is_empty() => return vec![Command::CloseOverlay],
            Key::Enter if self.is_pending => self.is_accepted = true,
            Key::Enter => return self.accept(answer),
            Key::Ctrl('r') | Key::Tab => {
                self.syntax = if self.syntax == Syntax::Text { Syntax::Regex } else { Syntax::Text };
                return self.start(answer);
            }
            _ if key.edit(&mut self.input) => return self.start(answer),
            _ => {
                self.has_picked |= key.list_step().is_some();
                self.list.step(key.list_step().unwrap_or(0), self.matches.hits.len());
            }
        }
        Commands::new()
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        self.list.settle(self.matches.hits.len(), layout.matches.height.into());
    }

    /// Searches again in another answer, in which the matches so far would name other functions.
    pub fn restart(&mut self, answer: &Answer) -> Commands {
        self.matches = Matches::default();
        self.start(answer)
    }

    /// Ranks the functions for what the prompt holds.
    fn start(&mut self, answer: &Answer) -> Commands {
        self.is_pending = true;
        let table = Arc::clone(&answer.searchable);
        let text = self.input.to_string();
        let syntax = self.syntax;
        Work::new(Task::Search, move |progress| search(&table, &text, syntax, progress).map(Output::Matches))
            .into()
    }

    pub fn receive(&mut self, matches: Matches, answer: &Answer) -> Commands {
        let is_accepted = self.is_accepted;
        let input = std::mem::take(&mut self.input);
        *self = Search { input, syntax: self.syntax, matches, ..Search::default() };
        if is_accepted { self.accept(answer) } else { Commands::new() }
    }

    fn accept(&self, answer: &Answer) -> Commands {
        let typed = self.input.value();
        let symbols = &answer.functions.symbols;
        let hit = self.matches.hits.get(self.list.cursor).filter(|_| self.has_picked || !typed.is_empty());
        let found = hit.map(|hit| {
            let text = if self.has_picked { symbols.short_name(hit.row.function) } else { typed };
            let others = self.matches.whole.iter().filter(|_| !self.has_picked).map(|&id| symbols.key(id));
            Found::new(text.to_owned(), symbols.key(hit.row.function), others.collect())
        });
        let mut commands = vec![Command::CloseOverlay, Command::Explore(Order::Find(found))];
        if hit.is_none() && !typed.is_empty() {
            commands
                .extend(warn(self.matches.error.clone().unwrap_or(format!("no function matches `{typed}`"))));
        }
        commands
    }
}
