//! Each part of a state as a list of things in words.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;
use std::time::Duration;

use crate::events::AnyMessage;
use crate::mail::{Envelope, Extras, Header, Hold, Waiting};
use crate::retime::Speed;
use crate::state::{BusState, Slot};
use crate::timer::{Listed, Place};
use crate::trace::Names;
use crate::util::digest_of;
use crate::{Address, Clock, ListenerId, Time};

/// One thing in a state.
pub(super) struct Item<'a> {
    /// All that the bus knows of it.
    pub(super) words: String,
    pub(super) about: Option<Address>,
    /// Its message or listener, with the hash of that.
    pub(super) value: Option<(u64, &'a dyn Debug)>,
}

impl Item<'_> {
    fn plain(words: String) -> Self {
        Self { words, about: None, value: None }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let hash = |item: &Self| item.value.map(|(hash, _)| hash);
        hash(self) == hash(other) && self.words == other.words
    }
}

pub(super) struct Lister<'a, M, L> {
    pub(super) state: &'a BusState<M, L>,
    pub(super) names: &'a Names,
}

impl<'a, M: Hash + Debug + 'static, L: Hash + Debug> Lister<'a, M, L> {
    fn letter(
        &self,
        what: String,
        (from, to): (Option<ListenerId>, Address),
        message: &'a M,
    ) -> Item<'a> {
        let event = (message as &dyn Any).downcast_ref::<AnyMessage>();
        let entity = event.and_then(AnyMessage::sender).map(Address::Entity);
        let from = from.map(Address::from).or(entity);
        let from = from.map_or_else(|| "outside".into(), |from| self.names.show(from));
        let kind = event.map_or_else(String::new, |event| format!(", of type {:?}", event.name()));
        let hash = match event {
            Some(event) if !event.is_hashable() => digest_of(format!("{event:?}")),
            _ => digest_of(message),
        };
        let words = format!("{what}, from {from} to {}{kind}", self.names.show(to));
        Item { words, about: Some(to), value: Some((hash, message)) }
    }

    pub(super) fn clocks(&self) -> Vec<Item<'a>> {
        let BusState { timers, counters, .. } = self.state;
        let readings = timers.clocks().filter_map(|clock| Some(time(clock, timers.now_on(clock)?)));
        let frame = Item::plain(format!("the frame is {}", counters.frame));
        [frame].into_iter().chain(readings.map(|now| Item::plain(format!("it is {now}")))).collect()
    }

    pub(super) fn listeners(&self) -> Vec<Item<'a>> {
        let listeners = &self.state.listeners;
        let item = |(index, slot): (usize, &'a Slot<L>)| {
            let (stamp, kind, value) = match *slot {
                Slot::Vacant(_) => return None,
                Slot::Inbox(stamp, _) => (stamp, ", an inbox", None),
                Slot::Listener(stamp, ref listener) => {
                    (stamp, "", Some((digest_of(listener), listener as &dyn Debug)))
                }
            };
            let id = listeners.directory.id(index, stamp);
            Some(Item { words: self.names.show(id) + kind, about: Some(id.into()), value })
        };
        listeners.slots.iter().enumerate().filter_map(item).collect()
    }

    pub(super) fn mail(&self) -> Vec<Item<'a>> {
        let BusState { listeners, inboxes, .. } = self.state;
        let mut items = Vec::new();
        for (index, slot) in listeners.slots.iter().enumerate() {
            let Slot::Inbox(stamp, inbox) = *slot else { continue };
            let id = listeners.directory.id(index, stamp);
            items.extend(inboxes.mail(inbox).iter().map(|mail| {
                let ((clock, due), inbox) = (Time::split(mail.due), self.names.show(id));
                let what =
                    format!("in {inbox} since frame {}, due at {}", mail.frame, time(clock, due));
                Item {
                    about: Some(id.into()),
                    ..self.letter(what, (mail.from, mail.to), mail.message)
                }
            }));
        }
        items
    }

    pub(super) fn subscriptions(&self) -> Vec<Item<'a>> {
        let topics = &self.state.topics;
        let mut sorted = Vec::from_iter(topics.iter());
        sorted.sort_unstable();
        let item = |id: ListenerId, verb: &str, topic, rest: String| {
            let words = format!("{} {verb} {}{rest}", self.names.show(id), self.names.show(topic));
            Item { about: Some(id.into()), ..Item::plain(words) }
        };
        let subscribed = sorted.into_iter().flat_map(|topic| {
            let rank = move |id| format!(" with priority {}", topics.priority(id, topic));
            topics
                .subscribers(topic)
                .iter()
                .map(move |id| item(id, "subscribes to", topic, rank(id)))
        });
        let owed = |(id, topic)| item(id, "is owed the last value of", topic, String::new());
        subscribed.chain(topics.owed().into_iter().map(owed)).collect()
    }

    pub(super) fn last_values(&self) -> Vec<Item<'a>> {
        let kept = &self.state.kept;
        let item = |topic| match kept.last(topic) {
            Some(Envelope { header, message }) => {
                self.letter("kept".into(), (header.sender(), topic.into()), message)
            }
            None => Item::plain(format!("{} has no value yet", self.names.show(topic))),
        };
        kept.topics().into_iter().map(item).collect()
    }

    pub(super) fn speeds(&self) -> Vec<Item<'a>> {
        let mut speeds = Vec::from_iter(self.state.timers.specials.speeds());
        speeds.sort_unstable_by_key(|&(owner, _)| owner);
        let words = |(owner, pace)| format!("{} is {}", self.names.show(owner), speed(pace));
        speeds.into_iter().map(words).map(Item::plain).collect()
    }

    pub(super) fn timers(&self) -> Vec<Item<'a>> {
        let item = |(listed, Envelope { header, message }): (Listed, &'a Envelope<M>)| {
            let Listed { timing, place, owner, special, .. } = listed;
            let time = |units| time(timing.clock, units);
            let what = join([
                Some(format!("{:?}, due at {}", timing.id, time(timing.due))),
                timing.period.map(|period| format!("every {}", time(period))),
                flag(place == Place::EveryDrain, "under way"),
                special.times.map(|times| format!("{times} more times")),
                timing.key.map(|key| self.names.show(key)),
                owner.map(|owner| format!("owned by {}", self.names.show(owner))),
                special.life.map(|life| format!("expires after {}", time(life))),
                special.pace.map(|pace| {
                    let left = pace.left as f64 / Speed::ONE as f64;
                    format!(
                        "{} since {} with {left} units left",
                        speed(pace.speed),
                        time(pace.since)
                    )
                }),
                flag(special.is_urgent, "urgent"),
                flag(special.is_cooldown, "a cooldown"),
                flag(header.has(Header::HARMLESS), "harmless"),
            ]);
            self.letter(what, (header.sender(), header.to()), message)
        };
        self.state.timers.list().map(item).collect()
    }

    pub(super) fn queue(&self) -> Vec<Item<'a>> {
        let BusState { queue, timers, .. } = self.state;
        let item = |kind: &str, waiting: Waiting<(&'a Envelope<M>, Extras)>| match waiting {
            Waiting::Timer(Hold { id, clock, due, .. }) => {
                Item::plain(format!("{kind}, {id:?}, held over since {}", time(clock, due)))
            }
            Waiting::Mail((Envelope { header, message }, extras)) => {
                let marks = extras.marks();
                let what = join([
                    Some(kind.into()),
                    marks.key.map(|(key, keep)| format!("{} ({keep:?})", self.names.show(key))),
                    marks.deadline.map(|end| {
                        format!("expires after {} and frame {}", time(end.clock, end.at), end.frame)
                    }),
                    flag(header.has(Header::HARMLESS), "harmless"),
                ]);
                self.letter(what, (extras.from, header.to()), message)
            }
        };
        let is_held = |hold: &Hold| timers.is_held(hold);
        let urgent = queue.iter_urgent(is_held).map(|waiting| item("urgent", waiting));
        urgent.chain(queue.iter(is_held).map(|waiting| item("queued", waiting))).collect()
    }

    pub(super) fn counters(&self) -> Vec<Item<'a>> {
        let BusState { counters, listeners, .. } = self.state;
        let slots = listeners.slots.iter().enumerate().map(|(index, slot)| match *slot {
            Slot::Vacant(next) => {
                format!("slot {index} is vacant, and its next generation is {next}")
            }
            Slot::Listener(stamp, _) | Slot::Inbox(stamp, _) => {
                let name = self.names.show(listeners.directory.id(index, stamp));
                format!("slot {index} holds {name}, in generation {}", stamp.generation())
            }
        });
        let free =
            listeners.free.iter().rev().map(|slot| format!("slot {slot} is the next to be reused"));
        let counts = [
            format!("the owner has set {} timers", counters.owner_timers),
            format!("{} deliveries have been attempted", counters.positions),
            format!("the numbers of spawned listeners are below {}", counters.spawn_numbers),
            format!("the delivery hash is {:016x}", counters.delivery_hash),
        ];
        slots.chain(free).chain(counts).map(Item::plain).collect()
    }
}

fn time(clock: Clock, units: u64) -> String {
    match clock.added() {
        None => format!("{:?}", Duration::from_nanos(units)),
        Some(clock) => format!("{units} on clock {}", clock.0),
    }
}

fn speed(Speed { factor, is_paused }: Speed) -> String {
    let paused = if is_paused { "paused " } else { "" };
    format!("{paused}at speed {}", factor as f64 / Speed::ONE as f64)
}

fn flag(is_set: bool, words: &str) -> Option<String> {
    is_set.then(|| words.into())
}

fn join<const N: usize>(parts: [Option<String>; N]) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
