//! The menus of threads and of labels.

use itertools::Itertools;

use super::{Choice, Item, Kind, Menu};
use crate::analysis::{Baseline, LabelFilter, LabelKey, NO_VALUE, Pattern, Selection, Share};
use crate::app::{Action, Command, Commands, Explorer, Overlay, QueryEdit, tell};
use crate::text::units::counted;

/// A value of a label with its cost, as a menu shows it.
struct Value {
    name: String,
    note: String,
    is_chosen: bool,
    has_cost: bool,
}

/// The values of a key, and the note for them all.
fn values(explorer: &Explorer, key: &LabelKey) -> (Vec<Value>, String) {
    let answer = explorer.answer();
    let costs = answer.overview.labels.values(&answer.profile, key, &answer.query.selection);
    let whole = costs.iter().fold(0i64, |sum, &(_, cost)| sum.saturating_add(cost));
    let note = |part| format!("{} {:>6}", answer.costs().unit().short(part), Share { part, whole });
    let filter = explorer.query().selection.labels.iter().find(|filter| filter.key == *key);
    let values = costs.iter().map(|(value, cost)| Value {
        name: value.as_deref().unwrap_or(NO_VALUE).to_owned(),
        note: note(*cost),
        has_cost: *cost != 0,
        is_chosen: filter.is_some_and(|filter| filter.accepts(value.as_deref())),
    });
    (values.collect(), note(whole))
}

fn value_item(key: &LabelKey, label: String, Value { name, note, is_chosen, .. }: Value) -> Item {
    Item { label, note, is_marked: is_chosen, choice: Choice::Value(key.clone(), name) }
}

fn split_item(explorer: &Explorer, key: &LabelKey, name: &str, note: String) -> Item {
    let item = Item::new(format!("split by {name}"), note, QueryEdit::ToggleSplit(key.clone()));
    item.marked(explorer.query().split.contains(key))
}

impl Menu {
    pub fn threads(explorer: &Explorer) -> Commands {
        let key = &LabelKey::Thread;
        if explorer.profile().labels.threads().next().is_none() {
            return tell("this profile names no threads");
        }
        let (values, whole) = values(explorer, key);
        let mut items = vec![
            Item::new("all threads", whole, QueryEdit::Label(LabelKey::Thread, None)),
            split_item(explorer, key, "thread", String::new()),
        ];
        items.extend(values.into_iter().map(|value| value_item(key, value.name.clone(), value)));
        Overlay::Menu(Menu::new("Threads", Kind::Labels { ticked: Vec::new() }, items)).into()
    }

    /// Keys with few values come first, so that more keys are in sight. One with a single value tells nothing apart.
    pub fn labels(explorer: &Explorer) -> Commands {
        let keys = explorer.profile().labels.keys().map(|name| {
            let key = LabelKey::Named(name.into());
            let (mut values, whole) = values(explorer, &key);
            values.retain(|value| value.has_cost || value.is_chosen);
            (name, (values, whole), key)
        });
        let mut items = Vec::new();
        for (name, (values, whole), key) in
            keys.sorted_by_key(|(_, (values, _), _)| (values.len() < 2, values.len()))
        {
            let is_in_force =
                explorer.query().selection.values(&key).is_some() || explorer.query().split.contains(&key);
            if !is_in_force && values.iter().all(|value| value.name == NO_VALUE) {
                items.push(Item::new(name, "of other metrics", [Command::Act(Action::Metric)]));
                continue;
            }
            items.push(split_item(explorer, &key, name, counted(values.len(), "value")));
            if explorer.query().selection.values(&key).is_some() {
                items.push(Item::new(format!("  any {name}"), whole, QueryEdit::Label(key.clone(), None)));
            }
            items.extend(
                values.into_iter().map(|value| value_item(&key, format!("  {name}={}", value.name), value)),
            );
        }
        if items.is_empty() {
            return tell("this profile's samples have no labels: no threads, and no tags");
        }
        Overlay::Menu(Menu::new("Labels", Kind::Labels { ticked: Vec::new() }, items)).into()
    }
}

/// For each label that is chosen, its other values as baselines.
pub fn other_values(explorer: &Explorer) -> impl Iterator<Item = Item> {
    let Selection { snapshot, ref labels, .. } = explorer.query().selection;
    labels.iter().flat_map(move |LabelFilter { key, .. }| {
        values(explorer, key).0.into_iter().filter(|value| value.has_cost && !value.is_chosen).map(
            move |Value { name, note, .. }| {
                let labels = vec![LabelFilter { key: key.clone(), values: Pattern::names([&*name]) }];
                let old = Baseline::within(explorer.profile(), Selection { snapshot, labels, time: None });
                Item::new(old.label(), note, QueryEdit::Compare(Some(old)))
            },
        )
    })
}
