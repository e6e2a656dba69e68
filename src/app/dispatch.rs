//! What each action asks of the open profile.

use std::sync::Arc;

use itertools::Itertools;

use super::views::{ViewKind, move_snapshot};
use super::{
    Action, Command, Commands, Effect, Explorer, Found, Keymap, Layout, Menu, Order, Pager, Payload,
    QueryEdit, Search, Settings, SourceListing, Tabs, tell, warn,
};
use crate::analysis::{LabelKey, Pattern, SortKey, Transform};
use crate::model::{Direction, Shape, Unit};
use crate::text::units::counted;

/// Terminals refuse, or silently drop, much longer text for the clipboard.
const MAX_CLIPBOARD: usize = 74_000;

/// `None` if no profile is open.
pub fn commands(action: Action, tabs: &Tabs, settings: &Settings, layout: &Layout) -> Option<Commands> {
    use Action::*;
    let tab = tabs.current()?;
    let explorer = tab.explorer()?;
    Some(match action {
        Up | Down | Left | Right | PageUp | PageDown | HalfPageUp | HalfPageDown | First | Last | Toggle
        | ExpandAll | HotPath | Zoom | Back | FoldChains | Flame | Range | StackBy => {
            Order::Act(action).into()
        }
        Closer | Further | Earlier | Later | PreviousSnapshot | NextSnapshot
            if explorer.views().current() == ViewKind::Chart =>
        {
            Order::Act(action).into()
        }
        Closer | Further | Earlier | Later => {
            tell(format!("this moves the chart, which {} shows", settings.keys.hint(Chart)))
        }
        Chart => Order::Show(ViewKind::Chart).into(),
        Tree => Order::Show(ViewKind::Tree).into(),
        Icicle => Order::Show(ViewKind::Icicle).into(),
        Functions => Order::Show(ViewKind::Functions).into(),
        Callers => Order::Show(ViewKind::Callers).into(),
        Timeline => Order::Show(ViewKind::Timeline).into(),
        Search => self::Search::open(explorer.answer()),
        NextMatch => Order::Visit(1).into(),
        PreviousMatch => Order::Visit(-1).into(),
        AllMatches => Order::ToggleAllMatches.into(),
        Legend => Order::ToggleLegend.into(),
        Invert if !explorer.answer().has_callers() => tell("a flat table has no callers to invert"),
        Invert => QueryEdit::Invert.into(),
        Metric => Menu::metrics(explorer),
        Group => Menu::groupings(explorer),
        Sort => Menu::orders(explorer),
        Threads => Menu::threads(explorer),
        Labels => Menu::labels(explorer),
        Compare => Menu::baselines(explorer, tabs, &settings.keys),
        Export => Menu::exports(explorer),
        PreviousSnapshot | NextSnapshot | Peak => move_snapshot(action, explorer.profile(), explorer.query()),
        Focus | Hide | Drop | CollapseModule => filter(action, explorer).unwrap_or_else(tell),
        CollapseRecursion => QueryEdit::Toggle(Transform::CollapseRecursion).into(),
        MyCode => QueryEdit::Toggle(Transform::MyCode(Arc::clone(&settings.library))).into(),
        Allocators if !explorer.profile().has_allocator_frames => {
            tell("no allocator frames are hidden in this profile")
        }
        Allocators => QueryEdit::ToggleAllocators.into(),
        Inlined if !explorer.profile().symbols.has_inlined() => tell("this profile has no inlined frames"),
        Inlined if explorer.query().merges_inlined => toggle_inlined("inlined functions are shown"),
        Inlined => toggle_inlined("inlined functions count as the functions that hold them"),
        SplitThreads => QueryEdit::ToggleSplit(LabelKey::Thread).into(),
        ClearFilters => QueryEdit::ClearFilters.into(),
        Undo => Order::Undo.into(),
        Redo => Order::Redo.into(),
        WhatGrew => what_grew(explorer, &settings.keys),
        Normalize if explorer.query().baseline.is_none() => tell("nothing is being compared"),
        Normalize => QueryEdit::ToggleNormalize.into(),
        Details => Pager::details(explorer),
        Information => Pager::information(tab, explorer).into(),
        Source | Edit => SourceListing::find(explorer, tab.source(), &settings.sources, action == Edit),
        MachineCode => super::MachineCode::find(explorer, tab.source(), &settings.sources),
        CopyStack | WriteStack => take_stack(action, explorer, &settings.keys),
        CopyView | WriteView => {
            explorer.markdown(&tab.title, layout).map_or_else(tell, |text| match action {
                WriteView => vec![Command::Save(Payload::Text { text, extension: "md" })],
                _ => copy(text, "this view as Markdown", &settings.keys),
            })
        }
        CopyCommand => explorer
            .command(tab.source())
            .map(|command| command + if tab.follows() { " --follow" } else { "" })
            .map_or_else(warn, |command| copy(command.clone(), &command, &settings.keys)),
        // The app does these itself.
        NextTab | PreviousTab | Open | Close | Reload | WholeNames | Palette | Help | Mouse | Redraw
        | Suspend | Quit | Pause | Live => Commands::new(),
    })
}

fn toggle_inlined(outcome: &str) -> Commands {
    vec![Command::Explore(Order::Edit(QueryEdit::ToggleInlined)), Command::Tell(outcome.into())]
}

/// Adds the transform that an action makes of the selected function, or of all matches if those are selected.
fn filter(action: Action, explorer: &Explorer) -> Result<Commands, &'static str> {
    let matches = explorer.found().and_then(Found::selected);
    if matches.is_none() && explorer.found().is_some_and(Found::is_selected) {
        return Err("the matches are still being found; press it again");
    }
    let selected =
        matches.or_else(|| Some(vec![explorer.selected()?.function])).ok_or("nothing is selected")?;
    let costs = explorer.answer().costs();
    let symbols = costs.symbols();
    if action == Action::CollapseModule {
        let modules = Vec::from_iter(selected.iter().filter_map(|&function| symbols.module(function)));
        if modules.is_empty() {
            return Err("the profile gives no module for this function");
        }
        return Ok(QueryEdit::Add(Transform::CollapseModule(Pattern::names(modules))).into());
    }
    let functions = Vec::from_iter(selected.iter().filter_map(|&function| costs.subject(function)));
    if functions.is_empty() {
        return Err("filters act on functions, and this row is a group of them");
    }
    // Between two files a namesake has no one spelling.
    let namesake =
        functions.iter().exactly_one().ok().filter(|&&function| symbols.qualifier(function).is_some());
    let name = match namesake.filter(|_| !costs.is_comparison()) {
        Some(&function) => Pattern::namesake(symbols, function),
        None => Pattern::names(explorer.answer().spellings(&functions)),
    };
    // Top-down, the function becomes the root, which merges its call sites. Bottom-up, its callers are the point.
    let becomes_root = explorer.answer().tree.direction() == Direction::TopDown && costs.shape != Shape::Flat;
    let mut commands = Commands::from(QueryEdit::Add(match action {
        Action::Hide => Transform::Hide(name),
        Action::Drop => Transform::Ignore(name),
        _ if becomes_root => Transform::ShowFrom(name),
        _ => Transform::Focus(name),
    }));
    if let Some(&function) = namesake.filter(|_| costs.is_comparison()) {
        let name = symbols.short_name(function);
        commands.insert(
            0,
            Command::Tell(format!("in a comparison a filter goes by name, so this acts on every `{name}`")),
        );
    }
    Ok(commands)
}

/// Compares this snapshot with the one already chosen, or else with the first that has anything in its tree. Done
/// again, it goes on to the last snapshot, and from there back to the peak.
fn what_grew(explorer: &Explorer, keys: &Keymap) -> Commands {
    let query = explorer.query();
    let trees = explorer.answer().overview.history.trees();
    let (&[first, .., last], Some(timeline)) = (trees, &explorer.profile().timeline) else {
        return tell("this needs a heap profile with two snapshots that have trees");
    };
    let old = query.baseline_snapshot().unwrap_or(first);
    let is_usable = |at: &usize| *at != old && trees.contains(at);
    let other = |than| {
        let next = if than == last { timeline.default_position() } else { Some(last) };
        next.filter(|at| is_usable(at) && *at != than)
    };
    let views = explorer.views();
    let is_repeated = query.baseline_snapshot().is_some()
        && (views.current(), views.functions.sort()) == (ViewKind::Functions, SortKey::Growth);
    let chosen = query.selection.snapshot.filter(is_usable).unwrap_or(last);
    let new = other(chosen).filter(|_| is_repeated).unwrap_or(chosen);
    let name = |at: usize| {
        let role = match at {
            _ if Some(at) == timeline.peak_position() => " (the peak)",
            _ if at == first => " (the first tree)",
            _ if at == last => " (the last tree)",
            _ => "",
        };
        format!("{}{role}", timeline.snapshots[at].number)
    };
    let offer = other(new).map(|at| format!("; {} again: to {}", keys.hint(Action::WhatGrew), name(at)));
    let mut commands = vec![Command::Explore(Order::Edit(QueryEdit::CompareSnapshots { old, new }))];
    // The last of a polled timeline moves on, and the context row says where it is.
    if !timeline.is_polled {
        commands.push(Command::Tell(format!(
            "snapshot {} to {}{}",
            name(old),
            name(new),
            offer.unwrap_or_default()
        )));
    }
    // All goroutines end in the same few functions of the runtime, so only their callers tell which grew.
    let order = if timeline.size_unit == Unit::Bytes {
        Order::Sort(SortKey::Growth)
    } else {
        Order::Show(ViewKind::Tree)
    };
    commands.push(Command::Explore(order));
    commands
}

fn take_stack(action: Action, explorer: &Explorer, keys: &Keymap) -> Commands {
    let Some(selected) = explorer.selected() else { return tell("nothing is selected") };
    let lines = explorer.stack_lines(selected);
    let text = lines.join("\n") + "\n";
    match action {
        Action::WriteStack => vec![Command::Save(Payload::Text { text, extension: "stack.txt" })],
        _ => copy(text, &format!("the stack, {}", counted(lines.len(), "frame")), keys),
    }
}

fn copy(text: String, what: &str, keys: &Keymap) -> Commands {
    if text.len() > MAX_CLIPBOARD {
        let export = keys.hint(Action::Export);
        return warn(format!("that is too long for a terminal's clipboard; {export} writes it to a file"));
    }
    vec![Command::Effect(Effect::Copy(text)), Command::Tell(format!("copied {what}"))]
}
