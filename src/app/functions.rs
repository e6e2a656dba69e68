//! The state of the Functions view.

use std::sync::Arc;

use super::list::ListView;
use super::tree_view::step;
use super::{Action, App, Task};
use crate::analysis::{FunctionRow, FunctionTable, NodeId, SortKey};
use crate::model::Shape;

/// The rows for one query, zoom and order.
pub struct Listing {
    pub table: Arc<FunctionTable>,
    pub rows: Vec<FunctionRow>,
    pub shape: Shape,
    pub sort: SortKey,
    zoom: NodeId,
    pub has_modules: bool,
    pub has_totals: bool,
}

impl Listing {
    /// The columns after the name, which scroll: 0 is the module, and the rest are the table's extras.
    pub fn further_columns(&self) -> std::ops::Range<usize> {
        usize::from(!self.has_modules)..self.table.extras.len() + 1
    }
}

#[derive(Default)]
pub struct Functions {
    pub listing: Option<Listing>,
    pub sort: SortKey,
    pub list: ListView,
    /// The first of [`Listing::further_columns`] that is in sight.
    pub first_column: usize,
    /// The key of the function to put the cursor on once the rows are there.
    pub wanted: Option<u64>,
    /// The user has not chosen a row, so the cursor stays on the first, whatever function comes to be there.
    stays_on_top: bool,
}

impl Functions {
    pub fn selected(&self) -> Option<&FunctionRow> {
        self.listing.as_ref()?.rows.get(self.list.cursor)
    }

    /// Drops the rows, and remembers the function under the cursor.
    pub fn invalidate(&mut self) -> Option<Listing> {
        let selected = self
            .listing
            .as_ref()
            .zip(self.selected())
            .map(|(listing, row)| listing.table.symbols.key(row.function));
        self.wanted = self.wanted.or(selected.filter(|_| !(self.stays_on_top && self.list.cursor == 0)));
        self.listing.take()
    }

    /// Orders the rows anew, with the cursor on the first.
    pub fn sort_by(&mut self, sort: SortKey) {
        (self.sort, self.listing, self.wanted, self.list) = (sort, None, None, ListView::default());
        self.stays_on_top = true;
        self.first_column = if let SortKey::Extra(at) = sort { at + 1 } else { self.first_column };
    }

    pub fn act(&mut self, action: Action, page: usize) {
        let Some(listing) = &self.listing else { return };
        match action {
            Action::Left => self.first_column = self.first_column.saturating_sub(1),
            Action::Right => self.first_column += 1,
            _ => self.list.step(step(action, page).unwrap_or(0), listing.rows.len()),
        }
    }
}

impl App {
    /// Makes sure that the Functions view has, or will have, the rows for the current query and zoom.
    pub(super) fn settle_functions(&mut self, rows: usize) {
        let is_coming = self.is_doing(Task::Functions);
        let Some(explorer) = self.explorer_mut() else { return };
        let (zoom, functions) = (explorer.tree.outline.root(), &mut explorer.functions);
        if let Some(listing) = functions
            .listing
            .as_ref()
            .filter(|listing| (listing.zoom, listing.sort) == (zoom, functions.sort))
        {
            let wanted = functions.wanted.take();
            functions.stays_on_top &= wanted.is_none() && functions.list.cursor == 0;
            let position = wanted.and_then(|key| {
                listing.rows.iter().position(|row| listing.table.symbols.key(row.function) == key)
            });
            functions.list.cursor = position.unwrap_or(functions.list.cursor);
            let further = listing.further_columns();
            functions.first_column = functions.first_column.min(further.end - 1).max(further.start);
            return functions.list.settle(listing.rows.len(), rows);
        }
        functions.invalidate();
        if is_coming {
            return;
        }
        let (sort, zoomed) = (functions.sort, explorer.zoomed_costs());
        let whole = (Arc::clone(&explorer.view.functions), explorer.view.function_costs.shape);
        let work = move |_: &Arc<_>| {
            let (table, shape) = zoomed
                .map(|cut| cut())
                .map_or(whole, |costs| (Arc::new(FunctionTable::new(&costs)), costs.shape));
            let has_modules = table.rows.iter().any(|row| table.symbols.module(row.function).is_some());
            let has_totals = table.rows.iter().any(|row| row.figures.new.total.is_some());
            Ok(Listing { rows: table.sorted(sort), table, shape, sort, zoom, has_modules, has_totals })
        };
        self.start(self.current, Task::Functions, work, |app, tab, listing| {
            if let Some(explorer) = app.explorer_at(tab) {
                explorer.functions.listing = Some(listing);
            }
        });
    }
}
