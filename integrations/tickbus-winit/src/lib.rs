#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod alarm;
mod runner;

pub use runner::Runner;
pub use winit;

use tickbus::frame::{Control, Game, Pacing, Stepper};
use winit::error::EventLoopError;
use winit::event::Event;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::Window;

/// A [`Game`] that owns a winit window.
///
/// Its events are `WindowEvent`, `DeviceEvent`, `Suspended` and `MemoryWarning`. The window's
/// `RedrawRequested` arrives as a frame instead.
pub trait WindowedGame: Game<Event = Event<()>> {
    /// The place to create windows and surfaces. Called at the start, and after each `Suspended`.
    fn resumed(&mut self, event_loop: &ActiveEventLoop, control: &mut Control);

    /// The window whose redraws are the game's frames. With none, it updates but does not render.
    fn window(&self) -> Option<&Window>;
}

/// Runs `game` until it quits. The [crate's page](crate) has an example.
///
/// # Errors
///
/// Those of [`EventLoop::run_app`].
pub fn run(
    event_loop: EventLoop<()>,
    game: &mut impl WindowedGame,
    stepper: Stepper,
    pacing: Pacing,
) -> Result<(), EventLoopError> {
    let mut runner = Runner::new(&event_loop, game, stepper, pacing);
    event_loop.run_app(&mut runner)
}
