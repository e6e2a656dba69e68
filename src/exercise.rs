//! Puts arbitrary bytes through all that a file can reach. The fuzzer and the seeded tests share this.

use std::hash::BuildHasher;
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::quality::FixedState;
use strum::VariantArray;

use crate::analysis::{
    Answer, Baseline, Grouping, LabelKey, NodeId, Query, Selection, SortKey, Transform, Zoom,
};
use crate::app::{App, Effect, Event, Opening, Settings};
use crate::binaries::JitMap;
use crate::formats::{Options, read};
use crate::input::Input;
use crate::load::Source;
use crate::model::{MetricId, Origin, Profile};
use crate::report::export::{Export, Target};
use crate::report::{self, Report, Style};
use crate::ui::{Background, Depth, Theme, draw};
use crate::work::Progress;

/// Together they go through every view, with a move and a copy in each, and the details and the information. Drawing
/// is slow, so each input takes one.
const TOURS: [&str; 5] =
    ["1 H V W Esc i I", "2 j V 3 j V 4 j V", "5 l V v l v L Enter", "6 l j + > ] V W", CODE_TOUR];
/// The source and the machine code of the hottest function.
const CODE_TOUR: &str = "3 s Tab Esc a n Enter Esc Esc";

/// Reads `bytes` as `format`, or as whatever they are detected to be, then reports on it, exports it and draws it. Returns
/// whether they opened.
///
/// # Panics
///
/// On a bug, which is the point: a message with a control character in it counts as one.
pub fn exercise(bytes: &[u8], format: Option<&str>) -> bool {
    let Ok(input) = Input::from_reader(Cursor::new(bytes.to_vec()), Arc::default()) else { return false };
    let options = options(format);
    match read(input, &options) {
        // Questions take far longer than parsing, which is where the fuzzer's time is best spent. A hash picks
        // the inputs that get them, since the fuzzer would learn any simpler rule.
        Ok(_) if cfg!(fuzzing) && !FixedState::default().hash_one(bytes).is_multiple_of(50) => {}
        Ok(profile) => {
            question(&Arc::new(profile), bytes.len());
            explore(bytes, options, TOURS[bytes.len() % TOURS.len()]);
        }
        Err(error) => {
            assert_is_text(&error.message());
            return false;
        }
    }
    true
}

/// Takes `bytes` for the program of a recording, for its kernel's symbols, and for a JIT's map.
///
/// # Panics
///
/// As [`exercise`] does.
pub fn exercise_binary(bytes: &[u8]) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let [program, kallsyms] = ["till", "kallsyms"].map(|name| folder.path().join(name));
    [&program, &kallsyms].iter().for_each(|path| std::fs::write(path, bytes).expect("it has room"));
    JitMap::read(&program, &[0x309, 0xffff_a493_c72e_9374]);
    let options = Options { binaries: vec![folder.path().into()], ..options(None) };
    // The first has no build ids, and so takes any file of the right name.
    let name =
        ["killed", "dwarf", "arm-dwarf", "arm-tracepoints"][bytes.iter().fold(0, |a, b| a ^ b) as usize % 4];
    let recording =
        std::fs::read(fixtures().join(format!("perf-data/{name}.data"))).expect("it is a fixture");
    explore(&recording, options, CODE_TOUR);
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// With the programs of the fixtures, so that their stacks are unwound and their addresses named.
fn options(format: Option<&str>) -> Options {
    let binaries = ["x86", "arm"].map(|name| fixtures().join("binaries").join(name)).into();
    Options { format: format.map(str::to_owned), binaries, runs_no_tools: true, ..Options::default() }
}

/// Opens the file in the explorer, and draws the screen after each key of the tour.
fn explore(bytes: &[u8], options: Options, tour: &str) {
    let mut file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("it has room");
    let source = Source { origins: vec![Origin::File(file.path().into())], options };
    let opening = Opening { source, ..Opening::default() };
    let mut app = App::new(Settings::default(), (160, 24), vec![opening], Vec::new());
    let theme = Theme::new(Depth::Ansi256, Background::Dark, false);
    for key in tour.split(' ').flat_map(str::parse).map(Event::Key).chain([Event::Tick]) {
        let mut effects = app.take_effects();
        while let Some(effect) = effects.pop() {
            let Effect::Run(job) = effect else { continue };
            app.update(Event::Done(job.run().or_panic()));
            effects.extend(app.take_effects());
        }
        draw(&app, &theme).content.iter().for_each(|cell| assert_is_text(cell.symbol()));
        app.update(key);
    }
}

/// `variety` picks among the queries, so that each input tries a few and all inputs together try them all.
fn question(profile: &Arc<Profile>, variety: usize) {
    profile.symbols.functions().for_each(|function| assert_is_text(profile.symbols.short_name(function)));
    let plain = Query::new(profile);
    let snapshot = plain.selection.snapshot;
    let origins = vec![Origin::Stdin];
    let baseline = Baseline {
        profile: Arc::clone(profile),
        origins,
        selection: Selection { snapshot, ..Selection::default() },
        normalize: true,
    };
    let varied = Query {
        metric: MetricId::at(variety % profile.metrics.len()),
        direction: plain.direction.inverted(),
        grouping: Grouping::VARIANTS[variety / 2 % 4],
        transforms: Vec::from_iter(variety.is_multiple_of(3).then_some(Transform::CollapseRecursion)),
        split: Vec::from_iter(variety.is_multiple_of(5).then_some(LabelKey::Thread)),
        baseline: variety.is_multiple_of(7).then_some(baseline),
        ..plain.clone()
    };
    for query in [plain, varied].into_iter().filter(|query| query.check(profile).is_ok()) {
        let progress = Progress::default();
        let answer =
            Answer::new(Arc::clone(profile), query.clone(), None, &progress).expect("nothing cancels it");
        let target = Target::VARIANTS[(variety + usize::from(query.is_filtered())) % Target::VARIANTS.len()];
        let zoom = Zoom::new(&answer.tree, answer.tree.hot_end(NodeId::ROOT)).filter(|_| variety % 11 < 4);
        let zoom = zoom.as_ref();
        let export =
            Export::new(profile, &query, zoom, target, "title", &progress).expect("nothing cancels it");
        export.write(&mut io::sink()).expect("the sink takes any write");
        let styles = [Style::Text { columns: None }, Style::Text { columns: Some(60) }, Style::Markdown];
        let style = styles[variety / 3 % styles.len()];
        let report = Report { zoom, limit: Some(50), ..Report::new("title", profile, &query, style) };
        let mut text = Vec::new();
        let write = |out: &mut Vec<u8>| -> io::Result<()> {
            report::info(out, &report, &Vec::from_iter(profile.warnings.iter().map(ToString::to_string)))?;
            report::top(out, &report, &answer.function_costs, SortKey::SelfCost)?;
            report::tree(out, &report, &answer.tree)?;
            report::timeline(out, &report, &[])
        };
        write(&mut text).expect("memory takes any write");
        String::from_utf8_lossy(&text).lines().for_each(assert_is_text);
    }
}

fn assert_is_text(text: &str) {
    assert!(!text.contains(char::is_control), "a control character in {text:?}");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::names;
    use crate::formats::testing::{Dice, fixture, fixtures_of};

    const CUTS: usize = 12;
    const MUTATIONS: usize = 24;
    /// Separated by `|`.
    const SPLICES: &[u8] = b"\n|\0|\x1b[2J|\xff\xff\xff\xff|9223372036854775807|-1|\xe6\x97|((| |1e999";

    fn each_fixture(test: impl Fn(&str, &[u8], &mut Dice) + Sync) {
        use rayon::prelude::*;
        names().collect::<Vec<_>>().into_par_iter().for_each(|format| {
            let fixtures = fixtures_of(format);
            assert!(fixtures.iter().any(|bytes| exercise(bytes, None)), "no fixture of {format} opens");
            fixtures.iter().for_each(|bytes| test(format, bytes, &mut Dice::new(bytes.len() as u64)));
        });
    }

    #[test]
    fn every_fixture_survives_being_cut_short() {
        each_fixture(|_, bytes, dice| {
            for _ in 0..CUTS {
                exercise(&bytes[..dice.below(bytes.len())], None);
            }
        });
    }

    fn mutated(bytes: &[u8], dice: &mut Dice) -> Vec<u8> {
        let splices: Vec<&[u8]> = SPLICES.split(|&byte| byte == b'|').collect();
        let mut bytes = bytes.to_vec();
        for _ in 0..=dice.below(4) {
            let at = dice.below(bytes.len());
            let end = bytes.len().min(at + dice.below(6));
            bytes.splice(at..end, splices[dice.below(splices.len())].iter().copied());
        }
        bytes
    }

    #[test]
    fn every_fixture_survives_mutation() {
        each_fixture(|format, bytes, dice| {
            for round in 0..MUTATIONS {
                exercise(&mutated(bytes, dice), (round % 2 == 0).then_some(format));
            }
        });
    }

    /// Files of offsets are soon refused if their length changes, so this only overwrites.
    fn each_overwritten(names: &[&str], test: fn(&[u8])) {
        for name in names {
            let original = fixture(name);
            let mut dice = Dice::new(original.len() as u64);
            for _ in 0..MUTATIONS {
                let mut bytes = original.clone();
                (0..=dice.below(12)).for_each(|_| bytes[dice.below(original.len())] = dice.below(256) as u8);
                test(&bytes);
            }
        }
    }

    #[test]
    fn a_perf_data_file_survives_being_overwritten() {
        let names = [
            "perf-data/pipe.data",
            "perf-data/dwarf.data",
            "perf-data/group.data",
            "perf-data/arm-frames.data",
        ];
        each_overwritten(&names, |bytes| {
            if exercise(bytes, None) {
                explore(bytes, options(None), CODE_TOUR);
            }
        });
    }

    #[test]
    fn a_binary_survives_being_overwritten() {
        let names = [
            "binaries/x86/till",
            "binaries/arm/till",
            "binaries/stripped/till.mini",
            "binaries/arm/kallsyms",
        ];
        each_overwritten(&names, exercise_binary);
    }
}
