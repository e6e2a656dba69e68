//! Source and machine code. tests/fixtures/perf-data/README.md has the figures of perf.

use super::*;
use crate::annotate::SourcePaths;
use crate::formats::Options;
use crate::formats::testing::fixture_path;

fn with_binary(recording: &'static str, binary: &str, size: (u16, u16)) -> User {
    let options = Options { binaries: vec![fixture_path(binary)], ..Options::default() };
    let opening =
        Opening { source: Source { origins: vec![fixture(recording)], options }, ..Opening::default() };
    let sources = SourcePaths { roots: vec![fixture_path("binaries")], ..SourcePaths::default() };
    let app = App::new(Settings { sources, ..Settings::default() }, size, vec![opening], Vec::new());
    let mut user = User { app, ..User::default() };
    user.wait();
    user
}

fn cursor_row(user: &mut User) -> String {
    user.screen().lines().find(|row| row.starts_with('▶')).unwrap().to_owned()
}

#[test]
fn source_and_machine_code_at_both_sizes() {
    for size in [(80, 24), (120, 40)] {
        let mut user = with_binary("perf-data/frames.data", "binaries/x86", size);
        insta::assert_snapshot!(format!("source_{}x{}", size.0, size.1), user.presses("3 g s").screen());
        insta::assert_snapshot!(format!("machine_code_{}x{}", size.0, size.1), user.presses("a").screen());
    }
}

#[test]
fn keys_go_through_the_instructions_by_heat() {
    let mut user = with_binary("perf-data/frames.data", "binaries/x86", (80, 24));
    for (keys, row) in
        [("3 g a", " 311 "), ("n", " 309 "), ("N", " 311 "), ("g H", " 311 "), ("G k k Enter", " 2ff ")]
    {
        assert!(cursor_row(user.presses(keys)).contains(row), "{keys}:\n{}", user.screen());
    }
}

#[test]
fn enter_follows_a_call_also_through_the_plt_and_esc_comes_back() {
    let mut user = with_binary("perf-data/dwarf.data", "binaries/x86", (100, 30));
    assert!(cursor_row(user.presses("/sell Enter a")).contains("call   2e8 <checksum>"));
    assert!(cursor_row(user.presses("Enter Esc n")).contains("call   2d0 <tax@plt>"));
    user.presses("Enter").sees("libtax.so · % of its 26.1 ms").sees("seed = seed * 31 + (seed >> 7);");
    user.presses("Esc").sees("<tax@plt>").presses("Esc").does_not_see("<tax@plt>");
}

#[test]
fn without_its_binary_a_function_says_how_to_get_it() {
    let mut user = with_binary("perf-data/frames.data", "binaries/x86/libtax.so", (200, 24));
    user.presses("3 g a").sees("till was not found. Give the build that was profiled with --binary PATH");
}

#[test]
fn a_comparison_shows_both_sides_of_a_line_that_has_moved() {
    let folder = tempfile::tempdir().unwrap();
    let side = |name: &str, source: &str, profile: &str| {
        std::fs::create_dir(folder.path().join(name)).unwrap();
        file(&folder.path().join(name).join("app.py"), source);
        file(&folder.path().join(name).join(name), profile)
    };
    let old = side("old", "def work():\n  first()\n  gone()\n", "work (app.py:2) 20\nwork (app.py:3) 5\n");
    let new = side("new", "def work():\n  added()\n  first()\n", "work (app.py:2) 7\nwork (app.py:3) 50\n");
    let mut user = User::opens([new, old]);
    user.presses("d Enter s").sees("lines matched by text").sees("20 50 +30 3 first()");
    user.sees("· 7 +7 +2 added()").sees("5 · -5 -3 gone()");
}

#[test]
fn help_opens_from_a_listing_and_other_keys_say_where_they_work() {
    let mut user = with_binary("perf-data/frames.data", "binaries/x86", (80, 24));
    user.presses("3 g s").presses("i").sees("that key works in the views");
    user.presses("a V").sees("annotate --markdown").presses("?").sees("follow hot path");
}

#[test]
fn a_notice_that_is_wider_than_the_screen_takes_another_row() {
    let mut user = with_binary("perf-data/frames.data", "binaries/x86", (44, 24));
    user.presses("3 g s").presses("i").sees("that key works in the views;").sees("to them");
}
