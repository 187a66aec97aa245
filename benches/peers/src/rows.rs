//! What is compared with what.

use tickbus::Dispatch::{Auto, Serial};
use tickbus::Topic;

use crate::peers::delay_queue::DelayQueue;
use crate::peers::timers::{self, CancellableHashWheel, HashWheel, Heap, Tree, by_hand};
use crate::peers::{self, bevy, channels, handmade, plain};
use crate::table::{Charted, Row, Table, VERSUS, count, ours};
use crate::workloads::LISTENERS;
use crate::workloads::damage::Hits;
use crate::workloads::heavy::Heavy;
use crate::workloads::inboxes::Inboxes;
use crate::workloads::lasting::{Repeats, Timeouts};
use crate::workloads::mixed::{self, MixedFrame};
use crate::workloads::owner::{Boxed, Chains, FanOut, Recorded, Sends, Several};
use crate::workloads::pending::{Idle, Lookup, Lookups, Rollback};
use crate::workloads::receiving::Receiving;
use crate::workloads::threads::{Load, Threads};
use crate::workloads::timers::{Plan, Timers};
use crate::{ecs, netcode, studies};

pub fn tables() -> Vec<Table> {
    vec![
        everyday(),
        two_threads(),
        timers(),
        ecs::table(),
        other_work(),
        transports(),
        receiving(),
        scaling(),
        history(),
        netcode::table(),
        studies::tails::table(),
        studies::spikes::table(),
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
        rows.push(sends.against("Bevy messages", move || bevy::messages::<3>(n)));
        rows.push(sends.against("Bevy observer", move || bevy::observer(n)));
    }
    let hits =
        ours("owner/short-loop", "100,000, handler with a short loop", || Hits::new(100_000));
    let frame = ours("mixed", "A mixed frame", || MixedFrame::new(mixed::OnBus::new()));
    let many = ours("auto/1us", "10,000 messages of 1 µs, `Auto`", || Heavy::many(Auto));
    let few = ours("auto/four", "Four heavy listeners, `Auto`", || Heavy::few(Auto));
    let trivial = ours("auto/trivial", "100 trivial messages, `Auto`", || Heavy::trivial(Auto));
    let idle = ours("idle", "Idle, a million listeners and timers", || Idle::new(1_000_000));
    rows.extend([
        hits.against("Bevy messages", || bevy::hits(100_000)),
        frame.against("written by hand", || MixedFrame::new(peers::mixed::ByHand::new())),
        many.against("`Serial`", || Heavy::many(Serial)),
        few.against("`Serial`", || Heavy::few(Serial)),
        trivial.against("`Serial`", || Heavy::trivial(Serial)),
        idle.against_smaller("one of each", || Idle::new(1)),
    ]);
    let about = "\
        Bevy's messages are written one at a time and read by a system with `Query::get_mut`; its \
        observer is one global one, triggered directly on the world. The short loop takes a hit \
        through four layers of armour. A mixed frame has 2,000 of the owner's sends, 500 through a \
        producer on the same thread, 200 new timers, 50 cancels, 5,000 pending repeats, four \
        messages to a topic of 200, and 100 to an inbox; one handler call in four sends a message. By \
        hand that is two `Vec`s, an `rtrb` ring, a `BTreeMap` and a `BinaryHeap`. The four heavy \
        listeners get 400 messages of about 25 µs. The mixed and idle rows give the time of a frame.";
    versus("Everyday work", about, Charted::All, rows)
}

fn two_threads() -> Table {
    const TWO: Load = Load::then_drain(2, 100_000);
    let single = ours("threads/single", "One at a time", || Threads::single(TWO));
    let batch = ours("threads/batch", "`Batch`", || Threads::batched(TWO));
    let shared = ours("threads/shared", "One `SharedProducer`", || Threads::shared(TWO));
    let rows = vec![
        single.against("crossbeam channel", || channels::crossbeam(TWO)),
        single.against("a ring each", || handmade::rings(TWO)),
        batch.against("crossbeam, unbatched", || channels::crossbeam(TWO)),
        batch.against("channel of `Vec`s", || handmade::vecs(TWO)),
        shared.against("crossbeam channel", || channels::crossbeam(TWO)),
        shared.against("a ring each", || handmade::rings(TWO)),
    ];
    let about = "\
        The threads send 100,000 each, and then the owner drains. The other side delivers by hand to a \
        `Vec` of states. The crossbeam channel is unbounded, and shared. A ring is `rtrb`'s: it is \
        allocated for a whole run, is read in place, and cannot wake its reader. The `Vec`s hold 1,024 \
        messages, and go back through a second channel to be filled again.";
    versus("Two threads send", about, Charted::All, rows)
}

fn timers() -> Table {
    const N: usize = 100_000;
    const PLAN: Plan = Plan::all_fire(N);
    let all = ours("timers", "100,000 timers", || Timers::on_bus(PLAN));
    let repeats = ours("timers/repeats", "100,000 repeats of 0.1 to 5 s", Repeats::on_bus);
    let keys = ours("timers/keys", "Timeouts replaced by key", Timeouts::on_bus);
    let mut rows = vec![
        all.against("hash wheel", || by_hand::<HashWheel>(PLAN)),
        all.against("`BTreeMap`", || by_hand::<Tree>(PLAN)),
        all.against("`BinaryHeap`", || by_hand::<Heap>(PLAN)),
        all.against("`DelayQueue`", || DelayQueue::new(PLAN)),
        repeats.against("`BinaryHeap`", timers::repeats),
        keys.against("hash wheel", timers::timeouts::<CancellableHashWheel>),
        keys.against("`BTreeMap`", timers::timeouts::<Tree>),
    ];
    for (name, work, shuffled) in [
        ("timers/cancelled", "Nine in ten cancelled, in order", false),
        ("timers/cancelled/random", "The same, in random order", true),
    ] {
        let plan = Plan::most_cancelled(N, shuffled);
        let ours = ours(name, work, move || Timers::on_bus(plan));
        rows.extend([
            ours.against("hash wheel", move || by_hand::<CancellableHashWheel>(plan)),
            ours.against("`BTreeMap`", move || by_hand::<Tree>(plan)),
            ours.against("`DelayQueue`", move || DelayQueue::new(plan)),
        ]);
    }
    let about = "\
        Timers are spread over 60 s, set, and delivered in 16 ms drains. The hash wheel is \
        hierarchical_hash_wheel_timer's `QuadWheelWithOverflow`, the cancellable one where a row \
        needs that, and `DelayQueue` is tokio-util's, on a paused clock. A repeat's time is that of \
        one occurrence; the heap holds only due times and indices, and moves a repeat on through \
        `peek_mut`. For the keys, each frame sets the timeouts of 500 listeners anew, to between 0.1 \
        and 1 s; the other side keeps each listener's timer in a `Vec`.";
    versus("Timers", about, Charted::All, rows)
}

fn other_work() -> Table {
    const N: usize = 100_000;
    let small = ours("floor/1000", "Owner sends 1,000", || Sends::new(1_000));
    let sends = ours("floor/100000", "Owner sends 100,000", || Sends::new(N));
    let large = ours("256-bytes", "256-byte payloads", || Sends::<32>::among(LISTENERS, N));
    let boxed = ours("boxed", "Boxed listeners", || Boxed::new(N));
    let topic = ours("topic", "Topic, 10,000 subscribers", FanOut::new);
    let shuffled = ours("topic/shuffled", "The same, subscribed in random order", FanOut::shuffled);
    let chains = ours("chains", "Chains of ten handlers", Chains::new);
    let dense = ours("fixed/dense", "Fixed ids, from 0", || Sends::fixed(N, 1));
    let sparse = ours("fixed/sparse", "Fixed ids, far apart", || Sends::fixed(N, 100_003));
    let mut rows = vec![
        small.against("bare `Vec`", || plain::Queue::<3>::new(1_000)),
        sends.against("bare `Vec`", || plain::Queue::<3>::new(N)),
        sends.against("Bevy `write_batch`", || bevy::message_batch(N)),
        large.against("Bevy messages", || bevy::messages::<32>(N)),
        large.against("bare `Vec`", || plain::Queue::<32>::new(N)),
        boxed.against("Bevy entity observers", || bevy::entity_observers(N)),
        boxed.against("unboxed listeners", || Sends::new(N)),
        topic.against("Bevy messages", bevy::message_fan_out),
        topic.against("Bevy observers", bevy::observer_fan_out),
        topic.against("bare `Vec`", plain::Subscribers::new),
        shuffled.against("Bevy messages", bevy::message_fan_out),
        chains.against("Bevy observer", bevy::observer_chains),
        chains.against("bare `Vec`", plain::Relays::new),
        dense.against("issued ids", || Sends::new(N)),
        sparse.against("issued ids", || Sends::new(N)),
    ];
    for (n, work) in [(1, "Mail from one inbox"), (LISTENERS, "Mail from 10,000 inboxes")] {
        let inboxes = ours(format!("inboxes/{n}"), work, move || Inboxes::new(n, N));
        rows.extend([
            inboxes.against("as many listeners", move || Sends::<3>::among(n, N)),
            inboxes.against("a `Vec` each", move || plain::Mailboxes::new(n, N)),
        ]);
    }
    let about = "\
        A bare `Vec`, pushed and walked, is the floor: it has no ids that can go stale, no limits \
        and no other threads. The rows for large payloads, boxed listeners, fixed ids and inboxes \
        have 100,000 a run. A topic gets ten messages a frame, and the time is that of one handler \
        call; Bevy has either one system that walks a query for each message, or an observer for \
        each subscriber. There are 1,000 chains. Mail for an inbox is sent, drained and then taken; \
        the `Vec`s are pushed to directly.";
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
            single.against("crossbeam channel", move || channels::crossbeam(load)),
            single.against("flume", move || channels::flume(load)),
            single.against("kanal", move || channels::kanal(load)),
            single.against("disruptor", move || channels::disruptor(load)),
            single.against("a ring each", move || handmade::rings(load)),
            batch.against("channel of `Vec`s", move || handmade::vecs(load)),
            batch.against("disruptor batches", move || channels::disruptor_batches(load)),
        ]);
    }
    let about = "\
        The threads share out 128,000 messages, and the owner drains in a loop until it has them \
        all. The channels are unbounded, and emptied with `try_iter` (crossbeam), `drain` (flume) \
        and `drain_into` (kanal). The disruptor's ring holds a whole run and is polled; its batches \
        are of 256. With more threads than cores, these rows also measure the scheduler. With \
        one producer the times jump severalfold between turns, so a ratio can be far from their quotient.";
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
            ours.against("crossbeam, bounded", || channels::crossbeam_to_thread(N, true)),
            ours.against("crossbeam, unbounded", || channels::crossbeam_to_thread(N, false)),
            ours.against("a ring", || handmade::ring_to_thread(N)),
            ours.against("channel of `Vec`s", || handmade::vecs_to_thread(N)),
        ]);
    }
    let about = "\
        The owner sends 100,000 messages a frame, and another thread blocks in `recv`. The time runs \
        from the first send until that thread has handled the last message. Ours includes the drain, \
        before which nothing arrives; with a channel the two threads work at once. The receiver, \
        the bounded channel and the ring each hold one frame. The ring's reader is woken after each \
        1,024 messages.";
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
            ours(name("messages"), work("messages"), move || Sends::new(n))
                .against_smaller(tenth, move || Sends::new(n / 10)),
            ours(name("listeners"), work("listeners"), move || sends(n, 100_000))
                .against_smaller(tenth, move || sends(n / 10, 100_000)),
            ours(name("timers"), work("timers"), move || timers(n))
                .against_smaller(tenth, move || timers(n / 10)),
        ]);
    }
    let producers = |n| Threads::single(Load::then_drain(n, 10_000));
    rows.push(
        ours("scaling/producers/20", "20 producers", move || producers(20))
            .against_smaller("2", move || producers(2)),
    );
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
            rows.push(large.against_smaller("10,000", small));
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
    const LONG: u64 = 125;
    let frame = ours("recording/frame", "Recording one frame", || Recorded(Sends::new(N), 1));
    let long = ours("recording/long", "Recording 125 frames", || Recorded(Sends::new(N), LONG));
    let hashed = ours("delivery-hash", "Delivery hash", || Sends::hashed(N));
    let whole = |due: std::time::Duration, to| (due.as_nanos() as u64, to);
    let rows = vec![
        rollback.against("`Vec`s of payloads", || plain::Copies::new(|_, _| ())),
        distant.against("`Vec`s of payloads", || plain::Copies::new(|_, _| ())),
        distant.against("with due time and address", move || plain::Copies::new(whole)),
        debug.against("off", || Sends::new(N)),
        bare.against("off", || Sends::new(N)),
        frame.against("off", || Sends::new(N)),
        long.against("off", || Several(Sends::new(N), LONG)),
        long.against("bare `Vec`, with a log", || plain::Logged(plain::Queue::new(N), LONG)),
        hashed.against("off", || Sends::new(N)),
    ];
    let about = "\
        The snapshot holds 1,000 listeners and 10,000 timers, and the time is that of one \
        `snapshot_into` and one `restore`, which skip the timers that have not changed. The other \
        side copies the same listeners and payloads there and back with `copy_from_slice`. In the \
        other rows the owner sends 10,000 messages a frame. A recording grows with every frame. Here it \
        may get memory that earlier rows have freed; run `-- recording` alone to include the cost of \
        new pages from the system.";
    versus("Snapshots, trace and recording", about, Charted::None, rows)
}
