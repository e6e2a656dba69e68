//! How a run ends badly.

use std::io;

use itertools::Itertools;

use crate::analysis::{GateError, Ruling};
use crate::app::OpenError;
use crate::load::LoadError;
use crate::report::growth;
use crate::report::save::SaveError;
use crate::work::Cancelled;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error("{0}: there were warnings, and --strict is set")]
    Warned(String),
    #[error(transparent)]
    Usage(#[from] Usage),
    #[error(transparent)]
    Save(#[from] SaveError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("cannot record: {0}")]
    Record(crate::model::Error),
    #[error("cannot use the terminal: {0}")]
    Terminal(io::Error),
    #[error("{}", exceeded(.0))]
    Exceeded(Vec<Ruling>),
    #[error("--fail-above has nothing to judge: {0}")]
    Gate(#[from] GateError),
    #[error("cancelled")]
    Cancelled,
}

/// What is wrong with the arguments.
#[derive(Debug, thiserror::Error)]
pub enum Usage {
    /// The message of whatever parsed the configuration or a pattern.
    #[error("{0}")]
    Unparsable(String),
    #[error("standard input can be read only once; give the other profile as a file")]
    StdinTwice,
    #[error("`-` is standard input, but nothing is piped in")]
    NothingPiped,
    #[error("give a FILE, or pipe a profile in")]
    NoFile,
    #[error("give a FILE: the file picker needs a terminal")]
    NoTerminal,
    #[error("give one FILE, or --merge to add several together")]
    SeveralFiles,
    #[error("diff needs OLD and NEW, or one FILE with --base-snapshot, --base-label or --base-time")]
    NothingToCompare,
    #[error("--normalize scales a baseline; give --base, or another of the --base- flags")]
    NothingToScale,
    #[error("snapshot {0} has no tree to filter, so the two totals cannot be compared")]
    Unfilterable(u64),
    #[error("no function that has a cost matches `{0}`; `proftui top` lists them")]
    NoSuchFunction(String),
    #[error(
        "two builds do not share their instructions, so --asm compares nothing; leave it out to compare lines"
    )]
    NoComparison,
    #[error(
        "annotate counts a function wherever it is called, and takes no --zoom; --focus RE keeps some stacks"
    )]
    NoZoom,
    #[error("a --header must read `NAME: VALUE`, or be @FILE with such lines")]
    BadHeader,
    #[error("--header @{0}: {1}")]
    HeaderFile(String, String),
    #[error("--follow takes each FILE or URL alone, so it does not go with --merge")]
    FollowsMerged,
    #[error("massif cannot attach to a process; give it a command to run")]
    MassifAttached,
    #[error("pprof is binary; give -o PATH, or redirect the output")]
    BinaryOutput,
}

impl Error {
    /// 0 means that whoever read the output has had enough, which needs no message.
    pub fn status(&self) -> u8 {
        match self {
            Error::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => 0,
            Error::Usage(_) | Error::Open(OpenError::Query { .. }) | Error::Save(SaveError::IsInput(_)) => 2,
            Error::Gate(_) => 2,
            Error::Exceeded(_) => 3,
            Error::Open(_) | Error::Record(_) | Error::Warned(_) | Error::Save(_) => 1,
            Error::Output(_) | Error::Terminal(_) | Error::Cancelled => 1,
        }
    }
}

fn exceeded(rulings: &[Ruling]) -> String {
    let sentence = |Ruling { limit, old, new, .. }: &Ruling| {
        format!("{} grew by more than {}% ({})", limit.subject(), limit.percent, growth(*old, *new))
    };
    rulings.iter().filter(|ruling| ruling.is_exceeded).map(sentence).join("; ")
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        Error::Open(error.into())
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::Cancelled
    }
}
