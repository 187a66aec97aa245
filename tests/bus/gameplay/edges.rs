//! Where two features meet.

use std::time::Duration;

use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter, ListenerId, Time};

use crate::probe::{BUFF, NEWS, Probe, ZERO, builder, in_both_modes, mail, ms, seen};

#[test]
fn pausing_an_overdue_repeat_does_not_shift_it() {
    let mut bus = builder().build();
    let (inbox, turns) = (bus.add_inbox(), bus.add_clock());
    let repeat = bus.post(Letter::new(inbox, 1).every(turns.units(10))).unwrap();
    bus.advance(turns, 13);
    bus.retime(repeat, Change::PAUSE);
    bus.retime(repeat, Change::RESUME);
    assert_eq!(bus.drain(ZERO).inboxed, 1);
    assert_eq!(bus.next_due_on(turns), Some(20));
}

#[test]
fn a_time_in_the_past_is_the_due_time_at_any_speed_of_the_owner() {
    for speed in [0.5, 2.0] {
        let mut bus = builder().build();
        let inbox = bus.add_inbox();
        bus.drain(ms(100));
        bus.retime(Select::owned_by(inbox), Change::speed(speed));
        bus.post(Letter::new(inbox, 1).at(ms(80)).owned_by(inbox));
        assert_eq!(bus.timers()[0].due, Time::from(ms(80)));
    }
}

#[test]
fn unique_letters_of_a_slowed_owner_are_duplicates() {
    let mut bus = builder().build();
    let inbox = bus.add_inbox();
    bus.retime(Select::owned_by(inbox), Change::speed(0.5));
    for delay in [1000, 1000, 2000] {
        bus.post(Letter::new(inbox, 1).after(ms(delay)).owned_by(inbox).unique());
    }
    let dues = bus.timers().into_iter().map(|timer| timer.due);
    assert!(dues.eq([ms(2000), ms(4000)].map(Time::from)));
}

#[test]
fn urgent_letters_merge_while_they_wait() {
    let mut bus = builder().budget(1).merge_waiting(true).build();
    let inbox = bus.add_inbox();
    for position in 1..=100 {
        bus.post(Letter::new(inbox, position).keep_latest(BUFF).urgent());
    }
    assert_eq!(bus.drain(ZERO).held_over, 0);
    assert_eq!(mail(&mut bus, inbox), [100]);
}

#[test]
fn a_budget_bounds_the_exact_steps_of_an_urgent_repeat() {
    let mut bus = builder().exact_timing(true).budget(2).max_catch_up(3).build();
    let inbox = bus.add_inbox();
    bus.post(Letter::new(inbox, 1).every(ms(1)).urgent());
    let report = bus.drain(ms(1000));
    assert_eq!((report.inboxed, report.held_over, report.skipped), (2, 4, 994));
}

#[test]
fn a_cancel_is_counted_between_a_held_over_occurrence_and_the_last() {
    in_both_modes(|builder| {
        let mut bus = builder.budget(1).build();
        let id = bus.add(Probe::on(1, |cx| cx.cancel_key(cx.me(), BUFF)));
        bus.post(Letter::new(id, 1).every(ms(1)).times(2).keep_latest(BUFF));
        bus.send(id, 0);
        bus.drain(ms(1));
        bus.set_budget(None);
        assert_eq!(bus.drain(ms(1)).cancelled, 1);
        assert_eq!(seen(&bus, id), [0, 1]);
    });
}

#[test]
fn an_urgent_letter_merges_with_the_right_one_after_others_are_dropped() {
    let mut bus = builder().budget(1).merge_waiting(true).build();
    let inbox = bus.add_inbox();
    let letter = |key, n| Letter::new(inbox, n).keep_latest(Key::new(key)).urgent();
    (0..4).for_each(|key| _ = bus.post(letter(key, key as u32)));
    bus.drain(ZERO);
    bus.drop_queued(|_, &n| n == 1);
    bus.post(letter(2, 20));
    bus.drain(ZERO);
    bus.drain(ZERO);
    assert_eq!(mail(&mut bus, inbox), [0, 20, 3]);
}

#[test]
fn the_pause_of_an_owner_with_no_timers_ends_with_it() {
    let mut bus = builder().build();
    let orc = ListenerId::fixed(1);
    bus.add_fixed(orc, Probe::new()).unwrap();
    bus.retime(Select::owned_by(orc), Change::PAUSE);
    bus.remove(orc);
    bus.add_fixed(orc, Probe::new()).unwrap();
    bus.post(Letter::new(orc, 1).after(ms(1)).owned_by(orc));
    assert_eq!(bus.drain(ms(1)).delivered, 1);
}

#[test]
fn an_owner_stays_paused_when_the_memory_of_a_burst_goes_back() {
    let mut bus = builder().build();
    let inbox = bus.add_inbox();
    bus.retime(Select::owned_by(inbox), Change::PAUSE);
    (0..1000).for_each(|n| _ = bus.send_after(ms(1), inbox, n));
    (0..300).for_each(|_| _ = bus.drain(ms(20)));
    bus.post(Letter::new(inbox, 1).after(ms(1)).owned_by(inbox));
    assert_eq!(bus.drain(ms(20)).inboxed, 0);
}

#[test]
fn a_last_value_and_urgent_mail_come_before_the_blocks_of_a_batch() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::new());
        bus.keep_last(NEWS, true);
        bus.send(NEWS, 0);
        bus.drain(ZERO);

        bus.subscribe(id, NEWS);
        bus.send(id, 2);
        bus.post(Letter::new(id, 1).urgent());
        let mut producer = bus.producer();
        let mut batch = producer.batch();
        (3..3000).for_each(|n| batch.send(id, n).unwrap());
        drop(batch);
        bus.drain(ZERO);
        assert!(seen(&bus, id).iter().copied().eq(0..3000));
    });
}

#[test]
fn a_held_over_repeat_that_is_moved_to_now_has_nothing_left_at_the_end_of_time_too() {
    for end in [ms(10), Duration::MAX] {
        let mut bus = builder().budget(1).build();
        let inbox = bus.add_inbox();
        let id = bus.post(Letter::new(inbox, 1).every(end / 4)).unwrap();
        bus.retime(id, Change::after(ZERO));
        bus.send(inbox, 0);
        assert!(bus.drain(end).held_over > 0);
        bus.retime(id, Change::after(ZERO));
        assert_eq!(bus.timers()[0].left, Time::Bus(ZERO), "{end:?}");
    }
}
