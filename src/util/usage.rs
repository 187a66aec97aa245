//! Deciding when the memory of a burst should go back.

/// Watches how full some buffers get, window by window.
#[derive(Clone, Copy, Default)]
pub(crate) struct PeakUsage {
    /// The most in use during this window, and during the one before.
    peak: usize,
    previous: usize,
    /// The most in use since the buffers were last shrunk.
    high: usize,
}

impl PeakUsage {
    /// Drains in a window. A burst's memory goes back within three of them.
    pub(crate) const WINDOW: u32 = 64;
    /// Buffers of this many items are too small to be worth shrinking.
    pub(crate) const FLOOR: usize = 256;

    #[inline]
    pub(crate) fn note(&mut self, used: usize) {
        self.peak = self.peak.max(used);
    }

    /// For buffers whose size is known, and can change without being used.
    pub(crate) fn set_high(&mut self, capacity: usize) {
        self.high = capacity;
    }

    pub(crate) fn high(&self) -> usize {
        self.high.max(self.peak)
    }

    /// Ends the window. True if it used less than half of buffers that hold more than `floor`.
    pub(crate) fn should_shrink(&mut self, floor: usize) -> bool {
        self.should_shrink_below(floor, 2)
    }

    /// Like [`should_shrink`](Self::should_shrink), for less than one part in `parts`.
    ///
    /// It waits while use is still falling, as the buffers would only have to be shrunk again.
    pub(crate) fn should_shrink_below(&mut self, floor: usize, parts: usize) -> bool {
        let (high, peak) = (self.high(), self.peak);
        let settled = self.previous <= peak + high / 256;
        let shrink = high > floor && peak < high / parts && settled;
        *self = Self { peak: 0, previous: peak, high: if shrink { peak } else { high } };
        shrink
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The windows, from 0, at whose end the buffers should shrink.
    fn shrinks_at(peaks: &[usize]) -> Vec<usize> {
        let mut usage = PeakUsage::default();
        let mut end_window = |peak: usize| {
            usage.note(peak);
            usage.should_shrink(100)
        };
        (0..peaks.len()).filter(|&window| end_window(peaks[window])).collect()
    }

    #[test]
    fn shrinks_once_when_use_has_settled_under_half() {
        assert_eq!(shrinks_at(&[1000, 500, 500, 499, 499]), [3]);
    }

    #[test]
    fn waits_while_use_is_falling() {
        assert_eq!(shrinks_at(&[2560, 400, 389, 379, 379]), [3]);
    }

    #[test]
    fn never_shrinks_at_the_floor() {
        assert_eq!(shrinks_at(&[100, 0, 0, 101, 0, 0]), [5]);
    }
}
