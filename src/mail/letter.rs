//! A message with options.

use std::fmt;
use std::hash::Hash;

use super::{Envelope, Header, Keep, Options, Start};
use crate::util::hash_of;
use crate::{Address, Clock, Inbox, Key, ListenerId, Time};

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
    /// [units](Clock::units) of a clock.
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
        self.options.repeat = Some(M::clone);
        self
    }

    /// Drops this letter if an earlier one has the same address and key.
    ///
    /// A delayed letter meets the pending timers; an immediate one meets the immediate letters of
    /// its own round. The dropped letter counts as [`merged`](crate::Report::merged).
    ///
    /// With a delay it lets one letter through in each such span, but at its end: the first value
    /// comes late. For a throttle that passes it at once, see "Keys" in `docs/guide.md`.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// for cause in ["arrow", "sword"] {
    ///     bus.post(Letter::new(inbox, cause).keep_first(Key::named("flinch")));
    /// }
    /// assert_eq!(bus.drain(Duration::ZERO).merged, 1);
    /// assert_eq!(bus.take_mail(inbox).unwrap().message, "arrow");
    /// ```
    #[inline]
    #[doc(alias = "throttle")]
    pub fn keep_first(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::First), key);
        self
    }

    /// Drops an earlier letter with the same address and key: a debounce, a refreshed buff, the
    /// newest position.
    ///
    /// A delayed letter replaces a pending timer; an immediate one replaces an immediate letter of
    /// its own round. The dropped letter counts as [`merged`](crate::Report::merged).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// const HASTE: Key = Key::named("haste");
    /// let expiry = Letter::new(inbox, "haste ends").after(Duration::from_secs(10)).keep_latest(HASTE);
    /// bus.post(expiry.clone());
    /// bus.drain(Duration::from_secs(7));
    /// bus.post(expiry); // a second potion
    /// assert_eq!(bus.pending_timers(), 1);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(17)));
    /// ```
    #[inline]
    #[doc(alias = "debounce")]
    pub fn keep_latest(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::Latest), key);
        self
    }

    /// Drops this delayed letter if a timer with the same sender and address and an equal message
    /// is due within 0.1 s of it, or at the very same unit on another clock.
    ///
    /// The dropped letter counts as [`merged`](crate::Report::merged).
    ///
    /// The first use indexes the pending timers. After that, the message is compared with each one
    /// that has the same sender and address and is due within the window. So `n` different messages
    /// in one window cost `n²` comparisons: for those, use [`unique_hashed`](Self::unique_hashed).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// for millis in [2000, 2050, 2300] {
    ///     bus.post(Letter::new(inbox, "growl").after(Duration::from_millis(millis)).unique());
    /// }
    /// let report = bus.drain(Duration::from_secs(3));
    /// assert_eq!((report.inboxed, report.merged), (2, 1));
    /// ```
    ///
    /// **An immediate letter ignores this option.** Give it a key and
    /// [`keep_first`](Self::keep_first), or a delay of zero:
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let growl = Letter::new(inbox, "growl").unique();
    /// for (letter, arrivals) in [(growl.clone(), 2), (growl.after(Duration::ZERO), 1)] {
    ///     bus.post(letter.clone());
    ///     bus.post(letter);
    ///     assert_eq!(bus.drain(Duration::ZERO).inboxed, arrivals);
    /// }
    /// ```
    #[inline]
    pub fn unique(mut self) -> Self
    where
        M: PartialEq,
    {
        self.options.window_clock = None;
        self.options.equal = Some(M::eq);
        self
    }

    /// Like [`unique`](Self::unique), with a window of your choice on the letter's clock. An
    /// immediate letter ignores this too.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let window = Duration::from_secs(5);
    /// for secs in [1, 4, 9] {
    ///     bus.post(Letter::new(inbox, "help!").after(Duration::from_secs(secs)).unique_within(window));
    /// }
    /// assert_eq!(bus.pending_timers(), 2); // 1 s and 9 s
    /// ```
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

    /// Like [`unique`](Self::unique), but finds the equal message by its hash, so that different
    /// messages in the window cost nothing.
    ///
    /// The result is the same, however the pending timers were posted, as long as equal messages
    /// have equal hashes. Each call first hashes the timers that were added since the last. For
    /// another window, add [`unique_within`](Self::unique_within), before or after.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let map = bus.add_inbox();
    /// for tile in (0..10_000).chain(0..10_000) {
    ///     bus.post(Letter::new(map, ("regrow", tile)).after(Duration::from_secs(60)).unique_hashed());
    /// }
    /// assert_eq!(bus.pending_timers(), 10_000);
    /// ```
    #[inline]
    pub fn unique_hashed(mut self) -> Self
    where
        M: PartialEq + Hash,
    {
        self.options.equal = Some(M::eq);
        self.options.hash = Some(|message| hash_of(message));
        self
    }

    /// Makes this delayed letter end with `owner`: a listener, an inbox or an entity.
    ///
    /// It never fires once its owner is gone, and then counts as
    /// [`cancelled`](crate::Report::cancelled). It is freed at once when the bus removes a listener, or
    /// is told by [`cancel_owned`](crate::Bus::cancel_owned), and otherwise when it is due. A topic is
    /// never gone, so as an owner it only names a group to cancel. An immediate letter ignores this.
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
        self.options.owner = Some(owner.into());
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
        if options.repeat.is_some() {
            letter.field("every", &Time::join(options.period_clock, options.period));
        }
        match options.keep {
            None => &mut letter,
            Some(Keep::First) => letter.field("keep_first", &options.key),
            Some(Keep::Latest) => letter.field("keep_latest", &options.key),
        };
        if let Some(owner) = options.owner {
            letter.field("owned_by", &owner);
        }
        letter.field("message", self.message()).finish_non_exhaustive()
    }
}
