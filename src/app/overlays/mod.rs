//! What covers a view and takes its keys. Each overlay owns its state, and says what it wants done.

mod help;
mod machine_code;
mod menu;
mod pager;
mod save;
mod search;
mod source;

pub use help::{Help, HelpPage};
pub use machine_code::MachineCode;
pub use menu::{Item, Menu, expand_home};
pub use pager::{Pager, wrap_entries};
pub use save::{Payload, Save};
pub use search::Search;
pub use source::SourceListing;

use super::{Action, Click, Commands, Explorer, Key, Layout, Tabs};

/// How many characters Left and Right scroll a listing of code.
const SIDEWAYS: usize = 8;

pub enum Overlay {
    Search(Search),
    Menu(Menu),
    Help(Help),
    Pager(Pager),
    Source(SourceListing),
    MachineCode(MachineCode),
    Save(Save),
}

impl Overlay {
    /// Whether a letter is typed here, and does not stand for its action.
    pub fn takes_text(&self) -> bool {
        match self {
            Overlay::Search(_) | Overlay::Menu(_) | Overlay::Save(_) => true,
            Overlay::Help(_) | Overlay::Pager(_) | Overlay::Source(_) | Overlay::MachineCode(_) => false,
        }
    }

    /// Takes a key, with the action that it is bound to.
    pub fn press(&mut self, key: Key, action: Option<Action>, tabs: &Tabs, layout: &Layout) -> Commands {
        let answer = tabs.explorer().map(Explorer::answer);
        let commands = match self {
            Overlay::Search(search) => answer.map(|answer| search.press(key, answer)),
            Overlay::Menu(menu) => Some(menu.press(key)),
            Overlay::Help(help) => action.map(|action| help.act(action, layout)),
            Overlay::Pager(pager) => action.map(|action| pager.act(action, layout)),
            Overlay::Source(source) => action.map(|action| source.act(action, layout)),
            Overlay::MachineCode(code) => action.map(|action| code.act(action, layout)),
            Overlay::Save(save) => tabs.explorer().map(|explorer| save.press(key, explorer)),
        };
        commands.unwrap_or_default()
    }

    pub(super) fn click(&mut self, click: Click, layout: &Layout) -> Commands {
        match self {
            Overlay::Menu(menu) => menu.click(click, layout),
            Overlay::Search(_)
            | Overlay::Pager(_)
            | Overlay::Source(_)
            | Overlay::MachineCode(_)
            | Overlay::Help(_)
            | Overlay::Save(_) => Commands::new(),
        }
    }

    /// Brings the cursor into sight.
    pub(super) fn settle(&mut self, layout: &Layout) {
        match self {
            Overlay::Search(search) => search.settle(layout),
            Overlay::Menu(menu) => menu.settle(layout),
            Overlay::Pager(pager) => pager.settle(layout),
            Overlay::Source(source) => source.settle(layout),
            Overlay::MachineCode(code) => code.settle(layout),
            Overlay::Help(_) | Overlay::Save(_) => {}
        }
    }
}
