//! The Chart view: a lane for each thread, of which the chosen one is a flame chart in time order.

mod rows;
mod window;

use std::collections::VecDeque;
use std::sync::Arc;

pub use rows::{LaneRows, plot};
use window::Window;

use super::{Context, Selected, View, ViewKind, ViewOutput, enter_if};
use crate::analysis::chart::{Chart, SpanId};
use crate::analysis::{Answer, NodeId, Occurrences, TimeRange};
use crate::app::{Action, Click, Commands, FunctionKey, Hint, QueryEdit, Task, TreeRows, Work, tell};
use crate::model::{Direction, FunctionId};

/// The margins around a span, in hundredths of it: after Enter, and after a search.
const ZOOM_MARGIN: i64 = 3;
const FOUND_MARGIN: i64 = 150;
/// A search zooms to what it finds if that has less than one in so many columns.
const TOO_NARROW: i64 = 20;

/// The selected span, with what takes more than a glance to know of it.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub span: SpanId,
    pub self_time: i64,
    /// Its stack's node in the tree, if it has one.
    node: Option<NodeId>,
}

/// A span that takes a search to find.
enum Wanted {
    /// The longest call of a function, and whether to zoom to it.
    Longest(FunctionKey, bool),
    /// The next call of some functions, or the one before.
    Next(Vec<FunctionId>, bool),
}

#[derive(Default)]
pub struct ChartView {
    chart: Option<Arc<Chart>>,
    /// `None` until there is a chart with a lane.
    cursor: Option<Cursor>,
    window: Window,
    rows: LaneRows,
    /// The span at which a range was started.
    anchor: Option<TimeRange>,
    /// In the order in which the user asked. The first is being searched for.
    wanted: VecDeque<Wanted>,
    /// What the last search found, and whether to zoom to it.
    found: Option<(SpanId, bool)>,
    /// The cursor in the chart of the query before: its lane's key, its depth and its time.
    resume: Option<((String, Option<usize>), usize, i64)>,
}

impl ChartView {
    /// `None` while it is being made.
    pub fn chart(&self) -> Option<&Chart> {
        self.chart.as_deref()
    }

    /// `None` too if it has no lanes.
    pub fn shown(&self) -> Option<(&Chart, Cursor, TimeRange)> {
        let chart = self.chart()?;
        Some((chart, self.cursor?, self.window.range(chart.extent)))
    }

    pub fn rows(&self) -> &LaneRows {
        &self.rows
    }

    /// The range that is being chosen: from the span where it was started to the selected one.
    pub fn pending_range(&self) -> Option<TimeRange> {
        let (chart, cursor, _) = self.shown()?;
        let anchor = self.anchor?;
        let time = chart.time(cursor.span);
        let from = anchor.from.min(time.from).max(0);
        Some(TimeRange { from, to: anchor.to.max(time.to).max(from.saturating_add(1)) })
    }

    /// The selection's node in the tree.
    pub(super) fn node(&self) -> Option<NodeId> {
        self.cursor?.node
    }

    pub(super) fn receive_chart(&mut self, chart: Chart) {
        self.chart = Some(Arc::new(chart));
    }

    pub(super) fn receive_span(&mut self, span: Option<SpanId>) {
        let zooms = !matches!(self.wanted.pop_front(), Some(Wanted::Longest(_, false)));
        self.found = span.map(|span| (span, zooms));
    }

    fn select(&mut self, span: SpanId, answer: &Answer) {
        let Some(chart) = self.chart().filter(|_| self.cursor.is_none_or(|it| it.span != span)) else {
            return;
        };
        let mut path = chart.path(span);
        if answer.tree.direction() == Direction::BottomUp {
            path.drain(..path.len().saturating_sub(1));
        }
        let child = |node, &function| answer.tree.child_with(node, answer.key(function));
        let node = path.iter().try_fold(NodeId::ROOT, child).filter(|&node| node != NodeId::ROOT);
        self.cursor = Some(Cursor { span, self_time: chart.self_time(span), node });
    }

    fn mark_range(&mut self, time: TimeRange) -> Commands {
        let range = self.pending_range();
        self.anchor = self.anchor.xor(Some(time));
        range.map(|range| QueryEdit::Time(Some(range)).into()).unwrap_or_default()
    }

    /// The span that a key moves to in the chosen lane.
    fn target(chart: &Chart, span: SpanId, action: Action, window: TimeRange) -> Option<SpanId> {
        match action {
            Action::Left => Some(chart.step(span, -1)),
            Action::Right => Some(chart.step(span, 1)),
            Action::First => Some(chart.step(span, isize::MIN)),
            Action::Last => Some(chart.step(span, isize::MAX)),
            Action::Up => chart.enclosing(span),
            Action::Down => chart.longest_inner(span, window),
            Action::HotPath => Some(chart.hot_end(span, window)),
            _ => None,
        }
    }

    fn search(&self, chart: &Arc<Chart>, answer: &Answer) -> Option<Work> {
        let chart = Arc::clone(chart);
        let from = self.cursor?.span;
        let range = answer.time_range().unwrap_or(chart.extent);
        let task = Task::View(ViewKind::Chart);
        Some(match *self.wanted.front()? {
            Wanted::Longest(key, _) => {
                let function = answer.tree.symbols().with_key(key);
                Work::new(task, move |progress| {
                    let span =
                        function.map(|function| chart.longest_call(function, range, progress)).transpose()?;
                    Ok(ViewOutput::Span(span.flatten()).into())
                })
            }
            Wanted::Next(ref functions, is_backwards) => {
                let functions = functions.clone();
                Work::new(task, move |progress| {
                    Ok(ViewOutput::Span(chart.next_call(&functions, from, is_backwards, progress)?).into())
                })
            }
        })
    }
}

/// The middle of the part of a span that is in the window, or else of the window.
fn moment(time: TimeRange, window: TimeRange) -> i64 {
    let shown = TimeRange { from: time.from.max(window.from), to: time.to.min(window.to) };
    if shown.length() < 0 { window.middle() } else { shown.middle() }
}

impl View for ChartView {
    fn act(&mut self, action: Action, &Context { answer, .. }: &Context) -> Commands {
        if action == Action::Back {
            return QueryEdit::Time(None).into();
        }
        let Some((chart, Cursor { span, .. })) = self.chart.clone().zip(self.cursor) else {
            return Commands::new();
        };
        let extent = chart.extent;
        let time = chart.time(span);
        let window = self.window.range(extent);
        match action {
            Action::Range => return self.mark_range(time),
            Action::Zoom if self.anchor.is_some() => return self.mark_range(time),
            Action::Zoom => self.window.zoom_to(time, ZOOM_MARGIN, extent),
            Action::Closer | Action::Further => self.window.scale(action == Action::Closer, time, extent),
            Action::Earlier | Action::Later => {
                self.window.pan(if action == Action::Earlier { -1 } else { 1 }, extent);
                if !self.window.shows(time, extent) {
                    self.select(chart.at(span.lane, span.depth, self.window.range(extent).middle()), answer);
                }
            }
            _ if let Some(target) = ChartView::target(&chart, span, action, window) => {
                self.select(target, answer);
                if !matches!(action, Action::Up) {
                    self.window.reveal(chart.time(target), extent);
                }
            }
            // Up from the outermost span, and down from an innermost, lead to the next lane too.
            _ => {
                let (step, depth) = match action {
                    Action::PreviousSnapshot => (-1, span.depth),
                    Action::NextSnapshot => (1, span.depth),
                    Action::Up | Action::Down => (action.step(1).unwrap_or(0), 0),
                    _ => (action.step(self.rows.page()).unwrap_or(0), span.depth),
                };
                let lane = span.lane.saturating_add_signed(step).min(chart.lanes.len() - 1);
                if lane != span.lane {
                    self.select(chart.at(lane, depth, moment(time, window)), answer);
                } else if step != 0 && !matches!(action, Action::Up | Action::Down) {
                    return tell(if step < 0 { "this is the first lane" } else { "this is the last lane" });
                }
            }
        }
        Commands::new()
    }

    fn click(&mut self, click: Click, context: &Context) -> Commands {
        let Some((chart, cursor, window)) = self.shown() else { return Commands::new() };
        let area = plot(context.layout.rows);
        let row =
            click.within(context.layout.rows).and_then(|(_, row)| self.rows.rows(chart).get(row).copied());
        let Some((lane, depth)) = row else { return Commands::new() };
        let columns = 2 * usize::from(area.width);
        let clicked = click.within(area).map(|(column, _)| window.boundary(2 * column + 1, columns));
        let time = clicked.unwrap_or(moment(chart.time(cursor.span), window));
        self.select(chart.at(lane, depth.unwrap_or(0), time), context.answer);
        enter_if(true, click)
    }

    fn settle(&mut self, context @ &Context { answer, .. }: &Context) -> Option<Work> {
        let Some(chart) = self.chart.clone() else {
            let make = answer.overview.has_times().then(|| answer.chart())?;
            return Some(Work::new(Task::View(ViewKind::Chart), move |progress| {
                Ok(ViewOutput::Chart(Box::new(make(progress)?)).into())
            }));
        };
        if self.cursor.is_none() && !chart.lanes.is_empty() {
            let (key, depth, time) = self.resume.take().unwrap_or_default();
            let lane = chart.lanes.iter().position(|lane| lane.key() == key);
            self.select(chart.at(lane.unwrap_or(0), depth, time), answer);
        }
        if let Some((span, zooms)) = self.found.take() {
            self.select(span, answer);
            let time = chart.time(span);
            let is_narrow =
                (1..self.window.range(chart.extent).length() / TOO_NARROW).contains(&time.length());
            if zooms && is_narrow {
                self.window.zoom_to(time, FOUND_MARGIN, chart.extent);
            } else {
                self.window.reveal(time, chart.extent);
            }
        }
        self.rows.settle(&chart, self.cursor?.span, context.page());
        self.search(&chart, answer)
    }

    fn hints(&self, answer: &Answer) -> Vec<Hint> {
        use Action::*;
        if !answer.overview.has_times() {
            vec![(&[Tree], "tree"), (&[Search], "search")]
        } else if self.anchor.is_some() {
            vec![(&[Zoom], "filter by this range"), (&[Left, Right], "extend"), (&[Back], "cancel")]
        } else {
            vec![
                (&[Zoom], "zoom"),
                (&[Closer, Further], "in, out"),
                (&[Earlier, Later], "pan"),
                (&[PreviousSnapshot, NextSnapshot], "lane"),
                (&[Range], "range"),
                (&[Left, Right], "previous, next span"),
                (&[Up, Down], "enclosing, inner"),
                (&[Search], "to the longest call"),
            ]
        }
    }

    fn enter(&mut self, function: Option<FunctionId>, context: &Context) -> Commands {
        self.anchor = None;
        let selected = self.shown().and_then(|(chart, cursor, _)| chart.function(cursor.span));
        let other = function.filter(|_| function != selected);
        self.wanted =
            other.map(|function| Wanted::Longest(context.answer.key(function), false)).into_iter().collect();
        Commands::new()
    }

    fn selected<'a>(&'a self, answer: &'a Answer, _: &TreeRows) -> Option<Selected<'a>> {
        let (chart, Cursor { span, node, .. }, _) = self.shown()?;
        let function = chart.function(span)?;
        let node = node.filter(|&id| answer.tree.node(id).function == function);
        let cost = match node {
            Some(id) => answer.tree.node(id).cost,
            None => answer.functions.row(function).map(|row| row.cost).unwrap_or_default(),
        };
        let node = node.map(|id| (&answer.tree, id));
        Some(Selected { function, cost, row_total: cost.new.total, node, has_self: true, is_inverted: false })
    }

    fn step_back(&mut self) -> Option<Commands> {
        (self.anchor.take().is_some() || self.window.step_back()).then(Commands::new)
    }

    fn invalidate(&mut self) -> Box<dyn Send> {
        if let Some((chart, Cursor { span, .. }, window)) = self.shown() {
            self.resume = Some((chart.lanes[span.lane].key(), span.depth, moment(chart.time(span), window)));
        }
        self.wanted.retain(|wanted| matches!(wanted, Wanted::Longest(..)));
        self.found = None;
        self.cursor = None;
        Box::new(self.chart.take())
    }

    fn step_to_match(&mut self, step: isize, occurrences: &Occurrences) -> bool {
        self.wanted.push_back(Wanted::Next(occurrences.functions().collect(), step < 0));
        true
    }

    fn show_function(&mut self, function: FunctionKey) -> bool {
        self.wanted.push_back(Wanted::Longest(function, true));
        true
    }
}
