//! An inbox that another thread owns.

use std::ffi::c_void;
use std::mem::{self, ManuallyDrop};
use std::time::Duration;

use tickbus::Mail;
use tickbus::local::{Receiver, RecvError};

use crate::bus::{tickbus_bus, with_bus};
use crate::exclusive::Exclusive;
use crate::ids::{invalid, tickbus_listener_id, tickbus_topic};
use crate::listener::not_added;
use crate::mail::tickbus_mail;
use crate::message::{Source, tickbus_message};
use crate::pointers::{Out, borrow};
use crate::producer::TICKBUS_REDELIVERING;
use crate::sender::refused;
use crate::status::{
    Error, Result, TICKBUS_CLOSED, TICKBUS_INVALID, TICKBUS_NONE, TICKBUS_OK, call, ensure,
    tickbus_status,
};
use crate::types::tickbus_type;

/// A timeout that never ends.
pub const TICKBUS_FOREVER: u64 = 0xffff_ffff_ffff_ffff;

/// Its room is allocated at once, and a process that cannot have it is aborted.
const MAX_CAPACITY: usize = 1 << 24;

/// An inbox that any one thread can own. The drain never waits for it: what does not fit is dropped.
/// It is no part of the state, so one peer can have it and another not.
pub struct tickbus_receiver(Exclusive<ManuallyDrop<Open>>);

struct Open {
    receiver: Receiver<tickbus_message>,
    /// The last mail without its message. Only the bus can make a `Mail`, and a reply needs one.
    last: Option<Mail<tickbus_message>>,
}

unsafe fn with_open(
    receiver: *const tickbus_receiver,
    work: impl FnOnce(&mut Open) -> Result,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe { borrow(receiver, "receiver") }?.0.with("receiver", |open| work(open)))
}

/// Adds a receiver under an id from `tickbus_local_id`, with room for 1 to 2^24 messages. `flags` is
/// 0, or `TICKBUS_REDELIVERING` for its replies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_add_receiver(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
    capacity: usize,
    flags: u32,
    receiver: *mut *mut tickbus_receiver,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let (id, out) = (id.get()?, Out::new(receiver, "receiver")?);
            let is_in_range = (1..=MAX_CAPACITY).contains(&capacity);
            ensure!(
                is_in_range,
                TICKBUS_INVALID,
                "`capacity` must be from 1 to {MAX_CAPACITY}, but is {capacity}"
            );
            if flags & !TICKBUS_REDELIVERING != 0 {
                return Err(invalid("a set of a receiver's flags", flags.into()));
            }
            let added = bus.add_receiver(id, capacity).map_err(|error| not_added(id, &error))?;
            let receiver = if flags == 0 { added } else { added.redelivering() };
            let open = ManuallyDrop::new(Open { receiver, last: None });
            out.set_boxed(tickbus_receiver(Exclusive::new(open)));
            Ok(TICKBUS_OK)
        })
    }
}

/// Takes the oldest mail, and sleeps for up to `timeout` until there is some. `TICKBUS_NONE` when the
/// time is up, and `TICKBUS_CLOSED` once the bus is freed and no mail is left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_recv(
    receiver: *mut tickbus_receiver,
    timeout: u64,
    mail: *mut tickbus_mail,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_open(receiver, |open| {
            let out = Out::sized(mail, "mail")?;
            let mut mail = match open.receiver.recv_timeout(Duration::from_nanos(timeout)) {
                Err(RecvError::Empty) => return Ok(TICKBUS_NONE),
                result => result.map_err(|error| Error::new(TICKBUS_CLOSED, error))?,
            };
            let message = mem::replace(&mut mail.message, tickbus_message::NONE);
            out.set(tickbus_mail { message, ..open.last.insert(mail).clone().into() });
            Ok(TICKBUS_OK)
        })
    }
}

/// Sends a message to `to`, the `from` of some mail that this receiver has taken, as a producer would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_receiver_reply(
    receiver: *mut tickbus_receiver,
    to: tickbus_listener_id,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_open(receiver, |Open { receiver, last }| {
            let (to, source) = (to.unless_zero()?, Source::new(r#type, data, size)?);
            let mail = last
                .as_mut()
                .ok_or_else(|| Error::new(TICKBUS_INVALID, "there has been no mail to reply to"))?;
            mail.from = to;
            receiver.reply(mail, source.take()?).map_err(|error| source.refused(error, |it| it))?;
            Ok(TICKBUS_OK)
        })
    }
}

/// Subscribes or unsubscribes, from the next drain on. `TICKBUS_FULL` if 1,024 such changes wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_receiver_subscribe(
    receiver: *mut tickbus_receiver,
    topic: tickbus_topic,
    subscribe: bool,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_open(receiver, |Open { receiver, .. }| {
            let changed = if subscribe {
                receiver.subscribe(topic.get())
            } else {
                receiver.unsubscribe(topic.get())
            };
            changed.map(|()| TICKBUS_OK).map_err(|error| refused(&error))
        })
    }
}

/// Reads how much mail the receiver has missed so far because it was full.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_receiver_missed(
    receiver: *mut tickbus_receiver,
    missed: *mut u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_open(receiver, |open| {
            Out::new(missed, "missed")?.set(open.receiver.missed());
            Ok(TICKBUS_OK)
        })
    }
}

/// Frees a receiver, its id and the mail that it has not taken. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_receiver_free(receiver: *mut tickbus_receiver) -> tickbus_status {
    // SAFETY: the header's contract. Its mail goes first, since a destructor may pass it in.
    call(|| unsafe {
        if let Some(open) = receiver.as_ref() {
            open.0.with("receiver", |open| {
                ManuallyDrop::drop(open);
                Ok(())
            })?;
            drop(Box::from_raw(receiver));
        }
        Ok(TICKBUS_OK)
    })
}
