//! Programs over the whole API, on the model, a serial bus, and a bus in one other mode.

#![no_main]

#[expect(dead_code, reason = "the wheel's programs have a target of their own")]
#[path = "../../tests/model/mod.rs"]
mod model;

use model::Mode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((&mode, program)) = bytes.split_first() {
        model::check(program, &[Mode::OTHERS[usize::from(mode) % Mode::OTHERS.len()]]);
    }
});
