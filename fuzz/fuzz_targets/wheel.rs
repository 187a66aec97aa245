//! Schedules, cancels and jumps near the wheel's boundaries, compared with a sorted map.

#![no_main]

#[path = "../../tests/model/dice.rs"]
#[expect(dead_code, reason = "shared with the `ordering` target")]
mod dice;
#[path = "../../tests/model/wheel.rs"]
mod wheel;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wheel::check(bytes));
