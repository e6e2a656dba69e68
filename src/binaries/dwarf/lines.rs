//! A unit's line table.

use std::path::{Component, PathBuf};

use super::{Unit, within};
use crate::text::escape::decode;

/// A file, by its number in a unit's line table, and a line in it.
pub type Position = (u64, u32);

/// The position of each of the ascending `addresses`: that of the last row at or before it.
pub fn positions(unit: Unit, addresses: &[u64]) -> gimli::Result<Vec<Option<Position>>> {
    let mut positions = vec![None; addresses.len()];
    let Some(program) = unit.line_program.clone() else { return Ok(positions) };
    let mut rows = program.rows();
    // The position of the previous row of the sequence, and the index of the first address at or after that row.
    let mut previous: Option<Position> = None;
    let mut next = 0;
    while let Some((_, row)) = rows.next_row()? {
        match previous {
            // A sequence at address 0 is code that the linker discarded.
            None if row.address() == 0 => next = addresses.len(),
            None => next = within(addresses, row.address()..row.address()).start,
            Some(position) => {
                while addresses.get(next).is_some_and(|&address| address < row.address()) {
                    positions[next] = Some(position);
                    next += 1;
                }
            }
        }
        let line = row.line().map_or(0, |line| line.get().try_into().unwrap_or(0));
        previous = (!row.end_sequence()).then_some((row.file_index(), line));
    }
    Ok(positions)
}

/// The path of a file in a unit's line table.
pub fn file_path(unit: Unit, number: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(number)?;
    let directory = file.directory(header).filter(|_| file.directory_index() != 0);
    let parts = directory.into_iter().chain([file.path_name()]).flat_map(|part| unit.attr_string(part));
    let parts = unit.comp_dir.into_iter().chain(parts);
    let path: PathBuf = parts.map(|part| decode(part.slice()).into_owned()).collect();
    let path: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    path.into_os_string().into_string().ok()
}

/// Resolves the `..` in a path. Units include one header by different paths, which would split its functions.
pub fn direct(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." && !last.is_empty() => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
