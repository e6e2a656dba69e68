//! Heap profiles, whose snapshots are chosen and never summed.

use super::*;

fn growing(peak: Option<u64>) -> Arc<Profile> {
    let (early, late): (&[&str], &[&str]) = (&["main;load 4"], &["main;load 2", "main;cache 6", "... 1"]);
    heap(&[(4, early), (9, late), (20, &[])], peak)
}

fn at(profile: &Arc<Profile>, number: u64) -> Result<Query, QueryError> {
    Request { snapshot: Some(number), ..Request::default() }.query(profile, None)
}

#[test]
fn the_default_is_the_marked_peak_or_else_the_largest_with_a_tree() {
    let default = |peak| functions(&growing(peak), &Query::new(&growing(peak)));
    assert_eq!([default(Some(0)).total, default(None).total], [4, 9]);
    let warning = "snapshot 20 (20 B) is larger than snapshot 0 (4 B), the marked peak";
    assert_eq!(default(Some(0)).warnings.iter().join("\n"), warning);
    assert!(default(None).warnings[0].to_string().ends_with("the largest with a tree"));
}

#[test]
fn five_percent_above_the_peak_is_not_worth_a_warning() {
    let profile = heap(&[(100, &["a 100"]), (105, &[])], Some(0));
    assert_eq!(warnings(&profile, &Query::new(&profile)), "");
}

#[test]
fn a_baseline_that_outgrew_its_peak_says_so() {
    let new = heap(&[(1, &["a 1"])], Some(0));
    let warnings = warnings(&new, &against(&new, &growing(Some(0))));
    assert!(warnings.starts_with("in the baseline, snapshot 20 (20 B) is larger"), "{warnings:?}");
}

#[test]
fn a_snapshot_is_chosen_by_its_own_number() {
    let profile = growing(None);
    assert_eq!(nodes(&profile, &at(&profile, 0).unwrap()), ["load 4/4", "load;main 0/4"]);
    assert_eq!(at(&profile, 1).unwrap_err().to_string(), "there is no snapshot 1; the file has 0 to 20");
}

#[test]
fn a_snapshot_without_a_tree_has_only_its_total() {
    let profile = growing(None);
    let mut query = at(&profile, 20).unwrap();
    assert_eq!((functions(&profile, &query).total, top(&profile, &query)), (20, vec![]));
    assert_eq!(warnings(&profile, &query), "snapshot 20 has no tree, so only its total is known");
    query.transforms.push(Transform::Focus(pattern("load")));
    assert!(warnings(&profile, &query).ends_with("the filters are not applied to it"));
}

#[test]
fn two_snapshots_are_compared() {
    let profile = growing(None);
    let since = |number| Request { base_snapshot: Some(number), ..Request::default() }.query(&profile, None);
    assert_eq!(top(&profile, &since(0).unwrap())[..2], ["cache 0/0 -> 6/6", "load 4/4 -> 2/2"]);
    let unknown_before = ["cache ≤20/≤20 -> 6/6", "load ≤20/≤20 -> 2/2", "(below threshold) ?/? -> 1/1"];
    assert_eq!(top(&profile, &since(20).unwrap())[..3], unknown_before);
}

#[test]
fn history_follows_each_site_through_the_snapshots() {
    let profile = growing(None);
    let answer = answer_to(Arc::clone(&profile), Query::new(&profile), None);
    let history = &answer.overview.history;
    let [cache, load] = ["cache", "load"].map(|name| id_of(answer.costs(), name).unwrap());
    assert_eq!(history.largest, [cache, load]);
    assert_eq!([cache, load].map(|site| [0, 1].map(|at| history.bytes(site, at))), [[0, 6], [4, 2]]);
}
