//! What a round piles up for each delivery, with handlers that send nothing.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tickbus::{Bus, DeadReason, Dispatch, Fate, from_fn};

use crate::heap::Watch;
use crate::model::Mode;
use crate::model::storms::Sizes;
use crate::rig::*;

const BROADCAST: Shape = Shape { listeners: 600, messages: 500, steps: 1 };
const DELIVERIES: u64 = 300_000;

#[test]
fn copies_for_full_inboxes_do_not_pile_up() {
    let storm = Storm::new(Shape { listeners: 2, ..BROADCAST }, |_, _| {});
    let after = Storm { inboxes: 600, ..storm }.check();
    assert_eq!(after.report.inboxed, 600 * MAX_MAIL);
    assert_eq!(after.report.dead, DELIVERIES - 600 * MAX_MAIL);
    assert_eq!(after.dead, [(MAX_MAIL, DeadReason::InboxFull); MAX_DEAD_LETTERS]);
}

#[test]
fn mail_for_subscribers_that_have_left_does_not_pile_up() {
    let steps: [Step; 2] = [|_, cx| cx.unsubscribe(NEWS), |_, cx| cx.remove(cx.me())];
    for step in steps {
        let after = Storm::new(BROADCAST, step).check();
        assert_eq!((after.report.delivered, after.report.dead), (600, 499));
        assert!(after.dead.into_iter().eq((1..=20).map(|n| (n, DeadReason::NoSubscribers))));
    }
}

#[test]
fn panics_are_counted_and_not_kept() {
    // The payload is large, so that few panics are needed.
    let step: Step = |_, _| resume_unwind(Box::new(Vec::<u8>::with_capacity(1 << 16)));
    let report = Storm::new(Shape { listeners: 20, messages: 50, steps: 1 }, step).check().report;
    assert_eq!(report.panicked, 1000);
}

#[test]
fn a_trace_of_a_broadcast_stays_near_its_capacity_and_keeps_the_latest() {
    let after = Storm { trace: Some(1000), ..Storm::new(BROADCAST, |_, _| {}) }.check();
    let trace = after.bus.trace().unwrap();
    assert_eq!(trace.forgotten(), 500 + DELIVERIES - 1000);
    let ids = || after.bus.iter().map(|(by, _)| Fate::Delivered { by });
    assert!(trace.events().map(|event| event.fate).eq(ids().skip(200).chain(ids())));
}

#[test]
fn a_description_that_panics_is_counted_alike_on_any_pool() {
    let prepare =
        |bus: &mut Actors, _: &[_]| bus.start_trace_with(70, |_| resume_unwind(Box::new(())));
    let storm = Storm::new(Shape { listeners: 7, messages: 333, steps: 0 }, |_, _| {});
    // One for each send, and one for each message of the 70 calls that are kept.
    assert_eq!(Storm { prepare, trace: Some(70), ..storm }.check().report.panicked, 333 + 10);
}

#[test]
fn occurrences_that_cannot_be_queued_are_counted_without_being_made() {
    struct Tick(Arc<AtomicU64>);
    impl Clone for Tick {
        fn clone(&self) -> Self {
            self.0.fetch_add(1, Relaxed);
            Self(Arc::clone(&self.0))
        }
    }

    let heap = Watch::start();
    let sizes = Sizes {
        max_queued: 5000,
        max_timers: 10_000,
        max_dead_letters: 20,
        listeners: 1,
        ..Sizes::default()
    };
    for budget in [None, Some(100)] {
        let mut bus = Bus::builder()
            .dispatch(Dispatch::Serial)
            .max_queued(sizes.max_queued)
            .max_timers(sizes.max_timers)
            .max_requests(sizes.max_requests)
            .max_dead_letters(sizes.max_dead_letters)
            .build();
        bus.set_budget(budget);
        let (id, clones) = (bus.add(from_fn(|_, _| true)), Arc::new(AtomicU64::new(0)));
        for _ in 0..10_000 {
            bus.send_every(Duration::from_secs(1) / 60, id, Tick(Arc::clone(&clones)));
        }
        let (report, peak) = heap.peak(|| bus.drain(Duration::from_secs(20)));
        assert!(peak <= sizes.bound::<Tick, ()>(Mode::SERIAL), "{peak} bytes");
        assert_eq!(report.delivered + report.held_over, 15_000);
        assert_eq!((report.dead, report.skipped), (10_000_000 - 15_000, 2_000_000));
        assert_eq!(clones.load(Relaxed), report.delivered + 20);
        assert_eq!((bus.take_dead_letters().len(), bus.pending_timers()), (20, 10_000));
    }
}
