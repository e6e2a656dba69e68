//! From a file to a profile: detection, parsing, and the messages for what is no profile.

use std::path::PathBuf;

use super::{FORMATS, Reader, names};
use crate::input::{Input, Pasted, is_one_line};
use crate::model::{Builder, Error, Profile, Result, Unit, ensure_room};
use crate::text::units::counted;

/// How far into a long log a printed report is looked for, in steps.
const LOOK_AHEAD: [usize; 2] = [4 << 20, 64 << 20];
/// A line of a printed report takes far more memory than its line feed.
const BYTES_FOR_A_LINE: usize = 200;
const MAX_REPORT_LINES: usize = 8_000_000;

/// Containers that are not opened: an offset, the signature there, what it is, and the command that unpacks it.
const ARCHIVES: [(usize, &[u8], &str, &str); 6] = [
    (0, b"\xfd7zXZ\0", "compressed with xz", "xz -dc FILE"),
    (4, b"1AY&SY", "compressed with bzip2", "bzip2 -dc FILE"),
    (0, b"\x04\x22\x4d\x18", "compressed with lz4", "lz4 -dc FILE"),
    (0, b"PK\x03\x04", "a zip archive", "unzip -p FILE MEMBER"),
    (257, b"ustar\0", "a tar archive", "tar -xOf FILE MEMBER"),
    (257, b"ustar  \0", "a tar archive", "tar -xOf FILE MEMBER"),
];

type Format = &'static (&'static str, Reader);

/// What the user says about how to read a file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Skips detection.
    pub format: Option<String>,
    /// Where names come from, for profiles that have none.
    pub binary: Option<PathBuf>,
}

/// Reads a profile from an open input.
pub fn read(mut input: Input, options: &Options) -> Result<Profile> {
    let mut builder = Builder::within(input.progress().budget().clone());
    let is_one_line = is_one_line(input.head());
    let parsed = choose(&mut input, options).and_then(|(name, reader)| {
        match reader {
            Reader::File(_, parse) => parse(&mut input, options, &mut builder)?,
            Reader::Printed(_, parse) => parse(&whole_report(&mut input)?, &mut builder)?,
        }
        Ok(*name)
    });
    let warnings = input.warnings();
    warnings.iter().for_each(|warning| builder.warn(None, warning));
    parsed.and_then(|name| builder.finish(name)).map_err(|problem| {
        let lost = (is_one_line && !problem.message.contains("line break"))
            .then_some("it is all on one line, so if it lost its line breaks, open the original");
        match warnings.first().map(String::as_str).or(lost) {
            Some(cause) => Error::at(problem.line, format!("{cause}; {}", problem.message)),
            None => problem,
        }
    })
}

fn choose(input: &mut Input, options: &Options) -> Result<Format> {
    if input.is_small() && input.head().trim_ascii().is_empty() {
        return Err(with_formats(Error::new("it is empty")));
    }
    if !input.head().is_empty() && input.head().iter().all(|&byte| byte == 0) {
        let length = Unit::Bytes.short(input.head().len() as i64);
        return Err(Error::new(format!("it is not a profile: its first {length} are all zero bytes")));
    }
    refuse_archive(input.head())?;
    if let Some(wanted) = &options.format {
        let found = FORMATS.iter().find(|(name, _)| name == wanted);
        return found.ok_or_else(|| with_formats(Error::new(format!("there is no format `{wanted}`"))));
    }
    let report = std::cell::LazyCell::new(|| Pasted::clean(input.head()));
    let found = FORMATS.iter().find(|(_, reader)| match reader {
        Reader::File(detect, _) => detect(input.head()),
        Reader::Printed(detect, _) => detect(&report),
    });
    match found {
        Some(format) => Ok(format),
        None => search_log(input)?
            .ok_or_else(|| with_formats(Error::new("it is not a profile in any format that proftui knows"))),
    }
}

/// Looks for a printed report beyond the start of a long text.
fn search_log(input: &mut Input) -> Result<Option<Format>> {
    for length in LOOK_AHEAD {
        if input.is_small() || input.head().contains(&0) {
            break;
        }
        input.look_ahead(length)?;
        if line_count(input.head()) > MAX_REPORT_LINES {
            break;
        }
        let report = Pasted::clean(input.head());
        let prints = |(_, reader): &Format| matches!(reader, Reader::Printed(detect, _) if detect(&report));
        if let Some(format) = FORMATS.iter().find(prints) {
            return Ok(Some(format));
        }
    }
    Ok(None)
}

fn whole_report(input: &mut Input) -> Result<Pasted> {
    let text = input.read_whole_text()?;
    let lines = line_count(&text);
    if lines > MAX_REPORT_LINES {
        let limit = counted(MAX_REPORT_LINES, "line");
        return Err(Error::new(format!("it has more than {limit}, which is the limit for a printed report")));
    }
    ensure_room(2 * text.len() + BYTES_FOR_A_LINE * lines)?;
    Ok(Pasted::from(text))
}

fn line_count(text: &[u8]) -> usize {
    b"\n\r".iter().map(|&end| memchr::memchr_iter(end, text).count()).max().unwrap_or(0)
}

fn refuse_archive(head: &[u8]) -> Result<()> {
    let signed =
        |offset: usize, signature| head.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    match ARCHIVES.iter().find(|(offset, signature, ..)| signed(*offset, signature)) {
        Some((.., kind, command)) => Err(Error::new(format!(
            "it is {kind}, which proftui does not unpack; try `{command} | proftui -`"
        ))),
        None => Ok(()),
    }
}

/// Adds the list of formats to an error.
pub fn with_formats(problem: Error) -> Error {
    Error::new(format!("{}. Formats read: {}", problem.message, names().collect::<Vec<_>>().join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::{open, refusal, stacks};

    #[test]
    fn archives_are_refused_by_name() {
        let tar = [&b"a;b 1\n"[..], &[0; 251], b"ustar  \0"].concat();
        let archives: [(&[u8], _); 4] = [
            (b"\xfd7zXZ\0\0", "xz -dc"),
            (b"BZh91AY&SY", "bzip2"),
            (b"PK\x03\x04", "unzip"),
            (&tar, "tar -x"),
        ];
        for (bytes, command) in archives {
            assert!(refusal(bytes).contains(command), "{command}");
        }
    }

    #[test]
    fn endless_input_is_refused() {
        let input = Input::from_reader(std::io::repeat(0), Default::default()).unwrap();
        assert!(read(input, &Options::default()).unwrap_err().message.contains("not a profile"));
    }

    #[test]
    fn lost_line_breaks_are_named() {
        assert!(refusal("main;a 1 main;b 2 ").contains("line breaks"));
        assert!(
            refusal("app 7 1.0: 1 cycles: 4011 f (/bin/app) 4022 main (/bin/app)").contains("line breaks")
        );
        assert!(refusal("one two three four five six seven eight nine ten").contains("line breaks"));
        assert_eq!(stacks(&open("main;step 2;x 3"), "samples"), ["main;step 2;x 3"]);
    }
}
