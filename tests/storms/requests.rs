//! Handlers that ask for more than `max_requests`.

use std::time::Duration;

use tickbus::DeadReason::{NoSender, TooManyRequests};
use tickbus::{Builder, Bus, Key, Letter, Topic, from_fn};

use crate::heap::Watch;
use crate::rig::*;

const REFUSED: u64 = STEPS - MAX_REQUESTS;

#[test]
fn timers_past_the_limit_are_refused_in_order() {
    for shape in SHAPES {
        let after = Storm::new(shape, |n, cx| _ = cx.send_after(HOUR, cx.me(), msg(n))).check();
        assert_eq!((after.report.refused, after.report.dead), (REFUSED, REFUSED));
        assert_eq!(after.bus.pending_timers() as u64, MAX_REQUESTS);
        assert_eq!(after.dead, shape.dead_after(MAX_REQUESTS, TooManyRequests));
    }
}

#[test]
fn keyed_letters_past_the_limit_are_refused_in_order() {
    for shape in SHAPES {
        let step: Step = |n, cx| _ = cx.post(Letter::new(NOBODY, msg(n)).keep_latest(Key::new(n)));
        let after = Storm::new(shape, step).check();
        assert_eq!((after.report.refused, after.report.held_over), (REFUSED, MAX_REQUESTS));
        assert_eq!(after.dead, shape.dead_after(MAX_REQUESTS, TooManyRequests));
    }
}

#[test]
fn replies_to_no_sender_count_as_requests() {
    for shape in SHAPES {
        let after = Storm::new(shape, |n, cx| cx.reply(msg(n))).check();
        assert_eq!((after.report.refused, after.report.dead), (REFUSED, STEPS));
        assert_eq!(after.dead, shape.dead_after(0, NoSender));
    }
}

#[test]
fn subscriptions_past_the_limit_are_refused_and_are_not_dead_letters() {
    for shape in SHAPES {
        let storm = Storm::new(shape, |n, cx| cx.subscribe(Topic::new(n)));
        let mut after = Storm { subscriptions: MAX_REQUESTS as usize, ..storm }.check();
        assert_eq!((after.report.refused, after.report.dead), (REFUSED, 0));

        let ids: Vec<_> = after.bus.iter().map(|(id, _)| id).collect();
        let was_made = [MAX_REQUESTS - 1, MAX_REQUESTS].map(|nth| {
            let number = shape.dead_after(nth, TooManyRequests)[0].0;
            after.bus.unsubscribe(ids[split(number).0 as usize], Topic::new(number))
        });
        assert_eq!(was_made, [true, false]);
    }
}

#[test]
fn spawns_past_the_limit_are_refused_and_are_not_dead_letters() {
    for shape in SHAPES {
        let storm = Storm::new(shape, |_, cx| _ = cx.spawn(Actor::IDLE));
        let after = Storm { build: |builder| builder.spawning(), ..storm }.check();
        assert_eq!((after.report.refused, after.report.dead), (REFUSED, 0));
        assert_eq!(after.bus.len() as u64, shape.listeners + MAX_REQUESTS);
    }
}

#[test]
fn removals_of_listeners_whose_spawn_was_refused_do_not_pile_up() {
    let step: Step = |_, cx| {
        let id = cx.spawn(Actor::IDLE);
        cx.remove(id);
    };
    for shape in SHAPES {
        // With an odd limit, the last spawn that fits has its removal past the limit.
        let build = |builder: Builder<_, _>| builder.spawning().max_requests(199);
        let mut after = Storm { build, ..Storm::new(shape, step) }.check();
        assert_eq!((after.report.refused, after.bus.take_removed().len()), (STEPS - 100, 100));
        assert_eq!(after.bus.len() as u64, shape.listeners);
    }
}

#[test]
fn a_traced_mix_of_everything_is_the_same_on_any_pool() {
    let step: Step = |n, cx| match (split(n).0 + split(n).1) % 6 {
        0 | 1 => cx.send(NEWS, msg(n)),
        2 => _ = cx.post(Letter::new(cx.me(), msg(n)).after(HOUR).keep_latest(Key::new(n % 5))),
        3 => _ = cx.post(Letter::new(cx.me(), msg(n)).keep_first(Key::new(n % 5))),
        4 => cx.cancel_key(cx.me(), Key::new(n % 7)),
        _ => cx.reply(msg(n)),
    };
    for shape in SHAPES {
        let report = Storm { trace: Some(1000), ..Storm::new(shape, step) }.check().report;
        assert!(report.refused > STEPS / 3 && report.cancelled > 0, "{report}");
    }
}

#[test]
fn timers_that_come_and_go_for_many_rounds_do_not_pile_up() {
    let step: Step = |n, cx| match split(n).1 % 50 {
        0 => cx.send(cx.me(), msg(n)),
        1..25 => {
            let timer = cx.send_after(HOUR + Duration::from_secs(n % 999), cx.me(), msg(n));
            // A few stay for long, so that no part of the store is ever wholly free.
            if n % 997 != 0 {
                cx.cancel(timer);
            }
        }
        _ => _ = cx.post(Letter::new(cx.me(), msg(n)).after(HOUR).keep_latest(Key::new(0))),
    };
    let storm = Storm::new(Shape { listeners: 2, messages: 1, steps: 50 }, step);
    let report = Storm { build: |builder| builder.max_rounds(1000), ..storm }.check().report;
    assert_eq!((report.rounds, report.refused, report.merged), (1000, 0, 49_998));
}

/// How many of 20,000 subscriptions a round takes under the default `max_requests`.
fn default_limit(max_queued: usize, listeners: usize, due_timers: usize) -> u64 {
    let mut bus = Bus::builder().max_queued(max_queued).build();
    let handler = |&count: &u64, cx: &mut tickbus::Context<'_, u64>| {
        (0..count).for_each(|_| cx.subscribe(NEWS));
        true
    };
    let ids: Vec<_> = (0..listeners).map(|_| bus.add(from_fn(handler))).collect();
    (0..due_timers).for_each(|_| _ = bus.send_after(Duration::ZERO, ids[0], 0));
    bus.send(ids[0], 20_000);
    20_000 - bus.drain(Duration::ZERO).refused
}

#[test]
fn the_default_limit_follows_the_queue_the_listeners_and_the_due_timers() {
    let _heap = Watch::start();
    assert_eq!(default_limit(10, 1, 0), 4096);
    assert_eq!(default_limit(10_000, 1, 0), 10_000);
    assert_eq!(default_limit(10, 3000, 0), 6000);
    assert_eq!(default_limit(10, 3000, 500), 7000);
}

#[test]
fn each_round_and_each_send_now_has_the_whole_limit() {
    let _heap = Watch::start();
    let mut bus = Bus::builder().max_requests(2).build();
    let id = bus.add(from_fn(|&more: &u32, cx| {
        (0..3).for_each(|_| _ = cx.send_after(HOUR, cx.me(), 0));
        if more > 0 {
            cx.send(cx.me(), more - 1);
        }
        true
    }));
    bus.send_now(id, 2);
    assert_eq!((bus.drain(Duration::ZERO).refused, bus.pending_timers()), (3, 6));
}
