//! Name compression: `(7) name` defines an id, and `(7)` uses it.

use foldhash::HashMap;

use crate::model::{Budget, Strings, slot_at};
use crate::text::decimal;
use crate::text::escape::decode;

/// Ids below this index a vector, and the others go into a map.
const MAX_LOW_ID: i64 = 1 << 18;

/// A name of one kind. Equal names are equal, whatever their ids, and the default is the empty name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

/// The names of one kind: functions, files or objects.
#[derive(Debug, Default)]
pub struct Names {
    strings: Strings,
    /// Producers number their names from 1 up, but need not.
    low_ids: Vec<Option<Name>>,
    ids: HashMap<i64, Name>,
}

impl Names {
    /// The name that the text after an `=` stands for. For an id that was never defined, the error is the id itself.
    pub fn read(&mut self, text: &[u8]) -> Result<Name, Name> {
        let text = text.trim_ascii();
        match split_id(text) {
            None => Ok(self.intern(text)),
            Some((id, [])) => {
                let low = self.low_ids.get(id as usize).copied().flatten();
                low.or_else(|| self.ids.get(&id).copied()).ok_or_else(|| self.intern(text))
            }
            Some((id, definition)) => {
                let name = self.intern(definition.trim_ascii_start());
                if id < MAX_LOW_ID {
                    *slot_at(&mut self.low_ids, id as usize) = Some(name);
                } else {
                    self.ids.insert(id, name);
                }
                Ok(name)
            }
        }
    }

    /// How many entries the names count as in the [`Budget`].
    pub fn entries(&self) -> usize {
        self.ids.len() + self.strings.bytes() / Budget::TEXT
    }

    pub fn get(&self, name: Name) -> &str {
        self.strings.get(name.0)
    }

    fn intern(&mut self, text: &[u8]) -> Name {
        Name(self.strings.intern(&decode(text)))
    }
}

fn split_id(text: &[u8]) -> Option<(i64, &[u8])> {
    let (id, rest) = decimal::leading(text.strip_prefix(b"(")?)?;
    Some((id, rest.strip_prefix(b")")?))
}
