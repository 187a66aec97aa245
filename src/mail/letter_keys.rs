//! The options by which one letter meets another.

use std::hash::Hash;

use super::Keep;
use crate::util::hash_of;
use crate::{Clock, Key, Letter, Time};

/// # Keys and duplicates
impl<M> Letter<M> {
    /// Drops this letter if an earlier one has the same address and key.
    ///
    /// A delayed letter meets the pending timers; an immediate one meets the immediate letters of
    /// its own round. The dropped letter counts as [`merged`](crate::Report::merged).
    ///
    /// With a delay it lets one letter through in each such span, but at its end: the first value
    /// comes late. A [`cooldown`](Self::cooldown) passes it at once.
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

    /// Renews a repeat without putting off its next occurrence: poison that is applied again.
    ///
    /// If a repeat with this address and key is pending, it keeps its id and its due time, and takes
    /// this letter's message, period, [count](Self::times) and other options. The letter counts as
    /// [`merged`](crate::Report::merged). Unless both repeat, on one clock and with a period above
    /// zero, this is the same as [`keep_latest`](Self::keep_latest).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let orc = bus.add_inbox();
    /// let poison = Letter::new(orc, "sting").every(Duration::from_secs(1)).times(5);
    /// let poison = poison.refresh(Key::named("poison"));
    /// bus.post(poison.clone());
    /// bus.drain(Duration::from_millis(900));
    /// bus.post(poison);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(1)));
    /// ```
    #[inline]
    pub fn refresh(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::Refresh), key);
        self
    }

    /// Starts a timer, or makes the one with this address and key last longer: a second potion.
    ///
    /// A pending one-shot timer is [extended](crate::retime::Change::extend) by this letter's delay,
    /// and a repeat gains its [count](Self::times). Either keeps its id and its message, and the
    /// letter counts as [`merged`](crate::Report::merged). Between two letters that are not alike
    /// (one repeats, one is immediate, their clocks differ, or a period is zero), this is the same as
    /// [`keep_latest`](Self::keep_latest).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let hero = bus.add_inbox();
    /// let potion = Letter::new(hero, "shield ends").after(Duration::from_secs(10));
    /// let potion = potion.stack(Key::named("shield"));
    /// bus.post(potion.clone());
    /// bus.post(potion);
    /// assert_eq!(bus.next_due(), Some(Duration::from_secs(20)));
    /// ```
    #[inline]
    pub fn stack(mut self, key: Key) -> Self {
        (self.options.keep, self.options.key) = (Some(Keep::Stack), key);
        self
    }

    /// Sends the letter at once, and drops those with the same address and key for the next `span`.
    /// They count as [`merged`](crate::Report::merged).
    ///
    /// It is [`after(span)`](Self::after) and [`keep_first(key)`](Self::keep_first), with the message
    /// at the start of the span instead of its end, so use it in place of those and of
    /// [`every`](Self::every). The span is a timer that delivers nothing: it is pending, and
    /// `key_due`, `cancel_key`, `retime` and [`owned_by`](Self::owned_by) apply to it.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let mage = bus.add_inbox();
    /// let cast = Letter::new(mage, "fireball").cooldown(Key::named("fireball"), Duration::from_secs(2));
    /// bus.post(cast.clone());
    /// bus.post(cast.clone());
    /// assert_eq!(bus.drain(Duration::from_secs(2)).inboxed, 1);
    /// bus.post(cast);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    #[inline]
    #[doc(alias = "throttle")]
    pub fn cooldown(mut self, key: Key, span: impl Into<Time>) -> Self
    where
        M: Clone,
    {
        self.options.clone_message = Some(M::clone);
        self.after(span).keep_first(key)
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
}
