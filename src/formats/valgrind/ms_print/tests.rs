use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::formats::shared::printed::testing::{assert_reads, one_line, text};
use crate::formats::testing::{error_of, fixture, open, stacks, stacks_of, warnings};
use crate::model::Profile;

const PRUNED: &str = "in 2 places, all below massif's threshold (1.00%)";
const RECORDED: &str = "ms_print/sites.txt";
const ROOT: &str = "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.";

/// Each snapshot's number, time and heap, with its tree.
fn contents(profile: &Profile) -> Vec<String> {
    let snapshots = profile.timeline.as_ref().unwrap().snapshots.iter();
    let tree = |samples| stacks_of(profile, "heap", samples);
    snapshots.map(|it| format!("{:?}", (it.number, it.time, it.heap, it.samples.clone().map(tree)))).collect()
}

/// A report of one snapshot, with these rows below its root.
fn report(whole: u64, rows: &str) -> String {
    format!(
        "Number of snapshots: 1\n Detailed snapshots: [0 (peak)]\n\
         n  time(i)  total(B)  useful-heap(B)  extra-heap(B)  stacks(B)\n\
         0  5  {whole}  {whole}  0  0\n100.00% ({whole}B) {ROOT}\n{rows}"
    )
}

#[test]
fn a_report_says_what_its_massif_file_says() {
    let profile = open(text(RECORDED));
    assert_eq!(contents(&profile), contents(&open(fixture("massif/sites.massif"))));
    assert_eq!(profile.timeline.as_ref().unwrap().peak, Some(5));
    assert_eq!((profile.facts[0].1.as_str(), warnings(&profile).as_str()), ("./sites", ""));
}

#[test]
fn lost_white_space_changes_no_number() {
    let whole = text(RECORDED);
    let wanted = contents(&open(text(RECORDED)));
    let words: Vec<&str> = whole.split_whitespace().collect();
    let forms = [
        text("ms_print/sites-one-line.txt"),
        format!("Run 1 2 3 3 0 0 gave: {} Is that bad?", one_line(&whole)),
        words.chunks(11).map(|line| line.join(" ") + "\n").collect(),
        whole.lines().map(|line| one_line(line) + "\n").collect(),
    ];
    for form in forms {
        let profile = open(form.clone());
        assert_eq!(contents(&profile), wanted, "{form}");
        assert!(warnings(&profile).contains("rebuilt") && profile.warnings.len() == 1, "{form}");
    }
}

#[test]
fn prose_around_a_report_is_no_part_of_it() {
    let rows = "->100.00% (9B) 0x1: f (a.c:1)\n  \nAny idea why?\n";
    let text = format!("It grows:\n{}", report(9, rows));
    assert_eq!(warnings(&open(text.clone())), "");
    assert_eq!(stacks(&open(one_line(&text)), "heap"), ["f 9"]);
}

#[test]
fn an_excerpt_says_what_it_lacks() {
    let whole = text(RECORDED);
    let (top, table) = whole.split_once("  0              0").unwrap();
    let profile = open(format!("{top}{}", &table[table.find(" 16   ").unwrap()..]));
    assert_eq!(profile.timeline.as_ref().unwrap().missing(), 16);
    assert!(warnings(&profile).contains("14 of the run's 30 snapshots, and not the peak (snapshot 5)"));
    assert!(error_of(top).contains("holds no snapshot"));
}

#[test]
fn a_tree_alone_has_no_timeline() {
    let profile = open(format!("99.00% (9B) {ROOT}\n->99.00% (9B) 0x1: f (a.c:1)\n"));
    assert_eq!((stacks(&profile, "heap"), profile.timeline.is_none()), (vec!["f 9".into()], true));
    assert!(warnings(&profile).contains("excerpt"));
}

#[test]
fn rows_open_without_their_root_and_with_a_writers_marks() {
    let rows = "| ->10.00% (1B) 0x9: lost (a.c:9)\n**->50.00% (5B) 0x1: f (a.c:1)**\n\
                | ->50.00% (5B) 0x2: main (a.c:2)  <== here\n|\n->20.00% (2B) 0x3: g (a.c:3)\n";
    let profile = open(rows);
    assert_eq!(stacks(&profile, "heap"), ["g 2", "main;f 5"]);
    assert!(warnings(&profile).contains("the root of the tree is missing") && profile.is_partial);
    assert!(!warnings(&profile).contains("percentages"));
    assert!(warnings(&open(rows.replace("(2B)", "(20B)"))).contains("disagree with the file's percentages"));
}

#[test]
fn two_reports_are_not_mixed() {
    let profile = open(text(RECORDED) + &text(RECORDED));
    assert_eq!(contents(&profile), contents(&open(text(RECORDED))));
    assert!(warnings(&profile).contains("another report"));
}

#[test]
fn the_callers_of_a_damaged_row_are_not_given_to_its_sibling() {
    let rows = "->60.00% (6B) 0x1: f (a.c:1)\n| \n->40.0\n  ->40.00% (4B) 0x3: main (a.c:3)\n";
    assert_reads(report(10, rows), "heap", &[" 4", "f 6"], "line 8: skipped");
}

#[test]
fn a_tree_that_is_cut_off_warns() {
    let rows = "->60.00% (6B) 0x1: f (a.c:1)\n| ->60.00% (6B) 0x2: g (a.c:2)\n";
    for text in [report(10, rows), one_line(&report(10, rows))] {
        let profile = open(text);
        assert_eq!(stacks(&profile, "heap"), [" 4", "g;f 6"]);
        assert!(warnings(&profile).contains("cut off"));
    }
}

#[test]
fn a_pruned_row_may_follow_a_last_child() {
    let rows = "->90.00% (9B) in 5 places, all below massif's threshold (1.00%)\n  \n\
                ->10.00% (1B) in 1+ places, all below ms_print's threshold (20.00%)\n";
    assert_eq!(stacks(&open(one_line(&report(10, rows))), "heap"), ["(below threshold) 10"]);
}

#[test]
fn very_wide_and_very_deep_trees_are_recovered() {
    const ROWS: u64 = 100_000;
    let row = |n| format!("->00.00% (1B) 0x{n:X}: f{n} (a.c:1) ");
    let wide = open(one_line(&report(ROWS, &(0..ROWS).map(row).collect::<Vec<_>>().join("| "))));
    assert_eq!((wide.stacks.count() as u64, wide.stacks.depth()), (ROWS + 1, 1));
    let deep = open(one_line(&report(1, &(0..ROWS).map(row).collect::<String>())));
    assert_eq!(deep.stacks.depth() as u64, ROWS);
}

#[test]
fn guides_that_fit_no_tree_and_quadratically_many_frames_are_refused() {
    let rows = "->60.00% (6B) 0x1: f (a.c:1) | | | | ->40.00% (4B) 0x2: g (a.c:2)";
    assert!(error_of(one_line(&report(10, rows))).contains("line breaks"));
    let rows: String = (1..=10_000).rev().map(|bytes| format!("->00.00% ({bytes}B) 0x1: ??? ")).collect();
    assert!(error_of(one_line(&report(10_000, &rows))).contains("limit"));
}

#[derive(Clone, Debug)]
enum Tree {
    Leaf(u64),
    Pruned(u64),
    Node(Vec<Tree>),
}

impl Tree {
    fn bytes(&self) -> u64 {
        match self {
            Tree::Leaf(bytes) | Tree::Pruned(bytes) => *bytes,
            Tree::Node(children) => children.iter().map(Tree::bytes).sum(),
        }
    }
}

/// The children of a root, with leaves of these sizes.
fn forest(sizes: std::ops::Range<u64>) -> impl Strategy<Value = Vec<Tree>> {
    let sizes = sizes.no_shrink();
    let leaf = prop_oneof![4 => sizes.clone().prop_map(Tree::Leaf), 1 => sizes.prop_map(Tree::Pruned)];
    let tree = leaf.prop_recursive(8, 80, 3, |inner| prop::collection::vec(inner, 1..4).prop_map(Tree::Node));
    prop::collection::vec(tree, 1..6)
}

type Leaves = std::collections::BTreeMap<String, u64>;

/// Prints `trees` as ms_print does, and notes the stack of each leaf. `callees` is the path above them.
fn print(trees: &[Tree], whole: u64, prefix: &str, callees: &str, out: &mut String, leaves: &mut Leaves) {
    for (at, tree) in trees.iter().enumerate() {
        let (name, label) = match (tree, out.len()) {
            (Tree::Pruned(_), _) => ("(below threshold)".to_owned(), PRUNED.to_owned()),
            (_, id) => {
                (format!("operator|(T{id}) const"), format!("0x{id:X}: operator|(T{id}) const (a.cc:1)"))
            }
        };
        let share = 100.0 * tree.bytes() as f64 / whole as f64;
        writeln!(out, "{prefix}->{share:05.2}% ({}B) {label}", tree.bytes()).unwrap();
        let below = format!("{prefix}{}", if at + 1 == trees.len() { "  " } else { "| " });
        match tree {
            Tree::Node(children) => print(children, whole, &below, &format!(";{name}{callees}"), out, leaves),
            _ => {
                writeln!(out, "{below}").unwrap();
                *leaves.entry(format!("{name}{callees}")).or_default() += tree.bytes();
            }
        }
    }
}

/// The report of `trees`, and its stacks.
fn printed(trees: &[Tree]) -> (String, Vec<String>) {
    let mut rows = String::new();
    let mut sums = Leaves::new();
    let whole = trees.iter().map(Tree::bytes).sum();
    print(trees, whole, "", "", &mut rows, &mut sums);
    let stacks = sums.into_iter().map(|(stack, bytes)| format!("{stack} {bytes}")).collect();
    (report(whole, &rows), stacks)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_flattened_tree_comes_back_exactly(trees in forest(1..1 << 40)) {
        let (text, wanted) = printed(&trees);
        prop_assert_eq!(&stacks(&open(text.clone()), "heap"), &wanted);
        let profile = open(one_line(&text));
        prop_assert_eq!(stacks(&profile, "heap"), wanted);
        prop_assert_eq!(profile.warnings.len(), 1);
    }

    /// Rows of equal size can make two trees flatten to one text.
    #[test]
    fn a_tree_of_equal_sizes_is_exact_or_says_that_it_is_inferred(trees in forest(1..3)) {
        let (text, wanted) = printed(&trees);
        let profile = open(one_line(&text));
        prop_assert!(stacks(&profile, "heap") == wanted || warnings(&profile).contains("inferred"));
    }
}
