//! The functions of a unit, and the calls that were inlined into them.

use std::sync::Arc;

use foldhash::HashMap;
use gimli::{AttributeValue, DebuggingInformationEntry, UnitOffset};

use super::lines::{self, Position};
use super::units::Units;
use super::{Slice, SourceFrame, Subprogram, Unit, within};
use crate::text::escape::decode;

/// How many references are followed to a function's name. They may form a loop.
const MAX_REFERENCES: usize = 16;
/// How many inlined frames one address may have. The deepest template code has about a hundred.
const MAX_INLINED: usize = 1000;

type Entry<'a> = DebuggingInformationEntry<Slice<'a>>;

/// A function or an inlined call that holds some of the addresses.
struct Scope {
    function: Arc<Subprogram>,
    /// For an inlined call, the scope that makes it, and where.
    call: Option<(usize, Option<Position>)>,
}

/// The frames at each of the ascending `addresses` of a unit, outermost first.
pub fn locate(units: &Units, number: usize, addresses: &[u64]) -> gimli::Result<Vec<Vec<SourceFrame>>> {
    let unit = units.get(number)?;
    let mut names = Names { units, functions: HashMap::default(), files: HashMap::default() };
    let (scopes, innermost) = find_scopes(unit, addresses, |entry| names.function(number, entry))?;
    let mut frame = |scope: Option<&Scope>, position: Option<Position>| SourceFrame {
        function: scope.map(|scope| Arc::clone(&scope.function)),
        file: position.map(|(file, _)| names.file(number, file)).unwrap_or_default(),
        line: position.map_or(0, |(_, line)| line),
    };
    let chain = |(scope, position): (Option<usize>, Option<Position>)| {
        let Some(scope) = scope else { return Vec::from_iter(position.map(|_| frame(None, position))) };
        let outwards = std::iter::successors(Some((scope, position)), |&(scope, _)| scopes[scope].call);
        let mut frames: Vec<_> =
            outwards.map(|(scope, position)| frame(Some(&scopes[scope]), position)).collect();
        frames.reverse();
        frames
    };
    Ok(innermost.into_iter().zip(lines::positions(unit, addresses)?).map(chain).collect())
}

/// The scopes that hold any of the addresses, and the innermost scope of each address.
fn find_scopes<'a>(
    unit: Unit<'_, 'a>,
    addresses: &[u64],
    mut function: impl FnMut(&Entry<'a>) -> Arc<Subprogram>,
) -> gimli::Result<(Vec<Scope>, Vec<Option<usize>>)> {
    let mut scopes = Vec::new();
    let mut innermost = vec![None; addresses.len()];
    // The functions and calls around the current entry, by their depth in the tree, with a scope for those that have one.
    let mut open: Vec<(isize, Option<usize>)> = Vec::new();
    let mut entries = unit.entries_raw(None)?;
    let mut entry = Entry::null();
    while !entries.is_empty() {
        let depth = entries.next_depth();
        let mut at_entry = entries.clone();
        let Some(abbreviation) = entries.read_abbreviation()? else { continue };
        entries.skip_attributes(abbreviation.attributes())?;
        while open.pop_if(|(outer, _)| *outer >= depth).is_some() {}
        let caller = match (abbreviation.tag(), open.last()) {
            (gimli::DW_TAG_subprogram, _) => None,
            (gimli::DW_TAG_inlined_subroutine, Some(&(_, Some(caller)))) if open.len() < MAX_INLINED => {
                Some(caller)
            }
            _ => continue,
        };
        let is_placed = |name| name == gimli::DW_AT_low_pc || name == gimli::DW_AT_ranges;
        let mut holds_any = false;
        if abbreviation.attributes().iter().any(|attribute| is_placed(attribute.name())) {
            at_entry.read_entry(&mut entry)?;
            for range in unit.die_ranges(&entry)? {
                let range = range?;
                let held = innermost[within(addresses, range.begin..range.end)].iter_mut();
                for scope in held.filter(|scope| caller.is_none() || **scope == caller) {
                    *scope = Some(scopes.len());
                    holds_any = true;
                }
            }
        }
        open.push((depth, holds_any.then_some(scopes.len())));
        if holds_any {
            let call = caller.map(|caller| (caller, call_position(&entry)));
            scopes.push(Scope { function: function(&entry), call });
        }
    }
    Ok((scopes, innermost))
}

fn call_position(entry: &Entry) -> Option<Position> {
    let line = entry.attr_value(gimli::DW_AT_call_line).and_then(|line| line.udata_value());
    Some((file_number(entry, gimli::DW_AT_call_file)?, line.unwrap_or(0).try_into().unwrap_or(0)))
}

fn file_number(entry: &Entry, attribute: gimli::DwAt) -> Option<u64> {
    match entry.attr_value(attribute)? {
        AttributeValue::FileIndex(number) => Some(number),
        _ => None,
    }
}

/// Spells each function and each file once.
struct Names<'u, 'd, 'a> {
    units: &'u Units<'d, 'a>,
    functions: HashMap<(usize, UnitOffset), Arc<Subprogram>>,
    files: HashMap<(usize, u64), Arc<str>>,
}

impl Names<'_, '_, '_> {
    fn file(&mut self, unit: usize, number: u64) -> Arc<str> {
        let path = || lines::file_path(self.units.get(unit).ok()?, number);
        Arc::clone(self.files.entry((unit, number)).or_insert_with(|| path().unwrap_or_default().into()))
    }

    fn function(&mut self, unit: usize, entry: &Entry) -> Arc<Subprogram> {
        let is_inlined = entry.tag() == gimli::DW_TAG_inlined_subroutine;
        let origin = entry.attr_value(gimli::DW_AT_abstract_origin).filter(|_| is_inlined);
        let start =
            origin.and_then(|origin| self.units.referent(unit, origin)).unwrap_or((unit, entry.offset()));
        if let Some(known) = self.functions.get(&start) {
            return Arc::clone(known);
        }
        let function = Arc::new(self.describe(start));
        self.functions.insert(start, Arc::clone(&function));
        function
    }

    /// A function's name and file may stand in its own entry, in its abstract one, or in its declaration.
    fn describe(&mut self, start: (usize, UnitOffset)) -> Subprogram {
        let units = self.units;
        let read = |(number, offset): (usize, UnitOffset)| {
            let unit = units.get(number).ok()?;
            Some((number, unit, unit.entry(offset).ok()?))
        };
        let links = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
        let entries = std::iter::successors(read(start), |(number, _, entry)| {
            read(units.referent(*number, links.iter().find_map(|&link| entry.attr_value(link))?)?)
        });
        let entries: Vec<_> = entries.take(MAX_REFERENCES).collect();
        let text =
            |name| entries.iter().find_map(|(_, unit, entry)| unit.attr_string(entry.attr_value(name)?).ok());
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
        let name = names.into_iter().find_map(text).map(|name| decode(name.slice()).into_owned());
        let mut files = entries
            .iter()
            .filter_map(|(unit, _, entry)| Some((*unit, file_number(entry, gimli::DW_AT_decl_file)?)));
        let file = files.next().map(|(unit, number)| self.file(unit, number)).unwrap_or_default();
        let file = if file.contains("/../") { lines::direct(&file).into() } else { file };
        Subprogram { name: name.unwrap_or_default(), file }
    }
}
