//! Random keys, clicks and sizes, with jobs that end late and out of order. `PROFTUI_SEEDS` sets the number of runs.

use std::sync::Arc;
use std::time::Duration;

use super::*;
use crate::app::{BINDINGS, Done, Mouse, Output, Task};
use crate::formats::testing::{Dice, open};
use crate::load::{Feed, Generation, Status};
use crate::model::Growing;

const FIXTURES: [&str; 14] = [
    "callgrind/instr-jumps-cycles.out",
    "perf-script/dwarf-srcline.txt",
    "perf-data/dwarf.data",
    "vtune/constructed-hotspots.txt",
    "heaptrack/sites.txt",
    "function-list/heap.txt",
    "memprof/stock.raw.yaml",
    "jfr/till.jfr.gz",
    "chrome-trace/clang-sum.json",
    "chrome-trace/node-chunks.json",
    "pprof/shop.pb.gz",
    "pprof/heap.pb.gz",
    "dhat/sites.json",
    "firefox/samply-spin.json.gz",
];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROFTUI_SEEDS").map_or(20, |seeds| seeds.parse().unwrap())
}

/// Sends random events. After each, the screen must draw, with the cursor in sight. `end` ends a job.
fn use_at_random(mut user: User, seed: u64, mut end: impl FnMut(Job, &mut Dice) -> Done) {
    let keymap = Settings::default().keys;
    let mut keys: Vec<Key> = BINDINGS.iter().flat_map(|row| keymap.keys(row.action)).copied().collect();
    keys.retain(|key| ![Key::Char('o'), Key::Char('x')].contains(key));
    keys.extend([Key::Enter, Key::Esc, Key::Down].repeat(6));
    keys.extend([Key::Char('日'), Key::Ctrl('r')]);
    let mut dice = Dice::new(seed);
    user.is_holding_jobs = true;
    for _ in 0..400 {
        let screen = user.app.scene().layout.screen;
        let at = (dice.below(screen.width.into()) as u16, dice.below(screen.height.into()) as u16);
        let event = match dice.below(36) {
            0 => Event::Resize(1 + dice.below(200) as u16, 1 + dice.below(50) as u16),
            1 => Event::Resize(1 + dice.below(14) as u16, 1 + dice.below(10) as u16),
            2 => Event::Mouse(Mouse::Click(Click { at: at.into(), is_double: at.0.is_multiple_of(2) })),
            3 if at.0.is_multiple_of(16) => Event::Key(Key::Char('x')),
            3..20 if !user.jobs.is_empty() => {
                Event::Done(end(user.jobs.remove(dice.below(user.jobs.len())), &mut dice).or_panic())
            }
            _ => Event::Key(keys[dice.below(keys.len())]),
        };
        user.send(event);
        // These two would touch the working directory.
        user.jobs.retain(|job| !matches!(job.task(), Task::Export | Task::ListFiles));
        let scene = user.app.scene();
        let has_room = scene.layout.rows.width >= 30 && scene.layout.rows.height >= 4;
        let has_selection = scene.tabs.explorer().is_some_and(|explorer| explorer.selected().is_some());
        let screen = user.screen();
        let is_lost = has_room && has_selection && scene.overlay.is_none() && !screen.contains('▶');
        assert!(!is_lost, "seed {seed}: the cursor is out of sight:\n{screen}");
    }
}

#[test]
fn files_survive_random_use() {
    let mut origins = vec![CPU, HEAP, text("bad", "?"), text("bare", "a;b 0\n")];
    origins.extend(FIXTURES.map(fixture));
    for seed in seeds() {
        let mut dice = Dice::new(!seed);
        let user = User::opens([0, 1, 2].map(|_| origins[dice.below(origins.len())].clone()));
        use_at_random(user, seed, |job, _| job.run());
    }
}

/// Some samples of `perf script`, at about this second.
fn samples(second: u64, dice: &mut Dice) -> String {
    let sample = |at| {
        let stack: String = (0..=dice.below(5)).map(|_| format!("\t40 f{} (app)\n", dice.below(6))).collect();
        format!("app {} {second}.{at}00000: 1000 cpu-clock:\n{stack}\n", 7 + dice.below(3))
    };
    (0..10).map(sample).collect()
}

#[test]
fn live_profiles_survive_random_use() {
    let folder = tempfile::tempdir().unwrap();
    let origin = file(&folder.path().join("live.txt"), &samples(0, &mut Dice::new(0)));
    let source = Source { origins: vec![origin], ..Source::default() };
    for seed in seeds() {
        let feed = Feed::of(&source, true);
        let opening = Opening { source: source.clone(), feed: feed.clone(), ..Opening::default() };
        let app = App::new(Settings::default(), (80, 24), vec![opening], Vec::new());
        let mut user = User { app, is_holding_jobs: true, ..User::default() };
        user.wait();
        // The test stands in for the source from the second generation on: samples, or a server's snapshots.
        let mut growing = Growing::default();
        let mut status = Status::default();
        use_at_random(user, seed, |job, dice| {
            if job.task() != Task::Follow {
                return job.run();
            } else if dice.below(20) == 0 {
                growing = Growing::default();
                status.restarts += 1;
            }
            status.elapsed += Duration::from_secs(1);
            status.has_ended = dice.below(100) == 0;
            let number = status.elapsed.as_secs();
            let piece = open(samples(number, dice));
            match seed % 2 {
                0 => growing.add(&piece, status.elapsed, 0).unwrap(),
                _ => growing.add_snapshot(&piece, status.elapsed).unwrap(),
            }
            let profile = Arc::new(growing.profile().unwrap());
            job.end_with(Output::Generation(Ok(Generation { profile, status: Some(status.clone()), number })))
        });
        feed.unwrap().close();
    }
}
