//! Costs by source line.

use super::{Cost, FunctionTable, Grouping, Query, function_costs};
use crate::model::{FrameInfo, Kind, Profile, Shape};
use crate::text::stable::stable_name;
use crate::work::{Cancelled, Progress};

/// The cost of one line of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineCost {
    pub file: String,
    pub line: u32,
    pub cost: Cost,
}

/// The lines of a function that have a cost, in order of file and line.
pub fn line_costs(
    profile: &Profile,
    query: &Query,
    function: FrameInfo,
    progress: &Progress,
) -> Result<Vec<LineCost>, Cancelled> {
    // A comparison shows a function under a name without the parts that change between builds.
    let is_wanted = |owner: FrameInfo| {
        let is_named_so = owner.name == function.name
            || query.baseline.is_some() && stable_name(owner.name) == function.name;
        is_named_so && owner.module == function.module && owner.file == function.file
    };
    let mut query = Query { grouping: Grouping::Line, baseline: None, split_threads: false, ..query.clone() };
    if profile.shape != Shape::Exact {
        // Without stacks, a filter cannot say which part of a line's cost it keeps.
        query.transforms.clear();
    }
    let costs = function_costs(profile, &query, progress)?;
    let symbols = costs.symbols();
    let lines = FunctionTable::new(&costs).rows.into_iter().filter_map(|row| {
        let owner = costs.subject(row.function).filter(|_| symbols.kind(row.function) == Kind::Line)?;
        let FrameInfo { file, line, .. } = symbols.frame(symbols.first_frame(row.function));
        is_wanted(symbols.function_info(owner)).then(|| LineCost {
            file: file.to_owned(),
            line,
            cost: row.cost.new,
        })
    });
    let mut lines: Vec<LineCost> = lines.collect();
    lines.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(lines)
}
