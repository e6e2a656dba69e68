//! `diff` as a gate for CI: limits, folders of runs, and the comment for a pull request.
#![cfg(test)]

use std::fs;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// `lex` doubles, which the total hardly shows. `emit` grows by 20%, but by less than its √n of scatter allows.
const OLD: &str = "main;parse;lex 500\nmain;parse 500\nmain;emit 50\nmain;wait 18950\n";
const NEW: &str = "main;parse;lex 1000\nmain;parse 500\nmain;emit 60\nmain;wait 18640\n";

/// A call graph in which `main` calls `work`.
fn callgrind(work: u32) -> String {
    format!("events: Ir\nfn=main\n1 100\ncfn=work\ncalls=1 1\n1 {work}\nfn=work\n1 {work}\n")
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        let files = [("old", OLD), ("new", NEW), ("zero", "main;parse 0\n")];
        files.into_iter().for_each(|(name, text)| folder.write(name, text));
        folder.write("old.out", &callgrind(1000));
        folder.write("new.out", &callgrind(1500));
        for (run, drift) in [-2000, 0, 2000].into_iter().enumerate() {
            folder.write(
                &format!("before/{run}"),
                &format!("main;lex {}\nmain;wait {}\n", 999 + run, 9000 + drift),
            );
            folder.write(
                &format!("after/{run}"),
                &format!("main;lex {}\nmain;wait {}\n", 1999 + run, 10_500 + drift),
            );
        }
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// The exit status, the output and the messages. `line` is split at spaces.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proftui"));
        let output =
            command.args(line.split(' ')).current_dir(self.0.path()).stdin(Stdio::null()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code().unwrap(), out, err)
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json")).1).unwrap()
    }

    #[track_caller]
    fn assert_ends(&self, line: &str, status: i32, message: &str) {
        let (found, _, err) = self.run(line);
        assert!(found == status && err.contains(message), "{line}: {found}: {err}");
    }
}

#[test]
fn a_limit_on_a_function_sees_what_the_total_hides() {
    let folder = Folder::new();
    folder.assert_ends("diff old new --fail-above 5%", 0, "");
    folder.assert_ends(
        "diff old new --fail-above 5% --fail-above parse=49.9%",
        3,
        "`parse` grew by more than 49.9%",
    );
    // A stack through both counts once.
    folder.assert_ends("diff old new --fail-above parse|lex=50%", 0, "");
    for flags in ["--normalize", "--group module", "--zoom parse"] {
        folder.assert_ends(&format!("diff old new --fail-above lex=99.9% {flags}"), 3, "(+100%)");
    }
    let limits = json!([
        {"pattern": null, "limit_percent": 5.0, "change_percent": 1.0, "exceeded": false,
         "old": 20000, "new": 20200, "noise": true},
        {"pattern": "lex", "limit_percent": 10.0, "change_percent": 100.0, "exceeded": true,
         "old": 500, "new": 1000, "noise": false},
    ]);
    assert_eq!(folder.json("diff old new --fail-above 5% --fail-above lex=10%")["limits"], limits);
}

#[test]
fn a_side_that_is_cut_off_decides_nothing_that_its_lost_part_could_turn() {
    let folder = Folder::new();
    let sample = "app 7 1.0: 10 cycles:\n\t            4011 f+0x1 (/bin/app)\n\n";
    folder.write("two", &sample.repeat(2));
    folder.write("nine", &sample.repeat(9));
    folder.write("cut", &(sample.repeat(5) + &sample[..40]));
    folder.assert_ends("diff nine cut --fail-above 5%", 2, "this profile is cut off");
    folder.assert_ends("diff cut nine --fail-above 5%", 2, "the baseline is cut off");
    folder.write("torn", &NEW[..NEW.len() - 8]);
    folder.assert_ends("diff old torn --fail-above 5%", 2, "this profile is cut off");
    folder.assert_ends("diff two cut --fail-above 5%", 3, "");
    folder.assert_ends("diff cut two --fail-above 5%", 0, "");
}

#[test]
fn a_limit_on_a_function_that_is_gone_gets_a_warning() {
    let folder = Folder::new();
    folder.write("renamed", &NEW.replace("lex", "scan"));
    folder.assert_ends(
        "diff old renamed --fail-above lex=5%",
        0,
        "in the new profile, `lex` matches nothing",
    );
}

#[test]
fn a_zoomed_comparison_opens_with_both_whole_totals() {
    // The whole goes from 20,000 to 20,200, and `parse` from 1,000 to 1,500.
    let (_, out, _) = Folder::new().run("diff old new --zoom parse");
    let headline = "samples: 20,000 -> 20,200 (+1.0%, within noise); in the zoom, mostly in `lex` (+500)";
    assert!(out.starts_with(headline), "{out}");
}

#[test]
fn a_function_that_is_new_exceeds_any_limit_and_one_that_is_gone_none() {
    let folder = Folder::new();
    folder.write("more", &format!("{OLD}main;operator= 900\n"));
    folder.assert_ends("diff old more --fail-above operator==900%", 3, "(new)");
    folder.assert_ends("diff more old --fail-above operator==0%", 0, "");
}

#[test]
fn beyond_noise_lets_chance_pass() {
    let folder = Folder::new();
    folder.assert_ends("diff old new --fail-above emit=10%", 3, "`emit`");
    folder.assert_ends("diff old new --fail-above emit=10% --beyond-noise", 0, "");
    folder.assert_ends("diff old new --fail-above lex=10% --beyond-noise", 3, "`lex`");
}

#[test]
fn a_gate_that_has_nothing_to_judge_is_an_error() {
    let folder = Folder::new();
    let cases = [
        ("old new --fail-above typo=10%", "`typo` matches no function"),
        ("old new --fail-above 10% --focus typo", "the filters leave nothing on either side"),
        ("old zero --fail-above 10%", "this profile has no cost"),
        ("zero new --fail-above parse=10%", "the baseline has no cost"),
        ("old.out new.out --fail-above main|work=10%", "cannot be added without stacks"),
        ("old.out new.out --fail-above work=10% --hide main", "no exact total"),
        ("old.out new.out --fail-above 10% --beyond-noise", "Noise is not known"),
        ("old new --fail-above =10%", "expected a pattern"),
        ("old new --beyond-noise", "--fail-above"),
    ];
    cases.into_iter().for_each(|(line, message)| folder.assert_ends(&format!("diff {line}"), 2, message));
    folder.write("after/3", "main;lex 0\n");
    folder.assert_ends("diff before after --fail-above 10%", 2, "a run in this profile has no cost");
}

#[test]
fn a_call_graph_is_judged_by_the_total_that_it_states() {
    let folder = Folder::new();
    folder.assert_ends("diff old.out new.out --fail-above work=50%", 0, "");
    folder.assert_ends("diff old.out new.out --fail-above main=45%", 3, "(+45.5%)");
    assert_eq!(folder.json("diff old.out new.out")["functions"][0]["noise"], Value::Null);
}

#[test]
fn a_table_of_inclusive_costs_is_judged_by_its_functions_on_either_side() {
    let folder = Folder::new();
    folder.write("inclusive", include_str!("fixtures/callgrind-annotate/inclusive.txt"));
    folder.write("whole", include_str!("fixtures/callgrind-annotate/inclusive-tree.txt"));
    for sides in ["inclusive whole", "whole inclusive"] {
        folder.assert_ends(&format!("diff {sides} --fail-above 1%"), 2, "has only inclusive costs");
        assert_eq!(folder.run(&format!("diff {sides} --fail-above ^main$=1%")).0, 0, "{sides}");
    }
}

#[test]
fn a_rounded_report_is_judged_by_its_column_of_samples() {
    let folder = Folder::new();
    for (name, lex, shares) in [("a", 100, ["33.33", "33.33"]), ("b", 400, ["66.67", "16.67"])] {
        let row = |share, samples, function| format!("    {share}%  {samples:>12}  [.] {function}\n");
        let heading = format!(
            "# Samples: {0}  of event 'cpu-clock'\n# Event count (approx.): {0}000000\n#\n\
             # Overhead       Samples  Symbol\n# ........  ............  ........\n#\n",
            lex + 200
        );
        let rows = [row(shares[0], lex, "lex"), row(shares[1], 100, "emit"), row(shares[1], 100, "wait")];
        folder.write(name, &(heading + &rows.concat()));
    }
    let diff = folder.json("diff a b");
    assert_eq!([0, 1].map(|at| &diff["functions"][at]["noise"]), [false, true], "{diff}");
}

#[test]
fn folders_are_repeated_runs() {
    let folder = Folder::new();
    folder.write("before/.hidden", "not a profile");
    let diff = folder.json("diff before/ after/");
    let row =
        |at: usize| json!(["name", "old_self", "new_self", "noise"].map(|key| &diff["functions"][at][key]));
    assert_eq!([row(0), row(1)], [json!(["lex", 1000, 2000, false]), json!(["wait", 9000, 10500, true])]);
    assert_eq!(json!([diff["old_total"], diff["old_runs"], diff["noise_from"]]), json!([10000, 3, "runs"]));
    // 4.303 standard errors of 2000 / √3.
    assert!(folder.run("diff before after").1.contains("9,000 ±55%"));
    assert!(folder.run("top after").1.contains("Costs are the means of 3 runs."));
    assert_eq!(folder.run("export after --to folded").1, "main;lex 2000\nmain;wait 10500\n");
    folder.write("after/notes", "Dear reader,\n");
    folder.assert_ends("diff before after", 1, "after/notes: it is not a profile");
}

#[test]
fn a_snapshot_a_label_or_a_range_can_be_the_baseline() {
    let folder = Folder::new();
    let samples = |thread: &str, second: u32, leaf: &str, count: usize| {
        format!("{thread} 7 {second}.000000: 1000 cpu-clock:\n\t10 {leaf} (app)\n\t20 main (app)\n\n")
            .repeat(count)
    };
    let parts =
        [("cold", 1, "lex", 100), ("cold", 1, "emit", 50), ("hot", 5, "lex", 200), ("hot", 5, "emit", 60)];
    folder.write(
        "perf",
        &parts.map(|(thread, second, leaf, count)| samples(thread, second, leaf, count)).concat(),
    );
    for sides in ["--base-label thread=cold --label thread=hot", "--base-time 0..2 --time 2..9"] {
        folder.assert_ends(&format!("diff perf {sides} --beyond-noise --fail-above lex=99%"), 3, "(+100%)");
        folder.assert_ends(&format!("diff perf {sides} --beyond-noise --fail-above emit=10%"), 0, "");
        assert!(folder.run(&format!("diff perf {sides}")).1.contains("If one part did more work"));
    }
    folder.assert_ends("diff perf --base-time 0..2 --fail-above lex=10% --beyond-noise", 2, "share samples");
    folder.assert_ends(
        "diff perf --base-time 1..2 --time 2..9 --fail-above 10%",
        2,
        "nothing in the baseline",
    );

    let snapshot = |number: u32, bytes: u32| {
        format!(
            "#-----------\nsnapshot={number}\n#-----------\ntime={number}\nmem_heap_B={bytes}\nmem_heap_extra_B=0\n\
             mem_stacks_B=0\nheap_tree=detailed\nn1: {bytes} (heap allocation functions)\n n0: {bytes} 0x1: grow (a.c:1)\n"
        )
    };
    folder.write(
        "heap",
        &format!("desc: (none)\ncmd: app\ntime_unit: i\n{}{}", snapshot(0, 100), snapshot(1, 150)),
    );
    let line = "diff heap --base-snapshot 0 --snapshot 1 --fail-above grow=49%";
    folder.assert_ends(line, 3, "(+50.0%)");
    folder.assert_ends(&format!("{line} --beyond-noise"), 2, "snapshots of one run");
    assert_eq!(folder.json(line)["functions"][0]["noise"], Value::Null);
}

#[test]
fn the_comment_has_the_verdict_the_limits_the_real_changes_and_the_command() {
    let (status, comment, _) = Folder::new()
        .run("diff old new --markdown --fail-above lex=10% --fail-above emit=10% --beyond-noise");
    let expected = "\
**Failed:** 1 of 2 limits is exceeded.

**`new`** · samples: 20,000 -> 20,200 (+1.0%, within noise); the largest change is in `lex` (+500), through `main` › `parse` › `lex`

- Baseline: old
- Noise is judged from the folded counts, taken as samples. One pair of runs cannot show run-to-run drift; folders of runs can.
- Rows are by change in self cost.

| Old |   New | Change | Limit |       Result | Stacks |
| --: | ----: | -----: | ----: | -----------: | --- |
| 500 | 1,000 |  +100% |   10% |     EXCEEDED | through `lex` |
|  50 |    60 | +20.0% |   10% | within noise | through `emit` |

| Old self | New self | Change | Verdict | Old total | New total | Change | Function |
| -------: | -------: | -----: | ------: | --------: | --------: | -----: | --- |
|      500 |    1,000 |   +500 |    real |       500 |     1,000 |   +500 | `lex` |

... 4 rows within noise not shown

To explore it:

```
proftui new --base old
```
";
    assert_eq!((status, &*comment), (3, expected));
}
