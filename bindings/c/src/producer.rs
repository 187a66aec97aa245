//! The senders of other threads, and waking the owner.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::Wake;

use tickbus::{Batch, Producer, SharedProducer};

use crate::bus::{tickbus_bus, with_bus};
use crate::exclusive::Exclusive;
use crate::ids::invalid;
use crate::message::tickbus_message;
use crate::pointers::{Out, User, borrow, null, tickbus_release};
use crate::sender::{Sender, tickbus_sender};
use crate::shared::Shared;
use crate::status::{
    Error, Result, TICKBUS_OK, TICKBUS_UNSUPPORTED, call, ensure, found, tickbus_status,
};

/// Any number of threads may use the producer at once. Each gets a lane, and nothing orders two threads.
pub const TICKBUS_SHARED: u32 = 1;
/// What it sends is taken in again, in the same frame, when a rollback simulates that frame again.
pub const TICKBUS_REDELIVERING: u32 = 2;

/// The producer is behind a raw pointer, so that a batch can keep borrowing it between calls.
pub(crate) struct OwnProducer {
    producer: NonNull<Producer<tickbus_message>>,
    is_lent: bool,
}

impl OwnProducer {
    #[inline]
    pub(crate) fn get(&mut self) -> Result<&mut Producer<tickbus_message>> {
        ensure!(!self.is_lent, TICKBUS_BUSY, "the producer has an open batch");
        // SAFETY: this owns it, and no batch borrows it.
        Ok(unsafe { self.producer.as_mut() })
    }

    /// After `Ok` it must not be used again.
    unsafe fn close(&mut self) -> Result<()> {
        self.get()?;
        // SAFETY: it came from a box, and no batch borrows it.
        drop(unsafe { Box::from_raw(self.producer.as_ptr()) });
        Ok(())
    }
}

pub(crate) struct OpenBatch {
    /// It borrows from `parent`, and so is dropped first.
    pub(crate) batch: ManuallyDrop<Batch<'static, tickbus_message>>,
    parent: Parent,
}

enum Parent {
    Own(NonNull<Exclusive<OwnProducer>>),
    /// A boxed clone, so that the game may close its own meanwhile.
    Shared(NonNull<SharedProducer<tickbus_message>>),
}

impl OpenBatch {
    fn open(parent: &Sender) -> Result<Self> {
        let (batch, parent) = match parent {
            Sender::Producer(cell) => cell.with("producer", |own| {
                own.get()?;
                own.is_lent = true;
                // SAFETY: until the batch is closed, nothing else uses or frees the producer.
                Ok((unsafe { own.producer.as_mut() }.batch(), Parent::Own(cell.into())))
            })?,
            Sender::Shared(shared) => {
                let clone = shared.with(|shared| Ok(shared.clone()))?;
                let shared = NonNull::from(Box::leak(Box::new(clone)));
                // SAFETY: it is freed after the batch.
                (unsafe { shared.as_ref() }.batch(), Parent::Shared(shared))
            }
            _ => return Err(Error::new(TICKBUS_UNSUPPORTED, "only a producer can open a batch")),
        };
        Ok(Self { batch: ManuallyDrop::new(batch), parent })
    }

    /// It must not be used again.
    unsafe fn close(&mut self) -> Result<()> {
        // SAFETY: the batch goes before what it borrows. A producer that is lent is not freed.
        unsafe {
            ManuallyDrop::drop(&mut self.batch);
            match self.parent {
                Parent::Shared(shared) => drop(Box::from_raw(shared.as_ptr())),
                Parent::Own(cell) => cell.as_ref().with("producer", |own| {
                    own.is_lent = false;
                    Ok(())
                })?,
            }
        }
        Ok(())
    }
}

fn own(producer: Producer<tickbus_message>, redelivers: bool) -> Sender {
    let producer = if redelivers { producer.redelivering() } else { producer };
    let producer = Box::leak(Box::new(producer)).into();
    Sender::Producer(Exclusive::new(OwnProducer { producer, is_lent: false }))
}

fn shared(producer: SharedProducer<tickbus_message>, redelivers: bool) -> Sender {
    Sender::Shared(Shared::new(if redelivers { producer.redelivering() } else { producer }))
}

/// Makes a producer: another thread's way in, with a lane of its own. Its messages keep their order,
/// and a drain takes producers in the order of their creation. End it with `tickbus_close`.
///
/// `parent` is the sender of a bus or, from any thread, a shared producer. `flags` may join
/// `TICKBUS_SHARED` and `TICKBUS_REDELIVERING`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_open_producer(
    parent: *mut tickbus_sender,
    flags: u32,
    producer: *mut *mut tickbus_sender,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let (parent, out) = unsafe { (borrow(parent, "parent")?, Out::new(producer, "producer")?) };
        if flags > TICKBUS_SHARED | TICKBUS_REDELIVERING {
            return Err(invalid("a set of a producer's flags", flags.into()));
        }
        let (is_shared, redelivers) =
            (flags & TICKBUS_SHARED != 0, flags & TICKBUS_REDELIVERING != 0);
        out.set_boxed(tickbus_sender(match (&parent.0, is_shared) {
            (Sender::Bus(owner), false) => {
                own(owner.with(|state| Ok(state.bus.producer()))?, redelivers)
            }
            (Sender::Bus(owner), true) => {
                shared(owner.with(|state| Ok(state.bus.shared_producer()))?, redelivers)
            }
            (Sender::Shared(parent), false) => {
                parent.with(|parent| Ok(own(parent.producer(), redelivers)))?
            }
            (Sender::Shared(parent), true) => {
                parent.with(|parent| Ok(shared(parent.clone(), redelivers)))?
            }
            _ => {
                return Err(Error::new(
                    TICKBUS_UNSUPPORTED,
                    "only a bus or a shared producer makes producers",
                ));
            }
        }));
        Ok(TICKBUS_OK)
    })
}

/// Makes a batch: the fastest way for a producer to send. A drain sees its messages once a block of
/// them is full, or it is flushed or closed. Use and close it on this thread.
///
/// Until then a producer that is not shared is `TICKBUS_BUSY`, even for `tickbus_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_open_batch(
    producer: *mut tickbus_sender,
    batch: *mut *mut tickbus_sender,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let (parent, out) = unsafe { (borrow(producer, "producer")?, Out::new(batch, "batch")?) };
        let batch = Box::new(Exclusive::new(OpenBatch::open(&parent.0)?));
        out.set_boxed(tickbus_sender(Sender::Batch(batch)));
        Ok(TICKBUS_OK)
    })
}

/// Publishes what a batch holds, so that the next drain takes it in. Other senders hold nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_flush(sender: *mut tickbus_sender) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        if let Sender::Batch(batch) = &unsafe { borrow(sender, "sender") }?.0 {
            batch.with("batch", |open| {
                open.batch.flush();
                Ok(())
            })?;
        }
        Ok(TICKBUS_OK)
    })
}

/// Frees a producer or a batch. Nothing that it has sent is lost. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_close(sender: *mut tickbus_sender) -> tickbus_status {
    // SAFETY: the header's contract. Each is closed once, as it is freed right after. The handle goes
    // last, since a destructor or the waker may pass it in.
    call(|| unsafe {
        match sender.as_ref().map(|sender| &sender.0) {
            None => return Ok(TICKBUS_OK),
            Some(Sender::Producer(own)) => own.with("producer", |own| own.close())?,
            Some(Sender::Batch(batch)) => batch.with("batch", |open| open.close())?,
            Some(Sender::Shared(shared)) => shared.close()?,
            Some(_) => {
                return Err(Error::new(
                    TICKBUS_UNSUPPORTED,
                    "the sender of a bus or a context ends with it",
                ));
            }
        }
        drop(Box::from_raw(sender));
        Ok(TICKBUS_OK)
    })
}

struct Waker(unsafe extern "C" fn(*mut c_void), User);

impl Wake for Waker {
    fn wake(self: Arc<Self>) {
        // SAFETY: the game gave the two together.
        unsafe { self.0(self.1.0) };
    }
}

/// Sets what a producer calls, on its own thread, to wake the owner. `release` may be null. It is
/// called on any thread, at the latest when the bus and all its producers and receivers are freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_set_waker(
    bus: *mut tickbus_bus,
    wake: Option<unsafe extern "C" fn(user: *mut c_void)>,
    user: *mut c_void,
    release: tickbus_release,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let wake = wake.ok_or_else(|| null("wake"))?;
            bus.set_waker(Arc::new(Waker(wake, User(user, release))).into());
            Ok(TICKBUS_OK)
        })
    }
}

/// After `TICKBUS_OK` the owner may sleep until `tickbus_next_due`, and the first send of any producer
/// calls the waker. `TICKBUS_NONE` means that there is something to drain already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_prepare_to_sleep(bus: *mut tickbus_bus) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { with_bus(bus, |bus| Ok(found(bus.prepare_to_sleep()))) }
}
