//! The commands that print an answer and end.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::{Form, Reading, ReportArguments, origin};
use super::{Error, Usage, complain};
use crate::analysis::{
    Costs, Gate, Query, QueryWarning, Request, SortKey, Tree, Zoom, function_costs, tree_costs,
};
use crate::app::{OpenError, command};
use crate::load::{Loaded, Source, load};
use crate::model::{Origin, Profile};
use crate::report::export::{Export, Target};
use crate::report::{self, Report, Style};
use crate::runtime;
use crate::text::shorten::file_name;
use crate::work::Progress;

/// The rows of the summary that stands in for the explorer.
const SUMMARY_ROWS: usize = 15;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind<'a> {
    Info,
    Top(SortKey),
    Tree,
    Timeline,
    Diff(&'a Gate),
}

/// A profile that has been read, with its query and its warnings so far.
pub struct Subject {
    pub profile: Arc<Profile>,
    pub query: Query,
    name: String,
    warnings: Vec<String>,
    /// A warning has been printed, about this profile or its baseline.
    has_warned: bool,
}

impl Subject {
    pub fn open(source: &Source, request: &Request) -> Result<Subject, Error> {
        if source.origins.iter().chain(&request.base).filter(|&origin| *origin == Origin::Stdin).count() > 1 {
            return Err(Usage::StdinTwice.into());
        } else if request.normalize && !request.has_baseline() {
            return Err(Usage::NothingToScale.into());
        }
        let base_source = source.sibling(&request.base);
        let Loaded { profile, base } = load(source, base_source.as_ref(), &Arc::default())?;
        let query = request.query(&profile, base.clone());
        let query = query.map_err(|cause| OpenError::Query { file: source.name(), cause })?;
        let mut has_warned = false;
        for (source, base) in base_source.iter().zip(base) {
            print_warnings(&source.name(), &base.warnings);
            has_warned = !base.warnings.is_empty();
        }
        let name = source.name();
        print_warnings(&name, &profile.warnings);
        has_warned |= !profile.warnings.is_empty();
        let warnings = profile.warnings.iter().map(ToString::to_string).collect();
        Ok(Subject { profile, query, name, warnings, has_warned })
    }

    fn tree(&self) -> Result<Tree, Error> {
        let progress = Progress::default();
        let costs = tree_costs(&self.profile, &self.query, &progress)?;
        Ok(Tree::new(Arc::new(costs), self.query.direction, &progress)?)
    }

    /// The node of `tree` that `names` lead to.
    fn zoom_in(&self, tree: &Tree, names: &[String]) -> Result<Option<Zoom>, Error> {
        let node = tree.find(names).map_err(|cause| {
            // A filter that matches nothing, or a snapshot without a tree, may be the reason.
            print_warnings(&self.name, &tree.costs().warnings);
            OpenError::Query { file: self.name.clone(), cause: cause.into() }
        })?;
        Ok(Zoom::new(tree, node))
    }

    /// The same for a command that needs the tree for nothing else.
    fn zoom(&self, names: &[String]) -> Result<Option<Zoom>, Error> {
        if names.is_empty() { Ok(None) } else { self.zoom_in(&self.tree()?, names) }
    }

    /// The costs for a table of functions.
    fn costs(&self, zoom: Option<&Zoom>) -> Result<Costs, Error> {
        let whole = || function_costs(&self.profile, &self.query, &Progress::default());
        Ok(zoom.map_or_else(whole, |zoom| Ok(zoom.costs()))?)
    }

    pub fn report(&self, Form { json, markdown, limit, min_percent }: Form) -> Report<'_> {
        let style = match (json, markdown) {
            (true, _) => Style::Json,
            (_, true) => Style::Markdown,
            _ => Style::Text { columns: runtime::output_columns() },
        };
        Report { limit, min_percent, ..Report::new(&self.name, &self.profile, &self.query, style) }
    }

    pub fn warn(&mut self, warnings: &[impl Display]) {
        print_warnings(&self.name, warnings);
        self.warnings.extend(warnings.iter().map(ToString::to_string));
        self.has_warned |= !warnings.is_empty();
    }

    pub fn finish(self, reading: &Reading) -> Result<(), Error> {
        let error = (reading.strict && self.has_warned).then(|| Error::Warned(self.name.clone()));
        // The process is about to end, and freeing a large profile takes a while.
        std::mem::forget(self);
        error.map_or(Ok(()), Err)
    }
}

fn print_warnings(file: &str, warnings: &[impl Display]) {
    warnings.iter().for_each(|warning| complain(&format!("warning: {file}: {warning}")));
}

/// The files of a command that reads one profile: standard input if there are none.
pub fn one_profile(files: &[PathBuf], reading: &Reading) -> Result<Source, Usage> {
    match files {
        [] if io::stdin().is_terminal() => Err(Usage::NoFile),
        [] => Ok(reading.source(vec![Origin::Stdin])),
        [_, _, ..] if !reading.merge => Err(Usage::SeveralFiles),
        _ => Ok(reading.source(files.iter().cloned().map(origin).collect())),
    }
}

pub fn report(
    kind: Kind,
    arguments: &ReportArguments,
    reading: &Reading,
    mut request: Request,
) -> Result<(), Error> {
    let mut files = &arguments.files[..];
    if let Kind::Diff(_) = kind {
        if let ([old, new @ ..], []) = (files, &request.base[..])
            && !new.is_empty()
        {
            request.base = vec![origin(old.clone())];
            files = new;
        }
        if !request.has_baseline() {
            return Err(Usage::NothingToCompare.into());
        }
    }
    let source = one_profile(files, reading)?;
    let mut subject = Subject::open(&source, &request)?;
    if let Some(number) =
        subject.query.unfilterable_snapshot(&subject.profile).filter(|_| subject.query.baseline.is_some())
    {
        return Err(Usage::Unfilterable(number).into());
    }
    let is_of_whole_profile = matches!(kind, Kind::Info | Kind::Timeline);
    let tree = (kind == Kind::Tree).then(|| subject.tree()).transpose()?;
    let zoom = match &tree {
        Some(tree) => subject.zoom_in(tree, &request.zoom)?,
        None if is_of_whole_profile => None,
        None => subject.zoom(&request.zoom)?,
    };
    let costs = match &tree {
        Some(tree) => Arc::clone(tree.costs()),
        None => Arc::new(subject.costs(zoom.as_ref())?),
    };
    subject.warn(&costs.warnings);
    if kind == Kind::Timeline && subject.profile.timeline.is_none() {
        subject.warn(&[QueryWarning::NoTimeline]);
    } else if is_of_whole_profile && (subject.query.is_filtered() || !request.zoom.is_empty()) {
        subject.warn(&[QueryWarning::FiltersIgnored]);
    }

    let json = arguments.form.json;
    let rulings = match kind {
        Kind::Diff(gate) => gate.judge(&subject.profile, &subject.query, &costs, zoom.as_ref())?,
        _ => Vec::new(),
    };
    subject.warn(&Vec::from_iter(rulings.iter().filter_map(|ruling| ruling.warning())));
    let Subject { warnings, .. } = &subject;
    let command = command(&source, &request);
    let report = Report {
        zoom: zoom.as_ref(),
        rulings: &rulings,
        command: Some(&command),
        ..subject.report(arguments.form)
    };
    let out = &mut BufWriter::new(io::stdout().lock());
    let written = match (kind, &tree) {
        (_, Some(tree)) => report::tree(out, &report, tree),
        (Kind::Info, _) => report::info(out, &report, warnings),
        (Kind::Timeline, _) => report::timeline(out, &report, warnings),
        (Kind::Top(order), _) if json || !costs.is_comparison() => report::top(out, &report, &costs, order),
        (Kind::Top(order), _) => report::diff(out, &report, &costs, order),
        _ => report::diff(out, &report, &costs, SortKey::SelfCost),
    };
    let written = written.and_then(|()| out.flush());
    // A gate must fail even if nobody reads the report.
    if rulings.iter().any(|ruling| ruling.is_exceeded) {
        return Err(Error::Exceeded(rulings));
    }
    subject.finish(reading)?;
    Ok(written?)
}

/// What `proftui FILE` prints when its output is not a terminal. One file that fails does not stop the others.
pub fn summaries(sources: &[Source], reading: &Reading, request: &Request) -> Result<(), Error> {
    let mut last_error = None;
    let errors = sources.iter().filter_map(|source| summary(source, reading, request).err());
    for error in errors.take_while(|error| error.status() != 0) {
        last_error.replace(error).inspect(|earlier| complain(&earlier.to_string()));
    }
    last_error.map_or(Ok(()), Err)
}

fn summary(source: &Source, reading: &Reading, request: &Request) -> Result<(), Error> {
    let mut subject = Subject::open(source, request)?;
    let zoom = subject.zoom(&request.zoom)?;
    let costs = subject.costs(zoom.as_ref())?;
    subject.warn(&costs.warnings);
    let report = Report::new(&subject.name, &subject.profile, &subject.query, Style::Text { columns: None });
    let report = Report { zoom: zoom.as_ref(), limit: Some(SUMMARY_ROWS), ..report };
    let out = &mut BufWriter::new(io::stdout().lock());
    writeln!(out, "{} ({})", subject.name, subject.profile.format)?;
    let write = if costs.is_comparison() { report::diff } else { report::top };
    write(out, &report, &costs, SortKey::SelfCost)?;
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
) -> Result<(), Error> {
    let source = one_profile(files, reading)?;
    let output = output.filter(|path| path.as_os_str() != "-");
    if output.is_none() && target == Target::Pprof && io::stdout().is_terminal() {
        return Err(Usage::BinaryOutput.into());
    }
    let inputs: Vec<Origin> = source.origins.iter().chain(&request.base).cloned().collect();
    if let Some(path) = output {
        report::save::check_not_an_input(path, &inputs)?;
    }
    let mut subject = Subject::open(&source, request)?;
    let Subject { profile, query, name, .. } = &subject;
    let zoom = subject.zoom(&request.zoom)?;
    let export = Export::new(profile, query, zoom.as_ref(), target, file_name(name), &Progress::default())?;
    subject.warn(&export.warnings());
    let out = &mut BufWriter::new(io::stdout().lock());
    match output {
        Some(path) => report::save::atomically(path, |out| export.write(out))?,
        None => export.write(out).and_then(|()| out.flush())?,
    }
    subject.finish(reading)
}
