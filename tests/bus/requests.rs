//! What a handler's requests do at once, and what waits for the end of the round.

use tickbus::{DeadReason, Letter};

use crate::probe::*;

#[test]
fn removing_oneself_mutes_the_rest_of_the_round() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| cx.remove(cx.me())));
        bus.subscribe(id, NEWS);
        bus.send(id, 1);
        bus.send(id, 2);
        bus.send(NEWS, 3);
        assert_eq!(bus.drain(ZERO).delivered, 1);
        assert_eq!(dead(&mut bus), [(2, DeadReason::NoListener), (3, DeadReason::NoSubscribers)]);
        assert!(!bus.contains(id));
    });
}

#[test]
fn removing_another_waits_for_the_end_of_the_round() {
    in_both_modes(|builder| {
        let (mut bus, victim) = with_probe(builder);
        let killer = bus.add(Probe::with(move |_, cx| {
            cx.send(victim, 3);
            cx.remove(victim);
        }));
        bus.send(killer, 1);
        bus.send(victim, 2);
        bus.drain(ZERO);
        let [(id, probe)] = &bus.take_removed()[..] else { panic!("one removed listener") };
        assert_eq!((*id, &probe.seen[..]), (victim, &[2][..]));
        assert_eq!(dead(&mut bus), [(3, DeadReason::NoListener)]);
    });
}

#[test]
fn unsubscribing_mutes_the_round_even_after_subscribing_again() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| {
            cx.unsubscribe(NEWS);
            cx.subscribe(NEWS);
            cx.send(NEWS, 4);
        }));
        bus.subscribe(id, NEWS);
        bus.send(NEWS, 1);
        bus.send(NEWS, 2);
        bus.send(id, 3);
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id), [1, 3, 4]);
    });
}

#[test]
fn subscribing_starts_with_the_next_round() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| {
            cx.send(NEWS, 3);
            cx.subscribe(NEWS);
        }));
        bus.send(id, 1);
        bus.send(NEWS, 2);
        bus.drain(ZERO);
        assert_eq!(seen(&bus, id), [1, 3]);
    });
}

#[test]
fn handling_one_timer_can_cancel_the_next_in_the_same_drain() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let me = tickbus::ListenerId::fixed(0);
        bus.send_after(ms(1), me, 1);
        let second = bus.send_after(ms(2), me, 2);
        bus.send_after(ms(3), me, 3);
        bus.add_fixed(me, Probe::on(1, move |cx| cx.cancel(second))).unwrap();
        assert_eq!(bus.drain(ms(5)).cancelled, 1);
        assert_eq!(seen(&bus, me), [1, 3]);
    });
}

#[test]
fn cancelling_anothers_timer_is_too_late_in_the_round_that_holds_it() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder);
        let timers = [bus.send_after(ms(1), id, 1), bus.send_after(ms(2), id, 2)];
        let other = bus
            .add(Probe::with(move |_, cx| timers.into_iter().for_each(|timer| cx.cancel(timer))));
        bus.send(other, 0);
        assert_eq!(bus.drain(ms(1)).cancelled, 1);
        bus.drain(ms(1));
        assert_eq!(seen(&bus, id), [1]);
    });
}

#[test]
fn a_repeat_that_cancels_itself_loses_its_catch_up_and_counts_once() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let me = tickbus::ListenerId::fixed(0);
        let repeat = bus.send_every(ms(1), me, 1);
        bus.add_fixed(me, Probe::with(move |_, cx| cx.cancel(repeat))).unwrap();
        let report = bus.drain(ms(5));
        assert_eq!((report.delivered, report.cancelled, bus.pending_timers()), (1, 1, 0));
    });
}

#[test]
fn a_handler_can_cancel_the_timer_that_it_has_just_set() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| {
            let timer = cx.send_after(ms(1), cx.me(), 2);
            cx.send_every(ms(1), cx.me(), 3);
            cx.cancel(timer);
        }));
        bus.send(id, 1);
        bus.drain(ZERO);
        bus.drain(ms(2));
        assert_eq!(seen(&bus, id), [1, 3, 3]);
    });
}

#[test]
fn cancelling_ones_own_key_mutes_its_timer() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| cx.cancel_key(cx.me(), BUFF)));
        bus.post(Letter::new(id, 2).after(ms(1)).keep_first(BUFF));
        bus.send(id, 1);
        bus.post(Letter::new(id, 3).keep_first(BUFF));
        assert_eq!(bus.drain(ms(1)).cancelled, 1);
        assert_eq!(seen(&bus, id), [1, 3]);
    });
}

#[test]
fn refreshing_ones_own_key_mutes_the_old_expiry() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let id = bus.add(Probe::on(1, |cx| {
            cx.post(Letter::new(cx.me(), 3).after(ms(5)).keep_latest(BUFF));
        }));
        bus.post(Letter::new(id, 2).after(ms(1)).keep_latest(BUFF));
        bus.send(id, 1);
        assert_eq!(bus.drain(ms(1)).merged, 1);
        bus.drain(ms(5));
        assert_eq!(seen(&bus, id), [1, 3]);
    });
}
