//! Runs one of the comparison's one-thread rows for callgrind, or lists them.
//!
//! `scripts/instructions.sh` builds this on both versions of the library. Both use the release's
//! workloads.

mod callgrind;
#[allow(dead_code, clippy::all)]
#[rustfmt::skip]
#[path = "../../target/compat/release/benches/workloads/mod.rs"]
mod workloads;

use std::process::ExitCode;
use std::time::Instant;

use tickbus::Dispatch::{Auto, Serial};

use workloads::heavy::Heavy;
use workloads::owner::{Boxed, Chains, FanOut, Recorded, Sends};
use workloads::pending::Lookup::{Cancel, DuplicateCheck, KeyedSend};
use workloads::pending::{Idle, Lookups, Rollback};
use workloads::timers::{Plan, Timers};
use workloads::{LISTENERS, Workload};

/// A name, how many runs are counted, and the work.
type Row = (&'static str, u64, fn() -> Box<dyn Workload>);

macro_rules! rows {
    ($($name:literal, $runs:literal, $workload:expr;)*) => {
        &[$(($name, $runs, || Box::new($workload))),*]
    };
}

/// Named as in `benches/peers/src/rows.rs`, where `serial/` is the other side of `auto/`.
const ROWS: &[Row] = rows! {
    "owner/1000", 128, Sends::new(1_000);
    "owner/100000", 4, Sends::new(100_000);
    "auto/trivial", 1024, Heavy::trivial(Auto);
    "serial/trivial", 1024, Heavy::trivial(Serial);
    "serial/1us", 1, Heavy::many(Serial);
    "serial/four", 1, Heavy::few(Serial);
    "timers", 1, Timers::on_bus(Plan::all_fire(100_000));
    "idle", 4096, Idle::new(1_000_000);
    "256-bytes", 2, Sends::<32>::among(LISTENERS, 100_000);
    "boxed", 4, Boxed::new(100_000);
    "topic", 4, FanOut::new();
    "chains", 16, Chains::new();
    "cancelled", 1, Timers::on_bus(Plan::most_cancelled(100_000));
    "scaling/messages/1000000", 1, Sends::new(1_000_000);
    "scaling/listeners/100000", 2, Sends::<3>::among(100_000, 100_000);
    "scaling/listeners/1000000", 2, Sends::<3>::among(1_000_000, 100_000);
    "scaling/timers/1000000", 1, Timers::on_bus(Plan::all_fire(1_000_000));
    "lookup/keyed-send/some", 1, Lookups::new(KeyedSend, 1_000_000, 10_000);
    "lookup/keyed-send/all", 1, Lookups::new(KeyedSend, 1_000_000, 1_000_000);
    "lookup/duplicate-check/some", 1, Lookups::new(DuplicateCheck, 1_000_000, 10_000);
    "lookup/duplicate-check/all", 1, Lookups::new(DuplicateCheck, 1_000_000, 1_000_000);
    "lookup/cancel/some", 1, Lookups::new(Cancel, 1_000_000, 10_000);
    "lookup/cancel/all", 1, Lookups::new(Cancel, 1_000_000, 1_000_000);
    "rollback", 16, Rollback::recent();
    "rollback/distant", 4, Rollback::distant();
    "trace/debug", 8, Sends::traced(10_000, |message| format!("{message:?}"));
    "trace/no-text", 8, Sends::traced(10_000, |_| String::new());
    "recording", 16, Recorded(Sends::new(10_000));
};

fn main() -> ExitCode {
    let Some(wanted) = std::env::args().nth(1) else {
        ROWS.iter().for_each(|(name, ..)| println!("{name}"));
        return ExitCode::SUCCESS;
    };
    let Some(&(_, runs, make)) = ROWS.iter().find(|(name, ..)| *name == wanted) else {
        eprintln!("there is no row named `{wanted}`");
        return ExitCode::from(2);
    };

    let start = Instant::now();
    let mut workload = make();
    // As many runs first, so that the buffers have grown.
    workload.run(runs);
    callgrind::start_instrumentation();
    workload.run(runs);
    assert!(start.elapsed().is_zero(), "the clock moves, so the count cannot be repeated");
    println!("{}", runs * workload.items() as u64);
    // Dropping a million timers under instrumentation is slow.
    std::mem::forget(workload);
    ExitCode::SUCCESS
}
