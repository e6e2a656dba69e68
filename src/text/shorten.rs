//! Short forms of symbols and paths.

use std::borrow::Cow;

use super::width::{cut_end, cut_start, head};

const MAX_UNCLOSED: usize = 8;

/// A symbol without its return type, arguments, template parameters and Java package.
pub fn short_name(name: &str) -> String {
    if name.starts_with(['(', '[']) && !name.starts_with("(anonymous namespace)")
        || name.starts_with("<static>")
    {
        return name.to_owned();
    }
    let (mut short, mut rest) = (String::new(), name);
    if let Some((owner, after)) = rust_impl(name) {
        short.push_str(owner);
        rest = after;
    }
    let mut is_signature = false;
    let mut unclosed = 0;
    // Each bracket that never closes costs a search to the end, so only a few are passed over.
    let mut group_or_bracket = |rest: &str| {
        group_length(rest).unwrap_or_else(|| {
            unclosed += 1;
            if unclosed > MAX_UNCLOSED { rest.len() } else { 1 }
        })
    };
    while let Some(character) = rest.chars().next() {
        let kept = match character {
            'o' if rest.starts_with("operator") => operator_length(rest),
            '{' => group_length(rest).unwrap_or(rest.len()),
            '(' if short.ends_with('.') => group_or_bracket(rest), // Go: `main.(*Index).Add`
            '(' if rest.starts_with("(anonymous namespace)::") => {
                rest = &rest["(anonymous namespace)::".len()..];
                continue;
            }
            // A bracket that opens a word is a name, as in `Foo.<init>` and `<module>`.
            '<' if short.is_empty() || short.ends_with(['.', ' ']) => group_or_bracket(rest),
            '(' | '<' if !short.ends_with(' ') => {
                let Some(length) = group_length(rest) else { break };
                rest = &rest[length..];
                if character == '(' {
                    is_signature = true;
                    rest = rest.trim_start_matches(' ').strip_prefix("const").unwrap_or(rest);
                } else if short.ends_with("::") && (rest.is_empty() || rest.starts_with("::")) {
                    short.truncate(short.len() - 2); // Rust: `collect::<Vec<u8>>`
                }
                continue;
            }
            _ => character.len_utf8(),
        };
        short.push_str(&rest[..kept]);
        rest = &rest[kept..];
    }
    let short = short.split(" [clone").next().unwrap_or_default().trim_end_matches([' ', '&']);
    let short = if is_signature { without_return_type(short) } else { short };
    if short.is_empty() { name.to_owned() } else { without_package(short).to_owned() }
}

/// Fits a name in `cells`. A whole name loses its end; a short one loses its outer scopes, and then its start.
pub fn fit_name(name: &str, cells: usize, is_whole: bool) -> Cow<'_, str> {
    if is_whole {
        return cut_end(name, cells);
    }
    let last = last_part(name);
    match cut_start(name, cells) {
        Cow::Owned(end) if head(last, cells).len() == last.len() => {
            let scope = end.find([':', '.']).filter(|&at| end.len() - at > last.len());
            let from_scope = |at| format!("…{}", end[at..].trim_start_matches([':', '.']));
            Cow::Owned(scope.map_or_else(|| last.to_owned(), from_scope))
        }
        fitted => fitted,
    }
}

/// A qualified name without its scopes. A label that has spaces, such as `<static>@0x1 (<libc.so.6>)`, has none.
pub fn last_part(name: &str) -> &str {
    let last = name.rsplit([':', '.']).next().unwrap_or(name);
    let has_scopes = last.len() > 2 && !name[..name.len() - last.len()].contains([' ', '/']);
    if has_scopes { last } else { name }
}

/// How many bytes two texts start with in common.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let blocks =
        a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0).take_while(|(a, b)| a == b).count() * 32;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// A short excerpt of `name`, from the word in which it first differs from `other`.
pub fn difference<'a>(name: &'a str, other: &str) -> Cow<'a, str> {
    let same = name.floor_char_boundary(common_prefix(name.as_bytes(), other.as_bytes()));
    let word = name[..same].rfind(['(', '<', ',', ' ']).map_or(0, |separator| separator + 1);
    let rest = name[word..].split(">::").next().unwrap_or_default();
    cut_end(Some(rest.trim_matches([',', ' ', ')', '>'])).filter(|rest| !rest.is_empty()).unwrap_or("()"), 22)
}

/// The last part of a Unix or Windows path.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

/// The last `parts` components of a path, or all of it.
pub fn path_end(path: &str, parts: usize) -> &str {
    path.rmatch_indices(['/', '\\']).nth(parts.saturating_sub(1)).map_or(path, |(at, _)| &path[at + 1..])
}

/// Splits `<a::Type<T> as Trait>::method` into `a::Type` and `::method`.
fn rust_impl(name: &str) -> Option<(&str, &str)> {
    name.starts_with('<').then_some(())?;
    let (group, after) = name.split_at(group_length(name)?);
    let owner = group[1..group.len() - 1].split(" as ").next()?.split('<').next()?;
    (after.starts_with("::") && !owner.is_empty()).then_some((owner, after))
}

/// The length of the bracketed group that `text` starts with, if it closes.
fn group_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let open = *bytes.first()?;
    let close = match open {
        b'(' => b')',
        b'<' => b'>',
        _ => b'}',
    };
    let mut depth = 0usize;
    let end = (0..bytes.len()).find(|&at| {
        let closes = bytes[at] == close && !bytes[..=at].ends_with(b"->");
        depth = depth + usize::from(bytes[at] == open) - usize::from(closes);
        depth == 0
    });
    end.map(|at| at + 1)
}

/// The length of `operator` with the symbol after it, whose brackets are not groups.
fn operator_length(text: &str) -> usize {
    let symbol = &text["operator".len()..];
    let length =
        if symbol.starts_with("()") { 2 } else { symbol.bytes().take_while(|b| b"<>=-".contains(b)).count() };
    "operator".len() + length
}

fn without_return_type(signature: &str) -> &str {
    let end = [signature.find("operator"), signature.find('{')].into_iter().flatten().min();
    signature[..end.unwrap_or(signature.len())].rfind(' ').map_or(signature, |space| &signature[space + 1..])
}

/// `java.util.HashMap.get` is `HashMap.get`: a package ends at the first capital that has a member after it.
fn without_package(name: &str) -> &str {
    let class = name.find(|c: char| !(c.is_ascii_lowercase() || c.is_ascii_digit() || "._/".contains(c)));
    let (package, rest) = name.split_at(class.unwrap_or(0));
    let is_class =
        package.ends_with(['.', '/']) && rest.starts_with(char::is_uppercase) && rest.contains('.');
    if is_class { rest } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_what_does_not_identify_them() {
        for (whole, short) in [
            ("Klass::class_loader()const", "Klass::class_loader"),
            ("void std::vector<int, std::allocator<int> >::push<int>(int&&)", "std::vector::push"),
            ("num::Vec<double, 3>::operator<<(int)", "num::Vec::operator<<"),
            ("clang::Decl::operator new(unsigned long) const", "clang::Decl::operator new"),
            ("main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"),
            ("main::{lambda(int)", "main::{lambda(int)"),
            ("(anonymous namespace)::plan(int) [clone .part.3]", "plan"),
            ("java.lang.Class.forName(java.lang.String, boolean)", "Class.forName"),
            ("java.util.HashMap.<init>(int)", "HashMap.<init>"),
            ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "alloc::vec::Vec::drop"),
            ("core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place"),
        ] {
            assert_eq!(short_name(whole), short);
        }
    }

    #[test]
    fn a_name_that_is_too_long_loses_whole_scopes_first() {
        let fitted = [30, 20, 9, 6].map(|cells| fit_name("linalg::GaussSeidel::relax_row", cells, false));
        assert_eq!(fitted, ["linalg::GaussSeidel::relax_row", "…relax_row", "relax_row", "…x_row"]);
    }

    #[test]
    fn a_million_brackets_that_never_close_stay() {
        for name in [". <", "a.("].map(|part| part.repeat(1_000_000)) {
            assert!(short_name(&name) == name);
        }
    }

    #[test]
    fn labels_stay_whole() {
        let labels = ["(below threshold)", "<module>", "run job 7", "[Loop at line 4 in f]"];
        for name in labels.into_iter().chain(["main.(*Index).Add", "runtime.GC"]) {
            assert_eq!(short_name(name), name);
        }
    }
}
