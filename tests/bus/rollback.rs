//! Snapshots and replays.

use tickbus::{DeadReason, DynBus, Inbox, Letter, ListenerId, Replay};

use crate::probe::*;

const ECHO: ListenerId = ListenerId::fixed(0);
const INBOX: Inbox = Inbox::fixed(1);

/// A bus with some of everything that a snapshot holds.
fn busy_bus() -> TestBus {
    let mut bus = builder().budget(3).build();
    let echo = Probe::with(|n, cx| _ = cx.send_after(ms(2), INBOX, n));
    bus.add_fixed(ECHO, echo).unwrap();
    bus.add_fixed_inbox(INBOX).unwrap();
    bus.subscribe(ECHO, NEWS);
    let clock = bus.add_clock();
    bus.post(Letter::new(NEWS, 1).every(ms(3)).keep_first(BUFF));
    bus.post(Letter::new(ECHO, 2).after(clock.units(1)));
    bus.send(INBOX, 3);
    bus.send(NOBODY, 4);
    (5..9).for_each(|n| bus.send(ECHO, n));
    bus.advance(clock, 1);
    bus.drain(ms(1));
    bus
}

/// Goes on for some frames, and describes all that happened.
fn future(bus: &mut TestBus) -> String {
    let before = (bus.now(), bus.frame(), bus.last_report(), bus.key_due(NEWS, BUFF));
    let ids =
        (bus.add(Probe::new()), bus.add_inbox(), bus.add_clock(), bus.send_after(ms(1), ECHO, 9));
    let reports = [(); 12].map(|()| bus.drain(ms(1)));
    let timers: Vec<_> = bus.timers().iter().map(|timer| timer.id).collect();
    let after = (mail(bus, INBOX), dead(bus), seen(bus, ECHO), timers, bus.checksum());
    format!("{before:?} {ids:?} {reports:?} {after:?}")
}

#[test]
fn after_a_restore_the_same_calls_give_the_same_ids_and_results() {
    let mut bus = busy_bus();
    let snapshot = bus.snapshot();
    let first = future(&mut bus);
    for _ in 0..2 {
        bus.restore(&snapshot);
        assert_eq!(future(&mut bus), first);
    }
    let mut other = builder().budget(3).build();
    other.restore(&snapshot);
    assert_eq!(future(&mut other), first);
}

#[test]
fn snapshot_into_leaves_nothing_of_the_old_contents() {
    let mut snapshot = busy_bus().snapshot();
    let (small, id) = with_probe(builder());
    small.snapshot_into(&mut snapshot);
    let mut bus = busy_bus();
    bus.restore(&snapshot);
    assert_eq!((bus.checksum(), snapshot.checksum()), (small.checksum(), small.checksum()));
    assert!(bus.contains(id) && !bus.contains(ECHO) && !bus.contains(INBOX.id()));
    assert_eq!(dead(&mut bus), []);
}

#[test]
fn what_is_in_a_lane_is_neither_saved_nor_lost() {
    let (mut bus, id) = with_probe(builder());
    let mut producer = bus.producer();
    producer.send(id, 1).unwrap();
    let snapshot = bus.snapshot();
    bus.drain(ZERO);
    producer.send(id, 2).unwrap();
    let timer = producer.send_after(ZERO, id, 3).unwrap();
    bus.cancel(timer);
    bus.restore(&snapshot);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [2]);
}

#[test]
fn a_producers_ids_never_collide_with_those_of_a_foreign_snapshot() {
    let (mut origin, id) = with_probe(builder());
    let saved = origin.producer().send_after(ms(1), id, 1).unwrap();
    origin.drain(ZERO);

    let mut bus = TestBus::new();
    let mut producer = bus.producer();
    producer.send_after(ms(1), id, 2).unwrap();
    bus.restore(&origin.snapshot());
    let later = [
        producer.send_after(ms(1), id, 3).unwrap(),
        bus.producer().send_after(ms(1), id, 4).unwrap(),
    ];
    producer.send_after(ms(1), id, 5).unwrap();
    assert!(!later.contains(&saved));
    assert_eq!([saved, later[0], later[1]].map(|timer| bus.cancel(timer)), [true; 3]);
    bus.drain(ms(1));
    assert_eq!(seen(&bus, id), [2, 5]);
}

#[test]
fn a_restore_rewinds_the_count_of_panics_since_the_last_drain() {
    let mut bus = builder().catch_panics(true).build();
    let id = bus.add(Probe::with(|n, _| boom(n)));
    bus.subscribe(id, NEWS);
    bus.send_now(id, 1);
    let snapshot = bus.snapshot();
    bus.offer(NEWS, 2);
    for _ in 0..2 {
        bus.restore(&snapshot);
        assert_eq!(bus.drain(ZERO).panicked, 1);
    }
}

#[test]
fn a_restore_keeps_the_limits_of_the_bus() {
    let mut bus = builder().max_timers(0).build();
    bus.restore(&TestBus::new().snapshot());
    bus.send_after(ms(1), NOBODY, 1);
    assert_eq!(dead(&mut bus), [(1, DeadReason::TooManyTimers)]);
}

#[test]
fn boxed_listeners_are_saved_and_put_back_by_the_game() {
    let mut bus = DynBus::<u32>::new();
    let id = bus.add_boxed(Probe::declining());
    bus.subscribe(id, NEWS);
    bus.send_after(ms(1), NEWS, 1);
    let snapshot = bus.snapshot_with(|id, _| id);
    bus.remove(id);
    bus.drain(ms(1));

    bus.restore_with(&snapshot, |id, &saved| {
        assert_eq!(id, saved);
        Box::new(Probe::new())
    });
    assert_eq!(bus.drain(ms(1)).unhandled, 0);
    assert_eq!(bus.get_as::<Probe>(id).unwrap().seen, [1]);
}

#[test]
fn a_window_on_the_wrong_clock_is_refused_while_recording_and_in_the_replay() {
    let (mut bus, id) = with_probe(builder());
    let clock = bus.add_clock();
    bus.start_recording();
    bus.post(Letter::new(id, 1).after(ms(1)).unique_within(clock.units(1)));
    let recording = bus.stop_recording().unwrap();
    let mut replay = Replay::new(&recording, TestBus::new());
    assert_eq!(replay.step(), None);
    for mut bus in [bus, replay.into_bus()] {
        assert_eq!(dead(&mut bus), [(1, DeadReason::MixedClocks)]);
    }
}

#[test]
fn a_replay_repeats_a_run_state_for_state() {
    let mut bus = busy_bus();
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    assert!(bus.stop_recording().is_none());
    bus.start_recording();
    let mut frames = Vec::new();
    for n in 0..10 {
        let id = bus.add(Probe::new());
        bus.subscribe(id, NEWS);
        let timer = producer.send_after(ms(1), id, n).unwrap();
        shared.send(NEWS, n).unwrap();
        if n % 3 == 0 {
            bus.cancel(timer);
            bus.send_now(ECHO, n);
            bus.take_mail(INBOX);
        }
        frames.push((bus.drain(ms(n.into())), bus.checksum()));
    }
    let recording = bus.stop_recording().unwrap();
    assert!(bus.stop_recording().is_none());

    let mut replay = Replay::new(&recording, builder().budget(3).build());
    let replayed = std::iter::from_fn(|| Some((replay.step()?, replay.bus().checksum())));
    assert_eq!(replayed.collect::<Vec<_>>(), frames);
    assert_eq!(future(&mut replay.into_bus()), future(&mut bus));
}
