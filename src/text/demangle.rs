//! Linker names to the names that people wrote.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// A few hundred mangled bytes can stand for gigabytes. Past this ratio a name stays mangled.
const MAX_GROWTH: usize = 200;

/// Whether [`demangle`] is worth calling.
pub fn looks_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("__Z") || name.starts_with("_R")
}

/// The Rust or C++ name that `name` encodes.
pub fn demangle(name: &str) -> Option<String> {
    let mut out = Bounded { text: String::new(), limit: name.len() * MAX_GROWTH };
    // Rust's legacy scheme is valid C++ too, but only this demangler undoes its escapes.
    if let Ok(rust) = rustc_demangle::try_demangle(name) {
        write!(out, "{rust:#}").ok()?;
    } else {
        let (symbol, rest) = cpp_demangle::Symbol::with_tail(name.as_bytes()).ok()?;
        // The crate cannot read how GCC mangles `T<U>::value`, which `operator==` of strings has in its
        // return type. The name comes before that, and the rest stands in for the arguments.
        let rest = str::from_utf8(rest).ok().filter(|rest| rest.is_empty() || rest.contains("Xsr"))?;
        symbol.structured_demangle(&mut out, &cpp_demangle::DemangleOptions::default()).ok()?;
        if !rest.is_empty() {
            write!(out, "({rest})").ok()?;
        }
    }
    Some(out.text)
}

/// Drops the `::h0123456789abcdef` that ends a demangled Rust name.
pub fn without_hash(name: &str) -> &str {
    let split = name.len().checked_sub(19).and_then(|at| name.split_at_checked(at));
    match split.and_then(|(path, end)| Some((path, end.strip_prefix("::h")?))) {
        Some((path, hash)) if !path.is_empty() && hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => path,
        _ => name,
    }
}

/// heaptrack and macOS's `sample` demangle Rust as if it were C++, which leaves `_$LT$a..B$GT$::f::h0123456789abcdef`.
/// Mangled again, such a name can be demangled properly. Others stay as they are.
pub fn remangled(name: &str) -> Cow<'_, str> {
    let is_escaped = || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.:".contains(&byte));
    if without_hash(name) == name || !(name.contains('$') || name.contains("..")) || !is_escaped() {
        return name.into();
    }
    let parts: String = name.split("::").map(|part| format!("{}{part}", part.len())).collect();
    format!("_ZN{parts}E").into()
}

struct Bounded {
    text: String,
    limit: usize,
}

impl Write for Bounded {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        if self.text.len() + part.len() > self.limit {
            return Err(fmt::Error);
        }
        self.text.write_str(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpp_and_rust_names() {
        assert_eq!(demangle("_ZN3geo4Mesh6refineEid").as_deref(), Some("geo::Mesh::refine(int, double)"));
        assert_eq!(demangle("_ZN3app5parse17h0123456789abcdefE").as_deref(), Some("app::parse"));
        assert_eq!(demangle("_RNvCs1234_3app5parse").as_deref(), Some("app::parse"));
        assert_eq!(demangle("_Zebra"), None);
    }

    #[test]
    fn a_signature_that_cannot_be_read_leaves_the_name() {
        let signature = "N9__gnu_cxx11__enable_ifIXsrSt9__is_charIT_E7__valueEbE6__typeERKNSt7__cxx1112basic_string\
                         IS3_St11char_traitsIS3_ESaIS3_EEESE_";
        let name = demangle(&format!("_ZSteqIcE{signature}"));
        assert_eq!(name, Some(format!("std::operator==<char>({signature})")));
    }

    #[test]
    fn only_a_real_hash_is_dropped() {
        assert_eq!(without_hash("app::parse::h0123456789abcdef"), "app::parse");
        assert_eq!(without_hash("app::parse::header_of_a_table"), "app::parse::header_of_a_table");
    }
}
