//! Which keys to name in the last row.

use super::Screen;
use crate::app::{Action, Explorer, MenuKind, Mode, Pane};

impl Screen<'_> {
    /// The keys that matter most here, most useful first.
    pub(super) fn hints(&self) -> Vec<(String, &'static str)> {
        use Action::*;
        let fixed = |hints: &[(&str, &'static str)]| {
            hints.iter().map(|&(keys, word)| (keys.to_owned(), word)).collect()
        };
        let mut hints: Vec<(&[Action], &str)> = match (&self.app.mode, self.app.explorer()) {
            (Mode::Menu(menu), _) if menu.kind == MenuKind::Threads => {
                return fixed(&[("Enter", "choose"), ("Space", "tick several"), ("Esc", "cancel")]);
            }
            (Mode::Menu(_), _) => {
                return fixed(&[
                    ("type", "to narrow"),
                    ("↑↓", "move"),
                    ("Enter", "choose"),
                    ("Esc", "cancel"),
                ]);
            }
            (Mode::Pager(_), _) => vec![(&[Down, Up], "scroll"), (&[Toggle], "page"), (&[Back], "close")],
            (Mode::Source(_), _) => vec![
                (&[NextPlace, PreviousPlace], "line with cost"),
                (&[HotPath], "hottest"),
                (&[Edit], "edit"),
                (&[Back], "close"),
            ],
            (_, None) => {
                vec![(&[Open], "open"), (&[Reload], "reload"), (&[Close], "close"), (&[NextTab], "next")]
            }
            (_, Some(explorer)) => view_hints(explorer),
        };
        if let (Mode::Browse, Some(explorer)) = (&self.app.mode, self.app.explorer()) {
            let first: [(bool, (&[Action], &str)); 3] = [
                (explorer.view.query.is_filtered(), (&[Undo], "undo")),
                (!explorer.zooms.is_empty() && explorer.pane != Pane::Callers, (&[Back], "back")),
                (explorer.found.is_some(), (&[NextPlace, PreviousPlace], "next")),
            ];
            first.into_iter().filter(|(applies, _)| *applies).for_each(|(_, hint)| hints.insert(0, hint));
            hints.extend((self.app.tabs.len() > 1).then_some((&[NextTab][..], "profile")));
            hints.push((&[Palette], "actions"));
        }
        let keys = |actions: &[Action]| {
            actions.iter().map(|&action| self.app.settings.keys.hint(action)).collect::<Vec<_>>().join(" ")
        };
        hints.into_iter().map(|(actions, word)| (keys(actions), word)).collect()
    }
}

fn view_hints(explorer: &Explorer) -> Vec<(&'static [Action], &'static str)> {
    use Action::*;
    let has_snapshots = explorer.profile().timeline.is_some();
    let mut hints: Vec<(&[Action], &str)> = match explorer.pane {
        Pane::Timeline if has_snapshots => {
            vec![
                (&[Left, Right], "snapshot"),
                (&[PreviousSnapshot, NextSnapshot], "tree"),
                (&[Peak], "peak"),
                (&[WhatGrew], "what grew"),
                (&[Toggle], "expand"),
            ]
        }
        Pane::Timeline if explorer.range.anchor.is_some() => {
            vec![(&[Left, Right], "extend"), (&[Zoom], "filter by this range"), (&[Back], "cancel")]
        }
        Pane::Timeline if explorer.has_time_axis() => {
            vec![(&[Left, Right], "move"), (&[Range], "start a range"), (&[Threads], "threads")]
        }
        Pane::Tree if has_snapshots => vec![
            (&[Right], "expand"),
            (&[PreviousSnapshot, NextSnapshot], "snapshot"),
            (&[Search], "search"),
            (&[WhatGrew], "what grew"),
        ],
        Pane::Tree | Pane::Timeline => vec![
            (&[HotPath], "hot path"),
            (&[Search], "search"),
            (&[Zoom], "zoom"),
            (&[Invert], "invert"),
            (&[Focus], "focus"),
        ],
        Pane::Icicle => vec![
            (&[Zoom], "zoom"),
            (&[HotPath], "hot path"),
            (&[Search], "search"),
            (&[Flame], "flame"),
            (&[Invert], "invert"),
        ],
        Pane::Functions => vec![
            (&[Zoom], if explorer.has_callers() { "callers" } else { "in tree" }),
            (&[Sort], "sort"),
            (&[Search], "search"),
        ],
        Pane::Callers => {
            vec![(&[Zoom], "centre"), (&[Back], "back"), (&[Right], "expand"), (&[Search], "search")]
        }
    };
    hints.extend((explorer.profile().metrics.len() > 1).then_some((&[Metric][..], "metric")));
    hints.push((&[Source], "source"));
    hints
}
