//! What is compared with what, and the ratio that each row should reach.

use tickbus::Dispatch::{Auto, Serial};
use tickbus::Topic;

use crate::peers::delay_queue::DelayQueue;
use crate::peers::timers::{CancellableHashWheel, HashWheel, Heap, Tree, by_hand};
use crate::peers::{bevy, channels, plain};
use crate::table::{Charted, Row, Table, VERSUS, count, ours};
use crate::workloads::LISTENERS;
use crate::workloads::heavy::Heavy;
use crate::workloads::owner::{Boxed, Chains, FanOut, Recorded, Sends};
use crate::workloads::pending::{Idle, Lookup, Lookups, Rollback};
use crate::workloads::receiving::Receiving;
use crate::workloads::threads::{Load, Threads};
use crate::workloads::timers::{Plan, Timers};
use crate::{ecs, netcode, studies};

pub fn tables() -> Vec<Table> {
    vec![
        everyday(),
        ecs::table(),
        other_work(),
        transports(),
        receiving(),
        scaling(),
        history(),
        netcode::table(),
        studies::tails::table(),
        studies::cascade::table(),
        studies::amdahl::table(),
        studies::footprint::table(),
    ]
}

fn versus(title: &'static str, about: &'static str, charted: Charted, rows: Vec<Row>) -> Table {
    Table { title, about, columns: VERSUS, charted, rows }
}

fn everyday() -> Table {
    let mut rows = Vec::new();
    for n in [1_000, 100_000] {
        let sends =
            ours(format!("owner/{n}"), format!("Owner sends {}", count(n)), move || Sends::new(n));
        rows.push(sends.against("Bevy messages", 1.5, move || bevy::messages::<3>(n)));
        rows.push(sends.against("Bevy observer", 3.0, move || bevy::observer(n)));
    }

    const TWO: Load = Load::then_drain(2, 100_000);
    const PLAN: Plan = Plan::all_fire(100_000);
    let single = ours("threads/single", "Two threads, one at a time", || Threads::single(TWO));
    let batch = ours("threads/batch", "Two threads, `Batch`", || Threads::batched(TWO));
    let many = ours("auto/1us", "10,000 messages of 1 µs, `Auto`", || Heavy::many(Auto));
    let few = ours("auto/four", "Four heavy listeners, `Auto`", || Heavy::few(Auto));
    let trivial = ours("auto/trivial", "100 trivial messages, `Auto`", || Heavy::trivial(Auto));
    let timers = ours("timers", "100,000 timers", || Timers::on_bus(PLAN));
    let idle = ours("idle", "Idle, a million listeners and timers", || Idle::new(1_000_000));
    rows.extend([
        single.against("crossbeam channel", 1.5, || channels::crossbeam(TWO)),
        batch.against("crossbeam channel", 4.0, || channels::crossbeam(TWO)),
        many.against("`Serial`", 1.75, || Heavy::many(Serial)),
        few.against("`Serial`", 1.7, || Heavy::few(Serial)),
        trivial.against("`Serial`", 0.9, || Heavy::trivial(Serial)),
        timers.against("hash wheel", 2.0, || by_hand::<HashWheel>(PLAN)),
        timers.against("`BTreeMap`", 4.0, || by_hand::<Tree>(PLAN)),
        timers.against("`BinaryHeap`", 4.0, || by_hand::<Heap>(PLAN)),
        timers.against("`DelayQueue`", 4.0, || DelayQueue::new(PLAN)),
        idle.against_smaller("one of each", 0.7, || Idle::new(1)),
    ]);
    let about = "\
        Bevy's messages are written one at a time and read by a system with `Query::get_mut`; its \
        observer is one global one, triggered directly on the world. The two threads send 100,000 \
        each, and then the owner drains; they share one unbounded crossbeam channel, emptied by \
        hand into a `Vec` of states. The four heavy listeners get 400 messages of about 25 µs. The \
        targets for `Auto` are set for two cores. Timers are spread over 60 s, scheduled, and \
        delivered in 16 ms drains; the hash wheel is hierarchical_hash_wheel_timer's \
        `QuadWheelWithOverflow`, and `DelayQueue` is tokio-util's, on a paused clock. The idle row \
        gives the time of a drain.";
    versus("Everyday work", about, Charted::All, rows)
}

fn other_work() -> Table {
    const N: usize = 100_000;
    const TWO: Load = Load::then_drain(2, N);
    const PLAN: Plan = Plan::most_cancelled(N);
    let small = ours("floor/1000", "Owner sends 1,000", || Sends::new(1_000));
    let sends = ours("floor/100000", "Owner sends 100,000", || Sends::new(N));
    let large = ours("256-bytes", "256-byte payloads", || Sends::<32>::among(LISTENERS, N));
    let boxed = ours("boxed", "Boxed listeners", || Boxed::new(N));
    let topic = ours("topic", "Topic, 10,000 subscribers", FanOut::new);
    let chains = ours("chains", "Chains of ten handlers", Chains::new);
    let shared = ours("threads/shared", "Two threads, `SharedProducer`", || Threads::shared(TWO));
    let timers = ours("cancelled", "Nine in ten timers cancelled", || Timers::on_bus(PLAN));
    let rows = vec![
        small.against("bare `Vec`", None, || plain::Queue::<3>::new(1_000)),
        sends.against("bare `Vec`", None, || plain::Queue::<3>::new(N)),
        sends.against("Bevy `write_batch`", None, || bevy::message_batch(N)),
        large.against("Bevy messages", None, || bevy::messages::<32>(N)),
        large.against("bare `Vec`", None, || plain::Queue::<32>::new(N)),
        boxed.against("Bevy entity observers", None, || bevy::entity_observers(N)),
        boxed.against("unboxed listeners", None, || Sends::new(N)),
        topic.against("Bevy messages", None, bevy::message_fan_out),
        topic.against("Bevy observers", None, bevy::observer_fan_out),
        topic.against("bare `Vec`", None, plain::Subscribers::new),
        chains.against("Bevy observer", None, bevy::observer_chains),
        chains.against("bare `Vec`", None, plain::Relays::new),
        shared.against("crossbeam channel", None, || channels::crossbeam(TWO)),
        timers.against("hash wheel", None, || by_hand::<CancellableHashWheel>(PLAN)),
        timers.against("`BTreeMap`", None, || by_hand::<Tree>(PLAN)),
        timers.against("`DelayQueue`", None, || DelayQueue::new(PLAN)),
    ];
    let about = "\
        A bare `Vec`, pushed and walked, is the floor: it has no ids that can go stale, no limits \
        and no other threads. The rows for large payloads, boxed listeners and cancelled timers \
        have 100,000 a run. A topic gets ten messages a frame, and the time is that of one handler \
        call; Bevy has either one system that walks a query for each message, or an observer for \
        each subscriber. There are 1,000 chains. The hash wheel is here the cancellable one.";
    versus("Other work", about, Charted::All, rows)
}

fn transports() -> Table {
    let mut rows = Vec::new();
    for n in [1, 2, 4, 8, 16] {
        let load = Load::while_draining(n, 128_000);
        let work = format!("{n} producer{}", if n == 1 { "" } else { "s" });
        let batch = ours(format!("transport/{n}/batch"), format!("{work}, `Batch`"), move || {
            Threads::batched(load)
        });
        let single = ours(format!("transport/{n}"), work, move || Threads::single(load));
        rows.extend([
            single.against("crossbeam channel", None, move || channels::crossbeam(load)),
            single.against("flume", None, move || channels::flume(load)),
            single.against("kanal", None, move || channels::kanal(load)),
            single.against("disruptor", None, move || channels::disruptor(load)),
            batch.against("disruptor batches", None, move || channels::disruptor_batches(load)),
        ]);
    }
    let about = "\
        The threads share out 128,000 messages, and the owner drains in a loop until it has them \
        all. The channels are unbounded, and emptied with `try_iter` (crossbeam), `drain` (flume) \
        and `drain_into` (kanal). The disruptor's ring holds a whole run and is polled; its batches \
        are of 256. With more threads than cores, these rows also measure the scheduler.";
    versus("Sending while the owner drains", about, Charted::BestAndWorst, rows)
}

fn receiving() -> Table {
    const N: usize = 100_000;
    let mut rows = Vec::new();
    for (name, work, topic) in
        [("direct", "To a `Receiver`", None), ("topic", "To its topic", Some(Topic::new(0)))]
    {
        let ours = ours(format!("receiver/{name}"), work, move || Receiving::on_bus(N, topic));
        rows.extend([
            ours.against("crossbeam, bounded", 1.0, || channels::crossbeam_to_thread(N, true)),
            ours.against("crossbeam, unbounded", 1.0, || channels::crossbeam_to_thread(N, false)),
        ]);
    }
    let about = "\
        The owner sends 100,000 messages a frame, and another thread blocks in `recv`. The time runs \
        from the first send until that thread has handled the last message. Ours includes the drain, \
        before which nothing arrives; with a channel the two threads work at once. The receiver and \
        the bounded channel each hold one frame.";
    versus("Receiving on another thread", about, Charted::All, rows)
}

fn scaling() -> Table {
    let mut rows = Vec::new();
    for (n, tenth) in [(100_000, "10,000"), (1_000_000, "100,000")] {
        let name = |what| format!("scaling/{what}/{n}");
        let work = |what| format!("{} {what}", count(n));
        let sends = Sends::<3>::among;
        let timers = |n| Timers::on_bus(Plan::all_fire(n));
        rows.extend([
            ours(name("messages"), work("messages"), move || Sends::new(n)).against_smaller(
                tenth,
                0.5,
                move || Sends::new(n / 10),
            ),
            ours(name("listeners"), work("listeners"), move || sends(n, 100_000)).against_smaller(
                tenth,
                0.5,
                move || sends(n / 10, 100_000),
            ),
            ours(name("timers"), work("timers"), move || timers(n)).against_smaller(
                tenth,
                0.5,
                move || timers(n / 10),
            ),
        ]);
    }
    let producers = |n| Threads::single(Load::then_drain(n, 10_000));
    rows.push(ours("scaling/producers/20", "20 producers", move || producers(20)).against_smaller(
        "2",
        0.5,
        move || producers(2),
    ));
    for (name, work, lookup) in [
        ("keyed-send", "Keyed send", Lookup::KeyedSend),
        ("duplicate-check", "Duplicate check", Lookup::DuplicateCheck),
        ("cancel", "Cancel", Lookup::Cancel),
    ] {
        for (scope, reach, used) in [("some", "10,000", 10_000), ("all", "any", 1_000_000)] {
            let work = format!("{work}, {reach} of 1,000,000 timers");
            let large = move || Lookups::new(lookup, 1_000_000, used);
            let small = move || Lookups::new(lookup, 10_000, 10_000);
            let large = ours(format!("lookup/{name}/{scope}"), work, large);
            rows.push(large.against_smaller("10,000", 0.2, small));
        }
    }
    let about = "\
        tickbus against itself at a smaller size: a ratio of 0.5 means that each message or timer \
        costs twice as much at the larger one. The rows for listeners send 100,000 messages, and \
        each producer sends 10,000. The last six rows look timers up in random order, with a \
        drain after each thousand: the same 10,000 with 990,000 more pending, and then all of the \
        million, where each lookup misses every cache.";
    versus("Scaling", about, Charted::None, rows)
}

fn history() -> Table {
    const N: usize = 10_000;
    let rollback = ours("rollback", "Save and restore, 8 frames apart", Rollback::recent);
    let distant = ours("rollback/distant", "The same, every timer new", Rollback::distant);
    let debug =
        ours("trace/debug", "Trace, `Debug` text", || Sends::traced(N, |m| format!("{m:?}")));
    let bare = ours("trace/no-text", "Trace, no text", || Sends::traced(N, |_| String::new()));
    let recording = ours("recording", "Recording", || Recorded(Sends::new(N)));
    let hashed = ours("delivery-hash", "Running hash of deliveries", || Sends::hashed(N));
    let whole = |due: std::time::Duration, to| (due.as_nanos() as u64, to);
    let rows = vec![
        rollback.against("`Vec`s of payloads", 0.25, || plain::Copies::new(|_, _| ())),
        distant.against("`Vec`s of payloads", 0.25, || plain::Copies::new(|_, _| ())),
        distant.against("with due time and address", None, move || plain::Copies::new(whole)),
        debug.against("off", None, || Sends::new(N)),
        bare.against("off", None, || Sends::new(N)),
        recording.against("off", None, || Sends::new(N)),
        hashed.against("off", None, || Sends::new(N)),
    ];
    let about = "\
        The snapshot holds 1,000 listeners and 10,000 timers, and the time is that of one \
        `snapshot_into` and one `restore`, which skip the timers that have not changed. The other \
        side copies the same listeners and payloads there and back with `Vec::clone_from`. In the \
        other rows the owner sends 10,000 messages a frame. A recording grows with every frame, so \
        its time includes getting that memory.";
    versus("Snapshots, trace and recording", about, Charted::None, rows)
}
