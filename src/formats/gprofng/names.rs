//! Function names as gprofng prints them.

use crate::model::{FrameInfo, Kind};

/// Whether the first row of a table stands for the whole profile. Its name looks like a tag, and so may be gone.
pub fn is_total(name: &str) -> bool {
    ["<Total>", "<Total> [<Total>]", "", "[]"]
        .iter()
        .any(|total| total.eq_ignore_ascii_case(name.trim_ascii()))
}

/// Reads `name`, `name [<module>]` and `<static>@0x271c1 (<module>)`.
pub fn frame_info(label: &str) -> FrameInfo<'_> {
    let label = label.trim_ascii();
    let suffixed = label.strip_suffix(">]").and_then(|rest| rest.rsplit_once(" [<"));
    let (name, module) = suffixed.unwrap_or((label, ""));
    let remark =
        name.strip_suffix(" no functions found").and_then(|rest| rest.trim_ascii_end().strip_suffix(" --"));
    let name = remark.unwrap_or(name);
    if let Some(location) = name.strip_prefix("<static>@") {
        let inner = location.strip_suffix(">)").and_then(|rest| rest.split_once(" (<"));
        let module = inner.map_or(module, |(_, module)| module);
        return FrameInfo { module, ..FrameInfo::of_kind(name, Kind::Unknown) };
    }
    match name {
        "" => FrameInfo::LOST,
        "<Unknown>" | "<Truncated-stack>" => FrameInfo::of_kind(name, Kind::Unknown),
        _ => FrameInfo { module, ..FrameInfo::named(name) },
    }
}

#[test]
fn modules_and_remarks_are_not_part_of_the_name() {
    let named = FrameInfo { module: "a b.so", ..FrameInfo::named("f(int [3])") };
    assert_eq!(frame_info(" f(int [3]) [<a b.so>]"), named);
    let unknown = FrameInfo { module: "perl", ..FrameInfo::of_kind("<static>@0x19 (<perl>)", Kind::Unknown) };
    assert_eq!(frame_info("<static>@0x19 (<perl>) --  no functions found"), unknown);
}
