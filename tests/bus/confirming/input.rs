//! Producers that are redelivered.

use super::*;

/// A bus at frame 8, its snapshot, and a redelivering producer.
fn at_frame_8() -> (Bus<u32>, Inbox, Snapshot<u32>, Producer<u32>) {
    let mut bus = Bus::new();
    let (inbox, loader) = (bus.add_inbox(), bus.producer().redelivering());
    run_to(&mut bus, 8);
    let saved = bus.snapshot();
    (bus, inbox, saved, loader)
}

#[test]
fn a_reply_is_delivered_again_in_its_frame_and_only_if_its_producer_asked() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 9);
    loader.send(inbox, 1).unwrap();
    bus.producer().send(inbox, 2).unwrap();
    drop(loader);
    run_to(&mut bus, 12);
    assert_eq!(taken(&mut bus, inbox), [(10, 1), (10, 2)]);

    for simulate in [rerun_to, run_to, rerun_to] {
        bus.restore(&saved);
        simulate(&mut bus, 12);
        assert_eq!(taken(&mut bus, inbox), [(10, 1)]);
    }
}

#[test]
fn batches_timers_and_their_changes_are_redelivered_to_the_same_state() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    let mut batch = loader.batch();
    (0..5000).for_each(|n| batch.send(inbox, n).unwrap());
    drop(batch);
    let timers = [1, 2, 3].map(|n| loader.send_after(5 * STEP, inbox, n).unwrap());
    loader.post(Letter::new(inbox, 4).after(5 * STEP).keep_first(Key::new(4))).unwrap();
    run_to(&mut bus, 10);
    loader.cancel(timers[0]).unwrap();
    loader.retime(timers[1], Change::extend(STEP)).unwrap();
    loader.cancel_key(inbox, Key::new(4)).unwrap();
    run_to(&mut bus, 12);
    let first = bus.checksum();

    bus.restore(&saved);
    rerun_to(&mut bus, 12);
    assert_eq!(bus.checksum(), first);
    run_to(&mut bus, 20);
    assert_eq!(taken(&mut bus, inbox)[5000..], [(13, 3), (14, 2)]);
}

#[test]
fn a_cancel_wins_over_a_timer_that_is_yet_to_be_redelivered() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 9);
    let timer = loader.send_after(STEP, inbox, 1).unwrap();
    run_to(&mut bus, 12);
    assert!(!bus.cancel(timer));

    bus.restore(&saved);
    assert!(bus.cancel(timer));
    rerun_to(&mut bus, 9);
    assert_eq!(bus.drain_local(STEP).cancelled, 1);
    rerun_to(&mut bus, 20);
    assert_eq!(taken(&mut bus, inbox), []);
}

#[test]
fn what_take_in_brought_is_redelivered_unless_the_snapshot_holds_it() {
    let (mut bus, inbox, before, mut loader) = at_frame_8();
    loader.send(inbox, 1).unwrap();
    bus.take_in();
    let between = bus.snapshot();
    bus.send(inbox, 2);
    loader.send(inbox, 3).unwrap();
    bus.drain(STEP);

    for saved in [&before, &between, &before] {
        bus.restore(saved);
        bus.take_in();
        bus.send(inbox, 2);
        bus.drain_local(STEP);
        assert_eq!(taken(&mut bus, inbox), [(9, 1), (9, 2), (9, 3)]);
    }
}

#[test]
fn a_timer_that_arrived_under_a_new_id_gets_that_id_again() {
    let (mut bus, inbox, _, mut loader) = at_frame_8();
    let (_, _, foreign, _) = at_frame_8();
    loader.send_after(5 * STEP, inbox, 1).unwrap();
    bus.restore(&foreign);
    let saved = bus.snapshot();
    bus.drain(STEP);
    let first = bus.checksum();

    bus.restore(&saved);
    bus.drain_local(STEP);
    assert_eq!((bus.checksum(), bus.pending_timers()), (first, 1));
}

#[test]
fn a_restore_to_before_the_confirmed_frame_redelivers_nothing() {
    let (mut bus, inbox, saved, mut loader) = at_frame_8();
    run_to(&mut bus, 10);
    loader.send(inbox, 1).unwrap();
    run_to(&mut bus, 12);
    bus.confirm(9);

    bus.restore(&saved);
    assert_eq!(bus.confirmed_frame(), 8);
    run_to(&mut bus, 12);
    assert_eq!(taken(&mut bus, inbox), []);
}

#[test]
fn a_replay_needs_no_producer_and_repeats_nothing_twice() {
    let (mut bus, inbox, _, mut loader) = at_frame_8();
    let audio = bus.add_inbox();
    bus.only_confirmed(audio.id());
    bus.start_recording();
    let saved = bus.snapshot();
    loader.send(inbox, 1).unwrap();
    loader.send(audio, 2).unwrap();
    run_to(&mut bus, 10);
    bus.restore(&saved);
    rerun_to(&mut bus, 10);
    let (recording, checksum) = (bus.stop_recording().unwrap(), bus.checksum());

    for bus in [Bus::new(), bus] {
        let mut replay = Replay::new(&recording, bus);
        while replay.step().is_some() {}
        assert_eq!(replay.bus().checksum(), checksum);
    }
}

#[test]
fn copies_are_dropped_once_their_frame_is_confirmed_or_old() {
    let mut bus = Bus::<Arc<()>>::builder().max_rollback(10).max_dead_letters(0).build();
    let (mut loader, message) = (bus.producer().redelivering(), Arc::new(()));
    for _ in 0..1000 {
        loader.send(SOUNDS, Arc::clone(&message)).unwrap();
        bus.drain(STEP);
    }
    assert_eq!(Arc::strong_count(&message) - 1, 10);
    bus.confirm(997);
    assert_eq!(Arc::strong_count(&message) - 1, 3);
    drop(bus);
    assert_eq!(Arc::strong_count(&message), 1);
}
