//! Where handlers run.

use std::sync::{Arc, Mutex};
use std::thread;

use tickbus::rayon::{self, ThreadPoolBuilder};
use tickbus::{Builder, Dispatch, Pool};

use crate::probe::*;

/// Delivers one slow round, and returns the name of the thread that handled each message.
fn handling_threads(builder: Builder<u32, Probe>) -> Vec<String> {
    let names = Arc::new(Mutex::new(vec![String::new(); 64]));
    let (mut bus, sink) = with_probe(builder);
    let log = names.clone();
    let relay = Probe::with(move |n, cx| {
        thread::sleep(ms(1) / 2);
        log.lock().unwrap()[n as usize] = thread::current().name().unwrap_or_default().into();
        cx.send(sink, n);
    });
    let relays: Vec<_> = (0..8).map(|_| bus.add(relay.clone())).collect();
    (0..64).for_each(|n| bus.send(relays[n as usize % 8], n));
    bus.drain(ZERO);
    assert_eq!(seen(&bus, sink), Vec::from_iter(0..64));
    names.lock().unwrap().clone()
}

fn engine_pool() -> rayon::ThreadPool {
    ThreadPoolBuilder::new().num_threads(2).thread_name(|_| "engine".into()).build().unwrap()
}

fn is_owner(name: &str) -> bool {
    thread::current().name() == Some(name)
}

#[test]
fn serial_dispatch_stays_on_the_owners_thread() {
    let threads = handling_threads(builder().dispatch(Dispatch::Serial).pool(engine_pool()));
    assert!(threads.iter().all(|name| is_owner(name)), "{threads:?}");
}

#[test]
fn parallel_dispatch_uses_the_pool_that_it_is_given() {
    let threads = handling_threads(builder().dispatch(Dispatch::Parallel).pool(engine_pool()));
    assert!(threads.iter().any(|name| name == "engine"), "{threads:?}");
    assert!(threads.iter().all(|name| name == "engine" || is_owner(name)), "{threads:?}");
}

#[test]
fn the_crates_own_pool_and_the_global_one_both_work() {
    for pool in [Pool::Own, Pool::Global] {
        assert_eq!(handling_threads(builder().dispatch(Dispatch::Parallel).pool(pool)).len(), 64);
    }
}

#[test]
fn auto_dispatch_moves_a_slow_round_to_the_pool_midway() {
    let threads = handling_threads(builder().pool(engine_pool()));
    assert!(is_owner(&threads[0]), "{threads:?}");
    assert!(threads.iter().any(|name| name == "engine"), "{threads:?}");
}
