//! How the cost of each public call grows: `cargo bench --bench growth [-- FILTER]`.
//!
//! Each figure is the thread CPU time of one call at a size of 10 N, over its time at N. So 1 is
//! constant and 10 is linear, though cache misses can double or treble either. `FILTER` selects the
//! rows whose names contain it. With `--features serde` it covers saving and loading too.

mod calls;
mod loads;
mod patterns;

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use tickbus::{Bus, Clock, Context, Dispatch, Inbox, Key, Letter, Listener, ListenerId, Topic};

const N: u64 = 5_000;
const HOUR: Duration = Duration::from_secs(3600);
const NEWS: Topic = Topic::named("news");
/// The message that makes a handler use each of its requests.
const BUSY: u64 = u64::MAX;

#[derive(Clone, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Actor;

impl Listener<u64> for Actor {
    fn on_message(&mut self, &message: &u64, cx: &mut Context<'_, u64>) -> bool {
        if message == BUSY {
            let (me, key) = (cx.me(), Key::named("busy"));
            cx.send(me, 0);
            let timer = cx.send_every(HOUR, me, 0);
            cx.cancel(timer);
            cx.post(Letter::new(me, 0).after(HOUR).keep_latest(key));
            black_box(cx.key_due(me, key));
            cx.cancel_key(me, key);
            cx.subscribe(Topic::named("busy"));
            cx.unsubscribe(Topic::named("busy"));
        }
        true
    }
}

/// A bus with one of everything.
struct Game {
    bus: Bus<u64, Actor>,
    id: ListenerId,
    inbox: Inbox,
    clock: Clock,
}

impl Game {
    fn new() -> Self {
        let mut bus = Bus::builder().dispatch(Dispatch::Serial).max_dead_letters(1 << 20).build();
        let (id, inbox, clock) = (bus.add(Actor), bus.add_inbox(), bus.add_clock());
        bus.subscribe(id, NEWS);
        Self { bus, id, inbox, clock }
    }

    fn letter(&self, message: u64) -> Letter<u64> {
        Letter::new(self.id, message)
    }

    fn drain(&mut self) {
        self.bus.drain(Duration::ZERO);
    }
}

/// In seconds.
fn cpu_time<T>(work: impl FnOnce() -> T) -> f64 {
    let start = ThreadTime::now();
    black_box(work());
    start.elapsed().as_secs_f64()
}

/// The least of three, since other work on the machine only ever adds time.
fn best(mut measure: impl FnMut() -> f64) -> f64 {
    measure().min(measure()).min(measure())
}

/// The time of one call, on a bus that has been given `size` of some load.
fn time_call(load: loads::Load, size: u64, call: calls::Call) -> f64 {
    let mut game = Game::new();
    let _lanes = load(&mut game, size);
    // The first call may build an index. The second says how many fit in a sample.
    call(&mut game);
    let count = (1e-3 / cpu_time(|| call(&mut game))).clamp(1.0, 256.0) as u32;
    best(|| cpu_time(|| (0..count).for_each(|_| call(black_box(&mut game))))) / f64::from(count)
}

fn main() {
    let filter = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();

    print!("{:<46}", "One call, on a bus with many");
    loads::ALL.iter().for_each(|(name, _)| print!(" {name:>7}"));
    for &(name, call) in calls::ALL.iter().filter(|(name, _)| name.contains(&filter)) {
        print!("\n{name:<46}");
        for &(_, load) in loads::ALL {
            print!(" {:>7.1}", time_call(load, 10 * N, call) / time_call(load, N, call));
        }
    }

    println!("\n\n{:<62} {:>9} {:>9} {:>7}", "Many calls, for each", "ns at N", "at 10 N", "ratio");
    for (name, pattern) in patterns::ALL.iter().filter(|(name, _)| name.contains(&filter)) {
        let each = |size: u64| best(|| pattern(&mut Game::new(), size)) * 1e9 / size as f64;
        let (small, large) = (each(N), each(10 * N));
        println!("{name:<62} {small:>9.0} {large:>9.0} {:>7.1}", large / small);
    }
}
