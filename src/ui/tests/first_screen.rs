//! What is on the screen before any key. Every expected number is arithmetic on the test's own profile.

use ratatui::style::Modifier;

use super::stories::{heap, shop};
use super::*;

/// `count` stacks below `parent`, each with a cost of 1.
fn specks(parent: &str, count: usize) -> String {
    (0..count).map(|n| format!("{parent};speck{n} 1\n")).collect()
}

#[test]
fn rows_go_to_the_heaviest_nodes_anywhere_and_small_siblings_share_one() {
    let stacks = specks("main;first", 50)
        + "main;first;hot 600\nmain;second;inner;warm 200\nmain;second;inner;mild 100\nmain;second 50\n";
    let mut user = User::opens_at((80, 12), [text("t", stacks)]);
    user.is_on("hot", 600).sees("200 20.0% warm 200").sees("100 10.0% mild 100").sees("50 5.0% 50 smaller");
    user.presses("j l").does_not_see("smaller").is_on("speck0", 1);
}

#[test]
fn siblings_that_are_most_of_the_cost_go_on_below_the_screen() {
    let mut user = User::opens([text("t", specks("main", 100))]);
    let mark = |user: &User| user.screen().lines().positions(|row| row.ends_with('┃')).collect_vec();
    user.does_not_see("smaller");
    assert_eq!(mark(&user), [2, 3, 4]);
    assert_eq!(mark(user.presses("G")), [19, 20, 21]);
    assert!(mark(&shop()).is_empty());
}

#[test]
fn a_chain_names_a_frame_with_much_self_cost_and_the_last_of_the_program() {
    let frames = |prefix: &str| (0..30).map(|n| format!("{prefix}{n}")).join(";");
    let upper = format!("main;{};busy", frames("outer"));
    let lower = format!("{};last_own;{}", frames("inner"), frames("std::detail"));
    let stacks = format!("{upper} 5\n{upper};{lower} 95\n");
    let mut user = User::opens_at((80, 10), [text("t", stacks)]);
    user.sees("busy 5").sees("last_own").is_on("std::detail29", 95);
}

#[test]
fn a_larger_terminal_shows_more_in_every_view() {
    let stacks: String = (0..1000).map(|n| format!("main;a{};b{};c{} 1\n", n / 100, n / 10, n)).collect();
    for view in ["1", "3", "1 g 4"] {
        for height in [24, 50] {
            let screen = User::opens_at((100, height), [text("t", &stacks[..])]).presses(view).screen();
            assert!(!screen.lines().any(str::is_empty), "{screen}");
        }
    }
}

#[test]
fn callers_give_the_room_to_the_side_that_has_more() {
    let stacks: String = (0..40).map(|n| format!("caller{n:02};shared;leaf {}\n", 100 - n)).collect();
    let mut user = User::opens([text("t", stacks)]);
    user.presses("/shared Enter 4").sees("caller15").sees("leaf");
}

#[test]
fn a_heap_opens_its_sites_down_to_their_callers() {
    User::opens([heap()]).sees("400 B 80.0% buffer ‹ main").sees("100 B 20.0% cache ‹ main");
}

#[test]
fn a_warning_is_shown_whole_until_the_first_key() {
    let mut user = User::opens([heap()]);
    let warning = user.explorer().unread_warnings()[0].clone();
    let words = user.screen().split_whitespace().join(" ");
    assert!(words.contains(&warning), "{words}");
    user.presses("j").does_not_see("is larger").sees("1 warning");
    user.presses("i i").does_not_see("is larger");
}

#[test]
fn a_package_has_one_hue_and_the_programs_own_code_is_bold() {
    let stacks = "main.main;main.serve;net/http.Get 60\nmain.main;net/http.Head 30\nmain.main;main.log 10\n";
    let mut user = User::opens([text("t", stacks)]);
    let buffer = draw(&user.presses("g K").app, &Theme::new(Depth::TrueColour, Background::Dark, false));
    let cell = |name: &str| {
        let mut rows = rows(&buffer).into_iter().enumerate();
        let (y, start) = rows.find_map(|(y, row)| Some((y, row.split_once(name)?.0.to_owned()))).unwrap();
        &buffer[(start.chars().count() as u16, y as u16)]
    };
    let [serve, log, get, head] = ["serve", "log", "Get", "Head"].map(cell);
    assert!(serve.fg == log.fg && get.fg == head.fg && serve.fg != get.fg);
    assert!(serve.modifier.contains(Modifier::BOLD) && !get.modifier.contains(Modifier::BOLD));
    user.sees("■ net/http 90.0% ■ main 10.0%");
    user.presses("b package Enter").sees("100 100% main 10").sees("90 90.0% net/http 90");
}

#[test]
fn a_dump_opens_on_its_largest_group_of_identical_stacks_and_its_state() {
    let goroutine = |state: &str, calls: &[&str]| {
        format!(
            "goroutine 1 [{state}]:\n{}\n",
            calls.iter().map(|name| format!("{name}()\n\ta.go:1\n")).join("")
        )
    };
    // The heaviest branch is another, and has enough groups to fill the screen.
    let serving =
        (0..30).map(|at| goroutine("select", &[&format!("main.wait{at}"), "main.serve"]).repeat(300));
    let dump = serving
        .chain([goroutine("chan receive, 5 minutes", &["main.dock", "main.main"]).repeat(1000)])
        .join("");
    let mut user = User::opens([text("dump.txt", dump)]);
    user.is_on("main.dock", 1000).sees("Largest group: 1,000 of 10,000 threads, chan receive, in main.dock");
}

#[test]
fn a_call_graph_has_one_count_of_calls_and_room_for_a_bound() {
    let report = "\
index % time    self  children    called     name
[1]    100.0    0.00    0.12                 main [1]
                0.05    0.00       3/3           pack <cycle 1> [2]
                0.07    0.00       4/4           wrap <cycle 1> [3]
-----------------------------------------------
[2]     41.7    0.05    0.00       3         pack <cycle 1> [2]
                                   9             wrap <cycle 1> [3]
-----------------------------------------------
[3]     58.3    0.07    0.00       4         wrap <cycle 1> [3]
                                   8             pack <cycle 1> [2]
";
    let mut user = User::opens([text("report.txt", report)]);
    user.sees("70.0 ms 58.3% ≥70.0 ms wrap 4").does_not_see("Calls");
    let screen = user.screen();
    let start = |name| screen.lines().find_map(|row| Some(row.split_once(name)?.0.chars().count())).unwrap();
    assert_eq!(start("wrap"), start("main"));
}
