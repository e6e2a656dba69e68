//! The top row: a label for each tab and each view.

use std::ops::Range;

use super::App;
use super::explorer::Pane;
use crate::text::width::{cut_start, head, width};

/// Tabs are cut to this many cells before the views' labels give way, and to the second before tabs are left out.
const GOOD_TITLE: usize = 16;
const LEAST_TITLE: usize = 10;

/// What a label stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Tab(usize),
    Pane(Pane),
    /// Tabs that do not fit.
    More,
}

impl App {
    /// Each label with its columns and its text.
    pub fn labels(&self) -> Vec<(Label, Range<usize>, String)> {
        let columns = usize::from(self.size.0);
        let cells = |labels: &[(Label, String)]| labels.iter().map(|(_, text)| width(text)).sum::<usize>();
        let wanted = |limit| self.tabs.iter().map(|tab| width(&tab.title).min(limit) + 2).sum::<usize>() + 1;
        let panes = match self.explorer().filter(|_| columns >= 40).map(|explorer| explorer.pane) {
            None => Vec::new(),
            Some(current) => {
                let all = |text: &dyn Fn(usize, Pane) -> String| {
                    (1..)
                        .zip(Pane::ALL)
                        .map(|(key, pane)| (Label::Pane(pane), text(key, pane)))
                        .collect::<Vec<_>>()
                };
                let numbered = all(&|key, pane| format!(" {key} {} ", pane.title()));
                let named = all(&|_, pane| format!(" {} ", pane.title()));
                let brief = all(&|key, pane| {
                    if pane == current { format!(" {key} {} ", pane.title()) } else { format!(" {key} ") }
                });
                let mut forms = [(numbered, 2 * GOOD_TITLE), (named, GOOD_TITLE)].into_iter();
                forms
                    .find(|(form, limit)| cells(form) + wanted(*limit) <= columns)
                    .map_or(brief, |(form, _)| form)
            }
        };
        let panes_start = columns.saturating_sub(cells(&panes));
        lay(self.tab_labels(panes_start.saturating_sub(1)), 0).chain(lay(panes, panes_start)).collect()
    }

    fn tab_labels(&self, room: usize) -> Vec<(Label, String)> {
        let cells = |tabs: Range<usize>, limit: usize| {
            self.tabs[tabs].iter().map(|tab| width(&tab.title).min(limit) + 2).sum::<usize>()
        };
        let fit_all = cells(0..self.tabs.len(), LEAST_TITLE) <= room;
        let count = if fit_all {
            self.tabs.len()
        } else {
            (room.saturating_sub(4) / (LEAST_TITLE + 2)).clamp(1, self.tabs.len())
        };
        let first = (self.current + 1).saturating_sub(count.max(1));
        let more = Some(self.tabs.len() - count)
            .filter(|&hidden| hidden > 0)
            .map(|hidden| (Label::More, format!(" +{hidden}")));
        let room = room.saturating_sub(more.as_ref().map_or(0, |(_, text)| text.len()));
        let limit = (1..=room).rev().find(|&limit| cells(first..first + count, limit) <= room).unwrap_or(1);
        let tabs = (first..first + count)
            .map(|at| (Label::Tab(at), format!(" {} ", cut_middle(&self.tabs[at].title, limit))));
        tabs.chain(more).collect()
    }
}

fn lay(labels: Vec<(Label, String)>, start: usize) -> impl Iterator<Item = (Label, Range<usize>, String)> {
    labels.into_iter().scan(start, |x, (label, text)| {
        *x += width(&text);
        Some((label, *x - width(&text)..*x, text))
    })
}

/// File names differ at either end: `old/cpu.txt`, `massif.out.4242`.
fn cut_middle(title: &str, cells: usize) -> String {
    let start = head(title, if width(title) <= cells { cells } else { cells / 2 });
    format!("{start}{}", cut_start(&title[start.len()..], cells - width(start)))
}
