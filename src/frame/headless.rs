//! The platform of a program with no window.

use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::thread::{self, Thread};
use std::time::Instant;

use super::Platform;

/// A platform with no events, for dedicated servers and tests. Input comes through producers.
///
/// It sleeps by parking the thread. `E` is the event type of the game, so that one written for a
/// window runs here unchanged.
pub struct Headless<E = Infallible> {
    simulated: Option<Instant>,
    events: PhantomData<fn() -> E>,
}

impl<E> Headless<E> {
    /// Makes a platform that runs in real time.
    pub fn new() -> Self {
        Headless { simulated: None, events: PhantomData }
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
        Headless { simulated: Some(Instant::now()), events: PhantomData }
    }
}

impl<E> Platform for Headless<E> {
    type Event = E;

    fn poll(&mut self) -> Option<E> {
        None
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        match (deadline, &mut self.simulated) {
            (None, _) => thread::park(),
            (Some(deadline), Some(now)) => *now = deadline.max(*now),
            (Some(deadline), None) => thread::park_timeout(deadline - Instant::now()),
        }
    }

    fn waker(&self) -> Waker {
        Arc::new(Unpark(thread::current())).into()
    }

    fn now(&self) -> Instant {
        self.simulated.unwrap_or_else(Instant::now)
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

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.unpark();
    }
}
