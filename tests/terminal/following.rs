//! Pipes and files that grow, and a screen that holds still meanwhile.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};

use crate::home::{Home, SMALL, step};
use crate::pty::Pty;

/// `proftui < PIPE`, and the end of the pipe to write to.
fn piped(home: &Home) -> (Pty, File) {
    mkfifoat(CWD, home.path("pipe"), Mode::RWXU).unwrap();
    let pty = home.script("exec $PROFTUI < pipe");
    (pty, File::create(home.path("pipe")).unwrap())
}

fn append(home: &Home, name: &str, text: &str) {
    File::options().append(true).open(home.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
}

#[track_caller]
fn wait_for_total<'a>(pty: &'a mut Pty, total: &str) -> &'a mut Pty {
    pty.wait_until(total, |pty| pty.text().lines().take(3).any(|line| line.contains(total)))
}

#[test]
fn a_pipe_shows_before_it_closes_and_the_cursor_keeps_its_function() {
    let home = Home::new();
    let (mut pty, mut pipe) = piped(&home);
    write!(pipe, "{SMALL}").unwrap();
    pty.wait_for("● live").press("gj").wait_for_cursor("emit");
    // `parse` overtakes the row that the cursor is on.
    writeln!(pipe, "main;parse;tokenize 677").unwrap();
    wait_for_total(&mut pty, "777").wait_for_cursor("emit");

    drop(pipe);
    pty.wait_for("ended after").quit();
}

#[test]
fn in_a_long_tree_or_table_the_cursor_stays_on_its_line_of_the_screen() {
    for view in ["1", "3"] {
        let home = Home::new();
        let mut pty = home.open(&["--follow", "long.folded"]);
        pty.press(view).wait_for(&step(1)).press(&format!("/{}\r", step(100)));
        // Until the search has closed, its own list has a cursor on that name.
        let row = pty.wait_for("n N next").wait_for_cursor(&step(100)).cursor_row(&step(100));
        // Three rows pass it, and one of them comes to stand just above.
        append(&home, "long.folded", "main;a 9999\nmain;b 9998\nmain;newcomer 5301\n");
        assert_eq!(pty.wait_for("newcomer").cursor_row(&step(100)), row, "{}", pty.text());
        pty.quit();
    }
}

#[test]
fn filters_and_their_history_outlast_new_data_and_a_reload() {
    let home = Home::new();
    for follows in [true, false] {
        home.write("a", SMALL);
        let mut pty = home.open(if follows { &["--follow", "a"] } else { &["a"] });
        pty.press("gj").wait_for_cursor("emit").press("X").wait_for("keeps");
        append(&home, "a", "main;emit 2\nmain;lex 3\n");
        pty.press(if follows { "" } else { "R" }).wait_for("lex");
        assert!(pty.text().contains("keeps 41.0%"), "{}", pty.text());
        pty.press("u").wait_until("emit", |pty| pty.text().contains(" 62 ") && !pty.text().contains("keeps"));
        pty.quit();
    }
}

#[test]
fn a_paused_screen_and_one_without_news_write_nothing_and_lose_nothing() {
    let home = Home::new();
    let (mut pty, mut pipe) = piped(&home);
    write!(pipe, "{SMALL}").unwrap();
    for (key, state, news) in [("", "● live", ""), ("P", "paused", "main;lex 677\n")] {
        pty.wait_for("emit").press(key).wait_for(state).output.clear();
        write!(pipe, "{news}").unwrap();
        // This is the span that is observed, in which a clock would have moved.
        std::thread::sleep(Duration::from_millis(1200));
        pty.catch_up();
        assert_eq!(pty.output, b"");
    }
    wait_for_total(pty.press("P"), "777").quit();
}

#[test]
fn what_has_come_can_be_set_aside_kept_as_the_baseline_and_saved() {
    let home = Home::new();
    let (mut pty, mut pipe) = piped(&home);
    write!(pipe, "{SMALL}").unwrap();
    pty.wait_for("emit").press("Z").wait_for("start afresh").press("afresh\r").wait_for("keeps");
    writeln!(pipe, "main;lex 677").unwrap();
    let screen = pty.wait_for("lex").text();
    assert!(!screen.contains("emit") && !screen.contains("match nothing"), "{screen}");
    pty.press("u").wait_for("emit").press("Z").wait_for("start afresh").press("as the baseline\r");
    pty.wait_for("777 → 777");
    writeln!(pipe, "main;emit 111").unwrap();
    pty.wait_for("+111").press("u").wait_for("171").press("Z").wait_for("start afresh");
    pty.press("save\r").wait_for(".pb.gz").press("\x15kept\r").wait_for("wrote").quit();
    wait_for_total(&mut home.open(&["kept"]), "888").quit();
}

#[test]
fn a_file_is_followed_through_half_a_line_truncation_and_replacement() {
    let home = Home::new();
    home.write("a", "main;emit 111\nmain;lex 2");
    let mut pty = home.open(&["--follow", "a"]);
    assert!(!wait_for_total(&mut pty, "111").text().contains("lex"));
    append(&home, "a", "22\n");
    wait_for_total(&mut pty, "333");
    home.write("a", "main;lex 444\n");
    wait_for_total(&mut pty, "444").wait_for("begun anew");
    home.write("b", "main;lex 444\nmain;parse 111\n");
    fs::remove_file(home.path("a")).unwrap();
    pty.wait_for("No such file");
    fs::rename(home.path("b"), home.path("a")).unwrap();
    assert!(!wait_for_total(&mut pty, "555").text().contains("No such file"));
    pty.quit();
}

#[test]
fn a_change_in_the_middle_of_a_file_begins_it_anew_and_ends_a_fresh_start() {
    let home = Home::new();
    let filler = "main;emit 1\n".repeat(400);
    home.write("a", format!("{filler}main;lex 11\n{filler}"));
    let mut pty = home.open(&["--follow", "a"]);
    wait_for_total(&mut pty, "811").press("Z").wait_for("start afresh").press("afresh\r").wait_for("keeps");
    let file = File::options().write(true).open(home.path("a")).unwrap();
    file.write_all_at(b"main;lex 99", filler.len() as u64).unwrap();
    wait_for_total(&mut pty, "899").wait_until("no range", |pty| !pty.text().contains("keeps")).quit();
}

#[test]
fn a_file_that_is_emptied_says_so_before_it_has_anything_new() {
    let home = Home::new();
    let mut pty = home.open(&["--follow", "small.folded"]);
    home.write("small.folded", "");
    pty.wait_for("begun anew");
    append(&home, "small.folded", "main;lex 444\n");
    wait_for_total(&mut pty, "444").quit();
}

#[test]
fn a_bad_line_that_comes_alone_gets_a_warning() {
    let home = Home::new();
    let mut pty = home.open(&["--follow", "small.folded"]);
    append(&home, "small.folded", "main;lex oops\n");
    pty.wait_for("a piece was skipped").quit();
}

#[test]
fn under_strict_a_late_warning_is_an_error_too() {
    let home = Home::new();
    let mut pty = home.open(&["--follow", "--strict", "small.folded"]);
    pty.press("Y").wait_for("proftui small.folded --follow");
    append(&home, "small.folded", "main;lex oops\nmain;lex 1\n");
    assert_eq!(pty.wait_for_exit().code(), Some(1));
    assert!(pty.has_written("--strict is set"));
}

#[test]
fn a_piece_that_is_lost_ends_the_following() {
    let home = Home::new();
    home.write("a", include_bytes!("../fixtures/perf-data/pipe.data"));
    let mut pty = Pty::spawn(home.proftui(&["--follow", "a"]).env("TMPDIR", home.path("absent")));
    assert_eq!(pty.wait_for_exit().code(), Some(1));
    assert!(pty.has_written("Try another TMPDIR"));
}

#[test]
fn a_format_that_cannot_be_appended_to_is_read_again_whole() {
    let home = Home::new();
    let calls = |cost| format!("# callgrind format\nevents: Ir\nfn=main\n1 {cost}\n");
    home.write("a", calls(111));
    let mut pty = home.open(&["--follow", "a"]);
    home.write("a", calls(2222));
    wait_for_total(&mut pty, "2,222").quit();
}

#[test]
fn perf_script_that_comes_in_odd_pieces_adds_up() {
    let home = Home::new();
    let (mut pty, mut pipe) = piped(&home);
    let sample = |n| format!("app 7 1.{n:06}: 111 cycles:\n\t10 emit+0x1 (/app)\n\t20 main+0x2 (/app)\n\n");
    let text: String = (0..8).map(sample).collect();
    let (first, rest) = text.split_at(sample(0).len() * 3 + 40);
    write!(pipe, "{first}").unwrap();
    wait_for_total(&mut pty, "333");
    write!(pipe, "{rest}").unwrap();
    drop(pipe);
    let screen = wait_for_total(pty.wait_for("ended after"), "888").text();
    assert_eq!(
        screen.lines().filter(|row| row.contains("100%") && row.contains("emit")).count(),
        1,
        "{screen}"
    );
    pty.quit();
}

#[test]
fn names_that_end_in_a_number_stay_names_in_a_piece_of_their_own() {
    let home = Home::new();
    home.write("a", "main;emit 111\n");
    let mut pty = home.open(&["--follow", "a"]);
    append(&home, "a", "main;shard 1 111\nmain;shard 2 111\n");
    wait_for_total(&mut pty, "333").wait_for("shard 2").quit();
}
