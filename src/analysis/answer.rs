//! Runs a query.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools;

use super::aggregate::{Aggregation, Detail, SampleFilter};
use super::compare::compare;
use super::diagnostics::{QueryWarning, SizedSnapshot};
use super::transformed::Transformed;
use super::{
    Baseline, Basis, CallerCallee, Caveat, Costs, FunctionTable, Grouping, NodeId, Overview, Packages, Query,
    TimeRange, Tree, Zoom,
};
use crate::model::{Direction, Extent, FrameInfo, FunctionId, Highlight, Kind, Profile, Scope, Shape};
use crate::text::shorten::file_name;
use crate::text::stable::stable_name;
use crate::work::{Cancelled, Progress};

/// A snapshot must be this much larger than the marked peak to be worth a warning.
const LARGER_PERCENT: i128 = 5;

/// The costs that a [`FunctionTable`] is made from: exact wherever the file allows. `query` has passed
/// [`Query::check`].
pub fn function_costs(profile: &Profile, query: &Query, progress: &Progress) -> Result<Costs, Cancelled> {
    run(profile, query, Detail::Functions, None, progress)
}

/// The costs that a [`Tree`] is made from: estimated for a call graph, and by module for a flat table.
pub fn tree_costs(profile: &Profile, query: &Query, progress: &Progress) -> Result<Costs, Cancelled> {
    // One function of a flat table can have rows in several modules.
    let is_flat = query.shape(profile) == Shape::Flat && query.baseline.is_none();
    let costs = run(profile, query, if is_flat { Detail::Frames } else { Detail::Stacks }, None, progress)?;
    Ok(match costs.shape {
        Shape::Flat => costs.by_module(query.grouping),
        _ => (query.direction == Direction::TopDown).then(|| costs.lined_up()).flatten().unwrap_or(costs),
    })
}

pub(super) fn run(
    profile: &Profile,
    query: &Query,
    detail: Detail,
    reusable: Option<&Arc<Transformed>>,
    progress: &Progress,
) -> Result<Costs, Cancelled> {
    match (run_sides(profile, query, detail, reusable, progress)?, &query.baseline) {
        ((new, Some(old)), Some(baseline)) => {
            let mut costs = compare(new, old, baseline.normalize, progress)?;
            costs.prepare_verdicts(baseline.normalize, dependence(profile, query, baseline));
            Ok(costs)
        }
        ((costs, _), _) => Ok(costs),
    }
}

/// Why two parts of one profile are not independent, as the tests for noise assume, if they are not.
fn dependence(profile: &Profile, query: &Query, baseline: &Baseline) -> Option<Basis> {
    if !baseline.is_same_file() && !baseline.is_kept() {
        return None;
    }
    if baseline.is_own_snapshot() {
        return Some(Basis::Snapshots);
    }
    let new = SampleFilter::new(profile, &query.selection);
    let old = SampleFilter::new(&baseline.profile, &query.selection.overridden_by(&baseline.selection));
    let is_apart = if baseline.is_kept() { new.follows(&old) } else { !new.overlaps(&old) };
    (!is_apart).then_some(Basis::Overlapping)
}

/// The costs of the profile and those of its baseline, each in its own arena.
pub(super) fn run_sides(
    profile: &Profile,
    query: &Query,
    detail: Detail,
    reusable: Option<&Arc<Transformed>>,
    progress: &Progress,
) -> Result<(Costs, Option<Costs>), Cancelled> {
    let side =
        Aggregation { profile, query, metric: query.metric, selection: query.selection.clone(), detail };
    let aggregate = |side: &Aggregation, reusable| {
        let mut costs = side.run(reusable, progress)?;
        costs.warnings.extend(peak_warning(side));
        Ok(costs)
    };
    let Some(baseline) = &query.baseline else { return Ok((aggregate(&side, reusable)?, None)) };
    let metric = baseline.metric(profile, query.metric).unwrap_or(baseline.profile.default_metric);
    let selection = side.selection.overridden_by(&baseline.selection);
    let old_side = Aggregation { profile: &baseline.profile, metric, selection, ..side };
    let (new, old) = if !baseline.is_same_file() {
        rayon::join(|| aggregate(&side, reusable), || aggregate(&old_side, None))
    } else {
        let new = aggregate(&side, reusable)?;
        let old = old_side.run(Some(&new.transformed), progress);
        (Ok(new), old)
    };
    Ok((new?, Some(old?)))
}

/// Massif marks a peak only when memory is freed, so the heap can go far beyond it.
fn peak_warning(Aggregation { profile, metric, selection, .. }: &Aggregation) -> Option<QueryWarning> {
    let timeline = profile.timeline.as_ref().filter(|_| profile.metric(*metric).scope == Scope::Snapshot)?;
    if timeline.is_polled {
        return None;
    }
    let position = selection.snapshot.filter(|&at| Some(at) == timeline.default_position())?;
    let shown = &timeline.snapshots[position];
    let largest = timeline.snapshots.iter().max_by_key(|snapshot| snapshot.size())?;
    let is_larger = i128::from(largest.size()) * 100 > i128::from(shown.size()) * (100 + LARGER_PERCENT);
    let is_peak = timeline.peak == Some(shown.number);
    let [largest, shown] = [largest, shown].map(|snapshot| SizedSnapshot(snapshot.number, snapshot.size()));
    is_larger.then_some(QueryWarning::LargerSnapshot { largest, shown, is_peak })
}

/// All that the screen shows of one query. Function ids mean the same in every part of it.
#[derive(Debug)]
pub struct Answer {
    pub profile: Arc<Profile>,
    pub query: Query,
    pub tree: Tree,
    pub functions: Arc<FunctionTable>,
    /// What a search can find: `functions`, and the spans that have no cost in this metric.
    pub searchable: Arc<FunctionTable>,
    /// What `functions` was made from. For a call graph it is exact where the tree is not.
    pub function_costs: Arc<Costs>,
    pub overview: Overview,
    pub packages: Arc<Packages>,
    /// What must be said of the tree's numbers.
    pub caveats: Vec<Caveat>,
}

impl Answer {
    /// The profile's highlight, while the query keeps all that it counts.
    pub fn highlight(&self) -> Option<&Highlight> {
        let is_whole = !self.query.is_filtered() && self.query.baseline.is_none();
        self.profile.highlight.as_ref().filter(|_| is_whole)
    }

    /// The node of the highlight, if the tree has its stack.
    pub fn highlighted_node(&self) -> Option<NodeId> {
        let Answer { profile, tree, .. } = self;
        let stack = self.highlight().filter(|_| tree.direction() == Direction::TopDown)?.stack;
        let key = |frame| profile.symbols.key(profile.symbols.function_of(frame));
        let keys: Vec<u64> = profile.stacks.frames(stack).map(key).collect();
        let child =
            |node, &key| tree.children(node).find(|&id| tree.symbols().key(tree.node(id).function) == key);
        keys.iter().rev().try_fold(NodeId::ROOT, child)
    }

    /// `earlier` is [`Answer::function_costs`] of another query on the same profile, whose stacks may be reusable.
    pub fn new(
        profile: Arc<Profile>,
        query: Query,
        earlier: Option<&Costs>,
        progress: &Progress,
    ) -> Result<Answer, Cancelled> {
        let reusable = earlier.map(|costs| &costs.transformed);
        let function_costs = Arc::new(run(&profile, &query, Detail::Nodes, reusable, progress)?);
        let has_stacks = function_costs.columns.iter().all(|column| column.has_stacks);
        let tree = || {
            let costs = match function_costs.shape {
                Shape::Flat if query.baseline.is_some() => Arc::new(function_costs.by_module(query.grouping)),
                _ if has_stacks => {
                    let lined_up = (query.direction == Direction::TopDown).then(|| function_costs.lined_up());
                    lined_up.flatten().map_or_else(|| Arc::clone(&function_costs), Arc::new)
                }
                _ => Arc::new(tree_costs(&profile, &query, progress)?),
            };
            Tree::new(costs, query.direction, progress)
        };
        let tables = || {
            let functions =
                FunctionTable::new(&function_costs).with_extras(&function_costs, &profile, &query);
            let packages = Packages::new(&function_costs, &functions, &query);
            (Overview::new(&profile, &query, &function_costs), Arc::new(functions), Arc::new(packages))
        };
        let (tree, (overview, functions, packages)) = rayon::join(tree, tables);
        let tree = tree?;
        let caveats = Caveat::of(&profile, &query, tree.costs());
        let searchable = functions.with_costless(only_in_chart(&profile));
        Ok(Answer {
            searchable,
            tree,
            caveats,
            functions,
            function_costs,
            overview,
            packages,
            profile,
            query,
        })
    }

    /// The range of time that counts, if not all does.
    pub fn time_range(&self) -> Option<TimeRange> {
        self.query.selection.time.map(|range| range.within(&self.profile))
    }

    /// The costs of the tree.
    pub fn costs(&self) -> &Arc<Costs> {
        self.tree.costs()
    }

    /// A function's [`crate::model::Symbols::key`].
    pub fn key(&self, function: FunctionId) -> u64 {
        self.tree.symbols().key(function)
    }

    /// The names that functions have in the profile and its baseline. A comparison shows `work.part.0` as `work`.
    pub fn spellings(&self, functions: &[FunctionId]) -> Vec<&str> {
        let identity = |kind, module| if kind == Kind::Unknown { file_name(module) } else { "" };
        let infos = functions.iter().map(|&function| self.tree.symbols().function_info(function));
        let wanted: HashSet<_> = infos.map(|it| (it.name, identity(it.kind, it.module))).collect();
        let old = self.query.baseline.iter().filter(|old| !old.is_same_file());
        let tables = old.flat_map(|old| [&self.profile.symbols, &old.profile.symbols]);
        let all = tables.flat_map(|symbols| symbols.functions().map(|id| symbols.function_info(id)));
        let is_wanted = |other: &FrameInfo| {
            let name = stable_name(other.name);
            ["", file_name(other.module)].iter().any(|&module| wanted.contains(&(&*name, module)))
        };
        let names: Vec<_> = all.filter(is_wanted).map(|other| other.name).collect();
        if names.is_empty() { wanted.iter().map(|&(name, _)| name).collect() } else { names }
    }

    pub fn has_callers(&self) -> bool {
        self.costs().shape != Shape::Flat
    }

    /// The work of cutting the costs down to the stacks through a node, to be run on any thread.
    pub fn within(&self, node: NodeId) -> impl FnOnce() -> Arc<Costs> + Send + use<> {
        let zoom = Zoom::new(&self.tree, node);
        // Lining up the trees moves branches under callers that they did not have.
        let whole =
            Arc::clone(if self.costs().shifted.is_empty() { self.costs() } else { &self.function_costs });
        move || zoom.map_or(whole, |zoom| Arc::new(zoom.costs()))
    }

    /// The work of finding a function's callers and callees in the stacks through `zoom`, to be run on any thread.
    pub fn caller_callee(
        &self,
        function: FunctionId,
        zoom: NodeId,
    ) -> impl FnOnce(&Progress) -> Result<CallerCallee, Cancelled> + Send + use<> {
        let Query { transforms, baseline, grouping, .. } = &self.query;
        let is_whole = zoom == NodeId::ROOT && transforms.is_empty() && baseline.is_none();
        let has_edges = self.profile.shape == Shape::Estimated && is_whole && *grouping == Grouping::Function;
        let profile = Arc::clone(&self.profile);
        let costs = self.within(zoom);
        move |progress| match has_edges {
            true => CallerCallee::of_graph(&profile, &costs(), function, progress),
            false => CallerCallee::of_stacks(&costs(), function, progress),
        }
    }
}

/// The functions that the chart may show though they have no cost in the metric: those of spans, and those that wait.
fn only_in_chart(profile: &Profile) -> impl Iterator<Item = FunctionId> {
    let Profile { samples, stacks, symbols, .. } = profile;
    let waits = profile.metric_ids().filter(|&id| profile.metric(id).extent == Extent::Wait).collect_vec();
    let rows = waits.iter().flat_map(|&id| samples.values(id).iter().positions(|&cost| cost != 0));
    let leaves = rows.map(|row| samples.stacks()[row]).collect_vec();
    let waiting = (!leaves.is_empty()).then(|| stacks.leading_to(leaves.into_iter())).into_iter().flatten();
    let waiting = waiting.map(|stack| symbols.function_of(stacks.frame(stack)));
    profile.spans.functions.iter().copied().chain(waiting).unique()
}
