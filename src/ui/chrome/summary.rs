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
    let peak = explorer.profile().timeline.as_ref().and_then(|timeline| timeline.peak);
    let snapshot = snapshot_number(explorer.profile(), query).map(|number| {
        format!("{} {number}", if peak == Some(number) { "peak, snapshot" } else { "snapshot" })
    });
    let metric = cut_start(&costs.metric().name, (pen.room() / 2).max(14)).into_owned();
    let grouping = (query.grouping != Grouping::Function).then(|| format!("by {}", query.grouping.name()));
    let inferred = explorer.answer().caveats.iter().find(|caveat| matches!(caveat, Caveat::Inferred { .. }));
    let parts = [
        (0, (shape == Shape::Estimated).then(|| Caveat::Estimated.label()), theme.warning),
        (0, inferred.map(Caveat::label), theme.warning),
        (0, (shape == Shape::Flat).then(|| "flat: by module and file".to_owned()), theme.warning),
        (1, Some(metric), theme.strong),
        (2, (!costs.is_comparison()).then(|| costs.unit().short(costs.total)), PLAIN),
        (2, costs.noise.basis.label(), theme.dim),
        (5, snapshot, theme.dim),
        (3, grouping, theme.accent),
        (4, layout.filter(|_| shape != Shape::Flat).map(str::to_owned), theme.dim),
    ];
    let parts = parts.map(|(rank, text, style)| Some((rank, text?, style)));
    let kept = |last: usize| parts.iter().flatten().filter(move |(rank, ..)| *rank <= last);
    let fits = |&rank: &_| kept(rank).map(|(_, text, _)| width(text) + 3).sum::<usize>() <= pen.room() + 3;
    let rank = (1..=5).rfind(fits).unwrap_or(1);
    for (at, (_, text, style)) in kept(rank).enumerate() {
        pen.put(if at > 0 { " · " } else { "" }, theme.dim).put_cut(text, *style);
    }
}
