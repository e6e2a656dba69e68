//! The explorer's state, and how events change it. Nothing here knows of a terminal: [`App::update`] takes an
//! [`Event`], and [`App::take_effects`] says what the outside world should do.

mod action;
mod callers;
mod choices;
mod colours;
mod describe;
mod dispatch;
mod explorer;
mod filters;
mod functions;
mod icicle;
mod job;
mod key;
mod labels;
mod layout;
mod list;
mod menu;
mod mouse;
mod outline;
mod pager;
mod picker;
mod place;
mod queries;
mod save;
mod search;
mod source;
mod source_files;
mod tab;
mod timeline;
mod tree_view;

use std::path::PathBuf;
use std::sync::Arc;

pub use action::{Action, BINDINGS, Keymap};
pub use callers::{Centre, SIDES};
pub use colours::HUES;
pub use describe::{change, place};
pub use explorer::{Explorer, Pane};
pub use functions::Listing;
pub use icicle::Block;
pub use job::{Done, Job, Task};
pub use key::Key;
pub use labels::Label;
pub use layout::{Area, Layout, MAX_TRIED};
pub use menu::{Menu, MenuKind};
pub use mouse::Mouse;
pub use pager::{Pager, wrap_entries};
pub use picker::expand_home;
pub use search::Search;
pub use source::Source;
pub use source_files::SourcePaths;
pub use tab::{Content, Recipe, Refusal, Tab};
pub use timeline::{column_start, snapshot_columns, time_bounds};
pub use tree_view::TreeView;

use crate::analysis::Library;
use crate::text::escape::visible;

pub enum Event {
    Key(Key),
    Mouse(Mouse),
    Resize(u16, u16),
    Done(Done),
    /// A tenth of a second has passed while jobs are running.
    Tick,
    /// Something that the runtime was asked to do went wrong.
    Trouble(String),
}

pub enum Effect {
    Run(Job),
    /// Free this on another thread.
    Discard(Box<dyn Send>),
    Copy(String),
    Edit {
        path: PathBuf,
        line: usize,
    },
    /// Add this to the recent files.
    Remember(PathBuf),
    Redraw,
    Suspend,
    Quit,
    /// None of the files on the command line could be shown.
    Fail(Vec<Refusal>),
}

/// What has the keys.
#[derive(Debug, Default)]
pub enum Mode {
    #[default]
    Browse,
    Search(Search),
    Menu(Menu),
    Pager(Pager),
    Source(Source),
    Save(save::Save),
}

/// What the configuration and the flags decide.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub keys: Keymap,
    pub library: Arc<Library>,
    pub sources: SourcePaths,
    /// Gives names to files that are opened later.
    pub binary: Option<PathBuf>,
    pub mouse: bool,
}

/// A message that stays until the next key.
#[derive(Debug)]
pub struct Notice {
    pub text: String,
    pub is_warning: bool,
}

#[derive(Default)]
pub struct App {
    pub settings: Settings,
    /// Columns and rows.
    pub size: (u16, u16),
    pub tabs: Vec<Tab>,
    pub current: usize,
    pub mode: Mode,
    pub notice: Option<Notice>,
    pub whole_names: bool,
    pub colours: colours::Colours,
    /// Most recent first.
    pub recent: Vec<PathBuf>,
    running: Vec<job::Running>,
    effects: Vec<Effect>,
    /// Only the command line's files have been tried, and none has opened.
    is_starting: bool,
    last_id: u64,
}

impl App {
    /// Starts to load each profile in a tab of its own; with none, opens the file picker.
    pub fn new(settings: Settings, size: (u16, u16), recipes: Vec<Recipe>, recent: Vec<PathBuf>) -> App {
        let mut app = App { settings, size, recent, is_starting: true, ..App::default() };
        recipes.into_iter().for_each(|recipe| app.open(recipe));
        app.current = 0;
        if app.tabs.is_empty() {
            app.open_picker();
        }
        app
    }

    pub fn update(&mut self, event: Event) {
        if matches!(event, Event::Key(_) | Event::Mouse(_)) {
            self.notice = None;
        }
        match event {
            Event::Key(key) => self.key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Resize(columns, rows) => self.size = (columns, rows),
            Event::Done(done) => self.finish(done),
            Event::Tick => self.running.iter_mut().for_each(|running| running.age += 1),
            Event::Trouble(message) => self.warn(message),
        }
        self.settle();
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Whether any job is running, in any tab.
    pub fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    /// Whether the current tab's jobs are likely to be done before anyone could notice them.
    pub fn expects_quick_jobs(&self) -> bool {
        const SMALL: usize = 200_000;
        self.explorer().is_none_or(|explorer| {
            explorer.profile().stacks.count() + explorer.profile().samples.count() < SMALL
        })
    }

    /// Tells every job to stop.
    pub fn stop(&mut self) {
        self.cancel_where(|_| true);
    }

    pub fn explorer(&self) -> Option<&Explorer> {
        self.tabs.get(self.current)?.explorer()
    }

    fn explorer_mut(&mut self) -> Option<&mut Explorer> {
        self.explorer_at(self.current)
    }

    fn explorer_at(&mut self, tab: usize) -> Option<&mut Explorer> {
        if let Content::Open(explorer) = &mut self.tabs.get_mut(tab)?.content { Some(explorer) } else { None }
    }

    fn key(&mut self, key: Key) {
        let action = self.settings.keys.action(key);
        match (&self.mode, action) {
            _ if key == Key::Ctrl('c') => self.effects.push(Effect::Quit),
            (_, Some(action @ (Action::Suspend | Action::Redraw))) if matches!(key, Key::Ctrl(_)) => {
                self.act(action)
            }
            (Mode::Search(_), _) => self.search_key(key),
            (Mode::Menu(_), _) => self.menu_key(key),
            (Mode::Save(_), _) => self.save_key(key),
            (_, Some(action)) => self.act(action),
            (_, None) => {}
        }
    }

    /// Brings each cursor into sight, and asks for whatever the current view lacks.
    fn settle(&mut self) {
        let layout = self.layout();
        let source_rows = layout.source_rows(&self.mode);
        match &mut self.mode {
            Mode::Search(search) => {
                search.list.settle(search.matches.hits.len(), layout.matches.height.into())
            }
            Mode::Menu(menu) => menu.list.settle(menu.shown.len(), layout.menu(menu).1.height.into()),
            Mode::Pager(pager) => {
                pager.settle(layout.overlay.width.saturating_sub(2).into(), layout.overlay.height.into())
            }
            Mode::Source(source) => source.list.settle(source.files[source.current].row_count(), source_rows),
            Mode::Browse | Mode::Save(_) => {}
        }
        if !self.is_doing(Task::Occurrences) {
            self.find_places(false);
        }
        let Some(explorer) = self.explorer_mut() else { return };
        let (tree, rows) = (&explorer.view.tree, layout.tree.height.into());
        match explorer.pane {
            Pane::Tree | Pane::Timeline => explorer.tree.settle(tree, layout.tree.window()),
            Pane::Icicle => {
                explorer.icicle.settle(tree, explorer.tree.outline.root(), explorer.tree.cursor, rows)
            }
            Pane::Functions => self.settle_functions(rows),
            Pane::Callers => self.settle_callers(layout.sides.map(|side| side.window())),
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn tell(&mut self, text: impl AsRef<str>) {
        self.notice = Some(Notice { text: visible(text.as_ref()).into_owned(), is_warning: false });
    }

    fn warn(&mut self, text: impl AsRef<str>) {
        self.notice = Some(Notice { text: visible(text.as_ref()).into_owned(), is_warning: true });
    }
}
