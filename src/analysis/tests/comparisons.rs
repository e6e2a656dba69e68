//! A profile against a baseline.

use super::*;

fn diff(old: &Arc<Profile>, new: &Arc<Profile>) -> Vec<String> {
    top(new, &against(new, old))
}

#[test]
fn the_largest_change_is_first_and_what_vanished_stays() {
    let old = profile(&["main;fixed 50", "main;work 40"]);
    let new = profile(&["main;work 38", "main;fresh 5"]);
    let changes = ["fixed 50/50 -> 0/0", "fresh 0/0 -> 5/5", "work 40/40 -> 38/38", "main 0/90 -> 0/43"];
    assert_eq!(diff(&old, &new), changes);
    assert_eq!(nodes(&new, &against(&new, &old))[1], "main;fixed 50/50 -> 0/0");
}

#[test]
fn normalising_scales_the_baseline_and_remembers_its_total() {
    let (old, new) = (profile(&["a 30", "b 10"]), profile(&["a 5", "b 15"]));
    let mut query = against(&new, &old);
    query.baseline.as_mut().unwrap().normalize = true;
    assert_eq!(top(&new, &query), ["a 15/15 -> 5/5", "b 5/5 -> 15/15"]);
    let costs = functions(&new, &query);
    assert_eq!((costs.old_total, costs.unscaled_old_total), (Some(20), Some(40)));
}

#[test]
fn what_one_side_may_have_pruned_is_bounded_not_removed() {
    let (old, new) = (profile(&["main;big 90", "main;small 2"]), profile(&["main;big 90", "main;... 3"]));
    assert!(diff(&old, &new).contains(&"small 2/2 -> ≤3/≤3".into()));
    assert!(diff(&new, &old).contains(&"small ≤3/≤3 -> 2/2".into()));
    assert!(nodes(&new, &against(&new, &old)).contains(&"main;small 2/2 -> ≤3/≤3".into()));
}

#[test]
fn pruning_hides_nothing_under_another_parent() {
    let (old, new) = (profile(&["a;gone 5", "b 1"]), profile(&["a 1", "b;... 1"]));
    assert!(nodes(&new, &against(&new, &old)).contains(&"a;gone 5/5 -> 0/0".into()));
}

#[test]
fn pruned_callers_hide_no_allocation_site() {
    let old = heap(&[(7, &["main;kept 2", "main;freed 5"])], None);
    let new = heap(&[(2, &["...;kept 2"])], None);
    assert_eq!(diff(&old, &new)[0], "freed 5/5 -> 0/≤2");
}

#[test]
fn a_tree_that_was_cut_bounds_its_absent_rows_by_its_total() {
    let (old, new) = (profile(&["a 5", "b 1"]), profile_with(&["a 7"], Builder::set_partial));
    assert_eq!(diff(&old, &new), ["a 5/5 -> 7/7", "b 1/1 -> ≤7/≤7"]);
}

#[test]
fn names_match_across_builds() {
    let old = profile(&["app::run::h0123456789abcdef;walk.part.0 4", "0x4C2B82 1"]);
    let new = profile(&["app::run::hfedcba9876543210;walk.constprop.7 6", "0x55AA00 2"]);
    assert_eq!(diff(&old, &new), ["walk 4/4 -> 6/6", "[unknown] 1/1 -> 2/2", "app::run 0/4 -> 0/6"]);
}

#[test]
fn a_flat_table_is_compared_with_stacks() {
    let (old, new) = (flat_table(&[("work.isra.0", 6, 8), ("main", 0, 8)]), profile(&["main;work 9"]));
    assert_eq!(diff(&old, &new), ["work 6/8 -> 9/9", "main 0/8 -> 0/9"]);
    assert_eq!(nodes(&new, &against(&new, &old)), ["work 6/6 -> 9/9"]);
}

#[test]
fn a_filter_that_matches_on_one_side_says_which() {
    let (old, new) = (profile(&["fixed 5", "a 1"]), profile(&["fresh 2", "a 1"]));
    let warned = |source| {
        let query = Query { transforms: vec![Transform::Focus(pattern(source))], ..against(&new, &old) };
        warnings(&new, &query)
    };
    assert_eq!(warned("fixed"), "in the new profile, `focus fixed` matches nothing");
    assert_eq!(warned("fresh"), "in the baseline, `focus fresh` matches nothing");
    assert_eq!(warned("other"), "`focus other` matches nothing");
}

#[test]
fn units_that_differ_are_refused() {
    let (old, new) = (heap(&[(1, &["a 1"])], None), profile(&["a 1"]));
    let error = against(&new, &old).check(&new).unwrap_err().to_string();
    assert!(error.starts_with("the units differ: `heap` is in bytes and `cost` in count"), "{error}");
}

#[test]
fn a_large_function_that_one_side_may_have_pruned_outranks_small_certain_changes() {
    let old = profile(&["main;steady 100", "main;... 4"]);
    let new = profile(&["main;steady 102", "main;fresh 50", "main;... 4"]);
    assert_eq!(diff(&old, &new)[..2], ["fresh ≤4/≤4 -> 50/50", "steady 100/100 -> 102/102"]);
}

#[test]
fn cost_that_moves_between_namesakes_shows_even_from_another_folder() {
    let old = profile(&["main;load/v1/db.py:1 75", "main;load/v1/cache.py:1 25"]);
    let new = profile(&["main;load/v2/cache.py:1 76", "main;load/v2/db.py:1 25"]);
    assert_eq!(diff(&old, &new)[..2], ["load 25/25 -> 76/76", "load 75/75 -> 25/25"]);
}

#[test]
fn rows_that_lost_their_names_match_nothing_and_their_callees_are_lined_up() {
    let old = profile(&["(lost);parse;lex 30", "(lost) 1"]);
    let new = profile(&["main;(lost);parse;lex 50"]);
    let changes = diff(&old, &new);
    assert_eq!(changes[0], "lex 30/30 -> 50/50");
    assert_eq!(changes.iter().filter(|row| row.starts_with("(name lost)")).count(), 3);
    let query = against(&new, &old);
    assert!(nodes(&new, &query).contains(&"main;(name lost);parse;lex 30/30 -> 50/50".into()));
    assert!(tree(&new, &query).costs().warnings.contains(&QueryWarning::LinedUp));
}

#[test]
fn filters_see_names_as_each_file_spells_them() {
    let (old, new) = (profile(&["main;work.constprop.0 10"]), profile(&["main;work.constprop.0 100"]));
    let transforms = vec![Transform::Focus(pattern("work.constprop.0"))];
    let costs = functions(&new, &Query { transforms, ..against(&new, &old) });
    assert_eq!((costs.old_total, costs.total), (Some(10), 100));

    let same = profile(&["main;0x4010a0;parse;0x4020b0;leaf 10"]);
    let query = Query { transforms: vec![Transform::CollapseRecursion], ..against(&same, &same) };
    assert!(top(&same, &query).contains(&"parse 0/10 -> 0/10".into()));
}

#[test]
fn a_name_without_parameters_matches_its_only_overload() {
    let old = profile(&["main;leaf 10", "main;pick 5"]);
    let new = profile(&["main;leaf(long) 30", "main;pick(int) 2", "main;pick(char) 3"]);
    let changes = diff(&old, &new);
    assert_eq!(changes[..2], ["leaf(long) 10/10 -> 30/30", "pick 5/5 -> 0/0"]);
    let (old, new) = (profile(&["f(int) 1", "f(double) 4"]), profile(&["f(int) 1", "f 9"]));
    assert_eq!(diff(&old, &new)[..2], ["f 0/0 -> 9/9", "f(double) 4/4 -> 0/0"]);
}

#[test]
fn the_cost_of_missing_rows_may_be_below_any_caller() {
    let old = profile(&["main;big 60", "main;small 40"]);
    let new = profile_with(&["main;big 60", " 40"], Builder::set_lacks_rows);
    assert!(diff(&old, &new).contains(&"small 40/40 -> ≤40/≤40".into()), "{:?}", diff(&old, &new));
}
