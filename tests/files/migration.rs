//! Old files, in a game whose messages and listeners have other types.

use std::iter;

use tickbus::patch::Place;
use tickbus::retime::{Change, Select};
use tickbus::{Bus, Context, Letter, Listener, ListenerId, Replay};

use crate::game::*;
use crate::script::{busy_bus, recorded_run, recorded_run_v2};

/// The old message behind a variant that postcard numbers differently.
#[derive(Clone, Debug, PartialEq)]
enum NewMsg {
    Number(u32),
    Other(Msg),
}

#[derive(Clone)]
struct Tally(Vec<u32>);

impl Listener<NewMsg> for Tally {
    fn on_message(&mut self, message: &NewMsg, _: &mut Context<'_, NewMsg>) -> bool {
        if let NewMsg::Number(number) = *message {
            self.0.push(number);
        }
        true
    }
}

fn widen(old: &Msg) -> Result<NewMsg, String> {
    Ok(if let Msg::Note(note) = *old {
        NewMsg::Number(note.into())
    } else {
        NewMsg::Other(old.clone())
    })
}

fn tally(_: ListenerId, old: &Unit) -> Result<Tally, String> {
    Ok(Tally(old.notes.iter().map(|&note| note.into()).collect()))
}

fn same<T: Clone>(old: &T) -> Result<T, String> {
    Ok(old.clone())
}

fn snapshots() -> [Snapshot; 4] {
    let [v1, v2] =
        [SNAPSHOT_JSON, V2_SNAPSHOT_JSON].map(|text| serde_json::from_str(text).unwrap());
    let binary = |file| postcard::from_bytes(file).unwrap();
    [v1, v2, binary(SNAPSHOT_POSTCARD), binary(V2_SNAPSHOT_POSTCARD)]
}

#[test]
fn files_of_both_versions_go_on_under_new_types() {
    let mut old = busy_bus();
    let friend = old.get(BOSS).unwrap().friend.unwrap();
    old.drain(2 * SECOND);
    for snapshot in snapshots() {
        let (snapshot, dropped) = snapshot.migrate(widen, tally).unwrap();
        let mut bus = Bus::new();
        bus.restore(&snapshot);
        bus.drain(2 * SECOND);
        for id in [BOSS, friend] {
            // A `Tally` sends nothing, and a greeting's notes are 60 and 61.
            let heard = old.get(id).unwrap().notes.iter().filter(|&&note| note < 60);
            assert_eq!(bus.get(id).unwrap().0, Vec::from_iter(heard.map(|&note| u32::from(note))));
        }
        assert_eq!((dropped.len(), bus.pending_timers()), (0, old.pending_timers()));
    }
}

#[test]
fn a_migration_that_changes_nothing_gives_the_same_file() {
    for file in [V2_SNAPSHOT_POSTCARD, GAMEPLAY_SNAPSHOT_POSTCARD, WIRED_SNAPSHOT_POSTCARD] {
        let old: Snapshot = postcard::from_bytes(file).unwrap();
        let (new, _) = old.migrate(same, |_, unit| same(unit)).unwrap();
        assert!(postcard::to_allocvec(&new).unwrap() == file);
    }
}

#[test]
fn a_dropped_message_is_named_with_its_place_and_takes_its_timer() {
    let mut old = Game::new();
    old.add_fixed_inbox(TRAY).unwrap();
    old.subscribe_inbox(TRAY, NEWS);
    old.keep_last(NEWS, true);
    old.send(NEWS, Msg::Arm);
    old.send(BOSS, Msg::Arm);
    old.drain(SECOND);
    let timer = old.send_every(SECOND, TRAY, Msg::Arm);
    old.send(TRAY, Msg::Note(1));
    old.set_budget(Some(1));
    assert_eq!(old.drain(2 * SECOND).held_over, 2);
    old.send(TRAY, Msg::Arm);
    old.send(TRAY, Msg::Note(2));

    let disarm = |old: &Msg| if *old == Msg::Arm { Err("arm".into()) } else { widen(old) };
    let (snapshot, dropped) = old.snapshot().migrate(disarm, tally).unwrap();
    assert!(dropped.iter().all(|of| of.name == "arm"));
    let found = Vec::from_iter(dropped.iter().map(|of| (of.place, of.address)));
    let expected = [
        (Place::Inbox, TRAY.into()),
        (Place::LastValue, NEWS.into()),
        (Place::Timer(timer), TRAY.into()),
        (Place::Queue, TRAY.into()),
        (Place::DeadLetter, BOSS.into()),
    ];
    assert_eq!(found, expected);
    let mut bus = Bus::new();
    bus.restore(&snapshot);
    bus.drain(9 * SECOND);
    assert!(bus.mail(TRAY).map(|mail| mail.message).eq(&[1, 2].map(NewMsg::Number)));
}

#[test]
fn a_dropped_listener_takes_its_subscriptions_timers_and_mail_and_no_more() {
    let mut old = Game::new();
    let ghost = Unit { notes: vec![0], ..Unit::default() };
    let [leaver, gone, friend] = [ghost.clone(), ghost, Unit::default()].map(|unit| old.add(unit));
    [gone, friend].into_iter().for_each(|id| _ = old.subscribe(id, NEWS));
    old.send(leaver, Msg::Leave);
    let to_it = old.send_every(SECOND, gone, Msg::Note(1));
    old.set_budget(Some(1));
    assert_eq!(old.drain(SECOND).held_over, 1);
    let owned = old.post(Letter::new(friend, Msg::Note(2)).after(SECOND).owned_by(gone)).unwrap();
    old.retime(Select::owned_by(gone), Change::PAUSE);
    old.post(Letter::new(friend, Msg::Note(3)).after(SECOND).from(gone));
    old.send(gone, Msg::Note(4));
    old.send(NEWS, Msg::Note(5));

    let exorcise =
        |id, old: &Unit| if old.notes == [0] { Err("ghost".into()) } else { tally(id, old) };
    let (snapshot, dropped) = old.snapshot().migrate(widen, exorcise).unwrap();
    let timers = [to_it, owned].map(Place::Timer);
    let places = [Place::Listener, timers[0], timers[1], Place::Queue, Place::Listener];
    assert!(dropped.iter().map(|of| (&*of.name, of.place)).eq(places.map(|of| ("ghost", of))));

    let mut bus = Bus::new();
    bus.restore(&snapshot);
    assert!(bus.take_removed().is_empty() && bus.add(Tally(Vec::new())) != gone);
    assert_eq!((bus.drain(9 * SECOND).dead, bus.pending_timers()), (0, 0));
    assert_eq!(bus.get(friend).unwrap().0, [5, 3]);
}

#[test]
fn a_migrated_recording_replays_and_says_if_it_lost_mail() {
    for (file, (_, end)) in
        [(RECORDING_POSTCARD, recorded_run()), (V2_RECORDING_POSTCARD, recorded_run_v2())]
    {
        let old: Recording = postcard::from_bytes(file).unwrap();
        let (there, _) = old.migrate(widen, |unit| Box::new(unit.clone())).unwrap();
        let narrow = |new: &NewMsg| match *new {
            NewMsg::Number(note) => Ok(Msg::Note(note as u8)),
            NewMsg::Other(ref old) => same(old),
        };
        let (back, _) = there.migrate(narrow, |unit| Unit::clone(unit)).unwrap();
        let mut replay = Replay::new(&back, Game::new());
        assert_eq!(iter::from_fn(|| replay.step()).count(), back.drains());
        assert_eq!(replay.bus().checksum(), end.checksum());
    }

    let mut old = Game::new();
    old.start_recording();
    old.send(NEWS, Msg::Arm);
    let recording = old.stop_recording().unwrap();
    let (new, dropped) = recording.migrate(|_| Err::<u8, _>("arm".into()), |_| ()).unwrap();
    assert_eq!((dropped[0].place, new.may_be_incomplete()), (Place::Recording, true));
}
