//! The screen in plain ASCII, for locales that are not UTF-8. Views draw in Unicode and need not know.

use ratatui::buffer::Buffer;

use crate::text::width::width;

const STAND_INS: [(&str, &str); 18] = [
    ("│├┊▕▏", "|"),
    ("─▾▎▃▂", "-"),
    ("┤┌┐┘┬┴▸▒", "+"),
    ("└", "`"),
    ("▶›»→≥", ">"),
    ("‹«←≤", "<"),
    ("·…▁", "."),
    ("•●", "*"),
    ("◆", "P"),
    ("▲↑", "^"),
    ("▼↓", "v"),
    ("┃■█▉▊▋▇▆", "#"),
    ("▌▍▅▄", "="),
    ("▓", "%"),
    ("░", ":"),
    ("µ", "u"),
    ("≈±", "~"),
    ("Δ", "d"),
];

pub fn convert(buffer: &mut Buffer) {
    let mut covered = 0;
    for cell in &mut buffer.content {
        if covered > 0 {
            // The second cell of a wide character.
            covered -= 1;
            cell.set_symbol("?");
        } else if !cell.symbol().is_ascii() {
            covered = width(cell.symbol()).saturating_sub(1);
            let stand_in = STAND_INS.iter().find(|(symbols, _)| symbols.contains(cell.symbol()));
            cell.set_symbol(stand_in.map_or("?", |&(_, plain)| plain));
        }
    }
}

#[test]
fn an_interval_does_not_become_the_mark_of_an_unknown_cost() {
    let mut buffer = Buffer::with_lines(["900 ±25%"]);
    convert(&mut buffer);
    assert_eq!(buffer, Buffer::with_lines(["900 ~25%"]));
}
