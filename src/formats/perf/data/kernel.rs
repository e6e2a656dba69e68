//! Names for the kernel and its modules, from symbols that are known to be those of the recording.

use std::path::Path;
use std::sync::OnceLock;

use super::modules::{ModuleId, Modules};
use super::names::Namer;
use crate::binaries::{Kallsyms, Missing, running};

pub struct Kernel<'a> {
    modules: &'a Modules<'a>,
    /// The recording's directory, where `--kcore` leaves a copy of kallsyms.
    folder: Option<&'a Path>,
    /// The kallsyms that came with the recording, or that `--binary` gives.
    own: OnceLock<Option<Kallsyms>>,
    /// The kallsyms of this build in perf's cache, which may be from another boot.
    cached: OnceLock<Option<Kallsyms>>,
}

impl<'a> Kernel<'a> {
    pub fn new(modules: &'a Modules<'a>, folder: Option<&'a Path>) -> Self {
        Kernel { modules, folder, own: OnceLock::new(), cached: OnceLock::new() }
    }

    /// The kernel's own symbols, and how far above their addresses the recording has them. Each boot moves the kernel as
    /// a whole, so one symbol shows that.
    pub fn core(&self) -> Result<(Namer<'_>, u64), Missing> {
        let (symbol, recorded) = self.modules.anchor.as_ref().ok_or(Missing::KernelAddress)?;
        let vmlinux = || {
            let binary = self.modules.binary(ModuleId::KERNEL).ok()?;
            Some((Namer::Binary(binary), binary.symbols().ok()?.address_of(symbol)?))
        };
        let kallsyms = || {
            let kallsyms = self.own().or_else(|| self.cached()).or_else(|| self.live())?;
            Some((Namer::Kallsyms(kallsyms, ""), kallsyms.anchor(symbol)?))
        };
        let (namer, address) = vmlinux().or_else(kallsyms).ok_or(Missing::Kernel)?;
        Ok((namer, recorded.wrapping_sub(address)))
    }

    /// Like [`Kernel::core`], for a module. Modules move one by one, so a kallsyms of another boot is of no use.
    pub fn module(&self, id: ModuleId, name: &'a str, start: u64) -> Result<(Namer<'_>, u64), Missing> {
        let is_in_place = || running::modules().get(name) == Some(&start);
        let kallsyms = self.own().or_else(|| self.live().filter(|_| is_in_place()));
        match kallsyms.filter(|kallsyms| kallsyms.has(name)) {
            Some(kallsyms) => Ok((Namer::Kallsyms(kallsyms, name), 0)),
            None => self
                .modules
                .binary(id)
                .map(|binary| (Namer::Binary(binary), start))
                .map_err(|_| Missing::Kernel),
        }
    }

    /// A kallsyms has no build id, so one is taken only if it has the kernel at the same address as the recording does.
    fn own(&self) -> Option<&Kallsyms> {
        let read = || {
            let (symbol, recorded) = self.modules.anchor.as_ref()?;
            let copied = self.folder.map(|folder| folder.join("kcore_dir/kallsyms"));
            let mut files = self
                .modules
                .search
                .given_tables("kallsyms")
                .chain(copied)
                .filter_map(|path| Kallsyms::read(&path));
            files.find(|kallsyms| kallsyms.anchor(symbol) == Some(*recorded))
        };
        self.own.get_or_init(read).as_ref()
    }

    fn cached(&self) -> Option<&Kallsyms> {
        let build_id = &self.modules.get(ModuleId::KERNEL).module.build_id;
        self.cached
            .get_or_init(|| Kallsyms::read(&self.modules.search.places().cached_kallsyms(build_id)?))
            .as_ref()
    }

    fn live(&self) -> Option<&Kallsyms> {
        if self.modules.is_of_running_kernel() { running::kallsyms() } else { None }
    }
}
