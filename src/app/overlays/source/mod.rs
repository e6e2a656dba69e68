//! The source of the selected function, with the cost of each line.

mod files;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use files::SourcePaths;

use super::Overlay;
use crate::analysis::{Cost, line_costs};
use crate::app::{
    Action, Command, Commands, Effect, Explorer, Layout, ListCursor, Output, Task, Work, tell, warn,
};
use crate::load::Source;

/// Inlining can spread a function over many files; these are its heaviest.
const MAX_FILES: usize = 8;
const SIDEWAYS: usize = 8;

#[derive(Debug)]
pub struct SourceFile {
    /// As the profile names it.
    pub name: String,
    /// By line number.
    pub costs: BTreeMap<usize, Cost>,
    /// Its path and its lines, or the paths that were tried.
    pub text: Result<(PathBuf, Vec<String>), Vec<String>>,
}

impl SourceFile {
    /// The number of rows: every line, or without the text those that have a cost.
    pub fn row_count(&self) -> usize {
        self.text.as_ref().map_or(self.costs.len(), |(_, lines)| lines.len() + self.beyond_the_end().count())
    }

    /// Lines that have a cost and that the file is too short for, which means that it has changed.
    pub fn beyond_the_end(&self) -> impl Iterator<Item = usize> {
        self.costs.range(self.text.as_ref().map_or(0, |(_, lines)| lines.len() + 1)..).map(|(&line, _)| line)
    }

    /// The line number of a row.
    pub fn line(&self, row: usize) -> usize {
        row.checked_sub(self.length()).and_then(|past| self.beyond_the_end().nth(past)).unwrap_or(row + 1)
    }

    fn length(&self) -> usize {
        self.text.as_ref().map_or(0, |(_, lines)| lines.len())
    }

    fn row(&self, line: usize) -> usize {
        let past = self.beyond_the_end().position(|beyond| beyond == line);
        past.map_or(line.saturating_sub(1), |past| self.length() + past)
    }

    fn heaviest_row(&self) -> usize {
        self.costs.iter().rev().max_by_key(|(_, cost)| cost.size()).map_or(0, |(&line, _)| self.row(line))
    }
}

#[derive(Debug, Default)]
pub struct SourceListing {
    function: String,
    /// Heaviest first. An open listing has at least one.
    files: Vec<SourceFile>,
    current: usize,
    list: ListCursor,
    indent: usize,
    /// It was asked for on the way to the editor.
    then_edit: bool,
}

impl SourceListing {
    /// Starts the job that finds the selected function's lines. With `then_edit` it leads straight to the editor.
    pub fn find(explorer: &Explorer, source: &Source, paths: &SourcePaths, then_edit: bool) -> Commands {
        let costs = explorer.answer().costs();
        let Some(function) = explorer.selected().and_then(|selected| costs.subject(selected.function)) else {
            return tell("select a function first");
        };
        let symbols = Arc::clone(costs.symbols());
        let profile = Arc::clone(explorer.profile());
        let query = explorer.answer().query.clone();
        let paths = paths.clone();
        let beside = source.origins.first().and_then(|origin| Some(origin.path()?.parent()?.to_owned()));
        Commands::from(Work::new(Task::Source, move |progress| {
            let lines = line_costs(&profile, &query, symbols.function_info(function), progress)?;
            let mut by_file: Vec<_> = lines.chunk_by(|a, b| a.file == b.file).collect();
            by_file.sort_by_key(|file| Reverse(file.iter().map(|at| at.cost.size() as u128).sum::<u128>()));
            let files = by_file.into_iter().take(MAX_FILES).map(|lines| SourceFile {
                name: lines[0].file.clone(),
                costs: lines.iter().map(|line| (line.line as usize, line.cost)).collect(),
                text: paths.read(&lines[0].file, beside.as_deref()),
            });
            let function = symbols.short_name(function).to_owned();
            Ok(Output::Source(SourceListing {
                function,
                files: files.collect(),
                then_edit,
                ..Self::default()
            }))
        }))
    }

    /// Opens the listing that a job brought, unless the user has gone on to something else.
    pub fn show(mut self, may_open: bool, layout: &Layout) -> Commands {
        if self.files.is_empty() {
            return tell(format!("the profile has no source lines for {}", self.function));
        } else if !may_open {
            return Commands::new();
        }
        self.show_file(0, layout.overlay.height.into());
        let mut commands = if self.then_edit { self.act(Action::Edit, layout) } else { Commands::new() };
        commands.push(Command::Open(Overlay::Source(self)));
        commands
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    pub fn file(&self) -> &SourceFile {
        &self.files[self.current]
    }

    /// Which of the function's files is shown, counted from 1, and how many there are.
    pub fn file_number(&self) -> (usize, usize) {
        (self.current + 1, self.files.len())
    }

    /// The cursor, and how many characters of each line have scrolled off to the left.
    pub fn scroll(&self) -> (ListCursor, usize) {
        (self.list, self.indent)
    }

    /// The rows of source that fit, below any list of the paths tried.
    pub fn rows(&self, layout: &Layout) -> usize {
        let tried = self.file().text.as_ref().err().map_or(0, |tried| tried.len() + 3);
        usize::from(layout.overlay.height).saturating_sub(tried + 1)
    }

    pub(super) fn act(&mut self, action: Action, layout: &Layout) -> Commands {
        let rows = self.rows(layout);
        let file = &self.files[self.current];
        let line = file.line(self.list.cursor);
        let row_of = |found: Option<(&usize, &Cost)>| found.map_or(0, |(&line, _)| file.row(line));
        let (earlier, later) = (file.costs.range(..line).next_back(), file.costs.range(line + 1..).next());
        let edit = |path: &PathBuf| vec![Command::Effect(Effect::Edit(path.clone(), line))];
        let missing = "the file was not found, so there is nothing to edit";
        match (action, &file.text) {
            (Action::Back | Action::Source | Action::Quit, _) => return vec![Command::CloseOverlay],
            (Action::Edit | Action::Zoom, Ok((path, _))) => return edit(path),
            (Action::Edit | Action::Zoom, Err(_)) => return warn(missing),
            (Action::NextMatch, _) => self.list.cursor = row_of(later.or(file.costs.first_key_value())),
            (Action::PreviousMatch, _) => self.list.cursor = row_of(earlier.or(file.costs.last_key_value())),
            (Action::Left, _) => self.indent = self.indent.saturating_sub(SIDEWAYS),
            (Action::Right, _) => self.indent += SIDEWAYS,
            (Action::HotPath, _) => self.list.cursor = file.heaviest_row(),
            (Action::NextTab, _) => self.show_file(self.current + 1, rows),
            (Action::PreviousTab, _) => self.show_file(self.current + self.files.len() - 1, rows),
            _ => self.list.step(action.step(rows).unwrap_or(0), file.row_count()),
        }
        Commands::new()
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        self.list.settle(self.file().row_count(), self.rows(layout));
    }

    fn show_file(&mut self, file: usize, rows: usize) {
        self.current = file % self.files.len();
        let cursor = self.file().heaviest_row();
        self.list = ListCursor { cursor, top: cursor.saturating_sub(rows / 2) };
    }
}
