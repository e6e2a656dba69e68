//! A profile across its snapshots, its time and its labels: what a selection is chosen from.

use super::history::History;
use super::{Costs, LabelCosts, Query};
use crate::model::Profile;

/// What the Timeline view and the menus show. The transforms apply to all of it.
#[derive(Debug, Default)]
pub struct Overview {
    pub history: History,
    pub labels: LabelCosts,
    /// Nanoseconds from the first sample to just after the last, or 0 if they have no times.
    pub length: i64,
}

impl Overview {
    pub fn new(profile: &Profile, query: &Query, costs: &Costs) -> Overview {
        let length = profile.time_span.map_or(0, |(start, end)| end.saturating_sub(start).saturating_add(1));
        Overview {
            history: History::new(profile, costs),
            labels: LabelCosts::new(profile, query, costs),
            length,
        }
    }

    pub fn has_times(&self) -> bool {
        self.length > 0
    }
}
