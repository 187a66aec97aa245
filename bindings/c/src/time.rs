//! Clocks, and asking about timers.

use crate::bus::{tickbus_bus, with_bus};
use crate::ids::{nanos, split, tickbus_address, tickbus_clock, tickbus_key, tickbus_listener_id};
use crate::pointers::{Out, borrow};
use crate::sender::{dispatch, tickbus_sender};
use crate::status::{
    Error, TICKBUS_INVALID, TICKBUS_OK, TICKBUS_STALE, TICKBUS_UNSUPPORTED, call, found,
    tickbus_status,
};

fn no_clock(clock: tickbus_clock) -> Error {
    Error::new(TICKBUS_STALE, format_args!("this bus has no clock {}", clock.number))
}

fn cannot_read() -> Error {
    Error::new(TICKBUS_UNSUPPORTED, "a producer cannot read the bus")
}

/// Adds a clock, which reads 0 and moves only by `tickbus_advance`: turns, or time that no pause stops.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_add_clock(
    bus: *mut tickbus_bus,
    clock: *mut tickbus_clock,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            Out::new(clock, "clock")?.set(tickbus_clock { number: bus.add_clock().to_bits() });
            Ok(TICKBUS_OK)
        })
    }
}

/// Moves a clock on. The next drain delivers the timers that it has reached.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_advance(
    bus: *mut tickbus_bus,
    clock: tickbus_clock,
    units: u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let added = clock
                .get()
                .ok_or_else(|| Error::new(TICKBUS_INVALID, "only a drain moves the bus's time"))?;
            bus.advance(added, units).then_some(TICKBUS_OK).ok_or_else(|| no_clock(clock))
        })
    }
}

/// Reads a clock, through the sender of a bus or a context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_now(
    sender: *mut tickbus_sender,
    clock: tickbus_clock,
    now: *mut u64,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let (sender, out) = unsafe { (borrow(sender, "sender")?, Out::new(now, "now")?) };
        let now = dispatch!(
            sender,
            |bus| Ok(clock.get().map_or(Some(nanos(bus.now())), |clock| bus.now_on(clock))),
            |cx| Ok(clock.get().map_or(Some(nanos(cx.now())), |clock| cx.now_on(clock))),
            |_lane| Err(cannot_read()),
        )?;
        out.set(now.ok_or_else(|| no_clock(clock))?);
        Ok(TICKBUS_OK)
    })
}

/// Reads when the timer with this address and key is due, through the sender of a bus or a context.
/// `TICKBUS_NONE` if there is none. `clock` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_key_due(
    sender: *mut tickbus_sender,
    to: tickbus_address,
    key: tickbus_key,
    due: *mut u64,
    clock: *mut tickbus_clock,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (sender, to, out) = (borrow(sender, "sender")?, to.get()?, Out::new(due, "due")?);
        let time = dispatch!(
            sender,
            |bus| Ok(bus.key_due(to, key.get())),
            |cx| Ok(cx.key_due(to, key.get())),
            |_lane| Err(cannot_read()),
        )?;
        let (on, due) = time.map(split).unzip();
        _ = Out::optional(clock).set_if_some(on);
        Ok(out.set_if_some(due))
    })
}

/// Reads the earliest due time on a clock, which may be in the past. `TICKBUS_NONE` if it has no timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_next_due(
    bus: *mut tickbus_bus,
    clock: tickbus_clock,
    due: *mut u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let out = Out::new(due, "due")?;
            Ok(out.set_if_some(match clock.get() {
                None => bus.next_due().map(nanos),
                Some(added) => bus
                    .now_on(added)
                    .map(|_| bus.next_due_on(added))
                    .ok_or_else(|| no_clock(clock))?,
            }))
        })
    }
}

/// Cancels the timers that `owner` owns, and ends its pause or speed. `TICKBUS_NONE` if it had no timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_cancel_owned(
    bus: *mut tickbus_bus,
    owner: tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { with_bus(bus, |bus| Ok(found(bus.cancel_owned(owner.get()?)))) }
}
