//! The deadlocks that the JVM reports at the end of a dump.
//!
//! ```text
//! Found one Java-level deadlock:
//! =============================
//! "crane 1":
//!   waiting to lock monitor 0x00007f49680667f0 (object 0x000000069ec19bc0, a java.lang.Object),
//!   which is held by "crane 2"
//! ```

use itertools::Itertools;

use super::java::bare_heading;
use crate::input::Pasted;
use crate::model::Builder;
use crate::model::WarningKind::Reported;

const TITLE: &str = "Found one Java-level deadlock";
/// How many threads of one deadlock a warning names.
const MAX_NAMED: usize = 8;

pub fn warn(report: &Pasted, builder: &mut Builder) {
    let mut lines = report.lines().map(|(number, line)| (number, line.trim_ascii()));
    while let Some((number, _)) = lines.find(|(_, line)| line.starts_with(TITLE)) {
        let mut waiter = None;
        let mut waits = Vec::new();
        let is_end = |line: &str| line.starts_with("Java stack information") || line.starts_with("Found ");
        for (_, line) in lines.take_while_ref(|(_, line)| !is_end(line)) {
            waiter = bare_heading(line).map(|(name, _)| name).or(waiter);
            if let Some((_, holder)) = line.split_once("which is held by ") {
                waits.extend(waiter.take().map(|waiter| format!("\"{waiter}\" waits for {holder}")));
            }
        }
        let more = (waits.len() > MAX_NAMED).then(|| format!("and {} more", waits.len() - MAX_NAMED));
        let waits = waits.into_iter().take(MAX_NAMED).chain(more).join(", ");
        builder.warn(number, Reported(format!("deadlock: {waits}").into()));
    }
}
