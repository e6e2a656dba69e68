//! Profiles of families that proftui does not read. Each is refused by name, with the way forward.

use memchr::memmem;

use super::Head;
use crate::model::{Error, ErrorKind};

struct Family {
    what: &'static str,
    advice: &'static str,
    detect: fn(&Head) -> bool,
}

const CONVERT_WITH_PPROF: &str = "convert it with `go tool pprof -proto -output profile.pb.gz PROGRAM FILE`";

const FAMILIES: &[Family] = &[
    Family {
        what: "a capture file of memray",
        advice: "convert it with `memray transform speedscope -o profile.json FILE`",
        // memray compresses with lz4 by default, which leaves the signature readable.
        detect: |head| {
            let is_lz4 = head.bytes.starts_with(b"\x04\x22\x4d\x18");
            memmem::find(head.bytes, b"memray\0").is_some_and(|at| at == 0 || is_lz4 && at < 32)
        },
    },
    Family {
        what: "an HTML report of memray",
        advice: "convert the capture file that it was made from with `memray transform speedscope -o profile.json FILE`",
        detect: |head| holds(head, "<title>memray - "),
    },
    Family { what: "a CPU profile of gperftools", advice: CONVERT_WITH_PPROF, detect: is_gperftools_cpu },
    Family {
        what: "a heap, thread or contention profile in one of pprof's oldest formats",
        advice: CONVERT_WITH_PPROF,
        detect: |head| {
            ["--- heapz ", "--- threadz ", "--- contentionz "].iter().any(|it| starts_line(head, it))
        },
    },
    Family {
        what: "the output of `pprof -list` or `pprof -raw`",
        advice: "open the profile itself, or print it with `go tool pprof -traces FILE`",
        detect: |head| starts_line(head, "ROUTINE ======") || starts_line(head, "PeriodType: "),
    },
    Family {
        what: "the output of `jeprof --raw`",
        advice: "open the heap dump itself, with `--binary PROGRAM`",
        detect: |head| head.bytes.starts_with(b"--- symbol\nbinary="),
    },
    Family {
        what: "the JSON of `py-spy dump`",
        advice: "run it without `--json`",
        detect: |head| head.bytes.starts_with(b"[") && holds(head, "\"owns_gil\":"),
    },
    Family {
        what: "the raw data of gprof",
        advice: "try `gprof PROGRAM FILE | proftui -`",
        detect: |head| head.bytes.starts_with(b"gmon\x01\0\0\0") || head.bytes.starts_with(b"gmon\0\0\0\x01"),
    },
    Family {
        what: "a V8 heap snapshot",
        advice: "to see where memory is allocated, record with `node --heap-prof`",
        detect: |head| head.outline().has_any(&["snapshot.meta.node_fields"]),
    },
    Family {
        what: "the log of `node --prof`",
        advice: "record with `node --cpu-prof` instead",
        detect: |head| head.bytes.starts_with(b"v8-version,"),
    },
    Family {
        what: "a raw Gecko profile inside a recording of Firefox's old Performance panel",
        advice: "load it at https://profiler.firefox.com and download it from there",
        detect: |head| {
            head.outline().has_any(&["profile.meta.stackwalk", "profile.threads.stackTable"])
                || head.outline().has_any(&["allocations.sites"]) && head.outline().has_any(&["ticks"])
        },
    },
    Family {
        what: "a time and allocation report of GHC",
        advice: "run the program with `+RTS -pj`, open that report in speedscope, and export it from there",
        detect: |head| {
            holds(head, "Time and Allocation Profiling Report") || starts_line(head, "COST CENTRE ")
        },
    },
    Family {
        what: "a JSON report of GHC",
        advice: "open it in speedscope, and export it from there",
        detect: |head| head.outline().has_any(&["cost_centres"]),
    },
    Family {
        what: "a call tree copied from Instruments",
        advice: "open it in speedscope and export it from there, or record with `sample` or samply",
        detect: |head| {
            let is_header = |line: &[u8]| {
                let has = |name: &str| memmem::find(line, name.as_bytes()).is_some();
                has("Symbol Name") && ["Weight", "Running Time", "Bytes Used"].into_iter().any(has)
            };
            holds(head, "Symbol Name") && crate::input::lines(head.bytes).any(is_header)
        },
    },
    Family {
        what: "an XML export of Instruments",
        advice: "record with `sample` or samply instead",
        detect: |head| holds(head, "<trace-query-result>"),
    },
    Family {
        what: "a profile of Ruby's stackprof",
        advice: "record with `raw: true`, and convert it with `stackprof --stackcollapse FILE`",
        detect: |head| {
            let is_dump = head.bytes.starts_with(b"\x04\x08{") && holds(head, "missed_samples");
            is_dump || head.outline().has_any(&["missed_samples", "gc_samples"])
        },
    },
    Family {
        what: "an EventPipe trace of .NET",
        advice: "convert it with `dotnet-trace convert --format Speedscope FILE`",
        detect: |head| head.bytes.starts_with(b"Nettrace"),
    },
];

/// The refusal of an input that belongs to one of these families.
pub fn refusal(head: &Head) -> Option<Error> {
    let family = FAMILIES.iter().find(|family| (family.detect)(head))?;
    let what = format!("{}, which proftui does not read", family.what);
    Some(Error::new(ErrorKind::Unsupported(what.into(), family.advice.into())))
}

/// Such a profile starts with the words 0, 3 and 0 (or 1, from Java), of 32 or 64 bits in either byte order.
fn is_gperftools_cpu(head: &Head) -> bool {
    [(4, 0), (4, 3), (8, 0), (8, 7)].into_iter().any(|(size, low_byte)| {
        let is = |word: &[u8], value: u8| {
            word.iter().enumerate().all(|(at, &byte)| byte == if at == low_byte { value } else { 0 })
        };
        let words: Vec<&[u8]> = head.bytes.chunks_exact(size).take(3).collect();
        matches!(words[..], [count, length, version] if is(count, 0) && is(length, 3) && (is(version, 0) || is(version, 1)))
    })
}

fn holds(head: &Head, text: &str) -> bool {
    memmem::find(head.bytes, text.as_bytes()).is_some()
}

fn starts_line(head: &Head, text: &str) -> bool {
    head.bytes.starts_with(text.as_bytes()) || holds(head, &format!("\n{text}"))
}

#[test]
fn known_families_are_refused_by_name() {
    for (text, name) in [
        (r#"{"label": "a", "profile": {"meta": {"stackwalk": 1}, "threads": []}}"#, "Gecko"),
        ("COST CENTRE MODULE SRC %time %alloc\n\nf Main M.hs:1 100.0 100.0\n", "GHC"),
        ("Running Time\tSelf (ms)\t\tSymbol Name\n5.0ms 100.0%\t5.0\t \tmain\n", "Instruments"),
        (r#"{"version": 1.2, "mode": "cpu", "gc_samples": 0, "frames": {}}"#, "stackprof"),
        ("Nettrace\x14\0\0\0", "dotnet-trace"),
        ("memray\0\x0d\0\0\0", "memray transform speedscope"),
        ("\x04\x22\x4d\x18@@\x01\x227\0\0\x7f\x04memray\0\x0d", "memray transform speedscope"),
        ("<html>\n<title>memray - flamegraph report</title>\n", "memray transform speedscope"),
        ("\0\0\0\0\x03\0\0\0\0\0\0\0\x10\x27\0\0", "CPU profile of gperftools"),
        ("--- heapz 1 ---\nformat = java\n", "pprof -proto"),
        ("gmon\x01\0\0\0", "gprof PROGRAM"),
        (r#"{"snapshot": {"meta": {"node_fields": []}}}"#, "--heap-prof"),
    ] {
        assert!(super::testing::error_of(text).contains(name), "{name}");
    }
}
