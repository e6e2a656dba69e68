//! What each action does.

use super::explorer::Pane;
use super::save::Payload;
use super::search::Search;
use super::{Action, App, Effect, Mode, Task};
use crate::text::units::counted;

/// Terminals refuse, or silently drop, much longer text for the clipboard.
const MAX_CLIPBOARD: usize = 74_000;

impl App {
    pub(super) fn act(&mut self, action: Action) {
        let rows = self.layout().overlay.height.into();
        let is_writing = self.running.iter().any(|running| running.task == Task::Export);
        match (action, &mut self.mode) {
            (Action::Suspend, _) => self.effects.push(Effect::Suspend),
            (Action::Redraw, _) => self.effects.push(Effect::Redraw),
            (
                Action::Back
                | Action::Quit
                | Action::Zoom
                | Action::Help
                | Action::Information
                | Action::Details,
                Mode::Pager(_),
            ) => {
                self.mode = Mode::Browse;
            }
            (_, Mode::Pager(pager)) => pager.scroll(action, rows),
            (_, Mode::Source(_)) => self.source_action(action),
            (Action::Quit, _) if is_writing => {
                self.warn("a file is still being written; wait, or quit anyway with Ctrl-c")
            }
            (Action::Quit, _) => self.effects.push(Effect::Quit),
            (Action::Help, _) => self.show_help(),
            (Action::Palette, _) => self.offer_actions(),
            (Action::Open, _) => self.open_picker(),
            (Action::Close, _) => self.close_tab(),
            (Action::Reload, _) => self.reload(),
            (Action::NextTab, _) => self.current = (self.current + 1) % self.tabs.len().max(1),
            (Action::PreviousTab, _) => {
                self.current = self.current.checked_sub(1).unwrap_or(self.tabs.len().saturating_sub(1))
            }
            (Action::Mouse, _) => {
                self.settings.mouse ^= true;
                self.tell(if self.settings.mouse {
                    "the mouse is on"
                } else {
                    "the mouse is off, and the terminal selects text"
                });
            }
            _ => self.explore(action),
        }
    }

    /// The actions that need an open profile.
    fn explore(&mut self, action: Action) {
        use Action::*;
        match action {
            _ if self.explorer().is_none() => {}
            Tree => self.show_pane(Pane::Tree),
            Icicle => self.show_pane(Pane::Icicle),
            Functions => self.show_pane(Pane::Functions),
            Callers => self.show_pane(Pane::Callers),
            Timeline => self.show_pane(Pane::Timeline),
            Back => self.back(),
            Zoom => self.zoom(),
            Search => {
                self.mode = Mode::Search(self::Search::default());
                self.repeat_search();
            }
            NextPlace => self.visit_place(1),
            PreviousPlace => self.visit_place(-1),
            Invert if self.explorer().is_some_and(|explorer| !explorer.has_callers()) => {
                self.tell("a flat table has no callers to invert")
            }
            Invert => self.edit_query(|query| query.direction = query.direction.inverted()),
            Metric => self.offer_metrics(),
            Group => self.offer_groupings(),
            Sort => self.offer_orders(),
            Threads => self.offer_threads(),
            Compare => self.offer_baselines(),
            Export => self.offer_exports(),
            WholeNames => self.whole_names ^= true,
            PreviousSnapshot | NextSnapshot | Peak => self.move_snapshot(action),
            Range => self.mark_range(),
            Focus | Hide | Drop | CollapseRecursion | CollapseModule | MyCode | Allocators | SplitThreads
            | ClearFilters => self.filter(action),
            Undo | Redo => self.undo(action == Redo),
            WhatGrew => self.show_what_grew(),
            Normalize
                if self.explorer().is_some_and(|explorer| explorer.queries.wanted().baseline.is_none()) =>
            {
                self.tell("nothing is being compared");
            }
            Normalize => self.edit_query(|query| {
                query.baseline.iter_mut().for_each(|baseline| baseline.normalize ^= true)
            }),
            Details => self.show_details(),
            Information => self.show_information(),
            Source | Edit => self.show_source(action == Edit),
            CopyStack | WriteStack => self.take_stack(action),
            CopyCommand => {
                let Some(command) = self.explorer().map(|explorer| self.tabs[self.current].command(explorer))
                else {
                    return;
                };
                let zoom = if self.explorer().is_some_and(|explorer| !explorer.zooms.is_empty()) {
                    "without the zoom: "
                } else {
                    ""
                };
                self.copy(command.clone(), &format!("{zoom}{command}"));
            }
            _ => self.navigate(action),
        }
    }

    /// The actions that mean something different in each view.
    fn navigate(&mut self, action: Action) {
        let page = self.layout().tree.height.into();
        let Some(explorer) = self.explorer_mut() else { return };
        let tree = &explorer.view.tree;
        match (explorer.pane, action) {
            (_, Action::Flame) => {
                explorer.icicle.is_flame = !(explorer.icicle.is_flame && explorer.pane == Pane::Icicle);
                self.show_pane(Pane::Icicle);
            }
            (_, Action::FoldChains) => {
                explorer.tree.outline.set_folds_chains(!explorer.tree.outline.folds_chains());
                explorer.tree.go_to(tree, explorer.tree.cursor);
                explorer.forget_intended_place();
            }
            (Pane::Timeline, Action::Left | Action::Right) if explorer.has_time_axis() => {
                self.move_in_time(action)
            }
            (Pane::Tree | Pane::Timeline, _) => {
                explorer.tree.act(tree, action, page);
                explorer.forget_intended_place();
            }
            (Pane::Icicle, _) => {
                let target = explorer.icicle.target(
                    tree,
                    explorer.tree.outline.root(),
                    explorer.tree.cursor,
                    action,
                    page,
                );
                explorer.tree.cursor = target.unwrap_or(explorer.tree.cursor);
            }
            (Pane::Functions, Action::HotPath) => {
                self.show_pane(Pane::Tree);
                self.tell("the hot path is in the tree");
            }
            (Pane::Functions, _) => explorer.functions.act(action, page),
            (Pane::Callers, _) => {
                if let Some(centre) = &mut explorer.callers.centre {
                    centre.act(action, page / 2);
                }
            }
        }
    }

    /// Changes the view, and takes the selection along.
    pub(super) fn show_pane(&mut self, pane: Pane) {
        let Some(explorer) = self.explorer_mut().filter(|explorer| explorer.pane != pane) else { return };
        let (key, function) =
            (explorer.selected_key(), explorer.selection().map(|selection| selection.function));
        (explorer.pane, explorer.range.anchor) = (pane, None);
        match pane {
            Pane::Functions => explorer.functions.wanted = key,
            Pane::Callers => explorer.callers.show(key),
            _ => {
                explorer.tree.go_to(&explorer.view.tree, explorer.tree.cursor);
                if let Some(function) = function.filter(|_| explorer.selected_key() != key) {
                    self.go_to_function(function);
                }
            }
        }
    }

    fn zoom(&mut self) {
        let Some(explorer) = self.explorer_mut() else { return };
        match explorer.pane {
            Pane::Timeline if explorer.range.anchor.is_some() => self.mark_range(),
            Pane::Functions if !explorer.has_callers() => self.show_pane(Pane::Tree),
            Pane::Functions => {
                self.show_pane(Pane::Callers);
                if let Some(explorer) = self.explorer_mut() {
                    explorer.callers.from_functions = true;
                }
            }
            Pane::Callers => {
                if let Some(key) = explorer.selected_key() {
                    explorer.callers.recentre(key);
                }
            }
            _ => explorer.zoom_in(),
        }
    }

    /// Undoes the most recent kind of thing: a job, a range, a centre, a zoom, a search.
    fn back(&mut self) {
        let searching = self.cancel(self.current, &[Task::Occurrences]);
        let working =
            self.cancel(self.current, &[Task::Query, Task::Load, Task::Source, Task::Describe, Task::Export]);
        let Some(explorer) = self.explorer_mut() else { return };
        if searching || working {
            explorer.queries.abandon();
            explorer.found.take_if(|found| found.places.is_none());
            return self.tell("cancelled");
        }
        let stepped = explorer.range.anchor.take().is_some()
            || explorer.pane == Pane::Callers && explorer.leave_centre()
            || explorer.zoom_out();
        if !stepped && explorer.found.take().is_none() && explorer.pane == Pane::Timeline {
            self.edit_query(|query| query.selection.time = None);
        }
    }

    fn take_stack(&mut self, action: Action) {
        let Some(lines) =
            self.explorer().and_then(|explorer| Some(explorer.stack_lines(explorer.selection()?)))
        else {
            return self.tell("nothing is selected");
        };
        let text = lines.join("\n") + "\n";
        match action {
            Action::WriteStack => self.ask_for_path(Payload::Text(text)),
            _ => self.copy(text, &format!("the stack, {}", counted(lines.len(), "frame"))),
        }
    }

    fn copy(&mut self, text: String, what: &str) {
        if text.len() > MAX_CLIPBOARD {
            return self.warn(format!(
                "that is too long for a terminal's clipboard; {} writes it to a file",
                self.settings.keys.hint(Action::Export)
            ));
        }
        self.effects.push(Effect::Copy(text));
        self.tell(format!("copied {what}"));
    }
}
