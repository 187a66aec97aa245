//! The delivery hash of events, and comparing two peers that each have a world.

use std::time::Duration;

use tickbus::desync::{compare_event_recordings, compare_snapshots};
use tickbus::events::{AnyMessage, Events, Flow, NoListener, message};
use tickbus::{Bus, Dispatch, Recording};

const STEP: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Swing;
#[derive(Clone, Debug, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Hit(u32);
#[derive(Clone, Debug)]
struct Push(f32);
#[derive(Clone, Debug)]
struct Pull;
#[derive(Clone, Hash)]
struct Secret(u32);
message!(Swing = "swing", Hit = "hit", Push = "push", Pull = "pull", Secret = "secret");

/// Each entity is a number: the first one's strength, and the second one's health.
type World = Vec<u32>;

fn new_game(dispatch: Dispatch) -> Events<World> {
    let mut events = Events::<World>::from(Bus::builder().dispatch(dispatch).build());
    events.each::<&mut u32>().on(|_: &Swing, strength, cx| cx.send(1, Hit(*strength)));
    events.each::<&mut u32>().on(|hit: &Hit, health, _| *health -= hit.0);
    events.each::<&mut u32>().on(|push: &Push, health, _| *health -= push.0 as u32);
    events.hash_deliveries();
    events
}

/// What the game does to the world outside the handlers.
fn train(world: &mut World, frame: u64) {
    world[0] += u32::from(frame == 300);
}

/// Returns the recording, and the checksum after each frame. It rolls back once in each `period`.
fn play(
    strength: u32,
    period: u64,
    dispatch: Dispatch,
) -> (Recording<AnyMessage, NoListener>, Vec<u64>) {
    let (mut events, mut world) = (new_game(dispatch), vec![strength, 1000]);
    events.start_recording();
    let mut checksums = vec![events.checksum()];
    for frame in 1..=420 {
        if frame % period == 0 {
            let saved = (events.snapshot(), world.clone());
            events.send(1, Hit(period as u32));
            (0..3).for_each(|_| _ = events.drain(STEP, &mut world));
            events.restore(&saved.0);
            world = saved.1;
        }
        train(&mut world, frame);
        if frame == 13 {
            events.send_after(STEP * 400, 0, Swing);
        }
        events.drain(STEP, &mut world);
        checksums.push(events.checksum());
    }
    let recording = events.stop_recording().unwrap();
    #[cfg(feature = "serde")]
    let recording = {
        let file = serde_json::from_str(&serde_json::to_string(&recording).unwrap()).unwrap();
        events.loader().recording(file).unwrap()
    };
    (recording, checksums)
}

#[test]
fn peers_whose_worlds_differ_part_in_the_frame_of_the_hit_and_the_recordings_say_why() {
    let (a, b) = (play(19, 7, Dispatch::Serial), play(20, 11, Dispatch::Parallel));
    assert_eq!(a.1.iter().zip(&b.1).position(|(a, b)| a != b), Some(412));

    let [mut first, mut second] = [Dispatch::Serial; 2].map(new_game);
    let mut worlds = [vec![19, 1000], vec![20, 1000]];
    let replays = [first.replay(&a.0), second.replay(&b.0)];
    let found = compare_event_recordings(replays, worlds.each_mut(), u64::MAX, train).unwrap();
    assert_eq!((found.frame(), found.texts()), (412, [Some("Hit(20)"), Some("Hit(21)")]));
    let chain = found.causes()[1].iter().map(|event| (event.frame, &*event.text));
    assert!(chain.eq([(12, "Swing"), (412, "Hit(21)")]));
    assert!(found.to_string().contains("[hit] Hit(21) from entity 0v0 to entity 1v0"), "{found}");
    assert_eq!(worlds, [[20, 980], [21, 979]]);
    assert!(first.trace().is_none());
}

fn hash_of(play: impl FnOnce(&mut Events<World>)) -> Option<u64> {
    let mut events = new_game(Dispatch::Serial);
    play(&mut events);
    assert_eq!(events.drain(STEP, &mut vec![0, 100]).panicked, 0);
    events.delivery_hash()
}

#[test]
fn a_type_without_hash_counts_by_its_name() {
    let push = hash_of(|events| events.send(1, Push(1.0)));
    assert_eq!(push, hash_of(|events| events.send(1, Push(2.0))));
    assert_ne!(push, hash_of(|events| events.send(1, Pull)));
}

#[test]
fn what_an_interceptor_does_counts() {
    let with = |armour: u32, flow: fn() -> Flow| {
        hash_of(|events| {
            events.each::<&mut u32>().intercept(0, move |hit: &mut Hit, _, _| {
                hit.0 -= armour;
                flow()
            });
            events.send(1, Hit(20));
        })
    };
    assert_ne!(with(0, || Flow::Continue), with(1, || Flow::Continue));
    assert_ne!(with(0, || Flow::Continue), with(0, || Flow::Stop));
}

#[test]
fn a_type_needs_only_one_of_hash_and_debug_to_be_told_apart() {
    let messages: [fn(u32) -> AnyMessage; 2] = [|n| Push(n as f32).into(), |n| Secret(n).into()];
    for message in messages {
        let mut games = [Dispatch::Serial; 2].map(new_game);
        let [a, b] = [0, 1].map(|side| {
            let events = &mut games[side];
            events.start_recording();
            events.send(1, message(side as u32));
            let snapshot = events.snapshot();
            events.drain(STEP, &mut vec![0, 100]);
            (snapshot, events.stop_recording().unwrap())
        });
        let found = compare_snapshots([&a.0, &b.0], games[0].names()).unwrap();
        assert!(found.to_string().contains("the queues differ"), "{found}");

        let [first, second] = &mut games;
        let (replays, mut worlds) =
            ([first.replay(&a.1), second.replay(&b.1)], [vec![0, 100], vec![0, 100]]);
        let found =
            compare_event_recordings(replays, worlds.each_mut(), u64::MAX, |_, _| {}).unwrap();
        assert_ne!(found.texts()[0], found.texts()[1], "{found}");
    }
}
