//! One profile under groupings, selections and filters.

use super::Transform::{CollapseRecursion, Focus, Hide, Ignore};
use super::*;
use crate::model::{Kind, Origin, Shape, StackId};

fn program() -> Arc<Profile> {
    profile(&[
        "main@app/main.c:3;sort@app/sort.c:7;memcpy@libc 5",
        "main@app/main.c:4;sort@app/sort.c:9 3",
        "main@app/main.c:4 1",
    ])
}

fn threaded() -> Arc<Profile> {
    timed(&[
        ("ui", 100, "main;draw 1"),
        ("io", 101, "main;read 2"),
        ("ui", 102, "main;draw 4"),
        ("io", 103, " 8"),
    ])
}

fn selecting(threads: Option<&str>, time: Option<&str>) -> Query {
    let labels = Vec::from_iter(threads.map(|it| LabelFilter { key: LabelKey::Thread, values: pattern(it) }));
    let time = time.map(|time| TimeRange::parse(time).unwrap());
    Query { selection: Selection { labels, time, snapshot: None }, ..Query::default() }
}

fn table() -> Arc<Profile> {
    flat_table(&[("main@app/main.c:0", 1, 10), ("sort@app/sort.c:0", 6, 9), ("memcpy@libc", 3, 3)])
}

#[test]
fn a_node_is_a_function_a_line_a_file_or_a_module() {
    let by = |grouping| nodes(&program(), &grouped(&program(), grouping));
    assert_eq!(by(Grouping::Function), ["main 1/9", "main;sort 3/8", "main;sort;memcpy 5/5"]);
    assert_eq!(by(Grouping::Module), ["app 4/9", "app;libc 5/5"]);
    assert_eq!(by(Grouping::File), ["main.c 1/9", "main.c;sort.c 3/8", "main.c;sort.c;(unknown file) 5/5"]);
    assert_eq!(by(Grouping::Line)[3..], ["main (main.c:4) 1/4", "main (main.c:4);sort (sort.c:9) 3/3"]);
}

#[test]
fn a_node_has_a_line_only_if_its_stacks_agree() {
    let profile = timed(&[("ui", 0, "main/m.c:3;f/m.c:8 1"), ("ui", 1, "main/m.c:4;f/m.c:8 1")]);
    for split_threads in [false, true] {
        let tree = tree(
            &profile,
            &Query { split: Vec::from_iter(split_threads.then_some(LabelKey::Thread)), ..Query::default() },
        );
        let line = |(_, node): (_, Node)| node.frame.map(|frame| tree.symbols().frame(frame).line);
        let lines: Vec<_> = tree.preorder(NodeId::ROOT, |_| true).map(line).collect();
        assert_eq!(lines[usize::from(split_threads)..], [None, Some(8)]);
    }
}

#[test]
fn threads_and_times_choose_samples() {
    let total = |threads, time| functions(&threaded(), &selecting(threads, time)).total;
    assert_eq!([total(Some("ui"), None), total(Some("io"), None)], [5, 10]);
    assert_eq!([total(None, Some("..2")), total(None, Some("2.."))], [3, 12]);
    assert_eq!(total(Some("ui"), Some("1..3")), 4);
}

#[test]
fn split_threads_have_a_root_each() {
    let query = Query { split: vec![LabelKey::Thread], ..selecting(None, Some("2..")) };
    let expected =
        ["[thread io] 8/8", "[thread ui] 0/4", "[thread ui];main 0/4", "[thread ui];main;draw 4/4"];
    assert_eq!(nodes(&threaded(), &query), expected);
}

#[test]
fn the_overview_shows_what_a_selection_could_choose() {
    let answer = answer_to(threaded(), selecting(Some("ui"), Some("..2")), None);
    let threads = answer.overview.labels.values(&answer.profile, &LabelKey::Thread, &answer.query.selection);
    assert_eq!(threads, [(Some("io".into()), 2), (Some("ui".into()), 1)]);
    let activity = answer.activity(Bands::Packages, Vec::new(), 3)();
    assert_eq!([0, 1, 2].map(|column| activity.cost(column..=column)), [1, 4, 0]);
}

#[test]
fn a_filter_that_matches_nothing_says_so() {
    let warnings = |query: Query| warnings(&threaded(), &query);
    assert_eq!(warnings(filtered(&threaded(), [Hide(pattern("zzz"))])), "`hide zzz` matches nothing");
    assert_eq!(warnings(selecting(Some("gc"), None)), "`thread gc` matches nothing");
    assert!(warnings(selecting(None, Some("50.."))).ends_with("the samples span 3.00 s"));
}

#[test]
fn a_selection_that_the_file_cannot_answer_is_refused() {
    let refusal = |query: Query| query.check(&program()).unwrap_err().to_string();
    assert!(refusal(selecting(Some("ui"), None)).contains("no threads"));
    assert!(refusal(selecting(None, Some("1..2"))).contains("no timed samples"));
}

#[test]
fn only_the_inner_allocator_frames_are_hidden() {
    let lines = ["main;operator new(unsigned long);malloc 5", "main;malloc;hook 2", "malloc 1"];
    let profile = profile_with(&lines, Builder::set_has_allocator_frames);
    assert_eq!(top(&profile, &Query::default()), ["main 5/7", "hook 2/2", "malloc 1/3"]);
    assert_eq!(top(&profile, &Query { allocators: true, ..Query::default() })[0], "malloc 6/8");
}

#[test]
fn a_guessed_link_stays_marked() {
    let profile = profile_with(&["a;b;c 1"], |builder| {
        builder.thread("ui");
        builder.infer(StackId::at(2));
    });
    let marked = |query: Query| {
        let tree = tree(&profile, &query);
        let inferred = tree.preorder(NodeId::ROOT, |_| true).filter(|(_, node)| node.inferred);
        inferred.map(|(id, _)| path(&tree, id).join(";")).collect::<Vec<_>>()
    };
    assert_eq!(marked(Query::default()), ["a;b"]);
    assert_eq!(marked(filtered(&profile, [Hide(pattern("b"))])), ["a;c"]);
    assert_eq!(marked(Query { direction: Direction::BottomUp, ..Query::default() }), ["c;b;a"]);
    assert_eq!(marked(Query { split: vec![LabelKey::Thread], ..Query::default() }), ["[thread unnamed];a;b"]);
}

#[test]
fn a_rounding_rest_keeps_the_totals_and_is_never_shown() {
    let rounded = |builder: &mut Builder| builder.metric_mut(Default::default()).resolution = 1;
    let profile = profile_with(&["main -1", "main;a 6", "main;b 5"], rounded);
    assert_eq!(nodes(&profile, &Query::default())[0], "main 0/10");
    assert_eq!(top(&profile, &Query::default())[2], "main 0/10");
}

#[test]
fn a_flat_table_keeps_its_stated_totals_and_refuses_what_needs_stacks() {
    assert_eq!(top(&table(), &filtered(&table(), [Ignore(pattern("sort"))])), ["memcpy 3/3", "main 1/10"]);
    assert_eq!(top(&table(), &filtered(&table(), [Focus(pattern("sort"))])), ["sort 6/9"]);
    assert_eq!(top(&table(), &grouped(&table(), Grouping::Module)), ["app 7/?", "libc 3/?"]);
    assert_eq!(nodes(&table(), &Query::default())[..3], ["app 0/7", "app;sort.c 0/6", "app;sort.c;sort 6/6"]);
    let error = filtered(&table(), [Hide(pattern("sort"))]).check(&table()).unwrap_err().as_usage();
    assert!(error.starts_with("--hide needs stacks"), "{error}");
}

#[test]
fn a_stated_total_is_not_that_of_one_thread() {
    let profile = profile_with(&[], |builder| {
        state(builder, Shape::Flat, &[("sort", 6, 9)]);
        let thread = builder.thread("ui");
        let row = builder.sample(StackId::at(1), thread, None);
        builder.add(row, Default::default(), 2);
    });
    assert_eq!(top(&profile, &selecting(Some("ui"), None)), ["sort 2/?"]);
}

#[test]
fn a_call_graph_is_exact_until_it_is_filtered() {
    let graph = call_graph();
    assert_eq!(functions(&graph, &Query::default()).shape, Shape::Exact);
    assert_eq!(top(&graph, &Query::default()), ["leaf 40/40", "right 3/13", "left 2/32", "main 1/46"]);
    assert_eq!(tree(&graph, &Query::default()).costs().shape, Shape::Estimated);
    let focused = filtered(&graph, [Focus(pattern("right"))]);
    assert_eq!(functions(&graph, &focused).shape, Shape::Estimated);
    assert_eq!(top(&graph, &focused), ["leaf 10/10", "right 3/13", "main 0/13"]);
}

#[test]
fn lines_have_their_own_costs_even_when_recursion_is_collapsed() {
    let profile = profile(&["walk/w.c:9;walk/w.c:2 5", "walk/w.c:9;emit/w.c:20 3"]);
    let lines = |query: Query| {
        let lines = line_costs(&profile, &query, frame_info("walk/w.c:0"), &Progress::default()).unwrap();
        lines
            .new
            .costs
            .iter()
            .map(|at| (at.line, at.cost.self_cost.or_zero(), at.cost.total.or_zero()))
            .collect_vec()
    };
    assert_eq!(lines(Query::default()), [(2, 5, 5), (9, 0, 8)]);
    assert_eq!(lines(filtered(&profile, [CollapseRecursion])), [(2, 5, 5), (9, 0, 3)]);
}

#[test]
fn stacks_that_start_midway_or_nowhere_are_noticed() {
    let advice = |lines| broken_stacks(&profile(lines));
    assert!(
        advice(&["main;work;leaf 7", "work;leaf 3"]).unwrap().starts_with("Some stacks seem not to reach")
    );
    assert_eq!(advice(&["main;work;leaf 97", "work;leaf 3"]), None);
    assert_eq!(advice(&["main;work 5", "thread_start;work 5", "main;main 5"]), None);
    let unknown = FrameInfo::of_kind("0x1234", Kind::Unknown);
    let nameless = profile_with(&["main;work 6"], |builder| add_cost(builder, [unknown], 4));
    assert!(broken_stacks(&nameless).unwrap().starts_with("Some stacks seem not to reach"));
}

#[test]
fn a_name_from_the_screen_is_a_filter_whatever_signs_it_has() {
    let names = ["main.(*Index).Add", "Grid::operator[](int)", "f(int)", "fint", "main.Index.Add"];
    let lines = names.iter().zip([1, 2, 4, 8, 16]).map(|(name, cost)| format!("{name} {cost}")).collect_vec();
    let profile = profile(&lines.iter().map(String::as_str).collect_vec());
    let kept = |source| functions(&profile, &filtered(&profile, [Focus(pattern(source))])).total;
    assert_eq!(["main.(*Index).Add", "operator[]", "…operator[]", "f(int)"].map(kept), [1, 2, 2, 4]);
    assert_eq!(["^f(int|un)$", "Add$"].map(kept), [8, 17], "an expression is still one");
    let error = filtered(&profile, [Focus(pattern("lex(["))]).check(&profile).unwrap_err().to_string();
    assert!(error.starts_with("`lex([` is in no name, and is not a regular expression"), "{error}");
}

#[test]
fn rows_by_line_say_when_most_of_the_cost_has_none() {
    let is_said = |lines: &[&str]| {
        let profile = profile(lines);
        let costs = functions(&profile, &Query { grouping: Grouping::Line, ..Query::new(&profile) });
        costs.warnings.iter().any(|warning| matches!(warning, QueryWarning::FewLines(_)))
    };
    assert!(is_said(&["work 9", "start/ld.c:3 1"]) && !is_said(&["work 1", "start/ld.c:3 9"]));
}

#[test]
fn a_name_may_be_copied_with_what_tells_it_from_another() {
    let profile = profile(&["load/db.py:1 1", "load/cache.py:1 2", "f(int) [clone .cold] 4", "f(int) 8"]);
    let kept = |source| functions(&profile, &filtered(&profile, [Focus(pattern(source))])).total;
    assert_eq!(["load db.py", "load  [cache.py]", "f .cold", "load db"].map(kept), [1, 2, 4, 0]);
}

#[test]
fn a_filtered_flat_table_has_shares_of_what_is_left() {
    let table = flat_table(&[("lock", 30, 30), ("alloc", 10, 70), ("rest", 60, 60)]);
    let costs = functions(&table, &filtered(&table, [Focus(pattern("lock|alloc"))]));
    assert_eq!((costs.total, costs.share(30).to_string()), (40, "75.0%".into()));
    assert_eq!(costs.share_of_total(70), None, "a total has callees that the filter dropped");
}

#[test]
fn namesakes_and_lost_names_are_not_recursion() {
    let profile = profile(&["(lost);load/db.py:1;(lost);load/cache.py:1;read 5"]);
    let collapsed = nodes(&profile, &filtered(&profile, [CollapseRecursion]));
    assert_eq!(collapsed.last().unwrap(), "(name lost);load;(name lost);load;read 5/5");
}

#[test]
fn an_answer_reuses_stacks_only_if_they_are_the_same() {
    let costs = |query, earlier: Option<&Costs>| answer_to(threaded(), query, earlier).function_costs;
    let first = costs(Query::default(), None);
    let chosen = costs(selecting(Some("ui"), None), Some(&first));
    let focused = costs(filtered(&threaded(), [Focus(pattern("read"))]), Some(&first));
    assert!(Arc::ptr_eq(&first.transformed, &chosen.transformed));
    assert_eq!([first.total, chosen.total, focused.total], [15, 5, 2]);
}

#[test]
fn arguments_say_only_what_is_not_the_default() {
    let arguments = |query: &Query| Request::of(query, &threaded()).arguments().join(" ");
    assert_eq!(arguments(&Query::default()), "");
    let mut query = Query {
        transforms: vec![Hide(Pattern::names(["f(int)"])), CollapseRecursion, Focus(pattern("-x"))],
        direction: Direction::BottomUp,
        baseline: against(&threaded(), &threaded()).baseline,
        ..selecting(Some("ui"), Some("0.5.."))
    };
    query.baseline.as_mut().unwrap().origins = vec![Origin::Stdin];
    let flags = "--direction bottom-up --thread ui --time 0.5.. --base=-";
    assert_eq!(arguments(&query), format!(r"{flags} --hide ^f\(int\)$ --collapse-recursion --focus=-x"));
}

#[test]
fn a_metric_is_found_by_name_then_case_then_prefix() {
    let names = ["Cost", "cost per call", "bytes"];
    let profile = profile_with(&[], |builder| _ = names.map(|name| builder.metric(name, Unit::Count)));
    let find = |name: &str| {
        let request = Request { metric: Some(name.into()), ..Request::default() };
        request.query(&profile, None).map(|query| query.metric.index())
    };
    assert_eq!([find("Cost"), find("BYTES"), find("cost p")], [Ok(1), Ok(3), Ok(2)]);
    assert!(find("co").unwrap_err().to_string().starts_with("several metrics"));
}

#[test]
fn costs_of_both_signs_are_shares_of_what_the_profile_names() {
    let profile = profile_with(&["grew 50", "shrank -30"], |builder| {
        builder.metric_mut(crate::model::MetricId::at(0)).share_of = Some(80);
    });
    let costs = functions(&profile, &Query::default());
    assert_eq!((costs.total, costs.share(50).to_string()), (20, "62.5%".into()));
}
