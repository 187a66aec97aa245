//! Saves of events, in a game whose types have changed.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Engine, Events, Message, message};
use tickbus::patch::Place;
use tickbus::{Key, Letter, LoadError};

use crate::files::{FORMATS, Format::*, filled};
use crate::game::{NOW, SECOND, assert_names};
use crate::saves::*;

/// `Feed`, with a new name and a new field.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
struct Meal {
    size: i64,
    is_warm: bool,
}
message!(Meal = "farm/meal");

fn cold(Feed(size): Feed) -> Meal {
    Meal { size, is_warm: false }
}

fn with_tray(mut events: Events<Herd>) -> Events<Herd> {
    events.add_fixed_inbox(TRAY).unwrap();
    events
}

fn take<T: Message>(events: &mut Events<Herd>) -> Vec<T> {
    let mail = std::iter::from_fn(|| events.take_mail(TRAY));
    mail.map(|mail| mail.message.take().unwrap()).collect()
}

/// Leaves one in the inbox, the last value, the timers, the queue and the dead letters.
fn scatter<T: Message + Clone>(events: &mut Events<Herd>, message: T) {
    events.subscribe_inbox(TRAY, T::TOPIC);
    events.keep_last(T::TOPIC, true);
    events.publish(message.clone());
    events.send(9, message.clone());
    events.drain(NOW, &mut Vec::new());
    events.post(Letter::new(T::TOPIC, message.clone()).after(SECOND).keep_first(Key::new(0)));
    events.publish(message);
}

#[test]
fn a_renamed_type_takes_its_topic_with_it_in_snapshots_and_recordings() {
    let [mut old, mut expected] = [(); 2].map(|()| with_tray(Events::new()));
    old.start_recording();
    scatter(&mut old, Feed(3));
    scatter(&mut expected, cold(Feed(3)));
    let recording = old.stop_recording().unwrap();
    for format in FORMATS {
        let mut new = Events::<Herd>::new();
        let loader = new.loader().migrate("herd/feed", cold);
        let recording = loader.recording(format.copy(&recording)).unwrap();
        let (mut replay, mut herd) = (new.replay(&recording), Vec::new());
        while replay.step(&mut herd).is_some() {}
        assert_eq!(new.checksum(), expected.checksum(), "{format:?}");

        let loader = new.loader().migrate("herd/feed", cold);
        let snapshot = loader.snapshot(format.copy(&old.snapshot())).unwrap();
        assert_eq!(snapshot.checksum(), expected.checksum(), "{format:?}");
    }
}

#[test]
fn a_save_with_both_names_has_one_subscription_and_the_newer_value() {
    let mut events = with_tray(Events::new());
    let warm = Meal { size: 1, is_warm: true };
    for topic in [Feed::TOPIC, Meal::TOPIC] {
        events.keep_last(topic, true);
    }
    events.publish(Feed(3));
    events.publish(warm.clone());
    events.drain(NOW, &mut Vec::new());
    [Feed::TOPIC, Meal::TOPIC]
        .into_iter()
        .for_each(|topic| _ = events.subscribe_inbox(TRAY, topic));

    events.register::<Meal>().unwrap();
    let loader = events.loader().migrate("herd/feed", cold);
    let snapshot = loader.snapshot(Json.copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    events.drain(NOW, &mut Vec::new());
    assert_eq!(take::<Meal>(&mut events), [warm]);
}

#[test]
fn each_form_of_a_type_that_keeps_its_name_is_read_as_itself() {
    #[derive(Clone, Serialize, Deserialize)]
    struct First {
        size: i64,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Second {
        size: i64,
        cook: Option<u8>,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Third {
        size: i64,
        cook: Option<u8>,
        #[serde(default)]
        spices: HashMap<u8, u8>,
    }
    message!(First = "meal", Second = "meal", Third = "meal");

    let mut old = with_tray(Events::new());
    old.send(TRAY, First { size: 1 });
    old.send(TRAY, Second { size: 2, cook: None });
    old.send(TRAY, Third { size: 3, cook: None, spices: (0..20).zip(0..).collect() });
    let mut new = Events::<Herd>::new();
    new.register::<Third>().unwrap();
    let third = |size, cook| Third { size, cook, spices: HashMap::new() };
    let loader = new
        .loader()
        .migrate("meal", |old: First| third(old.size, Some(10)))
        .migrate("meal", |old: Second| third(old.size, old.cook.or(Some(20))));
    let snapshot = loader.snapshot(Postcard.copy(&old.snapshot())).unwrap();
    new.restore(&snapshot);
    new.drain(NOW, &mut Vec::new());
    let meals = take::<Third>(&mut new).into_iter().map(|of| (of.size, of.cook, of.spices.len()));
    assert!(meals.eq([(1, Some(10), 0), (2, Some(20), 0), (3, None, 20)]));
}

#[test]
fn a_unit_struct_gains_a_field_by_default() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Bare;
    #[derive(Clone, Serialize, Deserialize)]
    struct Loud {
        #[serde(default)]
        volume: u8,
    }
    message!(Bare = "moo", Loud = "moo");

    let (mut old, mut new) = (Events::<Herd>::new(), Events::<Herd>::new());
    old.send_after(SECOND, 0, Bare);
    new.register::<Loud>().unwrap();
    let snapshot = new.loader().snapshot(Postcard.copy(&old.snapshot())).unwrap();
    new.restore(&snapshot);
    assert_eq!(new.timers()[0].message.get::<Loud>().unwrap().volume, 0);
}

#[test]
fn a_migrated_message_keeps_its_sender_and_has_its_entities_mapped() {
    let mut events = Events::<Herd>::new();
    events.send_after(SECOND, 0, AnyMessage::from(Feed(2)).sent_by(Herd::id(1)));
    let follow = |Feed(leader)| Follow { leader: leader as usize, call: String::new() };
    let loader = events.loader().migrate("herd/feed", follow).map_entities(|old| Some(old + 10));
    let snapshot = loader.snapshot(Cbor.copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    let message = events.timers()[0].message;
    assert_eq!(
        (message.sender(), message.get::<Follow>().unwrap().leader),
        (Some(Herd::id(11)), 12)
    );
}

#[test]
fn a_value_that_fits_no_form_is_an_error_that_names_its_type() {
    let events = Events::<Herd>::new();
    let loader = events.loader().migrate("herd/follow", cold).skip_unknown(|_| {});
    let error = loader.snapshot(Json.copy(&filled().0.snapshot())).unwrap_err();
    assert!(matches!(error, LoadError::BadMessage { .. }));
    assert_names(&error.to_string(), &["herd/follow"]);
}

#[test]
fn an_unknown_or_unfit_type_costs_only_its_own_messages_and_each_is_reported() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Changed {
        mana: u8,
    }
    message!(Changed = "mod/spell");

    let [mut old, mut expected] = [(); 2].map(|()| with_tray(unmodded()));
    scatter(&mut old, Feed(3));
    scatter(&mut old, Spell::Bless);
    scatter(&mut expected, Feed(3));
    expected.drain(NOW, &mut Vec::new());
    expected.drain(SECOND, &mut Vec::new());
    let expected = take::<Feed>(&mut expected);

    for (format, is_registered) in FORMATS.into_iter().zip([true, false].into_iter().cycle()) {
        let (mut new, mut dropped) = (unmodded(), Vec::new());
        is_registered.then(|| new.register::<Changed>().unwrap());
        let loader = match is_registered {
            true => new.loader().skip_unreadable(|one| dropped.push(one)),
            false => new.loader().skip_unknown(|one| dropped.push(one)),
        };
        let snapshot = loader.snapshot(format.copy(&old.snapshot())).unwrap();
        assert!(dropped.iter().all(|of| of.name == "mod/spell"));
        assert!(dropped.iter().all(|of| of.to_string().contains("does not fit") == is_registered));
        let timer = Place::Timer(old.timers()[1].id);
        let places = [Place::Inbox, Place::LastValue, timer, Place::Queue, Place::DeadLetter];
        assert!(dropped.iter().map(|of| of.place).eq(places), "{dropped:?}");

        new.restore(&snapshot);
        new.drain(SECOND, &mut Vec::new());
        assert_eq!((take::<Feed>(&mut new), new.take_dead_letters().len()), (expected.clone(), 1));
    }
}

#[test]
fn each_skip_covers_its_own_case_and_the_two_combine() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Changed {
        mana: u8,
    }
    message!(Changed = "mod/spell");

    let (mut old, mut new) = (modded(), unmodded());
    old.publish(Spell::Bless);
    old.publish(cold(Feed(1)));
    new.register::<Changed>().unwrap();
    let file = || Json.copy(&old.snapshot());

    let error = new.loader().skip_unknown(|_| {}).snapshot(file()).unwrap_err();
    assert!(matches!(error, LoadError::BadMessage { .. }), "{error}");
    let error = new.loader().skip_unreadable(|_| {}).snapshot(file()).unwrap_err();
    assert!(matches!(error, LoadError::UnknownMessage { .. }), "{error}");

    let (mut unknown, mut unreadable) = (Vec::new(), Vec::new());
    let loader = new.loader().skip_unreadable(|one| unreadable.push(one.name));
    loader.skip_unknown(|one| unknown.push(one.name)).snapshot(file()).unwrap();
    assert_eq!(unknown, ["farm/meal"]);
    assert_eq!(unreadable, ["mod/spell"]);
}

#[test]
fn a_recorded_drop_by_position_spares_the_same_letters_without_the_mod() {
    let mut old = modded();
    old.start_recording();
    old.send(0, Spell::Bless);
    old.send(0, Feed(1));
    old.send(0, Feed(10));
    old.drop_queued(|_, message| message.get() == Some(&Feed(1)));
    old.drain(NOW, &mut vec![0]);
    let file = Postcard.copy(&old.stop_recording().unwrap());

    let (mut new, mut dropped, mut herd) = (unmodded(), Vec::new(), vec![0]);
    let loader = new.loader().skip_unknown(|one| dropped.push((one.name, one.place)));
    let recording = loader.recording(file).unwrap();
    new.replay(&recording).step(&mut herd);
    assert_eq!((herd, dropped), (vec![10], vec![("mod/spell".into(), Place::Recording)]));
    assert!(recording.may_be_incomplete());
}

#[test]
fn the_order_of_registration_changes_neither_a_file_nor_what_it_loads_as() {
    let register: [fn(&mut Events<Herd>); 3] = [
        |events| events.register::<Feed>().unwrap(),
        |events| events.register::<Follow>().unwrap(),
        |events| events.register::<Spell>().unwrap(),
    ];
    let file = Postcard.write(&filled().0.snapshot());
    for order in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let mut events = Events::new();
        order.into_iter().for_each(|index| register[index](&mut events));
        let snapshot = events.loader().snapshot(Postcard.read(&file).unwrap()).unwrap();
        events.restore(&snapshot);
        assert!(Postcard.write(&events.snapshot()) == file, "{order:?}");
    }
}

#[test]
fn a_patch_keeps_its_inbox_and_timer_and_leaves_out_a_timer_for_a_start_up_entity() {
    let mut old = unmodded();
    let guest = old.add_inbox();
    old.subscribe_inbox(guest, Feed::TOPIC);
    old.send(guest, Feed(1));

    let mut new = Events::<Herd>::new();
    let medals = new.add_inbox();
    new.subscribe_inbox(medals, Meal::TOPIC);
    new.send_after(SECOND, Meal::TOPIC, cold(Feed(2)));
    let personal = new.send_after(SECOND, 0, cold(Feed(3)));
    new.mark_wiring("medals");
    let start = new.snapshot();

    let loader = new.loader().migrate("herd/feed", cold);
    let save = loader.snapshot(Postcard.copy(&old.snapshot())).unwrap();
    let loaded = new.load(&save, &start).unwrap();
    assert!(loaded.ended.iter().map(|of| of.place).eq([Place::Timer(personal)]));
    new.drain(SECOND, &mut vec![0]);
    let sizes =
        |inbox| Vec::from_iter(new.mail(inbox).map(|of| of.message.get::<Meal>().unwrap().size));
    assert_eq!((sizes(loaded.inbox(medals)), sizes(guest)), (vec![2], vec![1, 2]));
}
