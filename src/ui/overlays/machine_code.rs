//! A function's instructions, with their costs, their jumps and their source.

use super::scrolled;
use crate::analysis::{Cost, CostPair, Costs, Share};
use crate::annotate::{Code, Row};
use crate::app::{Carve, Explorer, MachineCode};
use crate::text::shorten::{file_name, short_name};
use crate::text::width::{cut_start, width};
use crate::ui::{Column, PLAIN, Part, Pen, Screen, Theme, columns};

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

        let columns = [Column::Value(Part::Total), Column::Value(Part::SelfCost)];
        let columns = &columns[usize::from(!listing.has_totals())..];
        let digits = listing.address_width() + 1;
        let margin = columns::width(columns, costs) + SHARE + 1 + BAR + digits;
        let mut pen = self.pen(area.take_top(1), 0);
        columns::titles(&mut pen, columns, costs, None, theme);
        pen.right("%", SHARE, theme.dim);
        let scrollbar = area.take_right(1);
        for (y, row) in list.shown(listing.rows.len(), machine_code.rows(&self.layout)).enumerate() {
            let is_selected = row == list.cursor;
            let label = if is_selected { theme.cursor } else { theme.dim };
            let mut pen = self.pen(area, y);
            pen.cursor(is_selected);
            match &listing.rows[row] {
                Row::Break => pen.skip(margin),
                Row::Source { place, inlined, text } => {
                    let both =
                        inlined.as_ref().filter(|_| text.is_some()).map(|name| format!("{name} {place}"));
                    let place = both.filter(|both| width(both) <= margin).unwrap_or(place.clone());
                    pen.right(&cut_start(&place, margin), margin, label)
                }
                Row::Code(code) => {
                    numbers(&mut pen, code.cost, listing.self_cost, columns, costs, theme);
                    pen.right(&format!("{:x}", code.address), digits, label)
                }
            }
            .skip(1);
            for (cell, is_followed) in listing.jumps.gutter(row, Some(list.cursor)) {
                pen.put(cell.encode_utf8(&mut [0; 4]), if is_followed { theme.accent } else { theme.dim });
            }
            match &listing.rows[row] {
                Row::Break => pen.fill("─", theme.dim),
                Row::Source { text: Some(text), .. } => pen.put_cut(scrolled(text, indent), theme.accent),
                Row::Source { inlined, .. } => {
                    pen.put_cut(scrolled(inlined.as_deref().unwrap_or_default(), indent), theme.dim)
                }
                Row::Code(Code { text, cost, .. }) => {
                    let style = if cost.size() > 0 { theme.strong } else { PLAIN };
                    pen.skip(1).put_cut(scrolled(text.as_deref().unwrap_or_default(), indent), style)
                }
            };
        }
        self.scrollbar(area.union(scrollbar), list.scroll(listing.rows.len()));
    }
}

/// An instruction's costs, and its share of the `whole` self cost. A total stands only where it adds something.
fn numbers(pen: &mut Pen, cost: Cost, whole: i64, columns: &[Column], costs: &Costs, theme: &Theme) {
    let share = Share { part: cost.self_cost.or_zero(), whole };
    for column in columns.chunks(1) {
        let is_shown = match column[0].part() {
            Part::Total => cost.total != cost.self_cost,
            Part::SelfCost => share.part != 0,
        };
        match is_shown {
            true => {
                columns::numbers(pen, column, CostPair { new: cost, ..CostPair::default() }, costs, theme)
            }
            false => _ = pen.skip(columns::width(column, costs)),
        }
    }
    let heat = theme.heat(share.fraction());
    pen.right(&if share.part == 0 { String::new() } else { share.to_string() }, SHARE, heat);
    columns::bar(pen.skip(1), share.fraction(), BAR, heat);
}
