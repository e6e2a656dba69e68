//! The label of a thread, in formats that also know its process.

/// `process: thread (pid/tid)`, without the parts that are empty or that repeat the one before.
pub fn label(process: &str, thread: &str, pid: &str, tid: &str) -> String {
    let join = |outer: &str, separator: &str, inner: &str| match (outer, inner) {
        ("", only) | (only, "") => only.to_owned(),
        _ if outer == inner => outer.to_owned(),
        _ => format!("{outer}{separator}{inner}"),
    };
    match (join(process, ": ", thread), join(pid, "/", tid)) {
        (names, ids) if names.is_empty() || ids.is_empty() => names + &ids,
        (names, ids) => format!("{names} ({ids})"),
    }
}
