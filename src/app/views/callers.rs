//! The Callers view: one function, with a tree of its callers above and one of its callees below.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::{Context, Selected, View, ViewKind, ViewOutput, enter_if};
use crate::analysis::{Answer, CallerCallee, NodeId, Tree};
use crate::app::{
    Action, Click, Commands, FunctionKey, Hint, Layout, Order, Outline, Purpose, Task, TreeRows, Work,
};
use crate::model::FunctionId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
pub enum Half {
    #[default]
    Callers,
    Callees,
}

impl Half {
    pub const BOTH: [Half; 2] = [Half::Callers, Half::Callees];
}

/// The function in the centre, with its two trees.
pub struct Centre {
    function: FunctionKey,
    /// In the order of [`Half`].
    halves: [(Tree, TreeRows); 2],
    from_graph: bool,
    /// The half that has the cursor.
    half: Half,
    zoom: NodeId,
    /// The rows that both halves were opened for.
    room: usize,
}

impl Centre {
    pub fn half(&self, half: Half) -> &(Tree, TreeRows) {
        &self.halves[half as usize]
    }

    pub fn has_cursor(&self, half: Half) -> bool {
        self.half == half
    }

    /// See [`CallerCallee::from_graph`].
    pub fn is_from_graph(&self) -> bool {
        self.from_graph
    }

    /// Where the halves are. Each has the rows that it needs; if both need more, the one that has more gets more.
    pub fn areas(&self, layout: &Layout) -> [Rect; 2] {
        let room = usize::from(layout.rows.height.saturating_sub(layout.heading.height));
        let [upper, lower] = self.halves.each_ref().map(|(tree, rows)| rows.count(tree, 2 * room));
        let share = (room * upper / (upper + lower).max(1)).max(room / 3).min(room - room / 3);
        layout.halves(upper.min(share.max(room.saturating_sub(lower))) as u16)
    }

    /// Opens both halves as far as the screen holds.
    fn fill(&mut self, layout: &Layout) {
        self.room = layout.rows.height.into();
        // A first opening shows how much each half has.
        self.halves.iter_mut().for_each(|(tree, rows)| rows.fill(tree, 2 * self.room));
        for (area, (tree, rows)) in self.areas(layout).into_iter().zip(&mut self.halves) {
            rows.fill(tree, area.height.into());
        }
    }

    fn selected(&self) -> Option<Selected<'_>> {
        let (tree, rows) = self.half(self.half);
        Some(Selected {
            has_self: false,
            is_inverted: self.half == Half::Callers,
            ..Selected::node(tree, rows)?
        })
    }

    /// Moving past the end of one half goes on in the other.
    fn act(&mut self, action: Action, page: usize) {
        let (tree, rows) = &mut self.halves[self.half as usize];
        let before = rows.cursor_row(tree);
        rows.act(tree, action, page);
        let is_stuck = rows.cursor_row(tree) == before;
        let (half, end) = match (action, action.step(page), self.half) {
            (Action::First, ..) => (Half::Callers, action),
            (Action::Last, ..) => (Half::Callees, action),
            (_, Some(1..), Half::Callers) if is_stuck => (Half::Callees, Action::First),
            (_, Some(..=0), Half::Callees) if is_stuck => (Half::Callers, Action::Last),
            _ => return,
        };
        self.half = half;
        let (tree, rows) = &mut self.halves[half as usize];
        rows.act(tree, end, page);
    }

    fn visit(&self) -> Visit {
        let (tree, rows) = self.half(self.half);
        Visit { function: self.function, half: self.half, cursor: tree.path(rows.cursor()) }
    }
}

/// A function to centre on, and where to put the cursor there.
#[derive(Default)]
struct Visit {
    function: FunctionKey,
    half: Half,
    cursor: Vec<FunctionKey>,
}

#[derive(Default)]
pub struct CallersView {
    centre: Option<Box<Centre>>,
    /// What to show, while `centre` is not that yet.
    wanted: Option<Visit>,
    /// The earlier centres, for Esc to go back through.
    trail: Vec<Visit>,
    /// The view that Esc goes back to after them.
    origin: Option<ViewKind>,
}

impl CallersView {
    pub fn centre(&self) -> Option<&Centre> {
        self.centre.as_deref()
    }

    pub(super) fn set_origin(&mut self, origin: ViewKind) {
        self.origin = Some(origin);
    }

    pub(super) fn receive(&mut self, mut centre: Box<Centre>) {
        let Some(visit) = self.wanted.take_if(|visit| visit.function == centre.function) else { return };
        centre.half = visit.half;
        let (tree, rows) = &mut centre.halves[visit.half as usize];
        let cursor = tree.follow(&visit.cursor);
        if cursor != NodeId::ROOT {
            rows.go_to(tree, cursor);
        }
        self.centre = Some(centre);
    }

    fn go_to(&mut self, visit: Visit) {
        self.wanted = Some(visit);
        self.centre = None;
    }
}

impl View for CallersView {
    fn act(&mut self, action: Action, context: &Context) -> Commands {
        match self.centre().and_then(Centre::selected).filter(|_| action == Action::Zoom) {
            Some(selected) => _ = self.show_function(context.answer.key(selected.function)),
            None => {
                if let Some(centre) = &mut self.centre {
                    centre.act(action, context.page() / 2);
                }
            }
        }
        Commands::new()
    }

    fn click(&mut self, click: Click, context: &Context) -> Commands {
        let Some(centre) = &mut self.centre else { return Commands::new() };
        let mut halves = Half::BOTH.into_iter().zip(centre.areas(context.layout));
        let clicked = halves.find_map(|(half, area)| Some((half, click.within(area)?.1)));
        let Some((half, row)) = clicked else { return Commands::new() };
        let (tree, rows) = &mut centre.halves[half as usize];
        let has_selected = rows.click(tree, row);
        if has_selected {
            centre.half = half;
        }
        enter_if(has_selected, click)
    }

    fn settle(&mut self, &Context { answer, zoom, layout, .. }: &Context) -> Option<Work> {
        if let Some(centre) = self.centre.as_mut().filter(|centre| centre.zoom == zoom) {
            if centre.room != usize::from(layout.rows.height) {
                centre.fill(layout);
            }
            for (area, (tree, rows)) in centre.areas(layout).into_iter().zip(&mut centre.halves) {
                rows.settle(tree, area);
            }
            return None;
        }
        self.invalidate();
        let function = self.wanted.as_ref().filter(|_| answer.has_callers())?.function;
        let find = answer.caller_callee(answer.tree.symbols().with_key(function)?, zoom);
        let packages = Arc::clone(&answer.packages);
        Some(Work::new(Task::View(ViewKind::Callers), move |progress| {
            let CallerCallee { callers, callees, from_graph, .. } = find(progress)?;
            let outline = || Outline::new(&packages, Purpose::Neighbours, Default::default(), !from_graph);
            let [upper, lower] = [&callers, &callees].map(|tree| TreeRows::new(tree, outline()));
            let halves = [(callers, upper), (callees, lower)];
            let centre = Centre { function, halves, from_graph, half: Half::Callers, zoom, room: 0 };
            Ok(ViewOutput::Callers(Box::new(centre)).into())
        }))
    }

    fn hints(&self, _: &Answer) -> Vec<Hint> {
        use Action::*;
        vec![(&[Zoom], "centre"), (&[Back], "back"), (&[Right], "expand"), (&[Search], "search")]
    }

    fn enter(&mut self, function: Option<FunctionId>, context: &Context) -> Commands {
        let wanted = function.map(|id| Visit { function: context.answer.key(id), ..Visit::default() });
        *self = CallersView { wanted, ..CallersView::default() };
        Commands::new()
    }

    fn selected<'a>(&'a self, _: &'a Answer, _: &TreeRows) -> Option<Selected<'a>> {
        self.centre()?.selected()
    }

    fn step_back(&mut self) -> Option<Commands> {
        let Some(visit) = self.trail.pop() else { return Some(Order::Return(self.origin.take()?).into()) };
        self.go_to(visit);
        Some(Commands::new())
    }

    fn invalidate(&mut self) -> Box<dyn Send> {
        self.wanted = self.wanted.take().or_else(|| self.centre().map(Centre::visit));
        Box::new(self.centre.take())
    }

    fn show_function(&mut self, function: FunctionKey) -> bool {
        if self.centre().is_none_or(|centre| centre.function != function) {
            self.trail.extend(self.centre().map(Centre::visit));
            self.go_to(Visit { function, ..Visit::default() });
        }
        true
    }
}
