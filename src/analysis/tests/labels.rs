//! Filtering, splitting and comparing by label.

use super::*;

/// 15 in all.
fn tagged() -> Arc<Profile> {
    profile_with(&[], |builder| {
        for (tenant, zone, line) in
            [("north", "a", "m;f 1"), ("north", "b", "m;g 2"), ("south", "a", "m;f 4"), ("", "", "gc 8")]
        {
            let (stack, cost) = stack(builder, line);
            let labels = builder.labels([("tenant", tenant), ("zone", zone)]);
            let row = builder.sample(stack, labels, None);
            builder.add(row, Default::default(), cost);
        }
    })
}

fn selecting(filters: &[&str]) -> Selection {
    Selection {
        labels: filters.iter().map(|text| LabelFilter::parse(text).unwrap()).collect(),
        ..Selection::default()
    }
}

#[test]
fn a_sample_needs_every_key_and_one_without_it_passes_only_by_name() {
    let total =
        |filters| functions(&tagged(), &Query { selection: selecting(filters), ..Query::default() }).total;
    assert_eq!([total(&["tenant=no"]), total(&["tenant=."]), total(&["tenant=th", "zone=a"])], [3, 7, 5]);
    assert_eq!([total(&["tenant=(none)"]), total(&[r"tenant=^\(none\)$|south"])], [8, 12]);
    let unknown = Query { selection: selecting(&["user=x"]), ..Query::default() }.check(&tagged());
    assert_eq!(
        unknown.unwrap_err().to_string(),
        "this profile has no label `user`; its labels are: tenant, zone"
    );
}

#[test]
fn tags_stand_in_for_threads() {
    let labels = vec![LabelFilter { key: LabelKey::Thread, values: pattern("tenant=north zone=b") }];
    let query = Query { selection: Selection { labels, ..Selection::default() }, ..Query::default() };
    assert_eq!(functions(&tagged(), &query).total, 2);
}

#[test]
fn splitting_gives_nested_roots_and_one_for_the_rest() {
    let split = ["tenant", "zone"].map(|key| LabelKey::Named(key.into())).into();
    let nodes = nodes(&tagged(), &Query { split, ..Query::default() });
    let roots = nodes.iter().filter(|node| node.matches(';').count() < 2).collect_vec();
    let expected = [
        "tenant=(none) 0/8",
        "tenant=(none);zone=(none) 0/8",
        "tenant=south 0/4",
        "tenant=south;zone=a 0/4",
        "tenant=north 0/3",
        "tenant=north;zone=b 0/2",
        "tenant=north;zone=a 0/1",
    ];
    assert_eq!(roots, expected);
}

#[test]
fn the_values_of_a_key_add_up_to_what_the_other_filters_keep() {
    let answer = answer_to(tagged(), Query { selection: selecting(&["zone=a"]), ..Query::default() }, None);
    let values = |key: &str| {
        let values = answer.overview.labels.values(
            &answer.profile,
            &LabelKey::Named(key.into()),
            &answer.query.selection,
        );
        values.into_iter().map(|(value, cost)| format!("{} {cost}", value.unwrap_or_default())).collect_vec()
    };
    assert_eq!(values("zone"), ["a 5", "b 2", " 8"]);
    assert_eq!(values("tenant"), ["south 4", "north 1"]);
}

#[test]
fn a_baseline_replaces_one_filter_and_keeps_the_others() {
    let profile = tagged();
    let selection = selecting(&["zone=a", "tenant=south"]);
    let request = Request { selection, base_selection: selecting(&["tenant=north"]), ..Request::default() };
    let query = request.query(&profile, None).unwrap();
    let costs = functions(&profile, &query);
    assert_eq!((costs.old_total, costs.total), (Some(1), 4));
    let flags = "--label zone=a --label tenant=south --base-label tenant=north";
    assert_eq!(Request::of(&query, &profile).arguments().join(" "), flags);
}
