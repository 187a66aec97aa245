//! Maps winit's callbacks onto a `Driver`.

use std::fmt;
use std::sync::Arc;
use std::task::{Wake, Waker};
use std::time::Duration;

use tickbus::frame::{Driver, Instant, NextFrame, Pacing, Stepper};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, Event, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use crate::WindowedGame;
use crate::time::{self, Alarm};

/// How long a due frame waits for its redraw before it runs without one. Some systems hold back a
/// hidden window's redraws and give no other sign that it is hidden.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(20);

/// The [`ApplicationHandler`] behind [`run`](crate::run), for wrapping in one of your own or for
/// winit's other ways to run a loop. A wrapper should forward every callback: on Windows it is
/// `user_event` that keeps the game going while a window is dragged.
///
/// ```no_run
/// # use tickbus::frame::{Pacing, Stepper};
/// # use tickbus_winit::{Runner, WindowedGame};
/// # fn example(mut game: impl WindowedGame) -> Result<(), winit::error::EventLoopError> {
/// let event_loop = winit::event_loop::EventLoop::new()?;
/// let mut runner = Runner::new(&event_loop, &mut game, Stepper::default(), Pacing::OnDemand);
/// event_loop.run_app(&mut runner)
/// # }
/// ```
pub struct Runner<'g, G> {
    /// `None` once the loop has ended.
    driver: Option<Driver<'g, G>>,
    clock: Box<dyn Fn() -> Instant + 'g>,
    /// Set while a redraw is awaited. Past this time, frames stop waiting for it.
    redraw_by: Option<Instant>,
    suspended: bool,
    alarm: Alarm,
}

impl<'g, G: WindowedGame> Runner<'g, G> {
    /// Starts the game's clock, and lets its bus wake `event_loop`.
    pub fn new(
        event_loop: &EventLoop<()>,
        game: &'g mut G,
        stepper: Stepper,
        pacing: Pacing,
    ) -> Self {
        Runner::with_clock(event_loop, game, stepper, pacing, time::now)
    }

    /// Like [`new`](Self::new), with another clock, for tests. winit still reads the deadlines that
    /// it is given as real time.
    pub fn with_clock(
        event_loop: &EventLoop<()>,
        game: &'g mut G,
        stepper: Stepper,
        pacing: Pacing,
        clock: impl Fn() -> Instant + 'g,
    ) -> Self {
        let waker = Waker::from(Arc::new(Proxy(event_loop.create_proxy())));
        Runner {
            alarm: Alarm::new(waker.clone()),
            driver: Some(Driver::new(game, stepper, pacing, waker, clock())),
            clock: Box::new(clock),
            redraw_by: None,
            suspended: true,
        }
    }

    fn event(&mut self, event_loop: &ActiveEventLoop, event: Event<()>) {
        if let Some(driver) = &mut self.driver {
            driver.event((self.clock)(), event);
            self.request_next_frame(event_loop);
        }
    }

    fn frame(&mut self, event_loop: &ActiveEventLoop, visible: bool) {
        if let Some(driver) = &mut self.driver {
            driver.set_visible(visible);
            driver.frame_with_clock(&self.clock);
            self.request_next_frame(event_loop);
        }
    }

    /// Arranges the wait or the redraw that leads to the next frame. Returns true if the frame is
    /// due and must run without a redraw.
    ///
    /// This follows every call to the game, since Windows calls no `about_to_wait` during a drag.
    fn request_next_frame(&mut self, event_loop: &ActiveEventLoop) -> bool {
        let Some(driver) = &mut self.driver else { return false };
        let now = (self.clock)();
        let mut next = driver.next_frame(now);
        self.alarm.set(if let NextFrame::At(deadline) = next { Some(deadline) } else { None });

        if next == NextFrame::Now {
            if self.redraw_by.is_none_or(|give_up| give_up <= now) {
                let window = driver.game().window().filter(|w| !self.suspended && can_be_seen(w));
                self.redraw_by = window.map(|window| {
                    window.request_redraw();
                    self.redraw_by.unwrap_or(now + REDRAW_TIMEOUT)
                });
            }
            next = self.redraw_by.filter(|&give_up| now < give_up).map_or(next, NextFrame::At);
        }
        schedule(event_loop, next);
        next == NextFrame::Now
    }
}

impl<G: WindowedGame> ApplicationHandler for Runner<'_, G> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.suspended = false;
        if let Some(driver) = &mut self.driver {
            driver.call((self.clock)(), |game, control| game.resumed(event_loop, control));
        }
    }

    fn window_event(
        &mut self,
        event_loop: &ActiveEventLoop,
        window_id: WindowId,
        event: WindowEvent,
    ) {
        let Some(driver) = &self.driver else { return };
        let is_frame = matches!(event, WindowEvent::RedrawRequested)
            && driver.game().window().map(Window::id) == Some(window_id);
        if is_frame {
            // A whole frame, due or not: the system may need the window drawn.
            self.redraw_by = None;
            self.frame(event_loop, !self.suspended);
        } else {
            self.event(event_loop, Event::WindowEvent { window_id, event });
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if self.request_next_frame(event_loop) {
            self.frame(event_loop, false);
        }
    }

    /// A send or the alarm. No `about_to_wait` may follow, so this does its work, and leaves the
    /// alarm set for whatever winit was asked to wait for.
    fn user_event(&mut self, event_loop: &ActiveEventLoop, (): ()) {
        self.about_to_wait(event_loop);
        self.alarm.follow(event_loop.control_flow());
    }

    fn device_event(
        &mut self,
        event_loop: &ActiveEventLoop,
        device_id: DeviceId,
        event: DeviceEvent,
    ) {
        self.event(event_loop, Event::DeviceEvent { device_id, event });
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.suspended = true;
        self.event(event_loop, Event::Suspended);
    }

    fn memory_warning(&mut self, event_loop: &ActiveEventLoop) {
        self.event(event_loop, Event::MemoryWarning);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.alarm.set(None);
        if let Some(driver) = self.driver.take() {
            driver.finish();
        }
    }
}

impl<G> fmt::Debug for Runner<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner").field("driver", &self.driver).finish_non_exhaustive()
    }
}

fn schedule(event_loop: &ActiveEventLoop, next: NextFrame) {
    match next {
        NextFrame::Now => event_loop.set_control_flow(ControlFlow::Poll),
        NextFrame::At(deadline) => event_loop.set_control_flow(time::wait_until(deadline)),
        NextFrame::WhenWoken => event_loop.set_control_flow(ControlFlow::Wait),
        NextFrame::Never => event_loop.exit(),
    }
}

/// A system that cannot tell answers `None`.
fn can_be_seen(window: &Window) -> bool {
    window.is_visible() != Some(false) && window.is_minimized() != Some(true)
}

struct Proxy(EventLoopProxy<()>);

impl Wake for Proxy {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // This fails once the loop has ended, when there is nobody to wake.
        let _ = self.0.send_event(());
    }
}
