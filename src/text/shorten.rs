//! Short forms of symbols and paths.

use std::borrow::Cow;

use super::fit::first_words;

const MAX_UNCLOSED: usize = 8;

/// A symbol without its return type, arguments, template parameters and Java package.
pub fn short_name(name: &str) -> String {
    if name.starts_with(['(', '[']) && !name.starts_with("(anonymous namespace)")
        || name.starts_with("<static>")
    {
        return name.to_owned();
    }
    let plain = without_go_types(name);
    let repaired = without_remains(&plain);
    let (mut short, mut rest) = (String::new(), &*repaired);
    if let Some((owner, after)) = rust_impl(rest) {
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
            'o' if !short.ends_with(is_in_word) && rest.starts_with("operator") => {
                let (operator, after) = rest.split_at(operator_length(rest));
                short.push_str(operator);
                rest = after.strip_prefix(' ').filter(|after| after.starts_with('<')).unwrap_or(after);
                continue;
            }
            '[' if rest.starts_with("[abi:") => {
                rest = rest.split_once(']').map_or("", |(_, after)| after);
                continue;
            }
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
    let end = [" [clone", "@@", "@GLIBC"].iter().filter_map(|suffix| short.find(suffix)).min();
    let short = short[..end.unwrap_or(short.len())].trim_end_matches([' ', '&']);
    let short = if is_signature { without_return_type(short) } else { short };
    if short.is_empty() { name.to_owned() } else { without_package(short).to_owned() }
}

/// How many bytes two texts start with in common.
#[inline]
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let blocks =
        a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0).take_while(|(a, b)| a == b).count() * 32;
    blocks + a[blocks..].iter().zip(&b[blocks..]).take_while(|(a, b)| a == b).count()
}

/// The argument, or the suffix of a clone, in which `name` first differs from `other`. It is empty if `other` only
/// goes on for longer.
pub fn difference<'a>(name: &'a str, other: &str) -> Cow<'a, str> {
    const CELLS: usize = 22;
    let same = name.floor_char_boundary(common_prefix(name.as_bytes(), other.as_bytes()));
    if let Some(suffix) = name.find("[clone ").filter(|&clone| clone <= same + 1) {
        return first_words(name[suffix + "[clone ".len()..].trim_end_matches(']'), CELLS);
    } else if same == name.len() {
        return "".into();
    }
    let start = name[..same].rfind(['(', '<', ',', ')']).map_or(0, |separator| separator + 1);
    let mut depth = 0;
    let end = name[start..].find(|letter| {
        depth += i32::from("(<".contains(letter)) - i32::from(")>".contains(letter));
        depth < 0 || depth == 0 && letter == ','
    });
    let argument = end.map_or(&name[start..], |end| &name[start..start + end]).trim();
    first_words(if argument.is_empty() { "()" } else { argument }, CELLS)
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
    if !name.starts_with('<') {
        return None;
    }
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
        b'[' => b']',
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
    const SYMBOLS: [&str; 11] = ["<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "->", "()", "<", ">"];
    let rest = &text["operator".len()..];
    // In `operator<<int>`, the second bracket opens the template's arguments.
    let is_symbol = |symbol: &&str| {
        rest.strip_prefix(symbol).is_some_and(|after| *symbol != "<<" || !after.starts_with(is_in_word))
    };
    "operator".len() + SYMBOLS.into_iter().find(is_symbol).map_or(0, str::len)
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// `main.(*List[go.shape.int]).Push` and `slices.Sort[...]` without what is in the square brackets.
fn without_go_types(name: &str) -> Cow<'_, str> {
    let starts = |&(at, _): &(usize, &str)| {
        name[..at].ends_with(is_in_word)
            && ["[go.shape.", "[...]"].iter().any(|it| name[at..].starts_with(it))
    };
    let Some((start, _)) = name.match_indices('[').find(starts) else { return name.into() };
    let length = group_length(&name[start..]).unwrap_or(0);
    format!("{}{}", &name[..start], &name[start + length..]).into()
}

/// A web page takes `<int>` for a tag and drops it, which turns `map<pair<int, int>, long>::at` into `map, long>::at`.
/// This drops the rest, from the first bracket or comma that belongs to nothing up to the last such `>`.
fn without_remains(name: &str) -> Cow<'_, str> {
    let (mut first, mut last) = (None, None);
    let mut at = if name.contains("::") && name.contains('>') { 0 } else { name.len() };
    while let Some(letter) = name[at..].chars().next() {
        let rest = &name[at..];
        at += match letter {
            'o' if rest.starts_with("operator") => operator_length(rest),
            '-' if rest.starts_with("->") => 2,
            '(' | '<' | '{' => group_length(rest).unwrap_or(rest.len()),
            _ => {
                first = first.or(",>)".contains(letter).then_some(at));
                last = if letter == '>' { Some(at) } else { last };
                letter.len_utf8()
            }
        };
    }
    match first.zip(last) {
        Some((first, last)) => {
            format!("{}{}", name[..first].trim_end_matches([' ', '&', '*']), &name[last + 1..]).into()
        }
        None => name.into(),
    }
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
            ("bool num::operator< <int>(num::Vec<int> const&, int)", "num::operator<"),
            ("bool num::operator<<int>(num::Vec<int> const&, int)", "num::operator<"),
            ("std::ostream& std::operator<<<char>(std::ostream&, char)", "std::operator<<"),
            ("Key::operator<(Key const&) const", "Key::operator<"),
            ("my_operator<int>(int)", "my_operator"),
            ("shop::title[abi:cxx11](int)", "shop::title"),
            ("clang::Decl::operator new(unsigned long) const", "clang::Decl::operator new"),
            ("main::{lambda(int)#1}::operator()(int) const", "main::{lambda(int)#1}::operator()"),
            ("main::{lambda(int)", "main::{lambda(int)"),
            ("(anonymous namespace)::plan(int) [clone .part.3]", "plan"),
            ("java.lang.Class.forName(java.lang.String, boolean)", "Class.forName"),
            ("java.util.HashMap.<init>(int)", "HashMap.<init>"),
            ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "alloc::vec::Vec::drop"),
            ("__libc_start_main@@GLIBC_2.34", "__libc_start_main"),
            ("cmp.Less[go.shape.[]a.T]", "cmp.Less"),
            ("main.(*List[...]).Push.func1", "main.(*List).Push.func1"),
            ("core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place"),
        ] {
            assert_eq!(short_name(whole), short);
        }
    }

    #[test]
    fn names_that_lost_their_template_arguments_lose_the_remains() {
        for (whole, short) in [
            ("std::map, std::allocator>>::operator[]", "std::map::operator[]"),
            ("std::vector>::push_back(int const&)", "std::vector::push_back"),
            ("std::enable_if::value, Sema::Result>::type Finish(Sema&, bool)", "Finish"),
            ("Send&), rpc::Request, rpc::Channel::Batch(rpc::Row*):: >", "Send"),
        ] {
            assert_eq!(short_name(whole), short);
        }
    }

    #[test]
    fn overloads_and_clones_are_told_apart_by_a_whole_argument_or_suffix() {
        let plain = "Pool::Allocate(unsigned long, unsigned long)";
        let clone = format!("{plain} [clone .constprop.0]");
        assert_eq!(difference(&clone, plain), ".constprop.0");
        assert_eq!(difference(plain, &clone), "");
        assert_eq!(difference(plain, "Pool::Allocate(unsigned long, unsigned int)"), "unsigned long");
        assert_eq!(difference("Vec<pair<a, b>>::grow()", "Vec<int>::grow()"), "pair<a, b>");
        assert_eq!(difference("f()", "f(int)"), "()");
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
        for name in labels.into_iter().chain(["main.(*Index).Add", "runtime.GC", "memcmp@plt"]) {
            assert_eq!(short_name(name), name);
        }
    }
}
