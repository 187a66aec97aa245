//! A bus for games that keep their state in a world, such as an ECS, and define messages in many crates.
//!
//! ```
//! use std::time::Duration;
//! use tickbus::events::{Events, Flow, message};
//!
//! struct Orc { health: i32, armour: i32 }
//! struct Hit(i32);
//! struct Died(usize);
//! message!(Hit = "combat/hit", Died = "combat/died");
//!
//! // The simplest world is a `Vec`, and its entities are the indices.
//! let mut world = vec![Orc { health: 10, armour: 3 }];
//! let mut events = Events::<Vec<Orc>>::new();
//!
//! events.each::<&mut Orc>().intercept(0, |hit: &mut Hit, orc, _| {
//!     hit.0 -= orc.armour;
//!     if hit.0 > 0 { Flow::Continue } else { Flow::Stop }
//! });
//! events.each::<&mut Orc>().on(|hit: &Hit, orc, cx| {
//!     orc.health -= hit.0;
//!     if orc.health <= 0 {
//!         cx.publish(Died(cx.me()));
//!     }
//! });
//! events.on(|died: &Died, world, _| _ = world.remove(died.0));
//!
//! events.send_after(Duration::from_secs(2), 0, Hit(13));
//! events.drain(Duration::from_secs(2), &mut world);
//! assert!(world.is_empty());
//! ```
//!
//! | To | See |
//! |---|---|
//! | Declare a message type | [`message!`] |
//! | Handle it with the whole world | [`Events::on`] |
//! | Handle it with its receiver's state, in parallel | [`Events::each`] |
//! | Change or stop it on its way | [`Events::intercept`], [`Each::intercept`] |
//! | Pass it up to a parent | [`Events::bubble`] |
//! | End a timer with its owner | [`Letter::owned_by`](crate::Letter::owned_by) |
//! | Save, load or replay | [`snapshot`](crate::Bus::snapshot), `Events::loader`, [`Events::replay`] |
//! | Use a world of your own | [`Engine`], [`Table`]; the adapters have those for hecs and Bevy |
//!
//! [`Events`] is a [`Bus`](crate::Bus) of [`AnyMessage`]s, and dereferences to it. So producers,
//! inboxes, clocks, limits, the trace and snapshots are those of any bus.

mod any;
mod bubble;
mod context;
mod engine;
mod fast_path;
#[cfg(feature = "serde")]
mod files;
mod owner;
mod parallel;
mod register;
mod replay;
mod routes;
mod serial;
mod steps;
mod traits;
mod visit;

#[doc(inline)]
pub use crate::__message as message;
pub use crate::id::EntityId;
pub use any::AnyMessage;
pub use context::Context;
pub use engine::{Engine, Fetch, Split, Table, To};
#[cfg(feature = "serde")]
pub use files::{Loader, RecordingFile, SnapshotFile};
pub use owner::{Events, NoListener};
pub use register::{Each, Flow, Handled, HandlerId, TypeNameClash};
pub use replay::Replay;
#[doc(hidden)]
pub use traits::private;
pub use traits::{MapEntities, Message};
