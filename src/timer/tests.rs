//! What the store does for speed and memory, which no delivery can show.

use std::cell::Cell;

use super::page::PAGE;
use super::*;
use crate::Topic;
use crate::id::Issuer;

thread_local! {
    static CLONES: Cell<usize> = const { Cell::new(0) };
}

struct Counted(u64);

impl Clone for Counted {
    fn clone(&self) -> Self {
        CLONES.set(CLONES.get() + 1);
        Self(self.0)
    }
}

fn id(count: u64) -> TimerId {
    TimerId::new(Issuer::Owner { count })
}

fn envelope(count: u64) -> Envelope<Counted> {
    Envelope::new(Topic::new(0).into(), None, Counted(count))
}

/// The `n`th timer is due `n` seconds from now.
fn timers(count: u64) -> Timers<Counted> {
    let mut timers = Timers::new([0]);
    for n in 0..count {
        let due = n * 1_000_000_000;
        timers.insert(
            Timing { id: id(n), clock: Clock::BUS, due, period: None, key: None },
            envelope(n),
        );
    }
    timers
}

fn clones_to_copy(target: &mut Timers<Counted>, source: &Timers<Counted>) -> usize {
    CLONES.set(0);
    target.clone_from(source);
    let messages = |timers: &Timers<Counted>| -> Vec<u64> {
        timers.list().map(|(_, envelope)| envelope.message.0).collect()
    };
    assert_eq!(messages(target), messages(source));
    CLONES.get()
}

#[test]
fn a_copy_clones_only_the_pages_that_differ() {
    let (mut live, mut saved) = (timers(10 * PAGE as u64), timers(0));
    assert_eq!(clones_to_copy(&mut saved, &live), 10 * PAGE);
    assert_eq!(clones_to_copy(&mut saved, &live), 0);
    live.slab.take(200);
    assert_eq!(clones_to_copy(&mut live, &saved), PAGE);
    assert_eq!(clones_to_copy(&mut live, &saved), 0);
}

#[test]
fn a_copy_can_find_every_timer_after_the_index_has_changed() {
    let (mut live, mut saved) = (timers(0), timers(0));
    let sparse = |n: u64| id(n * n * 7919);
    for n in 0..1000 {
        let timing = Timing { id: sparse(n), clock: Clock::BUS, due: 1, period: None, key: None };
        live.insert(timing, envelope(n));
    }
    for gone in 0..200 {
        saved.clone_from(&live);
        assert!(live.end(sparse(gone)).is_some());
        saved.clone_from(&live);
        assert!((0..1000).all(|n| saved.contains(sparse(n)) == (n > gone)));
        assert_eq!(saved.end(sparse(999)).map(|ended| ended.envelope.message.0), Some(999));
    }
}

#[test]
fn cancelled_timers_are_swept_when_they_outnumber_the_live_by_the_slack() {
    let live = 100;
    let total = 2 * live + SWEEP_SLACK;
    let mut timers = timers(total as u64);
    (live..total).for_each(|n| assert!(timers.end(id(n as u64)).is_some()));
    assert_eq!(timers.occupied(), total);
    timers.end(id(0));
    assert_eq!(timers.occupied(), live - 1);
}

#[test]
fn a_table_grows_by_an_eighth_and_only_when_full() {
    let mut table: Vec<u8> = Vec::with_capacity(800);
    (0..800).for_each(|_| grow(&mut table, 0));
    assert_eq!(table.capacity(), 800);
    grow(&mut table, 0);
    assert_eq!(table.capacity(), 916);
}

#[test]
fn a_search_for_twins_reads_only_timers_that_are_near() {
    let mut timers = timers(10_000);
    let header = envelope(0).header;
    for (window, expected) in [(100_000_000, 1), (2_000_000_000, 5), (0, 1)] {
        let mut compared = 0;
        let when = (Clock::BUS, 5_000_000_000_000);
        timers.has_twin(header, when, window, |_| {
            compared += 1;
            false
        });
        assert_eq!(compared, expected, "within {window}");
    }
}
