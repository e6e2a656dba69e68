//! Which nodes are drawn, and where.

use std::collections::BinaryHeap;

use crate::analysis::{Node, NodeId, Tree};
use crate::work::{Cancelled, Progress};

/// The number, depth and width of bars are limited, which bounds the size of the file.
const MAX_BARS: usize = 10_000;
pub const MAX_DEPTH: usize = 400;
/// In pixels.
const MIN_WIDTH: f64 = 0.2;

/// A node, with its extent in pixels.
pub struct Bar {
    pub node: Node,
    pub x: f64,
    pub width: f64,
}

/// The widest nodes of a tree. The first is its root.
#[derive(Default)]
pub struct Layout {
    pub bars: Vec<Bar>,
    pub omits_narrow: bool,
    pub omits_deep: bool,
}

impl Layout {
    pub fn new(tree: &Tree, width: f64, progress: &Progress) -> Result<Layout, Cancelled> {
        let mut layout = Layout::default();
        let mut found = vec![(NodeId::ROOT, 0.0, width)];
        // Widths are not negative, so their bits are in the same order as they are.
        let mut widest = BinaryHeap::from([(width.to_bits(), 0)]);
        while let Some((id, x, width)) = widest.pop().map(|(_, at)| found[at]) {
            progress.check()?;
            if layout.bars.len() == MAX_BARS {
                layout.omits_narrow = true;
                break;
            }
            let node = tree.node(id);
            layout.bars.push(Bar { node, x, width });
            let Some(last) = tree.children(id).next_back().map(|last| tree.node(last)) else { continue };
            if node.depth == MAX_DEPTH {
                layout.omits_deep = true;
                continue;
            }
            // After a report's rounding, children may add up to a little more than their parent.
            let scale = width / node.width.max(last.offset + last.width);
            for child in tree.children(id) {
                let Node { offset, width, .. } = tree.node(child);
                if width * scale < MIN_WIDTH {
                    layout.omits_narrow = true;
                } else {
                    widest.push(((width * scale).to_bits(), found.len()));
                    found.push((child, x + offset * scale, width * scale));
                }
            }
        }
        Ok(layout)
    }
}
