use itertools::Itertools;

use crate::formats::shared::printed::testing::{assert_reads, one_line, text, totals};
use crate::formats::testing::{error_of, frames, label_costs, open, stacks, threads, warnings};
use crate::model::Profile;

fn dump(name: &str) -> Profile {
    open(text(&format!("stack-dump/{name}.txt")))
}

/// How many threads have these frames in a row.
fn through(profile: &Profile, frames: &str) -> i64 {
    let stacks = stacks(profile, "threads");
    let counts =
        stacks.iter().filter(|stack| stack.contains(frames)).filter_map(|stack| stack.rsplit(' ').next());
    counts.map(|count| count.parse::<i64>().unwrap()).sum()
}

#[test]
fn each_producer_gives_the_threads_that_its_program_started() {
    for (name, all, frames, count) in [
        ("go-debug2", 6, "main.dock", 5),
        ("go-panic", 4, "main.dock", 3),
        ("gdb", 3, "start_thread;idle;", 2),
        ("gdb-full", 3, "start_thread;idle;", 2),
        ("eu-stack", 3, "start_thread;idle;", 2),
        ("eu-stack-verbose", 3, "start_thread;idle;", 2),
        ("py-spy", 4, "run;wait_for_trück;", 3),
        ("py-spy-locals", 4, "run;wait_for_trück;", 3),
        ("faulthandler", 4, "run;wait_for_trück;get;wait", 3),
    ] {
        let profile = dump(name);
        assert_eq!(
            (totals(&profile), through(&profile, frames), &*warnings(&profile)),
            (vec![all], count, ""),
            "{name}"
        );
        let twice = open(text(&format!("stack-dump/{name}.txt")).repeat(2));
        assert_eq!(through(&twice, frames), 2 * count, "{name}");
    }
    assert_eq!(stacks(&dump("py-spy"), "threads"), stacks(&dump("py-spy-locals"), "threads"));
    assert_eq!(stacks(&dump("gdb"), "threads"), stacks(&dump("gdb-full"), "threads"));
    for name in ["gdb", "eu-stack-verbose"] {
        assert!(
            frames(&dump(name))
                .any(|frame| frame.name == "idle" && frame.file.ends_with("depot.c") && frame.line == 16)
        );
    }
}

#[test]
fn a_state_is_a_label() {
    assert_eq!(label_costs(&dump("go-debug2"), "threads", "state"), [("chan receive", 5), ("running", 1)]);
    assert_eq!(label_costs(&dump("py-spy"), "threads", "state"), [("idle", 4)]);
    assert!(label_costs(&dump("jstack"), "threads", "state").contains(&("BLOCKED", 2)));
}

/// The JVM's own report of the deadlock says that each crane holds what the other waits for.
#[test]
fn a_blocked_thread_names_the_owner_of_its_lock() {
    assert_eq!(label_costs(&dump("jstack"), "threads", "owner")[1..], [("crane \"1\"", 1), ("crane 2", 1)]);

    let thread =
        |name: &str, lines: &str| format!("\"{name}\" #1\n\tat A.{}(A.java:1)\n{lines}\n\n", &name[..1]);
    let parked = thread("parked", "\t- parking to wait for  <0x2> (a Sync)").repeat(2);
    let holding = |name| thread(name, "\n   Locked ownable synchronizers:\n\t- <0x2> (a Sync)");
    let waiting = thread("waiting", "\t- waiting on <0x1> (a Object)\n\t- locked <0x1> (a Object)");
    let blocked = thread("blocked", "\t- waiting to lock <0x1> (a Object)");
    let whole = |owner| format!("Full thread dump\n\n{parked}{}{waiting}{blocked}", holding(owner));
    let one = open(whole("first"));
    assert_eq!(label_costs(&one, "threads", "owner"), [("", 3), ("first", 2)]);
    assert_eq!(one.highlight.unwrap().text, "2 of 5 threads behind first, in A.p");
    let two = open(whole("first") + &whole("later"));
    assert_eq!(label_costs(&two, "threads", "owner"), [("", 6), ("first", 2), ("later", 2)]);
    assert_eq!(two.highlight.unwrap().text, "4 of 10 threads, in A.p");
}

#[test]
fn a_deadlock_is_a_warning_that_names_its_threads_and_counts_once() {
    let whole = text("stack-dump/jstack.txt");
    let expected = [
        r#"deadlock: "crane "1"" waits for "crane 2", "crane 2" waits for "crane "1"""#,
        r#""truck 1" waits for "truck 2""#,
    ];
    for (dump, all) in
        [(&whole[..], whole.matches(" nid=").count()), (&whole[whole.find("Found one").unwrap()..], 4)]
    {
        let profile = open(dump);
        assert_eq!((totals(&profile), through(&profile, "Depot.move")), (vec![all as i64], 2));
        assert_eq!(through(&profile, "java.lang.Thread.run;Depot.lambda$main$2;Depot.claim;"), 1);
        assert!(
            expected.iter().all(|warning| warnings(&profile).contains(warning)),
            "{}",
            warnings(&profile)
        );
        assert!(threads(&profile).contains(&"crane \"1\""));
    }
}

#[test]
fn other_java_dumps_are_read_and_exceptions_are_not() {
    let frames =
        |at| format!("\t{at}app//a.B.c(B.java:7)\n\t{at}java.base@21/java.lang.Thread.run(Thread.java:9)\n");
    let exception = "java.io.IOException: no\n\tat x.Y.z(Y.java:1)\n";
    for dump in
        [format!("\"t\" Id=1 WAITING on x\n{}", frames("at ")), format!("#21 \"t\" virtual\n{}", frames(""))]
    {
        assert_reads(
            format!("{exception}{dump}{exception}"),
            "threads",
            &["java.lang.Thread.run;a.B.c 1"],
            "",
        );
    }
    assert!(error_of(exception).contains("not a profile"));
}

#[test]
fn gdb_names_end_at_their_arguments() {
    let trace = "#0  std::function<void ()>::operator() (this=0x1, s=0x2 \"a (b=c) at d:1\")\n    at f.h:3\n#1  <signal handler called>\n\
                 #2  0x01 in ?? () from /lib/a.so\n#3  0x02 in main () at m.c:9\n";
    let expected = ["main;0x01;<signal handler called>;std::function<void ()>::operator() 1"];
    assert_reads(trace, "threads", &expected, "");
    assert_reads(format!("#0  f () at f.h:3\n\nThread 1 (process 7):\n{trace}"), "threads", &expected, "");
    let places =
        frames(&open(trace)).map(|frame| format!("{}{}:{}", frame.module, frame.file, frame.line)).join(" ");
    assert_eq!(places, "m.c:9 /lib/a.so:0 :0 f.h:3");
}

#[test]
fn frames_that_were_left_out_are_named_and_lines_of_a_log_are_passed_over() {
    let go = "goroutine 1 [running]:\nmain.f(...)\n\ta.go:1\nINFO ready\n...4 frames elided...\nmain.main()\n\ta.go:9 +0x1\n";
    assert_reads(go, "threads", &["main.main;main.f 1"], "line 1: the dump leaves out some frames");
    assert_reads("TID 7:\n#0  0x01 f\n#2  0x02\n", "threads", &["0x02;f 1"], "line 1: the dump leaves out");
}

#[test]
fn one_line_is_refused() {
    for name in ["jstack", "go-panic", "gdb", "eu-stack", "py-spy", "faulthandler"] {
        let joined = one_line(&text(&format!("stack-dump/{name}.txt")));
        assert!(error_of(format!("Look:\n{joined}\n")).contains("line breaks"), "{name}");
    }
}

#[test]
fn two_dumps_that_a_log_has_mixed_get_a_warning() {
    for name in ["jstack", "go-debug2"] {
        let dump = text(&format!("stack-dump/{name}.txt"));
        let mixed = dump.lines().interleave(dump.lines().skip(2)).join("\n");
        assert!(warnings(&open(mixed)).contains("stack may be wrong"), "{name}");
    }
}

#[test]
fn a_dump_that_a_mail_has_wrapped_gets_a_warning() {
    for (name, space) in
        [("jstack", "\tat "), ("faulthandler", "\", "), ("py-spy", "wait "), ("gdb", "in idle ")]
    {
        let mut wrapped = text(&format!("stack-dump/{name}.txt"));
        wrapped.insert(wrapped.find(space).unwrap() + space.len(), '\n');
        assert!(warnings(&open(wrapped)).contains("stack may be wrong"), "{name}");
    }
}

#[test]
fn a_panic_opens_on_the_goroutine_at_fault() {
    let profile = dump("go-panic");
    let highlight = profile.highlight.as_ref().unwrap();
    let function = profile.symbols.function_of(profile.stacks.frame(highlight.stack));
    assert_eq!((&*highlight.text, profile.symbols.name(function)), ("panic: no room", "main.main"));
    let recovered = open(format!("panic: bad request\n{}", text("stack-dump/go-debug2.txt")));
    assert_eq!(recovered.highlight.as_ref().unwrap().label, "Largest group");
}

#[test]
fn the_frames_of_jhsdb_are_those_of_jstack() {
    let dump = "\"t\" #1 prio=5\n - Depot.move(java.lang.Object) @bci=14, line=5 (Interpreted frame)\n\
                \t- locked <0x01> (a java.lang.Object)\n - java.lang.Thread.run() @bci=11, line=840 (Compiled frame)\n";
    assert_reads(dump, "threads", &["java.lang.Thread.run;Depot.move 1"], "");
}
