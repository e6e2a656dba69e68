//! From an input to a profile: its format is found, its text is cleaned, and its parser runs.

use std::path::PathBuf;

use itertools::Itertools;

use super::detect::{choose, recognises};
use super::{Format, Parser};
use crate::input::{Header, Input, double_spaced_line, is_one_line};
use crate::model::ErrorKind::LostLineBreaks;
use crate::model::{Builder, Profile, Result};

const ONE_LINE: &str = "it is all on one line, so if it lost its line breaks, open the original; ";

/// What the user says about how to read a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Skips detection.
    pub format: Option<String>,
    /// The files and folders in which modules are looked for first.
    pub binaries: Vec<PathBuf>,
    /// Sent with each request to a server.
    pub headers: Vec<Header>,
    /// Frames keep their addresses: see [`Profile::omits_addresses`].
    pub keeps_addresses: bool,
    /// Refuses a file that only another program can read, rather than run that program.
    pub runs_no_tools: bool,
    /// The input is a piece of a stream, whose start has settled how it is read.
    pub is_piece: bool,
}

/// Reads a profile from an open input.
pub fn read(mut input: Input, options: &Options) -> Result<Profile> {
    let was_double_spaced = input.undo_double_spacing()?;
    let mut outcome = detect_and_parse(input, options);
    match &mut outcome {
        _ if !was_double_spaced => {}
        Ok(profile) => profile.warnings.iter_mut().for_each(|warning| warning.renumber(double_spaced_line)),
        Err(error) => error.line = error.line.map(double_spaced_line),
    }
    outcome
}

fn detect_and_parse(mut input: Input, options: &Options) -> Result<Profile> {
    let mut builder = Builder::within(input.budget().clone());
    let is_one_line = is_one_line(input.head());
    let format = choose(&mut input, options, &mut builder);
    let parsed = format.and_then(|it| parse(it, &mut input, options, &mut builder).map(|()| it.name));
    let warnings = input.warnings().collect_vec();
    for warning in &warnings {
        builder.warn(None, warning.clone());
    }
    parsed.and_then(|name| builder.finish(name)).map_err(|error| match warnings.first() {
        Some(cause) => error.with_prefix(format!("{cause}; ")),
        None if is_one_line && !matches!(*error.kind, LostLineBreaks(_)) => error.with_prefix(ONE_LINE),
        None => error,
    })
}

fn parse(format: &'static Format, input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    match format.parse {
        Parser::Streamed(parse) => parse(cleaned(format, input)?, options, builder),
        Parser::Whole(parse) => parse(&cleaned(format, input)?.read_whole()?, input, builder),
        Parser::Printed(parse) => parse(&input.read_pasted(format.cleanups)?, builder),
    }
}

/// Cleaning holds the whole text in memory, so a long input that its format knows as it is stays as it is.
fn cleaned<'a>(format: &'static Format, input: &'a mut Input) -> Result<&'a mut Input> {
    let is_known = || input.head().contains(&b'\n') && recognises(format, input.head());
    if format.cleanups.is_empty() || !input.is_small() && is_known() {
        Ok(input)
    } else {
        input.cleaned(format.cleanups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{error_of, fixtures_of, open, stacks, warnings};
    use crate::input::Cleanup;

    #[test]
    fn an_empty_line_after_each_changes_nothing_but_the_numbers_of_lines() {
        let costs = |text: &str| {
            let profile = open(text);
            (stacks(&profile, &profile.metric(profile.default_metric).name), profile.warnings.len())
        };
        for format in ["callgrind-annotate", "massif", "perf-report", "perf-script", "stack-dump", "vtune"] {
            for text in fixtures_of(format).into_iter().flat_map(String::from_utf8) {
                assert_eq!(costs(&text.replace('\n', "\n\n")), costs(&text), "{format}");
            }
        }
        assert!(warnings(&open("m;a 1\n\nm;b 2\n\nm;torn\n\nm;c 3\n")).starts_with("line 5: "));
    }

    #[test]
    fn a_streamed_format_gets_only_the_cleanups_that_it_declares() {
        let mut input = Input::of("> a&lt;b 1\n");
        input.cleaned(&[Cleanup::Prefixes]).unwrap();
        assert_eq!(stacks(&read(input, &Options::default()).unwrap(), "samples"), ["a&lt;b 1"]);
    }

    #[test]
    fn lost_line_breaks_are_named() {
        let perf = "app 7 1.0: 1 cycles: 4011 f (/bin/app) 4022 main (/bin/app)";
        for text in ["main;a 1 main;b 2 ", perf, "one two three four five six seven eight nine ten"] {
            assert!(error_of(text).contains("line breaks"), "{text}");
        }
        assert_eq!(stacks(&open("main;step 2;x 3"), "samples"), ["main;step 2;x 3"]);
    }
}
