//! Random profiles and queries give what the naive model gives.

use proptest::prelude::*;

use super::naive::{self, NAMES, Paths, Samples};
use super::*;
use crate::model::Origin;

fn directions() -> impl Strategy<Value = Direction> {
    prop_oneof![Just(Direction::TopDown), Just(Direction::BottomUp)]
}

fn queries() -> impl Strategy<Value = Query> {
    let groupings = prop::sample::select(<Grouping as strum::VariantArray>::VARIANTS);
    let query =
        |(transforms, grouping, direction)| Query { transforms, grouping, direction, ..Query::default() };
    (naive::transforms(), groupings, directions()).prop_map(query)
}

/// Names of which a comparison rewrites all but the first two.
const VOLATILE: [&str; 6] = ["main", "parse", "work.constprop.0", "work.part.1", "0x4010a0", "0x4020b0"];

fn volatile_stacks() -> impl Strategy<Value = Vec<String>> {
    let stack = (prop::collection::vec(prop::sample::select(&VOLATILE[..]), 1..6), 1..50);
    prop::collection::vec(stack.prop_map(|(names, cost)| format!("{} {cost}", names.join(";"))), 1..6)
}

fn volatile_transforms() -> impl Strategy<Value = Vec<Transform>> {
    use Transform::*;
    let kinds: [fn(Pattern) -> Transform; 6] = [Focus, Ignore, Hide, Show, ShowFrom, |_| CollapseRecursion];
    let transform = (0..kinds.len(), prop::sample::select(&VOLATILE[..]));
    prop::collection::vec(transform.prop_map(move |(kind, name)| kinds[kind](pattern(name))), 0..3)
}

/// One figure of each node, where it is not 0.
fn paths(tree: &Tree, figure: fn(CostPair) -> Amount) -> Paths {
    let nodes = tree.preorder(NodeId::ROOT, |_| true);
    let listed: Vec<_> = nodes.map(|(id, node)| (path(tree, id), figure(node.cost).or_zero())).collect();
    let distinct: Paths = listed.iter().cloned().collect();
    assert_eq!(distinct.len(), listed.len(), "a path stands once");
    distinct.into_iter().filter(|&(_, value)| value != 0).collect()
}

fn totals(tree: &Tree) -> Paths {
    paths(tree, |cost| cost.new.total)
}

fn plain(samples: &Samples) -> (Arc<Costs>, Paths) {
    let query = Query::default();
    (Arc::new(functions(&naive::build(samples), &query)), naive::answer(samples, &query))
}

/// The occurrences of the functions in a tree of these paths, with their weights.
fn naive_occurrences(paths: &Paths, direction: Direction, names: &[&str]) -> Paths {
    let matches = |name: &String| names.contains(&name.as_str());
    let mut occurrences = naive::totals(paths);
    occurrences.retain(|path, _| {
        let (last, before) = path.split_last().unwrap();
        match direction {
            Direction::TopDown => matches(last) && before.last() != Some(last),
            Direction::BottomUp => matches(last) && !before.iter().any(matches),
        }
    });
    occurrences
}

proptest! {
    #[test]
    fn a_tree_is_the_naive_one_in_both_directions(samples in naive::samples(), query in queries()) {
        let tree = tree(&naive::build(&samples), &query);
        let stacks = naive::answer(&samples, &query);
        prop_assert_eq!(tree.costs().total, stacks.values().sum::<i64>());
        prop_assert_eq!(totals(&tree), naive::totals(&naive::directed(&stacks, query.direction)));
        let self_cost = stacks.into_iter().filter(|(stack, _)| !stack.is_empty()).map(|(stack, cost)| {
            let start = if query.direction == Direction::TopDown { 0 } else { stack.len() - 1 };
            (stack[start..].to_vec(), cost)
        });
        prop_assert_eq!(paths(&tree, |cost| cost.new.self_cost), naive::sum(self_cost));
    }

    #[test]
    fn the_names_for_a_zoom_lead_back_to_its_node_and_its_stacks(samples in naive::samples(), query in queries()) {
        let tree = tree(&naive::build(&samples), &query);
        for (id, node) in tree.preorder(NodeId::ROOT, |_| true) {
            prop_assert_eq!(tree.find(&tree.names_for(id).unwrap()), Ok(id));
            let within = FunctionTable::new(&Zoom::new(&tree, id).unwrap().costs());
            let self_costs = within.rows.iter().map(|row| row.cost.new.self_cost.or_zero());
            prop_assert_eq!(self_costs.sum::<i64>(), node.cost.new.total.or_zero());
        }
    }

    #[test]
    fn only_filters_of_stacks_lose_cost(samples in naive::samples(), mut query in queries()) {
        use Transform::{Focus, Ignore, ShowFrom};
        query.transforms.retain(|transform| !matches!(transform, Focus(_) | Ignore(_) | ShowFrom(_)));
        let profile = naive::build(&samples);
        let whole = samples.iter().map(|(_, cost)| cost).sum::<i64>();
        let total_after = |last: Option<Transform>| {
            let transforms = query.transforms.iter().cloned().chain(last).collect();
            functions(&profile, &Query { transforms, ..query.clone() }).total
        };
        prop_assert_eq!(total_after(None), whole);
        prop_assert_eq!(total_after(Some(Focus(pattern("b")))) + total_after(Some(Ignore(pattern("b")))), whole);
    }

    #[test]
    fn siblings_are_heaviest_first_and_side_by_side(samples in naive::samples(), query in queries()) {
        let tree = tree(&naive::build(&samples), &query);
        for parent in tree.preorder(NodeId::ROOT, |_| true).map(|(id, _)| id).chain([NodeId::ROOT]) {
            let mut offset = 0.0;
            let mut previous = i64::MAX;
            for child in tree.children(parent) {
                let node = tree.node(child);
                prop_assert!(node.cost.new.total.or_zero() <= previous);
                prop_assert_eq!(tree.child_at(parent, offset + 0.5), Some(child));
                prop_assert_eq!(tree.follow(&tree.path(child)), child);
                offset += node.width;
                previous = node.cost.new.total.or_zero();
            }
            prop_assert_eq!(tree.child_at(parent, offset), None);
        }
    }

    #[test]
    fn a_function_counts_each_stack_once(samples in naive::samples(), query in queries()) {
        let costs = function_costs(&naive::build(&samples), &query, &Progress::default()).unwrap();
        let stacks = naive::answer(&samples, &query);
        let table = FunctionTable::new(&costs);
        let names: std::collections::BTreeSet<&String> = stacks.keys().flatten().collect();
        prop_assert_eq!(table.rows.len(), names.len());
        for name in names {
            let self_cost = Amount::Exact(naive::cost_of(&stacks, |stack| stack.last() == Some(name)));
            let total = Amount::Exact(naive::cost_of(&stacks, |stack| stack.contains(name)));
            prop_assert_eq!(table.row(id_of(&costs, name).unwrap()).unwrap().cost.new, Cost { self_cost, total });
        }
    }

    #[test]
    fn a_profile_compared_with_itself_has_not_changed(samples in naive::samples(), query in queries()) {
        // Read in another order, it has other ids.
        let (new, old) = (naive::build(&samples), naive::build(&samples.iter().rev().cloned().collect()));
        let tree = tree(&new, &Query { baseline: against(&new, &old).baseline, ..query });
        prop_assert_eq!(tree.costs().old_total, Some(tree.costs().total));
        let rows = FunctionTable::new(tree.costs()).rows.into_iter().map(|row| row.cost);
        for cost in tree.preorder(NodeId::ROOT, |_| true).map(|(_, node)| node.cost).chain(rows) {
            prop_assert_eq!(cost.change(), Cost::ZERO);
        }
    }

    #[test]
    fn each_side_of_a_comparison_is_as_it_is_alone(
        new in naive::samples(), old in naive::samples(), query in queries(),
    ) {
        let expected = |side| naive::totals(&naive::directed(&naive::answer(side, &query), query.direction));
        let profile = naive::build(&new);
        let baseline = against(&profile, &naive::build(&old)).baseline;
        let tree = tree(&profile, &Query { baseline, ..query.clone() });
        prop_assert_eq!(totals(&tree), expected(&new));
        if !tree.costs().warnings.contains(&QueryWarning::LinedUp) {
            prop_assert_eq!(paths(&tree, |cost| cost.old.total), expected(&old));
        }
    }

    #[test]
    fn names_that_change_between_builds_do_not_change_the_totals_of_a_side(
        new in volatile_stacks(), old in volatile_stacks(), transforms in volatile_transforms(),
    ) {
        let [new, old] = [new, old].map(|lines| profile(&lines.iter().map(String::as_str).collect_vec()));
        let query = Query { transforms: transforms.clone(), ..against(&new, &old) };
        let both = functions(&new, &query);
        let compared = FunctionTable::new(&both);
        type Pick = fn(CostPair) -> Cost;
        let sides: [(_, _, Pick); 2] =
            [(&new, Some(both.total), |cost| cost.new), (&old, both.old_total, |cost| cost.old)];
        for (side, total, of_side) in sides {
            let alone = functions(side, &filtered(side, transforms.clone()));
            prop_assert_eq!(total, Some(alone.total));
            let cost = |costs, table: &FunctionTable, name, of: fn(CostPair) -> Cost| {
                id_of(costs, name).and_then(|id| table.row(id)).map_or(Cost::ZERO, |row| of(row.cost))
            };
            for name in ["main", "parse"] {
                let expected = cost(&alone, &FunctionTable::new(&alone), name, |cost| cost.new);
                prop_assert_eq!(cost(&both, &compared, name, of_side), expected);
            }
        }
    }

    #[test]
    fn callers_and_callees_are_the_naive_ones(samples in naive::samples(), name in prop::sample::select(&NAMES[..])) {
        let (costs, stacks) = plain(&samples);
        let Some(function) = id_of(&costs, name) else { return Ok(()) };
        let found = CallerCallee::of_stacks(&costs, function, &Progress::default()).unwrap();
        for (tree, direction) in [(found.callers, Direction::BottomUp), (found.callees, Direction::TopDown)] {
            let from_function = naive::directed(&stacks, direction).into_iter().filter_map(|(path, cost)| {
                Some((path[path.iter().position(|frame| frame == name)?..].to_vec(), cost))
            });
            prop_assert_eq!(totals(&tree), naive::totals(&naive::sum(from_function)));
        }
    }

    #[test]
    fn occurrences_are_the_naive_ones(
        samples in naive::samples(),
        mut names in prop::sample::subsequence(&NAMES[..], 1..4).prop_shuffle(),
        direction in directions(),
    ) {
        let (costs, stacks) = plain(&samples);
        names.retain(|name| id_of(&costs, name).is_some());
        let ids: Vec<_> = names.iter().filter_map(|name| id_of(&costs, name)).collect();
        let Some(&chosen) = ids.first() else { return Ok(()) };
        let occurrences = Occurrences::find(&costs, direction, chosen, &ids, &Progress::default()).unwrap();
        let has_any = |stack: &[String]| stack.iter().any(|name| names.contains(&name.as_str()));
        prop_assert_eq!(occurrences.cost, naive::cost_of(&stacks, has_any));

        let tree = Tree::new(costs, direction, &Progress::default()).unwrap();
        let found: Vec<_> = (0..occurrences.count()).map(|at| path(&tree, occurrences.node(&tree, at).unwrap())).collect();
        let paths = naive::directed(&stacks, direction);
        let of_chosen = naive_occurrences(&paths, direction, &names[..1]);
        prop_assert_eq!(of_chosen.get(&found[0]), of_chosen.values().max());
        let mut others = naive_occurrences(&paths, direction, &names);
        others.remove(&found[0]);
        let weights: Vec<_> = found[1..].iter().map(|path| others.remove(path)).collect();
        prop_assert!(!weights.contains(&None) && weights.is_sorted_by(|a, b| a >= b), "{weights:?}");
        prop_assert_eq!(others, Paths::new());
    }

    #[test]
    fn a_request_gives_its_query_again(
        query in queries(),
        (snapshot, base) in (0..3usize, prop::option::of((any::<bool>(), 0..3usize, any::<bool>()))),
    ) {
        let profile = heap(&[(1, &["a 1"]), (3, &["a;b 3"]), (2, &[])], Some(10));
        let baseline = base.map(|(is_file, at, normalize)| Baseline {
            profile: Arc::clone(&profile),
            origins: Vec::from_iter(is_file.then(|| Origin::File("old".into()))),
            selection: Selection { snapshot: Some(at), ..Selection::default() },
            normalize,
        });
        let selection = Selection { snapshot: Some(snapshot), ..Selection::default() };
        let query = Query { selection, baseline, ..query };
        let request = Request::of(&query, &profile);
        let base = request.base.first().map(|_| Arc::clone(&profile));
        prop_assert_eq!(request.query(&profile, base), Ok(query));
    }

    #[test]
    fn picked_names_match_what_their_source_matches(
        names in prop::collection::vec("[a.*(|$ ]{0,3}", 0..3), other in "[a.*(|$ ]{0,3}",
    ) {
        let picked = Pattern::names(names.iter().map(String::as_str));
        for name in names.iter().chain([&other]) {
            prop_assert_eq!(pattern(&picked.source()).matches(name), names.contains(name));
        }
    }

    #[test]
    fn a_time_range_is_read_back(from in 0..1i64 << 40, length in prop::option::of(1..1i64 << 40)) {
        let range = TimeRange { from, to: length.map_or(i64::MAX, |length| from + length) };
        prop_assert_eq!(TimeRange::parse(&range.source()), Ok(range));
    }
}
