//! Profiles of families that proftui does not read. Each is refused by name, with the way forward.

use memchr::memmem;

use super::Head;
use crate::model::{Error, ErrorKind};

struct Family {
    what: &'static str,
    advice: &'static str,
    detect: fn(&Head) -> bool,
}

const FAMILIES: &[Family] = &[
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
    ] {
        assert!(super::testing::error_of(text).contains(name), "{name}");
    }
}
