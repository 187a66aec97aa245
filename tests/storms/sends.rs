//! Handlers that send more than the queue holds.

use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tickbus::{Bus, DeadReason, Dispatch, Letter, from_fn};

use crate::heap::Watch;
use crate::rig::*;

#[test]
fn subscribers_that_echo_make_dead_letters_within_the_bound() {
    let shape = Shape { listeners: 200, messages: 1, steps: 1 };
    let storm = Storm::new(shape, |n, cx| cx.send(NEWS, msg(n)));
    let report = Storm { build: |builder| builder.max_rounds(4), ..storm }.check().report;
    assert_eq!(report.delivered, 200 * (1 + 200 + 2 * MAX_QUEUED));
    assert_eq!(report.dead, 200 * 200 + 2 * 200 * MAX_QUEUED - 3 * MAX_QUEUED);
    assert_eq!(report.held_over, MAX_QUEUED);
}

#[test]
fn sends_past_the_queue_die_in_order() {
    for shape in SHAPES {
        let after = Storm::new(shape, |n, cx| cx.send(cx.me(), msg(n))).check();
        assert_eq!((after.report.held_over, after.report.dead), (MAX_QUEUED, STEPS - MAX_QUEUED));
        assert_eq!(after.dead, shape.dead_after(MAX_QUEUED, DeadReason::QueueFull));
        assert_eq!(after.report.refused, 0);
    }
}

#[test]
fn replies_past_the_queue_die_in_order() {
    for shape in SHAPES {
        let storm = Storm::new(Shape { messages: 0, ..shape }, |n, cx| cx.reply(msg(n)));
        let prepare = |bus: &mut Actors, ids: &[_]| {
            let messages = if ids.len() == 3 { HUGE_CALLS.messages } else { MANY_CALLS.messages };
            (0..messages).for_each(|n| _ = bus.post(Letter::new(NEWS, msg(n)).from(ids[0])));
        };
        let after = Storm { prepare, ..storm }.check();
        assert_eq!(after.report.dead, STEPS - MAX_QUEUED);
        assert_eq!(after.dead, shape.dead_after(MAX_QUEUED, DeadReason::QueueFull));
    }
}

#[test]
fn a_trace_counts_the_events_of_a_storm_that_it_never_made() {
    for shape in SHAPES {
        let storm = Storm::new(shape, |n, cx| cx.send(cx.me(), msg(n)));
        let after = Storm { trace: Some(100), ..storm }.check();
        let trace = after.bus.trace().unwrap();
        assert_eq!(trace.events().len(), 100);
        assert_eq!(trace.forgotten() + 100, shape.messages + after.report.delivered + STEPS);
        assert_eq!(after.dead, shape.dead_after(MAX_QUEUED, DeadReason::QueueFull));
    }
}

#[test]
fn a_cancel_of_held_over_timers_makes_room_for_the_sends_after_it() {
    let _heap = Watch::start();
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let builder = Bus::builder().dispatch(dispatch).max_dead_letters(0);
        let mut bus = builder.max_queued(10).budget(1).build();
        let inbox = bus.add_inbox();
        let repeat = bus.send_every(Duration::from_secs(1), inbox, 0);
        let id = bus.add(from_fn(move |_, cx| {
            cx.cancel(repeat);
            (0..12).for_each(|n| cx.send(inbox, n));
            true
        }));
        bus.send(id, 0);
        let report = bus.drain(Duration::from_secs(10));
        assert_eq!((report.cancelled, report.held_over, report.dead), (1, 10, 2));
    }
}

#[test]
fn a_panic_in_the_drop_of_a_refused_send_does_not_end_its_handler() {
    struct Brittle(bool);
    impl Drop for Brittle {
        fn drop(&mut self) {
            if self.0 {
                resume_unwind(Box::new(()));
            }
        }
    }

    let _heap = Watch::start();
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let builder = Bus::builder().dispatch(dispatch).catch_panics(true).max_rounds(1);
        let mut bus = builder.max_queued(2).max_dead_letters(0).build();
        let finished = &AtomicBool::new(false);
        let id = bus.add(from_fn(|_, cx| {
            (0..100).for_each(|n| cx.send(NOBODY, Brittle(n >= 2)));
            finished.store(true, Relaxed);
            true
        }));
        bus.send(id, Brittle(false));
        let report = bus.drain(Duration::ZERO);
        assert_eq!((report.dead, report.panicked, finished.load(Relaxed)), (98, 98, true));
    }
}
