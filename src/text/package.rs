//! The package that a function is in, as its language spells it.

use std::borrow::Cow;

use itertools::Itertools;

use super::shorten::{file_name, short_name};

/// For a function that has no package, module or class.
pub const NO_PACKAGE: &str = "(no package)";
/// A longer name is a label, or damage.
const MAX_NAME: usize = 10_000;

/// A Go or Java package, a Python module, a Node package, a Rust crate or the outermost C++ namespace. Otherwise it
/// is the module's file name, or else the function's class.
pub fn package<'a>(name: &'a str, module: &'a str, file: &'a str) -> Cow<'a, str> {
    let name = if name.len() > MAX_NAME { "" } else { name };
    let of_file = || python_module(file).or_else(|| node_package(file).map(Cow::from));
    let scope =
        || if name.contains("::") && !name.contains(";::") { namespace(name) } else { dotted(name, file) };
    match of_file().map(Scope::Package).or_else(scope) {
        _ if name.ends_with("_[k]") => "[kernel]".into(),
        // An import is named by a path that starts at its top-level package.
        _ if file.is_empty() && name.split_once('.').is_some_and(|(first, _)| first == module) => {
            module.into()
        }
        Some(Scope::Package(package)) => package,
        _ if !module.is_empty() => file_name(module).into(),
        Some(Scope::Class(class)) => class,
        None => NO_PACKAGE.into(),
    }
}

/// What stands first in a qualified name.
enum Scope<'a> {
    Package(Cow<'a, str>),
    Class(Cow<'a, str>),
}

/// `/usr/lib/python3.12/json/decoder.py` is `json.decoder`. Outside the known folders, only a relative path says
/// which packages a module is in.
fn python_module(file: &str) -> Option<Cow<'_, str>> {
    if let Some(frozen) = file.strip_prefix("<frozen ") {
        return Some(frozen.trim_end_matches('>').into());
    }
    let parts = file.strip_suffix(".py")?.split(['/', '\\']).filter(|part| *part != "__init__").collect_vec();
    let is_root = |part: &&str| {
        part.ends_with("-packages")
            || *part == "Lib"
            || part.starts_with("python2.")
            || part.starts_with("python3.")
    };
    let is_relative = parts.first().is_some_and(|first| !first.is_empty() && !first.ends_with(':'));
    let outside = if is_relative { 0 } else { parts.len().saturating_sub(1) };
    let first = parts.iter().rposition(is_root).map_or(outside, |root| root + 1);
    Some(parts[first..].iter().filter(|part| !part.starts_with('.')).join(".").into())
        .filter(|it: &Cow<str>| !it.is_empty())
}

/// The package under `node_modules`, Node itself, or else the script.
fn node_package(file: &str) -> Option<&str> {
    if file.starts_with("node:") {
        return Some("node");
    }
    [".js", ".mjs", ".cjs", ".ts"].iter().find(|extension| file.ends_with(*extension))?;
    let Some((_, inside)) = file.rsplit_once("node_modules/") else { return Some(file_name(file)) };
    let end = inside.match_indices('/').nth(usize::from(inside.starts_with('@')));
    Some(end.map_or(inside, |(end, _)| &inside[..end]))
}

/// A symbol does not say whether a scope is a namespace or a class. A lone scope with a capital in it is taken for
/// a class, as in `SpinLock::Lock`.
fn namespace(name: &str) -> Option<Scope<'static>> {
    let short = short_name(name);
    // In Rust's `<usize as core::fmt::Display>::fmt`, only the trait has a crate.
    let of_trait =
        name.strip_prefix('<').and_then(|name| name.split_once(" as ")).filter(|(it, _)| !it.contains("::"));
    let (first, rest) = of_trait.map_or(&*short, |(_, path)| path).split_once("::")?;
    let first = first.trim_start_matches("&mut ").trim_start_matches("dyn ").trim_start_matches('&');
    let is_word = !first.is_empty() && first.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    let is_local = rest.starts_with('{') && !rest.starts_with("{{") && !rest.starts_with("{impl");
    let is_class = first.contains(char::is_uppercase) && !rest.contains("::");
    let scope = if is_class { Scope::Class } else { Scope::Package };
    (is_word && !is_local).then(|| scope(first.to_owned().into()))
}

/// `java.util.HashMap.get`, `java/util/HashMap.get`, `Ljava/util/HashMap;::get` or `net/http.(*conn).serve`.
fn dotted<'a>(name: &'a str, file: &str) -> Option<Scope<'a>> {
    let name = name.strip_prefix('L').filter(|_| name.contains(";::")).unwrap_or(name);
    let path = name
        .split(['(', '[', '<', ';', '$'])
        .next()
        .filter(|path| !path.contains(' ') && !path.starts_with('/'))?;
    let last_folder = path.rfind('/').map_or(0, |slash| slash + 1);
    let is_go = file.ends_with(".go") || file.ends_with(".s");
    let is_capital = |at: usize| path[at..].starts_with(char::is_uppercase);
    if !is_go && last_folder > 0 && is_capital(last_folder) {
        return Some(Scope::Package(path[..last_folder - 1].replace('/', ".").into()));
    }
    let mut dots = path[last_folder..].match_indices('.').map(|(dot, _)| last_folder + dot);
    let first_dot = dots.clone().next().filter(|&dot| dot > 0)?;
    let suffix = path[first_dot + 1..].split('.').next().unwrap_or_default();
    let is_clone = ["part", "isra", "constprop", "cold", "llvm", "lto_priv", "so"].contains(&suffix)
        || suffix.starts_with(|letter: char| letter.is_ascii_digit());
    let end = if is_go {
        first_dot
    } else if is_clone {
        return None;
    } else if is_capital(0) {
        return Some(Scope::Class(path[..first_dot].into()));
    } else {
        dots.find(|&dot| is_capital(dot + 1)).unwrap_or(first_dot)
    };
    Some(Scope::Package(path[..end].into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_packages() {
        for (name, module, file, expected) in [
            ("net/http.(*conn).serve", "/srv/app", "/opt/go/src/net/http/server.go", "net/http"),
            ("github.com/Acme/shop/index.Index.Add.func1", "", "", "github.com/Acme/shop/index"),
            ("slices.Sort[go.shape.[]a/b.T]", "", "", "slices"),
            ("main.main", "", "", "main"),
            ("java.util.HashMap$Node.get(java.lang.Object)", "java.base", "", "java.util"),
            ("java/util/HashMap.get", "", "", "java.util"),
            ("Lcom/shop/Cart;::add", "", "", "com.shop"),
            ("Shop.price(int)", "", "", "Shop"),
            ("raw_decode", "", "/usr/lib/python3.12/json/decoder.py", "json.decoder"),
            ("get", "", "/srv/venv/lib/python3.12/site-packages/requests/__init__.py", "requests"),
            ("load", "", "shop/db.py", "shop.db"),
            ("load", "", "/srv/db.py", "db"),
            ("parse", "", "file:///srv/node_modules/@babel/parser/lib/index.js", "@babel/parser"),
            ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "app", "", "alloc"),
            ("<usize as core::fmt::Display>::fmt", "app", "", "core"),
            ("std::string shop::title(int)", "app", "", "shop"),
            ("ROOT::Detail::Loop::Run()", "", "", "ROOT"),
            ("SpinLock::SpinLoop", "/opt/impalad", "", "impalad"),
            ("SpinLock::SpinLoop", "", "", "SpinLock"),
            ("main::{lambda()#1}::operator()() const", "app", "", "app"),
            ("fold.constprop.0", "/lib/libz.so.1", "", "libz.so.1"),
            ("xml.etree.ElementTree", "xml", "", "xml"),
            ("schedule_[k]", "", "", "[kernel]"),
            ("main", "", "main.c", NO_PACKAGE),
        ] {
            assert_eq!(package(name, module, file), expected, "{name}");
        }
    }
}
