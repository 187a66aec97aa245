//! Steady frames allocate nothing, with or without rollback.

use std::pin::pin;
use std::task::{self, Poll, Waker};

use tickbus::local::Receiver;

use super::*;

#[test]
fn with_owner_sends() {
    Game::new().stays_steady(1, |bus, id| bus.send(id, PLAIN));
}

#[test]
fn with_producers() {
    let game = Game::new();
    let (mut own, shared) = (game.bus.producer(), game.bus.shared_producer());
    game.stays_steady(2, |_, id| {
        own.send(id, PLAIN).unwrap();
        shared.send(id, PLAIN).unwrap();
    });
}

#[test]
fn with_batches() {
    let game = Game::new();
    let mut producer = game.bus.producer();
    game.stays_steady(4, |_, id| {
        let mut batch = producer.batch();
        (0..4).for_each(|_| batch.send(id, PLAIN).unwrap());
    });
}

#[test]
fn with_timers() {
    Game::new().stays_steady(2, |bus, id| {
        bus.send_after(FRAME * 3, id, PLAIN);
        bus.send_after(FRAME * 200, id, PLAIN);
    });
}

#[test]
fn with_repeats() {
    let mut game = Game::new();
    for id in game.ids {
        game.bus.send_every(FRAME / 2, id, PLAIN);
        // A hundred slow repeats, of which one is due in each frame.
        for first in 1..=100 {
            game.bus.post(Letter::new(id, PLAIN).every(FRAME * 100).after(FRAME * first));
        }
    }
    game.stays_steady(3, |_, _| {});
}

#[test]
fn with_cancels() {
    let game = Game::new();
    let mut producer = game.bus.producer();
    game.stays_steady(0, |bus, id| {
        let timer = bus.send_after(FRAME * 200, id, PLAIN);
        assert!(bus.cancel(timer));
        let timer = producer.send_after(FRAME * 3, id, PLAIN).unwrap();
        producer.cancel(timer).unwrap();
    });
}

#[test]
fn with_keys() {
    Game::new().stays_steady(1, |bus, id| {
        let letter = || Letter::new(id, PLAIN).keep_latest(Key::new(1));
        bus.post(letter());
        bus.post(letter());
        bus.post(letter().after(FRAME * 30));
    });
}

#[test]
fn with_handlers_that_restart_their_timeouts() {
    Game::new().stays_steady(1, |bus, id| bus.send(id, Message::Refresh));
}

#[test]
fn with_topics() {
    let mut game = Game::new();
    for id in &game.ids[..3] {
        game.bus.subscribe(*id, NEWS);
    }
    game.stays_steady(3, |bus, _| bus.send(NEWS, PLAIN));
}

#[test]
fn with_inboxes() {
    let mut game = Game::new();
    let inbox = game.bus.add_inbox();
    game.bus.subscribe_inbox(inbox, NEWS);
    game.stays_steady(0, |bus, _| {
        let taken = [bus.take_mail(inbox), bus.take_mail(inbox)];
        assert!(bus.frame() == 0 || taken.iter().all(Option::is_some));
        bus.send(inbox, PLAIN);
        bus.send(NEWS, PLAIN);
    });
}

#[test]
fn with_a_receiver_that_subscribes_waits_and_replies() {
    const WORKER: ListenerId = ListenerId::local("worker");
    let mut game = Game::new();
    let mut worker = game.bus.add_receiver(WORKER, 64).unwrap();
    worker.subscribe(NEWS).unwrap();
    let mut cx = task::Context::from_waker(Waker::noop());
    game.stays_steady(2, |bus, id| {
        let mut poll = |worker: &mut Receiver<_>| pin!(worker.recv_async()).poll(&mut cx);
        while let Poll::Ready(mail) = poll(&mut worker) {
            worker.reply(&mail.unwrap(), PLAIN).unwrap();
        }
        bus.post(Letter::new(WORKER, PLAIN).from(id));
        bus.post(Letter::new(NEWS, PLAIN).from(id).harmless());
    });
}

#[test]
fn with_a_receiver_that_overflows() {
    const LOG: ListenerId = ListenerId::local("log");
    let mut game = Game::new();
    let mut log = game.bus.add_receiver(LOG, 4).unwrap();
    game.stays_steady(0, |bus, _| {
        _ = log.try_recv();
        bus.send(LOG, PLAIN);
    });
    assert!(log.missed() > 0);
}

#[test]
fn with_chains_of_handlers() {
    Game::new().stays_steady(5, |bus, id| bus.send(id, Message::Relay(4)));
}

#[test]
fn a_warm_snapshot_and_restore_allocate_nothing() {
    let mut game = Game::new();
    let inbox = game.bus.add_inbox();
    for (serial, id) in (0..).zip(game.targets(1_000)) {
        let letter = || Letter::new(id, PLAIN).after(FRAME * (serial + 1));
        game.bus.post(letter());
        game.bus.post(letter().every(MINUTE));
        game.bus.post(letter().keep_first(Key::new(serial.into())));
        game.bus.subscribe(id, NEWS);
        game.bus.send(inbox, PLAIN);
    }
    game.bus.drain(FRAME);
    game.bus.send(NEWS, PLAIN);

    let Game { mut bus, heap, .. } = game;
    let mut snapshot = bus.snapshot();
    // With frames between the two, the restore has something to undo.
    let mut roll_back = || {
        let saving = heap.allocations(|| bus.snapshot_into(&mut snapshot));
        (0..8).for_each(|_| assert!(bus.drain(FRAME).delivered > 0));
        let restoring = heap.allocations(|| bus.restore(&snapshot));
        assert_eq!(bus.frame(), 1);
        (saving, restoring)
    };
    for _ in 0..4 {
        roll_back();
    }
    (0..20).for_each(|_| assert_eq!(roll_back(), (0, 0)));
}

#[test]
fn timers_that_are_set_and_rolled_back_in_every_frame_keep_their_store() {
    let mut game = Game::new();
    let (start, first) = (game.bus.snapshot(), game.ids[0]);
    let mut frames = || {
        for _ in 0..300 {
            (0..10_000).for_each(|_| _ = game.bus.send_after(FRAME * 2, first, PLAIN));
            game.bus.restore(&start);
            game.bus.drain(FRAME);
        }
    };
    frames();
    assert_eq!(game.heap.allocations(frames), 0);
}
