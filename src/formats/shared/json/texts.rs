//! A long list of strings, which others refer to by number.

use super::{Batch, Document, Text};
use crate::model::Result;

/// All in one buffer.
#[derive(Debug, Default)]
pub struct Texts {
    text: String,
    ends: Vec<usize>,
}

impl Batch for Texts {
    fn bytes(&self) -> usize {
        self.text.len() + self.ends.bytes()
    }
}

impl Texts {
    pub fn read(document: &mut Document) -> Result<Texts> {
        let mut all = Texts::default();
        document.scan(
            |strings: &mut Texts, string| {
                strings.text += &string.parse::<Text>()?;
                strings.ends.push(strings.text.len());
                Ok(())
            },
            |Texts { text, ends }| {
                all.ends.extend(ends.drain(..).map(|end| all.text.len() + end));
                all.text += text;
                text.clear();
                Ok(())
            },
        )?;
        Ok(all)
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, number: usize) -> Option<&str> {
        let end = *self.ends.get(number)?;
        Some(&self.text[number.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}
