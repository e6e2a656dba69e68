//! The flags that say what is asked of a profile.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgMatches, Args};
use itertools::Itertools;

use super::origin;
use crate::analysis::{
    Grouping, LabelFilter, LabelKey, Library, Pattern, Request, Selection, TimeRange, Transform,
};
use crate::model::Direction;

#[derive(Debug, Args)]
#[command(next_help_heading = "Query (filters match function names, and apply in the order given)")]
pub struct QueryFlags {
    /// The metric: its name, or the start of it
    #[arg(long, global = true, value_name = "NAME")]
    metric: Option<String>,
    /// The snapshot of a heap profile, by the file's own number [default: the peak]
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    snapshot: Option<u64>,
    /// Whether a tree starts at callers or at callees [default: bottom-up for heap profiles, else top-down]
    #[arg(long, global = true)]
    direction: Option<Direction>,
    /// What a node is
    #[arg(long, global = true, value_name = "BY", default_value = "function")]
    group: Grouping,
    /// Keep the stacks that have a matching frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    focus: Vec<Pattern>,
    /// Drop the stacks that have a matching frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    ignore: Vec<Pattern>,
    /// Remove matching frames; their cost goes to the nearest caller that stays
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    hide: Vec<Pattern>,
    /// Remove all other frames
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse, hide_short_help = true)]
    show: Vec<Pattern>,
    /// Start each stack at its outermost matching frame, and drop the stacks without one
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse, hide_short_help = true)]
    show_from: Vec<Pattern>,
    /// Let a function that calls itself, directly or not, stand once in a stack
    #[arg(long, global = true, hide_short_help = true)]
    collapse_recursion: bool,
    /// Make each matching module one frame
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse, hide_short_help = true)]
    collapse_module: Vec<Pattern>,
    /// Hide standard-library, runtime and allocator frames
    #[arg(long, global = true)]
    pub my_code: bool,
    /// Show the allocator's frames in heaptrack and DHAT profiles
    #[arg(long, global = true, hide_short_help = true)]
    allocators: bool,
    /// Show inlined functions as frames [default, but not for a perf.data with frame pointers]
    #[arg(long, global = true, overrides_with = "no_inline", hide_short_help = true)]
    inline: bool,
    /// Count inlined functions as the functions that hold them, as `perf report` does
    #[arg(long, global = true, hide_short_help = true)]
    no_inline: bool,
    /// Only these threads
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse)]
    thread: Vec<Pattern>,
    /// Give each thread a root
    #[arg(long, global = true, hide_short_help = true)]
    split_threads: bool,
    /// Only the samples with such a label, or with KEY=(none) those without; `info` lists the labels
    #[arg(long, global = true, value_name = "KEY=RE", value_parser = LabelFilter::parse)]
    label: Vec<LabelFilter>,
    /// Give each value of this label a root
    #[arg(long, global = true, value_name = "KEY", hide_short_help = true)]
    split_by: Vec<String>,
    /// Only this range, in seconds from the start; -10.. is the last ten
    #[arg(long, global = true, allow_hyphen_values = true, value_name = "FROM..TO", value_parser = TimeRange::parse)]
    time: Option<TimeRange>,
    /// Only the stacks through this node of the tree; repeat it to give the path, if the name is in several places
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    zoom: Vec<String>,
    /// Compare with this profile, or folder of repeated runs; with --merge, with the sum of all that are given
    #[arg(long, global = true, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// Compare with this snapshot
    #[arg(long, global = true, value_name = "N", hide_short_help = true)]
    base_snapshot: Option<u64>,
    /// Compare with the samples that have this label, in place of --label's
    #[arg(long, global = true, value_name = "KEY=RE", value_parser = LabelFilter::parse, hide_short_help = true)]
    base_label: Vec<LabelFilter>,
    /// Compare with these threads
    #[arg(long, global = true, value_name = "RE", value_parser = Pattern::parse, hide_short_help = true)]
    base_thread: Vec<Pattern>,
    /// Compare with this range
    #[arg(long, global = true, value_name = "FROM..TO", value_parser = TimeRange::parse, hide_short_help = true)]
    base_time: Option<TimeRange>,
    /// Scale the baseline to the same total
    #[arg(long, global = true, hide_short_help = true)]
    normalize: bool,
}

impl QueryFlags {
    /// `matches` gives the order of the filters, which the fields have lost.
    pub fn request(
        &self,
        matches: &ArgMatches,
        library: &Arc<Library>,
        merge: bool,
    ) -> Result<Request, String> {
        let with = |patterns: &[Pattern], make: fn(_) -> _| patterns.iter().cloned().map(make).collect_vec();
        let given = [
            with(&self.focus, Transform::Focus),
            with(&self.ignore, Transform::Ignore),
            with(&self.hide, Transform::Hide),
            with(&self.show, Transform::Show),
            with(&self.show_from, Transform::ShowFrom),
            with(&self.collapse_module, Transform::CollapseModule),
            Vec::from_iter(self.collapse_recursion.then_some(Transform::CollapseRecursion)),
            Vec::from_iter(self.my_code.then(|| Transform::MyCode(Arc::clone(library)))),
        ];
        let mut transforms = Vec::new();
        for of_one_flag in given.into_iter().filter(|transforms| !transforms.is_empty()) {
            let positions = matches.indices_of(&of_one_flag[0].flag().replace('-', "_"));
            transforms.extend(positions.into_iter().flatten().zip(of_one_flag));
        }
        transforms.sort_by_key(|&(position, _)| position);
        let position = |flag| matches.indices_of(flag).into_iter().flatten();
        let named = position("split_by").zip(self.split_by.iter().cloned().map(LabelKey::Named));
        let split =
            named.chain(position("split_threads").zip(self.split_threads.then_some(LabelKey::Thread)));
        Ok(Request {
            metric: self.metric.clone(),
            snapshot: self.snapshot,
            selection: selection(&self.thread, &self.label, self.time)?,
            base_selection: selection(&self.base_thread, &self.base_label, self.base_time)?,
            transforms: transforms.into_iter().map(|(_, transform)| transform).collect(),
            grouping: self.group,
            allocators: self.allocators,
            merges_inlined: (self.inline || self.no_inline).then_some(self.no_inline),
            split: split.sorted_by_key(|&(position, _)| position).map(|(_, key)| key).collect(),
            direction: self.direction,
            zoom: self.zoom.clone(),
            base: self.base.iter().cloned().map(origin).tail(if merge { usize::MAX } else { 1 }).collect(),
            base_snapshot: self.base_snapshot,
            normalize: self.normalize,
            library: Arc::clone(library),
        })
    }
}

/// A sample must have each key, with any of the values that are given for it.
fn selection(
    threads: &[Pattern],
    labels: &[LabelFilter],
    time: Option<TimeRange>,
) -> Result<Selection, String> {
    let threads = threads.iter().map(|values| (&LabelKey::Thread, values));
    let given = threads.chain(labels.iter().map(|filter| (&filter.key, &filter.values))).collect_vec();
    let mut selection = Selection { time, ..Selection::default() };
    for &(key, _) in &given {
        let values = given.iter().filter(|&&(other, _)| other == key).map(|&(_, values)| values.clone());
        selection.choose(key.clone(), Some(Pattern::any_of(&values.collect_vec())?));
    }
    Ok(selection)
}
