//! Every way of sending, and every option of a letter.

use std::thread;

use tickbus::events::{EntityId, Message};
use tickbus::rayon::prelude::*;
use tickbus::{DeadReason, Key, Letter, Time};

use crate::game::*;

const KEY: Key = Key::named("key");

/// Posts the letters as the owner and as a handler, and checks what the receiver has heard
/// after each second.
#[track_caller]
fn assert_heard(letters: fn(EntityId) -> Vec<Letter<Say>>, expected: &[&str]) {
    for sender in ["owner", "handler"] {
        let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
        events.on(move |_: &Bare, _, cx| letters(orc).into_iter().for_each(|l| _ = cx.post(l)));
        match sender {
            "owner" => letters(orc).into_iter().for_each(|letter| _ = events.post(letter)),
            _ => events.publish(Bare),
        }
        for (second, &expected) in expected.iter().enumerate() {
            events.drain(if second == 0 { NOW } else { SECOND }, &mut town);
            assert_eq!(town[orc].heard.concat(), expected, "the {sender}'s, after {second} s");
        }
    }
}

fn letter(to: EntityId, text: &str) -> Letter<Say> {
    Letter::new(to, say(text))
}

#[test]
fn a_letter_comes_after_a_delay_at_a_time_or_every_period() {
    let letters = |to| {
        let (at, every) = (letter(to, "t").at(3 * SECOND), letter(to, "e").every(2 * SECOND));
        vec![letter(to, "n"), letter(to, "a").after(SECOND), at, every]
    };
    assert_heard(letters, &["n", "na", "nae", "naet", "naete"]);
}

#[test]
fn a_key_keeps_the_first_or_the_latest_letter() {
    assert_heard(|to| ["a", "b"].map(|s| letter(to, s).keep_first(KEY)).into(), &["a"]);
    assert_heard(|to| ["a", "b"].map(|s| letter(to, s).keep_latest(KEY)).into(), &["b"]);
    assert_heard(
        |to| ["a", "b"].map(|s| letter(to, s).after(SECOND).keep_first(KEY)).into(),
        &["", "a"],
    );
    assert_heard(
        |to| ["a", "b"].map(|s| letter(to, s).after(SECOND).keep_latest(KEY)).into(),
        &["", "b"],
    );
}

#[test]
fn a_unique_letter_is_dropped_if_an_equal_one_is_due_in_its_window() {
    fn four(to: EntityId, option: fn(Letter<Say>) -> Letter<Say>) -> Vec<Letter<Say>> {
        let letters = [("a", 1), ("a", 1), ("b", 1), ("a", 2)];
        letters.map(|(text, seconds)| option(letter(to, text).after(seconds * SECOND))).into()
    }
    assert_heard(|to| four(to, Letter::unique), &["", "ab", "aba"]);
    assert_heard(|to| four(to, Letter::unique_hashed), &["", "ab", "aba"]);
    assert_heard(|to| four(to, |letter| letter.unique_within(SECOND)), &["", "ab", "ab"]);
}

#[test]
fn equal_letters_from_two_entities_are_both_unique() {
    let (mut events, (mut town, [orc, elf, troll])) = (game(serial()), Town::with());
    events.on(move |_: &Bare, _, cx| _ = cx.post(letter(orc, "a").after(SECOND).unique_hashed()));
    [elf, troll, elf].into_iter().for_each(|id| events.send(id, Bare));
    assert_eq!((events.drain(NOW, &mut town).merged, events.pending_timers()), (1, 2));
}

#[test]
fn a_key_is_for_one_receiver_and_all_types() {
    let (mut events, (mut town, [orc, elf])) = (game(serial()), Town::with());
    events.post(Letter::new(orc, Hit(1)).after(SECOND).keep_latest(KEY));
    events.post(Letter::new(elf, Hit(1)).after(SECOND).keep_latest(KEY));
    events.post(Letter::new(orc, Heal(5)).after(2 * SECOND).keep_latest(KEY));
    assert_eq!(events.key_due(orc, KEY), Some(Time::Bus(2 * SECOND)));
    assert!(events.cancel_key(elf, KEY) && !events.cancel_key(elf, KEY));
    events.drain(2 * SECOND, &mut town);
    assert_eq!((town[orc].health, town[elf].health), (105, 100));
}

#[test]
fn a_harmless_letter_that_finds_no_entity_or_no_handler_is_only_counted() {
    let (mut events, (mut town, [orc, ghost])) = (game(serial()), Town::with());
    town.despawn(ghost);
    events.post(Letter::new(ghost, Hit(1)).harmless());
    events.post(Letter::new(orc, Bare).harmless());
    events.post(Letter::new(Bare::TOPIC, Bare).harmless());
    assert_eq!(events.drain(NOW, &mut town).dead, 3);
    assert_eq!(dead(&mut events), []);
}

#[test]
fn a_letter_can_count_turns_on_a_clock_of_its_own() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let turns = events.add_clock();
    events.on(move |_: &Hit, town, cx| {
        town.log.push(format!("{:?} {:?} {:?}", cx.due_on(turns), cx.now_on(turns), cx.due()));
    });
    events.post(Letter::new(orc, Hit(1)).every(turns.units(2)));
    events.post(Letter::new(orc, Heal(1)).after(SECOND).every(turns.units(2)));
    events.drain(SECOND, &mut town);
    events.advance(turns, 5);
    events.drain(NOW, &mut town);
    assert_eq!(town.log, ["Some(2) Some(5) 1s", "Some(4) Some(5) 1s"]);
    assert_eq!(dead(&mut events), [(Heal::NAME, DeadReason::MixedClocks)]);
}

#[test]
fn a_handler_sets_reads_and_cancels_timers() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.on(|_: &Bare, town, cx| {
        town.log.push(format!("{:?}", cx.key_due(cx.me(), KEY)));
        cx.cancel_key(cx.me(), KEY);
        cx.send_every(SECOND, cx.me(), Hit(1));
        cx.send_after(SECOND, cx.me(), Hit(10));
        let mistake = cx.send_after(SECOND, cx.me(), Hit(50));
        cx.cancel(mistake);
    });
    events.post(Letter::new(orc, Heal(9)).after(SECOND).keep_first(KEY));
    events.send(orc, Bare);
    events.drain(NOW, &mut town);
    assert_eq!(events.run_for(3 * SECOND, &mut town).delivered, 4);
    assert_eq!(town.log, [format!("{:?}", Some(Time::Bus(SECOND)))]);
    assert_eq!(town[orc].health, 87);
}

#[test]
fn producers_and_batches_on_other_threads_keep_their_order_across_types() {
    for settings in every_dispatch() {
        let (mut events, (mut town, ids)) = (game(settings), Town::of(4));
        events.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.heard.push(hit.0.to_string()));
        let nth = |n: i32| if n % 3 == 0 { Hit(n).into() } else { Say(n.to_string()).into() };
        let (mut single, mut batched) = (events.producer(), events.producer());
        let shared = events.shared_producer();
        thread::scope(|scope| {
            scope.spawn(|| (0..1500).for_each(|n| single.send(ids[0], nth(n)).unwrap()));
            scope.spawn(|| (0..1500).for_each(|n| shared.send(ids[1], nth(n)).unwrap()));
            scope.spawn(|| {
                let mut batch = batched.batch();
                (0..1500).for_each(|n| batch.send(ids[2], nth(n)).unwrap());
            });
            events.drain(NOW, &mut town);
        });
        events.par_send((0..1500).into_par_iter().map(|n| (ids[3], nth(n))));
        events.drain(NOW, &mut town);
        let in_order: Vec<_> = (0..1500).map(|n| n.to_string()).collect();
        assert!(ids.iter().all(|&id| town[id].heard == in_order));
    }
}

#[test]
fn a_batch_takes_letters_with_options_and_a_local_drain_leaves_it_alone() {
    let (mut events, (mut town, [orc, ghost])) = (game(serial()), Town::with());
    town.despawn(ghost);
    let mut producer = events.producer();
    let mut batch = producer.batch();
    batch.post(Letter::new(orc, Hit(1).into()).keep_latest(KEY)).unwrap();
    batch.post(Letter::new(orc, Hit(2).into()).keep_latest(KEY)).unwrap();
    batch.post(Letter::new(orc, Hit(40).into()).after(SECOND).owned_by(ghost)).unwrap();
    batch.send_every(SECOND, orc, Hit(10).into()).unwrap();
    drop(batch);
    assert_eq!(events.drain_local(NOW, &mut town).delivered, 0);
    let report = events.drain(2 * SECOND, &mut town);
    assert_eq!((town[orc].health, report.merged, report.cancelled), (78, 1, 1));
}

#[test]
fn a_published_message_reaches_whole_world_handlers_and_subscribed_inboxes() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let inbox = events.add_inbox();
    events.subscribe_inbox(inbox, Say::TOPIC);
    events.on(|_: &Bare, _, cx| cx.publish(say("hello")));
    events.on(|say: &Say, town, cx| town.log.push(format!("{} {:?}", say.0, cx.target())));
    events.send(orc, Bare);
    events.drain(NOW, &mut town);

    let mail = events.take_mail(inbox).unwrap();
    assert_eq!((mail.message.get(), mail.message.sender()), (Some(&say("hello")), Some(orc)));
    assert_eq!(town.log, ["hello None"]);
    assert!(town[orc].heard.is_empty());
}
