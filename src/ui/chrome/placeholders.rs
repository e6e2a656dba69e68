//! What stands in for a view while there is no profile to show.

use crate::analysis::Share;
use crate::app::{Action, Carve, OpenError, Overlay, Running, Task};
use crate::model::Unit;
use crate::text::escape::visible;
use crate::text::width::{cut_start, width, wrap};
use crate::ui::{PLAIN, Screen};

impl Screen<'_> {
    pub fn loading(&mut self) {
        let mut area = self.layout.rows;
        let theme = self.theme;
        let app = self.app;
        let Some(Running { progress, .. }) = app.awaited().find(|job| job.task == Task::Load) else { return };
        let Some(tab) = app.tabs.current() else { return };
        let progress = tab.feed().map_or(&**progress, |feed| feed.progress());
        let read = Share { part: progress.done() as i64, whole: progress.total().unwrap_or(0) as i64 };
        let name = tab.source().name();
        let name = cut_start(&name, 60);
        let [back, live] = [Action::Back, Action::Live].map(|action| app.settings.keys.hint(action));
        area.take_top((area.height / 2).saturating_sub(3));
        let waiting = match (tab.feed().and_then(|feed| feed.recorder()), progress.wait_left()) {
            (Some(recorder), _) => Some([
                format!("Recording into {name}"),
                recorder.command.clone(),
                format!(
                    "The profile shows when {} has written it; a program that only waits gives no samples. {back} ends the recording; {live} has its output.",
                    recorder.profiler
                ),
            ]),
            (None, Some(left)) if read.part == 0 => Some([
                format!("Asking {name}"),
                format!("The server is recording: {} s to go", left.as_secs() + 1),
                format!("{back} cancels"),
            ]),
            _ => tab
                .feed()
                .and_then(|feed| feed.trouble())
                .map(|it| [format!("Waiting for {name}"), format!("So far, {it}"), String::new()]),
        };
        if let Some(paragraphs) = waiting {
            let columns = usize::from(area.width).saturating_sub(4).clamp(1, 76);
            for text in paragraphs {
                self.message(area.take_top(wrap(&text, columns).take(6).count() as u16), &text);
                area.take_top(1);
            }
            return;
        }
        self.message(area.take_top(1), &format!("Reading {name}"));
        area.take_top(1);
        let mut text = Unit::Bytes.short(read.part);
        // A pipe does not say how much is to come.
        if read.whole > 0 {
            let cells = usize::from(area.width / 2).min(40);
            let filled = (read.fraction() * cells as f64) as usize;
            let mut pen = self.pen(area.take_top(1), 0);
            pen.skip((usize::from(area.width) - cells) / 2).repeat("█", filled, theme.accent);
            pen.repeat("░", cells.saturating_sub(filled), theme.dim);
            text += &format!(" of {} ({read})", Unit::Bytes.short(read.whole));
        }
        self.message(area.take_top(1), &text);
    }

    pub fn error(&mut self, error: &OpenError) {
        let area = self.layout.overlay;
        let theme = self.theme;
        let message = visible(&error.to_string()).into_owned();
        if error.listed_profiles().is_some() {
            let key = self.app.settings.keys.hint(Action::Reload);
            return self
                .message(self.layout.selection, &format!("This page lists profiles. {key} offers them."));
        }
        self.pen(area, 0).skip(2).put("This file cannot be shown", theme.warning.bold());
        let columns = usize::from(area.width).saturating_sub(4).clamp(1, 100);
        for (y, line) in wrap(&message, columns).take(area.height.into()).enumerate() {
            self.pen(area, y + 2).skip(2).put(line, PLAIN);
        }
    }

    pub fn welcome(&mut self) {
        let open = self.app.settings.keys.hint(Action::Open);
        let text = format!("No profile is open. {open} opens one; `proftui --demo` has some to try.");
        let is_covered = matches!(self.app.overlay, Some(Overlay::Menu(_)))
            && width(&text) < self.layout.selection.width.into();
        self.message(if is_covered { self.layout.tabs } else { self.layout.rows }, &text);
    }
}
