//! Wiring that a patch takes away, and wiring that cannot be matched.

use serde_json::json;
use tickbus::LoadError;

use super::*;
use crate::refusals::assert_refused;

fn assert_mismatch(bus: &mut Game, save: &Snapshot, cause: &str) {
    let before = bus.checksum();
    let error = bus.load(save, &bus.snapshot()).unwrap_err();
    assert!(matches!(error, LoadError::Wiring(_)) && error.to_string().contains(cause), "{error}");
    assert_eq!(bus.checksum(), before);
}

#[test]
fn what_a_removed_mod_wired_is_dropped_by_name() {
    let ((mut old, patch), mut bus) = (patched(), serial());
    old.send(DEATHS, Note(1));
    old.drain(NOW);
    old.send(patch.bard, Note(2));

    wire_original(&mut bus);
    let loaded = load(&mut bus, &save(&old));
    let (listener, timer) = (Place::Listener, Place::Timer(patch.harvest));
    let mods = [listener, listener, Place::Inbox, timer, Place::Queue].map(|of| ("medals", of));
    assert_eq!(places(&loaded.dropped), [&mods[..], &[("", Place::LastValue)]].concat());
    assert_eq!((bus.len(), bus.pending_timers(), bus.subscribers(DEATHS).count()), (1, 0, 0));
    assert_eq!(bus.drain(SECOND).dead, 0);
}

#[test]
fn a_patch_retires_a_listener_a_timer_and_a_subscription_after_the_mark() {
    let wire = || {
        let mut bus = serial();
        let [retired, guard] = [(); 2].map(|()| bus.add(Unit::default()));
        bus.subscribe(guard, NEWS);
        let patrol = bus.send_every(SECOND, guard, Note(1));
        bus.mark_wiring("game");
        (bus, retired, guard, patrol)
    };
    let ((old, ..), (mut bus, retired, guard, patrol)) = (wire(), wire());
    assert!(bus.remove(retired).is_some() && bus.cancel(patrol) && bus.unsubscribe(guard, NEWS));
    let (start, expected) = (bus.snapshot(), bus.checksum());
    let dropped = bus.load(&save(&old), &start).unwrap().dropped;
    let retired = [Place::Listener, Place::Timer(patrol), Place::Subscription(NEWS)];
    assert_eq!(
        (places(&dropped), bus.checksum()),
        (retired.map(|of| ("game", of)).into(), expected)
    );

    // A save from before the part still gets an entry for each, so the next load matches.
    assert_eq!(bus.load(&serial().snapshot(), &start).unwrap().added, ["game"]);
    assert!(bus.load(&save(&bus), &start).unwrap().dropped.is_empty() && bus.len() == 1);
}

#[test]
fn a_new_fixed_inbox_is_spared_the_mail_of_an_earlier_holder() {
    let (mut old, mut bus) = (serial(), serial());
    let late = old.send_after(SECOND, TRAY, Note(1));
    bus.add_fixed_inbox(TRAY).unwrap();
    bus.subscribe_inbox(TRAY, DEATHS);
    assert_eq!(places(&load(&mut bus, &save(&old)).dropped), [("", Place::Timer(late))]);
    bus.send(DEATHS, Note(2));
    bus.drain(SECOND);
    assert_eq!(notes(&mut bus, TRAY), [2]);
}

#[test]
fn a_doubt_about_who_is_who_is_an_error_that_names_the_remedy() {
    let mut old = serial();
    old.add_inbox();
    old.add_fixed(TRAY.id(), Unit::default()).unwrap();
    let unmarked = save(&old);
    old.mark_wiring("game");
    let marked = save(&old);
    let wired = |wire: fn(&mut Game)| {
        let mut bus = serial();
        wire(&mut bus);
        bus
    };

    let mut bus = wired(|bus| _ = bus.add_inbox());
    assert_mismatch(&mut bus, &unmarked, "(0v1) too, which may or may not be start-up's: call");
    bus.add_inbox();
    bus.mark_wiring("game");
    assert_mismatch(
        &mut bus,
        &marked,
        "inboxes of the wiring \"game\" number 2, and 1 in the save",
    );
    let mut bus = wired(|bus| _ = bus.add(Unit::default()));
    bus.mark_original_wiring();
    assert_mismatch(&mut bus, &unmarked, "a listener at start-up, and an inbox in the save");
    let mut bus = wired(|bus| _ = bus.add_clock());
    bus.mark_original_wiring();
    assert_mismatch(&mut bus, &unmarked, "Clock(1), which the saved game never had");
    let mut bus = wired(|bus| bus.add_fixed_inbox(TRAY).unwrap());
    assert_mismatch(&mut bus, &marked, "give it another number");
}

#[test]
fn a_part_is_matched_whichever_slots_another_has_freed() {
    let wire = |churns: bool| {
        let mut bus = serial();
        if churns {
            [(); 2].map(|()| bus.add_inbox()).into_iter().for_each(|id| _ = bus.remove_inbox(id));
            bus.mark_wiring("mod");
        }
        let inboxes = [(); 2].map(|()| bus.add_inbox());
        bus.mark_wiring("game");
        (bus, inboxes)
    };
    let ((mut old, [old_first, _]), (mut bus, inboxes)) = (wire(true), wire(false));
    old.send_now(old_first.id(), Note(1));
    let loaded = load(&mut bus, &save(&old));
    assert_eq!(inboxes.map(|inbox| notes(&mut bus, loaded.inbox(inbox))), [vec![1], vec![]]);
}

#[test]
fn marks_that_do_not_add_up_are_refused() {
    let cases = [
        ("/wiring/some/parts/1/name", json!("none"), "the original wiring is listed twice"),
        ("/wiring/some/parts/1/listeners/0", json!(1_u64 << 32), "(0v1) is wired twice"),
        ("/wiring/some/parts/1/clocks/0", json!("9"), "\"medals\" has unknown Clock(9)"),
    ];
    assert_refused::<Snapshot>(WIRED_SNAPSHOT_JSON, &cases);
}
