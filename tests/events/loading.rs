//! Loading into a game that has other types, or other ids.

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Engine, Events, message};
use tickbus::{Address, Key, Letter, LoadError};

use crate::files::{FORMATS, Format::*, filled};
use crate::game::{NOW, SECOND, assert_names};
use crate::saves::*;

#[test]
fn a_type_that_is_not_registered_is_an_error_that_names_it_and_the_remedy() {
    let ((events, _, recording), plain) = (filled(), unmodded());
    let errors = [
        plain.loader().snapshot(Json.copy(&events.snapshot())).unwrap_err(),
        plain.loader().recording(Json.copy(&recording)).unwrap_err(),
    ];
    for error in errors {
        assert!(matches!(&error, LoadError::UnknownMessage { name, .. } if name == "mod/spell"));
        assert_names(&error.to_string(), &["mod/spell", "register", "skip_unknown"]);
    }
}

#[test]
fn unknown_types_are_skipped_and_named_in_every_format_and_the_rest_goes_on() {
    let (original, herd, recording) = filled();
    for format in FORMATS {
        let (mut events, mut herd, mut names) = (unmodded(), herd.clone(), Vec::new());
        let loader = events.loader().skip_unknown(|dropped| names.push(dropped.name));
        let snapshot = loader.snapshot(format.copy(&original.snapshot())).unwrap();
        assert_eq!(names, ["mod/spell"; 3], "in the inbox, held over, and queued");
        events.restore(&snapshot);
        assert!(!events.cancel_owned(2), "the skipped timer was all that it owned");
        play_on(&mut events, &mut herd);
        assert_eq!(herd, [1106, 1000, 1110], "{format:?}");

        let loader = events.loader().skip_unknown(|_| {});
        let recording = loader.recording(format.copy(&recording)).unwrap();
        let mut replay = events.replay(&recording);
        assert_eq!(std::iter::from_fn(|| replay.step(&mut herd)).count(), 2);
    }
}

#[test]
fn a_dead_letter_of_a_type_that_nobody_handles_does_not_spoil_the_save() {
    let mut events = unmodded();
    events.publish(Spell::Bless);
    events.send(0, Feed(1));
    assert_eq!(events.drain(NOW, &mut Vec::new()).dead, 2);
    let snapshot = events.loader().snapshot(Json.copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    assert_eq!(crate::game::dead(&mut events), [("herd/feed", tickbus::DeadReason::NoEntity)]);
}

#[test]
fn a_type_is_found_by_its_name_whatever_it_is_called_in_rust() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Moved {
        leader: usize,
        #[serde(default)]
        haste: u8,
    }
    message!(Moved = "herd/follow");

    let (mut old, mut new, mut herd) = (unmodded(), Events::<Herd>::new(), vec![0; 3]);
    old.publish(Follow { leader: 2, call: "moo".into() });
    new.on(|moved: &Moved, herd, _| herd[moved.leader] = 1 + i64::from(moved.haste));
    let snapshot = new.loader().snapshot(Bincode.copy(&old.snapshot())).unwrap();
    new.restore(&snapshot);
    new.drain(NOW, &mut herd);
    assert_eq!(herd, [0, 0, 1]);
}

#[test]
fn a_message_that_no_longer_fits_its_type_is_an_error_that_names_it_and_the_field() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Changed {
        distance: u8,
    }
    message!(Changed = "herd/follow");

    let mut events = Events::<Herd>::new();
    events.register::<Changed>().unwrap();
    let file = Postcard.copy(&filled().0.snapshot());
    let error = events.loader().skip_unknown(|_| {}).snapshot(file).unwrap_err();
    assert!(matches!(error, LoadError::BadMessage { .. }));
    assert_names(&error.to_string(), &["herd/follow", "distance"]);
}

#[test]
fn a_file_of_the_other_kind_is_refused() {
    let (events, _, recording) = filled();
    for format in FORMATS {
        let as_snapshot = format.read(&format.write(&recording));
        let error =
            as_snapshot.and_then(|f| events.loader().snapshot(f).map_err(|e| e.to_string()));
        assert_names(&error.unwrap_err(), &["not a tickbus snapshot"]);
    }
}

/// Every entity in a bus: receivers, owners, senders and leaders.
fn entities(mut events: Events<Herd>) -> Vec<u64> {
    let mut all = Vec::new();
    let mut note = |to: Address, owner: Option<Address>, message: &AnyMessage| {
        let leader = message.get::<Follow>().map(|follow| Herd::id(follow.leader));
        let addresses = [Some(to), owner, message.sender().map(Into::into), leader.map(Into::into)];
        all.extend(addresses.into_iter().filter_map(|address| match address? {
            Address::Entity(id) => Some(id.to_bits()),
            _ => None,
        }));
    };
    events.timers().iter().for_each(|timer| note(timer.to, timer.owner, timer.message));
    // With no world, the queued mail joins the dead letters.
    events.drain(NOW, &mut Vec::new());
    events.take_dead_letters().iter().for_each(|dead| note(dead.to, None, &dead.message));
    std::iter::from_fn(|| events.take_mail(TRAY)).for_each(|m| note(m.to, None, &m.message));
    all
}

#[test]
fn remapping_covers_receivers_senders_owners_and_entities_inside_messages() {
    let (original, herd, recording) = filled();
    let shift = |old| Some(old + 10);
    let mut from_snapshot = modded();
    let loader = from_snapshot.loader().map_entities(shift);
    let snapshot = loader.snapshot(Cbor.copy(&original.snapshot())).unwrap();
    from_snapshot.restore(&snapshot);

    let (mut from_recording, mut moved) = (modded(), vec![0; 13]);
    let loader = from_recording.loader().map_entities(shift);
    let recording = loader.recording(Cbor.copy(&recording)).unwrap();
    let mut replay = from_recording.replay(&recording);
    while replay.step(&mut moved).is_some() {}
    assert_eq!((&moved[10..], from_recording.checksum()), (&herd[..], from_snapshot.checksum()));

    let expected: Vec<_> = entities(original).iter().map(|old| old + 10).collect();
    assert!(expected.len() > 10);
    assert_eq!(entities(from_snapshot), expected);
}

#[test]
fn an_entity_that_was_gone_is_not_confused_with_whoever_has_its_id_now() {
    let (mut events, id) = (unmodded(), Herd::id);
    for gone in [0, 1] {
        events.post(Letter::new(id(gone), Feed(1)).after(SECOND).keep_first(Key::new(0)));
        events.post(Letter::new(id(2), Feed(10)).after(SECOND).owned_by(id(gone)));
        let follow = Follow { leader: gone, call: String::new() };
        events.send(2, AnyMessage::from(follow).sent_by(id(gone)));
    }
    events.send(2, Feed(5));
    let loader = events.loader().map_entities(|old| (old == 2).then_some(0));
    let snapshot = loader.snapshot(Json.copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    let mut herd = vec![0; 3];
    play_on(&mut events, &mut herd);
    assert_eq!((herd, events.pending_timers()), (vec![5, 0, 0], 0));
}

#[test]
fn a_cut_file_is_an_error_in_every_format() {
    let snapshot = filled().0.snapshot();
    for format in FORMATS {
        let file = format.write(&snapshot);
        for length in (0..file.len() - 1).step_by(file.len() / 20) {
            let read = format.read::<tickbus::events::SnapshotFile>(&file[..length]);
            assert!(read.is_err(), "{format:?}, cut at {length}");
        }
    }
}

#[test]
fn damaged_files_give_an_error_or_a_bus_that_works() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut dice = [0; 24];
    let mut try_one = || {
        rng.fill(&mut dice);
        crate::damage::try_one(&dice)
    };
    let loaded = (0..1200).filter(|_| try_one()).count();
    assert!((100..1100).contains(&loaded), "{loaded} loaded, so the damage proves little");
}

#[test]
fn a_recording_that_sends_to_an_entity_at_once_is_refused() {
    let mut bus = tickbus::Bus::<u8, ()>::new();
    bus.start_recording();
    bus.offer(tickbus::Topic::new(5), 1);
    let mut file = serde_json::to_value(bus.stop_recording().unwrap()).unwrap().to_string();
    let [topic, entity] = [tickbus::Topic::new(5).into(), Address::Entity(Herd::id(5))]
        .map(|address| serde_json::to_string(&address).unwrap());
    file = file.replace(&topic, &entity);
    let error = serde_json::from_str::<tickbus::Recording<u8, ()>>(&file).unwrap_err();
    assert_names(&error.to_string(), &["inconsistent", "at once"]);
}
