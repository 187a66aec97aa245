//! Topics that keep their last value.

use tickbus::{Address, DeadReason, Letter};

use crate::probe::*;

fn keeping_5(builder: tickbus::Builder<u32, Probe>) -> TestBus {
    let mut bus = builder.build();
    bus.keep_last(NEWS, true);
    bus.send(NEWS, 5);
    assert_eq!(bus.drain(ZERO).dead, 0);
    bus
}

#[test]
fn a_hud_that_subscribes_as_the_value_changes_ends_at_the_new_one_and_gets_none_twice() {
    in_both_modes(|builder| {
        // Each subscribes to the topic when its count has run down, a round later than the last.
        let mut bus = keeping_5(builder);
        let hud = Probe::with(|n, cx| match n {
            100 => cx.subscribe(NEWS),
            101.. => cx.send(cx.me(), n - 1),
            _ => assert_eq!(cx.to(), Address::Topic(NEWS)),
        });
        let huds = [(); 4].map(|()| bus.add(hud.clone()));
        let source = bus.add(Probe::with(|n, cx| cx.send(NEWS, n)));
        bus.subscribe(huds[0], NEWS);
        (1..4).for_each(|n| bus.send(huds[n], 99 + n as u32));
        bus.send(source, 9);
        bus.drain(ZERO);
        let values = huds.map(|hud| Vec::from_iter(seen(&bus, hud).iter().filter(|&&n| n < 100)));
        assert_eq!(values, [&[&5, &9][..], &[&5, &9], &[&9], &[&9]]);
    });
}

#[test]
fn the_last_value_passes_a_backlog_and_spends_no_budget() {
    let mut bus = keeping_5(builder().budget(1));
    let hud = bus.add_inbox();
    for n in [6, 7] {
        bus.send(NEWS, n);
    }
    bus.subscribe_inbox(hud, NEWS);
    bus.drain(ZERO);
    assert!(
        bus.mail(hud).map(|mail| (mail.to, *mail.message)).eq([5, 6].map(|n| (NEWS.into(), n)))
    );
}

#[test]
fn only_a_subscription_that_lasts_until_the_round_gets_the_value_and_only_once() {
    let mut bus = keeping_5(builder());
    let [stays, leaves] = [(); 2].map(|()| bus.add(Probe::new()));
    for id in [stays, leaves] {
        bus.subscribe(id, NEWS);
        bus.unsubscribe(id, NEWS);
    }
    assert!(bus.prepare_to_sleep());
    bus.subscribe(stays, NEWS);
    bus.subscribe(stays, NEWS);
    assert!(!bus.prepare_to_sleep());
    bus.drain(ZERO);
    bus.drain(ZERO);
    assert_eq!((seen(&bus, stays), seen(&bus, leaves)), (&[5][..], &[][..]));
}

#[test]
fn a_value_has_its_sender_and_is_part_of_the_state() {
    let mut bus = keeping_5(builder());
    let (sender, hud) = (bus.add_inbox(), bus.add_inbox());
    let (saved, checksum) = (bus.snapshot(), bus.checksum());
    bus.keep_last(NEWS, false);
    assert_eq!((bus.last(NEWS), bus.checksum() == checksum), (None, false));
    bus.send(NEWS, 6);
    bus.drain(ZERO);
    assert_eq!(dead(&mut bus), [(6, DeadReason::NoSubscribers)]);

    bus.restore(&saved);
    assert_eq!((bus.last(NEWS), bus.checksum()), (Some(&5), checksum));
    bus.post(Letter::new(NEWS, 7).from_inbox(sender));
    bus.drain(ZERO);
    bus.subscribe_inbox(hud, NEWS);
    bus.drain(ZERO);
    assert_eq!(bus.take_mail(hud).unwrap().from, Some(sender.id()));
}

#[test]
fn an_offer_is_not_kept() {
    let mut bus = keeping_5(builder());
    bus.offer(NEWS, 6);
    assert_eq!(bus.last(NEWS), Some(&5));
}
