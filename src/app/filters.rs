//! The keys that add and remove transforms.

use std::sync::Arc;

use super::{Action, App};
use crate::analysis::{Pattern, Selection, Transform};
use crate::model::{Direction, Shape};

impl App {
    /// Does what a key of the Filter section asks.
    pub(super) fn filter(&mut self, action: Action) {
        let Some(explorer) = self.explorer() else { return };
        let has_allocator_frames = explorer.profile().has_allocator_frames;
        match action {
            Action::CollapseRecursion => self.toggle(Transform::CollapseRecursion),
            Action::MyCode => self.toggle(Transform::MyCode(Arc::clone(&self.settings.library))),
            Action::Allocators if !has_allocator_frames => {
                self.tell("no allocator frames are hidden in this profile")
            }
            Action::Allocators => self.edit_query(|query| query.allocators ^= true),
            Action::SplitThreads => self.edit_query(|query| query.split_threads ^= true),
            Action::ClearFilters => self.edit_query(|query| {
                query.transforms.clear();
                query.selection = Selection { snapshot: query.selection.snapshot, ..Selection::default() };
            }),
            _ => match self.transform_of_selection(action) {
                Ok(transform) => self.edit_query(|query| {
                    if query.transforms.last() != Some(&transform) {
                        query.transforms.push(transform);
                    }
                }),
                Err(reason) => self.tell(reason),
            },
        }
    }

    fn toggle(&mut self, transform: Transform) {
        self.edit_query(|query| match query.transforms.iter().position(|active| *active == transform) {
            Some(at) => drop(query.transforms.remove(at)),
            None => query.transforms.push(transform),
        });
    }

    fn transform_of_selection(&self, action: Action) -> Result<Transform, &'static str> {
        let (explorer, selection) = self
            .explorer()
            .and_then(|explorer| Some((explorer, explorer.selection()?)))
            .ok_or("nothing is selected")?;
        let (costs, symbols) = (explorer.view.costs(), explorer.view.tree.symbols());
        if action == Action::CollapseModule {
            let place = selection.node.and_then(|(tree, node)| tree.node(node).place);
            let module = symbols.frame(place.unwrap_or(symbols.first_frame(selection.function))).module;
            let module =
                Some(module).filter(|module| !module.is_empty()).or(symbols.module(selection.function));
            return Ok(Transform::CollapseModule(Pattern::names([
                module.ok_or("the profile gives no module for this function")?
            ])));
        }
        let function = costs
            .subject(selection.function)
            .ok_or("filters act on functions, and this row is a group of them")?;
        let name = Pattern::names([symbols.name(function)]);
        Ok(match action {
            Action::Hide => Transform::Hide(name),
            Action::Drop => Transform::Ignore(name),
            // Top-down, the function becomes the root, which merges its call sites. Bottom-up, its callers are the point.
            _ if explorer.view.tree.direction() == Direction::TopDown && costs.shape != Shape::Flat => {
                Transform::ShowFrom(name)
            }
            _ => Transform::Focus(name),
        })
    }
}
