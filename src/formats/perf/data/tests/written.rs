//! What real recordings have only by chance, or on other machines. Addresses are those that objdump gives the fixtures.

use std::fs;

use itertools::Itertools;

use super::super::chunks::kind;
use super::super::events::field;
use super::open_bytes;
use super::writer::{Writer, words};
use crate::formats::testing::{stacks, total, warnings};
use crate::model::Profile;

const BASE: u64 = 0x40_0000;
/// In `checksum` of `till`, and in `tax` of `libtax.so`.
const CHECKSUM: u64 = 0x309;
const TAX: u64 = 0x224;
const USER_MARKER: u64 = -512i64 as u64;

fn open(writer: &Writer, binaries: &[&str]) -> Profile {
    open_bytes(writer.bytes.clone(), binaries).unwrap()
}

/// A process 7 that has `till` mapped.
fn till() -> Writer {
    let mut writer = Writer::new("x86_64");
    writer.comm(1, 7, "till").mmap(1, 7, BASE, "/app/till");
    writer
}

fn costs(profile: &Profile) -> Vec<String> {
    stacks(profile, "cpu-clock")
}

fn threads(profile: &Profile) -> Vec<&str> {
    let thread = |row| profile.labels.value(profile.samples.labels(row), "thread").unwrap();
    (0..profile.samples.count()).map(thread).collect()
}

#[test]
fn a_sample_sees_what_was_mapped_at_its_time_wherever_it_is_in_the_file() {
    let mut writer = till();
    writer.sample(40, 7, BASE + TAX).mmap(50, 7, BASE, "/app/till").mmap(30, 7, BASE, "/app/libtax.so");
    writer.sample(20, 7, BASE + CHECKSUM).sample(60, 7, BASE + CHECKSUM);
    assert_eq!(costs(&open(&writer, &["x86"])), ["checksum;mix 80", "tax 40"]);
}

#[test]
fn a_child_has_the_mappings_and_the_name_of_its_parent_until_it_execs() {
    let mut writer = till();
    writer.fork(10, 7, 8).mmap(11, 7, BASE, "/app/libtax.so").sample(20, 8, BASE + CHECKSUM);
    writer.comm(30, 8, "taxman").mmap(31, 8, BASE, "/app/libtax.so").sample(40, 8, BASE + TAX);
    // Another process gets the same id.
    writer.fork(50, 99, 8).sample(60, 8, BASE + TAX);
    let profile = open(&writer, &["x86"]);
    assert_eq!(costs(&profile), ["[unknown] 60", "checksum;mix 20", "tax 40"]);
    assert_eq!(threads(&profile), ["till 8", "taxman 8", ":8 8"]);
}

#[test]
fn many_chunks_add_up_and_come_out_in_order_of_time() {
    let mut writer = till();
    for time in (1..=30_000).rev() {
        let callers = [0x379, 0x405].repeat(time as usize % 3).into_iter().map(|offset| BASE + offset);
        let chain = [USER_MARKER, BASE + CHECKSUM].into_iter().chain(callers).collect_vec();
        writer.sample_with(time, 7, BASE + CHECKSUM, &[&[chain.len() as u64], &chain[..]].concat());
    }
    let profile = open(&writer, &["x86"]);
    let expected =
        ["", "run;sell;", "run;sell;run;sell;"].map(|callers| format!("{callers}checksum;mix 10000"));
    assert_eq!(stacks(&profile, "samples"), expected);
    assert_eq!(total(&profile, "cpu-clock"), 30_000 * 30_001 / 2);
    assert!((0..30_000).all(|row| profile.samples.time(row) == Some(row as i64 + 1)));
}

#[test]
fn code_in_anonymous_memory_is_named_by_the_map_of_its_process() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::new("x86_64");
    // No process has so large an id, so there is no such file in /tmp.
    writer.mmap(1, 77_000_000, BASE, "//anon").sample(5, 77_000_000, BASE + 0x18);
    assert!(warnings(&open(&writer, &[])).contains("/tmp/perf-77000000.map was not found. Have the JIT"));
    fs::write(folder.path().join("perf-77000000.map"), "400010 20 JS:*total cart.js:4\n").unwrap();
    assert_eq!(costs(&open(&writer, &[folder.path().to_str().unwrap()])), ["JS:*total cart.js:4 5"]);
}

#[test]
fn the_kernel_and_its_modules_are_named_only_by_a_kallsyms_of_the_same_boot() {
    const TEXT: u64 = 0xffff_9123_0000_0000;
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Writer::new("x86_64");
    writer.kernel_mmap(TEXT, "[kernel.kallsyms]_text").kernel_mmap(TEXT + 0x9000, "/lib/modules/my-fs.ko.xz");
    writer.kernel_symbol(TEXT + 0xb000, "bpf_prog_1f_filter");
    writer.sample(1, 7, TEXT + 0x44).sample(2, 7, TEXT + 0x9004).sample(4, 7, TEXT + 0xb004);
    let with_text_at = |text: u64| {
        let symbols =
            format!("{text:x} T _text\n{:x} t idle\n{:x} t iget\t[my_fs]\n", text + 0x40, TEXT + 0x9000);
        fs::write(folder.path().join("kallsyms"), symbols).unwrap();
        open(&writer, &[folder.path().to_str().unwrap()])
    };
    assert_eq!(costs(&with_text_at(TEXT)), ["bpf_prog_1f_filter 4", "idle 1", "iget 2"]);
    let other = with_text_at(TEXT - 0x20);
    assert_eq!(costs(&other), ["[unknown] 3", "bpf_prog_1f_filter 4"]);
    assert!(warnings(&other).contains("those of another kernel"));
}

/// `till` stands in for a vmlinux, with its `_start`, at 2e0, for `_text`.
#[test]
fn a_vmlinux_with_the_build_id_names_the_kernel_wherever_that_was_loaded() {
    const TEXT: u64 = 0xffff_9123_0000_0000;
    let id = 0x4812_72fa_ee18_419c_3747_adfb_703d_955e_u128.to_be_bytes();
    let record = [&[0xff; 4][..], &id, &0x3ade_693f_u32.to_be_bytes(), &[0; 4], b"[kernel.kallsyms]\0\0\0"];
    let mut writer = Writer::new("x86_64");
    writer.record(kind::BUILD_ID, 1, &record.concat()).kernel_mmap(TEXT, "[kernel.kallsyms]_start");
    writer.sample(3, 7, TEXT + CHECKSUM - 0x2e0);
    assert_eq!(costs(&open(&writer, &["x86/till"])), ["checksum;mix 3"]);
    assert_eq!(costs(&open(&writer, &["arm/till"])), ["[unknown] 3"]);
}

/// On AArch64 `tax@plt` is at 2e0 and has no call frame information, and `sell` calls it from 3a4.
#[test]
fn a_plt_stub_has_a_name_and_keeps_its_caller() {
    let mut writer = Writer::with_event("aarch64", |event| {
        event[3] |= field::REGS_USER;
        event[10] = 1 << 30;
    });
    let chain_and_link = [3, USER_MARKER, BASE + 0x2e4, BASE + 0x424, 2, BASE + 0x3a8];
    writer.mmap(1, 7, BASE, "/app/till").sample_with(5, 7, BASE + 0x2e4, &chain_and_link);
    assert_eq!(costs(&open(&writer, &["arm"])), ["run;sell;tax@plt 5"]);
}

#[test]
fn what_the_kernel_lost_or_paused_is_told() {
    let mut writer = till();
    writer.sample(5, 7, BASE + CHECKSUM).record(kind::LOST, 0, &words(&[0, 1200, 0, 6]));
    let profile = open(writer.record(kind::THROTTLE, 0, &words(&[7, 0, 0, 0, 7])), &["x86"]);
    assert!(warnings(&profile).starts_with("perf lost 1,200 records, so costs are too low"));
    assert!(profile.facts.iter().any(|(label, text)| label == "Throttled" && text.starts_with("1 time:")));
}

#[test]
fn a_damaged_record_costs_itself_and_a_damaged_header_the_rest() {
    let mut writer = till();
    writer.sample(1, 7, BASE + CHECKSUM).sample_with(2, 7, BASE + CHECKSUM, &[9]).sample(
        4,
        7,
        BASE + CHECKSUM,
    );
    let profile = open(&writer, &["x86"]);
    assert_eq!(costs(&profile), ["checksum;mix 5"]);
    assert!(warnings(&profile).contains("1 damaged sample"));
    writer.bytes.extend([0xff; 8]);
    let profile = open(writer.sample(8, 7, BASE + CHECKSUM), &["x86"]);
    assert_eq!(costs(&profile), ["checksum;mix 5"]);
    assert!(warnings(&profile).contains("cut off or damaged, so the samples from there on are missing"));
}

#[test]
fn what_is_not_decoded_is_left_to_perf_with_the_reason() {
    let branches = Writer::with_event("x86_64", |event| {
        event[3] |= field::BRANCH_STACK;
        event[9] = 1 << 11;
    });
    let cases = [
        (Writer::new("riscv64").bytes, "neither x86-64 nor AArch64"),
        (till().record(kind::AUXTRACE_INFO, 0, &words(&[1])).bytes.clone(), "a hardware trace"),
        (branches.bytes, "last branch records"),
        ([&b"2ELIFREP"[..], &[0, 0, 0, 0, 0, 0, 0, 16]].concat(), "big-endian"),
    ];
    for (bytes, reason) in cases {
        let message = open_bytes(bytes, &[]).unwrap_err().message();
        assert!(message.starts_with("only perf can read") && message.contains(reason), "{message}");
    }
}

#[test]
fn a_recording_without_samples_is_refused() {
    assert!(open_bytes(till().bytes, &[]).unwrap_err().message().contains("it holds no samples"));
}
