//! Random arguments. They come from small sets, so that calls meet each other's.

use tickbus_c::bus::tickbus_bus_sender;
use tickbus_c::config::tickbus_config;
use tickbus_c::context::tickbus_context_sender;
use tickbus_c::ids::*;
use tickbus_c::letter::*;
use tickbus_c::retime::tickbus_change;
use tickbus_c::sender::tickbus_sender;

use crate::callbacks;
use crate::game::{below, game, init, pick};

pub fn id() -> tickbus_listener_id {
    match below(8) {
        5 => tickbus_fixed_id(below(2) as u32),
        6 => unsafe { tickbus_local_id(pick(&[c"a", c"b"]).as_ptr()) },
        7 => tickbus_listener_id {
            bits: (*pick(&[0, 1, 1 << 31, !0]) << 32) | *pick(&[0, 1, u32::MAX.into()]),
        },
        _ => pick(&game().ids).get(),
    }
}

pub fn sometimes<T: Default>(make: impl FnOnce() -> T) -> T {
    if below(4) == 3 { make() } else { T::default() }
}

pub fn topic() -> tickbus_topic {
    tickbus_topic { number: below(2) as u64 }
}

pub fn key() -> tickbus_key {
    tickbus_key { number: below(2) as u64 }
}

pub fn clock() -> tickbus_clock {
    tickbus_clock { number: sometimes(|| below(3)) as u32 }
}

pub fn address() -> tickbus_address {
    if below(4) == 3 { tickbus_to_topic(topic()) } else { tickbus_to(id()) }
}

pub fn time() -> u64 {
    *pick(&[0, 1, 2, 3, 10, 1000, 1 << 40, u64::MAX])
}

pub fn dt() -> u64 {
    if game().is_exact.get() { below(8) as u64 } else { time() }
}

pub fn sender() -> *mut tickbus_sender {
    match below(3) {
        0 => pick(&game().senders).get(),
        1 if !game().context.get().is_null() => unsafe {
            tickbus_context_sender(game().context.get())
        },
        _ => unsafe { tickbus_bus_sender(game().bus.get()) },
    }
}

pub fn letter() -> tickbus_letter {
    let flags = (0..below(4)).fold(0, |flags, _| flags | 1 << below(9));
    let (keep, amount) = (below(6) as u32, |of| if flags & of == 0 { 0 } else { time() });
    tickbus_letter {
        struct_size: size_of::<tickbus_letter>(),
        to: address(),
        from: sometimes(id),
        owner: sometimes(id),
        flags,
        clock: clock(),
        when: if keep == 5 { time() } else { amount(TICKBUS_AFTER | TICKBUS_AT) },
        period: amount(TICKBUS_EVERY),
        window: amount(TICKBUS_UNIQUE_WITHIN),
        life: amount(TICKBUS_EXPIRES_AFTER),
        times: amount(TICKBUS_TIMES) as u32,
        keep,
        key: if keep == 0 { tickbus_key::default() } else { key() },
    }
}

pub fn change() -> tickbus_change {
    tickbus_change {
        struct_size: size_of::<tickbus_change>(),
        select: below(3) as u32,
        kind: below(8) as u32,
        timer: pick(&game().timers).get(),
        to: address(),
        key: key(),
        owner: id(),
        time: time(),
        speed: *pick(&[0.0, 1e-300, 0.5, 1000.0, f64::NAN]),
        clock: clock(),
        reserved: 0,
    }
}

/// Small limits, so that they are reached and a storm ends soon.
pub fn config() -> tickbus_config {
    let limit = || *pick(&[32, 1, 2, 8]);
    let mut config: tickbus_config = unsafe { init() };
    config.count_threads = Some(callbacks::count_threads);
    config.run_jobs = Some(callbacks::run_jobs);

    (config.dispatch, config.exact_timing) = (*pick(&[0, 2]), below(4) == 3);
    game().is_exact.set(config.exact_timing);
    (config.max_rounds, config.max_catch_up, config.max_rollback) = (4, 3, 4);
    (config.lane_capacity, config.max_queued, config.max_timers) = (limit(), limit(), limit());
    (config.max_requests, config.max_mail, config.max_dead_letters) = (limit(), limit(), limit());
    config
}
