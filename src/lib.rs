//! A message bus for multithreaded game engines.
//!
//! Any thread sends, a timer wheel holds what is delayed, and one [`Bus::drain`] a frame delivers it
//! all, in parallel where the receivers differ. A parallel drain gives exactly the result of a
//! one-thread queue, and the frame never waits for a producer.
//!
//! ```
//! use std::time::Duration;
//! use tickbus::{Bus, from_fn};
//!
//! enum Msg { Open, Close }
//!
//! let mut bus = Bus::new();
//! let sounds = bus.add_inbox();
//! let door = bus.add(from_fn(move |message, cx| {
//!     match message {
//!         Msg::Open => _ = cx.send_after(Duration::from_secs(3), cx.me(), Msg::Close),
//!         Msg::Close => cx.send(sounds, Msg::Close),
//!     }
//!     true // handled
//! }));
//!
//! let mut input = bus.producer();
//! std::thread::spawn(move || input.send(door, Msg::Open)).join().unwrap()?;
//!
//! bus.drain(Duration::from_millis(16));
//! assert!(bus.take_mail(sounds).is_none());
//! bus.drain(Duration::from_secs(3));
//! assert_eq!(bus.take_mail(sounds).unwrap().from, Some(door));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | Keep state in a world, such as an ECS, with messages from many crates | [`events`] |
//! | Receive in a handler | [`Listener`], [`from_fn`], [`Context`]; [`DynBus`] for a mix of types |
//! | Receive in your own loop | [`Bus::add_inbox`], [`Bus::take_mail`] |
//! | Reach many at once | [`Topic`], [`Bus::subscribe`], [`Bus::offer`] |
//! | Send from other threads | [`Producer`], [`SharedProducer`], [`Batch`] |
//! | Receive on another thread, or outside the simulation | [`local`] |
//! | Delay, repeat, refresh, debounce or cool down | [`Bus::send_after`], [`Letter`], [`Key`], [`Clock`] |
//! | Move, pause or slow a timer | [`retime`] |
//! | Set limits and threads | [`Builder`], [`Dispatch`], [`Pool`], [`JobSystem`] |
//! | Learn what became of a message | [`Report`], [`DeadLetter`], [`Trace`], [`Bus::set_name`] |
//! | Save, roll back or replay | [`Snapshot`], [`Bus::confirm`], [`Recording`], [`Replay`] |
//! | Load an old save after a patch | The module `patch`, with the feature `serde` |
//! | Find where two peers parted | [`desync`] |
//! | Run a fixed-step game loop | [`frame`] |
//!
//! The `docs` folder of the source has a guide, recipes, and the exact rules of order and timing.
//!
//! # Words
//!
//! - The *owner* is the thread that has the [`Bus`] and runs the frame. A *timer's owner* is something else: the
//!   listener or entity with which that timer [ends](Letter::owned_by).
//! - A *producer* is another thread's way in, and its *lane* is the bounded queue that it fills.
//! - A *timer* is a delayed or repeating message.
//! - A *drain* delivers in *rounds*: what the handlers of one round send is the next.
//! - A *dead letter* is a message that could not be delivered, with the reason.
//! - *Local* mail goes to what is [outside the simulation](local). [`Bus::drain_local`] is unrelated: it
//!   is a drain that leaves the lanes alone.
//!
//! # Cargo features
//!
//! Both are off by default.
//!
//! - `serde`: `Serialize` and `Deserialize` for ids, snapshots, recordings and traces.
//! - `tracing`: spans for drains and their rounds.

// Not `forbid`, which would reject the expansion of the safe macro `smallbox!`.
#![deny(unsafe_code)]

mod address;
mod bits;
mod bus;
mod command;
#[cfg(doctest)]
mod compile_fail;
mod deliver;
pub mod desync;
mod error;
pub mod events;
pub mod frame;
mod id;
mod lane;
pub mod local;
mod mail;
mod names;
mod producer;
mod report;
pub mod retime;
mod save;
mod stages;
mod state;
mod time;
mod timer;
pub mod trace;
mod util;

pub use address::{Address, Key, Topic};
pub use bus::{Builder, Bus, DynBus, Replay};
pub use command::Recording;
pub use deliver::{AnyListener, Context, Dispatch, FromFn, JobSystem, Listener, Pool, from_fn};
pub use error::{AddError, SendError};
use id::EntityId;
pub use id::{Inbox, ListenerId, MessageId, TimerId};
pub use mail::Letter;
pub use producer::{Batch, Producer, SharedProducer};
pub use report::{DeadLetter, DeadReason, Report};
#[cfg(feature = "serde")]
pub use save::{Checked, LoadError, patch};
pub use state::{Mail, Snapshot};
pub use time::{Clock, Time};
pub use timer::PendingTimer;
pub use trace::{Fate, Mermaid, Trace, TraceEvent};

/// The version of rayon that the bus uses, for its pools and parallel iterators.
pub use rayon;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/events.md")]
mod events_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
mod recipes {}

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/saving.md")]
mod saving {}

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/patches.md")]
mod patches_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/rollback.md")]
mod rollback_guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/checksums.md")]
mod checksums_guide {}

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/desyncs.md")]
mod desyncs_guide {}

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/replay.md")]
mod replay_guide {}

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/tracing.md")]
mod tracing_guide {}
