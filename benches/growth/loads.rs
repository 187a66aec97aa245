//! The things that a bus can have many of. None of them is work that a drain has to do.

use std::time::Duration;

use tickbus::{Key, Letter, ListenerId, Producer, Topic};

use crate::{Actor, Game, HOUR, NEWS};

/// Gives a bus this many of something, and returns the producers that have to stay open.
pub type Load = fn(&mut Game, u64) -> Vec<Producer<u64>>;

fn each<T>(count: u64, mut add: impl FnMut(u64) -> T) -> Vec<Producer<u64>> {
    (0..count).for_each(|n| _ = add(n));
    Vec::new()
}

/// A second apart, from an hour on.
fn far(n: u64) -> Duration {
    HOUR + Duration::from_secs(n + 1)
}

pub const ALL: &[(&str, Load)] = &[
    ("actors", |g, count| each(count, |n| g.bus.add_fixed(ListenerId::fixed(n as u32), Actor))),
    ("vacant", |g, count| {
        let ids = Vec::from_iter((0..count).map(|_| g.bus.add(Actor)));
        each(count, |n| g.bus.remove(ids[n as usize]))
    }),
    ("inboxes", |g, count| each(count, |_| g.bus.add_inbox())),
    ("topics", |g, count| each(count, |n| g.bus.subscribe(g.id, Topic::new(n)))),
    ("readers", |g, count| {
        each(count, |_| {
            let id = g.bus.add(Actor);
            g.bus.subscribe(id, NEWS)
        })
    }),
    ("timers", |g, count| each(count, |n| g.bus.send_after(far(n), g.id, n))),
    ("keys", |g, count| {
        each(count, |n| g.bus.post(g.letter(n).every(far(n)).keep_first(Key::new(n))))
    }),
    ("clocks", |g, count| {
        each(count, |n| {
            let clock = g.bus.add_clock();
            g.bus.post(g.letter(n).after(clock.units(1 << 40)))
        })
    }),
    ("held", |g, count| {
        g.bus.set_budget(Some(1));
        each(count, |n| g.bus.post(g.letter(n).keep_first(Key::new(n))))
    }),
    ("mail", |g, count| each(count, |n| (g.bus.send(g.inbox, n), g.drain()))),
    ("dead", |g, count| {
        each(count, |n| (g.bus.post(Letter::new(Topic::named("nobody"), n)), g.drain()))
    }),
    ("lanes", |g, count| {
        let mut lanes = Vec::from_iter((0..count / 50).map(|_| g.bus.producer()));
        lanes.iter_mut().for_each(|lane| lane.send(g.id, 0).expect("the lane has room"));
        g.drain();
        lanes
    }),
    ("events", |g, count| {
        g.bus.start_trace(count as usize);
        each(count / 2, |n| (g.bus.send(g.id, n), g.drain()))
    }),
    ("steps", |g, count| {
        g.bus.start_recording();
        each(count / 2, |n| (g.bus.send(g.id, n), g.drain()))
    }),
];
