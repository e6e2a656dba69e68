//! The container: a header that says where the events, the records and the features are.
//!
//! ```text
//! file form    magic, 104, size of an event, events, data, unused, a bit for each feature
//!              ... data: records ... a place for each feature ... features
//! pipe form    magic, 16, records, among which are the events and the features
//! directory    `data` in file form, and more records in `data.0`, `data.1` and so on
//! ```

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::chunks::Part;
use super::events::Events;
use super::features::{self, Features};
use super::fields::Fields;
use super::{damaged, detect};
use crate::input::Input;
use crate::model::{Budget, Error, ErrorKind, Limit, Result};

pub const MAGIC: &[u8; 8] = b"PERFILE2";
/// The file of a directory that has the header.
pub const MAIN: &str = "data";
pub const PIPE_HEADER: u64 = 16;
const FILE_HEADER: u64 = 104;
/// An offset and a size.
const PLACE: u64 = 16;

const SECTION: &Limit = &Limit::bytes("a section of its header is larger than", 64 << 20);

/// A perf.data file in which one can seek.
pub struct DataFile {
    /// Absolute, so that to perf it is neither an option nor `-`.
    path: PathBuf,
    length: u64,
    /// What was piped or compressed is copied here.
    _copy: Option<NamedTempFile>,
}

/// What the header says.
#[derive(Default)]
pub struct Header {
    pub events: Events,
    pub features: Features,
    /// Where the records are.
    pub parts: Vec<Part>,
    pub damage: Option<&'static str>,
}

/// Whether a path is a perf.data file that is not wrapped in anything.
pub fn is_plain(path: &Path) -> bool {
    let mut magic = [0; 8];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && detect(&magic)
}

impl DataFile {
    /// A plain file is read directly and not through `input`, so its length is credited to `budget` here.
    pub fn open(input: &mut Input, budget: &Budget) -> Result<DataFile> {
        let plain =
            input.path().filter(|path| is_plain(path)).and_then(|path| std::path::absolute(path).ok());
        let (path, copy) = match plain {
            Some(path) => (path, None),
            None => copy(input).map(|copy| (copy.path().to_owned(), Some(copy)))?,
        };
        let length = path.metadata().map_err(Error::cannot_read)?.len();
        if copy.is_none() {
            budget.earn(length as usize);
        }
        Ok(DataFile { path, length, _copy: copy })
    }

    /// The directory that `perf record` made, if this is its main file.
    pub fn folder(&self) -> Option<&Path> {
        let is_recording =
            |folder: &&Path| ["data.0", "data.1", "kcore_dir"].iter().any(|name| folder.join(name).exists());
        self.path.parent().filter(|_| self.path.ends_with(MAIN)).filter(is_recording)
    }

    /// What to give to perf.
    pub fn path(&self) -> &Path {
        self.folder().unwrap_or(&self.path)
    }

    /// `None` for the layouts that only perf reads.
    pub fn header(&self, budget: &Budget) -> Result<Option<Header>> {
        let cut = || {
            Error::new(ErrorKind::CutOff("it is a perf.data file that is cut off inside its header".into()))
        };
        let file = File::open(&self.path).map_err(Error::cannot_read)?;
        let read = |range: Range<u64>| self.section(&file, range);
        let start = read(0..self.length.min(FILE_HEADER))?.unwrap_or_default();
        let Some(start) = start.strip_prefix(MAGIC) else { return Ok(None) };
        let mut fields = Fields(start);
        let mut header = Header::default();
        if fields.u64().ok_or_else(cut)? == PIPE_HEADER {
            header.parts.push(Part::new(&self.path, PIPE_HEADER..self.length));
            return Ok(Some(header));
        }
        let mut layout =
            || Some((fields.u64()?, place(&mut fields)?, place(&mut fields)?, fields.words(6)?.get(2)?));
        let (event_size, events, data, feature_bits) = layout().ok_or_else(cut)?;
        if event_size <= PLACE {
            return Err(damaged("the header of this perf.data file is damaged: its events have no size"));
        }
        let mut listed = 0;
        for event in read(events)?.ok_or_else(cut)?.chunks_exact(event_size as usize) {
            let (attributes, ids) = event.split_at(event.len() - PLACE as usize);
            let ids = read(place(&mut Fields(ids)).unwrap_or_default())?.ok_or_else(cut)?;
            listed += ids.len();
            SECTION.check(listed)?;
            header.events.add(attributes, Fields(&ids).rest())?;
        }
        // perf writes the size of the data, and the features, only when it ends in good order.
        let end = if data.is_empty() { self.length } else { data.end.min(self.length) };
        header.parts.push(Part::new(&self.path, data.start.min(end)..end));
        if data.is_empty() {
            header.damage =
                Some("perf did not finish writing it, so its last samples and its build ids are missing");
        } else if self.read_features(&file, data.end, feature_bits, &mut header)?.is_none() {
            header.damage =
                Some("it is cut off, so samples, build ids and the names of events may be missing");
        }
        if feature_bits & 1 << features::DIRECTORY != 0 {
            self.add_siblings(&mut header, budget)?;
        }
        Ok(Some(header))
    }

    /// Returns `None` if the file is cut off before the end of the features.
    fn read_features(&self, file: &File, start: u64, bits: u64, header: &mut Header) -> Result<Option<()>> {
        let table = self.section(file, start..start.saturating_add(PLACE * u64::from(bits.count_ones())))?;
        let Some(table) = table else { return Ok(None) };
        let mut places = Fields(&table);
        for feature in (0..u64::from(u64::BITS)).filter(|feature| bits & 1 << feature != 0) {
            let place = place(&mut places).unwrap_or_default();
            if Features::reads(feature) {
                let Some(bytes) = self.section(file, place)? else { return Ok(None) };
                header.features.add(feature, &bytes, &mut header.events);
            }
        }
        Ok(Some(()))
    }

    fn add_siblings(&self, header: &mut Header, budget: &Budget) -> Result<()> {
        let Some(folder) = self.folder() else {
            let what = "only the header of a recording by `perf record --threads`";
            return Err(Error::new(ErrorKind::Unsupported(what.into(), "open its whole directory".into())));
        };
        let number = |path: &Path| path.file_name()?.to_str()?.strip_prefix("data.")?.parse::<usize>().ok();
        let entries = folder.read_dir().map_err(Error::cannot_read)?.flatten().map(|entry| entry.path());
        let mut files: Vec<_> =
            entries.filter(|path| path.is_file()).filter_map(|path| Some((number(&path)?, path))).collect();
        files.sort();
        if files.iter().enumerate().any(|(position, &(number, _))| position != number) {
            header.damage =
                Some("one of its files `data.N` is missing, and with it the samples of some CPUs");
        }
        for (_, path) in files {
            let length = path.metadata().map_err(Error::cannot_read)?.len();
            budget.earn(length as usize);
            header.parts.push(Part::new(&path, 0..length));
        }
        Ok(())
    }

    /// The bytes in a range, or `None` if it goes beyond the end of the file.
    fn section(&self, file: &File, range: Range<u64>) -> Result<Option<Vec<u8>>> {
        if range.end > self.length {
            return Ok(None);
        }
        let length = (range.end - range.start) as usize;
        SECTION.check(length)?;
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, range.start).map_err(Error::cannot_read)?;
        Ok(Some(bytes))
    }
}

fn place(fields: &mut Fields) -> Option<Range<u64>> {
    let offset = fields.u64()?;
    Some(offset..offset.saturating_add(fields.u64()?))
}

/// The records are read twice, so a pipe or a compressed file has to become a plain file first.
fn copy(input: &mut Input) -> Result<NamedTempFile> {
    let failed = |error: io::Error| {
        Error::new(ErrorKind::Io("copy it to a temporary file", format!("{error}. Try another TMPDIR")))
    };
    let mut file = NamedTempFile::new().map_err(failed)?;
    let mut buffer = vec![0; 256 << 10];
    let mut copied = 0;
    loop {
        let length = input.fill(&mut buffer)?;
        if length == 0 {
            return Ok(file);
        }
        copied += length;
        input.check_expansion(copied)?;
        file.write_all(&buffer[..length]).map_err(failed)?;
    }
}
