//! Handlers, interceptors and parent relations that panic.

use tickbus::DeadReason;
use tickbus::events::{Flow, Message};
use tickbus::trace::Outcome;

use crate::game::*;

#[test]
fn a_handlers_panic_costs_that_call_and_the_first_is_resumed_after_the_drain() {
    for takes_world in [false, true] {
        for settings in every_dispatch() {
            let (mut events, (mut town, ids)) = (game(settings), Town::of(100));
            fn handle(cx: &mut tickbus::events::Context<'_, Town>) {
                cx.send(cx.me(), Hit(1));
                if cx.me().index() % 40 == 7 {
                    // This skips the hook, whose backtraces are slow.
                    std::panic::resume_unwind(Box::new(format!("unit {}", cx.me().index())));
                }
                cx.send(cx.me(), Hit(10));
            }
            match takes_world {
                true => events.on(|_: &Bare, _, cx| handle(cx)),
                false => events.each::<&mut Unit>().on(|_: &Bare, _, cx| handle(cx)),
            };
            ids.iter().rev().for_each(|&id| events.send(id, Bare));
            assert_eq!(panic_of(|| events.drain(NOW, &mut town)), "unit 87");
            assert_eq!(events.last_report().panicked, 3);
            let health = |index| if index % 40 == 7 { 99 } else { 89 };
            assert!(ids.iter().all(|&id| town[id].health == health(id.index())));
            assert_eq!(events.drain(NOW, &mut town), Default::default());
        }
    }
}

#[test]
fn the_other_handlers_of_the_message_still_run_and_the_first_panic_is_the_one_resumed() {
    for settings in [serial(), sharded()] {
        let (mut events, (mut town, [orc, elf])) = (Game::from(settings.build()), Town::with());
        events.each::<&mut Unit>().on::<_, (), _>(|_: &Hit, _, _| panic!("first"));
        events.each::<&mut Unit>().on::<_, (), _>(|_: &Hit, _, _| panic!("second"));
        events.each::<&mut Unit>().on(|hit: &Hit, unit, _| unit.health -= hit.0);
        events.send(orc, Hit(1));
        events.send(elf, Hit(1));
        assert_eq!(panic_of(|| events.drain(NOW, &mut town)), "first");
        assert_eq!((town[orc].health, town[elf].health), (99, 99));
    }
}

#[test]
fn an_interceptors_panic_stops_its_message() {
    let (mut events, (mut town, [orc])) = (game(serial().catch_panics(true)), Town::with());
    events.intercept(0, |hit: &mut Hit, _, _| {
        hit.0 = 10 / hit.0;
        Flow::Continue
    });
    events.start_trace(10);
    events.send(orc, Hit(0));
    events.send(orc, Hit(2));
    let report = events.drain(NOW, &mut town);
    assert_eq!((town[orc].health, report.panicked, report.cancelled), (95, 1, 1));
    assert_eq!(calls(&events)[0].1, Outcome::Panicked);
}

#[test]
fn a_panic_in_the_parent_relation_ends_only_that_messages_way_up() {
    let (mut events, (mut town, [orc, elf])) = (game(serial()), Town::with());
    events.bubble::<Bare>(|town, id| Some(town[id].parent.expect("an orphan")));
    events.send(orc, Bare);
    events.send(elf, Hit(1));
    assert_eq!(panic_of(|| events.drain(NOW, &mut town)), "an orphan");
    assert_eq!(town[elf].health, 99);
    assert_eq!(dead(&mut events), [(Bare::NAME, DeadReason::NoHandler)]);
}
