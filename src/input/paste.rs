//! Printed reports as people paste them.

use crate::text::escape::decode;

/// A printed report, cleaned of what happened to it on the way. Its lines keep their numbers in the file.
#[derive(Debug)]
pub struct Report {
    text: String,
}

impl Report {
    pub fn clean(bytes: &[u8]) -> Report {
        Report { text: decode(bytes).into_owned() }
    }

    /// The whole text. Prose may stand above and below the report.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Each line after its number.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        (1..).zip(self.text.lines())
    }
}
