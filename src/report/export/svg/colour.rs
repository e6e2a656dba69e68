//! The colours of bars. All are light enough for dark text.

use std::fmt;

use crate::analysis::{CostPair, Tint};
use crate::report::palette::FILLS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour([f64; 3]);

impl Colour {
    /// What is no function: the root, a module, pruned rows, or a change that is unknown.
    pub const GREY: Colour = Colour([205.0, 209.0, 214.0]);
    pub const UNCHANGED: Colour = Colour([240.0, 237.0, 231.0]);
    /// Orange and blue stay apart in every common kind of colour blindness.
    pub const GREW: Colour = Colour([241.0, 134.0, 39.0]);
    pub const SHRANK: Colour = Colour([88.0, 160.0, 222.0]);

    /// The colour that the explorer gives to this package in a profile that is opened alone.
    pub fn of_package(Tint { rank, is_own }: Tint) -> Colour {
        let (red, green, blue) = FILLS[rank.unwrap_or(FILLS.len() - 1)][usize::from(!is_own)];
        Colour([red, green, blue].map(f64::from))
    }

    /// The stronger, the larger the change is beside the node's own size.
    pub fn of_change(CostPair { new, old, verdict }: CostPair) -> Colour {
        if verdict.is_quiet() {
            return Colour::UNCHANGED;
        }
        let (Some(new), Some(old)) = (new.total.value(), old.total.value()) else { return Colour::GREY };
        let (new, old) = (new as f64, old as f64);
        let change = (new - old) / new.abs().max(old.abs()).max(1.0);
        let full = if change > 0.0 { Colour::GREW } else { Colour::SHRANK };
        Colour::UNCHANGED.towards(full, change.abs().min(1.0).sqrt())
    }

    fn towards(self, other: Colour, share: f64) -> Colour {
        Colour([0, 1, 2].map(|part| self.0[part] + (other.0[part] - self.0[part]) * share))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [red, green, blue] = self.0.map(|part| part.round() as u8);
        write!(out, "#{red:02x}{green:02x}{blue:02x}")
    }
}
