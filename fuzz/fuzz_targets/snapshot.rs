//! Any bytes, and damaged save files and recordings, give an error or a bus that then works, also
//! through a migration and a load after a patch. A damaged trace gives an error or answers every question.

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
#[path = "../../tests/files/trace_damage.rs"]
mod trace_damage;
#[path = "../../tests/files/traced.rs"]
mod traced;

libfuzzer_sys::fuzz_target!(|dice: &[u8]| {
    match dice.split_first() {
        Some((192.., dice)) => events_damage::try_one(dice),
        Some((168.., dice)) => trace_damage::try_one(dice),
        Some((_, dice)) => damage::try_one(dice),
        None => false,
    };
});
