//! A bus of boxed listeners can be checksummed, recorded and replayed.

use std::any::Any;
use std::iter;

use tickbus::{AnyListener, Bus, Context, DynBus, Listener, ListenerId, Recording, Replay};

use crate::probe::{ZERO, boom, ms, payload_of};

type Game = DynBus<u32>;
type Boxed = Box<dyn AnyListener<u32>>;

const BOSS: ListenerId = ListenerId::fixed(0);

struct Sum(u32);

impl Listener<u32> for Sum {
    fn on_message(&mut self, &n: &u32, cx: &mut Context<'_, u32>) -> bool {
        self.0 = self.0.wrapping_mul(31).wrapping_add(n);
        match n % 7 {
            0 => cx.remove(cx.me()),
            1 => _ = cx.send_after(ms(3), cx.me(), n + 2),
            _ => {}
        }
        true
    }
}

struct Nest;

impl Listener<u32> for Nest {
    fn on_message(&mut self, &n: &u32, cx: &mut Context<'_, u32>) -> bool {
        let child = cx.spawn_boxed(Sum(n));
        cx.send(child, n);
        true
    }
}

/// The id is saved too, so that `load` can check the one that it is given.
type Saved = (ListenerId, Option<u32>);

#[expect(clippy::borrowed_box, reason = "that is what the bus lends")]
fn save(id: ListenerId, listener: &Box<dyn AnyListener<u32>>) -> Saved {
    let listener: &dyn Any = &**listener;
    (id, listener.downcast_ref::<Sum>().map(|sum| sum.0))
}

fn load(id: ListenerId, &(saved_id, sum): &Saved) -> Boxed {
    assert_eq!(id, saved_id);
    match sum {
        Some(sum) => Box::new(Sum(sum)),
        None => Box::new(Nest),
    }
}

fn game() -> Game {
    Game::builder().spawning().build()
}

#[test]
fn a_checksum_is_that_of_the_snapshot_and_follows_what_is_saved() {
    let mut bus = game();
    let (sum, nest) = (bus.add_boxed(Sum(1)), bus.add_boxed(Nest));
    bus.send_now(nest, 8);
    let before = bus.checksum_with(save);
    assert_eq!(before, bus.snapshot_with(save).checksum());
    let blind = bus.checksum_with(|_, _| ());
    bus.get_mut_as::<Sum>(sum).unwrap().0 += 1;
    assert_ne!(bus.checksum_with(save), before);
    assert_eq!(bus.checksum_with(|_, _| ()), blind);
}

#[test]
fn a_replay_repeats_adds_removals_spawns_and_restores() {
    for seed in 0..50 {
        let (mut rng, mut bus) = (fastrand::Rng::with_seed(seed), game());
        let mut ids = vec![bus.add_boxed(Nest), bus.add_boxed(Sum(0)), BOSS];
        let (mut saved, mut producer) = (bus.snapshot_with(save), bus.producer());
        bus.start_recording_with(save);
        let mut drains = Vec::new();
        for _ in 0..80 {
            let (id, n) = (ids[rng.usize(..ids.len())], rng.u32(..50));
            match rng.u8(..12) {
                0 => ids.push(bus.add_boxed(Sum(n))),
                1 => _ = bus.add_fixed(BOSS, Box::new(Nest)),
                2 => _ = bus.remove(id),
                3 => saved = bus.snapshot_with(save),
                4 => bus.restore_with(&saved, load),
                5 => producer.send(id, n).unwrap(),
                6 => _ = bus.send_after(ms(2), id, n),
                7 => _ = bus.send_now(id, n),
                8 => bus.send(id, n),
                _ => drains.push((bus.drain(ms(1)), bus.checksum_with(save))),
            }
        }
        let recording = bus.stop_recording_with().unwrap();
        assert!(!recording.may_be_incomplete());
        let mut replay = Replay::new_with(&recording, game(), load);
        let replayed = iter::from_fn(|| Some((replay.step()?, replay.bus().checksum_with(save))));
        assert_eq!(replayed.collect::<Vec<_>>(), drains, "seed {seed}");
        assert_eq!(replay.bus().checksum_with(save), bus.checksum_with(save), "seed {seed}");
    }
}

#[test]
fn a_listener_is_saved_under_the_id_that_it_then_gets() {
    let (mut bus, (sender, saved_ids)) = (game(), std::sync::mpsc::channel());
    bus.start_recording_with(move |id, _| sender.send(id).unwrap());
    let first = bus.add_boxed(Nest);
    bus.remove(first);
    let ids = [first, bus.add_boxed(Nest), bus.add_boxed(Nest), BOSS];
    assert!(bus.add_fixed(BOSS, Box::new(Nest)).is_ok());
    assert_eq!(saved_ids.try_iter().collect::<Vec<_>>(), ids);
}

#[test]
fn a_panic_while_saving_ends_the_recording_and_not_the_game() {
    let mut bus = Game::builder().catch_panics(true).build();
    bus.start_recording_with(|_, _| boom(1));
    bus.drain(ZERO);
    let id = bus.add_boxed(Sum(0));
    assert_eq!((bus.drain(ZERO).panicked, bus.contains(id)), (1, true));
    let recording = bus.stop_recording_with::<()>().unwrap();
    assert_eq!((recording.drains(), recording.may_be_incomplete()), (1, true));
}

#[test]
fn a_change_from_outside_marks_the_recording_as_incomplete() {
    let mut bus = game();
    let id = bus.add_boxed(Sum(0));
    bus.start_recording_with(save);
    bus.get_mut_as::<Sum>(id).unwrap().0 = 5;
    assert!(bus.stop_recording_with::<Saved>().unwrap().may_be_incomplete());
}

#[test]
fn the_wrong_way_to_stop_names_the_right_one_and_the_recording_goes_on() {
    let mut bus = Bus::<u32>::new();
    assert!(bus.stop_recording_with::<u8>().is_none());
    bus.start_recording_with(|_, _| 0_u8);
    let causes: [String; 2] =
        [payload_of(|| bus.stop_recording()), payload_of(|| bus.stop_recording_with::<u16>())];
    assert!(causes.iter().all(|cause| cause.contains("`stop_recording_with::<u8>`")), "{causes:?}");
    assert!(bus.stop_recording_with::<u8>().is_some());

    bus.start_recording();
    let cause: &str = payload_of(|| bus.stop_recording_with::<()>());
    assert!(cause.contains("`stop_recording`") && bus.stop_recording().is_some());
}

/// Goes back twice to a snapshot that is taken during the recording.
fn roll_back(bus: &mut Bus<u32>) {
    let inbox = bus.add_inbox();
    let saved = bus.snapshot();
    for n in 0..2 {
        bus.send_now(inbox.id(), n);
        bus.restore(&saved);
    }
}

#[test]
fn a_recording_with_saved_listeners_follows_plain_restores_too() {
    let mut bus = Bus::new();
    bus.start_recording_with(|_, _| 0_u8);
    roll_back(&mut bus);
    let recording: Recording<u32, u8> = bus.stop_recording_with().unwrap();
    let mut replay = Replay::new_with(&recording, Bus::new(), |_, _| ());
    assert_eq!((replay.step(), replay.bus().checksum()), (None, bus.checksum()));
}

#[test]
#[should_panic = "needs `Replay::new`"]
fn a_recording_that_rewinds_is_refused_without_clones() {
    let mut bus = Bus::new();
    bus.start_recording();
    roll_back(&mut bus);
    _ = Replay::new_with(&bus.stop_recording().unwrap(), Bus::new(), |_, _| ());
}

#[test]
fn a_listener_may_borrow_what_is_dropped_before_its_bus() {
    let mut bus = Bus::<u32, &u32>::new();
    let health = 100;
    bus.add(&health);
    bus.start_recording_with(|_, &&health| health);
    let recording = bus.stop_recording_with::<u32>().unwrap();
    assert_eq!(recording.start().checksum(), bus.checksum());
}
