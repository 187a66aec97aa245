//! The one listener that programs use, and the messages that tell it what to do.
//!
//! It is written against [`Desk`], so the same handler runs on the bus and on the model.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use tickbus::{Address, Clock, Key, ListenerId, Time, TimerId, Topic};

use super::letter::{Edit, Options, Post, Which};

/// Who sent a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Owner,
    /// The owner, by `send_now` or `offer`, which overtake the queue.
    OwnerNow,
    Lane(usize),
    Actor(u64),
}

/// Tells one send from every other: its origin, and that origin's rising count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stamp(pub Origin, pub u32);

#[derive(Clone, Debug)]
pub struct Msg {
    pub stamp: Stamp,
    /// All that `==` looks at, so that separate sends can be duplicates.
    pub value: u8,
    pub script: Arc<[Act]>,
}

impl PartialEq for Msg {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl Hash for Msg {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stamp.hash(state);
    }
}

/// One step of a message's script. An absent address or id means the listener itself.
#[derive(Clone, Debug)]
pub enum Act {
    Post(Option<Address>, Options, Msg),
    Reply(Msg),
    /// Sends the message being handled once more, which can go on for many rounds.
    Echo(Option<Address>),
    Cancel(TimerId),
    /// Cancels one of the timers that this listener set, counting from the newest.
    CancelOwn(usize),
    CancelKey(Option<Address>, Key),
    Retime(Which, Edit),
    /// Like `CancelOwn`.
    RetimeOwn(usize, Edit),
    ReadKey(Option<Address>, Key),
    ReadClock(Clock),
    Subscribe(Topic),
    Unsubscribe(Topic),
    Remove(Option<ListenerId>),
    /// Spawns a listener, and then takes these steps with "itself" meaning the new one.
    Spawn(Arc<[Act]>),
    Decline,
    Panic,
    /// Takes long enough that `Dispatch::Auto` wants the pool.
    Dawdle,
    /// Takes this many steps, going round the list, at no cost in fuel.
    Storm(usize, Arc<[Act]>),
}

/// What a handler can ask for.
#[derive(Clone, Debug)]
pub enum Request {
    Post(Post),
    Reply(Msg),
    Cancel(TimerId),
    CancelKey(Address, Key),
    Retime(Which, Edit),
    Subscribe(Topic),
    Unsubscribe(Topic),
    Remove(ListenerId),
    /// Only the model makes it, in [`Desk::spawn`].
    Spawn(ListenerId, Actor),
}

/// What a handler is told about the call that it is in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Heading {
    pub me: ListenerId,
    pub to: Address,
    pub from: Option<ListenerId>,
    pub now: Duration,
    pub due: Duration,
    pub frame: u64,
}

/// A handler's view of the bus, or of the model.
pub trait Desk {
    fn heading(&self) -> Heading;
    fn ask(&mut self, request: Request) -> Option<TimerId>;
    /// `stamp` tells this spawn from every other.
    fn spawn(&mut self, stamp: Stamp, actor: Actor) -> ListenerId;
    fn key_due(&self, to: Address, key: Key) -> Option<Time>;
    /// `now_on` and `due_on`.
    fn read_clock(&self, clock: Clock) -> (Option<u64>, Option<u64>);
    fn dawdle(&self) {}
    /// The steps that every storm takes, if the heap is being measured. They are then not logged.
    fn long_storm(&self) -> Option<usize> {
        None
    }
}

/// A send that was accepted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sent {
    pub stamp: Stamp,
    pub options: Options,
    pub timer: Option<TimerId>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Handled,
    Declined,
    Panicked,
}

/// Everything that one handler call saw and did.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub stamp: Stamp,
    pub heading: Heading,
    pub sent: Vec<Sent>,
    pub spawned: Vec<(Stamp, ListenerId)>,
    pub keys: Vec<Option<Time>>,
    pub clocks: Vec<(Option<u64>, Option<u64>)>,
    pub ending: Ending,
}

/// The payload of a scripted panic: who raised it, on which message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Boom(pub ListenerId, pub Stamp);

#[derive(Clone, Debug, PartialEq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Actor {
    name: u64,
    /// How many more messages it may send, so that every program ends.
    fuel: u32,
    /// How many more storms it may raise.
    storms: u32,
    /// How many more listeners it may spawn. Each may spawn fewer in its turn.
    spawns: u32,
    sent: u32,
    calls: u32,
    /// The latest that it has set.
    timers: Vec<TimerId>,
}

impl Actor {
    pub const TIMERS_REMEMBERED: usize = 3;

    pub fn new(name: u32, fuel: u32, storms: u32) -> Self {
        Self { name: name.into(), fuel, storms, spawns: 3, sent: 0, calls: 0, timers: Vec::new() }
    }

    pub fn handle(&mut self, message: &Msg, desk: &mut impl Desk) -> Delivery {
        self.calls += 1;
        let mut log = Delivery {
            stamp: message.stamp,
            heading: desk.heading(),
            sent: Vec::new(),
            spawned: Vec::new(),
            keys: Vec::new(),
            clocks: Vec::new(),
            ending: Ending::Handled,
        };
        self.follow(&message.script, (message, log.heading.me), desk, &mut log);
        log
    }

    fn follow(
        &mut self,
        script: &[Act],
        about: (&Msg, ListenerId),
        desk: &mut impl Desk,
        log: &mut Delivery,
    ) {
        for act in script {
            if let Some(request) = self.perform(act, about, desk, log) {
                self.submit(request, desk, log);
            }
            if log.ending == Ending::Panicked {
                break;
            }
        }
    }

    fn perform(
        &mut self,
        act: &Act,
        (current, me): (&Msg, ListenerId),
        desk: &mut impl Desk,
        log: &mut Delivery,
    ) -> Option<Request> {
        let or_me = |to: Option<Address>| to.unwrap_or(me.into());
        let post = |to, options, message| Request::Post(Post { to: or_me(to), options, message });
        match *act {
            Act::Post(to, options, ref message) => {
                return Some(post(to, options, self.stamp(message)?));
            }
            Act::Echo(to) => return Some(post(to, Options::default(), self.stamp(current)?)),
            Act::Reply(ref message) => return self.stamp(message).map(Request::Reply),
            Act::Cancel(timer) => return Some(Request::Cancel(timer)),
            Act::CancelOwn(n) => {
                return self.timers.iter().rev().nth(n).copied().map(Request::Cancel);
            }
            Act::CancelKey(to, key) => return Some(Request::CancelKey(or_me(to), key)),
            Act::Retime(which, edit) => return Some(Request::Retime(which, edit)),
            Act::RetimeOwn(n, edit) => {
                return Some(Request::Retime(Which::Id(*self.timers.iter().rev().nth(n)?), edit));
            }
            Act::Subscribe(topic) => return Some(Request::Subscribe(topic)),
            Act::Unsubscribe(topic) => return Some(Request::Unsubscribe(topic)),
            Act::Remove(id) => return Some(Request::Remove(id.unwrap_or(me))),
            Act::ReadKey(to, key) => log.keys.push(desk.key_due(or_me(to), key)),
            Act::ReadClock(clock) => log.clocks.push(desk.read_clock(clock)),
            Act::Decline => log.ending = Ending::Declined,
            Act::Panic => log.ending = Ending::Panicked,
            Act::Dawdle => desk.dawdle(),
            Act::Storm(steps, ref acts) if self.storms > 0 => {
                self.storms -= 1;
                let (fuel, logged) = (std::mem::replace(&mut self.fuel, u32::MAX), log.sent.len());
                for act in acts.iter().cycle().take(desk.long_storm().unwrap_or(steps)) {
                    if let Some(request) = self.perform(act, (current, me), desk, log) {
                        self.submit(request, desk, log);
                    }
                    if desk.long_storm().is_some() {
                        log.sent.truncate(logged);
                    }
                }
                self.fuel = fuel;
            }
            Act::Spawn(ref script) if self.spawns > 0 => {
                self.spawns -= 1;
                // The owner's actors have names of 32 bits, so no two get the same.
                let name = self.name + (1 << (32 + self.spawns));
                let child = Self { name, spawns: self.spawns, ..Self::new(0, 6, 0) };
                let stamp = Stamp(Origin::Actor(name), 0);
                let id = desk.spawn(stamp, child);
                log.spawned.push((stamp, id));
                self.follow(script, (current, id), desk, log);
            }
            Act::Storm(..) | Act::Spawn(_) => {}
        }
        None
    }

    fn submit(&mut self, request: Request, desk: &mut impl Desk, log: &mut Delivery) {
        let send = match &request {
            Request::Post(post) => Some((post.message.stamp, post.options)),
            Request::Reply(message) => Some((message.stamp, Options::default())),
            _ => None,
        };
        let timer = desk.ask(request);
        self.timers.extend(timer);
        if self.timers.len() > Self::TIMERS_REMEMBERED {
            self.timers.remove(0);
        }
        log.sent.extend(send.map(|(stamp, options)| Sent { stamp, options, timer }));
    }

    /// A copy of `message` as this actor's next send, while fuel lasts.
    fn stamp(&mut self, message: &Msg) -> Option<Msg> {
        self.fuel = self.fuel.checked_sub(1)?;
        self.sent += 1;
        Some(Msg { stamp: Stamp(Origin::Actor(self.name), self.sent), ..message.clone() })
    }
}
