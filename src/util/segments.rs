//! A list that only grows, and never moves what it holds to do so.

use std::mem;

/// The bytes in a segment. Allocators keep blocks of this size for reuse.
const SEGMENT_BYTES: usize = 64 << 10;

/// A `Vec` that doubles may copy all that it holds in one frame, and need three times the memory to.
#[derive(Clone)]
pub(crate) struct Segments<T> {
    full: Vec<Vec<T>>,
    last: Vec<T>,
}

impl<T> Default for Segments<T> {
    fn default() -> Self {
        Self { full: Vec::new(), last: Vec::new() }
    }
}

impl<T> Segments<T> {
    const LEN: usize = SEGMENT_BYTES.div_ceil(size_of::<T>());

    /// The item is built after any call for room, so that it does not go through the stack.
    #[inline(always)]
    pub(crate) fn push_with(&mut self, build: impl FnOnce() -> T) {
        if self.last.len() == self.last.capacity() {
            self.make_room();
        }
        assert!(self.last.len() != self.last.capacity());
        self.last.push(build());
    }

    #[cold]
    fn make_room(&mut self) {
        match self.last.len() {
            len if len >= Self::LEN => {
                self.full.push(mem::replace(&mut self.last, Vec::with_capacity(Self::LEN)));
            }
            len => self.last.reserve_exact(len.max(4).min(Self::LEN - len)),
        }
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&T> {
        match self.full.get(index / Self::LEN) {
            Some(segment) => segment.get(index % Self::LEN),
            None => self.last.get(index - self.full.len() * Self::LEN),
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.full.shrink_to_fit();
        self.last.shrink_to_fit();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_its_order_across_segments_clones_and_shrinking() {
        let mut list = Segments::default();
        let len = Segments::<[u64; 1000]>::LEN as u64;
        for number in 0..4 * len {
            list.push_with(|| [number; 1000]);
            match number % 7 {
                3 => list = list.clone(),
                5 => list.shrink_to_fit(),
                _ => {}
            }
            assert!((0..).map_while(|index| list.get(index)).map(|item| item[0]).eq(0..=number));
        }
        assert_eq!(list.full.len(), 3);
    }
}
