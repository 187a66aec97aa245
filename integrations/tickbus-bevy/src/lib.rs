#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]

pub mod events;

mod directory;
mod mailbox;
mod owner;
mod plugin;
mod promises;
mod sender;

pub use mailbox::Mailbox;
pub use owner::BusOwner;
pub use plugin::{DrainSystems, TickbusPlugin};
pub use sender::{BusSender, Recipient};
