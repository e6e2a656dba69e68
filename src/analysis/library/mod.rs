//! Which frames belong to libraries and allocators. The patterns are data, in assets/.

mod cxx;
mod go;

use std::sync::LazyLock;

use rayon::prelude::*;
use regex::RegexSet;

use self::cxx::{CxxHeaders, has_parameters};
use self::go::GoRoots;
use super::pattern::regex_error;
use crate::model::{FrameId, Kind, Stacks, Symbols};

/// The frames that "my code only" hides.
#[derive(Debug, Default)]
pub struct Library {
    extra_hide: Vec<String>,
    keep: Vec<String>,
    /// `extra_hide` and `keep`, compiled on first use.
    rules: std::sync::OnceLock<[Rules; 2]>,
}

static BUILT_IN: LazyLock<Rules> =
    LazyLock::new(|| Rules::parse(entries(include_str!("../../../assets/library.txt"))).unwrap_or_default());

/// What one profile says about where its libraries are.
#[derive(Debug)]
pub struct Clues {
    go: GoRoots,
    cxx: CxxHeaders,
}

impl Clues {
    pub fn of(symbols: &Symbols, stacks: &Stacks) -> Clues {
        Clues { go: GoRoots::of(symbols), cxx: CxxHeaders::of(symbols, stacks) }
    }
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
            || file.is_match(telling_file(symbols, frame))
            || name.is_match(short)
            || name.is_match(info.name) && !returns_foreign_type(info.name, short)
    }
}

/// The file by which to judge whose a frame is. Its own may be only that of a line which the compiler inlined.
fn telling_file(symbols: &Symbols, frame: FrameId) -> &str {
    let info = symbols.frame(frame);
    let is_host = !info.inlined && !info.module.is_empty();
    let file = symbols.file(symbols.function_of(frame)).filter(|_| is_host).unwrap_or(info.file);
    // The C++ library's own symbols are told by their namespace.
    if !info.inlined && file.contains("/c++/") && has_parameters(info.name) { "" } else { file }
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

    /// Starts to compile the built-in patterns, so that they are ready by the time that a profile has been read.
    pub fn prepare() {
        std::thread::spawn(|| _ = LazyLock::force(&BUILT_IN));
    }

    /// Whether each frame is hidden.
    pub fn frames(&self, symbols: &Symbols, stacks: &Stacks) -> Vec<bool> {
        let clues = Clues::of(symbols, stacks);
        let frames = (0..symbols.frame_count()).into_par_iter().map(FrameId::at);
        frames.map(|frame| self.contains(symbols, frame, &clues)).collect()
    }

    pub fn contains(&self, symbols: &Symbols, frame: FrameId, Clues { go, cxx }: &Clues) -> bool {
        let compile =
            |lines: &Vec<String>| Rules::parse(lines.iter().map(String::as_str)).unwrap_or_default();
        let [hide, keep] = self.rules.get_or_init(|| [&self.extra_hide, &self.keep].map(compile));
        let info = symbols.frame(frame);
        let is_known = || BUILT_IN.matches(symbols, frame) || cxx.contains(frame, info);
        info.kind != Kind::Pruned
            && (go.contains(info.file).unwrap_or_else(is_known) || hide.matches(symbols, frame))
            && !keep.matches(symbols, frame)
    }
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        (&self.extra_hide, &self.keep) == (&other.extra_hide, &other.keep)
    }
}

/// Whether this is one of the allocator's own functions.
pub fn is_allocator(name: &str) -> bool {
    const LIST: &str = include_str!("../../../assets/allocators.txt");
    static SET: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(entries(LIST)).unwrap_or_default());
    SET.is_match(name)
}

fn entries(asset: &str) -> impl Iterator<Item = &str> {
    asset.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Builder, FrameInfo};

    fn hides(library: &Library, name: &str, module: &str, file: &str) -> bool {
        kept(library, &[FrameInfo { module, file, ..FrameInfo::named(name) }]).is_empty()
    }

    /// The names that stay of one stack.
    fn kept<'a>(library: &Library, stack: &[FrameInfo<'a>]) -> Vec<&'a str> {
        let mut builder = Builder::default();
        let frames: Vec<_> = stack.iter().map(|&info| builder.frame(info)).collect();
        builder.stack(frames.iter().copied());
        let hidden = library.frames(builder.symbols(), builder.stacks());
        stack
            .iter()
            .zip(frames)
            .filter(|(_, frame)| !hidden[frame.index()])
            .map(|(info, _)| info.name)
            .collect()
    }

    fn in_file<'a>((name, file): (&'a str, &'a str)) -> FrameInfo<'a> {
        FrameInfo { file, ..FrameInfo::named(name) }
    }

    #[test]
    fn the_library_of_go_is_what_lies_beside_its_runtime() {
        let stack = [
            ("runtime.main", "/opt/sdk/src/runtime/proc.go"),
            ("main.main", "/home/ann/go/src/app/main.go"),
            ("database.Open", "/home/ann/go/src/database/open.go"),
            ("app/runtime.Run", "/home/ann/go/src/app/runtime/proc.go"),
            ("archive/zip.OpenReader", "/opt/sdk/src/archive/zip/reader.go"),
        ];
        let stack = stack.map(in_file);
        assert_eq!(kept(&Library::default(), &stack), ["main.main", "database.Open", "app/runtime.Run"]);
        assert_eq!(kept(&Library::default(), &stack[1..2]), ["main.main"]);
        let library = Library::extended(vec!["name ^app/".into()], vec!["name ^archive/".into()]);
        assert_eq!(kept(&library, &stack), ["main.main", "database.Open", "archive/zip.OpenReader"]);

        let trimmed = [
            ("runtime.main", "runtime/proc.go"),
            ("main.main", "app/main.go"),
            ("fmt.Sprint", "fmt/print.go"),
        ];
        assert_eq!(kept(&Library::default(), &trimmed.map(in_file)), ["main.main"]);
    }

    #[test]
    fn what_is_inlined_from_libstdcxx_is_hidden_and_the_headers_of_the_program_stay() {
        let stack = [
            ("load(int)", "stl_vector.h"),
            ("add_row", "table.h"),
            ("grow", "hashtable.h"),
            ("allocate<Row>", "allocator.h"),
            ("make_unique<Row>", "unique_ptr.h"),
            ("_M_insert_unique_node", "hashtable.h"),
            ("operator()", "std_function.h"),
            ("emplace_back<Row>", "vector.tcc"),
            ("emplace<Row>", "optional"),
            ("push_back", "/opt/gcc/include/c++/14.2.0/bits/stl_vector.h"),
            ("allocate", "allocator.h"),
            ("allocate", "new_allocator.h"),
        ];
        assert_eq!(
            kept(&Library::default(), &stack.map(in_file)),
            ["load(int)", "add_row", "grow", "allocate<Row>"]
        );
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
            ("checksum(int const&)", "app", "/usr/include/c++/12/bits/stl_iterator.h", false),
            ("std::vector<int>::size() const", "app", "/usr/include/c++/12/bits/stl_vector.h", true),
            ("boost::hash_value(int)", "app", "/usr/include/boost/hash.hpp", true),
            ("runtime.mallocgc", "", "", true),
            ("net/http.(*conn).serve", "", "", true),
            ("slices.pdqsortOrdered[go.shape.int]", "", "", true),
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
    fn a_line_that_was_inlined_from_a_library_is_still_its_hosts() {
        let line = |file| FrameInfo { module: "app", ..in_file(("maps", file)) };
        let stack = ["/srv/a.cpp", "/usr/include/c++/12/bits/stl_tree.h"].map(line);
        assert_eq!(kept(&Library::default(), &stack), ["maps", "maps"]);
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
