//! Positions in tables and in text.

/// The slot at `index`. A table that is too short first grows to it, with default values.
#[inline]
pub fn slot_at<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}

/// Where `part`, which must be a slice of `whole`, starts in it.
#[inline]
pub fn offset_in(whole: &[u8], part: &[u8]) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
