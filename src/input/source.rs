//! An open file or pipe.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::{Reader, decoded};
use super::expansion::Expansion;
use super::lines::drop_carriage_returns;
use crate::model::{Error, Origin, Result, Unit};
use crate::work::Progress;

/// The largest input, after decompression, of a format that is read whole.
pub const MAX_WHOLE: usize = 1 << 30;
/// How much of an input detection sees.
const HEAD: usize = 256 << 10;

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
    expansion: Expansion,
    /// A regular file, as it was when opened.
    file: Option<(PathBuf, File, Metadata)>,
    threads: usize,
    damage: Option<String>,
}

impl Input {
    pub fn open(origin: &Origin, progress: Arc<Progress>) -> Result<Input> {
        let path = match origin {
            Origin::File(path) => path,
            Origin::Stdin => return Input::from_reader(io::stdin(), progress),
            Origin::Embedded(_, bytes) => return Input::from_reader(Cursor::new(*bytes), progress),
        };
        let cannot_open = |error: io::Error| Error::new(format!("cannot open it: {error}"));
        let file = File::open(path).map_err(cannot_open)?;
        let metadata = file.metadata().map_err(cannot_open)?;
        if metadata.is_dir() {
            return Err(Error::new("it is a directory, not a file"));
        }
        progress.expect(metadata.len());
        let input = Input::from_reader(file.try_clone().map_err(cannot_open)?, progress)?;
        Ok(Input { file: metadata.is_file().then(|| (path.clone(), file, metadata)), ..input })
    }

    /// Reads from anything, and counts the bytes that it gives in `progress`.
    pub fn from_reader(reader: impl Read + Send + 'static, progress: Arc<Progress>) -> Result<Input> {
        let expansion = Expansion::default();
        let reader = decoded(Box::new(expansion.count(reader, &progress)))
            .map_err(|error| Error::new(format!("cannot read it: {error}")))?;
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut input = Input {
            reader,
            head: Vec::new(),
            taken: 0,
            ended: false,
            progress,
            expansion,
            file: None,
            threads,
            damage: None,
        };
        input.look_ahead(HEAD)?;
        match input.damage.take_if(|_| input.head.is_empty()) {
            Some(damage) => Err(Error::new(damage)),
            None => Ok(input),
        }
    }

    /// The first bytes, line ends untouched. Looking at them takes nothing from the parser.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    /// Makes [`Input::head`] `length` bytes long, or all there is.
    pub fn look_ahead(&mut self, length: usize) -> Result<()> {
        let mut head = std::mem::take(&mut self.head);
        while head.len() < length && !self.ended {
            let filled = head.len();
            self.check_expansion(filled)?;
            let step = filled.clamp(16 << 10, 8 << 20).min(length - filled);
            head.try_reserve_exact(step)
                .map_err(|_| Error::new("there is not enough memory to read it whole"))?;
            head.resize(filled + step, 0);
            let read = self.read_on(&mut head[filled..])?;
            head.truncate(filled + read);
        }
        self.head = head;
        Ok(())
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

    /// How many threads may parse.
    pub fn threads(&self) -> usize {
        self.threads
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
                Ok(read) => (filled, self.ended) = (filled + read, read == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::QuotaExceeded => {
                    return Err(Error::new(error.to_string()));
                }
                Err(error) => {
                    let at = self.progress.done();
                    self.damage = Some(format!("the file is cut off or damaged near byte {at}: {error}"));
                    self.ended = true;
                }
            }
        }
        self.expansion.advance(filled, &self.progress);
        Ok(filled)
    }

    /// The whole input, for formats that cannot stream.
    pub fn read_whole(&mut self) -> Result<Vec<u8>> {
        self.look_ahead(MAX_WHOLE + 1)?;
        if self.head.len() > MAX_WHOLE {
            let limit = Unit::Bytes.short(MAX_WHOLE as i64);
            return Err(Error::new(format!(
                "it is larger than {limit}, which is the limit for a format that is read whole"
            )));
        }
        self.taken = 0;
        Ok(std::mem::take(&mut self.head))
    }

    /// [`Input::read_whole`], with CRLF made LF.
    pub fn read_whole_text(&mut self) -> Result<Vec<u8>> {
        let mut text = self.read_whole()?;
        let length = drop_carriage_returns(&mut text);
        text.truncate(length);
        Ok(text)
    }

    /// What went wrong with the input itself. Ask after parsing.
    pub fn warnings(&self) -> Vec<String> {
        let stamp = |metadata: &Metadata| (metadata.len(), metadata.modified().ok());
        let changed = self
            .file
            .iter()
            .any(|(_, file, then)| file.metadata().is_ok_and(|now| stamp(&now) != stamp(then)));
        let changed =
            changed.then(|| "the file changed while it was being read; reload it when it is complete".into());
        self.damage.iter().cloned().chain(changed).collect()
    }
}

#[cfg(test)]
impl Input {
    /// An input of these bytes.
    pub fn of(bytes: impl Into<Vec<u8>>) -> Input {
        Input::from_reader(Cursor::new(bytes.into()), Arc::default()).unwrap()
    }

    pub fn with_threads(self, threads: usize) -> Input {
        Input { threads, ..self }
    }
}
