//! A handler's view of the bus.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::panic;
use std::ptr::{self, NonNull};

use crate::exclusive::Exclusive;
use crate::ids::{nanos, tickbus_address, tickbus_clock, tickbus_listener_id, tickbus_topic};
use crate::listener::{Endings, Failure};
use crate::message::{Source, tickbus_message};
use crate::pointers::{Out, User, borrow, tickbus_release};
use crate::sender::{Sender, tickbus_sender};
use crate::status::{Result, TICKBUS_OK, call, tickbus_status};
use crate::types::tickbus_type;

/// cbindgen:ignore
pub(crate) type Context<'a> = tickbus::Context<'a, tickbus_message, Endings>;

/// A handler's view of the bus, for one call and on that call's thread.
///
/// What a handler sends or asks for is applied when the round ends, in the order that one thread would
/// have asked. That is why a parallel drain gives the same result as a serial one.
pub struct tickbus_context {
    sender: ManuallyDrop<tickbus_sender>,
    failure: Cell<Option<Box<Failure>>>,
}

/// The context of a call that is under way. Its lifetime is that of the [`tickbus_context`].
pub(crate) struct Lent(Exclusive<NonNull<Context<'static>>>);

impl Lent {
    #[inline(always)]
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut Context<'_>) -> Result<R>) -> Result<R> {
        // SAFETY: `lend` holds the borrow until the handler returns, and `work` cannot keep it.
        self.0.with(
            "context",
            #[inline(always)]
            |cx| work(unsafe { cx.as_mut() }),
        )
    }
}

impl tickbus_context {
    #[inline(always)]
    pub(crate) fn lend(cx: &mut Context<'_>, handler: impl FnOnce(*mut Self) -> bool) -> bool {
        let lent = Lent(Exclusive::new(NonNull::from(cx).cast()));
        let sender = ManuallyDrop::new(tickbus_sender(Sender::Context(lent)));
        let context = Self { sender, failure: Cell::new(None) };
        let is_handled = handler((&raw const context).cast_mut());
        // The bus counts it, finishes the drain, and resumes the first as one thread would have met it.
        context.failure.into_inner().map_or(is_handled, |error| panic::resume_unwind(error))
    }
}

#[inline(always)]
unsafe fn with_context(
    context: *const tickbus_context,
    work: impl FnOnce(&mut Context<'_>) -> Result,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| match &unsafe { borrow(context, "context") }?.sender.0 {
        Sender::Context(lent) => lent.with(work),
        _ => unreachable!("`lend` made it"),
    })
}

/// The message that a handler is called for.
#[derive(Debug, Default)]
#[repr(C)]
pub struct tickbus_delivery {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// The listener being called.
    pub me: tickbus_listener_id,
    /// The sender, or zero.
    pub from: tickbus_listener_id,
    /// This listener, or the topic that brought the message here.
    pub to: tickbus_address,
    /// How many drains have begun.
    pub frame: u64,
    /// The bus's time.
    pub now: u64,
    /// When the message was due, if it is a timer on the bus's time. Otherwise `now`.
    pub due: u64,
}

/// The handler's way to send, as its listener. Null for a null context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_context_sender(
    context: *mut tickbus_context,
) -> *mut tickbus_sender {
    // SAFETY: the header's contract.
    unsafe { context.as_ref() }
        .map_or(ptr::null_mut(), |context| ptr::from_ref(&*context.sender).cast_mut())
}

/// The listener being called. Zero for a null context, or one that is inside another call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_me(context: *mut tickbus_context) -> tickbus_listener_id {
    let mut me = tickbus_listener_id::default();
    // SAFETY: the header's contract.
    _ = unsafe {
        with_context(context, |cx| {
            me = cx.me().into();
            Ok(TICKBUS_OK)
        })
    };
    me
}

/// Reads who sent the message, where to and when.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_get_delivery(
    context: *mut tickbus_context,
    delivery: *mut tickbus_delivery,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            Out::sized(delivery, "delivery")?.set(tickbus_delivery {
                struct_size: size_of::<tickbus_delivery>(),
                me: cx.me().into(),
                from: cx.from().into(),
                to: cx.to().into(),
                frame: cx.frame(),
                now: nanos(cx.now()),
                due: nanos(cx.due()),
            });
            Ok(TICKBUS_OK)
        })
    }
}

/// Reads when the message was due, if it is a timer on `clock`. Otherwise `TICKBUS_NONE`, unless
/// that is the bus's own time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_due_on(
    context: *mut tickbus_context,
    clock: tickbus_clock,
    due: *mut u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            let out = Out::new(due, "due")?;
            let due = clock.get().map_or(Some(nanos(cx.due())), |clock| cx.due_on(clock));
            Ok(out.set_if_some(due))
        })
    }
}

/// Sends a message to the sender of this one. With no sender, it becomes a dead letter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_reply(
    context: *mut tickbus_context,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            cx.reply(Source::new(r#type, data, size)?.take()?);
            Ok(TICKBUS_OK)
        })
    }
}

/// Subscribes this listener from the next round on, or changes its priority for `tickbus_offer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_context_subscribe(
    context: *mut tickbus_context,
    topic: tickbus_topic,
    priority: i32,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            cx.subscribe_with_priority(topic.get(), priority);
            Ok(TICKBUS_OK)
        })
    }
}

/// Unsubscribes this listener, which hears no more of the topic even in this round.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_context_unsubscribe(
    context: *mut tickbus_context,
    topic: tickbus_topic,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            cx.unsubscribe(topic.get());
            Ok(TICKBUS_OK)
        })
    }
}

/// Removes a listener or an inbox when the round ends, under any dispatch. A listener that removes
/// itself is not called again. Any other may be until then, so free its object in `release`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_context_remove(
    context: *mut tickbus_context,
    id: tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_context(context, |cx| {
            cx.remove(id.get()?);
            Ok(TICKBUS_OK)
        })
    }
}

/// Makes this call count as failed, as for an exception that the handler caught. What it has sent
/// stands. The drain finishes, and returns `TICKBUS_FAILED`.
///
/// `tickbus_take_failure` gives the `error` of the first failure, as one thread would have met them.
/// Any that is not taken goes to `release`, on any thread of the drain. Both may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_fail(
    context: *mut tickbus_context,
    error: *mut c_void,
    release: tickbus_release,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let failure = &unsafe { borrow(context, "context") }?.failure;
        // The first stands. A later one is released once that is back in its place.
        let mut later = Some(Box::new(Failure(Some(User(error, release)))));
        failure.set(failure.take().or_else(|| later.take()));
        Ok(TICKBUS_OK)
    })
}
