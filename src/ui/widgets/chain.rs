//! The names on a row that folds a chain of frames.
//!
//! ```text
//! load › 7 more › link_class           top-down: the first frame and the last, and as many others as fit
//! Sumw2 ‹ Fill ‹ 3 unnamed ‹ Run       bottom-up: the first frame, and the callers that say most
//! ```

use itertools::Itertools;
use ratatui::style::Style;

use super::pen::Pen;
use crate::model::Direction;
use crate::text::fit::{fit_name, own_name};
use crate::text::width::{head, width};
use crate::ui::Theme;

/// A frame of a chain.
pub struct Link<'a> {
    pub name: &'a str,
    pub style: Style,
    pub has_symbol: bool,
    pub is_own: bool,
    pub is_found: bool,
}

/// What is written for a chain: a frame, or a run of frames that are left out and whether only its length is.
enum Part<'a> {
    Name(&'a Link<'a>),
    Gap(&'a [Link<'a>], bool),
}

pub struct Chain<'a> {
    pub links: &'a [Link<'a>],
    pub direction: Direction,
    pub whole_names: bool,
}

impl<'a> Chain<'a> {
    /// Writes in at most `room` cells.
    pub fn draw(&self, pen: &mut Pen, room: usize, theme: &Theme) {
        let parts = self.parts(&self.named(room));
        let needed =
            parts.iter().map(|part| self.cells(part, &|link| self.least(link, room)) + 3).sum::<usize>();
        // A gap gives up its word before a name gives up any of its own.
        let parts = Vec::from_iter(parts.into_iter().map(|part| match part {
            Part::Gap(links, _) => Part::Gap(links, needed > room + 3),
            name => name,
        }));
        let whole = |link: &Link| width(head(link.name, room + 1));
        let mut widths = parts.iter().map(|part| self.cells(part, &whole)).collect_vec();
        let least = parts.iter().map(|part| self.cells(part, &|link| self.least(link, room))).collect_vec();
        // Names lose their scopes and only then their words, starting with those that matter least.
        let mut excess = (widths.iter().sum::<usize>() + 3 * (parts.len() - 1)).saturating_sub(room);
        let mut order = (0..parts.len()).filter(|&at| matches!(parts[at], Part::Name(_))).collect_vec();
        if self.direction == Direction::BottomUp {
            order.reverse();
        }
        for floor in [usize::MAX, room / 4, 0] {
            for &at in &order {
                let cut = excess.min(widths[at].saturating_sub(least[at].min(floor)));
                widths[at] -= cut;
                excess -= cut;
            }
        }
        let mut spare = 0;
        for (at, (part, cells)) in parts.iter().zip(widths).enumerate() {
            pen.put(if at > 0 { self.direction.arrow() } else { "" }, theme.dim);
            match part {
                Part::Name(link) => {
                    let name = fit_name(link.name, cells + spare, self.whole_names);
                    spare = (cells + spare).saturating_sub(width(&name));
                    pen.put(&name, link.style)
                }
                &Part::Gap(links, is_terse) => pen.put(
                    &gap(links, is_terse),
                    if links.iter().any(|it| it.is_found) { theme.found } else { theme.dim },
                ),
            };
        }
    }

    /// Which frames are named. Those that must be come first, and others as long as no name has to be cut for them.
    fn named(&self, room: usize) -> Vec<bool> {
        let count = self.links.len();
        let is_top_down = self.direction == Direction::TopDown;
        let whole = |link: &Link| width(head(link.name, room + 1));
        let fits = |named: &[bool], of_name: &dyn Fn(&Link) -> usize| {
            self.parts(named).iter().map(|part| self.cells(part, of_name) + 3).sum::<usize>() <= room + 3
        };
        let mut named = vec![true; count];
        if count == 1 || fits(&named, &whole) && self.links.iter().all(|link| link.has_symbol) {
            return named;
        }
        named[1..].fill(false);
        let first_own = self.links.iter().position(|link| link.is_own && link.has_symbol);
        named[if is_top_down { count - 1 } else { first_own.unwrap_or(0) }] = true;
        let others = (1..count).map(|at| if is_top_down { count - at } else { at });
        for at in others.filter(|&at| self.links[at].has_symbol) {
            let is_repeated =
                self.links.iter().zip(&named).any(|(link, &named)| named && link.name == self.links[at].name);
            if is_repeated {
                continue;
            }
            named[at] = true;
            // Bottom-up, one more caller says more than its scopes do.
            let tight = |link: &Link| {
                if std::ptr::eq(link, &self.links[at]) { self.least(link, room) + 1 } else { whole(link) }
            };
            if !fits(&named, &whole) {
                named[at] = !is_top_down && fits(&named, &tight);
                break;
            }
        }
        named
    }

    fn parts(&self, named: &[bool]) -> Vec<Part<'a>> {
        let mut rest = self.links;
        let runs = named.chunk_by(|a, b| !a && !b);
        runs.filter_map(|run| {
            rest.split_off(..run.len())
                .map(|links| if run[0] { Part::Name(&links[0]) } else { Part::Gap(links, false) })
        })
        .collect()
    }

    fn cells(&self, part: &Part, of_name: &dyn Fn(&Link) -> usize) -> usize {
        match part {
            Part::Name(link) => of_name(link),
            &Part::Gap(links, is_terse) => gap(links, is_terse).len(),
        }
    }

    /// The cells for a name without its scopes.
    fn least(&self, link: &Link, room: usize) -> usize {
        width(head(if self.whole_names { link.name } else { own_name(link.name) }, room))
    }
}

fn gap(links: &[Link], is_terse: bool) -> String {
    let word = if links.iter().any(|link| link.has_symbol) { " more" } else { " unnamed" };
    format!("{}{}", links.len(), if is_terse { "" } else { word })
}
