//! The prompt for a path.

use crate::app::Save;
use crate::text::width::cut_start;
use crate::ui::{Pen, Theme};

pub fn prompt(pen: &mut Pen, save: &Save, theme: &Theme) {
    let (path, is_confirming) = save.prompt();
    if is_confirming {
        let name = cut_start(path.value(), pen.room().saturating_sub(28));
        pen.skip(1).put(&format!("{name} exists. Replace it? "), theme.warning).put("y/n", theme.strong);
    } else {
        pen.skip(1).put("Write to: ", theme.accent).input(path, theme.cursor);
    }
}
