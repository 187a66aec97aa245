//! Listeners, and the connections that end them.

mod endings;

use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use serde::{Serialize, Serializer};
use tickbus::{AddError, Context, ListenerId};

use crate::bus::{Owner, owner, tickbus_bus, with_bus};
use crate::context::tickbus_context;
use crate::ids::tickbus_listener_id;
use crate::message::tickbus_message;
use crate::pointers::{Out, User, null, sized, tickbus_release};
use crate::status::{
    Error, TICKBUS_INVALID, TICKBUS_OK, TICKBUS_STALE, TICKBUS_TAKEN, call, ensure, found,
    tickbus_status,
};
use crate::types::tickbus_type;

pub(crate) use endings::{Endings, Failure};

/// Handles one message, and returns whether it did. `data` and `context` are valid for this call.
///
/// A listener gets one call at a time. It may not call the bus: it sends through the context.
pub type tickbus_handler = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        r#type: tickbus_type,
        data: *const c_void,
        context: *mut tickbus_context,
    ) -> bool,
>;

/// Describes a listener. Only `handler` is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickbus_listener {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// Gets every message for the listener.
    pub handler: tickbus_handler,
    /// For `handler` and `release`.
    pub user: *mut c_void,
    /// Called once the listener is gone and its connection, if it has one, is ended. It is not called
    /// if `tickbus_add` fails.
    pub release: tickbus_release,
    /// Zero, for the bus to issue an id. Or one from `tickbus_fixed_id`, or that of a listener which a
    /// restore has brought back without a handler.
    pub id: tickbus_listener_id,
}

/// Ends one listener, whenever and wherever. Unlike an id, it cannot come to name another.
pub struct tickbus_connection {
    link: Arc<Link>,
    id: ListenerId,
    owner: Weak<Owner>,
}

/// What a listener shares with its connection.
struct Link {
    user: User,
    has_ended: AtomicBool,
}

/// The game's objects are no part of the state. So a clone, as in a snapshot, has no handler, and
/// a listener adds nothing to a digest or a file.
#[derive(Default)]
pub(crate) struct Listener {
    handler: tickbus_handler,
    /// A copy of the link's, so that a call follows no pointer.
    user: Borrowed,
    link: Option<Arc<Link>>,
}

#[derive(Clone, Copy, Default)]
struct Borrowed(*mut c_void);

// SAFETY: as for `User`.
unsafe impl Send for Borrowed {}

impl Listener {
    #[inline(always)]
    fn call(
        &self,
        message: &tickbus_message,
        cx: &mut Context<'_, tickbus_message, Endings>,
    ) -> bool {
        let Some(handler) = self.handler else { return false };
        // SAFETY: the game gave the handler and its pointer together, and the link keeps that alive.
        tickbus_context::lend(cx, |context| unsafe {
            handler(self.user.0, message.r#type, message.data(), context)
        })
    }
}

impl tickbus::Listener<tickbus_message, Endings> for Listener {
    #[inline(always)]
    fn on_message(
        &mut self,
        message: &tickbus_message,
        cx: &mut Context<'_, tickbus_message, Endings>,
    ) -> bool {
        match cx.world().needs_care() {
            false => self.call(message, cx),
            true => cx.world().call_with_care(self, message, cx),
        }
    }
}

impl Clone for Listener {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Hash for Listener {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Serialize for Listener {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

#[cold]
pub(crate) fn stale(id: ListenerId, what: &str) -> Error {
    Error::new(TICKBUS_STALE, format_args!("{id:?} is no {what} on this bus"))
}

#[cold]
pub(crate) fn not_added<T>(id: ListenerId, error: &AddError<T>) -> Error {
    match error {
        AddError::Taken(_) => Error::new(TICKBUS_TAKEN, format_args!("{id:?} is taken")),
        AddError::NotLocal(_) => {
            Error::new(TICKBUS_INVALID, format_args!("{id:?} is not from `tickbus_local_id`"))
        }
        _ => Error::new(TICKBUS_INVALID, format_args!("{id:?} is not from `tickbus_fixed_id`")),
    }
}

/// Adds a listener. `id` and `connection` may be null. A connection must be ended, even after the
/// listener is removed or the bus is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_add(
    bus: *mut tickbus_bus,
    listener: *const tickbus_listener,
    id: *mut tickbus_listener_id,
    connection: *mut *mut tickbus_connection,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        // A copy, since `id` may point into it.
        let (owner, new) = (owner(bus)?, *sized(listener, "listener")?);
        new.handler.ok_or_else(|| null("listener->handler"))?;
        owner.with(|state| {
            let bus = &mut state.bus;
            // The place is made first, so that an error releases nothing.
            let added = match new.id.unless_zero()? {
                None => bus.add(Listener::default()),
                Some(id) if bus.get(id).is_some() => id,
                Some(id) => bus
                    .add_fixed(id, Listener::default())
                    .map(|()| id)
                    .map_err(|error| not_added(id, &error))?,
            };
            let place = bus.get_mut(added).expect("it was just found");
            ensure!(place.handler.is_none(), TICKBUS_TAKEN, "{added:?} is taken");
            let link =
                Arc::new(Link { user: User(new.user, new.release), has_ended: false.into() });
            *place = Listener {
                handler: new.handler,
                user: Borrowed(link.user.0),
                link: Some(Arc::clone(&link)),
            };
            Out::optional(id).set(added.into());
            if !connection.is_null() {
                let owner = Arc::downgrade(owner);
                Out::optional(connection).set_boxed(tickbus_connection { link, id: added, owner });
            }
            Ok(TICKBUS_OK)
        })
    })
}

/// Removes a listener or an inbox, with its subscriptions and the timers that it owns. Mail for it
/// becomes dead letters.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_remove(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let id = id.get()?;
            let is_removed = bus.remove(id).is_some() || bus.remove_inbox(id.into());
            is_removed.then_some(TICKBUS_OK).ok_or_else(|| stale(id, "listener or inbox"))
        })
    }
}

/// `TICKBUS_OK` if a listener, an inbox or a receiver has this id, and otherwise `TICKBUS_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_contains(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { with_bus(bus, |bus| Ok(found(id.unless_zero()?.is_some_and(|id| bus.contains(id))))) }
}

/// Frees a connection and removes its listener, whose handler is never called again. Null is ignored.
///
/// It may be called in any handler, anywhere on the owner's thread, and after the bus is freed.
/// Inside a call on the bus, the removal waits for the end of that call, and mail is unhandled meanwhile.
///
/// In a drain whose dispatch is not serial, a handler may end only its own listener's connection.
/// Another's handler may be running: the connection ends all the same, but this call and the drain
/// return `TICKBUS_RACE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_disconnect(connection: *mut tickbus_connection) -> tickbus_status {
    call(|| {
        if connection.is_null() {
            return Ok(TICKBUS_OK);
        }
        // SAFETY: the header's contract.
        let tickbus_connection { link, id, owner } = *unsafe { Box::from_raw(connection) };
        let Some(owner) = owner.upgrade() else { return Ok(TICKBUS_OK) };
        let ended = owner.endings.add(id, link);
        if !owner.is_busy() {
            owner.with(|_| Ok(()))?;
        }
        ended.map(|()| TICKBUS_OK)
    })
}
