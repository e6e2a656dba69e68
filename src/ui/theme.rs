//! Colours, for what the terminal can show.

use ratatui::style::{Color, Style};

use crate::analysis::HUES;
use crate::app::Colour;
use crate::report::palette::FILLS;

/// How many colours the terminal has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    Ansi16,
    Ansi256,
    TrueColour,
}

/// The terminal's own background, which is never painted over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// Mid-tones, which can be read on either.
    Unknown,
    Dark,
    Light,
}

/// For each hue, and last for none: [`FILLS`] among 256 colours.
const FILLS_256: [[u8; 2]; HUES + 1] =
    [[214, 180], [39, 110], [77, 108], [203, 174], [141, 146], [220, 144], [44, 109], [212, 182], [253, 247]];
/// Among 16 colours, a hue is vivid in its bright form. There are only six.
const HUES_16: [u8; HUES] = [3, 6, 2, 1, 5, 4, 6, 5];
/// Vivid and muted text among 256 colours, for each [`Background`].
const INKS: [[[u8; 2]; HUES]; 3] = [
    [[166, 137], [32, 67], [34, 65], [167, 131], [134, 103], [136, 101], [37, 66], [169, 132]],
    [[214, 180], [39, 110], [77, 108], [203, 174], [141, 146], [220, 144], [44, 109], [212, 182]],
    [[166, 94], [26, 24], [28, 65], [160, 95], [92, 60], [100, 58], [30, 66], [162, 96]],
];

#[derive(Clone, Debug)]
pub struct Theme {
    pub depth: Depth,
    /// The locale is not UTF-8.
    pub is_ascii: bool,
    background: Background,
    pub dim: Style,
    pub strong: Style,
    pub accent: Style,
    pub warning: Style,
    /// Reverse video, which shows in every colour mode.
    pub cursor: Style,
    pub found: Style,
    /// Orange and blue, which all common kinds of colour blindness tell apart.
    pub grew: Style,
    pub shrank: Style,
    /// The part of a number's cells that stands for its share.
    pub share: Style,
    hot: Style,
    warm: Style,
}

impl Theme {
    pub fn new(depth: Depth, background: Background, is_ascii: bool) -> Theme {
        // Text keeps to the 256 colours even where there are more, which halves the bytes that a row takes.
        let ink = |among_256: [u8; 3], among_16: [u8; 3]| match depth {
            Depth::None => Style::new(),
            Depth::Ansi16 => Style::new().fg(Color::Indexed(among_16[background as usize])),
            _ => Style::new().fg(Color::Indexed(among_256[background as usize])),
        };
        Theme {
            depth,
            is_ascii,
            background,
            dim: if depth < Depth::Ansi256 { Style::new().dim() } else { ink([244, 245, 242], [0; 3]) },
            strong: Style::new().bold(),
            accent: ink([32, 75, 25], [6, 14, 4]).bold(),
            warning: ink([172, 221, 130], [3, 11, 1]),
            cursor: Style::new().reversed(),
            found: ink([170, 213, 127], [5, 13, 5]).bold().underlined(),
            grew: ink([166, 215, 166], [3, 11, 3]),
            shrank: ink([32, 75, 26], [6, 14, 4]),
            share: match (depth, background) {
                (Depth::None | Depth::Ansi16, _) => Style::new().underlined(),
                (_, Background::Dark) => Style::new().bg(Color::Indexed(238)),
                (_, Background::Light) => Style::new().bg(Color::Indexed(252)),
                (_, Background::Unknown) => Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(241)),
            },
            hot: ink([167, 203, 160], [1, 9, 1]),
            warm: ink([172, 215, 172], [3, 3, 3]),
        }
    }

    /// The style of a bar for this share of the whole.
    pub fn heat(&self, share: f64) -> Style {
        match share.abs() {
            0.25.. => self.hot,
            0.05.. => self.warm,
            _ => self.dim,
        }
    }

    pub fn change(&self, change: Option<i64>) -> Style {
        match change.unwrap_or(0) {
            0 => self.dim,
            1.. => self.grew,
            _ => self.shrank,
        }
    }

    fn colour(&self, ((red, green, blue), among_256, among_16): ((u8, u8, u8), u8, u8)) -> Color {
        match self.depth {
            Depth::None => Color::Reset,
            Depth::Ansi16 => Color::Indexed(among_16),
            Depth::Ansi256 => Color::Indexed(among_256),
            Depth::TrueColour => Color::Rgb(red, green, blue),
        }
    }

    /// The colour of a box or a band.
    pub fn fill(&self, (hue, is_vivid): Colour) -> Color {
        let (row, column) = (hue.unwrap_or(HUES), usize::from(!is_vivid));
        let among_16 = HUES_16.get(row).map_or(7, |&colour| colour) + 8 * u8::from(is_vivid);
        self.colour((FILLS[row][column], FILLS_256[row][column], among_16))
    }

    /// The style of a name. The user's own code is bold too, which is all that is left without colour.
    pub fn ink(&self, (hue, is_vivid): Colour) -> Style {
        let weight = if is_vivid { self.strong } else { Style::new() };
        match (hue, self.depth) {
            (None, _) | (_, Depth::None) => weight,
            (Some(hue), Depth::Ansi16) => weight.fg(Color::Indexed(HUES_16[hue])),
            (Some(hue), _) => {
                weight.fg(Color::Indexed(INKS[self.background as usize][hue][usize::from(!is_vivid)]))
            }
        }
    }

    /// For what is no one function: from lighter to darker.
    pub fn grey(&self, step: usize) -> Color {
        self.colour([((160, 164, 172), 247, 7), ((104, 108, 118), 242, 8), ((84, 110, 140), 60, 4)][step % 3])
    }

    /// The fill of a frame that changed by this share of its larger side.
    pub fn change_fill(&self, share: f64) -> Color {
        self.colour(match share {
            0.3.. => ((240, 146, 52), 208, 3),
            0.03.. => ((242, 204, 160), 223, 11),
            ..=-0.3 => ((80, 156, 230), 75, 6),
            ..=-0.03 => ((176, 208, 240), 153, 14),
            _ => ((176, 176, 180), 249, 7),
        })
    }

    /// The fill of a frame whose change is only noise.
    pub fn noise_fill(&self) -> Color {
        self.colour(((122, 124, 130), 244, 8))
    }

    /// The fill of a frame that a search found.
    pub fn found_fill(&self) -> Color {
        self.colour(((244, 130, 240), 213, 13))
    }

    /// Black text on a fill; without colour, plain text.
    pub fn on(&self, fill: Color) -> Style {
        let black = Color::Indexed(if self.depth == Depth::Ansi16 { 0 } else { 16 });
        if self.has_colour() { Style::new().fg(black).bg(fill) } else { Style::new() }
    }

    pub fn has_colour(&self) -> bool {
        self.depth != Depth::None
    }
}
