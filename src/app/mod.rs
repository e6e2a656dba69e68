//! The explorer's state, and how events change it. Nothing here knows of a terminal: [`App::update`] takes an
//! [`Event`], and [`App::take_effects`] says what the outside world should do.
//!
//! ```text
//! key ─▶ the open overlay, or dispatch ─▶ Commands ─▶ App carries them out ─▶ Effects, for the runtime
//!                             │               ▲                │
//!                             └─▶ the view ───┴─── Output ◀── a job, on a worker
//! ```

mod chrome;
mod command;
mod dispatch;
mod explorer;
mod follow;
mod jobs;
mod keys;
mod overlays;
mod results;
mod route;
mod tabs;
pub mod views;
mod widgets;

use std::path::PathBuf;
use std::sync::Arc;

use self::command::*;
pub use self::{chrome::*, explorer::*, jobs::*, keys::*, overlays::*, tabs::*, widgets::*};
use crate::analysis::Library;
use crate::annotate::SourcePaths;
use crate::text::escape::visible;

/// A function's [`crate::model::Symbols::key`], which means the same in every view, query and tab.
type FunctionKey = u64;

pub enum Event {
    Key(Key),
    Mouse(Mouse),
    Resize(u16, u16),
    Done(Done),
    /// A tenth of a second has passed while jobs are running.
    Tick,
    /// Something that the runtime was asked to do went wrong.
    Error(String),
}

pub enum Effect {
    Run(Job),
    /// Free this on another thread, so that no key waits for it.
    Discard(Box<dyn Send>),
    Copy(String),
    Edit(PathBuf, usize),
    /// Add this to the recent files.
    Remember(PathBuf),
    Redraw,
    Suspend,
    Quit,
    /// None of the files on the command line could be shown.
    Fail(Vec<OpenError>),
}

/// What the configuration and the flags decide, and keys may change.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub keys: Keymap,
    pub library: Arc<Library>,
    pub sources: SourcePaths,
    /// The paths of `--binary`, with which files that are opened later are symbolized too.
    pub binaries: Vec<PathBuf>,
    pub mouse: bool,
    pub whole_names: bool,
}

/// A message that stays until the next key.
#[derive(Debug)]
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
}

#[derive(Default)]
pub struct App {
    settings: Settings,
    /// Columns and rows.
    size: (u16, u16),
    tabs: Tabs,
    /// An open overlay takes the keys.
    overlay: Option<Overlay>,
    notice: Option<Notice>,
    colours: Colours,
    /// Most recent first.
    recent: Vec<PathBuf>,
    jobs: Jobs,
    effects: Vec<Effect>,
    /// Only the command line's files have been tried, and none has opened.
    is_starting: bool,
    /// A new generation has come since the last key.
    is_refreshing: bool,
}

/// All that there is to draw.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub settings: &'a Settings,
    pub layout: Layout,
    pub tabs: &'a Tabs,
    pub overlay: Option<&'a Overlay>,
    pub notice: Option<&'a Notice>,
    pub colours: &'a Colours,
    pub jobs: &'a Jobs,
}

impl<'a> Scene<'a> {
    /// The jobs that the user is waiting for.
    pub fn awaited(&self) -> impl Iterator<Item = &'a jobs::Running> + use<'a> {
        self.jobs.awaited(self.tabs.current_id())
    }
}

impl App {
    /// Starts to load each profile in a tab of its own; with none, opens the file picker.
    pub fn new(settings: Settings, size: (u16, u16), openings: Vec<Opening>, recent: Vec<PathBuf>) -> App {
        let mut app = App { settings, size, recent, is_starting: true, ..App::default() };
        if openings.is_empty() {
            app.run(Menu::picker(&app.recent));
        }
        openings.into_iter().for_each(|opening| app.open(opening));
        app.tabs.select(0);
        app
    }

    pub fn update(&mut self, event: Event) {
        if matches!(event, Event::Key(_) | Event::Mouse(_)) {
            self.notice = None;
            self.is_refreshing = false;
            if self.overlay.is_none()
                && let Some(explorer) = self.tabs.explorer_mut(self.tabs.current_id())
            {
                explorer.notice_key();
            }
        }
        match event {
            Event::Key(key) => self.key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Resize(columns, rows) => self.size = (columns, rows),
            Event::Done(done) => self.finish(done),
            Event::Tick => self.jobs.tick(),
            Event::Error(message) => self.say(&message, true),
        }
        self.settle();
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn scene(&self) -> Scene<'_> {
        let App { settings, tabs, overlay, notice, colours, jobs, .. } = self;
        let layout = Layout::new(self.size, tabs.explorer());
        Scene { settings, layout, tabs, overlay: overlay.as_ref(), notice: notice.as_ref(), colours, jobs }
    }

    /// Whether the current tab has jobs that are likely to be done before anyone could notice them.
    pub fn expects_quick_jobs(&self) -> bool {
        const SMALL: usize = 200_000;
        let profile = self.tabs.explorer().map(Explorer::profile);
        self.scene().awaited().next().is_some()
            && profile.is_none_or(|profile| profile.stacks.count() + profile.samples.count() < SMALL)
    }

    /// Tells every job to stop.
    pub fn stop(&mut self) {
        self.jobs.cancel(|_| true);
        self.tabs.all().iter().filter_map(Tab::feed).for_each(|feed| feed.close());
    }

    fn say(&mut self, text: &str, is_warning: bool) {
        self.notice = Some(Notice { text: visible(text).into_owned(), is_warning });
    }
}
