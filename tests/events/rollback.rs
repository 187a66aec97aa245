//! Snapshots, checksums and replays in memory.

use tickbus::events::{AnyMessage, EntityId};
use tickbus::{Key, Letter};

use crate::game::*;

/// A unit that is hit strikes back later, and one that dies is replaced.
fn brawl(settings: Settings) -> Game {
    let mut events = game(settings);
    events.each::<&mut Unit>().on(|hit: &Hit, unit, cx| {
        let rival = cx.from().unwrap_or(cx.me());
        cx.post(Letter::new(rival, Hit(hit.0 + 7)).after(SECOND).owned_by(cx.me()));
        if unit.health <= 0 {
            cx.send(cx.me(), Heal(0));
        }
    });
    events.on(|_: &Heal, town, cx| {
        town.despawn(cx.me());
        cx.cancel_owned(cx.me());
        cx.send(town.spawn(), Hit(20));
    });
    events
}

fn provoke(events: &mut Game, ids: &[EntityId]) {
    for pair in ids.windows(2) {
        events.send(pair[0], AnyMessage::from(Hit(pair[0].index() as i32)).sent_by(pair[1]));
    }
}

fn play(events: &mut Game, town: &mut Town, frames: usize) -> Vec<u64> {
    let frame = |_| {
        assert!(events.drain(SECOND, town).delivered > 0);
        events.checksum()
    };
    (0..frames).map(frame).collect()
}

#[test]
fn a_rollback_keeps_the_handlers_and_gives_the_same_frames_under_every_dispatch() {
    let runs = every_dispatch().map(|settings| {
        let (mut events, (mut town, ids)) = (brawl(settings), Town::of(40));
        provoke(&mut events, &ids);
        play(&mut events, &mut town, 2);
        let (saved, mut rewound) = (events.snapshot(), town.clone());
        let first = play(&mut events, &mut town, 3);
        events.restore(&saved);
        assert_eq!(events.checksum(), saved.checksum());
        assert_eq!(play(&mut events, &mut rewound, 3), first);
        assert_eq!(rewound, town);
        (first, town)
    });
    assert!(runs.iter().all(|run| *run == runs[0]));
}

#[test]
fn the_checksum_tells_apart_type_value_receiver_sender_and_owner() {
    let (orc, heir) = (EntityId::new(0, 0), EntityId::new(0, 1));
    let letter = |to, message: AnyMessage| Letter::new(to, message).after(SECOND);
    let letters = [
        letter(orc, Hit(1).into()),
        letter(orc, Heal(1).into()),
        letter(orc, Hit(2).into()),
        letter(heir, Hit(1).into()),
        Letter::new(tickbus::Topic::new(0), Hit(1).into()).after(SECOND),
        letter(orc, AnyMessage::from(Hit(1)).sent_by(orc)),
        letter(orc, AnyMessage::from(Hit(1)).sent_by(heir)),
        letter(orc, Hit(1).into()).owned_by(orc),
        letter(orc, Hit(1).into()).owned_by(heir),
        letter(orc, Hit(1).into()).keep_first(Key::new(0)),
    ];
    let sums = letters.map(|letter| {
        let mut events = Game::new();
        events.post(letter);
        events.checksum()
    });
    assert_eq!(std::collections::BTreeSet::from(sums).len(), sums.len());
}

#[test]
fn the_order_of_registration_changes_no_checksum_and_no_snapshot() {
    let (mut forwards, (mut town, [orc])) = (game(serial()), Town::with());
    let mut backwards = Game::new();
    backwards.register::<Bare>().unwrap();
    backwards.each::<&mut Unit>().on(|say: &Say, unit, _| unit.heard.push(say.0.clone()));
    backwards.each::<&mut Unit>().on(|heal: &Heal, unit, _| unit.health += heal.0);
    backwards.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.health -= hit.0);
    for events in [&mut forwards, &mut backwards] {
        events.send(orc, Hit(1));
        events.send_after(SECOND, orc, say("ouch"));
    }
    assert_eq!(forwards.checksum(), backwards.checksum());
    #[cfg(feature = "serde")]
    assert_eq!(ron::to_string(&forwards.snapshot()), ron::to_string(&backwards.snapshot()));

    backwards.restore(&forwards.snapshot());
    backwards.drain(SECOND, &mut town);
    assert_eq!((town[orc].health, town[orc].heard.concat()), (99, "ouch".into()));
}

#[test]
fn a_replay_drives_the_world_through_the_same_frames() {
    let (mut events, (mut town, ids)) = (brawl(serial()), Town::of(40));
    let start = town.clone();
    events.start_recording();
    provoke(&mut events, &ids);
    events.producer().send_every(SECOND, ids[0], say("tick").into()).unwrap();
    let sums = play(&mut events, &mut town, 5);
    events.cancel_owned(ids[1]);
    events.run_for(3 * SECOND, &mut town);
    let recording = events.stop_recording().unwrap();

    for settings in every_dispatch() {
        let (mut other, mut copy, mut replayed) = (brawl(settings), start.clone(), Vec::new());
        let mut replay = other.replay(&recording);
        while replay.step(&mut copy).is_some() {
            replayed.push(replay.events().checksum());
        }
        assert_eq!((&replayed[..5], other.checksum()), (&sums[..], events.checksum()));
        assert_eq!(copy, town);
    }
}

#[test]
fn a_replay_rewinds_the_world_where_the_original_did() {
    let (mut events, (mut town, ids)) = (brawl(serial()), Town::of(10));
    let mut copy = town.clone();
    events.start_recording();
    provoke(&mut events, &ids);
    play(&mut events, &mut town, 2);
    let (saved, at_frame_two) = (events.snapshot(), town.clone());
    for damage in [1, 2, 3] {
        events.restore(&saved);
        town.clone_from(&at_frame_two);
        events.send(ids[0], Hit(damage));
        play(&mut events, &mut town, 2);
    }
    let (recording, end) = (events.stop_recording().unwrap(), events.checksum());

    let (mut replay, mut rewinds) = (events.replay(&recording), Vec::new());
    let mut rewind = |town: &mut Town, frame| {
        town.clone_from(&at_frame_two);
        rewinds.push(frame);
    };
    while replay.step_with(&mut copy, &mut rewind).is_some() {}
    assert_eq!((rewinds, events.checksum()), (vec![2; 3], end));
    assert_eq!(copy, town);

    let mut replay = events.replay(&recording);
    let error = panic_of(|| while replay.step(&mut copy).is_some() {});
    assert_names(&error, &["frame 2", "step_with"]);
}
