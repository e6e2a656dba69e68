//! Takes the result of each job to whoever asked for it.

use std::sync::Arc;

use super::{
    Action, App, Command, Commands, Content, Done, Effect, Explorer, Live, Menu, OpenError, Opened, Order,
    Output, Overlay, Pager, Rebuilt, Save, TabId, Task, warn,
};
use crate::analysis::{Answer, NodeId};
use crate::load::{Generation, LoadError, Status};
use crate::model::Profile;

impl App {
    pub(super) fn finish(&mut self, done: Done) {
        let Some(job) = self.jobs.end(&done) else {
            return self.effects.push(Effect::Discard(Box::new(done)));
        };
        let commands = match done.result {
            Some(Ok(output)) => self.receive(job.tab, *output),
            Some(Err(cause)) if job.task == Task::Load => {
                let file = self.tabs.get_mut(job.tab).map(|tab| tab.source().name()).unwrap_or_default();
                self.fail_load(job.tab, LoadError { file, cause }.into())
            }
            Some(Err(cause)) if matches!(job.task, Task::Follow | Task::Refresh) => {
                self.receive(job.tab, Output::Generation(Err(LoadError { file: String::new(), cause })))
            }
            Some(Err(bug)) => {
                if let Some(explorer) = self.tabs.explorer_mut(job.tab) {
                    explorer.abandon();
                }
                warn(bug.to_string())
            }
            None => return,
        };
        self.run_in(job.tab, commands);
    }

    fn receive(&mut self, tab: Option<TabId>, output: Output) -> Commands {
        let layout = self.scene().layout;
        let is_current = tab == self.tabs.current_id();
        let may_open = is_current && self.overlay.is_none();
        match output {
            Output::Loaded(Ok(Opened { answer, zoom, live })) => {
                let mut commands = self.show_loaded(tab, answer, live);
                if zoom != NodeId::ROOT {
                    let orders = [Order::Select(zoom), Order::Locate(None), Order::ActInTree(Action::Zoom)];
                    commands.extend(orders.map(Command::Explore));
                }
                commands
            }
            Output::Loaded(Err(error)) | Output::Reloaded(Err(error)) => self.fail_load(tab, error),
            Output::Reloaded(Ok(reloaded)) => {
                // A menu lists the metrics, threads or snapshots of the old profile.
                self.overlay.take_if(|overlay| is_current && matches!(overlay, Overlay::Menu(_)));
                self.run_in(tab, reloaded.notice());
                self.refresh_comparisons(tab, &reloaded.rebuilt.answer.profile);
                self.install(tab, reloaded.rebuilt)
            }
            Output::Generation(generation) => self.receive_generation(tab, generation),
            Output::Refreshed(refreshed) => self.refresh(tab, refreshed),
            Output::Answered(rebuilt) => self.install(tab, rebuilt),
            Output::Explorer(outcome) => {
                self.tabs.explorer_mut(tab).map(|open| open.receive(outcome, is_current)).unwrap_or_default()
            }
            Output::Matches(matches) => match (&mut self.overlay, self.tabs.explorer()) {
                (Some(Overlay::Search(search)), Some(explorer)) => search.receive(matches, explorer.answer()),
                _ => Commands::new(),
            },
            Output::Source(listing) => listing.show(may_open, &layout),
            Output::MachineCode(code) if code.is_followed() => {
                code.show(is_current && matches!(self.overlay, Some(Overlay::MachineCode(_))), &layout)
            }
            Output::MachineCode(code) => code.show(may_open, &layout),
            Output::Information(entries) if may_open => Pager::open("Information", entries),
            Output::Information(_) => Commands::new(),
            Output::Files(items) => {
                if let Some(Overlay::Menu(menu)) = &mut self.overlay {
                    menu.receive_files(items);
                }
                Commands::new()
            }
            Output::Written(result) => Save::report(result),
        }
    }

    fn receive_generation(
        &mut self,
        id: Option<TabId>,
        generation: Result<Generation, LoadError>,
    ) -> Commands {
        let is_current = id == self.tabs.current_id();
        let Some(tab) = self.tabs.get_mut(id) else { return Commands::new() };
        tab.receive(generation);
        if tab.explorer().is_some() {
            return Commands::new();
        }
        self.jobs.cancel(|running| running.tab == id);
        self.overlay.take_if(|_| is_current);
        Vec::from_iter(self.tabs.errors().map(|errors| Command::Effect(Effect::Fail(errors))))
    }

    /// Shows another answer, and drops all work on the one before.
    fn install(&mut self, tab: Option<TabId>, rebuilt: Rebuilt) -> Commands {
        let survives = |task| matches!(task, Task::Load | Task::Follow | Task::Describe | Task::Export);
        self.jobs.cancel(|running| running.tab == tab && !survives(running.task));
        let rows = self.scene().layout.rows.height.into();
        let is_current = tab == self.tabs.current_id();
        let Some(explorer) = self.tabs.explorer_mut(tab) else { return Commands::new() };
        self.effects.push(Effect::Discard(explorer.install(rebuilt, rows)));
        self.colours.assign(explorer.answer());
        match &mut self.overlay {
            Some(Overlay::Search(search)) if is_current => search.restart(explorer.answer()),
            _ => Commands::new(),
        }
    }

    fn show_loaded(&mut self, tab: Option<TabId>, answer: Answer, live: Option<(u64, Status)>) -> Commands {
        let Some(tab) = self.tabs.get_mut(tab) else { return Commands::new() };
        self.is_starting = false;
        self.colours.assign(&answer);
        tab.live = tab.feed().zip(live).map(|(feed, generation)| Live::new(feed, generation));
        tab.content = Content::Open(Box::new(Explorer::new(answer, self.size, tab.live.is_some())));
        let Some(path) = tab.path() else { return Commands::new() };
        self.recent.retain(|known| *known != path);
        self.recent.insert(0, path.clone());
        vec![Command::Effect(Effect::Remember(path))]
    }

    fn fail_load(&mut self, tab: Option<TabId>, error: OpenError) -> Commands {
        let is_current = tab == self.tabs.current_id();
        match self.tabs.get_mut(tab) {
            Some(tab) if let Some(listed) = error.listed_profiles().filter(|_| tab.explorer().is_none()) => {
                let menu = Menu::profiles(listed, tab.feed().is_some());
                tab.content = Content::Failed(error);
                self.is_starting = false;
                return if is_current && self.overlay.is_none() { menu } else { Commands::new() };
            }
            Some(tab) if tab.explorer().is_none() => tab.content = Content::Failed(error),
            _ => return warn(format!("not reloaded: {error}")),
        }
        let errors = self.tabs.errors().filter(|_| self.is_starting);
        Vec::from_iter(errors.map(|errors| Command::Effect(Effect::Fail(errors))))
    }

    /// Gives a profile that was read again to the tabs that compare with it.
    fn refresh_comparisons(&mut self, reloaded: Option<TabId>, fresh: &Arc<Profile>) {
        let Some(stale) = self.tabs.explorer_mut(reloaded).map(|open| Arc::clone(open.profile())) else {
            return;
        };
        let others =
            Vec::from_iter(self.tabs.all().iter().map(|tab| Some(tab.id)).filter(|&tab| tab != reloaded));
        for tab in others {
            self.run_in(tab, Order::Rebase { stale: Arc::clone(&stale), fresh: Arc::clone(fresh) }.into());
        }
    }
}
