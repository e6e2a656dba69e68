//! Names for the frames that Valgrind prints as `0x1091A4: ??? (in /srv/app)`.

use std::path::Path;

use itertools::Itertools;

use crate::binaries::{Search, Unnamed};
use crate::formats::Options;
use crate::input::Input;
use crate::model::WarningKind::MissingSymbols;
use crate::model::{Addressing, Builder, FrameInfo, Kind, Module, Result};
use crate::text::decimal;

/// The file has no build ids, so only what `--binary` gives is used.
pub fn symbolize(input: &Input, options: &Options, builder: &mut Builder) -> Result<()> {
    if options.binaries.is_empty() {
        return Ok(());
    }
    let search = Search::new(&options.binaries, input.path(), input.progress())?;
    let symbols = builder.symbols();
    let frames = symbols.frames().filter_map(|frame| {
        let FrameInfo { name, module, kind, .. } = symbols.frame(frame);
        Some((module, (frame, decimal::address(name).filter(|_| kind == Kind::Unknown)?)))
    });
    let modules = frames.into_group_map();
    let lacks_names = !modules.is_empty();
    let mut unnamed = Unnamed::default();
    for (path, frames) in modules.into_iter().filter(|(path, _)| search.is_given(Path::new(path))) {
        let module = Module { path: path.into(), addressing: Addressing::Loaded, ..Module::default() };
        for (frame, address) in frames {
            unnamed.add(frame, module.clone(), 0..0, address, builder);
        }
    }
    if lacks_names && unnamed.is_empty() {
        let message = "--binary gives no file with the name of a module that lacks names; Valgrind records no build ids";
        builder.warn(None, MissingSymbols(message.into()));
    }
    unnamed.symbolize(&search, builder).map(drop)
}
