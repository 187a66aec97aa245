//! Who is on the bus: listeners, inboxes and subscriptions.

mod inboxes;
mod listeners;
mod topics;

pub(crate) use inboxes::Inboxes;
pub use inboxes::Mail;
pub(crate) use listeners::{Directory, Listeners, Slot, Stamp};
pub(crate) use topics::Topics;
