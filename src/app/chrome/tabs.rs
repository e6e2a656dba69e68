//! The top row: a label for each tab and each view.

use std::ops::Range;

use strum::VariantArray;

use crate::app::Tabs;
use crate::app::views::ViewKind;
use crate::text::width::{cut_middle, width};

/// Tabs are cut to this many cells before the views' labels give way, and to the second before tabs are left out.
const GOOD_TITLE: usize = 16;
const LEAST_TITLE: usize = 10;

/// What a label stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Tab(usize),
    View(ViewKind),
    /// Tabs that do not fit.
    More,
}

/// Each label with its columns and its text.
pub fn labels(tabs: &Tabs, columns: usize) -> Vec<(Label, Range<usize>, String)> {
    let titles: Vec<&str> = tabs.all().iter().map(|tab| tab.title.as_str()).collect();
    let current = tabs.explorer().filter(|_| columns >= 40).map(|explorer| explorer.views().current());
    let views = current.map(|current| view_labels(current, &titles, columns)).unwrap_or_default();
    let views_start = columns.saturating_sub(cells(&views));
    let tabs = tab_labels(&titles, tabs.position(), views_start.saturating_sub(1));
    lay(tabs, 0).chain(lay(views, views_start)).collect()
}

/// The longest form that leaves the tabs enough room: ` 1 Tree `, ` Tree `, or ` 1 ` for all but the current view.
fn view_labels(current: ViewKind, titles: &[&str], columns: usize) -> Vec<(Label, String)> {
    let all = |text: &dyn Fn(usize, ViewKind) -> String| -> Vec<_> {
        (1..).zip(ViewKind::VARIANTS).map(|(key, &view)| (Label::View(view), text(key, view))).collect()
    };
    let numbered = |key, view| format!(" {key} {view} ");
    let forms = [(all(&numbered), 2 * GOOD_TITLE), (all(&|_, view| format!(" {view} ")), GOOD_TITLE)];
    match forms.into_iter().find(|(form, limit)| cells(form) + title_cells(titles, *limit) < columns) {
        Some((form, _)) => form,
        None => all(&|key, view| if view == current { numbered(key, view) } else { format!(" {key} ") }),
    }
}

fn tab_labels(titles: &[&str], current: usize, room: usize) -> Vec<(Label, String)> {
    let count = match title_cells(titles, LEAST_TITLE) <= room {
        true => titles.len(),
        false => (room.saturating_sub(4) / (LEAST_TITLE + 2)).clamp(1, titles.len()),
    };
    let first = (current + 1).saturating_sub(count.max(1));
    let more = (count < titles.len()).then(|| (Label::More, format!(" +{}", titles.len() - count)));
    let room = room.saturating_sub(cells(more.as_slice()));
    let shown = &titles[first..first + count];
    let limit = (1..=room).rev().find(|&limit| title_cells(shown, limit) <= room).unwrap_or(1);
    let texts = shown.iter().map(|title| format!(" {} ", cut_middle(title, limit)));
    (first..).map(Label::Tab).zip(texts).chain(more).collect()
}

fn cells(labels: &[(Label, String)]) -> usize {
    labels.iter().map(|(_, text)| width(text)).sum()
}

/// The cells that the tabs take if each title is cut to `limit`.
fn title_cells(titles: &[&str], limit: usize) -> usize {
    titles.iter().map(|title| width(title).min(limit) + 2).sum()
}

fn lay(labels: Vec<(Label, String)>, start: usize) -> impl Iterator<Item = (Label, Range<usize>, String)> {
    labels.into_iter().scan(start, |x, (label, text)| {
        *x += width(&text);
        Some((label, *x - width(&text)..*x, text))
    })
}
