//! Last values, urgent and expiring mail, and what waits in the queue.

use std::thread;

use tickbus::events::AnyMessage;
use tickbus::{DeadReason, Inbox};

use super::*;

fn healed(events: &Game, inbox: Inbox) -> Vec<i32> {
    events.mail(inbox).map(|mail| mail.message.get::<Heal>().unwrap().0).collect()
}

#[test]
fn a_late_inbox_ends_at_the_newest_value_and_handlers_get_none_twice() {
    for Scene { mut events, mut town, crowd } in Scene::all() {
        events.on(|heal: &Heal, town, _| town.log.push(heal.0.to_string()));
        events.keep_last(Heal::TOPIC, true);
        events.publish(Heal(5));
        events.drain(NOW, &mut town);

        let hud = events.add_inbox();
        events.send(crowd[2], Do(|cx| cx.publish(Heal(9))));
        events.subscribe_inbox(hud, Heal::TOPIC);
        events.drain(NOW, &mut town);
        assert_eq!(healed(&events, hud), [5, 9]);
        assert_eq!(town.log, ["5", "9"]);
        assert_eq!(events.last(Heal::TOPIC).unwrap().sender(), Some(crowd[2]));
    }
}

#[test]
fn a_topic_keeps_what_no_handler_takes_but_not_what_is_sent_to_an_entity() {
    for Scene { mut events, mut town, crowd } in Scene::all() {
        events.keep_last(Heal::TOPIC, true);
        events.publish(Heal(1));
        events.send(crowd[0], Heal(2));
        assert_eq!(events.drain(NOW, &mut town).dead, 0);
        assert_eq!(events.last(Heal::TOPIC).unwrap().get(), Some(&Heal(1)));
    }
}

#[test]
fn a_value_that_is_not_clone_is_kept_and_a_subscribers_copy_names_the_trait() {
    let Scene { mut events, mut town, .. } = Scene::new(serial());
    events.keep_last(Bare::TOPIC, true);
    events.publish(Bare);
    events.drain(NOW, &mut town);
    let hud = events.add_inbox();
    events.subscribe_inbox(hud, Bare::TOPIC);
    assert_names(
        &panic_of(|| events.drain(NOW, &mut town)),
        &["test/bare", "`Clone`", "subscription"],
    );
    assert_eq!(events.last(Bare::TOPIC).map(AnyMessage::name), Some("test/bare"));
    assert_eq!(events.drain(NOW, &mut town).panicked, 0);
}

#[test]
fn a_message_that_is_held_over_too_long_is_a_dead_letter_that_says_so() {
    for mut scene in every_dispatch().map(|settings| Scene::new(settings.budget(CROWD))) {
        scene.everybody(|cx| _ = cx.post(tick(cx).expires_after(ms(100))));
        (0..2).for_each(|_| _ = scene.events.drain(ms(101), &mut scene.town));
        scene.assert_ticks(&[]);
        assert_eq!(dead(&mut scene.events), [("gameplay/tick", DeadReason::Expired); CROWD]);
    }
}

#[test]
fn urgent_input_passes_a_backlog_in_order_and_does_not_starve_it() {
    for settings in every_dispatch() {
        let Scene { mut events, mut town, crowd } = Scene::new(settings.budget(CROWD));
        (0..1000).for_each(|n| events.send(crowd[n % CROWD], say("chore")));
        events.drain(NOW, &mut town);
        let words = Vec::from_iter((0..50).map(|n| n.to_string()));
        words.iter().for_each(|word| _ = events.post(Letter::new(crowd[0], say(word)).urgent()));
        events.drain(NOW, &mut town);
        assert_eq!(town[crowd[0]].heard[1..=CROWD], words[..CROWD]);
        assert_eq!(town[crowd[1]].heard, ["chore"; 2]);
    }
}

#[test]
fn what_the_owner_sends_after_taking_in_comes_after_a_workers_mail() {
    for (is_keyed, heard) in [(false, &["show", "hide"][..]), (true, &["hide"])] {
        for Scene { mut events, mut town, crowd } in Scene::all() {
            let letter = |word| {
                let letter = Letter::new(crowd[0], AnyMessage::from(say(word)));
                if is_keyed { letter.keep_latest(BUFF) } else { letter }
            };
            let (mut loader, show) = (events.producer(), letter("show"));
            thread::spawn(move || loader.post(show).unwrap()).join().unwrap();
            events.take_in();
            events.post(letter("hide"));
            events.drain(NOW, &mut town);
            assert_eq!(town[crowd[0]].heard, heard);
        }
    }
}

#[test]
fn at_a_levels_end_mail_is_counted_and_dropped_by_its_type() {
    for Scene { mut events, mut town, crowd } in Scene::all() {
        let inbox = events.add_inbox();
        events.send(inbox, Bare);
        events.send(inbox, Heal(1));
        events.drain(NOW, &mut town);
        events.send(crowd[0], Bare);
        events.send(crowd[0], Heal(2));
        assert!(
            events.queued().map(|(_, message)| message.name()).eq(["test/bare", "combat/heal"])
        );

        assert_eq!(events.drop_queued(|_, message| message.get::<Bare>().is_some()), 1);
        assert_eq!(events.drop_mail(inbox, |mail| mail.message.get::<Bare>().is_some()), 1);
        let report = events.drain(NOW, &mut town);
        assert_eq!((report.cancelled, report.dead, town[crowd[0]].health), (2, 0, 102));
        assert_eq!(healed(&events, inbox), [1]);
    }
}
