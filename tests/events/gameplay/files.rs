//! Pauses, counts and last values in files that are loaded under other ids, or with fewer types.

use tickbus::LoadError;

use super::*;
use crate::files::FORMATS;

/// Each entity takes the place of the next.
fn next(old: EntityId) -> Option<EntityId> {
    Some(EntityId::new(old.index() + 1, 0))
}

#[test]
fn a_pause_and_a_speed_follow_their_owners_to_new_ids() {
    let Scene { mut events, mut town, crowd } = Scene::new(serial());
    for &id in &crowd[..3] {
        events.post(Letter::new(id, Hit(1)).every(SECOND).times(2).keep_first(BUFF).owned_by(id));
    }
    events.drain(ms(400), &mut town);
    events.retime(Select::owned_by(crowd[0]), Change::PAUSE);
    events.retime(Select::owned_by(crowd[1]), Change::speed(0.5));
    events.retime((crowd[2], BUFF), Change::PAUSE);
    events.drain(ms(200), &mut town);

    for format in FORMATS {
        let Scene { events: mut new, mut town, .. } = Scene::new(sharded());
        let loader = new.loader().map_entities(next);
        let snapshot = loader.snapshot(format.copy(&events.snapshot())).unwrap();
        new.restore(&snapshot);
        // The entity that now has the paused one's old id runs freely.
        new.post(Letter::new(crowd[0], Hit(1)).after(SECOND).owned_by(crowd[0]));
        let mut pass = |new: &mut Game, millis| {
            new.drain(ms(millis), &mut town);
            [0, 1, 2, 3].map(|n| 100 - town[crowd[n]].health)
        };
        assert_eq!(pass(&mut new, 999), [0; 4], "{format:?}");
        assert_eq!(pass(&mut new, 1), [1, 0, 1, 0]);
        new.retime(Select::owned_by(crowd[1]), Change::RESUME);
        new.retime((crowd[3], BUFF), Change::RESUME);
        assert_eq!(pass(&mut new, 599), [1, 0, 1, 0]);
        assert_eq!(pass(&mut new, 1), [1; 4]);
        assert_eq!((pass(&mut new, 9000), new.pending_timers()), ([1, 2, 2, 2], 0));
    }
}

#[test]
fn a_recording_of_changes_and_takes_replays_under_new_ids() {
    let Scene { mut events, mut town, crowd } = Scene::new(serial());
    events.start_recording();
    for &id in &crowd[..3] {
        events.post(Letter::new(id, Hit(1)).every(SECOND).keep_first(BUFF).owned_by(id));
    }
    events.retime(Select::owned_by(crowd[0]), Change::speed(2.0));
    events.producer().retime((crowd[1], BUFF), Change::extend(SECOND)).unwrap();
    events.take_timers(Select::owned_by(crowd[2]));
    events.drain(2 * SECOND, &mut town);
    let recording = events.stop_recording().unwrap();

    for format in FORMATS {
        let Scene { mut events, mut town, .. } = Scene::new(sharded());
        let recording =
            events.loader().map_entities(next).recording(format.copy(&recording)).unwrap();
        events.replay(&recording).step(&mut town).unwrap();
        assert_eq!([0, 1, 2, 3].map(|n| 100 - town[crowd[n]].health), [0, 4, 1, 0], "{format:?}");
    }
}

#[test]
fn the_paused_timers_of_an_entity_that_is_not_loaded_are_cancelled_even_if_held_over() {
    let Scene { mut events, mut town, crowd } = Scene::new(serial().budget(1));
    events.post(Letter::new(crowd[1], Hit(1)).every(SECOND).owned_by(crowd[0]));
    assert_eq!(events.drain(3 * SECOND, &mut town).held_over, 2);
    events.retime(Select::owned_by(crowd[0]), Change::PAUSE);

    let loader = events.loader().map_entities(|old| Some(old).filter(|&old| old != crowd[0]));
    let snapshot = loader.snapshot(FORMATS[0].copy(&events.snapshot())).unwrap();
    events.restore(&snapshot);
    let report = events.drain(9 * SECOND, &mut town);
    assert_eq!((report.cancelled, report.held_over, events.pending_timers()), (1, 0, 0));
    assert_eq!(town[crowd[1]].health, 99);
}

#[test]
fn a_last_value_has_its_sender_mapped_and_one_of_an_unknown_type_can_be_skipped() {
    let Scene { mut events, mut town, crowd } = Scene::new(serial());
    let hud = events.add_inbox();
    [Heal::TOPIC, Say::TOPIC].into_iter().for_each(|topic| events.keep_last(topic, true));
    events.send(crowd[0], Do(|cx| cx.publish(Heal(5))));
    events.publish(say("from a mod"));
    events.drain(NOW, &mut town);
    // Both values are still owed to it when the game is saved.
    [Heal::TOPIC, Say::TOPIC].into_iter().for_each(|topic| _ = events.subscribe_inbox(hud, topic));

    for format in FORMATS {
        let (mut plain, mut names) = (Game::new(), Vec::new());
        plain.register::<Heal>().unwrap();
        let error = plain.loader().snapshot(format.copy(&events.snapshot())).unwrap_err();
        assert!(matches!(error, LoadError::UnknownMessage { name, .. } if name == "chat/say"));

        let loader =
            plain.loader().map_entities(next).skip_unknown(|dropped| names.push(dropped.name));
        let snapshot = loader.snapshot(format.copy(&events.snapshot())).unwrap();
        plain.restore(&snapshot);
        assert_eq!(names, ["chat/say"], "{format:?}");
        assert!(plain.last(Say::TOPIC).is_none());
        assert_eq!(plain.drain(NOW, &mut town).inboxed, 1);
        assert_eq!(plain.take_mail(hud).unwrap().message.sender(), Some(crowd[1]));

        plain.publish(say("again"));
        plain.drain(NOW, &mut town);
        assert!(plain.last(Say::TOPIC).is_some(), "the topic still keeps its last value");
    }
}
