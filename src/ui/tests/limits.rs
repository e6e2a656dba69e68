//! The explorer on profiles that nobody designed it for.

use super::*;

const EVERY_VIEW: &str = "G k h l * G 2 g G k l j Enter Esc 3 G 4 j j l 5 1 i H i / f Enter n r u W Esc w y";

#[test]
fn drawing_visits_nodes_in_proportion_to_the_screen() {
    // Ten calls at each of six levels: 1,111,111 nodes.
    let calls = |n: usize| format!("{n:06}").chars().map(|digit| format!("f{digit}")).join(";");
    let stacks = (0..1_000_000).map(|n| format!("main;{} {}\n", calls(n), 1 + n % 7));
    let mut user = User::opens([text("large", stacks.collect::<String>())]);
    assert_eq!(user.explorer().profile().stacks.count(), 1_111_112);
    for keys in ["g *", "G", "PgUp", "k", "Enter", "Esc", "2", "g", "j l"] {
        user.explorer().answer().tree.visits.set(0);
        user.presses(keys).screen();
        let visits = user.explorer().answer().tree.visits.get();
        assert!((1..4 * 80 * 24).contains(&visits), "{keys}: {visits} visits");
    }
}

#[test]
fn a_stack_100_000_deep_can_be_walked_in_every_view() {
    let stack = (0..100_000).map(|depth| format!("f{depth}")).collect::<Vec<_>>().join(";");
    let mut user = User::opens([text("deep", format!("{stack} 1\n")), text("old", format!("{stack} 3\n"))]);
    user.presses("H").is_on("f99999", 1).sees("f99999").presses("2").sees("f99998");
    user.presses("1 z").sees("1 100% … f99998");
    user.presses("z").presses(EVERY_VIEW).presses("d old Enter g H").sees("3 1 -2");
}

#[test]
fn a_hundred_thousand_siblings_can_be_walked_in_every_view() {
    let stacks = (0..100_000).map(|n| format!("main;f{n} {}\n", 100_000 - n));
    let mut user = User::opens([text("wide", stacks.collect::<String>())]);
    user.presses("G").is_on("f99999", 1).presses("2 h").is_on("f99998", 2);
    user.presses("/f77777 Enter").is_on("f77777", 22_223);
    user.presses("1").presses(EVERY_VIEW).sees("wide");
}

#[test]
fn a_name_of_500_kb_leaves_the_layout_alone() {
    let name = format!("f{}end", "x".repeat(500_000));
    let mut user = User::opens([text("long", format!("main;{name} 3\nmain;g 1\n"))]);
    user.is_on(&name, 3).sees("xend").sees("1 25.0% g 1").presses("f").sees("keeps 75.0%");
    user.presses("y").sees("too long");
    user.presses("u").presses(EVERY_VIEW).sees("long");
}
