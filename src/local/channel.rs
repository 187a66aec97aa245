//! The way out to a receiver: a lane in reverse, of a fixed size.
//!
//! The bus pushes mail into a wait-free ring and then *publishes* how much, in one word that also
//! says whether the receiver is waiting. Both ends change that word with read-modify-writes, so
//! either the bus finds the receiver waiting, or the receiver finds the mail.
//!
//! The bus allocates all of it, and is the last to let go unless it is dropped first. So a receiver
//! never takes the lock of the owner's allocator for it.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::task::Waker;

use crossbeam_utils::CachePadded;

use super::RecvError;
use crate::lane::sync::{self, AtomicU64, Consumer, Producer, RingBuffer, Thread};
use crate::util::{Faults, TryLock};
use crate::{Mail, SendError, Topic};

const CLOSED: u64 = 1;
const WAITING: u64 = 2;
/// The count of published mail is kept above the flags.
const MAIL: u64 = 4;

/// In a long round the receiver gets this much at a time, so that it can start early.
const BATCH: u64 = if cfg!(tickbus_loom) { 2 } else { 4096 };
/// How many changes of subscription can wait for a drain.
const CHANGES: usize = 1024;

/// A topic, and the function that clones its mail or `None` to unsubscribe.
pub(super) type Subscription<M> = (Topic, Option<fn(&M) -> M>);

pub(super) enum Waiter {
    Thread(Thread),
    Task(Waker),
}

struct Shared {
    state: CachePadded<AtomicU64>,
    /// Relaxed throughout: it is a number, and guards no other data.
    dropped: AtomicU64,
    /// The bus only borrows it, so never frees it.
    waiter: sync::TryLock<Option<Waiter>>,
}

pub(super) fn channel<M>(capacity: usize) -> (BusEnd<M>, ReceiverEnd<M>) {
    let (state, dropped) = (CachePadded::new(AtomicU64::new(0)), AtomicU64::new(0));
    let shared = Arc::new(Shared { state, dropped, waiter: sync::TryLock::new(None) });
    let (mail, mail_head) = RingBuffer::new(capacity);
    let (changes, changes_head) = RingBuffer::new(CHANGES);
    let receiver = ReceiverEnd {
        shared: Arc::clone(&shared),
        changes: TryLock::new(changes),
        mail: TryLock::new(mail_head),
        received: 0,
        published: 0,
    };
    (BusEnd { shared, mail, changes: changes_head, unpublished: 0 }, receiver)
}

pub(super) struct BusEnd<M> {
    shared: Arc<Shared>,
    mail: Producer<Mail<M>>,
    changes: Consumer<Subscription<M>>,
    unpublished: u64,
}

impl<M> BusEnd<M> {
    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.mail.is_full()
    }

    /// Whether the receiver has been dropped.
    pub(super) fn is_abandoned(&self) -> bool {
        self.mail.is_abandoned()
    }

    /// It must not be [full](Self::is_full).
    #[inline]
    pub(super) fn push(&mut self, mail: Mail<M>, faults: &mut Faults) {
        assert!(self.mail.push(mail).is_ok(), "only this end fills the ring");
        self.unpublished += 1;
        if self.unpublished == BATCH {
            self.publish(0, faults);
        }
    }

    pub(super) fn set_dropped(&self, count: u64) {
        self.shared.dropped.store(count, Relaxed);
    }

    /// Lets the receiver have all that was pushed.
    #[inline]
    pub(super) fn flush(&mut self, faults: &mut Faults) {
        if self.unpublished > 0 {
            self.publish(0, faults);
        }
    }

    #[inline(never)]
    fn publish(&mut self, flags: u64, faults: &mut Faults) {
        let Shared { state, waiter, .. } = &*self.shared;
        // Release: a receiver that counts the mail finds it in the ring.
        if state.fetch_add(mem::take(&mut self.unpublished) * MAIL + flags, Release) & WAITING == 0
        {
            return;
        }
        // Acquire: pairs with `wait_as`, whose hold of the lock is then seen to be over.
        state.fetch_and(!WAITING, Acquire);
        // If it is locked, the receiver is about to wait anew, and will first look for mail.
        match waiter.try_lock().as_deref() {
            Some(Some(Waiter::Thread(thread))) => thread.unpark(),
            Some(Some(Waiter::Task(waker))) => _ = faults.guard(|| waker.wake_by_ref()),
            _ => {}
        }
    }

    /// The receiver's changes of subscription. There is an end to them, however fast it makes more.
    pub(super) fn changes(&mut self) -> impl Iterator<Item = Subscription<M>> {
        (0..CHANGES).map_while(|_| self.changes.pop().ok())
    }
}

impl<M> Drop for BusEnd<M> {
    fn drop(&mut self) {
        let mut faults = Faults::default();
        self.publish(CLOSED, &mut faults);
        faults.finish(true);
    }
}

/// The rings are never locked. The wrapper makes a receiver `Sync`, which engines require.
pub(super) struct ReceiverEnd<M> {
    shared: Arc<Shared>,
    changes: TryLock<Producer<Subscription<M>>>,
    /// Last, as its drop is what tells the bus.
    mail: TryLock<Consumer<Mail<M>>>,
    received: u64,
    /// The count when it was last read.
    published: u64,
}

impl<M> ReceiverEnd<M> {
    #[inline]
    pub(super) fn pop(&mut self) -> Result<Mail<M>, RecvError> {
        if self.received == self.published {
            // Acquire: pairs with `publish`.
            let state = self.shared.state.load(Acquire);
            self.published = state / MAIL;
            if self.received == self.published {
                return Err(if state & CLOSED == 0 { RecvError::Empty } else { RecvError::Closed });
            }
        }
        self.received += 1;
        Ok(self.mail.get_mut().pop().expect("published mail is in the ring"))
    }

    /// Asks to be woken. The caller must look for mail once more before it sleeps.
    ///
    /// Returns false if the bus is waking the last waiter just now, and this must be tried again.
    pub(super) fn wait_as(&mut self, waiter: Waiter) -> bool {
        let Some(old) = self.shared.waiter.try_lock().map(|mut slot| slot.replace(waiter)) else {
            return false;
        };
        // Release: pairs with `publish`.
        self.shared.state.fetch_or(WAITING, Release);
        drop(old);
        true
    }

    pub(super) fn change(&mut self, change: Subscription<M>) -> Result<(), SendError<Topic>> {
        // Relaxed: nothing else depends on the answer.
        if self.shared.state.load(Relaxed) & CLOSED != 0 {
            return Err(SendError::Closed(change.0));
        }
        self.changes.get_mut().push(change).map_err(|_| SendError::Full(change.0))
    }

    pub(super) fn dropped(&self) -> u64 {
        self.shared.dropped.load(Relaxed)
    }
}

impl<M> Drop for ReceiverEnd<M> {
    /// Leaves the drain as little as it can to free.
    fn drop(&mut self) {
        let mut faults = Faults::default();
        faults.discard(self.shared.waiter.try_lock().and_then(|mut waiter| waiter.take()));
        // The count is read once, or a busy bus could keep this thread here.
        faults.discard(self.pop());
        faults.discard_all((self.received..self.published).map(|_| self.pop()));
        faults.finish(std::thread::panicking());
    }
}
