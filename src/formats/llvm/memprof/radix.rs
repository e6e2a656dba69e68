//! The call-stack array of indexed versions 3 and 4: a radix tree in which stacks share their outer frames.
//!
//! A stack is its number of frames, then frame indexes from the innermost. A negative word jumps forward by its
//! magnitude into a stack that has the same callers.
//!
//! ```text
//! position  0  1   2  3  4  5  6
//! word      3  d  -3  3  c  b  a       at 0: d b a      at 3: c b a
//! ```

use super::cursor::damaged;
use crate::model::{Result, StackId};

/// Decodes stacks, in time linear in the array however many of them share a long run of callers.
#[derive(Debug)]
pub struct RadixArray<'a> {
    words: &'a [[u8; 4]],
    /// For each position, the depth and the id of the stack whose innermost frame stands there; depth 0 until known.
    decoded: Vec<(u32, StackId)>,
}

impl<'a> RadixArray<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let words = bytes.as_chunks().0;
        RadixArray { words, decoded: vec![(0, StackId::ROOT); words.len()] }
    }

    /// The stack that starts at `start`. `push` extends a stack by the frame with an index.
    pub fn stack(
        &mut self,
        start: u32,
        mut push: impl FnMut(StackId, u32) -> Result<StackId>,
    ) -> Result<StackId> {
        let mut position = start as usize;
        let mut stack = StackId::ROOT;
        let mut fresh = Vec::new();
        for depth in (1..=self.word(position)?.cast_unsigned()).rev() {
            position += 1;
            position = position.saturating_add(self.word(position)?.min(0).unsigned_abs() as usize);
            let frame = u32::try_from(self.word(position)?).map_err(|_| damaged("a jump lands on a jump"))?;
            match self.decoded[position] {
                (0, _) => fresh.push((position, depth, frame)),
                (known, callers) if known == depth => {
                    stack = callers;
                    break;
                }
                _ => return Err(damaged("two call stacks disagree about the callers that they share")),
            }
        }
        for (position, depth, frame) in fresh.into_iter().rev() {
            stack = push(stack, frame)?;
            self.decoded[position] = (depth, stack);
        }
        Ok(stack)
    }

    fn word(&self, position: usize) -> Result<i32> {
        let word = self.words.get(position).ok_or_else(|| damaged("a call stack runs out of its array"))?;
        Ok(i32::from_le_bytes(*word))
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::model::{FrameId, StacksBuilder};

    /// Encodes stacks, given outermost first, from the back as LLVM does. Returns the words and each stack's start.
    fn encode(stacks: &[Vec<u32>]) -> (Vec<i32>, Vec<u32>) {
        let mut words = Vec::new();
        let mut ends = Vec::new();
        let mut positions = Vec::<usize>::new();
        let mut previous: &[u32] = &[];
        for stack in stacks {
            positions.truncate(previous.iter().zip(stack).take_while(|(a, b)| a == b).count());
            if let Some(&caller) = positions.last() {
                words.push(caller as i32 - words.len() as i32);
            }
            for &frame in &stack[positions.len()..] {
                positions.push(words.len());
                words.push(frame as i32);
            }
            words.push(stack.len() as i32);
            ends.push(words.len());
            previous = stack;
        }
        words.reverse();
        let starts = ends.iter().map(|end| (words.len() - end) as u32).collect();
        (words, starts)
    }

    /// The stacks at `starts`, outermost first.
    fn decode(words: &[i32], starts: &[u32]) -> Result<Vec<Vec<u32>>> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut array = RadixArray::new(&bytes);
        let mut arena = StacksBuilder::default();
        let stack = |&start: &u32| {
            let push = |parent, frame| Ok(arena.push(parent, FrameId::at(frame as usize)));
            let id = array.stack(start, push)?;
            let frames: Vec<_> = arena.stacks().frames(id).collect();
            Ok(frames.iter().rev().map(|frame| frame.index() as u32).collect())
        };
        starts.iter().map(stack).collect()
    }

    #[test]
    fn a_jump_counts_from_its_own_word() {
        assert_eq!(decode(&[3, 40, -3, 3, 30, 20, 10], &[0, 3]).unwrap(), [[10, 20, 40], [10, 20, 30]]);
    }

    #[test]
    fn counts_and_jumps_are_checked() {
        let error = |words: &[i32], starts: &[u32]| decode(words, starts).unwrap_err().message();
        assert!(error(&[-1, 7], &[0]).contains("runs out"));
        assert!(error(&[1, i32::MIN], &[0]).contains("runs out"));
        assert!(error(&[1, 7], &[u32::MAX]).contains("runs out"));
        assert!(error(&[1, -1, -1, 7], &[0]).contains("lands on a jump"));
        assert!(error(&[1, -2, 2, 7, 8], &[2, 0]).contains("disagree"));
    }

    proptest! {
        #[test]
        fn stacks_round_trip_in_any_order(
            mut stacks in vec(vec(prop_oneof![9 => 0..3u32, 1 => 0..=i32::MAX as u32], 0..12), 1..40),
            sorted: bool,
            picks in vec(any::<prop::sample::Index>(), 1..80),
        ) {
            if sorted {
                stacks.sort();
            }
            let (words, starts) = encode(&stacks);
            let (starts, expected): (Vec<u32>, Vec<_>) =
                picks.iter().map(|pick| (*pick.get(&starts), pick.get(&stacks).clone())).unzip();
            prop_assert_eq!(decode(&words, &starts).unwrap(), expected);
        }
    }
}
