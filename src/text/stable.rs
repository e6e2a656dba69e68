//! Names without the parts that change from one build or run to the next.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::decimal;

static VOLATILE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let parts = [
        r" \[clone [^\]]*\]",                                      // a compiler's copy, demangled
        r"\.(llvm|constprop|isra|part|cold|lto_priv|__uniq)\.\d+", // the same in a plain name
        r"\.cold$",
        r"(\$\d+)?[/.+]0x[0-9a-fA-F]{6,}([./]\d+)?", // a JVM lambda's number and address
        r"[@+]0x[0-9a-fA-F]+",                       // `func@0x1400`, `<static>@0x271c1`, `f+0x1c`
        r"\[[0-9a-f]{12,16}\]",                      // a Rust crate's disambiguator
    ];
    Regex::new(&parts.join("|")).ok()
});

/// What every address becomes.
pub const UNKNOWN: &str = "[unknown]";

/// The name by which two profiles are compared.
pub fn stable_name(name: &str) -> Cow<'_, str> {
    // Addresses lie at the two ends of 64 bits. A number in between is the hash of a name, which does not change.
    let is_address = decimal::address(name).is_some_and(|number| matches!(number >> 48, 0 | 0xffff));
    match VOLATILE.as_ref() {
        _ if is_address => Cow::Borrowed(UNKNOWN),
        Some(volatile) => volatile.replace_all(name, ""),
        None => Cow::Borrowed(name),
    }
}

#[test]
fn addresses_and_copies_are_dropped() {
    for (name, stable) in [
        ("walk(int) [clone .part.114]", "walk(int)"),
        ("walk.constprop.0.isra.2", "walk"),
        ("Shop$$Lambda$14/0x0000000800c01234.run()", "Shop$$Lambda.run()"),
        ("<static>@0x271c1 (<libc.so.6>)", "<static> (<libc.so.6>)"),
        ("0x4C2B82", "[unknown]"),
        ("0xdb956436e78dd5fa", "0xdb956436e78dd5fa"),
        ("Config.part.load", "Config.part.load"),
    ] {
        assert_eq!(stable_name(name), stable);
    }
}
