//! The last row: a prompt, a notice, or hints.

use ratatui::style::Style;
use ratatui::widgets::{Clear, Widget};

use crate::app::views::ViewKind;
use crate::app::{Action, Carve, Overlay, Scene, Task};
use crate::model::{Shape, offset_in};
use crate::text::units::{counted, grouped};
use crate::text::width::{cut_start, width, wrap};
use crate::ui::overlays::{save, search};
use crate::ui::{PLAIN, Pen, Screen, Theme};

/// A job that is quicker than this many ticks is never mentioned.
const NOTICEABLE: usize = 1;
const SPINNER: [&str; 4] = ["|", "/", "-", "\\"];

impl Screen<'_> {
    pub fn prompt(&mut self) {
        let app = self.app;
        let theme = self.theme;
        let hints = self.hints();
        let has_profile = app.tabs.explorer().is_some();
        let job = app.awaited().find(|job| job.age >= NOTICEABLE && (job.task != Task::Load || has_profile));
        let notice =
            app.notice.filter(|_| !matches!(app.overlay, Some(Overlay::Search(_) | Overlay::Save(_))));
        let style = if notice.is_some_and(|it| it.is_warning) { theme.warning } else { theme.accent };
        let last_line = notice.map(|notice| self.notice_above(&notice.text, style));
        let mut pen = self.pen(self.layout.prompt, 0);
        if let Some(job) = job {
            let cancel = if matches!(job.task, Task::View(_)) { "" } else { "  Esc cancels" };
            let seconds = job.age as f64 / 10.0;
            let text = format!(" {} {} {seconds:.1} s{cancel} ", SPINNER[job.age % 4], job.task.label());
            pen.last(&text, theme.accent);
        }
        match (app.overlay, last_line) {
            (Some(Overlay::Search(open)), _) => search::prompt(&mut pen, open, theme),
            (Some(Overlay::Save(open)), _) => save::prompt(&mut pen, open, theme),
            (_, Some(line)) => _ = pen.skip(1).put_cut(line, style),
            (overlay, None) => {
                match overlay {
                    None => status(&mut pen, app, theme, job.is_none()),
                    Some(_) => _ = pen.skip(1),
                }
                for (keys, word) in hints {
                    if width(&keys) + width(word) + 3 <= pen.room() {
                        pen.put(&keys, PLAIN).skip(1).put(word, theme.dim).skip(2);
                    }
                }
            }
        }
    }

    /// Draws all but the last line of a notice that is too long for one, over the rows above. Returns what is left.
    fn notice_above<'t>(&mut self, text: &'t str, style: Style) -> &'t str {
        let mut area = self.layout.screen;
        let most = usize::from(area.height / 8).max(1);
        let lines = Vec::from_iter(wrap(text, usize::from(area.width).saturating_sub(2).max(1)).take(most));
        let Some((last, earlier)) = lines.split_last().filter(|(_, earlier)| !earlier.is_empty()) else {
            return text;
        };
        let area = area.take_bottom(lines.len() as u16);
        Clear.render(area, self.buffer);
        earlier.iter().enumerate().for_each(|(row, line)| _ = self.pen(area, row).skip(1).put(line, style));
        &text[offset_in(text.as_bytes(), last.as_bytes())..]
    }
}

/// What stands on either side of the hints: the search at the left; warnings, help and quit at the right.
fn status(pen: &mut Pen, app: Scene, theme: &Theme, is_right_free: bool) {
    let key = |action| app.settings.keys.hint(action);
    if is_right_free {
        pen.last(" quit ", theme.dim).last(&key(Action::Quit), PLAIN);
        pen.last(" help  ", theme.dim).last(&key(Action::Help), PLAIN);
        if let Some(count @ 1..) = app.tabs.explorer().map(|explorer| explorer.warning_count()) {
            // A search's status needs the room more.
            let is_tight = pen.room() < 80 && app.tabs.explorer().is_some_and(|open| open.found().is_some());
            let text = if is_tight { format!("!{count}") } else { counted(count, "warning") };
            pen.last(&format!(" {text}  "), theme.warning).last(&key(Action::Information), PLAIN);
        }
    }
    pen.skip(1);
    let Some(explorer) = app.tabs.explorer() else { return };
    let Some(found) = explorer.found() else { return };
    pen.put(&format!("/{}", cut_start(found.text(), 24)), theme.found.not_underlined());
    if let Some((occurrences, index)) = found.occurrences() {
        let number = (index + 1).min(occurrences.count());
        let count = grouped(occurrences.count() as i64);
        let costs = explorer.answer().costs();
        let about = if costs.shape == Shape::Estimated { "≈" } else { "" };
        let place = match found.selected() {
            Some(all) => format!("{}, ", counted(all.len(), "function")),
            // There `n` steps through rows or spans, and not through the tree's nodes.
            None if matches!(explorer.views().current(), ViewKind::Functions | ViewKind::Chart) => {
                String::new()
            }
            None => format!("{number}/{count}, "),
        };
        let sum = costs.unit().short(occurrences.cost);
        pen.put(&format!(" {place}{about}{sum} ({})", costs.share(occurrences.cost)), theme.strong);
    }
    pen.skip(2);
}
