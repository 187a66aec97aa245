//! The calls that make up a program, and what can be seen after each.

use std::collections::BTreeMap;
use std::time::Duration;

use tickbus::{Address, Clock, DeadReason, Inbox, Key, ListenerId, Report, Time, TimerId, Topic};

use super::actor::{Actor, Boom, Delivery, Msg, Sent, Stamp};
use super::letter::{Edit, Post, Which};

/// Programs use the fixed ids below this number.
pub const FIXED_IDS: u32 = 3;
pub const TOPICS: [Topic; 3] = [Topic::new(0), Topic::named("news"), Topic::new(u64::MAX)];
pub const LOCAL_IDS: [ListenerId; 2] = [ListenerId::local("hud"), ListenerId::local("log")];

/// How a program's bus is built. `None` leaves a limit at its default. Programs reach no default
/// but that of `max_requests`.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub max_rounds: u32,
    pub max_catch_up: u32,
    pub max_dead_letters: usize,
    pub lane_capacity: Option<usize>,
    pub max_queued: Option<usize>,
    pub max_timers: Option<usize>,
    pub max_requests: Option<usize>,
    pub max_mail: Option<usize>,
    pub budget: Option<usize>,
    pub merge_waiting: bool,
    pub exact_timing: bool,
    pub catch_panics: bool,
    pub trace: Option<usize>,
    /// Makes every storm this long, which is too long for the model.
    pub long_storm: Option<usize>,
    /// Whether a timer may come at another time than its letter said.
    pub retimes: bool,
    pub has_locals: bool,
    /// Whether snapshots and recordings also go through files, given the `serde` feature.
    pub uses_files: bool,
}

#[derive(Clone, Debug)]
pub enum Item {
    Post(Post),
    Cancel(TimerId),
    Retime(Which, Edit),
}

#[derive(Clone, Copy, Debug)]
pub enum LaneKind {
    Producer,
    ProducerFromShared,
    /// A `SharedProducer`, used from one thread.
    Shared,
}

/// Which of the equivalent ways to take or restore a snapshot, or to record, is used.
#[derive(Clone, Copy, Debug)]
pub enum Via {
    Clone,
    Into,
    Closure,
}

/// A call that must not change the simulation.
#[derive(Clone, Copy, Debug)]
pub enum LocalCall {
    AddListener(ListenerId),
    AddReceiver(ListenerId, usize),
    /// Also takes the mail that a receiver has left.
    Remove(ListenerId),
    DropReceiver(ListenerId),
    /// Through the receiver, if it is one.
    Subscribe(ListenerId, Topic),
    Unsubscribe(ListenerId, Topic),
    /// Unsubscribes through the receiver.
    Leave(ListenerId, Topic),
    Receive(ListenerId, usize),
    Look(ListenerId),
    Subscribers(Topic),
}

#[derive(Clone, Debug)]
pub enum Call {
    Add(Actor),
    AddFixed(ListenerId, Actor),
    Remove(ListenerId),
    Contains(ListenerId),
    AddInbox,
    AddFixedInbox(Inbox),
    RemoveInbox(Inbox),
    TakeMail(Inbox, usize),
    Mail(Inbox),
    /// Drops the mail with this value.
    DropMail(Inbox, u8),
    InboxesWithMail,
    Subscribe(ListenerId, Topic, Option<i32>),
    SubscribeInbox(Inbox, Topic),
    Unsubscribe(ListenerId, Topic),
    /// Leaves out the local ones.
    Subscribers(Topic),
    KeepLast(Topic, bool),
    Local(LocalCall),

    Post(Vec<Post>),
    ParSend(Vec<(Address, Msg)>),
    SendNow(ListenerId, Msg),
    Offer(Topic, Msg),
    Cancel(TimerId),
    CancelKey(Address, Key),
    KeyDue(Address, Key),
    /// Cancels the timers whose message has this value.
    CancelWhere(u8),
    CancelOwned(Address),
    TakeTimers(Which),
    Retime(Which, Edit),
    DropQueued(u8),

    OpenLane(LaneKind),
    CloseLane(usize),
    Feed {
        lane: usize,
        batch: bool,
        items: Vec<Item>,
    },
    TakeIn,

    AddClock,
    Advance(Clock, u64),
    Drain(Duration),
    DrainLocal(Duration),
    RunFor(Duration),
    SetBudget(Option<usize>),
    PrepareToSleep,
    TakeDeadLetters,
    TakeRemoved,

    Save(usize, Via),
    Restore(usize, Via),
    Record(Via),
    /// Stops recording and replays on a new bus, which must repeat what this one did.
    Replay,
}

impl Call {
    pub fn is_drain(&self) -> bool {
        matches!(self, Self::Drain(_) | Self::DrainLocal(_) | Self::RunFor(_))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Nothing,
    Bool(bool),
    Count(usize),
    Stamps(Vec<Stamp>),
    /// Whether a local id is held, and its count of dropped mail.
    Member(bool, u64),
    Listener(Option<ListenerId>),
    Inbox(Inbox),
    Ids(Vec<ListenerId>),
    Clock(Clock),
    Added(Result<(), Refusal>),
    Actor(Option<Actor>),
    Mail(Vec<Arrival>),
    Time(Option<Time>),
    /// The timers that the test was asked about, and how many were cancelled.
    Cancelled(Vec<TimerId>, usize),
    /// For each item, whether the lane had room.
    Fed(Vec<bool>),
    Report(Report),
    Dead(Vec<Dead>),
    Removed(Vec<(ListenerId, Actor)>),
    Panic(Boom),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    Taken,
    WrongKind,
}

/// A `Mail`, with its message reduced to the stamp and the value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arrival {
    pub stamp: Stamp,
    pub value: u8,
    pub to: Address,
    pub from: Option<ListenerId>,
    pub due: Time,
    pub frame: u64,
}

/// A `DeadLetter`, with its message reduced to the stamp.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dead {
    pub stamp: Stamp,
    pub to: Address,
    pub from: Option<ListenerId>,
    pub reason: DeadReason,
}

/// A `PendingTimer`, likewise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listed {
    pub stamp: Stamp,
    pub id: TimerId,
    pub due: Time,
    pub to: Address,
    pub from: Option<ListenerId>,
    pub period: Option<Time>,
    pub key: Option<Key>,
    pub owner: Option<Address>,
    pub times: Option<u32>,
    pub left: Time,
}

/// What the owner can read without changing anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub now: Duration,
    pub frame: u64,
    pub next_due: Option<Duration>,
    /// `now_on` and `next_due_on`.
    pub clocks: BTreeMap<Clock, (u64, Option<u64>)>,
    pub timers: Vec<Listed>,
    pub queued: Vec<(Address, Stamp)>,
    /// The last value of each of [`TOPICS`].
    pub last: [Option<Stamp>; 3],
    pub listeners: BTreeMap<ListenerId, Actor>,
    /// Read only after a drain: between drains the bus may or may not have noticed a new lane.
    pub lanes: Option<usize>,
    pub report: Report,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub answer: Answer,
    /// The sends that the call itself made.
    pub sent: Vec<Sent>,
    /// The handler calls, by listener and then in that listener's order.
    pub deliveries: Vec<Delivery>,
    /// What local listeners heard, in the same order.
    pub heard: Vec<(ListenerId, Arrival)>,
    pub view: View,
}

/// A time as its clock (`None` for bus time) and a count, which saturates.
pub fn split(time: Time) -> (Option<Clock>, u64) {
    match time {
        Time::Bus(span) => (None, nanos(span)),
        Time::Clock(clock, units) => (Some(clock), units),
        _ => unreachable!("a kind of time that the model does not know"),
    }
}

/// The inverse of [`split`].
pub fn join(clock: Option<Clock>, count: u64) -> Time {
    match clock {
        Some(clock) => clock.units(count),
        None if count == u64::MAX => Time::Bus(Duration::MAX),
        None => Time::Bus(Duration::from_nanos(count)),
    }
}

pub fn nanos(span: Duration) -> u64 {
    span.as_nanos().try_into().unwrap_or(u64::MAX)
}
