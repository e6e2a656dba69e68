//! From the stack, frame and function tables to stacks.

use super::sidecar::Sidecar;
use super::tables::{File, FrameTable, FuncTable, Lib, StackTable, Tables};
use crate::formats::shared::json::Text;
use crate::model::ErrorKind::Damaged;
use crate::model::{Budget, Builder, Error, FrameId, FrameInfo, Kind, Limit, Result, StackId};
use crate::text::decimal;

/// Builds the stacks of one file.
#[derive(Debug)]
pub struct StackReader<'a> {
    file: &'a File<'a>,
    sidecar: &'a Sidecar,
    name_uses: Budget,
    /// Some frame in a library has an address for its name.
    pub has_unnamed: bool,
}

impl<'a> StackReader<'a> {
    pub fn new(file: &'a File<'a>, sidecar: &'a Sidecar, file_bytes: usize) -> Self {
        StackReader {
            file,
            sidecar,
            name_uses: Budget::new(Limit::NAME_USES, file_bytes),
            has_unnamed: false,
        }
    }

    /// The stack of each row of the stack table in `tables`, if there is one.
    pub fn stacks(&mut self, tables: &'a Tables<'a>, builder: &mut Builder) -> Result<Option<Vec<StackId>>> {
        let Some(table) = &tables.stack_table else { return Ok(None) };
        let mut frames: Vec<Option<FrameId>> = vec![None; tables.frame_table.func.rows()];
        let mut stacks = Vec::new();
        for row in 0..table.frame.rows() {
            let index = table.frame.get(row).filter(|&index| index < frames.len());
            let index = index.ok_or_else(|| damaged(&format!("stack {row} has no frame in `frameTable`")))?;
            let frame = match frames[index] {
                Some(frame) => frame,
                None => *frames[index].insert(self.frame(tables, index, builder)?),
            };
            let parent = parent(table, row, &stacks)
                .ok_or_else(|| damaged(&format!("the parent of stack {row} does not come before it")))?;
            stacks.push(builder.push(parent, frame));
        }
        Ok(Some(stacks))
    }

    fn frame(&mut self, tables: &'a Tables<'a>, row: usize, builder: &mut Builder) -> Result<FrameId> {
        let unnamed = || damaged(&format!("frame {row} has no function with a name"));
        let (mut info, lib) = self.info(tables, row).ok_or_else(unnamed)?;
        if let Some(address) = decimal::address(info.name) {
            match lib.and_then(|lib| self.sidecar.lookup(lib, address)) {
                Some(found) => (info.name, info.file) = found,
                None => {
                    info.kind = Kind::Unknown;
                    self.has_unnamed |= lib.is_some();
                }
            }
        }
        self.name_uses.spend(info.text_bytes())?;
        Ok(builder.frame(info))
    }

    fn info(&self, tables: &'a Tables<'a>, row: usize) -> Option<(FrameInfo<'a>, Option<&'a Lib<'a>>)> {
        let Tables { frame_table: frames, func_table: funcs, resource_table: resources, .. } = tables;
        let strings = tables.string_array.as_ref().or(self.file.shared.string_array.as_ref())?;
        let string = |index: Option<usize>| strings.get(index?).map(|text: &'a Text| &**text);
        let func = frames.func.get(row)?;
        let resource = funcs.resource.get_if(func, &funcs.flags, FuncTable::HAS_RESOURCE);
        let lib = frames.lib.get_if(row, &frames.flags, FrameTable::HAS_LIB);
        let lib = lib.or_else(|| resources.lib.get(resource?));
        let lib = lib.and_then(|lib| tables.libs.as_ref().unwrap_or(&self.file.libs).get(lib));
        let source = funcs.source.get_if(func, &funcs.flags, FuncTable::HAS_SOURCE);
        let file = funcs.file_name.get(func).or_else(|| self.file.shared.sources.filename.get(source?));
        let line = frames.line.get_if(row, &frames.flags, FrameTable::HAS_LINE);
        let line = line.or(funcs.line_number.get_if(func, &funcs.flags, FuncTable::HAS_LINE));
        let info = FrameInfo {
            module: lib.map(|lib| &*lib.name).or_else(|| string(resources.name.get(resource?))).unwrap_or(""),
            file: string(file).unwrap_or(""),
            line: line.unwrap_or(0) as u32,
            inlined: frames.inline_depth.get(row).is_some_and(|depth| depth > 0)
                || frames.flags.get(row).is_some_and(|flags| flags & FrameTable::IS_INLINED != 0),
            ..FrameInfo::named(string(funcs.name.get(func))?)
        };
        Some((info, lib))
    }
}

/// The parent of a row, among the `stacks` of the rows before it. That order rules out cycles.
fn parent(table: &StackTable, row: usize, stacks: &[StackId]) -> Option<StackId> {
    let parent = match (&table.prefix_offset, &table.prefix) {
        (Some(offsets), _) => match offsets.get(row)? {
            0 => None,
            offset => Some(row.checked_sub(offset)?),
        },
        (None, Some(prefixes)) if row < prefixes.rows() => prefixes.get(row),
        (None, _) => return None,
    };
    parent.map_or(Some(StackId::ROOT), |parent| stacks.get(parent).copied())
}

/// The error for tables that do not fit together.
pub fn damaged(cause: &str) -> Error {
    Error::new(Damaged(format!("the Firefox profile is damaged: {cause}").into()))
}
