//! How a run ends badly.

use std::io;

use crate::model::Error;
use crate::work::Cancelled;

/// A message, and the exit status that goes with it.
#[derive(Debug)]
pub enum Failure {
    /// The input could not be read, or the output not written.
    Input(String),
    Usage(String),
    /// `diff --fail-above`.
    Limit(String),
    /// Whoever read the output has had enough.
    ClosedPipe,
}

impl Failure {
    pub fn status(&self) -> u8 {
        match self {
            Failure::ClosedPipe => 0,
            Failure::Input(_) => 1,
            Failure::Usage(_) => 2,
            Failure::Limit(_) => 3,
        }
    }

    pub fn message(&self) -> Option<&str> {
        match self {
            Failure::Input(message) | Failure::Usage(message) | Failure::Limit(message) => Some(message),
            Failure::ClosedPipe => None,
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::Input(format!("cannot write the output: {error}")),
        }
    }
}

impl From<Cancelled> for Failure {
    fn from(cancelled: Cancelled) -> Self {
        Failure::Input(Error::from(cancelled).message())
    }
}
