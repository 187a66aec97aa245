//! Drains that fill every buffer that they can, to try the bound where it is tightest.

use std::time::Duration;

use tickbus::{Bus, Clock, Context, Key, Letter, Time, from_fn};

use crate::heap::Watch;
use crate::model::Mode;
use crate::model::storms::Sizes;
use crate::rig::{NEWS, NOBODY};

/// One past a power of two, where a vector has the most to spare.
const LIMIT: usize = 2049;

fn fill_the_queue<const BYTES: usize>(heap: &Watch, budget: Option<usize>, mode: Mode) {
    let builder = Bus::builder().dispatch(mode.dispatch).pool(mode.pool()).merge_waiting(true);
    let builder = builder.max_queued(LIMIT).max_requests(LIMIT).max_dead_letters(0);
    let mut bus = builder.max_timers(0).max_mail(0).max_rounds(6).build();
    bus.set_budget(budget);
    let mut keys = (0..).map(Key::new);
    let id = bus.add(from_fn(move |_, cx| {
        for key in keys.by_ref().take(8) {
            cx.post(Letter::new(NEWS, [0_u8; BYTES]).keep_latest(key));
            cx.send(NEWS, [0; BYTES]);
        }
        true
    }));
    let inbox = bus.add_inbox();
    assert!(bus.subscribe(id, NEWS) && bus.subscribe_inbox(inbox, NEWS));
    bus.start_trace_with(1, |_| String::new());
    bus.send(NEWS, [0; BYTES]);

    let (report, peak) = heap.peak(|| bus.drain(Duration::ZERO));
    assert_eq!(report.held_over, LIMIT as u64);
    let sizes = Sizes { max_queued: LIMIT, max_requests: LIMIT, ..Sizes::default() };
    let bound = sizes.bound::<[u8; BYTES], ()>(mode);
    assert!(peak <= bound, "{peak} bytes, of at most {bound}");
}

#[test]
fn a_queue_full_of_keyed_and_traced_letters_is_within_the_bound() {
    let heap = Watch::start();
    for mode in [Mode::SERIAL, Mode::OTHERS[0]] {
        for budget in [None, Some(2 * LIMIT)] {
            fill_the_queue::<1>(&heap, budget, mode);
            fill_the_queue::<1000>(&heap, budget, mode);
        }
    }
}

#[test]
fn timers_that_share_no_bucket_are_within_the_bound() {
    let heap = Watch::start();
    // The delays go round the buckets of each level of the wheel.
    let delay = |n: usize| ((n % 63 + 1) as u64) << (6 * (n / 63 % 10));
    for (clocks, timers) in [(0, 65), (0, 513), (0, 630), (3, 4 * 520), (0, LIMIT), (LIMIT, LIMIT)]
    {
        let builder = Bus::builder().dispatch(Mode::SERIAL.dispatch).max_timers(timers);
        let mut bus =
            builder.max_queued(1).max_requests(1).max_dead_letters(0).max_rounds(9999).build();
        let all: Vec<Clock> = (0..clocks).map(|_| bus.add_clock()).collect();
        let id = bus.add(from_fn(|&n: &usize, cx: &mut Context<'_, usize>| {
            let time = match all.get(n % (clocks + 1)) {
                Some(clock) => clock.units(delay(n / (clocks + 1))),
                None => Time::Bus(Duration::from_nanos(delay(n / (clocks + 1)))),
            };
            cx.post(Letter::new(NOBODY, n).every(time).keep_first(Key::new(n as u64)).unique());
            if n + 1 < timers {
                cx.send(cx.me(), n + 1);
            }
            true
        }));
        bus.send(id, 0);
        let (_, peak) = heap.peak(|| bus.drain(Duration::ZERO));
        assert_eq!(bus.pending_timers(), timers);
        let sizes = Sizes { max_timers: timers, ..Sizes::default() };
        let bound = sizes.bound::<usize, ()>(Mode::SERIAL);
        assert!(
            peak <= bound,
            "{clocks} clocks, {timers} timers: {peak} bytes, of at most {bound}"
        );
    }
}
