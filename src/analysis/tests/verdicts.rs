//! Change or noise, and what accounts for a change. A count of n scatters by √n, which gives the expected verdicts.

use super::*;
use crate::model::{LabelsId, Merger};

/// A profile whose costs are numbers of samples.
pub fn sampled(lines: &[&str]) -> Arc<Profile> {
    weighted(lines, None)
}

/// The same with a default metric `cpu`, if each sample stands for `period` nanoseconds.
fn weighted(lines: &[&str], period: Option<i64>) -> Arc<Profile> {
    let mut builder = Builder::default();
    let cpu = period.map(|period| (builder.metric("cpu", Unit::Nanoseconds), period));
    let samples = builder.metric("samples", Unit::Count);
    for line in lines {
        let (stack, count) = stack(&mut builder, line);
        builder.cost(stack, samples, count);
        if let Some((cpu, period)) = cpu {
            builder.cost(stack, cpu, count * period);
        }
    }
    Arc::new(builder.finish("test").unwrap())
}

pub fn runs(profiles: impl IntoIterator<Item = Arc<Profile>>) -> Arc<Profile> {
    let mut merger = Merger::of_runs();
    profiles.into_iter().for_each(|profile| merger.add(&profile, "run").unwrap());
    Arc::new(merger.finish().unwrap())
}

/// Runs in which `f` has each of these costs, which are not numbers of samples.
fn runs_of(costs: &[i64]) -> Arc<Profile> {
    runs(costs.iter().map(|cost| profile(&[&format!("f {cost}")])))
}

/// The functions that have a self cost, in order, with their verdicts.
fn verdicts(profile: &Profile, query: &Query) -> String {
    let costs = functions(profile, query);
    let rows = FunctionTable::new(&costs).sorted(SortKey::SelfCost).into_iter();
    rows.filter(|row| {
        row.cost.new.self_cost != Amount::Exact(0) || row.cost.old.self_cost != Amount::Exact(0)
    })
    .map(|row| format!("{} {:?}", costs.symbols().name(row.function), row.cost.verdict.self_cost))
    .join(", ")
}

fn compared(old: &Arc<Profile>, new: &Profile) -> String {
    verdicts(new, &against(new, old))
}

const OLD: [&str; 3] = ["main;big 100000", "main;work;small 100", "main;idle;small 100"];
const NEW: [&str; 3] = ["main;big 100300", "main;work;small 300", "main;idle;small 101"];

#[test]
fn a_small_real_change_comes_before_a_large_one_that_is_noise() {
    assert_eq!(compared(&sampled(&OLD), &sampled(&NEW)), "small Beyond, big Within");
}

#[test]
fn a_tree_leads_to_the_real_change_and_has_noise_last() {
    let (old, new) = (sampled(&OLD), sampled(&NEW));
    let rows = |direction| {
        let tree = tree(&new, &Query { direction, ..against(&new, &old) });
        let mark = |node: Node| if node.cost.verdict.is_quiet() { "~" } else { "" };
        let nodes = tree.preorder(NodeId::ROOT, |node| node.depth < 3);
        nodes.map(|(id, node)| format!("{}{}", mark(node), path(&tree, id).join(";"))).join(" ")
    };
    assert_eq!(rows(Direction::TopDown), "main main;work ~main;big ~main;idle");
    assert_eq!(rows(Direction::BottomUp), "small small;work ~small;idle ~big ~big;main");
}

#[test]
fn times_are_judged_by_their_samples_at_any_rate() {
    let old = weighted(&["same 100", "slow 100"], Some(10_000));
    assert_eq!(
        compared(&old, &weighted(&["same 1100", "slow 2000"], Some(1000))),
        "slow Beyond, same Within"
    );
}

#[test]
fn one_heavy_sample_is_one_sample() {
    let with_pause = |pause: i64| {
        let mut builder = Builder::default();
        let (cpu, samples) =
            (builder.metric("cpu", Unit::Nanoseconds), builder.metric("samples", Unit::Count));
        for (time, (line, cost)) in
            std::iter::repeat_n(("work 1", 10), 1000).chain([("rare 1", pause)]).enumerate()
        {
            let (stack, _) = stack(&mut builder, line);
            let row = builder.sample(stack, LabelsId::NONE, Some(time as i64));
            builder.add(row, cpu, cost);
            builder.add(row, samples, 1);
        }
        Arc::new(builder.finish("test").unwrap())
    };
    assert_eq!(compared(&with_pause(10), &with_pause(2000)), "rare Within, work Within");
}

#[test]
fn without_counts_or_runs_nothing_is_known() {
    assert_eq!(compared(&profile(&["f 1"]), &profile(&["f 9000"])), "f Unknown");
    assert_eq!(compared(&profile(&["f 1"]), &sampled(&["f 9000"])), "f Unknown");
    // The old side may have had `g` among the rows that it pruned.
    assert!(compared(&sampled(&["... 900"]), &sampled(&["g 900"])).contains("g Unknown"));
}

#[test]
fn scaling_compares_shares() {
    let (old, new) = (sampled(&["f 1000", "g 1000"]), sampled(&["f 3050", "g 2950"]));
    let mut query = against(&new, &old);
    assert_eq!(verdicts(&new, &query), "f Beyond, g Beyond");
    query.baseline.as_mut().unwrap().normalize = true;
    assert_eq!(verdicts(&new, &query), "f Within, g Within");
    assert_eq!(functions(&new, &query).noise.total, Noise::Beyond);
}

#[test]
fn a_mean_is_scaled_before_it_is_rounded() {
    // The means are 1.5 and 8.5 of 10.
    let old = runs([profile(&["f 1", "g 9"]), profile(&["f 2", "g 8"])]);
    let new = profile(&["f 150", "g 850"]);
    let mut query = against(&new, &old);
    query.baseline.as_mut().unwrap().normalize = true;
    assert_eq!(top(&new, &query), ["g 850/850 -> 850/850", "f 150/150 -> 150/150"]);
}

#[test]
fn runs_give_a_mean_with_its_interval() {
    let (old, new) = (runs_of(&[90, 100, 110]), runs_of(&[200, 200, 200, 200]));
    let query = against(&new, &old);
    assert_eq!(top(&new, &query), ["f 100/100 -> 200/200"]);
    // Student's t is 4.303 with 2 degrees of freedom, and the standard error 10 / √3.
    let margins = FunctionTable::new(&functions(&new, &query)).rows[0].cost.verdict.margins;
    assert_eq!(margins.map(|margin| margin.unwrap().percent()), [0.0, 24.8]);
}

#[test]
fn runs_are_judged_by_their_spread() {
    assert_eq!(compared(&runs_of(&[100, 101, 99]), &runs_of(&[110, 111, 109])), "f Beyond");
    assert_eq!(compared(&runs_of(&[100, 130, 70]), &runs_of(&[110, 140, 80])), "f Within");
    assert_eq!(compared(&runs_of(&[100, 101, 99]), &profile(&["f 130"])), "f Beyond");
    assert_eq!(compared(&runs_of(&[100, 100]), &runs_of(&[101, 101])), "f Beyond");
    // A few samples that happen to repeat are still a few samples.
    assert_eq!(compared(&runs(vec![sampled(&["f 1"]); 3]), &runs(vec![sampled(&["f 2"]); 3])), "f Within");
}

#[test]
fn two_parts_of_one_profile_are_judged_only_if_they_share_no_sample() {
    let mut builder = Builder::default();
    let metric = builder.metric("samples", Unit::Count);
    for (thread, time, line) in [("a", 0, "f 100"), ("a", 0, "g 100"), ("b", 10, "f 300"), ("b", 10, "g 105")]
    {
        let (stack, count) = stack(&mut builder, line);
        let labels = builder.thread(thread);
        let row = builder.sample(stack, labels, Some(time));
        builder.add(row, metric, count);
    }
    let profile = Arc::new(builder.finish("test").unwrap());
    let between = |old, selection| {
        verdicts(
            &profile,
            &Query { selection, baseline: Some(Baseline::within(&profile, old)), ..Query::new(&profile) },
        )
    };
    let range = |from, to| Selection { time: Some(TimeRange { from, to }), ..Selection::default() };
    let thread = |name: &str| Selection {
        labels: vec![LabelFilter::parse(&format!("thread={name}")).unwrap()],
        ..Selection::default()
    };
    assert_eq!(between(range(0, 5), range(5, 20)), "f Beyond, g Within");
    assert_eq!(between(thread("a"), thread("b")), "f Beyond, g Within");
    assert_eq!(between(range(0, 5), range(0, 20)), "f Unknown, g Unknown");
    assert_eq!(between(thread("a"), Selection::default()), "f Unknown, g Unknown");
}

#[test]
fn what_was_kept_of_a_live_profile_is_judged_only_against_what_came_later() {
    let so_far = |counts: &[i64]| {
        let mut builder = Builder::default();
        let metric = builder.metric("samples", Unit::Count);
        let (stack, _) = stack(&mut builder, "f 1");
        for (time, &count) in counts.iter().enumerate() {
            let row = builder.sample(stack, LabelsId::NONE, Some(time as i64));
            builder.add(row, metric, count);
        }
        Arc::new(builder.finish("test").unwrap())
    };
    let since = |from| Selection { time: Some(TimeRange { from, to: i64::MAX }), ..Selection::default() };
    let now = so_far(&[100, 100, 400]);
    let baseline = Some(Baseline::kept(&so_far(&[100, 100]), since(0)));
    let query = |from| Query { selection: since(from), baseline: baseline.clone(), ..Query::new(&now) };
    assert_eq!([1, 2].map(|from| verdicts(&now, &query(from))), ["f Unknown", "f Beyond"]);
}

/// The functions that account for the change, the path to them, and the moves.
fn explained(old: &[&str], new: &[&str]) -> [String; 3] {
    let new = sampled(new);
    let costs = functions(&new, &against(&new, &sampled(old)));
    let Explanation { functions, path, moves, .. } = FunctionTable::new(&costs).explanation;
    let name = |function| costs.symbols().name(function);
    let moved = |it: &Move| {
        let kind = match it.kind {
            MoveKind::Moved(function) => name(function).into(),
            kind => format!("{kind:?}"),
        };
        format!("{kind}: {} {} {} {}", name(it.from), it.loss, name(it.to), it.gain)
    };
    [
        functions.iter().map(|row| name(row.function)).join(" "),
        path.iter().map(|&function| name(function)).join(";"),
        moves.iter().map(moved).join(", "),
    ]
}

#[test]
fn the_few_functions_and_the_path_that_account_for_a_change_are_named() {
    let old = ["m;x;a 1000", "m;x;b 1000", "m;y;c 1000", "m;y;a 1000"];
    assert_eq!(
        explained(&old, &["m;x;a 2000", "m;x;b 1900", "m;y;c 1300", "m;y;a 1000"]),
        ["a b", "m;x;a", ""]
    );
    assert_eq!(explained(&old, &old), ["", "", ""]);
}

#[test]
fn a_loss_and_the_gain_that_makes_up_for_it_are_paired() {
    let moves = |old: &[&str], new: &[&str]| {
        let [functions, _, moves] = explained(old, new);
        format!("{functions}|{moves}")
    };
    assert_eq!(moves(&["m;a 500", "m;a;x 400"], &["m;b 510", "m;b;x 400"]), "|Renamed: a -900 b 910");
    assert_eq!(
        moves(&["m;a 100", "m;a;b 500", "m;a;b;x 99"], &["m;a 590", "m;a;x 99"]),
        "|Inlined: b -500 a 490"
    );
    assert_eq!(moves(&["m;a 590"], &["m;a 100", "m;a;b 500"]), "|Outlined: a -490 b 500");
    assert_eq!(moves(&["m;a 9", "m;b 9", "m;a;x 500"], &["m;a 9", "m;b 9", "m;b;x 510"]), "|x: a -500 b 510");
    // Another size, or another caller, is other work.
    assert_eq!(moves(&["m;a 500"], &["m;b 1500"]), "b|");
    assert_eq!(moves(&["m;x;a 500", "m;y 900", "m;x 900"], &["m;y;b 500", "m;y 900", "m;x 900"]), "b a|");
}

#[test]
fn the_rows_of_a_rename_stand_together() {
    let (old, new) = (sampled(&["m;old 1000", "m;other 1000"]), sampled(&["m;new 1200", "m;other 2100"]));
    assert_eq!(compared(&old, &new), "old Beyond, new Beyond, other Beyond");
    let tree = tree(&new, &against(&new, &old));
    let paths = tree.preorder(NodeId::ROOT, |_| true).map(|(id, _)| path(&tree, id).join(";")).join(" ");
    assert_eq!(paths, "m m;new m;old m;other");
}

#[test]
fn a_limit_is_not_judged_if_pruned_rows_could_turn_it() {
    let (old, new) = (profile(&["a1 1000", "a2 300"]), profile(&["a1 1000", "... 500"]));
    let query = against(&new, &old);
    let judge = |percent| {
        let limits = vec![Limit { pattern: Pattern::parse("a").ok(), percent }];
        let rulings =
            Gate { limits, beyond_noise: false }.judge(&new, &query, &functions(&new, &query), None);
        rulings.map(|rulings| rulings[0].is_exceeded)
    };
    // 1300 has become between 1000 and 1500, which is 15.4% more.
    assert_eq!(judge(15.0), Err(GateError::Inexact("a".into(), Side::New)));
    assert_eq!(judge(16.0), Ok(false));
}
