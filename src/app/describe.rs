//! The selection and the view in words: for the details, the clipboard and files.

use super::explorer::{Explorer, Pane, Selection};
use super::tab::Tab;
use crate::analysis::{Node, Request, Tree};
use crate::model::{Direction, Origin, Unit};
use crate::text::escape;
use crate::text::units::percent;

/// A label and its text.
pub type Entry = (String, String);

/// Where a node is: its file and line, or as much of that as its stacks agree on.
pub fn place(tree: &Tree, node: &Node) -> Option<String> {
    let symbols = tree.symbols();
    match node.place.map(|frame| symbols.frame(frame)).filter(|site| !site.file.is_empty()) {
        Some(site) if site.line > 0 => Some(format!("{}:{}", site.file, site.line)),
        Some(site) => Some(site.file.to_owned()),
        None => symbols.file(node.function).map(str::to_owned),
    }
}

impl Explorer {
    /// All that is known of the selection but its name and its stack.
    pub fn details(&self, selection: Selection) -> Vec<Entry> {
        let (symbols, costs) = (self.view.tree.symbols(), self.view.costs());
        let node = selection.node.map(|(tree, id)| (tree, id, tree.node(id)));
        let mut entries = Vec::new();
        let mut add =
            |label: &str, text: Option<String>| entries.extend(text.map(|text| (label.to_owned(), text)));
        add("Module", symbols.module(selection.function).map(str::to_owned));
        add(
            "Source",
            node.map_or(symbols.file(selection.function).map(str::to_owned), |(tree, _, node)| {
                place(tree, &node)
            }),
        );
        let cost = |new: Option<i64>, old: Option<i64>| match new {
            _ if costs.is_comparison() => Some(change(old, new, costs.unit(), Unit::exact)),
            Some(value) => Some(format!("{}, {}", costs.unit().exact(value), percent(value, costs.total))),
            None => None,
        };
        let (new, old) = (selection.cost.new, selection.cost.old);
        add("Total", cost(new.total, old.total));
        if node.is_none_or(|(tree, _, node)| {
            self.pane != Pane::Callers && (tree.direction() == Direction::TopDown || node.depth == 1)
        }) {
            add("Self", cost(new.own, old.own));
        }
        if let Some((tree, id, node)) = node {
            let everywhere = self
                .view
                .functions
                .row(selection.function)
                .map(|row| row.cost)
                .filter(|all| all.new.total != new.total);
            add("All calls", everywhere.and_then(|all| cost(all.new.total, all.old.total)));
            tree.means(id, self.profile()).into_iter().for_each(|(name, text)| add(name, Some(text)));
            add(
                "Mark",
                tree.mark(id, self.profile())
                    .map(|(word, all)| if all { word.into() } else { format!("partly {word}") }),
            );
            add(
                "Inlined",
                node.place.filter(|&frame| symbols.frame(frame).inlined).map(|_| "into its caller".into()),
            );
            add(
                "Inferred",
                node.inferred
                    .then(|| "the file lost its layout, and this row may have another parent".into()),
            );
        } else if self.zooms.is_empty() {
            self.view
                .functions
                .extras
                .iter()
                .for_each(|extra| add(&extra.name, extra.text(selection.function)));
        }
        entries
    }

    /// The selected stack with whole names and places, innermost frame first, as a debugger prints it.
    pub fn stack_lines(&self, selection: Selection) -> Vec<String> {
        let symbols = self.view.tree.symbols();
        let line = |function, place: Option<String>, inferred: bool| {
            let at = place.map(|place| format!(" at {place}")).unwrap_or_default();
            let module = symbols.module(function).map(|module| format!(" in {module}")).unwrap_or_default();
            format!("{}{at}{module}{}", symbols.name(function), if inferred { " (inferred)" } else { "" })
        };
        let Some((tree, id)) = selection.node else {
            return vec![line(
                selection.function,
                symbols.file(selection.function).map(str::to_owned),
                false,
            )];
        };
        let nodes = tree.ancestry(id).map(|id| tree.node(id));
        let mut lines: Vec<String> =
            nodes.map(|node| line(node.function, place(tree, &node), node.inferred)).collect();
        let shows_callers =
            self.callers.centre.as_ref().is_some_and(|centre| self.pane == Pane::Callers && centre.side == 0);
        if tree.direction() == Direction::BottomUp || shows_callers {
            lines.reverse();
        }
        lines
    }
}

/// `old → new (change)`, with `?` for what is unknown.
pub fn change(old: Option<i64>, new: Option<i64>, unit: Unit, format: fn(Unit, i64) -> String) -> String {
    let [from, to] = [old, new].map(|value| value.map_or("?".into(), |value| format(unit, value)));
    let difference = old.zip(new).map(|(old, new)| format!(" ({})", unit.signed(new.saturating_sub(old))));
    format!("{from} → {to}{}", difference.unwrap_or_default())
}

impl Tab {
    /// The shell command that opens this profile with its current query.
    pub fn command(&self, explorer: &Explorer) -> String {
        let file = |origin: &Origin| match origin {
            Origin::File(_) if origin.name().starts_with('-') => format!("./{}", origin.name()),
            Origin::File(_) => origin.name(),
            Origin::Stdin => "-".into(),
            Origin::Embedded(..) => "--demo".into(),
        };
        let mut words: Vec<String> = self.recipe.origins.iter().map(file).collect();
        words.extend((words.len() > 1).then(|| "--merge".into()));
        let options = &self.recipe.options;
        words.extend(options.format.iter().flat_map(|format| ["--format".into(), format.clone()]));
        words.extend(options.binary.iter().flat_map(|binary| ["--binary".into(), escape::path(binary)]));
        words.extend(Request::of(&explorer.view.query, explorer.profile()).arguments());
        let quoted = words.iter().map(|word| shlex::try_quote(word).unwrap_or_default());
        format!("proftui {}", quoted.collect::<Vec<_>>().join(" "))
    }
}
