//! What a game may change about the loop that runs it.

use super::{Rate, Stepper};

/// When the loop runs a frame. The [`Stepper`] decides how many steps that frame takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pacing {
    /// As fast as possible, or as fast as a `render` that waits for the display allows. While the
    /// window is hidden, 60 frames a second.
    Uncapped,
    /// At most this many frames a second, asleep in between. Deadlines are counted from the start
    /// of the loop, so a late frame does not delay the others; missed frames are not made up.
    Capped(Rate),
    /// Asleep until there is an event, a producer sends, a timer is due, or the game has
    /// [asked for a frame](Control::request_frame).
    ///
    /// Game time passes during the sleep, but the steps slept through are merged into one drain
    /// and one [`update`](super::Game::update). They run before the event or the send that ended
    /// the sleep is looked at, so a delay that it starts counts from the present.
    OnDemand,
}

/// Lets a [`Game`](super::Game) change or end the running loop.
///
/// ```
/// use tickbus::frame::{Control, Pacing};
///
/// fn on_key(key: char, control: &mut Control) {
///     match key {
///         'p' => {
///             control.stepper_mut().set_paused(true);
///             control.set_pacing(Pacing::OnDemand);
///         }
///         'q' => control.quit(),
///         _ => {}
///     }
/// }
/// ```
#[derive(Debug)]
pub struct Control {
    pub(super) stepper: Stepper,
    pub(super) pacing: Pacing,
    pub(super) frame_requested: bool,
    pub(super) quitting: bool,
}

impl Control {
    pub(super) fn new(stepper: Stepper, pacing: Pacing) -> Control {
        Control { stepper, pacing, frame_requested: false, quitting: false }
    }

    /// Ends the loop. The game's next call, and its last, is [`exit`](super::Game::exit).
    pub fn quit(&mut self) {
        self.quitting = true;
    }

    /// Asks [`Pacing::OnDemand`] for another frame within `1 / rate` real seconds, even in a pause.
    ///
    /// Call it in every frame of an animation: no steps are merged while you do.
    pub fn request_frame(&mut self) {
        self.frame_requested = true;
    }

    /// The pacing in force.
    pub fn pacing(&self) -> Pacing {
        self.pacing
    }

    /// Changes the pacing, from the next frame on.
    pub fn set_pacing(&mut self, pacing: Pacing) {
        self.pacing = pacing;
    }

    /// The stepper, which counts steps, game time and dropped time.
    pub fn stepper(&self) -> &Stepper {
        &self.stepper
    }

    /// The stepper, to pause it or change its speed.
    pub fn stepper_mut(&mut self) -> &mut Stepper {
        &mut self.stepper
    }
}
