//! What each view looks like, at both sizes. Look at a changed snapshot in a real terminal before accepting it.

use ratatui::style::{Color, Modifier};

use super::*;

const VIEWS: [(&str, &str); 5] = [
    ("tree", "1"),
    ("icicle", "2"),
    ("functions", "3"),
    ("callers", "/sweep Enter 4"),
    ("timeline", "Tab 5"),
];

#[test]
fn each_view() {
    for size in [(80, 24), (160, 45)] {
        for (name, keys) in VIEWS {
            let screen = User::opens_at(size, [CPU, HEAP]).presses(keys).screen();
            insta::assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), screen);
        }
    }
}

#[test]
fn each_first_screen_and_overlay() {
    for (name, origin, keys) in [
        ("heap", HEAP, ""),
        ("what_grew", HEAP, "] ] ] ] ] ] ] ] D"),
        ("search", CPU, "/gau"),
        ("call_graph", fixture("callgrind/instr-jumps-cycles.out"), ""),
        ("flat_table", fixture("vtune/constructed-hotspots.txt"), ""),
        ("one_line", fixture("calltree/constructed-one-line.txt"), ""),
        ("activity", fixture("perf-script/dwarf.txt"), "5 l l v l l l l l l l l l l l l Enter"),
        ("chart_of_spans", fixture("chrome-trace/clang-headers.json.gz"), "6 ]"),
        ("chart_of_samples", fixture("jfr/till.jfr.gz"), "6"),
        ("allocation_sites", fixture("memprof/stock.raw.yaml"), ""),
    ] {
        insta::assert_snapshot!(name, User::opens([origin]).presses(keys).screen());
    }
}

#[test]
fn the_cursor_shows_and_neighbours_differ_in_every_colour_mode() {
    for depth in [Depth::None, Depth::Ansi16, Depth::Ansi256, Depth::TrueColour] {
        for (_, keys) in VIEWS {
            let theme = Theme::new(depth, Background::Light, true);
            let buffer = draw(&User::opens([CPU, HEAP]).presses(keys).app, &theme);
            assert!(buffer.content[80..].iter().any(|cell| cell.modifier.contains(Modifier::REVERSED)));
            assert!(rows(&buffer).concat().is_ascii());
            let is_plain = buffer.content.iter().all(|cell| [cell.fg, cell.bg] == [Color::Reset; 2]);
            assert_eq!(is_plain, depth == Depth::None);
        }
        let mut user = User::opens([text("t", "main;left 1\nmain;right 1\nmain 2\n")]);
        let buffer = draw(&user.presses("2 g").app, &Theme::new(depth, Background::Dark, true));
        assert_eq!(rows(&buffer)[3].match_indices('|').map(|(at, _)| at).collect_vec(), [0, 20]);
    }
}

#[test]
fn wide_characters_keep_the_columns_in_line() {
    let user = User::opens([text("t", format!("main;{} 3\nmain;x 1\n", "日本語".repeat(30)))]);
    let buffer = draw(&user.app, &Theme::new(Depth::TrueColour, Background::Dark, false));
    let cells = |row: usize| {
        let mut x = 0;
        let cells = &buffer.content[row * 80..][..80];
        while x < 80 {
            x += crate::text::width::width(cells[x].symbol());
        }
        x
    };
    assert!((0..24).all(|row| cells(row) == 80));
    assert!((2..5).all(|row| buffer[(14, row)].symbol() == "%"));
    assert_eq!([3, 4].map(|row| buffer[(77, row)].symbol()), ["3", "1"]);
}
