//! The time and memory of a command that runs to its end.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

use crate::{PROFTUI, Result};

/// The argument that makes this program a meter for another.
pub const ROLE: &str = "--as-meter";
/// The report that is timed. It needs the whole profile read and weighed.
pub const TOP: [&str; 5] = [PROFTUI, "top", "--json", "--limit", "10"];

pub struct Usage {
    pub seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

/// A child's peak memory starts at its parent's, so a fresh copy of this program stands between them.
pub fn measure(command: &[&str], file: &Path) -> Result<Usage> {
    measure_with(Command::new(std::env::current_exe()?), command, file)
}

/// `meter` runs this program, in the folder and the environment that the command is to have.
pub fn measure_with(mut meter: Command, command: &[&str], file: &Path) -> Result<Usage> {
    let meter = meter.arg(ROLE).args(command).arg(file).output()?;
    let [seconds, cpu_seconds, peak_megabytes] = serde_json::from_slice(&meter.stdout)
        .map_err(|_| format!("{} failed: {}", command[0], String::from_utf8_lossy(&meter.stderr)))?;
    Ok(Usage { seconds, cpu_seconds, peak_megabytes })
}

pub fn act_as_meter(command: &[String]) -> Result {
    let start = Instant::now();
    let used = Command::new(&command[0]).args(&command[1..]).stdout(Stdio::null()).spawn()?.wait4()?;
    if !used.status.success() {
        return Err(used.status.to_string().into());
    }
    let [seconds, cpu] =
        [start.elapsed(), used.rusage.utime + used.rusage.stime].map(|time| time.as_secs_f64());
    println!("[{seconds}, {cpu}, {}]", used.rusage.maxrss as f64 / 1e6);
    Ok(())
}

pub fn check_total(file: &Path, expected: u64) -> Result {
    let output = Command::new(TOP[0]).args(&TOP[1..]).arg(file).output()?;
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    if report["total"] != expected {
        let messages = String::from_utf8_lossy(&output.stderr);
        return Err(format!("the total is {}, and should be {expected}. {messages}", report["total"]).into());
    }
    Ok(())
}

pub fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}
