//! The browser's clock, in the terms of the frame loop and of winit.

use std::sync::LazyLock;
use std::task::Waker;

use tickbus::frame::Instant;
use winit::event_loop::ControlFlow;

/// The moment that `Instant::ORIGIN` stands for.
static ORIGIN: LazyLock<web_time::Instant> = LazyLock::new(web_time::Instant::now);

pub(crate) fn now() -> Instant {
    Instant::ORIGIN + ORIGIN.elapsed()
}

pub(crate) fn wait_until(deadline: Instant) -> ControlFlow {
    ORIGIN.checked_add(deadline - Instant::ORIGIN).map_or(ControlFlow::Wait, ControlFlow::WaitUntil)
}

/// A browser has no loop of its own that ignores winit's deadlines, so there is nothing to do.
pub(crate) struct Alarm;

impl Alarm {
    pub(crate) fn new(_: Waker) -> Alarm {
        Alarm
    }

    pub(crate) fn set(&mut self, _: Option<Instant>) {}

    pub(crate) fn follow(&mut self, _: ControlFlow) {}
}
