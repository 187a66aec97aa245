//! Subscriptions and last values.

use crate::bus::{tickbus_bus, with_bus};
use crate::ids::{is_local, tickbus_listener_id, tickbus_topic};
use crate::listener::stale;
use crate::message::tickbus_message;
use crate::pointers::Out;
use crate::status::{TICKBUS_OK, ensure, found, tickbus_status};

/// Subscribes a listener or an inbox. Subscribers get a topic's messages in the order that they
/// subscribed: only `tickbus_offer` heeds `priority`. `TICKBUS_NONE` if it was subscribed already,
/// and only has the new priority.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_subscribe(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
    topic: tickbus_topic,
    priority: i32,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let (id, topic) = (id.get()?, topic.get());
            if bus.get(id).is_some() {
                return Ok(found(bus.subscribe_with_priority(id, topic, priority)));
            }
            if !bus.contains(id) {
                return Err(stale(id, "listener or inbox"));
            }
            let is_new = bus.subscribe_inbox(id.into(), topic);
            ensure!(
                is_new || !is_local(id),
                TICKBUS_UNSUPPORTED,
                "a receiver subscribes with `tickbus_receiver_subscribe`"
            );
            Ok(found(is_new))
        })
    }
}

/// Unsubscribes a listener, an inbox or a receiver. `TICKBUS_NONE` if it was not subscribed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_unsubscribe(
    bus: *mut tickbus_bus,
    id: tickbus_listener_id,
    topic: tickbus_topic,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let id = id.get()?;
            bus.contains(id)
                .then(|| found(bus.unsubscribe(id, topic.get())))
                .ok_or_else(|| stale(id, "listener, inbox or receiver"))
        })
    }
}

/// Sets whether a topic keeps the last message that was delivered to it, and gives it to each new subscriber.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_keep_last(
    bus: *mut tickbus_bus,
    topic: tickbus_topic,
    keep: bool,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.keep_last(topic.get(), keep);
            Ok(TICKBUS_OK)
        })
    }
}

/// Gives the value that a topic has kept, to be released. `TICKBUS_NONE` if it has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_last(
    bus: *mut tickbus_bus,
    topic: tickbus_topic,
    message: *mut tickbus_message,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let out = Out::new(message, "message")?;
            Ok(out.set_if_some(bus.last(topic.get()).cloned()))
        })
    }
}
