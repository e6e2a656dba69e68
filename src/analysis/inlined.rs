//! Counts inlined frames as the function that holds them, which is their host.

use std::sync::Arc;

use foldhash::HashMap;

use super::aggregate::Detail;
use super::transformed::Transformed;
use super::{Grouping, Query};
use crate::model::StackId;

/// What becomes of inlined frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlined {
    #[default]
    Shown,
    Removed,
    /// Each becomes a frame of its host, and keeps its own line and address.
    Renamed,
}

impl Inlined {
    pub fn of(query: &Query, detail: Detail) -> Inlined {
        match query.grouping {
            _ if !query.merges_inlined => Inlined::Shown,
            Grouping::Function | Grouping::Module if detail != Detail::Code => Inlined::Removed,
            _ => Inlined::Renamed,
        }
    }
}

impl Transformed {
    pub(super) fn merge_inlined(&mut self, inlined: Inlined) {
        let old = Arc::clone(&self.arena.symbols);
        if inlined == Inlined::Shown || !old.has_inlined() {
            return;
        }
        let mut symbols = Arc::clone(&old);
        let mut renamed = HashMap::default();
        self.rewrite(|builder, parent, frame| {
            let function = old.function_of(frame);
            let host =
                (parent != StackId::ROOT && old.is_inlined(frame)).then(|| builder.stacks().frame(parent));
            // `perf script` calls a function inlined, and gives it no module, if its symbol has another name.
            let host = host.map(|host| symbols.function_of(host));
            match host.filter(|&host| old.module(function).is_some() || old.module(host).is_none()) {
                None => builder.push(parent, frame),
                Some(_) if inlined == Inlined::Removed => parent,
                Some(host) => {
                    let rename = || Arc::make_mut(&mut symbols).intern_in(host, old.frame(frame));
                    builder.push(parent, *renamed.entry((host, frame)).or_insert_with(rename))
                }
            }
        });
        self.arena.symbols = symbols;
    }
}
