//! Mail that waits for its frame to be confirmed.

use super::*;

#[test]
fn a_sound_comes_once_from_a_frame_simulated_three_times_and_never_from_a_mispredicted_one() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    let start = bus.snapshot();
    for sounds in [&[1, 2][..], &[1], &[1]] {
        bus.restore(&start);
        sounds.iter().for_each(|&sound| bus.send(SOUNDS, sound));
        bus.drain(STEP);
        ears.ids().into_iter().for_each(|id| bus.send(id, 3));
        bus.drain(STEP);
        assert_eq!(ears.take(&mut bus), []);
    }
    bus.confirm(1);
    assert_eq!((bus.inboxes_with_mail(), bus.mail(ears.inbox).len()), (vec![ears.inbox], 1));
    assert_eq!(ears.take(&mut bus), [(1, 1)]);
    bus.confirm(u64::MAX);
    assert_eq!((ears.take(&mut bus), bus.confirmed_frame()), (vec![(2, 3)], 2));
}

#[test]
fn a_look_at_an_old_snapshot_loses_nothing() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    let old = bus.snapshot();
    bus.send(SOUNDS, 1);
    bus.drain(STEP);
    let present = bus.snapshot();
    bus.restore(&old);
    bus.confirm(1);
    assert_eq!(ears.take(&mut bus), []);
    bus.restore(&present);
    run_to(&mut bus, 2);
    bus.confirm(2);
    assert_eq!(ears.take(&mut bus), [(1, 1)]);
}

#[test]
fn mail_sent_at_once_is_undone_only_if_it_came_after_the_snapshot() {
    let mut bus = Bus::<u32>::new();
    let mut ears = Ears::add(&mut bus);
    ears.ids().into_iter().for_each(|id| _ = bus.send_now(id, 1));
    let saved = bus.snapshot();
    ears.ids().into_iter().for_each(|id| _ = bus.send_now(id, 2));
    bus.confirm(0);
    bus.restore(&saved);
    bus.drain(STEP);
    bus.confirm(1);
    assert_eq!(ears.take(&mut bus), [(0, 1)]);
}

#[test]
fn a_last_value_comes_once_through_rollbacks_and_again_in_a_new_game() {
    let mut bus = Bus::<u32>::new();
    bus.keep_last(SOUNDS, true);
    bus.send(SOUNDS, 7);
    bus.drain(STEP);
    let mut ears = Ears::add(&mut bus);
    let start = bus.snapshot();
    for _ in 0..3 {
        bus.restore(&start);
        bus.drain(STEP);
    }
    bus.confirm(2);
    let later = bus.snapshot();
    for _ in 0..3 {
        bus.restore(&later);
        bus.drain(STEP);
    }
    bus.confirm(3);
    assert_eq!(ears.take(&mut bus), [(2, 7)]);

    bus.restore(&start);
    bus.drain(STEP);
    bus.confirm(2);
    assert_eq!(ears.take(&mut bus), [(2, 7)]);
}

#[test]
fn mail_that_waits_is_bounded_counted_and_confirmed_by_age() {
    let mut bus = Bus::<u32>::builder().max_mail(3).max_rollback(10).build();
    let mut ears = Ears::add(&mut bus);
    for sound in 1..=5 {
        bus.send(SOUNDS, sound);
        bus.drain(STEP);
    }
    assert_eq!(ears.ids().map(|id| bus.missed_mail(id)), [2; 3]);
    assert_eq!(ears.receiver.missed(), 2);
    run_to(&mut bus, 12);
    assert_eq!(ears.take(&mut bus), [(1, 1), (2, 2)]);
}

#[test]
fn confirmed_mail_can_be_dropped_without_a_change_of_state() {
    let mut bus = Bus::<u32>::new();
    let inbox = bus.add_inbox();
    bus.only_confirmed(inbox.id());
    (0..4).for_each(|sound| bus.send(inbox, sound));
    bus.drain(STEP);
    let checksum = bus.checksum();
    bus.confirm(1);
    assert_eq!(bus.drop_mail(inbox, |mail| mail.message % 2 == 0), 2);
    assert_eq!((taken(&mut bus, inbox), bus.checksum()), (vec![(1, 1), (1, 3)], checksum));
}

#[test]
fn the_setting_does_not_pass_to_an_inbox_that_gets_a_rolled_back_id() {
    let mut bus = Bus::<u32>::new();
    assert!(!bus.only_confirmed(AUDIO) && !bus.only_confirmed(ListenerId::fixed(0)));
    let start = bus.snapshot();
    let first = bus.add_inbox();
    bus.only_confirmed(first.id());
    bus.drain(STEP);

    bus.restore(&start);
    let second = bus.add_inbox();
    bus.send(second, 1);
    bus.drain(STEP);
    assert_eq!((second, taken(&mut bus, second)), (first, vec![(1, 1)]));
}

#[test]
fn the_setting_outlasts_a_removal_that_is_rolled_back() {
    let mut bus = Bus::<u32>::new();
    let inbox = bus.add_inbox();
    bus.only_confirmed(inbox.id());
    let start = bus.snapshot();
    bus.remove_inbox(inbox);
    bus.drain(STEP);

    bus.restore(&start);
    bus.send(inbox, 1);
    bus.drain(STEP);
    assert_eq!(taken(&mut bus, inbox), []);
    bus.confirm(1);
    assert_eq!(taken(&mut bus, inbox), [(1, 1)]);
}

#[test]
fn a_listener_that_panics_on_confirmation_costs_only_that_message() {
    let mut bus = Bus::<u32>::new();
    let (sender, heard) = std::sync::mpsc::channel();
    let listener = move |mail: tickbus::Mail<&u32>| match *mail.message {
        1 => panic!("no such sound"),
        sound => sender.send(sound).unwrap(),
    };
    assert!(bus.add_local(AUDIO, listener).is_ok());
    bus.only_confirmed(AUDIO);
    (0..3).for_each(|sound| bus.send(AUDIO, sound));
    bus.drain(STEP);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| bus.confirm(1))).is_err());
    assert_eq!(Vec::from_iter(heard.try_iter()), [0, 2]);
    assert_eq!(bus.drain(STEP).panicked, 0);
}
