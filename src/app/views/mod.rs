//! The views of a profile. Each owns its state, sees the rest through a [`Context`], and says what it wants done.

mod callers;
mod chart;
mod functions;
mod icicle;
mod timeline;
mod tree;

pub use callers::{CallersView, Centre, Half};
pub use chart::{ChartView, Cursor, LaneRows, plot};
pub use functions::{FunctionsView, Listing, SideColumn};
pub use icicle::{Block, IcicleView};
use itertools::Itertools;
use strum::VariantArray;
pub use timeline::{TimelineView, move_snapshot};
pub use tree::TreeView;

use super::{
    Action, Click, Command, Commands, FunctionKey, Hint, Layout, Order, Outcome, Output, TreeRows, Work,
};
use crate::analysis::chart::{Chart, SpanId};
use crate::analysis::{Activity, Amount, Answer, CostPair, Node, NodeId, Occurrences, Query, SortKey, Tree};
use crate::model::{Direction, FunctionId, Shape};

/// In the order of their keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum ViewKind {
    #[default]
    Tree,
    Icicle,
    Functions,
    Callers,
    Timeline,
    Chart,
}

/// What a view's job brings back.
pub enum ViewOutput {
    Functions(Listing),
    Callers(Box<Centre>),
    Activity(Activity),
    Chart(Box<Chart>),
    /// What a search of the chart found.
    Span(Option<SpanId>),
}

impl From<ViewOutput> for Output {
    fn from(output: ViewOutput) -> Output {
        Output::Explorer(Outcome::View(output))
    }
}

/// What a view may know beyond its own state.
pub struct Context<'a> {
    pub answer: &'a Answer,
    /// What the keys so far have asked for.
    pub query: &'a Query,
    /// The tree's cursor and the node that it is zoomed to, which all views share.
    pub cursor: NodeId,
    pub zoom: NodeId,
    pub layout: &'a Layout,
}

impl<'a> Context<'a> {
    pub fn new(answer: &'a Answer, query: &'a Query, views: &Views, layout: &'a Layout) -> Context<'a> {
        Context { answer, query, cursor: views.tree.cursor(), zoom: views.tree.zoom(), layout }
    }

    /// How many rows are on the screen.
    fn page(&self) -> usize {
        self.layout.rows.height.into()
    }
}

/// The function under the cursor, with its node if the view has nodes.
#[derive(Clone, Copy)]
pub struct Selected<'a> {
    pub function: FunctionId,
    pub cost: CostPair,
    /// The total on its row, which in a chain is that of the first frame.
    pub row_total: Amount,
    pub node: Option<(&'a Tree, NodeId)>,
    /// A self cost means something here.
    pub has_self: bool,
    /// The nodes above it are its callees, not its callers.
    pub is_inverted: bool,
}

impl<'a> Selected<'a> {
    fn node(tree: &'a Tree, rows: &TreeRows) -> Option<Selected<'a>> {
        let id = rows.selected()?;
        let Node { function, cost, depth, .. } = tree.node(id);
        let is_inverted = tree.direction() == Direction::BottomUp;
        let has_self = !is_inverted || depth == 1;
        let row_total = tree.node(rows.cursor_row(tree)).cost.new.total;
        Some(Selected { function, cost, row_total, node: Some((tree, id)), has_self, is_inverted })
    }
}

/// The defaults suit a view that shows the tree's cursor and needs no job.
pub trait View {
    /// Takes an action that means something different in each view, such as a move.
    fn act(&mut self, action: Action, context: &Context) -> Commands;

    fn click(&mut self, click: Click, context: &Context) -> Commands;

    /// Brings the cursor into sight, or returns the work that the view is waiting for.
    fn settle(&mut self, context: &Context) -> Option<Work>;

    /// The keys that matter most here, most useful first.
    fn hints(&self, answer: &Answer) -> Vec<Hint>;

    /// The user has come from another view, where this function was selected.
    fn enter(&mut self, function: Option<FunctionId>, _: &Context) -> Commands {
        Order::Locate(function).into()
    }

    fn selected<'a>(&'a self, answer: &'a Answer, rows: &TreeRows) -> Option<Selected<'a>> {
        Selected::node(&answer.tree, rows)
    }

    /// Esc undoes a step of the view's own, if there is one.
    fn step_back(&mut self) -> Option<Commands> {
        None
    }

    /// The answer has changed. Returns what was computed from the old one, to be freed elsewhere.
    fn invalidate(&mut self) -> Box<dyn Send> {
        Box::new(())
    }

    /// Moves to a later or an earlier row that a search matches. Returns false if the view follows the tree instead.
    fn step_to_match(&mut self, _step: isize, _: &Occurrences) -> bool {
        false
    }

    /// Moves to a function that a search found. Returns false if the view follows the tree instead.
    fn show_function(&mut self, _: FunctionKey) -> bool {
        false
    }
}

/// Every view of one profile. Each keeps its state while another is shown.
pub struct Views {
    current: ViewKind,
    pub tree: TreeView,
    pub icicle: IcicleView,
    pub functions: FunctionsView,
    pub callers: CallersView,
    pub timeline: TimelineView,
    pub chart: ChartView,
}

impl Views {
    pub fn new(answer: &Answer) -> Views {
        Views {
            current: if answer.profile.shape == Shape::Exact { ViewKind::Tree } else { ViewKind::Functions },
            tree: TreeView::new(answer),
            icicle: IcicleView::default(),
            functions: FunctionsView::default(),
            callers: CallersView::default(),
            timeline: TimelineView::default(),
            chart: ChartView::default(),
        }
    }

    pub fn current(&self) -> ViewKind {
        self.current
    }

    pub fn view(&self) -> &dyn View {
        match self.current {
            ViewKind::Tree => &self.tree,
            ViewKind::Icicle => &self.icicle,
            ViewKind::Functions => &self.functions,
            ViewKind::Callers => &self.callers,
            ViewKind::Timeline => &self.timeline,
            ViewKind::Chart => &self.chart,
        }
    }

    fn view_mut(&mut self, kind: ViewKind) -> &mut dyn View {
        match kind {
            ViewKind::Tree => &mut self.tree,
            ViewKind::Icicle => &mut self.icicle,
            ViewKind::Functions => &mut self.functions,
            ViewKind::Callers => &mut self.callers,
            ViewKind::Timeline => &mut self.timeline,
            ViewKind::Chart => &mut self.chart,
        }
    }

    pub(super) fn current_mut(&mut self) -> &mut dyn View {
        self.view_mut(self.current)
    }

    pub fn selected<'a>(&'a self, answer: &'a Answer) -> Option<Selected<'a>> {
        self.view().selected(answer, self.tree.rows())
    }

    /// Gives an action to the current view, or to the one view that it is for.
    pub(super) fn act(&mut self, action: Action, context: &Context) -> Commands {
        match action {
            Action::FoldChains => self.tree.act(action, context),
            Action::Flame => self.icicle.turn(self.current == ViewKind::Icicle),
            Action::Range if self.current != ViewKind::Chart => {
                self.timeline.mark_range(self.current == ViewKind::Timeline, context)
            }
            Action::StackBy => self.timeline.stack_otherwise(context),
            _ => self.current_mut().act(action, context),
        }
    }

    pub(super) fn click(&mut self, click: Click, context: &Context) -> Commands {
        match click.within(context.layout.plot) {
            Some((column, _)) => self.timeline.click_chart(column, context),
            None => self.current_mut().click(click, context),
        }
    }

    /// `found` is what the last search matches.
    pub(super) fn settle(&mut self, context: &Context, found: Option<&Occurrences>) -> Option<Work> {
        if self.current == ViewKind::Timeline {
            let selected = self.selected(context.answer).map(|selected| selected.function);
            self.timeline.mark(found.map_or(Vec::from_iter(selected), |found| found.functions().collect()));
            // It shows the tree's rows below its chart.
            self.tree.settle(context);
        }
        self.current_mut().settle(context)
    }

    /// Changes the view, and takes the selection along.
    pub(super) fn show(&mut self, kind: ViewKind, context: &Context) -> Commands {
        let function = self.selected(context.answer).map(|selected| selected.function);
        let is_in_zoom = |&node: &NodeId| {
            context.zoom == NodeId::ROOT || context.answer.tree.ancestry(node).contains(&context.zoom)
        };
        if let Some(node) = self.chart.node().filter(|_| self.current == ViewKind::Chart).filter(is_in_zoom) {
            self.tree.select(node);
        }
        match std::mem::replace(&mut self.current, kind) == kind {
            true => Commands::new(),
            false => self.current_mut().enter(function, context),
        }
    }

    pub(super) fn show_callers(&mut self, context: &Context) -> Commands {
        let origin = self.current;
        let commands = self.show(ViewKind::Callers, context);
        self.callers.set_origin(origin);
        commands
    }

    pub(super) fn return_to(&mut self, kind: ViewKind) -> Commands {
        self.current = kind;
        Commands::new()
    }

    pub(super) fn sort(&mut self, key: SortKey, context: &Context) -> Commands {
        let commands = self.show(ViewKind::Functions, context);
        self.functions.sort_by(key);
        commands
    }

    /// Undoes a step of the current view's, or else a zoom. `None` if there is neither.
    pub(super) fn step_back(&mut self, context: &Context) -> Option<Commands> {
        let commands = self.current_mut().step_back();
        commands.or_else(|| self.tree.zoom_out(&context.answer.tree).then(Commands::new))
    }

    pub(super) fn receive(&mut self, output: ViewOutput) {
        match output {
            ViewOutput::Functions(listing) => self.functions.receive(listing),
            ViewOutput::Callers(centre) => self.callers.receive(centre),
            ViewOutput::Activity(activity) => self.timeline.receive(activity),
            ViewOutput::Chart(chart) => self.chart.receive_chart(*chart),
            ViewOutput::Span(span) => self.chart.receive_span(span),
        }
    }

    pub(super) fn invalidate(&mut self) -> Vec<Box<dyn Send>> {
        ViewKind::VARIANTS.iter().map(|&kind| self.view_mut(kind).invalidate()).collect()
    }
}

/// A double click on something does what Enter does.
fn enter_if(has_selected: bool, click: Click) -> Commands {
    Vec::from_iter((has_selected && click.is_double).then_some(Command::Act(Action::Zoom)))
}
