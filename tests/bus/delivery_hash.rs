//! The delivery hash.

use std::hash::{Hash, Hasher};

use tickbus::{Bus, Dispatch, Key, Letter, ListenerId, Replay, Topic};

use crate::probe::*;

const HUD: ListenerId = ListenerId::local("hud");

fn hash_after(play: impl FnOnce(&mut TestBus, [ListenerId; 2])) -> u64 {
    let mut bus = builder().build();
    let ids = [(); 2].map(|()| bus.add(Probe::new()));
    bus.subscribe(ids[0], NEWS);
    bus.hash_deliveries();
    play(&mut bus, ids);
    bus.drain(ms(1));
    bus.drain(ms(1));
    bus.delivery_hash().unwrap()
}

#[test]
fn every_part_of_a_delivery_counts() {
    let mut hashes = vec![
        hash_after(|_, _| {}),
        hash_after(|bus, [a, _]| bus.send(a, 20)),
        hash_after(|bus, [a, _]| bus.send(a, 21)),
        hash_after(|bus, [_, b]| bus.send(b, 20)),
        hash_after(|bus, _| bus.send(NEWS, 20)),
        hash_after(|bus, [a, b]| _ = bus.post(Letter::new(a, 20).from(b))),
        hash_after(|bus, [a, _]| _ = bus.send_after(ms(2), a, 20)),
        hash_after(|bus, [a, _]| [20, 21].into_iter().for_each(|n| bus.send(a, n))),
        hash_after(|bus, [a, _]| [21, 20].into_iter().for_each(|n| bus.send(a, n))),
        hash_after(|bus, [a, _]| _ = bus.send_now(a, 20)),
        hash_after(|bus, [a, _]| _ = bus.send_now(a, 21)),
        hash_after(|bus, _| _ = bus.offer(NEWS, 20)),
        hash_after(|bus, _| _ = bus.offer(NEWS, 21)),
        hash_after(|bus, [a, _]| {
            bus.remove(a);
            bus.send(a, 20);
        }),
    ];
    let count = hashes.len();
    hashes.sort_unstable();
    hashes.dedup();
    assert_eq!(hashes.len(), count);
}

/// Mail of every kind, much of it for nobody. `watch` bit 0 is the trace, 1 local listeners, and 2 batches.
fn busy_game(seed: u64, dispatch: Dispatch, watch: u8) -> Option<u64> {
    let (mut bus, mut rng) = (builder().dispatch(dispatch).build(), fastrand::Rng::with_seed(seed));
    let script = |n: u32, cx: &mut tickbus::Context<'_, u32>| match n % 64 {
        0 => cx.send(NEWS, n + 9),
        1 => cx.send(HUD, n),
        2 => _ = cx.post(Letter::new(cx.me(), n + 7).after(ms(1)).keep_latest(BUFF)),
        3 => cx.cancel_key(cx.me(), BUFF),
        4 => cx.unsubscribe(NEWS),
        5 => cx.subscribe(NEWS),
        _ => {}
    };
    let mut to = vec![NEWS.into(), Topic::new(1).into(), NOBODY.into(), HUD.into()];
    to.push(bus.add_inbox().into());
    to.extend((0..6).map(|_| tickbus::Address::from(bus.add(Probe::with(script)))));
    bus.keep_last(NEWS, true);
    if watch & 1 != 0 {
        bus.start_trace(50);
    }
    if watch & 2 != 0 {
        bus.add_local(HUD, |_| {}).unwrap();
        bus.subscribe(HUD, NEWS);
        bus.subscribe(HUD, Topic::new(1));
    }
    bus.hash_deliveries();
    let mut producer = bus.producer();
    for _ in 0..3 {
        bus.post(Letter::new(to[6], 7).keep_first(Key::new(1)));
        let mail = (0..2200).map(|_| (to[rng.usize(..to.len())], rng.u32(..1000)));
        if watch & 4 != 0 {
            let mut batch = producer.batch();
            mail.for_each(|(to, n)| batch.send(to, n).unwrap());
        } else {
            mail.for_each(|(to, n)| bus.send(to, n));
        }
        bus.drain(ms(1));
        bus.offer(NEWS, 5);
    }
    bus.delivery_hash()
}

#[test]
fn threads_traces_local_listeners_and_batches_do_not_count() {
    for seed in 0..3 {
        let expected = busy_game(seed, Dispatch::Serial, 0);
        for dispatch in [Dispatch::Serial, Dispatch::Auto, Dispatch::Parallel] {
            for watch in [0, 1, 2, 4, 7] {
                assert_eq!(busy_game(seed, dispatch, watch), expected, "{dispatch:?}, {watch}");
            }
        }
    }
}

#[test]
fn a_message_in_a_full_block_counts() {
    let with = |odd: u32| {
        let (mut bus, id) = with_probe(builder().dispatch(Dispatch::Serial));
        bus.hash_deliveries();
        let mut producer = bus.producer();
        let mut batch = producer.batch();
        (0..2500).for_each(|n| batch.send(id, if n == 1500 { odd } else { n }).unwrap());
        drop(batch);
        bus.drain(ms(1));
        bus.drain(ms(1));
        bus.delivery_hash().unwrap()
    };
    assert_ne!(with(0), with(1500));
    assert_eq!(with(1500), hash_after(|bus, [a, _]| (0..2500).for_each(|n| bus.send(a, n))));
}

#[test]
fn a_restore_changes_the_value_and_not_the_setting() {
    let (mut bus, id) = with_probe(builder());
    let without = bus.snapshot();
    bus.hash_deliveries();
    bus.send_now(id, 1);
    let (with, hash) = (bus.snapshot(), bus.delivery_hash());
    bus.restore(&without);
    assert_eq!(bus.checksum(), without.checksum());
    bus.send_now(id, 1);
    assert_eq!(bus.delivery_hash(), hash);

    let mut plain = builder().build();
    plain.restore(&with);
    assert_eq!(plain.checksum(), with.checksum());
    plain.send_now(id, 2);
    assert_eq!(plain.delivery_hash(), hash);
}

#[test]
fn a_replay_has_the_hash_of_the_original_whether_or_not_it_hashes() {
    let (mut bus, id) = with_probe(builder());
    bus.start_recording();
    let mut checksums = Vec::new();
    for frame in 0..6 {
        if frame == 2 {
            bus.hash_deliveries();
        }
        bus.send_now(id, frame);
        bus.send(id, frame);
        bus.drain(ms(1));
        checksums.push(bus.checksum());
    }
    bus.send_every(ms(1), id, 9);
    bus.run_for(ms(5));
    let recording = bus.stop_recording().unwrap();

    for hashes in [false, true] {
        let mut other = builder().build();
        if hashes {
            other.hash_deliveries();
        }
        let mut replay = Replay::new(&recording, other);
        for &checksum in &checksums {
            replay.step();
            assert_eq!(replay.bus().checksum(), checksum);
        }
        while replay.step().is_some() {}
        assert_eq!(replay.bus().checksum(), bus.checksum());
    }
}

#[test]
#[cfg(feature = "serde")]
fn a_longer_run_makes_no_longer_a_recording() {
    let steps = |span| {
        let mut bus = Bus::<u32>::new();
        let id = bus.add(());
        bus.hash_deliveries();
        bus.start_recording();
        bus.send_every(ms(1), id, 9);
        bus.run_for(span);
        bincode::serialize(&bus.stop_recording().unwrap()).unwrap().len()
    };
    assert_eq!(steps(ms(3)), steps(ms(300)));
}

#[test]
fn a_panic_in_hash_costs_no_delivery_and_no_other_message() {
    struct Touchy(u32);
    impl Hash for Touchy {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            if self.0 == 0 {
                boom(7);
            }
            self.0.hash(hasher);
        }
    }
    let hashes = [1, 2].map(|next| {
        let mut bus = Bus::<Touchy>::new();
        let inbox = bus.add_inbox();
        bus.hash_deliveries();
        [0, next].into_iter().for_each(|n| bus.send(inbox, Touchy(n)));
        assert_eq!(payload_of::<u32, _>(|| bus.drain(ZERO)), 7);
        assert_eq!((bus.last_report().inboxed, bus.last_report().panicked), (2, 1));
        bus.delivery_hash()
    });
    assert_ne!(hashes[0], hashes[1]);
}
