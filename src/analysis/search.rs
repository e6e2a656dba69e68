//! Finding functions by name.

use std::cmp::Reverse;
use std::sync::LazyLock;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use rayon::prelude::*;
use regex::RegexBuilder;

use super::pattern::regex_error;
use super::{FunctionRow, FunctionTable};
use crate::model::FunctionId;
use crate::work::{Cancelled, Progress};

/// More hits than anyone scrolls through.
const MAX_LISTED: usize = 500;
/// Fuzzy matching fills a matrix of name by query.
const MAX_FUZZY_NAME: usize = 512;

/// How the query is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Text,
    Regex,
}

/// A function that matches.
#[derive(Clone, Debug)]
pub struct Hit {
    pub row: FunctionRow,
    /// The match is in the whole name, not in the short one.
    in_whole_name: bool,
    /// The positions of the matched characters.
    pub letters: Vec<usize>,
}

impl Hit {
    /// The name that the match is in.
    pub fn name<'a>(&self, table: &'a FunctionTable) -> &'a str {
        name_of(table, &self.row, self.in_whole_name)
    }
}

fn name_of<'a>(table: &'a FunctionTable, row: &FunctionRow, whole: bool) -> &'a str {
    if whole { table.symbols.name(row.function) } else { table.symbols.short_name(row.function) }
}

/// The answer to a search.
#[derive(Clone, Debug, Default)]
pub struct Matches {
    /// The best hits, best first: whole matches before fuzzy ones.
    pub hits: Vec<Hit>,
    /// Every function that has the whole query in its name.
    pub whole: Vec<FunctionId>,
    /// How many more match only fuzzily.
    pub similar: usize,
    /// What is wrong with a regular expression.
    pub error: Option<String>,
}

/// Ranks the functions of `table`. Case counts only if the query has a capital.
pub fn search(
    table: &FunctionTable,
    query: &str,
    syntax: Syntax,
    progress: &Progress,
) -> Result<Matches, Cancelled> {
    let source = if syntax == Syntax::Regex { query.to_owned() } else { regex::escape(query) };
    let regex = match RegexBuilder::new(&source).case_insensitive(!has_capital(query, syntax)).build() {
        Ok(regex) => regex,
        Err(error) => return Ok(Matches { error: Some(regex_error(&error)), ..Matches::default() }),
    };
    let matching = |whole: bool| -> Vec<_> {
        let rank = |row: &FunctionRow| {
            let name = name_of(table, row, whole);
            let found = regex.find(name)?.range();
            let starts_a_part = found.start == 0 || name[..found.start].ends_with([':', '.']);
            let is_the_name = !found.is_empty() && found.end == name.len() && starts_a_part;
            Some((Reverse((is_the_name, found.len() == name.len(), size(row))), row.function))
        };
        let mut ranked: Vec<_> = table.rows.par_iter().filter_map(|row| Some((rank(row)?, row))).collect();
        ranked.sort_unstable_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, row)| row).collect()
    };
    let in_short_name = matching(false);
    progress.check()?;
    let in_whole_name = in_short_name.is_empty();
    let rows = if in_whole_name { matching(true) } else { in_short_name };
    let hit = |&&row: &&FunctionRow| {
        let name = name_of(table, &row, in_whole_name);
        let found = regex.find(name).map_or(0..0, |found| found.range());
        let start = name[..found.start].chars().count();
        let length = name[found].chars().count().min(MAX_FUZZY_NAME);
        Hit { row, in_whole_name, letters: (start..start + length).collect() }
    };
    let hits = rows.iter().take(MAX_LISTED).map(hit).collect();
    let whole = rows.iter().map(|row| row.function).collect();
    let mut matches = Matches { hits, whole, ..Matches::default() };
    if syntax == Syntax::Text && rows.len() < MAX_LISTED && !query.is_empty() {
        add_similar(&mut matches, table, query, progress)?;
    }
    Ok(matches)
}

/// Adds the names that the query abbreviates: `regalloc` for `Register_Allocate`. Any other names that merely have
/// its letters in order are added only if nothing else matches.
fn add_similar(
    matches: &mut Matches,
    table: &FunctionTable,
    query: &str,
    progress: &Progress,
) -> Result<(), Cancelled> {
    let others = table.rows.par_iter().filter(|row| !matches.whole.contains(&row.function));
    let similar = others.filter(|_| progress.check().is_ok()).filter_map(|&row| {
        let name = table.symbols.short_name(row.function);
        let (score, letters) = fuzzy(name, query)?;
        Some((starts_words(name, &letters), score, Hit { row, in_whole_name: false, letters }))
    });
    let mut similar: Vec<_> = similar.collect();
    progress.check()?;
    if !matches.whole.is_empty() || similar.iter().any(|&(abbreviates, ..)| abbreviates) {
        similar.retain(|&(abbreviates, ..)| abbreviates);
    }
    similar.sort_by_key(|(_, score, hit)| Reverse((*score, size(&hit.row))));
    matches.similar = similar.len();
    matches.hits.extend(similar.into_iter().take(MAX_LISTED - matches.hits.len()).map(|(.., hit)| hit));
    Ok(())
}

/// The score of `text` if it has the letters of `query` in order, and their positions.
pub fn fuzzy(text: &str, query: &str) -> Option<(i64, Vec<usize>)> {
    static MATCHER: LazyLock<SkimMatcherV2> =
        LazyLock::new(|| SkimMatcherV2::default().smart_case().element_limit(1 << 16));
    let text = &text[..text.floor_char_boundary(MAX_FUZZY_NAME)];
    // The matcher allocates before it looks, and most names fail this.
    let mut rest = text.bytes();
    if !query.bytes().all(|wanted| rest.any(|byte| byte.eq_ignore_ascii_case(&wanted))) {
        return None;
    }
    MATCHER.fuzzy_indices(text, query)
}

/// Whether each run of matched letters starts a word.
fn starts_words(name: &str, letters: &[usize]) -> bool {
    let characters: Vec<char> = name.chars().take(MAX_FUZZY_NAME).collect();
    letters.iter().enumerate().all(|(index, &at)| {
        let pair = at.checked_sub(1).and_then(|before| characters.get(before..=at));
        let Some([before, this]) = pair else { return true };
        index > 0 && letters[index - 1] + 1 == at || !before.is_alphanumeric() || !this.is_lowercase()
    })
}

/// A capital after a backslash, as in `\W`, is syntax.
fn has_capital(query: &str, syntax: Syntax) -> bool {
    let is_syntax = |at: usize| syntax == Syntax::Regex && query[..at].ends_with('\\');
    query.char_indices().any(|(at, letter)| letter.is_uppercase() && !is_syntax(at))
}

fn size(row: &FunctionRow) -> u64 {
    row.cost.new.size().max(row.cost.old.size())
}
