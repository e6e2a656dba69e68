//! The frames of a JSON file, each as one run of bytes, so that a [`FrameCache`] can tell those that it has seen.

use std::borrow::Cow;

use super::frame_cache::{Found, FrameCache};
use super::json::Batch;
use crate::model::{Builder, FileRole, FrameId, FrameInfo, Limit};

/// The line and the length of the name take four bytes each, and the file's role one. The name and the file follow.
const HEADER: usize = 9;
/// A text is cut to this length, at which the builder still refuses it, so that all lengths fit in 32 bits.
const LONGEST: usize = 4 * Limit::NAME.max;

/// A frame with only a name, a file, that file's role and a line.
#[derive(Clone, Copy, Debug)]
pub struct Spelling<'a>(&'a [u8]);

impl<'a> Spelling<'a> {
    /// Gives `work` the frame that it spells.
    pub fn with_info<T>(self, work: impl FnOnce(FrameInfo) -> T) -> T {
        let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| self.0[at + byte]));
        let (name, file) = self.0[HEADER..].split_at(number(4) as usize);
        let [name, file]: [Cow<str>; 2] = [name, file].map(String::from_utf8_lossy);
        let file_role = if self.0[8] == 0 { FileRole::Unstated } else { FileRole::OfLine };
        work(FrameInfo { file: &file, line: number(0), file_role, ..FrameInfo::named(&name) })
    }

    pub fn frame(self, builder: &mut Builder) -> FrameId {
        self.with_info(|info| builder.frame(info))
    }
}

/// Spellings, numbered in order of arrival.
#[derive(Clone, Debug, Default)]
pub struct Spellings {
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Batch for Spellings {
    fn bytes(&self) -> usize {
        self.text.len() + self.ends.bytes()
    }
}

impl Spellings {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn push(&mut self, FrameInfo { name, file, line, file_role, .. }: FrameInfo) -> u32 {
        let [name, file] = [name, file].map(|text| &text.as_bytes()[..text.len().min(LONGEST)]);
        self.text.extend_from_slice(&line.to_le_bytes());
        self.text.extend_from_slice(&(name.len() as u32).to_le_bytes());
        self.text.push(u8::from(file_role == FileRole::OfLine));
        self.text.extend_from_slice(name);
        self.copy(Spelling(file))
    }

    pub fn copy(&mut self, spelling: Spelling) -> u32 {
        self.text.extend_from_slice(spelling.0);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, number: u32) -> Spelling<'_> {
        let start = number.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        Spelling(&self.text[start..self.ends[number as usize]])
    }

    pub fn iter(&self) -> impl Iterator<Item = Spelling<'_>> {
        (0..self.ends.len() as u32).map(|number| self.get(number))
    }

    /// Moves all of `later` to the end of these.
    pub fn append(&mut self, later: &mut Spellings) {
        self.ends.extend(later.ends.drain(..).map(|end| self.text.len() + end));
        self.text.append(&mut later.text);
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.ends.clear();
    }
}

/// One thread's copy of a cache, and what it knows of the spellings of a piece.
#[derive(Debug)]
pub struct Lookups<T> {
    copy: FrameCache<T>,
    found: Vec<Found<T>>,
}

impl<T> Default for Lookups<T> {
    fn default() -> Self {
        Lookups { copy: FrameCache::default(), found: Vec::new() }
    }
}

impl<T: Copy> Lookups<T> {
    /// The scan's part.
    pub fn find(&mut self, spellings: &Spellings) {
        self.found.clear();
        self.copy.find(&spellings.text, &Vec::from_iter(spellings.iter().map(|it| it.0)), &mut self.found);
    }

    /// The length of those that it did not find.
    pub fn new_bytes(&self) -> usize {
        let length = |found: &Found<T>| if let Found::New(start, end) = found { end - start } else { 0 };
        self.found.iter().map(|found| length(found) as usize).sum()
    }

    /// The merge's part: the meaning of one of the `spellings`, which `add` gives if it is new.
    #[inline]
    pub fn resolve(
        &self,
        spellings: &Spellings,
        number: u32,
        cache: &mut FrameCache<T>,
        add: impl FnOnce(Spelling) -> T,
    ) -> T {
        cache.resolve(&spellings.text, self.found[number as usize], |raw| add(Spelling(raw)))
    }

    /// Ends a merge, so that the next scan knows what it added.
    pub fn update(&mut self, cache: &mut FrameCache<T>) {
        cache.share_with(&mut self.copy);
    }
}
