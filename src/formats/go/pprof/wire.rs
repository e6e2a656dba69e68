//! The protobuf wire format, read in place. Decoding into owned messages costs several allocations for each sample.

/// Why bytes are not protobuf.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WireError {
    /// They end inside a field.
    Cut,
    Malformed,
}

/// The payload of a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumTryAs)]
pub enum Value<'a> {
    Number(u64),
    /// A string, a message or packed numbers.
    Bytes(&'a [u8]),
    /// 32 or 64 bits, which profile.proto does not use.
    Fixed,
}

/// The fields of a message, each after its number. They end at the first error.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = Result<(u64, Value<'_>), WireError>> {
    Fields(bytes)
}

/// The bytes that are left. An iterator of closures is not inlined, which costs a tenth of the time.
struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Fields<'a> {
    type Item = Result<(u64, Value<'a>), WireError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.0.is_empty() {
            return None;
        }
        let field = field(&mut self.0);
        if field.is_err() {
            self.0 = &[];
        }
        Some(field)
    }
}

/// The length of the whole fields that `bytes` start with, and why no more follow, unless those are all of them.
pub fn whole_fields(bytes: &[u8]) -> (usize, Option<WireError>) {
    let mut rest = bytes;
    loop {
        let whole = bytes.len() - rest.len();
        if let Err(error) = field(&mut rest) {
            return (whole, (whole < bytes.len()).then_some(error));
        }
    }
}

/// The bytes of each field with this number, up to the first error.
pub fn messages(bytes: &[u8], number: u64) -> impl Iterator<Item = &[u8]> {
    fields(bytes).flatten().filter(move |field| field.0 == number).filter_map(|field| field.1.try_as_bytes())
}

/// The number fields 1 to `N` of a message; those that it lacks are 0.
pub fn numbers<const N: usize>(message: &[u8]) -> Result<[u64; N], WireError> {
    let mut numbers = [0; N];
    for field in fields(message) {
        if let (number, Value::Number(value)) = field?
            && number <= N as u64
        {
            numbers[number as usize - 1] = value;
        }
    }
    Ok(numbers)
}

/// Appends the numbers of a repeated field, which may come packed or one at a time.
pub fn extend(numbers: &mut Vec<u64>, value: Value) -> Result<(), WireError> {
    match value {
        Value::Number(number) => numbers.push(number),
        Value::Bytes(bytes) => packed(bytes).try_for_each(|it| it.map(|it| numbers.push(it)))?,
        Value::Fixed => return Err(WireError::Malformed),
    }
    Ok(())
}

/// The numbers of a packed field.
#[inline(always)]
pub fn packed(mut bytes: &[u8]) -> impl Iterator<Item = Result<u64, WireError>> {
    std::iter::from_fn(
        #[inline(always)]
        move || (!bytes.is_empty()).then(|| varint(&mut bytes)),
    )
}

/// Takes the first field off `bytes`.
#[inline(always)]
pub fn field<'a>(bytes: &mut &'a [u8]) -> Result<(u64, Value<'a>), WireError> {
    let tag = varint(bytes)?;
    let value = match (tag >> 3, tag & 7) {
        (0, _) => return Err(WireError::Malformed),
        (_, 0) => Value::Number(varint(bytes)?),
        (_, 1) => take(bytes, 8).map(|_| Value::Fixed)?,
        (_, 2) => varint(bytes).and_then(|length| take(bytes, length)).map(Value::Bytes)?,
        (_, 5) => take(bytes, 4).map(|_| Value::Fixed)?,
        _ => return Err(WireError::Malformed),
    };
    Ok((tag >> 3, value))
}

#[inline(always)]
fn take<'a>(bytes: &mut &'a [u8], length: u64) -> Result<&'a [u8], WireError> {
    usize::try_from(length).ok().and_then(|length| bytes.split_off(..length)).ok_or(WireError::Cut)
}

#[inline(always)]
fn varint(bytes: &mut &[u8]) -> Result<u64, WireError> {
    // Tags and most numbers are one byte.
    if let [byte @ ..0x80, rest @ ..] = *bytes {
        *bytes = rest;
        return Ok((*byte).into());
    }
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(WireError::Cut)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(WireError::Malformed)
}
