//! Real time in, fixed steps out.

use std::time::Duration;

use super::rate::{BILLION, RangeError, Rate, billionths, duration};
use super::smoothing::Smoothing;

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
    /// If the last step left others due, the speed at which their time was counted.
    backlog_speed: Option<u64>,
    smoothing: Option<Smoothing>,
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
            backlog_speed: None,
            smoothing: None,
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
        let dropped = self.advance_after_wait(elapsed, Duration::ZERO);
        self.smooth_frame();
        dropped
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
    /// A lower speed takes effect at once. If the last step left others due, the real time that
    /// they stand for is counted again at the new speed.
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
        if let Some(old) = self.backlog_speed.filter(|&old| (1..old).contains(&self.speed)) {
            let stepped = self.rate.time_of(self.steps) * BILLION;
            let backlog = self.received.saturating_sub(stepped) / u128::from(old);
            self.received = stepped + backlog * u128::from(self.speed);
            self.backlog_speed = Some(self.speed);
            self.restart_smoothing();
        }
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

    /// Keeps the steps even when frame times are noisy, as they are under vsync. Off by default.
    ///
    /// A frame that is close to a whole number of steps, or to a half, a third and so on of one,
    /// then counts as exactly that. In return, game time may be up to three quarters of a step
    /// early or late, and a wait of [`until_step`](Self::until_step) may need a second, short one.
    /// Call [`advance`](Self::advance) once a frame.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::frame::Stepper;
    /// let mut stepper = Stepper::default();
    /// stepper.set_smoothing(true);
    /// for micros in [16_200, 17_300, 16_100, 17_000] {
    ///     stepper.advance(Duration::from_micros(micros));
    ///     assert_eq!(std::iter::from_fn(|| stepper.step()).count(), 1);
    /// }
    /// ```
    pub fn set_smoothing(&mut self, on: bool) {
        if on != self.smoothing.is_some() {
            self.smoothing = on.then(|| Smoothing::new(self.received));
        }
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

    /// Smooths the time that has passed since the last call, as one frame.
    pub(super) fn smooth_frame(&mut self) {
        if let (Some(speed), Some(smoothing)) = (self.running_speed(), &mut self.smoothing) {
            self.received = smoothing.end_frame(self.received, self.rate, speed).min(MAX_TIME);
            self.restart_smoothing();
        }
    }

    /// The real time in which `span` of game time passes, if a step is due.
    pub(super) fn real_time_if_due(&self, span: Duration) -> Option<Duration> {
        let speed = self.running_speed().filter(|_| self.steps_due() > 0)?;
        Some(duration(span.as_nanos() * BILLION / speed))
    }

    /// Lets all of `elapsed` pass and takes every due step at once. Returns their total length and
    /// that of the last.
    pub(super) fn merge_steps(&mut self, elapsed: Duration) -> Option<(Duration, Duration)> {
        self.receive(elapsed, self.running_speed()?);
        self.restart_smoothing();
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

    fn restart_smoothing(&mut self) {
        if let Some(smoothing) = &mut self.smoothing {
            smoothing.restart(self.received);
        }
    }

    fn steps_due(&self) -> u64 {
        let ticks = self.running_speed().map_or(0, |_| self.rate.ticks_in(self.received / BILLION));
        ticks.saturating_sub(self.steps)
    }

    fn take(&mut self, steps: u64) -> Duration {
        let before = self.time();
        self.steps += steps;
        self.backlog_speed = (self.steps_due() > 0).then_some(self.speed);
        self.time() - before
    }
}

impl Default for Stepper {
    /// Sixty steps a second.
    fn default() -> Stepper {
        Stepper::new(Rate::default())
    }
}
