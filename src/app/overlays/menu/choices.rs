//! The menus that choose an action or a part of the query.

use std::sync::Arc;

use itertools::Itertools;
use strum::VariantArray;

use super::{Item, Kind, Menu, labels};
use crate::analysis::{Answer, Baseline, Grouping, Selection, SortKey, TimeRange, unfiltered_total};
use crate::app::{
    Action, BINDINGS, Command, Commands, Explorer, Keymap, Order, Overlay, Payload, QueryEdit, Tabs, tell,
};
use crate::report::export::Target;

impl Menu {
    /// Opens a menu with the cursor on the item after the one in force, so that Enter alone cycles.
    pub(super) fn offer(title: &'static str, items: impl IntoIterator<Item = Item>) -> Commands {
        let mut menu = Menu::new(title, Kind::Plain, items.into_iter().collect());
        let in_force = menu.items.iter().position(|item| item.is_marked);
        menu.list.cursor = in_force.map_or(0, |at| (at + 1) % menu.items.len());
        Overlay::Menu(menu).into()
    }

    pub fn palette(keys: &Keymap) -> Commands {
        let items = BINDINGS.iter().map(|binding| {
            let key = keys.keys(binding.action).first().map(ToString::to_string).unwrap_or_default();
            let note = format!("{}{key:>1$}", binding.help, 56 - binding.help.len().min(55));
            Item::new(binding.name, note, [Command::Act(binding.action)])
        });
        Menu::offer("Actions", items)
    }

    pub fn metrics(explorer: &Explorer) -> Commands {
        let profile = explorer.profile();
        let query = explorer.query();
        if let [only] = &profile.metrics[..] {
            return tell(format!("`{}` is this profile's only metric", only.name));
        }
        let items = profile.metric_ids().zip(&profile.metrics).map(|(id, metric)| {
            let total = metric.unit.short(unfiltered_total(profile, query, id));
            Item::new(&metric.name, total, QueryEdit::Metric(id)).marked(id == query.metric)
        });
        Menu::offer("Metric", items)
    }

    pub fn groupings(explorer: &Explorer) -> Commands {
        let current = explorer.query().grouping;
        let item = |&by: &Grouping| Item::new(by.name(), "", QueryEdit::Group(by)).marked(by == current);
        Menu::offer("Group by", Grouping::VARIANTS.iter().map(item))
    }

    pub fn orders(explorer: &Explorer) -> Commands {
        use SortKey::*;
        let mut keys = match explorer.answer().costs().is_comparison() {
            true => vec![("change in self", SelfCost), ("change in total", Total), ("growth", Growth)],
            false => vec![("self", SelfCost), ("total", Total)],
        };
        let extras = explorer.answer().functions.extras.iter().enumerate().filter(|_| !explorer.is_zoomed());
        keys.extend(extras.map(|(at, extra)| (extra.name.as_str(), Extra(at))));
        keys.extend([("name", Name), ("module", Module)]);
        let current = explorer.views().functions.sort();
        let item = |(label, key)| Item::new(label, "", Order::Sort(key)).marked(key == current);
        Menu::offer("Sort functions by", keys.into_iter().map(item))
    }

    pub fn exports(explorer: &Explorer) -> Commands {
        let targets = Target::VARIANTS.iter().map(|&target| {
            let (description, extension) = target.describe();
            Item::new(description, format!(".{extension}"), [Command::Save(Payload::Export(target))])
        });
        let stack = Item::new("the selected stack, as text", ".txt", [Command::Act(Action::WriteStack)]);
        let view = Item::new("this view, as Markdown", ".md", [Command::Act(Action::WriteView)]);
        let title = if explorer.is_zoomed() { "Export the zoomed stacks" } else { "Export the query" };
        Menu::offer(title, targets.chain([stack, view]))
    }

    /// The other tabs, the other values of a label that is chosen, other ranges, and the other snapshots that have a tree.
    pub fn baselines(explorer: &Explorer, tabs: &Tabs, keys: &Keymap) -> Commands {
        let profile = explorer.profile();
        let query = explorer.query();
        let mut items = Vec::new();
        if query.baseline.is_some() {
            items.push(Item::new("stop comparing", "", QueryEdit::Compare(None)));
            items.push(Item::new("scale to equal totals, or stop scaling", "", QueryEdit::ToggleNormalize));
        }
        for tab in tabs.all().iter().filter(|tab| Some(tab.id) != tabs.current_id()) {
            let Some(other) = tab.explorer().map(Explorer::answer) else { continue };
            let origins = tab.source().origins.clone();
            let selection = Selection { snapshot: other.query.selection.snapshot, ..Selection::default() };
            let old = Baseline { profile: Arc::clone(&other.profile), origins, selection, normalize: false };
            let Answer { profile: theirs, query: asked, .. } = other;
            let total = |id| theirs.metric(id).unit.short(unfiltered_total(theirs, asked, id));
            let metric = old.metric(profile, old.shared_metric(profile, query.metric));
            let note = metric.map_or("another unit".into(), total);
            items.push(Item::new(&tab.title, note, QueryEdit::Compare(Some(old))));
        }
        items.extend(labels::other_values(explorer).chain(other_ranges(explorer)));
        if let Some(timeline) = &profile.timeline {
            let trees = (0..).zip(&timeline.snapshots).filter(|(_, snapshot)| snapshot.samples.is_some());
            for (at, snapshot) in trees.filter(|&(at, _)| Some(at) != query.selection.snapshot) {
                let old = Baseline::snapshot(explorer.profile(), at);
                let time = timeline.unit.short(snapshot.time);
                let note = format!("at {time} {:>10}", timeline.size_unit.short(snapshot.heap));
                items.push(Item::new(old.label(), note, QueryEdit::Compare(Some(old))));
            }
        }
        if items.is_empty() {
            let [open, labels, range] = [Action::Open, Action::Labels, Action::Range].map(|it| keys.hint(it));
            return tell(match profile.labels.keys().next() {
                Some(_) => format!(
                    "first choose a label with {labels} or a range with {range}, or open a profile with {open}"
                ),
                None => format!("there is nothing to compare with; open another profile with {open}"),
            });
        }
        Menu::offer("Compare with (the old side)", items)
    }
}

/// With a range in force: those that were chosen before it, and the ones of equal length on either side.
fn other_ranges(explorer: &Explorer) -> Vec<Item> {
    let selection = &explorer.query().selection;
    let Some(range @ TimeRange { from, to }) = selection.time.map(|it| it.within(explorer.profile())) else {
        return Vec::new();
    };
    let length = explorer.answer().overview.length;
    let earlier =
        explorer.earlier_queries().filter_map(|query| Some((query.selection.time?, "chosen before")));
    let beside = [
        (TimeRange { from: from.saturating_sub(to.min(length) - from).max(0), to: from }, "just before"),
        (TimeRange { from: to, to: to.saturating_add(range.length()).min(length) }, "just after"),
        (TimeRange { from: 0, to: length }, "the whole run"),
    ];
    let others = earlier.chain(beside).filter(|&(other, _)| other != range && other.length() > 0);
    let item = |(time, note)| {
        let other = Selection { snapshot: selection.snapshot, labels: Vec::new(), time: Some(time) };
        let old = Baseline::within(explorer.profile(), other);
        Item::new(old.label(), note, QueryEdit::Compare(Some(old)))
    };
    others.unique_by(|(other, _)| (other.from, other.to)).map(item).collect()
}
