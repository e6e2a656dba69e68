//! Fuzzes the parser that `FORMAT` names, or without it the input stage and detection. `FORMAT=binary` fuzzes a
//! profiled program. See docs/limits.md.
#![no_main]

use std::sync::LazyLock;

static FORMAT: LazyLock<Option<String>> =
    LazyLock::new(|| std::env::var("FORMAT").ok().filter(|name| !name.is_empty()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    match FORMAT.as_deref() {
        Some("binary") => proftui::exercise_binary(bytes),
        format => _ = proftui::exercise(bytes, format),
    }
});
