#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod runner;
#[cfg_attr(all(target_family = "wasm", target_os = "unknown"), path = "time/web.rs")]
#[cfg_attr(not(all(target_family = "wasm", target_os = "unknown")), path = "time/native.rs")]
mod time;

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
/// On the web it never returns: winit leaves by throwing a JavaScript exception. To avoid that,
/// give a [`Runner`] to winit's `spawn_app`, as the example `web` does.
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
