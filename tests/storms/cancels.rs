//! Cancels, ends of subscriptions and removals, which no limit refuses.

use std::time::Duration;

use tickbus::{Key, Letter, ListenerId, Topic};

use crate::rig::*;

/// True once for each listener of [`MANY_CALLS`], at its last step, and for each of [`HUGE_CALLS`] at
/// that step and at its own last.
fn is_last(number: u64) -> bool {
    let last = |shape: Shape| shape.messages * shape.steps - 1;
    SHAPES.map(last).contains(&split(number).1)
}

#[test]
fn cancels_past_the_limit_end_the_timers_of_their_own_round() {
    for shape in SHAPES {
        let step: Step = |n, cx| {
            let timer = cx.send_after(HOUR, cx.me(), msg(n));
            cx.cancel(timer);
        };
        // Odd, so that the last timer is within the limit and its cancel is not.
        let after = Storm { build: |b| b.max_requests(199), ..Storm::new(shape, step) }.check();
        assert_eq!((after.report.cancelled, after.report.refused), (100, STEPS - 100));
        assert_eq!(after.bus.pending_timers(), 0);
    }
}

#[test]
fn a_cancel_behind_many_of_finished_timers_still_ends_its_timer() {
    // The owner's ids are the same on every bus, so a second one can name them.
    fn owners_ids() -> &'static [tickbus::TimerId] {
        static IDS: std::sync::OnceLock<Vec<tickbus::TimerId>> = std::sync::OnceLock::new();
        IDS.get_or_init(|| {
            let mut bus = tickbus::Bus::<()>::builder().max_timers(0).build();
            (0..STEPS).map(|_| bus.send_after(HOUR, NOBODY, ())).collect()
        })
    }
    let step: Step = |n, cx| {
        let (listener, step) = split(n);
        let index =
            if is_last(n) { listener } else { 300 + (step * 200 + listener) % (STEPS - 300) };
        cx.cancel(owners_ids()[index as usize]);
    };
    let prepare = |bus: &mut Actors, ids: &[ListenerId]| {
        for &id in &owners_ids()[..=ids.len()] {
            assert_eq!(bus.send_after(HOUR, NOBODY, msg(0)), id);
        }
    };
    for shape in SHAPES {
        let after = Storm { prepare, ..Storm::new(shape, step) }.check();
        assert_eq!((after.report.cancelled, after.report.refused), (shape.listeners, 0));
        assert_eq!(after.bus.pending_timers(), 1);
    }
}

fn set_keyed_timers(bus: &mut Actors, ids: &[ListenerId]) {
    for &id in ids {
        bus.post(Letter::new(id, msg(0)).after(HOUR).keep_first(Key::named("real")));
    }
}

#[test]
fn a_cancel_behind_many_of_other_keys_still_ends_its_timer() {
    let step: Step = |n, cx| {
        cx.cancel_key(cx.me(), if is_last(n) { Key::named("real") } else { Key::new(n) });
    };
    for (shape, bounded_in_parallel) in [(MANY_CALLS, true), (HUGE_CALLS, false)] {
        let storm =
            Storm { prepare: set_keyed_timers, bounded_in_parallel, ..Storm::new(shape, step) };
        let after = storm.check();
        assert_eq!((after.report.cancelled, after.report.refused), (shape.listeners, 0));
    }
}

#[test]
fn one_key_cancelled_again_and_again_is_remembered_once() {
    for shape in SHAPES {
        let storm = Storm::new(shape, |_, cx| cx.cancel_key(cx.me(), Key::named("real")));
        let report = Storm { prepare: set_keyed_timers, ..storm }.check().report;
        assert_eq!(report.cancelled, shape.listeners);
    }
}

#[test]
fn a_cancel_past_the_limit_ends_a_key_that_another_listener_set_in_the_round() {
    let step: Step = |n, cx| match split(n) {
        (0, 0) => _ = cx.post(Letter::new(NOBODY, msg(n)).after(HOUR).keep_first(Key::new(0))),
        (2, _) if is_last(n) => cx.cancel_key(NOBODY, Key::new(0)),
        _ => cx.subscribe(NEWS),
    };
    for shape in SHAPES {
        let after = Storm::new(shape, step).check();
        assert_eq!((after.report.cancelled, after.bus.pending_timers()), (1, 0));
    }
}

#[test]
fn mutes_that_can_apply_to_nothing_do_not_pile_up_over_a_long_round() {
    // Each listener's last step mutes its timer, which is due behind all the messages.
    let shape = Shape { listeners: 1000, messages: 499, steps: 1 };
    let step: Step = |n, cx| {
        cx.cancel_key(cx.me(), if split(n).1 == 498 { Key::named("real") } else { Key::new(n) });
    };
    let prepare = |bus: &mut Actors, ids: &[ListenerId]| {
        for &id in &ids[..100] {
            bus.post(Letter::new(id, msg(0)).after(Duration::ZERO).keep_first(Key::named("real")));
        }
    };
    let report = Storm { prepare, ..Storm::new(shape, step) }.check().report;
    assert_eq!((report.delivered, report.cancelled), (499_000, 100));
}

#[test]
fn a_subscription_ends_behind_many_ends_of_others() {
    let step: Step = |n, cx| cx.unsubscribe(if is_last(n) { NOBODY } else { Topic::new(n) });
    let prepare = |bus: &mut Actors, ids: &[ListenerId]| {
        ids.iter().for_each(|&id| assert!(bus.subscribe(id, NOBODY)));
    };
    for (shape, bounded_in_parallel) in [(MANY_CALLS, true), (HUGE_CALLS, false)] {
        let subscriptions = shape.listeners as usize;
        let storm =
            Storm { prepare, subscriptions, bounded_in_parallel, ..Storm::new(shape, step) };
        let mut after = storm.check();
        let ids: Vec<_> = after.bus.iter().map(|(id, _)| id).collect();
        assert!(ids.into_iter().all(|id| !after.bus.unsubscribe(id, NOBODY)));
        assert_eq!(after.report.refused, 0);
    }
}

#[test]
fn removals_past_the_limit_are_made_once_each_and_in_order() {
    const VICTIMS: u32 = 50;
    let step: Step = |n, cx| {
        // After the first 300 steps, the victims from last to first, among ids that nobody has.
        let (_, step) = split(n);
        match step.checked_sub(300).map(|step| step as u32 % (2 * VICTIMS)) {
            None => cx.subscribe(NEWS),
            Some(nth) if nth < VICTIMS => cx.remove(ListenerId::fixed(VICTIMS - 1 - nth)),
            Some(_) => cx.remove(ListenerId::fixed(step as u32)),
        }
    };
    let prepare = |bus: &mut Actors, ids: &[ListenerId]| {
        for n in 0..VICTIMS {
            let victim = bus.get(ids[0]).unwrap().clone();
            assert!(bus.add_fixed(ListenerId::fixed(n), victim).is_ok());
        }
    };
    for shape in SHAPES {
        let mut after = Storm { prepare, ..Storm::new(shape, step) }.check();
        let removed = after.bus.take_removed().into_iter().map(|(id, _)| id);
        assert!(removed.eq((0..VICTIMS).rev().map(ListenerId::fixed)));
    }
}
