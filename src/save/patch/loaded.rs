//! What a load tells the game.

use std::collections::BTreeMap;

use super::Dropped;
use crate::{Clock, Inbox, ListenerId, TimerId};

/// What a [`load`](crate::Bus::load) did, and the ids that start-up's listeners, inboxes, clocks and
/// timers have in the loaded game.
///
/// Ask with the ids that start-up was given, not those from an earlier load. Pass the answers on to
/// whatever holds one: other threads, and the listeners that the patch has added. Fixed ids never change.
///
/// ```
/// # use tickbus::*;
/// let mut bus = Bus::<u8>::new();
/// bus.add_inbox();
/// bus.mark_wiring("meteors");
/// let modded = bus.snapshot();
///
/// let mut bus = Bus::<u8>::new();
/// bus.add_inbox();
/// bus.mark_wiring("medals");
/// let loaded = bus.load(&modded, &bus.snapshot())?;
/// assert_eq!((&*loaded.added[0], &*loaded.dropped[0].name), ("medals", "meteors"));
/// # Ok::<(), LoadError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "start-up's automatic ids may have changed"]
pub struct Loaded {
    /// The names of the parts of the wiring that the save lacked. What comes after the last mark has
    /// an empty name.
    pub added: Vec<String>,
    /// What was taken out of the save: what its start-up wired and this one does not, and old mail to
    /// a fixed id that is now someone else's.
    pub dropped: Vec<Dropped>,
    /// What start-up wired and the loaded game lacks: the listeners, inboxes and subscriptions that
    /// the saved game had ended, and the new timers that could not be set.
    pub ended: Vec<Dropped>,
    pub(super) ids: Ids,
}

/// From start-up's ids to the loaded game's.
#[derive(Clone, Debug, Default)]
pub(super) struct Ids {
    pub(super) members: BTreeMap<ListenerId, ListenerId>,
    pub(super) clocks: BTreeMap<Clock, Clock>,
    pub(super) timers: BTreeMap<TimerId, TimerId>,
}

impl Loaded {
    /// The id of a listener that start-up added. If the saved game had removed it, that names nobody.
    /// Any other id is returned as it is.
    ///
    /// ```
    /// # use tickbus::*;
    /// let (mut old, mut bus) = (Bus::<(), &str>::new(), Bus::new());
    /// let orc = old.add("orc");
    /// let bard = bus.add("bard");
    /// bus.mark_wiring("bard");
    /// let bard = bus.load(&old.snapshot(), &bus.snapshot())?.listener(bard);
    /// assert_eq!([bus.get(orc), bus.get(bard)], [Some(&"orc"), Some(&"bard")]);
    /// # Ok::<(), LoadError>(())
    /// ```
    #[must_use]
    pub fn listener(&self, id: ListenerId) -> ListenerId {
        self.ids.members.get(&id).copied().unwrap_or(id)
    }

    /// Like [`listener`](Self::listener), for an inbox.
    ///
    /// ```
    /// # use tickbus::*;
    /// let (mut old, mut bus) = (Bus::<()>::new(), Bus::new());
    /// let guest = old.add_inbox();
    /// let medals = bus.add_inbox();
    /// bus.mark_wiring("medals");
    /// assert_eq!(medals, guest);
    /// assert_ne!(bus.load(&old.snapshot(), &bus.snapshot())?.inbox(medals), guest);
    /// # Ok::<(), LoadError>(())
    /// ```
    #[must_use]
    pub fn inbox(&self, inbox: Inbox) -> Inbox {
        Inbox(self.listener(inbox.id()))
    }

    /// Like [`listener`](Self::listener), for a clock.
    ///
    /// ```
    /// # use tickbus::*;
    /// let (mut old, mut bus) = (Bus::<()>::new(), Bus::new());
    /// let turns = old.add_clock();
    /// let seasons = bus.add_clock();
    /// bus.mark_wiring("seasons");
    /// assert_ne!(bus.load(&old.snapshot(), &bus.snapshot())?.clock(seasons), turns);
    /// # Ok::<(), LoadError>(())
    /// ```
    #[must_use]
    pub fn clock(&self, clock: Clock) -> Clock {
        self.ids.clocks.get(&clock).copied().unwrap_or(clock)
    }

    /// Like [`listener`](Self::listener), for a timer.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let (mut old, mut bus) = (Bus::<&str>::new(), Bus::new());
    /// old.send_after(Duration::from_secs(9), Topic::new(0), "dawn");
    /// let autosave = bus.send_every(Duration::from_secs(60), Topic::new(0), "autosave");
    /// bus.mark_wiring("autosave");
    /// let autosave = bus.load(&old.snapshot(), &bus.snapshot())?.timer(autosave);
    /// assert!(bus.cancel(autosave));
    /// assert_eq!(*bus.timers()[0].message, "dawn");
    /// # Ok::<(), LoadError>(())
    /// ```
    #[must_use]
    pub fn timer(&self, id: TimerId) -> TimerId {
        self.ids.timers.get(&id).copied().unwrap_or(id)
    }

    /// Whether every id that start-up was given is the same in the loaded game.
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut bus = Bus::<()>::new();
    /// bus.add_inbox();
    /// bus.mark_wiring("log");
    /// let start = bus.snapshot();
    /// assert!(bus.load(&start, &start)?.keeps_ids());
    /// # Ok::<(), LoadError>(())
    /// ```
    #[must_use]
    pub fn keeps_ids(&self) -> bool {
        fn same<T: Eq>(ids: &BTreeMap<T, T>) -> bool {
            ids.iter().all(|(old, new)| old == new)
        }
        same(&self.ids.members) && same(&self.ids.clocks) && same(&self.ids.timers)
    }
}
