//! The figures of recorded files are those of `go tool pprof`; see tests/fixtures/pprof/README.md.

use prost::encoding::{WireType, encode_key, encode_varint};

use super::tables::field;
use crate::formats::testing::{
    assert_threads_agree, error_of, fixture, fixture_path, frames, label_costs, open, stacks, total, warnings,
};
use crate::formats::{Options, read};
use crate::input::Input;
use crate::model::{Direction, Kind, Unit};

fn number(field: u64, value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    encode_key(field as u32, WireType::Varint, &mut bytes);
    encode_varint(value, &mut bytes);
    bytes
}

fn message(field: u64, parts: &[Vec<u8>]) -> Vec<u8> {
    let mut bytes = Vec::new();
    prost::encoding::bytes::encode(field as u32, &parts.concat(), &mut bytes);
    bytes
}

/// A sample whose numbers are not packed.
fn sample(locations: &[u64], value: i64) -> Vec<u8> {
    let ids = locations.iter().flat_map(|&id| number(1, id)).collect();
    message(field::SAMPLE, &[ids, number(2, value as u64)])
}

fn location(id: u64, functions: &[u64]) -> Vec<u8> {
    let lines = functions.iter().flat_map(|&function| message(4, &[number(1, function)])).collect();
    message(field::LOCATION, &[number(1, id), number(3, 0x4000 + id), lines])
}

/// A profile of `wall` in `unit`. The ids of each name's string, function and location are 3 and up.
fn profile(unit: &str, names: &[&str], rest: &[Vec<u8>]) -> Vec<u8> {
    let mut parts = rest.to_vec();
    parts.push(message(field::SAMPLE_TYPE, &[number(1, 1), number(2, 2)]));
    for id in (3..).take(names.len()) {
        parts.extend([location(id, &[id]), message(field::FUNCTION, &[number(1, id), number(2, id)])]);
    }
    let strings = ["", "wall", unit].into_iter().chain(names.iter().copied());
    parts.extend(strings.map(|text| message(field::STRING, &[text.into()])));
    parts.concat()
}

#[test]
fn a_cpu_profile_has_inline_chains_and_labels() {
    let profile = open(fixture("pprof/cpu.pb.gz"));
    let hash = "runtime.main;main.main;runtime/pprof.Do;main.main.func1;main.hash";
    assert_eq!(stacks(&profile, "cpu"), [format!("{hash} 20000000"), format!("{hash};main.mix 240000000")]);
    assert!(frames(&profile).all(|frame| frame.inlined == (frame.name == "main.mix") && frame.line > 0));
    assert_eq!(label_costs(&profile, "cpu", "worker"), [("1", 120_000_000), ("2", 140_000_000)]);
    assert_eq!((profile.default_direction, warnings(&profile)), (Direction::TopDown, String::new()));
}

#[test]
fn a_heap_profile_opens_bottom_up_on_its_default_type() {
    let profile = open(fixture("pprof/heap.pb.gz"));
    let metric = profile.metric(profile.default_metric);
    assert_eq!((&*metric.name, metric.unit, profile.metrics.len()), ("alloc_space", Unit::Bytes, 4));
    assert_eq!(total(&profile, "alloc_space"), 63_608);
    assert!(stacks(&profile, "alloc_space").contains(&"runtime.main;main.main;main.grow 62184".into()));
    assert_eq!((profile.default_direction, profile.labels.threads().count()), (Direction::BottomUp, 0));
}

#[test]
fn values_are_signed_and_converted() {
    for (unit, cost) in [("milliseconds", 5_000_000_000), ("MB", 5_242_880_000), ("locks", 5000)] {
        assert_eq!(total(&open(profile(unit, &["f"], &[sample(&[3], -5000)])), "wall"), -cost);
    }
    assert!(error_of(profile("seconds", &["f"], &[sample(&[3], 1 << 40)])).contains("overflows"));
}

#[test]
fn no_sample_is_lost_between_pieces_however_long_it_is() {
    let count = 100_000;
    let mut samples: Vec<_> = (1..=count).map(|value| sample(&[3, 3 + value as u64 % 2], value)).collect();
    samples.insert(50_000, sample(&[4; 400_000], 7));
    let bytes = profile("count", &["a", "b"], &samples);
    assert_eq!(total(&open(&bytes[..]), "wall"), count * (count + 1) / 2 + 7);
    assert_threads_agree(bytes);
}

#[test]
fn dropped_frames_take_their_callees_with_them() {
    let names = ["main", "malloc(size_t)", "brk", "mallinfo", "mall.*", "mallinfo"];
    let rest = [
        number(field::DROP_FRAMES, 7),
        number(field::KEEP_FRAMES, 8),
        location(20, &[5, 4, 3]),
        sample(&[5, 4, 3], 1),
        sample(&[5, 6, 3], 2),
        sample(&[5, 20, 3], 4),
        sample(&[5, 4], 8),
    ];
    let expected = ["main 1", "main;main 4", "main;mallinfo;brk 2", "malloc(size_t);brk 8"];
    assert_eq!(stacks(&open(profile("count", &names, &rest)), "wall"), expected);
}

#[test]
fn labels_are_ordered_by_key() {
    let labels = [message(3, &[number(1, 4), number(3, 7)]), message(3, &[number(1, 3), number(2, 4)])];
    let labelled = message(field::SAMPLE, &[number(2, 1), labels.concat()]);
    let labels = open(profile("count", &["a", "b"], &[labelled])).labels;
    assert_eq!(Vec::from_iter(labels.threads()), ["a=b b=7"]);
    assert_eq!(["a", "b"].map(|key| labels.unit(key)), [None, Some("")]);
}

#[test]
fn addresses_stand_for_missing_names() {
    let profile = open(profile("count", &[], &[location(9, &[]), sample(&[9], 1)]));
    assert_eq!(stacks(&profile, "wall"), ["0x4009 1"]);
    assert!(profile.symbols.functions().all(|function| profile.symbols.kind(function) == Kind::Unknown));
    assert!(warnings(&profile).contains("--binary PATH"));
}

/// objdump has `imul` of `mix`, in `checksum`, at 309.
#[test]
fn a_binary_names_the_addresses_of_its_mapping() {
    let mapping =
        [(1, 1), (2, 0x7000), (3, 0x8000), (5, 3), (6, 4)].map(|(field, value)| number(field, value));
    let location = message(field::LOCATION, &[number(1, 9), number(2, 1), number(3, 0x7309)]);
    let strings = ["/srv/till", "481272faee18419c3747adfb703d955e3ade693f"];
    let bytes = profile("count", &strings, &[message(field::MAPPING, &mapping), location, sample(&[9], 5)]);
    let with = |binary: &str| {
        let options = Options { binaries: vec![fixture_path(binary)], ..Options::default() };
        read(Input::of(bytes.clone()), &options).unwrap()
    };
    let named = with("binaries/x86/till");
    assert_eq!((stacks(&named, "wall"), warnings(&named)), (vec!["checksum;mix 5".into()], String::new()));
    assert!(warnings(&with("binaries/arm/till")).contains("was rebuilt"));
}

#[test]
fn damage_is_named() {
    let short = message(field::SAMPLE, &[number(1, 3)]);
    let damaged = open(profile("count", &["f"], &[short, sample(&[3, 99], 2)]));
    assert_eq!(stacks(&damaged, "wall"), ["[unknown];f 2"]);
    assert_eq!(damaged.warnings.len(), 2);

    let endless = message(field::SAMPLE, &[message(1, &[vec![0x80; 10], vec![1]]), number(2, 9)]);
    let skipped = open(profile("count", &["f"], &[sample(&[3], 1), endless, sample(&[3], 2)]));
    assert_eq!((stacks(&skipped, "wall"), skipped.warnings.len()), (vec!["f 3".into()], 1));

    let whole = profile("count", &["f", "last"], &[sample(&[3], 2)]);
    assert!(warnings(&open(&whole[..whole.len() - 1])).contains("cut off"));
    assert!(error_of(&whole[..whole.len() - 12]).contains("cut off"));
}

#[test]
fn a_small_file_cannot_expand_without_bound() {
    let rest = [location(9, &[3; 3000]), sample(&[9; 3000], 1)];
    assert!(error_of(profile("count", &["f"], &rest)).contains("limit"));
}

#[test]
fn shares_of_a_difference_are_of_its_absolute_values() {
    let label = message(3, &[number(1, 4), number(2, 5)]);
    let base = message(field::SAMPLE, &[number(1, 3), number(2, -30i64 as u64), label]);
    for (first, share_of) in [(base, Some(30)), (sample(&[3], -30), Some(80)), (sample(&[3], 30), None)] {
        let profile = open(profile("count", &["f", "pprof::base", "true"], &[first, sample(&[3], 50)]));
        assert_eq!(profile.metric(profile.default_metric).share_of, share_of);
        assert_eq!(profile.labels.keys().count(), 0);

        let mut merger = crate::model::Merger::default();
        (0..2).for_each(|_| merger.add(&profile, "a").unwrap());
        assert_eq!(merger.finish().unwrap().metrics[0].share_of, share_of.map(|whole| 2 * whole));
    }
}

#[test]
fn concatenated_profiles_are_refused() {
    for bytes in [fixture("pprof/cpu.pb.gz"), profile("count", &["f"], &[sample(&[3], 1)])] {
        let message = error_of(bytes.repeat(2));
        assert!(message.contains("concatenated") && message.contains("--merge"), "{message}");
    }
}

#[test]
fn the_start_is_a_date() {
    let profile = open(profile("count", &["f"], &[sample(&[3], 1), number(field::TIME, 10u64.pow(18))]));
    assert!(profile.facts.contains(&("started".into(), "2001-09-09 01:46:40 UTC".into())));
}

#[test]
fn tags_agree_with_pprof() {
    let profile = open(fixture("pprof/shop.pb.gz"));
    let milliseconds = |key| {
        Vec::from_iter(label_costs(&profile, "cpu", key).into_iter().map(|(tag, it)| (tag, it / 1_000_000)))
    };
    assert_eq!(milliseconds("endpoint"), [("", 310), ("/cart", 230), ("/login", 40), ("/search", 1000)]);
    assert_eq!(milliseconds("tenant"), [("", 310), ("north", 820), ("south", 450)]);
}
