//! Hearing the simulation from outside it: a HUD, audio, a log, or another thread.
//!
//! What is *local* belongs to one machine. It changes no id, [`Report`](crate::Report), checksum,
//! snapshot or recording, and a restore leaves it in place. So one peer can have it and another not.
//!
//! - A local listener is a closure that the drain calls: [`Bus::add_local`](crate::Bus::add_local).
//! - A [`Receiver`] is an inbox that any thread can own:
//!   [`Bus::add_receiver`](crate::Bus::add_receiver).
//!
//! Each has a [`ListenerId::local`](crate::ListenerId::local), and gets what is sent to that or to
//! the topics that it subscribes to. It gets a round's mail in order, after the round's handlers.
//!
//! ```
//! # use {std::time::Duration, tickbus::*};
//! const SQUARER: ListenerId = ListenerId::local("squarer");
//! let mut bus = Bus::<u32>::new();
//! let answers = bus.add_inbox();
//!
//! let mut requests = bus.add_receiver(SQUARER, 100)?;
//! let worker = std::thread::spawn(move || {
//!     let mail = requests.recv().unwrap();
//!     requests.reply(&mail, mail.message * mail.message).unwrap();
//! });
//!
//! bus.post(Letter::new(SQUARER, 7).from_inbox(answers));
//! bus.drain(Duration::ZERO);
//! worker.join().unwrap();
//! bus.drain(Duration::ZERO);
//! assert_eq!(bus.take_mail(answers).unwrap().message, 49);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Since the simulation does not know who listens:
//!
//! - A topic's message with only local subscribers is still a dead letter. Send it as
//!   [`harmless`](crate::Letter::harmless), or to a topic that [keeps it](crate::Bus::keep_last).
//! - A frame that is simulated again after a restore is heard again, and so are the last values,
//!   unless the listener takes [only confirmed](crate::Bus::only_confirmed) mail.
//! - An [`offer`](crate::Bus::offer) is not heard.

mod channel;
mod chute;
mod confirming;
mod member;
mod members;
#[cfg(all(test, tickbus_loom))]
mod models;
mod moving;
mod receiver;
mod signals;
#[cfg(all(test, not(tickbus_loom)))]
mod tests;
mod unconfirmed;

pub(crate) use chute::Chute;
pub(crate) use members::{Locals, Restore};
pub use receiver::{Receiver, RecvError};
pub(crate) use unconfirmed::Stamp;
