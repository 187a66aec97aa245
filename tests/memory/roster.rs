//! Memory returns when topics, inboxes, fixed ids and traced timers have gone.

use tickbus::Inbox;

use super::*;

const MANY: u32 = 100_000;

/// After 300 drains, the bus must hold no more than `bytes`.
#[track_caller]
fn keeps_at_most(game: &mut Game, bytes: usize) {
    (0..300).for_each(|_| game.deliver(0));
    assert!(game.heap.bytes() <= bytes as isize, "{} bytes are still held", game.heap.bytes());
}

/// The slots stay for their generations, each with a place in the free list.
fn slot_bytes() -> usize {
    (MANY as usize).next_power_of_two() * (size_of::<Actor>() + 16)
}

#[test]
fn topics_go_but_for_those_that_still_have_a_subscriber() {
    let mut game = Game::new();
    let (id, topics) = (game.ids[0], (0..MANY.into()).map(Topic::new));
    topics.clone().for_each(|topic| assert!(game.bus.subscribe(id, topic)));
    topics.clone().rev().skip(2).for_each(|topic| assert!(game.bus.unsubscribe(id, topic)));
    keeps_at_most(&mut game, 512 << 10);
    topics.rev().take(3).for_each(|topic| game.bus.send(topic, PLAIN));
    game.deliver(2);
}

#[test]
fn inboxes_go_and_the_rest_keep_their_mail() {
    let mut game = Game::new();
    let mut gone: Vec<Inbox> = (0..MANY).map(|_| game.bus.add_inbox()).collect();
    let kept = [gone.swap_remove(500), gone.swap_remove(90_000)];
    gone.into_iter().for_each(|inbox| assert!(game.bus.remove_inbox(inbox)));
    (0..20).for_each(|n| game.bus.send(kept[n % 2], Message::Spray(n)));
    keeps_at_most(&mut game, slot_bytes());
    let new = game.bus.add_inbox();
    assert!(game.bus.take_mail(new).is_none());
    assert_eq!(game.bus.inboxes_with_mail(), kept);
    for n in 0..20 {
        assert_eq!(game.bus.take_mail(kept[n % 2]).unwrap().message, Message::Spray(n));
    }
}

#[test]
fn fixed_ids_go() {
    let mut game = Game::new();
    let ids = (0..MANY).map(ListenerId::fixed);
    ids.clone().for_each(|id| assert!(game.bus.add_fixed(id, Actor::default()).is_ok()));
    ids.for_each(|id| assert!(game.bus.remove(id).is_some()));
    keeps_at_most(&mut game, slot_bytes());
}

#[test]
fn traced_timers_go_whether_they_fire_or_are_undone() {
    for restore in [false, true] {
        let mut game = Game::new();
        let before = game.bus.snapshot();
        game.bus.start_trace(100);
        game.targets(MANY as usize).for_each(|id| _ = game.bus.send_after(FRAME, id, PLAIN));
        if restore {
            game.bus.restore(&before)
        } else {
            game.deliver(MANY as usize)
        }
        keeps_at_most(&mut game, 512 << 10);
    }
}
