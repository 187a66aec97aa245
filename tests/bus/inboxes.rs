//! Addresses whose mail the owner takes.

use tickbus::{Address, Bus, DeadReason, Inbox, Letter, ListenerId};

use crate::probe::*;

#[test]
fn mail_carries_its_sender_due_time_and_frame_and_stays_until_taken() {
    let mut bus = TestBus::new();
    let (inbox, clock) = (bus.add_inbox(), bus.add_clock());
    bus.subscribe_inbox(inbox, NEWS);
    bus.post(Letter::new(NEWS, 1).from(NOBODY));
    bus.send_after(ms(6), inbox, 2);
    bus.post(Letter::new(inbox, 3).at(clock.units(0)));
    assert!(bus.take_mail(inbox).is_none());
    let report = bus.drain(ms(5));
    assert_eq!((report.inboxed, report.delivered, report.dead), (2, 0, 0));
    bus.drain(ms(5));
    bus.drain(ms(5));

    let mail = std::iter::from_fn(|| bus.take_mail(inbox));
    let mail: Vec<_> = mail.map(|m| (m.message, m.to, m.from, m.due, m.frame)).collect();
    let expected = [
        (1, Address::Topic(NEWS), Some(NOBODY), ms(5).into(), 1),
        (3, inbox.into(), None, clock.units(0), 1),
        (2, inbox.into(), None, ms(6).into(), 2),
    ];
    assert_eq!(mail, expected);
}

#[test]
fn a_message_that_cannot_be_cloned_arrives_without_a_copy() {
    struct Asset(Vec<u8>);
    let mut bus: Bus<Asset> = Bus::new();
    let inbox = bus.add_inbox();
    let bytes = vec![7; 1000];
    let address = bytes.as_ptr();
    bus.producer().send(inbox, Asset(bytes)).unwrap();
    bus.drain(ZERO);
    assert_eq!(bus.take_mail(inbox).unwrap().message.0.as_ptr(), address);
}

#[test]
fn inboxes_and_listeners_share_a_topic() {
    in_both_modes(|builder| {
        let (mut bus, id) = with_probe(builder);
        let (a, b) = (bus.add_inbox(), bus.add_inbox());
        assert_eq!([a, b, a].map(|inbox| bus.subscribe_inbox(inbox, NEWS)), [true, true, false]);
        bus.subscribe(id, NEWS);
        bus.send(NEWS, 1);
        bus.drain(ZERO);
        assert!(bus.unsubscribe(a.id(), NEWS) && !bus.subscribe(a.id(), NEWS));
        bus.send(NEWS, 2);
        bus.drain(ZERO);
        assert_eq!((mail(&mut bus, a), mail(&mut bus, b)), (vec![1], vec![1, 2]));
        assert_eq!(seen(&bus, id), [1, 2]);
    });
}

#[test]
fn a_full_inbox_makes_dead_letters_addressed_to_it() {
    let mut bus = builder().max_mail(1).build();
    let inbox = bus.add_inbox();
    bus.subscribe_inbox(inbox, NEWS);
    assert_eq!([bus.send_now(inbox.id(), 1), bus.send_now(inbox.id(), 2)], [true, false]);
    bus.send(NEWS, 3);
    assert_eq!(bus.drain(ZERO).inboxed, 0);
    let dead: Vec<_> =
        bus.take_dead_letters().iter().map(|d| (d.message, d.to, d.reason)).collect();
    assert_eq!(dead, [2, 3].map(|n| (n, inbox.into(), DeadReason::InboxFull)));
    assert_eq!(mail(&mut bus, inbox), [1]);
    assert!(bus.send_now(inbox.id(), 4));
}

#[test]
fn the_mail_of_a_removed_inbox_becomes_dead_letters() {
    let mut bus = TestBus::new();
    let (a, b) = (bus.add_inbox(), bus.add_inbox());
    let id = bus.add(Probe::with(move |_, cx| cx.remove(b.id())));
    bus.send(a, 1);
    bus.send(id, 0);
    bus.send(b, 2);
    bus.drain(ZERO);
    assert!(bus.remove(a.id()).is_none() && bus.contains(a.id()));
    assert_eq!(
        [bus.remove_inbox(a), bus.remove_inbox(a), bus.remove_inbox(b)],
        [true, false, false]
    );
    assert_eq!(dead(&mut bus), [(2, DeadReason::NoListener), (1, DeadReason::NoListener)]);
    assert!(!bus.subscribe_inbox(a, NEWS));
}

#[test]
fn a_fixed_inbox_shares_its_name_with_a_fixed_listener() {
    const RENDERER: Inbox = Inbox::fixed(3);
    assert_eq!(RENDERER.id(), ListenerId::fixed(3));
    let mut bus = TestBus::new();
    bus.send(RENDERER, 1);
    bus.add_fixed_inbox(RENDERER).unwrap();
    assert!(bus.add_fixed(RENDERER.id(), Probe::new()).is_err());
    bus.drain(ZERO);
    assert_eq!(mail(&mut bus, RENDERER), [1]);
}

#[test]
fn the_unit_listener_handles_nothing() {
    let mut bus: Bus<std::sync::Arc<()>> = Bus::new();
    let id = bus.add(());
    assert!(!bus.send_now(id, Default::default()));
}

#[test]
fn an_inbox_is_listed_once_and_in_order_for_as_long_as_it_has_mail() {
    let mut bus = TestBus::new();
    let fixed = Inbox::fixed(7);
    bus.add_fixed_inbox(fixed).unwrap();
    let [first, _idle, last] = [(); 3].map(|()| bus.add_inbox());
    bus.subscribe_inbox(last, NEWS);
    for _ in 0..3 {
        bus.send(fixed, 1);
        bus.send(NEWS, 2);
        bus.send(first, 3);
        bus.send(first, 4);
        assert_eq!(bus.inboxes_with_mail(), []);
        bus.drain(ZERO);
        assert_eq!(bus.inboxes_with_mail(), [first, last, fixed]);
        bus.take_mail(first);
        bus.take_mail(last);
        assert_eq!(bus.inboxes_with_mail(), [first, fixed]);
        bus.take_mail(first);
        bus.take_mail(fixed);
    }
}

#[test]
fn a_removed_inbox_is_not_listed_and_its_successor_is_under_its_own_id() {
    for ask_between in [false, true] {
        let mut bus = TestBus::new();
        let old = bus.add_inbox();
        bus.send_now(old.id(), 1);
        bus.remove_inbox(old);
        let new = bus.add_inbox();
        if ask_between {
            assert_eq!(bus.inboxes_with_mail(), []);
        }
        bus.send_now(new.id(), 2);
        assert_eq!(bus.inboxes_with_mail(), [new]);
    }
}

#[test]
fn a_restore_lists_the_inboxes_that_had_mail_in_the_snapshot() {
    let mut bus = TestBus::new();
    let [before, after] = [(); 2].map(|()| bus.add_inbox());
    bus.send_now(before.id(), 1);
    let saved = bus.snapshot();
    bus.remove_inbox(before);
    for inbox in [after, bus.add_inbox(), bus.add_inbox()] {
        bus.send_now(inbox.id(), 2);
    }
    for mut bus in [bus, TestBus::new()] {
        bus.restore(&saved);
        assert_eq!(bus.inboxes_with_mail(), [before]);
        bus.send_now(after.id(), 3);
        assert_eq!(bus.inboxes_with_mail(), [before, after]);
    }
}

#[test]
fn a_long_run_of_mail_keeps_its_order_and_labels_around_timers_and_a_full_inbox() {
    in_both_modes(|builder| {
        let (mut bus, listener) = with_probe(builder.max_mail(600));
        let (first, second) = (bus.add_inbox(), Inbox::fixed(7));
        bus.add_fixed_inbox(second).unwrap();
        let to = |n: u32| match n {
            300 | 650 => listener,
            _ if n % 200 < 3 => second.id(),
            _ => first.id(),
        };
        let from = |n: u32| n.is_multiple_of(5).then_some(listener);
        for n in 0..700 {
            let letter = Letter::new(to(n), n);
            let letter = if from(n).is_some() { letter.from(listener) } else { letter };
            bus.post(if n % 150 == 4 { letter.expires_after(ms(50)) } else { letter });
        }
        bus.send_after(ms(1), second, 999);
        let report = bus.drain(ms(5));

        let sent_to = |id| (0..700).filter(move |&n| to(n) == id);
        let expected =
            |id: ListenerId| sent_to(id).map(move |n| (n, id.into(), from(n), ms(5).into()));
        let mut taken = |inbox| {
            let mail = std::iter::from_fn(|| bus.take_mail(inbox));
            Vec::from_iter(mail.map(|mail| (mail.message, mail.to, mail.from, mail.due)))
        };
        assert_eq!(taken(first), Vec::from_iter(expected(first.id()).take(600)));
        let timer = (999, second.into(), None, ms(1).into());
        assert_eq!(taken(second), Vec::from_iter(expected(second.id()).chain([timer])));
        let refused = sent_to(first.id()).skip(600).map(|n| (n, DeadReason::InboxFull));
        assert_eq!(dead(&mut bus), Vec::from_iter(refused));
        assert_eq!((report.inboxed, report.delivered), (613, 2));
    });
}

#[test]
fn mail_keeps_its_own_due_time_and_frame_however_it_is_read_dropped_or_restored() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut bus = Bus::<u32>::new();
        let inbox = bus.add_inbox();
        let mut expected = std::collections::VecDeque::new();
        let mut saved = (bus.snapshot(), expected.clone());
        for step in 0..60 {
            match rng.u8(..8) {
                0 | 1 => {
                    let taken = bus.take_mail(inbox).map(|m| (m.message, m.due, m.frame));
                    assert_eq!(taken, expected.pop_front());
                }
                2 => {
                    let divisor = rng.u32(1..4);
                    bus.drop_mail(inbox, |mail| mail.message % divisor == 0);
                    expected.retain(|(n, ..)| n % divisor != 0);
                }
                3 => saved = (bus.snapshot(), expected.clone()),
                4 => {
                    bus.restore(&saved.0);
                    expected.clone_from(&saved.1);
                }
                _ => {
                    let (start, frame) = (ms(bus.frame() * 5), bus.frame() + 1);
                    for n in step * 10..step * 10 + rng.u32(..4) {
                        bus.send(inbox, n);
                        expected.push_back((n, (start + ms(5)).into(), frame));
                    }
                    for delay in 1..rng.u64(..4) {
                        bus.send_after(ms(delay), inbox, step);
                        expected.push_back((step, (start + ms(delay)).into(), frame));
                    }
                    bus.drain(ms(5));
                }
            }
            let seen = bus.mail(inbox).map(|m| (*m.message, m.due, m.frame));
            assert_eq!(Vec::from_iter(seen), Vec::from_iter(expected.clone()), "seed {seed}");
        }
    }
}
