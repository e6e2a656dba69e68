//! Which of the theme's hues each package has, and each of the allocation sites that a memory chart stacks.

use foldhash::HashMap;

use crate::analysis::{Answer, HUES, Tint};
use crate::model::FunctionId;

/// Hues are given out by name, once and for all tabs, so that a function has one colour wherever it is shown.
#[derive(Debug, Default)]
pub struct Colours {
    packages: Hues,
    sites: Hues,
}

/// A hue, or `None` for the neutral one, and whether it is vivid.
pub type Colour = (Option<usize>, bool);

#[derive(Debug, Default)]
struct Hues(HashMap<String, usize>);

impl Hues {
    /// Gives the names hues that differ. Each keeps the one it has, unless an earlier name has that too.
    fn assign(&mut self, names: &[&str]) {
        for (at, &name) in names.iter().enumerate() {
            let is_among = |names: &[&str], hue| names.iter().any(|&other| self.0.get(other) == Some(&hue));
            let kept = self.0.get(name).copied().filter(|&hue| !is_among(&names[..at], hue));
            let hue = kept.or_else(|| (0..HUES).find(|&hue| !is_among(names, hue)));
            self.0.insert(name.to_owned(), hue.unwrap_or(0));
        }
    }
}

impl Colours {
    pub fn assign(&mut self, answer: &Answer) {
        self.packages.assign(&Vec::from_iter(answer.packages.largest().iter().map(|package| &*package.name)));
        let sites = answer.overview.history.largest.iter().map(|&site| answer.tree.symbols().name(site));
        self.sites.assign(&Vec::from_iter(sites));
    }

    pub fn of_package(&self, answer: &Answer, Tint { rank, is_own }: Tint) -> Colour {
        (rank.and_then(|rank| self.packages.0.get(&answer.packages.largest()[rank].name)).copied(), is_own)
    }

    /// The colour of a site's band in the memory chart, if it has one.
    pub fn of_site(&self, answer: &Answer, site: FunctionId) -> Option<Colour> {
        let name =
            answer.overview.history.largest.contains(&site).then(|| answer.tree.symbols().name(site))?;
        Some((self.sites.0.get(name).copied(), true))
    }
}
