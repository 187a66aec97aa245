//! Buffs, cooldowns, HUDs and worker threads.

mod buffs;
mod edges;
mod exact;
mod last_values;
mod local;
mod queue;
mod receivers;
mod retiming;

use std::time::Duration;

use tickbus::{Inbox, Time};

use crate::probe::{TestBus, ms};

fn secs(n: u64) -> Duration {
    Duration::from_secs(n)
}

/// Drains in steps of `frame` milliseconds until the bus's time is `end` milliseconds.
fn play_until(bus: &mut TestBus, frame: u64, end: u64) {
    while bus.now() < ms(end) {
        bus.drain(ms(frame).min(ms(end) - bus.now()));
    }
}

/// Empties an inbox, and gives each message with its due time in milliseconds.
fn arrivals(bus: &mut TestBus, inbox: Inbox) -> Vec<(u32, u128)> {
    let millis = |due: Time| due.as_duration().unwrap().as_millis();
    std::iter::from_fn(|| bus.take_mail(inbox))
        .map(|mail| (mail.message, millis(mail.due)))
        .collect()
}
