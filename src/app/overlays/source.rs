//! The source of the selected function, with the cost of each line.

use std::sync::Arc;

use super::{Overlay, SIDEWAYS};
use crate::analysis::line_costs;
use crate::annotate::{Gap, SourceFile, SourcePaths, why_no_lines};
use crate::app::{
    Action, Command, Commands, Effect, Explorer, Layout, ListCursor, Output, Task, Work, tell, warn,
};
use crate::load::Source;

/// Inlining can spread a function over many files; these are its heaviest.
const MAX_FILES: usize = 32;

#[derive(Debug, Default)]
pub struct SourceListing {
    function: String,
    /// An open listing has at least one.
    files: Vec<SourceFile>,
    /// What to say if there is none.
    advice: &'static str,
    gaps: Vec<Gap>,
    is_comparison: bool,
    current: usize,
    list: ListCursor,
    indent: usize,
    /// It was asked for on the way to the editor.
    then_edit: bool,
}

/// What a listing of source or of machine code does with an action that is not its own.
pub(super) fn from_listing(action: Action) -> Commands {
    match action {
        Action::Help | Action::Palette => vec![Command::Act(action)],
        Action::CopyView | Action::WriteView => tell("`proftui annotate --markdown` writes this listing"),
        _ => tell("that key works in the views; Esc goes back to them"),
    }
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
        let paths = paths.of(source, &query);
        Commands::from(Work::new(Task::Source, move |progress| {
            let info = symbols.function_info(function);
            let lines = line_costs(&profile, &query, info, progress)?;
            Ok(Output::Source(SourceListing {
                function: symbols.short_name(function).to_owned(),
                files: SourceFile::all(&lines, info.file, &paths).take(MAX_FILES).collect(),
                advice: why_no_lines(&profile, info),
                gaps: Gap::of_lines(&lines, profile.metric(query.metric).unit),
                is_comparison: lines.old.is_some(),
                then_edit,
                ..Self::default()
            }))
        }))
    }

    /// Opens the listing that a job brought, unless the user has gone on to something else.
    pub fn show(mut self, may_open: bool, layout: &Layout) -> Commands {
        if self.files.is_empty() {
            return tell(Gap::NoLineAtAll(self.function, self.advice).to_string());
        } else if !may_open {
            return Commands::new();
        }
        self.show_file(0, layout.overlay.height.into());
        let mut commands = if self.then_edit { self.edit() } else { Commands::new() };
        commands.push(Command::Open(Overlay::Source(self)));
        commands
    }

    pub fn function(&self) -> &str {
        &self.function
    }

    pub fn file(&self) -> &SourceFile {
        &self.files[self.current]
    }

    /// How the two sides' lines were matched, and which of the function's files this is.
    pub fn note(&self) -> String {
        let matching =
            if self.file().is_aligned { "lines matched by text" } else { "lines matched by number" };
        let position = format!("file {} of {}: Tab", self.current + 1, self.files.len());
        let parts = [self.is_comparison.then_some(matching), (self.files.len() > 1).then_some(&position)];
        Vec::from_iter(parts.into_iter().flatten()).join(" · ")
    }

    /// What is wrong with the listing, in a row for each.
    pub fn warnings(&self) -> Vec<String> {
        // A missing file has more than a row: the paths that were tried.
        let stale = Gap::of_file(self.file(), "the file").filter(|_| self.file().path.is_ok());
        stale.iter().chain(&self.gaps).map(ToString::to_string).collect()
    }

    /// The cursor, and how many characters of each line have scrolled off to the left.
    pub fn scroll(&self) -> (ListCursor, usize) {
        (self.list, self.indent)
    }

    /// The rows of source that fit, below the warnings and any list of the paths tried.
    pub fn rows(&self, layout: &Layout) -> usize {
        let tried = self.file().path.as_ref().err().map_or(0, |tried| tried.len() + 3);
        usize::from(layout.overlay.height).saturating_sub(tried + self.warnings().len() + 1)
    }

    pub(super) fn act(&mut self, action: Action, layout: &Layout) -> Commands {
        let rows = self.rows(layout);
        let file = &self.files[self.current];
        let cursor = self.list.cursor;
        match action {
            Action::Back | Action::Source | Action::Quit => return vec![Command::CloseOverlay],
            Action::MachineCode => return vec![Command::CloseOverlay, Command::Act(action)],
            Action::Edit | Action::Zoom => return self.edit(),
            Action::NextMatch => {
                self.list.cursor =
                    file.costly().find(|&row| row > cursor).or(file.costly().next()).unwrap_or(0);
            }
            Action::PreviousMatch => {
                let earlier = file.costly().rfind(|&row| row < cursor);
                self.list.cursor = earlier.or(file.costly().next_back()).unwrap_or(0);
            }
            Action::Left => self.indent = self.indent.saturating_sub(SIDEWAYS),
            Action::Right => self.indent += SIDEWAYS,
            Action::HotPath => self.list.cursor = file.hottest(),
            Action::NextTab => self.show_file(self.current + 1, rows),
            Action::PreviousTab => self.show_file(self.current + self.files.len() - 1, rows),
            _ if let Some(step) = action.step(rows) => self.list.step(step, file.lines.len()),
            _ => return from_listing(action),
        }
        Commands::new()
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        self.list.settle(self.file().lines.len(), self.rows(layout));
    }

    /// A line that was removed leads to the one before it.
    fn edit(&self) -> Commands {
        let file = self.file();
        let line = file.lines.iter().take(self.list.cursor + 1).rev().find_map(|line| line.number);
        match &file.path {
            Ok(path) => vec![Command::Effect(Effect::Edit(path.clone(), line.unwrap_or(1)))],
            Err(_) => warn("the file was not found, so there is nothing to edit"),
        }
    }

    fn show_file(&mut self, file: usize, rows: usize) {
        self.current = file % self.files.len();
        let cursor = self.file().hottest();
        self.list = ListCursor { cursor, top: cursor.saturating_sub(rows / 2) };
    }
}
