//! A workload for perf: shortest paths through iterators, maps and a heap, most of them inlined.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::hint::black_box;
use std::time::{Duration, Instant};

type Roads = BTreeMap<u64, Vec<(u64, u64)>>;

const TOWNS: u64 = 500;

#[inline(never)]
fn survey(seed: u64) -> Roads {
    let road = |from: u64, exit: u64| ((from * 31 + exit * 97 + seed) % TOWNS, (from ^ exit ^ seed) % 50);
    (0..TOWNS).map(|from| (from, (0..6).map(|exit| road(from, exit)).collect())).collect()
}

#[inline(never)]
fn distances(roads: &Roads) -> HashMap<u64, u64> {
    let mut known = HashMap::new();
    let mut open = BinaryHeap::from([(Reverse(0), 0)]);
    while let Some((Reverse(distance), town)) = open.pop() {
        if !known.contains_key(&town) {
            known.insert(town, distance);
            open.extend(roads[&town].iter().map(|&(next, length)| (Reverse(distance + length), next)));
        }
    }
    known
}

/// Calls itself, so that stacks have some depth.
#[inline(never)]
fn plan(seed: u64, depth: u64) -> String {
    match depth {
        0 => format!("{:?}", distances(&survey(seed))),
        _ => black_box(plan(seed, depth - 1)) + ".",
    }
}

fn main() {
    let seconds = std::env::args().nth(1).and_then(|seconds| seconds.parse().ok()).unwrap_or(1);
    let deadline = Instant::now() + Duration::from_secs(seconds);
    (0..).take_while(|_| Instant::now() < deadline).for_each(|seed| drop(black_box(plan(seed, seed % 20))));
}
