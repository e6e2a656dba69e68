//! Frames as Valgrind spells them, `0xADDRESS: NAME (LOCATION)`, in massif, ms_print and DHAT files alike.

use foldhash::HashMap;

use super::known;
use crate::formats::shared::grammar::{location, location_without_column};
use crate::model::{Builder, FrameId, FrameInfo, Kind};
use crate::text::decimal;

/// A frame, with the address that tells which frames were inlined into which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label {
    frame: FrameId,
    /// `None` for a pruned row.
    address: Option<u64>,
}

impl Label {
    /// Reads a frame or a pruned row.
    pub fn parse(builder: &mut Builder, text: &str) -> Option<Label> {
        if is_pruned(text) {
            return Some(Label { frame: builder.frame(FrameInfo::PRUNED), address: None });
        }
        let (address, info) = addressed_frame(text)?;
        Some(Label { frame: builder.frame(info), address: Some(address) })
    }

    /// A frame that is only a name.
    pub fn named(builder: &mut Builder, name: &str) -> Label {
        Label { frame: builder.frame(FrameInfo::named(name)), address: None }
    }
}

/// Whether this is `in 3 places, all below massif's threshold (1.00%)` or the like.
pub fn is_pruned(text: &str) -> bool {
    text.starts_with("in ") && text.contains("below")
}

/// The length of the label that starts `text`, if its end can be seen: a location, a threshold or a bare `???`.
pub fn length(text: &str) -> Option<usize> {
    let mut words = text.split_inclusive(|c: char| c.is_ascii_whitespace()).enumerate().peekable();
    let mut start = 0;
    let mut in_object = false;
    while let Some((position, spaced)) = words.next() {
        let word = spaced.trim_ascii_end();
        let ends_label = |inner: &str| inner.ends_with('%') || location(inner).is_some();
        let has_location = words.peek().is_some_and(|(_, next)| next.starts_with('('));
        let is_last = match word.strip_suffix(')') {
            Some(inner) => in_object || inner.strip_prefix('(').is_some_and(ends_label),
            None => position == 1 && word == "???" && !has_location,
        };
        if is_last {
            return Some(start + word.len());
        }
        in_object |= word == "(in";
        start += spaced.len();
    }
    None
}

fn addressed_frame(text: &str) -> Option<(u64, FrameInfo<'_>)> {
    let (spelling, rest) = text.split_once(':')?;
    let address = decimal::address(spelling)?;
    let rest = rest.trim_ascii_end();
    let info = located(rest).unwrap_or(FrameInfo::named(rest));
    let name = info.name.trim_ascii();
    let (name, kind) = if name == "???" { (spelling, Kind::Unknown) } else { (name, info.kind) };
    Some((address, FrameInfo { name, kind, ..info }))
}

/// Takes off a last `(in OBJECT)`, `(FILE:LINE)` or, as the Rust crate writes it, `(FILE:LINE:COLUMN)`.
fn located(text: &str) -> Option<FrameInfo<'_>> {
    let inner = text.strip_suffix(')')?;
    // A path may hold parentheses of its own, as in `Program Files (x86)`.
    let mut unmatched = 1usize;
    let open = inner.rfind(|c| {
        unmatched = unmatched + usize::from(c == ')') - usize::from(c == '(');
        unmatched == 0
    })?;
    let (name, place) = inner.split_at_checked(open)?;
    let named = FrameInfo::named(name.strip_suffix(' ')?);
    let place = place.strip_prefix('(')?;
    if let Some(object) = place.strip_prefix("in ") {
        return Some(FrameInfo { module: known(object), ..named });
    }
    let (file, line) = location_without_column(place)?;
    Some(FrameInfo { file: known(file), line, ..named })
}

/// Marks inlined frames, which repeat the address of their caller.
#[derive(Debug, Default)]
pub struct Inlining {
    /// The innermost frame at the current address. Meeting it again is recursion, not inlining.
    innermost: Option<Label>,
    inlined: HashMap<FrameId, FrameId>,
}

impl Inlining {
    /// The frame of `label`. A stack's labels must come innermost first.
    #[inline]
    pub fn frame(&mut self, builder: &mut Builder, label: Label, caller: Option<Label>) -> FrameId {
        let innermost = self.innermost.take().unwrap_or(label);
        let holds_it = |caller: Label| caller.address == label.address && caller != innermost;
        if label.address.is_none() || !caller.is_some_and(holds_it) {
            return label.frame;
        }
        self.innermost = Some(innermost);
        *self.inlined.entry(label.frame).or_insert_with(|| {
            let FrameInfo { name, module, file, line, kind, .. } = builder.symbols().frame(label.frame);
            let [name, module, file] = [name, module, file].map(str::to_owned);
            builder.frame(FrameInfo {
                module: &module,
                file: &file,
                line,
                inlined: true,
                ..FrameInfo::of_kind(&name, kind)
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_last_parenthesis_in_the_shape_of_a_place_is_taken_off() {
        let in_file = |name, file, line| FrameInfo { file, line, ..FrameInfo::named(name) };
        let lambda = "a::{lambda(int)#1}::operator()(int)";
        let cases = [
            ("(below main) (libc-start.c:226)", in_file("(below main)", "libc-start.c", 226)),
            (&format!("{lambda} (a.cc:3)"), in_file(lambda, "a.cc", 3)),
            (r"app::run (C:\Code (x86)\main.rs:7:15)", in_file("app::run", r"C:\Code (x86)\main.rs", 7)),
            ("f (in /opt/My App/a.so)", FrameInfo { module: "/opt/My App/a.so", ..FrameInfo::named("f") }),
            ("f (in ???)", FrameInfo::named("f")),
            ("f (???:0:0)", FrameInfo::named("f")),
            ("call(void (*)(int))", FrameInfo::named("call(void (*)(int))")),
            ("main::{lambda(int)", FrameInfo::named("main::{lambda(int)")),
            ("??? (in a.so)", FrameInfo { module: "a.so", ..FrameInfo::of_kind("0x4A", Kind::Unknown) }),
        ];
        for (text, wanted) in cases {
            assert_eq!(addressed_frame(&format!("0x4A: {text}")), Some((0x4a, wanted)));
        }
    }

    #[test]
    fn a_label_ends_before_the_prose_that_follows_it() {
        for label in
            ["0x1: f(int) (a.c:1)", "0x1: ???", "0x1: ??? (in /a b.so)", "in 2 places, below it (1.00%)"]
        {
            assert_eq!(length(&format!("{label} Is it main (b.c:2)")), Some(label.len()));
        }
        assert_eq!(length("0x1: f(int) (a."), None);
    }

    #[test]
    fn recursion_is_not_inlining() {
        let mut builder = Builder::default();
        let mut inlining = Inlining::default();
        let labels = ["0x1: f", "0x1: f", "0x2: step", "0x2: walk", "0x2: step", "0x2: walk", "0x3: main"]
            .map(|text| Label::parse(&mut builder, text).unwrap());
        let inlined = std::array::from_fn(|at| {
            let frame = inlining.frame(&mut builder, labels[at], labels.get(at + 1).copied());
            builder.symbols().frame(frame).inlined
        });
        assert_eq!(inlined, [false, false, true, false, true, false, false]);
    }
}
