//! Which format an input has, and the messages for what is no profile.

use std::cell::OnceCell;
use std::cmp::Reverse;

use itertools::Itertools;

use super::{Confidence, FORMATS, Format, Head, Options, foreign};
use crate::input::{Input, Pasted, line_count};
use crate::model::ErrorKind::{Expected, NotAProfile, Unsupported};
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, Error, Limit, Result, Unit};

/// How far into a long log a printed report is looked for, in steps.
const LOOK_AHEAD: [usize; 2] = [4 << 20, 64 << 20];

/// Containers that are not opened: an offset, the signature there, what it is, and the command that unpacks it.
const ARCHIVES: [(usize, &[u8], &str, &str); 6] = [
    (0, b"\xfd7zXZ\0", "compressed with xz", "xz -dc FILE"),
    (4, b"1AY&SY", "compressed with bzip2", "bzip2 -dc FILE"),
    (0, b"\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc FILE"),
    (0, b"PK\x03\x04", "a zip archive", "unzip -p FILE MEMBER"),
    (257, b"ustar\0", "a tar archive", "tar -xOf FILE MEMBER"),
    (257, b"ustar  \0", "a tar archive", "tar -xOf FILE MEMBER"),
];

/// The format that the user names, or else the one that is surest of the start of the input.
pub(super) fn choose(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<&'static Format> {
    let head = input.head();
    if input.is_small() && head.trim_ascii().is_empty() {
        return Err(with_formats(Error::new(NotAProfile("empty".into()))));
    } else if !head.is_empty() && head.iter().all(|&byte| byte == 0) {
        let what =
            format!("not a profile: its first {} are all zero bytes", Unit::Bytes.short(head.len() as i64));
        return Err(Error::new(NotAProfile(what.into())));
    }
    let foreign =
        || foreign::refusal(&Head { bytes: head, report: &Pasted::default(), outline: OnceCell::new() });
    refuse_archive(head).map_err(|error| foreign().unwrap_or(error))?;
    if let Some(wanted) = &options.format {
        let unknown = || with_formats(Error::new(Expected(format!("a format, not `{wanted}`").into())));
        return FORMATS.iter().find(|format| format.name == wanted).ok_or_else(unknown);
    }
    let mut answers = ask(FORMATS.iter(), head, &Pasted::default());
    if answers.iter().all(|(confidence, _)| *confidence < Confidence::Records) {
        answers.extend(ask_after_cleanups(FORMATS.iter(), head));
    }
    if answers.iter().all(|(confidence, _)| *confidence == Confidence::Guess)
        && let Some(refusal) = foreign()
    {
        return Err(refusal);
    }
    // A printed report may also stand beyond the start of a long text.
    for length in LOOK_AHEAD {
        if !answers.is_empty() || input.is_small() || input.head().contains(&0) {
            break;
        }
        input.look_ahead(length)?;
        if line_count(input.head()) > Limit::REPORT_LINES.max {
            break;
        }
        let printed = FORMATS.iter().filter(|format| format.is_printed());
        answers = ask_after_cleanups(printed, input.head());
    }
    // Names settle a tie, so that the order of the registry cannot.
    let surest = answers.iter().max_by_key(|(confidence, format)| (*confidence, Reverse(format.name)));
    let unknown = || Error::new(NotAProfile("not a profile in any format that proftui knows".into()));
    let &(_, chosen) = surest.ok_or_else(|| with_formats(unknown()))?;
    warn_of_other_reports(chosen, &answers, builder);
    Ok(chosen)
}

/// Warns of the printed reports of other tools in the same text, as a ticket may hold several.
fn warn_of_other_reports(chosen: &Format, answers: &Answers, builder: &mut Builder) {
    let sure =
        answers.iter().filter(|(confidence, _)| *confidence >= Confidence::Table).map(|(_, format)| format);
    // The call tree of gprofng comes with its table, and tells more.
    let is_part = |other: &Format| {
        other.producer == chosen.producer && answers.iter().any(|(it, _)| *it == Confidence::Tree)
    };
    let others = sure.filter(|other| {
        chosen.is_printed() && other.is_printed() && other.name != chosen.name && !is_part(other)
    });
    for name in others.map(|other| other.name).sorted().dedup() {
        let message =
            format!("this was read as {}, but it also holds a report for `--format {name}`", chosen.name);
        builder.warn(None, LeftOut(message.into()));
    }
}

/// Whether the format knows these bytes as they are.
pub(super) fn recognises(format: &'static Format, head: &[u8]) -> bool {
    !ask([format].into_iter(), head, &Pasted::default()).is_empty()
}

type Answers = Vec<(Confidence, &'static Format)>;

/// The formats that recognise these bytes, up to the first that finds its signature.
fn ask(formats: impl Iterator<Item = &'static Format>, bytes: &[u8], report: &Pasted) -> Answers {
    let head = Head { bytes, report, outline: OnceCell::new() };
    let answers = formats.sorted_by_key(|format| format.name).map(|format| ((format.detect)(&head), format));
    let answers = answers.take_while_inclusive(|(confidence, _)| *confidence < Confidence::Signature);
    answers.filter(|(confidence, _)| *confidence > Confidence::No).collect()
}

/// Asks the formats that declare clean-ups. The head is cleaned once for each set of them.
fn ask_after_cleanups(formats: impl Iterator<Item = &'static Format>, head: &[u8]) -> Answers {
    let groups =
        formats.filter(|format| !format.cleanups.is_empty()).into_group_map_by(|format| format.cleanups);
    let answers = groups.into_iter().flat_map(|(cleanups, formats)| {
        let report = Pasted::clean(head.to_vec(), cleanups);
        ask(formats.into_iter(), report.text().as_bytes(), &report)
    });
    answers.collect()
}

fn refuse_archive(head: &[u8]) -> Result<()> {
    let signed =
        |offset: usize, signature| head.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    let archive = ARCHIVES.iter().find(|(offset, signature, ..)| signed(*offset, signature));
    let Some((.., kind, command)) = archive else { return Ok(()) };
    let what = format!("{kind}, which proftui does not unpack");
    Err(Error::new(Unsupported(what.into(), format!("try `{command} | proftui -`").into())))
}

/// Says where the list of formats is.
pub fn with_formats(error: Error) -> Error {
    error.with_suffix(". `proftui --help` lists the formats that it reads")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{error_of, fixtures_of, open, stacks, warnings};
    use crate::formats::{names, read};

    #[test]
    fn on_every_fixture_its_own_format_is_surer_than_any_other() {
        for (name, bytes) in names().flat_map(|name| std::iter::repeat(name).zip(fixtures_of(name))) {
            let input = Input::of(bytes);
            let mut answers = ask_after_cleanups(FORMATS.iter(), input.head());
            answers
                .extend(FORMATS.chunks(1).flat_map(|one| ask(one.iter(), input.head(), &Pasted::default())));
            let surest = answers.iter().max_set_by_key(|(confidence, _)| *confidence);
            let surest = surest.iter().map(|(_, format)| format.name).unique().collect_vec();
            // MemProf's folder also holds the executables that were profiled.
            assert!(surest == [name] || input.head().starts_with(b"\x7fELF"), "{name}: {surest:?}");
        }
    }

    #[test]
    fn the_report_of_another_tool_in_the_same_file_is_named() {
        let both = "import time: 5 | 5 | json\n\nTID 7:\n#0  0x01 read\n";
        assert_eq!(
            warnings(&open(both)),
            "this was read as importtime, but it also holds a report for `--format stack-dump`"
        );
        let options = Options { format: Some("stack-dump".into()), ..Options::default() };
        assert_eq!(stacks(&read(Input::of(both), &options).unwrap(), "threads"), ["read 1"]);
    }

    #[test]
    fn archives_are_refused_by_name() {
        let tar = [&b"a;b 1\n"[..], &[0; 251], b"ustar  \0"].concat();
        assert!(error_of(tar).contains("tar -x"));
        assert!(error_of(*b"\xfd7zXZ\0\0").contains("xz -dc"));
        assert!(error_of("BZh91AY&SY").contains("bzip2"));
        assert!(error_of("PK\x03\x04").contains("unzip"));
    }

    #[test]
    fn endless_input_is_refused() {
        let input = Input::from_reader(std::io::repeat(0), Default::default()).unwrap();
        assert!(read(input, &Options::default()).unwrap_err().message().contains("not a profile"));
    }
}
