//! Bytes from a pipe or a server, which may be long in coming. A thread waits for them, so that nothing else has to.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Instant;

use crate::model::{Error, Result};
use crate::work::{GLANCE, Progress};

const BLOCK: usize = 256 << 10;
/// So many blocks are read ahead.
const AHEAD: usize = 64;

pub struct Incoming {
    blocks: Receiver<io::Result<Vec<u8>>>,
    /// What is left of the last block, for [`Read`].
    rest: Cursor<Vec<u8>>,
    progress: Arc<Progress>,
}

/// What a wait for bytes ends in.
pub enum Arrival {
    Bytes(Vec<u8>),
    Nothing,
    End,
}

impl Incoming {
    /// Opens the source on the thread too, since that may take as long as reading does.
    pub fn new<R: Read>(
        open: impl FnOnce() -> Result<R> + Send + 'static,
        progress: &Arc<Progress>,
    ) -> Incoming {
        let (sender, blocks) = sync_channel(AHEAD);
        thread::spawn(move || {
            let mut buffer = vec![0; BLOCK];
            let copy = |mut reader: R| loop {
                match reader.read(&mut buffer) {
                    Ok(length @ 1..) if sender.send(Ok(buffer[..length].to_vec())).is_ok() => {}
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    ending => return ending.map(drop),
                }
            };
            if let Err(error) = open().map_err(io::Error::other).and_then(copy) {
                let _ = sender.send(Err(error));
            }
        });
        Incoming { blocks, rest: Cursor::default(), progress: Arc::clone(progress) }
    }

    /// Whatever comes first, up to `deadline`.
    pub fn next(&mut self, deadline: Instant) -> io::Result<Arrival> {
        loop {
            self.progress.check().map_err(|cancelled| io::Error::other(Error::from(cancelled)))?;
            match self.blocks.recv_timeout(deadline.saturating_duration_since(Instant::now()).min(GLANCE)) {
                Ok(block) => return block.map(Arrival::Bytes),
                Err(RecvTimeoutError::Disconnected) => return Ok(Arrival::End),
                Err(RecvTimeoutError::Timeout) if Instant::now() >= deadline => return Ok(Arrival::Nothing),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

impl Read for Incoming {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.position() == self.rest.get_ref().len() as u64 {
            match self.next(Instant::now() + GLANCE)? {
                Arrival::Bytes(block) => self.rest = Cursor::new(block),
                Arrival::Nothing => {}
                Arrival::End => return Ok(0),
            }
        }
        self.rest.read(buffer)
    }
}
