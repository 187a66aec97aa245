//! Real time in, fixed steps out.

use std::time::Duration;

use super::rate::{BILLION, RangeError, Rate, billionths, duration};

/// Game time stops where bus time does, at 64 bits of nanoseconds.
const MAX_TIME: u128 = u64::MAX as u128 * BILLION;

/// Turns elapsed time into fixed steps. It reads no clock, so it can be used from any callback.
///
/// The arithmetic is exact. Step `k` ends `k / rate` seconds in, rounded up to a nanosecond, so at
/// 60 a second a step is 16,666,667 or 16,666,666 ns long and any 60 in a row make one second.
///
/// ```
/// use std::time::Duration;
/// use tickbus::Bus;
/// use tickbus::frame::{Rate, Stepper};
///
/// let mut bus: Bus<()> = Bus::new();
/// let mut stepper = Stepper::new(Rate::new(50.0)?);
///
/// // In each frame:
/// stepper.advance(Duration::from_millis(45));
/// while let Some(dt) = stepper.step() {
///     bus.drain(dt);
/// }
/// assert_eq!(bus.now(), Duration::from_millis(40));
/// assert_eq!(stepper.blend(), 0.25);
/// # Ok::<(), tickbus::frame::RangeError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stepper {
    rate: Rate,
    /// In billionths.
    speed: u64,
    paused: bool,
    max_catch_up: Duration,
    /// All the game time that has passed, stepped or not, in billionths of a nanosecond.
    received: u128,
    steps: u64,
    dropped: Duration,
}

impl Stepper {
    /// Makes a stepper that takes `rate` steps in each second of game time.
    pub fn new(rate: Rate) -> Stepper {
        Stepper {
            rate,
            speed: BILLION as u64,
            paused: false,
            max_catch_up: Duration::from_millis(250),
            received: 0,
            steps: 0,
            dropped: Duration::ZERO,
        }
    }

    /// Lets `elapsed` real time pass, and returns the part of it that was dropped because the steps
    /// would have fallen [too far behind](Self::set_max_catch_up).
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::Stepper;
    /// let mut stepper = Stepper::default();
    /// let dropped = stepper.advance(Duration::from_secs(3600));
    /// assert_eq!(dropped.as_secs(), 3599);
    /// assert_eq!(std::iter::from_fn(|| stepper.step()).count(), 16);
    /// ```
    pub fn advance(&mut self, elapsed: Duration) -> Duration {
        self.advance_after_wait(elapsed, Duration::ZERO)
    }

    /// Takes the next step if it is due, and returns its length in game time.
    pub fn step(&mut self) -> Option<Duration> {
        (self.steps_due() > 0).then(|| self.take(1))
    }

    /// How far game time has got from the last step towards the next, in `[0, 1)`. Render
    /// `previous + (current - previous) * blend` for smooth motion at any frame rate.
    pub fn blend(&self) -> f32 {
        self.rate.phase(self.received / BILLION)
    }

    /// The real time until the next step is due, or `None` if time stands still.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::{Rate, Stepper};
    /// let mut stepper = Stepper::new(Rate::new(10.0)?);
    /// stepper.advance(Duration::from_millis(30));
    /// assert_eq!(stepper.until_step(), Some(Duration::from_millis(70)));
    /// # Ok::<(), tickbus::frame::RangeError>(())
    /// ```
    pub fn until_step(&self) -> Option<Duration> {
        self.until_steps_reach(Duration::ZERO)
    }

    /// Stops or restarts game time. Steps that were already due wait for the end of the pause.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::Stepper;
    /// let mut stepper = Stepper::default();
    /// stepper.set_paused(true);
    /// stepper.advance(Duration::from_secs(5));
    /// stepper.set_paused(false);
    /// assert_eq!(stepper.step(), None);
    /// ```
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Whether the stepper is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Sets the seconds of game time in a real second, to nine decimal places. This changes how
    /// often steps come, never their length.
    ///
    /// # Errors
    ///
    /// If `speed` is not between 0 and 1,000,000. The speed then stays as it was.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::Stepper;
    /// let mut stepper = Stepper::default();
    /// stepper.set_speed(100.0)?;
    /// stepper.advance(Duration::from_millis(100));
    /// assert_eq!(std::iter::from_fn(|| stepper.step()).count(), 600);
    /// # Ok::<(), tickbus::frame::RangeError>(())
    /// ```
    pub fn set_speed(&mut self, speed: f64) -> Result<(), RangeError> {
        self.speed = billionths("speed", speed, 0.0)?;
        Ok(())
    }

    /// The speed: 1 unless it was set.
    pub fn speed(&self) -> f64 {
        self.speed as f64 / 1e9
    }

    /// Sets how long a step may be overdue before further time is dropped: 250 ms by default.
    ///
    /// Without a limit, one slow frame asks for more steps, which make a slower frame. The limit is
    /// in real time, so it means the same at every speed.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::Stepper;
    /// let mut stepper = Stepper::default();
    /// stepper.set_max_catch_up(Duration::MAX);
    /// assert_eq!(stepper.advance(Duration::from_secs(3600)), Duration::ZERO);
    /// ```
    pub fn set_max_catch_up(&mut self, limit: Duration) {
        self.max_catch_up = limit;
    }

    /// The steps in a second of game time.
    pub fn rate(&self) -> Rate {
        self.rate
    }

    /// The number of steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The game time that those steps add up to.
    pub fn time(&self) -> Duration {
        duration(self.rate.time_of(self.steps))
    }

    /// All the real time that has been dropped.
    pub fn dropped(&self) -> Duration {
        self.dropped
    }

    /// Like `advance`, but the loop's `planned` wait does not count against the catch-up limit.
    pub(super) fn advance_after_wait(&mut self, elapsed: Duration, planned: Duration) -> Duration {
        let Some(speed) = self.running_speed() else {
            return Duration::ZERO;
        };
        let limit = self.max_catch_up.saturating_add(planned).as_nanos().saturating_mul(speed);
        let ceiling = (self.rate.time_of(self.steps + 1) * BILLION).saturating_add(limit);
        let room = ceiling.saturating_sub(self.received).div_ceil(speed);
        let kept = elapsed.min(duration(room));
        self.receive(kept, speed);
        self.dropped = self.dropped.saturating_add(elapsed - kept);
        elapsed - kept
    }

    /// Lets all of `elapsed` pass and takes every due step at once. Returns their total length and
    /// that of the last.
    pub(super) fn merge_steps(&mut self, elapsed: Duration) -> Option<(Duration, Duration)> {
        self.receive(elapsed, self.running_speed()?);
        let earlier = self.take(self.steps_due().checked_sub(1)?);
        let last = self.take(1);
        Some((earlier + last, last))
    }

    /// The real time until further steps, at least one, add up to `span`, if they ever do.
    pub(super) fn until_steps_reach(&self, span: Duration) -> Option<Duration> {
        let speed = self.running_speed()?;
        let target = self.time().checked_add(span.max(Duration::from_nanos(1)))?;
        let target = u64::try_from(target.as_nanos()).ok()?;
        let due = self.rate.tick_after(u128::from(target) - 1) * BILLION;
        (due <= MAX_TIME).then(|| duration(due.saturating_sub(self.received).div_ceil(speed)))
    }

    fn running_speed(&self) -> Option<u128> {
        (!self.paused && self.speed > 0).then_some(self.speed.into())
    }

    fn receive(&mut self, elapsed: Duration, speed: u128) {
        let gained = elapsed.as_nanos().saturating_mul(speed);
        self.received = self.received.saturating_add(gained).min(MAX_TIME);
    }

    fn steps_due(&self) -> u64 {
        self.running_speed().map_or(0, |_| self.rate.ticks_in(self.received / BILLION) - self.steps)
    }

    fn take(&mut self, steps: u64) -> Duration {
        let before = self.time();
        self.steps += steps;
        self.time() - before
    }
}

impl Default for Stepper {
    /// Sixty steps a second.
    fn default() -> Stepper {
        Stepper::new(Rate::default())
    }
}
