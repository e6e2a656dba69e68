//! The header of a gprofng table, which is read downwards, and the cells that it announces.
//!
//! ```text
//! Incl.   Excl. Total    Name
//! Bytes   CPU
//! Leaked   sec.      %
//! ```

use std::collections::VecDeque;

use itertools::Itertools;

use super::sections::Section;
use crate::formats::shared::numeral::{Mark, Numeral, is_placeholder};
use crate::formats::shared::printed::{Scale, is_number, words};
use crate::model::{Error, ErrorKind, Result};

/// The most lines of a header, with that of the experiments' names.
pub const MAX_LINES: usize = 5;
/// Far more than any header has, and few enough to search one by one.
pub const MAX_WORDS: usize = 2000;

const JUMBLED: &str = "the report lost its line breaks or its spacing, so its metrics cannot be told apart; \
                       open the original, or print one metric with -metrics";

/// Which cost of a function a column gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum Scope {
    #[strum(serialize = "Excl.", serialize = "Exclusive")]
    Exclusive,
    #[strum(serialize = "Incl.", serialize = "Inclusive")]
    Inclusive,
    /// The inclusive cost of one path.
    #[strum(serialize = "Attr.", serialize = "Attributed")]
    Attributed,
}

impl Scope {
    pub fn of(word: &str) -> Option<Scope> {
        word.parse().ok()
    }
}

/// Whether a word can be the first of a header.
pub fn opens_column(word: &str) -> bool {
    matches!(word, "Excl." | "Incl." | "Attr." | "Name")
}

/// A column of numbers that becomes a metric or a ratio.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub scope: Scope,
    pub name: String,
    pub scale: Scale,
}

impl Cell {
    /// A cell of this metric, whose scale shows in its unit and in its value in the `<Total>` row.
    pub fn new(scope: Scope, name: &str, in_seconds: bool, total: &str) -> Cell {
        const COUNTS: [&str; 5] = ["Allocations", "Leaks", "Count", "Events", "Misses"];
        let is_fraction = |total: Numeral| {
            matches!(total.mark(), Mark::Decimal(_) | Mark::Either(_)) && total.last_place(false) <= 0
        };
        let scale = match Numeral::parse(total) {
            _ if in_seconds => Scale::Seconds,
            _ if name.contains("Bytes") => Scale::Bytes,
            _ if COUNTS.iter().any(|word| name.ends_with(word)) => Scale::Whole,
            Some(total) if is_fraction(total) && total.exponent.is_none() => Scale::Ratio,
            _ => Scale::Whole,
        };
        // The header leaves out the last word of `Total CPU Time`.
        let is_time = in_seconds || name.ends_with(" CPU");
        let ending = if is_time && !name.ends_with("Time") { " Time" } else { "" };
        Cell { scope, name: format!("{name}{ending}"), scale }
    }
}

/// What the rows of a table hold.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// One for each number in a row. `None` is a size, an address, or a percentage beside its value.
    pub cells: Vec<Option<Cell>>,
    /// Pairs of `cells`: a value, and its percentage.
    pub shares: Vec<(usize, usize)>,
    /// How many of the numbers stand before the name.
    pub before_name: usize,
    /// The metric in the title, without its scope.
    pub sort_metric: String,
}

/// One column: the experiment if several are compared, and the words downwards.
#[derive(Clone, Debug, Default)]
struct Column<'a> {
    experiment: Option<&'a str>,
    words: Vec<&'a str>,
}

impl Header {
    /// Reads the header of a section, and returns it with the offset in the body of the first row.
    pub fn read(section: &Section) -> Result<(Header, usize)> {
        let error = |kind| Error::at(section.line, kind);
        let expected = "a header with `Name`, and then a row of numbers; the report may be cut off";
        let (title, head, rows) =
            parts(section).ok_or_else(|| error(ErrorKind::Expected(expected.into())))?;
        let sort_metric = without_scope(title);
        let columns = if head.contains("  ") && head.contains('\n') {
            aligned_columns(head, experiments(title))
        } else {
            jumbled_columns(head, &sort_metric)
                .ok_or_else(|| error(ErrorKind::LostLineBreaks(JUMBLED.into())))?
        };
        let is_total = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
        let mut totals = rows.split_ascii_whitespace().filter(is_total).take(2 * columns.len()).collect();
        let mut header = Header { sort_metric: sort_metric.clone(), ..Header::default() };
        for column in columns {
            header.add(&column, &mut totals).map_err(error)?;
        }
        Ok((header, title.len() + head.len()))
    }

    /// Adds the one or two cells of a column, and takes as many from the `<Total>` row.
    fn add(&mut self, column: &Column, totals: &mut VecDeque<&str>) -> Result<(), ErrorKind> {
        let Column { experiment, words } = column;
        let has = |unit| words.contains(&unit);
        if has("delta") || has("ratio") {
            let advice = "print it with `-compare on`".into();
            return Err(ErrorKind::Unsupported("a table of differences between experiments".into(), advice));
        } else if *words == ["Name"] {
            self.before_name = self.cells.len();
            return Ok(());
        }
        let name = words.iter().skip(1).filter(|word| !matches!(**word, "sec." | "%" | "#")).join(" ");
        let total = totals.pop_front().unwrap_or_default();
        let scope = words.first().and_then(|word| Scope::of(word));
        let mut cell = scope.map(|scope| Cell::new(scope, &name, has("sec."), total));
        let is_fraction = Numeral::parse(total)
            .is_some_and(|it| matches!(it.mark(), Mark::Decimal(_)) && it.exponent.is_none());
        let is_share = has("%") && !has("sec.") && cell.is_some() && is_fraction;
        if let Some(cell) = &mut cell {
            if is_share {
                cell.scale = Scale::Percent;
            }
            if let Some(experiment) = experiment {
                cell.name = format!("{} ({experiment})", cell.name);
            }
        }
        self.cells.push(cell);
        if has("%") && !is_share {
            totals.pop_front();
            self.shares.push((self.cells.len() - 1, self.cells.len()));
            self.cells.push(None);
        }
        Ok(())
    }

    /// Appends to `numbers` the text of each cell of a row, and returns the row's name with its indentation.
    pub fn split<'a>(&self, mut row: &'a str, numbers: &mut Vec<&'a str>) -> Option<&'a str> {
        let start = numbers.len();
        for _ in 0..self.before_name {
            let (at, number) = words(row).next()?;
            numbers.push(number);
            row = row.get(at + number.len()..)?;
        }
        let mut name = row;
        for _ in self.before_name..self.cells.len() {
            name = name.trim_ascii_end().rsplit_once([' ', '\t'])?.0;
        }
        numbers.extend(row.get(name.len()..)?.split_ascii_whitespace());
        let cells = numbers.get(start..).filter(|cells| cells.len() == self.cells.len())?;
        let is_numeric = |cell: &&str| cell.starts_with(|c: char| c.is_ascii_digit());
        // Prose may start with one number, but not with a time as it is printed.
        let is_time = |cell: &&str| is_numeric(cell) && (cell.contains(['.', ',']) || *cell == "0");
        let is_row = match (&self.cells[..], cells) {
            _ if name.contains("+-") => true,
            ([Some(Cell { scale: Scale::Seconds, .. })], [only]) => is_time(only),
            _ => cells.iter().any(is_numeric),
        };
        (is_row && cells.iter().all(|cell| is_numeric(cell) || is_placeholder(cell)))
            .then_some(name.trim_ascii_end())
    }

    /// The cells that are kept, in the order of their values.
    pub fn kept(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().flatten()
    }

    /// Which of the kept cells the title names.
    pub fn sorted_by(&self) -> Option<usize> {
        self.kept().position(|cell| cell.name.split(" (").next() == Some(&self.sort_metric))
    }
}

/// A section's body in three: what stands above the header, the header, and the rows.
fn parts<'a>(section: &Section<'a>) -> Option<(&'a str, &'a str, &'a str)> {
    let split_before = |text: &'a str, word: usize| {
        text.split_at_checked(text.get(..word)?.rfind('\n').map_or(word, |feed| feed + 1))
    };
    let is_in_title = |at, word| word == "Name" && at == 1 && !section.heading.is_empty();
    let (start, _) = words(section.body).find(|&(at, word)| opens_column(word) && !is_in_title(at, word))?;
    let (title, table) = split_before(section.body, start)?;
    let opens_row = |word: &str| is_number(word) || word.starts_with("+-") || word == "<Total>";
    let (end, _) = words(table).take(MAX_WORDS).find(|(_, word)| opens_row(word))?;
    let (head, rows) = split_before(table, end)?;
    Some((title, head, rows))
}

/// The name of the metric on the first line of a section.
pub fn without_scope(title: &str) -> String {
    let words = title.lines().next().unwrap_or_default().split_ascii_whitespace();
    words.skip_while(|word| Scope::of(word).is_some()).join(" ")
}

/// The line that `-compare on` puts between the title and the header.
fn experiments(above: &str) -> &str {
    let below_title = above.split_once('\n').unwrap_or_default().1;
    below_title.rsplit('\n').nth(1).unwrap_or_default()
}

/// The columns of a header whose words still stand below one another.
fn aligned_columns<'a>(head: &'a str, experiments: &'a str) -> Vec<Column<'a>> {
    let first = head.lines().next().unwrap_or_default();
    let is_apart = |at| at == 0 || first.get(..at).is_some_and(|before| before.ends_with("  "));
    let starts_column = |(at, word)| (is_apart(at) || opens_column(word)).then_some(at);
    let starts: Vec<usize> = words(first).filter_map(starts_column).collect();
    let mut columns = vec![Column::default(); starts.len()];
    for (at, word) in head.lines().flat_map(words) {
        let index = starts.partition_point(|&start| start <= at).saturating_sub(1);
        if let Some(column) = columns.get_mut(index) {
            column.words.push(word);
        }
    }
    if words(experiments).all(|(at, _)| starts.binary_search(&at).is_ok()) {
        for (at, name) in words(experiments) {
            columns[starts.partition_point(|&start| start < at)].experiment = Some(name);
        }
    }
    columns
}

/// The columns of a header that lost its alignment. They can be told apart only if there is one metric column, or if
/// all show the title's metric in the same units.
fn jumbled_columns<'a>(head: &'a str, metric: &'a str) -> Option<Vec<Column<'a>>> {
    let all = || head.split_ascii_whitespace();
    let count = |wanted: &str| all().filter(|word| *word == wanted).count();
    let scopes = all().filter(|word| Scope::of(word).is_some()).count();
    let shared: Vec<&str> = match scopes {
        1 => all().filter(|word| !opens_column(word)).collect(),
        _ => metric.split(' ').chain(["sec.", "%"]).filter(|word| count(word) > 0).collect(),
    };
    let is_even = shared.iter().all(|word| count(word) == scopes);
    let is_whole = all().count() == scopes * (shared.len() + 1) + 1;
    let is_static = all().any(|word| matches!(word, "Size" | "Address"));
    let column = |word| {
        let below = shared.iter().copied().filter(|_| word != "Name");
        Column { experiment: None, words: std::iter::once(word).chain(below).collect() }
    };
    (is_even && is_whole && !is_static).then(|| all().filter(|word| opens_column(word)).map(column).collect())
}
