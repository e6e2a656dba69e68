//! The last row: a prompt, a notice, or hints.

use crate::app::{Action, Overlay, Scene, Task};
use crate::model::Shape;
use crate::text::units::{counted, grouped};
use crate::text::width::{cut_start, width};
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
        let mut pen = self.pen(self.layout.prompt, 0);
        if let Some(job) = job {
            let cancel = if matches!(job.task, Task::View(_)) { "" } else { "  Esc cancels" };
            let seconds = job.age as f64 / 10.0;
            let text = format!(" {} {} {seconds:.1} s{cancel} ", SPINNER[job.age % 4], job.task.label());
            pen.last(&text, theme.accent);
        }
        match (app.overlay, app.notice) {
            (Some(Overlay::Search(open)), _) => search::prompt(&mut pen, open, theme),
            (Some(Overlay::Save(open)), _) => save::prompt(&mut pen, open, theme),
            (_, Some(notice)) => {
                let style = if notice.is_warning { theme.warning } else { theme.accent };
                pen.skip(1).put_cut(&notice.text, style);
            }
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
        let place =
            found.selected().map_or(format!("{number}/{count}"), |all| counted(all.len(), "function"));
        let sum = costs.unit().short(occurrences.cost);
        pen.put(&format!(" {place}, {about}{sum} ({})", costs.share(occurrences.cost)), theme.strong);
    }
    pen.skip(2);
}
