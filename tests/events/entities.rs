//! Entities as receivers and senders.

use tickbus::events::{AnyMessage, EntityId, Events, Message};
use tickbus::{Address, Bus, DeadReason, Dispatch, Key, Letter, Topic, from_fn};

use crate::game::*;

#[test]
fn mail_for_an_entity_that_is_gone_or_never_was_is_a_dead_letter() {
    for settings in every_dispatch() {
        let (mut events, (mut town, [orc, elf])) = (game(settings), Town::with());
        town.despawn(orc);
        let heir = town.spawn();
        let nobodies = [orc, EntityId::new(2, 0), EntityId::new(1, 1), EntityId::from_bits(!0)];
        for to in nobodies {
            events.send(to, Hit(50));
            events.send(heir, Hit(1));
            events.send(elf, Hit(2));
        }
        events.drain(NOW, &mut town);
        assert_eq!((town[heir].health, town[elf].health), (96, 92));
        let dead = events.take_dead_letters().into_iter().map(|dead| (dead.to, dead.reason));
        assert_eq!(Vec::from_iter(dead), nobodies.map(|id| (id.into(), DeadReason::NoEntity)));
    }
}

#[test]
fn an_id_that_the_engine_cannot_have_is_a_dead_letter() {
    for settings in [serial(), sharded()] {
        let (mut events, mut world) = (Events::<Vec<i32>>::from(settings.build()), vec![0, 0]);
        events.each::<&mut i32>().on(|hit: &Hit, health, _| *health -= hit.0);
        events.send(Address::from(EntityId::new(0, 1)), Hit(1));
        events.send(usize::MAX, Hit(1));
        events.send(1, Hit(1));
        assert_eq!(events.drain(NOW, &mut world).dead, 2);
        assert_eq!(world, [0, -1]);
    }
}

#[test]
fn mail_for_an_entity_on_a_bus_of_listeners_is_a_dead_letter() {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        let mut bus = Bus::builder().dispatch(dispatch).build();
        let listener = bus.add(from_fn(|_: &u8, _| true));
        bus.send(EntityId::new(0, 1), 1);
        bus.send_every(SECOND, EntityId::new(0, 1), 2);
        bus.send(listener, 3);
        let report = bus.drain(SECOND);
        assert_eq!((report.delivered, report.dead, bus.pending_timers()), (1, 2, 0));
    }
}

#[test]
fn a_reply_goes_to_the_entity_or_the_inbox_that_sent_the_message() {
    let (mut events, (mut town, [orc, elf, troll])) = (game(serial()), Town::with());
    let inbox = events.add_inbox();
    events.on(move |_: &Bare, _, cx| cx.send(orc, Hit(1)));
    events.each::<&mut Unit>().on(|hit: &Hit, _, cx| cx.reply(Heal(hit.0)));
    events.send(elf, Bare);
    events.send(orc, AnyMessage::from(Hit(2)).sent_by(troll));
    events.post(Letter::new(orc, Hit(3)).from_inbox(inbox));
    events.post(Letter::new(orc, Hit(4)).from(inbox.id()).after(NOW));
    events.drain(NOW, &mut town);

    assert_eq!((town[elf].health, town[troll].health), (101, 102));
    for amount in [3, 4] {
        let mail = events.take_mail(inbox).unwrap();
        assert_eq!((mail.from, mail.message.sender()), (None, Some(orc)));
        assert_eq!(mail.message.get(), Some(&Heal(amount)));
    }
}

#[test]
fn the_trace_shows_entities_as_senders_and_receivers() {
    let (mut events, (mut town, [orc, elf])) = (Game::new(), Town::with());
    let handler = events.on(|_: &Hit, _, _| {});
    assert!(events.set_handler_name(handler, "wound"));
    events.start_trace(10);
    events.send(orc, AnyMessage::from(Hit(1)).sent_by(elf));
    events.drain(NOW, &mut town);

    let trace = events.trace().unwrap();
    let line = trace.events().last().unwrap().to_string();
    assert_names(&line, &["Hit(1) from entity 1v0 to entity 0v0: handled by wound"]);
    assert_names(&trace.mermaid().name(orc, "Orc").to_string(), &["Orc", "entity 1v0", "Hit(1)"]);
}

#[test]
fn a_reply_to_no_sender_or_to_one_that_is_gone_is_a_dead_letter() {
    let (mut events, (mut town, [orc, ghost])) = (game(serial()), Town::with());
    events.on(|_: &Bare, _, cx| cx.reply(Heal(1)));
    town.despawn(ghost);
    events.send(orc, Bare);
    events.send(orc, AnyMessage::from(Bare).sent_by(ghost));
    events.drain(NOW, &mut town);
    let expected = [DeadReason::NoSender, DeadReason::NoEntity].map(|why| (Heal::NAME, why));
    assert_eq!(dead(&mut events), expected);
}

#[test]
fn an_entity_that_cancels_its_own_timer_does_not_get_it_later_in_the_round() {
    for settings in every_dispatch() {
        let (mut events, (mut town, ids)) = (game(settings), Town::of(100));
        events.each::<&mut Unit>().on(|_: &Bare, _, cx| cx.cancel_key(cx.me(), Key::new(0)));
        for &id in &ids {
            events.post(Letter::new(id, Hit(1)).after(NOW).keep_first(Key::new(0)));
        }
        ids.iter().step_by(2).for_each(|&id| events.send(id, Bare));
        assert_eq!(events.drain(NOW, &mut town).cancelled, 50);
        assert!(ids.iter().all(|&id| town[id].health == 100 - id.index() as i32 % 2));
    }
}

#[test]
fn a_topic_is_not_taken_for_the_entity_with_its_number() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let (topic, key) = (Topic::new(orc.to_bits()), Key::new(0));
    events.on(move |_: &Bare, _, cx| cx.cancel_key(topic, key));
    events.send(topic, Bare);
    events.post(Letter::new(orc, Hit(1)).after(NOW).keep_first(key));
    events.drain(NOW, &mut town);
    assert_eq!(town[orc].health, 99);
}
