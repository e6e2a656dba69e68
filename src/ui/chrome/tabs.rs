//! The top row.

use crate::app::{Content, Label, labels};
use crate::ui::Screen;

impl Screen<'_> {
    pub fn tabs(&mut self) {
        let tabs = self.app.tabs;
        let shown = tabs.explorer().map(|explorer| explorer.views().current());
        let current = self.theme.accent.reversed();
        for (label, columns, text) in labels(tabs, self.layout.screen.width.into()) {
            let style = match label {
                Label::Tab(at) if at == tabs.position() => current,
                Label::Tab(at) if matches!(tabs.all()[at].content, Content::Failed(_)) => self.theme.warning,
                Label::View(view) if Some(view) == shown => current,
                Label::Tab(_) | Label::View(_) | Label::More => self.theme.dim,
            };
            self.pen(self.layout.tabs, 0).skip(columns.start).put(&text, style);
        }
    }
}
