use super::*;
use crate::analysis::testing::frame_info;

fn function(symbols: &mut Symbols, info: FrameInfo) -> usize {
    let frame = symbols.intern(info);
    symbols.function_of(frame).index()
}

/// A table of frames written as `name@module/file:line`, and the function of each.
fn table(frames: &[&str]) -> (Symbols, Vec<usize>) {
    let mut symbols = Symbols::default();
    let functions = frames.iter().map(|text| function(&mut symbols, frame_info(text))).collect();
    (symbols, functions)
}

#[test]
fn a_function_is_its_name_its_module_and_its_defining_file() {
    let cases: [(&[&str], &[usize]); 7] = [
        (&["_Z4walki@a.so/w.c:3", "walk(int)@a.so/w.c:9"], &[0, 0]),
        (&["f@a.so", "f@b.so", "f@a.so", "f@b.so"], &[0, 1, 0, 1]),
        (&["load/db.py:1", "load/cache.py:1", "load/db.py:7", "load/cache.py:2"], &[0, 1, 0, 1]),
        // A header's lines are inlined into the function, whichever comes first.
        (&["f@a/vec.h:5", "f@a/f.c:1", "f@a/vec.h:6", "f@a/g.c:1"], &[0, 0, 0, 1]),
        // Some addresses of native code have no line, and some frames no module.
        (&["f@a", "f/f.c:1", "f@a/f.c:2"], &[0, 0, 0]),
        // A built-in of a script's runtime has no file at all.
        (&["parse", "parse/app.js:4"], &[0, 1]),
        (&["(lost)", "(lost)"], &[0, 1]),
    ];
    for (frames, functions) in cases {
        assert_eq!(table(frames).1, functions, "{frames:?}");
    }
}

#[test]
fn only_the_file_of_an_inlined_frame_or_of_a_definition_splits_a_name() {
    let mut symbols = Symbols::default();
    let of_line = |text| FrameInfo { file_role: FileRole::OfLine, ..frame_info(text) };
    let inlined = |text| FrameInfo { inlined: true, ..frame_info(text) };
    let frames = [of_line("f/a.c:1"), of_line("f/b.c:1"), inlined("size/list.h:1"), inlined("size/map.h:1")];
    assert_eq!(frames.map(|info| function(&mut symbols, info)), [0, 0, 1, 2]);
}

#[test]
fn unknown_code_is_one_function_for_each_module() {
    let mut symbols = Symbols::default();
    let unknown = |module| FrameInfo { module, ..FrameInfo::of_kind("[unknown]", Kind::Unknown) };
    assert_eq!(
        ["a.so", "b.so", "a.so", ""].map(|module| function(&mut symbols, unknown(module))),
        [0, 1, 0, 2]
    );
}

#[test]
fn namesakes_match_between_builds_in_different_folders() {
    let cases: [(&[&str], &[&str], &[usize]); 6] = [
        (&["f@app-new/f.c:1"], &["f@app-old/moved.c:1"], &[0]),
        (&["load/new/db.py:1", "load/new/cache.py:1"], &["load/old/cache.py:1", "load/old/db.py:1"], &[1, 0]),
        (&["f/n/a/util.py:1", "f/n/b/util.py:1"], &["f/o/b/util.py:1", "f/o/a/util.py:1"], &[1, 0]),
        (&["f@lib.so", "f@app-new"], &["f@app-old", "f@lib.so"], &[1, 0]),
        // What is left over is the same function only if its file allows that.
        (&["f/db.py:1", "f/store.py:1"], &["f/cache.py:1", "f/db.py:1"], &[2, 0]),
        (&["(lost)"], &["(lost)"], &[1]),
    ];
    for (ours, theirs, matches) in cases {
        let found = table(ours).0.import(&table(theirs).0);
        assert_eq!(Vec::from_iter(found.into_iter().map(FunctionId::index)), matches, "{ours:?}");
    }
}

#[test]
fn a_qualifier_is_the_least_that_tells_namesakes_apart() {
    let (symbols, _) = table(&["main", "f@a.so", "f@b.so", "g/x/db.py:1", "g/y/db.py:1", "g/y/cache.py:1"]);
    let qualifiers = Vec::from_iter(symbols.functions().map(|id| symbols.qualifier(id).unwrap_or("-")));
    assert_eq!(qualifiers, ["-", "a.so", "b.so", "x/db.py", "y/db.py", "cache.py"]);
}
