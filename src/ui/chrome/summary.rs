//! The heading above a view's rows.

use crate::analysis::{Caveat, Grouping};
use crate::app::Explorer;
use crate::model::Shape;
use crate::report::snapshot_number;
use crate::text::width::{cut_start, width};
use crate::ui::{PLAIN, Pen, Theme};

/// What is measured and how it is laid out. When not all fits, what matters least is left out.
pub fn summary(pen: &mut Pen, explorer: &Explorer, shape: Shape, layout: Option<&str>, theme: &Theme) {
    let costs = explorer.answer().costs();
    let query = &explorer.answer().query;
    let is_peak =
        |number| explorer.profile().timeline.as_ref().is_some_and(|timeline| timeline.peak == Some(number));
    let snapshot = snapshot_number(explorer.profile(), query)
        .map(|number| format!("{} {number}", if is_peak(number) { "peak, snapshot" } else { "snapshot" }));
    let metric = cut_start(&costs.metric().name, (pen.room() / 2).max(14)).into_owned();
    let grouping = (query.grouping != Grouping::Function).then(|| format!("by {}", query.grouping.name()));
    let parts = [
        (0, (shape == Shape::Estimated).then(|| Caveat::Estimated.label()), theme.warning),
        (0, (shape == Shape::Flat).then(|| "flat: by module and file".to_owned()), theme.warning),
        (1, Some(metric), theme.strong),
        (2, (!costs.is_comparison()).then(|| costs.unit().short(costs.total)), PLAIN),
        (5, snapshot, theme.dim),
        (3, grouping, theme.accent),
        (4, layout.filter(|_| shape != Shape::Flat).map(str::to_owned), theme.dim),
    ];
    let kept = |rank: usize| {
        parts
            .iter()
            .filter_map(move |(of, text, style)| Some((text.as_ref().filter(|_| *of <= rank)?, *style)))
    };
    let fits = |&rank: &_| kept(rank).map(|(text, _)| width(text) + 3).sum::<usize>() <= pen.room() + 3;
    let rank = (1..=5).rfind(fits).unwrap_or(1);
    for (at, (text, style)) in kept(rank).enumerate() {
        pen.put(if at > 0 { " · " } else { "" }, theme.dim).put_cut(text, style);
    }
}
