//! One open profile: its query, the answer on the screen, and the views of that answer.

mod describe;
mod found;
mod markdown;
mod queries;
mod warnings;

use std::sync::Arc;

pub use describe::{Entry, change, command};
pub use found::Found;
use queries::History;
pub use queries::QueryEdit;
use warnings::Announcements;

use super::views::{Context, Selected, View, ViewKind, ViewOutput, Views};
use super::{Action, Bookmark, Click, Command, Commands, Layout, Output, Task, TreeRows, Work, tell, warn};
use crate::analysis::{Answer, NodeId, Occurrences, Query, SortKey, Zoom};
use crate::model::{FunctionId, Profile};
use crate::work::{Cancelled, Progress};

/// What an explorer can be asked to do.
pub enum Order {
    /// Give an action to the current view.
    Act(Action),
    Click(Click),
    /// Give an action, or a click, to the tree, whose cursor and zoom the other views share.
    ActInTree(Action),
    ClickInTree(Click),
    /// Move the tree's cursor to a node.
    Select(NodeId),
    /// Move the tree's cursor to a function, unless it is there already.
    Locate(Option<FunctionId>),
    Show(ViewKind),
    /// Show the Callers view, from which Esc comes back.
    ShowCallers,
    /// Go back to a view as it was left.
    Return(ViewKind),
    Sort(SortKey),
    Edit(QueryEdit),
    /// A profile that may be this one's baseline has been read again.
    Rebase {
        stale: Arc<Profile>,
        fresh: Arc<Profile>,
    },
    Undo,
    Redo,
    /// Keep the result of a search, or forget the last.
    Find(Option<Found>),
    /// Go so many of the search's occurrences onwards.
    Visit(isize),
    /// Have filters act on all that the search found, or on the selection again.
    ToggleAllMatches,
    ToggleLegend,
}

/// What a job brings back for an explorer.
pub enum Outcome {
    /// What a view was waiting for.
    View(ViewOutput),
    /// Where the matches of a search are.
    Found { occurrences: Occurrences, then_visit: bool },
    /// Where a function is. It is of use only while the cursor is still where it `was`.
    Located { occurrences: Occurrences, was: NodeId },
}

/// The answer to a query, with the user's position in its tree.
pub struct Rebuilt {
    pub answer: Answer,
    bookmark: Arc<Bookmark>,
    rows: Option<TreeRows>,
}

impl Rebuilt {
    /// Finds the bookmark in the new tree, which may search all of it and so belongs on a worker.
    pub fn new(answer: Answer, bookmark: Arc<Bookmark>, progress: &Progress) -> Result<Self, Cancelled> {
        Ok(Rebuilt { rows: bookmark.restore(&answer, progress)?, answer, bookmark })
    }
}

pub struct Explorer {
    answer: Answer,
    /// What the keys so far have asked for.
    wanted: History,
    /// What `answer` is for. Cancelling a query goes back to it.
    shown: History,
    views: Views,
    found: Option<Found>,
    announcements: Announcements,
    shows_legend: bool,
    is_live: bool,
    /// The user has pressed a key. Until then, a live profile opens anew with each generation.
    is_touched: bool,
}

impl Explorer {
    /// The first screen, for a terminal of this size.
    pub fn new(answer: Answer, size: (u16, u16), is_live: bool) -> Explorer {
        let wanted = History::new(answer.query.clone());
        let mut explorer = Explorer {
            shown: wanted.clone(),
            wanted,
            views: Views::new(&answer),
            found: None,
            is_live,
            is_touched: false,
            announcements: Announcements::default(),
            // A flat table has no callers to sum its functions, so their packages do that.
            shows_legend: !answer.has_callers()
                && !answer.costs().is_comparison()
                && answer.packages.largest().len() > 1,
            answer,
        };
        explorer.announcements.add(&explorer.answer);
        let rows = Layout::new(size, Some(&explorer)).rows.height;
        explorer.views.tree.start(&explorer.answer, rows.into());
        explorer
    }

    /// What is on the screen. It stays there until the answer to a new query is ready.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    /// What the keys so far have asked for, which the answer may not show yet.
    pub fn query(&self) -> &Query {
        self.wanted.current()
    }

    pub fn earlier_queries(&self) -> impl Iterator<Item = &Query> {
        self.wanted.earlier()
    }

    pub fn profile(&self) -> &Arc<Profile> {
        &self.answer.profile
    }

    pub fn views(&self) -> &Views {
        &self.views
    }

    pub fn found(&self) -> Option<&Found> {
        self.found.as_ref()
    }

    pub fn selected(&self) -> Option<Selected<'_>> {
        self.views.selected(&self.answer)
    }

    pub fn zoom(&self) -> Option<Zoom> {
        Zoom::new(&self.answer.tree, self.views.tree.zoom())
    }

    pub fn shows_legend(&self) -> bool {
        self.shows_legend
    }

    pub fn is_showing_memory(&self) -> bool {
        self.views.current() == ViewKind::Timeline && self.profile().timeline.is_some()
    }

    pub fn is_zoomed(&self) -> bool {
        self.views.tree.zoom() != NodeId::ROOT
    }

    pub(super) fn bookmark(&self, rows: usize) -> Arc<Bookmark> {
        self.views.tree.bookmark(&self.answer.tree, rows)
    }

    pub(super) fn obey(&mut self, order: Order, layout: &Layout) -> Commands {
        let context = &Context::new(&self.answer, self.wanted.current(), &self.views, layout);
        let tree = &self.answer.tree;
        match order {
            Order::Act(Action::Back) => match self.views.step_back(context) {
                Some(commands) => commands,
                None if self.found.take().is_some() => Commands::new(),
                None => self.views.act(Action::Back, context),
            },
            Order::Act(action) => self.views.act(action, context),
            Order::Click(click) => self.views.click(click, context),
            Order::ActInTree(action) => self.views.tree.act(action, context),
            Order::ClickInTree(click) => self.views.tree.click(click, context),
            Order::Select(node) => self.views.tree.select(node),
            Order::Locate(function) => self.views.tree.locate(function, context),
            Order::Show(view) => self.views.show(view, context),
            Order::ShowCallers => self.views.show_callers(context),
            Order::Return(view) => self.views.return_to(view),
            Order::Sort(key) => self.views.sort(key, context),
            Order::Edit(edit) => match self.wanted.edit(edit, &self.answer.profile) {
                Ok(true) => self.requery(layout),
                Ok(false) => Commands::new(),
                Err(error) => warn(error.to_string()),
            },
            Order::Rebase { stale, fresh } => {
                // The answer on the screen is what a cancelled query goes back to, so that keeps its baseline.
                let changed = self.wanted.rebase(&stale, &fresh, &self.answer.profile);
                let mut commands = if changed == Ok(false) { Commands::new() } else { self.requery(layout) };
                commands.extend(
                    changed.err().map(|cause| Command::Warn(format!("a comparison has ended: {cause}"))),
                );
                commands
            }
            Order::Undo => self.wanted.undo().map_or_else(tell, |()| self.requery(layout)),
            Order::Redo => self.wanted.redo().map_or_else(tell, |()| self.requery(layout)),
            Order::Find(found) => {
                self.found = found;
                self.found.iter().filter_map(|found| found.find(tree, true)).map(Command::Start).collect()
            }
            Order::Visit(step) => match &mut self.found {
                Some(found) => found.visit(step, &mut self.views, context),
                None => tell("nothing has been searched for"),
            },
            Order::ToggleAllMatches => match &mut self.found {
                Some(found) => found.toggle_selected(),
                None => tell("nothing has been searched for"),
            },
            Order::ToggleLegend => {
                self.shows_legend ^= true;
                Commands::new()
            }
        }
    }

    /// `is_shown` says whether this is the current tab.
    pub(super) fn receive(&mut self, outcome: Outcome, is_shown: bool) -> Commands {
        match outcome {
            Outcome::View(output) => self.views.receive(output),
            Outcome::Found { occurrences, then_visit } => {
                if let Some(found) = &mut self.found {
                    found.receive(occurrences);
                }
                if then_visit && is_shown {
                    return Order::Visit(0).into();
                }
            }
            Outcome::Located { occurrences, was } => {
                if self.views.tree.cursor() == was
                    && let Some(node) = occurrences.node(&self.answer.tree, 0)
                {
                    self.views.tree.jump_to(&self.answer.tree, node);
                }
            }
        }
        Commands::new()
    }

    /// Brings the cursor into sight, and returns the work that the screen is waiting for.
    pub(super) fn settle(&mut self, layout: &Layout) -> Vec<Work> {
        let context = Context::new(&self.answer, self.wanted.current(), &self.views, layout);
        let occurrences = self.found.as_ref().and_then(|found| found.find(&self.answer.tree, false));
        let found = self.found.as_ref().and_then(Found::occurrences).map(|(occurrences, _)| occurrences);
        occurrences.into_iter().chain(self.views.settle(&context, found)).collect()
    }

    fn requery(&self, layout: &Layout) -> Commands {
        let profile = Arc::clone(self.profile());
        let query = self.query().clone();
        let earlier = Arc::clone(&self.answer.function_costs);
        let bookmark = self.bookmark(layout.rows.height.into());
        Commands::from(Work::new(Task::Query, move |progress| {
            let answer = Answer::new(profile, query, Some(&earlier), progress)?;
            Rebuilt::new(answer, bookmark, progress).map(Output::Answered)
        }))
    }

    /// Shows the answer to another query, or to the same one on a profile that was read again. Returns what it replaces.
    pub(super) fn install(&mut self, rebuilt: Rebuilt, height: usize) -> Box<dyn Send> {
        let Rebuilt { answer, bookmark, rows } = rebuilt;
        // A new profile comes with the same query, and a new query with the same profile.
        let is_new_profile = !Arc::ptr_eq(&answer.profile, self.profile());
        if is_new_profile {
            self.wanted.carry_over(&self.answer.profile, &answer);
        }
        self.shown = self.wanted.clone();
        // Under another grouping, what was found is not among the nodes any more.
        if answer.query.grouping != self.answer.query.grouping {
            self.found = None;
        }
        let occurrences = self.found.as_mut().map(|found| found.invalidate(is_new_profile));
        let stale = self.views.invalidate();
        self.announcements.add(&answer);
        self.views.tree.replace(&answer, rows, bookmark, height);
        Box::new((std::mem::replace(&mut self.answer, answer), stale, occurrences))
    }

    /// Shows the answer for a newer generation. The place is taken now, since the user may have moved meanwhile.
    pub(super) fn refresh(&mut self, answer: Answer, height: usize) -> Box<dyn Send> {
        let bookmark =
            Arc::new(Bookmark::of(&self.answer.tree, self.views.tree.rows(), height).holding_still());
        let rows = if self.is_touched {
            bookmark.restore(&answer, &Progress::default()).unwrap_or_default()
        } else {
            None
        };
        let stale = self.install(Rebuilt { answer, bookmark, rows }, height);
        self.views.tree.forget_intention();
        stale
    }

    pub(super) fn notice_key(&mut self) {
        self.is_touched = true;
        self.dismiss_warnings();
    }

    /// Gives up on the query and the search that were being computed.
    pub(super) fn abandon(&mut self) {
        self.wanted = self.shown.clone();
        self.found.take_if(|found| found.occurrences().is_none());
    }
}
