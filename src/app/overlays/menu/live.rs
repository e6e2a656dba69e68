//! The menus of live sources: what a server offers, and what to do with a profile that goes on.

use super::{Item, Menu};
use crate::analysis::{Baseline, Selection, TimeRange};
use crate::app::follow::NOT_LIVE;
use crate::app::{
    Action, Command, Commands, Entry, Explorer, Keymap, Order, Pager, Payload, QueryEdit, Tab, tell,
};
use crate::load::record::Recorder;
use crate::model::{Origin, Url};
use crate::report::export::Target;
use crate::text::escape::{self, visible};

/// The lengths of time, in seconds, that the menu offers. `--time` gives any other.
const WINDOWS: [i64; 4] = [5, 15, 60, 300];
/// So many lines of the command's output are shown.
const LAST_LINES: usize = 5000;

impl Menu {
    /// Each profile that a server lists: to follow, and unless that was asked for, to fetch once.
    pub fn profiles(listed: &[Url], follows: bool) -> Commands {
        let items = listed.iter().flat_map(|url| {
            let once = match url.seconds() {
                Some(seconds) => format!("CPU time for {seconds} s"),
                None => "as it is now".into(),
            };
            let again = if url.seconds().is_some() {
                "CPU time, added up as it goes on"
            } else {
                "a timeline of snapshots"
            };
            let open = |follows| [Command::Reopen(Origin::Url(url.clone()), follows)];
            let once = (!follows).then(|| Item::new(url.route(), once, open(false)));
            once.into_iter().chain([Item::new(format!("{}, followed", url.route()), again, open(true))])
        });
        Menu::offer("Profiles on this server", items)
    }

    pub fn live(tab: Option<&Tab>, keys: &Keymap) -> Commands {
        let Some((tab, feed)) = tab.and_then(|tab| Some((tab, tab.feed()?))) else {
            return tell(NOT_LIVE);
        };
        let mut items = Vec::new();
        if let Some(explorer) = tab.explorer() {
            items.extend(windows(explorer));
            items.extend(baselines(explorer));
            let scope = match explorer.profile().snapshot(explorer.query().selection.snapshot) {
                Some(snapshot) => format!("only snapshot {}", snapshot.number),
                None if explorer.query().is_filtered() || explorer.is_zoomed() => {
                    "only what the filters keep".into()
                }
                None => "this metric, as pprof".into(),
            };
            items.push(Item::new(
                "save what has come",
                scope,
                [Command::Save(Payload::Export(Target::Pprof))],
            ));
        }
        if let Some(live) = tab.live.as_ref().filter(|live| !live.status().has_ended) {
            let label = if live.is_paused() { "resume the screen" } else { "pause the screen" };
            items.push(Item::new(label, keys.hint(Action::Pause), [Command::Act(Action::Pause)]));
        }
        if let Some(recorder) = feed.recorder() {
            items.push(Item::new("read the command's output", "", output(recorder)));
            items.extend(
                (!recorder.has_ended()).then(|| Item::new("end the recording", "", [Command::StopRecording])),
            );
        }
        if items.is_empty() { tell("nothing has come yet") } else { Menu::offer("Live", items) }
    }
}

/// From now on: all that comes after what is on the screen.
fn afresh(explorer: &Explorer) -> QueryEdit {
    QueryEdit::Time(Some(TimeRange { from: explorer.answer().overview.length, to: i64::MAX }))
}

fn windows(explorer: &Explorer) -> Vec<Item> {
    if !explorer.answer().overview.has_times() {
        return Vec::new();
    }
    let chosen = explorer.query().selection.time;
    let item = |label: String, range| Item::new(label, "", QueryEdit::Time(range)).marked(range == chosen);
    let last = WINDOWS
        .map(|seconds| item(format!("the last {seconds} s"), Some(TimeRange::last(seconds * 1_000_000_000))));
    let fresh = Item::new("start afresh", "only what comes from now on", afresh(explorer));
    [item("everything so far".into(), None)].into_iter().chain(last).chain([fresh]).collect()
}

fn baselines(explorer: &Explorer) -> Vec<Item> {
    let answer = explorer.answer();
    // The kept profile has a range of its own, or the query's later ones would apply to it.
    let time = answer.overview.has_times().then(|| answer.time_range().unwrap_or(TimeRange::ALL));
    let selection = Selection { snapshot: answer.query.selection.snapshot, labels: Vec::new(), time };
    let kept = Baseline::kept(&answer.profile, selection);
    let mut items = vec![Item::new("keep this as the baseline", "", QueryEdit::Compare(Some(kept.clone())))];
    if answer.overview.has_times() {
        let edits = [QueryEdit::Compare(Some(Baseline { normalize: true, ..kept })), afresh(explorer)];
        let commands = edits.map(|edit| Command::Explore(Order::Edit(edit)));
        items.push(Item::new("keep this, and compare what comes", "scaled to equal totals", commands));
    }
    items
}

fn output(recorder: &Recorder) -> Commands {
    let mut entries =
        vec![Entry::new("Command", &recorder.command), Entry::new("File", escape::path(&recorder.path))];
    entries.extend(recorder.exit().map(|exit| Entry::new("Ended", exit)));
    let output = recorder.output();
    let mut lines = Vec::from_iter(output.lines().rev().take(LAST_LINES));
    entries.push(Entry::heading(if lines.is_empty() { "It has written nothing" } else { "Output" }));
    lines.reverse();
    entries.extend(lines.into_iter().map(|line| Entry::new("", visible(&line.replace('\t', "    ")) + " ")));
    Pager::open("Recording", entries)
}
