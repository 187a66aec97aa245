//! Finding where two peers parted.
//!
//! With [`hash_deliveries`](crate::Bus::hash_deliveries), their checksums differ from the first frame
//! in which they deliver differently. Each function here then names the first [`Difference`] in words.
//!
//! | You have from each peer | Call | It names |
//! |---|---|---|
//! | A [`Recording`](crate::Recording) | [`compare_recordings`], [`compare_recordings_with`], [`compare_event_recordings`] | The frame, message and receiver, and the chain of causes |
//! | A [`Trace`](crate::Trace) | [`compare_traces`] | The same, even if a handler read something that no recording holds |
//! | A [`Snapshot`](crate::Snapshot) | [`compare_snapshots`] | The listener, inbox, subscription, timer, queued message, clock or counter |
//!
//! ```
//! use std::time::Duration;
//! use tickbus::{Bus, Replay, desync};
//!
//! let recordings = [20, 21].map(|damage| {
//!     let mut bus = Bus::<u32>::new();
//!     let orc = bus.add_inbox();
//!     bus.start_recording();
//!     bus.send_after(Duration::from_secs(3), orc, damage);
//!     (0..5).for_each(|_| _ = bus.drain(Duration::from_secs(1)));
//!     bus.stop_recording().unwrap()
//! });
//!
//! let replays = recordings.each_ref().map(|recording| Replay::new(recording, Bus::new()));
//! let difference = desync::compare_recordings(replays, u64::MAX).unwrap();
//! assert_eq!((difference.frame(), difference.texts()), (3, [Some("20"), Some("21")]));
//! println!("{difference}");
//! ```

mod causes;
mod difference;
mod frames;
mod items;
mod mismatch;
mod recordings;
mod replaying;
mod snapshots;
mod traces;
mod words;

pub use difference::Difference;
pub use recordings::{compare_event_recordings, compare_recordings, compare_recordings_with};
pub use snapshots::compare_snapshots;
pub use traces::compare_traces;
