//! The memory that a pending timer takes.

use std::time::Duration;

use tickbus::{Key, Letter};

use crate::heap::Watch;
use crate::table::{Charted, Line, Row, Table, count, figure};
use crate::workloads::timers::Plan;
use crate::workloads::{LISTENERS, Payload, tally_bus};

/// Adds options to a delayed letter, given its serial number.
type Options = fn(Letter<Payload>, u64) -> Letter<Payload>;

pub fn table() -> Table {
    let row = |kind: &'static str, timers, options: Options| {
        Row::new(format!("memory/{kind}/{timers}"), move |_| {
            let bytes = bytes_beyond_payload(timers, options);
            Ok(Line::new([format!("{} {kind}", count(timers)), figure(bytes)]))
        })
    };
    Table {
        title: "Memory for a pending timer",
        about: "\
            What the heap grows by, spare capacity included, for each timer that is set over the \
            next minute, less its 24-byte payload.",
        columns: &["Timers", "Bytes each"],
        charted: Charted::None,
        rows: vec![
            row("plain", 10_000, |letter, _| letter),
            row("plain", 100_000, |letter, _| letter),
            row("plain", 1_000_000, |letter, _| letter),
            row("repeating", 1_000_000, |letter, _| letter.every(Duration::from_secs(1))),
            row("keyed", 1_000_000, |letter, serial| letter.keep_latest(Key::new(serial))),
            row("unique", 1_000_000, |letter, _| letter.unique()),
        ],
    }
}

fn bytes_beyond_payload(timers: usize, options: Options) -> f64 {
    let (mut bus, ids) = tally_bus(LISTENERS);
    let plan = Plan::all_fire(timers).draw(&ids);
    let heap = Watch::start();
    for (serial, timer) in plan.iter().enumerate() {
        let letter = Letter::new(timer.to, Payload::new(serial)).after(timer.delay);
        bus.post(options(letter, serial as u64));
    }
    bus.drain(Duration::ZERO);
    assert_eq!(bus.pending_timers(), timers);
    heap.bytes() as f64 / timers as f64 - size_of::<Payload>() as f64
}
