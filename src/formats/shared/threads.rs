//! The labels of a thread, in formats that also know its process.

use crate::model::{Builder, LabelsId, key};

/// The thread is `process: thread (pid/tid)` and the process `process (pid)`, without the parts that are empty or that
/// repeat the one before.
pub fn labels(builder: &mut Builder, process: &str, thread: &str, pid: &str, tid: &str) -> LabelsId {
    let join = |outer: &str, separator: &str, inner: &str| match (outer, inner) {
        ("", only) | (only, "") => only.to_owned(),
        _ if outer == inner => outer.to_owned(),
        _ => format!("{outer}{separator}{inner}"),
    };
    let with_ids = |names: &str, ids: &str| match (names, ids) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{names} ({ids})"),
    };
    let thread = with_ids(&join(process, ": ", thread), &join(pid, "/", tid));
    builder.labels([(key::THREAD, &*thread), (key::PROCESS, &with_ids(process, pid))])
}
