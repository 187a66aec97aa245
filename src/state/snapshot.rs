//! A copy of a bus's state.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{BusState, Results};
use crate::util::clone_in_place;

/// The state of a bus at one moment, for [`Bus::restore`](crate::Bus::restore).
///
/// It holds the listeners, inboxes and their mail, subscriptions, last values, clocks, timers with
/// their keys and speeds, queued mail, the counters behind ids, dead letters and the last report. It
/// does not hold what is still in a lane, anything [local](crate::local), the builder's settings, the
/// budget or the trace.
///
/// The default is the snapshot of an empty bus.
///
/// With the `serde` feature it is `Serialize` and `Deserialize`, in a versioned format that later
/// releases will read. A file that is cut short, inconsistent or newer is an error. For JSON, turn on
/// serde_json's `float_roundtrip` feature, or floats may come back slightly changed.
///
/// ```
/// # use std::time::Duration;
/// # use tickbus::{Bus};
/// let mut bus: Bus<u32> = Bus::new();
/// let inbox = bus.add_inbox();
/// let saved = bus.snapshot();
///
/// let mut other = Bus::new();
/// other.restore(&saved);
/// assert!(other.contains(inbox.id()));
/// ```
pub struct Snapshot<M, L = ()> {
    pub(crate) state: BusState<M, L>,
    pub(crate) results: Results<M>,
    pub(crate) origin: Origin,
}

clone_in_place!(Snapshot<M, L> { state, results, origin });

/// Where a snapshot came from. A restore needs it to keep the timer ids of producers apart from the
/// snapshot's, and to record no state twice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    /// The identity of the bus, or 0 for a file.
    pub(crate) bus: u64,
    /// Every producer's timer id in the snapshot has a lane number below this.
    pub(crate) id_bound: u64,
    /// How often the owner had called `take_in` since the last drain.
    pub(crate) intakes: u64,
    /// The identity of the trace that was under way, or 0, and the place in it.
    pub(crate) traced: (u64, u64),
    /// It is a loaded game, so restoring it is never a rollback.
    pub(crate) is_load: bool,
    pub(crate) state: StateId,
}

/// Two snapshots with one id hold the same state. The default is that of an empty bus.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct StateId {
    /// The identity of a recording, if `number` is one of its marks.
    pub(crate) issuer: u64,
    pub(crate) number: u64,
}

impl StateId {
    pub(crate) fn unique() -> Self {
        Self { issuer: new_identity(), number: 0 }
    }
}

/// A number that is not 0 and that this process has not had before.
pub(crate) fn new_identity() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    // Relaxed: the numbers only need to differ.
    NEXT.fetch_add(1, Relaxed)
}

impl<M, L> Snapshot<M, L> {
    /// The bus's [`frame`](crate::Bus::frame) when the snapshot was taken.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.snapshot().frame(), 1);
    /// ```
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.state.counters.frame
    }

    /// The bus's [time](crate::Bus::now) when the snapshot was taken.
    ///
    /// ```
    /// # use std::time::Duration;
    /// # use tickbus::{Bus};
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.drain(Duration::from_secs(3));
    /// assert_eq!(bus.snapshot().now(), Duration::from_secs(3));
    /// ```
    #[must_use]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.state.timers.now())
    }
}

impl<M, L> Default for Snapshot<M, L> {
    fn default() -> Self {
        Self { state: BusState::default(), results: Results::default(), origin: Origin::default() }
    }
}

impl<M, L> fmt::Debug for Snapshot<M, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("frame", &self.frame())
            .field("listeners", &self.state.listeners.len)
            .field("queued", &self.state.queue.len())
            .field("timers", &self.state.timers.len())
            .finish_non_exhaustive()
    }
}
