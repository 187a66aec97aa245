//! Rates and speeds as whole billionths, so that no rounding error builds up over time.

use std::error::Error;
use std::fmt;
use std::time::Duration;

pub(super) const BILLION: u128 = 1_000_000_000;

/// Nanoseconds times a rate's billionths, in one tick.
const TICK: u128 = BILLION * BILLION;

/// Keeps 64 bits of nanoseconds times a rate or a speed inside 128 bits.
const LARGEST: f64 = 1e6;

/// How many times a second something happens: a [`Stepper`](super::Stepper)'s steps, or the frames
/// of [`Pacing::Capped`](super::Pacing::Capped). The default is 60.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rate {
    billionths: u64,
}

impl Rate {
    /// Makes a rate, kept to nine decimal places.
    ///
    /// # Errors
    ///
    /// If `per_second` is not between 0.000001 and 1,000,000.
    ///
    /// ```
    /// use tickbus::frame::Rate;
    ///
    /// assert_eq!(Rate::new(59.94)?.per_second(), 59.94);
    /// assert_eq!(
    ///     Rate::new(-60.0).unwrap_err().to_string(),
    ///     "rate must be between 0.000001 and 1000000, but is -60.0",
    /// );
    /// # Ok::<(), tickbus::frame::RangeError>(())
    /// ```
    pub fn new(per_second: f64) -> Result<Rate, RangeError> {
        billionths("rate", per_second, 1e-6).map(|billionths| Rate { billionths })
    }

    /// The rate as a number.
    pub fn per_second(self) -> f64 {
        self.billionths as f64 / 1e9
    }

    /// The longest gap between two ticks.
    pub(super) fn period(self) -> Duration {
        duration(self.time_of(1))
    }

    /// The first whole nanosecond at which `ticks` ticks have happened.
    pub(super) fn time_of(self, ticks: u64) -> u128 {
        (u128::from(ticks) * TICK).div_ceil(self.billionths.into())
    }

    /// How many ticks have happened after `nanos`.
    pub(super) fn ticks_in(self, nanos: u128) -> u64 {
        (nanos * u128::from(self.billionths) / TICK) as u64
    }

    /// The time of the first tick that is later than `nanos`.
    pub(super) fn tick_after(self, nanos: u128) -> u128 {
        self.time_of(self.ticks_in(nanos) + 1)
    }

    /// How far `nanos` lies from one tick to the next, in `[0, 1)`.
    pub(super) fn phase(self, nanos: u128) -> f32 {
        // Cut to what an `f32` holds exactly: a plain division could round up to 1.
        const SCALE: u128 = 1 << f32::MANTISSA_DIGITS;
        let part = nanos * u128::from(self.billionths) % TICK;
        (part * SCALE / TICK) as f32 / SCALE as f32
    }
}

impl Default for Rate {
    fn default() -> Rate {
        Rate { billionths: 60 * BILLION as u64 }
    }
}

impl fmt::Debug for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rate").field(&self.per_second()).finish()
    }
}

/// A rate or a speed was too small, too large or not a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeError {
    what: &'static str,
    value: f64,
    smallest: f64,
}

impl RangeError {
    /// The value that was refused.
    pub fn value(&self) -> f64 {
        self.value
    }
}

impl fmt::Display for RangeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RangeError { what, value, smallest } = self;
        write!(f, "{what} must be between {smallest} and {LARGEST}, but is {value:?}")
    }
}

impl Error for RangeError {}

pub(super) fn billionths(what: &'static str, value: f64, smallest: f64) -> Result<u64, RangeError> {
    if (smallest..=LARGEST).contains(&value) {
        Ok((value * 1e9).round() as u64)
    } else {
        Err(RangeError { what, value, smallest })
    }
}

/// Saturates at 584 years, like bus time.
pub(super) fn duration(nanos: u128) -> Duration {
    Duration::from_nanos(nanos.try_into().unwrap_or(u64::MAX))
}
