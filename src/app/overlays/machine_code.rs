//! The instructions of the selected function, among the source lines that they came from.

use std::sync::Arc;

use super::{Overlay, SIDEWAYS};
use crate::annotate::{Annotator, Listing, SourcePaths, Target};
use crate::app::{Action, Command, Commands, Explorer, Layout, ListCursor, Output, Task, Work, tell, warn};
use crate::load::Source;
use crate::text::shorten::short_name;
use crate::text::width::wrap;

/// A place in a listing.
#[derive(Clone, Debug)]
struct Visit {
    listing: Arc<Listing>,
    list: ListCursor,
}

#[derive(Debug)]
pub struct MachineCode {
    annotator: Arc<Annotator>,
    current: Visit,
    /// Where each call or jump that was followed came from.
    trail: Vec<Visit>,
    indent: usize,
}

impl MachineCode {
    /// Starts the job that lists the selected function.
    pub fn find(explorer: &Explorer, source: &Source, paths: &SourcePaths) -> Commands {
        let costs = explorer.answer().costs();
        let Some(function) = explorer.selected().and_then(|selected| costs.subject(selected.function)) else {
            return tell("select a function first");
        };
        let symbols = Arc::clone(costs.symbols());
        let profile = Arc::clone(explorer.profile());
        let query = explorer.answer().query.clone();
        let files = paths.of(source, &query);
        let source = source.clone();
        Commands::from(Work::new(Task::MachineCode, move |progress| {
            let annotator = Annotator::new(&profile, &query, &source, files, progress)?;
            let listing = annotator.function(symbols.function_info(function), progress)?;
            Ok(Output::MachineCode(MachineCode::new(Arc::new(annotator), listing, Vec::new())))
        }))
    }

    fn new(annotator: Arc<Annotator>, listing: Listing, trail: Vec<Visit>) -> MachineCode {
        let cursor = listing.by_heat().first().copied().unwrap_or(0);
        let current = Visit { listing: Arc::new(listing), list: ListCursor { cursor, top: 0 } };
        MachineCode { annotator, current, trail, indent: 0 }
    }

    /// Whether it was reached by a call from another listing.
    pub fn is_followed(&self) -> bool {
        !self.trail.is_empty()
    }

    /// Opens the listing that a job brought, unless the user has gone on to something else.
    pub fn show(mut self, may_open: bool, layout: &Layout) -> Commands {
        let listing = self.listing();
        if listing.rows.is_empty()
            && let Some(gap) = listing.gaps.first()
        {
            return warn(format!("{}: {gap}", short_name(&listing.function)));
        }
        self.go_to(self.current.list.cursor, layout);
        Vec::from_iter(may_open.then_some(Command::Open(Overlay::MachineCode(self))))
    }

    pub fn listing(&self) -> &Listing {
        &self.current.listing
    }

    /// The cursor, and how many characters of each row have scrolled off to the left.
    pub fn scroll(&self) -> (ListCursor, usize) {
        (self.current.list, self.indent)
    }

    /// What the listing lacks, in lines that fit the screen.
    pub fn notes(&self, layout: &Layout) -> Vec<String> {
        let cells = usize::from(layout.overlay.width).saturating_sub(2);
        let lines = |text: String| Vec::from_iter(wrap(&text, cells).map(String::from));
        self.listing().gaps.iter().map(ToString::to_string).flat_map(lines).collect()
    }

    /// The rows that fit below the notes and the titles.
    pub fn rows(&self, layout: &Layout) -> usize {
        usize::from(layout.overlay.height).saturating_sub(self.notes(layout).len() + 1)
    }

    pub(super) fn act(&mut self, action: Action, layout: &Layout) -> Commands {
        match action {
            Action::Back if let Some(visit) = self.trail.pop() => self.current = visit,
            Action::Back | Action::MachineCode | Action::Quit => return vec![Command::CloseOverlay],
            Action::Source => return vec![Command::CloseOverlay, Command::Act(Action::Source)],
            Action::Zoom => return self.follow(layout),
            Action::HotPath | Action::NextMatch | Action::PreviousMatch => {
                return self.go_by_heat(action, layout);
            }
            Action::Left => self.indent = self.indent.saturating_sub(SIDEWAYS),
            Action::Right => self.indent += SIDEWAYS,
            _ if let Some(step) = action.step(self.rows(layout)) => {
                self.current.list.step(step, self.current.listing.rows.len());
            }
            _ => return super::source::from_listing(action),
        }
        Commands::new()
    }

    pub(super) fn settle(&mut self, layout: &Layout) {
        let rows = self.rows(layout);
        self.current.list.settle(self.current.listing.rows.len(), rows);
    }

    /// Goes to the hottest instruction, or to the next colder or hotter one.
    fn go_by_heat(&mut self, action: Action, layout: &Layout) -> Commands {
        let order = self.listing().by_heat();
        let rank = match (action, order.iter().position(|&row| row == self.current.list.cursor)) {
            _ if order.is_empty() => return tell("no instruction here has a cost"),
            (Action::NextMatch, Some(rank)) => (rank + 1) % order.len(),
            (Action::PreviousMatch, Some(rank)) => (rank + order.len() - 1) % order.len(),
            _ => 0,
        };
        self.go_to(order[rank], layout);
        Commands::new()
    }

    fn follow(&mut self, layout: &Layout) -> Commands {
        match self.listing().rows.get(self.current.list.cursor).and_then(|row| row.code()?.target) {
            None => tell("this is no call or jump that leads anywhere else"),
            Some(Target::Row(row)) => {
                self.trail.push(self.current.clone());
                self.go_to(row, layout);
                Commands::new()
            }
            Some(target) => {
                let annotator = Arc::clone(&self.annotator);
                let module = self.listing().module.clone();
                let trail = self.trail.iter().chain([&self.current]).cloned().collect();
                Commands::from(Work::new(Task::MachineCode, move |progress| {
                    let listing = annotator.follow(&module, target, progress)?;
                    Ok(Output::MachineCode(MachineCode::new(annotator, listing, trail)))
                }))
            }
        }
    }

    /// A row that is off the screen comes to its middle.
    fn go_to(&mut self, cursor: usize, layout: &Layout) {
        let rows = self.rows(layout);
        let top = self.current.list.top;
        let is_shown = (top..top + rows * 3 / 4).contains(&cursor);
        self.current.list =
            ListCursor { cursor, top: if is_shown { top } else { cursor.saturating_sub(rows / 2) } };
    }
}
