//! Seeded runs of the programs for events that the `ordering` fuzz target explores.
//!
//! `TICKBUS_SEEDS=50` runs fifty times as many.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tickbus::{Dispatch, Pool};

use crate::model::{self, Reached};
use crate::pools::{one_thread_pool, rayon_pool};

fn check(seeds: Range<u64>, dispatch: Dispatch, pool: Pool) -> Reached {
    let factor =
        std::env::var("TICKBUS_SEEDS").map_or(1, |n| n.parse().expect("TICKBUS_SEEDS is a number"));
    let run = |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bytes = vec![0; rng.usize(100..700)];
        rng.fill(&mut bytes);
        let check = || model::check(&bytes, &|bus| bus.dispatch(dispatch).pool(pool.clone()));
        catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|panic| {
            eprintln!("seed {seed} failed");
            resume_unwind(panic)
        })
    };
    (seeds.start * factor..seeds.end * factor).flat_map(run).collect()
}

#[test]
fn whole_and_sharded_rounds_do_what_the_model_does() {
    let reached = check(0..60, Dispatch::Parallel, one_thread_pool(3));

    // A generator that stopped reaching these would pass while proving little.
    let situations = [
        "Expired",
        "InboxFull",
        "NoEntity",
        "NoHandler",
        "NoSender",
        "ParentCycle",
        "QueueFull",
        "TooManyRequests",
        "TooManyTimers",
        "despawned between two handlers",
        "duplicate",
        "exact step",
        "expired in the queue",
        "handled by a grandparent",
        "last value for the inbox",
        "merged in a round",
        "muted by a cancel",
        "muted by a refresh",
        "owned timer held over",
        "owner gone",
        "pause ended by a cancel",
        "paused with its owner",
        "repeat ended twice",
        "repeat muted",
        "repeat renewed",
        "resumed with its owner",
        "rollback",
        "still cooling down",
        "stopped before it was kept",
        "taken back from the queue",
        "timer replaced",
        "timer stacked",
        "timer throttled",
    ];
    let outcomes = ["Handled", "Unhandled", "Passed", "Changed", "Stopped", "Panicked"];
    let calls = ["World", "WorldToRead", "Unit", "Mage"]
        .map(|scope| outcomes.map(|end| format!("{scope} {end}")));
    let all = situations.map(String::from).into_iter().chain(calls.into_iter().flatten());
    let missed: Vec<_> = all.filter(|name| !reached.contains(name)).collect();
    assert!(missed.is_empty(), "no program reached {missed:?}");
}

#[test]
fn parallel_dispatch_does_what_the_model_does_on_any_pool() {
    check(60..66, Dispatch::Parallel, rayon_pool(1));
    check(66..72, Dispatch::Parallel, rayon_pool(2));
    check(72..78, Dispatch::Parallel, rayon_pool(8));
}

#[test]
fn auto_dispatch_does_what_the_model_does() {
    check(78..90, Dispatch::Auto, rayon_pool(3));
}
