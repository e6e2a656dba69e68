//! Puts arbitrary bytes through all that a file can reach. The fuzzer and the seeded tests share this.

use std::io::{self, Cursor, Write};
use std::sync::Arc;

use strum::VariantArray;

use crate::analysis::{Answer, Baseline, Grouping, NodeId, Query, SortKey, Transform, Zoom};
use crate::app::{App, Effect, Event, Opening, Settings};
use crate::formats::{Options, read};
use crate::input::Input;
use crate::load::Source;
use crate::model::{MetricId, Origin, Profile};
use crate::report::export::{Export, Target};
use crate::report::{self, Report, Style};
use crate::ui::{Background, Depth, Theme, draw};
use crate::work::Progress;

/// Through every view, with a move and a copy in each, and the details and the information.
const TOUR: &str = "1 H V W Esc 2 j V 3 j V 4 j V 5 l V i I";

/// Reads `bytes` as `format`, or as whatever they are detected to be, then reports on it, exports it and draws it. Returns
/// whether they opened.
///
/// # Panics
///
/// On a bug, which is the point: a message with a control character in it counts as one.
pub fn exercise(bytes: &[u8], format: Option<&str>) -> bool {
    let Ok(input) = Input::from_reader(Cursor::new(bytes.to_vec()), Arc::default()) else { return false };
    let options = Options { format: format.map(str::to_owned), runs_no_tools: true, ..Options::default() };
    match read(input, &options) {
        // Questions take far longer than parsing, which is where the fuzzer's time is best spent.
        Ok(_) if cfg!(fuzzing) && !bytes.len().is_multiple_of(11) => {}
        Ok(profile) => {
            question(&Arc::new(profile), bytes.len());
            explore(bytes, options);
        }
        Err(error) => {
            assert_is_text(&error.message());
            return false;
        }
    }
    true
}

/// Opens the file in the explorer, and draws the screen after each key of the tour.
fn explore(bytes: &[u8], options: Options) {
    let mut file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("it has room");
    let source = Source { origins: vec![Origin::File(file.path().into())], options };
    let opening = Opening { source, ..Opening::default() };
    let mut app = App::new(Settings::default(), (160, 24), vec![opening], Vec::new());
    let theme = Theme::new(Depth::Ansi256, Background::Dark, false);
    for key in TOUR.split(' ').flat_map(str::parse).map(Event::Key).chain([Event::Tick]) {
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
    let baseline = Baseline { profile: Arc::clone(profile), origins, snapshot, normalize: true };
    let varied = Query {
        metric: MetricId::at(variety % profile.metrics.len()),
        direction: plain.direction.inverted(),
        grouping: Grouping::VARIANTS[variety / 2 % 4],
        transforms: Vec::from_iter(variety.is_multiple_of(3).then_some(Transform::CollapseRecursion)),
        split_threads: variety.is_multiple_of(5),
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
    use crate::formats::testing::{Dice, fixtures_of};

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

    #[test]
    fn every_fixture_survives_mutation() {
        let splices: Vec<&[u8]> = SPLICES.split(|&byte| byte == b'|').collect();
        each_fixture(|format, bytes, dice| {
            for round in 0..MUTATIONS {
                let mut bytes = bytes.to_vec();
                for _ in 0..=dice.below(4) {
                    let at = dice.below(bytes.len());
                    let end = bytes.len().min(at + dice.below(6));
                    bytes.splice(at..end, splices[dice.below(splices.len())].iter().copied());
                }
                exercise(&bytes, (round % 2 == 0).then_some(format));
            }
        });
    }
}
