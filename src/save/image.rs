//! Lists the state of a bus in one order, whatever its layout in memory.

use super::v1::{
    self, Addressed, Image, Keyed, List, Occupant, Queued, Repeat, SavedSlot, SavedTopic, Timer,
};
use crate::mail::{Detail, Envelope, Header, Keep, Waiting};
use crate::state::{BusState, Slot, Stamp, Topics};
use crate::timer::{Listed, Place};
use crate::{Key, ListenerId, Topic};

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
            let mail = inboxes.mail(inbox).iter().map(v1::Mail::of);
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
        Self { to: header.to().into(), from, harmless: header.has(Header::HARMLESS), message }
    }
}
