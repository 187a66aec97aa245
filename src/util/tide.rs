//! Deciding when the memory of a burst should go back.

/// Watches how full some buffers get, window by window.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tide {
    /// The most in use during this window.
    peak: usize,
    /// The most in use since the buffers were last shrunk.
    high: usize,
}

impl Tide {
    /// Drains in a window. A burst's memory goes back within two of them.
    pub(crate) const WINDOW: u32 = 128;
    /// Buffers of this many items are too small to be worth shrinking.
    pub(crate) const FLOOR: usize = 256;

    #[inline]
    pub(crate) fn note(&mut self, used: usize) {
        self.peak = self.peak.max(used);
    }

    pub(crate) fn high(&self) -> usize {
        self.high.max(self.peak)
    }

    /// Ends the window. True if it used less than half of buffers that hold more than `floor`.
    pub(crate) fn ebbed(&mut self, floor: usize) -> bool {
        let high = self.high();
        let ebbed = high > floor && self.peak < high / 2;
        self.high = if ebbed { self.peak } else { high };
        self.peak = 0;
        ebbed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ebbs(peaks: [usize; 4]) -> [bool; 4] {
        let mut tide = Tide::default();
        peaks.map(|peak| {
            tide.note(peak);
            tide.ebbed(100)
        })
    }

    #[test]
    fn ebbs_once_in_the_first_window_under_half() {
        assert_eq!(ebbs([1000, 500, 499, 499]), [false, false, true, false]);
    }

    #[test]
    fn never_ebbs_at_the_floor() {
        assert_eq!(ebbs([100, 0, 101, 0]), [false, false, false, true]);
    }
}
