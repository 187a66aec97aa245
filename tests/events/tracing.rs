//! The names of types, and who cancelled, in the trace and in dead letters.

use tickbus::events::Message;
use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter, Topic};

use crate::game::*;

fn lines(events: &Game) -> Vec<String> {
    events.trace().unwrap().events().map(ToString::to_string).collect()
}

fn cancels(events: &Game) -> Vec<String> {
    let ends = lines(events).into_iter().map(|line| line.rsplit_once(": ").unwrap().1.to_string());
    ends.filter(|end| end.starts_with("cancelled")).collect()
}

#[test]
fn types_and_their_topics_have_names_without_registration() {
    let (mut events, mut town) = (Game::new(), Town::default());
    events.register::<Heal>().unwrap();
    events.start_trace(100);
    events.publish(Hit(1));
    events.send(Heal::TOPIC, Bare);
    events.send(Topic::new(7), Bare);
    events.drain(NOW, &mut town);

    assert_eq!(
        lines(&events)[..3],
        [
            r#"frame 0: #1 [combat/hit] Hit(1) from outside to topic "combat/hit": sent"#,
            r#"frame 0: #2 test/bare from outside to topic "combat/heal": sent"#,
            "frame 0: #3 test/bare from outside to topic 0x7: sent",
        ]
    );
    let diagram = events.trace().unwrap().mermaid().to_string();
    assert_names(&diagram, &["p1 as combat/hit\n", "p0--xp1: [combat/hit] Hit(1) (dead"]);

    events.stop_trace();
    events.set_name(Key::new(1), "haste").unwrap();
    let dead = Vec::from_iter(events.take_dead_letters().iter().map(ToString::to_string));
    assert_names(&dead[0], &[r#"[combat/hit] Hit(1) to topic "combat/hit": no handler"#]);
    assert_names(&dead[2], &["test/bare to topic 0x7 (unregistered)"]);
}

#[test]
fn a_second_name_for_a_types_topic_is_refused_or_else_shown_beside_it() {
    let mut events = Game::new();
    events.set_name(Hit::TOPIC, "ouch").unwrap();
    events.register::<Hit>().unwrap();
    events.register::<Heal>().unwrap();
    assert_eq!(events.set_name(Heal::TOPIC, "aah").unwrap_err().kept, "combat/heal");
    assert_eq!(events.names().show(Hit::TOPIC), r#"topic "ouch" (also "combat/hit")"#);
}

#[test]
fn a_cancel_names_the_entity_whose_handler_asked_under_every_dispatch() {
    const POISON: Key = Key::named("poison");
    for settings in every_dispatch() {
        let (mut events, (mut town, [orc, elf])) = (game(settings), Town::with());
        events.set_name(orc, "Orc").unwrap();
        events.each::<&mut Unit>().on(|_: &Heal, _, cx| cx.cancel_key(cx.me(), POISON));
        events.start_trace(100);
        let fuse = events.send_after(9 * SECOND, orc, Hit(1));
        events.on(move |_: &Bare, _, cx| cx.cancel(fuse));
        // The orc's is due in the round that cancels it, and the elf's is not.
        for (unit, delay) in [(orc, SECOND), (elf, 9 * SECOND)] {
            events.post(Letter::new(unit, Hit(2)).after(delay).keep_first(POISON));
            events.send(unit, Heal(1));
        }
        events.publish(Bare);
        events.drain(SECOND, &mut town);
        assert_eq!(
            cancels(&events),
            [
                r#"cancelled by entity 0v0 "Orc" while handling #3"#,
                "cancelled by entity 1v0 while handling #5",
                "cancelled by a handler while handling #6",
            ]
        );
    }
}

#[test]
fn a_timer_says_that_its_owner_is_gone_whether_it_comes_due_or_was_paused() {
    let (mut events, (mut town, [orc, elf, imp])) = (game(serial()), Town::with());
    events.start_trace(100);
    events.post(Letter::new(orc, Hit(1)).every(SECOND).owned_by(elf));
    events.post(Letter::new(orc, Hit(2)).after(SECOND).owned_by(imp));
    events.retime(Select::owned_by(imp), Change::PAUSE);
    town.despawn(elf);
    town.despawn(imp);
    events.run_for(SECOND, &mut town);
    assert_eq!(
        cancels(&events),
        [2, 1].map(|index| format!("cancelled, as its owner entity {index}v0 was removed"))
    );
}
