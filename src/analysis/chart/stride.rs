//! Finds the span for one cell after another. A binary search of millions of spans misses the cache at every step, but
//! a cell mostly has about as many spans as the one before, so the search starts from that guess.

#[derive(Debug, Default)]
pub struct Stride {
    /// The last answer, and how far it was from the one before.
    at: usize,
    step: usize,
}

impl Stride {
    /// `spans.partition_point(is_before)`, for tests that each hold for no fewer spans than the last.
    pub fn next<T>(&mut self, spans: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        let guess = (self.at + self.step).min(spans.len());
        let mut low = guess;
        let mut high = guess;
        let mut reach = 1;
        while low > self.at && !is_before(&spans[low - 1]) {
            high = low - 1;
            low = low.saturating_sub(reach).max(self.at);
            reach *= 2;
        }
        while spans.get(high).is_some_and(&is_before) {
            low = high + 1;
            high = (high + reach).min(spans.len());
            reach *= 2;
        }
        let found = low + spans[low..high].partition_point(is_before);
        self.step = found - self.at;
        self.at = found;
        found
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn it_agrees_with_counting(starts in vec(0..300i64, 0..200), times in vec(-5..305i64, 0..30)) {
            let spans = starts.iter().copied().sorted().collect_vec();
            let mut stride = Stride::default();
            for time in times.into_iter().sorted() {
                let count = starts.iter().filter(|&&start| start < time).count();
                prop_assert_eq!(stride.next(&spans, |&start| start < time), count);
            }
        }
    }
}
