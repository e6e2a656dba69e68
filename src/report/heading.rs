//! What stands above a report's table: what was measured, and what to know when reading it.

use itertools::chain;

use super::markdown::{code, prose};
use super::verdict::{findings, headline, short_path};
use super::{Report, Style, growth, measure, total_text};
use crate::analysis::{Amount, Baseline, Caveat, Costs, Explanation, Zoom};
use crate::text::width::wrap;

impl Report<'_> {
    /// Says what was measured, and what is filtered or estimated. `layout` says how the rows are ordered.
    pub(super) fn heading(&self, costs: &Costs, layout: &str) -> String {
        let summary = format!("{}: {}, {layout}", measure(self.profile, self.query), total_text(costs));
        let basis = costs.is_comparison().then(|| costs.noise.basis.to_string());
        self.heading_with(costs, &summary, basis)
    }

    /// The heading for the functions of a comparison, which opens with its answer.
    pub(super) fn answering_heading(&self, costs: &Costs, explanation: &Explanation, layout: &str) -> String {
        let summary = format!("{}: {}", measure(self.profile, self.query), headline(costs, explanation));
        self.heading_with(
            costs,
            &summary,
            chain!(findings(costs, explanation), [format!("Rows are {layout}.")]),
        )
    }

    fn heading_with(&self, costs: &Costs, summary: &str, more: impl IntoIterator<Item = String>) -> String {
        let baseline = self.query.baseline.as_ref();
        let label = if self.style == Style::Markdown { Baseline::whole_label } else { Baseline::label };
        let facts = chain!(
            baseline.map(|baseline| format!("Baseline: {}", label(baseline))),
            Caveat::of(self.profile, self.query, costs).iter().map(Caveat::to_string).collect::<Vec<_>>(),
            self.zoom.map(zoom_text),
            more,
        );
        let other_file = baseline.filter(|baseline| !baseline.is_same_file());
        let old_warnings = other_file.into_iter().flat_map(|baseline| &baseline.profile.warnings);
        let warnings = chain!(
            self.profile.warnings.iter().map(ToString::to_string),
            old_warnings.map(|warning| format!("in the baseline: {warning}")),
            costs.warnings.iter().map(ToString::to_string),
        );
        self.heading_of(summary, facts, warnings)
    }

    /// Markdown is read away from the command and its standard error, so it also has the file's name and the warnings.
    pub(super) fn heading_of(
        &self,
        summary: &str,
        facts: impl IntoIterator<Item = String>,
        warnings: impl IntoIterator<Item = impl std::fmt::Display>,
    ) -> String {
        if self.style != Style::Markdown {
            let cells = self.style.columns().unwrap_or(usize::MAX);
            let wrapped =
                |text: String| wrap(&text, cells).map(|line| format!("{line}\n")).collect::<String>();
            return chain!([summary.to_owned()], facts).map(wrapped).chain(["\n".into()]).collect();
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
    let [new, old] = [zoom.cost.new.total, zoom.cost.old.total];
    let text = |amount: Amount| amount.text(|value| costs.unit().short(value));
    let cost = match (old, new) {
        _ if !costs.is_comparison() => format!("{} ({})", text(new), costs.share(new.or_zero())),
        (Amount::Exact(from), Amount::Exact(to)) => {
            format!("{} -> {} ({})", text(old), text(new), growth(from, to))
        }
        _ => format!("{} -> {}", text(old), text(new)),
    };
    let quoted = |label: String| if label.contains(' ') { format!("`{label}`") } else { label };
    let path = short_path(zoom.labels().into_iter().map(quoted).collect(), zoom.direction());
    format!("Zoomed: {path}, {}; only its stacks, {cost}", zoom.direction().name())
}
