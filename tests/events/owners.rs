//! Timers that end with an owner.

use tickbus::{Bus, Key, Letter, Topic, from_fn};

use crate::game::*;

#[test]
fn a_timer_whose_owner_went_unannounced_never_fires_and_is_freed_when_due() {
    for settings in every_dispatch() {
        let (mut events, (mut town, [caster, orc])) = (game(settings), Town::with());
        let inbox = events.add_inbox();
        events.post(Letter::new(orc, Hit(1)).after(SECOND).owned_by(caster));
        events.post(Letter::new(inbox, Hit(1)).after(SECOND).owned_by(caster));
        events.post(Letter::new(orc, Hit(1)).every(2 * SECOND).owned_by(caster));
        town.despawn(caster);
        town.spawn();
        for (seconds, cancelled, pending) in [(0, 0, 3), (1, 2, 1), (9, 1, 0)] {
            let report = events.drain(seconds * SECOND, &mut town);
            assert_eq!((report.cancelled, events.pending_timers()), (cancelled, pending));
            assert_eq!((report.delivered, report.inboxed, report.dead), (0, 0, 0));
        }
    }
}

#[test]
fn a_timer_does_not_fire_if_its_owner_goes_earlier_in_the_round_or_while_it_is_held_over() {
    for budget in [None, Some(1)] {
        for settings in every_dispatch() {
            let (mut events, (mut town, [caster, orc])) = (game(settings), Town::with());
            events.set_budget(budget);
            events.on(|_: &Bare, town, cx| town.despawn(cx.me()));
            events.post(Letter::new(orc, Hit(1)).after(NOW).owned_by(caster));
            events.send(caster, Bare);
            let cancelled = [(); 2].map(|()| events.drain(NOW, &mut town).cancelled);
            assert_eq!((town[orc].health, cancelled[0] + cancelled[1]), (100, 1));
        }
    }
}

#[test]
fn a_handler_frees_an_owners_timers_when_the_round_ends() {
    let (mut events, (mut town, [caster, orc])) = (game(serial()), Town::with());
    events.on(move |_: &Bare, town, cx| {
        cx.post(Letter::new(orc, Hit(1)).after(SECOND).owned_by(cx.me()));
        town.despawn(cx.me());
        cx.cancel_owned(cx.me());
    });
    events.post(Letter::new(orc, Hit(1)).every(SECOND).owned_by(caster));
    events.post(Letter::new(caster, Hit(1)).every(SECOND).owned_by(orc));
    events.send(caster, Bare);
    assert_eq!(events.drain(NOW, &mut town).cancelled, 2);
    assert_eq!(Vec::from_iter(events.timers().iter().map(|t| t.owner)), [Some(orc.into())]);
}

#[test]
fn a_timer_that_has_ended_in_any_way_is_no_longer_owned() {
    let (mut events, (mut town, [caster, orc, ghost])) = (game(serial()), Town::with());
    town.despawn(ghost);
    let owned = |to, n| Letter::new(to, Hit(n)).after(9 * SECOND).owned_by(caster);
    events.post(owned(orc, 0).after(NOW));
    events.post(owned(ghost, 1).after(NOW).every(SECOND));
    let by_id = events.post(owned(orc, 2)).unwrap();
    events.post(owned(orc, 3).keep_first(Key::new(3)));
    events.post(owned(orc, 4).keep_first(Key::new(4)));
    events.post(owned(orc, 5));

    events.cancel(by_id);
    events.cancel_key(orc, Key::new(3));
    events.post(Letter::new(orc, Heal(1)).after(SECOND).keep_latest(Key::new(4)));
    events.cancel_where(|timer| timer.message.get() == Some(&Hit(5)));
    events.drain(NOW, &mut town);
    assert!(!events.cancel_owned(caster));
    assert_eq!(events.pending_timers(), 1);
}

#[test]
fn a_timer_holds_its_key_until_it_is_freed_though_its_owner_is_gone() {
    let (mut events, (mut town, [caster, heir, orc])) = (game(serial()), Town::with());
    let poison = |by, hit| Letter::new(orc, hit).after(SECOND).keep_first(Key::new(0)).owned_by(by);
    events.post(poison(caster, Hit(1)));
    town.despawn(caster);
    events.post(poison(heir, Hit(2)));
    events.cancel_owned(caster);
    events.post(poison(heir, Hit(4)));
    assert_eq!((events.drain(SECOND, &mut town).merged, town[orc].health), (1, 96));
}

#[test]
fn a_topic_as_owner_names_a_group_to_cancel() {
    const LEVEL: Topic = Topic::named("level");
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.post(Letter::new(orc, Hit(1)).every(SECOND).owned_by(LEVEL));
    events.drain(SECOND, &mut town);
    assert!(events.cancel_owned(LEVEL));
    events.drain(SECOND, &mut town);
    assert_eq!(town[orc].health, 99);
}

#[test]
fn removing_an_inbox_or_a_listener_frees_its_timers_at_once() {
    let mut bus = Bus::new();
    let (caster, inbox, target) = (bus.add(from_fn(|_, _| true)), bus.add_inbox(), bus.add_inbox());
    for owner in [caster, inbox.id(), target.id()] {
        bus.post(Letter::new(target, ()).every(SECOND).owned_by(owner));
    }
    bus.remove(caster);
    bus.remove_inbox(inbox);
    bus.post(Letter::new(target, ()).after(SECOND).owned_by(caster));
    assert_eq!(bus.pending_timers(), 1);
    let report = bus.drain(SECOND);
    assert_eq!((report.inboxed, report.cancelled), (1, 3));
}

#[test]
fn a_restore_brings_back_who_owns_what() {
    let (mut events, (_, [caster, orc])) = (game(serial()), Town::with());
    events.post(Letter::new(orc, Hit(1)).after(SECOND).owned_by(caster));
    let saved = events.snapshot();
    events.cancel_owned(caster);
    events.post(Letter::new(orc, Hit(2)).after(SECOND).owned_by(orc));
    events.restore(&saved);
    assert!(!events.cancel_owned(orc) && events.cancel_owned(caster));
}
