//! Stories of when, on which thread and for which request.

use serde_json::json;

use super::stories::{heap, shop};
use super::*;

/// Requests of 10 ms every 100 ms, of which the sixth takes 200 ms while another thread compacts.
fn trace() -> Origin {
    let span = |tid, name, start: i64, length: i64| json!({"ph": "X", "pid": 1, "tid": tid, "name": name, "ts": start * 1000, "dur": length * 1000});
    let name =
        |tid, name| json!({"ph": "M", "pid": 1, "tid": tid, "name": "thread_name", "args": {"name": name}});
    let mut events = vec![name(1, "main"), name(2, "store"), span(2, "compact", 490, 195)];
    for (start, length) in
        [0, 100, 200, 300, 400, 500, 800, 900].map(|start| (start, if start == 500 { 200 } else { 10 }))
    {
        let mut query = span(1, "query", start + 2, length - 4);
        query["args"] = json!({"table": "orders"});
        events.extend([span(1, "request", start, length), query]);
    }
    events.push(json!({"ph": "i", "pid": 1, "tid": 2, "name": "flushed", "ts": 700_000}));
    text("trace", json!(events).to_string())
}

#[test]
fn the_chart_steps_between_spans_and_lanes() {
    let mut user = User::opens([trace()]);
    user.presses("6").sees("query at 502 ms for 196 ms self 196 ms").sees("table=orders");
    user.presses("k").sees("request at 500 ms for 200 ms self 4.00 ms");
    user.presses("l")
        .sees("request at 800 ms")
        .presses("j")
        .sees("query at 802")
        .presses("g")
        .sees("query at 2.00 ms");
    user.presses("]")
        .sees("compact at 490 ms")
        .presses("]")
        .sees("flushed at 700")
        .presses("]")
        .sees("the last lane");
    user.presses("/query Enter")
        .sees("query at 502 ms")
        .presses("n")
        .sees("at 802")
        .presses("n n")
        .sees("at 2.00 ms");
    user.presses("N").sees("at 902").presses("/flushed Enter").sees("flushed at 700");
}

#[test]
fn the_chart_zooms_and_pans_and_comes_back() {
    let mut user = User::opens([trace()]);
    let whole = user.presses("6 k").sees("here 910 ms").screen();
    user.presses("Enter")
        .sees("here 212 ms")
        .presses("+")
        .sees("here 106 ms")
        .presses("_ _")
        .sees("here 424 ms");
    assert_eq!(user.presses("Esc").screen(), whole);
    user.presses("+ + < < < < < < < < < <")
        .sees("request at 100 ms")
        .presses("G")
        .sees("request at 900 ms")
        .sees("850 ms")
        .does_not_see("100 ms");
}

#[test]
fn a_range_from_the_chart_filters_every_view_and_is_compared_with_another() {
    let mut user = User::opens([trace()]);
    user.presses("6 k v v").sees("time 500 ms to 700 ms").sees("request at 500 ms");
    user.presses("1").is_on("request", 200_000_000).sees("185 ms 48.1% compact");
    user.presses("d before Enter").sees("vs time 300 ms to 500 ms: 30.0 ms → 385 ms");
    user.presses("Y");
    assert_eq!(user.clipboard, "proftui --demo --time 0.5..0.7 --base-time 0.3..0.5");
    user.presses("c").does_not_see("vs time");
}

#[test]
fn the_selected_span_is_the_selected_node_and_can_be_copied() {
    let mut user = User::opens([trace()]);
    user.presses("6 ] 1").is_on("compact", 195_000_000).presses("6 [ V");
    assert!(user.clipboard.contains("| 502 ms |   196 ms |  196 ms | · `query` |"), "{}", user.clipboard);
    assert!(user.clipboard.contains("table=orders") && user.clipboard.contains("main (1)"));
}

#[test]
fn waits_are_gaps_and_sampled_edges_say_so() {
    let mut user = User::opens([fixture("jfr/till.jfr.gz")]);
    user.presses("6 /sell Enter").sees("░ waiting 186 ms").sees("edges are only as fine as");
    let screen = user.screen();
    let lane = |name| screen.lines().find(|row| row.starts_with(name)).unwrap();
    assert!(lane(" auditor").contains("▇▇▇▇") && lane(" main").contains("░░░░"), "{screen}");
}

#[test]
fn a_profile_without_times_says_why_it_has_no_chart() {
    shop()
        .presses("6")
        .sees("There is no chart: this folded file adds up each stack")
        .presses("+ ] v Enter Esc");
    User::opens([heap()]).presses("6").sees("a heap profile has snapshots");
}

#[test]
fn the_timeline_marks_the_share_of_the_selection_or_the_search() {
    let mut user = User::opens([trace()]);
    user.presses("5 v G").sees("query 51.2% of that").sees("■ query ■ compact ■ request");
    user.presses("/ Ctrl-r query|compact Enter").sees("/query|compact 93.1% of that");
}

#[test]
fn labels_filter_split_and_compare() {
    let mut user = User::opens([fixture("pprof/shop.pb.gz")]);
    user.presses("L").sees("endpoint=/search 1.00 s 63.3%").sees("endpoint=(none) 310 ms 19.6%");
    user.presses("north Enter").sees("tenant=north keeps 51.9%");
    user.presses("d south Enter").sees("vs tenant=south: 450 ms → 820 ms");
    user.presses("c L /cart Space Ctrl-u /login Space Enter").sees("keeps 17.1%");
    user.presses("c L byend Enter g").is_on("endpoint=/search", 1_000_000_000);
    user.presses("t").sees("all threads 1.58 s").sees("(none) 310 ms");
    shop().presses("L").sees("have no labels");
}

#[test]
fn a_heaptrack_timeline_shows_what_is_allocated_beside_what_is_held() {
    let header = "v 10400 3\ns 1 a\ni 1 0 1\nt 1 0\na 400 1\n";
    let events: String = (1..=100).map(|tick| format!("+ 0\n- 0\nc {:x}\n", 10 * tick)).collect();
    let mut user = User::opens([text("churn", format!("{header}{events}# strings: 1\n"))]);
    user.presses("5 G").sees("heap 0 B of 100 KiB allocated").sees("allocated in a second");
}

#[test]
fn a_function_that_only_waits_is_found_in_the_chart() {
    let waits = Origin::Embedded("till.jfr", include_bytes!("../../../tests/fixtures/jfr/till.jfr.gz"));
    User::opens([waits]).presses("6 /Thread.sleep Enter").sees("Thread.sleep at");
}

#[test]
fn times_that_are_only_sums_of_weights_say_so() {
    let bytes = include_bytes!("../../../tests/fixtures/speedscope/py-spy.speedscope.json");
    User::opens([Origin::Embedded("py-spy", bytes)]).presses("6").sees("no clock");
}
