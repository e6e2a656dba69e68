//! perf.data and `proftui annotate`, run on a machine that has no perf and none of the recorded files in their places.
//! tests/fixtures/perf-data/README.md has the figures of perf that are expected here.
#![allow(clippy::unwrap_used)]

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde_json::{Value, json};
use tempfile::TempDir;

const TILL_ID: &str = "481272faee18419c3747adfb703d955e3ade693f";
const FRAMES: &str = "f/perf-data/frames.data";
const X86: &str = "--binary f/binaries/x86";

/// A home folder that is also the working directory and the whole PATH. `f` leads to the fixtures.
struct Home(TempDir);

impl Home {
    fn new() -> Home {
        let home = Home(TempDir::new().unwrap());
        symlink(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"), home.path("f")).unwrap();
        home
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// The status, the output and the messages. `line` is split at spaces.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_proftui"));
        command.args(line.split(' ')).current_dir(self.0.path()).stdin(Stdio::null());
        let output =
            command.env_clear().env("HOME", self.0.path()).env("PATH", self.0.path()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (output.status.code().unwrap(), out, err)
    }

    /// Some keys of each entry of a list in a JSON report, if it has a self cost.
    fn costs(&self, line: &str, list: &str, keys: &[&str]) -> Value {
        let (status, out, err) = self.run(&format!("{line} --json"));
        assert_eq!(status, 0, "{err}");
        let report: Value = serde_json::from_str(&out).unwrap();
        let entries = report[list].as_array().unwrap().iter().filter(|entry| entry["self"] != 0);
        entries.map(|entry| keys.iter().map(|&key| entry[key].clone()).collect::<Value>()).collect()
    }

    fn hottest(&self, line: &str) -> Value {
        self.costs(line, "functions", &["name"])[0][0].clone()
    }
}

fn make_old(path: &Path) {
    File::options().write(true).open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn top_has_the_periods_of_perf_report_without_perf() {
    let home = Home::new();
    let top =
        |file| home.costs(&format!("top f/perf-data/{file} {X86} --strict"), "functions", &["name", "self"]);
    assert_eq!(top("frames.data"), json!([["checksum", 60_120_240], ["tax", 28_056_112]]));
    assert_eq!(top("threads.data"), json!([["checksum", 66_132_264], ["tax", 30_060_120]]));
    assert!(home.run(&format!("info {FRAMES}")).1.contains("proftui itself"));
}

#[test]
fn a_binary_is_found_by_its_build_id_in_each_cache() {
    let (first, rest) = TILL_ID.split_at(2);
    for (source, place) in [
        ("x86/till", format!(".debug/.build-id/{first}/{rest}/elf")),
        ("x86/till", format!("ids/.build-id/{first}/{rest}/elf")),
        ("stripped/till.debug", format!(".cache/debuginfod_client/{TILL_ID}/debuginfo")),
        ("stripped/till.debug", format!("given/.build-id/{first}/{rest}.debug")),
        ("x86/till", "given/any-name".into()),
    ] {
        let home = Home::new();
        home.write("given/nothing", "");
        if place.starts_with("ids") {
            home.write(".perfconfig", format!("[buildid]\ndir = {}\n", home.path("ids").display()));
        }
        let line = format!("top {FRAMES} --binary given");
        home.write(&place, home.read("f/binaries/arm/till"));
        assert_eq!(home.hottest(&line), "[unknown]", "{place}");
        home.write(&place, home.read(&format!("f/binaries/{source}")));
        assert_eq!(home.hottest(&line), "checksum", "{place}");
    }
}

#[test]
fn a_perfconfig_changes_nothing() {
    let home = Home::new();
    let line = format!("tree f/perf-data/dwarf.data {X86} --json");
    let plain = home.run(&line);
    home.write(".perfconfig", "[call-graph]\norder = caller\n[report]\nchildren = true\n");
    assert!(plain.1.contains("descend") && home.run(&line) == plain);
}

#[test]
fn another_architecture_goes_through_perf_and_info_says_so() {
    let home = Home::new();
    let mut bytes = home.read(FRAMES);
    let at = bytes.windows(11).position(|field| field == b"@\0\0\0x86_64\0").unwrap();
    bytes[at + 4..][..6].copy_from_slice(b"s390x\0");
    home.write("other.data", bytes);
    let (status, _, err) = home.run("top other.data");
    assert!(status == 1 && err.contains("perf is not on PATH"), "{err}");
    let perf =
        home.write("perf", "#!/bin/sh\nprintf 'app 1 1.000000: 7 cycles:\\n\\t11 main (/app)\\n\\n'\n");
    fs::set_permissions(perf, fs::Permissions::from_mode(0o755)).unwrap();
    let (_, out, err) = home.run("info other.data");
    assert!(out.contains("`perf script`, because its architecture is neither"), "{out}{err}");
}

#[test]
fn lines_and_instructions_have_the_periods_of_perf_annotate() {
    let home = Home::new();
    let line = format!("annotate {FRAMES} check {X86}");
    let lines = json!([[21, 8_016_032], [22, 14_028_056], [26, 30_060_120], [27, 8_016_032]]);
    assert_eq!(home.costs(&line, "lines", &["line", "self"]), lines);
    let instructions = json!([
        ["0x306", "xor    %rax,%rdx", 8_016_032, 21],
        ["0x309", "imul   %rdi,%rdx", 14_028_056, 22],
        ["0x30d", "lea    (%rdx,%rcx),%rax", 8_016_032, 27],
        ["0x311", "add    $0x1,%rcx", 30_060_120, 26],
    ]);
    assert_eq!(home.costs(&line, "instructions", &["address", "text", "self", "line"]), instructions);
}

#[test]
fn the_text_has_source_call_targets_and_jumps() {
    let home = Home::new();
    make_old(&home.write("till.c", home.read("f/binaries/till.c")));
    for (name, line) in [
        ("annotate_lines", "f/perf-data/frames.data checksum --binary f/binaries/x86"),
        ("annotate_aarch64", "f/perf-data/arm-dwarf.data sell --binary f/binaries/arm --asm --markdown"),
    ] {
        let (status, out, err) = home.run(&format!("annotate {line} --source-root ."));
        assert_eq!((status, err.as_str()), (0, ""));
        insta::assert_snapshot!(name, out);
    }
}

#[test]
fn what_is_missing_is_named_with_how_to_get_it() {
    let home = Home::new();
    home.write("folded", "main;work 3\n");
    make_old(&home.write("old.data", home.read(FRAMES)));
    let stripped = "--binary f/binaries/stripped/till";
    for (line, words) in [
        (
            format!("annotate {FRAMES} checksum {X86}"),
            "till.c was not found; say where it is with --source-root",
        ),
        (
            format!("annotate old.data checksum {X86} --source-root f/binaries"),
            "till.c is newer than the profile",
        ),
        (format!("annotate {FRAMES} till {stripped}"), "no source lines for till+0x2e8. Build with -g"),
        (format!("annotate {FRAMES} till {stripped} --asm"), "till has no debug information. Build with -g"),
        (format!("annotate {FRAMES} checksum {stripped}.debug --asm"), "only the debug file of"),
        (
            format!("top {FRAMES} {stripped} --group line"),
            "no source lines, so its rows stay functions. Build",
        ),
        ("top f/perf-script/dwarf.txt --group line".into(), "`perf script -F +srcline`"),
        ("annotate folded work --asm".into(), "no addresses for it. Machine code needs a perf.data"),
    ] {
        let (status, _, err) = home.run(&line);
        assert!(status == 0 && err.contains(words), "{line}: {err}");
    }
    for line in [
        "annotate folded nothing",
        "annotate folded work --zoom main",
        "annotate folded work --asm --base folded",
    ] {
        assert_eq!(home.run(line).0, 2, "{line}");
    }
}

/// `checksum` is called 7 times for 2,000,000 rounds, and objdump has its loop at the eight instructions from 2ff.
#[test]
fn callgrind_counts_each_instruction() {
    let found = Home::new().costs(
        &format!("annotate f/callgrind/till.out checksum {X86}"),
        "instructions",
        &["self"],
    );
    let counts = [[7; 5].as_slice(), &[14_000_000; 8], &[7]].concat();
    assert_eq!(found, counts.into_iter().map(|count| json!([count])).collect::<Value>());
}

#[test]
fn v8_divides_a_function_among_its_lines_by_their_ticks() {
    let home = Home::new();
    let node = json!({
        "id": 1, "hitCount": 4, "callFrame": {"functionName": "total", "url": "cart.js", "lineNumber": 0},
        "positionTicks": [{"line": 3, "ticks": 1}, {"line": 2, "ticks": 3}],
    });
    let profile = json!({"nodes": [node], "startTime": 0, "endTime": 5, "samples": [1, 1, 1, 1], "timeDeltas": [1, 1, 1, 1]});
    home.write("cart", profile.to_string());
    assert_eq!(
        home.costs("annotate cart total --metric samples", "lines", &["line", "self"]),
        json!([[2, 3], [3, 1]])
    );
}

#[test]
fn massif_gets_the_names_of_a_stripped_program_only_from_code_that_fits() {
    let home = Home::new();
    let top = |binary| format!("top f/massif/stripped.out --binary {binary}");
    let named = home.costs(&top("f/binaries/x86/hoard"), "functions", &["name", "self"]);
    assert_eq!(named, json!([["take", 3000], ["receipt", 1000]]));
    home.write("hoard", home.read("f/binaries/x86/till"));
    assert_eq!(home.hottest(&top("hoard")), "0x1086F6");
    assert!(home.run(&top("hoard")).2.contains("addresses do not fit the code"));
}

#[test]
fn samply_gets_its_names_from_the_build_that_it_recorded() {
    let home = Home::new();
    let thread = json!({
        "samples": {"length": 2, "stack": [0, 0], "time": [1, 2]},
        "stackTable": {"length": 1, "frame": [0], "prefix": [null]},
        "frameTable": {"length": 1, "func": [0], "address": [0x311]},
        "funcTable": {"length": 1, "name": [0], "resource": [0]},
        "resourceTable": {"length": 1, "lib": [0], "name": [1]},
        "stringArray": ["0x311", "till"],
    });
    let libs = json!([{"name": "till", "path": "/srv/demo/perf/x86/till", "codeId": TILL_ID}]);
    let meta = json!({"preprocessedProfileVersion": 49, "interval": 1});
    home.write("p.json", json!({"meta": meta, "libs": libs, "threads": [thread]}).to_string());
    let line = format!("annotate p.json checksum {X86} --strict");
    assert_eq!(home.costs(&line, "instructions", &["address", "self", "line"]), json!([["0x311", 2, 26]]));
    assert_eq!(home.hottest("top p.json --binary f/binaries/arm"), "0x311");
}
