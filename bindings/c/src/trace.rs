//! The trace as text, and the names in it.

use std::ffi::c_char;

use tickbus::trace::Named;

use crate::bus::{tickbus_bus, with_bus};
use crate::bytes::tickbus_bytes;
use crate::ids::{tickbus_address, tickbus_key};
use crate::pointers::{Out, text};
use crate::status::{Error, Result, TICKBUS_OK, TICKBUS_TAKEN, tickbus_status};

/// Starts a trace that keeps the latest `capacity` events, in place of any other. 0 stops tracing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_start_trace(
    bus: *mut tickbus_bus,
    capacity: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            if capacity > 0 {
                bus.start_trace(capacity)
            } else {
                drop(bus.stop_trace())
            };
            Ok(TICKBUS_OK)
        })
    }
}

/// Gives the trace, one event a line: what was sent, scheduled, cancelled, delivered or lost, with its
/// frame and its cause. `TICKBUS_NONE` if no trace is under way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_trace_text(
    bus: *mut tickbus_bus,
    text: *mut tickbus_bytes,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let out = Out::new(text, "text")?;
            let lines = bus
                .trace()
                .map(|trace| String::from_iter(trace.events().map(|event| format!("{event}\n"))));
            Ok(out.set_if_some(lines.map(|lines| lines.into_bytes().into())))
        })
    }
}

unsafe fn register(
    bus: *mut tickbus_bus,
    named: Result<Named>,
    name: *const c_char,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.set_name(named?, text(name, "name")?)
                .map_err(|clash| Error::new(TICKBUS_TAKEN, clash))?;
            Ok(TICKBUS_OK)
        })
    }
}

/// Registers the name that the trace and dead letters show for a topic or an id. Once there is any, a
/// topic or a key without one is flagged, which gives away a misspelling. "" removes a name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_set_name(
    bus: *mut tickbus_bus,
    address: tickbus_address,
    name: *const c_char,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { register(bus, address.get().map(Into::into), name) }
}

/// Like `tickbus_set_name`, for a key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_set_key_name(
    bus: *mut tickbus_bus,
    key: tickbus_key,
    name: *const c_char,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { register(bus, Ok(key.get().into()), name) }
}
