//! The binary formats, which share protobuf's integers.

use std::io::{Result, Write};

use super::{PERIOD, Tree};

fn varints(values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let mut bytes = Vec::new();
    values.into_iter().for_each(|value| prost::encoding::encode_varint(value as u64, &mut bytes));
    bytes
}

/// A protobuf field that holds an integer.
pub fn number(tag: usize, value: usize) -> Vec<u8> {
    varints([tag << 3, value])
}

/// A protobuf field that holds a string, a message or a packed list.
pub fn field(tag: usize, bytes: &[u8]) -> Vec<u8> {
    [&varints([tag << 3 | 2, bytes.len()]), bytes].concat()
}

/// Not compressed. The samples of one stack differ in a label.
pub fn pprof(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    let strings = ["", "cpu", "nanoseconds", "worker", "shop.go"];
    out.write_all(&field(1, &[number(1, 1), number(2, 2)].concat()))?;
    for (at, leaf) in tree.leaves() {
        let sample =
            [field(1, &varints(tree.stack(at).iter().map(|id| id + 1))), number(2, PERIOD as usize)].concat();
        for worker in 1..=leaf.own as usize {
            out.write_all(&field(
                2,
                &[&sample[..], &field(3, &[number(1, 3), number(3, worker)].concat())].concat(),
            ))?;
        }
    }
    for id in 1..=tree.names.len() {
        let line = field(4, &[number(1, id), number(2, id % 900 + 1)].concat());
        out.write_all(&field(4, &[number(1, id), number(3, id * 64), line].concat()))?;
        out.write_all(&field(5, &[number(1, id), number(2, strings.len() + id - 1), number(4, 4)].concat()))?;
    }
    for text in strings.into_iter().chain(tree.names.iter().map(String::as_str)) {
        out.write_all(&field(6, text.as_bytes()))?;
    }
    Ok(tree.total() * PERIOD)
}

/// One chunk, with the fewest types that make a sample.
pub fn jfr(tree: &Tree, out: &mut dyn Write) -> Result<u64> {
    // No start time, duration, link or flags; then the pools of methods and of stack traces.
    let mut pools = varints([0, 0, 0, 0, 2, 4, tree.names.len()]);
    for (id, name) in tree.names.iter().enumerate() {
        pools.extend([varints([id + 1]), string(name), string("()L;")].concat());
    }
    pools.extend(varints([6, tree.leaves().count()]));
    for (at, leaf) in tree.leaves() {
        pools.extend(varints([at, leaf.depth + 1].into_iter().chain(tree.stack(at).iter().map(|id| id + 1))));
    }
    let mut body = [event(0, &metadata()), event(1, &pools)].concat();
    body.extend(tree.samples().into_iter().flat_map(|leaf| event(7, &varints([leaf]))));
    let header = [68 + body.len() as u64, 0, 0, 0, 0, 0, 1_000_000].map(u64::to_be_bytes);
    out.write_all(&[b"FLR\0\0\x02\0\0", header.as_flattened(), &[0, 0, 0, 1], &body].concat())?;
    Ok(tree.total())
}

fn string(text: &str) -> Vec<u8> {
    [&varints([3, text.len()]), text.as_bytes()].concat()
}

/// An event's size counts itself, so it is padded to a known length.
fn event(id: u8, fields: &[u8]) -> Vec<u8> {
    let size = [0, 7, 14, 21].map(|shift| ((fields.len() + 6) >> shift) as u8 | 0x80);
    [&size[..], &[0, id], fields].concat()
}

fn metadata() -> Vec<u8> {
    // In pre-order: an element's name, its number of children, and its attributes.
    const ELEMENTS: &str = "root 5
        class 0 id 3 name java.lang.String
        class 2 id 4 name Method
            field 0 name name class 3
            field 0 name descriptor class 3
        class 1 id 5 name StackFrame
            field 0 name method class 4 constantPool true
        class 1 id 6 name StackTrace
            field 0 name frames class 5 dimension 1
        class 1 id 7 name jdk.ExecutionSample
            field 0 name stackTrace class 6 constantPool true";
    let (mut strings, mut elements) = (Vec::new(), Vec::new());
    for words in ELEMENTS.lines().map(|line| line.split_whitespace().collect::<Vec<_>>()) {
        let (first, attributes) = (strings.len(), &words[2..]);
        strings.extend(words[..1].iter().chain(attributes).map(|word| string(word)));
        elements.extend([first, attributes.len() / 2].into_iter().chain(first + 1..strings.len()));
        elements.extend(words[1].parse::<usize>());
    }
    [varints([0, 0, 0, strings.len()]), strings.concat(), varints(elements)].concat()
}
