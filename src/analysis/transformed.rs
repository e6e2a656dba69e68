//! Step one of a query: what the stacks look like, whichever samples are counted.

use std::sync::Arc;

use foldhash::HashMap;

use super::aggregate::Detail;
use super::arena::Arena;
use super::inlined::Inlined;
use super::library::is_allocator;
use super::{Grouping, LabelKey, Query, Transform, estimate};
use crate::model::{
    FileRole, FrameId, FrameInfo, FunctionId, Kind, Labels, LabelsId, MetricId, Profile, Samples, Shape,
    StackId, StacksBuilder, Symbols,
};
use crate::text::package::package;
use crate::text::shorten::file_name;
use crate::text::stable::{UNKNOWN, stable_name};
use crate::work::{Cancelled, Progress};

/// The part of a query that [`Transformed`] depends on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    transforms: Vec<Transform>,
    grouping: Grouping,
    allocators: bool,
    inlined: Inlined,
    split: Vec<LabelKey>,
    /// Names lose what differs between builds.
    pub stable_names: bool,
    /// The frames of one function are not merged.
    keeps_frames: bool,
    /// Expands a call graph into stacks, in proportion to this metric.
    pub estimate: Option<MetricId>,
}

impl Plan {
    pub fn new(query: &Query, estimate: Option<MetricId>, detail: Detail) -> Plan {
        let Query { grouping, allocators, .. } = *query;
        let transforms = query.transforms.clone();
        let stable_names = query.baseline.as_ref().is_some_and(|baseline| !baseline.is_same_file());
        let keeps_frames = matches!(detail, Detail::Functions | Detail::Frames | Detail::Code);
        let inlined = Inlined::of(query, detail);
        Plan {
            transforms,
            grouping,
            allocators,
            inlined,
            split: query.split.clone(),
            stable_names,
            keeps_frames,
            estimate,
        }
    }
}

/// A profile's stacks after the transforms and the grouping. Siblings have different functions,
/// unless the plan keeps frames.
#[derive(Debug, Default)]
pub struct Transformed {
    pub plan: Plan,
    pub arena: Arena,
    pub samples: Arc<Samples>,
    /// See [`Transformed::leaf`]. It is empty while each sample has the stack that it came with.
    leaves: Vec<Option<StackId>>,
    /// Functions that now go by another name, with the function that each became.
    pub renamed: HashMap<FunctionId, FunctionId>,
    /// The function that each line is in, when grouped by line.
    pub owners: HashMap<FunctionId, FunctionId>,
    /// The transforms whose pattern matched nothing.
    pub unmatched: Vec<usize>,
}

impl Transformed {
    pub fn new(profile: &Profile, plan: Plan, progress: &Progress) -> Result<Transformed, Cancelled> {
        let estimated = plan.estimate.map(|metric| estimate::stacks(profile, metric, progress));
        let (stacks, samples) = match estimated.transpose()? {
            Some((stacks, samples)) => (Arc::new(stacks), Arc::new(samples)),
            None => (Arc::clone(&profile.stacks), Arc::clone(&profile.samples)),
        };
        let mut arena = Arena::new(Arc::clone(&profile.symbols), stacks);
        if !profile.inferred.is_empty() && plan.estimate.is_none() {
            let mut inferred = vec![false; arena.stacks.count()];
            profile.inferred.iter().for_each(|stack| inferred[stack.index()] = true);
            arena.inferred = Arc::new(inferred);
        }
        let mut transformed = Self { plan: plan.clone(), arena, samples, ..Self::default() };
        if profile.has_allocator_frames && !plan.allocators {
            transformed.strip_allocators();
        }
        if profile.shape == Shape::Exact {
            transformed.merge_inlined(plan.inlined);
        }
        for (position, transform) in plan.transforms.iter().enumerate() {
            progress.check()?;
            if !transformed.apply(transform) {
                transformed.unmatched.push(position);
            }
        }
        progress.check()?;
        // The filters come first, so that they see the names that the file has.
        if plan.stable_names {
            transformed.stabilise_names();
        }
        transformed.group(plan.grouping);
        if !plan.split.is_empty() {
            transformed.split(&profile.labels, progress)?;
        }
        Ok(transformed)
    }

    /// A sample's stack, unless a filter dropped it.
    #[inline]
    pub fn leaf(&self, sample: usize) -> Option<StackId> {
        self.leaves.get(sample).copied().unwrap_or_else(|| Some(self.samples.stacks()[sample]))
    }

    /// Makes `leaves` ready to be changed.
    fn list_leaves(&mut self) {
        self.leaves.extend(self.samples.stacks()[self.leaves.len()..].iter().copied().map(Some));
    }

    /// Sends each sample to another stack, or drops it.
    pub fn redirect(&mut self, target: impl Fn(StackId) -> Option<StackId>) {
        self.list_leaves();
        self.leaves.iter_mut().for_each(|leaf| *leaf = leaf.and_then(&target));
    }

    /// [`Arena::rewrite`], with the samples following their stacks.
    pub fn rewrite(
        &mut self,
        step: impl FnMut(&mut StacksBuilder, StackId, FrameId) -> StackId,
    ) -> Vec<StackId> {
        let moved = self.arena.rewrite(step);
        self.redirect(|stack| Some(moved[stack.index()]));
        moved
    }

    /// Replaces each frame with its group. Consecutive `grouped` frames of one group become one frame.
    pub fn merge_runs(&mut self, groups: &[FrameId], grouped: impl Fn(FrameId) -> bool) {
        self.rewrite(|builder, parent, frame| {
            let group = groups[frame.index()];
            let continues =
                grouped(frame) && parent != StackId::ROOT && builder.stacks().frame(parent) == group;
            if continues { parent } else { builder.push(parent, group) }
        });
    }

    fn strip_allocators(&mut self) {
        let symbols = &self.arena.symbols;
        let hidden: Vec<_> = symbols.functions().map(|id| is_allocator(symbols.name(id))).collect();
        let callers = self.arena.nearest(|stack| !hidden[self.arena.function(stack).index()]);
        let caller = |stack: StackId| Some(callers[stack.index()]).filter(|&caller| caller != StackId::ROOT);
        self.redirect(|stack| caller(stack).or(Some(stack)));
    }

    /// Merges the functions whose names differ only in what changes from build to build.
    fn stabilise_names(&mut self) {
        let old = Arc::clone(&self.arena.symbols);
        let changed = |function| {
            let name = stable_name(old.name(function));
            (name != old.name(function) && old.kind(function) != Kind::Group).then_some((function, name))
        };
        for (function, name) in old.functions().filter_map(changed) {
            let info = old.function_info(function);
            let kind = if name == UNKNOWN { Kind::Unknown } else { info.kind };
            let symbols = Arc::make_mut(&mut self.arena.symbols);
            let frame = symbols.intern(FrameInfo { name: &name, kind, ..info });
            self.renamed.insert(function, symbols.function_of(frame));
        }
        if !self.renamed.is_empty() {
            let stable = self.arena.rename(|symbols, old, frame| {
                Some(symbols.intern_in(*self.renamed.get(&old.function_of(frame))?, old.frame(frame)))
            });
            self.rewrite(|builder, parent, frame| builder.push(parent, stable[frame.index()]));
        }
    }

    fn group(&mut self, grouping: Grouping) {
        if grouping != Grouping::Function {
            let groups =
                self.arena.rename(|symbols, old, frame| group_of(symbols, old.frame(frame), grouping));
            if grouping == Grouping::Line {
                let function = |frame| self.arena.symbols.function_of(frame);
                let owner = |(old, &new)| (function(new), function(FrameId::at(old)));
                self.owners = groups.iter().enumerate().map(owner).collect();
                self.rewrite(|builder, parent, frame| builder.push(parent, groups[frame.index()]));
            } else {
                self.merge_runs(&groups, |_| true);
            }
        }
        if !self.plan.keeps_frames && self.arena.symbols.frame_count() > self.arena.symbols.function_count() {
            self.merge_frames_of_a_function();
        }
    }

    fn merge_frames_of_a_function(&mut self) {
        let Arena { symbols, stacks, .. } = self.arena.clone();
        let first: Vec<_> = symbols.frames().map(|id| symbols.first_frame(symbols.function_of(id))).collect();
        let moved = self.rewrite(|builder, parent, frame| builder.push(parent, first[frame.index()]));
        // New nodes are numbered in the order of the first old node that moved to each.
        let mut sole_frames = vec![None];
        let place = |frame| symbols.without_address(frame);
        for old in stacks.ids() {
            let frame = Some(stacks.frame(old));
            match sole_frames.get_mut(moved[old.index()].index()) {
                Some(sole) if *sole != frame && sole.map(place) != frame.map(place) => *sole = None,
                Some(_) => {}
                None => sole_frames.push(frame),
            }
        }
        self.arena.sole_frames = Arc::new(sole_frames);
    }

    /// Puts each sample's stack below the roots that its labels give it.
    fn split(&mut self, labels: &Labels, progress: &Progress) -> Result<(), Cancelled> {
        self.list_leaves();
        let mut builder = StacksBuilder::default();
        let old = Arc::clone(&self.arena.stacks);
        let mut roots = HashMap::<LabelsId, StackId>::default();
        // By root and old stack.
        let mut copies = HashMap::<(StackId, StackId), StackId>::default();
        let symbols = Arc::make_mut(&mut self.arena.symbols);
        let mut path = Vec::new();
        for (sample, leaf) in self.leaves.iter_mut().enumerate() {
            progress.check()?;
            let (set, Some(mut stack)) = (self.samples.labels(sample), *leaf) else { continue };
            let root = *roots.entry(set).or_insert_with(|| {
                let names = self.plan.split.iter().map(|key| key.root(key.value(labels, set).as_deref()));
                let frames = names.map(|name| symbols.intern(FrameInfo::of_kind(&name, Kind::Group)));
                let root = frames.fold(StackId::ROOT, |parent, frame| builder.push(parent, frame));
                copies.insert((root, StackId::ROOT), root);
                root
            });
            while !copies.contains_key(&(root, stack)) {
                path.push(stack);
                stack = old.parent(stack);
            }
            let mut copy = copies[&(root, stack)];
            for stack in path.drain(..).rev() {
                copy = builder.push(copy, old.frame(stack));
                copies.insert((root, stack), copy);
            }
            *leaf = Some(copy);
        }
        let stacks = builder.finish();
        let mut originals = vec![StackId::ROOT; stacks.count()];
        copies.into_iter().for_each(|((_, original), copy)| originals[copy.index()] = original);
        self.arena.replace_with_copies(stacks, &originals);
        Ok(())
    }
}

/// The frame that stands for all of `info`'s line, file, module or package. `None` if it stays as it is.
pub fn group_of(symbols: &mut Symbols, info: FrameInfo, grouping: Grouping) -> Option<FrameId> {
    let or = |text: &str, absent: &str| if text.is_empty() { absent.to_owned() } else { text.to_owned() };
    let module = FrameInfo { module: info.module, ..FrameInfo::default() };
    let (name, kept) = match grouping {
        _ if info.kind == Kind::Pruned => return None,
        Grouping::Line if info.line > 0 => {
            let name = format!("{} ({}:{})", info.name, or(file_name(info.file), "line"), info.line);
            (name, FrameInfo { address: 0, inlined: false, file_role: FileRole::Unstated, ..info })
        }
        Grouping::Function | Grouping::Line => return None,
        Grouping::File => (or(info.file, "(unknown file)"), FrameInfo { file: info.file, ..module }),
        Grouping::Module => (or(info.module, "(unknown module)"), module),
        Grouping::Package => (package(info.name, info.module, info.file).into(), FrameInfo::default()),
    };
    let kind = if grouping == Grouping::Line { Kind::Line } else { Kind::Group };
    let frame = symbols.intern(FrameInfo { name: &name, kind, ..kept });
    Some(symbols.first_frame(symbols.function_of(frame)))
}
