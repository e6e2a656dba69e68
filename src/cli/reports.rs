//! The commands that print an answer and end.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::{Reading, ReportArguments, origin};
use super::{Failure, complain};
use crate::analysis::{Query, Request, Tree, function_costs, tree_costs};
use crate::load::{Loaded, Source, load};
use crate::model::{Origin, Profile};
use crate::report::export::{self, Target};
use crate::report::{self, Report, growth};
use crate::text::shorten::file_name;
use crate::work::Progress;

/// The rows of the summary that stands in for the explorer.
const SUMMARY_ROWS: usize = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Info,
    Top,
    Tree,
    Timeline,
    Diff { fail_above: Option<f64> },
}

/// A profile that has been read, with its query and its warnings so far.
struct Subject {
    profile: Arc<Profile>,
    query: Query,
    name: String,
    warnings: Vec<String>,
    /// How many warnings have been printed, those about the baseline included.
    warned: usize,
}

impl Subject {
    fn open(origins: &[Origin], reading: &Reading, request: &Request) -> Result<Subject, Failure> {
        check_usage(origins, request)?;
        let source = Source { origins: origins.to_vec(), options: reading.options() };
        let base = request.base.as_ref().map(|base| source.sibling(base));
        let Loaded { profile, base } = load(&source, base.as_ref(), &Arc::default())
            .map_err(|error| Failure::Input(error.to_string()))?;
        let name = source.name();
        let query = request
            .query(&profile, base.clone())
            .map_err(|cause| Failure::Usage(format!("{name}: {cause}")))?;
        let mut subject =
            Subject { profile: Arc::clone(&profile), query, name, warnings: Vec::new(), warned: 0 };
        for (origin, base) in request.base.iter().zip(base) {
            base.warnings
                .iter()
                .for_each(|warning| complain(&format!("warning: {}: {warning}", origin.name())));
            subject.warned += base.warnings.len();
        }
        subject.warn(profile.warnings.iter().map(ToString::to_string));
        Ok(subject)
    }

    fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        for warning in warnings {
            complain(&format!("warning: {}: {warning}", self.name));
            self.warnings.push(warning);
            self.warned += 1;
        }
    }

    fn finish(self, reading: &Reading) -> Result<(), Failure> {
        let failed = reading.strict && self.warned > 0;
        let failure = failed
            .then(|| Failure::Input(format!("{}: there were warnings, and --strict is set", self.name)));
        // The process is about to end, and freeing a large profile takes a while.
        std::mem::forget(self);
        failure.map_or(Ok(()), Err)
    }
}

fn check_usage(origins: &[Origin], request: &Request) -> Result<(), Failure> {
    if origins.iter().chain(&request.base).filter(|&origin| *origin == Origin::Stdin).count() > 1 {
        Err(Failure::Usage("standard input can be read only once; give the other profile as a file".into()))
    } else if request.normalize && request.base.is_none() && request.base_snapshot.is_none() {
        Err(Failure::Usage("--normalize scales a baseline; give --base or --base-snapshot".into()))
    } else {
        Ok(())
    }
}

/// The files of a command that reads one profile: standard input if there are none.
fn one_profile(files: &[PathBuf], reading: &Reading) -> Result<Vec<Origin>, Failure> {
    match files {
        [] if io::stdin().is_terminal() => Err(Failure::Usage("give a FILE, or pipe a profile in".into())),
        [] => Ok(vec![Origin::Stdin]),
        [_, _, ..] if !reading.merge => {
            Err(Failure::Usage("give one FILE, or --merge to add several together".into()))
        }
        _ => Ok(files.iter().cloned().map(origin).collect()),
    }
}

pub fn report(
    kind: Kind,
    arguments: &ReportArguments,
    reading: &Reading,
    mut request: Request,
) -> Result<(), Failure> {
    let mut files = &arguments.files[..];
    if let Kind::Diff { .. } = kind {
        if let ([old, new @ ..], None) = (files, &request.base)
            && !new.is_empty()
        {
            (request.base, files) = (Some(origin(old.clone())), new);
        }
        if request.base.is_none() && request.base_snapshot.is_none() {
            return Err(Failure::Usage("diff needs OLD and NEW, or one FILE with --base-snapshot".into()));
        }
    }
    let mut subject = Subject::open(&one_profile(files, reading)?, reading, &request)?;
    let (profile, query, progress) =
        (Arc::clone(&subject.profile), subject.query.clone(), Progress::default());
    let ReportArguments { json, limit, min_percent, .. } = *arguments;
    let report = Report { profile: &profile, query: &query, json, limit, min_percent };
    if let Some(number) = query.unfilterable_snapshot(&profile).filter(|_| query.baseline.is_some()) {
        return Err(Failure::Usage(format!(
            "snapshot {number} has no tree to filter, so the two totals cannot be compared"
        )));
    }
    let costs =
        Arc::new(if kind == Kind::Tree { tree_costs } else { function_costs }(&profile, &query, &progress)?);
    subject.warn(costs.warnings.iter().cloned());
    if kind == Kind::Timeline && profile.timeline.is_none() {
        subject.warn(["the profile has no memory timeline".into()]);
    } else if matches!(kind, Kind::Info | Kind::Timeline) && query.is_filtered() {
        subject.warn([
            "this report shows the whole profile; filters apply to top, tree, diff and export".into()
        ]);
    }

    let out = &mut BufWriter::new(io::stdout().lock());
    let written = match kind {
        Kind::Info => report::info(out, &report, &subject.warnings),
        Kind::Top if json || !costs.is_comparison() => report::top(out, &report, &costs),
        Kind::Top | Kind::Diff { .. } => report::diff(out, &report, &costs),
        Kind::Tree => report::tree(out, &report, &Tree::new(Arc::clone(&costs), query.direction, &progress)?),
        Kind::Timeline => report::timeline(out, &report),
    };
    let written = written.and_then(|()| out.flush());
    // A gate must fail even if nobody reads the report.
    if let Kind::Diff { fail_above: Some(limit) } = kind
        && let Some(old) = costs.unscaled_old_total().filter(|&old| grew_more_than(limit, old, costs.total))
    {
        return Err(Failure::Limit(format!(
            "the total grew by more than {limit}% ({})",
            growth(old, costs.total)
        )));
    }
    subject.finish(reading)?;
    Ok(written?)
}

fn grew_more_than(percent: f64, old: i64, new: i64) -> bool {
    // In millionths of a percent, so that growth of exactly the limit passes.
    let allowed = i128::from(old.unsigned_abs()).saturating_mul((percent * 1e6).round() as i128);
    (i128::from(new) - i128::from(old)) * 100_000_000 > allowed
}

/// What `proftui FILE` prints when its output is not a terminal. One file that fails does not stop the others.
pub fn summaries(profiles: &[Vec<Origin>], reading: &Reading, request: &Request) -> Result<(), Failure> {
    let mut failure = None;
    for origins in profiles {
        match summary(origins, reading, request) {
            Ok(()) => {}
            Err(Failure::ClosedPipe) => break,
            Err(next) => failure.replace(next).iter().filter_map(Failure::message).for_each(complain),
        }
    }
    failure.map_or(Ok(()), Err)
}

fn summary(origins: &[Origin], reading: &Reading, request: &Request) -> Result<(), Failure> {
    let mut subject = Subject::open(origins, reading, request)?;
    let costs = function_costs(&subject.profile, &subject.query, &Progress::default())?;
    subject.warn(costs.warnings.iter().cloned());
    let report = Report {
        profile: &subject.profile,
        query: &subject.query,
        json: false,
        limit: Some(SUMMARY_ROWS),
        min_percent: None,
    };
    let out = &mut BufWriter::new(io::stdout().lock());
    writeln!(out, "{} ({})", subject.name, subject.profile.format)?;
    (if costs.is_comparison() { report::diff } else { report::top })(out, &report, &costs)?;
    writeln!(out)?;
    out.flush()?;
    subject.finish(reading)
}

pub fn export(
    files: &[PathBuf],
    target: Target,
    output: Option<&Path>,
    reading: &Reading,
    request: &Request,
) -> Result<(), Failure> {
    let origins = one_profile(files, reading)?;
    let output = output.filter(|path| path.as_os_str() != "-");
    if output.is_none() && target == Target::Pprof && io::stdout().is_terminal() {
        return Err(Failure::Usage("pprof is binary; give -o PATH, or redirect the output".into()));
    }
    let inputs: Vec<Origin> = origins.iter().chain(&request.base).cloned().collect();
    if let Some(path) = output {
        report::save::check_not_an_input(path, &inputs).map_err(Failure::Usage)?;
    }
    let mut subject = Subject::open(&origins, reading, request)?;
    let (profile, query, progress) = (&subject.profile, &subject.query, Progress::default());
    let export = export::Export::new(profile, query, target, file_name(&subject.name), &progress)?;
    subject.warn(export.warnings());
    match output {
        Some(path) => report::save::atomically(path, |out| export.write(out)).map_err(Failure::Input)?,
        None => {
            let out = &mut BufWriter::new(io::stdout().lock());
            export.write(out).and_then(|()| out.flush())?;
        }
    }
    subject.finish(reading)
}
