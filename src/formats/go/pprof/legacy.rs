//! The formats that came before profile.proto, such as `heap profile: 1: 16 [2: 32] @ heap/1048576`. pprof still
//! converts them.

use crate::input::lines;

/// Which of them `head` starts, if any.
pub fn kind(head: &[u8]) -> Option<&'static str> {
    let first = lines(head.trim_ascii_start()).next()?.trim_ascii_end();
    let has = |text: &str| memchr::memmem::find(first, text.as_bytes()).is_some();
    if first.starts_with(b"heap profile: ") && has("] @") || first.starts_with(b"--- heapz ") {
        Some("heap profile")
    } else if first.starts_with(b"heap_v2/") {
        Some("jemalloc heap profile")
    } else if [&b"--- contention"[..], b"--- mutex:"].iter().any(|start| first.starts_with(start)) {
        Some("contention profile")
    } else if first.starts_with(b"--- threadz ") || is_count_profile(first) {
        Some("thread or goroutine profile")
    } else {
        is_gperftools_cpu(head).then_some("gperftools CPU profile")
    }
}

/// `goroutine profile: total 37`
fn is_count_profile(line: &[u8]) -> bool {
    let words: Vec<&[u8]> = line.splitn(5, |&byte| byte == b' ').collect();
    matches!(words[..], [_, b"profile:", b"total", count] if count.iter().all(u8::is_ascii_digit))
}

/// It starts with the words 0, 3 and 0, of 32 or 64 bits in either byte order. Java's have 1 for the last.
fn is_gperftools_cpu(head: &[u8]) -> bool {
    [(4, 0), (4, 3), (8, 0), (8, 7)].into_iter().any(|(size, low_byte)| {
        let is = |word: &[u8], value: u8| {
            word.iter().enumerate().all(|(at, &byte)| byte == if at == low_byte { value } else { 0 })
        };
        let words: Vec<&[u8]> = head.chunks_exact(size).take(3).collect();
        matches!(words[..], [count, length, version] if is(count, 0) && is(length, 3) && (is(version, 0) || is(version, 1)))
    })
}
