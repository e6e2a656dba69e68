//! Makes room in a profile that has grown for a long time. No cost is lost, only detail.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::copier::Copier;
use super::copy_snapshot;
use crate::model::WarningKind::LeftOut;
use crate::model::{Builder, FrameInfo, Kind, LabelsId, Profile, Result, StackId, Warning};

/// Old samples are added up in so many steps of time, and with or without their labels: the first that fits.
const COARSENESS: [(i64, bool); 5] = [(256, true), (32, true), (4, true), (1, true), (1, false)];

type Thinned = (Builder, Option<Warning>);

/// Leaves about `room` stacks and twice as many samples of the first `old` samples, and all the later ones.
pub fn of_samples(profile: &Profile, old: usize, room: usize) -> Result<Thinned> {
    let samples = &profile.samples;
    let kept = heaviest(profile, old, room);
    let (start, end) =
        (0..old).filter_map(|row| samples.time(row)).minmax().into_option().unwrap_or_default();
    // What tells the old samples apart: the nearest stack that is kept, whether it is their own, labels and time.
    let group = |row: usize, (steps, has_labels): (i64, bool)| {
        let stack = samples.stacks()[row];
        let step = end.saturating_sub(start) / steps + 1;
        let time = samples.time(row).map(|time| time - (time - start) % step);
        (
            kept[stack.index()],
            kept[stack.index()] == stack,
            if has_labels { samples.labels(row) } else { LabelsId::NONE },
            time,
        )
    };
    let fits = |&coarseness: &_| {
        let mut groups = HashSet::default();
        (0..old).all(|row| !groups.insert(group(row, coarseness)) || groups.len() <= 2 * room)
    };
    let coarseness = COARSENESS.into_iter().find(fits).unwrap_or(COARSENESS[COARSENESS.len() - 1]);

    let mut builder = Builder::default();
    let mut copier = Copier::new(profile, &mut builder)?;
    let mut groups = HashMap::default();
    for row in 0..old {
        let sample =
            *groups.entry(group(row, coarseness)).or_insert_with_key(|&(stack, is_own, labels, time)| {
                let mut stack = copier.stack(stack, &mut builder);
                if !is_own {
                    let pruned = builder.frame(FrameInfo::PRUNED);
                    stack = builder.push(stack, pruned);
                }
                let labels = copier.labels(labels, &mut builder);
                builder.sample(stack, labels, time)
            });
        copier.costs(row, sample, &mut builder);
    }
    (old..samples.count()).for_each(|row| copier.sample(row, samples.time(row), &mut builder));
    let labels = if coarseness.1 { "" } else { ", they have lost their labels" };
    let message = format!(
        "old samples were thinned to stay within memory: their times are coarse{labels}, and their rarest stacks end in \
         `{}`. The total is exact",
        FrameInfo::PRUNED.name
    );
    Ok((builder, Some(Warning::new(None, LeftOut(message.into())))))
}

/// For each stack, the nearest of itself and its callers that is among the `count` heaviest in the first `old` samples.
fn heaviest(profile: &Profile, old: usize, count: usize) -> Vec<StackId> {
    let Profile { stacks, samples, symbols, .. } = profile;
    let mut weights = vec![0; stacks.count()];
    for row in 0..old {
        weights[samples.stacks()[row].index()] += samples.value(profile.default_metric, row).abs();
    }
    stacks.accumulate(&mut weights);
    // A caller weighs no less than its callee and comes before it, so it is kept whenever that is.
    let rank = |&stack: &StackId| (Reverse(weights[stack.index()]), stack);
    let lightest = stacks.ids().k_smallest_relaxed_by_key(count, rank).next_back().map(|stack| rank(&stack));
    let mut nearest = vec![StackId::ROOT; stacks.count()];
    for stack in stacks.ids() {
        let is_kept = Some(rank(&stack)) <= lightest
            && symbols.kind(symbols.function_of(stacks.frame(stack))) != Kind::Pruned;
        nearest[stack.index()] = if is_kept { stack } else { nearest[stacks.parent(stack).index()] };
    }
    nearest
}

/// Leaves out every other snapshot of the older two thirds, but never the first or the largest.
pub fn of_snapshots(profile: &Profile) -> Result<Thinned> {
    let snapshots = profile.timeline.as_ref().map_or(&[][..], |timeline| &timeline.snapshots);
    let mut builder = Builder::default();
    let mut copier = Copier::new(profile, &mut builder)?;
    let largest = snapshots.iter().position_max_by_key(|snapshot| snapshot.size());
    for (at, snapshot) in snapshots.iter().enumerate() {
        if at % 2 == 0 || Some(at) == largest || at >= snapshots.len() * 2 / 3 {
            let rows = snapshot.samples.clone().unwrap_or_default();
            copy_snapshot(&mut copier, snapshot.clone(), rows, &mut builder);
        }
    }
    let message = "old snapshots were thinned to stay within memory; those that remain are exact";
    Ok((builder, Some(Warning::new(None, LeftOut(message.into())))))
}
