//! What a drain did, and what it could not deliver.

use std::fmt;

use crate::names::{Label, Names, TextOnly};
use crate::util::{OneLine, with_type};
use crate::{Address, ListenerId};

/// The counts of one drain.
///
/// `dead`, `cancelled`, `merged` and `panicked` include what happened since the drain before.
///
/// Its `Display` is one line for a log.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::new();
/// let orc = bus.add(from_fn(|&word, _| word == "attack"));
/// bus.send(orc, "attack");
/// bus.send(orc, "parley");
/// bus.send(Topic::named("nobody"), "hello");
/// let report = bus.drain(Duration::ZERO);
/// assert_eq!(report.to_string(), "2 delivered, 1 unhandled, 1 dead");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Report {
    /// Handler calls. A topic message counts once for each listener that it reaches.
    pub delivered: u64,
    /// Handler calls that returned `false`.
    pub unhandled: u64,
    /// Messages put in inboxes.
    pub inboxed: u64,
    /// Messages that became dead letters, kept or not.
    pub dead: u64,
    /// Timers that were cancelled, and messages that an interceptor stopped or the owner dropped.
    pub cancelled: u64,
    /// Letters dropped in favour of another, by a key or as duplicates.
    pub merged: u64,
    /// Panics in handlers, and in the `Clone`, `Drop` or `PartialEq` of a message.
    pub panicked: u64,
    /// Occurrences of repeats past [`max_catch_up`](crate::Builder::max_catch_up).
    pub skipped: u64,
    /// Messages left for the next drain, by `max_rounds` or the budget.
    pub held_over: u64,
    /// Rounds delivered.
    pub rounds: u64,
    /// Requests of handlers past [`max_requests`](crate::Builder::max_requests). Those that had a
    /// message count as `dead` too. Also speeds for more owners than [`max_timers`](crate::Builder::max_timers).
    pub refused: u64,
}

impl Report {
    /// The report of this drain and a `later` one together.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            delivered: self.delivered + later.delivered,
            unhandled: self.unhandled + later.unhandled,
            inboxed: self.inboxed + later.inboxed,
            dead: self.dead + later.dead,
            cancelled: self.cancelled + later.cancelled,
            merged: self.merged + later.merged,
            panicked: self.panicked + later.panicked,
            skipped: self.skipped.saturating_add(later.skipped),
            held_over: later.held_over,
            rounds: self.rounds + later.rounds,
            refused: self.refused + later.refused,
        }
    }
}

/// One line for a log, which leaves out the counts that are zero.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} delivered", self.delivered)?;
        [
            (self.unhandled, "unhandled"),
            (self.inboxed, "inboxed"),
            (self.dead, "dead"),
            (self.cancelled, "cancelled"),
            (self.merged, "merged"),
            (self.panicked, "panicked"),
            (self.skipped, "skipped"),
            (self.refused, "refused"),
            (self.held_over, "held over"),
        ]
        .into_iter()
        .filter(|&(count, _)| count > 0)
        .try_for_each(|(count, name)| write!(f, ", {count} {name}"))
    }
}

/// A message that could not be delivered. See
/// [`Bus::take_dead_letters`](crate::Bus::take_dead_letters).
///
/// Its `Display` is one line for a log, with the [names](crate::Bus::set_name) of the bus that it was taken from.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// bus.send(Topic::named("nobody"), "hello");
/// bus.drain(Duration::ZERO);
/// let DeadLetter { message, reason, .. } = bus.take_dead_letters().remove(0);
/// assert_eq!(format!("{message}: {reason}"), "hello: no subscribers");
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DeadLetter<M> {
    /// Where it was going.
    pub to: Address,
    /// The listener that sent it.
    pub from: Option<ListenerId>,
    /// The message.
    pub message: M,
    /// Why it did not arrive.
    pub reason: DeadReason,
    /// The bus's names and that of the message's type. Set once it is taken, and so in no snapshot.
    pub(crate) names: TextOnly<Option<(Names, Option<&'static str>)>>,
}

impl<M> DeadLetter<M> {
    pub(crate) fn new(
        to: Address,
        from: Option<ListenerId>,
        message: M,
        reason: DeadReason,
    ) -> Self {
        Self { to, from, message, reason, names: TextOnly(None) }
    }

    fn message_type(&self) -> Option<&'static str> {
        self.names.0.as_ref()?.1
    }

    fn label(&self, address: Address) -> Label {
        let names = self.names.0.as_ref().map_or_else(Names::default, |(names, _)| names.clone());
        names.label(address.into(), self.message_type())
    }
}

/// One line, such as `Boom from listener 0v1 to topic "audio": no subscribers`.
impl<M: fmt::Debug> fmt::Display for DeadLetter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = with_type(&format!("{:?}", self.message), self.message_type());
        write!(f, "{}", OneLine(&text))?;
        if let Some(from) = self.from {
            write!(f, " from {}", self.label(from.into()))?;
        }
        write!(f, " to {}: {}", self.label(self.to), self.reason)
    }
}

/// Has the name of `to` as well, or its flag, if it has either.
impl<M: fmt::Debug> fmt::Debug for DeadLetter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut fields, label) = (f.debug_struct("DeadLetter"), self.label(self.to));
        fields.field("to", &self.to);
        if !label.is_only_number() {
            fields.field("name", &format_args!("{label}"));
        }
        fields.field("from", &self.from).field("message", &self.message);
        fields.field("reason", &self.reason).finish()
    }
}

/// Why a message became a [`DeadLetter`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
#[non_exhaustive]
pub enum DeadReason {
    /// The listener or inbox was removed, or never was on this bus.
    NoListener,
    /// The topic's message reached nobody.
    NoSubscribers,
    /// It replied to a message that had no sender. `to` is the listener that replied.
    NoSender,
    /// [`max_queued`](crate::Builder::max_queued) messages were waiting.
    QueueFull,
    /// [`max_timers`](crate::Builder::max_timers) timers were pending.
    TooManyTimers,
    /// The inbox held [`max_mail`](crate::Builder::max_mail) messages. In a trace, this is also a
    /// [receiver](crate::local::Receiver) that was full.
    InboxFull,
    /// The letter's clock is not on this bus.
    NoClock,
    /// The letter's delay, period, window and life are not all on one clock.
    MixedClocks,
    /// The handlers of its round had made [`max_requests`](crate::Builder::max_requests) requests.
    TooManyRequests,
    /// The entity is gone, or never was in the world.
    NoEntity,
    /// No handler of its type applies to its receiver, or there is none. The message has the type's
    /// [name](crate::events::AnyMessage::name).
    NoHandler,
    /// It [bubbled](crate::events::Events::bubble) to an entity that it had already passed.
    ParentCycle,
    /// It was later than its letter [allows](crate::Letter::expires_after).
    Expired,
}

impl fmt::Display for DeadReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoListener => "no such listener",
            Self::NoSubscribers => "no subscribers",
            Self::NoSender => "no sender to reply to",
            Self::QueueFull => "the queue is at max_queued",
            Self::TooManyTimers => "the timers are at max_timers",
            Self::InboxFull => "the inbox is at max_mail",
            Self::NoClock => "no such clock",
            Self::TooManyRequests => "the round is at max_requests",
            Self::NoEntity => "no such entity",
            Self::NoHandler => "no handler for this type and receiver",
            Self::ParentCycle => "a cycle of parents",
            Self::Expired => "expired",
            Self::MixedClocks => "times on different clocks",
        })
    }
}
