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
    /// The columns after the name, which scroll: [`SortKey::Module`] and [`SortKey::Extra`].
    pub further: Vec<SortKey>,
    pub has_totals: bool,
}

impl Listing {
    fn new(table: Arc<FunctionTable>, shape: Shape, sort: SortKey, zoom: NodeId) -> Listing {
        let mut rows = table.sorted(sort);
        if sort == SortKey::Growth {
            // The question is about sites, not about their callers.
            rows.retain(|row| [row.cost.new.own, row.cost.old.own].iter().any(|own| own.unwrap_or(0) != 0));
        }
        let mut further: Vec<SortKey> = (0..table.extras.len()).map(SortKey::Extra).collect();
        if rows.iter().any(|row| table.symbols.module(row.function).is_some()) {
            further.insert(table.calls().is_some().into(), SortKey::Module);
        }
        let has_totals = rows.iter().any(|row| row.cost.new.total.is_some());
        Listing { table, rows, shape, sort, zoom, further, has_totals }
    }
}

#[derive(Default)]
pub struct Functions {
    pub listing: Option<Listing>,
    pub sort: SortKey,
    pub list: ListView,
    /// The first of [`Listing::further`] that is in sight.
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
            functions.first_column = functions.first_column.min(listing.further.len().saturating_sub(1));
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
            Ok(Listing::new(table, shape, sort, zoom))
        };
        self.start(self.current, Task::Functions, work, |app, tab, listing| {
            if let Some(explorer) = app.explorer_at(tab) {
                let sorted = listing.further.iter().position(|&column| column == listing.sort);
                explorer.functions.first_column = sorted.unwrap_or(explorer.functions.first_column);
                explorer.functions.listing = Some(listing);
            }
        });
    }
}
