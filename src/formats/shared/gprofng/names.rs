//! Function names as gprofng prints them.

use crate::formats::shared::printed::NAME_LOST;
use crate::model::{Kind, Site};

/// Whether the first row of a table stands for the whole profile. Its name looks like a tag, and so may be gone.
pub fn is_total(name: &str) -> bool {
    matches!(name.trim_ascii(), "<Total>" | "<Total> [<Total>]" | "" | "[]")
}

/// Reads `name`, `name [<module>]` and `<static>@0x271c1 (<module>)`.
pub fn site(label: &str) -> Site<'_> {
    let label = label.trim_ascii();
    let suffixed = label.strip_suffix(">]").and_then(|rest| rest.rsplit_once(" [<"));
    let (name, module) = suffixed.unwrap_or((label, ""));
    let remark =
        name.strip_suffix(" no functions found").and_then(|rest| rest.trim_ascii_end().strip_suffix(" --"));
    let name = remark.unwrap_or(name);
    if let Some(place) = name.strip_prefix("<static>@") {
        let inner = place.strip_suffix(">)").and_then(|rest| rest.split_once(" (<"));
        return Site {
            module: inner.map_or(module, |(_, module)| module),
            ..Site::of_kind(name, Kind::Unknown)
        };
    }
    match name {
        "" => Site::of_kind(NAME_LOST, Kind::Unknown),
        "<Unknown>" | "<Truncated-stack>" => Site::of_kind(name, Kind::Unknown),
        _ => Site { module, ..Site::named(name) },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn modules_and_remarks_are_not_part_of_the_name() {
        assert_eq!(site(" f(int [3]) [<a b.so>]"), Site { module: "a b.so", ..Site::named("f(int [3])") });
        assert_eq!(
            site("<static>@0x19 (<perl>) --  no functions found"),
            Site { module: "perl", ..Site::of_kind("<static>@0x19 (<perl>)", Kind::Unknown) }
        );
    }
}
