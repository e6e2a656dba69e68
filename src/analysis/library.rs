//! Which frames belong to libraries and allocators. The patterns are data, in assets/.

use std::sync::LazyLock;

use regex::RegexSet;

use super::pattern::regex_error;
use crate::model::{FrameId, Kind, Symbols};

/// The frames that "my code only" hides.
#[derive(Debug, Default)]
pub struct Library {
    extra_hide: Vec<String>,
    keep: Vec<String>,
    /// Compiled on first use, which most runs never reach.
    rules: std::sync::OnceLock<[Rules; 2]>,
}

/// Expressions for a frame's name, module and file.
#[derive(Debug, Default)]
struct Rules([RegexSet; 3]);

impl Rules {
    fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Rules, String> {
        let mut parts: [Vec<&str>; 3] = Default::default();
        for line in lines {
            let (part, expression) = line.split_once(' ').unwrap_or_default();
            let part = ["name", "module", "file"].iter().position(|&known| known == part);
            let part =
                part.ok_or_else(|| format!("`{line}` must start with `name `, `module ` or `file `"))?;
            parts[part].push(expression);
        }
        let [name, module, file] = parts.map(|part| RegexSet::new(part).map_err(|error| regex_error(&error)));
        Ok(Rules([name?, module?, file?]))
    }

    fn matches(&self, symbols: &Symbols, frame: FrameId) -> bool {
        let info = symbols.frame(frame);
        let Rules([name, module, file]) = self;
        let short = symbols.short_name(symbols.function_of(frame));
        module.is_match(info.module)
            || file.is_match(info.file)
            || name.is_match(short)
            || name.is_match(info.name) && !returns_foreign_type(info.name, short)
    }
}

/// Whether a name starts with another namespace than its own, as `std::string app::title()` does.
fn returns_foreign_type(name: &str, short: &str) -> bool {
    let Some((namespace, _)) = name.split_once("::") else { return false };
    namespace.chars().all(|letter| letter.is_alphanumeric() || letter == '_') && !short.starts_with(namespace)
}

impl Library {
    /// The built-in patterns, with more to `hide` and exceptions to `keep`. See [`Library::check`].
    pub fn extended(hide: Vec<String>, keep: Vec<String>) -> Library {
        Library { extra_hide: hide, keep, rules: Default::default() }
    }

    /// Says what is wrong with a user's pattern.
    pub fn check(line: &str) -> Result<(), String> {
        Rules::parse([line].into_iter()).map(drop)
    }

    pub fn contains(&self, symbols: &Symbols, frame: FrameId) -> bool {
        let [hide, keep] = self.rules.get_or_init(|| {
            let built_in = entries(include_str!("../../assets/library.txt"));
            let hide = Rules::parse(built_in.chain(self.extra_hide.iter().map(String::as_str)));
            [hide, Rules::parse(self.keep.iter().map(String::as_str))].map(Result::unwrap_or_default)
        });
        let is_pruned = symbols.frame(frame).kind == Kind::Pruned;
        !is_pruned && hide.matches(symbols, frame) && !keep.matches(symbols, frame)
    }
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        (&self.extra_hide, &self.keep) == (&other.extra_hide, &other.keep)
    }
}

/// Whether this is one of the allocator's own functions.
pub fn is_allocator(name: &str) -> bool {
    const LIST: &str = include_str!("../../assets/allocators.txt");
    static SET: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(entries(LIST)).unwrap_or_default());
    SET.is_match(name)
}

fn entries(asset: &str) -> impl Iterator<Item = &str> {
    asset.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FrameInfo;

    fn hides(library: &Library, name: &str, module: &str, file: &str) -> bool {
        let mut symbols = Symbols::default();
        let frame = symbols.intern(FrameInfo { module, file, ..FrameInfo::named(name) });
        library.contains(&symbols, frame)
    }

    #[test]
    fn each_language_has_its_library_hidden_and_its_programs_kept() {
        let library = Library::default();
        for (name, module, file, hidden) in [
            ("getenv", "/usr/lib/x86_64-linux-gnu/libc.so.6", "", true),
            ("read_config", "/opt/app/libconfig.so.1", "", false),
            ("void std::sort<int*>(int*, int*)", "", "", true),
            ("std::string app::title(std::string)", "", "", false),
            ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", "", "", true),
            ("<app::Index as core::ops::Drop>::drop", "", "", false),
            ("runtime.mallocgc", "", "", true),
            ("net/http.(*conn).serve", "", "", true),
            ("main.(*Index).Add", "", "", false),
            ("java.util.HashMap.get(Object)", "", "", true),
            ("net.shop.Orders.price(String)", "", "", false),
            ("loads", "", "/usr/lib/python3.11/json/__init__.py", true),
            ("render", "", "/srv/app/lib/python3.11/site-packages/shop/view.py", false),
            ("Module._load", "", "node:internal/modules/cjs/loader", true),
            ("solve", "", "file:///srv/maze.js", false),
        ] {
            assert_eq!(hides(&library, name, module, file), hidden, "{name}");
        }
    }

    #[test]
    fn users_add_patterns_and_exceptions() {
        let library = Library::extended(vec!["name ^boost::".into()], vec!["name ^std::sort".into()]);
        assert!(hides(&library, "boost::asio::run()", "", ""));
        assert!(!hides(&library, "std::sort()", "", ""));
        assert!(Library::check("boost").unwrap_err().contains("must start with"));
    }

    #[test]
    fn wrappers_are_not_the_allocator() {
        assert!(is_allocator("operator new(unsigned long)") && !is_allocator("g_malloc"));
    }
}
