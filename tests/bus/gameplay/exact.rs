//! Exact timing.

use tickbus::{Letter, Replay};

use super::secs;
use crate::probe::*;

#[test]
fn a_timer_cancels_another_listeners_that_is_due_5_ms_later_whatever_the_frames_length() {
    for frame in [4, 16, 2000] {
        in_both_modes(|builder| {
            let (mut bus, victim) = with_probe(builder.exact_timing(true));
            let later = bus.send_after(ms(1005), victim, 1);
            let canceller = bus.add(Probe::with(move |_, cx| cx.cancel(later)));
            bus.send_after(ms(1000), canceller, 0);
            for drains in 1..=2000 / frame {
                bus.drain(ms(frame));
                assert_eq!((bus.frame(), bus.now()), (drains, ms(drains * frame)));
            }
            assert_eq!((seen(&bus, canceller), seen(&bus, victim)), (&[0][..], &[][..]));
        });
    }
}

#[test]
fn poison_that_its_end_message_cancels_at_5_5_s_ticks_five_times_in_one_drain_of_8_s() {
    in_both_modes(|builder| {
        let (mut bus, orc) = with_probe(builder.exact_timing(true));
        let healer = bus.add(Probe::with(move |_, cx| cx.cancel_key(orc, BUFF)));
        bus.post(Letter::new(orc, 1).every(secs(1)).keep_first(BUFF));
        bus.send_after(ms(5500), healer, 0);
        let report = bus.drain(secs(8));
        assert_eq!((seen(&bus, orc), report.delivered, report.cancelled), (&[1; 5][..], 6, 1));
    });
}

#[test]
fn a_drain_takes_in_once_and_fires_a_repeat_with_no_period_once() {
    let (mut bus, log) = with_probe(builder().exact_timing(true));
    let shared = bus.shared_producer();
    let sender = bus.add(Probe::with(move |n, _| shared.send(log, n).unwrap()));
    bus.send_every(ZERO, log, 0);
    bus.post(Letter::new(sender, 1).every(ms(1)).times(2));
    bus.drain(ms(9));
    assert_eq!(seen(&bus, log), [0]);
    bus.drain(ms(9));
    assert_eq!(seen(&bus, log), [0, 1, 1, 0]);
}

#[test]
fn the_steps_share_one_budget_which_bounds_a_long_frame() {
    let (mut bus, id) = with_probe(builder().exact_timing(true).budget(3).max_catch_up(10));
    bus.send_every(ns(1), id, 1);
    let report = bus.drain(secs(1));
    assert_eq!((report.delivered, report.held_over, report.skipped), (3, 10, 1_000_000_000 - 13));
}

#[test]
fn timers_with_no_delay_cannot_keep_time_from_passing() {
    let mut bus = builder().exact_timing(true).max_rounds(4).build();
    let id = bus.add(Probe::with(|n, cx| _ = cx.send_after(ZERO, cx.me(), n)));
    bus.send(id, 0);
    assert_eq!((bus.drain(secs(1)).delivered, bus.now()), (10, secs(1)));
}

#[test]
fn a_recording_replays_with_exact_timing_on_a_bus_without() {
    let mut bus = builder().exact_timing(true).build();
    let relay = bus.add(Probe::with(|n, cx| _ = cx.send_after(secs(1), cx.me(), n + 1)));
    bus.start_recording();
    bus.send(relay, 0);
    let report = bus.drain(secs(3));
    let recording = bus.stop_recording().unwrap();
    assert!(!recording.is_within_limits_of(&builder().build()));
    let mut replay = Replay::new(&recording, builder().build());
    assert_eq!((replay.step(), seen(replay.bus(), relay)), (Some(report), &[0, 1, 2, 3][..]));
}
