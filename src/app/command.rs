//! What a view, an overlay or a key can ask of the app.

use std::path::PathBuf;

use super::{Action, Effect, Order, Overlay, Payload, QueryEdit, Work};
use crate::model::Origin;

/// Commands are carried out in order.
pub type Commands = Vec<Command>;

pub enum Command {
    Tell(String),
    Warn(String),
    /// Do what this action's key does.
    Act(Action),
    /// Have the tab's explorer do something.
    Explore(Order),
    /// Run a job, in place of the tab's running one of the same task.
    Start(Work),
    Open(Overlay),
    CloseOverlay,
    /// Ask for a path to write to.
    Save(Payload),
    OpenFile(PathBuf),
    /// Read this in place of the tab's source, and follow it or not.
    Reopen(Origin, bool),
    StopRecording,
    Effect(Effect),
}

pub fn tell(text: impl Into<String>) -> Commands {
    vec![Command::Tell(text.into())]
}

pub fn warn(text: impl Into<String>) -> Commands {
    vec![Command::Warn(text.into())]
}

impl From<Order> for Commands {
    fn from(order: Order) -> Commands {
        vec![Command::Explore(order)]
    }
}

impl From<QueryEdit> for Commands {
    fn from(edit: QueryEdit) -> Commands {
        Order::Edit(edit).into()
    }
}

impl From<Work> for Commands {
    fn from(work: Work) -> Commands {
        vec![Command::Start(work)]
    }
}

impl From<Overlay> for Commands {
    fn from(overlay: Overlay) -> Commands {
        vec![Command::Open(overlay)]
    }
}
