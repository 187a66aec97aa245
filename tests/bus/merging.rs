//! Keys and duplicate suppression.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use tickbus::{Bus, Key, Letter, Replay, Time, Topic};

use crate::probe::*;

#[test]
fn keep_first_throttles_until_the_timer_fires() {
    let (mut bus, id) = with_probe(builder());
    let throttled = |n| Letter::new(id, n).after(ms(10)).keep_first(BUFF);
    bus.post(throttled(1));
    bus.drain(ms(9));
    let merged = bus.post(throttled(2)).unwrap();
    assert!(!bus.cancel(merged));
    assert_eq!(bus.drain(ms(1)).merged, 1);
    bus.post(throttled(3));
    bus.drain(ms(10));
    assert_eq!(seen(&bus, id), [1, 3]);
}

#[test]
fn keep_latest_replaces_and_restarts_even_at_max_timers() {
    let (mut bus, id) = with_probe(builder().max_timers(1));
    let old = bus.post(Letter::new(id, 1).every(ms(10)).keep_first(BUFF)).unwrap();
    bus.drain(ms(9));
    bus.post(Letter::new(id, 2).after(ms(10)).keep_latest(BUFF));
    assert_eq!(bus.key_due(id, BUFF), Some(ms(19).into()));
    assert!(!bus.cancel(old));
    assert_eq!(bus.drain(ms(100)).merged, 1);
    assert_eq!(seen(&bus, id), [2]);
    assert_eq!(bus.key_due(id, BUFF), None);
}

#[test]
fn a_key_is_scoped_to_its_address() {
    let (mut bus, a) = with_probe(builder());
    let b = bus.add(Probe::new());
    bus.post(Letter::new(a, 1).after(ms(1)).keep_latest(BUFF));
    bus.post(Letter::new(a, 2).after(ms(1)).keep_latest(Key::new(7)));
    bus.post(Letter::new(b, 3).after(ms(1)).keep_latest(BUFF));
    assert_eq!(
        [bus.cancel_key(a, BUFF), bus.cancel_key(a, BUFF), bus.cancel_key(NEWS, BUFF)],
        [true, false, false]
    );
    bus.drain(ms(1));
    assert_eq!([seen(&bus, a), seen(&bus, b)], [[2], [3]]);
}

#[test]
fn immediate_keyed_letters_merge_within_a_round() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder);
        let dirty = Key::named("dirty");
        bus.post(Letter::new(id, 1).keep_latest(BUFF));
        bus.post(Letter::new(id, 2).keep_first(dirty));
        bus.send(id, 3);
        bus.post(Letter::new(id, 4).keep_first(dirty));
        bus.producer().post(Letter::new(id, 5).keep_latest(BUFF)).unwrap();
        assert_eq!(bus.drain(ZERO).merged, 2);
        bus.post(Letter::new(id, 6).keep_first(dirty));
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id), [2, 3, 5, 6]);
    });
}

#[test]
fn the_keys_of_timers_and_of_immediate_letters_do_not_meet() {
    let (mut bus, id) = with_probe(builder());
    bus.post(Letter::new(id, 1).keep_latest(BUFF));
    assert!(!bus.cancel_key(id, BUFF));
    bus.post(Letter::new(id, 2).after(ZERO).keep_latest(BUFF));
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [1, 2]);
}

#[test]
fn a_handler_sees_keys_as_they_were_when_the_round_began() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::with(|n, cx| {
            if n == 0 {
                cx.cancel_key(cx.me(), BUFF);
                cx.send(cx.me(), 1);
            }
            assert_eq!(cx.key_due(cx.me(), BUFF), (n == 0).then_some(ms(7).into()));
        }));
        bus.post(Letter::new(id, 9).after(ms(7)).keep_first(BUFF));
        bus.send(id, 0);
        assert_eq!(bus.drain(ZERO).delivered, 2);
    });
}

/// Schedules one message at each time, in nanoseconds, and returns the times that are kept.
fn kept(times: &[u64], mark: fn(Letter<u32>) -> Letter<u32>) -> Vec<u64> {
    let mut bus = TestBus::new();
    let inbox = bus.add_inbox();
    for &time in times {
        bus.post(mark(Letter::new(inbox, 1).at(ns(time))));
    }
    let report = bus.drain(ms(10_000));
    assert_eq!(report.inboxed + report.merged, times.len() as u64);
    let dues = std::iter::from_fn(|| bus.take_mail(inbox)).map(|mail| mail.due);
    dues.map(|due| *times.iter().find(|&&time| due == ns(time).into()).unwrap()).collect()
}

#[test]
fn duplicates_are_dropped_only_by_choice() {
    let times = [2_000_000_000, 2_050_000_000, 2_300_000_000];
    assert_eq!(kept(&times, Letter::unique), [times[0], times[2]]);
    assert_eq!(kept(&times, |letter| letter), times);
}

#[test]
fn the_duplicate_window_includes_both_its_ends() {
    let times = [500_000_000, 400_000_000, 600_000_000, 399_999_999, 600_000_001];
    assert_eq!(kept(&times, Letter::unique), [times[3], times[0], times[4]]);
    assert_eq!(kept(&[5, 3, 7, 2, 8], |letter| letter.unique_within(ns(2))), [2, 5, 8]);
    assert_eq!(
        kept(&[5, 0, 9_000_000_000], |letter| letter.unique_within(std::time::Duration::MAX)),
        [5]
    );
}

#[test]
fn a_duplicate_has_the_same_sender_address_message_and_clock() {
    let (mut bus, id) = with_probe(builder());
    let clock = bus.add_clock();
    bus.send_after(ns(5), id, 1);
    bus.post(Letter::new(id, 2).after(ns(5)).unique());
    bus.post(Letter::new(NEWS, 1).after(ns(5)).unique());
    bus.post(Letter::new(id, 1).after(ns(5)).from(id).unique());
    bus.post(Letter::new(id, 1).after(clock.units(5)).unique());
    bus.post(Letter::new(id, 1).after(clock.units(6)).unique());
    assert_eq!(bus.pending_timers(), 6);

    bus.post(Letter::new(id, 1).after(ns(6)).unique());
    bus.post(Letter::new(id, 1).after(clock.units(6)).unique());
    assert_eq!(bus.pending_timers(), 6);
}

#[test]
fn a_cancelled_timer_and_an_immediate_letter_have_no_duplicates() {
    let (mut bus, id) = with_probe(builder());
    let timer = bus.post(Letter::new(id, 1).after(ms(1)).unique()).unwrap();
    bus.cancel(timer);
    bus.post(Letter::new(id, 1).after(ms(1)).unique());
    bus.post(Letter::new(id, 1).unique());
    bus.post(Letter::new(id, 1).unique());
    assert_eq!(bus.drain(ms(1)).delivered, 3);
}

#[test]
fn a_repeat_is_a_duplicate_by_its_next_due_time() {
    let (mut bus, id) = with_probe(builder());
    bus.post(Letter::new(id, 1).every(ms(1000)).unique());
    bus.drain(ms(1000));
    bus.post(Letter::new(id, 1).at(ms(2000)).unique());
    assert_eq!(bus.pending_timers(), 1);
    bus.post(Letter::new(id, 1).at(ms(1000)).unique());
    assert_eq!(bus.pending_timers(), 2);
}

/// Posts letters of every form, and compares each verdict with a search of all the timers.
fn post_unique_letters(bus: &mut Bus<u32>, rng: &mut fastrand::Rng) {
    let clocks = [None, Some(Bus::<u32>::new().add_clock())];
    let count = |time: Time| time.as_units().or(time.as_duration().map(|t| t.as_millis() as u64));
    for _ in 0..300 {
        let clock = clocks[rng.usize(..2)];
        let time = |count: u64| clock.map_or(ms(count).into(), |clock| clock.units(count));
        let now = clock.map_or(bus.now().as_millis() as u64, |clock| bus.now_on(clock).unwrap());
        let (to, message, due) = (Topic::new(rng.u64(..2)), rng.u32(..4), now + rng.u64(..3000));
        let mut letter = Letter::new(to, message).at(time(due));
        if rng.u8(..30) == 0 {
            letter = letter.every(time(1500));
        }
        let (usual, width) =
            (if clock.is_some() { 0 } else { 100 }, rng.u64(..1000) >> rng.u8(..8));
        let (letter, window) = match rng.u8(..6) {
            0 => (letter, None),
            1 => (letter.unique(), Some(usual)),
            2 => (letter.unique_hashed(), Some(usual)),
            3 => (letter.unique_within(time(width)), Some(width)),
            4 => (letter.unique_within(time(width)).unique_hashed(), Some(width)),
            _ => (letter.unique_hashed().unique_within(time(width)), Some(width)),
        };
        let timers = bus.timers();
        let is_duplicate = timers.iter().any(|timer| {
            (timer.to, *timer.message) == (to.into(), message)
                && timer.due.as_units().is_some() == clock.is_some()
                && Some(count(timer.due).unwrap().abs_diff(due)) <= window
        });
        let (before, victim) = (timers.len(), rng.choice(&timers).map(|timer| timer.id));
        bus.post(letter);
        assert_eq!(bus.pending_timers(), before + usize::from(!is_duplicate));
        match rng.u8(..10) {
            0 => _ = victim.map(|id| bus.cancel(id)),
            1 => {
                _ = (bus.advance(clocks[1].unwrap(), rng.u64(..200)), bus.drain(ms(rng.u64(..200))))
            }
            _ => {}
        }
    }
}

#[test]
fn every_form_of_unique_finds_the_same_duplicates_through_restores_and_replays() {
    for mut rng in (0..8).map(fastrand::Rng::with_seed) {
        let mut bus = Bus::new();
        bus.add_clock();
        post_unique_letters(&mut bus, &mut rng);
        let snapshot = bus.snapshot();
        bus.start_recording();
        post_unique_letters(&mut bus, &mut rng);
        bus.drain(ZERO);
        let recording = bus.stop_recording().unwrap();
        let mut replay = Replay::new(&recording, Bus::new());
        while replay.step().is_some() {}
        assert_eq!(replay.bus().checksum(), bus.checksum());
        bus.restore(&snapshot);
        post_unique_letters(&mut bus, &mut rng);
        #[cfg(feature = "serde")]
        {
            let file = postcard::to_allocvec(&bus.snapshot()).unwrap();
            bus.restore(&postcard::from_bytes(&file).unwrap());
            post_unique_letters(&mut bus, &mut rng);
        }
    }
}

thread_local! {
    static LOOKS: Cell<u32> = const { Cell::new(0) };
}

/// Counts its comparisons and hashes. Hashing 0 panics.
struct Watched(u32);

impl PartialEq for Watched {
    fn eq(&self, other: &Self) -> bool {
        LOOKS.set(LOOKS.get() + 1);
        self.0 == other.0
    }
}

impl Hash for Watched {
    fn hash<H: Hasher>(&self, state: &mut H) {
        LOOKS.set(LOOKS.get() + 1);
        if self.0 == 0 {
            boom(0);
        }
        self.0.hash(state);
    }
}

#[test]
fn a_hashed_letter_looks_at_few_of_the_different_messages_in_its_window() {
    let mut bus: Bus<Watched> = Bus::new();
    LOOKS.set(0);
    for n in 1..=3000 {
        bus.post(Letter::new(NEWS, Watched(n)).after(ms(1000)).unique_hashed());
    }
    assert_eq!(bus.pending_timers(), 3000);
    assert!(LOOKS.get() < 8 * 3000, "{}", LOOKS.get());
}

#[test]
fn a_message_whose_hash_panics_is_still_found_to_be_a_duplicate() {
    let mut bus: Bus<Watched> = Bus::builder().catch_panics(true).build();
    for n in [0, 1, 0, 1] {
        bus.post(Letter::new(NEWS, Watched(n)).after(ms(1000)).unique_hashed());
    }
    let report = bus.drain(ZERO);
    assert_eq!((report.merged, report.panicked), (2, 3));
}
