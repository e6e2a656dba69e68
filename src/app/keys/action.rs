//! The one key table. Help, the hint line, the palette, the configuration and the manual all come from it.

use itertools::Itertools;

use super::Key;

/// A row of the key table.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub action: Action,
    pub section: &'static str,
    /// What the palette and the configuration call it.
    pub name: &'static str,
    /// The default keys, separated by spaces.
    keys: &'static str,
    pub help: &'static str,
}

macro_rules! actions {
    ($($section:literal { $($action:ident $name:literal $keys:literal $help:literal;)* })*) => {
        /// Something that the user can ask for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action { $($(#[doc = $help] $action,)*)* }

        /// In the order of [`Action`].
        pub const BINDINGS: &[Binding] = &[
            $($(Binding { action: Action::$action, section: $section, name: $name, keys: $keys, help: $help },)*)*
        ];
    };
}

actions! {
    "Move" {
        Up "up" "k Up" "Move up; in the icicle, to the parent";
        Down "down" "j Down" "Move down; in the icicle, to the heaviest child";
        Left "left" "h Left" "Collapse, or go to the parent; else move left";
        Right "right" "l Right" "Expand, or unfold a chain; else move right";
        PageUp "page-up" "PgUp" "Move up a page";
        PageDown "page-down" "PgDn" "Move down a page";
        HalfPageUp "half-page-up" "Ctrl-u" "Move up half a page";
        HalfPageDown "half-page-down" "Ctrl-d" "Move down half a page";
        First "first" "g Home" "Go to the first row";
        Last "last" "G End" "Go to the last row";
    }
    "Explore" {
        Toggle "toggle" "Space" "Expand or collapse the node";
        ExpandAll "expand-all" "*" "Expand everything below the node";
        HotPath "hot-path" "H" "Follow the hot path to where it ends";
        Zoom "zoom" "Enter" "Zoom in; in Functions and Callers, centre on it";
        Back "back" "Esc Backspace" "Cancel, or step back out";
        Search "search" "/" "Search; Ctrl-r switches to regular expressions";
        NextMatch "next-place" "n" "Go to the next place that the search found";
        PreviousMatch "previous-place" "N" "Go to the previous place";
    }
    "Views" {
        Tree "tree" "1" "Show the call tree";
        Icicle "icicle" "2" "Show the icicle";
        Functions "functions" "3" "Show the table of functions";
        Callers "callers" "4" "Show the function's callers and callees";
        Timeline "timeline" "5" "Show memory or activity over time";
        Invert "invert" "i" "Invert: top-down or bottom-up";
        Metric "metric" "m" "Choose the metric";
        Group "group" "b" "Group by function, line, file or module";
        Sort "sort" "S" "Sort the table of functions";
        WholeNames "whole-names" "w" "Show whole or short names";
        FoldChains "fold-chains" "z" "Fold or unfold all chains that do not branch";
        Flame "flame" "F" "Turn the icicle into a flame graph, and back";
    }
    "Time" {
        PreviousSnapshot "previous-snapshot" "[" "Go to the previous snapshot that has a tree";
        NextSnapshot "next-snapshot" "]" "Go to the next snapshot that has a tree";
        Peak "peak" "p" "Go to the peak";
        Range "range" "v" "Start or end a time range in the timeline";
    }
    "Filter" {
        Focus "focus" "f" "Focus on this function, across its call sites";
        Hide "hide" "-" "Hide this function; its callers get its cost";
        Drop "drop" "X" "Drop the stacks that have this function";
        CollapseRecursion "collapse-recursion" "r" "Collapse recursion";
        CollapseModule "collapse-module" "C" "Make this function's module one frame";
        MyCode "my-code" "M" "Show my code only";
        Allocators "allocators" "A" "Show or hide the allocator's frames";
        Inlined "inlined" "O" "Show inlined functions, or count them as their hosts";
        Threads "threads" "t" "Choose threads";
        SplitThreads "split-threads" "T" "Give each thread a root";
        ClearFilters "clear-filters" "c" "Clear all filters";
        Undo "undo" "u" "Undo the last change to the query";
        Redo "redo" "U" "Redo it";
    }
    "Compare" {
        Compare "compare" "d" "Compare with another tab or snapshot";
        WhatGrew "what-grew" "D" "List allocation sites by growth";
        Normalize "normalize" "=" "Scale the baseline to the same total";
    }
    "Take away" {
        Details "details" "W" "Show the whole name, exact costs and stack";
        Source "source" "s" "Show the source, with the cost of each line";
        MachineCode "machine-code" "a" "Show the machine code, with the cost of each instruction";
        Edit "edit" "E" "Open the source in your editor";
        CopyStack "copy-stack" "y" "Copy the stack to the clipboard";
        WriteStack "write-stack" "" "Write the stack to a file";
        CopyCommand "copy-command" "Y" "Copy the command that reproduces this view";
        Export "export" "e" "Export the current query, or what is zoomed";
    }
    "Profiles" {
        NextTab "next-tab" "Tab" "Go to the next profile";
        PreviousTab "previous-tab" "Shift-Tab" "Go to the previous profile";
        Open "open" "o" "Open a file";
        Close "close" "x" "Close this profile";
        Reload "reload" "R" "Read the file again, and keep the place";
        Information "information" "I" "Show the header, the metrics and the warnings";
    }
    "Program" {
        Palette "palette" ":" "Find any action by name";
        Help "help" "?" "Show all keys";
        Mouse "mouse" "" "Turn the mouse on or off";
        Redraw "redraw" "Ctrl-l" "Draw the screen again";
        Suspend "suspend" "Ctrl-z" "Suspend to the shell";
        Quit "quit" "q" "Quit; Ctrl-c always does";
    }
}

/// For the last row: some actions, whose keys it names, and a word for what they do.
pub type Hint = (&'static [Action], &'static str);

impl Action {
    /// How many rows it moves in a list of which `page` are on the screen.
    pub fn step(self, page: usize) -> Option<isize> {
        match self {
            Action::Up => Some(-1),
            Action::Down => Some(1),
            Action::PageUp => Some(-(page.max(1) as isize)),
            Action::PageDown => Some(page.max(1) as isize),
            Action::HalfPageUp => Action::PageUp.step(page / 2),
            Action::HalfPageDown => Action::PageDown.step(page / 2),
            Action::First => Some(isize::MIN),
            Action::Last => Some(isize::MAX),
            _ => None,
        }
    }

    pub fn named(name: &str) -> Option<Action> {
        BINDINGS.iter().find(|binding| binding.name == name).map(|binding| binding.action)
    }
}

/// The keys of each action.
#[derive(Clone, Debug)]
pub struct Keymap(Vec<Vec<Key>>);

impl Default for Keymap {
    fn default() -> Self {
        let keys = |binding: &Binding| binding.keys.split_whitespace().flat_map(str::parse).collect();
        Keymap(BINDINGS.iter().map(keys).collect())
    }
}

impl Keymap {
    pub fn action(&self, key: Key) -> Option<Action> {
        self.0.iter().position(|keys| keys.contains(&key)).map(|at| BINDINGS[at].action)
    }

    pub fn keys(&self, action: Action) -> &[Key] {
        &self.0[action as usize]
    }

    /// The key to name in a hint, or else the way through the palette.
    pub fn hint(&self, action: Action) -> String {
        let name = BINDINGS[action as usize].name;
        self.keys(action).first().map_or_else(|| format!(":{name}"), Key::to_string)
    }

    /// All the keys of an action, as help lists them.
    pub fn listing(&self, action: Action) -> String {
        self.keys(action).iter().join(" ")
    }

    /// Gives `action` these keys and no others, taking them from whatever had them.
    pub fn bind(&mut self, action: Action, keys: Vec<Key>) {
        self.0.iter_mut().for_each(|bound| bound.retain(|key| !keys.contains(key)));
        self.0[action as usize] = keys;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_key_parses_and_none_is_bound_twice() {
        let keymap = Keymap::default();
        for binding in BINDINGS {
            assert_eq!(keymap.listing(binding.action), binding.keys);
            let keys = keymap.keys(binding.action);
            assert!(keys.iter().all(|&key| keymap.action(key) == Some(binding.action)), "{binding:?}");
            assert_eq!(Action::named(binding.name), Some(binding.action));
        }
    }

    #[test]
    fn the_manual_lists_every_key() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/keys.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let mut wanted = manual.split("\n## ").next().unwrap().to_owned();
        for section in BINDINGS.chunk_by(|a, b| a.section == b.section) {
            wanted += &format!("\n## {}\n\n| keys | action | does |\n|---|---|---|\n", section[0].section);
            for Binding { keys, name, help, .. } in section {
                let keys = keys.split_whitespace().map(|key| format!("`{key}`")).join(" ");
                wanted += &format!("| {keys} | {name} | {help} |\n");
            }
        }
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &wanted).unwrap();
        }
        assert_eq!(std::fs::read_to_string(path).unwrap(), wanted, "UPDATE_DOCS=1 rewrites the page");
    }

    #[test]
    fn a_key_that_is_bound_again_leaves_its_old_action() {
        let mut keymap = Keymap::default();
        keymap.bind(Action::Quit, vec![Key::Char('x')]);
        assert_eq!(keymap.action(Key::Char('x')), Some(Action::Quit));
        assert_eq!(keymap.action(Key::Char('q')), None);
        assert_eq!(keymap.hint(Action::Close), ":close");
    }
}
