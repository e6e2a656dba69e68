//! What a filter matches.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex::Regex;

use crate::text::escape::visible;
use crate::text::shorten::short_name;

/// A regular expression that the user wrote, or names that they picked.
#[derive(Clone, Debug)]
pub enum Pattern {
    Regex(Regex),
    /// Not compiled, since a name can be longer than a regular expression may be.
    Names(BTreeSet<String>),
}

impl Pattern {
    pub fn parse(source: &str) -> Result<Pattern, String> {
        Regex::new(source).map(Pattern::Regex).map_err(|error| regex_error(&error))
    }

    pub fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Pattern {
        Pattern::Names(names.into_iter().map(str::to_owned).collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Pattern::Regex(regex) => regex.is_match(name),
            Pattern::Names(names) => names.contains(name),
        }
    }

    /// A regular expression that matches the same.
    pub fn source(&self) -> String {
        match self {
            Pattern::Regex(regex) => regex.as_str().to_owned(),
            Pattern::Names(names) if names.is_empty() => r"[^\s\S]".into(),
            Pattern::Names(names) => names.iter().map(|name| format!("^{}$", regex::escape(name))).join("|"),
        }
    }

    /// A short description for the screen.
    pub fn label(&self) -> String {
        match self {
            Pattern::Regex(regex) => visible(regex.as_str()).into_owned(),
            Pattern::Names(names) => names.iter().map(|name| short_name(name)).join(", "),
        }
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source() == other.source()
    }
}

/// The cause of an error, without the drawing of the expression that comes before it.
pub fn regex_error(error: &regex::Error) -> String {
    let text = error.to_string();
    let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("not a regular expression: {cause}")
}
