//! The fixed-step stepper.

use std::time::Duration;

use tickbus::frame::{Rate, Stepper};

use crate::ids::nanos;
use crate::pointers::{Out, null};
use crate::status::{Error, Result, TICKBUS_INVALID, TICKBUS_OK, call, tickbus_status};

/// Turns elapsed time into fixed steps, exactly. It reads no clock, so it fits any loop.
pub struct tickbus_stepper(Stepper);

/// How a stepper stands.
#[derive(Debug, Default)]
#[repr(C)]
pub struct tickbus_stepper_stats {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// The number of steps taken.
    pub steps: u64,
    /// The game time that they add up to.
    pub time: u64,
    /// All the real time that was dropped because the steps would have fallen too far behind.
    pub dropped: u64,
    /// The real time until the next step is due, or `TICKBUS_FOREVER` if time stands still.
    pub until_step: u64,
    /// How far time has got from the last step towards the next, from 0 to below 1. Render
    /// `previous + (current - previous) * blend`.
    pub blend: f32,
    /// Unused. It fills the struct to its end, so that any later field changes `struct_size`.
    pub reserved: u32,
}

unsafe fn with(
    stepper: *mut tickbus_stepper,
    work: impl FnOnce(&mut Stepper) -> Result,
) -> tickbus_status {
    // SAFETY: the header's contract. A stepper calls nothing back, so this borrow is the only one.
    call(|| work(&mut unsafe { stepper.as_mut() }.ok_or_else(|| null("stepper"))?.0))
}

unsafe fn change(
    stepper: *mut tickbus_stepper,
    change: impl FnOnce(&mut Stepper),
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with(stepper, |stepper| {
            change(stepper);
            Ok(TICKBUS_OK)
        })
    }
}

/// Makes a stepper that takes `rate` steps in a second of game time, from 0.000001 to 1,000,000.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_new(
    rate: f64,
    stepper: *mut *mut tickbus_stepper,
) -> tickbus_status {
    call(|| {
        let rate = Rate::new(rate).map_err(|error| Error::new(TICKBUS_INVALID, error))?;
        // SAFETY: the header's contract.
        unsafe { Out::new(stepper, "stepper") }?.set_boxed(tickbus_stepper(Stepper::new(rate)));
        Ok(TICKBUS_OK)
    })
}

/// Frees a stepper. Null is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_free(stepper: *mut tickbus_stepper) {
    if !stepper.is_null() {
        // SAFETY: the header's contract.
        drop(unsafe { Box::from_raw(stepper) });
    }
}

/// Lets real time pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_advance(
    stepper: *mut tickbus_stepper,
    elapsed: u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { change(stepper, |stepper| _ = stepper.advance(Duration::from_nanos(elapsed))) }
}

/// Takes the next step, and gives its length for `tickbus_drain`. `TICKBUS_NONE` if none is due.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_step(
    stepper: *mut tickbus_stepper,
    dt: *mut u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with(stepper, |stepper| Ok(Out::new(dt, "dt")?.set_if_some(stepper.step().map(nanos))))
    }
}

/// Stops or restarts game time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_set_paused(
    stepper: *mut tickbus_stepper,
    paused: bool,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { change(stepper, |stepper| stepper.set_paused(paused)) }
}

/// Sets the seconds of game time in a real second. That changes how often steps come, not their length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_set_speed(
    stepper: *mut tickbus_stepper,
    speed: f64,
) -> tickbus_status {
    let refused = |error| Error::new(TICKBUS_INVALID, error);
    // SAFETY: the header's contract.
    unsafe {
        with(stepper, |stepper| stepper.set_speed(speed).map(|()| TICKBUS_OK).map_err(refused))
    }
}

/// Sets how long a step may be overdue before further time is dropped: 250 ms by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_set_max_catch_up(
    stepper: *mut tickbus_stepper,
    limit: u64,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { change(stepper, |stepper| stepper.set_max_catch_up(Duration::from_nanos(limit))) }
}

/// Keeps the steps even when frame times are noisy, as they are under vsync. Off by default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_set_smoothing(
    stepper: *mut tickbus_stepper,
    on: bool,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe { change(stepper, |stepper| stepper.set_smoothing(on)) }
}

/// Reads the counts and the blend.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_stepper_get_stats(
    stepper: *mut tickbus_stepper,
    stats: *mut tickbus_stepper_stats,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with(stepper, |stepper| {
            Out::sized(stats, "stats")?.set(tickbus_stepper_stats {
                struct_size: size_of::<tickbus_stepper_stats>(),
                steps: stepper.steps(),
                time: nanos(stepper.time()),
                dropped: nanos(stepper.dropped()),
                until_step: stepper.until_step().map_or(u64::MAX, nanos),
                blend: stepper.blend(),
                reserved: 0,
            });
            Ok(TICKBUS_OK)
        })
    }
}
