//! Listeners and their subscriptions.

use std::mem;

use rayon::iter::ParallelIterator;

use crate::mail::Request;
use crate::save::Step;
use crate::{AddError, Bus, ListenerId, Topic};

/// # Listeners
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Adds a listener, under an id that no other has had.
    pub fn add(&mut self, listener: L) -> ListenerId {
        self.router.add(None, listener)
    }

    /// Adds a listener under a [fixed](ListenerId::fixed) id.
    ///
    /// # Errors
    ///
    /// Hands the listener back if the id is taken, or is not a fixed one.
    pub fn add_fixed(&mut self, id: ListenerId, listener: L) -> Result<(), AddError<L>> {
        let listener = self.check_fixed(id, listener)?;
        self.router.add(Some(id), listener);
        Ok(())
    }

    pub(super) fn check_fixed<T>(&self, id: ListenerId, newcomer: T) -> Result<T, AddError<T>> {
        match (id.is_fixed(), self.contains(id)) {
            (false, _) => Err(AddError::NotFixed(newcomer)),
            (true, true) => Err(AddError::Taken(newcomer)),
            (true, false) => Ok(newcomer),
        }
    }

    /// Removes a listener and its subscriptions.
    ///
    /// Mail for it becomes dead letters: a timer when it is due, and a repeat then ends.
    pub fn remove(&mut self, id: ListenerId) -> Option<L> {
        self.get(id)?;
        self.router.record(|_| Step::Remove(id));
        self.router.remove(id)
    }

    /// Takes the listeners that handlers removed in the last drain or since, in the order of their
    /// removal. The next drain drops those that are not taken.
    pub fn take_removed(&mut self) -> Vec<(ListenerId, L)> {
        self.router.record(|_| Step::TakeRemoved);
        self.router.listeners.removed_seen = 0;
        mem::take(&mut self.router.listeners.removed)
    }

    /// The listener with this id.
    #[inline]
    #[must_use]
    pub fn get(&self, id: ListenerId) -> Option<&L> {
        self.router.listeners.get(id)
    }

    /// The listener with this id, to change.
    #[inline]
    #[must_use]
    pub fn get_mut(&mut self, id: ListenerId) -> Option<&mut L> {
        self.router.listeners.get_mut(id)
    }

    /// Whether a listener or an inbox has this id.
    #[must_use]
    pub fn contains(&self, id: ListenerId) -> bool {
        self.router.listeners.contains(id)
    }

    /// The number of listeners, not counting inboxes.
    #[must_use]
    pub fn len(&self) -> usize {
        self.router.listeners.len
    }

    /// Whether there are no listeners.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every listener, in an order that depends only on the adds and removes so far.
    pub fn iter(&self) -> impl Iterator<Item = (ListenerId, &L)> {
        self.router.listeners.iter()
    }

    /// Every listener, to change.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (ListenerId, &mut L)> {
        self.router.listeners.iter_mut()
    }

    /// Every listener, to change in parallel. Like any parallel iterator it runs on the current
    /// rayon pool, not the bus's.
    pub fn par_iter_mut(&mut self) -> impl ParallelIterator<Item = (ListenerId, &mut L)>
    where
        L: Send,
    {
        self.router.listeners.par_iter_mut()
    }

    /// Subscribes a listener to a topic. Subscribers get its messages in the order that they
    /// subscribed.
    ///
    /// Returns `false`, and changes nothing, if it is subscribed already or is no listener.
    pub fn subscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.router.request(Request::Subscribe(id, topic, None))
    }

    /// Like [`subscribe`](Self::subscribe), with a priority for [`offer`](Self::offer) other than 0.
    ///
    /// A listener that is subscribed already keeps its place and gets the new priority.
    pub fn subscribe_with_priority(&mut self, id: ListenerId, topic: Topic, priority: i32) -> bool {
        self.router.request(Request::Subscribe(id, topic, Some(priority)))
    }

    /// Unsubscribes a listener or an [inbox](crate::Inbox::id). Returns whether it was subscribed.
    pub fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.router.request(Request::Unsubscribe(id, topic))
    }
}
