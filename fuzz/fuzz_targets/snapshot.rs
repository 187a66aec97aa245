//! Any bytes, and damaged save files and recordings, give an error or a bus that then works, also
//! through a migration and a load after a patch.

#![no_main]

#[path = "../../tests/files/damage.rs"]
mod damage;
#[path = "../../tests/events/damage.rs"]
mod events_damage;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/files/game.rs"]
mod game;
#[path = "../../tests/files/patched.rs"]
mod patched;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/events/saves.rs"]
mod saves;

libfuzzer_sys::fuzz_target!(|dice: &[u8]| {
    match dice.split_first() {
        Some((192.., dice)) => events_damage::try_one(dice),
        Some((_, dice)) => damage::try_one(dice),
        None => false,
    };
});
