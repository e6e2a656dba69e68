//! The commands that print an answer, run as a user or a script runs them.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const OLD: &str = "main;parse;read 30\nmain;emit 60\nmain 10\n";
const NEW: &str = "main;parse;read 50\nmain;emit 60\nmain 10\n";
const TORN: &str = "main;a 1\nmain;b\nmain;c 2\n";
const HEAP: &str = "\
desc: (none)\ncmd: ./app\ntime_unit: ms
snapshot=0\ntime=0\nmem_heap_B=0\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty
snapshot=1\ntime=5\nmem_heap_B=100\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=detailed
n1: 100 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n0: 100 0x1: main (app.c:3)
snapshot=2\ntime=9\nmem_heap_B=400\nmem_heap_extra_B=16\nmem_stacks_B=0\nheap_tree=peak
n2: 400 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n1: 300 0x2: grow (app.c:9)
  n0: 300 0x3: main (app.c:4)
 n0: 100 0x1: main (app.c:3)
";

/// A working directory that holds the profiles above.
struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in [("old", OLD), ("new", NEW), ("torn", TORN), ("heap", HEAP)] {
            folder.write(name, text);
        }
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// `line` is split at spaces. The user's own configuration is out of reach.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proftui"));
        command.args(line.split(' ').filter(|word| !word.is_empty())).current_dir(self.0.path());
        command.env("HOME", self.0.path()).env_remove("XDG_CONFIG_HOME").env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, line: &str) -> Run {
        self.command(line).output().unwrap().into()
    }

    fn pipe(&self, input: &str, line: &str) -> Run {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child.wait_with_output().unwrap().into()
    }

    fn run_with_closed_pipe(&self, line: &str) -> Run {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        self.command(line).stdout(writer).output().unwrap().into()
    }
}

#[derive(Debug)]
struct Run {
    status: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Run {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { status: output.status.code(), out, err }
    }
}

impl Run {
    /// The output of a run that had nothing to complain of.
    #[track_caller]
    fn text(self) -> String {
        assert_eq!((self.status, self.err.as_str()), (Some(0), ""));
        self.out
    }

    #[track_caller]
    fn json(self) -> Value {
        assert_eq!(self.status, Some(0), "{self:?}");
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn assert_says(&self, status: i32, words: &str) {
        assert!(
            self.status == Some(status) && self.err.contains(words),
            "expected {status} and `{words}`: {self:?}"
        );
    }
}

fn run(line: &str) -> Run {
    Folder::new().run(line)
}

/// Objects may have more keys than scripts are promised.
#[track_caller]
fn assert_has(found: &Value, promised: &Value) {
    match (found, promised) {
        (Value::Object(found), Value::Object(promised)) => {
            promised.iter().for_each(|(key, value)| assert_has(&found[key], value));
        }
        (Value::Array(found), Value::Array(promised)) if found.len() == promised.len() => {
            found.iter().zip(promised).for_each(|(found, promised)| assert_has(found, promised));
        }
        _ => assert_eq!(found, promised),
    }
}

#[test]
fn info_json_has_its_keys() {
    let promised = json!({
        "format": "folded", "shape": "exact", "default_metric": "samples",
        "metrics": [{"name": "samples", "unit": "count", "total": 100}], "warnings": [],
    });
    assert_has(&run("info old --json").json(), &promised);
}

#[test]
fn top_json_has_its_keys_and_null_for_what_is_not_given() {
    let promised = json!({"metric": "heap", "unit": "bytes", "total": 400, "functions": [
        {"name": "grow", "module": null, "file": "app.c", "self": 300, "total": 300},
        {"name": "main", "module": null, "file": "app.c", "self": 100, "total": 400},
    ]});
    assert_has(&run("top heap --json").json(), &promised);
}

#[test]
fn tree_json_is_in_preorder_with_the_heaviest_first() {
    let node = |depth, name, own, total| json!({"depth": depth, "name": name, "self": own, "total": total, "inferred": false});
    let promised = json!({
        "metric": "samples", "unit": "count", "total": 100, "direction": "top-down", "shape": "exact",
        "nodes": [node(0, "main", 10, 100), node(1, "emit", 60, 60), node(1, "parse", 0, 30), node(2, "read", 30, 30)],
    });
    assert_has(&run("tree old --json").json(), &promised);
    assert_eq!(run("tree heap --json").json()["direction"], "bottom-up");
}

#[test]
fn timeline_json_has_its_keys() {
    let promised = json!({"time_unit": "ms", "peak": 2, "snapshots": [
        {"snapshot": 0, "detailed": false},
        {"snapshot": 1, "time": 5, "heap": 100, "extra": 8, "stacks": 0, "detailed": true},
        {"snapshot": 2},
    ]});
    assert_has(&run("timeline heap --json").json(), &promised);
}

#[test]
fn diff_json_has_its_keys() {
    let promised = json!({"metric": "heap", "unit": "bytes", "old_total": 100, "new_total": 400, "functions": [
        {"name": "grow", "old_self": 0, "new_self": 300, "old_total": 0, "new_total": 300},
        {"name": "main", "old_self": 100, "new_self": 100, "old_total": 100, "new_total": 400},
    ]});
    assert_has(&run("diff heap --base-snapshot 1 --snapshot 2 --json").json(), &promised);
}

#[test]
fn the_text_reports_read_well() {
    let lines = [
        "info heap",
        "top old --ignore emit",
        "tree old",
        "tree heap",
        "timeline heap",
        "diff old new",
        "diff old old",
        "new",
    ];
    let session = lines.map(|line| format!("$ proftui {line}\n{}", run(line).text())).join("\n");
    insta::assert_snapshot!(session);
}

#[test]
fn text_is_cut_and_says_so_but_json_only_on_request() {
    let folder = Folder::new();
    folder.write("wide", &(0..300).map(|number| format!("main;f{number} 1\n")).collect::<String>());
    assert!(folder.run("top wide").text().ends_with("... 271 more rows not shown; --limit N shows more\n"));
    assert!(folder.run("tree wide").text().contains("nodes below 1% are not shown"));
    let count = |line, key: &str| folder.run(line).json()[key].as_array().unwrap().len();
    assert_eq!([count("top wide --json", "functions"), count("tree wide --json", "nodes")], [301, 301]);
    assert_eq!(count("top wide --json --limit 7", "functions"), 7);
    assert_eq!(count("tree old --json --min-percent 50", "nodes"), 2);
}

#[test]
fn a_long_name_is_shortened_only_in_text() {
    let name = format!("std::sort<{}>(int)", "T".repeat(200));
    let top = |line| Folder::new().pipe(&format!("main;{name} 1\n"), line);
    assert!(top("top").text().contains("  std::sort …\n"));
    assert_eq!(top("top --json").json()["functions"][0]["name"], name);
}

#[test]
fn a_long_timeline_keeps_its_largest_snapshot_and_its_end() {
    let snapshot = |number| {
        let heap = if number == 777 { 900 } else { 1 };
        format!(
            "snapshot={number}\ntime={number}\nmem_heap_B={heap}\nmem_heap_extra_B=0\nmem_stacks_B=0\nheap_tree=empty\n"
        )
    };
    let folder = Folder::new();
    folder.write(
        "long",
        &format!("desc: (none)\ncmd: a\ntime_unit: ms\n{}", (0..1000).map(snapshot).collect::<String>()),
    );
    let text = folder.run("timeline long").out;
    assert!(["777 ms", "999 ms", "900 more snapshots"].iter().all(|words| text.contains(words)), "{text}");
}

#[test]
fn filters_apply_in_the_order_given() {
    let total = |line| run(line).json()["total"].clone();
    assert_eq!(total("top old --json --focus parse --hide parse"), 30);
    assert_eq!(total("top old --json --hide parse --focus parse"), 0);
    assert_eq!(total("top old --json --focus main --hide main --focus emit"), 60);
}

#[test]
fn a_gate_fails_only_above_its_limit() {
    assert_eq!(run("diff old new --fail-above 20%").status, Some(0));
    run("diff old new --fail-above 19.9%").assert_says(3, "grew by more than 19.9% (+20.0%)");
    run("diff old new --fail-above 19.9% --normalize").assert_says(3, "+20.0%");
    assert_eq!(run("diff old new --fail-above 0 --focus emit").status, Some(0));
    assert_eq!(run("diff new old --fail-above 0").status, Some(0));
    assert_eq!(Folder::new().run_with_closed_pipe("diff old new --fail-above 1").status, Some(3));
}

#[test]
fn a_warning_goes_to_standard_error_and_fails_only_when_strict() {
    run("top torn").assert_says(0, "proftui: warning: torn: line 2: skipped");
    assert_eq!(run("info torn --json").json()["warnings"].as_array().unwrap().len(), 1);
    run("info old --hide main").assert_says(0, "shows the whole profile");
    for line in ["top torn", "diff torn old", "top old --focus zzz", "export torn --to csv", "torn"] {
        run(&format!("{line} --strict")).assert_says(1, "--strict is set");
    }
    assert_eq!(run("top old --strict").status, Some(0));
}

#[test]
fn what_is_no_profile_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("prose", "Dear reader,\nthis is a letter.\n");
    let causes = [
        ("missing", "cannot open it"),
        ("empty", "it is empty"),
        ("prose", "it is not a profile"),
        ("/dev/zero", "it is not a profile"),
        (".", "it is a directory"),
    ];
    for (name, cause) in causes {
        let run = folder.run(&format!("top {name}"));
        run.assert_says(1, &format!("proftui: {name}: {cause}"));
        assert_eq!(run.out, "");
    }
    folder.run("diff missing old").assert_says(1, "missing: cannot open it");
}

#[test]
fn no_refusal_lists_the_formats() {
    for arguments in
        [&["info", "Cargo.toml"][..], &["info", "missing"], &["info", "Cargo.toml", "--format", "x"]]
    {
        let output =
            std::process::Command::new(env!("CARGO_BIN_EXE_proftui")).args(arguments).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(message.contains("--help") && !message.contains("heaptrack"), "{message}");
    }
}

#[test]
fn wrong_usage_says_what_to_try() {
    for (line, advice) in [
        ("top old --focsu x", "'--focus'"),
        ("top old --format foldd", "'folded'"),
        ("top old --metric smaples", "did you mean `samples`?"),
        ("top old --focus (", "not a regular expression: unclosed group"),
        ("top old --time 3", "expected FROM..TO"),
        ("top old --thread ui", "names no threads"),
        ("top old --normalize", "give --base"),
        ("top heap --snapshot 7", "the file has 0 to 2"),
        ("top old new", "--merge"),
        ("diff old", "needs OLD and NEW"),
        ("diff old heap", "the units differ"),
        ("diff - -", "only once"),
        ("export old --to sgv", "possible values"),
    ] {
        run(line).assert_says(2, advice);
    }
}

#[test]
fn standard_input_is_read_like_a_file() {
    let folder = Folder::new();
    for line in ["top", "top -"] {
        assert_eq!(folder.pipe(OLD, line).text(), folder.run("top old").text());
    }
    assert!(folder.pipe(OLD, "").text().starts_with("standard input (folded)\n"));
    assert_eq!(folder.pipe(OLD, "diff - new --json").json()["old_total"], 100);
    folder.run("top").assert_says(1, "standard input: it is empty");
}

#[test]
fn one_bad_file_does_not_stop_the_summaries() {
    let run = run("missing old");
    run.assert_says(1, "missing: cannot open it");
    assert!(run.out.starts_with("old (folded)\n"));
}

#[test]
fn a_module_is_named_once_in_a_comparison() {
    let folder = Folder::new();
    for (name, period) in [("before", 10), ("after", 30)] {
        folder.write(name, &format!("app 7 100.000000: {period} cycles:\n\t1a f+0x1 (/lib/libz.so)\n\n"));
    }
    assert_eq!(folder.run("diff before after --group module").text().matches("libz.so").count(), 1);
}

#[test]
fn files_are_merged() {
    assert_eq!(run("top --merge old new old --json").json()["total"], 320);
    run("top --merge old torn").assert_says(0, "torn: line 2: skipped");
    run("top --merge old heap").assert_says(1, "proftui: heap: the units differ");
}

#[test]
fn a_closed_pipe_ends_a_report_quietly() {
    let exports =
        ["folded", "pprof", "speedscope", "svg", "csv"].map(|format| format!("export wide --to {format}"));
    let others = [
        "top wide --json",
        "tree wide --json",
        "info old",
        "timeline heap",
        "old",
        "man",
        "completions bash",
    ];
    let folder = Folder::new();
    folder.write("wide", &(0..3000).map(|number| format!("main;f{number} 1\n")).collect::<String>());
    for line in exports.iter().map(String::as_str).chain(others) {
        assert_eq!(folder.run_with_closed_pipe(line).text(), "", "{line}");
    }
}

#[test]
fn control_characters_never_reach_the_output() {
    let (folder, name) = (Folder::new(), "evil\x1b]0;title\x07");
    folder.write(name, "main;wipe\x1b[2J\u{9b}\u{202e}x 1\nmain;torn\x1b[2J\nmain;bell\x07 2\n");
    let commands = [
        "",
        "info",
        "top",
        "top --json",
        "tree",
        "tree --json",
        "diff old",
        "top --merge old",
        "top --focus \x07",
        "top --metric \x07",
        "export --to folded",
        "export --to speedscope",
        "export --to svg",
        "export --to csv",
        "export --to csv -o no\x07/where",
        "top --base no\x07where",
    ];
    for command in commands {
        let Run { out, err, .. } = folder.run(&format!("{command} {name}"));
        let is_active = |letter: char| letter.is_control() && letter != '\n' || letter == '\u{202e}';
        assert!(!out.contains(is_active) && !err.contains(is_active), "{command:?}: {out:?} {err:?}");
        assert!(err.contains(r"\x07"), "{command:?}: {err:?}");
    }
}

#[test]
fn an_export_goes_to_standard_output_or_replaces_a_file() {
    let folder = Folder::new();
    assert_eq!(
        folder.run("export old --to folded --hide parse").text(),
        "main 10\nmain;read 30\nmain;emit 60\n"
    );
    assert_eq!(folder.run("export heap --to pprof -o torn").text(), "");
    assert_has(
        &folder.run("top torn --json").json(),
        &json!({"metric": "heap", "unit": "bytes", "total": 400}),
    );
}

#[test]
fn an_export_never_replaces_an_input() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("old", folder.0.path().join("link")).unwrap();
    for line in ["old -o old", "old -o ./link", "new --base old -o old", "new old --merge -o old"] {
        folder.run(&format!("export --to csv {line}")).assert_says(2, "is an input");
    }
    let redirected = fs::File::open(folder.0.path().join("old")).unwrap();
    Run::from(folder.command("export --to csv -o old").stdin(redirected).output().unwrap())
        .assert_says(2, "is an input");
    assert_eq!(folder.read("old"), OLD);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for format in ["folded", "pprof", "speedscope", "svg", "csv"] {
        run(&format!("export old --to {format} -o /dev/full"))
            .assert_says(1, "cannot write /dev/full: No space");
    }
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    Run::from(Folder::new().command("top old").stdout(full).output().unwrap()).assert_says(1, "No space");
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(run(&format!("completions {shell}")).text().contains("fail-above"), "{shell}");
    }
    let page = run("man").text();
    assert!(page.contains(".TH proftui 1") && page.contains(r"\-\-show\-from"));
}

/// `lex` has two callers, and `read` one.
const FORKED: &str =
    "main;parse;lex;read 40\nmain;parse;lex 5\nmain;parse 15\nmain;check;lex 30\nmain;Emit 10\n";

fn forked(line: &str) -> Run {
    Folder::new().pipe(FORKED, line)
}

fn names(report: &Value) -> Vec<&str> {
    report["functions"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn top_sorts_before_it_cuts() {
    assert_eq!(names(&forked("top --json --limit 3").json()), ["read", "lex", "parse"]);
    assert_eq!(names(&forked("top --json --limit 3 --sort total").json()), ["main", "lex", "parse"]);
    assert_eq!(names(&forked("top --json --limit 3 --sort name").json()), ["check", "Emit", "lex"]);
    assert_eq!(names(&forked("top --json --sort total --min-percent 70").json()), ["main", "lex"]);
    assert!(forked("top --sort total").text().starts_with("samples: 100, by total cost\n"));
    forked("top --sort size").assert_says(2, "self, total, name");
}

#[test]
fn a_zoom_keeps_the_stacks_through_one_node_and_the_whole_total() {
    let promised = json!({
        "total": 100,
        "zoom": {"path": [{"name": "main"}, {"name": "parse"}, {"name": "lex"}], "self": 5, "total": 45},
        "nodes": [{"depth": 0, "name": "lex", "total": 45}, {"depth": 1, "name": "read", "total": 40}],
    });
    assert_has(&forked("tree --json --zoom parse --zoom lex").json(), &promised);
    let promised = json!({"total": 100, "functions": [{"name": "lex", "self": 30, "total": 30}]});
    assert_has(&forked("top --json --limit 1 --zoom check").json(), &promised);
    assert!(
        forked("top --zoom check")
            .text()
            .contains("Zoomed: main › check, top-down; only its stacks, 30 (30.0%)")
    );
}

#[test]
fn every_export_holds_only_the_zoomed_stacks() {
    let folder = Folder::new();
    folder.write("forked", FORKED);
    for target in ["folded", "pprof", "speedscope"] {
        folder.run(&format!("export forked --to {target} -o out --zoom parse --zoom lex")).text();
        assert_eq!(folder.run("top out --json").json()["total"], 45, "{target}");
    }
    for target in ["csv", "svg"] {
        let text = folder.run(&format!("export forked --to {target} --zoom parse")).text();
        assert!(text.contains("read") && !text.contains("check"), "{text}");
    }
    let bottom_up = folder.run("export forked --to folded --direction bottom-up --zoom lex --zoom check");
    assert_eq!(bottom_up.text(), "main;check;lex 30\n");
}

#[test]
fn a_zoom_that_names_no_one_node_says_what_would() {
    forked("top --zoom lex").assert_says(2, "`lex` is in 2 places");
    forked("tree --zoom parse --zoom check")
        .assert_says(2, "no `check` below `parse` in the top-down tree; next come `lex`");
    forked("info --zoom parse").assert_says(0, "warning");
}

#[test]
fn a_limit_on_growth_judges_the_zoom() {
    // `parse` goes from 30 to 50, and the whole from 100 to 120.
    assert_eq!(run("diff old new --fail-above 50%").status, Some(0));
    assert_eq!(run("diff old new --fail-above 50% --zoom parse").status, Some(3));
    assert_eq!(run("diff old new --fail-above 0% --zoom emit").status, Some(0));
}

#[test]
fn markdown_has_the_file_the_total_the_filters_and_the_cut() {
    let expected = "\
**`old`** · samples: 40, by self cost

- Filtered: ignore emit; keeps 40.0% of 100

| Self |     % | Total |     % | Function |
| ---: | ----: | ----: | ----: | --- |
|   30 | 75.0% |    30 | 75.0% | `read` |

... 2 more rows not shown; --limit N shows more
";
    assert_eq!(run("top old --markdown --ignore emit --limit 1").text(), expected);
    run("top old --markdown --json").assert_says(2, "cannot be used with");
}

#[test]
fn every_report_in_markdown_is_a_table_that_carries_its_warnings() {
    for line in ["top torn", "tree torn", "info torn", "diff old torn", "diff torn old"] {
        let text = run(&format!("{line} --markdown")).out;
        assert!(text.contains("\n- **Warning:** ") && text.contains("\n| ---"), "{line}: {text}");
    }
    let timeline = run("timeline heap --markdown").text();
    assert!(timeline.contains("| 400 B |") && timeline.contains("tree peak |"), "{timeline}");
}

#[test]
fn names_and_patterns_stay_text_in_markdown() {
    let stacks = "@all;[x](y) 2\n@all;a|b 1\n@all;`c` 1\n";
    let text = Folder::new().pipe(stacks, "tree --markdown --focus @all|#1").text();
    for cell in ["| `@all` |", "| · `a\\|b` |", "| · `` `c` `` |", "focus `@all|#1`"] {
        assert!(text.contains(cell), "{cell}: {text}");
    }
}

#[test]
fn labels_are_listed_filtered_split_compared_and_exported() {
    let folder = Folder::new();
    fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pprof/shop.pb.gz"),
        folder.0.path().join("shop"),
    )
    .unwrap();
    // The figures are those of `go tool pprof -tags`.
    let tenants = json!([{"value": "north", "total": 820_000_000}, {"value": "south", "total": 450_000_000}]);
    assert_eq!(folder.run("info shop --json").json()["labels"]["tenant"], tenants);
    let total = |flags: &str| folder.run(&format!("top shop --json {flags}")).json()["total"].clone();
    assert_eq!(total("--label endpoint=cart --label endpoint=login"), 270_000_000);
    assert_eq!(total("--thread tenant=south"), 450_000_000);
    assert_eq!(
        folder.run("tree shop --json --split-by endpoint").json()["nodes"][0]["name"],
        "endpoint=/search"
    );
    let diff = folder.run("diff shop --json --label tenant=north --base-label tenant=south").json();
    assert_eq!([&diff["old_total"], &diff["new_total"]], [450_000_000, 820_000_000]);
    folder.run("export shop --to pprof -o copy").text();
    assert_eq!(folder.run("info copy --json").json()["labels"]["tenant"], tenants);
}
