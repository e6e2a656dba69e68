//! Folded stacks: `outer;inner COUNT`, and `outer;inner OLD NEW` in a comparison, as difffolded.pl writes them.

use std::io::{self, Write};

use foldhash::HashMap;

use super::stacks::without_negatives;
use super::{Document, ExportWarning, Job};
use crate::analysis::StackCosts;
use crate::model::{FunctionId, StackId};
use crate::work::Cancelled;

pub struct Folded {
    stacks: StackCosts,
    listed: Vec<StackId>,
    /// The names that cannot be written as they are.
    respelled: HashMap<FunctionId, String>,
}

pub fn prepare(job: &mut Job) -> Result<Folded, Cancelled> {
    let stacks = without_negatives(job)?;
    job.warn_if(stacks.costs.is_comparison(), ExportWarning::TwoCounts);
    let mut listed = stacks.with_cost();
    let respelled = respell(job, &stacks, &listed);
    if listed.first() != Some(&StackId::ROOT) && is_ambiguous(&stacks, &listed) {
        listed.insert(0, StackId::ROOT);
    }
    Ok(Folded { stacks, listed, respelled })
}

/// The format has no escapes: `;` separates frames, and a line that starts with `#` is a comment.
fn respell(job: &mut Job, stacks: &StackCosts, listed: &[StackId]) -> HashMap<FunctionId, String> {
    let symbols = stacks.costs.symbols();
    let mut respelled = HashMap::default();
    let mut seen = vec![false; symbols.function_count()];
    let mut separators = 0;
    let mut comments = 0;
    for stack in stacks.stacks().leading_to(listed.iter().copied()) {
        let function = stacks.function(stack);
        let name = symbols.name(function);
        if !std::mem::replace(&mut seen[function.index()], true) && name.contains(';') {
            respelled.insert(function, name.replace(';', ":"));
            separators += 1;
        }
        if stacks.stacks().parent(stack) == StackId::ROOT && name.starts_with('#') {
            respelled.entry(function).or_insert_with(|| name.to_owned()).insert(0, '_');
            comments += 1;
        }
    }
    job.warn_if(separators > 0, ExportWarning::Separators(separators));
    job.warn_if(comments > 0, ExportWarning::Comments(comments));
    respelled
}

/// Whether a reader could not tell one count from two, as in `step 2 12`. A line for the empty stack settles it.
fn is_ambiguous(stacks: &StackCosts, listed: &[StackId]) -> bool {
    let ends_in_number = |&stack: &StackId| {
        let name = stacks.costs.symbols().frame(stacks.stacks().frame(stack)).name;
        name.rsplit_once(' ').is_some_and(|(_, word)| word.starts_with(|first: char| first.is_ascii_digit()))
    };
    if stacks.costs.is_comparison() { listed.len() < 2 } else { listed.iter().all(ends_in_number) }
}

impl Document for Folded {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let symbols = self.stacks.costs.symbols();
        let mut line = Vec::new();
        for &stack in &self.listed {
            line.clear();
            for function in self.stacks.functions(stack) {
                let name = self.respelled.get(&function).map_or(symbols.name(function), String::as_str);
                line.extend(name.as_bytes());
                line.push(b';');
            }
            line.pop();
            for self_cost in self.stacks.self_cost.iter().rev() {
                write!(line, " {}", self_cost[stack.index()])?;
            }
            line.push(b'\n');
            out.write_all(&line)?;
        }
        Ok(())
    }
}
