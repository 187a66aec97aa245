//! Storms at the default limits. They print their peak and time:
//!
//! `cargo test --release --test storms full_size -- --ignored --nocapture`

use std::time::{Duration, Instant};

use tickbus::{Builder, Bus, Context, Dispatch, Listener, Report};

use crate::heap::Watch;
use crate::rig::NEWS;

struct Subscriber {
    echoes: bool,
}

impl Listener<u64> for Subscriber {
    fn on_message(&mut self, &message: &u64, cx: &mut Context<'_, u64>) -> bool {
        if self.echoes {
            cx.send(NEWS, message);
        }
        true
    }
}

type Crowd = Bus<u64, Subscriber>;

fn crowd(builder: Builder<u64, Subscriber>, subscribers: usize, echoes: bool) -> Crowd {
    let mut bus = builder.build();
    for _ in 0..subscribers {
        let id = bus.add(Subscriber { echoes });
        bus.subscribe(id, NEWS);
    }
    bus
}

/// One drain of `seconds`, serial and parallel, each of which must stay under `megabytes`.
fn drain(
    name: &str,
    (seconds, megabytes): (u64, usize),
    prepare: impl Fn(Builder<u64, Subscriber>) -> Crowd,
) -> Report {
    let heap = Watch::start();
    let [serial, parallel] = [Dispatch::Serial, Dispatch::Parallel].map(|dispatch| {
        let (mut bus, began) = (prepare(Bus::builder().dispatch(dispatch)), Instant::now());
        let (report, peak) = heap.peak(|| bus.drain(Duration::from_secs(seconds)));
        println!("{name}, {dispatch:?}: {:.1} MB, {:.2?}", peak as f64 / 1e6, began.elapsed());
        assert!(peak <= megabytes * 1_000_000);
        report
    });
    assert_eq!(serial, parallel);
    serial
}

#[test]
#[ignore = "needs a release build"]
fn ten_subscribers_echo() {
    let report = drain("10 echo", (0, 350), |builder| {
        let mut bus = crowd(builder, 10, true);
        bus.send(NEWS, 0);
        bus
    });
    assert_eq!((report.rounds, report.held_over), (16, 1 << 22));
}

#[test]
#[ignore = "needs a release build"]
fn a_thousand_subscribers_echo_into_a_short_queue() {
    let report = drain("1,000 echo", (0, 20), |builder| {
        let mut bus = crowd(builder.max_queued(10_000), 1000, true);
        bus.send(NEWS, 0);
        bus
    });
    assert_eq!((report.rounds, report.held_over), (16, 10_000));
}

#[test]
#[ignore = "needs a release build"]
fn a_broadcast_is_traced() {
    let report = drain("traced broadcast", (0, 20), |builder| {
        let mut bus = crowd(builder, 10_000, false);
        bus.start_trace(1000);
        (0..1000).for_each(|n| bus.send(NEWS, n));
        bus
    });
    assert_eq!(report.delivered, 10_000_000);
}

#[test]
#[ignore = "needs a release build"]
fn ten_thousand_repeats_catch_up_on_twenty_seconds() {
    let report = drain("10,000 repeats", (20, 1000), |builder| {
        let mut bus = builder.build();
        let id = bus.add(Subscriber { echoes: false });
        (0..10_000).for_each(|n| _ = bus.send_every(Duration::from_secs(1) / 60, id, n));
        bus
    });
    assert_eq!((report.delivered, report.dead), (1 << 23, 10_000_000 - (1 << 23)));
}
