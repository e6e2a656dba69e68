//! The warnings that are yet to be read.

use crate::app::{Explorer, warning_lines};
use crate::ui::Screen;

impl Screen<'_> {
    pub fn warnings(&mut self, explorer: &Explorer) {
        let style = self.theme.warning;
        for (y, (is_first, line)) in warning_lines(explorer, self.layout.screen).into_iter().enumerate() {
            self.pen(self.layout.warnings, y)
                .put(if is_first { " ! " } else { "   " }, style)
                .put(line, style);
        }
    }
}
