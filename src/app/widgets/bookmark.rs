//! Where the user is in a tree, kept while the tree is built anew for another query.

use foldhash::HashMap;

use super::opening::{Opened, Opening};
use super::outline::{Mark, Outline, Purpose};
use super::tree_rows::{TreeRows, Zoom};
use crate::analysis::{Answer, NodeId, Occurrences, Tree};
use crate::app::FunctionKey;
use crate::model::Direction;
use crate::work::{Cancelled, Progress};

/// The cursor, the zoom and what is open. It names nodes by their functions, so it holds for any tree.
#[derive(Clone, Debug)]
pub struct Bookmark {
    direction: Direction,
    cursor: Vec<FunctionKey>,
    /// How many rows the screen has.
    height: usize,
    /// How far from the top of the screen the cursor was.
    position: Option<usize>,
    has_scrolled: bool,
    was_full: bool,
    /// The same nodes are to be open, and the cursor on the same row, however the costs have changed.
    holds_still: bool,
    /// The root of each zoom, outermost first.
    zooms: Vec<Vec<FunctionKey>>,
    /// The nodes that are marked or open, and those above them, parents first.
    nodes: Vec<Remembered>,
    folds_chains: bool,
}

#[derive(Clone, Copy, Debug)]
struct Remembered {
    /// A position among the others.
    parent: Option<usize>,
    key: FunctionKey,
    mark: Option<Mark>,
    opened: Option<Opened>,
}

impl Bookmark {
    pub fn of(tree: &Tree, rows: &TreeRows, height: usize) -> Bookmark {
        let mut nodes = Vec::new();
        let opening = &rows.outline.opening().nodes;
        let mut entries = HashMap::<NodeId, usize>::default();
        for &marked in rows.outline.marks.keys().chain(opening.keys()) {
            let new = Vec::from_iter(tree.ancestry(marked).take_while(|node| !entries.contains_key(node)));
            for &node in new.iter().rev() {
                let key = tree.symbols().key(tree.node(node).function);
                let parent = entries.get(&tree.parent(node)).copied();
                let mark = rows.outline.marks.get(&node).copied();
                nodes.push(Remembered { parent, key, mark, opened: opening.get(&node).copied() });
                entries.insert(node, nodes.len() - 1);
            }
        }
        let position = rows.rows(tree, height).position(|row| row == rows.cursor_row(tree));
        let roots = rows.zooms.iter().map(|zoom| zoom.root).chain([rows.outline.root()]).skip(1);
        Bookmark {
            direction: tree.direction(),
            cursor: tree.path(rows.cursor),
            height,
            position,
            has_scrolled: Some(rows.top) != rows.outline.first(tree),
            was_full: rows.count(tree, height) + 1 >= height,
            holds_still: false,
            zooms: roots.map(|root| tree.path(root)).collect(),
            nodes,
            folds_chains: rows.outline.folds_chains(),
        }
    }

    pub fn holding_still(self) -> Bookmark {
        Bookmark { holds_still: true, ..self }
    }

    /// Rows for another tree, opened and zoomed as these were, with the cursor on the same function or else on its
    /// nearest caller. `None` if the tree has neither.
    pub fn restore(&self, answer: &Answer, progress: &Progress) -> Result<Option<TreeRows>, Cancelled> {
        let tree = &answer.tree;
        let cursor = self.find_cursor(tree, progress)?.filter(|&cursor| cursor != NodeId::ROOT);
        let Some(cursor) = cursor else { return Ok(None) };
        let mut marks = HashMap::default();
        let mut opening = Opening { rows: self.height.max(1), ..Opening::default() };
        let mut zooms = Vec::new();
        let mut root = NodeId::ROOT;
        if self.direction == tree.direction() {
            let mut nodes: Vec<NodeId> = Vec::with_capacity(self.nodes.len());
            for &Remembered { parent, key, mark, opened } in &self.nodes {
                // A function that has been hidden leaves its children to its parent.
                let parent = parent.map_or(NodeId::ROOT, |parent| nodes[parent]);
                let found = tree.child_with(parent, key);
                marks.extend(found.zip(mark));
                opening.nodes.extend(found.zip(opened));
                nodes.push(found.unwrap_or(parent));
            }
            for path in &self.zooms {
                let inner = tree.follow(path);
                let holds_cursor = tree.ancestry(cursor).any(|above| above == inner);
                if inner != root && tree.path(inner).last() == path.last() && holds_cursor {
                    zooms.push(Zoom { root, cursor: inner, top: inner, ..Zoom::default() });
                    root = inner;
                }
            }
        }
        let mut outline = Outline::new(&answer.packages, Purpose::of(tree), marks, self.folds_chains);
        outline.open_at(root, Opening::default());
        let mut restored = TreeRows::new(tree, outline);
        restored.zooms = zooms;
        restored.select(cursor);
        if self.holds_still && self.was_full {
            restored.outline.open_at(root, opening);
            restored.go_to(tree, cursor);
        } else {
            restored.fill(tree, self.height);
        }
        if let Some(position) = self.position.filter(|_| self.has_scrolled || self.holds_still) {
            restored.put_cursor_at(tree, position);
        }
        Ok(Some(restored))
    }

    fn find_cursor(&self, tree: &Tree, progress: &Progress) -> Result<Option<NodeId>, Cancelled> {
        let Some(&key) = self.cursor.last() else { return Ok(None) };
        let followed = (self.direction == tree.direction()).then(|| tree.follow(&self.cursor));
        if followed.is_some_and(|node| tree.path(node).last() == Some(&key)) {
            return Ok(followed);
        } else if followed.is_none() && tree.direction() == Direction::BottomUp {
            // Whoever inverts wants the list of innermost frames, not a path deep within it.
            return Ok(tree.child_with(NodeId::ROOT, key));
        }
        let Some(function) = tree.symbols().with_key(key) else { return Ok(followed) };
        let occurrences = Occurrences::find(tree.costs(), tree.direction(), function, &[], progress)?;
        Ok(occurrences.node(tree, 0).or(followed))
    }
}
