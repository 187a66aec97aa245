//! Listeners.

use rayon::iter::ParallelIterator;

use super::execute;
use crate::command::Command;
use crate::{AddError, Bus, ListenerId};

/// # Listeners
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Adds a listener, under an id that no other has had.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// let orc = bus.add(Orc { health: 100 });
    /// assert!(bus.contains(orc));
    /// ```
    pub fn add(&mut self, listener: L) -> ListenerId {
        execute!(self, Command::Add(None, listener) => Added).expect("an automatic id is free")
    }

    /// Adds a listener under a [fixed](ListenerId::fixed) id.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// const BOSS: ListenerId = ListenerId::fixed(0);
    /// assert!(bus.add_fixed(BOSS, Orc { health: 500 }).is_ok());
    /// assert!(matches!(bus.add_fixed(BOSS, Orc { health: 300 }), Err(AddError::Taken(_))));
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the listener back if the id is taken, or is not a fixed one.
    pub fn add_fixed(&mut self, id: ListenerId, listener: L) -> Result<(), AddError<L>> {
        execute!(self, Command::Add(Some(id), listener) => Added).map(drop)
    }

    /// Removes a listener and its subscriptions.
    ///
    /// Mail for it becomes dead letters: a timer when it is due, and a repeat then ends.
    ///
    /// An inbox is left alone: see [`remove_inbox`](Self::remove_inbox).
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// let orc = bus.add(Orc { health: 100 });
    /// assert_eq!(bus.remove(orc).unwrap().health, 100);
    /// assert!(bus.remove(orc).is_none());
    /// ```
    pub fn remove(&mut self, id: ListenerId) -> Option<L> {
        self.get(id)?;
        execute!(self, Command::Remove(id) => Listener)
    }

    /// Takes the listeners that handlers removed in the last drain or since, in the order of their
    /// removal. The next drain drops those that are not taken.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::new();
    /// let bubble = bus.add(from_fn(|_, cx| {
    ///     cx.remove(cx.me());
    ///     true
    /// }));
    /// bus.send(bubble, "pop");
    /// bus.drain(Duration::ZERO);
    /// let (id, _listener) = bus.take_removed().remove(0);
    /// assert_eq!(id, bubble);
    /// ```
    pub fn take_removed(&mut self) -> Vec<(ListenerId, L)> {
        execute!(self, Command::TakeRemoved => Removed)
    }

    /// The listener with this id.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// let orc = bus.add(Orc { health: 100 });
    /// assert_eq!(bus.get(orc).unwrap().health, 100);
    /// ```
    #[inline]
    #[must_use]
    pub fn get(&self, id: ListenerId) -> Option<&L> {
        self.core.state().listeners.get(id)
    }

    /// The listener with this id, to change.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// let orc = bus.add(Orc { health: 100 });
    /// bus.get_mut(orc).unwrap().health -= 30;
    /// assert_eq!(bus.get(orc).unwrap().health, 70);
    /// ```
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, id: ListenerId) -> Option<&mut L> {
        self.core.listener_mut(id)
    }

    /// Whether a listener, an inbox or something [local](crate::local) has this id.
    ///
    /// ```
    /// # use tickbus::*;
    /// # let mut bus = Bus::<()>::new();
    /// let inbox = bus.add_inbox();
    /// assert!(bus.contains(inbox.id()));
    /// assert!(!bus.contains(ListenerId::fixed(7)));
    /// ```
    #[must_use]
    pub fn contains(&self, id: ListenerId) -> bool {
        self.core.state().listeners.contains(id) || id.is_local() && self.core.locals().contains(id)
    }

    /// The number of listeners, not counting inboxes.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// bus.add(Orc { health: 100 });
    /// bus.add_inbox();
    /// assert_eq!(bus.len(), 1);
    /// ```
    #[must_use]
    pub fn len(&self) -> usize {
        self.core.state().listeners.len
    }

    /// Whether there are no listeners.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// assert!(bus.is_empty());
    /// bus.add(Orc { health: 100 });
    /// assert!(!bus.is_empty());
    /// ```
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every listener, in an order that depends only on the adds and removes so far.
    ///
    /// It takes time for the most listeners and inboxes that the bus has held at once.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// bus.add(Orc { health: 100 });
    /// let wounded = bus.add(Orc { health: 20 });
    /// let (weakest, _) = bus.iter().min_by_key(|(_, orc)| orc.health).unwrap();
    /// assert_eq!(weakest, wounded);
    /// ```
    pub fn iter(&self) -> impl Iterator<Item = (ListenerId, &L)> {
        self.core.state().listeners.iter()
    }

    /// Every listener, to change, in the order and at the cost of [`iter`](Self::iter).
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// let id = bus.add(Orc { health: 20 });
    /// for (_, orc) in bus.iter_mut() {
    ///     orc.health += 5;
    /// }
    /// assert_eq!(bus.get(id).unwrap().health, 25);
    /// ```
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ListenerId, &mut L)> {
        self.core.listeners_mut().iter_mut()
    }

    /// Every listener, to change in parallel. Like any parallel iterator it runs on the current
    /// rayon pool, not the bus's.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # let mut bus = Bus::<(), _>::new();
    /// use tickbus::rayon::prelude::*;
    ///
    /// let id = bus.add(Orc { health: 20 });
    /// bus.par_iter_mut().for_each(|(_, orc)| orc.health += 5);
    /// assert_eq!(bus.get(id).unwrap().health, 25);
    /// ```
    #[must_use = "iterators are lazy and do nothing unless consumed"]
    pub fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = (ListenerId, &mut L)>
    where
        L: Send,
    {
        self.core.listeners_mut().par_iter_mut()
    }
}
