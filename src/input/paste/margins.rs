//! What mail, logs and markup put around a report's lines.

use std::iter::successors;

use itertools::Itertools;
use memchr::memmem;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, take, take_while, take_while_m_n, take_while1};
use nom::character::complete::{alpha1, alphanumeric0, char, digit1, one_of, space0, space1};
use nom::combinator::{eof, opt, peek, verify};
use nom::sequence::terminated;
use nom::{IResult, Parser};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// Removes quote marks and what logs put before a line, however they are nested.
pub fn without_prefixes(text: &str) -> Option<String> {
    let has_containers = has_containers(text);
    let after = |line| {
        after_prefix(line)
            .or_else(|| after_tool(line))
            .or_else(|| Some(container(line).ok().filter(|_| has_containers)?.0))
    };
    text.lines().find(|line| after(line).is_some())?;
    let bare = each_line(text, |line| successors(Some(line), |&line| after(line)).last().unwrap_or(line));
    // rsyslog writes a tab as its octal code.
    let has_octal_tabs = bare.lines().any(|line| line.starts_with("#011") || line.starts_with("##011"));
    Some(if has_octal_tabs { bare.replace("#011", "\t") } else { bare })
}

/// The name in the `web-1  | ` of Docker Compose.
fn container(text: &str) -> IResult<&str, &str> {
    let is_numbered = |name: &str| {
        let service = name.trim_end_matches(|c: char| c.is_ascii_digit());
        service.len() < name.len() && service.ends_with(['-', '_'])
    };
    let name = verify(take_while1(|c: char| c.is_ascii_alphanumeric() || "-_.".contains(c)), is_numbered);
    terminated(name, (space1, char('|'), alt((tag(" "), eof)))).parse(text)
}

/// A row of a table with `|` between its cells may start as a container's line does, but three in a row do not.
fn has_containers(text: &str) -> bool {
    let name =
        |line| successors(Some(line), |&line| after_prefix(line)).last().and_then(|it| container(it).ok());
    let names = text.lines().map(|line| name(line).map(|(_, name)| name));
    memmem::find(text.as_bytes(), b" | ").is_some()
        && names
            .tuple_windows()
            .any(|(first, second, third)| first.is_some() && first == second && first == third)
}

fn after_prefix(line: &str) -> Option<&str> {
    // `gh run view --log` puts a job and a step, each with a tab, before the time.
    let logged = line.splitn(3, '\t').nth(2).map(|rest| rest.trim_start_matches('\u{feff}'));
    let logged = logged.filter(|rest| rest.get(4..5) == Some("-") && timestamp(rest).is_ok());
    let line = logged.unwrap_or(line).trim_ascii_start();
    let rest = match line.as_bytes() {
        [b'>', ..] => line.get(1..)?,
        [b'[' | b'0'..=b'9', b'0'..=b'9', b':' | b'0'..=b'9', ..] => {
            (timestamp, opt(after_time)).parse(line).ok()?.0
        }
        [b'A'..=b'S', _, _, b' ', ..] => syslog(line).ok()?.0,
        _ => return None,
    };
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}

/// A time of day, perhaps with its date and in brackets, and the stream that GitLab names after it.
fn timestamp(text: &str) -> IResult<&str, ()> {
    let digits = |count| take_while_m_n(count, count, |c: char| c.is_ascii_digit());
    let date = (digits(4), one_of("-/"), digits(2), one_of("-/"), digits(2), one_of("T "));
    let time = (digits(2), char(':'), digits(2), char(':'), digits(2), opt((one_of(".,"), digit1)));
    let offset = (one_of("+-"), digits(2), opt(char(':')), digits(2));
    let zone = alt(((tag("Z "), digits(2), one_of("OE")).map(drop), char('Z').map(drop), offset.map(drop)));
    (opt(char('[')), opt(date), time, opt(zone), opt(char(']'))).map(drop).parse(text)
}

/// What a log has between the time and the line: its sender, the stream of a container, or a level.
fn after_time(text: &str) -> IResult<&str, ()> {
    let dyno = (char(' '), alpha1, char('['), alpha1, char('.'), digit1, tag("]:"));
    alt((
        (sender, process_id, char(':')).map(drop),
        dyno.map(drop),
        (alt((tag(" stdout F"), tag(" stderr F"))), end_of_word).map(drop),
        (char(' '), level, end_of_word).map(drop),
    ))
    .parse(text)
}

/// What kubectl, Maven, BuildKit and the Java Service Wrapper put before a line. A folded stack may start alike.
fn after_tool(line: &str) -> Option<&str> {
    let wrapper = (level, space1, tag("| jvm "), digit1, space1, tag("| "), timestamp, tag(" |"));
    let prefix = alt((
        (tag("[pod/"), is_not(" ]"), char(']')).map(drop),
        (char('['), level, char(']')).map(drop),
        (char('#'), digit1, char(' '), digit1, char('.'), digit1).map(drop),
        wrapper.map(drop),
    ));
    let (rest, ()) = terminated(prefix, end_of_word).parse(line.trim_ascii_start()).ok()?;
    Some(rest.strip_prefix(' ').unwrap_or(rest))
}

fn level(text: &str) -> IResult<&str, &str> {
    verify(alpha1, |word: &str| ["DEBUG", "INFO", "WARN", "WARNING", "ERROR"].contains(&word)).parse(text)
}

fn end_of_word(text: &str) -> IResult<&str, &str> {
    peek(alt((tag(" "), eof))).parse(text)
}

/// `Mar  4 10:11:12 host app[812]:`, as syslog and journalctl write it.
fn syslog(text: &str) -> IResult<&str, ()> {
    let month = verify(take(3usize), |name: &str| MONTHS.contains(&name));
    (month, space1, digit1, char(' '), timestamp, sender, opt(process_id), char(':')).map(drop).parse(text)
}

/// The host and the program that follow the time in a system log.
fn sender(text: &str) -> IResult<&str, ()> {
    (char(' '), is_not(" "), char(' '), is_not(" [:")).map(drop).parse(text)
}

fn process_id(text: &str) -> IResult<&str, ()> {
    (char('['), digit1, char(']')).map(drop).parse(text)
}

/// Removes the fences of Markdown, Jira and HTML. Of a line that has text on both sides of one, the longer side stays.
pub fn without_fences(text: &str) -> Option<String> {
    let starts = ["```", "~~~", "{code", "{noformat", "<pre", "</pre>"];
    starts.iter().find(|start| memmem::find(text.as_bytes(), start.as_bytes()).is_some())?;
    Some(each_line(text, between_fences))
}

fn between_fences(line: &str) -> &str {
    let mut longest = "";
    let mut start = 0;
    let longer = |known, new: Option<_>| std::cmp::max_by_key(known, new.unwrap_or(""), |side| side.len());
    for (at, _) in line.match_indices(['`', '~', '{', '<']) {
        if let Some((rest, ())) = line.get(at..).filter(|_| at >= start).and_then(|rest| fence(rest).ok()) {
            longest = longer(longest, line.get(start..at));
            start = line.len() - rest.len();
        }
    }
    longer(longest, line.get(start..))
}

fn fence(text: &str) -> IResult<&str, ()> {
    const MAX_OPTIONS: usize = 200;
    let language = || (alphanumeric0, space0, eof);
    let options = (char(':'), take_while_m_n(0, MAX_OPTIONS, |c| c != '}'));
    let attributes = (char(' '), take_while_m_n(0, MAX_OPTIONS, |c| c != '>'));
    alt((
        (tag("```"), take_while(|c| c == '`'), opt(language()), opt(char(' '))).map(drop),
        (tag("~~~"), take_while(|c| c == '~'), opt(language())).map(drop),
        (alt((tag("{code"), tag("{noformat"))), opt(options), char('}')).map(drop),
        (tag("<pre"), opt(attributes), char('>'), opt(tag("<code>"))).map(drop),
        (opt(tag("</code>")), tag("</pre>")).map(drop),
    ))
    .parse(text)
}

/// Removes the quote marks and timestamps that a space follows, and the lines that hold only a fence or a command.
pub fn without_quotation(text: &str) -> Option<String> {
    fn bare(line: &str) -> &str {
        let is_spaced = |line: &str, rest: &str| {
            rest.trim_ascii().is_empty() || line.strip_suffix(rest).is_some_and(|it| it.ends_with(' '))
        };
        let rest = successors(Some(line), |&line| after_prefix(line).filter(|rest| is_spaced(line, rest)));
        let rest = rest.last().unwrap_or(line);
        let content = rest.trim_ascii();
        let is_fence = content.starts_with(['`', '~', '{', '<'])
            && fence(content).is_ok_and(|(after, ())| after.is_empty());
        if is_fence || content.starts_with("$ ") { "" } else { rest }
    }
    text.lines().find(|line| bare(line).len() != line.len())?;
    Some(each_line(text, bare))
}

/// Removes the margin of each indented block that is not a report's own indentation.
pub fn without_indentation(text: &str) -> Option<String> {
    let blocks = indented_blocks(text);
    blocks.first()?;
    let mut bare = String::with_capacity(text.len());
    let mut copied = 0;
    for Block { start, end, margin, .. } in blocks {
        bare += text.get(copied..start)?;
        bare += &each_line(text.get(start..end)?, |line| line.get(margin..).unwrap_or(""));
        copied = end;
    }
    Some(bare + text.get(copied..)?)
}

/// Lines in a row that are all indented or blank.
#[derive(Clone, Copy, Debug)]
struct Block {
    start: usize,
    end: usize,
    /// The least indentation.
    margin: usize,
    /// The indentation of its first rule of dashes.
    rule: Option<usize>,
    /// It follows a blank line and no rule of dashes, so it is not the body of a tree or a table above it.
    is_apart: bool,
}

/// The blocks that have a rule at their margin, or stand apart. The rows that a report indents do neither.
fn indented_blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut open = None::<Block>;
    let mut end = 0;
    let mut close = |block: Option<Block>, ends_apart: bool| {
        blocks.extend(block.filter(|block| block.is_apart && ends_apart || block.rule == Some(block.margin)));
    };
    let mut after_blank = true;
    let mut after_rule = false;
    let mut above = "";
    for line in text.split_inclusive('\n') {
        let content = line.trim_ascii_start();
        let start = end;
        let margin = line.len() - content.len();
        let is_rule = content.starts_with("----");
        end += line.len();
        if margin == 0 {
            close(open.take(), after_blank);
            after_rule |= is_rule;
            above = line;
        } else if !content.is_empty() {
            let is_apart = open.is_none() && after_blank && !after_rule && !are_rows(above, line);
            let block = open.get_or_insert(Block { start, end, margin, rule: None, is_apart });
            block.end = end;
            block.margin = block.margin.min(margin);
            block.rule = block.rule.or(is_rule.then_some(margin));
        }
        after_blank = content.is_empty();
    }
    close(open, true);
    blocks
}

/// Whether two lines have cells with one delimiter, and so belong to one table even if an empty row is between them.
fn are_rows(above: &str, line: &str) -> bool {
    let has_cells = |line: &str, delimiter| {
        line.split(delimiter).skip(1).any(|cell: &str| !cell.starts_with(char::is_whitespace))
    };
    ['\t', ';', ','].into_iter().any(|delimiter| has_cells(above, delimiter) && has_cells(line, delimiter))
}

/// Keeps a part of each line. A last line without its end stays so, since that may be the sign of a cut.
pub(super) fn each_line<'a>(text: &'a str, keep: impl Fn(&'a str) -> &'a str) -> String {
    let mut kept: String = text.split('\n').flat_map(|line| [keep(line), "\n"]).collect();
    kept.pop();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn html_and_the_columns_of_a_github_log_are_removed() {
        assert_eq!(without_fences("<pre class=\"x\"><code>a  1\nb  2</code></pre>").unwrap(), "a  1\nb  2");
        let logged = "build\tRun it\t2026-03-04T10:11:12.1234567Z  a\t1\n";
        assert_eq!(without_prefixes(logged).unwrap(), " a\t1\n");
        assert_eq!(without_prefixes("name\t1\t2\n"), None);
    }

    #[test]
    fn system_logs_and_containers_lose_their_prefixes_and_tables_keep_their_cells() {
        for prefix in [
            "Mar  4 10:11:12 box app[812]: ",
            "Dec 24 10:11:12.123456 box.example app: ",
            "2026-03-04T10:11:12+0100 box app[812]: ",
            "web-1  | ",
            "2026-03-04T10:11:12.000000003Z stderr F ",
            "2026-03-04T10:11:12.123456+00:00 app[web.1]: ",
            "2026-03-04 10:11:12,123 INFO ",
            "[pod/web-7d9f/app] ",
            "[INFO] ",
            "#12 3.456 ",
            "INFO   | jvm 1    | 2026/03/04 10:11:12 | ",
            "> shop_web_12 | 2026-03-04T10:11:12.123456789Z ",
        ] {
            let logged = format!("{prefix}a\n{prefix}\tb\n{}\n{prefix}  c\n", prefix.trim_end());
            assert_eq!(without_prefixes(&logged).unwrap(), "a\n\tb\n\n  c\n", "{prefix}");
        }
        assert_eq!(without_prefixes("Mar  4 10:11:12 box app: #011at f").unwrap(), "\tat f");
        assert_eq!(without_prefixes("10:11:12 \"conn#0117\"").unwrap(), "\"conn#0117\"");
        assert_eq!(without_quotation("[ERROR] handler;f 3\n"), None);
        assert_eq!(without_prefixes("Function | Time\nstep_1 | 3\nstep_2 | 2\nstep_3 | 1\n"), None);
        assert_eq!(without_prefixes("10:11:12 import time: 5 | 5 | a").unwrap(), "import time: 5 | 5 | a");
    }
}
