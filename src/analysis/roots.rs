//! Notices stacks that do not reach their root.

use crate::model::{Direction, FunctionId, Kind, Profile, Shape, StackId};

/// Below this share, broken stacks do not change the picture.
const NOTABLE_PERCENT: i128 = 10;

/// Advice, if much of the cost is in stacks that start at code with no name, or at a function that other stacks
/// show to have callers.
pub fn broken_stacks(profile: &Profile) -> Option<String> {
    let stacks = &profile.stacks;
    let symbols = &profile.symbols;
    let file_says = profile.truncated_stacks.is_some();
    if profile.shape != Shape::Exact || file_says {
        return None;
    }
    let function = |stack| symbols.function_of(stacks.frame(stack));
    let mut roots = vec![Default::default(); stacks.count()];
    let mut is_called = vec![false; symbols.function_count()];
    let mut recurses = is_called.clone();
    for stack in stacks.ids() {
        let parent = stacks.parent(stack);
        roots[stack.index()] = if parent == StackId::ROOT { function(stack) } else { roots[parent.index()] };
        recurses[function(stack).index()] |= parent != StackId::ROOT && function(parent) == function(stack);
        // A root that calls itself is still a root.
        is_called[function(stack).index()] |= roots[stack.index()] != function(stack);
    }
    let mut by_root = vec![0i128; symbols.function_count()];
    for (&stack, &value) in
        profile.samples.stacks().iter().zip(profile.samples.values(profile.default_metric))
    {
        if stack != StackId::ROOT && symbols.kind(roots[stack.index()]) != Kind::Pruned {
            by_root[roots[stack.index()].index()] += i128::from(value.unsigned_abs());
        }
    }
    let whole = by_root.iter().sum::<i128>();
    let heaviest = by_root.iter().copied().max()?;
    // Where most stacks start is the common root, whatever else is true of it, unless recursion was cut there.
    let is_common = |root: FunctionId| {
        by_root[root.index()] * 2 >= whole && !(recurses[root.index()] && symbols.kind(root) == Kind::Real)
    };
    // Heap profilers need no frame pointers, and their nameless root is the dynamic loader.
    let names_tell = profile.default_direction == Direction::TopDown
        && symbols.functions().any(|any| symbols.kind(any) == Kind::Real);
    let is_nameless = |root| names_tell && symbols.kind(root) == Kind::Unknown;
    let suspects = symbols
        .functions()
        .filter(|&root| !is_common(root) && (is_called[root.index()] || is_nameless(root)));
    let broken: i128 = suspects.map(|root| by_root[root.index()]).sum();
    // Not every broken stack can be told from a whole one, so the share that is found here is no measure of them.
    (heaviest < whole && broken * 100 >= whole * NOTABLE_PERCENT).then(|| {
        let advice = profile.deeper_stacks.unwrap_or("Record deeper stacks, if the profiler limits their depth.");
        format!("Some stacks seem not to reach their root, so their callers' totals are too low; self costs are not affected. {advice}")
    })
}
