//! Seeded runs of the programs that the `ordering` and `wheel` fuzz targets explore.
//!
//! `TICKBUS_SEEDS=50` runs fifty times as many.

use std::ops::Range;
use std::panic::{catch_unwind, resume_unwind};

use crate::model::{self, Mode, Reached};

/// Calls `check` on the bytes of each seed, and names the seed that fails.
fn for_seeds<T>(
    seeds: Range<u64>,
    check: impl Fn(&[u8]) -> T + std::panic::RefUnwindSafe,
) -> Vec<T> {
    let factor =
        std::env::var("TICKBUS_SEEDS").map_or(1, |n| n.parse().expect("TICKBUS_SEEDS is a number"));
    let run = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = vec![0; rng.usize(100..3000)];
        rng.fill(&mut bytes);
        catch_unwind(|| check(&bytes)).unwrap_or_else(|panic| {
            eprintln!("seed {seed} failed");
            resume_unwind(panic)
        })
    };
    (seeds.start * factor..seeds.end * factor).map(run).collect()
}

#[test]
fn a_serial_bus_does_what_the_model_does() {
    let reached: Reached =
        for_seeds(0..200, |bytes| model::check(bytes, &[])).into_iter().flatten().collect();

    // A generator that stopped reaching these would pass while proving little.
    let situations = [
        "books balanced",
        "budget ended exact timing",
        "called in the drain that spawned it",
        "cancelled by owner",
        "cancelled in its lane",
        "caught up at another speed",
        "change kept out of the past",
        "change left a repeat in the queue",
        "change refused",
        "change took a timer out of the queue",
        "cooldown over before a drain",
        "cooldown ran out",
        "count of zero",
        "count ran out",
        "count stacked",
        "counted occurrences skipped",
        "delay stacked",
        "dropped from an inbox",
        "dropped from the queue",
        "duplicate",
        "end of time",
        "ended with its owner",
        "first of a round kept",
        "first that waits kept",
        "harmless miss",
        "held-over repeat ended",
        "held-over timer ended",
        "held-over timer expired",
        "held-over timer restored",
        "inbox full",
        "inbox removed with mail",
        "lane full",
        "large drain",
        "last value for a listener",
        "last value for a local",
        "last value for an inbox",
        "latest of a round kept",
        "latest that waits kept",
        "letter expired",
        "letter refused",
        "local listener called",
        "mail for a receiver",
        "mixed clocks",
        "move on another clock",
        "moved",
        "muted by id",
        "muted by key",
        "muted by refresh",
        "muted by removal",
        "muted by unsubscribing",
        "no clock",
        "no listener",
        "no room for a due timer",
        "no sender",
        "no subscribers",
        "occurrences skipped",
        "owner gone already",
        "owner's speed changed",
        "panic",
        "past the default max_requests",
        "pause changed",
        "queue full",
        "receiver full",
        "receiver gone",
        "removed in the drain that spawned it",
        "renewed after its count ran out",
        "repeat outlived its listener",
        "repeat refreshed",
        "replay",
        "retimed by a handler",
        "retimed by a producer",
        "something ended past max_requests",
        "spawn refused",
        "speed changed",
        "started at its owner's speed",
        "stopped at a due time",
        "stopped by a cooldown",
        "subscription refused",
        "taken in early",
        "timer expired",
        "timer replaced",
        "timer throttled",
        "timers taken",
        "too many speeds",
        "too many timers",
        "urgent letters merged as they wait",
        "urgent mail held over",
        "urgent mail overtook",
    ];
    let missed: Vec<_> = situations.into_iter().filter(|name| !reached.contains(name)).collect();
    assert!(missed.is_empty(), "no program reached {missed:?}");
}

#[test]
fn parallel_dispatch_gives_the_serial_result_on_any_pool() {
    for_seeds(200..240, |bytes| model::check(bytes, &Mode::OTHERS[..3]));
}

#[test]
fn auto_dispatch_gives_the_serial_result_on_any_pool() {
    for_seeds(240..270, |bytes| model::check(bytes, &Mode::OTHERS[3..]));
}

#[test]
fn the_wheel_does_what_a_sorted_map_does() {
    for_seeds(0..60, model::wheel::check);
}
