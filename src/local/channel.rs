//! The way out to a receiver: a lane in reverse, of a fixed size.
//!
//! The bus pushes mail into a wait-free ring, and then *publishes* how much through the
//! [`Signals`]. The rest of a [`Mail`], its *label*, is larger than most messages and seldom differs
//! from the one before, so it goes through a second ring, only when it does. Changes of subscription
//! come back through a third.
//!
//! The owner allocates all of it, and keeps its end until the receiver has let go or the bus is
//! dropped. So a receiver never holds the lock of the owner's allocator for it while a drain runs.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{iter, mem, thread};

use super::RecvError;
use super::signals::{Signals, Waiter};
use crate::lane::sync::{AtomicU64, Consumer, Producer, RingBuffer};
use crate::util::{Faults, TryLock};
use crate::{Mail, SendError, Topic};

/// In a long round the receiver gets this much at a time, so that it can start early.
const BATCH: u64 = if cfg!(tickbus_loom) { 2 } else { 4096 };
/// How many changes of subscription can wait for a drain.
const CHANGES: usize = 1024;

/// A topic, and the function that clones its mail or `None` to unsubscribe.
pub(super) type Subscription<M> = (Topic, Option<fn(&M) -> M>);

type Label = Mail<()>;

struct Item<M> {
    message: M,
    has_new_label: bool,
}

struct Shared<M> {
    signals: Signals,
    /// Relaxed throughout: it is a number, and guards no other data.
    missed: AtomicU64,
    /// The ring of a dropped receiver, with any mail that raced with the drop.
    unread: TryLock<Option<Consumer<Item<M>>>>,
}

impl<M> Drop for Shared<M> {
    /// Left to the ring, one message that panics would leak the rest.
    fn drop(&mut self) {
        let Some(ring) = self.unread.get_mut() else { return };
        let mut faults = Faults::default();
        faults.discard_all(iter::from_fn(|| ring.pop().ok()));
        faults.finish(thread::panicking());
    }
}

pub(super) fn channel<M>(capacity: usize) -> (BusEnd<M>, ReceiverEnd<M>) {
    let (signals, missed) = (Signals::new(), AtomicU64::new(0));
    let shared = Arc::new(Shared { signals, missed, unread: TryLock::new(None) });
    let (mail, mail_head) = RingBuffer::new(capacity);
    // A message leaves its ring just before its label does.
    let (labels, labels_head) = RingBuffer::new(capacity + 1);
    let (changes, changes_head) = RingBuffer::new(CHANGES);
    let receiver = ReceiverEnd {
        shared: Arc::clone(&shared),
        mail: TryLock::new(Some(mail_head)),
        labels: TryLock::new(labels_head),
        label: None,
        received: 0,
        published: 0,
        changes: TryLock::new(changes),
    };
    let (label, changes) = (None, changes_head);
    (BusEnd { shared, mail, labels, label, changes, unpublished: 0, is_closed: false }, receiver)
}

pub(super) struct BusEnd<M> {
    shared: Arc<Shared<M>>,
    mail: Producer<Item<M>>,
    labels: Producer<Label>,
    label: Option<Label>,
    changes: Consumer<Subscription<M>>,
    unpublished: u64,
    is_closed: bool,
}

impl<M> BusEnd<M> {
    /// False if the receiver is full, or has been dropped.
    #[inline]
    pub(super) fn takes_mail(&self) -> bool {
        !self.mail.is_full() && !self.is_abandoned()
    }

    /// Whether the receiver has been dropped. If so, all of its changes can be seen.
    #[inline]
    pub(super) fn is_abandoned(&self) -> bool {
        self.changes.is_abandoned()
    }

    /// Ask [`takes_mail`](Self::takes_mail) first.
    #[inline(always)]
    pub(super) fn push(&mut self, mail: Mail<M>, faults: &mut Faults) {
        let has_new_label = self.label != Some(mail.with(()));
        if has_new_label {
            self.label = Some(mail.with(()));
            assert!(self.labels.push(mail.with(())).is_ok(), "there is room for one to a message");
        }
        let item = Item { message: mail.message, has_new_label };
        assert!(self.mail.push(item).is_ok(), "only this end fills the ring");
        self.unpublished += 1;
        if self.unpublished == BATCH {
            self.flush(faults);
        }
    }

    pub(super) fn set_missed(&self, count: u64) {
        self.shared.missed.store(count, Relaxed);
    }

    /// Lets the receiver have all that was pushed.
    #[inline]
    pub(super) fn flush(&mut self, faults: &mut Faults) {
        if self.unpublished > 0 {
            self.shared.signals.publish(mem::take(&mut self.unpublished), false, faults);
        }
    }

    /// Tells the receiver that no more mail comes.
    pub(super) fn close(&mut self) {
        let (closes, mut faults) = (!mem::replace(&mut self.is_closed, true), Faults::default());
        self.shared.signals.publish(mem::take(&mut self.unpublished), closes, &mut faults);
        // The owner is done with this receiver, so its executor's panic does not concern it.
        faults.finish(true);
    }

    /// The receiver's changes of subscription. There is an end to them, however fast it makes more.
    pub(super) fn changes(&mut self) -> impl Iterator<Item = Subscription<M>> {
        (0..CHANGES).map_while(|_| self.changes.pop().ok())
    }
}

impl<M> Drop for BusEnd<M> {
    fn drop(&mut self) {
        self.close();
        // A waker may own the task that owns the receiver. If its executor is gone, they would leak.
        let mut faults = Faults::default();
        self.shared.signals.forget_waiters(&mut faults);
        faults.finish(true);
    }
}

/// The rings are never locked. The wrapper makes a receiver `Sync`, which engines require.
pub(super) struct ReceiverEnd<M> {
    shared: Arc<Shared<M>>,
    /// `None` only at the end of the drop.
    mail: TryLock<Option<Consumer<Item<M>>>>,
    labels: TryLock<Consumer<Label>>,
    label: Option<Label>,
    received: u64,
    /// The count when it was last read.
    published: u64,
    /// Last, as its drop tells the bus that this end has let go of everything.
    changes: TryLock<Producer<Subscription<M>>>,
}

impl<M> ReceiverEnd<M> {
    #[inline(always)]
    pub(super) fn pop(&mut self) -> Result<Mail<M>, RecvError> {
        if self.received == self.published {
            let (published, is_closed) = self.shared.signals.read();
            if published == self.received {
                return Err(if is_closed { RecvError::Closed } else { RecvError::Empty });
            }
            self.published = published;
        }
        self.received += 1;
        let item = self.mail.get_mut().as_mut().and_then(|ring| ring.pop().ok());
        let Item { message, has_new_label } = item.expect("published mail is in the ring");
        if has_new_label {
            self.label = self.labels.get_mut().pop().ok();
        }
        Ok(self.label.as_ref().expect("a label is published with its message").with(message))
    }

    /// Asks to be woken, and then looks for mail. After `Empty` it is safe to sleep.
    pub(super) fn pop_or_wait_as(&mut self, waiter: Waiter) -> Result<Mail<M>, RecvError> {
        self.shared.signals.wait_as(waiter);
        self.pop()
    }

    pub(super) fn change(&mut self, change: Subscription<M>) -> Result<(), SendError<Topic>> {
        if self.shared.signals.is_closed() {
            return Err(SendError::Closed(change.0));
        }
        self.changes.get_mut().push(change).map_err(|_| SendError::Full(change.0))
    }

    pub(super) fn missed(&self) -> u64 {
        self.shared.missed.load(Relaxed)
    }
}

impl<M> Drop for ReceiverEnd<M> {
    /// Leaves the drain as little as it can to free.
    fn drop(&mut self) {
        let mut faults = Faults::default();
        self.shared.signals.forget_waiters(&mut faults);
        // The count is read once, or a busy bus could keep this thread here.
        (self.published, _) = self.shared.signals.read();
        faults.discard_all((self.received..self.published).map(|_| self.pop()));
        *self.shared.unread.try_lock().expect("only this end locks it") =
            self.mail.get_mut().take();
        faults.finish(thread::panicking());
    }
}
