//! The Callers view.

use super::Screen;
use super::columns::{self, Column, Part};
use super::frame::summary;
use super::tree::{CALLS_WIDTH, Rows};
use crate::analysis::NodeId;
use crate::app::{Area, Centre, Explorer, SIDES, Task};
use crate::model::{Shape, Unit};

impl Screen<'_> {
    pub(super) fn callers(&mut self, explorer: &Explorer) {
        match &explorer.callers.centre {
            _ if !explorer.has_callers() => self.message(
                self.layout.tree,
                match explorer.profile().shape {
                    Shape::Estimated => {
                        "A call graph links functions, not lines. Group by function to see callers."
                    }
                    _ => "A flat table does not say who calls whom.",
                },
            ),
            Some(centre) if centre.views[0].cursor != NodeId::ROOT => {
                (0..2).for_each(|side| self.side(explorer, centre, side))
            }
            None if self.app.is_doing(Task::Callers) => {}
            _ => self.message(
                self.layout.tree,
                "No function with a cost is selected. Choose one in another view, or search for one.",
            ),
        }
    }

    fn side(&mut self, explorer: &Explorer, centre: &Centre, side: usize) {
        let (tree, area, theme, from_graph) =
            (centre.tree(side), self.layout.sides[side], self.theme, centre.neighbours.from_graph);
        let own = (side == 1 && !from_graph && (area.width >= 104 || tree.costs().is_comparison()))
            .then_some(Part::Own);
        let columns = Column::choose(tree.costs(), Part::Total, own, area.width);
        let graph = &explorer.profile().graph;
        let calls = |id: NodeId| {
            let node = tree.node(id);
            if node.depth == 1 {
                return explorer
                    .view
                    .functions
                    .calls()
                    .and_then(|calls| calls.text(node.function))
                    .unwrap_or_default();
            }
            let (this, that) = (node.function, tree.node(node.parent).function);
            let call = if side == 0 { graph.call(this, that) } else { graph.call(that, this) };
            call.filter(|_| node.depth == 2)
                .and_then(|call| call.count)
                .map(|count| Unit::Count.short(count))
                .unwrap_or_default()
        };
        let has_calls = from_graph && area.width >= 60 && explorer.view.functions.calls().is_some();

        let heading = Area {
            y: area.y.saturating_sub(self.layout.heading.height),
            height: self.layout.heading.height,
            ..area
        };
        let mut pen = self.pen(heading, 0);
        columns::titles(&mut pen, &columns, None, theme);
        pen.right("Calls", if has_calls { CALLS_WIDTH } else { 0 }, theme.dim)
            .skip(2)
            .put(SIDES[side], theme.accent);
        if side == 0 {
            let shape = if from_graph { Shape::Exact } else { tree.costs().shape };
            summary(pen.put(" · ", theme.dim), explorer, shape, None, theme);
        } else {
            pen.put(if from_graph { " · rows marked ≈ are estimated " } else { " " }, theme.dim)
                .fill("─", theme.dim);
        }
        let (calls, exact_depth) =
            (has_calls.then_some(&calls as _), if from_graph { 2 } else { usize::MAX });
        self.rows(
            explorer,
            &Rows {
                tree,
                view: &centre.views[side],
                area,
                columns: &columns,
                has_cursor: side == centre.side,
                calls,
                exact_depth,
            },
        );
    }
}
