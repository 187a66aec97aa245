//! Moving, pausing and slowing timers.

use tickbus::retime::{Change, Select};

use crate::ids::{
    invalid, tickbus_address, tickbus_clock, tickbus_key, tickbus_listener_id, tickbus_timer_id,
};
use crate::pointers::{borrow, sized};
use crate::sender::{dispatch, refused, tickbus_sender};
use crate::status::{Result, TICKBUS_NONE, TICKBUS_OK, call, ensure, found, tickbus_status};

const MAX_SPEED: f64 = 1000.0;

/// Which timers a change applies to.
#[repr(u32)]
pub enum tickbus_select_kind {
    /// The one that is `timer`.
    TICKBUS_BY_TIMER = 0,
    /// The one with the address `to` and the key `key`.
    TICKBUS_BY_KEY = 1,
    /// All that `owner` owns. A pause or a speed also applies to those that it gets later.
    TICKBUS_BY_OWNER = 2,
}

/// What becomes of a timer. It keeps its id and its message.
#[repr(u32)]
pub enum tickbus_change_kind {
    /// Its time stops.
    TICKBUS_PAUSE = 0,
    /// Its time runs again.
    TICKBUS_RESUME = 1,
    /// Its time runs at `speed` times its clock's, without drift.
    TICKBUS_SPEED = 2,
    /// It is due after `time`, from now.
    TICKBUS_DUE_AFTER = 3,
    /// It is due when its clock reads `time`.
    TICKBUS_DUE_AT = 4,
    /// It is due later by `time`.
    TICKBUS_EXTEND = 5,
    /// It is due sooner by `time`, or now.
    TICKBUS_SHORTEN = 6,
}

/// A change of pending timers.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct tickbus_change {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// A `tickbus_select_kind`.
    pub select: u32,
    /// A `tickbus_change_kind`.
    pub kind: u32,
    /// For `TICKBUS_BY_TIMER`.
    pub timer: tickbus_timer_id,
    /// For `TICKBUS_BY_KEY`.
    pub to: tickbus_address,
    /// For `TICKBUS_BY_KEY`.
    pub key: tickbus_key,
    /// For `TICKBUS_BY_OWNER`.
    pub owner: tickbus_listener_id,
    /// An amount or a reading of `clock`.
    pub time: u64,
    /// From 0 to 1000.
    pub speed: f64,
    /// A change with a `time` applies only to timers on this clock.
    pub clock: tickbus_clock,
    /// Unused. It fills the struct to its end, so that any later field changes `struct_size`.
    pub reserved: u32,
}

impl tickbus_change {
    fn select(&self) -> Result<Option<Select>> {
        match self.select {
            0 => Ok(self.timer.get()?.map(Into::into)),
            1 => Ok(Some((self.to.get()?, self.key.get()).into())),
            2 => Ok(Some(Select::owned_by(self.owner.get()?))),
            other => Err(invalid("a `tickbus_select_kind`", other.into())),
        }
    }

    fn change(&self) -> Result<Change> {
        let (time, speed) = (self.clock.time(self.time), self.speed);
        Ok(match self.kind {
            0 => Change::PAUSE,
            1 => Change::RESUME,
            2 => {
                let is_in_range = (0.0..=MAX_SPEED).contains(&speed);
                ensure!(
                    is_in_range,
                    TICKBUS_INVALID,
                    "a speed must be from 0 to {MAX_SPEED}, but is {speed}"
                );
                Change::speed(speed)
            }
            3 => Change::after(time),
            4 => Change::at(time),
            5 => Change::extend(time),
            6 => Change::shorten(time),
            other => return Err(invalid("a `tickbus_change_kind`", other.into())),
        })
    }
}

/// Moves, pauses or slows timers. A bus returns `TICKBUS_NONE` if that applied to none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_retime(
    sender: *mut tickbus_sender,
    change: *const tickbus_change,
) -> tickbus_status {
    call(|| {
        // SAFETY: the header's contract.
        let (sender, wanted) = unsafe { (borrow(sender, "sender")?, sized(change, "change")?) };
        let (Some(timers), change) = (wanted.select()?, wanted.change()?) else {
            return Ok(TICKBUS_NONE);
        };
        dispatch!(
            sender,
            |bus| Ok(found(bus.retime(timers, change))),
            |cx| {
                cx.retime(timers, change);
                Ok(TICKBUS_OK)
            },
            |lane| lane
                .retime(timers, change)
                .map(|()| TICKBUS_OK)
                .map_err(|error| refused(&error)),
        )
    })
}
