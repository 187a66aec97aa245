//! Waiting for a limited time, on targets with a clock and without.

use std::time::{Duration, Instant};

/// False on `wasm32-unknown-unknown`, where `Instant::now` panics.
pub(crate) const HAS_CLOCK: bool = !cfg!(all(target_family = "wasm", target_os = "unknown"));

/// Whether another thread can exist, to end a wait.
pub(crate) const HAS_THREADS: bool = HAS_CLOCK || cfg!(target_feature = "atomics");

/// A span that counts from the first call of [`left`](Self::left).
pub(crate) struct Timeout {
    span: Duration,
    start: Option<Instant>,
}

impl Timeout {
    pub(crate) fn new(span: Duration) -> Self {
        Self { span, start: None }
    }

    /// Without a clock, any span but an endless one is over at once. Without threads that is too,
    /// since nothing could change during the wait.
    pub(crate) fn left(&mut self) -> Duration {
        if HAS_CLOCK {
            self.span.saturating_sub(self.start.get_or_insert_with(Instant::now).elapsed())
        } else if HAS_THREADS && self.span == Duration::MAX {
            self.span
        } else {
            Duration::ZERO
        }
    }
}
