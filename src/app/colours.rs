//! Which of the theme's hues each function has.

use foldhash::HashMap;

use super::App;

/// How many hues a theme has.
pub const HUES: usize = 12;

/// A function's hue follows from its name, so it is the same in every view and tab. The sites that a memory chart
/// stacks must also differ from each other, so those are given theirs, once and for all tabs.
#[derive(Debug, Default)]
pub struct Colours(HashMap<u64, usize>);

impl Colours {
    /// The hue of the function with this key.
    pub fn hue(&self, key: u64) -> usize {
        self.0.get(&key).copied().unwrap_or((key % HUES as u64) as usize)
    }
}

impl App {
    pub(super) fn assign_colours(&mut self, tab: usize) {
        let Some(view) = self.tabs[tab].explorer().map(|explorer| &explorer.view) else { return };
        let keys: Vec<u64> =
            view.overview.history.largest.iter().map(|&site| view.tree.symbols().key(site)).collect();
        for &key in &keys {
            let taken: Vec<usize> = keys.iter().filter_map(|key| self.colours.0.get(key).copied()).collect();
            // The first half of the hues differ even among 16 colours.
            let free = (0..HUES).find(|hue| !taken.contains(hue)).unwrap_or(0);
            self.colours.0.entry(key).or_insert(free);
        }
    }
}
