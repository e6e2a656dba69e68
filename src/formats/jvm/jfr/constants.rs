//! Values, read by the layouts in a chunk's metadata, and the pools of constants that they refer to.
//!
//! A pool is only indexed. A constant is decoded when a sample needs it, and no other event is decoded at all: the
//! environment variables and the process list of a default recording are never looked at.

use std::borrow::Cow;

use foldhash::HashMap;

use super::decoder::{Decoder, Text, damaged};
use super::metadata::{Encoding, Field, Metadata, TypeIndex};
use crate::model::{Budget, Error, Limit, Result};

/// How deep values may stand inside one another. The JDK's types need 2, and a type could contain itself.
const MAX_NESTING: usize = 16;
/// How many references are followed to a string: a symbol, for one, holds a key of the pool of strings.
const MAX_INDIRECTION: usize = 5;
/// Limits the bytes of constants, counted at each use: a key of one byte can stand for a long constant, over and over.
const USES: &Limit = &Limit::bytes("a chunk expands to more than", 0).per_byte(64);

/// The value of a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::EnumTryAs)]
pub enum Value<'a> {
    /// The type has no such field, or the pool no such key; or a floating-point number, which nothing needs.
    #[default]
    Absent,
    Integer(i64),
    Text(Text<'a>),
    /// A key of a type's pool.
    Key(TypeIndex, u64),
    /// The encoded fields of a type.
    Object(TypeIndex, &'a [u8]),
    /// The elements' type, whether they are keys of its pool, and the encoded elements one after another.
    Array(TypeIndex, bool, &'a [u8]),
}

impl Value<'_> {
    pub fn is_true(self) -> bool {
        self.try_as_integer().is_some_and(|value| value != 0)
    }
}

/// The types and the constants of one chunk.
#[derive(Debug)]
pub struct Constants<'a> {
    pub metadata: Metadata,
    /// The bytes of each constant.
    pools: HashMap<(TypeIndex, u64), &'a [u8]>,
    string_type: Option<TypeIndex>,
    /// Bounds the work that reads no new bytes of the chunk, such as decoding a constant again.
    pub budget: Budget,
}

impl<'a> Constants<'a> {
    pub fn new(metadata: Metadata, chunk_size: usize) -> Self {
        let string_type = metadata.types.iter().position(|of_type| of_type.encoding == Encoding::Text);
        let budget = Budget::new(USES, chunk_size);
        Constants { metadata, pools: HashMap::default(), string_type, budget }
    }

    /// Indexes the pools of a checkpoint event.
    pub fn add_checkpoint(&mut self, mut event: Decoder<'a>) -> Result<()> {
        let [_time, _duration, _previous] = event.integers()?;
        let _kind = event.byte()?;
        for _ in 0..event.integer()? {
            let of_type = self.metadata.find(event.integer()?).ok_or_else(undescribed)?;
            for _ in 0..event.integer()? {
                let key = event.integer()?;
                let bytes = event.spanned(|event| self.value(event, of_type, 0).map(drop))?;
                self.pools.entry((of_type, key)).or_insert(bytes);
            }
        }
        Ok(())
    }

    /// The constant that a key stands for; any other value as it is.
    pub fn resolve(&self, value: Value<'a>) -> Result<Value<'a>> {
        let Some(key @ (of_type, _)) = value.try_as_key() else { return Ok(value) };
        let Some(&bytes) = self.pools.get(&key) else { return Ok(Value::Absent) };
        self.budget.spend(bytes.len())?;
        match self.metadata.types[of_type].encoding {
            Encoding::Fields => Ok(Value::Object(of_type, bytes)),
            _ => self.value(&mut Decoder(bytes), of_type, 0),
        }
    }

    /// The keys of the pool of the type with this name.
    pub fn keys(&self, type_name: &str) -> impl Iterator<Item = Value<'a>> {
        let wanted = self.metadata.types.iter().position(|of_type| &*of_type.name == type_name);
        let keys = self.pools.keys().filter(move |(of_type, _)| Some(*of_type) == wanted);
        keys.map(|&(of_type, key)| Value::Key(of_type, key))
    }

    /// The fields with these names, of an object or of the constant that a key stands for.
    pub fn fields<const N: usize>(&self, object: Value<'a>, names: [&str; N]) -> Result<[Value<'a>; N]> {
        let mut values = [Value::Absent; N];
        if let Value::Object(of_type, bytes) = self.resolve(object)? {
            let mut decoder = Decoder(bytes);
            for field in &self.metadata.types[of_type].fields {
                let value = self.field(&mut decoder, field, 0)?;
                if let Some(wanted) = names.iter().position(|name| *name == &*field.name) {
                    values[wanted] = value;
                }
            }
        }
        Ok(values)
    }

    /// The value at the end of a path of field names.
    pub fn path(&self, object: Value<'a>, path: &[&str]) -> Result<Value<'a>> {
        path.iter().try_fold(object, |object, name| self.fields(object, [name]).map(|[value]| value))
    }

    pub fn elements(&self, array: Value<'a>) -> Result<Vec<Value<'a>>> {
        let mut elements = Vec::new();
        if let Value::Array(of_type, is_pooled, bytes) = array {
            let mut decoder = Decoder(bytes);
            while !decoder.0.is_empty() {
                elements.push(self.item(&mut decoder, of_type, is_pooled, 0)?);
            }
        }
        Ok(elements)
    }

    /// A string, or the string in a wrapper such as a symbol. Empty if there is none.
    pub fn text(&self, mut value: Value<'a>) -> Result<Cow<'a, str>> {
        for _ in 0..MAX_INDIRECTION {
            value = match self.resolve(value)? {
                Value::Text(Text::Pooled(key)) => {
                    self.string_type.map_or(Value::Absent, |pool| Value::Key(pool, key))
                }
                Value::Text(text) => return Ok(text.decode()),
                Value::Object(of_type, bytes) => match &self.metadata.types[of_type].fields[..] {
                    [only] => self.field(&mut Decoder(bytes), only, 0)?,
                    _ => break,
                },
                _ => break,
            };
        }
        Ok(Cow::default())
    }

    fn field(&self, decoder: &mut Decoder<'a>, field: &Field, depth: usize) -> Result<Value<'a>> {
        let of_type = field.of_type.ok_or_else(undescribed)?;
        let element = |decoder: &mut Decoder<'a>| self.item(decoder, of_type, field.is_pooled, depth);
        if !field.is_array {
            return element(decoder);
        }
        let count = decoder.integer()?;
        let bytes = decoder.spanned(|decoder| (0..count).try_for_each(|_| element(decoder).map(drop)))?;
        Ok(Value::Array(of_type, field.is_pooled, bytes))
    }

    /// The value of a field, or of one element of it if it is an array.
    fn item(&self, input: &mut Decoder<'a>, of: TypeIndex, pooled: bool, depth: usize) -> Result<Value<'a>> {
        if pooled { Ok(Value::Key(of, input.integer()?)) } else { self.value(input, of, depth) }
    }

    /// Every value takes at least a byte, so no count in the file can keep a loop going beyond the file.
    fn value(&self, decoder: &mut Decoder<'a>, of_type: TypeIndex, depth: usize) -> Result<Value<'a>> {
        let layout = &self.metadata.types[of_type];
        Ok(match layout.encoding {
            Encoding::Byte => Value::Integer(decoder.byte()?.into()),
            Encoding::Int => Value::Integer((decoder.integer()? as i32).into()),
            Encoding::Long => Value::Integer(decoder.integer()?.cast_signed()),
            Encoding::Float(width) => decoder.take(width.into()).map(|_| Value::Absent)?,
            Encoding::Text => Value::Text(decoder.text()?),
            Encoding::Fields if layout.fields.is_empty() || depth == MAX_NESTING => {
                return Err(damaged("a type is empty or contains itself"));
            }
            Encoding::Fields => {
                let mut fields = layout.fields.iter();
                let skip = |decoder: &mut _| {
                    fields.try_for_each(|field| self.field(decoder, field, depth + 1).map(drop))
                };
                Value::Object(of_type, decoder.spanned(skip)?)
            }
        })
    }
}

fn undescribed() -> Error {
    damaged("a value has a type that the metadata does not describe")
}
