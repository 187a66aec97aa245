//! What the store does for speed and memory, which no delivery can show.

use std::cell::Cell;

use super::bucket::MAX_SEARCHES;
use super::near::SWEEP_SLACK;
use super::store::Slots;
use super::wheel::FEW_TIMERS;
use super::*;
use crate::Topic;
use crate::id::Issuer;
use crate::time::NEVER;

const SECOND: u64 = 1_000_000_000;
const CHUNK: u32 = Slots::<Counted>::SLOTS;
const FULL: u64 = CHUNK as u64;

thread_local! {
    static CLONES: Cell<u64> = const { Cell::new(0) };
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

fn set(timers: &mut Timers<Counted>, count: u64, due: u64) {
    let timing = Timing { id: id(count), clock: Clock::BUS, due, period: None, key: None };
    timers.insert(timing, Place::Wheel, envelope(count));
}

fn timers(dues: impl IntoIterator<Item = u64>) -> Timers<Counted> {
    let mut timers = Timers::new([0]);
    dues.into_iter().zip(0..).for_each(|(due, count)| set(&mut timers, count, due));
    timers
}

/// Returns how many are due. They stay pending.
fn advance(timers: &mut Timers<Counted>, nanos: u64) -> usize {
    timers.advance(Clock::BUS, nanos);
    timers.collect_due(Clock::BUS, &mut DueList::default(), true)
}

fn chunks_in_use(timers: &Timers<Counted>) -> usize {
    let mut chunks: Vec<u32> = timers.store.iter().map(|(slot, _)| slot / CHUNK).collect();
    chunks.dedup();
    chunks.len()
}

/// How many timers are on each of the lowest two levels.
fn levels(timers: &Timers<Counted>) -> [u64; 2] {
    let roles = || timers.store.iter().map(|(slot, _)| timers.store.chunks.location(slot).1);
    [0, 1].map(|wanted| {
        roles()
            .filter(|&role| matches!(role, Role::Bucket { level, .. } if level == wanted))
            .count() as u64
    })
}

fn clones_to_copy(target: &mut Timers<Counted>, source: &Timers<Counted>) -> u64 {
    CLONES.set(0);
    target.clone_from(source);
    let messages = |timers: &Timers<Counted>| -> Vec<u64> {
        timers.list().map(|(_, envelope)| envelope.message.0).collect()
    };
    assert_eq!(messages(target), messages(source));
    CLONES.get()
}

#[test]
fn a_copy_clones_only_the_chunks_that_differ() {
    let (mut live, mut saved) = (timers([SECOND; 10 * FULL as usize]), timers([]));
    assert_eq!(clones_to_copy(&mut saved, &live), 10 * FULL);
    assert_eq!(clones_to_copy(&mut saved, &live), 0);
    live.end(id(100));
    assert_eq!(clones_to_copy(&mut live, &saved), 2 * FULL, "the gap's chunk, and the last");
    assert_eq!(clones_to_copy(&mut live, &saved), 0);
}

#[test]
fn a_copy_notices_a_timer_added_to_a_chunk_on_either_side() {
    let (mut live, mut saved) = (timers([SECOND; 3]), timers([]));
    assert_eq!(clones_to_copy(&mut saved, &live), 3);
    set(&mut live, 3, SECOND);
    assert_eq!(clones_to_copy(&mut live, &saved), 3);
    set(&mut live, 4, SECOND);
    set(&mut saved, 5, SECOND);
    assert_eq!(clones_to_copy(&mut saved, &live), 4);
    assert_eq!(clones_to_copy(&mut saved, &live), 0);
}

#[test]
fn a_copy_can_find_every_timer_after_the_index_has_changed() {
    let (mut live, mut saved) = (timers([]), timers([]));
    let sparse = |n: u64| n * n * 7919;
    (0..1000).for_each(|n| set(&mut live, sparse(n), SECOND));
    for gone in 0..200 {
        saved.clone_from(&live);
        assert!(live.end(id(sparse(gone))).is_some());
        saved.clone_from(&live);
        assert!((0..1000).all(|n| saved.contains(id(sparse(n))) == (n > gone)));
        let last = saved.end(id(sparse(999)));
        assert_eq!(last.map(|ended| ended.envelope.message.0), Some(sparse(999)));
    }
}

#[test]
fn a_chunk_has_fewer_slots_for_larger_messages() {
    let slots = [
        Slots::<()>::SLOTS,
        Slots::<[u8; 24]>::SLOTS,
        Slots::<[u8; 64]>::SLOTS,
        Slots::<[u8; 4096]>::SLOTS,
    ];
    assert_eq!(slots, [32, 32, 16, 4]);
}

#[test]
fn cancels_leave_no_gaps_in_a_bucket() {
    let mut timers = timers([SECOND; 10 * FULL as usize]);
    (0..10 * FULL).filter(|n| n % 10 != 0).for_each(|n| assert!(timers.end(id(n)).is_some()));
    assert_eq!(chunks_in_use(&timers), 1);
}

#[test]
fn timers_of_the_current_tick_share_chunks_however_many_drains_come_between() {
    let mut timers = timers([]);
    for n in 0..3 * FULL {
        set(&mut timers, n, 1_000_000);
        set(&mut timers, 1000 + n, 1_000_000);
        assert_eq!(advance(&mut timers, 1), 0);
        timers.end(id(1000 + n));
    }
    assert!(chunks_in_use(&timers) <= 4);
}

#[test]
fn entries_of_cancelled_timers_are_swept_when_they_outnumber_the_live_by_the_slack() {
    let live = 100;
    let total = 2 * live + SWEEP_SLACK;
    let mut timers = timers(vec![1; total]);
    (live..total).for_each(|n| assert!(timers.end(id(n as u64)).is_some()));
    assert_eq!(timers.clocks[0].wheel.near.len(), total);
    timers.end(id(1));
    assert_eq!(timers.clocks[0].wheel.near.len(), live - 1);
}

#[test]
fn a_held_timer_is_still_held_after_compacting_and_does_not_come_due_again() {
    let (mut timers, mut list) = (timers([1, SECOND]), DueList::default());
    timers.advance(Clock::BUS, 1);
    timers.collect_due(Clock::BUS, &mut list, true);
    let occurrence = timers.next_occurrence(Clock::BUS, &mut list, 1).unwrap();
    let hold = timers.hold(occurrence);
    assert_eq!((hold.id, hold.due), (id(0), 1));
    timers.compact();
    assert_eq!(
        [0, 1].map(|count| timers.is_held(&crate::mail::Hold { id: id(count), ..hold })),
        [true, false]
    );
    assert_eq!(advance(&mut timers, 1), 0);
}

#[test]
fn keys_spread_over_the_chains_of_their_index() {
    let mut timers = timers([]);
    for count in 0..1000 {
        let key = Some(Key::new(count));
        let timing = Timing { id: id(count), clock: Clock::BUS, due: SECOND, period: None, key };
        timers.insert(timing, Place::Wheel, envelope(count));
    }
    let index = &timers.store.tables.by_key;
    assert!((0..index.width() as u64).all(|chain| index.chain(chain).count() < 10));
}

#[test]
fn the_lowest_ring_ends_127_ticks_ahead() {
    let timers = timers([0, 1, 127, 128].map(|tick| tick << BUS_TICK_BITS));
    assert_eq!((timers.clocks[0].wheel.near.len(), levels(&timers)), (1, [2, 1]));
}

#[test]
fn a_bucket_moves_down_evenly_over_the_span_before_it() {
    let mut timers = timers([150 << BUS_TICK_BITS; 64 * FULL as usize]);
    for tick in 1..=128u64 {
        assert_eq!(advance(&mut timers, 1 << BUS_TICK_BITS), 0);
        assert_eq!(levels(&timers)[0], FULL * tick.saturating_sub(64), "at {tick}");
    }
}

#[test]
fn a_jump_to_the_end_of_time_leaves_only_what_is_never_due() {
    let mut timers = timers([1, 1 << 40, NEVER - 1, NEVER]);
    assert_eq!(advance(&mut timers, u64::MAX), 3);
    assert_eq!(timers.next_due(Clock::BUS, 0), None);
}

#[test]
fn the_index_by_id_is_built_to_fit_and_kept_until_half_again_as_full() {
    let mut timers = timers([]);
    let mut fill_to = |len: u64| {
        (timers.len() as u64..len).for_each(|n| set(&mut timers, n, SECOND));
        let before = timers.store.tables.by_id.width();
        assert!(timers.contains(id(7)));
        (before, timers.store.tables.by_id.width())
    };
    assert_eq!([fill_to(1200), fill_to(1536), fill_to(1537)], [(0, 1024), (1024, 1024), (0, 2048)]);
}

#[test]
fn a_search_for_duplicates_reads_only_timers_that_are_near() {
    let mut timers = timers((0..10_000).map(|n| n * SECOND));
    let header = envelope(0).header;
    for (window, expected) in [(100_000_000, 1), (2 * SECOND, 5), (0, 1)] {
        let mut compared = 0;
        timers.has_duplicate(
            Nearby { header, clock: Clock::BUS, due: 5000 * SECOND, window },
            |_| {
                compared += 1;
                false
            },
        );
        assert_eq!(compared, expected, "within {window}");
    }
}

#[test]
fn a_bucket_is_ordered_once_its_earliest_timer_has_been_searched_for_too_often() {
    let mut timers = timers((0..1000).map(|n| SECOND + n));
    for n in 0..=u64::from(MAX_SEARCHES) {
        assert_eq!(levels(&timers), [1000 - n, 0]);
        timers.end(id(n));
        // Only the first of these may count as a search.
        (0..10).for_each(|_| assert_eq!(timers.next_due(Clock::BUS, 0), Some(SECOND + n + 1)));
    }
    assert_eq!(levels(&timers), [0, 0]);
}

#[test]
fn cancels_alone_never_order_a_bucket() {
    let mut timers = timers((0..1000).map(|n| SECOND + n));
    (0..500).for_each(|n| assert!(timers.end(id(n)).is_some()));
    assert_eq!(levels(&timers), [500, 0]);
}

fn set_on(timers: &mut Timers<Counted>, clock: Clock, count: u64, due: u64) {
    let timing = Timing { id: id(count), clock, due, period: None, key: None };
    timers.insert(timing, Place::Wheel, envelope(count));
}

#[test]
fn an_added_clock_gets_levels_only_for_many_timers() {
    let mut timers = timers([]);
    let clock = timers.add_clock();
    (0..FEW_TIMERS as u64 + 3).for_each(|n| set_on(&mut timers, clock, n, 9));
    assert_eq!(levels(&timers), [3, 0]);
}

#[test]
fn lasting_timers_among_short_ones_do_not_keep_a_chunk_each() {
    let mut timers = timers([]);
    let clock = timers.add_clock();
    for burst in (0..300).map(|n| n * FULL..(n + 1) * FULL) {
        burst.clone().for_each(|n| set_on(&mut timers, clock, n, 0));
        burst.skip(1).for_each(|n| assert!(timers.end(id(n)).is_some()));
    }
    assert!(chunks_in_use(&timers) < 30, "{}", chunks_in_use(&timers));
}

#[test]
fn a_drain_visits_only_the_clocks_that_moved_or_have_an_overdue_timer() {
    let mut timers = Timers::new([5; 100]);
    let visits = |timers: &mut Timers<Counted>| {
        let clocks = std::iter::successors(Some(Clock::BUS), |&clock| timers.next_clock(clock));
        Vec::from_iter(clocks.map(|clock| clock.0))
    };
    [70, 3, 70].into_iter().for_each(|clock| assert!(timers.advance(Clock(clock), 1)));
    set_on(&mut timers, Clock(20), 0, 5);
    set_on(&mut timers, Clock(21), 1, 6);
    assert_eq!(visits(&mut timers), [0, 3, 20, 70]);
    assert_eq!(visits(&mut timers), [0]);
}
