//! A message with options.

use std::fmt;

use crate::mail::{Envelope, Header, Keep, Options, Start};
use crate::{Address, Clock, Key, ListenerId, Time};

/// A message, its address, and options for its delivery. Every sender takes one through `post`.
///
/// A letter is *delayed* if it has [`after`](Self::after), [`at`](Self::at) or
/// [`every`](Self::every), and *immediate* otherwise. All of its times must be on one clock, or it
/// becomes a dead letter.
#[derive(Clone)]
#[must_use = "a letter does nothing until it is posted"]
pub struct Letter<M> {
    pub(crate) envelope: Envelope<M>,
    pub(crate) options: Options<M>,
}

impl<M> Letter<M> {
    /// A letter with no options, which is the same as a `send`.
    #[inline]
    pub fn new(to: impl Into<Address>, message: M) -> Self {
        Self { envelope: Envelope::new(to.into(), None, message), options: Options::NONE }
    }

    /// Names the sender, who gets any [`reply`](crate::Context::reply).
    ///
    /// The default is the listener that posts the letter, or nobody from outside a handler.
    #[inline]
    pub fn from(mut self, sender: ListenerId) -> Self {
        self.envelope.header = self.envelope.header.with_sender(Some(sender));
        self
    }

    /// Delivers the letter after a delay: a [`Duration`](std::time::Duration), or
    /// [units](Clock::units) of a clock.
    ///
    /// A producer's delay counts from the clock's reading just before the drain that takes it in.
    #[inline]
    pub fn after(mut self, delay: impl Into<Time>) -> Self {
        self.options.start = Start::After;
        (self.options.start_clock, self.options.when) = delay.into().split();
        self
    }

    /// Delivers the letter in the first drain that finds its clock at `due` or past it.
    #[inline]
    pub fn at(self, due: impl Into<Time>) -> Self {
        let mut letter = self.after(due);
        letter.options.start = Start::At;
        letter
    }

    /// Repeats the letter until it is cancelled, without drift. A zero period means once a drain.
    ///
    /// It is first due after one period, unless [`after`](Self::after) or [`at`](Self::at) says when.
    #[inline]
    pub fn every(mut self, period: impl Into<Time>) -> Self
    where
        M: Clone,
    {
        (self.options.period_clock, self.options.period) = period.into().split();
        self.options.repeat = Some(M::clone);
        self
    }

    /// Drops this letter if an earlier one has the same address and key: a throttle.
    ///
    /// A delayed letter meets the pending timers; an immediate one meets the immediate letters of
    /// its own round. The dropped letter counts as [`merged`](crate::Report::merged).
    #[inline]
    pub fn keep_first(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::First), key);
        self
    }

    /// Drops an earlier letter with the same address and key: a debounce, a refreshed buff, the
    /// newest position.
    ///
    /// A delayed letter replaces a pending timer; an immediate one replaces an immediate letter of
    /// its own round. The dropped letter counts as [`merged`](crate::Report::merged).
    #[inline]
    pub fn keep_latest(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::Latest), key);
        self
    }

    /// Drops this delayed letter if a timer with the same sender and address and an equal message
    /// is due within 0.1 s of it, or at the very same unit on another clock.
    ///
    /// The dropped letter counts as [`merged`](crate::Report::merged). The first use indexes the
    /// pending timers; after that only those with the same sender and address and a near due time
    /// are compared. An immediate letter ignores this option.
    #[inline]
    pub fn unique(mut self) -> Self
    where
        M: PartialEq,
    {
        self.options.window_clock = None;
        self.options.equal = Some(M::eq);
        self
    }

    /// Like [`unique`](Self::unique), with a window of your choice.
    #[inline]
    pub fn unique_within(self, window: impl Into<Time>) -> Self
    where
        M: PartialEq,
    {
        let (clock, units): (Clock, u64) = window.into().split();
        let mut letter = self.unique();
        (letter.options.window_clock, letter.options.window) = (Some(clock), units);
        letter
    }

    /// Says that it is no fault if the receiver is gone, or the topic empty. The letter then counts
    /// as [`dead`](crate::Report::dead), but is not kept among the dead letters.
    #[inline]
    pub fn harmless(mut self) -> Self {
        self.envelope.header = self.envelope.header.with(Header::HARMLESS);
        self
    }

    /// Where the letter goes.
    #[must_use]
    pub fn to(&self) -> Address {
        self.envelope.header.to()
    }

    /// The message.
    #[must_use]
    pub fn message(&self) -> &M {
        &self.envelope.message
    }

    /// Takes the message out, as from a letter that was refused.
    #[must_use]
    pub fn into_message(self) -> M {
        self.envelope.message
    }
}

impl<M: fmt::Debug> fmt::Debug for Letter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Letter")
            .field("to", &self.to())
            .field("from", &self.envelope.header.sender())
            .field("message", self.message())
            .finish_non_exhaustive()
    }
}
