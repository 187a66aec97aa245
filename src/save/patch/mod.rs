//! Saves that outlive a patch. It needs the feature `serde`.
//!
//! A [`restore`](crate::Bus::restore) replaces all that start-up has wired with what the save holds.
//! A [`load`](crate::Bus::load) also keeps what a patch or a mod has added since.
//!
//! ```
//! use std::time::Duration;
//! use tickbus::{Bus, Topic};
//!
//! const DEATHS: Topic = Topic::named("deaths");
//!
//! // The game as it was released.
//! let mut old = Bus::<String>::new();
//! let log = old.add_inbox();
//! let guest = old.add_inbox(); // made during play
//! old.send(guest, "a secret".into());
//! let file = serde_json::to_string(&old.snapshot())?;
//!
//! // Its start-up after a patch.
//! let mut bus = Bus::<String>::new();
//! let log = bus.add_inbox();
//! bus.mark_original_wiring();
//! let medals = bus.add_inbox(); // the save has given this id to the guest
//! bus.subscribe_inbox(medals, DEATHS);
//! bus.mark_wiring("medals");
//! let start = bus.snapshot();
//!
//! let loaded = bus.load(&serde_json::from_str(&file)?, &start)?;
//! let medals = loaded.inbox(medals);
//! bus.send(DEATHS, "an orc".into());
//! bus.drain(Duration::ZERO);
//! assert!(bus.mail(medals).map(|mail| mail.message).eq(["an orc"]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Keep what start-up wired | [`Bus::load`](crate::Bus::load), [`Bus::mark_wiring`](crate::Bus::mark_wiring), [`Loaded`] |
//! | Change or drop messages and listeners | [`Snapshot::migrate`](crate::Snapshot::migrate), [`Recording::migrate`](crate::Recording::migrate) |
//! | Change or drop events | [`Loader`](crate::events::Loader) |
//! | Learn what was left out | [`Dropped`] |

mod carry;
mod loaded;
mod marks;
mod migrate;
mod plan;
mod remove;
mod rewire;

pub use super::dropped::{Dropped, Place};
pub use loaded::Loaded;
pub(crate) use remove::end_timer;
