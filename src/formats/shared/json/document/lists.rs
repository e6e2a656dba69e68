//! Long lists. They are cut into pieces between two elements, and each piece is parsed by one thread.

use super::Document;
use crate::formats::shared::json::cursor::{AFTER_AN_ELEMENT, Cursor};
use crate::formats::shared::json::fault::{Fault, Parsed, Position};
use crate::formats::shared::json::{Number, Numbers, ensure_room_for};
use crate::input::in_turns;
use crate::model::Result;

/// Small enough to stay in a core's own cache, together with what is made of it.
pub(super) const PIECE: usize = 128 << 10;
/// A list of so few pieces is not worth starting threads for.
const FEW_PIECES: usize = 4;

/// What one thread makes of the elements of a piece. It is used again for the thread's next piece.
pub trait Batch: Default {
    /// Does the work that needs all the elements, and no other piece.
    fn finish(&mut self) {}

    /// About how much memory the format keeps of it.
    fn bytes(&self) -> usize;
}

impl<T> Batch for Vec<T> {
    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

impl Batch for Numbers {
    fn bytes(&self) -> usize {
        self.len() * size_of::<i64>()
    }
}

/// Some elements of a list, and the comma or the bracket after the last.
#[derive(Default)]
struct Piece {
    buffer: Vec<u8>,
    /// Where it starts in `buffer`, and in the document.
    start: usize,
    position: Position,
    is_first: bool,
    is_last: bool,
}

#[derive(Default)]
struct Worker<B> {
    piece: Piece,
    batch: B,
    fault: Option<Fault>,
}

impl Document<'_> {
    /// Reads an array. `read` adds one element to a batch, on any thread, and must add nothing if it fails. `merge`
    /// empties the batches in the order of the file, so the result is that of one thread. It also gets the elements
    /// before a fault.
    pub fn scan<B: Batch>(
        &mut self,
        read: impl Fn(&mut B, &mut Cursor) -> Parsed<()> + Sync,
        mut merge: impl FnMut(&mut B) -> Result<()> + Send,
    ) -> Result<()> {
        let Document { what, is_loose, has_begun, .. } = *self;
        // A program that dies cannot close its array.
        let may_lack_end = is_loose && !has_begun;
        self.open::<Vec<()>>(b'[')?;
        let threads = self.input.threads();
        let mut room = std::mem::take(&mut self.room);
        let scan = |Worker { piece, batch, fault }: &mut Worker<B>| {
            *fault = piece.read(is_loose, |cursor| read(batch, cursor)).err();
            batch.finish();
        };
        let mut merge = |Worker { piece, batch, fault }: &mut Worker<B>| {
            room.grow(batch.bytes())?;
            merge(batch)?;
            let fault = fault.take().filter(|fault| !(may_lack_end && matches!(fault, Fault::Unclosed)));
            fault.map_or(Ok(()), |fault| Err(fault.error(piece.text(), piece.position, what)))
        };
        let mut worker = Worker::default();
        let mut is_over = false;
        for number in 0..FEW_PIECES {
            if !is_over {
                is_over = self.cut(&mut worker.piece, number == 0)?;
                scan(&mut worker);
                merge(&mut worker)?;
            }
        }
        if !is_over {
            drop(worker);
            let mut cut = |worker: &mut Worker<B>| {
                let has_more = !is_over;
                is_over = is_over || self.cut(&mut worker.piece, false)?;
                Ok(has_more)
            };
            in_turns(threads, &mut cut, &scan, &mut merge)?;
        }
        self.room = room;
        Ok(())
    }

    /// An array of what `read` makes of each element.
    pub fn list<T: Send>(&mut self, read: impl Fn(&mut Cursor) -> Parsed<T> + Sync) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let merge = |batch: &mut Vec<T>| {
            all.append(batch);
            Ok(())
        };
        self.scan(|batch: &mut Vec<T>, element| read(element).map(|it| batch.push(it)), merge)?;
        Ok(all)
    }

    pub fn numbers(&mut self) -> Result<Numbers> {
        self.numbers_by(|element| element.number())
    }

    pub fn numbers_by(&mut self, read: impl Fn(&mut Cursor) -> Parsed<Number> + Sync) -> Result<Numbers> {
        let mut all = Numbers::default();
        let merge = |batch: &mut Numbers| {
            all.append(batch);
            Ok(())
        };
        self.scan(|batch: &mut Numbers, element| read(element).map(|it| batch.push(it)), merge)?;
        Ok(all)
    }

    /// Moves the next piece out of the window. Returns whether it is the last.
    fn cut(&mut self, piece: &mut Piece, is_first: bool) -> Result<bool> {
        let found = self.up_to_delimiter(PIECE)?;
        let length = found.unwrap_or(self.rest().len());
        if length > 2 * PIECE {
            ensure_room_for(&self.rest()[..length])?;
        }
        piece.position = self.position;
        piece.is_first = is_first;
        piece.is_last = found.is_none() || self.rest()[length - 1] != b',';
        piece.buffer.clear();
        let start = self.start;
        self.advance(length);
        // Whichever is shorter is copied: the piece, or what follows it.
        if length < self.rest().len() {
            piece.buffer.extend_from_slice(&self.window[start..self.start]);
            piece.start = 0;
        } else {
            piece.buffer.extend_from_slice(self.rest());
            self.window.truncate(std::mem::take(&mut self.start));
            std::mem::swap(&mut self.window, &mut piece.buffer);
            piece.start = start;
        }
        Ok(piece.is_last)
    }
}

impl Piece {
    fn text(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    #[inline]
    fn read(&self, is_loose: bool, mut read: impl FnMut(&mut Cursor) -> Parsed<()>) -> Parsed<()> {
        let mut cursor = Cursor::new(self.text());
        let mut may_close = self.is_first;
        loop {
            match cursor.peek() {
                None if self.is_last => return Err(Fault::Unclosed),
                None => return Ok(()),
                Some(b']') if may_close || is_loose => return Ok(()),
                Some(b']') => return Err(Fault::Syntax(cursor.offset(), "trailing comma")),
                Some(_) => may_close = false,
            }
            let start = cursor.offset();
            match read(&mut cursor) {
                Err(fault) if is_loose => cursor.read_mended(start, fault, &mut read)?,
                outcome => outcome?,
            }
            match cursor.peek().ok_or(Fault::Unclosed)? {
                b',' => cursor.take(),
                b']' => return Ok(()),
                _ => return Err(Fault::Syntax(cursor.offset(), AFTER_AN_ELEMENT)),
            }
        }
    }
}
