//! Any bytes, and damaged save files and recordings, give an error or a bus that then works.

#![no_main]

#[path = "../../tests/files/damage.rs"]
mod damage;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/files/game.rs"]
mod game;

libfuzzer_sys::fuzz_target!(|dice: &[u8]| {
    damage::try_one(dice);
});
