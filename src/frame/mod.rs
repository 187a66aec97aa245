//! A frame loop that drains a bus in fixed steps and sleeps when there is nothing to do.
//!
//! [`run`] joins a [`Game`] to a [`Platform`]: it hands the game the platform's events, and updates
//! and renders when none is waiting and the [`Pacing`] calls for a frame.
//!
//! ```
//! use std::time::Duration;
//! use tickbus::frame::{self, Control, Drainable, Game, Headless, Pacing, Stepper};
//! use tickbus::{Bus, Inbox, Report};
//!
//! struct Server {
//!     bus: Bus<&'static str>,
//!     console: Inbox,
//! }
//!
//! impl Game for Server {
//!     type Event = ();
//!
//!     fn bus(&mut self) -> impl Drainable {
//!         &mut self.bus
//!     }
//!
//!     fn after_drain(&mut self, _: Report, control: &mut Control) {
//!         while let Some(mail) = self.bus.take_mail(self.console) {
//!             if mail.message == "stop" {
//!                 control.quit();
//!             }
//!         }
//!     }
//! }
//!
//! let mut bus = Bus::new();
//! let console = bus.add_inbox();
//! bus.send_after(Duration::from_millis(50), console, "stop");
//!
//! let mut server = Server { bus, console };
//! frame::run(&mut Headless::new(), &mut server, Stepper::default(), Pacing::OnDemand);
//! assert!(server.bus.now() >= Duration::from_millis(50));
//! ```
//!
//! The layers below `run` are public too. A [`Driver`] is the same loop for a platform that owns
//! the thread and calls back. A [`Stepper`] is only the arithmetic, and knows no bus.

mod control;
mod drainable;
mod driver;
mod game;
mod headless;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
mod instant;
mod platform;
mod rate;
mod smoothing;
mod stepper;

pub use control::{Control, Pacing};
pub use drainable::Drainable;
pub use driver::{Driver, NextFrame};
pub use game::Game;
pub use headless::Headless;
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
pub use instant::Instant;
pub use platform::{Platform, run};
pub use rate::{RangeError, Rate};
pub use stepper::Stepper;

/// The loop's time. It is `std::time::Instant`, except on `wasm32-unknown-unknown`, which cannot
/// make one. There it is a type of this crate's: add the host's time to `Instant::ORIGIN`.
#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
#[doc(no_inline)]
pub use std::time::Instant;

#[cfg(doctest)]
#[doc = include_str!("../../docs/frame-loop.md")]
struct Manual;
