//! Costs by source line.

use super::{Cost, FunctionTable, Grouping, Query, function_costs};
use crate::model::{FrameInfo, Kind, Profile, Shape};
use crate::work::{Cancelled, Progress};

/// The cost of one line of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineCost {
    pub file: String,
    pub line: u32,
    pub cost: Cost,
}

/// The lines of the function with this name that have a cost, in order of file and line.
pub fn line_costs(
    profile: &Profile,
    query: &Query,
    name: &str,
    progress: &Progress,
) -> Result<Vec<LineCost>, Cancelled> {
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
        (symbols.name(owner) == name).then(|| LineCost { file: file.to_owned(), line, cost: row.cost.new })
    });
    let mut lines: Vec<LineCost> = lines.collect();
    lines.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(lines)
}
