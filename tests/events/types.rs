//! Message types of any shape, from any module, with only the traits that they use.

use std::fmt::Debug;
use std::sync::Arc;

use tickbus::events::{AnyMessage, EntityId, Events, Message, message};
use tickbus::{Key, Letter};

use crate::game::*;

/// A mod, whose types the game cannot name.
fn install_mod(events: &mut Game) -> impl Fn() -> AnyMessage + use<> {
    struct Meteor(i32);
    message!(Meteor = "mod/meteor");
    events.on(|meteor: &Meteor, _, cx| cx.send(cx.me(), Hit(meteor.0)));
    || Meteor(30).into()
}

#[test]
fn a_mod_brings_types_and_handlers_that_the_game_cannot_name() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let meteor = install_mod(&mut events);
    events.send(orc, meteor());
    events.drain(NOW, &mut town);
    assert_eq!(town[orc].health, 70);
}

#[test]
fn one_order_holds_across_types_and_kinds_of_handler() {
    for settings in every_dispatch() {
        let (mut events, (mut town, ids)) = (game(settings), Town::of(50));
        events.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.heard.push(hit.0.to_string()));
        events.on(|heal: &Heal, town, cx| town[cx.me()].heard.push(heal.0.to_string()));
        for n in 0..20 {
            for &id in &ids {
                match (n * n + id.index() as i32) % 7 {
                    0 => events.send(id, Heal(n)),
                    1..=3 => events.send(id, Hit(n)),
                    _ => events.send(id, Say(n.to_string())),
                }
            }
        }
        events.drain(NOW, &mut town);
        let in_order: Vec<_> = (0..20).map(|n| n.to_string()).collect();
        assert!(ids.iter().all(|&id| town[id].heard == in_order));
    }
}

#[test]
fn messages_of_every_size_and_alignment_arrive_intact() {
    #[derive(Clone, Debug, PartialEq)]
    struct Sized<T>(T);
    #[derive(Clone, Debug, PartialEq)]
    #[repr(align(256))]
    struct Aligned<T>(T);
    message!(
        Sized<()> = "empty",
        Sized<u8> = "byte",
        Sized<[u8; 24]> = "full",
        Sized<[u8; 25]> = "over",
        Sized<u128> = "wide",
        Sized<[u64; 512]> = "page",
        Aligned<()> = "aligned and empty",
        Aligned<u8> = "aligned",
    );

    fn check<T: Message + Clone + Debug + PartialEq>(message: T) {
        let (mut events, mut heard) = (Events::<Vec<Vec<T>>>::new(), vec![vec![]]);
        events.on(|message: &T, heard, _| {
            assert!(std::ptr::from_ref(message).is_aligned());
            heard[0].push(message.clone());
        });
        events.send(0, message.clone());
        events.send_every(SECOND, 0, message.clone());
        events.drain(2 * SECOND, &mut heard);
        assert_eq!(heard[0], vec![message.clone(); 3]);

        let any = AnyMessage::from(message.clone()).take::<Hit>().unwrap_err();
        assert_eq!((any.get::<Hit>(), any.get()), (None, Some(&message)));
        assert_eq!(any.take::<T>().unwrap(), message);
    }
    check(Sized(()));
    check(Sized(7u8));
    check(Sized([7u8; 24]));
    check(Sized([7u8; 25]));
    check(Sized(u128::MAX - 1));
    check(Sized([7u64; 512]));
    check(Aligned(()));
    check(Aligned(7u8));
}

#[test]
fn each_message_is_dropped_once_whatever_becomes_of_it() {
    #[derive(Clone)]
    struct Held<const PADDING: usize> {
        _count: Arc<()>,
        _padding: [u8; PADDING],
    }
    message!(Held<0> = "small", Held<100> = "large");

    for settings in every_dispatch() {
        let (mut events, (mut town, [orc, ghost])) = (game(settings), Town::with());
        events.each::<&mut Unit>().on(|_: &Held<0>, _, _| {});
        events.each::<&mut Unit>().on(|_: &Held<100>, _, _| {});
        town.despawn(ghost);
        let count = Arc::new(());
        let small = AnyMessage::from(Held { _count: count.clone(), _padding: [0; 0] });
        let large = AnyMessage::from(Held { _count: count.clone(), _padding: [0; 100] });
        for message in [small, large] {
            events.send(orc, message.clone());
            events.send(ghost, message.clone());
            events.send_every(SECOND, orc, message.clone());
            events.post(Letter::new(orc, message.clone()).keep_first(Key::new(0)));
            events.post(Letter::new(orc, message).after(SECOND).owned_by(ghost));
        }
        events.drain(3 * SECOND, &mut town);
        assert_eq!(Arc::strong_count(&count), 1 + 2 + 2, "the repeats and the dead letters");
        drop(events);
        assert_eq!(Arc::strong_count(&count), 1);
    }
}

#[test]
fn a_type_with_no_traits_can_be_sent_delayed_keyed_owned_and_traced() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.on(|_: &Bare, _, _| {});
    events.start_trace(100);
    events.send(orc, Bare);
    events.publish(Bare);
    events.producer().send(orc, Bare.into()).unwrap();
    events.post(Letter::new(orc, Bare).after(SECOND).keep_latest(Key::new(0)).owned_by(orc));
    assert_eq!(events.drain(SECOND, &mut town).delivered, 4);
    assert!(events.trace().unwrap().events().all(|event| &*event.text == "test/bare"));
}

#[test]
fn a_unique_letter_asks_no_traits_of_the_other_types_that_are_pending() {
    for is_recording in [false, true] {
        #[derive(Clone)]
        struct Opaque;
        message!(Opaque = "opaque");

        let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
        if is_recording {
            events.start_recording();
        }
        events.send_after(SECOND, orc, Opaque);
        let letter = || Letter::new(orc, AnyMessage::from(Hit(1))).after(SECOND);
        events.post(letter().unique_hashed());
        events.post(letter().unique());
        events.send_after(SECOND, orc, Opaque);
        events.producer().post(letter().unique_hashed()).unwrap();
        let report = events.drain(SECOND, &mut town);
        assert_eq!((report.delivered, report.merged, report.panicked), (1, 2, 0));
    }
}

#[test]
fn messages_are_equal_only_with_the_same_type_value_and_sender() {
    let hit = || AnyMessage::from(Hit(1));
    assert_eq!(hit(), hit());
    for other in [Hit(2).into(), Heal(1).into(), Bare.into(), hit().sent_by(EntityId::new(0, 0))] {
        assert_ne!(hit(), other);
        assert_ne!(other, hit());
    }
}
