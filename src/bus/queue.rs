//! The mail that waits for a drain.

use crate::command::Command;
use crate::{Address, Bus};

/// # The queue
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Takes in what the producers have sent so far, as a drain begins by doing. What the owner does
    /// next comes after it.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let spinner = bus.add_inbox();
    /// let mut loader = bus.producer();
    /// std::thread::spawn(move || loader.send(spinner, "show")).join().unwrap()?;
    /// bus.take_in();
    /// bus.send(spinner, "hide");
    /// assert!(bus.queued().map(|(_, word)| *word).eq(["show", "hide"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "flush")]
    pub fn take_in(&mut self) {
        self.core.take_in_now();
    }

    /// The messages that wait for a round, with their addresses, in the order of delivery.
    ///
    /// It leaves out what has not been [taken in](Self::take_in), and timers: one that is held over is
    /// still among the [`timers`](Self::timers).
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// bus.send(inbox, "hello");
    /// assert!(bus.queued().eq([(inbox.into(), &"hello")]));
    /// ```
    pub fn queued(&self) -> impl Iterator<Item = (Address, &M)> {
        self.core
            .state()
            .queue
            .letters()
            .map(|(envelope, _)| (envelope.header.to(), &envelope.message))
    }

    /// Drops those of the [`queued`](Self::queued) messages that pass a test, and returns how many.
    /// They count as [`cancelled`](crate::Report::cancelled).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<_>::new();
    /// # let inbox = bus.add_inbox();
    /// for order in ["spawn", "save", "spawn"] {
    ///     bus.send(inbox, order);
    /// }
    /// assert_eq!(bus.drop_queued(|_, order| *order == "spawn"), 2);
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// ```
    pub fn drop_queued(&mut self, mut test: impl FnMut(Address, &M) -> bool) -> usize {
        let chosen = indices_where(self.queued(), |(to, message)| test(to, message));
        let count = chosen.len();
        self.core.execute(Command::DropQueued(chosen), None);
        count
    }
}

pub(super) fn indices_where<T>(
    items: impl Iterator<Item = T>,
    mut test: impl FnMut(T) -> bool,
) -> Box<[usize]> {
    items.enumerate().filter_map(|(index, item)| test(item).then_some(index)).collect()
}
