//! Batches long enough to fill blocks, which a serial round delivers where they lie.

use tickbus::{Builder, DeadReason, Dispatch, Key, Letter, ListenerId, Producer};

use crate::probe::*;

/// Two full blocks and a part of one.
const LONG: u32 = 2500;

/// Each test's frame comes twice, because `Auto` delivers in place only what it has measured.
fn twice_in_every_mode(builder: Builder<u32, Probe>, frame: impl Fn(&mut TestBus, ListenerId)) {
    for dispatch in [Dispatch::Serial, Dispatch::Auto, Dispatch::Parallel] {
        let mut bus = builder.clone().dispatch(dispatch).build();
        for _ in 0..2 {
            let id = bus.add(Probe::new());
            frame(&mut bus, id);
        }
    }
}

fn batch(producer: &mut Producer<u32>, to: ListenerId, messages: impl Iterator<Item = u32>) {
    let mut batch = producer.batch();
    messages.for_each(|n| batch.send(to, n).unwrap());
}

#[test]
fn blocks_keep_their_place_among_other_mail() {
    twice_in_every_mode(builder(), |bus, id| {
        let (mut first, mut second) = (bus.producer(), bus.producer());
        bus.send_after(ZERO, id, 2 * LONG + 1);
        bus.send(id, 0);
        first.send(id, 1).unwrap();
        batch(&mut first, id, 2..LONG);
        second.send(id, LONG).unwrap();
        batch(&mut second, id, LONG + 1..=2 * LONG);
        assert_eq!(bus.drain(ZERO).delivered, u64::from(2 * LONG + 2));
        assert_eq!(seen(bus, id), Vec::from_iter(0..2 * LONG + 2));
    });
}

#[test]
fn a_round_of_nothing_but_blocks_is_delivered() {
    twice_in_every_mode(builder(), |bus, id| {
        batch(&mut bus.producer(), id, 0..2048);
        assert_eq!(bus.drain(ZERO).rounds, 1);
        assert_eq!(seen(bus, id), Vec::from_iter(0..2048));
    });
}

#[test]
fn dead_letters_and_inbox_mail_come_out_of_blocks_in_order() {
    twice_in_every_mode(builder(), |bus, id| {
        let (inbox, mut producer) = (bus.add_inbox(), bus.producer());
        bus.send(NOBODY, 0);
        let mut batch = producer.batch();
        for n in 1..LONG {
            let to = [NOBODY, inbox.id()].get(n as usize % 1100).copied();
            batch.send(to.unwrap_or(id), n).unwrap();
        }
        drop(batch);
        bus.drain(ZERO);
        assert_eq!(dead(bus), [0, 1100, 2200].map(|n| (n, DeadReason::NoListener)));
        assert_eq!(mail(bus, inbox), [1, 1101, 2201]);
        assert_eq!(seen(bus, id).len(), LONG as usize - 6);
    });
}

#[test]
fn keyed_letters_keep_their_place_beside_blocks() {
    twice_in_every_mode(builder(), |bus, id| {
        let (mut first, mut second) = (bus.producer(), bus.producer());
        bus.post(Letter::new(id, 9999).keep_latest(BUFF));
        batch(&mut first, id, 0..LONG);
        batch(&mut second, id, LONG..2 * LONG);
        second.post(Letter::new(id, 2 * LONG).keep_latest(BUFF)).unwrap();
        batch(&mut second, id, 2 * LONG + 1..3 * LONG);
        assert_eq!(bus.drain(ZERO).merged, 1);
        assert_eq!(seen(bus, id), Vec::from_iter(0..3 * LONG));
    });
}

#[test]
fn the_owners_keyed_letters_are_merged_in_a_round_with_blocks() {
    twice_in_every_mode(builder(), |bus, id| {
        bus.post(Letter::new(id, 9999).keep_latest(BUFF));
        bus.post(Letter::new(id, 0).keep_latest(BUFF));
        batch(&mut bus.producer(), id, 1..LONG);
        bus.drain(ZERO);
        assert_eq!(seen(bus, id), Vec::from_iter(0..LONG));
    });
}

#[test]
fn blocks_count_towards_the_limits_of_the_queue() {
    twice_in_every_mode(builder().max_queued(4000).max_dead_letters(1), |bus, id| {
        batch(&mut bus.producer(), id, 0..LONG);
        batch(&mut bus.producer(), id, LONG..4001);
        bus.drain(ZERO);
        assert_eq!(seen(bus, id), Vec::from_iter(0..4000));
        assert_eq!(dead(bus), [(4000, DeadReason::QueueFull)]);
    });
    twice_in_every_mode(builder().max_queued(2050).max_timers(1), |bus, id| {
        let repeat = bus.send_every(ns(1), id, 9999);
        batch(&mut bus.producer(), id, 0..2048);
        let report = bus.drain(ns(5));
        assert_eq!((report.delivered, report.dead), (2051, 2));
        bus.cancel(repeat);
    });
}

#[test]
fn a_budget_cuts_through_blocks() {
    twice_in_every_mode(builder(), |bus, id| {
        let mut producer = bus.producer();
        bus.set_budget(Some(1500));
        batch(&mut producer, id, 0..LONG);
        assert_eq!(bus.drain(ZERO).held_over, 1000);
        bus.set_budget(None);
        batch(&mut producer, id, LONG..2 * LONG);
        bus.drain(ZERO);
        assert_eq!(seen(bus, id), Vec::from_iter(0..2 * LONG));
    });
}

#[test]
fn blocks_take_room_in_their_lane_only_until_the_drain() {
    let (mut bus, id) = with_probe(builder().lane_capacity(2048).dispatch(Dispatch::Serial));
    let mut producer = bus.producer();
    for _ in 0..3 {
        batch(&mut producer, id, 0..2048);
        assert!(producer.send(id, 0).unwrap_err().is_full());
        assert_eq!(bus.drain(ZERO).delivered, 2048);
    }
}

#[test]
fn timers_set_from_blocks_have_the_same_ids_in_every_mode() {
    let [serial, parallel] = [Dispatch::Serial, Dispatch::Parallel].map(|dispatch| {
        let mut bus = builder().dispatch(dispatch).build();
        let id = bus.add(Probe::with(|n, cx| _ = cx.send_after(ms(1), NOBODY, n)));
        bus.send(id, 0);
        batch(&mut bus.producer(), id, 1..LONG);
        bus.drain(ZERO);
        bus.timers().iter().map(|timer| (timer.id, *timer.message)).collect::<Vec<_>>()
    });
    assert_eq!(serial.len(), LONG as usize);
    assert_eq!(serial, parallel);
}

#[test]
fn blocks_alone_or_with_keyed_letters_stop_at_max_queued() {
    twice_in_every_mode(builder().max_queued(2047), |bus, id| {
        batch(&mut bus.producer(), id, 0..2048);
        bus.drain(ZERO);
        assert_eq!(dead(bus), [(2047, DeadReason::QueueFull)]);
    });
    twice_in_every_mode(builder().max_queued(2049), |bus, id| {
        let mut producer = bus.producer();
        batch(&mut producer, id, 0..2048);
        for n in [2048, 2049] {
            producer.post(Letter::new(id, n).keep_first(Key::new(n.into()))).unwrap();
        }
        bus.drain(ZERO);
        assert_eq!(dead(bus), [(2049, DeadReason::QueueFull)]);
    });
}
