//! One file for each view, with the same name as in `app::views`.

mod callers;
mod chart;
mod functions;
mod icicle;
mod timeline;
mod tree;

use super::Screen;
use crate::app::Explorer;
use crate::app::views::ViewKind;

impl Screen<'_> {
    pub fn explorer(&mut self, explorer: &Explorer) {
        let views = explorer.views();
        self.context(explorer);
        match views.current() {
            ViewKind::Tree => self.tree(explorer, &views.tree),
            ViewKind::Icicle => self.icicle(explorer, &views.icicle),
            ViewKind::Functions => self.functions(explorer, &views.functions),
            ViewKind::Callers => self.callers(explorer, &views.callers),
            ViewKind::Timeline => self.timeline(explorer, &views.timeline),
            ViewKind::Chart => self.chart(explorer, &views.chart),
        }
        self.details(explorer);
        self.legend(explorer, self.layout.legend);
        self.selection(explorer);
        self.warnings(explorer);
    }
}
