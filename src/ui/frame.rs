//! What surrounds every view: the tabs, the context line and the prompt.

use super::pen::{PLAIN, Pen};
use super::{Screen, Theme};
use crate::analysis::{Grouping, Syntax};
use crate::app::{Action, Content, Explorer, Label, MenuKind, Mode, Pane, Task};
use crate::model::Shape;
use crate::report::{growth, snapshot_number};
use crate::text::units::{counted, grouped, percent};
use crate::text::width::{cut_start, width};

/// A job that is quicker than this many ticks is never mentioned.
const NOTICEABLE: usize = 1;
const SPINNER: [&str; 4] = ["|", "/", "-", "\\"];

/// What is measured and how it is laid out. When not all fits, what matters least is left out.
pub fn summary(pen: &mut Pen, explorer: &Explorer, shape: Shape, layout: Option<&str>, theme: &Theme) {
    let (costs, query) = (explorer.view.costs(), &explorer.view.query);
    let is_peak =
        |number| explorer.profile().timeline.as_ref().is_some_and(|timeline| timeline.peak == Some(number));
    let snapshot = snapshot_number(explorer.profile(), query)
        .map(|number| format!("{} {number}", if is_peak(number) { "peak, snapshot" } else { "snapshot" }));
    let metric = cut_start(&costs.metric().name, (pen.room() / 2).max(14)).into_owned();
    let parts = [
        (0, (shape == Shape::Estimated).then(|| "≈ estimated".to_owned()), theme.warning),
        (0, (shape == Shape::Flat).then(|| "flat: by module and file".to_owned()), theme.warning),
        (1, Some(metric), theme.strong),
        (2, (!costs.is_comparison()).then(|| costs.unit().short(costs.total)), PLAIN),
        (5, snapshot, theme.dim),
        (
            3,
            (query.grouping != Grouping::Function).then(|| format!("by {}", query.grouping.name())),
            theme.accent,
        ),
        (4, layout.filter(|_| shape != Shape::Flat).map(str::to_owned), theme.dim),
    ];
    let kept = |rank: usize| {
        parts
            .iter()
            .filter(move |part| part.0 <= rank)
            .filter_map(|(_, text, style)| Some((text.as_ref()?, *style)))
    };
    let rank = (1..=5)
        .rev()
        .find(|&rank| kept(rank).map(|(text, _)| width(text) + 3).sum::<usize>() <= pen.room() + 3)
        .unwrap_or(1);
    for (at, (text, style)) in kept(rank).enumerate() {
        pen.put(if at > 0 { " · " } else { "" }, theme.dim).put_cut(text, style);
    }
}

impl Screen<'_> {
    pub(super) fn tabs(&mut self) {
        let (app, theme) = (self.app, self.theme);
        for (label, columns, text) in app.labels() {
            let style = match label {
                Label::Tab(tab) if tab == app.current => theme.accent.reversed(),
                Label::Tab(tab) if matches!(app.tabs[tab].content, Content::Failed(_)) => theme.warning,
                Label::Pane(pane) if app.explorer().is_some_and(|explorer| explorer.pane == pane) => {
                    theme.accent.reversed()
                }
                _ => theme.dim,
            };
            self.pen(self.layout.tabs, 0).skip(columns.start).put(&text, style);
        }
    }

    /// All that stands between the file and the numbers.
    pub(super) fn context(&mut self, explorer: &Explorer) {
        let (query, costs, theme) = (&explorer.view.query, explorer.view.costs(), self.theme);
        let mut parts = Vec::new();
        if let Some((baseline, old)) = query.baseline.as_ref().zip(costs.unscaled_old_total()) {
            let [from, to] = [old, costs.total].map(|total| costs.unit().short(total));
            parts.extend(baseline.normalize.then(|| ("scaled to equal totals".to_owned(), theme.warning)));
            let text = format!(
                "vs {}: {from} → {to} ({})",
                cut_start(&baseline.label(), 24),
                growth(old, costs.total)
            );
            parts.push((text, theme.change(Some(costs.total.saturating_sub(old)))));
        }

        let is_idle =
            |label: &String| costs.warnings.iter().any(|warning| warning.starts_with(&format!("`{label}`")));
        let (idle, active): (Vec<String>, Vec<String>) = query.filter_labels().into_iter().partition(is_idle);
        parts.extend((!active.is_empty()).then(|| (active.join(", "), theme.accent)));
        match idle.last() {
            Some(label) => parts.push((format!("nothing matches: {label}"), theme.warning)),
            None => parts.extend(
                (query.is_filtered() && costs.total == 0).then(|| ("nothing matches".into(), theme.warning)),
            ),
        }
        if explorer.profile().has_allocator_frames && !query.allocators {
            parts.push((
                format!("allocator frames hidden ({})", self.app.settings.keys.hint(Action::Allocators)),
                theme.dim,
            ));
        }
        let warning = explorer
            .warnings()
            .next()
            .filter(|_| query.baseline.is_none() && !query.is_filtered() && explorer.zooms.is_empty());
        parts.extend(
            warning.map(|warning| (format!("! {}", warning.trim_start_matches("line 1: ")), theme.warning)),
        );

        let mut pen = self.pen(self.layout.context, 0);
        pen.last(
            &if query.is_filtered() {
                format!(" keeps {} ", percent(costs.total, costs.unfiltered))
            } else {
                " ".into()
            },
            theme.strong,
        );
        pen.skip(1);
        let count = parts.len() + usize::from(!explorer.zooms.is_empty());
        for (at, (text, style)) in parts.iter().enumerate() {
            // Each later part is left some room.
            let cells = pen.room().saturating_sub(18 * (count - at - 1)).max(pen.room() / 3);
            pen.put(&crate::text::width::cut_end(text, cells), *style)
                .put(if at + 1 < count { " · " } else { "" }, theme.dim);
        }
        if !explorer.zooms.is_empty() {
            let tree = &explorer.view.tree;
            let mut names: Vec<&str> = tree
                .ancestry(explorer.tree.outline.root())
                .take(pen.room())
                .map(|id| tree.symbols().short_name(tree.node(id).function))
                .collect();
            names.reverse();
            let names: Vec<_> = names.into_iter().map(|name| cut_start(name, 60)).collect();
            pen.put("zoom ", theme.dim);
            pen.put(&cut_start(&names.join(" › "), pen.room()), theme.accent);
        }
    }

    /// The last row: a prompt, a notice, or hints.
    pub(super) fn prompt(&mut self) {
        let (app, theme, hints) = (self.app, self.theme, self.hints());
        let key = |action| app.settings.keys.hint(action);
        let job = app
            .awaited()
            .find(|job| job.age >= NOTICEABLE && (job.task != Task::Load || app.explorer().is_some()));
        let mut pen = self.pen(self.layout.prompt, 0);
        if let Some(job) = job {
            let cancel =
                if matches!(job.task, Task::Functions | Task::Callers) { "" } else { "  Esc cancels" };
            pen.last(
                &format!(
                    " {} {} {:.1} s{cancel} ",
                    SPINNER[job.age % 4],
                    job.task.label(),
                    job.age as f64 / 10.0
                ),
                theme.accent,
            );
        }
        match (&app.mode, &app.notice) {
            (Mode::Search(search), _) => {
                let (sign, other) =
                    if search.syntax == Syntax::Text { ("/", "regex") } else { ("regex /", "text") };
                if pen.room() > width(&search.input) + 40 {
                    pen.last(&format!(" {other}  Esc cancel "), theme.dim).last("Ctrl-r", theme.dim);
                }
                input(pen.skip(1).put(sign, theme.accent), &search.input, theme);
            }
            (Mode::Save(save), _) if save.is_confirming => {
                let name = cut_start(&save.input, pen.room().saturating_sub(28));
                pen.skip(1)
                    .put(&format!("{name} exists. Replace it? "), theme.warning)
                    .put("y/n", theme.strong);
            }
            (Mode::Save(save), _) => input(pen.skip(1).put("Write to: ", theme.accent), &save.input, theme),
            (_, Some(notice)) => {
                pen.skip(1)
                    .put_cut(&notice.text, if notice.is_warning { theme.warning } else { theme.accent });
            }
            (mode, None) => {
                if let (Mode::Browse, None) = (mode, job) {
                    pen.last(" quit ", theme.dim)
                        .last(&key(Action::Quit), PLAIN)
                        .last(" help  ", theme.dim)
                        .last(&key(Action::Help), PLAIN);
                    let warnings = app.explorer().map_or(0, |explorer| explorer.warnings().count());
                    if warnings > 0 {
                        pen.last(&format!(" {}  ", counted(warnings, "warning")), theme.warning)
                            .last(&key(Action::Information), PLAIN);
                    }
                }
                pen.skip(1);
                if let (Mode::Browse, Some((explorer, found))) =
                    (mode, app.explorer().and_then(|explorer| Some((explorer, explorer.found.as_ref()?))))
                {
                    let figures = found.places.as_ref().map(|places| {
                        let (index, count) =
                            ((found.index + 1).min(places.count()), grouped(places.count() as i64));
                        format!(" {index}/{count}, {}  ", percent(places.cost, explorer.view.costs().total))
                    });
                    pen.put(&format!("/{}", cut_start(&found.text, 24)), theme.found.not_underlined())
                        .put(&figures.unwrap_or_default(), theme.strong);
                }
                for (keys, word) in hints {
                    if width(&keys) + width(word) + 3 <= pen.room() {
                        pen.put(&keys, PLAIN).skip(1).put(word, theme.dim).skip(2);
                    }
                }
            }
        }
    }

    /// The keys that matter most here, most useful first.
    fn hints(&self) -> Vec<(String, &'static str)> {
        use Action::*;
        let fixed = |hints: &[(&str, &'static str)]| {
            hints.iter().map(|&(keys, word)| (keys.to_owned(), word)).collect()
        };
        let mut hints: Vec<(&[Action], &str)> = match (&self.app.mode, self.app.explorer()) {
            (Mode::Menu(menu), _) if menu.kind == MenuKind::Threads => {
                return fixed(&[("Enter", "choose"), ("Space", "tick several"), ("Esc", "cancel")]);
            }
            (Mode::Menu(_), _) => {
                return fixed(&[
                    ("type", "to narrow"),
                    ("↑↓", "move"),
                    ("Enter", "choose"),
                    ("Esc", "cancel"),
                ]);
            }
            (Mode::Pager(_), _) => vec![(&[Down, Up], "scroll"), (&[Toggle], "page"), (&[Back], "close")],
            (Mode::Source(_), _) => vec![
                (&[NextPlace, PreviousPlace], "line with cost"),
                (&[HotPath], "hottest"),
                (&[Edit], "edit"),
                (&[Back], "close"),
            ],
            (_, None) => {
                vec![(&[Open], "open"), (&[Reload], "reload"), (&[Close], "close"), (&[NextTab], "next")]
            }
            (_, Some(explorer)) => view_hints(explorer),
        };
        if let (Mode::Browse, Some(explorer)) = (&self.app.mode, self.app.explorer()) {
            let first: [(bool, (&[Action], &str)); 3] = [
                (explorer.view.query.is_filtered(), (&[Undo], "undo")),
                (!explorer.zooms.is_empty(), (&[Back], "back")),
                (explorer.found.is_some(), (&[NextPlace, PreviousPlace], "next")),
            ];
            first.into_iter().filter(|(applies, _)| *applies).for_each(|(_, hint)| hints.insert(0, hint));
            hints.extend((self.app.tabs.len() > 1).then_some((&[NextTab][..], "profile")));
            hints.push((&[Palette], "actions"));
        }
        let keys = |actions: &[Action]| {
            actions.iter().map(|&action| self.app.settings.keys.hint(action)).collect::<Vec<_>>().join(" ")
        };
        hints.into_iter().map(|(actions, word)| (keys(actions), word)).collect()
    }
}

fn view_hints(explorer: &Explorer) -> Vec<(&'static [Action], &'static str)> {
    use Action::*;
    let has_snapshots = explorer.profile().timeline.is_some();
    let mut hints: Vec<(&[Action], &str)> = match explorer.pane {
        Pane::Timeline if has_snapshots => {
            vec![
                (&[Left, Right], "snapshot"),
                (&[PreviousSnapshot, NextSnapshot], "tree"),
                (&[Peak], "peak"),
                (&[WhatGrew], "what grew"),
                (&[Toggle], "expand"),
            ]
        }
        Pane::Timeline if explorer.range.anchor.is_some() => {
            vec![(&[Left, Right], "extend"), (&[Zoom], "filter by this range"), (&[Back], "cancel")]
        }
        Pane::Timeline if explorer.has_time_axis() => {
            vec![(&[Left, Right], "move"), (&[Range], "start a range"), (&[Threads], "threads")]
        }
        Pane::Tree if has_snapshots => vec![
            (&[Right], "expand"),
            (&[PreviousSnapshot, NextSnapshot], "snapshot"),
            (&[Search], "search"),
            (&[WhatGrew], "what grew"),
        ],
        Pane::Tree | Pane::Timeline => vec![
            (&[HotPath], "hot path"),
            (&[Search], "search"),
            (&[Zoom], "zoom"),
            (&[Invert], "invert"),
            (&[Focus], "focus"),
        ],
        Pane::Icicle => vec![
            (&[Zoom], "zoom"),
            (&[HotPath], "hot path"),
            (&[Search], "search"),
            (&[Flame], "flame"),
            (&[Invert], "invert"),
        ],
        Pane::Functions => vec![
            (&[Zoom], if explorer.has_callers() { "callers" } else { "in tree" }),
            (&[Sort], "sort"),
            (&[Search], "search"),
        ],
        Pane::Callers => {
            vec![(&[Zoom], "centre"), (&[Back], "back"), (&[Right], "expand"), (&[Search], "search")]
        }
    };
    hints.extend((explorer.profile().metrics.len() > 1).then_some((&[Metric][..], "metric")));
    hints.push((&[Source], "source"));
    hints
}

/// What has been typed, with a caret after it.
pub fn input(pen: &mut Pen, text: &str, theme: &Theme) {
    pen.put(&cut_start(text, pen.room().saturating_sub(1)), PLAIN).put(" ", theme.cursor);
}
