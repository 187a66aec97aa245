//! Maps winit's callbacks onto a `Driver`.

use std::fmt;
use std::sync::Arc;
use std::task::Wake;
use std::time::{Duration, Instant};

use tickbus::frame::{Driver, NextFrame, Pacing, Stepper};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, Event, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Window, WindowId};

use crate::WindowedGame;

/// How long a due frame waits for its redraw before it runs without one. Some systems hold back a
/// hidden window's redraws and give no other sign that it is hidden.
const PATIENCE: Duration = Duration::from_millis(20);

/// The [`ApplicationHandler`] behind [`run`](crate::run), for wrapping in one of your own or for
/// winit's other ways to run a loop.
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
}

impl<'g, G: WindowedGame> Runner<'g, G> {
    /// Starts the game's clock, and lets its bus wake `event_loop`.
    pub fn new(
        event_loop: &EventLoop<()>,
        game: &'g mut G,
        stepper: Stepper,
        pacing: Pacing,
    ) -> Self {
        Runner::with_clock(event_loop, game, stepper, pacing, Instant::now)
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
        let waker = Arc::new(Proxy(event_loop.create_proxy())).into();
        Runner {
            driver: Some(Driver::new(game, stepper, pacing, waker, clock())),
            clock: Box::new(clock),
            redraw_by: None,
            suspended: true,
        }
    }

    fn event(&mut self, event: Event<()>) {
        if let Some(driver) = &mut self.driver {
            driver.event((self.clock)(), event);
        }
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
        let Some(driver) = &mut self.driver else { return };
        let is_frame = matches!(event, WindowEvent::RedrawRequested)
            && driver.game().window().map(Window::id) == Some(window_id);
        if !is_frame {
            return self.event(Event::WindowEvent { window_id, event });
        }
        // A whole frame, due or not: while a window is dragged on Windows, nothing else is called.
        let now = (self.clock)();
        self.redraw_by = None;
        driver.set_visible(!self.suspended);
        driver.frame(now);
        schedule(event_loop, driver.next_frame(now));
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(driver) = &mut self.driver else { return };
        let now = (self.clock)();
        let next = driver.next_frame(now);
        if next != NextFrame::Now {
            return schedule(event_loop, next);
        }
        if let Some(give_up) = self.redraw_by.filter(|&give_up| now < give_up) {
            return schedule(event_loop, NextFrame::At(give_up));
        }
        match driver.game().window().filter(|window| !self.suspended && can_be_seen(window)) {
            Some(window) => {
                window.request_redraw();
                if self.redraw_by.is_none() {
                    self.redraw_by = Some(now + PATIENCE);
                    return schedule(event_loop, NextFrame::At(now + PATIENCE));
                }
            }
            None => self.redraw_by = None,
        }
        driver.set_visible(false);
        driver.frame(now);
        schedule(event_loop, driver.next_frame(now));
    }

    fn device_event(&mut self, _: &ActiveEventLoop, device_id: DeviceId, event: DeviceEvent) {
        self.event(Event::DeviceEvent { device_id, event });
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.suspended = true;
        self.event(Event::Suspended);
    }

    fn memory_warning(&mut self, _: &ActiveEventLoop) {
        self.event(Event::MemoryWarning);
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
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
        NextFrame::At(deadline) => event_loop.set_control_flow(ControlFlow::WaitUntil(deadline)),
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
