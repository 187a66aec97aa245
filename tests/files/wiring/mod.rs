//! A load keeps what start-up wired.

mod changes;

use std::time::Duration;

use tickbus::patch::{Dropped, Loaded, Place};
use tickbus::retime::{Change, Select};
use tickbus::{Inbox, Key, Letter, ListenerId, Replay};

use crate::game::Msg::Note;
use crate::game::*;
use crate::patched::*;

const NOW: Duration = Duration::ZERO;

fn save(bus: &Game) -> Snapshot {
    postcard::from_bytes(&postcard::to_allocvec(&bus.snapshot()).unwrap()).unwrap()
}

/// For a bus that is at the end of its start-up.
fn load(bus: &mut Game, save: &Snapshot) -> Loaded {
    bus.load(save, &bus.snapshot()).unwrap()
}

fn notes(bus: &mut Game, inbox: Inbox) -> Vec<u8> {
    let mail = std::iter::from_fn(|| bus.take_mail(inbox));
    mail.filter_map(|mail| if let Note(note) = mail.message { Some(note) } else { None }).collect()
}

fn places(dropped: &[Dropped]) -> Vec<(&str, Place)> {
    dropped.iter().map(|of| (&*of.name, of.place)).collect()
}

/// The patch's part works, and hears nothing but its own.
fn assert_patch_works(bus: &mut Game, patch: &Patch, loaded: &Loaded) {
    let (bard, medals) = (loaded.listener(patch.bard), loaded.inbox(patch.medals));
    bus.send(DEATHS, Note(92));
    bus.advance(loaded.clock(patch.seasons), 3);
    bus.drain(20 * SECOND);
    assert_eq!((notes(bus, medals), bus.last(DEATHS)), (vec![92], Some(&Note(92))));
    assert_eq!(bus.get(bard).unwrap().notes, [91, 92]);
    bus.advance(loaded.clock(patch.seasons), 1);
    bus.drain(NOW);
    assert_eq!(notes(bus, medals), [90]);
    assert!(bus.cancel(loaded.timer(patch.harvest)));
}

#[test]
fn a_patch_works_in_a_file_of_either_version_and_the_rest_goes_on_as_after_a_restore() {
    for file in [SNAPSHOT_POSTCARD, V2_SNAPSHOT_POSTCARD] {
        let save: Snapshot = postcard::from_bytes(file).unwrap();
        let ((mut bus, patch), mut plain) = (patched(), serial());
        let loaded = load(&mut bus, &save);
        assert_eq!((&loaded.added[..], loaded.keeps_ids()), (&["medals".to_owned()][..], false));
        assert!(loaded.dropped.is_empty() && loaded.ended.is_empty());
        assert_patch_works(&mut bus, &patch, &loaded);

        plain.restore(&save);
        [20 * SECOND, NOW].into_iter().for_each(|dt| _ = plain.drain(dt));
        assert!(plain.iter().all(|(id, unit)| bus.get(id).unwrap().notes == unit.notes));
        assert_eq!((notes(&mut bus, TRAY), bus.len()), (notes(&mut plain, TRAY), plain.len() + 1));
    }
}

#[test]
fn a_new_inbox_gets_no_id_that_the_saved_game_has_used_or_is_sending_to() {
    let games: [fn(&mut Game) -> ListenerId; 5] = [
        |bus| bus.add_inbox().id(),
        |bus| bus.add(Unit::default()),
        |bus| Some(bus.add_inbox()).filter(|&inbox| bus.remove_inbox(inbox)).unwrap().id(),
        |bus| {
            let old = bus.add(Unit::default());
            bus.remove(old);
            bus.add_fixed_inbox(TRAY).unwrap();
            old
        },
        |bus| {
            let (before, void) = (bus.snapshot(), bus.add_inbox());
            bus.restore(&before);
            void.id()
        },
    ];
    for game in games {
        let (mut old, mut bus) = (serial(), serial());
        let id = game(&mut old);
        old.send_now(id, Note(1));
        old.send(id, Note(2));
        old.send_after(SECOND, id, Note(3));

        let medals = bus.add_inbox();
        bus.subscribe_inbox(medals, DEATHS);
        bus.mark_wiring("medals");
        assert_eq!(medals.id(), id);
        let medals = load(&mut bus, &save(&old)).inbox(medals);
        bus.send(id, Note(4));
        bus.send(DEATHS, Note(5));
        bus.drain(SECOND);
        assert_eq!(notes(&mut bus, medals), [5]);
    }
}

#[test]
fn ids_that_the_save_never_used_are_kept() {
    let (mut old, (mut bus, patch)) = (serial(), patched());
    wire_original(&mut old);
    let loaded = load(&mut bus, &save(&old));
    assert!(loaded.keeps_ids());
    assert_patch_works(&mut bus, &patch, &loaded);
}

#[test]
fn a_patch_may_be_wired_before_the_original_part() {
    let (mut old, mut bus) = (serial(), serial());
    let wire = |bus: &mut Game| {
        let (log, turns) = (bus.add_inbox(), bus.add_clock());
        (log, turns, bus.send_after(60 * SECOND, log, Note(2)))
    };
    let (log, turns, _) = wire(&mut old);
    old.send_now(log.id(), Note(1));
    old.advance(turns, 7);

    let patch = wire_patch(&mut bus);
    let (log, turns, dawn) = wire(&mut bus);
    bus.mark_original_wiring();
    let loaded = load(&mut bus, &save(&old));
    assert_patch_works(&mut bus, &patch, &loaded);
    assert_eq!(notes(&mut bus, loaded.inbox(log)), [1]);
    assert_eq!(bus.now_on(loaded.clock(turns)), Some(7));
    assert!(bus.cancel(loaded.timer(dawn)) && bus.pending_timers() == 0);
}

#[test]
fn a_load_gives_one_state_at_start_up_in_mid_game_and_again() {
    let old: Snapshot = postcard::from_bytes(SNAPSHOT_POSTCARD).unwrap();
    let (mut bus, patch) = patched();
    let start = bus.snapshot();
    let checksums = [(); 3].map(|()| {
        let (loaded, checksum) = (bus.load(&old, &start).unwrap(), bus.checksum());
        assert_patch_works(&mut bus, &patch, &loaded);
        bus.add_inbox();
        checksum
    });
    assert_eq!(checksums, [checksums[0]; 3]);
}

#[test]
fn a_save_made_after_a_load_has_the_patch_once_with_its_mail() {
    let (mut bus, patch) = patched();
    let first = load(&mut bus, &postcard::from_bytes(SNAPSHOT_POSTCARD).unwrap());
    bus.send(DEATHS, Note(1));
    bus.drain(NOW);

    let (mut next, _) = patched();
    let second = load(&mut next, &save(&bus));
    assert_eq!((next.checksum(), second.added.len()), (bus.checksum(), 0));
    assert_eq!(second.inbox(patch.medals), first.inbox(patch.medals));
    assert_eq!(notes(&mut next, second.inbox(patch.medals)), [1]);
}

#[test]
fn what_the_saved_game_ended_stays_ended_with_or_without_marks_in_the_save() {
    let wire = |bus: &mut Game| {
        let [guard, boss] = [(); 2].map(|()| bus.add(Unit::default()));
        bus.subscribe(guard, NEWS);
        bus.keep_last(NEWS, true);
        (guard, boss, bus.send_every(SECOND, guard, Note(1)))
    };
    for is_marked in [false, true] {
        let (mut old, mut bus) = (serial(), serial());
        let (guard, boss, patrol) = wire(&mut old);
        is_marked.then(|| old.mark_original_wiring());
        assert!(old.unsubscribe(guard, NEWS) && old.remove(boss).is_some() && old.cancel(patrol));
        old.keep_last(NEWS, false);

        wire(&mut bus);
        bus.mark_original_wiring();
        [guard, boss].into_iter().for_each(|id| _ = bus.subscribe(id, DEATHS));
        bus.mark_wiring("1.1");
        let loaded = load(&mut bus, &save(&old));
        assert_eq!(places(&loaded.ended), [("", Place::Listener), ("", Place::Subscription(NEWS))]);
        bus.send(NEWS, Note(2));
        bus.send(DEATHS, Note(3));
        bus.drain(SECOND);
        assert_eq!(
            (&bus.get(guard).unwrap().notes, bus.len(), bus.last(NEWS)),
            (&vec![3], 1, None)
        );
    }
}

#[test]
fn a_patch_changes_a_priority_unless_the_game_has() {
    let wire = |priority| {
        let mut bus = serial();
        let ids = [(); 3].map(|()| bus.add(Unit::default()));
        bus.subscribe_with_priority(ids[0], NEWS, 5);
        ids[1..].iter().for_each(|&id| _ = bus.subscribe_with_priority(id, NEWS, priority));
        bus.mark_wiring("game");
        (bus, ids)
    };
    let ((mut old, [_, lowered, raised]), (mut bus, _)) = (wire(1), wire(9));
    old.subscribe_with_priority(lowered, NEWS, -1);
    assert!(load(&mut bus, &save(&old)).keeps_ids());
    assert_eq!(bus.offer(NEWS, Note(0)), Some(raised));
}

#[test]
fn a_new_subscriber_gets_the_saved_last_value() {
    let (mut old, (mut bus, patch)) = (serial(), patched());
    wire_original(&mut old);
    old.keep_last(DEATHS, true);
    old.send(DEATHS, Note(1));
    old.drain(NOW);
    let medals = load(&mut bus, &save(&old)).inbox(patch.medals);
    bus.drain(NOW);
    assert_eq!(notes(&mut bus, medals), [1]);
}

#[test]
fn a_new_timer_waits_its_whole_delay_and_heeds_its_owners_pause() {
    let (mut old, mut bus) = (serial(), serial());
    let owner = old.add_inbox();
    old.send_after(500 * SECOND, owner, Note(0));
    old.post(Letter::new(owner, Note(0)).after(500 * SECOND).keep_first(Key::new(1)));
    old.retime(Select::owned_by(owner), Change::PAUSE);
    old.drain(100 * SECOND);

    bus.add_inbox();
    bus.mark_original_wiring();
    bus.send_after(2 * SECOND, owner, Note(1));
    bus.post(Letter::new(owner, Note(2)).after(SECOND).owned_by(owner));
    let clash = bus.post(Letter::new(owner, Note(3)).after(SECOND).keep_first(Key::new(1)));
    bus.mark_wiring("1.1");
    let loaded = load(&mut bus, &save(&old));
    assert_eq!(places(&loaded.ended), [("1.1", Place::Timer(clash.unwrap()))]);
    assert_eq!([SECOND, SECOND].map(|dt| bus.drain(dt).inboxed), [0, 1]);
    bus.retime(Select::owned_by(owner), Change::RESUME);
    assert_eq!([SECOND / 2, SECOND / 2].map(|dt| bus.drain(dt).inboxed), [0, 1]);
    assert_eq!(notes(&mut bus, owner), [1, 2]);
}

#[test]
fn a_recording_replays_through_a_load() {
    let (mut bus, patch) = patched();
    let start = bus.snapshot();
    bus.start_recording();
    bus.drain(SECOND);
    let loaded = bus.load(&postcard::from_bytes(SNAPSHOT_POSTCARD).unwrap(), &start).unwrap();
    assert_patch_works(&mut bus, &patch, &loaded);
    let file = serde_json::to_string(&bus.stop_recording().unwrap()).unwrap();

    let recording: Recording = serde_json::from_str(&file).unwrap();
    let mut replay = Replay::new(&recording, serial());
    while replay.step().is_some() {}
    assert_eq!(replay.bus().checksum(), bus.checksum());
}

#[test]
fn the_stored_file_with_marks_loads_as_it_was_saved() {
    let text: Snapshot = serde_json::from_str(WIRED_SNAPSHOT_JSON).unwrap();
    for save in [text, postcard::from_bytes(WIRED_SNAPSHOT_POSTCARD).unwrap()] {
        let (mut bus, patch) = patched();
        let loaded = load(&mut bus, &save);
        assert_eq!((bus.checksum(), loaded.added.len()), (save.checksum(), 0));
        assert_patch_works(&mut bus, &patch, &loaded);
    }
}

#[test]
fn a_load_of_a_recent_frame_is_no_rollback() {
    let (mut bus, patch) = patched();
    let (start, mut input) = (bus.snapshot(), bus.producer().redelivering());
    input.send(patch.medals, Note(1)).unwrap();
    assert_eq!(bus.drain(NOW).inboxed, 1);
    bus.restore(&start);
    assert_eq!(bus.drain(NOW).inboxed, 1);
    assert!(bus.load(&start, &start).unwrap().keeps_ids());
    assert_eq!(bus.drain(NOW).inboxed, 0);
}

#[test]
fn an_inbox_takes_only_confirmed_mail_under_each_id_that_it_gets() {
    let (mut old, mut bus) = (serial(), serial());
    let guest = old.add_inbox();
    let audio = bus.add_inbox();
    bus.only_confirmed(audio.id());
    bus.mark_wiring("audio");
    let start = bus.snapshot();
    let waits = |bus: &mut Game, inbox: Inbox| {
        bus.send(inbox, Note(1));
        bus.drain(NOW);
        let early = notes(bus, inbox);
        bus.confirm(bus.frame());
        assert_eq!([&early[..], &notes(bus, inbox)].concat(), [1]);
        early.is_empty()
    };
    for _ in 0..2 {
        let moved = bus.load(&save(&old), &start).unwrap().inbox(audio);
        assert_eq!([waits(&mut bus, moved), waits(&mut bus, guest)], [true, false]);
        old.add_inbox();
    }
    bus.restore(&start);
    assert!(waits(&mut bus, audio));
}
