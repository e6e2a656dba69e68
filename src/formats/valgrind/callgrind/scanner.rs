//! Reads the cost lines of a chunk, which are most of its bytes, on any thread. What they mean depends on all lines
//! before them, and is left to the [`Reader`].

use std::ops::Range;

use super::cost_line::{Place, Positions};
use super::reader::Reader;
use crate::input::{Chunk, Scanner};
use crate::model::{Builder, Result, offset_in};

#[derive(Debug)]
enum Item {
    /// One cost line, or the sum of several at one source line. Its costs are in [`Lines::costs`].
    Costs(Place, Range<usize>),
    Malformed,
    /// Any other line, as its byte range in the chunk.
    Text(Range<usize>),
}

#[derive(Debug, Default)]
pub struct Lines {
    /// The `positions:` assumed at the start of the chunk. If the merge finds that wrong, it scans the chunk again.
    assumed: Positions,
    /// The `positions:` in force at its end.
    last: Positions,
    /// What the chunk holds, with line numbers.
    items: Vec<(u64, Item)>,
    costs: Vec<i64>,
}

impl Lines {
    /// The costs of the last item, if they are sure to be self costs. The line after any text may be those of a call.
    fn run(&self) -> Option<Range<usize>> {
        match &self.items[..] {
            [.., (_, Item::Costs(..)), (_, Item::Costs(_, run))] => Some(run.clone()),
            _ => None,
        }
    }

    /// Adds the costs from `start` on to those of the line before, if that is a self cost of the same source line.
    #[inline]
    fn fold(&mut self, place: Place, start: usize) -> bool {
        let Some(run) = self.run() else { return false };
        let (sums, costs) = self.costs[run.start..].split_at_mut(run.len());
        let fits = place == Place::SAME
            && costs.len() <= sums.len()
            && sums.iter().zip(&*costs).all(|(sum, &cost)| sum.checked_add(cost).is_some());
        if fits {
            sums.iter_mut().zip(costs).for_each(|(sum, cost)| *sum += *cost);
            self.costs.truncate(start);
        }
        fits
    }
}

impl Scanner for Lines {
    type Target<'a> = (Reader, Positions, &'a mut Builder);

    fn scan(&mut self, chunk: &Chunk) {
        self.items.clear();
        self.costs.clear();
        self.last = self.assumed;
        // `run` is where the first cost of the last item is, while further lines may be folded into it.
        let mut run = None;
        for (number, line) in chunk.lines() {
            if let Some((at, cost)) = run.zip(self.last.same_line_cost(line))
                && let Some(sum) = i64::checked_add(self.costs[at], cost)
            {
                self.costs[at] = sum;
                continue;
            }
            let text = line.trim_ascii_start();
            let start = self.costs.len();
            if !matches!(text, [b'0'..=b'9' | b'+' | b'-' | b'*', ..]) {
                self.last = self.last.declared(text).unwrap_or(self.last);
                let offset = offset_in(chunk.bytes(), line);
                self.items.push((number, Item::Text(offset..offset + line.len())));
            } else if let Some(place) = self.last.read(text, &mut self.costs) {
                if !self.fold(place, start) {
                    self.items.push((number, Item::Costs(place, start..self.costs.len())));
                }
            } else {
                self.items.push((number, Item::Malformed));
            }
            run = self.run().filter(|run| !run.is_empty()).map(|run| run.start);
        }
    }

    fn merge(&mut self, chunk: &Chunk, (reader, positions, builder): &mut Self::Target<'_>) -> Result<()> {
        if self.assumed != *positions {
            self.assumed = *positions;
            self.scan(chunk);
        }
        *positions = self.last;
        self.assumed = self.last;
        if self.last.omits_addresses() {
            builder.set_omits_addresses();
        }
        reader.advance(chunk.bytes().len(), builder)?;
        self.items.iter().try_for_each(|(number, item)| match item {
            Item::Costs(place, costs) => {
                reader.costs(*number, Some((*place, &self.costs[costs.clone()])), builder)
            }
            Item::Malformed => reader.costs(*number, None, builder),
            Item::Text(text) => reader.text(*number, &chunk.bytes()[text.clone()], builder),
        })
    }
}
