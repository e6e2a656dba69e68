//! The source of the selected function, with the cost of each line.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::list::ListView;
use super::tree_view::step;
use super::{Action, App, Effect, Mode, Task};
use crate::analysis::{Cost, line_costs};
use crate::work::Progress;

/// Inlining can spread a function over many files; these are its heaviest.
const MAX_FILES: usize = 8;
const SIDEWAYS: usize = 8;

#[derive(Debug)]
pub struct SourceFile {
    /// As the profile names it.
    pub name: String,
    /// By line number.
    pub costs: BTreeMap<usize, Cost>,
    /// Its path and its lines, or the places tried.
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
        let known = self.text.as_ref().map_or(0, |(_, lines)| lines.len());
        row.checked_sub(known).and_then(|beyond| self.beyond_the_end().nth(beyond)).unwrap_or(row + 1)
    }

    fn row(&self, line: usize) -> usize {
        let known = self.text.as_ref().map_or(0, |(_, lines)| lines.len());
        self.beyond_the_end()
            .position(|beyond| beyond == line)
            .map_or(line.saturating_sub(1), |beyond| known + beyond)
    }

    fn heaviest_row(&self) -> usize {
        self.costs.iter().rev().max_by_key(|(_, cost)| weight(cost)).map_or(0, |(&line, _)| self.row(line))
    }
}

fn weight(cost: &Cost) -> u64 {
    cost.total.or(cost.own).unwrap_or(0).unsigned_abs()
}

#[derive(Debug)]
pub struct Source {
    pub function: String,
    /// Heaviest first; never empty.
    pub files: Vec<SourceFile>,
    pub current: usize,
    pub list: ListView,
    /// How many characters of each line have scrolled off to the left.
    pub indent: usize,
}

impl Source {
    pub fn file(&self) -> &SourceFile {
        &self.files[self.current]
    }

    fn show_file(&mut self, file: usize, rows: usize) {
        self.current = file % self.files.len();
        let cursor = self.file().heaviest_row();
        self.list = ListView { cursor, top: cursor.saturating_sub(rows / 2) };
    }
}

impl App {
    /// Shows the source, or with `then_edit` goes straight to the editor.
    pub(super) fn show_source(&mut self, then_edit: bool) {
        let Some(explorer) = self.explorer() else { return };
        let (symbols, costs) = (explorer.view.tree.symbols(), explorer.view.costs());
        let Some(function) = explorer.selection().and_then(|selection| costs.subject(selection.function))
        else {
            return self.tell("select a function first");
        };
        let (name, short) = (symbols.name(function).to_owned(), symbols.short_name(function).to_owned());
        let (profile, query, paths) =
            (Arc::clone(explorer.profile()), explorer.view.query.clone(), self.settings.sources.clone());
        let beside = self.tabs[self.current]
            .recipe
            .origins
            .first()
            .and_then(|origin| Some(origin.path()?.parent()?.to_owned()));
        let work = move |progress: &Arc<Progress>| {
            let lines = line_costs(&profile, &query, &name, progress)?;
            let mut by_file: Vec<_> = lines.chunk_by(|a, b| a.file == b.file).collect();
            by_file.sort_by_key(|lines| {
                std::cmp::Reverse(lines.iter().map(|line| u128::from(weight(&line.cost))).sum::<u128>())
            });
            let files = by_file.into_iter().take(MAX_FILES).map(|lines| SourceFile {
                name: lines[0].file.clone(),
                costs: lines.iter().map(|line| (line.line as usize, line.cost)).collect(),
                text: paths.read(&lines[0].file, beside.as_deref()),
            });
            Ok(Source {
                function: short,
                files: files.collect(),
                current: 0,
                list: ListView::default(),
                indent: 0,
            })
        };
        self.start(self.current, Task::Source, work, move |app, tab, mut source| {
            if source.files.is_empty() {
                app.tell(format!("the profile has no source lines for {}", source.function));
            } else if tab == app.current && matches!(app.mode, Mode::Browse) {
                source.show_file(0, app.layout().overlay.height.into());
                app.mode = Mode::Source(source);
                if then_edit {
                    app.source_action(Action::Edit);
                }
            }
        });
    }

    pub(super) fn source_action(&mut self, action: Action) {
        let rows = self.layout().source_rows(&self.mode);
        let Mode::Source(source) = &mut self.mode else { return };
        let (file, line) = (&source.files[source.current], source.file().line(source.list.cursor));
        let row_of = |found: Option<(&usize, &Cost)>| found.map(|(&line, _)| file.row(line));
        match action {
            Action::Back | Action::Source | Action::Quit => self.mode = Mode::Browse,
            Action::Edit | Action::Zoom => match &file.text {
                Ok((path, _)) => self.effects.push(Effect::Edit { path: path.clone(), line }),
                Err(_) => self.warn("the file was not found, so there is nothing to edit"),
            },
            Action::NextPlace => {
                source.list.cursor =
                    row_of(file.costs.range(line + 1..).next().or(file.costs.first_key_value())).unwrap_or(0)
            }
            Action::PreviousPlace => {
                source.list.cursor =
                    row_of(file.costs.range(..line).next_back().or(file.costs.last_key_value())).unwrap_or(0)
            }
            Action::Left => source.indent = source.indent.saturating_sub(SIDEWAYS),
            Action::Right => source.indent += SIDEWAYS,
            Action::HotPath => source.list.cursor = file.heaviest_row(),
            Action::NextTab => source.show_file(source.current + 1, rows),
            Action::PreviousTab => source.show_file(source.current + source.files.len() - 1, rows),
            _ => source.list.step(step(action, rows).unwrap_or(0), file.row_count()),
        }
    }
}
