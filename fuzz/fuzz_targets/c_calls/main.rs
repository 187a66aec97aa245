//! The C library's functions in random order, with callbacks that call in again.
//!
//! No call may panic, each error has a cause, and every payload and `user` pointer ends exactly once.
//! A payload never moves, and a listener is never called once its connection has ended.

#![no_main]

mod arguments;
mod callbacks;
mod calls;
mod game;

libfuzzer_sys::fuzz_target!(|dice: &[u8]| {
    game::start(dice);
    while game::has_dice() {
        calls::make_one();
    }
    calls::free_all();
    game::finish();
});
