//! Clicks and the wheel.

use super::explorer::Pane;
use super::labels::Label;
use super::{Action, App, Key, Mode};

const WHEEL_ROWS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mouse {
    Click { x: u16, y: u16, is_double: bool },
    WheelUp,
    WheelDown,
}

impl App {
    pub(super) fn mouse(&mut self, mouse: Mouse) {
        match (mouse, &mut self.mode) {
            (Mouse::WheelUp | Mouse::WheelDown, Mode::Menu(_) | Mode::Search(_)) => {
                self.key(if mouse == Mouse::WheelUp { Key::Up } else { Key::Down });
            }
            (Mouse::WheelUp | Mouse::WheelDown, Mode::Browse | Mode::Pager(_) | Mode::Source(_)) => {
                (0..WHEEL_ROWS)
                    .for_each(|_| self.act(if mouse == Mouse::WheelUp { Action::Up } else { Action::Down }));
            }
            (Mouse::Click { x, y, is_double }, Mode::Browse) => {
                let has_selected = self.click(x, y);
                if has_selected && is_double {
                    self.act(Action::Zoom);
                }
            }
            (Mouse::Click { x, y, .. }, Mode::Menu(_)) => self.click_menu(x, y),
            _ => {}
        }
    }

    fn click_menu(&mut self, x: u16, y: u16) {
        let layout = self.layout();
        let Mode::Menu(menu) = &mut self.mode else { return };
        let item = layout.menu(menu).1.locate(x, y).map(|(_, row)| menu.list.top + row);
        if let Some(item) = item.filter(|&item| item < menu.shown.len()) {
            menu.list.cursor = item;
            self.accept_menu();
        }
    }

    /// Returns true if the click selected a row or a frame.
    fn click(&mut self, x: u16, y: u16) -> bool {
        let layout = self.layout();
        if let Some((column, _)) = layout.tabs.locate(x, y) {
            match self.labels().into_iter().find(|(_, columns, _)| columns.contains(&column)) {
                Some((Label::Tab(tab), ..)) => self.current = tab,
                Some((Label::Pane(pane), ..)) => self.show_pane(pane),
                Some((Label::More, ..)) => self.act(Action::NextTab),
                None => {}
            }
        } else if let Some((column, _)) = layout.plot.locate(x, y) {
            self.click_time(column);
        }
        let (Some(explorer), Some((column, row))) = (self.explorer_mut(), layout.tree.locate(x, y)) else {
            return false;
        };
        let (tree, rows) = (&explorer.view.tree, usize::from(layout.tree.height));
        match explorer.pane {
            Pane::Tree | Pane::Timeline => {
                let clicked = explorer.tree.rows(tree, rows).nth(row);
                explorer.tree.select_row(tree, clicked);
                clicked.is_some()
            }
            Pane::Icicle => {
                let level = if explorer.icicle.is_flame { rows - 1 - row } else { row };
                let blocks = explorer.icicle.blocks(
                    tree,
                    explorer.tree.outline.root(),
                    explorer.tree.cursor,
                    layout.tree.width.into(),
                    rows,
                );
                let clicked = blocks.iter().rfind(|block| {
                    block.level == level && (block.x..block.x + block.width).contains(&column)
                });
                clicked.inspect(|block| explorer.tree.cursor = block.node).is_some()
            }
            Pane::Functions => {
                let functions = &mut explorer.functions;
                let clicked = Some(functions.list.top + row)
                    .filter(|&at| functions.listing.as_ref().is_some_and(|listing| at < listing.rows.len()));
                clicked.inspect(|&at| functions.list.cursor = at).is_some()
            }
            Pane::Callers => {
                let side = (0..2).find_map(|side| Some((side, layout.sides[side].locate(x, y)?.1)));
                let Some((centre, (side, row))) = explorer.callers.centre.as_mut().zip(side) else {
                    return false;
                };
                let clicked = centre.views[side].rows(centre.tree(side), row + 1).nth(row);
                let clicked = clicked.map(|row| centre.views[side].outline.tail(centre.tree(side), row));
                clicked.inspect(|&node| (centre.side, centre.views[side].cursor) = (side, node)).is_some()
            }
        }
    }
}
