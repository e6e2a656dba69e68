//! Several files as one profile.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;

use super::{LoadError, Source, join, read_one};
use crate::model::{Merger, Profile};
use crate::work::Progress;

/// At most this many files are in memory beside the sum.
const MAX_READERS: usize = 8;

/// Adds the files together. They are read ahead on threads of their own, but added in order, so that the sum is
/// always the same.
pub fn read_all(source: &Source, progress: &Arc<Progress>) -> Result<Profile, LoadError> {
    add_all(Merger::default(), source, progress)
}

/// The same with a merger of the caller's choice.
pub fn add_all(mut merger: Merger, source: &Source, progress: &Arc<Progress>) -> Result<Profile, LoadError> {
    let readers = thread::available_parallelism().map_or(1, usize::from).min(MAX_READERS);
    thread::scope(|scope| {
        let start = |origin| scope.spawn(move || read_one(origin, &source.options, progress));
        let mut starting = source.origins.iter().map(|origin| (origin.name(), start(origin)));
        let mut reading: VecDeque<_> = starting.by_ref().take(readers).collect();
        while let Some((file, reader)) = reading.pop_front() {
            merger.add(&join(reader)?, &file).map_err(|cause| LoadError { file, cause })?;
            reading.extend(starting.next());
        }
        merger.finish().map_err(|cause| LoadError { file: source.name(), cause })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{call_graph, flat_table, heap, profile, profile_with, timed};
    use crate::formats::testing::{open, stacks, warnings};
    use crate::model::{Bound, Error, FunctionId, Mean, MetricId, Origin, Shape, StackId, Unit};

    fn merge_files(files: &[(&'static str, &'static str)]) -> Result<Profile, String> {
        let origins = files.iter().map(|(name, text)| Origin::Embedded(name, text.as_bytes())).collect();
        read_all(&Source { origins, ..Source::default() }, &Arc::default()).map_err(|error| error.to_string())
    }

    fn merge(profiles: &[Arc<Profile>]) -> Result<Profile, Error> {
        let mut merger = Merger::default();
        profiles.iter().zip(["a", "b", "c"]).try_for_each(|(profile, name)| merger.add(profile, name))?;
        merger.finish()
    }

    #[test]
    fn files_add_up_in_the_room_of_one() {
        let sum = merge_files(&[("one", "m;a 1\nm;b 2\n"); 40]).unwrap();
        assert_eq!(stacks(&sum, "samples"), ["m;a 40", "m;b 80"]);
        assert_eq!((sum.stacks.count(), sum.samples.count(), sum.format), (4, 2, "folded"));
    }

    #[test]
    fn the_largest_group_of_each_dump_is_no_fact_of_their_sum() {
        let dump = "TID 7:\n#0  0x01 read\n";
        let has_group =
            |profile: &Profile| profile.facts.iter().any(|(_, text)| text.starts_with("1 of 1 thread"));
        assert!(has_group(&open(dump)));
        assert!(!has_group(&merge_files(&[("dump", dump); 2]).unwrap()));
    }

    #[test]
    fn fractions_add_to_whole_counts() {
        let sum = merge_files(&[("a", "m;a 2\n"), ("b", "m;a 0.3\n"), ("c", "m;a 1\n"), ("d", "m;a 0.3\n")]);
        assert_eq!(stacks(&sum.unwrap(), "samples"), ["m;a 4"]);
    }

    #[test]
    fn warnings_and_errors_name_their_file() {
        let sum = merge_files(&[("good", "m;a 1\n"), ("torn", "m;a 1\nm;b\nm;c 1\n")]).unwrap();
        assert!(warnings(&sum).starts_with("torn: line 2: skipped"));
        let refusal = merge_files(&[("good", "m;a 1\n"), ("first", ""), ("second", "")]).unwrap_err();
        assert!(refusal.starts_with("first: it is empty"));
        assert!(merge_files(&[("big", "m;a 9223372036854775807\n"); 2]).unwrap_err().contains("overflows"));
    }

    #[test]
    fn metrics_match_by_name_and_unit() {
        let with = |unit| {
            profile_with(&["m 1"], |builder| {
                let metric = builder.metric("size", unit);
                builder.cost(StackId::at(1), metric, 5);
            })
        };
        let sum = merge(&[with(Unit::Bytes), with(Unit::Count), with(Unit::Bytes)]).unwrap();
        let sums = ["cost", "size", "size (count)"].map(|metric| stacks(&sum, metric));
        assert_eq!(sums, [["m 3"], ["m 10"], ["m 5"]]);
        assert!(warnings(&sum).starts_with("`size` is in only 2 of the 3 files"));
    }

    #[test]
    fn other_units_and_other_shapes_are_refused() {
        let refusal = |other| merge(&[profile(&["m 1"]), other]).unwrap_err().message();
        assert!(refusal(heap(&[(1, &["m 1"])], None)).starts_with("the units differ"));
        let message = refusal(call_graph());
        assert!(message.starts_with("it holds a call graph and the files before it whole stacks"));
    }

    #[test]
    fn threads_match_by_name() {
        let sum = merge(&[timed(&[("ui", 0, "m 1"), ("io", 1, "m 2")]), timed(&[("io", 7, "m 4")])]).unwrap();
        let thread = |row| sum.labels.value(sum.samples.labels(row), "thread").unwrap();
        let rows =
            (0..sum.samples.count()).map(|row| (thread(row), sum.samples.value(sum.default_metric, row)));
        assert_eq!(rows.collect::<Vec<_>>(), [("ui", 1), ("io", 6)]);
    }

    #[test]
    fn a_heap_profile_adds_its_default_snapshot_and_says_so() {
        let peaked = heap(&[(1, &["early 1"]), (5, &["m 5"])], Some(10));
        let sum = merge(&[peaked, heap(&[(2, &["m 2"])], None), heap(&[(9, &[])], None)]).unwrap();
        assert_eq!(stacks(&sum, "heap"), [" 9", "m 7"]);
        let chosen = "snapshot 10 of a; snapshot 0 of b; snapshot 0 of c, which has no tree";
        assert!(warnings(&sum).ends_with(chosen));
    }

    #[test]
    fn calls_and_stated_totals_add_up() {
        let sum = merge(&[call_graph(), call_graph()]).unwrap();
        let [main, left] = [0, 1].map(FunctionId::at);
        let call = sum.graph.call(main, left).unwrap();
        assert_eq!((sum.shape, call.count, call.cost(sum.default_metric)), (Shape::Estimated, Some(2), 64));
        assert_eq!(sum.metrics[0].stated_totals[&main], 92);
    }

    #[test]
    fn an_upper_and_a_lower_bound_add_up_to_neither() {
        let main = FunctionId::at(0);
        let bounded = |bound| {
            profile_with(&["main 1"], |builder| {
                builder.set_shape(Shape::Flat);
                builder.state_total(main, MetricId::at(0), 1);
                builder.bound_total(main, bound);
            })
        };
        let sum = |bounds: [Bound; 2]| merge(&bounds.map(bounded)).unwrap().bounded_totals[&main];
        assert_eq!(sum([Bound::Upper, Bound::Upper]), Bound::Upper);
        assert_eq!(sum([Bound::Upper, Bound::Lower]), Bound::Neither);
    }

    #[test]
    fn a_total_that_one_table_lacks_is_unknown() {
        let without_totals = profile_with(&["f 1"], |builder| builder.set_shape(Shape::Flat));
        let sum = merge(&[flat_table(&[("f", 1, 5), ("main", 0, 5)]), without_totals]).unwrap();
        assert!(sum.metrics[0].stated_totals.is_empty());
    }

    #[test]
    fn guesses_means_and_marks_follow_their_stacks_and_metrics() {
        let marked = profile_with(&["m;guessed 1"], |builder| {
            let cold = builder.metric("cold", Unit::Count);
            builder.set_mark("cold", cold);
            let divisor = MetricId::at(0);
            builder.mean(Mean { name: "share", dividend: cold, divisor, factor: 1.0, unit: None });
            builder.infer(StackId::at(2));
        });
        let first = profile_with(&["other 1"], |builder| _ = builder.metric("first", Unit::Count));
        let sum = merge(&[first, Arc::clone(&marked), marked]).unwrap();
        assert_eq!((sum.mark, &sum.inferred[..]), (Some(("cold", MetricId::at(2))), &[StackId::at(3)][..]));
        assert_eq!(sum.means.iter().map(|mean| mean.dividend).collect::<Vec<_>>(), [MetricId::at(2)]);
    }
}
