//! The keys, in columns.

use ratatui::layout::Rect;

use crate::app::{Help, HelpPage};
use crate::ui::{PLAIN, Screen};

impl Screen<'_> {
    pub(super) fn help(&mut self, help: &Help) {
        let area = self.layout.overlay;
        let theme = self.theme;
        let HelpPage { columns, column_width, number: (number, count) } = help.page(&self.layout);
        self.title_above(
            area,
            "Keys",
            &if count > 1 { format!("page {} of {count}", number + 1) } else { String::new() },
        );
        for (at, lines) in columns.into_iter().enumerate() {
            let column = Rect { x: (1 + at * column_width) as u16, width: column_width as u16, ..area }
                .intersection(area);
            for (y, line) in lines.iter().enumerate() {
                let style = if line.text.is_empty() { theme.accent } else { theme.strong };
                self.pen(column, y).put(&line.label, style).skip(1).put_cut(&line.text, PLAIN);
            }
        }
    }
}
