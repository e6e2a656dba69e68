//! The Tree view. It owns the cursor and the zoom, which the Icicle and the Timeline show too.

use std::sync::Arc;

use super::{Context, View, enter_if};
use crate::analysis::{Answer, NodeId, Occurrences, Tree};
use crate::app::{
    Action, Bookmark, Click, Commands, Hint, Outcome, Outline, Output, Purpose, Task, TreeRows, Work,
};
use crate::model::{Direction, FunctionId};

pub struct TreeView {
    rows: TreeRows,
    /// Where the user last put the cursor, with the cursor and the zoom that stand in for that in this tree. A query
    /// may lack the bookmarked node, and the next one have it again.
    intended: Option<(Arc<Bookmark>, [NodeId; 2])>,
}

impl TreeView {
    pub fn new(Answer { tree, packages, .. }: &Answer) -> TreeView {
        TreeView {
            rows: TreeRows::new(tree, Outline::new(packages, Purpose::of(tree), Default::default(), true)),
            intended: None,
        }
    }

    /// Opens the first screen.
    pub fn start(&mut self, answer: &Answer, height: usize) {
        self.rows.fill(&answer.tree, height);
        match answer.highlighted_node() {
            Some(node) => self.rows.go_to(&answer.tree, node),
            None => self.rows.select_hottest(&answer.tree, height),
        }
    }

    pub fn rows(&self) -> &TreeRows {
        &self.rows
    }

    pub fn cursor(&self) -> NodeId {
        self.rows.cursor()
    }

    /// The node that is zoomed to, or the root.
    pub fn zoom(&self) -> NodeId {
        self.rows.outline().root()
    }

    /// What to keep across the next change of query.
    pub fn bookmark(&self, tree: &Tree, height: usize) -> Arc<Bookmark> {
        match &self.intended {
            Some((bookmark, nodes)) if *nodes == [self.rows.cursor(), self.zoom()] => Arc::clone(bookmark),
            _ => Arc::new(Bookmark::of(tree, &self.rows, height)),
        }
    }

    /// Takes a new tree, with the rows that `bookmark` gave in it, if it gave any.
    pub fn replace(
        &mut self,
        answer: &Answer,
        rows: Option<TreeRows>,
        bookmark: Arc<Bookmark>,
        height: usize,
    ) {
        match rows {
            Some(rows) => self.rows = rows,
            None => {
                *self = TreeView::new(answer);
                self.start(answer, height);
            }
        }
        self.intended = Some((bookmark, [self.rows.cursor(), self.zoom()]));
    }

    /// The next query starts from what is on the screen.
    pub fn forget_intention(&mut self) {
        self.intended = None;
    }

    pub fn select(&mut self, node: NodeId) -> Commands {
        self.rows.select(node);
        Commands::new()
    }

    pub fn jump_to(&mut self, tree: &Tree, node: NodeId) {
        self.rows.jump_to(tree, node);
    }

    pub fn zoom_out(&mut self, tree: &Tree) -> bool {
        self.rows.zoom_out(tree)
    }

    /// Opens the way to the cursor. If that is not on `function`, looks for its heaviest node within the zoom.
    pub fn locate(&mut self, function: Option<FunctionId>, context: &Context) -> Commands {
        let tree = &context.answer.tree;
        let was = self.rows.cursor();
        self.rows.go_to(tree, was);
        let is_elsewhere = |&function: &_| was == NodeId::ROOT || tree.node(was).function != function;
        let Some(function) = function.filter(is_elsewhere) else { return Commands::new() };
        let costs = context.answer.within(context.zoom);
        let direction = tree.direction();
        Commands::from(Work::new(Task::Occurrences, move |progress| {
            let occurrences = Occurrences::find(&costs(), direction, function, &[], progress)?;
            Ok(Output::Explorer(Outcome::Located { occurrences, was }))
        }))
    }
}

impl View for TreeView {
    fn act(&mut self, action: Action, context: &Context) -> Commands {
        self.rows.act(&context.answer.tree, action, context.page());
        // The user may have opened or closed something, so what counts is what is on the screen now.
        if !matches!(action, Action::Zoom | Action::Back) {
            self.intended = None;
        }
        Commands::new()
    }

    fn click(&mut self, click: Click, context: &Context) -> Commands {
        let row = click.within(context.layout.rows);
        enter_if(row.is_some_and(|(_, row)| self.rows.click(&context.answer.tree, row)), click)
    }

    fn settle(&mut self, context: &Context) -> Option<Work> {
        self.rows.refill(&context.answer.tree, context.page());
        self.rows.settle(&context.answer.tree, context.layout.rows);
        None
    }

    fn hints(&self, answer: &Answer) -> Vec<Hint> {
        use Action::*;
        let heap: [Hint; 3] = [
            (&[Right], "expand"),
            (&[PreviousSnapshot, NextSnapshot], "snapshot"),
            (&[WhatGrew], "what grew"),
        ];
        let is_top_down = answer.tree.direction() == Direction::TopDown;
        let first: [Hint; 2] = [(&[HotPath], "hot path"), (&[Search], "search")];
        let my_code: Option<Hint> = answer.packages.hides_own_code.then_some((&[MyCode], "my code"));
        let rest: [Hint; 6] = [
            (&[Zoom], "zoom"),
            (&[Invert], "invert"),
            (&[Focus], if is_top_down { "show from" } else { "focus" }),
            (&[Left, Right], "close, open"),
            (&[FoldChains], "unfold chains"),
            (&[Legend], "colours"),
        ];
        let heap = heap.into_iter().filter(|_| answer.profile.timeline.is_some());
        heap.chain(first).chain(my_code).chain(rest).collect()
    }
}
