//! Counted repeats, refreshing, stacking and cooldowns.

use tickbus::retime::Change;
use tickbus::{Fate, Letter};

use super::{arrivals, play_until, secs};
use crate::probe::*;

#[test]
fn a_fast_repeat_to_a_topic_is_delivered_as_often_as_its_count_and_leaves_no_timer() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder);
        bus.subscribe(id, NEWS);
        bus.post(Letter::new(NEWS, 7).every(ms(1)).times(5));
        play_until(&mut bus, 16, 64);
        assert_eq!((seen(&bus, id), bus.pending_timers()), (&[7; 5][..], 0));
    });
}

#[test]
fn skipped_occurrences_are_part_of_a_count() {
    let (mut bus, id) = with_probe(builder().max_catch_up(2));
    bus.post(Letter::new(id, 7).every(ms(1)).times(6));
    assert_eq!(bus.drain(ms(5)).skipped, 3);
    assert_eq!(bus.timers()[0].times, Some(1));
    assert_eq!((bus.drain(ms(100)).delivered, bus.pending_timers()), (1, 0));
}

#[test]
fn a_count_of_zero_is_a_cancel_and_replaces_nothing() {
    let (mut bus, id) = with_probe(builder());
    bus.post(Letter::new(id, 1).after(ms(1)).keep_latest(BUFF));
    bus.post(Letter::new(id, 2).every(ms(1)).times(0).keep_latest(BUFF));
    assert_eq!((bus.drain(ms(9)).cancelled, seen(&bus, id)), (1, &[1][..]));
}

#[test]
fn poison_that_is_applied_again_keeps_ticking_and_ends_its_full_length_after_the_last_dose() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let orc = bus.add_inbox();
        let spider = bus.add(Probe::with(move |dose, cx| {
            cx.post(Letter::new(orc, dose).every(secs(1)).times(5).refresh(BUFF));
        }));
        for dose in 0..=20 {
            play_until(&mut bus, 100, u64::from(dose) * 900);
            bus.send_now(spider, dose);
        }
        play_until(&mut bus, 100, 60_000);
        let ticks = arrivals(&mut bus, orc);
        assert!(ticks.iter().map(|&(_, due)| due).eq((1..=23).map(|second| second * 1000)));
        assert_eq!((ticks[0].0, ticks[22].0, bus.pending_timers()), (1, 20, 0));
    });
}

#[test]
fn a_refreshed_repeat_keeps_its_id() {
    let (mut bus, id) = with_probe(builder());
    let [first, second] =
        [1, 2].map(|n| bus.post(Letter::new(id, n).every(secs(1)).refresh(BUFF)).unwrap());
    assert_eq!([second, first].map(|timer| bus.cancel(timer)), [false, true]);
}

#[test]
fn two_potions_add_up_in_one_frame_or_in_two() {
    for (by_letter, frames_apart) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
        in_both_modes(|builder| {
            let mut bus = builder.build();
            let hero = bus.add(Probe::on(1, move |cx| match by_letter {
                true => _ = cx.post(Letter::new(cx.me(), 0).after(secs(10)).stack(BUFF)),
                false => cx.retime((cx.me(), BUFF), Change::extend(secs(10))),
            }));
            let shield = bus.post(Letter::new(hero, 0).after(secs(5)).stack(BUFF)).unwrap();
            bus.send(hero, 1);
            (0..frames_apart).for_each(|_| _ = bus.drain(ms(16)));
            bus.send(hero, 1);
            bus.drain(ms(16));
            assert_eq!((bus.timers()[0].id, bus.next_due()), (shield, Some(secs(25))));
        });
    }
}

#[test]
fn stacked_repeats_add_their_counts() {
    let (mut bus, id) = with_probe(builder());
    for n in [1, 2] {
        bus.post(Letter::new(id, n).every(secs(1)).times(3).stack(BUFF));
    }
    assert_eq!((bus.drain(secs(60)).merged, seen(&bus, id)), (1, &[1; 6][..]));
}

#[test]
fn a_cooldown_passes_one_click_at_once_and_one_after_each_span() {
    for source in ["owner", "handler", "producer"] {
        in_both_modes(|builder| {
            let mut bus = builder.build();
            let (gun, mut producer) = (bus.add_inbox(), bus.producer());
            let click = move |n| Letter::new(gun, n).cooldown(BUFF, secs(2));
            let trigger = bus.add(Probe::with(move |n, cx| _ = cx.post(click(n))));
            let mut merged = 0;
            for n in 0..50 {
                for _ in 0..2 {
                    match source {
                        "owner" => _ = bus.post(click(n)),
                        "handler" => bus.send(trigger, n),
                        _ => _ = producer.post(click(n)).unwrap(),
                    }
                }
                merged += bus.drain(ms(100)).merged;
            }
            assert_eq!((mail(&mut bus, gun), merged), (vec![0, 20, 40], 97), "{source}");
        });
    }
}

#[test]
fn a_cooldowns_message_keeps_its_place_among_a_handlers_sends() {
    in_both_modes(|builder| {
        let mut bus = builder.build();
        let log = bus.add_inbox();
        let id = bus.add(Probe::with(move |_, cx| {
            cx.send(log, 1);
            cx.post(Letter::new(log, 2).cooldown(BUFF, secs(1)));
            cx.send(log, 3);
        }));
        bus.send(id, 0);
        bus.drain(ZERO);
        assert_eq!(mail(&mut bus, log), [1, 2, 3]);
    });
}

#[test]
fn a_cooldown_on_turns_is_over_as_soon_as_its_clock_gets_there() {
    let (mut bus, id) = with_probe(builder());
    let turns = bus.add_clock();
    for turn in 0..5 {
        bus.post(Letter::new(id, turn).cooldown(BUFF, turns.units(2)));
        bus.advance(turns, 1);
    }
    bus.drain(ZERO);
    assert_eq!(seen(&bus, id), [0, 2, 4]);
}

#[test]
fn a_cooldown_can_be_shortened_and_reset() {
    let (mut bus, id) = with_probe(builder());
    let cast = |n| Letter::new(id, n).cooldown(BUFF, secs(9));
    bus.post(cast(1));
    bus.retime((id, BUFF), Change::shorten(secs(8)));
    bus.drain(secs(1));
    bus.post(cast(2));
    bus.cancel_key(id, BUFF);
    bus.post(cast(3));
    bus.post(cast(4));
    bus.drain(secs(60));
    assert_eq!((seen(&bus, id), bus.pending_timers()), (&[1, 2, 3][..], 0));
}

#[test]
fn the_trace_follows_a_timer_through_a_stack_and_a_pause() {
    let (mut bus, id) = with_probe(builder());
    bus.start_trace(100);
    let [timer, _] =
        [1, 2].map(|n| bus.post(Letter::new(id, n).after(secs(1)).stack(BUFF)).unwrap());
    for change in [Change::PAUSE, Change::RESUME] {
        bus.retime(timer, change);
    }
    bus.drain(secs(2));
    let trace = bus.trace().unwrap();
    let fates = trace.history(trace.message_of(timer).unwrap()).map(|event| event.fate.to_string());
    let expected = ["scheduled for 1s", "moved to 2s", "paused", "moved to 2s", "delivered"];
    assert_eq!(Vec::from_iter(fates), expected);
    assert_eq!(trace.events().filter(|event| event.fate == Fate::Merged).count(), 1);
}
