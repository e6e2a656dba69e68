//! From the stack, frame and function tables to stacks.

use super::sidecar::Sidecar;
use super::tables::{File, FrameTable, FuncTable, Lib, StackTable, Tables};
use crate::binaries::{Search, Unnamed};
use crate::formats::Options;
use crate::input::Input;
use crate::model::ErrorKind::Damaged;
use crate::model::{
    Addressing, Budget, BuildId, Builder, Error, FrameId, FrameInfo, Kind, Limit, Module, Result, StackId,
};
use crate::text::decimal;

/// Builds the stacks of one file.
#[derive(Debug)]
pub struct StackReader<'a> {
    file: &'a File,
    sidecar: &'a Sidecar,
    name_uses: Budget,
    keeps_addresses: bool,
    /// The frames in libraries that have an address for a name, and those of them that a binary could name.
    nameless: Vec<FrameId>,
    unnamed: Unnamed,
}

impl<'a> StackReader<'a> {
    pub fn new(file: &'a File, sidecar: &'a Sidecar, file_bytes: usize, keeps_addresses: bool) -> Self {
        StackReader {
            file,
            sidecar,
            name_uses: Budget::new(Limit::NAME_USES, file_bytes),
            keeps_addresses,
            nameless: Vec::new(),
            unnamed: Unnamed::default(),
        }
    }

    /// Names what the binaries can. Returns whether some frame in a library still has an address for its name.
    pub fn symbolize(self, input: &Input, options: &Options, builder: &mut Builder) -> Result<bool> {
        if self.unnamed.is_empty() {
            return Ok(!self.nameless.is_empty());
        }
        let search = Search::new(&options.binaries, input.path(), input.progress())?;
        let named = self.unnamed.symbolize(&search, builder)?;
        Ok(self.nameless.iter().any(|frame| !named.contains_key(frame)))
    }

    /// The stack of each row of a stack table, whose frames are in `tables`.
    pub fn stacks(
        &mut self,
        mut table: StackTable,
        tables: &Tables,
        builder: &mut Builder,
    ) -> Result<Vec<StackId>> {
        let mut frames: Vec<Option<FrameId>> = vec![None; tables.frame_table.func.rows()];
        // Each row's stack takes the place of its frame, which saves a column of millions.
        for row in 0..table.frame.rows() {
            let index = table.frame.get(row).filter(|&index| index < frames.len());
            let index = index.ok_or_else(|| damaged(&format!("stack {row} has no frame in `frameTable`")))?;
            let frame = match frames[index] {
                Some(frame) => frame,
                None => *frames[index].insert(self.frame(tables, index, builder)?),
            };
            let parent = parent(&table, row)
                .ok_or_else(|| damaged(&format!("the parent of stack {row} does not come before it")))?;
            table.frame.set(row, builder.push(parent, frame).index());
        }
        Ok(table.frame.into_values().map(|stack| StackId::at(stack.unwrap_or(0))).collect())
    }

    fn frame(&mut self, tables: &Tables, row: usize, builder: &mut Builder) -> Result<FrameId> {
        let unnamed = || damaged(&format!("frame {row} has no function with a name"));
        let (mut info, lib) = self.info(tables, row).ok_or_else(unnamed)?;
        let spelt = decimal::address(info.name);
        if let Some(address) = spelt {
            match lib.and_then(|lib| self.sidecar.lookup(lib, address)) {
                Some(found) => (info.name, info.file) = found,
                None => info.kind = Kind::Unknown,
            }
        }
        let is_unnamed = info.kind == Kind::Unknown;
        let address = spelt.or(tables.frame_table.address.get(row).map(|address| address as u64));
        let placed = lib.filter(|lib| lib.code_id.is_some()).zip(address.filter(|&address| address != 0));
        self.name_uses.spend(info.text_bytes())?;
        let Some((lib, address)) = placed.filter(|_| is_unnamed || self.keeps_addresses) else {
            if placed.is_some() {
                builder.set_omits_addresses();
            }
            let frame = builder.frame(info);
            self.nameless.extend((is_unnamed && lib.is_some()).then_some(frame));
            return Ok(frame);
        };
        let [path, build_id] = [&lib.path, &lib.code_id].map(|text| text.as_deref().unwrap_or(&lib.name));
        self.name_uses.spend(path.len() + build_id.len())?;
        let module = Module {
            path: path.into(),
            build_id: BuildId::parse(build_id),
            addressing: Addressing::Relative,
        };
        let frame = builder.frame(FrameInfo { address: if is_unnamed { 0 } else { address }, ..info });
        if is_unnamed {
            self.nameless.push(frame);
            self.unnamed.add(frame, module, 0..0, address, builder);
        } else {
            builder.module(module);
        }
        Ok(frame)
    }

    fn info<'t>(&self, tables: &'t Tables, row: usize) -> Option<(FrameInfo<'t>, Option<&'t Lib>)>
    where
        'a: 't,
    {
        let Tables { frame_table: frames, func_table: funcs, resource_table: resources, .. } = tables;
        let strings = tables.string_array.as_ref().or(self.file.shared.string_array.as_ref())?;
        let string = |index: Option<usize>| strings.get(index?);
        let func = frames.func.get(row)?;
        let resource = funcs.resource.get_if(func, &funcs.flags, FuncTable::HAS_RESOURCE);
        let lib = frames.lib.get_if(row, &frames.flags, FrameTable::HAS_LIB);
        let lib = lib.or_else(|| resources.lib.get(resource?));
        let lib = lib.and_then(|lib| tables.libs.as_ref().unwrap_or(&self.file.libs).get(lib));
        let source = funcs.source.get_if(func, &funcs.flags, FuncTable::HAS_SOURCE);
        let file = funcs.file_name.get(func).or_else(|| self.file.shared.source_names.get(source?));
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

/// The parent of a row, among the rows before it, which have their stacks in `frame`. That order rules out cycles.
fn parent(table: &StackTable, row: usize) -> Option<StackId> {
    let parent = match (&table.prefix_offset, &table.prefix) {
        (Some(offsets), _) => match offsets.get(row)? {
            0 => None,
            offset => Some(row.checked_sub(offset)?),
        },
        (None, Some(prefixes)) if row < prefixes.rows() => prefixes.get(row),
        (None, _) => return None,
    };
    parent.map_or(Some(StackId::ROOT), |parent| {
        table.frame.get(parent).filter(|_| parent < row).map(StackId::at)
    })
}

/// The error for tables that do not fit together.
pub fn damaged(cause: &str) -> Error {
    Error::new(Damaged(format!("the Firefox profile is damaged: {cause}").into()))
}
