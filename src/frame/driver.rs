//! The loop's decisions, with the waiting and the clock left to the caller.

use std::fmt;
use std::task::Waker;
use std::time::Duration;

use super::rate::duration;
use super::{Control, Game, Instant, Pacing, Rate, Stepper, drainable};
use crate::Report;

/// How long steps that are slower than real time may hold up events and the render.
const STEP_TIME: Duration = Duration::from_millis(30);

/// What [`Driver::next_frame`] asks of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NextFrame {
    /// Call [`Driver::frame`].
    Now,
    /// Wait for this time, an event or the waker, and ask again.
    At(Instant),
    /// Wait for an event or the waker, and ask again.
    WhenWoken,
    /// The game has quit. Call [`Driver::finish`].
    Never,
}

/// The frame loop for a platform that owns the thread and calls back. [`run`](super::run) is a
/// short loop over one.
///
/// Steps follow the times passed in, not the number of calls, so it does not matter which
/// callbacks call [`frame`](Self::frame), or how often.
///
/// ```
/// use std::task::Waker;
/// use std::time::{Duration, Instant};
/// use tickbus::frame::{Drainable, Driver, Game, NextFrame, Pacing, Rate, Stepper};
///
/// struct Idle(tickbus::Bus<()>);
///
/// impl Game for Idle {
///     type Event = ();
///
///     fn bus(&mut self) -> impl Drainable {
///         &mut self.0
///     }
/// }
///
/// let mut game = Idle(tickbus::Bus::new());
/// let pacing = Pacing::Capped(Rate::new(50.0)?);
/// let now = Instant::now();
/// let mut driver = Driver::new(&mut game, Stepper::default(), pacing, Waker::noop().clone(), now);
///
/// // In the platform's callback:
/// if driver.next_frame(now) == NextFrame::Now {
///     driver.frame(now);
/// }
/// assert_eq!(driver.next_frame(now), NextFrame::At(now + Duration::from_millis(20)));
/// driver.finish();
/// # Ok::<(), tickbus::frame::RangeError>(())
/// ```
pub struct Driver<'g, G> {
    game: &'g mut G,
    control: Control,
    start: Instant,
    /// The stepper has been given the time up to here.
    last_time: Instant,
    last_frame: Option<Instant>,
    /// The game was called, or its window shown, since the last frame began.
    needs_frame: bool,
    visible: bool,
    sleep: Option<Sleep>,
}

/// A wait during which the game has nothing to do.
struct Sleep {
    until: Option<Instant>,
}

impl<'g, G: Game> Driver<'g, G> {
    /// Starts a loop at `now`. The bus is given `waker`, which must end the platform's wait.
    pub fn new(
        game: &'g mut G,
        stepper: Stepper,
        pacing: Pacing,
        waker: Waker,
        now: Instant,
    ) -> Self {
        drainable::set_waker(game.bus(), waker);
        Driver {
            game,
            control: Control::new(stepper, pacing),
            start: now,
            last_time: now,
            last_frame: None,
            needs_frame: false,
            visible: true,
            sleep: None,
        }
    }

    /// Hands the game an event.
    pub fn event(&mut self, now: Instant, event: G::Event) {
        self.call(now, |game, control| game.event(event, control));
    }

    /// Calls the game as for an event, for what a platform cannot put in one. Like an event, it
    /// brings bus time up to date after a sleep, is followed by a frame, and is left out once the
    /// game has quit.
    pub fn call(&mut self, now: Instant, f: impl FnOnce(&mut G, &mut Control)) {
        self.advance_to(now);
        if !self.control.quitting {
            self.needs_frame = true;
            f(self.game, &mut self.control);
        }
    }

    /// Says when the next frame is due. Ask right before every wait, with no call to the game in
    /// between: this is what arms the waker.
    pub fn next_frame(&mut self, now: Instant) -> NextFrame {
        if self.control.quitting {
            return NextFrame::Never;
        }
        let Some(last) = self.last_frame else {
            return NextFrame::Now;
        };
        let deadline = match self.control.pacing {
            Pacing::Uncapped if self.visible => return NextFrame::Now,
            // Nothing is drawn, so vsync does not limit the frame rate.
            Pacing::Uncapped => self.tick_after(last, Rate::default()),
            Pacing::Capped(rate) => self.tick_after(last, rate),
            Pacing::OnDemand => return self.next_on_demand(last, now),
        };
        wait_for(deadline, now)
    }

    /// Runs a frame, due or not: the steps that are due at `now`, then a render if visible.
    ///
    /// It takes all of those steps, however long they run. If the game can fast-forward, use
    /// [`frame_with_clock`](Self::frame_with_clock).
    pub fn frame(&mut self, now: Instant) {
        self.frame_with_clock(|| now);
    }

    /// Like [`frame`](Self::frame), but reads `clock` between steps. Steps that run slower than
    /// real time stop after 30 ms, or one capped frame if that is longer, so that events and renders
    /// go on. The rest stay due, up to the [catch-up limit](Stepper::set_max_catch_up).
    ///
    /// ```
    /// # use tickbus::frame::{Driver, Game};
    /// fn on_redraw(driver: &mut Driver<'_, impl Game>) {
    ///     driver.frame_with_clock(std::time::Instant::now);
    /// }
    /// ```
    pub fn frame_with_clock(&mut self, mut clock: impl FnMut() -> Instant) {
        let now = clock();
        self.control.frame_requested = false;
        self.needs_frame = false;
        self.advance_to(now);
        self.last_frame = Some(self.last_time);
        self.control.stepper.smooth_frame();

        let mut stepped = Duration::ZERO;
        while !self.control.quitting {
            let step = self.control.stepper.step();
            let report = drainable::drain(self.game.bus(), step.unwrap_or_default());
            self.notify_game(report, step);
            stepped += step.unwrap_or_default();
            match self.control.stepper.real_time_if_due(stepped) {
                Some(gained) if clock() - now < gained.max(self.step_time()) => {}
                _ => break,
            }
        }
        if self.visible && !self.control.quitting {
            self.game.render(self.control.stepper.blend(), &mut self.control);
        }
    }

    /// Says whether there is anything to draw on. At the start there is.
    pub fn set_visible(&mut self, visible: bool) {
        self.needs_frame |= visible && !self.visible;
        self.visible = visible;
    }

    /// The game, to read. [`call`](Self::call) changes it.
    pub fn game(&self) -> &G {
        self.game
    }

    /// Ends the loop, and calls [`Game::exit`].
    pub fn finish(self) {
        self.game.exit();
    }

    pub(super) fn has_quit(&self) -> bool {
        self.control.quitting
    }

    fn next_on_demand(&mut self, last: Instant, now: Instant) -> NextFrame {
        if self.needs_frame || !drainable::prepare_to_sleep(self.game.bus()) {
            return NextFrame::Now;
        }
        let stepper = &self.control.stepper;
        let timer = drainable::until_timer(self.game.bus())
            .and_then(|span| stepper.until_steps_reach(span))
            .and_then(|wait| self.last_time.checked_add(wait));

        if self.control.frame_requested {
            let frame = self.tick_after(last, stepper.rate());
            return wait_for(timer.into_iter().chain(frame).min(), now);
        }
        let next = wait_for(timer, now);
        if next != NextFrame::Now {
            self.sleep = Some(Sleep { until: timer });
        }
        next
    }

    /// Under a cap, stopping sooner would leave the loop asleep with steps due.
    fn step_time(&self) -> Duration {
        match self.control.pacing {
            Pacing::Capped(rate) => rate.period().max(STEP_TIME),
            Pacing::Uncapped | Pacing::OnDemand => STEP_TIME,
        }
    }

    /// The first deadline after `time`, of those that come at `rate` from the start of the loop.
    fn tick_after(&self, time: Instant, rate: Rate) -> Option<Instant> {
        self.start.checked_add(duration(rate.tick_after((time - self.start).as_nanos())))
    }

    /// Gives the stepper the time up to `now`.
    fn advance_to(&mut self, now: Instant) {
        if self.control.quitting {
            return;
        }
        if let Some(sleep) = self.sleep.take() {
            // No timer is due in the planned sleep. Time past it falls under the catch-up limit.
            let slept = self.take_elapsed(sleep.until.map_or(now, |until| until.min(now)));
            if let Some((span, last_step)) = self.control.stepper.merge_steps(slept) {
                // Leave the lanes for the next drain. Otherwise a producer's delay would count from
                // the start of the sleep.
                let report = drainable::drain_local(self.game.bus(), span);
                self.notify_game(report, Some(last_step));
            }
        }
        let planned = match self.control.pacing {
            Pacing::Uncapped => Duration::ZERO,
            Pacing::Capped(rate) => rate.period(),
            Pacing::OnDemand => self.control.stepper.rate().period(),
        };
        let elapsed = self.take_elapsed(now);
        self.control.stepper.advance_after_wait(elapsed, planned);
    }

    /// Moves `last_time` up to `time`, and returns the difference. An earlier `time` gives zero.
    fn take_elapsed(&mut self, time: Instant) -> Duration {
        let elapsed = time.saturating_duration_since(self.last_time);
        self.last_time += elapsed;
        elapsed
    }

    fn notify_game(&mut self, report: Report, step: Option<Duration>) {
        self.game.after_drain(report, &mut self.control);
        if let Some(dt) = step
            && !self.control.quitting
        {
            self.game.update(dt, &mut self.control);
        }
    }
}

fn wait_for(deadline: Option<Instant>, now: Instant) -> NextFrame {
    match deadline {
        Some(deadline) if deadline <= now => NextFrame::Now,
        Some(deadline) => NextFrame::At(deadline),
        None => NextFrame::WhenWoken,
    }
}

impl<G> fmt::Debug for Driver<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Driver")
            .field("control", &self.control)
            .field("visible", &self.visible)
            .finish_non_exhaustive()
    }
}
