//! The command line's grammar. Help, completions and the man page all come from it.

mod format_name;
mod query;
mod reading;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueHint};
use jiff::SignedDuration;
use query::QueryFlags;
pub use reading::{Reading, origin};

use crate::analysis::{Limit, Pattern, SortKey};
use crate::load::record::{CallGraph, Profiler};
use crate::report::export::Target;
use crate::runtime::config::ThemeChoice;

/// The examples come first, and fit 80 columns.
const HELP: &str = "\
{about}

  proftui FILE                    explore any profile; ? lists the keys
  proftui --demo                  explore the built-in ones
  proftui record -- ./app         record a command, or --pid N, and watch it
  proftui localhost:6060          the profiles of a Go server
  proftui new --base old          what changed
  proftui top FILE --my-code      a report; --json or --markdown for others
  proftui diff old new --fail-above 5%      fail a build that got slower
  proftui export FILE --to svg -o cpu.svg   write a flame graph

{usage-heading} {usage}

{all-args}{after-help}";
const STATUSES: &str =
    "Exit status: 0 done, 1 the input could not be read, 2 wrong usage, 3 a diff limit was exceeded.";

/// A profile explorer for the terminal: see where the time or the memory goes.
#[derive(Debug, Parser)]
#[command(name = "proftui", version, args_override_self = true, disable_help_subcommand = true)]
#[command(help_template = HELP, after_help = "--help has the rarer flags too.", after_long_help = STATUSES, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Files, URLs or HOST:PORT to explore, one tab each; `-` is standard input. The format comes from the content
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    /// Explore the built-in profiles
    #[arg(long)]
    pub demo: bool,
    /// Keep reading a file that grows, or keep asking a URL
    #[arg(long)]
    pub follow: bool,
    /// Take clicks and the wheel, in place of the terminal's own selection
    #[arg(long, hide_short_help = true)]
    pub mouse: bool,
    /// The terminal's background, or `none` for no colour
    #[arg(long, value_name = "THEME", hide_short_help = true)]
    pub theme: Option<ThemeChoice>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub query: QueryFlags,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Profile a command or a process, and explore it as it runs
    Record(RecordArguments),
    /// Print the format, metrics, totals, header and warnings
    Info(ReportArguments),
    /// Print functions, by self cost unless --sort says otherwise
    Top {
        #[command(flatten)]
        report: ReportArguments,
        /// The order of the rows; --limit cuts after sorting
        #[arg(long, value_name = "BY", default_value = "self")]
        sort: Sort,
    },
    /// Print the call tree
    Tree(ReportArguments),
    /// Print memory over time
    Timeline(ReportArguments),
    /// Print what changed from OLD to NEW
    ///
    /// Each may be a folder of repeated runs. With one file, it compares two snapshots, labels or ranges.
    Diff {
        #[command(flatten)]
        report: ReportArguments,
        /// Exit with status 3 if the total grew by more than this, such as 10%; with RE=10%, if the stacks through
        /// the matching functions did. May be repeated
        #[arg(long, value_name = "[RE=]PERCENT", value_parser = limit)]
        fail_above: Vec<Limit>,
        /// Count a limit as exceeded only if the change is also more than noise
        #[arg(long, requires = "fail_above")]
        beyond_noise: bool,
    },
    /// Print the cost of each line or instruction of a function
    Annotate(AnnotateArguments),
    /// Write the profile, after the filters, in another format
    Export {
        /// The profile; `-` is standard input
        #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
        /// The format to write
        #[arg(long, value_name = "FORMAT")]
        to: Target,
        /// The file to write, in place of standard output
        #[arg(short, long, value_name = "PATH")]
        output: Option<PathBuf>,
    },
    /// Print the configuration's path, and a commented default
    Config,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Sort {
    #[value(name = "self")]
    SelfCost,
    Total,
    Name,
}

impl From<Sort> for SortKey {
    fn from(sort: Sort) -> SortKey {
        match sort {
            Sort::SelfCost => SortKey::SelfCost,
            Sort::Total => SortKey::Total,
            Sort::Name => SortKey::Name,
        }
    }
}

#[derive(Debug, Args)]
pub struct ReportArguments {
    /// The profile; `-` is standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub form: Form,
}

/// How a report is written, and where it is cut.
#[derive(Clone, Copy, Debug, Args)]
pub struct Form {
    /// Print one JSON object, which is cut only on request
    #[arg(long)]
    pub json: bool,
    /// Print Markdown, for a ticket or a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
    /// Print at most this many rows
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Leave out rows below this share of the total
    #[arg(long, value_name = "P", value_parser = percentage)]
    pub min_percent: Option<f64>,
}

#[derive(Debug, Args)]
pub struct RecordArguments {
    /// The program to run, and its arguments
    #[arg(value_name = "COMMAND", trailing_var_arg = true, required_unless_present = "pid", value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    /// Attach to this process, which runs on afterwards
    #[arg(short, long, conflicts_with = "command")]
    pub pid: Option<u32>,
    /// The profiler [default: py-spy for Python if it is installed, else perf]
    #[arg(long, value_name = "PROFILER")]
    pub with: Option<Profiler>,
    /// How perf finds callers [default: dwarf for a command, fp for a process]
    #[arg(long, value_name = "HOW")]
    pub call_graph: Option<CallGraph>,
    /// End the recording, and a command with it, after so long, such as 30s or 5m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub duration: Option<Duration>,
    /// Where to keep the profiler's file [default: a new file, named after the program]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct AnnotateArguments {
    /// The profile; `-` is standard input
    #[arg(value_hint = ValueHint::FilePath)]
    pub file: PathBuf,
    /// Which function: of those that match, the one with the largest self cost
    #[arg(value_name = "RE", value_parser = Pattern::parse)]
    pub pattern: Pattern,
    /// Print the machine code, among its source lines
    #[arg(long)]
    pub asm: bool,
    #[command(flatten)]
    pub form: Form,
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.parse::<SignedDuration>().or_else(|_| format!("{text}s").parse());
    parsed
        .ok()
        .filter(SignedDuration::is_positive)
        .map(|it| it.unsigned_abs())
        .ok_or("expected a time, such as 30s or 5m")
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let value = text.strip_suffix('%').unwrap_or(text).trim_end().parse::<f64>().ok();
    value.filter(|value| value.is_finite() && *value >= 0.0).ok_or("expected a percentage, such as 10%")
}

/// A pattern may have an `=` of its own, as in `operator==10%`.
fn limit(text: &str) -> Result<Limit, String> {
    let (pattern, percent) = match text.rsplit_once('=') {
        Some(("", _)) => return Err("expected a pattern before the `=`, as in parse=10%".into()),
        Some((pattern, percent)) => (Some(Pattern::parse(pattern)?), percent),
        None => (None, text),
    };
    Ok(Limit { pattern, percent: percentage(percent.trim())? })
}
