//! The menus that choose a part of the query, and what their choices do.

use std::sync::Arc;

use super::action::BINDINGS;
use super::explorer::Pane;
use super::menu::{Choice, Item, Menu, MenuKind};
use super::{Action, App, Mode};
use crate::analysis::{Baseline, Grouping, Pattern, SortKey, unfiltered_total};
use crate::model::{Origin, Unit};
use crate::report::export::Target;
use crate::text::units::percent;

impl App {
    /// Opens a menu with the cursor on the item after the one in force, so that Enter alone cycles.
    fn offer(&mut self, title: &str, items: Vec<Item>) {
        let mut menu = Menu::new(title, MenuKind::Plain, items);
        menu.list.cursor =
            menu.items.iter().position(|item| item.is_marked).map_or(0, |at| (at + 1) % menu.items.len());
        self.mode = Mode::Menu(menu);
    }

    pub(super) fn offer_actions(&mut self) {
        let keys = &self.settings.keys;
        let items = BINDINGS.iter().map(|binding| {
            let key = keys.keys(binding.action).first().map(ToString::to_string).unwrap_or_default();
            Item::new(
                binding.name,
                format!("{}{key:>1$}", binding.help, 56 - binding.help.len().min(55)),
                Choice::Action(binding.action),
            )
        });
        self.offer("Actions", items.collect());
    }

    pub(super) fn offer_metrics(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let (profile, query) = (explorer.profile(), explorer.queries.wanted());
        if let [only] = &profile.metrics[..] {
            return self.tell(format!("`{}` is this profile's only metric", only.name));
        }
        let items = profile.metric_ids().zip(&profile.metrics).map(|(id, metric)| {
            Item::new(
                &metric.name,
                metric.unit.short(unfiltered_total(profile, query, id)),
                Choice::Metric(id),
            )
            .marked(id == query.metric)
        });
        self.offer("Metric", items.collect());
    }

    pub(super) fn offer_groupings(&mut self) {
        let Some(current) = self.explorer().map(|explorer| explorer.queries.wanted().grouping) else {
            return;
        };
        let items = Grouping::ALL.map(|grouping| {
            Item::new(grouping.name(), "", Choice::Group(grouping)).marked(grouping == current)
        });
        self.offer("Group by", items.into());
    }

    pub(super) fn offer_orders(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let mut keys = match explorer.view.costs().is_comparison() {
            true => vec![
                ("change in self", SortKey::Own),
                ("change in total", SortKey::Total),
                ("growth", SortKey::Growth),
            ],
            false => vec![("self", SortKey::Own), ("total", SortKey::Total)],
        };
        let extras = explorer.view.functions.extras.iter().enumerate().filter(|_| explorer.zooms.is_empty());
        keys.extend(extras.map(|(at, extra)| (extra.name.as_str(), SortKey::Extra(at))));
        keys.extend([("name", SortKey::Name), ("module", SortKey::Module)]);
        let items = keys.into_iter().map(|(label, key)| {
            Item::new(label, "", Choice::Sort(key)).marked(key == explorer.functions.sort)
        });
        self.offer("Sort functions by", items.collect());
    }

    pub(super) fn sort_functions(&mut self, sort: SortKey) {
        self.show_pane(Pane::Functions);
        if let Some(explorer) = self.explorer_mut() {
            explorer.functions.sort_by(sort);
        }
    }

    pub(super) fn offer_exports(&mut self) {
        let targets = Target::ALL.map(|target| {
            Item::new(target.description(), format!(".{}", target.extension()), Choice::Export(target))
        });
        let stack = Item::new("the selected stack, as text", ".txt", Choice::Action(Action::WriteStack));
        let is_zoomed = self.explorer().is_some_and(|explorer| !explorer.zooms.is_empty());
        self.offer(
            if is_zoomed { "Export the query, without the zoom" } else { "Export the query" },
            targets.into_iter().chain([stack]).collect(),
        );
    }

    pub(super) fn offer_threads(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let (threads, query, unit) =
            (&explorer.view.overview.threads, explorer.queries.wanted(), explorer.view.costs().unit());
        if threads.is_empty() {
            return self.tell("this profile names no threads");
        }
        let whole = threads.iter().fold(0i64, |sum, &(_, cost)| sum.saturating_add(cost));
        let note = |cost| format!("{} {:>6}", unit.short(cost), percent(cost, whole));
        let mut items = vec![
            Item::new("all threads", note(whole), Choice::AllThreads),
            Item::new("split by thread", "", Choice::Action(Action::SplitThreads))
                .marked(query.split_threads),
        ];
        items.extend(threads.iter().map(|&(thread, cost)| {
            let name = explorer.profile().threads.get(thread.index() as u32);
            Item::new(name, note(cost), Choice::Thread)
                .marked(query.selection.threads.as_ref().is_some_and(|chosen| chosen.matches(name)))
        }));
        self.mode = Mode::Menu(Menu::new("Threads", MenuKind::Threads, items));
    }

    /// No names means all threads.
    pub(super) fn choose_threads(&mut self, names: Vec<&str>) {
        self.edit_query(|query| query.selection.threads = (!names.is_empty()).then(|| Pattern::names(names)));
    }

    pub(super) fn offer_baselines(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let (profile, query) = (explorer.profile(), explorer.queries.wanted());
        let mut items = Vec::new();
        if query.baseline.is_some() {
            items.push(Item::new("stop comparing", "", Choice::Baseline(None)));
            items.push(Item::new(
                "scale to equal totals, or stop scaling",
                "",
                Choice::Action(Action::Normalize),
            ));
        }
        for (_, tab) in self.tabs.iter().enumerate().filter(|&(at, _)| at != self.current) {
            let Some(other) = tab.explorer().map(|other| &other.view) else { continue };
            let origin = Some(match &tab.recipe.origins[..] {
                [only] => only.clone(),
                _ => Origin::Embedded("the merged files", &[]),
            });
            let snapshot = other.query.selection.snapshot;
            let baseline =
                Baseline { profile: Arc::clone(&other.profile), origin, snapshot, normalize: false };
            let total = |metric| {
                other.profile.metric(metric).unit.short(unfiltered_total(
                    &other.profile,
                    &other.query,
                    metric,
                ))
            };
            let note = baseline
                .metric(profile, baseline.shared_metric(profile, query.metric))
                .map_or("another unit".into(), total);
            items.push(Item::new(&tab.title, note, Choice::Baseline(Some(baseline))));
        }
        for timeline in profile.timeline.iter() {
            let others = timeline
                .snapshots
                .iter()
                .enumerate()
                .filter(|&(at, other)| other.samples.is_some() && Some(at) != query.selection.snapshot);
            items.extend(others.map(|(at, snapshot)| {
                let baseline = Baseline {
                    profile: Arc::clone(profile),
                    origin: None,
                    snapshot: Some(at),
                    normalize: false,
                };
                let note = format!(
                    "at {} {:>10}",
                    timeline.unit.short(snapshot.time),
                    Unit::Bytes.short(snapshot.heap)
                );
                Item::new(baseline.label(), note, Choice::Baseline(Some(baseline)))
            }));
        }
        if items.is_empty() {
            return self.tell(format!(
                "there is nothing to compare with; open another profile with {}",
                self.settings.keys.hint(Action::Open)
            ));
        }
        self.offer("Compare with (the old side)", items);
    }

    pub(super) fn compare_with(&mut self, baseline: Option<Baseline>) {
        let Some(profile) = self.explorer().map(|explorer| Arc::clone(explorer.profile())) else { return };
        self.edit_query(|query| {
            if let Some(position) =
                query.selection.snapshot.filter(|_| baseline.as_ref().is_some_and(|old| old.origin.is_none()))
            {
                query.choose_snapshot(&profile, position);
            }
            query.metric =
                baseline.as_ref().map_or(query.metric, |old| old.shared_metric(&profile, query.metric));
            query.baseline = baseline;
        });
    }

    /// Compares this snapshot with the one already chosen, or else with the first that has anything in its tree.
    pub(super) fn show_what_grew(&mut self) {
        let Some(explorer) = self.explorer() else { return };
        let (profile, query) = (Arc::clone(explorer.profile()), explorer.queries.wanted());
        let snapshots = profile.timeline.iter().flat_map(|timeline| timeline.snapshots.iter().enumerate());
        let trees: Vec<usize> = snapshots
            .filter(|(_, snapshot)| snapshot.samples.is_some() && snapshot.heap > 0)
            .map(|(at, _)| at)
            .collect();
        let [first, .., last] = trees[..] else {
            return self.tell("this needs a heap profile with two snapshots that have trees");
        };
        let old = query
            .baseline
            .as_ref()
            .filter(|old| old.origin.is_none())
            .and_then(|old| old.snapshot)
            .unwrap_or(first);
        let new = query.selection.snapshot.filter(|at| *at != old && trees.contains(at)).unwrap_or(last);
        self.edit_query(|query| {
            query.choose_snapshot(&profile, new);
            query.baseline = Some(Baseline { profile, origin: None, snapshot: Some(old), normalize: false });
        });
        self.sort_functions(SortKey::Growth);
    }
}
