//! The state of a bus in version 1.

use super::{Address, Mail};
use crate::save::fields::List;
use crate::{Clock, Key, ListenerId, TimerId, Topic};

frozen! {
    /// Everything that decides what a bus does next.
    pub(super) struct Image<M, L> {
        pub(super) frame: u64,
        /// In nanoseconds.
        pub(super) now: u64,
        /// The readings of the clocks that the owner added.
        pub(super) clocks: List<u64>,
        pub(super) calls: u64,
        pub(super) owner_timers: u64,
        pub(super) slots: List<SavedSlot<M, L>>,
        /// The last one is reused first.
        pub(super) free_slots: List<u32>,
        /// Sorted by number.
        pub(super) topics: List<SavedTopic>,
        /// In the order of intake, which settles ties.
        pub(super) timers: List<Timer<M>>,
        pub(super) queue: List<Queued<M>>,
    }

    pub(super) struct SavedSlot<M, L> {
        /// The generation of the occupant, or of the next one if the slot is vacant.
        pub(super) generation: u32,
        pub(super) occupant: Occupant<M, L>,
    }

    /// `fixed` is the number of a fixed id.
    pub(super) enum Occupant<M, L> {
        Nobody,
        Listener { fixed: Option<u32>, state: L },
        Inbox { fixed: Option<u32>, mail: List<Mail<M>> },
    }

    pub(super) struct SavedTopic {
        pub(super) topic: Topic,
        /// With their priorities, in the order that they subscribed.
        pub(super) subscribers: List<(ListenerId, i32)>,
    }

    pub(super) struct Timer<M> {
        pub(super) id: TimerId,
        /// `None` for the bus's time.
        pub(super) clock: Option<Clock>,
        pub(super) due: u64,
        pub(super) repeat: Repeat,
        pub(super) key: Option<Key>,
        pub(super) letter: Addressed<M>,
    }

    pub(super) enum Repeat {
        Never,
        Every(u64),
        /// A zero period, after its first occurrence.
        EachDrain,
    }

    pub(super) enum Queued<M> {
        Mail { key: Option<Keyed>, letter: Addressed<M> },
        /// A due timer that is held over.
        Occurrence { timer: TimerId, due: u64 },
    }

    pub(super) enum Keyed {
        KeepFirst(Key),
        KeepLatest(Key),
    }

    pub(super) struct Addressed<M> {
        pub(super) to: Address,
        pub(super) from: Option<ListenerId>,
        pub(super) harmless: bool,
        pub(super) message: M,
    }
}
