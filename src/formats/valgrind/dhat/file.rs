//! The JSON of a DHAT file.

use prost::encoding::{decode_varint, encode_varint};
use serde::Deserialize;

use crate::formats::shared::json::{Document, Text, Texts};
use crate::model::Result;

#[derive(Debug, Default)]
pub struct File {
    pub mode: Text<'static>,
    /// What the counts are counts of, in the ad hoc modes.
    pub units_word: Text<'static>,
    pub has_lifetimes: bool,
    pub has_accesses: bool,
    pub time_unit: Text<'static>,
    pub command: Text<'static>,
    pub pid: Option<u64>,
    pub end_time: Option<i64>,
    pub peak_time: Option<i64>,
    pub frames: Texts,
    /// They must wait for their frames, which come last. As varints they take half the space of their JSON, or less.
    points: Vec<u8>,
}

/// A "program point": one stack and its counters, under DHAT's own keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Point {
    pub tb: u64,
    pub tbk: u64,
    pub gb: u64,
    pub gbk: u64,
    pub eb: u64,
    pub ebk: u64,
    pub rb: u64,
    pub wb: u64,
    pub tl: u128,
    /// Indices into the frame table, innermost first.
    pub fs: Vec<usize>,
}

impl File {
    pub fn read(document: &mut Document) -> Result<File> {
        let mut file = File::default();
        document.fields(&["mode", "bklt", "bkacc", "pps", "ftbl"], |document, key| {
            match key {
                "mode" => file.mode = document.text()?,
                "bsu" => file.units_word = document.text()?,
                "bklt" => file.has_lifetimes = document.value()?,
                "bkacc" => file.has_accesses = document.value()?,
                "tu" => file.time_unit = document.text()?,
                "cmd" => file.command = document.text()?,
                "pid" => file.pid = document.value()?,
                "te" => file.end_time = document.value()?,
                "tg" => file.peak_time = document.value()?,
                "pps" => document.scan(
                    |packed: &mut Vec<u8>, point| point.parse().map(|point: Point| point.pack(packed)),
                    |packed| {
                        file.points.append(packed);
                        Ok(())
                    },
                )?,
                "ftbl" => file.frames = Texts::read(document)?,
                _ => {}
            }
            Ok(())
        })?;
        document.end()?;
        Ok(file)
    }

    pub fn points(&self) -> impl Iterator<Item = Point> {
        let mut packed = &self.points[..];
        std::iter::from_fn(move || (!packed.is_empty()).then(|| Point::unpack(&mut packed)))
    }
}

impl Point {
    /// A lifetime beyond 64 bits is cut to that, which is still too long to be kept.
    fn pack(self, packed: &mut Vec<u8>) {
        let Point { tb, tbk, gb, gbk, eb, ebk, rb, wb, tl, fs } = self;
        let counters =
            [tb, tbk, gb, gbk, eb, ebk, rb, wb, tl.try_into().unwrap_or(u64::MAX), fs.len() as u64];
        let numbers = counters.into_iter().chain(fs.into_iter().map(|frame| frame as u64));
        numbers.for_each(|number| encode_varint(number, packed));
    }

    fn unpack(packed: &mut &[u8]) -> Point {
        let mut next = || decode_varint(packed).unwrap_or_default();
        let [tb, tbk, gb, gbk, eb, ebk, rb, wb, tl, depth] = std::array::from_fn(|_| next());
        let fs = (0..depth).map(|_| next() as usize).collect();
        Point { tb, tbk, gb, gbk, eb, ebk, rb, wb, tl: tl.into(), fs }
    }
}
