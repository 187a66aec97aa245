//! The throughput of each workload. `cargo bench --bench bus -- timers` runs one group.

#[allow(dead_code, reason = "some parts serve only the comparison")]
#[path = "../workloads/mod.rs"]
mod workloads;

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};
use tickbus::{Bus, Dispatch};

use workloads::damage::Hits;
use workloads::heavy::Heavy;
use workloads::inboxes::Inboxes;
use workloads::lasting::{Repeats, Timeouts};
use workloads::mixed::{self, MixedFrame};
use workloads::netcode::{OnBus, OnSlice, Resimulation};
use workloads::owner::{Boxed, Chains, FanOut, Recorded, Sends};
use workloads::pending::{Idle, Lookup, Lookups, Rollback};
use workloads::state::{Hashing, Subscribed};
use workloads::threads::{Load, Threads};
use workloads::timers::{Plan, Timers};
use workloads::{LISTENERS, Workload};

struct Group<'a>(BenchmarkGroup<'a, WallTime>);

impl<'a> Group<'a> {
    fn new(criterion: &'a mut Criterion, name: &str) -> Self {
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        Self(group)
    }

    /// Builds the workload on first use, so that one which is filtered out costs nothing.
    fn bench<W: Workload>(&mut self, name: &str, items: usize, build: impl Fn() -> W) {
        let mut workload = None;
        self.0.throughput(Throughput::Elements(items as u64));
        self.0.bench_function(name, |bencher| {
            let workload = workload.get_or_insert_with(&build);
            assert_eq!(workload.items(), items);
            bencher.iter_custom(|runs| workload.run(runs));
        });
    }
}

fn owner(mut group: Group<'_>) {
    group.bench("1000", 1_000, || Sends::new(1_000));
    group.bench("1000-hashed", 1_000, || Sends::hashed(1_000));
    let n = 100_000;
    group.bench("100000", n, || Sends::new(n));
    group.bench("256-bytes", n, || Sends::<32>::among(LISTENERS, n));
    group.bench("short-loop", n, || Hits::new(n));
    group.bench("fixed-ids", n, || Sends::fixed(n, 1));
    group.bench("inboxes", n, || Inboxes::new(LISTENERS, n));
    group.bench("mixed-frame", 1, || MixedFrame::new(mixed::OnBus::new()));
    group.bench("boxed", n, || Boxed::new(n));
    group.bench("topic", FanOut::MESSAGES * LISTENERS, FanOut::new);
    group.bench("chains", Chains::COUNT * Chains::LINKS, Chains::new);
}

fn producers(mut group: Group<'_>) {
    let two = Load::then_drain(2, 100_000);
    group.bench("single", two.total(), || Threads::single(two));
    group.bench("batch", two.total(), || Threads::batched(two));
    group.bench("shared", two.total(), || Threads::shared(two));
    for producers in [1, 4, 16] {
        let load = Load::while_draining(producers, 128_000);
        let name = format!("while-draining/{producers}");
        group.bench(&name, load.total(), || Threads::single(load));
    }
}

fn dispatch(mut group: Group<'_>) {
    for (name, mode) in [("serial", Dispatch::Serial), ("auto", Dispatch::Auto)] {
        group.bench(&format!("1us/{name}"), 10_000, || Heavy::many(mode));
        group.bench(&format!("four-heavy/{name}"), 400, || Heavy::few(mode));
        group.bench(&format!("trivial/{name}"), 100, || Heavy::trivial(mode));
    }
}

fn timers(mut group: Group<'_>) {
    let n = 100_000;
    group.bench("all-fire", n, || Timers::on_bus(Plan::all_fire(n)));
    group.bench("most-cancelled", n, || Timers::on_bus(Plan::most_cancelled(n, false)));
    group.bench("cancelled-at-random", n, || Timers::on_bus(Plan::most_cancelled(n, true)));
    group.bench("repeats", Repeats::on_bus().items(), Repeats::on_bus);
    group.bench("keys", Timeouts::on_bus().items(), Timeouts::on_bus);
    for count in [1, 1_000_000] {
        group.bench(&format!("idle-drain/{count}"), 1, || Idle::new(count));
    }
}

fn lookups(mut group: Group<'_>) {
    // One pass over a million timers takes a good part of a second.
    group.0.sample_size(10);
    for (name, lookup) in [
        ("keyed-send", Lookup::KeyedSend),
        ("duplicate-check", Lookup::DuplicateCheck),
        ("cancel", Lookup::Cancel),
    ] {
        for (used, n) in [(10_000, 10_000), (10_000, 1_000_000), (1_000_000, 1_000_000)] {
            group.bench(&format!("{name}/{used}-of-{n}"), n, || Lookups::new(lookup, n, used));
        }
    }
}

fn history(mut group: Group<'_>) {
    let n = 10_000;
    group.bench("rollback/recent", 1, Rollback::recent);
    group.bench("rollback/distant", 1, Rollback::distant);
    group.bench("off", n, || Sends::new(n));
    group.bench("trace", n, || Sends::traced(n, |m| format!("{m:?}")));
    group.bench("recording", n, || Recorded(Sends::new(n), 1));
}

fn netcode(mut group: Group<'_>) {
    group.bench("listeners", 1, Resimulation::<OnBus>::new);
    group.bench("slice", 1, Resimulation::<OnSlice>::new);
    group.bench("digest", 1, || Hashing::new(Bus::digest));
    group.bench("checksum", 1, || Hashing::new(Bus::checksum));
    group.bench("subscriptions", 1, || Subscribed::new(10, 0));
    group.bench("subscriptions/changed", 1, || Subscribed::new(10, 1));
}

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3))
        .sample_size(30)
        .configure_from_args();
    owner(Group::new(&mut criterion, "owner"));
    producers(Group::new(&mut criterion, "producers"));
    dispatch(Group::new(&mut criterion, "dispatch"));
    timers(Group::new(&mut criterion, "timers"));
    lookups(Group::new(&mut criterion, "lookups"));
    history(Group::new(&mut criterion, "history"));
    netcode(Group::new(&mut criterion, "netcode"));
    criterion.final_summary();
}
