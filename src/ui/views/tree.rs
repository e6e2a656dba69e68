//! The Tree view.

use ratatui::layout::Rect;

use crate::analysis::NodeId;
use crate::app::views::TreeView;
use crate::app::{Action, Explorer};
use crate::model::{Direction, Shape, Snapshot};
use crate::ui::{Column, Part, Rows, Screen, columns, summary};

/// From the first width on rows end with their self cost, and from the second it has a column.
const MIN_SELF_WIDTH: u16 = 60;
const SELF_COLUMN_WIDTH: u16 = 110;

impl Screen<'_> {
    pub fn tree(&mut self, explorer: &Explorer, view: &TreeView) {
        if let Some(timeline) = &explorer.profile().timeline {
            self.memory(explorer, timeline);
        }
        let tree = &explorer.answer().tree;
        let area = self.layout.rows;
        // Bottom-up, the self cost is the total of the first frames and nothing after them.
        let has_self = tree.direction() == Direction::TopDown;
        let ends_with_self = has_self
            && !tree.costs().is_comparison()
            && (MIN_SELF_WIDTH..SELF_COLUMN_WIDTH).contains(&area.width);
        let self_column = (has_self && !ends_with_self).then_some(Part::SelfCost);
        let columns = Column::choose(tree.costs(), Part::Total, self_column, area.width);
        let theme = self.theme;
        let mut pen = self.pen(self.layout.heading, 0);
        columns::titles(&mut pen, &columns, tree.costs(), None, theme);
        pen.last(if ends_with_self { " Self  " } else { "" }, theme.dim);
        summary(pen.skip(2), explorer, tree.costs().shape, Some(tree.direction().name()), theme);
        if view.rows().cursor() == NodeId::ROOT {
            return self.no_rows(explorer, area);
        }
        self.rows(explorer, &Rows { ends_with_self, ..Rows::new(tree, view.rows(), area, &columns) });
    }

    /// Says why there is nothing to show.
    pub fn no_rows(&mut self, explorer: &Explorer, area: Rect) {
        let costs = explorer.answer().costs();
        let query = &explorer.answer().query;
        let key = |action| self.app.settings.keys.hint(action);
        let text = match explorer.profile().snapshot(query.selection.snapshot) {
            Some(Snapshot { number, samples: None, .. }) if costs.total != 0 => {
                let [back, on] = [Action::PreviousSnapshot, Action::NextSnapshot].map(key);
                format!("Snapshot {number} has no tree. {back} and {on} go to the nearest that have one.")
            }
            _ if costs.shape == Shape::Flat && !costs.metric().has_self => {
                let key = key(Action::Functions);
                format!(
                    "This table has only inclusive costs, which do not add up to a tree. {key} lists them."
                )
            }
            _ if query.is_filtered() => {
                format!("The filters leave nothing to show. {} undoes the last.", key(Action::Undo))
            }
            _ => format!("No function has any cost in `{}` here.", costs.metric().name),
        };
        self.message(area, &text);
    }
}
