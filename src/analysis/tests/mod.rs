//! The analysis against a naive model, and against examples whose answers are plain arithmetic.

mod comparisons;
mod extremes;
mod naive;
mod properties;
mod queries;
mod searches;
mod snapshots;

use std::sync::Arc;

use super::testing::*;
use super::*;
use crate::model::{Builder, Direction, FrameInfo, FunctionId, Profile, Unit};
use crate::work::Progress;

fn id_of(costs: &Costs, name: &str) -> Option<FunctionId> {
    costs.symbols().functions().find(|&function| costs.symbols().name(function) == name)
}

fn functions(profile: &Profile, query: &Query) -> Costs {
    function_costs(profile, query, &Progress::default()).unwrap()
}

/// The query's warnings, one on each line.
fn warnings(profile: &Profile, query: &Query) -> String {
    itertools::join(&functions(profile, query).warnings, "\n")
}

fn tree(profile: &Profile, query: &Query) -> Tree {
    let costs = Arc::new(tree_costs(profile, query, &Progress::default()).unwrap());
    Tree::new(costs, query.direction, &Progress::default()).unwrap()
}

/// The names on the way to a node.
fn path(tree: &Tree, id: NodeId) -> Vec<String> {
    let mut names: Vec<_> =
        tree.ancestry(id).map(|id| tree.symbols().name(tree.node(id).function).to_owned()).collect();
    names.reverse();
    names
}

/// `self/total`, or `old -> new` in a comparison, with `?` for what is unknown.
fn cost_text(costs: &Costs, cost: CostPair) -> String {
    let [old, new] = [cost.old, cost.new].map(|cost| {
        [cost.self_cost, cost.total]
            .map(|value| value.map_or("?".into(), |value| value.to_string()))
            .join("/")
    });
    if costs.is_comparison() { format!("{old} -> {new}") } else { new }
}

/// The functions by self cost, as `name self/total`.
fn top(profile: &Profile, query: &Query) -> Vec<String> {
    let costs = functions(profile, query);
    let text =
        |row: FunctionRow| format!("{} {}", costs.symbols().name(row.function), cost_text(&costs, row.cost));
    FunctionTable::new(&costs).sorted(SortKey::SelfCost).into_iter().map(text).collect()
}

/// The nodes in pre-order, as `path self/total`.
fn nodes(profile: &Profile, query: &Query) -> Vec<String> {
    let tree = tree(profile, query);
    let text = |(id, node): (_, Node)| {
        format!("{} {}", path(&tree, id).join(";"), cost_text(tree.costs(), node.cost))
    };
    tree.preorder(NodeId::ROOT, |_| true).map(text).collect()
}

fn grouped(profile: &Profile, grouping: Grouping) -> Query {
    Query { grouping, ..Query::new(profile) }
}
