//! Runs of calls in which each call could leave more work for the next.

use std::hint::black_box;
use std::time::Duration;

use tickbus::{Key, Letter, ListenerId, Replay, TimerId, Topic};

use crate::{Actor, Game, HOUR, NEWS, cpu_time};

/// Makes about this many calls, and returns their time in seconds.
type Pattern = fn(&mut Game, u64) -> f64;

const TICK: Duration = Duration::from_millis(16);

fn repeat<T>(count: u64, mut call: impl FnMut(u64) -> T) -> f64 {
    cpu_time(|| (0..count).for_each(|n| _ = black_box(call(n))))
}

/// Timers in the order of their due times, spread over `span` from `start` on.
fn spread(g: &mut Game, count: u64, start: Duration, span: Duration) -> Vec<TimerId> {
    let step = span / count as u32;
    (0..count).map(|n| g.bus.send_after(start + step * n as u32, g.id, n)).collect()
}

fn cancel_and_look(g: &mut Game, timers: &[TimerId]) -> f64 {
    repeat(timers.len() as u64, |n| (g.bus.cancel(timers[n as usize]), g.bus.next_due()))
}

fn subscribers(g: &mut Game, count: u64) -> Vec<ListenerId> {
    let ids = Vec::from_iter((0..count).map(|_| g.bus.add(Actor)));
    ids.iter().for_each(|&id| _ = g.bus.subscribe(id, NEWS));
    ids
}

pub const ALL: &[(&str, Pattern)] = &[
    ("unique, after one wide window", |g, count| {
        g.bus.post(Letter::new(g.inbox, 0).after(HOUR).unique_within(HOUR));
        repeat(count, |n| g.bus.post(g.letter(n).after(6 * TICK * n as u32).unique()))
    }),
    ("unique_within, in windows of every width", |g, count| {
        spread(g, count, HOUR, HOUR);
        let window = |n: u64| Duration::from_nanos(1 << (n % 41));
        repeat(count, |n| {
            g.bus
                .post(g.letter(n).after(3 * HOUR).unique_within(window(n)).keep_latest(Key::new(0)))
        })
    }),
    ("unique, with a crowd just outside the window", |g, count| {
        spread(g, count, HOUR, Duration::ZERO);
        let letter = g.letter(0).after(HOUR + 7 * TICK).unique().keep_latest(Key::new(0));
        repeat(count, |_| (g.bus.post(letter.clone()), g.bus.cancel_key(g.id, Key::new(0))))
    }),
    ("unique, a tenth as many, all different in one window (linear)", |g, count| {
        10.0 * repeat(count / 10, |n| g.bus.post(g.letter(n).after(HOUR).unique()))
    }),
    ("unique_hashed, all different in one window", |g, count| {
        repeat(count, |n| g.bus.post(g.letter(n).after(HOUR).unique_hashed()))
    }),
    ("unique_hashed, all equal in different windows", |g, count| {
        repeat(count, |n| g.bus.post(g.letter(0).after(7 * TICK * n as u32).unique_hashed()))
    }),
    ("next_due, after one cancel", |g, count| {
        let first = spread(g, count, HOUR, TICK)[0];
        g.bus.cancel(first);
        repeat(count, |_| g.bus.next_due())
    }),
    ("cancel the earliest distant timer, next_due", |g, count| {
        let timers = spread(g, count, HOUR, TICK);
        cancel_and_look(g, &timers)
    }),
    ("cancel distant timers that tie, next_due", |g, count| {
        spread(g, count, HOUR + TICK, Duration::ZERO);
        let timers = spread(g, count, HOUR, Duration::ZERO);
        cancel_and_look(g, &timers)
    }),
    ("cancel the earliest timer of this tick, next_due", |g, count| {
        let timers = spread(g, count, Duration::ZERO, TICK);
        cancel_and_look(g, &timers)
    }),
    ("cancel the earliest timer of a tick just begun, next_due", |g, count| {
        let timers = spread(g, count, 2 * TICK, TICK / 20);
        g.bus.drain(2 * TICK - TICK / 2);
        cancel_and_look(g, &timers)
    }),
    ("set and cancel a timer before all others, next_due", |g, count| {
        spread(g, count, HOUR + TICK, TICK);
        repeat(count, |n| {
            let timer = g.bus.send_after(HOUR, g.id, n);
            (g.bus.cancel(timer), g.bus.next_due())
        })
    }),
    ("send_after within this tick, prepare_to_sleep", |g, count| {
        repeat(count, |n| (g.bus.send_after(TICK, g.id, n), g.bus.prepare_to_sleep()))
    }),
    ("run_for over one tick, half of whose timers are cancelled", |g, count| {
        let timers = spread(g, count, Duration::ZERO, TICK);
        timers.into_iter().step_by(2).for_each(|timer| _ = g.bus.cancel(timer));
        cpu_time(|| g.bus.run_for(TICK))
    }),
    ("run_for over a day, half of whose timers are cancelled", |g, count| {
        let timers = spread(g, count, Duration::ZERO, 24 * HOUR);
        timers.into_iter().step_by(2).for_each(|timer| _ = g.bus.cancel(timer));
        cpu_time(|| g.bus.run_for(24 * HOUR))
    }),
    ("cancel_where, of every timer", |g, count| {
        spread(g, count, HOUR, HOUR);
        cpu_time(|| g.bus.cancel_where(|_| true))
    }),
    ("cancel a timer that is held over, drain", |g, count| {
        let timers = spread(g, 2 * count, Duration::ZERO, Duration::ZERO);
        g.bus.set_budget(Some(1));
        repeat(count, |n| (g.drain(), g.bus.cancel(timers[(count + n) as usize])))
    }),
    ("cancel a timer that is still in its lane", |g, count| {
        let mut producer = g.bus.producer();
        let timers = Vec::from_iter((0..count).flat_map(|n| producer.send_after(HOUR, g.id, n)));
        repeat(count, |n| g.bus.cancel(timers[n as usize])) + cpu_time(|| g.drain())
    }),
    ("add_clock, post, advance, drain", |g, count| {
        repeat(count, |n| {
            let clock = g.bus.add_clock();
            g.bus.post(g.letter(n).every(clock.units(1)));
            (g.bus.advance(clock, 1), g.drain())
        })
    }),
    ("keep_latest, with different keys in one round", |g, count| {
        repeat(count, |n| g.bus.post(g.letter(n).keep_latest(Key::new(n / 2))))
            + cpu_time(|| g.drain())
    }),
    ("a new priority, offer", |g, count| {
        let ids = subscribers(g, count);
        repeat(count, |n| {
            (g.bus.subscribe_with_priority(ids[n as usize], NEWS, n as i32), g.bus.offer(NEWS, n))
        })
    }),
    ("offer, remove the taker", |g, count| {
        subscribers(g, count);
        repeat(count, |n| g.bus.offer(NEWS, n).and_then(|taker| g.bus.remove(taker)))
    }),
    ("subscribe_inbox, offer past the inboxes", |g, count| {
        g.bus.subscribe_with_priority(g.id, NEWS, -1);
        repeat(count, |n| {
            let inbox = g.bus.add_inbox();
            (g.bus.subscribe_inbox(inbox, NEWS), g.bus.offer(NEWS, n))
        })
    }),
    ("subscribe one listener to many topics, remove it", |g, count| {
        repeat(count, |n| g.bus.subscribe(g.id, Topic::new(n))) + cpu_time(|| g.bus.remove(g.id))
    }),
    ("Replay::step", |g, count| {
        g.bus.start_recording();
        repeat(count, |n| (g.bus.send_after(HOUR, g.id, n), g.drain()));
        let recording = g.bus.stop_recording().expect("it was recording");
        let mut replay = Replay::new(&recording, Game::new().bus);
        repeat(count, |_| replay.step())
    }),
    ("Trace::mermaid, for each listener", |g, count| {
        subscribers(g, count);
        g.bus.start_trace(usize::MAX);
        g.bus.send(NEWS, 0);
        g.drain();
        cpu_time(|| g.bus.trace().map(|trace| trace.mermaid().to_string()))
    }),
];
