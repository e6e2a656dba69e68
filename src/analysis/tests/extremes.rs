//! Very deep and very wide profiles: recursion would overflow the stack here, and quadratic time would never end.

use super::*;
use crate::model::StackId;

const SIZE: usize = 100_000;

/// `main`, then [`SIZE`] functions that each call the next or are all called by it. The last costs 1, or all do.
fn extreme(deep: bool) -> Arc<Profile> {
    profile_with(&[], |builder| {
        let main = builder.frame(FrameInfo::named("main"));
        let mut parent = builder.push(StackId::ROOT, main);
        for number in 1..=SIZE {
            let frame = builder.frame(FrameInfo { module: "app", ..FrameInfo::named(&format!("f{number}")) });
            let stack = builder.push(parent, frame);
            builder.cost(stack, Default::default(), i64::from(!deep || number == SIZE));
            parent = if deep { stack } else { parent };
        }
    })
}

/// Each transform, with the nodes that it leaves of the deep profile and of the wide one.
fn transforms() -> [(Transform, [usize; 2]); 8] {
    let first = || Pattern::names(["f1"]);
    [
        (Transform::Focus(first()), [SIZE + 1, 2]),
        (Transform::Ignore(first()), [0, SIZE]),
        (Transform::Hide(first()), [SIZE, SIZE]),
        (Transform::Show(first()), [1, 1]),
        (Transform::ShowFrom(first()), [SIZE, 1]),
        (Transform::CollapseRecursion, [SIZE + 1, SIZE + 1]),
        (Transform::CollapseModule(Pattern::names(["app"])), [2, 2]),
        (Transform::MyCode(Arc::default()), [SIZE + 1, SIZE + 1]),
    ]
}

#[test]
fn every_transform_copes() {
    let profiles = [true, false].map(extreme);
    for (transform, expected) in transforms() {
        let tree = |profile: &Arc<Profile>| tree(profile, &filtered(profile, [transform.clone()]));
        let counts =
            profiles.each_ref().map(|profile| tree(profile).preorder(NodeId::ROOT, |_| true).count());
        assert_eq!(counts, expected, "{transform:?}");
    }
}

#[test]
fn inversion_comparison_occurrences_and_callees_cope() {
    let direction = Direction::BottomUp;
    let progress = Progress::default();
    for (profile, nodes, total) in [(extreme(true), SIZE + 1, 1), (extreme(false), 2 * SIZE, SIZE as i64)] {
        let query = Query { direction, ..against(&profile, &profile) };
        let answer = answer_to(profile, query, None);
        assert_eq!(answer.tree.preorder(NodeId::ROOT, |_| true).count(), nodes);
        assert!(answer.functions.rows.iter().all(|row| row.cost.change().total == Amount::Exact(0)));

        let main = id_of(answer.costs(), "main").unwrap();
        let occurrences = Occurrences::find(answer.costs(), direction, main, &[], &progress).unwrap();
        assert_eq!((occurrences.cost, occurrences.count()), (total, total as usize));
        assert_eq!(answer.tree.node(occurrences.node(&answer.tree, 0).unwrap()).function, main);
        let callees = answer.caller_callee(main, NodeId::ROOT)(&progress).unwrap().callees;
        assert_eq!(callees.preorder(NodeId::ROOT, |_| true).count(), SIZE + 1);
    }
}
