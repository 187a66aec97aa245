//! Snapshots and digests.

pub mod file;

use std::collections::VecDeque;
use std::mem;
use std::panic::{self, AssertUnwindSafe};

use tickbus::DeadLetter;

use crate::bus::{owner, tickbus_bus, with_bus};
use crate::exclusive::Exclusive;
use crate::listener::Listener;
use crate::message::tickbus_message;
use crate::pointers::{Out, borrow};
use crate::status::{Error, Result, TICKBUS_OK, call, tickbus_status};

/// cbindgen:ignore
type Snapshot = tickbus::Snapshot<tickbus_message, Listener>;

/// The state of a bus at one moment: its time, timers, queued mail, inboxes, subscriptions, dead
/// letters and the ids of its listeners. It does not hold handlers or the game's objects, what is still
/// in a lane, receivers, or the settings.
pub struct tickbus_snapshot(Exclusive<Saved>);

#[derive(Default)]
struct Saved {
    bus: Snapshot,
    /// Those that were on their way from the bus to the game. A file does not hold them.
    dead_letters: VecDeque<DeadLetter<tickbus_message>>,
}

unsafe fn with_snapshot<R>(
    snapshot: *const tickbus_snapshot,
    work: impl FnOnce(&mut Saved) -> Result<R>,
) -> Result<R> {
    // SAFETY: the header's contract.
    unsafe { borrow(snapshot, "snapshot") }?.0.with("snapshot", work)
}

/// Copies the state of a bus. If `*snapshot` is null it is set to a new one. Otherwise that one is
/// overwritten and its buffers are reused. No message's `copy` is called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_take_snapshot(
    bus: *mut tickbus_bus,
    snapshot: *mut *mut tickbus_snapshot,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        owner(bus)?.with(|state| {
            let old = *borrow(snapshot, "snapshot")?;
            if old.is_null() {
                let saved =
                    Saved { bus: state.bus.snapshot(), dead_letters: state.dead_letters.clone() };
                Out::optional(snapshot).set_boxed(tickbus_snapshot(Exclusive::new(saved)));
                return Ok(TICKBUS_OK);
            }
            with_snapshot(old, |old| {
                state.bus.snapshot_into(&mut old.bus);
                old.dead_letters.clone_from(&state.dead_letters);
                Ok(TICKBUS_OK)
            })
        })
    })
}

/// Rewinds a bus to a snapshot. From there, the same calls give the same ids and results.
///
/// A listener keeps its handler if the snapshot has its id, and is removed if not. Any other listener
/// of the snapshot comes back without a handler, and its mail is unhandled until `tickbus_add` gives
/// it one. So to load a file, add the listeners as the saving game did, or add them afterwards under
/// their saved ids.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_restore(
    bus: *mut tickbus_bus,
    snapshot: *const tickbus_snapshot,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        owner(bus)?.with(|state| {
            with_snapshot(snapshot, |snapshot| {
                let bus = &mut state.bus;
                let handlers =
                    Vec::from_iter(bus.iter_mut().map(|(id, listener)| (id, mem::take(listener))));
                bus.restore(&snapshot.bus);
                state.dead_letters.clone_from(&snapshot.dead_letters);
                for (id, handler) in handlers {
                    if let Some(place) = bus.get_mut(id) {
                        *place = handler;
                    }
                }
                Ok(TICKBUS_OK)
            })
        })
    })
}

/// Frees a snapshot. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_snapshot_free(snapshot: *mut tickbus_snapshot) -> tickbus_status {
    // SAFETY: the header's contract. Its messages go first, since a destructor may pass it in.
    call(|| unsafe {
        if !snapshot.is_null() {
            with_snapshot(snapshot, |snapshot| {
                *snapshot = Saved::default();
                Ok(())
            })?;
            drop(Box::from_raw(snapshot));
        }
        Ok(TICKBUS_OK)
    })
}

/// Hashes the state, to find the frame in which two machines drift apart. It covers what a snapshot
/// holds, less the dead letters, and does not depend on the threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_digest(bus: *mut tickbus_bus, digest: *mut u64) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            let out = Out::new(digest, "digest")?;
            // Caught here, so that the call still removes the listeners whose connections it has ended.
            let result = panic::catch_unwind(AssertUnwindSafe(|| bus.digest()));
            out.set(result.map_err(Error::of_panic)?);
            Ok(TICKBUS_OK)
        })
    }
}

/// Makes the digest also cover every message that is delivered from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_hash_deliveries(bus: *mut tickbus_bus) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.hash_deliveries();
            Ok(TICKBUS_OK)
        })
    }
}
