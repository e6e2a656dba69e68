//! An open file or pipe.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::{Reader, decoded};
use super::http::{Header, fetch};
use super::lines::drop_carriage_returns;
use super::paste::{Cleanup, Pasted, single_spaced};
use crate::model::{Budget, Error, ErrorKind, Limit, Origin, Result, WarningKind, ensure_room};
use crate::work::Progress;

/// A stream may expand without end, as a loop in a heaptrack file does, but only this much of that earns entries.
const EARNING_RATIO: usize = 4;
/// How much of an input detection sees.
const HEAD: usize = 256 << 10;

type Fill = fn(&mut Input, &mut [u8]) -> Result<usize>;

/// The bytes of a profile, decompressed and in UTF-8 if they had a byte-order mark.
///
/// A read that fails after the start, as in a cut-off archive, ends the input and leaves a warning.
pub struct Input {
    reader: Reader,
    /// The first bytes, kept for detection.
    head: Vec<u8>,
    /// How much of `head` the parser has taken.
    taken: usize,
    ended: bool,
    progress: Arc<Progress>,
    /// Of [`Limit::EXPANSION`], earned by the bytes as they are stored.
    expansion: Budget,
    /// The profile's, earned by the decoded bytes.
    entries: Budget,
    decoded: usize,
    /// How many of the decoded bytes have earned entries.
    earned: usize,
    /// A regular file, as it was when opened.
    file: Option<(PathBuf, File, Metadata)>,
    threads: usize,
    damage: Option<Error>,
}

impl Input {
    pub fn open(origin: &Origin, progress: Arc<Progress>) -> Result<Input> {
        Input::open_with(origin, &[], progress)
    }

    /// `headers` are for a server.
    pub fn open_with(origin: &Origin, headers: &[Header], progress: Arc<Progress>) -> Result<Input> {
        let path = match origin {
            Origin::Url(url) => return Input::from_reader(fetch(url, headers, &progress), progress),
            Origin::File(path) => path,
            Origin::Stdin => return Input::from_reader(io::stdin(), progress),
            Origin::Embedded(_, bytes) => return Input::from_reader(Cursor::new(*bytes), progress),
        };
        let file = File::open(path).map_err(Error::cannot_open)?;
        let metadata = file.metadata().map_err(Error::cannot_open)?;
        if metadata.is_dir() {
            return Err(Error::new(ErrorKind::NotAProfile("a directory, not a file".into())));
        }
        progress.expect(metadata.len());
        let input = Input::from_reader(file.try_clone().map_err(Error::cannot_open)?, progress)?;
        Ok(Input { file: metadata.is_file().then(|| (path.clone(), file, metadata)), ..input })
    }

    /// Reads from anything, and counts the bytes that it gives in `progress`.
    pub fn from_reader(reader: impl Read + Send + 'static, progress: Arc<Progress>) -> Result<Input> {
        let expansion = Budget::new(Limit::EXPANSION, 0);
        let counted = Counted { reader, stored: expansion.clone(), progress: Arc::clone(&progress) };
        let reader = decoded(Box::new(counted))
            .map_err(|error| error.downcast().unwrap_or_else(Error::cannot_read))?;
        let mut input = Input {
            reader,
            head: Vec::new(),
            taken: 0,
            ended: false,
            progress,
            expansion,
            entries: Budget::new(Limit::ENTRIES, 0),
            decoded: 0,
            earned: 0,
            file: None,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            damage: None,
        };
        input.look_ahead(HEAD)?;
        input.damage.take_if(|_| input.head.is_empty()).map_or(Ok(input), Err)
    }

    /// The entries that reading this input earns.
    pub fn budget(&self) -> &Budget {
        &self.entries
    }

    /// Makes this input earn for a profile that began with another, as perf's output does for its perf.data.
    pub fn earning_for(self, budget: &Budget) -> Input {
        budget.earn(self.earned);
        Input { entries: budget.clone(), ..self }
    }

    /// The first bytes, line ends untouched. Looking at them takes nothing from the parser.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Makes [`Input::head`] `length` bytes long, or all there is.
    pub fn look_ahead(&mut self, length: usize) -> Result<()> {
        if !self.ended {
            let head = std::mem::take(&mut self.head);
            self.head = self.extend(head, length, Input::read_on)?;
        }
        Ok(())
    }

    /// The next `length` bytes, or all that are left.
    pub fn read_up_to(&mut self, length: usize) -> Result<Vec<u8>> {
        self.extend(Vec::new(), length, Input::fill)
    }

    /// Reads until there are `length` bytes. That may come from a header, so memory is taken only as bytes arrive.
    fn extend(&mut self, mut bytes: Vec<u8>, length: usize, read: Fill) -> Result<Vec<u8>> {
        while bytes.len() < length {
            let filled = bytes.len();
            self.check_expansion(filled)?;
            let step = filled.clamp(16 << 10, 8 << 20).min(length - filled);
            ensure_room(step)?;
            bytes.try_reserve_exact(step).map_err(|_| Error::new(ErrorKind::OutOfMemory))?;
            bytes.resize(filled + step, 0);
            let read = read(self, &mut bytes[filled..])?;
            bytes.truncate(filled + read);
            if read < step {
                break;
            }
        }
        Ok(bytes)
    }

    /// Fails if the input is compressed so far that `length` bytes of it are too many to hold at once.
    pub fn check_expansion(&self, length: usize) -> Result<()> {
        self.expansion.check(length)
    }

    /// Whether [`Input::head`] is the whole input.
    pub fn is_small(&self) -> bool {
        self.ended
    }

    /// The path of a regular file, for formats that have other files beside them.
    pub fn path(&self) -> Option<&Path> {
        self.file.as_ref().map(|(path, ..)| path.as_path())
    }

    pub fn progress(&self) -> &Arc<Progress> {
        &self.progress
    }

    /// How many threads may parse the rest.
    pub fn threads(&self) -> usize {
        if self.is_small() { 1 } else { self.threads }
    }

    pub fn with_threads(self, threads: usize) -> Input {
        Input { threads, ..self }
    }

    /// Fills `buffer`, unless the input ends first. Returns the number of bytes.
    pub fn fill(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let buffered = buffer.len().min(self.head.len() - self.taken);
        buffer[..buffered].copy_from_slice(&self.head[self.taken..][..buffered]);
        self.taken += buffered;
        Ok(buffered + self.read_on(&mut buffer[buffered..])?)
    }

    fn read_on(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut filled = 0;
        while filled < buffer.len() && !self.ended {
            self.progress.check()?;
            match self.reader.read(&mut buffer[filled..]) {
                Ok(0) => self.ended = true,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    // The decoder reports a broken limit as one of our own errors. All others are damage.
                    let error = error.downcast::<Error>().map_or_else(Ok, Err)?;
                    let cause =
                        format!("the file is cut off or damaged near byte {}: {error}", self.progress.done());
                    let is_cut = error.kind() == io::ErrorKind::UnexpectedEof;
                    let kind = if is_cut { ErrorKind::CutOff } else { ErrorKind::Damaged };
                    self.damage = Some(Error::new(kind(cause.into())));
                    self.ended = true;
                }
            }
        }
        self.decoded = self.decoded.saturating_add(filled);
        let earned = self.decoded.min(self.expansion.earned().saturating_mul(EARNING_RATIO));
        self.entries.earn(earned - std::mem::replace(&mut self.earned, earned));
        Ok(filled)
    }

    /// The whole input, for formats that cannot stream. [`Input::head`] still gives its start.
    pub fn read_whole(&mut self) -> Result<Vec<u8>> {
        self.look_ahead(Limit::WHOLE.max + 1)?;
        Limit::WHOLE.check(self.head.len())?;
        self.taken = self.head.len().min(HEAD);
        let head = self.head[..self.taken].to_vec();
        Ok(std::mem::replace(&mut self.head, head))
    }

    /// The whole input as a text that someone has pasted.
    pub fn read_pasted(&mut self, cleanups: &[Cleanup]) -> Result<Pasted> {
        let mut text = self.read_whole()?;
        let length = drop_carriage_returns(&mut text);
        text.truncate(length);
        Pasted::new(text, cleanups)
    }

    /// If the head needs any of these clean-ups, replaces the input with its clean text. Otherwise it still streams.
    pub fn cleaned(&mut self, cleanups: &[Cleanup]) -> Result<&mut Input> {
        let clean = |cleanups| Pasted::clean(self.head.clone(), cleanups);
        if !cleanups.is_empty() && clean(cleanups).text() != clean(&[]).text() {
            self.head = self.read_pasted(cleanups)?.text().into();
            self.taken = 0;
        }
        Ok(self)
    }

    /// Takes out every second line if all of those are empty, and says whether it did. A long input without any
    /// indentation loses nothing by them, and still streams.
    pub fn undo_double_spacing(&mut self) -> Result<bool> {
        let is_indented = || self.head.windows(2).any(|pair| matches!(pair, b"\n " | b"\n\t"));
        if single_spaced(&self.head).is_none() || !self.is_small() && !is_indented() {
            return Ok(false);
        }
        let whole = self.read_whole()?;
        let single = single_spaced(&whole);
        let was_spaced = single.is_some();
        self.head = single.unwrap_or(whole);
        self.taken = 0;
        Ok(was_spaced)
    }

    /// What went wrong with the input itself. Ask after parsing.
    pub fn warnings(&self) -> impl Iterator<Item = WarningKind> {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let differs =
            |(_, file, then): &(_, File, _)| file.metadata().is_ok_and(|now| stamp(&now) != stamp(then));
        let changed = self.file.iter().any(differs).then_some(WarningKind::FileChanged);
        self.damage.iter().cloned().map(WarningKind::Recovered).chain(changed)
    }
}

/// Counts the bytes of an input before they are decoded.
struct Counted<R> {
    reader: R,
    stored: Budget,
    progress: Arc<Progress>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.reader.read(buffer)?;
        self.stored.earn(read);
        self.progress.advance(read as u64);
        Ok(read)
    }
}

#[cfg(test)]
impl Input {
    /// An input of these bytes.
    pub fn of(bytes: impl Into<Vec<u8>>) -> Input {
        Input::from_reader(Cursor::new(bytes.into()), Arc::default()).unwrap()
    }
}
