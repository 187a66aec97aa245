//! What the game holds. It is all in cells, as a callback may change any of it during any call.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::{mem, ptr};

use tickbus_c::bus::tickbus_bus;
use tickbus_c::context::tickbus_context;
use tickbus_c::ids::{tickbus_listener_id, tickbus_timer_id};
use tickbus_c::listener::tickbus_connection;
use tickbus_c::mail::tickbus_mail;
use tickbus_c::receiver::tickbus_receiver;
use tickbus_c::save::tickbus_snapshot;
use tickbus_c::sender::tickbus_sender;
use tickbus_c::status::tickbus_last_error;
use tickbus_c::status::tickbus_status::{self, *};

/// Null while it is empty.
pub type Slot<T> = Cell<*mut T>;

#[derive(Default)]
pub struct Game {
    dice: RefCell<Vec<u8>>,
    /// The numbers of the payloads and `user` pointers that have not ended, and whether each may be used.
    live: RefCell<BTreeMap<usize, bool>>,
    made: Cell<usize>,
    /// A drain with exact timing stops at every occurrence of a repeat, so its frames must be short.
    pub is_exact: Cell<bool>,
    pub depth: Cell<u32>,
    pub bus: Slot<tickbus_bus>,
    pub context: Slot<tickbus_context>,
    /// Producers and batches.
    pub senders: [Slot<tickbus_sender>; 4],
    pub receivers: [Slot<tickbus_receiver>; 2],
    pub snapshots: [Slot<tickbus_snapshot>; 2],
    pub connections: RefCell<Vec<(*mut tickbus_connection, usize)>>,
    pub mail: RefCell<Vec<tickbus_mail>>,
    pub ids: [Cell<tickbus_listener_id>; 4],
    pub timers: [Cell<tickbus_timer_id>; 2],
}

thread_local!(static GAME: &'static Game = Box::leak(Box::default()));

pub fn game() -> &'static Game {
    GAME.with(|game| *game)
}

pub fn start(dice: &[u8]) {
    game().dice.replace(dice.iter().rev().copied().collect());
    game().made.take();
    game().ids.iter().for_each(|id| _ = id.take());
    game().timers.iter().for_each(|timer| _ = timer.take());
}

pub fn finish() {
    assert_eq!(game().live.take(), BTreeMap::new(), "these never ended");
}

pub fn has_dice() -> bool {
    !game().dice.borrow().is_empty()
}

/// 0 once the dice have run out.
pub fn below(bound: usize) -> usize {
    usize::from(game().dice.borrow_mut().pop().unwrap_or(0)) % bound
}

pub fn pick<T>(items: &[T]) -> &T {
    &items[below(items.len())]
}

/// Never 0.
pub fn begin_life() -> usize {
    let number = game().made.get() + 1;
    game().made.set(number);
    game().live.borrow_mut().insert(number, true);
    number
}

pub fn assert_usable(number: usize) {
    assert_eq!(game().live.borrow().get(&number), Some(&true), "{number} is used after its end");
}

pub fn forbid_use(number: usize) {
    *game().live.borrow_mut().get_mut(&number).expect("it ended too early") = false;
}

pub fn end_life(number: usize) {
    assert!(game().live.borrow_mut().remove(&number).is_some(), "{number} ends twice");
}

pub fn checked(status: tickbus_status) -> tickbus_status {
    // SAFETY: it is never null.
    let cause = unsafe { CStr::from_ptr(tickbus_last_error()) };
    assert_ne!(status, TICKBUS_PANIC, "{cause:?}");
    assert!(matches!(status, TICKBUS_OK | TICKBUS_NONE) || !cause.is_empty());
    status
}

/// `TICKBUS_INIT`. `T` must be a struct of the header that begins with its size.
pub unsafe fn init<T>() -> T {
    // SAFETY: zero is the default of each field.
    unsafe {
        let mut value: T = mem::zeroed();
        ptr::from_mut(&mut value).cast::<usize>().write(size_of::<T>());
        value
    }
}

/// The slot keeps the handle during the call, so that callbacks pass it in.
pub fn free<T>(
    slot: &Slot<T>,
    free: unsafe extern "C" fn(*mut T) -> tickbus_status,
) -> tickbus_status {
    let handle = slot.get();
    // SAFETY: a slot holds null or a live handle.
    let status = checked(unsafe { free(handle) });
    if status == TICKBUS_OK {
        assert_eq!(slot.take(), handle, "a callback freed it too");
    }
    status
}

/// Puts a new handle in an empty slot. If callbacks have filled them all, it is freed.
pub fn keep<T>(
    slots: &[Slot<T>],
    make: impl FnOnce(*mut *mut T) -> tickbus_status,
    free: unsafe extern "C" fn(*mut T) -> tickbus_status,
) -> tickbus_status {
    let mut handle = ptr::null_mut();
    let status = make(&raw mut handle);
    assert_eq!(status == TICKBUS_OK, !handle.is_null());
    match slots.iter().find(|slot| slot.get().is_null()) {
        Some(slot) => slot.set(handle),
        // SAFETY: it is null or new.
        None => assert_eq!(unsafe { free(handle) }, TICKBUS_OK),
    }
    status
}
