//! Stories told in keys. Every expected number is arithmetic on the profile at the top of the story.

use super::*;
use crate::app::{Mouse, OpenError};

/// 100 in all. `alloc` has 30, in two places.
pub const SHOP: &str = "\
main;serve;parse;lex 35
main;serve;parse;alloc 10
main;serve;parse 5
main;serve;render;layout;paint;blend;alloc 20
main;serve;render;layout;paint;blend;mix 5
main;load;read 15
main 10
";

pub fn shop() -> User {
    User::opens([text("shop", SHOP)])
}

/// Massif with a tree in snapshots 0 and 2. `cache` grows by 300 bytes, and `buffer` shrinks by 100.
pub fn heap() -> Origin {
    let site = |name, bytes| format!(" n1: {bytes} 0x1: {name} (a.c:1)\n  n0: {bytes} 0x2: main (a.c:9)\n");
    let mut file = String::from("desc: (none)\ncmd: ./a\ntime_unit: ms\n");
    let snapshots =
        [("peak", 500, Some([400, 100])), ("empty", 600, None), ("detailed", 700, Some([300, 400]))];
    for (number, (kind, heap, sites)) in snapshots.into_iter().enumerate() {
        file += &format!("#--\nsnapshot={number}\n#--\ntime={number}\nmem_heap_B={heap}\n");
        file += &format!("mem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree={kind}\n");
        if let Some([buffer, cache]) = sites {
            file += &format!("n2: {heap} (heap allocation functions)\n");
            file += &(site("buffer", buffer) + &site("cache", cache));
        }
    }
    text("heap", file)
}

#[test]
fn the_tree_folds_chains_and_opens_by_key() {
    let mut user = shop();
    user.is_on("lex", 35).sees("50 50.0% parse 5").sees("render › layout › paint › blend");
    user.presses("j j").is_on("blend", 25);
    user.presses("l").does_not_see("›").presses("j").is_on("layout", 25);
    user.presses("k h").does_not_see("layout");
    user.presses("H").is_on("alloc", 20).sees("render › layout › paint › blend");
    user.presses("g Space").does_not_see("serve").presses("*").sees("15 15.0% load › read 15");
    user.presses("G").is_on("read", 15);
    user.presses("z").does_not_see("›").is_on("read", 15);
}

#[test]
fn zoom_comes_back_to_the_same_screen_and_holds_in_every_view() {
    let mut user = shop();
    let before = user.presses("k").screen();
    user.presses("Enter").sees("zoom main › serve › parse").does_not_see("render");
    user.presses("2").does_not_see("render").presses("3").sees("10 10.0% 10 alloc").does_not_see("read");
    user.presses("1 j Esc");
    assert_eq!(user.screen(), before);
}

#[test]
fn inverting_keeps_the_function_and_inverting_again_the_place() {
    let mut user = shop();
    user.presses("j").is_on("alloc", 10).presses("i").sees("bottom-up").is_on("alloc", 30);
    user.presses("i").is_on("alloc", 10);
    user.presses("i j").is_on("blend", 20).presses("i").is_on("blend", 25);
}

#[test]
fn icicle_arrows_never_leave_the_family() {
    let mut user = shop();
    user.presses("2").is_on("lex", 35).presses("l").is_on("alloc", 10).presses("l").is_on("alloc", 10);
    user.presses("k l j").is_on("layout", 25).presses("h").is_on("layout", 25);
    user.presses("F k").is_on("paint", 25).presses("1").is_on("paint", 25);
}

#[test]
fn a_frame_narrower_than_a_cell_can_be_reached_and_zoomed() {
    let mut user = User::opens([text("t", "main;big 100000\nmain;tiny;speck 1\n")]);
    user.presses("2").does_not_see("tiny").presses("l j").is_on("speck", 1);
    user.presses("k Enter").sees("speck <0.1%");
}

#[test]
fn functions_sort_and_lead_to_callers_and_back() {
    let mut user = shop();
    user.presses("3").is_on("lex", 35).presses("j").is_on("alloc", 30);
    user.presses("Enter").sees("20 20.0% blend").sees("10 10.0% parse");
    user.presses("j j j j j j j Enter")
        .is_on("parse", 50)
        .sees("35 35.0% lex")
        .presses("j j j")
        .is_on("parse", 50);
    user.presses("Esc").is_on("parse", 10).presses("Esc").sees("Self").is_on("alloc", 30);
    user.presses("1").is_on("alloc", 20).presses("S total Enter").is_on("main", 100);
    user.presses("S name Enter").is_on("alloc", 30);
}

#[test]
fn search_visits_places_by_weight_and_counts_each_stack_once() {
    let mut user = shop();
    user.presses("/allo").sees("1 match").sees("30 30.0% 30 alloc");
    user.presses("Enter").is_on("alloc", 20).sees("/allo 1/2, 30 (30.0%)");
    user.presses("n").is_on("alloc", 10).presses("n").is_on("alloc", 20).presses("N").is_on("alloc", 10);
    user.presses("/ Ctrl-r ^(parse|lex)$ Enter").sees("1/2, 50 (50.0%)").is_on("parse", 50);
    user.presses("Enter /paint Enter").is_on("paint", 25).does_not_see("zoom main");
    user.presses("/ Ctrl-r (").sees("not a regular expression");
    user.presses("Esc /zzz Enter").sees("no function matches `zzz`");
}

#[test]
fn filters_say_what_they_keep_and_undo_returns_to_the_place() {
    let mut user = shop();
    user.presses("j X").sees("ignore alloc keeps 70.0%").is_on("parse", 40);
    user.presses("u").is_on("alloc", 10).does_not_see("keeps");
    user.presses("U").is_on("parse", 40);
    user.presses("u k k -").sees("hide parse keeps 100%").sees("75 75.0% serve 5");
    user.presses("Y");
    assert_eq!(user.clipboard, "proftui --demo --hide '^parse$'");
    user.presses("c /alloc Enter f").sees("show from alloc keeps 30.0%").is_on("alloc", 30);
    user.presses("M").sees("nothing matches: my code");
}

#[test]
fn the_timeline_drives_the_other_views() {
    let mut user = User::opens([heap()]);
    user.sees("snapshot 2 (700 B) is larger").sees("700 B┤").is_on("buffer", 400);
    user.presses("j").is_on("cache", 100);
    user.presses("5 l").sees("Snapshot 1 has no tree").presses("l").is_on("cache", 400);
    user.presses("3").sees("300 B 42.9%");
    user.presses("p 1").is_on("cache", 100);
    user.presses("] D").sees("100 B 400 B +300 B cache").sees("400 B 300 B -100 B buffer");
    user.is_on("cache", 400);
    shop().presses("5").sees("no time axis");
}

#[test]
fn threads_and_a_time_range_filter_every_view() {
    let sample = |(thread, time, name)| {
        format!("{thread} 1 {time}.000000: 1 cycles:\n\t1 {name} (/a)\n\t2 main (/a)\n\n")
    };
    let samples = [("ui", 0, "draw"), ("ui", 1, "draw"), ("io", 8, "read"), ("ui", 10, "idle")];
    let mut user = User::opens([text("t", samples.map(sample).concat())]);
    user.presses("t").sees("ui 1 3 75.0%").presses("io Enter").sees("keeps 25.0%").does_not_see("draw");
    user.presses("u 5 v l l l l l l l l l l Enter").sees("keeps 50.0%");
    user.presses("3").sees("2 100% 2 draw").does_not_see("read");
    user.presses("u T 1 g").is_on("[thread ui 1]", 3);
}

#[test]
fn tabs_keep_their_own_state_and_compare() {
    let new = text("new", "main;fixed_part 5\nmain;slow 30\n");
    let mut user = User::opens([new, text("old", "main;gone 40\nmain;slow 10\n"), heap()]);
    user.presses("3 Tab").sees("top-down").presses("Shift-Tab").sees("Self");
    user.presses("d heap Enter").sees("the units differ");
    user.presses("d old Enter").sees("vs old: 50 → 35 (-30.0%, noise)");
    user.sees("40 · -40 gone").sees("10 30 +20 slow");
    user.presses("=").sees("scaled to equal totals").sees("7 30 +23 slow");
    user.presses("x x x").sees("Open a profile");
}

#[test]
fn a_bad_file_costs_its_tab_and_alone_the_program() {
    let mut user = User::opens([text("prose", "Dear all,\nno profile here.\n"), text("shop", SHOP)]);
    user.sees("prose: it is not a profile").presses("Tab").is_on("lex", 35);
    assert!(user.others.is_empty());
    let alone = User::opens([text("void", "")]);
    let [Effect::Fail(errors)] = &alone.others[..] else { panic!("the program goes on") };
    assert!(matches!(&errors[..], [OpenError::Load(why)] if why.to_string().contains("empty")));
}

#[test]
fn reloading_keeps_the_place_and_a_broken_file_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shop.folded");
    let mut user = User::opens([file(&path, SHOP)]);
    user.presses("j");
    file(&path, &format!("{SHOP}main;serve;parse;alloc 90\n"));
    user.presses("R").is_on("alloc", 100);
    file(&path, "");
    user.presses("R").sees("not reloaded").is_on("alloc", 100);
}

#[test]
fn the_picker_opens_a_file_and_exports_ask_before_replacing() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("shop.folded");
    let output = folder.path().join("out");
    file(&input, SHOP);
    let mut user = User::opens([]);
    user.presses(&format!("{}/shpf Enter", folder.path().display())).is_on("lex", 35);
    let export_to = |path: &Path| format!("e folded Enter Ctrl-u {} Enter", path.display());
    user.presses("f").presses(&export_to(&output));
    assert_eq!(std::fs::read_to_string(&output).unwrap(), "lex 35\n");
    user.presses("u").presses(&export_to(&output)).sees("Replace it?").presses("n Esc");
    assert_eq!(std::fs::read_to_string(&output).unwrap(), "lex 35\n");
    user.presses(&export_to(&output)).presses("y");
    assert_eq!(std::fs::read_to_string(&output).unwrap().lines().count(), 7);
    user.presses(&export_to(&input)).sees("is an input");
    assert_eq!(std::fs::read_to_string(&input).unwrap(), SHOP);
}

#[test]
fn source_shows_line_costs_and_a_missing_file_the_places_tried() {
    let folder = tempfile::tempdir().unwrap();
    file(&folder.path().join("app.py"), "def work():\n    first()\n    second()\n");
    let profile = "main (gone.py:7);work (app.py:3) 8\nmain (gone.py:7);work (app.py:2) 2\n";
    let mut user = User::opens([file(&folder.path().join("profile"), profile)]);
    user.presses("y");
    assert_eq!(user.clipboard, "work at app.py\nmain at gone.py:7\n");
    user.presses("s").sees("8 8 3 second()").sees("2 2 2 first()").presses("n E");
    let [Effect::Edit(path, 2)] = &user.others[..] else { panic!("line 2 is not being edited") };
    assert!(path.ends_with("app.py") && path.is_absolute());
    user.presses("Esc k s").sees("The source was not found").sees("gone.py: no such file").sees("10 · 7");
}

#[test]
fn a_slow_query_keeps_the_old_view_and_esc_cancels_it() {
    let mut user = shop();
    user.is_holding_jobs = true;
    user.presses("i").send(Event::Tick);
    user.sees("computing").sees("top-down").presses("j").is_on("alloc", 10).presses("Esc").sees("cancelled");
    user.is_holding_jobs = false;
    user.wait();
    user.sees("top-down").presses("u").sees("nothing to undo");
}

#[test]
fn the_palette_help_and_mouse_reach_the_same_actions() {
    let mut user = shop();
    user.presses(": invert Enter").sees("bottom-up").presses("u ?").sees("H follow hot path");
    user.presses("Esc I").sees("Format folded");
    user.presses("Esc").send(Event::Mouse(Mouse::Click(Click { at: (40, 4).into(), is_double: true })));
    user.sees("zoom main › serve › parse").send(Event::Mouse(Mouse::WheelDown));
    user.is_on("alloc", 10);
}

#[test]
fn a_prompt_can_be_edited_anywhere() {
    shop().presses("/pse Left Left ar End x Backspace Enter").is_on("parse", 50);
}

#[test]
fn overloads_on_one_screen_are_told_apart() {
    let stacks = "main;Shop.price(String, int) 3\nmain;Shop.price(String, long) 2\nmain;pay(int) 1\n";
    let mut user = User::opens([text("t", stacks)]);
    user.sees("Shop.price int").sees("Shop.price long").does_not_see("pay int");
    user.presses("3").sees("Shop.price long");
}

#[test]
fn reloading_reads_the_baseline_too() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    let mut user = User::opens([file(&folder.path().join("new"), "a;b 8\n"), file(&old, "a;b 4\n")]);
    user.presses("d Enter").sees("4 → 8");
    file(&old, "a;b 2\n");
    user.presses("R").sees("2 → 8");
}

#[test]
fn a_comparison_follows_its_baseline_and_says_when_it_cannot() {
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    let mut user = User::opens([file(&folder.path().join("new"), "a;b 8\n"), file(&old, "a;b 4\n")]);
    user.presses("d Enter").sees("4 → 8");
    file(&old, "a;b 2\n");
    user.presses("Tab R Tab").sees("2 → 8");
    std::fs::remove_file(&old).unwrap();
    user.presses("R").sees("the baseline is as it was before").sees("2 → 8");
}

#[test]
fn namesakes_are_told_apart_in_every_list() {
    let stacks = "main (app.py:1);load (db.py:3) 3\nmain (app.py:1);load (cache.py:7) 2\n";
    let mut user = User::opens([text("t", stacks)]);
    for keys in ["1", "3", "/load"] {
        user.presses(keys).sees("load db.py").sees("load cache.py");
    }
}

#[test]
fn filters_act_on_all_that_a_search_found() {
    let stacks = "main;read_file 30\nmain;read_socket;copy 20\nmain;write 50\n";
    let mut user = User::opens([text("t", stacks)]);
    user.presses("/read Enter &").sees("2 functions, 50 (50.0%)");
    user.presses("X").sees("keeps 50.0%").does_not_see("copy");
    user.presses("u & -").sees("keeps 100%").sees("100 100% main 30");
    user.presses("u X").sees("keeps 70.0%");
}

#[test]
fn what_grew_names_its_snapshots_and_the_timeline_has_ends() {
    let mut user = User::opens([HEAP]);
    user.presses("D").sees("(the first tree) to 18 (the peak); D again: to 54 (the last tree)");
    user.presses("D").sees("to 54 (the last tree); D again: to 18 (the peak)");
    let mut user = User::opens([heap()]);
    user.presses("5 G").is_on("buffer", 300).presses("g").is_on("buffer", 400);
}

#[test]
fn help_has_every_action_within_two_screens() {
    let mut user = shop();
    let first = user.presses("?").sees("page 1 of 2").screen();
    assert!(first.lines().nth(2).is_some_and(|row| row.starts_with(" In the Tree view")));
    let both = first + &user.presses("Space").screen();
    for binding in crate::app::BINDINGS {
        assert!(both.contains(binding.brief), "`{}` is not in the help", binding.brief);
    }
    User::opens_at((200, 50), [CPU]).presses("?").sees("Follow the hot path to where").does_not_see("page 1");
}

#[test]
fn a_search_drops_its_matches_when_a_slow_reload_brings_other_functions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("app.folded");
    let mut user = User::opens([file(&path, "main;lex;peek 5\n")]);
    file(&path, "idle 7\n");
    user.is_holding_jobs = true;
    user.presses("R /peek");
    let [reload, search] = [user.jobs.remove(0), user.jobs.pop().unwrap()];
    user.send(Event::Done(search.run()));
    user.sees("1 match").send(Event::Done(reload.run()));
    user.sees("0 matches").does_not_see("5 100%");
}

#[test]
fn a_key_filters_one_namesake() {
    let mut user = User::opens([text("namesakes", "m;load (db.py:1) 3\nm;load (cache.py:1) 1\n".to_owned())]);
    user.presses("3 g X").sees("keeps 25.0%");
    user.presses("s").sees("source-root");
}
