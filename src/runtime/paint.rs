//! Turns one frame into the next in few bytes.
//!
//! ratatui's own back end repaints every row when a list scrolls, and spells each style out in full. Over SSH that is
//! several kilobytes for one key, where scrolling the terminal's own rows takes a tenth.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::ops::Range;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use crate::text::width::width;

/// A scroll must spare at least this many cells to be worth its own bytes.
const WORTH_SCROLLING: isize = 30;
const MAX_SCROLL: usize = 3;
/// The fingerprint of an empty cell.
const BLANK: u64 = 0;
const MODIFIERS: [(Modifier, &str); 4] =
    [(Modifier::BOLD, "1"), (Modifier::DIM, "2"), (Modifier::UNDERLINED, "4"), (Modifier::REVERSED, "7")];

type Ink = (Color, Color, Modifier);
const PLAIN: Ink = (Color::Reset, Color::Reset, Modifier::empty());

/// Knows what the terminal shows.
#[derive(Debug, Default)]
pub struct Painter {
    /// A fingerprint of each cell, by row.
    shown: Vec<Vec<u64>>,
}

/// Escape sequences, with the state that they leave the terminal in.
struct Output {
    text: String,
    cursor: Option<(usize, usize)>,
    ink: Ink,
}

impl Painter {
    /// The screen has been used by something else.
    pub fn forget(&mut self) {
        self.shown.clear();
    }

    /// What to write to make the terminal show `frame`: nothing, if it already does.
    pub fn paint(&mut self, frame: &Buffer) -> String {
        let columns = usize::from(frame.area.width).max(1);
        let next: Vec<Vec<u64>> = frame.content.chunks(columns).map(fingerprints).collect();
        let mut out = Output { text: String::new(), cursor: None, ink: PLAIN };
        if (self.shown.len(), self.shown.first().map(Vec::len)) != (next.len(), next.first().map(Vec::len)) {
            out.text.push_str("\x1b[m\x1b[2J");
            self.shown = vec![vec![BLANK; columns]; next.len()];
        } else if let Some((rows, step)) = self.best_scroll(&next) {
            self.scroll(&mut out, rows, step);
        }
        let rows = frame.content.chunks(columns).enumerate();
        for (y, cells) in rows.filter(|&(y, _)| self.shown[y] != next[y]) {
            out.row(y, cells, &self.shown[y], &next[y]);
        }
        out.set_ink(PLAIN);
        self.shown = next;
        out.text
    }

    /// The rows to scroll, and by how many: upwards if positive.
    fn best_scroll(&self, next: &[Vec<u64>]) -> Option<(Range<usize>, isize)> {
        let costs: Vec<_> = self.shown.iter().zip(next).map(|(shown, next)| differing(shown, next)).collect();
        let steps = (1..=MAX_SCROLL as isize).flat_map(|step| [step, -step]);
        let scrolls = steps.filter_map(|step| {
            let (gain, moved) = self.best_run(next, &costs, step)?;
            let count = step.unsigned_abs();
            // The rows that the others come from are left empty, and must be drawn whole.
            let emptied =
                if step > 0 { moved.end..moved.end + count } else { moved.start - count..moved.start };
            let used = |y: usize| next[y].iter().filter(|&&print| print != BLANK).count() as isize;
            let loss: isize = emptied.clone().map(|y| used(y) - costs[y]).sum();
            Some((gain - loss, moved.start.min(emptied.start)..moved.end.max(emptied.end), step))
        });
        let best = scrolls.filter(|&(gain, ..)| gain > WORTH_SCROLLING).max_by_key(|&(gain, ..)| gain);
        best.map(|(_, rows, step)| (rows, step))
    }

    /// The run of rows that spares most cells if each is taken from `step` rows below, and how many it spares.
    fn best_run(&self, next: &[Vec<u64>], costs: &[isize], step: isize) -> Option<(isize, Range<usize>)> {
        let mut best = (0, 0..0);
        let mut start = 0;
        let mut gain = 0;
        for y in 0..next.len() {
            let source = y.checked_add_signed(step).and_then(|source| self.shown.get(source));
            gain = source.map_or(-1, |source| gain + costs[y] - differing(source, &next[y]));
            if gain <= 0 {
                start = y + 1;
                gain = 0;
            } else if gain > best.0 {
                best = (gain, start..y + 1);
            }
        }
        Some(best).filter(|(gain, _)| *gain > 0)
    }

    /// Uses line feed and reverse index within a margin, which every terminal has.
    fn scroll(&mut self, out: &mut Output, rows: Range<usize>, step: isize) {
        let count = step.unsigned_abs();
        let region = &mut self.shown[rows.clone()];
        let (edge, command) = if step > 0 { (rows.end, "\n") } else { (rows.start + 1, "\x1bM") };
        let commands = command.repeat(count);
        let _ = write!(out.text, "\x1b[{};{}r\x1b[{edge}H{commands}\x1b[r", rows.start + 1, rows.end);
        let length = region.len();
        let emptied = if step > 0 { 0..count } else { length - count..length };
        region[emptied].iter_mut().for_each(|row| row.fill(BLANK));
        region.rotate_left(if step > 0 { count } else { length - count });
    }
}

impl Output {
    fn row(&mut self, y: usize, cells: &[Cell], shown: &[u64], next: &[u64]) {
        let used = next.iter().rposition(|&print| print != BLANK).map_or(0, |last| last + 1);
        let mut x = 0;
        while x < used {
            let cell = &cells[x];
            let cells_wide = cell_width(&cells[x]);
            let covered = x..(x + cells_wide).min(next.len());
            if shown[covered.clone()] != next[covered] {
                self.go_to(x, y, cells, next);
                if next[x] != BLANK || !shows_nothing(self.ink) {
                    self.set_ink(ink(cell));
                }
                self.text.push_str(cell.symbol());
                // Terminals disagree about wide characters, and about where the cursor is after the last column.
                let is_simple = cells_wide == 1 && cell.symbol().chars().nth(1).is_none();
                self.cursor = (is_simple && x + 1 < cells.len()).then_some((x + 1, y));
            }
            x += cells_wide;
        }
        if let Some(stale) = shown[used..].iter().position(|&print| print != BLANK) {
            self.go_to(used + stale, y, cells, next);
            if !shows_nothing(self.ink) {
                self.set_ink(PLAIN);
            }
            self.text.push_str("\x1b[K");
        }
    }

    fn go_to(&mut self, x: usize, y: usize, cells: &[Cell], next: &[u64]) {
        let is_as_cheap = |at: usize| {
            cells[at].symbol().len() == 1
                && if next[at] == BLANK { shows_nothing(self.ink) } else { ink(&cells[at]) == self.ink }
        };
        let _ = match self.cursor.filter(|&(from, row)| row == y && from <= x) {
            Some((from, _)) if x - from <= 3 && (from..x).all(is_as_cheap) => {
                cells[from..x].iter().try_for_each(|cell| self.text.write_str(cell.symbol()))
            }
            Some((from, _)) => write!(self.text, "\x1b[{}C", x - from),
            None => write!(self.text, "\x1b[{};{}H", y + 1, x + 1),
        };
        self.cursor = Some((x, y));
    }

    fn set_ink(&mut self, wanted: Ink) {
        if wanted == self.ink {
            return;
        }
        let is_reset = wanted == PLAIN || !wanted.2.contains(self.ink.2);
        let known = if is_reset { PLAIN } else { self.ink };
        let mut codes: Vec<String> = Vec::from_iter(is_reset.then(String::new));
        let added = MODIFIERS.iter().filter(|(modifier, _)| (wanted.2 - known.2).contains(*modifier));
        codes.extend(added.map(|&(_, code)| code.to_owned()));
        codes.extend((wanted.0 != known.0).then(|| colour_code(wanted.0, 30)));
        codes.extend((wanted.1 != known.1).then(|| colour_code(wanted.1, 40)));
        let _ = write!(self.text, "\x1b[{}m", codes.join(";"));
        self.ink = wanted;
    }
}

fn differing(shown: &[u64], next: &[u64]) -> isize {
    shown.iter().zip(next).filter(|(shown, next)| shown != next).count() as isize
}

fn colour_code(colour: Color, base: u8) -> String {
    match colour {
        Color::Indexed(index @ ..8) => (base + index).to_string(),
        Color::Indexed(index @ ..16) => (base + 52 + index).to_string(),
        Color::Indexed(index) => format!("{};5;{index}", base + 8),
        Color::Rgb(red, green, blue) => format!("{};2;{red};{green};{blue}", base + 8),
        _ => (base + 9).to_string(),
    }
}

fn ink(cell: &Cell) -> Ink {
    (cell.fg, cell.bg, cell.modifier)
}

/// Whether a space in this ink looks like an empty cell.
fn shows_nothing((_, background, modifiers): Ink) -> bool {
    background == Color::Reset && !modifiers.intersects(Modifier::REVERSED | Modifier::UNDERLINED)
}

fn cell_width(cell: &Cell) -> usize {
    if cell.symbol().len() == 1 { 1 } else { width(cell.symbol()).max(1) }
}

/// The cells that a wide character covers have its fingerprint plus one, so that a change to either half is seen.
fn fingerprints(row: &[Cell]) -> Vec<u64> {
    let hasher = foldhash::fast::FixedState::default();
    let mut prints = Vec::with_capacity(row.len() + 1);
    while let Some(cell) = row.get(prints.len()) {
        if cell.symbol() == " " && shows_nothing(ink(cell)) {
            prints.push(BLANK);
        } else {
            let print = hasher.hash_one((cell.symbol(), ink(cell))) | 1 << 63;
            prints.extend((0..cell_width(cell) as u64).map(|part| print ^ part));
        }
    }
    prints.truncate(row.len());
    prints
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ratatui::layout::Rect;
    use ratatui::style::Style;

    use super::*;

    const WORDS: [&str; 6] = ["main", "日本語", "  ", "│├▾", "a much longer name", ""];
    const STYLES: [Style; 5] = [
        Style::new(),
        Style::new().reversed(),
        Style::new().fg(Color::Indexed(3)).bold(),
        Style::new().fg(Color::Indexed(244)).underlined(),
        Style::new().bg(Color::Rgb(1, 2, 3)),
    ];

    fn frame(rows: &[Vec<(usize, usize)>]) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, 40, 10));
        for (y, words) in (0..10).zip(rows) {
            words.iter().fold(0, |x, &(word, style)| {
                if x < 40 { buffer.set_stringn(x, y, WORDS[word], 40, STYLES[style]).0 } else { x }
            });
        }
        buffer
    }

    #[test]
    fn no_scroll_empties_more_than_it_spares() {
        let long = vec![(4, 0), (4, 0), (0, 0)];
        let styled = vec![(4, 1), (4, 1), (0, 1)];
        let mut painter = Painter::default();
        painter.paint(&frame(&[styled, long.clone()]));
        // Scrolling up would give the first row its text, and take it from the second.
        assert!(!painter.paint(&frame(&[long.clone(), long])).contains("\x1b[r"));
    }

    proptest! {
        /// A terminal emulator is the judge: painting frame after frame must end as painting the last one alone.
        #[test]
        fn updates_and_scrolls_leave_the_right_screen(
            rows in prop::collection::vec(prop::collection::vec((0..6usize, 0..5usize), 0..8), 20),
            tops in prop::collection::vec(0..10usize, 1..6),
        ) {
            let mut painter = Painter::default();
            let mut terminal = vt100::Parser::new(10.try_into().unwrap(), 40.try_into().unwrap(), 0);
            for top in tops {
                let frame = frame(&rows[top..]);
                terminal.process(painter.paint(&frame).as_bytes());
                for (x, y) in (0..10).flat_map(|y| (0..40).map(move |x| (x, y))) {
                    let wanted = &frame[(x, y)];
                    let shown = terminal.screen().cell(y, x).unwrap();
                    prop_assert_eq!(shown.contents().trim(), wanted.symbol().trim());
                    if !shown.is_wide_continuation() {
                        prop_assert_eq!(shown.inverse(), wanted.modifier.contains(Modifier::REVERSED));
                        prop_assert_eq!(shown.bgcolor() == vt100::Color::Rgb(1, 2, 3), wanted.bg != Color::Reset);
                        prop_assert!(wanted.symbol() == " " || (shown.fgcolor() == vt100::Color::Idx(3)) == wanted.modifier.contains(Modifier::BOLD));
                    }
                }
                prop_assert_eq!(painter.paint(&frame), "");
            }
        }
    }
}
