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
    /// What it does, in a few words for a column of help, and in a sentence.
    pub brief: &'static str,
    pub help: &'static str,
}

macro_rules! actions {
    ($($section:literal { $($action:ident $name:literal $keys:literal $brief:literal $help:literal;)* })*) => {
        /// Something that the user can ask for.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Action { $($(#[doc = $help] $action,)*)* }

        /// In the order of [`Action`].
        pub const BINDINGS: &[Binding] = &[
            $($(Binding { action: Action::$action, section: $section, name: $name, keys: $keys, brief: $brief, help: $help },)*)*
        ];
    };
}

actions! {
    "Move" {
        Up "up" "k Up" "up" "Move up; in the icicle and chart, to the parent";
        Down "down" "j Down" "down" "Move down; in the icicle and chart, to the largest child";
        Left "left" "h Left" "close, left" "Collapse, or go to the parent; else move left";
        Right "right" "l Right" "open, right" "Expand, or unfold a chain; else move right";
        PageUp "page-up" "PgUp" "page up" "Move up a page";
        PageDown "page-down" "PgDn" "page down" "Move down a page";
        HalfPageUp "half-page-up" "Ctrl-u" "half page up" "Move up half a page";
        HalfPageDown "half-page-down" "Ctrl-d" "half page down" "Move down half a page";
        First "first" "g Home" "first" "Go to the first row; in the timeline, to its start";
        Last "last" "G End" "last" "Go to the last row; in the timeline, to its end";
    }
    "Explore" {
        Toggle "toggle" "Space" "open or close" "Expand or collapse the node";
        ExpandAll "expand-all" "*" "open all below" "Expand everything below the node";
        HotPath "hot-path" "H" "follow hot path" "Follow the hot path to where it ends";
        Zoom "zoom" "Enter" "zoom in" "Zoom in; in Functions and Callers, centre on it";
        Back "back" "Esc Backspace" "step back out" "Cancel, or step back out";
        Search "search" "/" "search" "Search; Ctrl-r switches to regular expressions";
        NextMatch "next-place" "n" "next match" "Go to the next place that the search found";
        PreviousMatch "previous-place" "N" "previous match" "Go to the previous place";
        AllMatches "all-matches" "&" "act on all matches" "Have f, - and X act on all that the search found";
    }
    "Views" {
        Tree "tree" "1" "call tree" "Show the call tree";
        Icicle "icicle" "2" "icicle" "Show the icicle";
        Functions "functions" "3" "table of functions" "Show the table of functions";
        Callers "callers" "4" "callers and callees" "Show the function's callers and callees";
        Timeline "timeline" "5" "timeline" "Show memory or activity over time";
        Chart "chart" "6" "chart in time order" "Show threads and their calls in time order";
        Invert "invert" "i" "top-down or bottom-up" "Invert: top-down or bottom-up";
        Metric "metric" "m" "choose the metric" "Choose the metric";
        Group "group" "b" "group by" "Group by function, line, file, module or package";
        Sort "sort" "S" "sort functions by" "Sort the table of functions";
        WholeNames "whole-names" "w" "whole or short names" "Show whole or short names";
        FoldChains "fold-chains" "z" "fold or unfold chains" "Fold or unfold all chains that do not branch";
        Flame "flame" "F" "flame graph or icicle" "Turn the icicle into a flame graph, and back";
        Legend "legend" "K" "legend of the colours" "Show or hide what the colours stand for";
    }
    "Time" {
        PreviousSnapshot "previous-snapshot" "[" "previous snapshot" "Go to the previous snapshot with a tree, or lane";
        NextSnapshot "next-snapshot" "]" "next snapshot, lane" "Go to the next snapshot with a tree, or lane";
        Peak "peak" "p" "go to the peak" "Go to the peak";
        Range "range" "v" "mark a time range" "Start or end a time range in the timeline or chart";
        StackBy "stack-by" "B" "stack otherwise" "Stack the activity by function or by package";
        Closer "closer" "+" "chart: zoom in" "Show half as much time in the chart";
        Further "further" "_" "chart: zoom out" "Show twice as much time in the chart";
        Earlier "earlier" "<" "chart: pan left" "Pan the chart to an earlier time";
        Later "later" ">" "chart: pan right" "Pan the chart to a later time";
    }
    "Filter" {
        Focus "focus" "f" "show from this function" "Show from this function on; bottom-up, keep its stacks";
        Hide "hide" "-" "hide this function" "Hide this function; its callers get its cost";
        Drop "drop" "X" "drop its stacks" "Drop the stacks that have this function";
        CollapseRecursion "collapse-recursion" "r" "collapse recursion" "Collapse recursion";
        CollapseModule "collapse-module" "C" "collapse its module" "Make this function's module one frame";
        MyCode "my-code" "M" "my code only" "Show my code only";
        Allocators "allocators" "A" "allocator frames" "Show or hide the allocator's frames";
        Inlined "inlined" "O" "inlined frames" "Show inlined functions, or count them as their hosts";
        Threads "threads" "t" "choose threads" "Choose threads";
        SplitThreads "split-threads" "T" "split by thread" "Give each thread a root";
        Labels "labels" "L" "labels" "List the labels, to filter or split by";
        ClearFilters "clear-filters" "c" "clear all filters" "Clear all filters";
        Undo "undo" "u" "undo" "Undo the last change to the query";
        Redo "redo" "U" "redo" "Redo it";
    }
    "Compare" {
        Compare "compare" "d" "compare with" "Compare with another tab or snapshot";
        WhatGrew "what-grew" "D" "what grew in the heap" "List sites by growth to the peak; again, to the end";
        Normalize "normalize" "=" "scale to equal totals" "Scale the baseline to the same total";
    }
    "Take away" {
        Details "details" "W" "details" "Show the whole name, exact costs and stack";
        Source "source" "s" "source" "Show the source, with the cost of each line";
        MachineCode "machine-code" "a" "machine code" "Show the machine code, with the cost of each instruction";
        Edit "edit" "E" "open in the editor" "Open the source in your editor";
        CopyStack "copy-stack" "y" "copy the stack" "Copy the stack to the clipboard";
        WriteStack "write-stack" "" "to a file" "Write the stack to a file";
        CopyView "copy-view" "V" "copy as Markdown" "Copy this view as Markdown";
        WriteView "write-view" "" "to a file" "Write this view to a file as Markdown";
        CopyCommand "copy-command" "Y" "copy the command" "Copy the command that reproduces this view";
        Export "export" "e" "export" "Export the current query, or what is zoomed";
    }
    "Profiles" {
        NextTab "next-tab" "Tab" "next profile" "Go to the next profile";
        PreviousTab "previous-tab" "Shift-Tab" "previous one" "Go to the previous profile";
        Open "open" "o" "open a file" "Open a file";
        Close "close" "x" "close" "Close this profile";
        Reload "reload" "R" "reload" "Read the file again, and keep the place";
        Pause "pause" "P" "pause a live profile" "Pause or resume the screen of a live profile";
        Live "live" "Z" "live: window, save" "Choose how much of a live profile counts, or keep it";
        Information "information" "I" "info, warnings" "Show the header, the metrics and the warnings";
    }
    "Program" {
        Palette "palette" ":" "find an action" "Find any action by name";
        Help "help" "?" "help" "Show all keys";
        Mouse "mouse" "" "mouse on or off" "Turn the mouse on or off";
        Redraw "redraw" "Ctrl-l" "redraw" "Draw the screen again";
        Suspend "suspend" "Ctrl-z" "suspend" "Suspend to the shell";
        Quit "quit" "q" "quit" "Quit; Ctrl-c always does";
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
