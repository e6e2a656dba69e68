//! Undoes compression and text encodings, as the first bytes call for.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::FrameDecoderError::{ReadFrameHeaderError, WindowSizeTooBig};
use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::model::Limit;

pub type Reader = Box<dyn Read + Send>;

const BUFFER: usize = 128 << 10;

/// Wraps `reader` so that it gives uncompressed bytes, in UTF-8 with no byte-order mark if they had one.
pub fn decoded(mut reader: Reader) -> io::Result<Reader> {
    for _ in 0..=Limit::LAYERS.max {
        let mut magic = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut magic)?;
        let whole = Cursor::new(magic.clone()).chain(reader);
        reader = match magic[..] {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(BufReader::with_capacity(BUFFER, whole))),
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                let source = BufReader::with_capacity(BUFFER, whole);
                Box::new(Zstd { source, frame: FrameDecoder::new(), open: false })
            }
            [0xef, 0xbb, 0xbf, ..] | [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(whole);
                return Ok(Box::new(text));
            }
            _ => return Ok(Box::new(whole)),
        };
    }
    Err(io::Error::other(Limit::LAYERS.error()))
}

/// Reads zstd frames one after another.
struct Zstd<R> {
    source: R,
    frame: FrameDecoder,
    open: bool,
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if self.open && self.frame.can_collect() > 0 {
                return self.frame.read(buffer);
            } else if self.open && !self.frame.is_finished() {
                let blocks = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.source, blocks).map_err(io::Error::other)?;
                continue;
            }
            let is_wrong = |stated| Some(stated) != self.frame.get_calculated_checksum();
            if std::mem::take(&mut self.open) && self.frame.get_checksum_from_data().is_some_and(is_wrong) {
                return Err(io::Error::other("a zstd frame does not match its checksum"));
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            }
            match self.frame.reset(&mut self.source) {
                Ok(()) => self.open = true,
                Err(ReadFrameHeaderError(SkipFrame { length, .. })) => {
                    io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())?;
                }
                Err(WindowSizeTooBig { .. }) => {
                    return Err(io::Error::other(Limit::ZSTD_WINDOW.error()));
                }
                Err(error) => return Err(io::Error::other(error)),
            }
        }
    }
}
