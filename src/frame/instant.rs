//! The loop's time on `wasm32-unknown-unknown`, where a `std::time::Instant` cannot be had.

use std::ops::{Add, AddAssign, Sub};
use std::time::Duration;

/// A point in the loop's time. On every other target this is `std::time::Instant`.
///
/// Here only the host has a clock, so there is no `now`. Add what it says to [`ORIGIN`](Self::ORIGIN):
///
/// ```
/// use {std::time::Duration, tickbus::frame::Instant};
///
/// let milliseconds = 1500.0; // from `requestAnimationFrame`
/// let now = Instant::ORIGIN + Duration::from_secs_f64(milliseconds / 1000.0);
/// assert_eq!(now - Instant::ORIGIN, Duration::from_millis(1500));
/// ```
///
/// The methods and operators do what the standard library's do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(Duration);

impl Instant {
    /// The earliest time. The game chooses what moment it stands for.
    pub const ORIGIN: Self = Self(Duration::ZERO);

    /// The time since `earlier`, or zero if that is later.
    pub fn saturating_duration_since(&self, earlier: Self) -> Duration {
        self.0.saturating_sub(earlier.0)
    }

    /// The time after `span`, or `None` on overflow.
    pub fn checked_add(&self, span: Duration) -> Option<Self> {
        self.0.checked_add(span).map(Self)
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self(self.0 + span)
    }
}

impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, span: Duration) {
        self.0 += span;
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.saturating_duration_since(earlier)
    }
}
