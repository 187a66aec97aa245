//! Memory returns after a burst.

use super::*;

#[test]
fn from_the_owner() {
    let mut game = Game::new();
    game.targets(MILLION).for_each(|id| game.bus.send(id, PLAIN));
    game.deliver(MILLION);
    game.shrinks(|| {});
}

#[test]
fn from_a_producer_that_sends_again() {
    let mut game = Game::new();
    let (mut producer, first) = (game.bus.producer(), game.ids[0]);
    game.targets(MILLION).for_each(|id| producer.send(id, PLAIN).unwrap());
    game.deliver(MILLION);
    game.shrinks(|| producer.send(first, PLAIN).unwrap());
}

#[test]
fn from_a_producer_that_is_dropped() {
    let mut game = Game::new();
    let mut producer = game.bus.producer();
    game.targets(MILLION).for_each(|id| producer.send(id, PLAIN).unwrap());
    drop(producer);
    game.deliver(MILLION);
    game.shrinks(|| {});
}

#[test]
fn from_a_batch() {
    let mut game = Game::new();
    let (mut producer, first) = (game.bus.producer(), game.ids[0]);
    let mut batch = producer.batch();
    game.targets(MILLION).for_each(|id| batch.send(id, PLAIN).unwrap());
    drop(batch);
    game.deliver(MILLION);
    game.shrinks(|| producer.batch().send(first, PLAIN).unwrap());
}

fn from_handlers(dispatch: Dispatch) {
    let mut game = Game::with(Bus::builder().dispatch(dispatch).build());
    game.targets(1_000).for_each(|id| game.bus.send(id, Message::Spray(1_000)));
    game.deliver(1_000 + MILLION);
    game.shrinks(|| {});
}

#[test]
fn from_handlers_in_a_serial_drain() {
    from_handlers(Dispatch::Serial);
}

#[test]
fn from_handlers_in_a_parallel_drain() {
    from_handlers(Dispatch::Parallel);
}

#[test]
fn into_an_inbox() {
    let mut game = Game::with(Bus::builder().max_mail(MILLION).build());
    let inbox = game.bus.add_inbox();
    (0..MILLION).for_each(|_| game.bus.send(inbox, PLAIN));
    game.deliver(0);
    assert_eq!(std::iter::from_fn(|| game.bus.take_mail(inbox)).count(), MILLION);
    game.shrinks(|| {});
}

#[test]
fn of_cancelled_timers() {
    let mut game = Game::new();
    let targets = game.targets(3 * MILLION);
    let set = |(serial, id)| game.bus.send_after(MINUTE + Duration::from_millis(serial), id, PLAIN);
    let timers: Vec<_> = (0..).zip(targets).map(set).collect();
    timers.into_iter().for_each(|timer| assert!(game.bus.cancel(timer)));
    game.shrinks(|| {});
}

#[test]
fn of_timers_that_are_cancelled_just_before_they_are_due() {
    let mut game = Game::new();
    let due = FRAME * 10 + Duration::from_nanos(1);
    let timers: Vec<_> =
        game.targets(MILLION / 2).map(|id| game.bus.send_after(due, id, PLAIN)).collect();
    (0..10).for_each(|_| game.deliver(0));
    timers.into_iter().for_each(|timer| assert!(game.bus.cancel(timer)));
    game.shrinks(|| {});
}

#[test]
fn of_timers_that_a_restore_undoes() {
    let mut game = Game::new();
    let before = game.bus.snapshot();
    game.targets(MILLION / 2).for_each(|id| _ = game.bus.send_after(MINUTE, id, PLAIN));
    game.bus.restore(&before);
    game.shrinks(|| {});
}

#[test]
fn of_timers_that_had_just_fired_when_a_snapshot_was_taken() {
    let mut game = Game::new();
    game.targets(MILLION / 2).for_each(|id| _ = game.bus.send_after(FRAME, id, PLAIN));
    game.deliver(MILLION / 2);
    let after = game.bus.snapshot();
    (0..300).for_each(|_| game.deliver(0));
    game.bus.restore(&after);
    drop(after);
    game.shrinks(|| {});
}
