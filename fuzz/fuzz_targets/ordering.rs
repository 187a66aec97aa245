//! Programs over the whole API, on the model, a serial bus, and a bus in one other mode. One in
//! eight has storms too long for the model instead, and the heap's peak is held to its bound.
//! Three in eight are programs for `Events`, against the model of those.

#![no_main]

#[path = "../../tests/events/model/mod.rs"]
mod events;
#[path = "../../benches/support/heap.rs"]
mod heap;
#[expect(dead_code, reason = "the wheel's programs have a target of their own")]
#[path = "../../tests/model/mod.rs"]
mod model;

use heap::Watch;
use model::Mode;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some((&first, program)) = bytes.split_first() {
        let mode = Mode::OTHERS[usize::from(first) % Mode::OTHERS.len()];
        if first >= 224 {
            let heap = Watch::start();
            model::storms::check(program, mode, |call| heap.peak(call));
        } else if first >= 128 {
            events::check(program, &|bus| bus.dispatch(mode.dispatch).pool(mode.pool()));
        } else {
            model::check(program, &[mode]);
        }
    }
});
