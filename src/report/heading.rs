//! What stands above a report's table: what was measured, and what to know when reading it.

use itertools::chain;

use super::markdown::{code, prose};
use super::{Report, Style, growth, measure, total_text};
use crate::analysis::{Amount, Caveat, Costs, Zoom};

/// A longer path is written with only its first function and its last few.
const MAX_PATH: usize = 5;

impl Report<'_> {
    /// Says what was measured, and what is filtered or estimated. `layout` says how the rows are ordered.
    pub(super) fn heading(&self, costs: &Costs, layout: &str) -> String {
        let summary = format!("{}: {}, {layout}", measure(self.profile, self.query), total_text(costs));
        let baseline = self.query.baseline.as_ref();
        let facts = chain!(
            baseline.map(|baseline| format!("Baseline: {}", baseline.label())),
            Caveat::of(self.profile, self.query, costs).iter().map(Caveat::to_string).collect::<Vec<_>>(),
            self.zoom.map(zoom_text),
        );
        let other_file = baseline.filter(|baseline| !baseline.is_same_file());
        let old_warnings = other_file.into_iter().flat_map(|baseline| &baseline.profile.warnings);
        let warnings = chain!(
            self.profile.warnings.iter().map(ToString::to_string),
            old_warnings.map(|warning| format!("in the baseline: {warning}")),
            costs.warnings.iter().map(ToString::to_string),
        );
        self.heading_of(&summary, facts, warnings)
    }

    /// Markdown is read away from the command and its standard error, so it also has the file's name and the warnings.
    pub(super) fn heading_of(
        &self,
        summary: &str,
        facts: impl IntoIterator<Item = String>,
        warnings: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> String {
        if self.style != Style::Markdown {
            return chain!([summary.to_owned()], facts, [String::new()]).map(|line| line + "\n").collect();
        }
        let facts = facts.into_iter().map(|fact| format!("- {}\n", prose(&fact)));
        let warnings =
            warnings.into_iter().map(|warning| format!("- **Warning:** {}\n", prose(&warning.to_string())));
        let list: String = facts.chain(warnings).collect();
        let gap = if list.is_empty() { "" } else { "\n" };
        format!("**{}** · {}\n\n{list}{gap}", code(self.file), prose(summary))
    }
}

/// The way to the zoomed node, and what its stacks cost.
pub fn zoom_text(zoom: &Zoom) -> String {
    let costs = zoom.whole();
    let mut path = zoom.labels();
    if path.len() > MAX_PATH {
        let skipped = 1..path.len() + 2 - MAX_PATH;
        path.splice(skipped.clone(), [format!("… {}", skipped.len())]);
    }
    let [new, old] = [zoom.cost.new.total, zoom.cost.old.total];
    let text = |amount: Amount| amount.text(|value| costs.unit().short(value));
    let cost = match (old, new) {
        _ if !costs.is_comparison() => format!("{} ({})", text(new), costs.share(new.or_zero())),
        (Amount::Exact(from), Amount::Exact(to)) => {
            format!("{} -> {} ({})", text(old), text(new), growth(from, to))
        }
        _ => format!("{} -> {}", text(old), text(new)),
    };
    format!("Zoomed: {}, {}; only its stacks, {cost}", path.join(" › "), zoom.direction().name())
}
