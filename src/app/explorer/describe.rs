//! The selection and the query in words: for the details, the clipboard and files.

use itertools::{Itertools, chain};

use super::Explorer;
use crate::analysis::{Amount, Answer, Caveat, Cost, Node, Request, Tree};
use crate::app::views::{Selected, ViewKind};
use crate::load::Source;
use crate::model::{Origin, Unit};
use crate::text::escape;
use crate::text::package::NO_PACKAGE;

/// A label and its text.
#[derive(Clone, Debug)]
pub struct Entry {
    pub label: String,
    pub text: String,
    pub is_warning: bool,
}

impl Entry {
    pub fn new(label: impl Into<String>, text: impl Into<String>) -> Entry {
        Entry { label: label.into(), text: text.into(), is_warning: false }
    }

    pub fn heading(title: &str) -> Entry {
        Entry::new(title, "")
    }
}

/// A node's file and line, or as much of that as its stacks agree on.
fn location(tree: &Tree, node: &Node) -> Option<String> {
    match node.frame.map(|frame| tree.symbols().frame(frame)).filter(|frame| !frame.file.is_empty()) {
        Some(frame) if frame.line > 0 => Some(format!("{}:{}", frame.file, frame.line)),
        Some(frame) => Some(frame.file.to_owned()),
        None => tree.symbols().file(node.function).map(str::to_owned),
    }
}

/// `old → new (change)`, with `?` for what is unknown.
pub fn change(old: Amount, new: Amount, unit: Unit, format: fn(Unit, i64) -> String) -> String {
    let [from, to] = [old, new].map(|amount| amount.text(|value| format(unit, value)));
    match new.less(old) {
        Amount::Unknown => format!("{from} → {to}"),
        change => format!("{from} → {to} ({})", change.text(|change| unit.signed(change))),
    }
}

impl Explorer {
    /// The selection's source file, with its line if it is a node that has one.
    pub fn source_of(&self, selected: Selected) -> Option<String> {
        match selected.node {
            Some((tree, id)) => location(tree, &tree.node(id)),
            None => self.answer.tree.symbols().file(selected.function).map(str::to_owned),
        }
    }

    /// All that is known of the selection but its name and its stack.
    pub fn details(&self, selected: Selected) -> Vec<Entry> {
        let Selected { function, cost, .. } = selected;
        let costs = self.answer.costs();
        let mut entries = Vec::new();
        let mut add =
            |label: &str, text: Option<String>| entries.extend(text.map(|text| Entry::new(label, text)));
        let in_words = |new: Amount, old: Amount| match costs.is_comparison() {
            true => Some(change(old, new, costs.unit(), Unit::exact)),
            false => new.value().map(|value| {
                let share = costs.share_of_total(value).map(|share| format!(", {share}")).unwrap_or_default();
                new.text(|value| costs.unit().exact(value)) + &share
            }),
        };
        let Cost { self_cost, total } = cost.new;
        add(
            "Called by",
            costs.symbols().named_caller(function).map(|name| format!("{name}, perhaps not directly")),
        );
        let chart = self.views.chart.shown().filter(|_| self.views.current() == ViewKind::Chart);
        if let Some((chart, cursor, _)) = chart {
            let time = chart.time(cursor.span);
            add("Thread", Some(chart.lanes[cursor.span.lane].thread.clone()));
            let waiting = Some(chart.waiting(cursor.span)).filter(|&waiting| waiting > 0);
            let times = [
                ("Start", Some(time.from)),
                ("Duration", Some(time.length())),
                ("Self time", Some(cursor.self_time)),
                ("Waiting", waiting),
            ];
            times
                .into_iter()
                .for_each(|(label, time)| add(label, time.map(|time| Unit::Nanoseconds.exact(time))));
            chart.arguments(cursor.span).for_each(|(name, value)| add(name, Some(value.into())));
        }
        add("Package", self.answer.packages.name(function).filter(|name| name != NO_PACKAGE));
        add("Module", costs.symbols().module(function).map(str::to_owned));
        add("Source", self.source_of(selected));
        add("Total", in_words(total, cost.old.total));
        add("Self", in_words(self_cost, cost.old.self_cost).filter(|_| selected.has_self));
        let [new_margin, old_margin] =
            cost.verdict.margins.map(|it| it.map_or("none".into(), |it| it.to_string()));
        add(
            "Interval",
            (cost.verdict.margins != [None; 2]).then(|| format!("self {old_margin} → {new_margin}")),
        );
        let verdicts = [("total", cost.verdict.total), ("self", cost.verdict.self_cost)];
        let verdicts =
            verdicts.into_iter().take(1 + usize::from(selected.has_self)).filter_map(|(part, noise)| {
                Some(format!("{part} {} noise", if noise.is_within()? { "within" } else { "beyond" }))
            });
        add("Verdict", Some(verdicts.collect_vec().join(", ")).filter(|text| !text.is_empty()));
        if let Some((tree, id)) = selected.node {
            let node = tree.node(id);
            let everywhere = self.answer.functions.row(function).filter(|all| all.cost.new.total != total);
            add("All calls", everywhere.and_then(|all| in_words(all.cost.new.total, all.cost.old.total)));
            tree.means(id, self.profile()).into_iter().for_each(|(name, text)| add(name, Some(text)));
            let mark = tree.mark(id, self.profile());
            add("Mark", mark.map(|(word, all)| if all { word.into() } else { format!("partly {word}") }));
            let is_inlined = node.frame.is_some_and(|frame| costs.symbols().frame(frame).inlined);
            add("Inlined", is_inlined.then(|| "into its caller".into()));
            let doubt = "this row may have another parent";
            add("Inferred", node.inferred.then(|| doubt.into()));
        } else if !self.is_zoomed() {
            self.answer.functions.extras.iter().for_each(|extra| add(&extra.name, extra.text(function)));
        }
        entries
    }

    /// The selected stack with whole names and locations, innermost frame first, as a debugger prints it.
    pub fn stack_lines(&self, selected: Selected) -> Vec<String> {
        let symbols = self.answer.tree.symbols();
        let line = |function, location: Option<String>, inferred: bool| {
            let at = location.map(|location| format!(" at {location}")).unwrap_or_default();
            let module = symbols.module(function).map(|module| format!(" in {module}")).unwrap_or_default();
            format!("{}{at}{module}{}", symbols.name(function), if inferred { " (inferred)" } else { "" })
        };
        let Some((tree, id)) = selected.node else {
            return vec![line(selected.function, self.source_of(selected), false)];
        };
        let nodes = tree.ancestry(id).map(|id| tree.node(id));
        let mut lines = nodes.map(|at| line(at.function, location(tree, &at), at.inferred)).collect_vec();
        if selected.is_inverted {
            lines.reverse();
        }
        lines
    }

    /// The shell command that opens `source` with the query and the zoom that are on the screen.
    pub fn command(&self, source: &Source) -> Result<String, &'static str> {
        let zoom = self.answer.tree.names_for(self.views.tree.zoom());
        let zoom =
            zoom.ok_or("no name tells the zoomed function from its namesake, so no command gives this view")?;
        let request = Request { zoom, ..Request::of(&self.answer.query, self.profile()) };
        if request.base.iter().any(|base| matches!(base, Origin::Embedded(..))) {
            return Err("no flag names this baseline, so no command gives this view");
        }
        Ok(command(source, &request))
    }

    /// Whether there is a live source, a zoom, a filter or a baseline, for which the screen then has a row.
    pub fn has_context(&self) -> bool {
        let Answer { query, caveats, .. } = &self.answer;
        // The heading names these two, since they are not true of every view.
        let has_row = |caveat: &Caveat| !matches!(caveat, Caveat::Estimated | Caveat::Inferred { .. });
        self.is_live
            || self.is_zoomed()
            || query.baseline.is_some()
            || caveats.iter().any(has_row)
            || self.answer.highlight().is_some()
    }
}

/// The shell command that opens `source` in the explorer with this request.
pub fn command(source: &Source, request: &Request) -> String {
    let file = |origin: &Origin| match origin {
        Origin::File(_) if origin.name().starts_with('-') => format!("./{}", origin.name()),
        Origin::File(_) | Origin::Url(_) => origin.name(),
        Origin::Stdin => "-".into(),
        Origin::Embedded(..) => "--demo".into(),
    };
    let words = chain!(
        source.origins.iter().map(file),
        (source.origins.len() > 1 || request.base.len() > 1).then(|| "--merge".into()),
        source.options.format.iter().flat_map(|format| ["--format".into(), format.clone()]),
        source.options.binaries.iter().flat_map(|binary| ["--binary".into(), escape::path(binary)]),
        request.arguments(),
    );
    format!("proftui {}", words.map(|word| escape::for_shell(&word)).join(" "))
}
