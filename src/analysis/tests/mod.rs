//! The analysis against a naive model, and against examples whose answers are plain arithmetic.

mod comparisons;
mod extremes;
mod labels;
mod naive;
mod properties;
mod queries;
mod searches;
mod simulation;
mod snapshots;
mod times;
mod verdicts;

use std::sync::Arc;

use itertools::Itertools;

use super::aggregate::Detail;
use super::answer::run;
use super::testing::*;
use super::*;
use crate::model::{Builder, Direction, FrameInfo, FunctionId, Profile, Unit};
use crate::work::Progress;

fn id_of(costs: &Costs, name: &str) -> Option<FunctionId> {
    costs.symbols().functions().find(|&function| costs.symbols().name(function) == name)
}

fn functions(profile: &Profile, query: &Query) -> Costs {
    run(profile, query, Detail::Nodes, None, &Progress::default()).unwrap()
}

/// The query's warnings, one on each line.
fn warnings(profile: &Profile, query: &Query) -> String {
    itertools::join(&functions(profile, query).warnings, "\n")
}

fn tree(profile: &Profile, query: &Query) -> Tree {
    let costs = Arc::new(tree_costs(profile, query, &Progress::default()).unwrap());
    Tree::new(costs, query.direction, &Progress::default()).unwrap()
}

fn answer_to(profile: Arc<Profile>, query: Query, earlier: Option<&Costs>) -> Answer {
    Answer::new(profile, query, earlier, &Progress::default()).unwrap()
}

/// The names on the way to a node.
fn path(tree: &Tree, id: NodeId) -> Vec<String> {
    tree.functions_to(id).into_iter().map(|function| tree.symbols().name(function).to_owned()).collect()
}

/// `self/total`, or `old -> new` in a comparison, with `?` for what is unknown.
fn cost_text(costs: &Costs, cost: CostPair) -> String {
    let figure = |amount: Amount| amount.text(|value| value.to_string());
    let [old, new] = [cost.old, cost.new].map(|cost| [cost.self_cost, cost.total].map(figure).join("/"));
    if costs.is_comparison() { format!("{old} -> {new}") } else { new }
}

/// The functions by self cost, as `name self/total`.
fn top(profile: &Profile, query: &Query) -> Vec<String> {
    let costs = functions(profile, query);
    let text = |id, cost| format!("{} {}", costs.symbols().name(id), cost_text(&costs, cost));
    let rows = FunctionTable::new(&costs).sorted(SortKey::SelfCost);
    rows.iter().map(|row| text(row.function, row.cost)).collect()
}

/// The nodes in pre-order, as `path self/total`.
fn nodes(profile: &Profile, query: &Query) -> Vec<String> {
    let tree = tree(profile, query);
    let text = |id, cost| format!("{} {}", path(&tree, id).join(";"), cost_text(tree.costs(), cost));
    tree.preorder(NodeId::ROOT, |_| true).map(|(id, node)| text(id, node.cost)).collect()
}

fn grouped(profile: &Profile, grouping: Grouping) -> Query {
    Query { grouping, ..Query::new(profile) }
}
