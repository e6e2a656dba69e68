//! The user's place in a tree, carried across a rebuild as paths of functions.

use foldhash::HashMap;

use super::outline::{Mark, Outline};
use super::tree_view::TreeView;
use crate::analysis::{Answer, NodeId, Occurrences, Tree};
use crate::model::Direction;
use crate::work::{Cancelled, Progress};

/// What Esc goes back to after a zoom.
#[derive(Clone, Copy, Debug)]
pub struct Zoom {
    pub root: NodeId,
    pub cursor: NodeId,
    pub top: NodeId,
    pub slide: usize,
}

#[derive(Clone, Debug)]
pub struct Place {
    direction: Direction,
    cursor: Vec<u64>,
    /// How far from the top of the screen the cursor was.
    position: usize,
    /// The root of each zoom, outermost first.
    zooms: Vec<Vec<u64>>,
    /// Marked nodes and those above them, parents first: the parent's entry, the function's key and the mark.
    marks: Vec<(Option<usize>, u64, Option<Mark>)>,
    folds_chains: bool,
}

impl Place {
    pub fn of(tree: &Tree, view: &TreeView, zooms: &[Zoom], rows: usize) -> Place {
        let (mut marks, mut entries) = (Vec::new(), HashMap::<NodeId, usize>::default());
        for &marked in view.outline.marks.keys() {
            let new: Vec<NodeId> =
                tree.ancestry(marked).take_while(|node| !entries.contains_key(node)).collect();
            for &node in new.iter().rev() {
                let key = tree.symbols().key(tree.node(node).function);
                marks.push((
                    entries.get(&tree.parent(node)).copied(),
                    key,
                    view.outline.marks.get(&node).copied(),
                ));
                entries.insert(node, marks.len() - 1);
            }
        }
        let roots = zooms.iter().map(|zoom| zoom.root).chain([view.outline.root()]).skip(1);
        Place {
            direction: tree.direction(),
            cursor: tree.path(view.cursor),
            position: view.rows(tree, rows).position(|row| row == view.cursor_row(tree)).unwrap_or(rows / 2),
            zooms: roots.map(|root| tree.path(root)).collect(),
            marks,
            folds_chains: view.outline.folds_chains(),
        }
    }

    /// The same place in another view, or the nearest that it has. `None` if it has nothing like it.
    pub fn restore(
        &self,
        view: &Answer,
        progress: &Progress,
    ) -> Result<Option<(TreeView, Vec<Zoom>)>, Cancelled> {
        let tree = &view.tree;
        let Some(cursor) = self.find_cursor(view, progress)?.filter(|&cursor| cursor != NodeId::ROOT) else {
            return Ok(None);
        };
        let (mut marks, mut zooms, mut root) = (HashMap::default(), Vec::new(), NodeId::ROOT);
        if self.direction == tree.direction() {
            let mut nodes: Vec<NodeId> = Vec::with_capacity(self.marks.len());
            for &(parent, key, mark) in &self.marks {
                // A function that has been hidden leaves its children to its parent.
                let parent = parent.map_or(NodeId::ROOT, |parent| nodes[parent]);
                let found = tree.child_with(parent, key);
                marks.extend(found.zip(mark));
                nodes.push(found.unwrap_or(parent));
            }
            for path in &self.zooms {
                let inner = tree.follow(path);
                if inner != root
                    && tree.path(inner).last() == path.last()
                    && tree.ancestry(cursor).any(|above| above == inner)
                {
                    zooms.push(Zoom { root, cursor: inner, top: inner, slide: 0 });
                    root = inner;
                }
            }
        }
        let mut restored = TreeView { outline: Outline::with_marks(marks), ..TreeView::default() };
        restored.outline.set_folds_chains(self.folds_chains);
        restored.outline.set_root(root);
        restored.go_to(tree, cursor);
        restored.put_cursor_at(tree, self.position);
        Ok(Some((restored, zooms)))
    }

    fn find_cursor(&self, view: &Answer, progress: &Progress) -> Result<Option<NodeId>, Cancelled> {
        let (tree, Some(&key)) = (&view.tree, self.cursor.last()) else { return Ok(None) };
        let followed = (self.direction == tree.direction()).then(|| tree.follow(&self.cursor));
        if followed.is_some_and(|node| tree.path(node).last() == Some(&key)) {
            return Ok(followed);
        } else if followed.is_none() && tree.direction() == Direction::BottomUp {
            // Whoever inverts wants the list of innermost frames, not a path deep within it.
            return Ok(tree.child_with(NodeId::ROOT, key));
        }
        let Some(function) = tree.symbols().with_key(key) else {
            return Ok(followed);
        };
        Ok(Occurrences::find(view.costs(), tree.direction(), function, &[], progress)?
            .node(tree, 0)
            .or(followed))
    }
}
