//! What the owner takes from the bus: the mail of inboxes, and dead letters.

use tickbus::{DeadReason, Mail};

use crate::bus::{owner, tickbus_bus, with_bus};
use crate::bytes::tickbus_bytes;
use crate::ids::{is_local, split, tickbus_address, tickbus_clock, tickbus_listener_id};
use crate::listener::{not_added, stale};
use crate::message::tickbus_message;
use crate::pointers::Out;
use crate::status::{TICKBUS_NONE, TICKBUS_OK, call, tickbus_status};

/// Why a message became a dead letter.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum tickbus_dead_reason {
    /// It is no dead letter.
    TICKBUS_DELIVERED = 0,
    /// The listener or inbox was removed, or never was on this bus.
    TICKBUS_NO_LISTENER = 1,
    /// The topic's message reached nobody.
    TICKBUS_NO_SUBSCRIBERS = 2,
    /// It replied to a message that had no sender.
    TICKBUS_NO_SENDER = 3,
    /// `max_queued` messages were waiting.
    TICKBUS_QUEUE_FULL = 4,
    /// `max_timers` timers were pending.
    TICKBUS_TOO_MANY_TIMERS = 5,
    /// The inbox held `max_mail` messages.
    TICKBUS_INBOX_FULL = 6,
    /// The letter's clock is not on this bus.
    TICKBUS_NO_CLOCK = 7,
    /// The handlers of its round had made `max_requests` requests.
    TICKBUS_TOO_MANY_REQUESTS = 8,
    /// It was later than its letter allows.
    TICKBUS_EXPIRED = 9,
    /// A reason that only its text gives.
    TICKBUS_OTHER_REASON = 10,
}

impl From<DeadReason> for tickbus_dead_reason {
    fn from(reason: DeadReason) -> Self {
        match reason {
            DeadReason::NoListener => Self::TICKBUS_NO_LISTENER,
            DeadReason::NoSubscribers => Self::TICKBUS_NO_SUBSCRIBERS,
            DeadReason::NoSender => Self::TICKBUS_NO_SENDER,
            DeadReason::QueueFull => Self::TICKBUS_QUEUE_FULL,
            DeadReason::TooManyTimers => Self::TICKBUS_TOO_MANY_TIMERS,
            DeadReason::InboxFull => Self::TICKBUS_INBOX_FULL,
            DeadReason::NoClock => Self::TICKBUS_NO_CLOCK,
            DeadReason::TooManyRequests => Self::TICKBUS_TOO_MANY_REQUESTS,
            DeadReason::Expired => Self::TICKBUS_EXPIRED,
            _ => Self::TICKBUS_OTHER_REASON,
        }
    }
}

/// A message from an inbox or a receiver, or a dead letter. Release its `message` before the struct is
/// filled again.
#[repr(C)]
pub struct tickbus_mail {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// The message, which is now the game's.
    pub message: tickbus_message,
    /// The inbox or receiver, the topic that it came through, or where a dead letter was going.
    pub to: tickbus_address,
    /// The sender, or zero.
    pub from: tickbus_listener_id,
    /// The frame in which it arrived. 0 for a dead letter.
    pub frame: u64,
    /// When its timer was due, or else the bus's time when it arrived. 0 for a dead letter.
    pub due: u64,
    /// The clock of `due`.
    pub clock: tickbus_clock,
    /// A `tickbus_dead_reason`.
    pub reason: u32,
}

impl From<Mail<tickbus_message>> for tickbus_mail {
    #[inline]
    fn from(Mail { to, from, due, frame, message, .. }: Mail<tickbus_message>) -> Self {
        let ((clock, due), struct_size) = (split(due), size_of::<Self>());
        Self {
            struct_size,
            message,
            to: to.into(),
            from: from.into(),
            frame,
            due,
            clock,
            reason: 0,
        }
    }
}

/// Adds an inbox: an address without a handler, whose mail the owner takes. `wanted` is zero, for the
/// bus to issue an id, or one from `tickbus_fixed_id`. `id` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_add_inbox(
    bus: *mut tickbus_bus,
    wanted: tickbus_listener_id,
    id: *mut tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let added = match wanted.unless_zero()? {
                None => bus.add_inbox().id(),
                Some(id) => bus
                    .add_fixed_inbox(id.into())
                    .map(|()| id)
                    .map_err(|error| not_added(id, &error))?,
            };
            Out::optional(id).set(added.into());
            Ok(TICKBUS_OK)
        })
    }
}

/// Takes the oldest mail of an inbox. `TICKBUS_NONE` if it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_take_mail(
    bus: *mut tickbus_bus,
    inbox: tickbus_listener_id,
    mail: *mut tickbus_mail,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let (id, out) = (inbox.get()?, Out::sized(mail, "mail")?);
            let taken = bus.take_mail(id.into());
            if taken.is_none() && (!bus.contains(id) || bus.get(id).is_some() || is_local(id)) {
                return Err(stale(id, "inbox"));
            }
            Ok(out.set_if_some(taken.map(Into::into)))
        })
    }
}

/// Takes the oldest message that could not be delivered. `TICKBUS_NONE` if there is none. `text` may
/// be null, and gets one line for a log.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_take_dead_letter(
    bus: *mut tickbus_bus,
    mail: *mut tickbus_mail,
    text: *mut tickbus_bytes,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let out = Out::sized(mail, "mail")?;
        owner(bus)?.with(|state| {
            if state.dead_letters.is_empty() {
                state.dead_letters = state.bus.take_dead_letters().into();
            }
            let Some(dead) = state.dead_letters.pop_front() else { return Ok(TICKBUS_NONE) };
            if !text.is_null() {
                Out::optional(text).set(dead.to_string().into_bytes().into());
            }
            out.set(tickbus_mail {
                struct_size: size_of::<tickbus_mail>(),
                to: dead.to.into(),
                from: dead.from.into(),
                reason: tickbus_dead_reason::from(dead.reason) as u32,
                message: dead.message,
                frame: 0,
                due: 0,
                clock: tickbus_clock::default(),
            });
            Ok(TICKBUS_OK)
        })
    })
}

/// Makes an inbox or a receiver get each frame's mail only when that frame is confirmed. So it gets a
/// sound once, however often a rollback simulates the frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_only_confirmed(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let id = id.get()?;
            bus.only_confirmed(id)
                .then_some(TICKBUS_OK)
                .ok_or_else(|| stale(id, "inbox or receiver"))
        })
    }
}

/// Says that no rollback will go back to before the end of `frame`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_confirm(bus: *mut tickbus_bus, frame: u64) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.confirm(frame);
            Ok(TICKBUS_OK)
        })
    }
}
