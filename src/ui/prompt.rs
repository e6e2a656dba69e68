//! The last row: a prompt, a notice, or hints.

use super::pen::{PLAIN, Pen};
use super::{Screen, Theme};
use crate::analysis::Syntax;
use crate::app::{Action, App, Mode, Task};
use crate::model::Shape;
use crate::text::units::{counted, grouped, percent};
use crate::text::width::{cut_start, width};

/// A job that is quicker than this many ticks is never mentioned.
const NOTICEABLE: usize = 1;
const SPINNER: [&str; 4] = ["|", "/", "-", "\\"];

impl Screen<'_> {
    pub(super) fn prompt(&mut self) {
        let (app, theme, hints) = (self.app, self.theme, self.hints());
        let job = app
            .awaited()
            .find(|job| job.age >= NOTICEABLE && (job.task != Task::Load || app.explorer().is_some()));
        let mut pen = self.pen(self.layout.prompt, 0);
        if let Some(job) = job {
            let cancel =
                if matches!(job.task, Task::Functions | Task::Callers) { "" } else { "  Esc cancels" };
            pen.last(
                &format!(
                    " {} {} {:.1} s{cancel} ",
                    SPINNER[job.age % 4],
                    job.task.label(),
                    job.age as f64 / 10.0
                ),
                theme.accent,
            );
        }
        match (&app.mode, &app.notice) {
            (Mode::Search(search), _) => {
                let (sign, other) =
                    if search.syntax == Syntax::Text { ("/", "regex") } else { ("regex /", "text") };
                if pen.room() > width(&search.input) + 40 {
                    pen.last(&format!(" {other}  Esc cancel "), theme.dim).last("Ctrl-r", theme.dim);
                }
                input(pen.skip(1).put(sign, theme.accent), &search.input, theme);
            }
            (Mode::Save(save), _) if save.is_confirming => {
                let name = cut_start(&save.input, pen.room().saturating_sub(28));
                pen.skip(1)
                    .put(&format!("{name} exists. Replace it? "), theme.warning)
                    .put("y/n", theme.strong);
            }
            (Mode::Save(save), _) => input(pen.skip(1).put("Write to: ", theme.accent), &save.input, theme),
            (_, Some(notice)) => {
                pen.skip(1)
                    .put_cut(&notice.text, if notice.is_warning { theme.warning } else { theme.accent });
            }
            (mode, None) => {
                if matches!(mode, Mode::Browse) {
                    status(&mut pen, app, theme, job.is_none());
                } else {
                    pen.skip(1);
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
fn status(pen: &mut Pen, app: &App, theme: &Theme, is_right_free: bool) {
    let key = |action| app.settings.keys.hint(action);
    if is_right_free {
        pen.last(" quit ", theme.dim).last(&key(Action::Quit), PLAIN);
        pen.last(" help  ", theme.dim).last(&key(Action::Help), PLAIN);
        if let Some(count @ 1..) = app.explorer().map(|explorer| explorer.warning_count()) {
            pen.last(&format!(" {}  ", counted(count, "warning")), theme.warning)
                .last(&key(Action::Information), PLAIN);
        }
    }
    pen.skip(1);
    let Some((explorer, found)) =
        app.explorer().and_then(|explorer| Some((explorer, explorer.found.as_ref()?)))
    else {
        return;
    };
    pen.put(&format!("/{}", cut_start(&found.text, 24)), theme.found.not_underlined());
    if let Some(places) = &found.places {
        let (index, count) = ((found.index + 1).min(places.count()), grouped(places.count() as i64));
        let costs = explorer.view.costs();
        let about = if costs.shape == Shape::Estimated { "≈" } else { "" };
        pen.put(&format!(" {index}/{count}, {about}{}", percent(places.cost, costs.total)), theme.strong);
    }
    pen.skip(2);
}

/// What has been typed, with a caret after it.
pub fn input(pen: &mut Pen, text: &str, theme: &Theme) {
    pen.put(&cut_start(text, pen.room().saturating_sub(1)), PLAIN).put(" ", theme.cursor);
}
