//! A message with options.

use std::fmt;
use std::hash::Hash;

use super::{ENDLESS, Envelope, Header, Keep, Options, Start};
use crate::time::NEVER;
use crate::{Address, Inbox, ListenerId, Time};

/// A message, its address, and options for its delivery. Every sender takes one through `post`.
///
/// A letter is *delayed* if it has [`after`](Self::after), [`at`](Self::at) or
/// [`every`](Self::every), and *immediate* otherwise. All of its times must be on one clock, or it
/// becomes a dead letter.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let mut bus = Bus::<_>::new();
/// # let inbox = bus.add_inbox();
/// let autosave = Letter::new(inbox, "save").after(Duration::from_secs(5)).keep_latest(Key::new(0));
/// bus.post(autosave.clone());
/// bus.post(autosave);
/// assert_eq!(bus.drain(Duration::from_secs(5)).inboxed, 1);
/// ```
#[derive(Clone)]
#[must_use = "a letter does nothing until it is posted"]
pub struct Letter<M> {
    pub(crate) envelope: Envelope<M>,
    pub(crate) options: Options<M>,
}

impl<M> Letter<M> {
    /// A letter with no options, which is the same as a `send`.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.post(Letter::new(inbox, "hello"));
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    #[inline]
    pub fn new(to: impl Into<Address>, message: M) -> Self {
        Self { envelope: Envelope::new(to.into(), None, message), options: Options::NONE }
    }

    /// Names the sender, who gets any [`reply`](crate::Context::reply).
    ///
    /// The default is the listener that posts the letter, or nobody from outside a handler. For an
    /// inbox there is [`from_inbox`](Self::from_inbox).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// # let inbox = bus.add_inbox();
    /// let archer = bus.add(from_fn(|_, _| true));
    /// bus.post(Letter::new(inbox, "arrow").from(archer));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().from, Some(archer));
    /// ```
    #[inline]
    pub fn from(mut self, sender: ListenerId) -> Self {
        self.envelope.header = self.envelope.header.with_sender(Some(sender));
        self
    }

    /// Names an inbox as the sender, so that it gets any [`reply`](crate::Context::reply).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let answers = bus.add_inbox();
    /// let doubler = bus.add(from_fn(|n: &u32, cx| {
    ///     cx.reply(n * 2);
    ///     true
    /// }));
    /// bus.post(Letter::new(doubler, 21).from_inbox(answers));
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(answers).unwrap().message, 42);
    /// ```
    #[inline]
    #[doc(alias = "reply_to")]
    pub fn from_inbox(self, sender: Inbox) -> Self {
        self.from(sender.id())
    }

    /// Delivers the letter after a delay: a [`Duration`](std::time::Duration), or
    /// [units](crate::Clock::units) of a clock.
    ///
    /// A producer's delay counts from the clock's reading just before the drain that takes it in.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let turns = bus.add_clock();
    /// bus.post(Letter::new(inbox, "wake up").after(turns.units(2)));
    /// assert_eq!(bus.drain(Duration::from_secs(60)).inboxed, 0);
    /// bus.advance(turns, 2);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    #[inline]
    #[doc(alias = "send_after_units")]
    pub fn after(mut self, delay: impl Into<Time>) -> Self {
        self.options.start = Start::After;
        (self.options.start_clock, self.options.when) = delay.into().split();
        self
    }

    /// Delivers the letter in the first drain that finds its clock at `due` or past it.
    ///
    /// Of `at` and [`after`](Self::after), the later call wins.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.drain(Duration::from_secs(50));
    /// bus.post(Letter::new(inbox, "second wave").at(Duration::from_secs(60)));
    /// assert_eq!(bus.drain(Duration::from_secs(10)).inboxed, 1);
    /// ```
    #[inline]
    pub fn at(self, due: impl Into<Time>) -> Self {
        let mut letter = self.after(due);
        letter.options.start = Start::At;
        letter
    }

    /// Repeats the letter until it is cancelled, without drift. A zero period means once a drain.
    ///
    /// It is first due after one period, unless [`after`](Self::after) or [`at`](Self::at) says when.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.post(Letter::new(inbox, "burn").after(Duration::ZERO).every(Duration::from_secs(1)));
    /// assert_eq!(bus.drain(Duration::from_secs(2)).inboxed, 3); // due at 0, 1 and 2 s
    /// ```
    #[inline]
    pub fn every(mut self, period: impl Into<Time>) -> Self
    where
        M: Clone,
    {
        (self.options.period_clock, self.options.period) = period.into().split();
        self.options.repeats = true;
        self.options.clone_message = Some(M::clone);
        self
    }

    /// Ends a repeat after `count` occurrences, of which [skipped](crate::Report::skipped) ones are
    /// part. With 0 it counts as cancelled at once, and `u32::MAX` means no end. A letter that does
    /// not repeat ignores this.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.post(Letter::new(inbox, "burn").every(Duration::from_secs(1)).times(3));
    /// assert_eq!(bus.drain(Duration::from_secs(60)).inboxed, 3);
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    #[inline]
    pub fn times(mut self, count: u32) -> Self {
        self.options.times = count;
        self
    }

    /// Puts the letter at the front of its round, ahead of all that is held over.
    ///
    /// Urgent letters keep their order among themselves. They have a
    /// [budget](crate::Bus::set_budget) of their own, as large as the other, so neither kind can
    /// starve the other. Since they overtake, make all the letters with one key urgent, or none.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<_>::builder().budget(10).build();
    /// let inbox = bus.add_inbox();
    /// (0..1000).for_each(|_| bus.send(inbox, "chore"));
    /// bus.post(Letter::new(inbox, "jump").urgent());
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "jump");
    /// ```
    #[inline]
    pub fn urgent(mut self) -> Self {
        self.options.is_urgent = true;
        self
    }

    /// Makes the letter a dead letter, [`Expired`](crate::DeadReason::Expired), rather than deliver it
    /// more than `span` late. That spends no budget.
    ///
    /// An immediate letter's span starts where a delay would, and it expires only if it is held over:
    /// the first drain to meet it may deliver it, however long its `dt`. A timer's span starts when an
    /// occurrence is due, so a long frame can expire that too. Mail in an inbox has been delivered,
    /// and a repeat with a zero period is never late.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let audio = bus.add_inbox();
    /// let thunder = Letter::new(audio, "thunder").after(Duration::from_secs(1));
    /// bus.post(thunder.expires_after(Duration::from_millis(100)));
    /// bus.drain(Duration::from_secs(5));
    /// assert_eq!(bus.take_dead_letters()[0].reason, DeadReason::Expired);
    /// ```
    #[inline]
    #[doc(alias = "ttl")]
    pub fn expires_after(mut self, span: impl Into<Time>) -> Self {
        (self.options.life_clock, self.options.life) = span.into().split();
        self
    }

    /// Makes this delayed letter end with `owner`: a listener, an inbox or an entity.
    ///
    /// It never fires once its owner is gone, and then counts as
    /// [`cancelled`](crate::Report::cancelled). It is freed at once when the bus removes a listener, or
    /// is told by [`cancel_owned`](crate::Bus::cancel_owned), and otherwise when it is due. A topic or a
    /// local id is never gone, so as an owner it only names a group to cancel or to
    /// [retime](crate::retime). An immediate letter ignores this.
    ///
    /// Until it is freed it is pending, so [`keep_first`](Self::keep_first) and
    /// [`unique`](Self::unique) can drop a new letter in its favour.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::new();
    /// let (caster, orc) = (bus.add(()), bus.add(()));
    /// bus.post(Letter::new(orc, "fireball").after(Duration::from_secs(1)).owned_by(caster));
    /// bus.remove(caster);
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    #[inline]
    pub fn owned_by(mut self, owner: impl Into<Address>) -> Self {
        self.options.set_owner(owner.into());
        self
    }

    /// The same letter around another message.
    #[inline]
    pub(crate) fn convert<N: Clone + PartialEq + Hash>(
        self,
        convert: impl FnOnce(M) -> N,
    ) -> Letter<N> {
        let Envelope { header, message } = self.envelope;
        Letter {
            envelope: Envelope { header, message: convert(message) },
            options: self.options.convert(),
        }
    }

    /// Says that it is no fault if the receiver is gone, or the topic empty. The letter then counts
    /// as [`dead`](crate::Report::dead), but is not kept among the dead letters.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// bus.post(Letter::new(Topic::named("footsteps"), "crunch").harmless());
    /// assert_eq!(bus.drain(Duration::ZERO).dead, 1);
    /// assert!(bus.take_dead_letters().is_empty());
    /// ```
    #[inline]
    pub fn harmless(mut self) -> Self {
        self.envelope.header = self.envelope.header.with(Header::HARMLESS);
        self
    }

    /// Where the letter goes.
    ///
    /// ```
    /// # use tickbus::*;
    /// const ALARM: Topic = Topic::named("alarm");
    /// assert_eq!(Letter::new(ALARM, "fire").to(), Address::Topic(ALARM));
    /// ```
    #[must_use]
    pub fn to(&self) -> Address {
        self.envelope.header.to()
    }

    /// The message.
    ///
    /// ```
    /// # use tickbus::*;
    /// assert_eq!(Letter::new(Topic::new(0), "fire").message(), &"fire");
    /// ```
    #[must_use]
    pub fn message(&self) -> &M {
        &self.envelope.message
    }

    /// Takes the message out, as from a letter that was refused.
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut orphan = Bus::<_>::new().producer();
    /// let refused = orphan.post(Letter::new(Topic::new(0), "fire")).unwrap_err();
    /// assert_eq!(refused.into_inner().into_message(), "fire");
    /// ```
    #[must_use]
    pub fn into_message(self) -> M {
        self.envelope.message
    }
}

impl<M: fmt::Debug> fmt::Debug for Letter<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.options;
        let mut letter = f.debug_struct("Letter");
        letter.field("to", &self.to()).field("from", &self.envelope.header.sender());
        let start = Time::join(options.start_clock, options.when);
        match options.start {
            Start::Unset => &mut letter,
            Start::After => letter.field("after", &start),
            Start::At => letter.field("at", &start),
        };
        if options.repeats {
            letter.field("every", &Time::join(options.period_clock, options.period));
        }
        match options.keep {
            None => &mut letter,
            Some(Keep::First) => letter.field("keep_first", &options.key),
            Some(Keep::Latest) => letter.field("keep_latest", &options.key),
            Some(Keep::Refresh) => letter.field("refresh", &options.key),
            Some(Keep::Stack) => letter.field("stack", &options.key),
        };
        if options.times != ENDLESS {
            letter.field("times", &options.times);
        }
        if options.life != NEVER {
            letter.field("expires_after", &Time::join(options.life_clock, options.life));
        }
        for (flag, _) in [("cooldown", options.is_cooldown()), ("urgent", options.is_urgent)]
            .into_iter()
            .filter(|&(_, is_set)| is_set)
        {
            letter.field(flag, &true);
        }
        if let Some(owner) = options.owner() {
            letter.field("owned_by", &owner);
        }
        letter.field("message", self.message()).finish_non_exhaustive()
    }
}
