//! A function's instructions, with their costs, their jumps and their source.

use super::scrolled;
use crate::analysis::{CostPair, Share};
use crate::annotate::Row;
use crate::app::{Carve, Explorer, MachineCode};
use crate::text::shorten::{file_name, short_name};
use crate::text::width::cut_start;
use crate::ui::{Column, PLAIN, Part, Screen, columns};

/// The cells of the share, and of the bar beside it.
const SHARE: usize = 6;
const BAR: usize = 3;

impl Screen<'_> {
    pub fn machine_code(&mut self, machine_code: &MachineCode, explorer: &Explorer) {
        let mut area = self.layout.overlay;
        let theme = self.theme;
        let costs = &explorer.answer().function_costs;
        let listing = machine_code.listing();
        let (list, indent) = machine_code.scroll();
        let inlined = listing.inlined.as_ref().map(|name| format!("{} inlined in ", short_name(name)));
        let title = format!("{}{}", inlined.unwrap_or_default(), short_name(&listing.function));
        let side = if costs.is_comparison() { "new side only · " } else { "" };
        let note = format!(
            "{side}{} · % of its {}",
            file_name(&listing.module),
            costs.unit().short(listing.self_cost)
        );
        self.title_above(area, &title, &note);
        for note in machine_code.notes(&self.layout) {
            self.pen(area.take_top(1), 0).skip(1).put(&note, theme.warning);
        }

        let has_calls = listing.code().any(|(_, code)| code.cost.total.value().is_some());
        let columns = [Column::Value(Part::Total), Column::Value(Part::SelfCost)];
        let columns = &columns[usize::from(!has_calls)..];
        let digits = listing.address_width() + 1;
        let mut pen = self.pen(area.take_top(1), 0);
        columns::titles(&mut pen, columns, costs, None, theme);
        pen.right("%", SHARE, theme.dim);
        for (y, row) in list.shown(listing.rows.len(), machine_code.rows(&self.layout)).enumerate() {
            let is_selected = row == list.cursor;
            let code = listing.rows[row].code();
            let costly = code.filter(|code| code.cost.size() > 0);
            let mut pen = self.pen(area, y);
            pen.cursor(is_selected);
            match costly {
                Some(code) => columns::numbers(
                    &mut pen,
                    columns,
                    CostPair { new: code.cost, ..CostPair::default() },
                    costs,
                    theme,
                ),
                None => _ = pen.skip(columns::width(columns, costs)),
            }
            let share = Share {
                part: code.map_or(0, |code| code.cost.self_cost.or_zero()),
                whole: listing.self_cost,
            };
            let heat = theme.heat(share.fraction());
            pen.right(&if share.part == 0 { String::new() } else { share.to_string() }, SHARE, heat);
            columns::bar(pen.skip(1), share.fraction(), BAR, heat);
            let address = code.map(|code| format!("{:x}", code.address)).unwrap_or_default();
            pen.right(&address, digits, if is_selected { theme.cursor } else { theme.dim }).skip(1);
            for (cell, is_followed) in listing.jumps.gutter(row, Some(list.cursor)) {
                pen.put(cell.encode_utf8(&mut [0; 4]), if is_followed { theme.accent } else { theme.dim });
            }
            match &listing.rows[row] {
                Row::Break => pen.fill("─", theme.dim),
                Row::Source { place, text: None } => pen.put_cut(scrolled(place, indent), theme.dim),
                Row::Source { place, text: Some(text) } => {
                    // The place gives way to the text, but keeps its line number.
                    let room =
                        pen.room().saturating_sub(text.len().saturating_sub(indent) + 2).max(pen.room() / 3);
                    pen.last(&format!(" {} ", cut_start(place, room)), theme.dim);
                    pen.put_cut(scrolled(text, indent), theme.accent)
                }
                Row::Code(code) => {
                    let text = code.text.as_deref().unwrap_or_default();
                    pen.skip(1)
                        .put_cut(scrolled(text, indent), if costly.is_some() { theme.strong } else { PLAIN })
                }
            };
        }
        self.scrollbar(area, list.scroll(listing.rows.len()));
    }
}
