//! The owner's other calls that take in or deliver without end.

use std::time::Duration;

use tickbus::rayon::prelude::*;
use tickbus::{DeadReason, Key, Letter, ListenerId, Report};

use crate::model::Mode;
use crate::rig::*;

const QUIET: Shape = Shape { listeners: 1, messages: 0, steps: 1 };

fn first(bus: &Actors) -> ListenerId {
    bus.iter().next().unwrap().0
}

#[test]
fn par_send_holds_no_more_than_can_be_queued() {
    let runs: [fn(&mut Actors) -> Report; 2] = [
        |bus| {
            let mail = (0..STEPS as u32).into_par_iter().map(|n| (NEWS, msg(n.into())));
            Mode::OTHERS[1].pool().install(|| bus.par_send(mail));
            bus.drain(Duration::ZERO)
        },
        // Its length is not known beforehand.
        |bus| {
            let even = (0..2 * STEPS).into_par_iter().filter(|n| n % 2 == 0);
            Mode::OTHERS[1].pool().install(|| bus.par_send(even.map(|n| (NEWS, msg(n / 2)))));
            bus.drain(Duration::ZERO)
        },
    ];
    for run in runs {
        let after = Storm { run, ..Storm::new(QUIET, |_, _| {}) }.check();
        assert_eq!((after.report.delivered, after.report.dead), (MAX_QUEUED, STEPS - MAX_QUEUED));
        let expected = (MAX_QUEUED..).map(|n| (n, DeadReason::QueueFull));
        assert!(after.dead.into_iter().eq(expected.take(MAX_DEAD_LETTERS)));
    }
}

#[test]
fn send_now_and_offer_under_a_trace_leave_nothing_behind() {
    let run = |bus: &mut Actors| {
        let id = first(bus);
        for n in 0..20_000 {
            assert!(bus.send_now(id, msg(n)) && bus.offer(NEWS, msg(n)).is_some());
        }
        bus.drain(Duration::ZERO)
    };
    let after = Storm { run, trace: Some(10), ..Storm::new(QUIET, |_, _| {}) }.check();
    assert_eq!(after.bus.trace().unwrap().forgotten(), 40_000 - 10);
}

#[test]
fn a_storm_inside_send_now_is_held_to_the_limits() {
    let step: Step = |n, cx| {
        cx.send(NOBODY, msg(n));
        cx.send_after(HOUR, NOBODY, msg(n));
    };
    let run = |bus: &mut Actors| {
        bus.send_now(first(bus), msg(0));
        bus.drain(Duration::ZERO)
    };
    let report = Storm { run, ..Storm::new(Shape { steps: 50_000, ..QUIET }, step) }.check().report;
    assert_eq!((report.refused, report.dead), (50_000 - MAX_REQUESTS, 100_000 - MAX_REQUESTS));
}

#[test]
fn a_long_run_for_needs_no_more_than_one_of_its_drains() {
    let step: Step = |n, cx| {
        cx.post(Letter::new(NOBODY, msg(n)).keep_latest(Key::new(n)));
        cx.post(Letter::new(cx.me(), msg(n)).after(HOUR).keep_latest(Key::new(0)));
    };
    let run = |bus: &mut Actors| {
        bus.send_every(Duration::from_secs(1), first(bus), msg(0));
        bus.run_for(Duration::from_secs(1000))
    };
    let storm = Storm::new(Shape { steps: 30, ..QUIET }, step);
    let report = Storm { run, trace: Some(10), ..storm }.check().report;
    assert_eq!((report.delivered, report.merged), (1000, 30_000 - 1));
}
