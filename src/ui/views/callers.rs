//! The Callers view.

use ratatui::layout::Rect;

use crate::analysis::NodeId;
use crate::app::views::{CallersView, Centre, Half, ViewKind};
use crate::app::{Explorer, Task};
use crate::model::{Shape, Unit};
use crate::ui::{CALLS_WIDTH, Column, Part, Rows, Screen, columns, summary};

impl Screen<'_> {
    pub fn callers(&mut self, explorer: &Explorer, view: &CallersView) {
        let has_callers = explorer.answer().has_callers();
        let text = match view.centre() {
            _ if !has_callers && explorer.profile().shape == Shape::Estimated => {
                "A call graph links functions, not lines. Group by function to see callers."
            }
            _ if !has_callers => "A flat table does not say who calls whom.",
            Some(centre) if centre.half(Half::Callers).1.cursor() != NodeId::ROOT => {
                let halves = Half::BOTH.into_iter().zip(centre.areas(&self.layout));
                return halves.for_each(|(half, area)| self.half(explorer, centre, half, area));
            }
            None if self.app.awaited().any(|job| job.task == Task::View(ViewKind::Callers)) => return,
            _ => "No function with a cost is selected. Choose one in another view, or search for one.",
        };
        self.message(self.layout.rows, text);
    }

    fn half(&mut self, explorer: &Explorer, centre: &Centre, half: Half, area: Rect) {
        let (tree, rows) = centre.half(half);
        let theme = self.theme;
        let from_graph = centre.is_from_graph();
        let costs = tree.costs();
        let has_self = half == Half::Callees && !from_graph && area.width >= 104;
        let columns = Column::choose(costs, Part::Total, has_self.then_some(Part::SelfCost), area.width);
        let all_calls = explorer.answer().functions.calls().filter(|_| from_graph && area.width >= 60);
        let calls = |id: NodeId| {
            let node = tree.node(id);
            let (this, that) = (node.function, tree.node(node.parent).function);
            let (caller, callee) = if half == Half::Callers { (this, that) } else { (that, this) };
            match node.depth {
                1 => all_calls?.text(this),
                2 => Some(Unit::Count.short(explorer.profile().graph.call(caller, callee)?.count?)),
                _ => None,
            }
        };

        let height = self.layout.heading.height;
        let mut pen = self.pen(Rect { y: area.y.saturating_sub(height), height, ..area }, 0);
        columns::titles(&mut pen, &columns, costs, None, theme);
        pen.right("Calls", all_calls.map_or(0, |_| CALLS_WIDTH), theme.dim);
        pen.skip(2).put(&half.to_string(), theme.accent);
        if half == Half::Callers {
            let shape = if from_graph { Shape::Exact } else { tree.costs().shape };
            summary(pen.put(" · ", theme.dim), explorer, shape, None, theme);
        } else {
            pen.put(if from_graph { " · rows marked ≈ are estimated " } else { " " }, theme.dim);
            pen.fill("─", theme.dim);
        }
        let rows = Rows {
            has_cursor: centre.has_cursor(half),
            calls: all_calls.map(|_| &calls as _),
            exact_depth: if from_graph { 2 } else { usize::MAX },
            ..Rows::new(tree, rows, area, &columns)
        };
        self.rows(explorer, &rows);
    }
}
