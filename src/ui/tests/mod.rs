//! The explorer as its user meets it: keys in, screens out.

mod code;
mod copying;
mod first_screen;
mod limits;
mod manual;
mod random;
mod screens;
mod stories;
mod time;
mod verdicts;

use std::path::Path;

use itertools::Itertools;

use super::{Background, Depth, Theme, draw};
use crate::app::{App, Click, Effect, Event, Explorer, Job, Key, Opening, Settings};
use crate::load::Source;
use crate::model::Origin;

const CPU: Origin = Origin::Embedded("solver-cpu.txt", include_bytes!("../../../assets/demo/solver-cpu.txt"));
const HEAP: Origin =
    Origin::Embedded("indexer.massif", include_bytes!("../../../assets/demo/indexer.massif"));

/// Stands in for the runtime.
#[derive(Default)]
struct User {
    app: App,
    /// Jobs wait here while this is set, as if they were slow.
    is_holding_jobs: bool,
    jobs: Vec<Job>,
    clipboard: String,
    others: Vec<Effect>,
}

fn text(name: &'static str, content: impl Into<String>) -> Origin {
    Origin::Embedded(name, content.into().leak().as_bytes())
}

fn fixture(name: &'static str) -> Origin {
    Origin::Embedded(name, crate::formats::testing::fixture(name).leak())
}

fn file(path: &Path, content: &str) -> Origin {
    std::fs::write(path, content).unwrap();
    Origin::File(path.to_owned())
}

fn rows(buffer: &ratatui::buffer::Buffer) -> Vec<String> {
    let rows = buffer.content.chunks(buffer.area.width.into());
    rows.map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>().trim_end().into()).collect()
}

impl User {
    fn opens(origins: impl IntoIterator<Item = Origin>) -> User {
        User::opens_at((80, 24), origins)
    }

    fn opens_at(size: (u16, u16), origins: impl IntoIterator<Item = Origin>) -> User {
        let sources = origins.into_iter().map(|origin| Source { origins: vec![origin], ..Source::default() });
        let openings = sources.map(|source| Opening { source, ..Opening::default() });
        let app = App::new(Settings::default(), size, openings.collect(), Vec::new());
        let mut user = User { app, ..User::default() };
        user.wait();
        user
    }

    fn send(&mut self, event: Event) {
        self.app.update(event);
        self.wait();
    }

    fn wait(&mut self) {
        loop {
            for effect in self.app.take_effects() {
                match effect {
                    Effect::Run(job) => self.jobs.push(job),
                    Effect::Copy(text) => self.clipboard = text,
                    Effect::Discard(_) | Effect::Remember(_) => {}
                    other => self.others.push(other),
                }
            }
            if self.is_holding_jobs || self.jobs.is_empty() {
                return;
            }
            self.app.update(Event::Done(self.jobs.remove(0).run().or_panic()));
        }
    }

    /// Presses keys by name, separated by spaces. A word that names no key is typed letter by letter.
    fn presses(&mut self, keys: &str) -> &mut User {
        for word in keys.split_whitespace() {
            let keys = word.parse().map_or_else(|_| word.chars().map(Key::Char).collect(), |key| vec![key]);
            keys.into_iter().for_each(|key| self.send(Event::Key(key)));
        }
        self
    }

    fn explorer(&self) -> &Explorer {
        self.app.scene().tabs.explorer().unwrap()
    }

    fn screen(&self) -> String {
        rows(&draw(&self.app, &Theme::new(Depth::TrueColour, Background::Dark, false))).join("\n")
    }

    /// Checks that some row has these words, with any spacing.
    #[track_caller]
    fn sees(&mut self, wanted: &str) -> &mut User {
        assert!(self.has(wanted), "`{wanted}` is not on the screen:\n{}", self.screen());
        self
    }

    #[track_caller]
    fn does_not_see(&mut self, unwanted: &str) -> &mut User {
        assert!(!self.has(unwanted), "`{unwanted}` is on the screen:\n{}", self.screen());
        self
    }

    /// Bars and guides are left out, so that a row reads `50 50.0% parse 20`.
    fn has(&self, wanted: &str) -> bool {
        let plain = self.screen().replace(|c| "█▉▊▋▌▍▎▏│┃├└─▸▾•▶".contains(c), " ");
        plain.lines().any(|row| row.split_whitespace().collect::<Vec<_>>().join(" ").contains(wanted))
    }

    /// Checks which function is selected, and what its total is.
    #[track_caller]
    fn is_on(&mut self, name: &str, total: i64) -> &mut User {
        let symbols = self.explorer().answer().tree.symbols();
        let selected =
            self.explorer().selected().map(|it| (symbols.name(it.function), it.cost.new.total.value()));
        assert_eq!(selected, Some((name, Some(total))), "\n{}", self.screen());
        assert!(self.screen().contains('▶'), "the cursor is out of sight:\n{}", self.screen());
        self
    }
}
