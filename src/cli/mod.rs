//! The command line.

mod annotate;
mod arguments;
mod error;
mod explore;
mod record;
mod reports;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use error::{Error, Usage};
use reports::Kind;

use crate::analysis::Gate;
use crate::input::MAX_THREADS;
use crate::model::Origin;
use crate::runtime::config::{self, Config};
use crate::text::escape::{self, visible};

/// Runs proftui with the arguments of this process.
pub fn main() -> ExitCode {
    let matches = Arguments::command().try_get_matches().unwrap_or_else(|error| defused(error).exit());
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if !matches!(arguments.command, Some(Command::Config | Command::Completions { .. } | Command::Man)) {
        start_thread_pool();
    }
    let Err(error) = run(arguments, &matches) else { return ExitCode::SUCCESS };
    if error.status() != 0 {
        complain(&error.to_string());
    }
    ExitCode::from(error.status())
}

/// More threads gain nothing here, and each costs address space. If this fails, rayon tries again when needed.
fn start_thread_pool() {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
}

/// The same error with control characters escaped, and URLs without their passwords. clap quotes arguments as they
/// are, and `proftui *` can pass it any file name.
fn defused(error: clap::Error) -> clap::Error {
    let shown =
        std::env::args_os().map(|argument| arguments::origin(argument.into())).map(|origin| match origin {
            Origin::Stdin => "-".into(),
            other => other.name(),
        });
    let vague = || clap::Error::new(error.kind()).with_cmd(&Arguments::command());
    Arguments::command().try_get_matches_from(shown).err().unwrap_or_else(vague)
}

fn run(mut arguments: Arguments, matches: &ArgMatches) -> Result<(), Error> {
    arguments.reading.read_headers()?;
    // An error in the configuration stops only the runs that depend on it.
    let is_explorer =
        matches!(arguments.command, None | Some(Command::Record(_))) && io::stdout().is_terminal();
    let config = match arguments.command {
        _ if is_explorer || arguments.query.my_code => config::load().map_err(Usage::Unparsable)?,
        // It decides only the colours of a flame graph.
        Some(Command::Export { .. }) => config::load().unwrap_or_default(),
        _ => Config::default(),
    };
    if is_explorer {
        crate::analysis::Library::prepare();
    }
    let innermost = matches.subcommand().map_or(matches, |(_, matches)| matches);
    let request = arguments.query.request(innermost, &config.settings.library, arguments.reading.merge);
    let request = request.map_err(Usage::Unparsable)?;
    if let (None, [first, ..]) = (&arguments.command, &arguments.files[..])
        && let Some(meant) = mistyped_command(first)
    {
        complain(&format!("did you mean `proftui {meant}`?"));
    }
    let reading = &arguments.reading;
    let print = |kind, report| reports::report(kind, report, reading, request.clone());
    match &arguments.command {
        Some(Command::Info(report)) => print(Kind::Info, report),
        Some(Command::Top { report, sort }) => print(Kind::Top((*sort).into()), report),
        Some(Command::Tree(report)) => print(Kind::Tree, report),
        Some(Command::Timeline(report)) => print(Kind::Timeline, report),
        Some(Command::Diff { report, fail_above, beyond_noise }) => {
            let gate = Gate { limits: fail_above.clone(), beyond_noise: *beyond_noise };
            reports::report(Kind::Diff(&gate), report, reading, request.clone())
        }
        Some(Command::Export { files, to, output }) => {
            reports::export(files, *to, output.as_deref(), reading, &request)
        }
        Some(Command::Annotate(arguments)) => annotate::annotate(arguments, reading, &request),
        Some(Command::Record(asked)) => record::record(asked, &arguments, request, config),
        Some(Command::Config) => print_config(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Arguments::command(), "proftui", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Some(Command::Man) => Ok(clap_mangen::Man::new(Arguments::command()).render(&mut io::stdout())?),
        None => explore::explore(&arguments, request, config),
    }
}

/// The command that a file which does not exist looks like.
fn mistyped_command(file: &std::path::Path) -> Option<String> {
    let word = file.to_str().filter(|word| word.len() > 2 && !file.exists())?;
    let command = Arguments::command();
    let mut names = command.get_subcommands().map(clap::Command::get_name);
    names.find(|name| strsim::damerau_levenshtein(name, word) <= 1 + name.len() / 6).map(str::to_owned)
}

/// The output is itself a valid configuration, to be saved at the path in its first line.
fn print_config() -> Result<(), Error> {
    if let Err(error) = config::load() {
        complain(&format!("warning: {error}"));
    }
    let path = config::path().map_or("(there is no home directory)".into(), |path| escape::path(&path));
    Ok(write!(io::stdout(), "# {path}\n\n{}", config::commented_default())?)
}

/// Writes a message to standard error, if that still works.
fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "proftui: {}", visible(message));
}
