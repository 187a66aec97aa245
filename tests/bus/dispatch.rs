//! Where handlers run.

use std::sync::{Arc, Mutex};
use std::thread;

use tickbus::rayon::{ThreadPool, ThreadPoolBuilder};
use tickbus::{Builder, Dispatch, Pool, Topic};

use crate::probe::*;

/// Delivers one slow round, and names the thread that handled each message.
///
/// With `wait_for_pool`, the owner dawdles over the later messages until another thread has joined
/// in, so that a busy machine cannot leave it with the whole round.
fn handling_threads(builder: Builder<u32, Probe>, wait_for_pool: bool) -> Vec<String> {
    let owner = thread::current().id();
    let names = Arc::new(Mutex::new(vec![String::new(); 64]));
    let log = names.clone();
    let (mut bus, sink) = with_probe(builder);
    let relay = Probe::with(move |n, cx| {
        let me = thread::current();
        let name = if me.id() == owner { "owner" } else { me.name().unwrap_or("unnamed") };
        let mut log = log.lock().unwrap();
        log[n as usize] = name.into();
        let is_alone = log.iter().all(|name| name.is_empty() || name == "owner");
        drop(log);
        thread::sleep(if wait_for_pool && is_alone && n >= 32 { ms(200) } else { ms(1) / 2 });
        cx.send(sink, n);
    });
    let relays: Vec<_> = (0..8).map(|_| bus.add(relay.clone())).collect();
    (0..64).for_each(|n| bus.send(relays[n as usize % 8], n));
    bus.drain(ZERO);
    assert_eq!(seen(&bus, sink), Vec::from_iter(0..64));
    names.lock().unwrap().clone()
}

/// The distinct names other than the owner's.
fn helpers(mut threads: Vec<String>) -> Vec<String> {
    threads.retain(|name| name != "owner");
    threads.sort();
    threads.dedup();
    threads
}

fn engine_pool() -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "engine".into()).build().unwrap()
}

fn has_several_cores() -> bool {
    thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

#[test]
fn serial_dispatch_stays_on_the_owners_thread() {
    let threads = handling_threads(builder().dispatch(Dispatch::Serial).pool(engine_pool()), false);
    assert_eq!(threads, ["owner"; 64]);
}

#[test]
fn parallel_dispatch_uses_the_pool_that_it_is_given() {
    let builder = builder().dispatch(Dispatch::Parallel).pool(engine_pool());
    assert_eq!(helpers(handling_threads(builder, true)), ["engine"]);
}

#[test]
fn the_default_pool_is_not_the_global_one() {
    let parallel = || builder().dispatch(Dispatch::Parallel);
    let own = helpers(handling_threads(parallel(), has_several_cores()));
    let global = helpers(handling_threads(parallel().pool(Pool::Global), has_several_cores()));
    assert!(own.iter().all(|name| name.starts_with("tickbus")), "{own:?}");
    assert!(global.iter().all(|name| name == "unnamed"), "{global:?}");
    assert!(!has_several_cores() || !own.is_empty() && !global.is_empty());
}

#[test]
fn auto_dispatch_moves_a_slow_round_to_the_pool_midway_if_there_is_a_second_core() {
    let threads = handling_threads(builder().pool(engine_pool()), has_several_cores());
    assert_eq!(threads[0], "owner");
    assert_eq!(helpers(threads) == ["engine"], has_several_cores());
}

#[test]
fn what_a_listener_muted_stays_muted_when_auto_moves_the_round_to_the_pool() {
    let mut bus = builder().build();
    let quitter = bus.add(Probe::on(0, |cx| cx.unsubscribe(NEWS)));
    let slow = [(); 2].map(|()| bus.add(Probe::with(|_, _| thread::sleep(ms(1)))));
    bus.subscribe(quitter, NEWS);
    bus.send(quitter, 0);
    (0..12).for_each(|n| bus.send(slow[n % 2], 1));
    bus.send(NEWS, 2);
    bus.drain(ZERO);
    assert_eq!(seen(&bus, quitter), [0]);
}

#[test]
fn a_round_among_more_listeners_than_fit_in_a_cache_is_delivered_whole() {
    let mut bus = builder().dispatch(Dispatch::Serial).build();
    let ids: Vec<_> = (0..200_000).map(|_| bus.add(Probe::new())).collect();
    let few = Vec::from_iter(ids.into_iter().step_by(500));
    for &id in &few {
        bus.subscribe(id, NEWS);
        bus.send(id, 0);
    }
    bus.send(NEWS, 1);
    bus.send(NOBODY, 2);
    assert_eq!(bus.drain(ZERO).delivered, 800);
    assert!(few.iter().all(|&id| seen(&bus, id) == [0, 1]));
}

#[test]
fn two_topics_in_one_round_each_reach_their_own_subscribers() {
    in_both_modes(|builder| {
        let (mut bus, sport) = (builder.build(), Topic::named("sport"));
        let ids: Vec<_> = (0..1000).map(|_| bus.add(Probe::new())).collect();
        for pair in ids.chunks(2) {
            bus.subscribe(pair[0], NEWS);
            bus.subscribe(pair[1], sport);
        }
        bus.send(NEWS, 0);
        bus.send(sport, 1);
        bus.drain(ZERO);
        assert!(ids.iter().zip(0..).all(|(&id, n)| seen(&bus, id) == [n % 2]));
    });
}
