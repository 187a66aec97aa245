//! The game's side of the loop.

use std::time::Duration;

use super::{Control, Drainable};
use crate::Report;

/// What the loop runs. The [module's page](super) has an example.
///
/// A frame is: for each due step, a drain, [`after_drain`](Self::after_drain) and
/// [`update`](Self::update); then [`render`](Self::render). A frame with no step drains once with
/// no time passing, so mail flows in a pause and at low speeds.
#[allow(unused_variables)]
pub trait Game {
    /// The platform's events.
    type Event;

    /// Lends the loop the bus to drain: `&mut self.bus`, or `(&mut self.bus, &self.world)` if its
    /// listeners read a world. It must be the same bus every time.
    fn bus(&mut self) -> impl Drainable;

    /// Handles one event, between frames.
    fn event(&mut self, event: Self::Event, control: &mut Control) {}

    /// Follows every drain, step or not. Read inboxes and dead letters here.
    fn after_drain(&mut self, report: Report, control: &mut Control) {}

    /// Moves the game on by one fixed step of length `dt`.
    fn update(&mut self, dt: Duration, control: &mut Control) {}

    /// Draws a frame, unless the window is hidden. `blend` is [`Stepper::blend`](super::Stepper::blend).
    fn render(&mut self, blend: f32, control: &mut Control) {}

    /// Called once, when the loop ends other than by a panic. Undelivered mail is still on the bus.
    fn exit(&mut self) {}
}
