//! One row of the call graph.
//!
//! ```text
//!     825 Thread_15758523   DispatchQueue_1: com.apple.main-thread  (serial)
//!     + 825 main  (in app) + 41,60  [0x10384b549,0x10384b55c]  main.c:12
//!     + ! 3 ???  (in libm.dylib)  load address 0x7fff69c1d000 + 0x5958  [0x7fff69c22958]
//! ```

use nom::bytes::complete::take_while;
use nom::character::complete::{char, digit1};
use nom::combinator::rest;

use crate::formats::shared::grammar::matched;
use crate::model::{Builder, FileRole, FrameId, FrameInfo, Kind};
use crate::text::decimal;
use crate::text::demangle::remangled;

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    /// The column of the count, which gives the depth.
    pub indent: usize,
    /// Samples here and below; `None` if that overflows.
    pub count: Option<i64>,
    pub label: &'a str,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let guides = take_while(|c: char| matches!(c, ' ' | '+' | '!' | ':' | '|'));
        let (guides, digits, _, label) = matched((guides, digit1, char(' '), rest), line)?;
        Some(Row { indent: guides.len(), count: decimal::whole(digits.as_bytes()), label: label.trim() })
    }

    pub fn is_thread(&self) -> bool {
        let id = self.label.strip_prefix("Thread_").unwrap_or_default();
        id.starts_with(|first: char| first.is_ascii_hexdigit() || first == '<') && !self.has_module()
    }

    pub fn has_module(&self) -> bool {
        self.label.contains(" (in ")
    }

    pub fn frame(&self, builder: &mut Builder) -> FrameId {
        let (rest, addresses) = self.label.rsplit_once(" [0x").unwrap_or((self.label, ""));
        let (addresses, location) = addresses.split_once(']').unwrap_or_default();
        let (file, line) = location.trim().rsplit_once(':').unwrap_or_default();
        // Swift has `(in _0123ABCD)` inside names, and modules may have parentheses, but offsets have none.
        let (symbol, module) = rest.rsplit_once("  (in ").or(rest.rsplit_once(" (in ")).unwrap_or((rest, ""));
        let module = module.rsplit_once(')').map_or(module, |(module, _)| module);
        let (name, kind) = match (symbol.trim_end(), addresses.split(',').next()) {
            ("???", Some(first)) if !first.is_empty() => (format!("0x{first}").into(), Kind::Unknown),
            ("???", _) => ("???".into(), Kind::Unknown),
            (symbol, _) => (remangled(symbol.split(" (.llvm.").next().unwrap_or(symbol)), Kind::Real),
        };
        let module = if module == "<unknown binary>" { "" } else { module };
        let line = line.parse().unwrap_or(0);
        builder.frame(FrameInfo {
            module,
            file,
            line,
            file_role: FileRole::OfLine,
            ..FrameInfo::of_kind(&name, kind)
        })
    }
}

#[test]
fn a_label_has_a_symbol_or_an_address_and_may_have_a_module_and_a_location() {
    let named = |name, module| FrameInfo { module, ..FrameInfo::named(name) };
    let unknown = |module| FrameInfo { module, ..FrameInfo::of_kind("0x7f58", Kind::Unknown) };
    let draw = FrameInfo { file: "View.m", line: 12, ..named("-[View draw:]", "My App (Beta)") };
    let half_demangled = "_$LT$app..Job$u20$as$u20$Run$GT$::go::h0123456789abcdef (.llvm.77)";
    for (label, expected) in [
        ("-[View draw:]  (in My App (Beta)) + 7,44,...  [0x1a,0x1f,...]  View.m:12", draw),
        ("(f in _AB)(in _C)  (in app) + 1  [0x1]", named("(f in _AB)(in _C)", "app")),
        ("start", named("start", "")),
        ("???  (in libm)  load address 0x7f00 + 0x58  [0x7f58]", unknown("libm")),
        ("???  (in <unknown binary>)  [0x7f58]", unknown("")),
        (half_demangled, named("<app::Job as Run>::go", "")),
    ] {
        let mut builder = Builder::default();
        let frame = Row::parse(&format!("    + ! 3 {label}")).unwrap().frame(&mut builder);
        assert_eq!(builder.symbols().frame(frame), expected);
    }
}
