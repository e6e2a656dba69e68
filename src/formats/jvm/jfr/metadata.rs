//! The types of a chunk. The metadata event is a table of strings and then a tree of elements, like XML:
//! `root > metadata > class > field`, beside annotations and settings that are of no use here.

use std::rc::Rc;

use foldhash::HashMap;

use super::decoder::{Decoder, damaged};
use crate::model::Result;

/// The position of a type in [`Metadata`].
pub type TypeIndex = usize;

/// How the values of a type are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Byte,
    /// A variable-length integer of at most 32 bits.
    Int,
    Long,
    /// A floating-point number of this many bytes.
    Float(u8),
    Text,
    /// One value for each field.
    Fields,
}

impl Encoding {
    fn of(type_name: &str) -> Self {
        match type_name {
            "boolean" | "byte" => Encoding::Byte,
            "char" | "short" | "int" => Encoding::Int,
            "long" => Encoding::Long,
            "float" => Encoding::Float(4),
            "double" => Encoding::Float(8),
            "java.lang.String" => Encoding::Text,
            _ => Encoding::Fields,
        }
    }
}

#[derive(Debug)]
pub struct Type {
    pub name: Rc<str>,
    pub encoding: Encoding,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Rc<str>,
    type_id: u64,
    /// `None` if the metadata does not describe it.
    pub of_type: Option<TypeIndex>,
    /// The value is a key of its type's pool.
    pub is_pooled: bool,
    pub is_array: bool,
}

#[derive(Debug, Default)]
pub struct Metadata {
    pub types: Vec<Type>,
    by_id: HashMap<u64, TypeIndex>,
}

impl Metadata {
    pub fn read(mut event: Decoder) -> Result<Metadata> {
        let [_time, _duration, _id, count] = event.integers()?;
        let strings: Vec<Rc<str>> =
            (0..count).map(|_| Ok(event.text()?.decode().into())).collect::<Result<_>>()?;
        let mut metadata = Metadata::default();
        // The tree is in pre-order, so a field belongs to the last class, and only a count is needed to find its end.
        let mut due = 1u64;
        while due > 0 {
            metadata.add(&Element::read(&mut event, &strings)?)?;
            due = (due - 1).saturating_add(event.integer()?);
        }
        for field in metadata.types.iter_mut().flat_map(|of_type| &mut of_type.fields) {
            field.of_type = metadata.by_id.get(&field.type_id).copied();
        }
        Ok(metadata)
    }

    pub fn find(&self, id: u64) -> Option<TypeIndex> {
        self.by_id.get(&id).copied()
    }

    fn add(&mut self, element: &Element) -> Result<()> {
        match (element.name, self.types.last_mut()) {
            ("class", _) => {
                let id = element.id("id")?;
                let name = element.name()?;
                self.by_id.insert(id, self.types.len());
                self.types.push(Type { encoding: Encoding::of(&name), name, fields: Vec::new() });
            }
            ("field", Some(owner)) => owner.fields.push(Field {
                name: element.name()?,
                type_id: element.id("class")?,
                of_type: None,
                is_pooled: element.get("constantPool").is_some_and(|value| &**value == "true"),
                is_array: element.get("dimension").is_some_and(|value| &**value != "0"),
            }),
            _ => {}
        }
        Ok(())
    }
}

struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a Rc<str>, &'a Rc<str>)>,
}

impl<'a> Element<'a> {
    /// Reads up to the number of its children.
    fn read(event: &mut Decoder, strings: &'a [Rc<str>]) -> Result<Self> {
        let string = |event: &mut Decoder| {
            let string = usize::try_from(event.integer()?).ok().and_then(|index| strings.get(index));
            string.ok_or_else(|| damaged("the metadata refers to a string that it does not have"))
        };
        let name = string(event)?;
        let count = event.integer()?;
        let attributes = (0..count).map(|_| Ok((string(event)?, string(event)?))).collect::<Result<_>>()?;
        Ok(Element { name, attributes })
    }

    fn get(&self, key: &str) -> Option<&'a Rc<str>> {
        self.attributes.iter().find(|(known, _)| &***known == key).map(|(_, value)| *value)
    }

    fn name(&self) -> Result<Rc<str>> {
        self.get("name").cloned().ok_or_else(|| damaged("a type or a field has no name"))
    }

    fn id(&self, key: &str) -> Result<u64> {
        const MAX_DIGITS: usize = 20;
        let id = self.get(key).filter(|id| id.len() <= MAX_DIGITS).and_then(|id| id.parse().ok());
        id.ok_or_else(|| damaged("a type or a field has no id"))
    }
}
