//! Listing timers, and fast-forwarding through them.

use std::time::Duration;

use tickbus::{Address, Letter};

use crate::probe::*;

#[test]
fn next_due_is_the_earliest_live_timer() {
    let (mut bus, id) = with_probe(builder());
    assert_eq!(bus.next_due(), None);
    bus.drain(ms(1));
    let timers =
        [3, 5000, 9_000_000].map(|delay| (bus.send_after(ms(delay), id, 0), ms(delay + 1)));
    for (timer, due) in timers {
        assert_eq!(bus.next_due(), Some(due));
        bus.cancel(timer);
    }
    assert_eq!(bus.next_due(), None);
}

#[test]
fn timers_are_listed_by_clock_due_time_and_intake() {
    let (mut bus, id) = with_probe(builder());
    let clock = bus.add_clock();
    let repeat = bus.post(Letter::new(NEWS, 4).every(clock.units(3)).from(id).keep_first(BUFF));
    for (delay, n) in [(9, 2), (9, 3), (1, 1)] {
        bus.send_after(ms(delay), id, n);
    }
    let timers = bus.timers();
    assert_eq!(Vec::from_iter(timers.iter().map(|timer| *timer.message)), [1, 2, 3, 4]);
    let (first, last) = (&timers[0], &timers[3]);
    assert_eq!((first.due, first.to, first.from), (ms(1).into(), id.into(), None));
    assert_eq!((first.period, first.key), (None, None));
    assert_eq!((Some(last.id), last.to, last.from), (repeat, Address::Topic(NEWS), Some(id)));
    assert_eq!(
        (last.due, last.period, last.key),
        (clock.units(3), Some(clock.units(3)), Some(BUFF))
    );
}

#[test]
fn cancel_where_asks_in_listing_order_and_cancels_the_matches() {
    let (mut bus, id) = with_probe(builder());
    for n in [3, 1, 4, 2] {
        bus.send_after(ms(n.into()), id, n);
    }
    let mut asked = Vec::new();
    let cancelled = bus.cancel_where(|timer| {
        asked.push(*timer.message);
        timer.message % 2 == 0
    });
    assert_eq!((asked, cancelled), (vec![1, 2, 3, 4], 2));
    assert_eq!(bus.drain(ms(9)).cancelled, 2);
    assert_eq!(seen(&bus, id), [1, 3]);
}

#[test]
fn run_for_lets_an_answer_cancel_a_later_timeout() {
    let (mut bus, asker) = with_probe(builder());
    let timeout = bus.send_after(ms(2000), asker, 408);
    let server = bus.add(Probe::with(move |n, cx| {
        cx.send(asker, n);
        cx.cancel(timeout);
    }));
    bus.send_after(ms(1500), server, 200);
    let report = bus.run_for(ms(3000));
    assert_eq!(seen(&bus, asker), [200]);
    assert_eq!((report.delivered, report.cancelled, bus.now()), (2, 1, ms(3000)));
}

#[test]
fn run_for_gives_the_result_of_small_steps() {
    let run = |advance: fn(&mut TestBus)| {
        let mut bus = builder().max_catch_up(1).build();
        let id = bus.add(Probe::on(7, |cx| _ = cx.send_after(ms(7), cx.me(), 7)));
        bus.send_after(ms(2), id, 7);
        bus.send_every(ms(5), id, 5);
        advance(&mut bus);
        seen(&bus, id).to_vec()
    };
    let stepped = run(|bus| (0..100).for_each(|_| _ = bus.drain(ms(1))));
    assert_eq!(stepped.len(), 35);
    assert_eq!(run(|bus| _ = bus.run_for(ms(100))), stepped);
}

#[test]
fn run_for_ends_although_a_handler_keeps_setting_zero_delays() {
    let mut bus = builder().max_rounds(3).build();
    let id = bus.add(Probe::with(|n, cx| _ = cx.send_after(ZERO, cx.me(), n)));
    bus.send(id, 0);
    assert_eq!(bus.run_for(ms(1)).delivered, 8);
    assert_eq!(bus.now(), ms(1));
}

#[test]
fn run_for_stops_at_the_end_of_time() {
    let (mut bus, id) = with_probe(builder());
    bus.drain(ms(1));
    bus.send_every(ns(1 << 62), id, 0);
    assert_eq!(bus.run_for(Duration::MAX).delivered, 3);
    assert_eq!(bus.now(), ns(u64::MAX - 1));
}

#[test]
fn run_for_keeps_every_removal_and_resumes_a_panic_at_the_end() {
    let mut bus = TestBus::new();
    for n in 1..4 {
        let id = bus.add(Probe::with(|n, cx| {
            cx.remove(cx.me());
            boom(n);
        }));
        bus.send_after(ms(n.into()), id, n);
    }
    assert_eq!(payload_of::<u32, _>(|| bus.run_for(ms(9))), 1);
    assert_eq!((bus.now(), bus.take_removed().len()), (ms(9), 3));
}
