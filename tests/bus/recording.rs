//! A replay follows rollbacks and `run_for`, and a recording says when it cannot.

use std::iter;

use tickbus::rayon::iter::{IntoParallelIterator, ParallelIterator};
use tickbus::{Bus, Context, Letter, Listener, ListenerId, Recording, Replay, Report, Snapshot};

use crate::probe::{ZERO, ms};

const LEAVE: u32 = 0;

#[derive(Clone, Default, Hash)]
struct Sum(u32);

impl Listener<u32> for Sum {
    fn on_message(&mut self, &n: &u32, cx: &mut Context<'_, u32>) -> bool {
        self.0 = self.0.wrapping_mul(31).wrapping_add(n);
        match n {
            LEAVE => cx.remove(cx.me()),
            _ if n % 3 == 0 => _ = cx.send_after(ms((n % 4).into()), cx.me(), n + 1),
            _ => {}
        }
        true
    }
}

type Game = Bus<u32, Sum>;

fn game() -> (Game, ListenerId) {
    let mut bus = Game::new();
    let id = bus.add(Sum(0));
    (bus, id)
}

/// The report and the checksum after each drain, and the bus at the end.
fn replay(recording: &Recording<u32, Sum>) -> (Vec<(Report, u64)>, Game) {
    let mut replay = Replay::new(recording, Game::new());
    let drains = iter::from_fn(|| Some((replay.step()?, replay.bus().checksum()))).collect();
    (drains, replay.into_bus())
}

#[test]
fn a_replay_follows_restores_of_every_kind_of_snapshot() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut bus, id) = game();
        let mut ring: [Snapshot<u32, Sum>; 4] = [(); 4].map(|()| bus.snapshot());
        bus.start_recording();
        bus.send(id, 1);
        ring[0] = bus.snapshot();
        bus.start_recording();
        let mut drains = Vec::new();
        for _ in 0..60 {
            let (slot, n) = (rng.usize(..4), rng.u32(1..50));
            match rng.u8(..12) {
                0 | 1 => bus.snapshot_into(&mut ring[slot]),
                2 | 3 => bus.restore(&ring[slot]),
                4 => ring[slot] = ring[rng.usize(..4)].clone(),
                5 => ring[slot] = bus.snapshot_with(|_, _| Sum(n)),
                6 => bus.restore_with(&ring[slot], |_, _| Sum(n)),
                7 => {
                    bus.get_mut(id).unwrap().0 = n;
                    bus.snapshot_into(&mut ring[slot]);
                    bus.restore(&ring[rng.usize(..4)]);
                }
                8 => bus.send(id, n),
                9 => _ = bus.send_after(ms(n.into()), id, n),
                _ => drains.push((bus.drain(ms(5)), bus.checksum())),
            }
        }
        let (replayed, end) = replay(&bus.stop_recording().unwrap());
        assert_eq!((replayed, end.checksum()), (drains, bus.checksum()), "seed {seed}");
    }
}

#[test]
fn runs_of_sends_keep_their_place_among_all_that_can_come_between_them() {
    for seed in 0..200 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let builder = || Game::builder().max_queued(if seed % 2 == 0 { 12 } else { 1000 });
        let mut bus = builder().build();
        let id = bus.add(Sum(0));
        let mut producer = bus.producer();
        bus.start_recording();
        let (mut saved, mut drains) = (bus.snapshot(), Vec::new());
        for _ in 0..40 {
            let n = rng.u32(1..50);
            match rng.u8(..14) {
                0 => bus.snapshot_into(&mut saved),
                1 => bus.restore(&saved),
                2 => bus.restore_with(&saved, |_, _| Sum(n)),
                3 => bus.start_trace(16),
                4 | 5 => drop(bus.stop_trace()),
                6 => _ = bus.post(Letter::new(id, n).urgent()),
                7 => _ = bus.send_now(id, n),
                8 => bus.par_send((n..n + 3).into_par_iter().map(|n| (id, n))),
                9 => (n..n + 3).for_each(|n| producer.send(id, n).unwrap()),
                10 => _ = producer.send_after(ms(1), id, n).unwrap(),
                _ => drains.push((bus.drain(ms(5)), bus.checksum())),
            }
            (0..rng.u8(..6)).for_each(|_| bus.send(id, rng.u32(1..50)));
        }
        let (replayed, end) = replay(&bus.stop_recording().unwrap());
        assert_eq!((replayed, end.checksum()), (drains, bus.checksum()), "seed {seed}");
    }
}

#[test]
fn a_recording_of_a_replay_replays_alike() {
    let (mut bus, id) = game();
    bus.start_recording();
    bus.send_every(ms(2), id, 3);
    let saved = bus.snapshot();
    bus.run_for(ms(9));
    bus.restore(&saved);
    bus.run_for(ms(5));
    let first = bus.stop_recording().unwrap();

    let mut recorder = Game::new();
    recorder.start_recording();
    let mut second = Replay::new(&first, recorder);
    while second.step().is_some() {}
    assert_eq!(replay(&second.into_bus().stop_recording().unwrap()).0, replay(&first).0);
}

#[test]
fn a_replay_repeats_each_drain_of_a_run_for() {
    let (mut bus, id) = game();
    bus.start_recording();
    bus.send_every(ms(3), id, 6);
    bus.producer().send_after(ms(4), id, 12).unwrap();
    let total = bus.run_for(ms(20));
    let recording = bus.stop_recording().unwrap();

    let (drains, end) = replay(&recording);
    assert_eq!([drains.len(), recording.drains()], [bus.frame() as usize; 2]);
    assert_eq!(drains.iter().map(|(report, _)| report.delivered).sum::<u64>(), total.delivered);
    assert_eq!(end.checksum(), bus.checksum());
}

#[test]
fn listeners_that_leave_during_a_run_for_can_be_taken_after_its_replay() {
    let (mut bus, early) = game();
    bus.send(early, LEAVE);
    bus.drain(ZERO);
    bus.start_recording();
    let ids = [1, 2, 3].map(|delay| {
        let id = bus.add(Sum(0));
        bus.send_after(ms(delay), id, LEAVE);
        id
    });
    bus.run_for(ms(10));
    let replayed = replay(&bus.stop_recording().unwrap()).1;
    for mut bus in [bus, replayed] {
        let saved = bus.snapshot();
        assert!(bus.take_removed().iter().map(|&(id, _)| id).eq(ids));
        bus.restore(&saved);
        bus.drain(ZERO);
        assert!(bus.take_removed().is_empty());
    }
}

#[test]
fn a_recording_says_whether_a_listener_was_lent_out() {
    let is_flagged = |touch: fn(&mut Game, ListenerId)| {
        let (mut bus, id) = game();
        bus.get_mut(id).unwrap().0 = 1;
        bus.start_recording();
        touch(&mut bus, id);
        bus.stop_recording().unwrap().may_be_incomplete()
    };
    assert!(is_flagged(|bus, id| bus.get_mut(id).unwrap().0 = 2));
    assert!(is_flagged(|bus, _| bus.iter_mut().for_each(|(_, sum)| sum.0 = 2)));
    assert!(is_flagged(|bus, _| bus.par_iter_mut().for_each(|(_, sum)| sum.0 = 2)));
    assert!(!is_flagged(|bus, id| _ = (bus.get(id).is_some(), bus.send_now(id, 1))));
    assert!(!is_flagged(|bus, _| assert!(bus.get_mut(ListenerId::fixed(9)).is_none())));
}
