//! `drop_frames` and `keep_frames`, with which a profiler hides its own frames and those of the allocator.

use foldhash::HashMap;
use regex::{Regex, RegexBuilder};

use super::tables::{Tables, field};
use crate::model::Builder;
use crate::model::WarningKind::Damaged;

/// Matching takes time in proportion to the compiled pattern.
const MAX_PATTERN: usize = 1 << 20;
/// Their parentheses start no argument list.
const ANONYMOUS: &str = "(anonymous namespace)";
const CALL_OPERATOR: &str = "operator()";

/// Decides which functions are dropped, with all that they call.
#[derive(Debug)]
pub struct Pruner {
    drop: Regex,
    keep: Option<Regex>,
    /// By string number.
    verdicts: HashMap<u64, bool>,
}

impl Pruner {
    /// `None` if the profile drops nothing.
    pub fn new(tables: &Tables, builder: &mut Builder) -> Option<Pruner> {
        let compile = |field, label, builder: &mut Builder| {
            let pattern = Some(tables.text(tables.number(field))).filter(|pattern| !pattern.is_empty())?;
            builder.fact(label, pattern);
            Some(RegexBuilder::new(&format!("^({pattern})$")).size_limit(MAX_PATTERN).build())
        };
        let drop = compile(field::DROP_FRAMES, "drop frames", builder)?;
        match (drop, compile(field::KEEP_FRAMES, "keep frames", builder).transpose()) {
            (Ok(drop), Ok(keep)) => Some(Pruner { drop, keep, verdicts: HashMap::default() }),
            _ => {
                let message = "no frame was dropped: its drop_frames or keep_frames is not a usable pattern";
                builder.warn(None, Damaged(message.into()));
                None
            }
        }
    }

    /// Whether the function whose name is this string is dropped.
    pub fn drops(&mut self, tables: &Tables, name: u64) -> bool {
        *self.verdicts.entry(name).or_insert_with(|| {
            let name = without_arguments(tables.text(name));
            self.drop.is_match(name) && !self.keep.as_ref().is_some_and(|keep| keep.is_match(name))
        })
    }
}

/// What pprof matches the patterns against. PowerPC's first ABI puts a dot before a name.
fn without_arguments(name: &str) -> &str {
    let name = name.strip_prefix('.').unwrap_or(name);
    let is_reserved = |at: usize| {
        name[at..].starts_with(ANONYMOUS)
            || name.get(..at + 2).is_some_and(|start| start.ends_with(CALL_OPERATOR))
    };
    name.match_indices('(').find(|&(at, _)| !is_reserved(at)).map_or(name, |(at, _)| &name[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_argument_list_is_cut() {
        assert_eq!(without_arguments(".operator new(unsigned long)"), "operator new");
        let name = "(anonymous namespace)::Less::operator()";
        assert_eq!(without_arguments(&format!("{name}(int)")), name);
    }
}
