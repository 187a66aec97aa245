//! The platform of a program with no window.

use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use super::{Instant, Platform};
use crate::util::{HAS_CLOCK, HAS_THREADS};

/// How late `park_timeout` may return. On Windows it follows the system's tick of 15.6 ms, whereas
/// `thread::sleep` uses a high-resolution timer.
const PARK_ERROR: Duration = Duration::from_millis(if cfg!(windows) { 20 } else { 0 });

/// A waker cannot end a sleep, so each is short.
const MAX_SLEEP: Duration = Duration::from_millis(1);

/// A platform with no events, for dedicated servers and tests. Input comes through producers.
///
/// It sleeps by parking the thread. `E` is the event type of the game, so that one written for a
/// window runs here unchanged.
///
/// On Windows, where parking is imprecise, the last 20 ms before a deadline pass in sleeps of 1 ms.
/// A send may take that long to wake the loop.
///
/// On `wasm32-unknown-unknown`, which has no clock, time is always [simulated](Self::simulated). With
/// one thread, a sleep that only a producer could end would never end, so there it panics.
pub struct Headless<E = Infallible> {
    simulated: Option<Instant>,
    events: PhantomData<fn() -> E>,
}

impl<E> Headless<E> {
    /// Makes a platform that runs in real time.
    pub fn new() -> Self {
        Headless { simulated: (!HAS_CLOCK).then(system_time), events: PhantomData }
    }

    /// Makes a platform whose clock jumps to each deadline and otherwise stands still.
    ///
    /// With no deadline it sleeps until a producer sends. [`Pacing::Uncapped`](super::Pacing) never
    /// waits, so under it no time passes.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::frame::{self, Control, Drainable, Game, Headless, Pacing, Rate, Stepper};
    ///
    /// struct Match(tickbus::Bus<()>);
    ///
    /// impl Game for Match {
    ///     type Event = ();
    ///
    ///     fn bus(&mut self) -> impl Drainable {
    ///         &mut self.0
    ///     }
    ///
    ///     fn update(&mut self, _: Duration, control: &mut Control) {
    ///         if self.0.now() >= Duration::from_secs(90) {
    ///             control.quit();
    ///         }
    ///     }
    /// }
    ///
    /// let mut game = Match(tickbus::Bus::new());
    /// let pacing = Pacing::Capped(Rate::default());
    /// frame::run(&mut Headless::simulated(), &mut game, Stepper::default(), pacing);
    /// assert_eq!(game.0.now(), Duration::from_secs(90));
    /// ```
    pub fn simulated() -> Self {
        Headless { simulated: Some(system_time()), events: PhantomData }
    }
}

impl<E> Platform for Headless<E> {
    type Event = E;

    fn poll(&mut self) -> Option<E> {
        None
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        match (deadline, &mut self.simulated) {
            (None, _) if HAS_THREADS => thread::park(),
            (None, _) => panic!("tickbus: the game has no timer, and no thread can wake it"),
            (Some(deadline), Some(now)) => *now = deadline.max(*now),
            (Some(deadline), None) => match Wait::new(deadline - system_time(), PARK_ERROR) {
                Wait::Park(time) => thread::park_timeout(time),
                Wait::Sleep(time) => thread::sleep(time),
            },
        }
    }

    fn waker(&self) -> Waker {
        Arc::new(Unpark(thread::current())).into()
    }

    fn now(&self) -> Instant {
        self.simulated.unwrap_or_else(system_time)
    }
}

impl<E> Default for Headless<E> {
    fn default() -> Self {
        Headless::new()
    }
}

impl<E> fmt::Debug for Headless<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Headless").field("simulated", &self.simulated).finish()
    }
}

fn system_time() -> Instant {
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    return Instant::ORIGIN;
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    Instant::now()
}

/// One wait towards a deadline. If it ends early, the loop looks for work and waits again.
#[derive(Debug, PartialEq)]
enum Wait {
    Park(Duration),
    Sleep(Duration),
}

impl Wait {
    fn new(left: Duration, park_error: Duration) -> Wait {
        match left.checked_sub(park_error) {
            Some(time) => Wait::Park(time),
            None => Wait::Sleep(left.min(MAX_SLEEP)),
        }
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.unpark();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How late the latest of 600 frames is, if a park lasts until the next tick of 15.625 ms.
    fn lateness(rate: u32, park_error: Duration) -> Duration {
        const TICK: u64 = 15_625_000;
        let mut now = Duration::ZERO;
        let frames = (1..=600).map(|frame| {
            let deadline = Duration::from_secs(frame) / rate;
            while now < deadline {
                now = match Wait::new(deadline - now, park_error) {
                    Wait::Park(time) => {
                        Duration::from_nanos(((now + time).as_nanos() as u64 / TICK + 1) * TICK)
                    }
                    Wait::Sleep(time) => now + time,
                };
            }
            now - deadline
        });
        frames.max().unwrap()
    }

    #[test]
    fn frames_are_on_time_though_parking_follows_a_coarse_tick() {
        for rate in [10, 20, 30, 60, 144] {
            assert!(lateness(rate, Duration::ZERO) > Duration::from_millis(10));
            assert_eq!(lateness(rate, Duration::from_millis(20)), Duration::ZERO);
        }
    }

    #[test]
    fn precise_parking_takes_one_wait() {
        let left = Duration::from_micros(300);
        assert_eq!(Wait::new(left, Duration::ZERO), Wait::Park(left));
    }
}
