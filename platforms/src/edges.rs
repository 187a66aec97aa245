//! Waits that nobody can end, and limits at the ends of their ranges, where 32 bits could overflow.

use std::time::Duration;

use fastrand::Rng;
use tickbus::local::RecvError;
use tickbus::{Builder, Letter, SendError};

use crate::game::{AUDIO, Drain, Game, Log, millis};
use crate::threads::Threads;

pub fn run<G: Game>(threads: &Threads, log: &mut Log) {
    log.section(G::NAME, "edges");
    timeouts::<G>(threads);
    let widest = threads.builder().max_queued(1 << 30).max_timers(1 << 30).max_mail(usize::MAX);
    let widest = widest.max_dead_letters(usize::MAX).lane_capacity(usize::MAX);
    let narrow = threads.builder().max_queued(50).max_timers(5).max_requests(3).max_dead_letters(2);
    flood::<G>(widest.clone().exact_timing(true), usize::MAX, log);
    flood::<G>(widest.clone().budget(usize::MAX - 1), usize::MAX - 1, log);
    flood::<G>(widest.max_requests(usize::MAX).max_catch_up(u32::MAX), 0, log);
    flood::<G>(narrow, 10, log);
}

fn timeouts<G: Game>(threads: &Threads) {
    let (mut game, mut rng) = (G::new(threads.builder().lane_capacity(1)), Rng::with_seed(1));
    let (bus, message) = (game.bus(), G::message(&mut rng));
    let (mut producer, shared) = (bus.producer(), bus.shared_producer());
    let mut audio = bus.add_receiver(AUDIO, 1).unwrap();
    producer.send(AUDIO, message.clone()).unwrap();
    shared.send(AUDIO, message.clone()).unwrap();

    let mut timeouts = vec![Duration::ZERO, millis(1)];
    if cfg!(target_family = "wasm") {
        timeouts.push(Duration::MAX);
        assert_eq!(audio.recv(), Err(RecvError::Empty));
    }
    for timeout in timeouts {
        let full = Err(SendError::Full(message.clone()));
        assert_eq!(producer.send_timeout(AUDIO, message.clone(), timeout), full);
        assert_eq!(shared.send_timeout(AUDIO, message.clone(), timeout), full);
        let letter = || Letter::new(AUDIO, message.clone());
        assert!(matches!(producer.post_timeout(letter(), timeout), Err(SendError::Full(_))));
        assert!(matches!(shared.post_timeout(letter(), timeout), Err(SendError::Full(_))));
        assert_eq!(audio.recv_timeout(timeout), Err(RecvError::Empty));
    }

    game.drain(Drain::Whole, Duration::ZERO);
    assert_eq!(audio.recv().unwrap().message, message);
    drop(game);
    assert_eq!(audio.recv(), Err(RecvError::Closed));
    let closed = producer.send_timeout(AUDIO, message.clone(), Duration::MAX);
    assert_eq!(closed, Err(SendError::Closed(message)));
}

fn flood<G: Game>(builder: Builder<G::Message, G::Listener>, trace: usize, log: &mut Log) {
    let (mut game, mut rng) = (G::new(builder), Rng::with_seed(2));
    game.populate(&mut rng);
    if trace > 0 {
        game.bus().start_trace(trace);
    }
    let mut producer = game.bus().producer();
    let mut batch = producer.batch();
    (0..1024).for_each(|_| batch.send(game.actor(&mut rng), G::message(&mut rng)).unwrap());
    drop(batch);
    log.note("batch", game.drain(Drain::Whole, millis(100)));

    let mail = Vec::from_iter((0..200).map(|_| (game.actor(&mut rng), G::message(&mut rng))));
    let (last, message) = mail[0].clone();
    game.bus().par_send(mail);
    game.bus().send_after(Duration::MAX, last, message);
    log.note("par_send", game.drain(Drain::Whole, millis(300)));

    // Long enough for the buffers to shrink.
    (0..200).for_each(|_| _ = game.drain(Drain::Whole, Duration::ZERO));
    log.note("end of time", game.drain(Drain::Whole, Duration::MAX));
    log.note("checksum", game.bus().checksum());
}
