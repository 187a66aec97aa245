//! Local listeners, which hear the simulation and are no part of it.

use std::sync::mpsc::{Receiver, channel};

use tickbus::{AddError, Address, Fate, Letter, ListenerId, Replay};

use crate::probe::*;

const HUD: ListenerId = ListenerId::local("hud");

fn add_hud(bus: &mut TestBus) -> Receiver<(Address, u32)> {
    let (log, heard) = channel();
    bus.add_local(HUD, move |mail| _ = log.send((mail.to, *mail.message))).unwrap();
    assert!(bus.subscribe(HUD, NEWS));
    heard
}

fn messages(heard: &Receiver<(Address, u32)>) -> Vec<u32> {
    heard.try_iter().map(|(_, n)| n).collect()
}

#[test]
fn a_peer_with_a_hud_has_the_ids_reports_and_checksums_of_one_without() {
    in_both_modes(|builder| {
        let (mut player, mut server) = (builder.clone().build(), builder.build());
        let heard = add_hud(&mut player);
        let _log = player.add_receiver(ListenerId::local("log"), 1).unwrap();
        let [with, without] = [&mut player, &mut server].map(|bus| {
            let id = bus.add(Probe::with(|n, cx| {
                cx.send(HUD, n + 1);
                cx.send(NEWS, n + 2);
                cx.send_after(ms(1), ListenerId::local("log"), n);
            }));
            let inbox = bus.add_inbox();
            bus.send(NEWS, 0);
            let unheard = bus.drain(ZERO);
            bus.subscribe_inbox(inbox, NEWS);
            for n in [10, 20] {
                bus.send(id, n);
            }
            let reports = [unheard, bus.drain(ms(1)), bus.drain(ms(1))];
            let timer = bus.producer().send_after(ms(1), id, 0).unwrap();
            (id, inbox, reports, timer, bus.checksum(), dead(bus))
        });
        assert_eq!(with, without);
        let (hud, news) = (HUD.into(), NEWS.into());
        assert!(heard.try_iter().eq([(news, 0), (hud, 11), (news, 12), (hud, 21), (news, 22)]));
    });
}

#[test]
fn a_hud_survives_a_restore_and_hears_the_last_value_of_that_state() {
    let mut bus = builder().build();
    bus.keep_last(NEWS, true);
    bus.send(NEWS, 5);
    bus.drain(ZERO);
    let saved = bus.snapshot();
    let heard = add_hud(&mut bus);
    assert!(!bus.prepare_to_sleep());
    bus.send(NEWS, 9);
    bus.drain(ZERO);
    assert_eq!(messages(&heard), [5, 9]);

    bus.restore(&saved);
    bus.send(HUD, 1);
    bus.drain(ZERO);
    bus.drain(ZERO);
    assert_eq!(messages(&heard), [5, 1]);
}

#[test]
fn a_recording_holds_nothing_local_and_its_replay_can_be_heard() {
    let mut bus = builder().build();
    bus.start_recording();
    let heard = add_hud(&mut bus);
    bus.send(NEWS, 1);
    bus.drain(ZERO);
    bus.unsubscribe(HUD, NEWS);
    bus.send(NEWS, 2);
    bus.drain(ZERO);
    let recording = bus.stop_recording().unwrap();

    let mut viewer = builder().build();
    let heard_again = add_hud(&mut viewer);
    let mut replay = Replay::new(&recording, viewer);
    while replay.step().is_some() {}
    assert_eq!((messages(&heard), messages(&heard_again)), (vec![1], vec![1, 2]));
}

#[test]
fn a_repeat_to_a_local_id_goes_on_while_nobody_has_it() {
    let mut bus = builder().build();
    bus.post(Letter::new(HUD, 1).every(ms(1)).owned_by(HUD));
    assert_eq!(bus.drain(ms(3)).dead, 0);
    let heard = add_hud(&mut bus);
    bus.drain(ms(2));
    assert_eq!(messages(&heard), [1, 1]);
}

#[test]
fn a_local_listeners_panic_is_resumed_after_the_drain_and_is_not_in_the_report() {
    let (mut bus, id) = with_probe(builder());
    bus.add_local(HUD, |mail| boom(*mail.message)).unwrap();
    for to in [HUD, HUD, id] {
        bus.send(to, 7);
    }
    assert_eq!(payload_of::<u32, _>(|| bus.drain(ZERO)), 7);
    assert_eq!((bus.last_report().panicked, seen(&bus, id)), (0, &[7][..]));
    assert_eq!(bus.drain(ZERO).panicked, 0);
}

#[test]
fn a_local_id_has_one_holder_and_only_a_local_one() {
    let mut bus = builder().build();
    add_hud(&mut bus);
    assert!(matches!(bus.add_local(HUD, |_| ()), Err(AddError::Taken(_))));
    assert!(matches!(bus.add_receiver(HUD, 1), Err(AddError::Taken(()))));
    assert!(matches!(bus.add_local(NOBODY, |_| ()), Err(AddError::NotLocal(_))));
    assert!(matches!(bus.add_fixed(HUD, Probe::new()), Err(AddError::NotFixed(_))));
    assert_eq!(
        [(); 2].map(|()| (bus.contains(HUD), bus.remove_local(HUD))),
        [(true, true), (false, false)]
    );
    assert_eq!(bus.subscribers(NEWS).count(), 0);
}

#[test]
fn a_topics_subscribers_are_listed_with_the_local_ones_last() {
    let (mut bus, id) = with_probe(builder());
    let (_heard, inbox) = (add_hud(&mut bus), bus.add_inbox());
    bus.subscribe_inbox(inbox, NEWS);
    bus.subscribe(id, NEWS);
    assert!(bus.subscribers(NEWS).eq([inbox.id(), id, HUD]));
}

#[test]
fn the_trace_shows_what_became_of_local_mail() {
    let mut bus = builder().build();
    let _heard = add_hud(&mut bus);
    let (log, nobody) = (ListenerId::local("log"), ListenerId::local("nobody"));
    let _log = bus.add_receiver(log, 1).unwrap();
    bus.start_trace(100);
    for to in [HUD, log, log, nobody] {
        bus.send(to, 1);
    }
    bus.drain(ZERO);
    let ends = bus.trace().unwrap().events().filter(|event| event.fate != Fate::Sent);
    let expected =
        ["delivered", "inboxed", "dead, the inbox is at max_mail", "dead, no such listener"];
    assert_eq!(Vec::from_iter(ends.map(|event| event.fate.to_string())), expected);
}
