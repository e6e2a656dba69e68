//! perf.data, the file that `perf record` writes.
//!
//! Its records are in order only for each CPU. So that they need not be sorted, or held, they are read twice:
//!
//! ```text
//! 1. survey    mmap, comm and fork records ─▶ Tasks: what each process had mapped at any time
//! 2. samples   on all threads: call chain or copied stack ─ walk ─▶ stacks of (module, offset)
//! 3. names     each distinct location once, through binaries/ ─▶ frames
//! ```

mod chunks;
mod costs;
mod events;
mod features;
mod fields;
mod file;
mod kernel;
mod modules;
mod names;
mod pipe;
mod sample;
mod samples;
mod space;
mod survey;
mod tasks;
#[cfg(test)]
mod tests;
mod tool;
mod waits;
mod walk;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::file::DataFile;
use self::modules::Modules;
pub use self::pipe::PipeCutter;
use self::samples::Samples;
use self::survey::Survey;
use self::tasks::Tasks;
use crate::binaries::Search;
use crate::formats::Options;
use crate::input::Input;
use crate::model::{Builder, Error, ErrorKind, Result};

/// The label of the fact that says who decoded the file.
const READ_BY: &str = "Read by";

/// What a recording may have that only perf decodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undecoded {
    #[error("it is big-endian, or of the first version")]
    Layout,
    #[error("its architecture is neither x86-64 nor AArch64")]
    Architecture,
    #[error("it has a hardware trace, such as Intel PT's")]
    Trace,
    #[error("its stacks are in the last branch records")]
    BranchStacks,
    #[error("its call chains are deferred")]
    DeferredChains,
}

/// The magic number in either byte order, or that of the first version.
pub fn detect(head: &[u8]) -> bool {
    [file::MAGIC, b"2ELIFREP", b"PERFFILE"].iter().any(|magic| head.starts_with(*magic))
}

/// The file with the header, if `folder` is what `perf record --threads` or `--kcore` writes.
pub fn main_file(folder: &Path) -> Option<PathBuf> {
    Some(folder.join(file::MAIN)).filter(|path| file::is_plain(path))
}

pub fn read(input: &mut Input, options: &Options, builder: &mut Builder) -> Result<()> {
    let file = DataFile::open(input, builder.budget())?;
    let search = Search::new(&options.binaries, input.path(), input.progress())?;
    let survey = match Survey::take(&file, search.progress(), builder.budget())? {
        Ok(survey) => survey,
        Err(reason) if options.runs_no_tools => return Err(tool::unavailable(reason, "it is not to be run")),
        Err(reason) => {
            builder.fact(READ_BY, &format!("`perf script`, because {reason}"));
            let cache = search.places().perf_cache();
            return tool::read(Command::new("perf"), file.path(), cache, reason, input.progress(), builder);
        }
    };
    builder.fact(READ_BY, "proftui itself");
    survey.report(builder);
    let mut modules = Modules::new(&survey.features, &search);
    let tasks = Tasks::replay(&survey.changes, &mut modules, builder)?;
    let samples = Samples::collect(&survey, &tasks, &modules, builder)?;
    if samples.rows.is_empty() {
        let cause = match survey.damage.first() {
            Some(damage) => format!("it holds no samples, and {damage}"),
            None => {
                "it holds no samples: the program may have ended too soon, or the event never came".into()
            }
        };
        return Err(Error::new(ErrorKind::NoSamples(cause.into())));
    }
    let frames = names::name(&samples.locations, &modules, file.folder(), builder)?;
    samples.add(&frames, &survey, &tasks, builder)
}

fn damaged(cause: &'static str) -> Error {
    Error::new(ErrorKind::Damaged(cause.into()))
}
