//! A cost, with how well it is known.

use crate::model::Bound;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Amount {
    /// The file does not give it.
    #[default]
    Unknown,
    /// The file does not give it, but has room for no more than this.
    Hidden(i64),
    Exact(i64),
    AtMost(i64),
    AtLeast(i64),
    /// It rests on a guess, or on bounds in both directions.
    About(i64),
}

impl Amount {
    /// A figure that a file states.
    pub fn stated(value: i64, bound: Option<Bound>) -> Amount {
        match bound {
            None => Amount::Exact(value),
            Some(Bound::Upper) => Amount::AtMost(value),
            Some(Bound::Lower) => Amount::AtLeast(value),
            Some(Bound::Neither) => Amount::About(value),
        }
    }

    /// The figure, if the file gives one.
    pub fn value(self) -> Option<i64> {
        match self {
            Amount::Unknown | Amount::Hidden(_) => None,
            Amount::Exact(value) | Amount::AtMost(value) | Amount::AtLeast(value) | Amount::About(value) => {
                Some(value)
            }
        }
    }

    pub fn or_zero(self) -> i64 {
        self.value().unwrap_or(0)
    }

    /// The most that a cost can be which the file does not give.
    fn limit(self) -> Option<i64> {
        if let Amount::Hidden(limit) = self { Some(limit) } else { None }
    }

    pub fn map(self, convert: impl FnOnce(i64) -> i64) -> Amount {
        match self {
            Amount::Unknown => Amount::Unknown,
            Amount::Hidden(value) => Amount::Hidden(convert(value)),
            Amount::Exact(value) => Amount::Exact(convert(value)),
            Amount::AtMost(value) => Amount::AtMost(convert(value)),
            Amount::AtLeast(value) => Amount::AtLeast(convert(value)),
            Amount::About(value) => Amount::About(convert(value)),
        }
    }

    /// This less `old`. Against a hidden cost it is a bound, and is known only if that settles which way it went.
    pub fn less(self, old: Amount) -> Amount {
        use Amount::*;
        match (self, old) {
            (Exact(new), Exact(old)) => Exact(new.saturating_sub(old)),
            (Exact(new) | AtLeast(new), Hidden(old)) if new > old => AtLeast(new.saturating_sub(old)),
            (Hidden(new), Exact(old) | AtLeast(old)) if new < old => AtMost(new.saturating_sub(old)),
            (Unknown | Hidden(_), _) | (_, Unknown | Hidden(_)) => Unknown,
            (Exact(new) | AtLeast(new), Exact(old) | AtMost(old)) => AtLeast(new.saturating_sub(old)),
            (Exact(new) | AtMost(new), Exact(old) | AtLeast(old)) => AtMost(new.saturating_sub(old)),
            (new, old) => About(new.or_zero().saturating_sub(old.or_zero())),
        }
    }

    /// The best guess at this less `old`, to rank by. A cost that the file does not give is taken to be zero, or if it
    /// has a limit, halfway to that or to the other side.
    pub fn likely_less(self, old: Amount) -> i64 {
        let guess = |this: Amount, that: Amount| {
            this.limit().map_or(this.or_zero(), |limit| limit.min(that.or_zero()).max(0) / 2)
        };
        guess(self, old).saturating_sub(guess(old, self))
    }

    /// `?`, or the number as `format` writes it, after `≤`, `≥` or `≈` if it is not exact.
    pub fn text(self, format: impl FnOnce(i64) -> String) -> String {
        match self {
            Amount::Unknown => "?".into(),
            Amount::Exact(value) => format(value),
            Amount::Hidden(value) | Amount::AtMost(value) => format!("≤{}", format(value)),
            Amount::AtLeast(value) => format!("≥{}", format(value)),
            Amount::About(value) => format!("≈{}", format(value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Amount::*;

    #[test]
    fn a_difference_is_as_certain_as_its_two_sides_allow() {
        let cases = [
            (Exact(50), Hidden(4), AtLeast(46), 48),
            (Hidden(4), Exact(50), AtMost(-46), -48),
            (Exact(50), Hidden(70), Unknown, 25),
            (Exact(50), Unknown, Unknown, 50),
            (AtMost(9), Exact(4), AtMost(5), 5),
            (AtMost(9), AtMost(4), About(5), 5),
        ];
        for (new, old, difference, likely) in cases {
            assert_eq!((new.less(old), new.likely_less(old)), (difference, likely));
        }
    }
}
