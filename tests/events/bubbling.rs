//! Unhandled mail on its way up the game's parent relation.

use tickbus::events::{EntityId, Flow, Message};
use tickbus::{DeadReason, Letter};

use crate::game::*;

/// Entity `n` is the child of `n + 1`, and handles the [`Hit`] with its number.
fn family<const N: usize>(settings: Settings) -> (Game, Town, [EntityId; N]) {
    let (mut events, (mut town, ids)) = (Game::from(settings.build()), Town::with::<N>());
    ids.windows(2).for_each(|pair| town[pair[0]].parent = Some(pair[1]));
    events.bubble::<Hit>(|town, id| town[id].parent);
    events.on(|hit: &Hit, town, cx| {
        town.log.push(format!("{} at {}", hit.0, cx.me().index()));
        hit.0 == cx.me().index() as i32
    });
    (events, town, ids)
}

#[test]
fn unhandled_mail_bubbles_at_the_end_of_its_round_in_order_until_it_is_handled() {
    for settings in every_dispatch() {
        let (mut events, mut town, [child, ..]) = family::<4>(settings);
        [2, 0, 1].into_iter().for_each(|n| events.send(child, Hit(n)));
        let report = events.drain(NOW, &mut town);
        assert_eq!(town.log, ["2 at 0", "0 at 0", "1 at 0", "2 at 1", "2 at 2", "1 at 1"]);
        assert_eq!((report.rounds, report.delivered, report.unhandled), (1, 6, 3));
    }
}

#[test]
fn interceptors_see_a_bubbling_message_once() {
    let (mut events, mut town, [child, ..]) = family::<3>(serial());
    events.intercept(0, |hit: &mut Hit, _, _| {
        hit.0 += 1;
        Flow::Continue
    });
    events.send(child, Hit(1));
    events.drain(NOW, &mut town);
    assert_eq!(town.log, ["2 at 0", "2 at 1", "2 at 2"]);
}

#[test]
fn an_ancestor_sends_in_its_own_name_and_its_timers_have_their_own_ids() {
    let (mut events, mut town, ids) = family::<3>(serial());
    events.on(|_: &Hit, _, cx| {
        cx.send_after(SECOND, cx.target().unwrap(), Heal(1));
        false
    });
    events.send(ids[0], Hit(9));
    events.drain(NOW, &mut town);
    let timers = events.timers().into_iter().map(|timer| (timer.id, timer.message.sender()));
    let (timers, senders): (Vec<_>, Vec<_>) = timers.unzip();
    assert_eq!(senders, ids.map(Some));
    assert!(timers.into_iter().all(|timer| events.cancel(timer)));
}

#[test]
fn bubbling_ends_at_a_parent_that_is_gone_even_if_its_slot_is_taken() {
    let (mut events, mut town, [child, parent, _]) = family(serial());
    town.despawn(parent);
    town.spawn();
    events.send(child, Hit(1));
    assert_eq!(events.drain(NOW, &mut town).dead, 0, "a handler did get it");
    assert_eq!(town.log, ["1 at 0"]);
}

#[test]
fn a_message_that_no_ancestor_has_a_handler_for_is_one_dead_letter() {
    let (mut events, mut town, [child, ..]) = family::<3>(serial());
    events.bubble::<Bare>(|town, id| town[id].parent);
    events.send(child, Bare);
    events.drain(NOW, &mut town);
    assert_eq!(dead(&mut events), [(Bare::NAME, DeadReason::NoHandler)]);
}

#[test]
fn an_entity_that_is_its_own_parent_is_asked_once_and_its_repeat_goes_on() {
    let (mut events, mut town, [child]) = family(serial());
    town[child].parent = Some(child);
    events.post(Letter::new(child, Hit(9)).every(SECOND));
    events.drain(SECOND, &mut town);
    assert_eq!((town.log.len(), events.pending_timers()), (1, 1));
    assert_eq!(dead(&mut events), [(Hit::NAME, DeadReason::ParentCycle)]);
}

#[test]
fn a_chain_of_twenty_thousand_parents_needs_no_stack() {
    let (mut events, mut town, [child, ..]) = family::<20_000>(serial());
    events.send(child, Hit(19_999));
    let report = events.drain(NOW, &mut town);
    assert_eq!((report.delivered, report.unhandled), (20_000, 19_999));
}
