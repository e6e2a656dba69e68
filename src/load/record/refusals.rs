//! Why a profiler may not record, and what to ask for. No setting is ever changed.

use std::fs;

use itertools::Itertools;

use super::Profiler;
use crate::text::width::cut_end;

/// How much of what the profiler said is quoted.
const QUOTED_CELLS: usize = 400;
/// What perf and py-spy say, in lower case, when the system does not let them.
const DENIALS: [&str; 5] = ["paranoid", "permission", "not permitted", "access to performance", "eperm"];

pub fn missing(profiler: Profiler) -> String {
    let advice = match profiler {
        Profiler::Perf => {
            "install it: it is linux-perf on Debian, linux-tools-generic on Ubuntu, and perf on Fedora"
        }
        Profiler::PySpy => "install it with `pip install py-spy`",
        Profiler::Massif => "install the package valgrind",
    };
    format!("`{}` is not on the PATH; {advice}", profiler.program())
}

/// For a profiler that recorded nothing. `said` is all its output, and `None` comes back if that names no cause.
pub fn explain(profiler: Profiler, said: &str) -> Option<String> {
    let lower = said.to_lowercase();
    let setting = |path: &str| fs::read_to_string(path).ok().and_then(|text| text.trim().parse::<i32>().ok());
    let has_seccomp =
        fs::read_to_string("/proc/self/status").is_ok_and(|status| status.contains("Seccomp:\t2"));
    let container = |need: &str| match has_seccomp {
        true => format!(" This process is also under a seccomp profile, as in a container: ask for {need}."),
        false => String::new(),
    };
    let is_denied = DENIALS.iter().any(|words| lower.contains(words));
    match profiler {
        Profiler::Perf if lower.contains("not found for kernel") || lower.contains("not installed") => Some(
            "This `perf` is a wrapper with no build for the running kernel: ask for linux-tools-$(uname -r)."
                .into(),
        ),
        Profiler::Perf if is_denied => {
            let level = setting("/proc/sys/kernel/perf_event_paranoid")
                .map_or("not known".into(), |it| it.to_string());
            Some(format!(
                "The kernel does not let it record. kernel.perf_event_paranoid is {level}; your own processes need 2 or \
                 less, so ask for `sysctl kernel.perf_event_paranoid=2`. Another user's need sudo, or CAP_PERFMON.{}",
                container("`--cap-add PERFMON`, or a profile that allows perf_event_open")
            ))
        }
        Profiler::PySpy if is_denied => {
            let scope =
                setting("/proc/sys/kernel/yama/ptrace_scope").map_or("not set".into(), |it| it.to_string());
            Some(format!(
                "It needs ptrace. kernel.yama.ptrace_scope is {scope}; attaching to your own processes needs 0, and to \
                 another user's sudo.{}",
                container("`--cap-add SYS_PTRACE`")
            ))
        }
        Profiler::Perf | Profiler::PySpy | Profiler::Massif => None,
    }
}

/// The start of what a profiler said, on one line.
pub fn quoted(said: &str) -> String {
    cut_end(&said.split_whitespace().join(" "), QUOTED_CELLS).into()
}
