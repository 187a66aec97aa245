//! Panics in the user's code, and a bus that goes while it is in use.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use tickbus::{Bus, Context, Dispatch, Letter, Listener, ListenerId, SendError};

use crate::probe::*;
use crate::threads::*;

#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    Clone,
    Drop,
    Eq,
}

/// Counts the payloads that are alive.
#[derive(Clone, Default)]
struct Census(Arc<AtomicI64>);

impl Census {
    fn payload(&self, number: u32, flaw: Flaw) -> Payload {
        self.0.fetch_add(1, Relaxed);
        Payload { number, flaw, census: self.clone() }
    }

    fn alive(&self) -> i64 {
        self.0.load(Relaxed)
    }
}

struct Payload {
    number: u32,
    flaw: Flaw,
    census: Census,
}

impl Payload {
    fn fail_in(&self, flaw: Flaw) {
        if self.flaw == flaw {
            boom(self.number);
        }
    }
}

impl Clone for Payload {
    fn clone(&self) -> Self {
        self.fail_in(Flaw::Clone);
        self.census.payload(self.number, self.flaw)
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.fail_in(Flaw::Eq);
        other.fail_in(Flaw::Eq);
        self.number == other.number
    }
}

impl Drop for Payload {
    fn drop(&mut self) {
        self.census.0.fetch_sub(1, Relaxed);
        self.fail_in(Flaw::Drop);
    }
}

struct Log(Vec<u32>);

impl Listener<Payload> for Log {
    fn on_message(&mut self, payload: &Payload, _: &mut Context<'_, Payload>) -> bool {
        self.0.push(payload.number);
        true
    }
}

/// Runs a test in both modes. Afterwards the bus must still work, and drop each payload once.
fn with_payloads(test: impl Fn(&mut Bus<Payload, Log>, ListenerId, &Census)) {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let census = Census::default();
        let mut bus = Bus::builder().dispatch(dispatch).build();
        let id = bus.add(Log(Vec::new()));
        test(&mut bus, id, &census);
        bus.producer().send(id, census.payload(99, Flaw::None)).unwrap();
        assert_eq!(bus.drain(ZERO).panicked, 0);
        assert_eq!(bus.get(id).unwrap().0.last(), Some(&99));
        drop(bus);
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn handlers_that_panic_while_producers_send_cost_one_delivery_each() {
    in_both_modes(|builder| {
        let mut bus = builder.catch_panics(true).lane_capacity(64).build();
        let fragile = Probe::with(|n, _| {
            if n % 10 == 0 {
                boom(n);
            }
        });
        let ids = [bus.add(fragile.clone()), bus.add(fragile)];
        let senders = ids.map(|id| {
            let mut producer = bus.producer();
            thread::spawn(move || {
                (0..1000).try_for_each(|n| producer.send_timeout(id, n, PATIENCE))
            })
        });
        let (mut delivered, mut panicked) = (0, 0);
        until(|| {
            let report = bus.drain(ZERO);
            (delivered, panicked) = (delivered + report.delivered, panicked + report.panicked);
            delivered == 2000
        });
        senders.into_iter().for_each(|sender| sender.join().unwrap().unwrap());
        assert_eq!(panicked, 200);
        ids.into_iter().for_each(|id| assert_in_order(seen(&bus, id), 1, 1000));
    });
}

#[test]
fn panics_in_drop_cost_no_delivery() {
    with_payloads(|bus, id, census| {
        let (other, mut producer) = (bus.add(Log(Vec::new())), bus.producer());
        producer.send(id, census.payload(1, Flaw::Drop)).unwrap();
        producer.batch().send(other, census.payload(2, Flaw::Drop)).unwrap();
        producer.send_after(ZERO, id, census.payload(3, Flaw::Drop)).unwrap();
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ZERO)), 1);
        assert_eq!((bus.last_report().delivered, bus.last_report().panicked), (3, 3));
    });
}

#[test]
fn a_panic_in_the_drop_of_a_cancelled_timer_waits_for_the_end_of_the_drain() {
    with_payloads(|bus, id, census| {
        let mut producer = bus.producer();
        let in_lane = producer.send_after(ms(1), id, census.payload(1, Flaw::Drop)).unwrap();
        let in_wheel = bus.send_after(ms(1), id, census.payload(2, Flaw::Drop));
        producer.send(id, census.payload(3, Flaw::None)).unwrap();
        assert!(bus.cancel(in_wheel) && bus.cancel(in_lane));
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ms(1))), 2);
        assert_eq!((bus.last_report().cancelled, bus.last_report().panicked), (2, 2));
        assert_eq!(bus.get(id).unwrap().0, [3]);
    });
}

#[test]
fn a_panic_in_clone_costs_one_occurrence_of_a_repeat() {
    with_payloads(|bus, id, census| {
        let mut producer = bus.producer();
        producer.send_every(ms(1), id, census.payload(1, Flaw::Clone)).unwrap();
        producer.send_every(ms(1), id, census.payload(2, Flaw::None)).unwrap();
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ms(2))), 1);
        assert_eq!((bus.last_report().panicked, bus.pending_timers()), (2, 2));
        assert_eq!(bus.get(id).unwrap().0, [2, 2]);
    });
}

#[test]
fn a_panic_in_clone_costs_one_inbox_its_copy() {
    with_payloads(|bus, id, census| {
        let inboxes = [bus.add_inbox(), bus.add_inbox()];
        assert!(bus.subscribe(id, NEWS));
        assert!(inboxes.iter().all(|&inbox| bus.subscribe_inbox(inbox, NEWS)));
        bus.send(NEWS, census.payload(1, Flaw::Clone));
        bus.send(NEWS, census.payload(2, Flaw::None));
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ZERO)), 1);
        assert_eq!(bus.get(id).unwrap().0, [1, 2]);
        for inbox in inboxes {
            let last = std::iter::from_fn(|| bus.take_mail(inbox)).last();
            assert_eq!(last.unwrap().message.number, 2);
        }
    });
}

#[test]
fn a_panic_in_eq_keeps_both_letters() {
    with_payloads(|bus, id, census| {
        let mut producer = bus.producer();
        for _ in 0..2 {
            let letter = Letter::new(id, census.payload(1, Flaw::Eq));
            producer.post(letter.after(ms(1)).unique()).unwrap();
        }
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ms(1))), 1);
        assert_eq!(bus.last_report().panicked, 1);
        assert_eq!(bus.get(id).unwrap().0, [1, 1]);
    });
}

#[test]
fn panics_in_drop_as_the_bus_goes_still_close_and_empty_every_lane() {
    let (census, bus) = (Census::default(), Bus::<Payload, Log>::new());
    let mut producers = [bus.producer(), bus.producer()];
    for (number, producer) in (1..).zip(&mut producers) {
        producer.send(NOBODY, census.payload(number, Flaw::Drop)).unwrap();
        producer.send_after(ms(1), NOBODY, census.payload(9, Flaw::Drop)).unwrap();
    }
    assert_eq!(payload_of::<u32, _>(|| drop(bus)), 1);
    assert_eq!(census.alive(), 0);
    for mut producer in producers {
        assert!(producer.send(NOBODY, census.payload(0, Flaw::None)).unwrap_err().is_closed());
    }
}

#[test]
fn dropping_the_bus_under_sending_and_waiting_producers_drops_each_payload_once() {
    for drains in 0..50 {
        let (census, start) = (Census::default(), Barrier::new(6));
        let mut bus = Bus::<Payload, Log>::builder().lane_capacity(100).build();
        let (inbox, shared) = (bus.add_inbox(), bus.shared_producer());
        let payload = || census.payload(0, Flaw::None);
        let send_until_closed = |kind| {
            let mut producer = shared.producer();
            start.wait();
            loop {
                let sent = match kind {
                    0 => producer.send(inbox, payload()),
                    1 => producer.batch().send_after(ms(1), inbox, payload()).map(drop),
                    2 => shared.producer().send(inbox, payload()),
                    3 => producer.send_timeout(inbox, payload(), Duration::MAX),
                    _ => shared.send_timeout(inbox, payload(), Duration::MAX),
                };
                match sent {
                    Err(SendError::Closed(_)) => return producer,
                    Ok(()) if kind != 2 => {}
                    _ => thread::sleep(Duration::from_micros(20)),
                }
            }
        };
        let producers = thread::scope(|scope| {
            let senders = [0, 1, 2, 3, 4].map(|kind| scope.spawn(move || send_until_closed(kind)));
            start.wait();
            (0..drains).for_each(|_| _ = bus.drain(ZERO));
            drop(bus);
            senders.map(|sender| sender.join().unwrap())
        });
        drop((producers, shared));
        assert_eq!(census.alive(), 0);
    }
}

#[test]
fn a_batch_that_outlives_the_bus_drops_what_it_holds() {
    let (census, bus) = (Census::default(), Bus::<Payload, Log>::new());
    let mut producer = bus.producer();
    let mut batch = producer.batch();
    batch.send(NOBODY, census.payload(1, Flaw::None)).unwrap();
    drop(bus);
    assert!(batch.send(NOBODY, census.payload(2, Flaw::None)).unwrap_err().is_closed());
    assert_eq!(census.alive(), 0);
}
