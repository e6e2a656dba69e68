use crate::formats::shared::printed::testing::{assert_reads, text};
use crate::formats::testing::{error_of, frames, open, stacks, threads, total, warnings};
use crate::model::Direction;

#[test]
fn flamegraph_pl_gives_back_the_stacks_that_it_was_given() {
    let folded = stacks(&open(text("folded/orders.folded")), "samples");
    for name in ["orders", "orders-inverted"] {
        let profile = open(text(&format!("flamegraph/{name}.svg")));
        assert_eq!((&stacks(&profile, "samples"), &*warnings(&profile)), (&folded, ""), "{name}");
    }
}

#[test]
fn py_spy_has_lines_and_threads() {
    let svg = text("flamegraph/py-spy.svg");
    let profile = open(&*svg);
    let stated = svg.split_once("total_samples=\"").unwrap().1.split('"').next().unwrap();
    assert_eq!((total(&profile, "samples").to_string(), &*warnings(&profile)), (stated.into(), ""));
    assert!(frames(&profile).any(|frame| (frame.name, frame.file, frame.line) == ("weigh", "small.py", 3)));
    assert!(stacks(&profile, "samples").iter().all(|stack| !stack.starts_with("thread")));
    assert!(
        threads(&profile)
            .iter()
            .any(|thread| !thread.is_empty() && svg.contains(&format!("thread ({thread})")))
    );
}

fn svg(boxes: &[(&str, f64, u32, f64)]) -> String {
    let drawn = |(title, x, y, width): &(&str, f64, u32, f64)| {
        format!(r#"<g><title>{title}</title><rect x="{x}" y="{y}" width="{width}"/></g>"#)
    };
    format!("<svg>{}</svg>", boxes.iter().map(drawn).collect::<String>())
}

#[test]
fn titles_have_units_entities_and_differences_and_boxes_may_have_no_width() {
    let graph = svg(&[
        ("g (1 ms, 0.01%; -0.01%)", 50.0, 0, 0.0),
        ("f&lt;int&gt; (a) (5,000 ms, 50.00%; +1.20%)", 0.0, 16, 50.0),
        ("all (10,000 ms, 100%)", 0.0, 32, 100.0),
        ("h (5,000 ms, 50.00%)", 50.0, 16, 50.0),
        ("i (5,000 ms, 50.00%)", 50.0, 0, 50.0),
    ]);
    assert_reads(graph, "ms", &["f<int> (a) 4999000000", "f<int> (a);g 1000000", "h;i 5000000000"], "");
}

#[test]
fn a_cut_graph_says_so() {
    let graph = svg(&[
        ("all (9 samples, 100%)", 0.0, 32, 9.0),
        ("g (2 samples, 22%)", 0.0, 0, 2.0),
        ("f (4 samples, 44%)", 5.0, 16, 4.0),
    ]);
    assert_reads(&*graph, "samples", &[" 5", "f 4"], "a box stands on no other");
    assert!(warnings(&open(graph.replace("</svg>", ""))).contains("cut off"));
    assert!(warnings(&open(graph.repeat(2))).contains("another report"));
    assert!(error_of(svg(&[("f (4 samples, 44%)", 5.0, 16, 4.0)])).contains("a box called `all`"));
}

#[test]
fn async_profiler_packs_its_names_and_positions() {
    let expected = ["Depot.main 1", "Depot.main;Depot.it's 3", "Depot.main;Depot.ship;Depot.weigh 3", "gc 2"];
    for name in ["constructed-async-profiler-2", "constructed-async-profiler-4"] {
        assert_reads(text(&format!("flamegraph/{name}.html")), "samples", &expected, "");
    }
    let page = text("flamegraph/constructed-async-profiler-2.html");
    let reversed = open(page.replace("reverse = false", "reverse = true"));
    assert!(stacks(&reversed, "samples").contains(&"Depot.weigh;Depot.ship;Depot.main 3".into()));
    assert_eq!(reversed.default_direction, Direction::BottomUp);
    let page = text("flamegraph/constructed-async-profiler-4.html");
    assert!(error_of(page.replace("u(33", "u(?")).contains("expected a name or a box"));
    assert!(warnings(&open(page.replace("search();", ""))).contains("cut off"));
}
