//! Changing and stopping mail on its way.

use tickbus::events::{Flow, Message};
use tickbus::trace::Outcome;
use tickbus::{DeadReason, Fate};

use crate::game::*;

#[test]
fn interceptors_run_by_priority_and_ties_in_the_order_of_registration() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    for (priority, name) in [(0, 'c'), (i32::MIN, 'f'), (i32::MAX, 'a'), (0, 'd'), (1, 'b')] {
        events.intercept(priority, move |say: &mut Say, _, _| {
            say.0.push(name);
            Flow::Continue
        });
    }
    events.each::<&mut Unit>().intercept(0, |say: &mut Say, _, _| {
        say.0.push('e');
        Flow::Continue
    });
    events.send(orc, say(""));
    events.drain(NOW, &mut town);
    assert_eq!(town[orc].heard, ["abcdef"]);
}

#[test]
fn a_stopped_message_reaches_no_handler_no_parent_and_no_subscriber() {
    let (mut events, (mut town, [orc, chief])) = (game(serial()), Town::with());
    let inbox = events.add_inbox();
    events.subscribe_inbox(inbox, Hit::TOPIC);
    events.bubble::<Hit>(move |_, _| Some(chief));
    events.intercept(1, move |_: &mut Hit, _, cx| {
        cx.send(chief, say("blocked"));
        Flow::Stop
    });
    events.intercept(0, |_: &mut Hit, _, _| unreachable!("it was stopped"));
    events.send(orc, Hit(1));
    events.publish(Hit(1));
    let report = events.drain(NOW, &mut town);
    assert_eq!((report.cancelled, report.inboxed, report.dead), (2, 0, 0));
    assert_eq!((town[orc].health, town[chief].health), (100, 100));
    assert_eq!(town[chief].heard, ["blocked"; 2], "what the interceptor sent stands");
}

#[test]
fn a_subscriber_gets_the_changed_message_and_mail_straight_to_an_inbox_is_left_alone() {
    let (mut events, mut town) = (game(serial()), Town::default());
    let inbox = events.add_inbox();
    events.subscribe_inbox(inbox, Hit::TOPIC);
    events.intercept(0, |hit: &mut Hit, _, _| {
        hit.0 *= 2;
        Flow::Continue
    });
    events.publish(Hit(1));
    events.send(inbox, Hit(5));
    events.drain(NOW, &mut town);
    let mail = std::iter::from_fn(|| events.take_mail(inbox)?.message.take::<Hit>().ok());
    assert_eq!(Vec::from_iter(mail), [Hit(2), Hit(5)]);
}

#[test]
fn changing_or_stopping_one_occurrence_leaves_the_repeat_as_it_was() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.intercept(0, |hit: &mut Hit, _, cx| {
        hit.0 *= 2;
        if cx.due() == 2 * SECOND { Flow::Stop } else { Flow::Continue }
    });
    events.start_trace(100);
    let timer = events.send_every(SECOND, orc, Hit(1));
    events.drain(4 * SECOND, &mut town);
    assert_eq!(town[orc].health, 94);

    assert!(events.cancel(timer));
    let last = events.trace().unwrap().events().last().unwrap();
    assert_eq!((last.fate, &*last.text), (Fate::Cancelled, "Hit(1)"));
}

#[test]
fn a_trace_too_short_for_the_interceptor_still_shows_what_the_handler_got() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.intercept(0, |hit: &mut Hit, _, _| {
        hit.0 *= 2;
        Flow::Continue
    });
    events.start_trace(1);
    events.send(orc, Hit(1));
    events.drain(NOW, &mut town);
    assert_eq!(calls(&events), [("{{closure}}", Outcome::Handled, "Hit(2)")]);
}

#[test]
fn an_interceptor_is_no_handler() {
    let (mut events, (mut town, [orc])) = (Game::new(), Town::with());
    events.intercept(0, |_: &mut Bare, _, _| Flow::Continue);
    events.send(orc, Bare);
    assert_eq!(events.drain(NOW, &mut town).delivered, 0);
    assert_eq!(dead(&mut events), [(Bare::NAME, DeadReason::NoHandler)]);
}

#[test]
fn an_interceptor_that_despawns_the_receiver_leaves_a_dead_letter() {
    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    events.intercept(0, |_: &mut Hit, town, cx| {
        town.despawn(cx.me());
        Flow::Continue
    });
    events.send(orc, Hit(1));
    assert_eq!(events.drain(NOW, &mut town).delivered, 0);
    assert_eq!(dead(&mut events), [(Hit::NAME, DeadReason::NoHandler)]);
}
