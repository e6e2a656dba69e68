//! Takes each event to whoever handles it, and carries out the commands that come back.

use std::path::PathBuf;
use std::sync::Arc;

use super::{
    Action, App, Click, Command, Commands, Effect, Help, Key, Label, Menu, Mouse, Opening, Order, Overlay,
    Save, TabId, Task, dispatch, labels, tell, warn,
};
use crate::analysis::Request;
use crate::formats::Options;
use crate::load::Source;
use crate::model::Origin;

const WHEEL_ROWS: usize = 3;

impl App {
    pub(super) fn key(&mut self, key: Key) {
        let action = self.settings.keys.action(key);
        let is_typing = self.overlay.as_ref().is_some_and(Overlay::takes_text);
        let is_text = is_typing && !matches!(key, Key::Ctrl(_));
        match action {
            _ if key == Key::Ctrl('c') => self.effects.push(Effect::Quit),
            Some(action @ (Action::Suspend | Action::Redraw)) if !is_text => self.act(action),
            _ => self.press(key, action),
        }
    }

    fn press(&mut self, key: Key, action: Option<Action>) {
        let layout = self.scene().layout;
        let commands = match &mut self.overlay {
            Some(overlay) => overlay.press(key, action, &self.tabs, &layout),
            None => Vec::from_iter(action.map(Command::Act)),
        };
        self.run(commands);
    }

    pub(super) fn mouse(&mut self, mouse: Mouse) {
        let rows = if self.overlay.as_ref().is_some_and(Overlay::takes_text) { 1 } else { WHEEL_ROWS };
        match mouse {
            Mouse::WheelUp => (0..rows).for_each(|_| self.press(Key::Up, Some(Action::Up))),
            Mouse::WheelDown => (0..rows).for_each(|_| self.press(Key::Down, Some(Action::Down))),
            Mouse::Click(click) => self.click(click),
        }
    }

    fn click(&mut self, click: Click) {
        let layout = self.scene().layout;
        let commands = match (&mut self.overlay, click.within(layout.tabs)) {
            (Some(overlay), _) => overlay.click(click, &layout),
            (None, None) => Order::Click(click).into(),
            (None, Some((column, _))) => {
                let mut labels = labels(&self.tabs, layout.tabs.width.into()).into_iter();
                match labels.find(|(_, columns, _)| columns.contains(&column)) {
                    Some((Label::Tab(tab), ..)) => return self.tabs.select(tab),
                    Some((Label::View(view), ..)) => Order::Show(view).into(),
                    Some((Label::More, ..)) => return self.tabs.step(1),
                    None => return,
                }
            }
        };
        self.run(commands);
    }

    /// Does the actions that concern the program or its tabs. [`dispatch`] has those that concern a profile.
    fn act(&mut self, action: Action) {
        let is_writing = self.jobs.all().iter().any(|running| running.task == Task::Export);
        let commands = match action {
            Action::Suspend => return self.effects.push(Effect::Suspend),
            Action::Redraw => return self.effects.push(Effect::Redraw),
            Action::Quit if is_writing => {
                warn("a file is still being written; wait, or quit anyway with Ctrl-c")
            }
            Action::Quit => return self.effects.push(Effect::Quit),
            Action::Help => Help::open(&self.settings.keys, self.tabs.explorer()),
            Action::Palette => Menu::palette(&self.settings.keys),
            Action::Open => Menu::picker(&self.recent),
            Action::Close => return self.close_tab(),
            Action::Reload => {
                let rows = self.scene().layout.rows.height.into();
                self.tabs.get_mut(self.tabs.current_id()).map(|tab| tab.reload(rows)).unwrap_or_default()
            }
            Action::NextTab => return self.tabs.step(1),
            Action::PreviousTab => return self.tabs.step(-1),
            Action::WholeNames => return self.settings.whole_names ^= self.tabs.explorer().is_some(),
            Action::Mouse => {
                self.settings.mouse ^= true;
                let off = "the mouse is off, and the terminal selects text";
                tell(if self.settings.mouse { "the mouse is on" } else { off })
            }
            Action::Pause => self.toggle_pause(),
            Action::Live => Menu::live(self.tabs.current(), &self.settings.keys),
            Action::Back if let Some(commands) = self.stop_waiting() => commands,
            Action::Back if self.cancel_jobs() => tell("cancelled"),
            _ => dispatch::commands(action, &self.tabs, &self.settings, &self.scene().layout)
                .unwrap_or_default(),
        };
        self.run(commands);
    }

    /// Esc stops what an open tab is computing. Returns whether there was anything.
    fn cancel_jobs(&mut self) -> bool {
        let tab = self.tabs.current_id();
        let is_optional = |task| !matches!(task, Task::View(_) | Task::Search | Task::Follow | Task::Refresh);
        let Some(explorer) = self.tabs.explorer_mut(tab) else { return false };
        let was_busy = self.jobs.cancel(|running| running.tab == tab && is_optional(running.task));
        if was_busy {
            explorer.abandon();
        }
        was_busy
    }

    pub(super) fn run(&mut self, commands: Commands) {
        self.run_in(self.tabs.current_id(), commands);
    }

    pub(super) fn run_in(&mut self, tab: Option<TabId>, commands: Commands) {
        for command in commands {
            match command {
                Command::Tell(text) => self.say(&text, false),
                Command::Warn(text) => self.say(&text, true),
                Command::Act(action) => self.act(action),
                Command::Explore(order) => {
                    let layout = self.scene().layout;
                    let commands = self.tabs.explorer_mut(tab).map(|explorer| explorer.obey(order, &layout));
                    self.run_in(tab, commands.unwrap_or_default());
                }
                Command::Start(work) => self.effects.push(Effect::Run(self.jobs.start(tab, work))),
                Command::Open(overlay) => self.overlay = Some(overlay),
                Command::CloseOverlay => {
                    self.overlay = None;
                    self.jobs.cancel(|running| running.task == Task::Search);
                }
                Command::Save(payload) => {
                    let save = self.tabs.current().map(|tab| Save::new(payload, tab, self.tabs.inputs()));
                    self.overlay = save.map(Overlay::Save);
                }
                Command::OpenFile(path) => self.open_file(path),
                Command::Reopen(origin, follows) => {
                    let commands = self.tabs.get_mut(tab).map(|tab| tab.reopen(origin, follows));
                    self.tabs.retitle();
                    self.run_in(tab, commands.unwrap_or_default());
                }
                Command::StopRecording => {
                    if let Some(recorder) = self.tabs.current().and_then(|tab| tab.feed()?.recorder()) {
                        recorder.interrupt();
                    }
                }
                Command::Effect(effect) => self.effects.push(effect),
            }
        }
    }

    /// Brings each cursor into sight, and asks for whatever the current view lacks.
    pub(super) fn settle(&mut self) {
        let layout = self.scene().layout;
        let tab = self.tabs.current_id();
        if let Some(overlay) = &mut self.overlay {
            overlay.settle(&layout);
        }
        let mut needs = self.tabs.explorer_mut(tab).map(|open| open.settle(&layout)).unwrap_or_default();
        needs.retain(|work| self.jobs.awaited(tab).all(|running| running.task != work.task));
        self.run(needs.into_iter().map(Command::Start).collect());
        self.follow();
    }

    /// Opens a profile in a new tab, and makes that the current one.
    pub(super) fn open(&mut self, opening: Opening) {
        let commands = self.tabs.add(opening);
        self.run(commands);
    }

    fn open_file(&mut self, path: PathBuf) {
        self.is_starting = false;
        let options = Options { binaries: self.settings.binaries.clone(), ..Options::default() };
        let source = Source { origins: vec![Origin::File(path)], options };
        let request = Request { library: Arc::clone(&self.settings.library), ..Request::default() };
        self.open(Opening { source, request, ..Opening::default() });
    }

    fn close_tab(&mut self) {
        self.is_starting = false;
        if let Some(tab) = self.tabs.close() {
            self.jobs.cancel(|running| running.tab == Some(tab.id));
            if let Some(feed) = tab.feed() {
                feed.close();
            }
            self.effects.push(Effect::Discard(Box::new(tab)));
        }
        if self.tabs.all().is_empty() {
            self.act(Action::Open);
        }
    }
}
