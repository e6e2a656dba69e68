//! The command line's grammar. Help, completions and the man page all come from it.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{ArgMatches, Args, Parser, Subcommand, ValueHint};
use itertools::Itertools;
use jiff::SignedDuration;

use super::Usage;
use super::format_name::FormatName;
use crate::analysis::{
    Grouping, LabelFilter, LabelKey, Library, Limit, Pattern, Request, Selection, SortKey, TimeRange,
    Transform,
};
use crate::formats;
use crate::input::Header;
use crate::load::Source;
use crate::load::record::{CallGraph, Profiler};
use crate::model::{Direction, Origin, Url};
use crate::report::export::Target;
use crate::runtime::config::ThemeChoice;

const EXAMPLES: &str = "\
Examples:
  proftui massif.out.4242                      explore a profile; ? lists the keys
  proftui --demo                               explore the built-in profiles
  proftui record -- ./app --its-flag           record a command, and explore it while it runs
  proftui record --pid 4242                    the same for a process that is running
  proftui localhost:6060                       the profiles of a Go server
  perf script | proftui                        follow a pipe
  proftui top cpu.pb.gz --my-code              the hottest functions, without libraries
  proftui tree perf.data --focus parse --json  the stacks through `parse`, for a script
  proftui annotate perf.data parse --asm       the cost of each instruction of `parse`
  proftui diff old.txt new.txt --fail-above 5% fail a build that got slower
  proftui export perf.data --to svg -o cpu.svg write a flame graph

Exit status: 0 done, 1 the input could not be read, 2 wrong usage, 3 a diff limit was exceeded.";

/// A profile explorer for the terminal: see where the time or the memory goes.
#[derive(Debug, Parser)]
#[command(name = "proftui", version, args_override_self = true, after_help = EXAMPLES, max_term_width = 110, disable_help_subcommand = true)]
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
    #[arg(long)]
    pub mouse: bool,
    /// The terminal's background, or `none` for no colour
    #[arg(long, value_name = "THEME")]
    pub theme: Option<ThemeChoice>,
    #[command(flatten)]
    pub reading: Reading,
    #[command(flatten)]
    pub query: QueryFlags,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run a profiler on a command or a process, and explore the recording as it comes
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
    /// Print what changed from OLD to NEW, each a file or a folder of repeated runs; or between two snapshots, labels or ranges of one file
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
    /// Print the cost of each source line, or instruction, of the hottest function that matches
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
    /// Print the path of the configuration file, and a commented default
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

#[derive(Debug, Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Skip detection
    #[arg(long, global = true, value_name = "NAME", value_parser = FormatName)]
    format: Option<String>,
    /// A profiled program or library, its debug file, or a folder of them, for names and machine code; may be repeated
    #[arg(long, global = true, value_name = "PATH")]
    pub binary: Vec<PathBuf>,
    /// Send this with each request for a URL; @FILE reads such lines from a file
    #[arg(long, global = true, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The same, once they are read.
    #[arg(skip)]
    headers: Vec<Header>,
    /// Add all the files into one profile
    #[arg(long, global = true)]
    pub merge: bool,
    /// Make a warning exit status 1
    #[arg(long, global = true)]
    pub strict: bool,
    /// A directory to look for source files in
    #[arg(long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub source_root: Vec<PathBuf>,
    /// Look for source files under OLD in NEW
    #[arg(long, global = true, value_name = "OLD=NEW", value_parser = prefix_pair)]
    pub source_map: Vec<(String, String)>,
}

impl Reading {
    /// This is not left to clap, whose messages would repeat the value.
    pub fn read_headers(&mut self) -> Result<(), Usage> {
        for given in &self.header {
            let text = match given.strip_prefix('@') {
                Some(path) => {
                    fs::read_to_string(path).map_err(|it| Usage::HeaderFile(path.into(), it.to_string()))?
                }
                None => given.clone(),
            };
            for line in text.lines().filter(|line| !line.trim().is_empty()) {
                self.headers.push(Header::parse(line).ok_or(Usage::BadHeader)?);
            }
        }
        Ok(())
    }

    pub fn source(&self, origins: Vec<Origin>) -> Source {
        let options = formats::Options {
            format: self.format.clone(),
            binaries: self.binary.clone(),
            headers: self.headers.clone(),
            ..Default::default()
        };
        Source { origins, options }
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Query (filters match function names, and apply in the order given)")]
pub struct QueryFlags {
    /// The metric: its name, or the start of it
    #[arg(long, global = true, value_name = "NAME")]
    metric: Option<String>,
    /// The snapshot of a heap profile, by the file's own number [default: the peak]
    #[arg(long, global = true, value_name = "N")]
    snapshot: Option<u64>,
    /// [default: bottom-up for heap profiles, else top-down]
    #[arg(long, global = true)]
    direction: Option<Direction>,
    /// What a node is
    #[arg(long, global = true, value_name = "BY", default_value = "function")]
    group: Grouping,
    /// Keep the stacks that have a matching frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    focus: Vec<Pattern>,
    /// Drop the stacks that have a matching frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    ignore: Vec<Pattern>,
    /// Remove matching frames; their cost goes to the nearest caller that stays
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    hide: Vec<Pattern>,
    /// Remove all other frames
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    show: Vec<Pattern>,
    /// Start each stack at its outermost matching frame, and drop the stacks without one
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    show_from: Vec<Pattern>,
    /// Let a function that calls itself, directly or not, stand once in a stack
    #[arg(long, global = true)]
    collapse_recursion: bool,
    /// Make each matching module one frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    collapse_module: Vec<Pattern>,
    /// Hide standard-library, runtime and allocator frames
    #[arg(long, global = true)]
    pub my_code: bool,
    /// Show the allocator's frames in heaptrack and DHAT profiles
    #[arg(long, global = true)]
    allocators: bool,
    /// Show inlined functions as frames [default, but not for a perf.data with frame pointers]
    #[arg(long, global = true, overrides_with = "no_inline")]
    inline: bool,
    /// Count inlined functions as the functions that hold them, as `perf report` does
    #[arg(long, global = true)]
    no_inline: bool,
    /// Only these threads
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    thread: Vec<Pattern>,
    /// Give each thread a root
    #[arg(long, global = true)]
    split_threads: bool,
    /// Only the samples with such a label, or with KEY=(none) those without; `info` lists the labels
    #[arg(long, global = true, value_name = "KEY=RE", value_parser = LabelFilter::parse)]
    label: Vec<LabelFilter>,
    /// Give each value of this label a root
    #[arg(long, global = true, value_name = "KEY")]
    split_by: Vec<String>,
    /// Only this range, in seconds from the start; -10.. is the last ten
    #[arg(long, global = true, allow_hyphen_values = true, value_name = "FROM..TO", value_parser = TimeRange::parse)]
    time: Option<TimeRange>,
    /// Only the stacks through this node of the tree; repeat it to give the path, if the name is in several places
    #[arg(long, global = true, value_name = "NAME")]
    zoom: Vec<String>,
    /// Compare with this profile, or folder of repeated runs; with --merge, with the sum of all that are given
    #[arg(long, global = true, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// Compare with this snapshot
    #[arg(long, global = true, value_name = "N")]
    base_snapshot: Option<u64>,
    /// Compare with the samples that have this label, in place of --label's
    #[arg(long, global = true, value_name = "KEY=RE", value_parser = LabelFilter::parse)]
    base_label: Vec<LabelFilter>,
    /// Compare with these threads
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    base_thread: Vec<Pattern>,
    /// Compare with this range
    #[arg(long, global = true, value_name = "FROM..TO", value_parser = TimeRange::parse)]
    base_time: Option<TimeRange>,
    /// Scale the baseline to the same total
    #[arg(long, global = true)]
    normalize: bool,
}

impl QueryFlags {
    /// `matches` gives the order of the filters, which the fields have lost.
    pub fn request(
        &self,
        matches: &ArgMatches,
        library: &Arc<Library>,
        merge: bool,
    ) -> Result<Request, String> {
        let with = |patterns: &[Pattern], make: fn(_) -> _| patterns.iter().cloned().map(make).collect_vec();
        let given = [
            with(&self.focus, Transform::Focus),
            with(&self.ignore, Transform::Ignore),
            with(&self.hide, Transform::Hide),
            with(&self.show, Transform::Show),
            with(&self.show_from, Transform::ShowFrom),
            with(&self.collapse_module, Transform::CollapseModule),
            Vec::from_iter(self.collapse_recursion.then_some(Transform::CollapseRecursion)),
            Vec::from_iter(self.my_code.then(|| Transform::MyCode(Arc::clone(library)))),
        ];
        let mut transforms = Vec::new();
        for of_one_flag in given.into_iter().filter(|transforms| !transforms.is_empty()) {
            let positions = matches.indices_of(&of_one_flag[0].flag().replace('-', "_"));
            transforms.extend(positions.into_iter().flatten().zip(of_one_flag));
        }
        transforms.sort_by_key(|&(position, _)| position);
        let position = |flag| matches.indices_of(flag).into_iter().flatten();
        let named = position("split_by").zip(self.split_by.iter().cloned().map(LabelKey::Named));
        let split =
            named.chain(position("split_threads").zip(self.split_threads.then_some(LabelKey::Thread)));
        Ok(Request {
            metric: self.metric.clone(),
            snapshot: self.snapshot,
            selection: selection(&self.thread, &self.label, self.time)?,
            base_selection: selection(&self.base_thread, &self.base_label, self.base_time)?,
            transforms: transforms.into_iter().map(|(_, transform)| transform).collect(),
            grouping: self.group,
            allocators: self.allocators,
            merges_inlined: (self.inline || self.no_inline).then_some(self.no_inline),
            split: split.sorted_by_key(|&(position, _)| position).map(|(_, key)| key).collect(),
            direction: self.direction,
            zoom: self.zoom.clone(),
            base: self.base.iter().cloned().map(origin).tail(if merge { usize::MAX } else { 1 }).collect(),
            base_snapshot: self.base_snapshot,
            normalize: self.normalize,
            library: Arc::clone(library),
        })
    }
}

/// A sample must have each key, with any of the values that are given for it.
fn selection(
    threads: &[Pattern],
    labels: &[LabelFilter],
    time: Option<TimeRange>,
) -> Result<Selection, String> {
    let threads = threads.iter().map(|values| (&LabelKey::Thread, values));
    let given = threads.chain(labels.iter().map(|filter| (&filter.key, &filter.values))).collect_vec();
    let mut selection = Selection { time, ..Selection::default() };
    for &(key, _) in &given {
        let values = given.iter().filter(|&&(other, _)| other == key).map(|&(_, values)| values.clone());
        selection.choose(key.clone(), Some(Pattern::any_of(&values.collect_vec())?));
    }
    Ok(selection)
}

pub fn origin(path: PathBuf) -> Origin {
    match path.to_str().filter(|_| !path.exists()).and_then(Url::parse) {
        Some(url) => Origin::Url(url),
        None if path.as_os_str() == "-" => Origin::Stdin,
        None => Origin::File(path),
    }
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

fn prefix_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(old, new)| (old.into(), new.into())).ok_or("expected OLD=NEW")
}
