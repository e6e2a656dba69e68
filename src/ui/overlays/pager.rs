//! Information and details.

use crate::app::{Pager, Scroll};
use crate::ui::{PLAIN, Screen};

impl Screen<'_> {
    pub(super) fn pager(&mut self, pager: &Pager) {
        let area = self.layout.overlay;
        let theme = self.theme;
        let (lines, top, label_width) = pager.lines();
        let end = (top + usize::from(area.height)).min(lines.len());
        let position = format!("{}-{end} of {}", top + 1, lines.len());
        self.title_above(area, pager.title(), if lines.len() > area.height.into() { &position } else { "" });
        for (y, line) in lines.iter().take(end).skip(top).enumerate() {
            let style = if line.is_warning { theme.warning } else { theme.strong };
            let mut pen = self.pen(area, y);
            match &line.text[..] {
                "" => pen.skip(1).put(&line.label, theme.accent),
                text => pen.skip(1).left(&line.label, label_width + 2, style).put(text, PLAIN),
            };
        }
        self.scrollbar(area, Scroll { top, length: lines.len() });
    }
}
