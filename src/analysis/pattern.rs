//! What a filter matches.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;

use super::zoom_path::whole_label;
use crate::model::{FunctionId, Symbols};
use crate::text::escape::visible;
use crate::text::shorten::{file_name, short_name};
use crate::text::units::counted;

/// What the user typed, or names that they picked.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// A regular expression, or a name such as `f(int)` that only looks like one. It holds the cause if it is not a
    /// valid expression.
    Typed(String, Result<Regex, String>),
    /// Not compiled, since a name can be longer than a regular expression may be.
    Names(BTreeSet<String>),
}

impl Pattern {
    /// Fails only if `source` is no regular expression and cannot be a name either.
    pub fn parse(source: &str) -> Result<Pattern, String> {
        match Pattern::typed(source) {
            Pattern::Typed(_, Err(cause)) if !source.contains(char::is_alphanumeric) => Err(cause),
            pattern => Ok(pattern),
        }
    }

    fn typed(source: &str) -> Pattern {
        Pattern::Typed(source.into(), Regex::new(source).map_err(|error| regex_error(&error)))
    }

    pub fn names<'a>(names: impl IntoIterator<Item = &'a str>) -> Pattern {
        Pattern::Names(names.into_iter().map(str::to_owned).collect())
    }

    /// One of several functions of a name, as `load [db.py]`.
    pub fn namesake(symbols: &Symbols, function: FunctionId) -> Pattern {
        Pattern::typed(&whole_label(symbols, function))
    }

    /// One pattern that matches what any of these do.
    pub fn any_of(patterns: &[Pattern]) -> Result<Pattern, String> {
        let expression = |pattern: &Pattern| match pattern {
            Pattern::Typed(text, Err(_)) => regex::escape(text),
            Pattern::Typed(text, Ok(_)) => format!("(?:{text})|{}", regex::escape(text)),
            Pattern::Names(_) => pattern.source(),
        };
        match patterns {
            [only] => Ok(only.clone()),
            _ => Pattern::parse(&patterns.iter().map(expression).join("|")),
        }
    }

    /// Whether it matches the value of a label, or the name of a module.
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Pattern::Typed(text, regex) => {
                name.contains(text) || regex.as_ref().is_ok_and(|it| it.is_match(name))
            }
            Pattern::Names(names) => names.contains(name),
        }
    }

    /// For each function, whether it matches.
    ///
    /// Typed text is a regular expression, unless it has an expression's signs and is some function's name, whole or as
    /// the screen shortens it. It is also taken as it stands if it matches nothing as an expression.
    pub fn functions(&self, symbols: &Symbols) -> Vec<bool> {
        let each = |test: &(dyn Fn(FunctionId) -> bool + Sync)| -> Vec<bool> {
            (0..symbols.function_count()).into_par_iter().map(|at| test(FunctionId::at(at))).collect()
        };
        let Pattern::Typed(typed, regex) = self else { return each(&|id| self.matches(symbols.name(id))) };
        let is_namesake = |id| {
            typed.starts_with(symbols.name(id))
                && symbols.qualifier(id).is_some()
                && whole_label(symbols, id) == *typed
        };
        if let Some(namesake) =
            typed.ends_with(']').then(|| each(&is_namesake)).filter(|it| it.contains(&true))
        {
            return namesake;
        }
        // The screen marks where it has cut a name.
        let text = Some(typed.trim_matches('…')).filter(|text| !text.is_empty()).unwrap_or(typed);
        // Shortening is slow, and leaves each word of a name as it is.
        let word =
            text.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len()).unwrap_or_default();
        let spellings = |id| {
            let name = Some(symbols.name(id)).filter(|name| name.contains(word));
            name.map(|name| [name, symbols.short_name(id)]).into_iter().flatten()
        };
        let is_it = |name: &str| {
            name.strip_suffix(text).is_some_and(|rest| rest.is_empty() || rest.ends_with([':', '.', ' ']))
        };
        let has_signs = text.contains(|c| "()[]{}*+?|^$\\".contains(c)) && !word.is_empty();
        let is_a_name = has_signs && each(&|id| spellings(id).any(is_it)).contains(&true);
        let regex = regex.as_ref().ok().filter(|_| !is_a_name);
        let matched =
            regex.map(|regex| each(&|id| regex.is_match(symbols.name(id)) || spellings(id).contains(&text)));
        let matched = matched.filter(|matched| matched.contains(&true));
        let matched = matched.unwrap_or_else(|| each(&|id| spellings(id).any(|name| name.contains(text))));
        if matched.contains(&true) || !text.contains(' ') {
            return matched;
        }
        each(&|id| is_with_note(symbols, id, text))
    }

    /// Why it is not a regular expression, if it is not.
    pub fn error(&self) -> Option<&str> {
        if let Pattern::Typed(_, Err(cause)) = self { Some(cause) } else { None }
    }

    /// What to type for the same.
    pub fn source(&self) -> String {
        match self {
            Pattern::Typed(text, _) => text.clone(),
            Pattern::Names(names) if names.is_empty() => r"[^\s\S]".into(),
            Pattern::Names(names) => names.iter().map(|name| format!("^{}$", regex::escape(name))).join("|"),
        }
    }

    /// A short description for the screen.
    pub fn label(&self) -> String {
        self.describe("function", short_name)
    }

    /// The same for a pattern of other things than functions.
    pub fn describe(&self, noun: &str, shorten: fn(&str) -> String) -> String {
        match self {
            Pattern::Typed(text, _) => visible(text).into_owned(),
            Pattern::Names(names) if names.len() > 3 => counted(names.len(), noun),
            Pattern::Names(names) => names.iter().map(|name| shorten(name)).join(", "),
        }
    }
}

/// Whether `text` is a function's name and what a row has after it, as in `load db.py` and `load  [db.py]`: the start
/// of its qualifier, its module, or the words that tell it from an overload.
fn is_with_note(symbols: &Symbols, function: FunctionId, text: &str) -> bool {
    let whole = symbols.name(function);
    let tells = |note: &str| match symbols.qualifier(function) {
        Some(qualifier) => {
            qualifier.strip_prefix(note).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        }
        None => symbols.module(function).map(file_name) == Some(note) || whole.contains(note),
    };
    let is_after = |name: &str| {
        let note = text.strip_prefix(name).and_then(|rest| rest.strip_prefix(' ')).map(str::trim);
        note.is_some_and(|note| {
            tells(note.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(note))
        })
    };
    let first_word = text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    first_word.is_some_and(|word| whole.contains(word))
        && [whole, symbols.short_name(function)].into_iter().any(is_after)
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
