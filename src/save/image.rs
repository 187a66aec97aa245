//! The state of a bus as plain lists, in one order whatever its layout in memory.
//!
//! A checksum is the hash of an [`Image`], and a save file holds one. So these types are version 1
//! of the format: changing a name, a type or an order here takes a new version.

use std::hash::{Hash, Hasher};

use crate::mail::{Detail, Envelope, Header, Keep, Waiting};
use crate::state::{BusState, Slot, Stamp, Topics};
use crate::timer::{Listed, Place};
use crate::{Address, Clock, Key, ListenerId, Mail, TimerId, Topic};

/// Declares types that are part of the format.
macro_rules! saved {
    ($($item:item)+) => {$(
        #[cfg_attr(
            feature = "serde",
            derive(serde::Serialize, serde::Deserialize),
            serde(rename_all = "snake_case", deny_unknown_fields)
        )]
        $item
    )+};
}
#[cfg(feature = "serde")]
pub(super) use saved;

saved! {
    /// All that decides what a bus does next. It borrows or owns, as `M` and `L` do.
    #[derive(Hash)]
    pub(super) struct Image<M, L> {
        pub(super) frame: u64,
        /// In nanoseconds.
        pub(super) now: u64,
        /// The readings of the clocks that the owner added.
        pub(super) clocks: List<u64>,
        pub(super) calls: u64,
        pub(super) owner_timers: u64,
        pub(super) slots: List<SavedSlot<M, L>>,
        /// The last is used first.
        pub(super) free_slots: List<u32>,
        /// By number.
        pub(super) topics: List<SavedTopic>,
        /// In the order of intake, which settles ties.
        pub(super) timers: List<Timer<M>>,
        pub(super) queue: List<Queued<M>>,
    }

    #[derive(Hash)]
    pub(super) struct SavedSlot<M, L> {
        /// That of its occupant, or of the next.
        pub(super) generation: u32,
        pub(super) occupant: Occupant<M, L>,
    }

    /// `fixed` is the number of a fixed id.
    #[derive(Hash)]
    pub(super) enum Occupant<M, L> {
        Nobody,
        Listener { fixed: Option<u32>, state: L },
        Inbox { fixed: Option<u32>, mail: List<Mail<M>> },
    }

    #[derive(Hash)]
    pub(super) struct SavedTopic {
        pub(super) topic: Topic,
        /// With their priorities, in the order that they subscribed.
        pub(super) subscribers: List<(ListenerId, i32)>,
    }

    #[derive(Hash)]
    pub(super) struct Timer<M> {
        pub(super) id: TimerId,
        /// `None` for the bus's time.
        pub(super) clock: Option<Clock>,
        pub(super) due: u64,
        pub(super) repeat: Repeat,
        pub(super) key: Option<Key>,
        pub(super) letter: Addressed<M>,
    }

    #[derive(Clone, Copy, Hash)]
    pub(super) enum Repeat {
        Never,
        Every(u64),
        /// A zero period, after its first occurrence.
        EachDrain,
    }

    #[derive(Hash)]
    pub(super) enum Queued<M> {
        Mail { key: Option<Keyed>, letter: Addressed<M> },
        /// A due timer that is held over.
        Occurrence { timer: TimerId, due: u64 },
    }

    #[derive(Clone, Copy, Hash)]
    pub(super) enum Keyed {
        KeepFirst(Key),
        KeepLatest(Key),
    }

    #[derive(Hash)]
    pub(super) struct Addressed<M> {
        pub(super) to: Address,
        pub(super) from: Option<ListenerId>,
        pub(super) harmless: bool,
        pub(super) message: M,
    }
}

/// A `Vec` that is hashed item by item, since a slice of integers is hashed in the machine's byte
/// order, and that makes no room for items until it has read them.
pub(super) struct List<T>(pub(super) Vec<T>);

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

impl<'a, M, L> Image<&'a M, &'a L> {
    pub(super) fn of(state: &'a BusState<M, L>) -> Self {
        let BusState { timers, listeners, counters, .. } = state;
        Self {
            frame: counters.frame,
            now: timers.now(),
            clocks: timers.clocks().skip(1).filter_map(|clock| timers.now_on(clock)).collect(),
            calls: counters.calls,
            owner_timers: counters.owner_timers,
            slots: (0..listeners.slots.len()).map(|index| slot(state, index)).collect(),
            free_slots: listeners.free.iter().copied().collect(),
            topics: topics(&state.topics),
            timers: timers.list().map(|(listed, envelope)| timer(listed, envelope)).collect(),
            queue: queue(state),
        }
    }
}

fn slot<M, L>(
    BusState { listeners, inboxes, .. }: &BusState<M, L>,
    index: usize,
) -> SavedSlot<&M, &L> {
    let fixed = |stamp: Stamp| listeners.directory.id(index, stamp).fixed_number();
    let (generation, occupant) = match listeners.slots[index] {
        Slot::Vacant(generation) => (generation, Occupant::Nobody),
        Slot::Listener(stamp, ref state) => {
            (stamp.generation(), Occupant::Listener { fixed: fixed(stamp), state })
        }
        Slot::Inbox(stamp, inbox) => {
            let mail = inboxes.mail(inbox).iter().map(|mail| {
                let Mail { to, from, due, frame, ref message } = *mail;
                Mail { to, from, due, frame, message }
            });
            (stamp.generation(), Occupant::Inbox { fixed: fixed(stamp), mail: mail.collect() })
        }
    };
    SavedSlot { generation, occupant }
}

fn topics(topics: &Topics) -> List<SavedTopic> {
    let mut numbers: Vec<Topic> = topics.iter().collect();
    numbers.sort_unstable();
    let save = |topic: Topic| {
        let ranked = topics.subscribers(topic).iter().map(|id| (id, topics.priority(id, topic)));
        SavedTopic { topic, subscribers: ranked.collect() }
    };
    numbers.into_iter().map(save).collect()
}

fn timer<M>(Listed { timing, place, .. }: Listed, envelope: &Envelope<M>) -> Timer<&M> {
    let repeat = match place {
        Place::EveryDrain => Repeat::EachDrain,
        Place::Wheel | Place::Queue => timing.period.map_or(Repeat::Never, Repeat::Every),
    };
    let (clock, letter) = (timing.clock.added(), Addressed::of(envelope));
    Timer { id: timing.id, clock, due: timing.due, repeat, key: timing.key, letter }
}

fn queue<'a, M, L>(BusState { queue, timers, .. }: &'a BusState<M, L>) -> List<Queued<&'a M>> {
    let mail = |envelope: &'a Envelope<M>| {
        let extras = envelope.header.read(queue.extras());
        let key = match extras.detail {
            Detail::None => None,
            Detail::Keyed(key, keep) => Some(Keyed::new(key, keep)),
            Detail::Timer(_) => {
                unreachable!("a timer that has fired is in its drain's first round")
            }
        };
        Queued::Mail { key, letter: Addressed::sent_by(extras.from, envelope) }
    };
    let save = |waiting| match waiting {
        Waiting::Mail(envelope) => mail(envelope),
        Waiting::Timer { id, due, .. } => Queued::Occurrence { timer: id, due },
    };
    queue.iter(|id| timers.is_held(id)).map(save).collect()
}

impl Keyed {
    pub(super) fn new(key: Key, keep: Keep) -> Self {
        match keep {
            Keep::First => Self::KeepFirst(key),
            Keep::Latest => Self::KeepLatest(key),
        }
    }
}

impl<'a, M> Addressed<&'a M> {
    /// For an envelope that has no extras.
    pub(super) fn of(envelope: &'a Envelope<M>) -> Self {
        Self::sent_by(envelope.header.sender(), envelope)
    }

    fn sent_by(from: Option<ListenerId>, Envelope { header, message }: &'a Envelope<M>) -> Self {
        Self { to: header.to(), from, harmless: header.has(Header::HARMLESS), message }
    }
}
