//! A bound on the text that a file can make us handle by referring to a long name again and again.

use crate::model::{Error, FrameInfo, Result};

/// Far above real files, in which a few bytes refer to a name and two paths.
const BYTES_PER_INPUT_BYTE: usize = 500;
const FREE_BYTES: usize = 256 << 20;

/// The bytes of names that have been looked up so far.
#[derive(Debug, Default)]
pub struct NameBudget(usize);

impl NameBudget {
    /// Counts the names of a frame against the `input_bytes` read so far.
    pub fn spend(&mut self, site: &FrameInfo, input_bytes: usize) -> Result<()> {
        self.0 = self.0.saturating_add(site.name.len() + site.module.len() + site.file.len());
        if self.0 > input_bytes.saturating_mul(BYTES_PER_INPUT_BYTE).saturating_add(FREE_BYTES) {
            return Err(Error::new(format!(
                "its names expand to more than {BYTES_PER_INPUT_BYTE} times its size, which is the limit"
            )));
        }
        Ok(())
    }
}
