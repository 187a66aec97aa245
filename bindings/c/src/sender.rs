//! The verbs that a bus, a context, a producer and a batch share.

use std::ffi::c_void;
use std::hint;
use std::sync::Arc;
use std::time::Duration;

use tickbus::SendError;

use crate::bus::Owner;
use crate::context::Lent;
use crate::exclusive::Exclusive;
use crate::ids::{tickbus_address, tickbus_key, tickbus_timer_id};
use crate::message::{Source, tickbus_message};
use crate::pointers::{Out, borrow};
use crate::producer::{OpenBatch, OwnProducer};
use crate::shared::Shared;
use crate::status::{
    Error, TICKBUS_CLOSED, TICKBUS_FULL, TICKBUS_INVALID, TICKBUS_NONE, TICKBUS_OK, call, found,
    tickbus_status,
};
use crate::types::tickbus_type;

/// A way to send: that of a bus or of a context, a producer, or a batch.
///
/// The first two accept every send, and what they cannot deliver becomes a dead letter, such as mail
/// for a listener that is gone. The others can return `TICKBUS_FULL` or `TICKBUS_CLOSED`. After an
/// error, the value is still the caller's.
pub struct tickbus_sender(pub(crate) Sender);

#[repr(u8)]
pub(crate) enum Sender {
    Bus(Arc<Owner>),
    Context(Lent),
    Producer(Exclusive<OwnProducer>),
    Shared(Shared),
    Batch(Box<Exclusive<OpenBatch>>),
}

const BUS: u8 = 0;
const CONTEXT: u8 = 1;
const PRODUCER: u8 = 2;
const SHARED: u8 = 3;
const BATCH: u8 = 4;

impl Sender {
    #[inline(always)]
    fn kind(&self) -> u8 {
        match self {
            Self::Bus(_) => BUS,
            Self::Context(_) => CONTEXT,
            Self::Producer(_) => PRODUCER,
            Self::Shared(_) => SHARED,
            Self::Batch(_) => BATCH,
        }
    }
}

/// Runs one expression on a bus, one on a context, and one on any kind of producer.
macro_rules! dispatch {
    ($sender:expr, |$bus:ident| $on_bus:expr, |$cx:ident| $on_context:expr, |$lane:ident| $on_lane:expr $(,)?) => {{
        use $crate::sender::Sender;
        match &$sender.0 {
            Sender::Bus(owner) => owner.with(
                #[inline(always)]
                |state| {
                    let $bus = &mut state.bus;
                    $on_bus
                },
            ),
            Sender::Context(lent) => lent.with(
                #[inline(always)]
                |$cx| $on_context,
            ),
            Sender::Batch(batch) => batch.with(
                "batch",
                #[inline(always)]
                |batch| {
                    let $lane = &mut *batch.batch;
                    $on_lane
                },
            ),
            Sender::Producer(producer) => producer.with(
                "producer",
                #[inline(always)]
                |producer| {
                    let $lane = producer.get()?;
                    $on_lane
                },
            ),
            Sender::Shared(shared) => shared.with(|$lane| $on_lane),
        }
    }};
}
pub(crate) use dispatch;

#[cold]
#[inline(never)]
pub(crate) fn refused<T>(error: &SendError<T>) -> Error {
    let status = match error {
        SendError::Full(_) => TICKBUS_FULL,
        SendError::Closed(_) => TICKBUS_CLOSED,
        _ => TICKBUS_INVALID,
    };
    Error::new(status, error)
}

impl Source {
    /// Also gives the value back to the caller.
    #[inline(always)]
    pub(crate) fn refused<T>(self, error: SendError<T>, open: fn(T) -> tickbus_message) -> Error {
        let status = refused(&error);
        self.spill().give_back(open(error.into_inner()));
        status
    }
}

/// Sends a message: for the next drain, or from a handler for the next round. `size` must be the type's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_send(
    sender: *mut tickbus_sender,
    to: tickbus_address,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        match sender.as_ref().map(|sender| &sender.0) {
            Some(Sender::Bus(owner)) => {
                // The commonest send makes no call, and so saves no registers.
                let Some((to, message)) =
                    to.find().zip(tickbus_message::of_plain(r#type, data, size))
                else {
                    return send::<BUS>(sender, to, r#type, data, size);
                };
                call(
                    #[inline(always)]
                    || {
                        owner.with(
                            #[inline(always)]
                            |state| {
                                state.bus.send(to, message);
                                Ok(TICKBUS_OK)
                            },
                        )
                    },
                )
            }
            Some(Sender::Batch(_)) => send::<BATCH>(sender, to, r#type, data, size),
            _ => send_by_table(sender, to, r#type, data, size),
        }
    }
}

/// Apart, so that the two shortest paths take a branch and not a jump through a table.
#[inline(never)]
unsafe extern "C" fn send_by_table(
    sender: *mut tickbus_sender,
    to: tickbus_address,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: as for `tickbus_send`, which has ruled out the other kinds.
    unsafe {
        match sender.as_ref().map(|sender| &sender.0) {
            Some(Sender::Context(_)) => send::<CONTEXT>(sender, to, r#type, data, size),
            Some(Sender::Producer(_)) => send::<PRODUCER>(sender, to, r#type, data, size),
            _ => send::<SHARED>(sender, to, r#type, data, size),
        }
    }
}

/// There is a copy for each kind of sender, which saves only the registers that it needs. It has the
/// convention of `tickbus_send`, so that one jumps here. `sender` must be null or of that kind.
#[inline(never)]
unsafe extern "C" fn send<const KIND: u8>(
    sender: *mut tickbus_sender,
    to: tickbus_address,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract, and the caller has looked at the kind.
    call(
        #[inline(always)]
        || unsafe {
            let (sender, to, source) =
                (borrow(sender, "sender")?, to.get()?, Source::new(r#type, data, size)?);
            hint::assert_unchecked(sender.0.kind() == KIND);
            dispatch!(
                sender,
                |bus| {
                    bus.send(to, source.take()?);
                    Ok(())
                },
                |cx| {
                    cx.send(to, source.take()?);
                    Ok(())
                },
                |lane| match lane.send(to, source.take()?) {
                    Ok(()) => Ok(()),
                    Err(error) => Err(source.refused(error, |it| it)),
                },
            )?;
            Ok(TICKBUS_OK)
        },
    )
}

/// Sends a message after a delay on the bus's time. A producer's delay counts from the drain before
/// the one that takes it in. `timer` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_send_after(
    sender: *mut tickbus_sender,
    delay: u64,
    to: tickbus_address,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
    timer: *mut tickbus_timer_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        match sender.as_ref().map(|sender| &sender.0) {
            Some(Sender::Bus(_)) => {
                send_after::<true>(sender, delay, to, r#type, data, size, timer)
            }
            _ => send_after::<false>(sender, delay, to, r#type, data, size, timer),
        }
    }
}

/// Like `send`, with a copy for the bus and one for the rest.
#[inline(never)]
unsafe extern "C" fn send_after<const IS_BUS: bool>(
    sender: *mut tickbus_sender,
    delay: u64,
    to: tickbus_address,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
    timer: *mut tickbus_timer_id,
) -> tickbus_status {
    // SAFETY: the header's contract, and the caller has looked at the kind.
    call(
        #[inline(always)]
        || unsafe {
            let (sender, to, source) =
                (borrow(sender, "sender")?, to.get()?, Source::new(r#type, data, size)?);
            hint::assert_unchecked((sender.0.kind() == BUS) == IS_BUS);
            let delay = Duration::from_nanos(delay);
            let id = dispatch!(
                sender,
                |bus| Ok(bus.send_after(delay, to, source.take()?)),
                |cx| Ok(cx.send_after(delay, to, source.take()?)),
                |lane| lane
                    .send_after(delay, to, source.take()?)
                    .map_err(|error| source.refused(error, |it| it)),
            )?;
            Out::optional(timer).set(Some(id).into());
            Ok(TICKBUS_OK)
        },
    )
}

/// Cancels a timer, even one that is still in a lane. A bus returns `TICKBUS_NONE` if it was no longer
/// pending. Other senders cannot know that yet, and return it only for no timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_cancel(
    sender: *mut tickbus_sender,
    timer: tickbus_timer_id,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let sender = unsafe { borrow(sender, "sender") }?;
        let Some(id) = timer.get()? else { return Ok(TICKBUS_NONE) };
        dispatch!(
            sender,
            |bus| Ok(found(bus.cancel(id))),
            |cx| {
                cx.cancel(id);
                Ok(TICKBUS_OK)
            },
            |lane| lane.cancel(id).map(|()| TICKBUS_OK).map_err(|error| refused(&error)),
        )
    })
}

/// Like `tickbus_cancel`, for the timer with this address and key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_cancel_key(
    sender: *mut tickbus_sender,
    to: tickbus_address,
    key: tickbus_key,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let (sender, to, key) = (unsafe { borrow(sender, "sender") }?, to.get()?, key.get());
        dispatch!(
            sender,
            |bus| Ok(found(bus.cancel_key(to, key))),
            |cx| {
                cx.cancel_key(to, key);
                Ok(TICKBUS_OK)
            },
            |lane| lane.cancel_key(to, key).map(|()| TICKBUS_OK).map_err(|error| refused(&error)),
        )
    })
}
