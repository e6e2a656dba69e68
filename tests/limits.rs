//! Hostile and extreme inputs, given to the real binary in 2 GiB of address space. docs/limits.md states the limits.

#![cfg(test)]

#[path = "bench/generate/mod.rs"]
mod generate;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;
use generate::{FORMATS, Nesting, Tree, Writer, field, number};
use serde_json::Value;
use tempfile::NamedTempFile;

const MIB: usize = 1 << 20;
const TWO_GIB: &str = "-v 2097152";
const TOO_COMPRESSED: &str = "200 times its size, which is the limit";
const TOO_EXPANDED: &str = "which is the limit for its size";
const SPEEDSCOPE: &str =
    r#"{"$schema":"https://www.speedscope.app/file-format-schema.json","shared":{"frames":["#;
const HEAPTRACK: &str = "v 10400 3\nX a\ns 1 a\ni 1 1 1\nt 1 0\na 1 1\n";
const REPORTS: [&[&str]; 3] = [&["info"], &["top"], &["tree", "--json"]];
const EXPORTS: [&str; 5] = ["folded", "pprof", "speedscope", "svg", "csv"];

/// `limit` is for `ulimit`. Where the shell cannot set it, as on macOS, proftui runs without.
fn run_within(limit: &str, arguments: &[&str], file: &Path) -> Output {
    let script = format!(r#"ulimit {limit} 2>/dev/null; exec "$@""#);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, "sh", env!("CARGO_BIN_EXE_proftui")]).args(arguments).arg(file);
    shell.stdin(Stdio::null()).output().unwrap()
}

fn file_of(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

#[track_caller]
fn assert_path_refused(path: &Path, options: &[&str], cause: &str) {
    let output = run_within(TWO_GIB, &[&["top"], options].concat(), path);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{options:?} {message}");
    assert!(message.contains(path.to_str().unwrap()) && message.contains(cause), "{options:?} {message}");
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    assert_path_refused(file_of(bytes).path(), &[], cause);
}

#[track_caller]
fn succeed(arguments: &[&str], file: &NamedTempFile) -> Vec<u8> {
    let output = run_within(TWO_GIB, arguments, file.path());
    assert!(output.status.success(), "{arguments:?} {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}

/// `start`, and then about this many mebibytes of `unit`.
fn gzip_bomb(start: impl AsRef<[u8]>, unit: &str, mebibytes: usize) -> Vec<u8> {
    [gzip(start), gzip(unit.repeat(MIB / unit.len())).repeat(mebibytes)].concat()
}

/// A frame with a window of `1 << window` bytes, that holds `start` and then 4 GiB of `byte`.
fn zstd_bomb(window: u8, start: &[u8], byte: u8) -> Vec<u8> {
    let block = |kind: usize, length: usize| (length << 3 | kind << 1).to_le_bytes()[..3].to_vec();
    let run = [block(1, 128 << 10), vec![byte]].concat();
    let header = [0x28, 0xb5, 0x2f, 0xfd, 0, (window - 10) << 3];
    [&header[..], &block(0, start.len()), start, &run.repeat(32 << 10), &[1, 0, 0]].concat()
}

fn written(write: Writer, tree: &Tree) -> (Vec<u8>, u64) {
    let mut bytes = Vec::new();
    let total = write(tree, &mut bytes).unwrap();
    (bytes, total)
}

fn small(format: &str) -> Vec<u8> {
    written(FORMATS.iter().find(|(name, ..)| *name == format).unwrap().2, &Tree::wide(3)).0
}

#[test]
fn endless_zeros_and_a_directory_are_refused() {
    assert_path_refused(Path::new("/dev/zero"), &[], "zero bytes");
    for (format, ..) in FORMATS {
        assert_path_refused(Path::new("/dev/zero"), &["--format", format], "zero bytes");
    }
    assert_path_refused(&std::env::temp_dir(), &[], "a directory");
}

#[test]
fn an_endless_line_is_refused() {
    let file = file_of("main;work 1\n".repeat(30_000));
    file.as_file().set_len(4 << 30).unwrap();
    assert_path_refused(file.path(), &[], "longer than 64.0 MiB, which is the limit");
}

#[test]
fn gzip_bombs_of_json_a_report_a_chunk_and_a_line_are_refused() {
    let frame = format!(r#"{{"name":"{}"}},"#, "f".repeat(MIB / 2));
    assert_refused(gzip_bomb(SPEEDSCOPE, &frame, 4096), TOO_COMPRESSED);

    assert_refused(gzip_bomb(small("calltree"), "\n", 4096), TOO_COMPRESSED);

    assert_refused(gzip_bomb("FLR\0\0\x02\0\0", "\0", 4096), TOO_COMPRESSED);

    assert_refused(gzip_bomb("main;work 1\n".repeat(30_000), ";", 4096), TOO_COMPRESSED);
}

#[test]
fn a_zstd_bomb_is_refused() {
    assert_refused(zstd_bomb(17, SPEEDSCOPE.as_bytes(), b' '), TOO_COMPRESSED);
    assert_refused(zstd_bomb(17, &small("heaptrack"), b'a'), TOO_COMPRESSED);
}

#[test]
fn a_huge_zstd_window_and_endless_layers_are_refused() {
    assert_refused(zstd_bomb(31, b"a;b 1\n", b'\n'), "window larger than 128 MiB, which is the limit");
    assert_refused(gzip(gzip(gzip(gzip("a;b 1\n")))), "more than 3 times over, which is the limit");
}

#[test]
fn deeply_nested_json_is_refused() {
    let nodes = r#"{"functionName":"f","children":["#.repeat(100_000);
    assert_refused(format!(r#"{{"head":{nodes}"#), "128 levels, which is the limit");
    assert_refused(format!(r#"{SPEEDSCOPE}{{"unknown":{}"#, "[".repeat(MIB)), "cut off");
}

#[test]
fn a_name_past_the_limit_is_refused() {
    assert_refused(format!("a;b 1\na;{} 1\n", "n".repeat(4 * MIB + 1)), "4.00 MiB, which is the limit");
}

#[test]
fn a_stack_past_the_limit_is_refused() {
    assert_refused(format!("a;b 1\n{}f 1\n", "f;".repeat(2_000_000)), "2,000,000 frames, which is the limit");
}

#[test]
fn sums_that_overflow_are_refused() {
    let most = i64::MAX;
    let files = [
        format!("a;b {most}\na;c 1\n"),
        format!("a;b {most}\na;b 1\n"),
        format!("a;b {most}0\n"),
        format!("# callgrind format\nevents: Ir\nfn=a\n1 {most}\nfn=b\n1 1\n"),
        format!("{HEAPTRACK}a {most:x} 1\n+ 1\n+ 1\n"),
        format!("app 7 1.000000: {most} cycles:\n\t4011 main (/bin/app)\n\n").repeat(2),
        format!(
            r#"{SPEEDSCOPE}{{}}]}},"profiles":[{{"type":"sampled","samples":[[0],[0]],"weights":[{most},1]}}]}}"#
        ),
    ];
    files.iter().for_each(|file| assert_refused(file, "overflows 64 bits, which is the limit"));
}

#[test]
fn many_metrics_times_many_rows_are_refused() {
    let sample = |event: usize| format!("app 7 1.000000: 1 event{event}:\n\t4011 main (/bin/app)\n\n");
    assert_refused(sample(0).repeat(20_000) + &(1..1000).map(sample).collect::<String>(), TOO_EXPANDED);
    assert_refused((0..1100).map(sample).collect::<String>(), "1024 metrics, which is the limit");
}

#[test]
fn inline_chains_times_locations_are_refused() {
    let chain = field(4, &[number(1, 100), field(4, &number(1, 1)).repeat(10_000)].concat());
    let sample = field(2, &[field(1, &[100; 100_000]), number(2, 1)].concat());
    assert_refused([small("pprof"), chain, sample].concat(), TOO_EXPANDED);
}

#[test]
fn a_stream_of_definitions_is_refused() {
    let string = format!("s 1000 {}\n", "s".repeat(0x1000));
    assert_refused(gzip(gzip_bomb(HEAPTRACK, &string, 1024)), TOO_EXPANDED);
}

#[test]
fn too_many_threads_or_lines_are_refused() {
    let threads = "{},".repeat(MIB);
    let profile =
        format!(r#"{{"meta":{{"preprocessedProfileVersion":58}},"libs":[],"threads":[{threads}{{}}]}}"#);
    assert_refused(profile, "100,000 threads, which is the limit");
    assert_refused([small("vtune"), vec![b'\n'; 8_000_000]].concat(), "8,000,000 lines, which is the limit");
}

#[test]
fn a_stream_of_repeats_needs_less_memory_than_its_length() {
    let line = format!("main;{} 1\n", "f".repeat(1016));
    let file = file_of(gzip_bomb("", &line, 64));
    let output = run_within("-d 49152", &["top", "--json"], file.path());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["total"], 64 * 1024);
}

#[test]
#[cfg(target_os = "linux")]
fn what_outgrows_the_memory_of_the_process_is_refused() {
    let samples = "app 7 1.000000: 1 cycles:\n\t4011 main (/bin/app)\n\n".repeat(1_000_000);
    let frames = format!("{SPEEDSCOPE}{}{{}}]}},\"profiles\":[]}}", "{},".repeat(2 * MIB));
    let entries = String::from_iter((1..MIB).map(|key| format!(",\"{key}\":{{}}")));
    let trace = format!(r#"{{"traceEvents":[],"stackFrames":{{"0":{{}}{entries}}}}}"#);
    let table = [small("vtune"), b"x,1,1,m\n".repeat(MIB)].concat();
    for bytes in [samples.into_bytes(), frames.into_bytes(), trace.into_bytes(), table] {
        let output = run_within("-d 65536", &["top"], file_of(bytes).path());
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains("needs more memory"), "{message}");
    }
}

fn long_name() -> Tree {
    Tree::siblings(["n".repeat(500_000)])
}

/// Each tree that a format can spell in a file of a sensible size.
fn extremes(nesting: Nesting, size: usize) -> [Tree; 3] {
    [long_name(), Tree::wide(size), Tree::deep(if nesting == Nesting::Listed { size } else { size / 20 })]
}

/// Returns the file.
fn assert_opens(format: &str, write: Writer, tree: &Tree) -> NamedTempFile {
    let (bytes, total) = written(write, tree);
    let file = file_of(bytes);
    let info: Value = serde_json::from_slice(&succeed(&["info", "--json"], &file)).unwrap();
    let metric =
        info["metrics"].as_array().unwrap().iter().find(|metric| metric["name"] == info["default_metric"]);
    assert_eq!((&info["format"], &metric.unwrap()["total"]), (&format.into(), &total.into()));
    file
}

fn assert_every_command_works(file: &NamedTempFile) {
    let exports = EXPORTS.map(|target| ["export", "--to", target]);
    let diff = ["diff", file.path().to_str().unwrap()];
    for command in REPORTS.into_iter().chain(exports.iter().map(|export| &export[..])).chain([&diff[..]]) {
        assert!(!succeed(command, file).is_empty(), "{command:?}");
    }
}

#[test]
fn every_format_holds_long_names_and_wide_and_deep_trees() {
    for (format, nesting, write) in FORMATS {
        for tree in extremes(nesting, 1000).iter().chain([&Tree::typical(20, 100, 2)]) {
            assert_opens(format, write, tree);
        }
    }
}

#[test]
fn a_long_name_works_in_every_command() {
    assert_every_command_works(&assert_opens("folded", generate::folded, &long_name()));
}

#[test]
fn a_name_of_tabs_spaces_or_open_brackets_opens() {
    for part in [" \t", ". <", "a.("] {
        assert_opens("folded", generate::folded, &Tree::siblings([format!("a{}z", part.repeat(80_000))]));
    }
}

#[test]
fn a_deep_stack_works_in_every_command() {
    assert_every_command_works(&file_of(format!("{}leaf 1\n", "even;odd;".repeat(50_000))));
}

#[test]
#[ignore = "takes minutes: cargo test --release --test limits -- --ignored"]
fn every_extreme_works_in_every_format_and_command() {
    for (format, nesting, write) in FORMATS {
        for tree in extremes(nesting, 100_000) {
            println!("{format}, {} nodes", tree.nodes.len());
            assert_every_command_works(&assert_opens(format, write, &tree));
        }
    }
}
