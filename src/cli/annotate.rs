//! `proftui annotate`: chooses the function, gathers what is known of it, and says what is missing.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use itertools::Itertools;

use super::arguments::{AnnotateArguments, Reading};
use super::reports::{Subject, one_profile};
use super::{Error, Usage};
use crate::analysis::{
    Costs, FunctionRow, FunctionTable, Grouping, Query, Request, function_costs, line_costs,
};
use crate::annotate::{Annotator, Gap, Listing, SourceFile, SourcePaths, why_no_lines};
use crate::model::FunctionId;
use crate::report::{self, Annotation, Report};
use crate::work::Progress;

pub fn annotate(arguments: &AnnotateArguments, reading: &Reading, request: &Request) -> Result<(), Error> {
    let AnnotateArguments { asm, form, .. } = *arguments;
    let json = form.json;
    if asm && request.has_baseline() {
        return Err(Usage::NoComparison.into());
    } else if !request.zoom.is_empty() {
        return Err(Usage::NoZoom.into());
    }
    let mut source = one_profile(std::slice::from_ref(&arguments.file), reading)?;
    source.options.keeps_addresses = asm || json;
    let mut subject = Subject::open(&source, request)?;
    let profile = Arc::clone(&subject.profile);
    let query = Query { grouping: Grouping::Function, split: Vec::new(), ..subject.query.clone() };
    let progress = Arc::<Progress>::default();
    let (query, costs, function) = hottest(&subject, query, arguments, &progress)?;
    subject.warn(&costs.warnings);
    let function = costs.symbols().function_info(function);

    let paths = SourcePaths { roots: reading.source_root.clone(), prefixes: reading.source_map.clone() };
    let paths = paths.of(&source, &query);
    let lines = line_costs(&profile, &query, function, &progress)?;
    let files = SourceFile::all(&lines, function.file, &paths).collect_vec();
    let listing = match asm || json && query.baseline.is_none() {
        true => Annotator::new(&profile, &query, &source, paths, &progress)?.function(function, &progress)?,
        false => Listing::default(),
    };
    let mut gaps = match files.first() {
        _ if asm => listing.gaps.clone(),
        None => vec![Gap::NoLineAtAll(function.name.into(), why_no_lines(&profile, function))],
        Some(own) => {
            Gap::of_file(own, &own.name).into_iter().chain(Gap::of_lines(&lines, costs.unit())).collect()
        }
    };
    // JSON has no source text to miss.
    gaps.retain(|gap| !json || !matches!(gap, Gap::NoSource(_) | Gap::Newer(_)));
    subject.warn(&gaps);

    let report = Report { query: &query, ..subject.report(form) };
    let annotation = Annotation { function, files: &files, listing: &listing, as_instructions: asm };
    let out = &mut BufWriter::new(io::stdout().lock());
    let written = report::annotate(out, &report, &costs, &annotation).and_then(|()| out.flush());
    subject.finish(reading)?;
    Ok(written?)
}

/// The matching function with the largest self cost. Inlined functions are looked at last if the query merges them.
fn hottest(
    subject: &Subject,
    query: Query,
    arguments: &AnnotateArguments,
    progress: &Progress,
) -> Result<(Query, Costs, FunctionId), Error> {
    let with_inlined = query.merges_inlined.then(|| Query { merges_inlined: false, ..query.clone() });
    for query in [query].into_iter().chain(with_inlined) {
        let costs = function_costs(&subject.profile, &query, progress)?;
        let name = |row: &FunctionRow| costs.symbols().name(row.function);
        let heat = |row: &FunctionRow| {
            let is_exact = name(row) == arguments.pattern.source();
            (row.cost.new.self_cost.or_zero().unsigned_abs(), is_exact, row.cost.new.size())
        };
        let matching =
            FunctionTable::new(&costs).rows.into_iter().filter(|row| arguments.pattern.matches(name(row)));
        if let Some(row) = matching.max_by_key(heat) {
            return Ok((query, costs, row.function));
        }
    }
    Err(Usage::NoSuchFunction(arguments.pattern.source()).into())
}
