//! Which keys to name in the last row.

use itertools::{Itertools, chain};

use crate::app::Action::*;
use crate::app::views::ViewKind;
use crate::app::{Explorer, Found, Hint, Overlay};
use crate::ui::Screen;

/// Help has the rest of a view's hints.
const VIEW_HINTS: usize = 5;

impl Screen<'_> {
    /// The keys that matter most here, most useful first.
    pub fn hints(&self) -> Vec<(String, &'static str)> {
        let hints: Vec<Hint> = match self.app.overlay {
            Some(Overlay::Menu(menu)) => {
                return menu.hints().iter().map(|&(keys, word)| (keys.into(), word)).collect();
            }
            Some(Overlay::Help(_)) => {
                vec![(&[Toggle], "next page"), (&[Back], "close"), (&[Palette], "finds any action by name")]
            }
            Some(Overlay::Pager(_)) => vec![(&[Down, Up], "scroll"), (&[Toggle], "page"), (&[Back], "close")],
            Some(Overlay::Source(_)) => vec![
                (&[NextMatch, PreviousMatch], "line with cost"),
                (&[HotPath], "hottest"),
                (&[Edit], "edit"),
                (&[Back], "close"),
                (&[MachineCode], "machine code"),
            ],
            Some(Overlay::MachineCode(code)) => vec![
                (&[HotPath], "hottest"),
                (&[NextMatch, PreviousMatch], "next hottest"),
                (&[Zoom], "follow"),
                (&[Back], if code.is_followed() { "back" } else { "close" }),
                (&[Source], "source"),
            ],
            // Their prompts take the row.
            Some(Overlay::Search(_) | Overlay::Save(_)) => Vec::new(),
            None if let Some(explorer) = self.app.tabs.explorer() => self.explorer_hints(explorer),
            None => vec![(&[Open], "open"), (&[Reload], "reload"), (&[Close], "close"), (&[NextTab], "next")],
        };
        let key = |&action: &_| self.app.settings.keys.hint(action);
        hints.into_iter().map(|(actions, word)| (actions.iter().map(key).join(" "), word)).collect()
    }

    fn explorer_hints(&self, explorer: &Explorer) -> Vec<Hint> {
        let selects_all = explorer.found().map(Found::is_selected);
        let live = self.app.tabs.current().and_then(|tab| tab.live.as_ref());
        let pause = if live.is_some_and(|live| live.is_paused()) { "resume" } else { "pause" };
        let first: [(bool, Hint); 7] = [
            (live.is_some_and(|live| !live.status().has_ended), (&[Pause], pause)),
            (live.is_some(), (&[Live], "live")),
            (selects_all == Some(true), (&[Focus, Hide, Drop], "act on all")),
            (selects_all == Some(false), (&[NextMatch, PreviousMatch], "next")),
            (selects_all == Some(false), (&[AllMatches], "all")),
            (explorer.is_zoomed() && explorer.views().current() != ViewKind::Callers, (&[Back], "back")),
            (explorer.answer().query.is_filtered(), (&[Undo], "undo")),
        ];
        let last: [(bool, Hint); 5] = [
            (explorer.profile().labels.sets().len() > 2, (&[Labels], "labels")),
            (explorer.profile().metrics.len() > 1, (&[Metric], "metric")),
            (true, (&[Source], "source")),
            (self.app.tabs.all().len() > 1, (&[NextTab], "profile")),
            (true, (&[Palette], "actions")),
        ];
        let of_view = explorer
            .views()
            .view()
            .hints(explorer.answer())
            .into_iter()
            .take(VIEW_HINTS)
            .map(|hint| (true, hint));
        chain!(first, of_view, last).filter_map(|(applies, hint)| applies.then_some(hint)).collect()
    }
}
