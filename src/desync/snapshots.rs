//! Comparing two snapshots. Each part of the state is listed as items, and the lists are compared.

use std::any::Any;
use std::fmt::Debug;
use std::hash::Hash;
use std::time::Duration;

use super::Difference;
use crate::events::AnyMessage;
use crate::mail::{Envelope, Extras, Header, Hold, Waiting};
use crate::retime::Speed;
use crate::state::{BusState, Slot};
use crate::timer::{Listed, Place};
use crate::trace::Names;
use crate::util::digest_of;
use crate::{Address, Clock, ListenerId, Snapshot, Time};

/// Names the first difference between two snapshots, or gives `None` if their checksums are equal.
///
/// It looks at the frame, the clocks, the listeners, inboxes and their mail, subscriptions, last
/// values, timers, the queue, and last at the counters and the running hash, which mostly follow from
/// the rest. Messages and listeners are compared by `Hash`, as in a checksum, and shown by `Debug`.
/// An event whose type has no `Hash` is compared by its text.
///
/// A snapshot holds no names, so pass those of a bus.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::<u32>::new();
/// let (orc, start) = (bus.add(()), bus.snapshot());
/// let snapshots = [20, 21].map(|damage| {
///     bus.restore(&start);
///     bus.send_after(Duration::from_secs(3), orc, damage);
///     bus.snapshot()
/// });
/// let difference = desync::compare_snapshots(snapshots.each_ref(), bus.names()).unwrap();
/// assert_eq!(difference.to_string(), "\
/// frame 0: the timers differ
///   first: TimerId(owner #0), due at 3s, from outside to listener 0v1: 20
///   second: TimerId(owner #0), due at 3s, from outside to listener 0v1: 21");
/// ```
#[must_use]
pub fn compare_snapshots<M, L>(snapshots: [&Snapshot<M, L>; 2], names: &Names) -> Option<Difference>
where
    M: Hash + Debug + 'static,
    L: Hash + Debug,
{
    let frame = snapshots[0].frame().min(snapshots[1].frame());
    let listers = snapshots.map(|snapshot| Lister { state: &snapshot.state, names });
    let parts: [(&str, fn(&_) -> _); 9] = [
        ("the clocks differ", Lister::clocks),
        ("the listeners or inboxes differ", Lister::listeners),
        ("the mail in an inbox differs", Lister::mail),
        ("the subscriptions differ", Lister::subscriptions),
        ("the last values differ", Lister::last_values),
        ("the speeds of owners differ", Lister::speeds),
        ("the timers differ", Lister::timers),
        ("the queues differ", Lister::queue),
        ("the counters differ", Lister::counters),
    ];
    parts
        .into_iter()
        .find_map(|(headline, list)| compare(frame, headline, listers.each_ref().map(list)))
}

fn compare(frame: u64, headline: &str, lists: [Vec<Item<'_>>; 2]) -> Option<Difference> {
    let same = lists[0].iter().zip(&lists[1]).take_while(|(a, b)| a.is_like(b)).count();
    let rest = lists.each_ref().map(|list| &list[same..]);
    let mut pair = rest.map(<[Item<'_>]>::first);
    let comes_later = [0, 1].map(|side| {
        pair[side].is_some_and(|own| rest[1 - side].iter().any(|other| own.is_like(other)))
    });
    for side in 0..2 {
        if comes_later[side] && !comes_later[1 - side] && rest[side].len() < rest[1 - side].len() {
            pair[side] = None;
        }
    }
    let about = pair[0].or(pair[1])?.about;
    let sides = pair.map(|item| {
        item.map(|item| (item.words.clone(), item.value.map(|(_, value)| format!("{value:?}"))))
    });
    let looks_equal = sides[0] == sides[1];
    let mut found = Difference::of_state(frame, headline, about, sides);
    if looks_equal {
        found.note("They differ in something that `Hash` reads and `Debug` does not show.");
    } else if comes_later == [true; 2] {
        found.note("Each has the other's too, later in the order.");
    }
    Some(found)
}

/// One thing in a state.
struct Item<'a> {
    /// All that the bus knows of it.
    words: String,
    about: Option<Address>,
    /// Its message or listener, with the hash of that.
    value: Option<(u64, &'a dyn Debug)>,
}

impl Item<'_> {
    fn plain(words: String) -> Self {
        Self { words, about: None, value: None }
    }

    fn is_like(&self, other: &Self) -> bool {
        let hash = |item: &Self| item.value.map(|(hash, _)| hash);
        hash(self) == hash(other) && self.words == other.words
    }
}

struct Lister<'a, M, L> {
    state: &'a BusState<M, L>,
    names: &'a Names,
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

    fn clocks(&self) -> Vec<Item<'a>> {
        let BusState { timers, counters, .. } = self.state;
        let readings = timers.clocks().filter_map(|clock| Some(time(clock, timers.now_on(clock)?)));
        let frame = Item::plain(format!("the frame is {}", counters.frame));
        [frame].into_iter().chain(readings.map(|now| Item::plain(format!("it is {now}")))).collect()
    }

    fn listeners(&self) -> Vec<Item<'a>> {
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

    fn mail(&self) -> Vec<Item<'a>> {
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
                    ..self.letter(what, (mail.from, mail.to), &mail.message)
                }
            }));
        }
        items
    }

    fn subscriptions(&self) -> Vec<Item<'a>> {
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

    fn last_values(&self) -> Vec<Item<'a>> {
        let kept = &self.state.kept;
        let item = |topic| match kept.last(topic) {
            Some(Envelope { header, message }) => {
                self.letter("kept".into(), (header.sender(), topic.into()), message)
            }
            None => Item::plain(format!("{} has no value yet", self.names.show(topic))),
        };
        kept.topics().into_iter().map(item).collect()
    }

    fn speeds(&self) -> Vec<Item<'a>> {
        let mut speeds = Vec::from_iter(self.state.timers.specials.speeds());
        speeds.sort_unstable_by_key(|&(owner, _)| owner);
        let words = |(owner, pace)| format!("{} is {}", self.names.show(owner), speed(pace));
        speeds.into_iter().map(words).map(Item::plain).collect()
    }

    fn timers(&self) -> Vec<Item<'a>> {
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

    fn queue(&self) -> Vec<Item<'a>> {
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

    fn counters(&self) -> Vec<Item<'a>> {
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
            format!("the running hash of what was delivered is {:016x}", counters.delivery_hash),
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
