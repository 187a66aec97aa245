//! Time, clocks and pending timers.

use std::time::Duration;

use super::execute;
use crate::command::Command;
use crate::mail::Request;
use crate::retime::{Change, Select};
use crate::{Address, Bus, Clock, Key, Letter, PendingTimer, Time, TimerId};

/// # Time and timers
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// The bus's time: the sum of every drain's `dt`, in whole nanoseconds. It stops after 584 years.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<()>::new();
    /// bus.drain(Duration::from_millis(16));
    /// bus.drain(Duration::from_millis(17));
    /// assert_eq!(bus.now(), Duration::from_millis(33));
    /// ```
    #[must_use]
    pub fn now(&self) -> Duration {
        Duration::from_nanos(self.core.state().timers.now())
    }

    /// The number of drains so far.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<()>::new();
    /// assert_eq!(bus.frame(), 0);
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.frame(), 1);
    /// ```
    #[must_use]
    pub fn frame(&self) -> u64 {
        self.core.state().counters.frame
    }

    /// Adds a clock, which reads 0 and moves only by [`advance`](Self::advance).
    ///
    /// A drain delivers the due timers of the bus's own time first, then those of each clock in the
    /// order of their creation. It visits a clock only if that has advanced or has a timer due.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<()>::new();
    /// let turns = bus.add_clock();
    /// bus.drain(Duration::from_secs(60));
    /// assert_eq!(bus.now_on(turns), Some(0));
    /// ```
    pub fn add_clock(&mut self) -> Clock {
        execute!(self, Command::AddClock => Clock)
    }

    /// Moves a clock on at once. The next drain delivers the timers that it has reached.
    ///
    /// Returns `false` if this bus has no clock of that number. It cannot tell another bus's
    /// [`Clock`] from its own.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let turns = bus.add_clock();
    /// bus.post(Letter::new(inbox, "income").every(turns.units(2)));
    /// bus.advance(turns, 5);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 2); // turns 2 and 4
    /// ```
    pub fn advance(&mut self, clock: Clock, units: u64) -> bool {
        execute!(self, Command::Advance(clock, units) => Bool)
    }

    /// The reading of a clock, or `None` if it is not on this bus.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<()>::new();
    /// let turns = bus.add_clock();
    /// bus.advance(turns, 3);
    /// assert_eq!(bus.now_on(turns), Some(3));
    /// ```
    #[must_use]
    pub fn now_on(&self, clock: Clock) -> Option<u64> {
        self.core.state().timers.now_on(clock)
    }

    /// Cancels a timer, so that it is never delivered, even if it is still in a producer's lane.
    ///
    /// Returns whether it was still pending.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let fuse = bus.producer().send_after(Duration::from_secs(3), inbox, "boom")?;
    /// assert!(bus.cancel(fuse));
    /// assert!(!bus.cancel(fuse));
    /// assert_eq!(bus.drain(Duration::from_secs(3)).inboxed, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn cancel(&mut self, timer: TimerId) -> bool {
        execute!(self, Command::Request(Request::Cancel(timer)) => Bool)
    }

    /// Cancels the timer with this address and key, and returns whether there was one. A producer's
    /// timer has its key only once a drain has taken it in.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// const POISON: Key = Key::named("poison");
    /// bus.post(Letter::new(inbox, "sting").every(Duration::from_secs(1)).keep_first(POISON));
    /// assert!(bus.cancel_key(inbox, POISON));
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    pub fn cancel_key(&mut self, to: impl Into<Address>, key: Key) -> bool {
        execute!(self, Command::Request(Request::CancelKey(to.into(), key)) => Bool)
    }

    /// Cancels the timers that `owner` [owns](crate::Letter::owned_by), at the cost of cancelling each,
    /// and returns whether there were any. It also ends the owner's [pause or speed](Select::owned_by).
    /// A producer's timer has its owner only once a drain has taken it in.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// const LEVEL: Topic = Topic::named("level");
    /// bus.post(Letter::new(inbox, "wave").every(Duration::from_secs(30)).owned_by(LEVEL));
    /// assert!(bus.cancel_owned(LEVEL));
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    pub fn cancel_owned(&mut self, owner: impl Into<Address>) -> bool {
        execute!(self, Command::Request(Request::CancelOwned(owner.into())) => Bool)
    }

    /// Cancels those of the [`timers`](Self::timers) that pass a test, and returns how many.
    ///
    /// It lists and sorts every timer, however few pass. To end a few among many, keep their ids or
    /// give them keys.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// for effect in ["poison", "haste", "poison"] {
    ///     bus.send_after(Duration::from_secs(5), inbox, effect);
    /// }
    /// assert_eq!(bus.cancel_where(|timer| *timer.message == "poison"), 2);
    /// ```
    pub fn cancel_where(&mut self, mut test: impl FnMut(&PendingTimer<'_, M>) -> bool) -> usize {
        let chosen = self.timers().into_iter().filter(|timer| test(timer));
        let ids: Vec<TimerId> = chosen.map(|timer| timer.id).collect();
        ids.into_iter().filter(|&id| self.cancel(id)).count()
    }

    /// Cancels timers and hands their messages back, in the order that they were set. It leaves alone
    /// a producer's timer that has not been [taken in](Self::take_in).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let barracks = bus.add_inbox();
    /// let order = bus.send_after(Duration::from_secs(30), barracks, ("archer", 50));
    /// let refund: u32 = bus.take_timers(order).iter().map(|(_, gold)| gold).sum();
    /// assert_eq!((refund, bus.pending_timers()), (50, 0));
    /// ```
    pub fn take_timers(&mut self, timers: impl Into<Select>) -> Vec<M> {
        execute!(self, Command::TakeTimers(timers.into()) => Messages)
    }

    /// Moves, pauses or slows timers, each in constant time: see [`retime`](crate::retime).
    ///
    /// Returns `false` if it applied to nothing. Among timers that are due at the same time, a changed
    /// one counts as set last.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*, tickbus::retime::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let fuse = bus.send_after(Duration::from_secs(3), inbox, "boom");
    /// assert!(bus.retime(fuse, Change::shorten(Duration::from_secs(2))));
    /// assert_eq!(bus.drain(Duration::from_secs(1)).inboxed, 1);
    /// assert!(!bus.retime(fuse, Change::PAUSE));
    /// ```
    #[doc(alias = "pause", alias = "extend", alias = "reschedule")]
    pub fn retime(&mut self, timers: impl Into<Select>, change: Change) -> bool {
        execute!(self, Command::Request(Request::Retime(timers.into(), change)) => Bool)
    }

    /// When the timer with this address and key is due.
    ///
    /// It is a reading of the timer's clock, not the time that is left.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// const DASH: Key = Key::named("dash");
    /// bus.post(Letter::new(inbox, "ready").after(Duration::from_secs(8)).keep_first(DASH));
    /// bus.drain(Duration::from_secs(3));
    /// let Some(Time::Bus(due)) = bus.key_due(inbox, DASH) else { panic!("no cooldown") };
    /// assert_eq!(due - bus.now(), Duration::from_secs(5));
    /// ```
    #[must_use]
    pub fn key_due(&self, to: impl Into<Address>, key: Key) -> Option<Time> {
        self.core.state().timers.key_due(to.into(), key)
    }

    /// The earliest due time of a timer on the bus's time. It may be in the past.
    ///
    /// It leaves out timers that are still in a lane or are held over, and repeats with a zero
    /// period after their first occurrence: those go with any drain and ask for none.
    ///
    /// It takes constant time, except that the first call after the earliest timer is cancelled may
    /// search the timers that are due at about the same time. A run of such cancels pays for a few
    /// searches, not one each.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(8), inbox, "ring");
    /// bus.drain(Duration::from_secs(3));
    /// let wait = bus.next_due().map(|due| due.saturating_sub(bus.now()));
    /// assert_eq!(wait, Some(Duration::from_secs(5)));
    /// ```
    #[must_use]
    pub fn next_due(&self) -> Option<Duration> {
        self.next_due_on(Clock::BUS).map(Duration::from_nanos)
    }

    /// Like [`next_due`](Self::next_due), on another clock.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// let turns = bus.add_clock();
    /// bus.post(Letter::new(inbox, "harvest").after(turns.units(4)));
    /// assert_eq!(bus.next_due_on(turns), Some(4));
    /// assert_eq!(bus.next_due(), None);
    /// ```
    #[must_use]
    pub fn next_due_on(&self, clock: Clock) -> Option<u64> {
        self.core.state().timers.next_due(clock, 0)
    }

    /// The number of pending timers, on all clocks, not counting those still in a lane.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(1), inbox, "once");
    /// bus.send_every(Duration::from_secs(1), inbox, "again");
    /// assert_eq!(bus.pending_timers(), 2);
    /// bus.drain(Duration::from_secs(1));
    /// assert_eq!(bus.pending_timers(), 1);
    /// ```
    #[must_use]
    pub fn pending_timers(&self) -> usize {
        self.core.state().timers.len()
    }

    /// Makes room for `count` pending timers in all, of which any may be `like` this letter, so that
    /// no later frame pays for growing or indexing them. It changes no result.
    ///
    /// Without it, some work comes in one piece: the first cancel among a million timers takes
    /// longer than a frame. Only the letter's options count, so call this once for each kind that
    /// the game uses: repeating, keyed, unique, owned and so on. A kind that is reserved and never
    /// used only costs time and memory.
    ///
    /// The room is never given back, and `count` is cut to [`max_timers`](crate::Builder::max_timers).
    /// A restore brings back the snapshot's indexes, so reserve before the first snapshot, and again
    /// after loading a save.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<&str>::new();
    /// # let inbox = bus.add_inbox();
    /// let burn = Letter::new(inbox, "burn").every(Duration::from_secs(1)).keep_latest(Key::named("fire"));
    /// bus.reserve_timers(100_000, &burn);
    /// assert_eq!(bus.pending_timers(), 0);
    /// ```
    ///
    /// # Panics
    ///
    /// Where [`Vec::reserve`] would.
    pub fn reserve_timers<T>(&mut self, count: usize, like: &Letter<T>) {
        self.core.reserve_timers(count, like);
    }

    /// Lists the pending timers, by clock and then in the order of delivery. This sorts them all.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send_after(Duration::from_secs(9), inbox, "dusk");
    /// bus.send_after(Duration::from_secs(1), inbox, "dawn");
    /// let agenda: Vec<&str> = bus.timers().iter().map(|timer| *timer.message).collect();
    /// assert_eq!(agenda, ["dawn", "dusk"]);
    /// ```
    #[must_use]
    pub fn timers(&self) -> Vec<PendingTimer<'_, M>> {
        self.core.state().timers.pending()
    }
}
