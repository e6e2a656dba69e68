//! What the colours stand for.

use std::cmp::Reverse;

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::app::Explorer;
use crate::text::fit::fit_name;
use crate::text::width::width;
use crate::ui::{PLAIN, Screen};

const MAX_NAME: usize = 24;

impl Screen<'_> {
    /// As many entries as `area` holds: the largest packages, or in a comparison the changes.
    pub fn legend(&mut self, explorer: &Explorer, area: Rect) {
        let answer = explorer.answer();
        let theme = self.theme;
        let swatch = |colour| Style::new().fg(colour);
        let mut entries = Vec::new();
        if answer.costs().is_comparison() && area == self.layout.legend {
            let changes = [
                (1.0, "grew by 30% or more"),
                (0.1, "by 3%"),
                (0.0, "the same"),
                (-0.1, "shrank by 3%"),
                (-1.0, "by 30% or more"),
            ];
            entries.extend(
                changes.map(|(share, words)| (swatch(theme.change_fill(share)), words.into(), PLAIN)),
            );
            if answer.costs().noise.basis.is_known() {
                entries[2] = (swatch(theme.noise_fill()), "noise".into(), PLAIN);
            }
        } else {
            let by_self_cost =
                answer.packages.largest().iter().sorted_by_key(|it| Reverse(it.self_cost.or_zero()));
            entries.extend(by_self_cost.map(|package| {
                let colour = self.app.colours.of_package(answer, package.tint);
                let mut text = fit_name(&package.name, MAX_NAME, false).into_owned();
                // The shares are those of the whole profile's self costs.
                if area == self.layout.legend && !explorer.is_zoomed() && package.self_cost.or_zero() != 0 {
                    text += &format!(
                        " {}",
                        package.self_cost.text(|cost| answer.function_costs.share(cost).to_string())
                    );
                }
                (swatch(theme.fill(colour)), text, theme.ink(colour))
            }));
            entries.push((
                swatch(theme.fill((None, false))),
                "others; vivid and bold: your code".into(),
                theme.dim,
            ));
        }
        let mut entries = entries.into_iter().peekable();
        for row in 0..area.height.into() {
            let mut pen = self.pen(area, row);
            while let Some((swatch, name, style)) =
                entries.next_if(|(_, name, _)| width(name) + 3 <= pen.room())
            {
                pen.skip(1).put("■ ", swatch).put(&name, style).skip(1);
            }
        }
    }
}
