//! The owner's handle: making, draining and freeing a bus.

mod owner;

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;
use std::{mem, ptr};

use tickbus::Report;

use crate::config::tickbus_config;
use crate::ids::{nanos, tickbus_listener_id, tickbus_topic};
use crate::listener::Endings;
use crate::message::Source;
use crate::pointers::{Out, borrow, sized};
use crate::sender::{Sender, tickbus_sender};
use crate::status::{Result, TICKBUS_OK, call, found, tickbus_status};
use crate::types::tickbus_type;

pub(crate) use owner::{Bus, Owner};

/// A message bus, owned by the thread that runs the frame.
pub struct tickbus_bus {
    owner: Arc<Owner>,
    sender: tickbus_sender,
}

/// The counts of one drain. `dead`, `cancelled`, `merged` and `failed` include what happened since
/// the drain before.
#[derive(Debug, Default)]
#[repr(C)]
pub struct tickbus_report {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// Handler calls. A topic's message counts once for each listener that it reaches.
    pub delivered: u64,
    /// Handler calls that returned false.
    pub unhandled: u64,
    /// Messages put in inboxes.
    pub inboxed: u64,
    /// Messages that became dead letters, kept or not.
    pub dead: u64,
    /// Timers that were cancelled.
    pub cancelled: u64,
    /// Letters dropped in favour of another, by a key or as duplicates.
    pub merged: u64,
    /// Handler calls that called `tickbus_fail`, and messages that could not be compared or hashed.
    pub failed: u64,
    /// Occurrences of repeats past `max_catch_up`.
    pub skipped: u64,
    /// Messages left for the next drain, by `max_rounds` or the budget.
    pub held_over: u64,
    /// Rounds delivered.
    pub rounds: u64,
    /// Requests of handlers past `max_requests`.
    pub refused: u64,
}

impl From<Report> for tickbus_report {
    fn from(report: Report) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            delivered: report.delivered,
            unhandled: report.unhandled,
            inboxed: report.inboxed,
            dead: report.dead,
            cancelled: report.cancelled,
            merged: report.merged,
            failed: report.panicked,
            skipped: report.skipped,
            held_over: report.held_over,
            rounds: report.rounds,
            refused: report.refused,
        }
    }
}

/// How a bus stands.
#[derive(Debug, Default)]
#[repr(C)]
pub struct tickbus_stats {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// The number of drains so far.
    pub frame: u64,
    /// The latest frame that is confirmed.
    pub confirmed_frame: u64,
    /// The sum of every drain's `dt`.
    pub now: u64,
    /// The number of listeners, without inboxes and receivers.
    pub listeners: u64,
    /// The number of pending timers, without those that are still in a lane.
    pub pending_timers: u64,
}

pub(crate) unsafe fn owner<'a>(bus: *const tickbus_bus) -> Result<&'a Arc<Owner>> {
    // SAFETY: the header's contract.
    Ok(&unsafe { borrow(bus, "bus") }?.owner)
}

/// The body of a function that needs the bus and nothing around it.
#[inline]
pub(crate) unsafe fn with_bus(
    bus: *const tickbus_bus,
    work: impl FnOnce(&mut Bus) -> Result,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe { owner(bus) }?.with(|state| work(&mut state.bus)))
}

/// Makes a bus. With a null `config` it has the default settings, and is serial.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_new(
    config: *const tickbus_config,
    bus: *mut *mut tickbus_bus,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (out, default) = (Out::new(bus, "bus")?, tickbus_config::default());
        let config = if config.is_null() { &default } else { sized(config, "config")? };
        let owner = Arc::new(Owner::new(config.build()?, config.is_serial()));
        out.set_boxed(tickbus_bus {
            sender: tickbus_sender(Sender::Bus(Arc::clone(&owner))),
            owner,
        });
        Ok(TICKBUS_OK)
    })
}

/// Frees a bus, destroys what is undelivered, and closes its producers and receivers. Those, its
/// connections, its snapshots and mail taken from it are still to be freed. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_free(bus: *mut tickbus_bus) -> tickbus_status {
    // SAFETY: the header's contract. The handle goes last, since a destructor may pass it in.
    call(|| unsafe {
        if !bus.is_null() {
            owner(bus)?.close()?;
            drop(Box::from_raw(bus));
        }
        Ok(TICKBUS_OK)
    })
}

/// The owner's way to send, for as long as the bus lives. Null for a null bus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_bus_sender(bus: *mut tickbus_bus) -> *mut tickbus_sender {
    // SAFETY: the header's contract.
    unsafe { bus.as_ref() }.map_or(ptr::null_mut(), |bus| (&raw const bus.sender).cast_mut())
}

unsafe fn drain(
    bus: *mut tickbus_bus,
    report: *mut tickbus_report,
    run: impl FnOnce(&mut Bus, &Endings) -> Report,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let out =
            if report.is_null() { Out::optional(report) } else { Out::sized(report, "report")? };
        let (counts, status) = owner(bus)?.deliver(true, run, |bus| bus.last_report())?;
        out.set(counts.into());
        status
    })
}

/// Runs one frame: takes in what producers have sent, adds `dt` to the time, and delivers in rounds.
/// What the handlers of one round send is the next. It never waits for a producer. `report` may be null.
///
/// After `TICKBUS_FAILED` or `TICKBUS_RACE`, the frame is complete and `report` is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_drain(
    bus: *mut tickbus_bus,
    dt: u64,
    report: *mut tickbus_report,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { drain(bus, report, |bus, world| bus.drain_with(Duration::from_nanos(dt), world)) }
}

/// Like `tickbus_drain`, but leaves the lanes alone: for simulating a frame again after a restore.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_drain_local(
    bus: *mut tickbus_bus,
    dt: u64,
    report: *mut tickbus_report,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        drain(bus, report, |bus, world| bus.drain_local_with(Duration::from_nanos(dt), world))
    }
}

/// Lets time pass with a drain now, at each due time on the way, and at the end. `report` is their
/// sum, or after `TICKBUS_FAILED` that of the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_run_for(
    bus: *mut tickbus_bus,
    span: u64,
    report: *mut tickbus_report,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { drain(bus, report, |bus, world| bus.run_for_with(Duration::from_nanos(span), world)) }
}

/// Calls a listener at once, ahead of the queue, or puts the message in an inbox. `TICKBUS_NONE` if
/// it was not handled. The value is taken even if the handler fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_send_now(
    bus: *mut tickbus_bus,
    to: tickbus_listener_id,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (owner, to, source) = (owner(bus)?, to.get()?, Source::new(r#type, data, size)?);
        let run = |bus: &mut Bus, world: &_| Ok(bus.send_now_with(to, source.take()?, world));
        let (handled, status) = owner.deliver(false, run, |_| Ok(false))?;
        status.and(handled).map(found)
    })
}

/// Calls a topic's listeners at once, highest priority first, until one handles the message: the way
/// input passes down a stack of menus. `TICKBUS_NONE` if none did. `handled_by` may be null.
/// The value is taken even if a handler fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_offer(
    bus: *mut tickbus_bus,
    topic: tickbus_topic,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
    handled_by: *mut tickbus_listener_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (owner, source) = (owner(bus)?, Source::new(r#type, data, size)?);
        let run = |bus: &mut Bus, world: &_| Ok(bus.offer_with(topic.get(), source.take()?, world));
        let (taker, status) = owner.deliver(false, run, |_| Ok(None))?;
        let taker = status.and(taker)?;
        Out::optional(handled_by).set(taker.into());
        Ok(found(taker.is_some()))
    })
}

/// Takes the `error` that the first failing handler of the last drain or other delivery gave to
/// `tickbus_fail`. The game must then free it. `TICKBUS_NONE` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_take_failure(
    bus: *mut tickbus_bus,
    error: *mut *mut c_void,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let out = Out::new(error, "error")?;
        let failure = owner(bus)?.with(|state| Ok(state.failure.take()))?;
        Ok(out.set_if_some(failure.map(|failure| mem::ManuallyDrop::new(failure).0)))
    })
}

/// Takes in what producers have sent, now, so that the owner's later sends come after it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_take_in(bus: *mut tickbus_bus) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.take_in();
            Ok(TICKBUS_OK)
        })
    }
}

/// Limits how many messages each drain delivers. The rest are held over, in order. 0 is no limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_set_budget(
    bus: *mut tickbus_bus,
    messages: usize,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.set_budget((messages > 0).then_some(messages));
            Ok(TICKBUS_OK)
        })
    }
}

/// Reads the frame, the time and the counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_get_stats(
    bus: *mut tickbus_bus,
    stats: *mut tickbus_stats,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            Out::sized(stats, "stats")?.set(tickbus_stats {
                struct_size: size_of::<tickbus_stats>(),
                frame: bus.frame(),
                confirmed_frame: bus.confirmed_frame(),
                now: nanos(bus.now()),
                listeners: bus.len() as u64,
                pending_timers: bus.pending_timers() as u64,
            });
            Ok(TICKBUS_OK)
        })
    }
}
