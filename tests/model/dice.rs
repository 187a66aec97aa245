//! Choices read from a string of bytes, so that a fuzzer's small changes make small changes to a program.

use arbitrary::Unstructured;

/// Once the bytes run out, every choice is the first one.
pub struct Dice<'a>(Unstructured<'a>);

impl<'a> Dice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Unstructured::new(bytes))
    }

    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn any(&mut self) -> u64 {
        self.0.arbitrary().unwrap_or(0)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.choose_index(count).unwrap_or(0)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == count - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the last `count` items, if there are any.
    pub fn recent<T: Copy>(&mut self, items: &[T], count: usize) -> Option<T> {
        let back = self.below(items.len().min(count));
        items.iter().rev().nth(back).copied()
    }

    /// Picks by weight.
    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let mut roll = self.below(choices.iter().map(|choice| choice.0).sum());
        for &(weight, choice) in choices {
            match roll.checked_sub(weight) {
                Some(rest) => roll = rest,
                None => return choice,
            }
        }
        unreachable!("the roll is below the sum")
    }

    /// `value`, or now and then its neighbour on either side.
    pub fn near(&mut self, value: u64) -> u64 {
        value.saturating_add_signed(self.pick(&[0, 0, 0, 0, -1, 1]))
    }
}
