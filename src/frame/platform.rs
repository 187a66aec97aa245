//! The operating system's side of the loop, and the loop itself.

use std::task::Waker;
use std::time::Duration;

use super::{Driver, Game, Instant, NextFrame, Pacing, Stepper};

/// A due frame runs after this much time spent on events, or this many events. The count is for
/// simulated clocks, which move only in `wait`.
const EVENT_TIME: Duration = Duration::from_millis(8);
const EVENT_COUNT: usize = 4096;

/// A source of events, a clock, and a way to sleep. [`Headless`](super::Headless) is the smallest.
///
/// A platform over a channel, on which `None` is the wake-up:
///
/// ```
/// use std::sync::Arc;
/// use std::sync::mpsc::{Receiver, Sender};
/// use std::task::{Wake, Waker};
/// use std::time::Instant;
/// use tickbus::frame::Platform;
///
/// struct Wakeup(Sender<Option<char>>);
///
/// impl Wake for Wakeup {
///     fn wake(self: Arc<Self>) {
///         let _ = self.0.send(None);
///     }
/// }
///
/// struct Keyboard {
///     keys: Receiver<Option<char>>,
///     wakeup: Arc<Wakeup>,
///     held: Option<char>,
/// }
///
/// impl Platform for Keyboard {
///     type Event = char;
///
///     fn poll(&mut self) -> Option<char> {
///         self.held.take().or_else(|| self.keys.try_iter().flatten().next())
///     }
///
///     fn wait(&mut self, deadline: Option<Instant>) {
///         self.held = match deadline {
///             Some(at) => self.keys.recv_timeout(at - Instant::now()).unwrap_or(None),
///             None => self.keys.recv().unwrap_or(None),
///         };
///     }
///
///     fn waker(&self) -> Waker {
///         self.wakeup.clone().into()
///     }
/// }
/// ```
pub trait Platform {
    /// What the platform tells the game.
    type Event;

    /// Takes the next event, without blocking. It may discard wake-ups.
    fn poll(&mut self) -> Option<Self::Event>;

    /// Blocks until an event is ready, the waker is called, or the deadline has come.
    ///
    /// An event, or a wake-up since the last `poll` or `wait`, must end it at once. It may also
    /// return for no reason. The loop calls `poll` between any two waits.
    fn wait(&mut self, deadline: Option<Instant>);

    /// Makes the waker that ends [`wait`](Self::wait). The loop asks once, on its own thread.
    /// Producers call it from inside a send, so it should not block.
    fn waker(&self) -> Waker;

    /// The loop's only clock. Replace it to test a game in simulated time.
    #[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
    fn now(&self) -> Instant {
        Instant::now()
    }

    /// The loop's only clock. On this target it must come from the host.
    #[cfg(all(target_family = "wasm", target_os = "unknown"))]
    fn now(&self) -> Instant;

    /// False while there is nothing to draw on: the game then updates, but does not render.
    fn is_visible(&self) -> bool {
        true
    }
}

/// Runs `game` on this thread until it [quits](super::Control::quit). The
/// [module's page](super) has an example.
///
/// Events come first, but a queue that never empties does not keep frames from running, nor do steps
/// that cannot keep up stop events. The loop replaces the bus's waker.
///
/// # Panics
///
/// A panic in the game, or one that a drain resumes, passes through.
pub fn run<P, G>(platform: &mut P, game: &mut G, stepper: Stepper, pacing: Pacing)
where
    P: Platform + ?Sized,
    G: Game<Event = P::Event>,
{
    let mut driver = Driver::new(game, stepper, pacing, platform.waker(), platform.now());
    loop {
        handle_events(platform, &mut driver);
        driver.set_visible(platform.is_visible());
        match driver.next_frame(platform.now()) {
            NextFrame::Now => driver.frame_with_clock(|| platform.now()),
            NextFrame::At(deadline) => platform.wait(Some(deadline)),
            NextFrame::WhenWoken => platform.wait(None),
            NextFrame::Never => return driver.finish(),
        }
    }
}

fn handle_events<P, G>(platform: &mut P, driver: &mut Driver<'_, G>)
where
    P: Platform + ?Sized,
    G: Game<Event = P::Event>,
{
    let start = platform.now();
    for _ in 0..EVENT_COUNT {
        // Events behind the one that ends the loop are left for whatever runs next.
        if driver.has_quit() {
            return;
        }
        let Some(event) = platform.poll() else {
            return;
        };
        driver.event(platform.now(), event);
        if platform.now() - start >= EVENT_TIME {
            return;
        }
    }
}
