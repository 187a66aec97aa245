//! The state of a bus in version 1.

use std::hash::{Hash, Hasher};

use super::{Address, Mail};
use crate::{Clock, Key, ListenerId, TimerId, Topic};

saved! {
    /// Everything that decides what a bus does next. `M` and `L` are references when saving.
    #[derive(Hash)]
    pub(crate) struct Image<M, L> {
        pub(crate) frame: u64,
        /// In nanoseconds.
        pub(crate) now: u64,
        /// The readings of the clocks that the owner added.
        pub(crate) clocks: List<u64>,
        pub(crate) calls: u64,
        pub(crate) owner_timers: u64,
        pub(crate) slots: List<SavedSlot<M, L>>,
        /// The last one is reused first.
        pub(crate) free_slots: List<u32>,
        /// Sorted by number.
        pub(crate) topics: List<SavedTopic>,
        /// In the order of intake, which settles ties.
        pub(crate) timers: List<Timer<M>>,
        pub(crate) queue: List<Queued<M>>,
    }

    #[derive(Hash)]
    pub(crate) struct SavedSlot<M, L> {
        /// The generation of the occupant, or of the next one if the slot is vacant.
        pub(crate) generation: u32,
        pub(crate) occupant: Occupant<M, L>,
    }

    /// `fixed` is the number of a fixed id.
    #[derive(Hash)]
    pub(crate) enum Occupant<M, L> {
        Nobody,
        Listener { fixed: Option<u32>, state: L },
        Inbox { fixed: Option<u32>, mail: List<Mail<M>> },
    }

    #[derive(Hash)]
    pub(crate) struct SavedTopic {
        pub(crate) topic: Topic,
        /// With their priorities, in the order that they subscribed.
        pub(crate) subscribers: List<(ListenerId, i32)>,
    }

    #[derive(Hash)]
    pub(crate) struct Timer<M> {
        pub(crate) id: TimerId,
        /// `None` for the bus's time.
        pub(crate) clock: Option<Clock>,
        pub(crate) due: u64,
        pub(crate) repeat: Repeat,
        pub(crate) key: Option<Key>,
        pub(crate) letter: Addressed<M>,
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Repeat {
        Never,
        Every(u64),
        /// A zero period, after its first occurrence.
        EachDrain,
    }

    #[derive(Hash)]
    pub(crate) enum Queued<M> {
        Mail { key: Option<Keyed>, letter: Addressed<M> },
        /// A due timer that is held over.
        Occurrence { timer: TimerId, due: u64 },
    }

    #[derive(Clone, Copy, Hash)]
    pub(crate) enum Keyed {
        KeepFirst(Key),
        KeepLatest(Key),
    }

    #[derive(Hash)]
    pub(crate) struct Addressed<M> {
        pub(crate) to: Address,
        pub(crate) from: Option<ListenerId>,
        pub(crate) harmless: bool,
        pub(crate) message: M,
    }
}

/// A `Vec` that is hashed item by item, because a slice of integers hashes in the machine's byte
/// order. It also reserves no memory for items that it has not read yet.
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T: Hash> Hash for List<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.0.len());
        self.0.iter().for_each(|item| item.hash(hasher));
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items))
    }
}
