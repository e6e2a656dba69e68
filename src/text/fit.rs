//! Fits a name in the room that there is, by cutting it between its parts.
//!
//! ```text
//! github.com/acme/shop/index.(*Index).AddDocument    the import path goes first,
//!                      index.(*Index).AddDocument    then the scopes, from the outermost,
//!                           …(*Index).AddDocument
//!                                     AddDocument    and last the words of the function's own name
//!                                       …Document
//! ```

use std::borrow::Cow;

use super::width::{cut_end, cut_start, fits, head, width};

/// A word is cut only if it alone is too long for at least this many cells.
const LONG_WORD: usize = 12;
/// Scopes are looked for this many bytes from the end of a name, which bounds the work for one of any length.
const REACH: usize = 2000;

/// A whole name loses its end, where its arguments are. A short one loses its start.
pub fn fit_name(name: &str, cells: usize, is_whole: bool) -> Cow<'_, str> {
    if fits(name, cells) {
        return name.into();
    } else if is_whole {
        return first_words(name, cells);
    }
    let name = without_import_path(name);
    let own = own_name(name);
    let after_ellipsis = |text: &&str| cells > 0 && fits(text, cells - 1);
    let scoped = scope_starts(name).map(|at| &name[at..]).take_while(after_ellipsis).last();
    match scoped.filter(|scoped| scoped.len() >= own.len()) {
        _ if fits(name, cells) => name.into(),
        Some(scoped) => format!("…{scoped}").into(),
        None if fits(own, cells) => own.into(),
        None => last_words(own, cells),
    }
}

/// A label for a box of an icicle or a flame graph. It is read from the left, so a tight one keeps the start of the
/// function's own name. It is empty if not even a word fits.
pub fn fit_label(name: &str, cells: usize) -> Cow<'_, str> {
    let name = without_import_path(name);
    let suffixes = scope_starts(name).map(|at| &name[at..]).chain([name]);
    let own = own_name(name);
    match suffixes.take_while(|suffix| fits(suffix, cells)).last() {
        Some(suffix) if suffix.len() >= own.len() => suffix.into(),
        _ => first_words(own, cells),
    }
}

/// As many words from the start as fit.
pub fn first_words(text: &str, cells: usize) -> Cow<'_, str> {
    if fits(text, cells) {
        return text.into();
    }
    let most = head(text, cells.saturating_sub(1)).len();
    let words = (1..=most).rev().filter(|&at| is_between_words(text, at)).map(|at| &text[..at]);
    let mut words = words.map(|words| words.trim_end_matches(['_', ' ', ',', ':', '.']));
    match words.find(|words| width(words) >= 2) {
        Some(words) if cells < LONG_WORD || 3 * width(words) >= cells => format!("{words}…").into(),
        _ if cells >= LONG_WORD => cut_end(text, cells),
        _ => "".into(),
    }
}

/// As many words from the end as fit.
fn last_words(text: &str, cells: usize) -> Cow<'_, str> {
    let cut = cut_start(text, cells);
    let least = text.len() - cut.strip_prefix('…').map_or(0, str::len);
    let starts_word =
        |&at: &usize| is_between_words(text, at) && text[at..].starts_with(char::is_alphanumeric);
    match (least..text.len()).find(starts_word).map(|at| &text[at..]) {
        Some(words) if cells < LONG_WORD || 3 * width(words) >= cells => format!("…{words}").into(),
        _ if cells >= LONG_WORD => cut,
        _ => head("…", cells).into(),
    }
}

/// Whether a word ends or starts at this byte, in `snake_case`, `camelCase` or prose.
fn is_between_words(text: &str, at: usize) -> bool {
    let Some((before, after)) = text.split_at_checked(at) else { return false };
    let Some((last, next)) = before.chars().next_back().zip(after.chars().next()) else { return true };
    !last.is_alphanumeric() || !next.is_alphanumeric() || last.is_lowercase() && next.is_uppercase()
}

/// `net/http.(*conn).serve` is `http.(*conn).serve`.
pub fn without_import_path(name: &str) -> &str {
    let start = head(name, REACH);
    let path = start.split(['(', '[', '<', ' ']).next().unwrap_or_default();
    let is_import_path =
        |&slash: &usize| path[slash..].contains('.') && !path.starts_with('/') && !path.contains(':');
    path.rfind('/').filter(is_import_path).map_or(name, |slash| &name[slash + 1..])
}

/// A name without its scopes. A closure, a constructor or a clone keeps the name that it belongs to.
pub fn own_name(name: &str) -> &str {
    let is_dependent = |part: &str| {
        let word =
            part.split(['.', ':']).next().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit());
        part.starts_with(['{', '<'])
            || ["", "func", "gowrap", "operator()", "_FUN", "part", "isra", "constprop", "cold", "so"]
                .contains(&word)
    };
    scope_starts(name).map(|at| &name[at..]).find(|part| !is_dependent(part)).unwrap_or(name)
}

/// Where each part of a qualified name starts, from the last to the second. A label in words has no such parts.
fn scope_starts(name: &str) -> impl Iterator<Item = usize> {
    let bytes = name.as_bytes();
    let reach = bytes.len().saturating_sub(REACH);
    // The brackets and the space of an operator are its name.
    let operator = memchr::memmem::rfind(&bytes[reach..], b"::operator").map(|at| reach + at + 2);
    let mut depth = 0usize;
    let outside_brackets = (reach..operator.unwrap_or(bytes.len())).rev().filter(move |&at| {
        depth = (depth + usize::from(b")]}>".contains(&bytes[at])))
            .saturating_sub(b"([{<".contains(&bytes[at]).into());
        depth == 0
    });
    let is_label = outside_brackets.clone().any(|at| bytes[at] == b' ' && bytes.get(at + 1) != Some(&b'('));
    let separators = outside_brackets.filter(move |&at| bytes[at] == b'.' || bytes[..=at].ends_with(b"::"));
    separators.map(|at| at + 1).filter(move |&start| !is_label && start < bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_loses_its_path_then_its_scopes_then_its_words() {
        let name = "github.com/acme/shop/index.(*Index).AddDocument";
        let fitted = [47, 40, 25, 12, 11, 10].map(|cells| fit_name(name, cells, false));
        let expected = [
            name,
            "index.(*Index).AddDocument",
            "…(*Index).AddDocument",
            "…AddDocument",
            "AddDocument",
            "…Document",
        ];
        assert_eq!(fitted, expected);
    }

    #[test]
    fn no_cut_falls_inside_a_word() {
        assert_eq!(fit_name("Java_java_lang_Class_forName0", 24, false), "…lang_Class_forName0");
        assert_eq!(fit_name("tcmalloc::CentralFreeList::FetchFromOneSpans", 30, false), "…FetchFromOneSpans");
        assert_eq!(fit_name("Klass::link(unsigned long, Thread*)", 24, true), "Klass::link(unsigned…");
    }

    #[test]
    fn a_box_shows_the_function_or_the_start_of_its_name() {
        let fitted = [60, 14, 10, 4, 2].map(|cells| fit_label("net/http.(*conn).readRequest", cells));
        assert_eq!(fitted, ["http.(*conn).readRequest", "readRequest", "read…", "", ""]);
    }

    #[test]
    fn what_has_no_name_of_its_own_keeps_its_owners() {
        for (name, own) in [
            ("main.(*Pool).run.func1", "run.func1"),
            ("app::scan::{{closure}}", "scan::{{closure}}"),
            ("HashMap.<init>", "HashMap.<init>"),
            ("ns::Vec::operator>", "operator>"),
            ("a::sort::{lambda(a::T)#1}::operator()", "sort::{lambda(a::T)#1}::operator()"),
            ("llvm::User::operator new", "operator new"),
            ("GET /index.html", "GET /index.html"),
        ] {
            assert_eq!(own_name(name), own);
        }
    }
}
