//! The README's picture: `cargo test --test terminal -- --ignored picture`.
//!
//! Blocks, lines and markers are drawn as shapes, and each word is fitted to its cells, so any font will do.

use std::collections::BTreeMap;

use vt100::{Cell, Color};

use crate::home::Home;
use crate::pty::Pty;

/// A cell's size, which divides into eighths.
const WIDTH: usize = 8;
const HEIGHT: usize = 16;
const MARGIN: usize = 12;
const GAP: usize = 12;
const PANEL: (usize, usize) = (80 * WIDTH + 2 * MARGIN, 24 * HEIGHT + 2 * MARGIN);
const FOREGROUND: &str = "#d8dce4";
const BACKGROUND: &str = "#16181d";
const FONT: &str =
    "font-family=\"ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace\" font-size=\"13.3\"";

#[test]
#[ignore = "writes docs/picture.svg"]
fn picture() {
    let home = Home::new();
    let mut pty = Pty::spawn(home.proftui(&["--demo", "--theme", "dark"]).env("COLORTERM", "truecolor"));
    let tree = panel(pty.wait_for("main"), 0);
    pty.press("\t").wait_for("peak").press("5").wait_for_cursor("Time");
    let timeline = panel(&pty, PANEL.0 + GAP);
    let (width, height) = (2 * PANEL.0 + GAP, PANEL.1);
    let svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         height=\"{height}\" {FONT}>\n<title>proftui: a CPU profile's call tree, and a heap's timeline</title>\n\
         {tree}{timeline}</svg>\n"
    );
    assert!(svg.len() < 100_000);
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/picture.svg"), svg).unwrap();
}

/// Path data by colour.
type Layer = BTreeMap<String, String>;

fn panel(pty: &Pty, left: usize) -> String {
    let (mut fills, mut shapes, mut words) = (Layer::new(), Layer::new(), String::new());
    for row in 0..24 {
        let (cells, mut x, y) = (Vec::from_iter(pty.row(row)), 0, usize::from(row) * HEIGHT);
        for run in cells.chunk_by(|a, b| look(a) == look(b)) {
            let ((ink, paper, is_bold, kind), width) = (look(run[0]), run.len() * WIDTH);
            if paper != BACKGROUND {
                *fills.entry(paper).or_default() += &format!("M{x} {y}h{width}v{HEIGHT}h-{width}z");
            }
            match kind {
                Kind::Blank => {}
                Kind::Shape(outline) => {
                    let path = shapes.entry(ink).or_default();
                    path.extend((x..x + width).step_by(WIDTH).map(|x| format!("M{x} {y}{outline}")));
                }
                Kind::Letter => {
                    let text: String = run.iter().map(|cell| cell.contents()).collect();
                    words += &format!(
                        "<text x=\"{x}\" y=\"{}\" textLength=\"{width}\" fill=\"{ink}\"{}>{}</text>\n",
                        y + HEIGHT * 3 / 4,
                        if is_bold { " font-weight=\"bold\"" } else { "" },
                        html_escape::encode_text(&text)
                    );
                }
            }
            x += width;
        }
    }
    let paths = |layer: Layer| -> String {
        layer.iter().map(|(colour, data)| format!("<path fill=\"{colour}\" d=\"{data}\"/>\n")).collect()
    };
    format!(
        "<rect x=\"{left}\" width=\"{}\" height=\"{}\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n\
         <g transform=\"translate({} {MARGIN})\">\n<g shape-rendering=\"crispEdges\">\n{}{}</g>\n{words}</g>\n",
        PANEL.0,
        PANEL.1,
        left + MARGIN,
        paths(fills),
        paths(shapes)
    )
}

#[derive(PartialEq)]
enum Kind {
    Blank,
    Letter,
    /// Path data, relative to the cell's top left corner.
    Shape(String),
}

/// Ink, paper, boldness and kind.
fn look(cell: &Cell) -> (String, String, bool, Kind) {
    let (front, back) = (colour(cell.fgcolor(), FOREGROUND), colour(cell.bgcolor(), BACKGROUND));
    let (ink, paper) = if cell.inverse() { (back, front) } else { (front, back) };
    let kind = match cell.contents().chars().next() {
        None | Some(' ') => Kind::Blank,
        Some(character) => outline(character).map_or(Kind::Letter, Kind::Shape),
    };
    (ink, paper, cell.bold(), kind)
}

fn outline(character: char) -> Option<String> {
    // Each rectangle returns to the cell's corner, so that several can follow each other.
    let rectangle = |x, y, width, height| format!("m{x} {y}h{width}v{height}h-{width}zm-{x} -{y}");
    let [up, down, left, right] =
        [(4, 0, 1, 9), (4, 8, 1, 8), (0, 8, 5, 1), (4, 8, 4, 1)].map(|(x, y, w, h)| rectangle(x, y, w, h));
    let eighths = |last: char| 8 - (last as usize).abs_diff(character as usize);
    Some(match character {
        '▁'..='█' => rectangle(0, HEIGHT - 2 * eighths('█'), WIDTH, 2 * eighths('█')),
        '▉'..='▏' => rectangle(0, 0, eighths('█'), HEIGHT),
        '▕' => rectangle(7, 0, 1, HEIGHT),
        '│' => up + &down,
        '─' => left + &right,
        '┌' => down + &right,
        '┐' => down + &left,
        '└' => up + &right,
        '┘' => up + &left,
        '├' => up + &down + &right,
        '┤' => up + &down + &left,
        '┬' => down + &left + &right,
        '┴' => up + &left + &right,
        '┊' => [1, 5, 9, 13].map(|y| rectangle(4, y, 1, 2)).concat(),
        '▲' => "m0 12h8l-4-8z".into(),
        '▼' => "m0 4h8l-4 8z".into(),
        '▶' => "m0 4v8l8-4z".into(),
        '▸' => "m2 5v6l5-3z".into(),
        '▾' => "m1 6h7l-3.5 5z".into(),
        '•' => "m2 8.5a2 2 0 0 0 4 0a2 2 0 0 0-4 0z".into(),
        '◆' => "m4 4l4 4l-4 4l-4-4z".into(),
        _ => return None,
    })
}

/// In xterm's palette. The themes for true colour do not use the first 16.
fn colour(colour: Color, default: &str) -> String {
    let [red, green, blue] = match colour {
        Color::Rgb(red, green, blue) => [red, green, blue],
        Color::Idx(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Idx(index @ 16..) => {
            [36, 6, 1].map(|place| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)])
        }
        _ => return default.into(),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
