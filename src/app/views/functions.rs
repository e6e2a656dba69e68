//! The Functions view: a table that can be sorted.

use std::sync::Arc;

use itertools::Itertools;

use super::{Context, Selected, View, ViewKind, ViewOutput, enter_if};
use crate::analysis::{Answer, FunctionRow, FunctionTable, NodeId, Occurrences, SortKey};
use crate::app::{
    Action, Click, Command, Commands, FunctionKey, Hint, ListCursor, Order, Task, TreeRows, Work,
};
use crate::model::{FunctionId, Shape, Unit};
use crate::text::shorten::file_name;
use crate::text::width::{head, width};

/// The first rows decide which columns earn their room, so that scrolling changes nothing.
const JUDGED_ROWS: usize = 40;

/// The rows for one query, zoom and order. It never changes once a job has made it.
pub struct Listing {
    pub table: Arc<FunctionTable>,
    pub rows: Vec<FunctionRow>,
    pub shape: Shape,
    pub sort: SortKey,
    pub has_totals: bool,
    /// The columns after the name, which scroll sideways. Those that say the same in nearly every row come last.
    pub side_columns: Vec<SideColumn>,
    /// How many of the side columns differ from row to row.
    pub varied: usize,
    /// The module of nearly every row, if there is one.
    pub usual_module: Option<String>,
    /// The cells that nearly every short name fits in.
    pub name_cells: usize,
    zoom: NodeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideColumn {
    Module,
    /// A position in [`FunctionTable::extras`].
    Extra(usize),
}

impl SideColumn {
    pub fn text(self, table: &FunctionTable, function: FunctionId) -> Option<String> {
        match self {
            SideColumn::Module => table.symbols.module(function).map(|module| file_name(module).to_owned()),
            SideColumn::Extra(at) => table.extras[at].text(function),
        }
    }

    pub fn sort_key(self) -> SortKey {
        match self {
            SideColumn::Module => SortKey::Module,
            SideColumn::Extra(at) => SortKey::Extra(at),
        }
    }
}

impl Listing {
    fn new(table: Arc<FunctionTable>, shape: Shape, unit: Unit, sort: SortKey, zoom: NodeId) -> Listing {
        let mut rows = table.sorted(sort);
        if sort == SortKey::Growth {
            // The question is about allocation sites, not about their callers.
            rows.retain(|row| [row.cost.new, row.cost.old].iter().any(|it| it.self_cost.or_zero() != 0));
        }
        let mut side_columns: Vec<_> = (0..table.extras.len()).map(SideColumn::Extra).collect();
        if rows.iter().any(|row| table.symbols.module(row.function).is_some()) {
            side_columns.insert(table.calls().is_some().into(), SideColumn::Module);
        }
        let has_totals = rows.iter().any(|row| row.cost.new.total.value().is_some());
        let judged = rows.iter().take(JUDGED_ROWS).map(|row| row.function).collect_vec();
        let usual = |column: SideColumn| {
            let texts = judged.iter().map(|&function| column.text(&table, function)).counts();
            texts.into_iter().find(|&(_, count)| 4 * count >= 3 * judged.len()).map(|(text, _)| text)
        };
        let repeats_self = |column: SideColumn| {
            let self_text = |row: &FunctionRow| row.cost.new.self_cost.value().map(|value| unit.short(value));
            let same = rows
                .iter()
                .take(JUDGED_ROWS)
                .filter(|row| column.text(&table, row.function) == self_text(row));
            4 * same.count() >= 3 * judged.len()
        };
        let is_idle = |&column: &SideColumn| usual(column).is_some() || repeats_self(column);
        side_columns.sort_by_cached_key(is_idle);
        let varied = side_columns.partition_point(|column| !is_idle(column));
        let usual_module = usual(SideColumn::Module).flatten();
        let widths = judged.iter().map(|&function| width(head(table.symbols.short_name(function), 200)));
        let name_cells = widths.sorted().nth(judged.len() * 9 / 10).unwrap_or(0);
        Listing { table, rows, shape, sort, has_totals, side_columns, varied, usual_module, name_cells, zoom }
    }

    fn key(&self, row: &FunctionRow) -> FunctionKey {
        self.table.symbols.key(row.function)
    }
}

#[derive(Default)]
pub struct FunctionsView {
    listing: Option<Listing>,
    sort: SortKey,
    list: ListCursor,
    /// The first side column in sight, once the user has asked for them. Until then, names come first.
    first_column: Option<usize>,
    /// The function to put the cursor on once the rows are there.
    wanted: Option<FunctionKey>,
    /// The user has not chosen a row, so the cursor stays on the first, whatever function comes to be there.
    stays_on_top: bool,
}

impl FunctionsView {
    /// The rows with their cursor, and the first of [`Listing::side_columns`] that is in sight.
    pub fn shown(&self) -> Option<(&Listing, ListCursor, Option<usize>)> {
        Some((self.listing.as_ref()?, self.list, self.first_column))
    }

    pub fn sort(&self) -> SortKey {
        self.sort
    }

    /// Orders the rows anew, with the cursor on the first.
    pub(super) fn sort_by(&mut self, sort: SortKey) {
        *self = Self { sort, stays_on_top: true, first_column: self.first_column, ..Self::default() };
    }

    pub(super) fn receive(&mut self, listing: Listing) {
        let sorted = listing.side_columns.iter().position(|column| column.sort_key() == listing.sort);
        self.first_column = sorted.or(self.first_column);
        self.listing = Some(listing);
    }
}

impl View for FunctionsView {
    fn act(&mut self, action: Action, context: &Context) -> Commands {
        let tree = Command::Explore(Order::Show(ViewKind::Tree));
        match (action, &self.listing) {
            (Action::Zoom, _) if context.answer.has_callers() => return Order::ShowCallers.into(),
            (Action::Zoom, _) => return vec![tree],
            (Action::HotPath, _) => return vec![tree, Command::Tell("the hot path is in the tree".into())],
            (_, None) => {}
            (Action::Left, _) => self.first_column = self.first_column.and_then(|at| at.checked_sub(1)),
            (Action::Right, _) => self.first_column = Some(self.first_column.map_or(0, |at| at + 1)),
            (_, Some(Listing { rows, .. })) => {
                self.list.step(action.step(context.page()).unwrap_or(0), rows.len())
            }
        }
        Commands::new()
    }

    fn click(&mut self, click: Click, context: &Context) -> Commands {
        let length = self.listing.as_ref().map_or(0, |listing| listing.rows.len());
        let row = click.within(context.layout.rows);
        enter_if(row.is_some_and(|(_, row)| self.list.click(row, length)), click)
    }

    fn settle(&mut self, context @ &Context { answer, zoom, .. }: &Context) -> Option<Work> {
        let sort = self.sort;
        let is_current = |listing: &&Listing| listing.zoom == zoom && listing.sort == sort;
        if let Some(listing) = self.listing.as_ref().filter(is_current) {
            let wanted = self.wanted.take();
            self.stays_on_top &= wanted.is_none() && self.list.cursor == 0;
            let position = wanted.and_then(|key| listing.rows.iter().position(|row| listing.key(row) == key));
            if let Some(position) = position {
                self.list.follow(position);
            }
            self.first_column = self.first_column.min(listing.side_columns.len().checked_sub(1));
            self.list.settle(listing.rows.len(), context.page());
            return None;
        }
        self.invalidate();
        let whole = (Arc::clone(&answer.functions), answer.function_costs.shape);
        let unit = answer.costs().unit();
        let zoomed = (zoom != NodeId::ROOT).then(|| answer.within(zoom));
        Some(Work::new(Task::View(ViewKind::Functions), move |_| {
            let costs = zoomed.map(|cut| cut());
            let (table, shape) = costs.map_or(whole, |cut| (Arc::new(FunctionTable::new(&cut)), cut.shape));
            Ok(ViewOutput::Functions(Listing::new(table, shape, unit, sort, zoom)).into())
        }))
    }

    fn hints(&self, answer: &Answer) -> Vec<Hint> {
        let enter = if answer.has_callers() { "callers" } else { "in tree" };
        vec![
            (&[Action::Zoom], enter),
            (&[Action::Sort], "sort"),
            (&[Action::Search], "search"),
            (&[Action::Left, Action::Right], "columns"),
            (&[Action::Group], "group"),
        ]
    }

    fn enter(&mut self, function: Option<FunctionId>, context: &Context) -> Commands {
        self.wanted = function.map(|function| context.answer.key(function));
        Commands::new()
    }

    fn selected<'a>(&'a self, _: &'a Answer, _: &TreeRows) -> Option<Selected<'a>> {
        let &FunctionRow { function, cost } = self.listing.as_ref()?.rows.get(self.list.cursor)?;
        Some(Selected {
            function,
            cost,
            row_total: cost.new.total,
            node: None,
            has_self: true,
            is_inverted: false,
        })
    }

    fn invalidate(&mut self) -> Box<dyn Send> {
        let listing = self.listing.take();
        let selected = listing.as_ref().and_then(|old| Some(old.key(old.rows.get(self.list.cursor)?)));
        self.wanted = self.wanted.or(selected.filter(|_| !(self.stays_on_top && self.list.cursor == 0)));
        Box::new(listing)
    }

    fn step_to_match(&mut self, step: isize, occurrences: &Occurrences) -> bool {
        let Some(Listing { rows, .. }) = &self.listing else { return false };
        let count = rows.len() as isize;
        let from = self.list.cursor;
        let mut onwards = (1..=count).map(|far| (from as isize + step * far).rem_euclid(count) as usize);
        self.list.cursor = onwards.find(|&at| occurrences.matches(rows[at].function)).unwrap_or(from);
        true
    }

    fn show_function(&mut self, function: FunctionKey) -> bool {
        self.wanted = Some(function);
        true
    }
}
