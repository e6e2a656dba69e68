//! `proftui record`, with shell scripts in place of the profilers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::Signal;

use crate::home::{Home, PROFTUI};
use crate::pty::Pty;

const RECORDING: &[u8] = include_bytes!("../fixtures/perf-data/pipe.data");
/// Sends a recording in two parts, and between them runs the command as perf does, or waits to be interrupted.
const PERF: &str = r#"
echo $$ > profiler.pid
head -c 11000 recording
while [ "$1" != -- ] && [ "$1" != --pid ]; do shift; done
trap : INT
if [ "$1" = -- ]; then shift; "$@" >&2; else sh -c 'echo $$ > command.pid; exec sleep 600'; fi
status=$?
tail -c +11001 recording
exit $status
"#;
const WAITS: [&str; 4] = ["--", "sh", "-c", "echo $$ > command.pid; exec sleep 600"];

/// A home in whose `bin` the program is a script.
fn home_with(program: &str, script: &str) -> Home {
    let home = Home::new();
    home.write("recording", RECORDING);
    install(&home, program, script);
    home
}

fn install(home: &Home, program: &str, script: &str) {
    // A file that this process had open for writing may be busy in a child that another test is starting.
    home.write("script", format!("#!/bin/sh\n{script}"));
    fs::set_permissions(home.path("script"), PermissionsExt::from_mode(0o755)).unwrap();
    fs::create_dir_all(home.path("bin")).unwrap();
    assert!(
        Command::new("cp")
            .arg(home.path("script"))
            .arg(home.path("bin").join(program))
            .status()
            .unwrap()
            .success()
    );
}

fn record(home: &Home, how: &str, arguments: &[&str]) -> Command {
    let mut command = home.setsid(&[&[how, PROFTUI, "record"], arguments].concat());
    command.env("PATH", format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap()));
    command
}

/// Starts the explorer, and waits for the first samples and for the command.
fn watch(home: &Home, arguments: &[&str]) -> Pty {
    let mut pty = Pty::spawn(&mut record(home, "--ctty", arguments));
    pty.wait_for("● live").wait_until("the command", |_| is_running(home, "command.pid"));
    pty
}

/// The status, and all that is written where there is no terminal.
fn summary(home: &Home, arguments: &[&str]) -> (Option<i32>, String) {
    let output = record(home, "--wait", arguments).stdin(Stdio::null()).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn is_running(home: &Home, pid_file: &str) -> bool {
    let pid = fs::read_to_string(home.path(pid_file)).unwrap_or_default();
    let status = fs::read_to_string(format!("/proc/{}/status", pid.trim()));
    status.is_ok_and(|status| !status.contains("zombie"))
}

#[test]
fn a_run_ends_with_the_totals_of_its_file_and_the_commands_status_and_output() {
    let home = home_with("perf", PERF);
    let command =
        r"echo $$ > command.pid; printf '\033[2Jserved\n'; until [ -e go ]; do sleep 0.1; done; exit 3";
    let mut pty = watch(&home, &["--", "sh", "-c", command]);
    assert!(pty.text().contains("perf record -e cpu-clock") && !pty.text().contains("served\n"));
    let early = pty.press("3").wait_for("▼Self").text();
    home.write("go", "");
    let late = pty.wait_for("exit status 3").wait_for("ended after").text();
    pty.press("Z").wait_for("output").press("output\r").wait_for(r"\x1b[2Jserved").press("q").quit();
    assert!(pty.text().contains("exit status 3; the recording is in"));

    let kept = fs::read_dir(home.path("")).unwrap().map(|file| file.unwrap().path());
    let kept = kept.into_iter().find(|path| path.to_string_lossy().ends_with("sh.perf.data")).unwrap();
    assert_eq!(fs::read(&kept).unwrap(), RECORDING);
    let mut still = Pty::spawn(&mut home.proftui(&[kept.to_str().unwrap()]));
    let still = still.wait_for("Tree").wait_for("100%").press("3").wait_for("▼Self").text();
    let rows = |screen: &str| {
        let costs = screen.lines().skip_while(|row| !row.contains("Total")).take(5);
        Vec::from_iter(costs.map(String::from))
    };
    assert!(rows(&late) == rows(&still) && rows(&early) != rows(&still), "{early}\n{late}\n{still}");
}

#[test]
fn a_command_cannot_reach_the_terminal() {
    let home = home_with("perf", PERF);
    let command = "(echo Password: > /dev/tty) || (read word < /dev/tty) || exit 7";
    let mut pty = Pty::spawn(&mut record(&home, "--ctty", &["--", "sh", "-c", command]));
    pty.wait_for("exit status 7").quit();
}

#[test]
fn every_way_of_ending_ends_what_was_started_and_keeps_the_whole_file() {
    let endings: [fn(&mut Pty); 5] = [
        |pty| _ = pty.press("q"),
        |pty| _ = pty.press("\x03"),
        |pty| pty.signal(Signal::TERM),
        |pty| pty.signal(Signal::HUP),
        Pty::hang_up,
    ];
    for end in endings {
        let home = home_with("perf", PERF);
        let mut pty = watch(&home, &[&["-o", "kept"], &WAITS[..]].concat());
        end(&mut pty);
        pty.wait_for_exit();
        assert!(!is_running(&home, "command.pid") && !is_running(&home, "profiler.pid"));
        assert_eq!(fs::read(home.path("kept")).unwrap(), RECORDING);
    }
}

#[test]
fn a_command_that_ignores_the_request_to_end_is_killed() {
    let home = home_with("perf", PERF);
    let mut pty =
        watch(&home, &["--", "sh", "-c", "trap '' INT TERM; echo $$ > command.pid; exec sleep 600"]);
    pty.quit();
    pty.wait_until("its end", |_| !is_running(&home, "command.pid"));
}

#[test]
fn a_process_that_was_attached_to_runs_on() {
    let home = home_with("perf", PERF);
    let mut service = Command::new("sleep").arg("600").spawn().unwrap();
    let mut pty = watch(&home, &["--pid", &service.id().to_string()]);
    pty.press("Z").wait_for("end the recording").press("end the\r").wait_for("ended after").quit();
    assert_eq!(service.try_wait().unwrap(), None);
    assert!(!is_running(&home, "profiler.pid") && home.path("sleep.perf.data").exists());
    service.kill().and_then(|()| service.wait()).unwrap();
}

#[test]
fn without_a_terminal_it_prints_the_summary_and_overwrites_only_what_is_named() {
    let home = home_with("perf", PERF);
    home.write("true.perf.data", "mine");
    let (status, said) = summary(&home, &["true"]);
    assert!(status == Some(0) && said.contains("100%") && said.contains("true-2.perf.data"), "{said}");
    assert_eq!(fs::read(home.path("true.perf.data")).unwrap(), b"mine");

    let (status, said) = summary(&home, &[&["--duration", "2", "-o", "true.perf.data"], &WAITS[..]].concat());
    assert!(status == Some(0) && said.contains("stopped") && !is_running(&home, "command.pid"), "{said}");
    assert_eq!(fs::read(home.path("true.perf.data")).unwrap(), RECORDING);
}

#[test]
fn python_goes_to_py_spy_and_the_heap_to_massif() {
    let home = home_with("python3", "exit 4");
    let py_spy =
        r#"while [ "$1" != -o ]; do shift; done; file=$2; shift 3; "$@"; echo 'fib (a.py:1) 77' > "$file""#;
    install(&home, "py-spy", py_spy);
    let (status, said) = summary(&home, &["python3"]);
    assert!(status == Some(0) && said.contains("fib") && said.contains("exit status 4"), "{said}");

    home.write("recording", include_bytes!("../fixtures/massif/sites.massif"));
    install(
        &home,
        "valgrind",
        r#"for word; do case $word in --massif-out-file=*) cp recording "${word#*=}";; esac; done"#,
    );
    let mut pty = Pty::spawn(&mut record(&home, "--ctty", &["--with", "massif", "true"]));
    pty.wait_for("exit status 0").wait_for("peak").quit();
    assert!(home.path("true.massif").exists());
}

#[test]
fn a_refusal_names_its_cause_and_leaves_no_file() {
    let home = home_with("perf", "echo 'Access to performance monitoring is limited.' >&2; exit 255");
    for (arguments, cause) in [
        (&["true"][..], "kernel.perf_event_paranoid"),
        (&["--pid", "2147483647"], "there is no process"),
        (&["./absent"], "is no program"),
    ] {
        let (status, said) = summary(&home, arguments);
        assert!(status == Some(1) && said.contains(cause), "{said}");
    }
    let mut pty = Pty::spawn(&mut record(&home, "--ctty", &["true"]));
    assert_eq!(pty.wait_for_exit().code(), Some(1));
    assert!(pty.has_written("kernel.perf_event_paranoid") && !home.path("true.perf.data").exists());

    let mut alone = Command::new(PROFTUI);
    let said = alone.args(["record", PROFTUI]).env("PATH", "").current_dir(home.path("")).output().unwrap();
    assert!(String::from_utf8(said.stderr).unwrap().contains("linux-perf"));
}
