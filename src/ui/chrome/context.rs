//! The row below the tabs, which names the state of a live source, the baseline, the filters and the zoom.

use std::sync::Arc;

use itertools::Itertools;
use ratatui::style::Style;

use super::explanation::explanation;
use crate::analysis::{Answer, Caveat, Noise, QueryWarning};
use crate::app::{Action, Explorer, Live};
use crate::load::Status;
use crate::report::{growth, snapshot_number};
use crate::text::fit::fit_name;
use crate::text::width::{cut_end, cut_start, width};
use crate::ui::Screen;

type Part = (String, Style);

/// Cut to fewer cells than this, a note would say nothing.
const MIN_NOTE: usize = 10;

impl Screen<'_> {
    pub fn context(&mut self, explorer: &Explorer) {
        let answer @ Answer { tree, caveats, .. } = explorer.answer();
        let theme = self.theme;
        let mut parts = Vec::from_iter(self.comparison(answer));
        let live = self.app.tabs.current().and_then(|tab| tab.live.as_ref());
        let highlight = answer.highlight().filter(|_| !explorer.is_zoomed());
        parts.extend(highlight.map(|it| (format!("{}: {}", it.label, it.text), theme.accent)));
        let mut notes = Vec::new();
        let mut kept = String::new();
        for caveat in caveats {
            match caveat {
                Caveat::Filtered { .. } | Caveat::Scaled if answer.query.is_since_kept() => {}
                Caveat::Filtered { filters, .. } => {
                    kept = format!(" {}", caveat.label());
                    parts.extend(self.filters(answer, filters));
                }
                Caveat::Scaled => parts.insert(0, (caveat.label(), theme.warning)),
                // The heading says so, since it is not true of every view.
                Caveat::Estimated | Caveat::Inferred { .. } => {}
                Caveat::Frameless(_) | Caveat::SharesOf(..) | Caveat::MeanOfRuns(_) => {
                    notes.push(caveat.label())
                }
                Caveat::InlinedMerged => {
                    let key = self.app.settings.keys.hint(Action::Inlined);
                    notes.push(format!("{} ({key})", caveat.label()));
                }
                Caveat::AllocatorsHidden => {
                    let key = self.app.settings.keys.hint(Action::Allocators);
                    notes.push(format!("{} ({key})", caveat.label()));
                }
            }
        }

        parts.splice(..0, live.into_iter().flat_map(|live| self.live_status(live)));

        // What accounts for a change comes before the notes.
        let is_explained = answer.costs().is_comparison() && !explorer.is_zoomed();
        if !is_explained {
            parts.extend(notes.drain(..).map(|note| (note, theme.dim)));
        }

        let mut pen = self.pen(self.layout.context, 0);
        pen.last(&format!("{kept} "), theme.strong).skip(1);
        let count = parts.len() + usize::from(explorer.is_zoomed());
        for (at, (text, style)) in parts.iter().enumerate() {
            // Each later part is left some room.
            let cells = pen.room().saturating_sub(18 * (count - at - 1)).max(pen.room() / 3);
            pen.put(&cut_end(text, cells), *style).put(if at + 1 < count { " · " } else { "" }, theme.dim);
        }
        if explorer.is_zoomed() {
            pen.put("zoom ", theme.dim);
            let room = pen.room();
            let name = |id| {
                fit_name(tree.symbols().short_name(tree.node(id).function), room.saturating_sub(4), false)
            };
            let mut used = 0;
            let ancestry = tree.ancestry(explorer.views().tree.zoom());
            let fitting = ancestry.map(name).map(|name| {
                used += width(&name) + 3;
                (used <= room).then_some(name)
            });
            let names = fitting.take_while_inclusive(Option::is_some).collect_vec();
            pen.put(
                &names.iter().rev().map(|name| name.as_deref().unwrap_or("…")).join(tree.direction().arrow()),
                theme.accent,
            );
        } else if is_explained {
            let notes: String = notes.iter().flat_map(|note| [" · ", note]).collect();
            explanation(&mut pen, answer, width(&notes), theme);
            if pen.room() >= MIN_NOTE {
                pen.put_cut(&notes, theme.dim);
            }
        }
    }

    /// The time is that of the latest news, so that with none the screen stays as it is.
    fn live_status(&self, live: &Live) -> Vec<Part> {
        let Status { elapsed, has_ended, trouble, exit, .. } = live.status();
        let theme = self.theme;
        let seconds = elapsed.as_secs();
        let time = match seconds / 3600 {
            0 => format!("{}:{:02}", seconds / 60, seconds % 60),
            hours => format!("{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60),
        };
        let state = match (has_ended, live.is_paused()) {
            (true, _) => (format!("ended after {time}"), theme.strong),
            (_, true) => (format!("paused at {time}"), theme.warning),
            (_, false) => (format!("● live {time}"), theme.accent),
        };
        let recorder = live
            .feed()
            .recorder()
            .filter(|_| self.app.tabs.explorer().is_some_and(|it| !it.answer().query.is_filtered()));
        let parts = [
            Some(state),
            exit.clone().map(|exit| (exit, theme.strong)),
            trouble.as_ref().map(|trouble| (trouble.message(), theme.warning)),
            recorder.filter(|_| !has_ended).map(|recorder| (recorder.command.clone(), theme.dim)),
        ];
        parts.into_iter().flatten().collect()
    }

    fn comparison(&self, answer: &Answer) -> Option<Part> {
        let baseline = answer.query.baseline.as_ref()?;
        if answer.query.is_since_kept() {
            return Some(("since kept, scaled".into(), self.theme.warning));
        }
        let (old, new) = (answer.costs().unscaled_old_total?, answer.costs().total);
        let [from, to] = [old, new].map(|total| answer.costs().unit().short(total));
        let is_baseline =
            |open: &Explorer| !baseline.is_same_file() && Arc::ptr_eq(open.profile(), &baseline.profile);
        let tab = self.app.tabs.all().iter().find(|tab| tab.explorer().is_some_and(is_baseline));
        let tab = tab.filter(|_| !baseline.selection.is_partial());
        let label = tab.map_or_else(|| baseline.label(), |tab| tab.title.clone());
        let sides =
            match snapshot_number(&answer.profile, &answer.query).filter(|_| baseline.is_own_snapshot()) {
                Some(number) => format!("{label} → {number}"),
                None => format!("vs {}", cut_start(&label, 24)),
            };
        let is_noise = answer.function_costs.noise.total == Noise::Within && old != new;
        let text =
            format!("{sides}: {from} → {to} ({}{})", growth(old, new), if is_noise { ", noise" } else { "" });
        Some((text, self.theme.change(Some(new.saturating_sub(old)).filter(|_| !is_noise))))
    }

    /// The filters that are in force, and any that has no effect.
    fn filters(&self, answer: &Answer, labels: &[String]) -> impl Iterator<Item = Part> + use<> {
        let is_idle = |label: &str| answer.costs().warnings.contains(&QueryWarning::Unmatched(label.into()));
        let (idle, active): (Vec<_>, Vec<_>) = labels.iter().partition(|label| is_idle(label));
        let is_empty = answer.functions.rows.is_empty() && answer.costs().total == 0;
        let nothing = idle.last().map(|label| format!("nothing matches: {label}"));
        let treeless = answer.query.unfilterable_snapshot(&answer.profile);
        let parts = [
            treeless.map(|number| (format!("snapshot {number} has no tree to filter"), self.theme.warning)),
            (!active.is_empty()).then(|| (active.iter().join(", "), self.theme.accent)),
            nothing.or(is_empty.then(|| "nothing matches".into())).map(|text| (text, self.theme.warning)),
        ];
        parts.into_iter().flatten()
    }
}
