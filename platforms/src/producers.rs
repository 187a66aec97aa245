//! Random calls from outside the simulation: producers, batches and local mail, all on one thread.

use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Waker};
use std::time::Duration;

use fastrand::Rng;
use tickbus::local::Receiver;
use tickbus::{Bus, Mail, Producer, SharedProducer};

use crate::game::{AUDIO, Game, HUD, Log, NEWS, POISON, SOUNDS, WEATHER, millis};
use crate::owner::{Handles, change, letter};

pub struct Outside<M> {
    producer: Producer<M>,
    shared: SharedProducer<M>,
    audio: Receiver<M>,
    hud: mpsc::Receiver<String>,
}

impl<M: Clone + std::fmt::Debug + Send + Sync + 'static> Outside<M> {
    pub fn new<L>(bus: &mut Bus<M, L>) -> Self {
        let (heard, hud) = mpsc::channel();
        let listener = move |mail: Mail<&M>| heard.send(format!("{mail:?}")).unwrap();
        assert!(bus.add_local(HUD, listener).is_ok() && bus.subscribe(HUD, WEATHER));
        assert!(bus.only_confirmed(HUD) && bus.only_confirmed(SOUNDS.id()));
        let mut audio = bus.add_receiver(AUDIO, 8).unwrap().redelivering();
        audio.subscribe(NEWS).unwrap();
        Self { producer: bus.producer().redelivering(), shared: bus.shared_producer(), audio, hud }
    }

    pub fn call<G>(&mut self, game: &G, handles: &mut Handles, rng: &mut Rng, log: &mut Log)
    where
        G: Game<Message = M>,
    {
        let Self { producer, shared, audio, .. } = self;
        let (to, message, delay) = (game.actor(rng), G::message(rng), millis(rng.u64(..300)));
        let (letter, timer) = (letter(game, handles, rng), handles.recent_timer(rng));
        match rng.u32(..14) {
            0 => producer.send(to, message).unwrap(),
            1 => handles.timers.push(producer.send_after(delay, to, message).unwrap()),
            2 => handles.timers.extend(producer.post_timeout(letter, delay).unwrap()),
            3 => producer.cancel(timer).unwrap(),
            4 => producer.retime(timer, change(rng)).unwrap(),
            5 => shared.send_timeout(to, message, Duration::MAX).unwrap(),
            6 => handles.timers.extend(shared.post(letter).unwrap()),
            7 => shared.cancel_key(to, POISON).unwrap(),
            8 => shared.producer().send(to, message).unwrap(),
            9 => {
                let mut batch = shared.batch();
                handles.timers.extend(batch.post(letter).unwrap());
                // Beside its own open batch, a thread takes a second lane.
                shared.send(to, message).unwrap();
            }
            10 => log.note("recv_timeout", audio.recv_timeout(Duration::ZERO)),
            11 => {
                let mut waiting = Context::from_waker(Waker::noop());
                log.note("recv_async", pin!(audio.recv_async()).poll(&mut waiting));
            }
            _ => {
                while let Ok(mail) = audio.try_recv() {
                    log.note("reply", (&mail, audio.reply(&mail, message.clone()).is_ok()));
                }
            }
        }
    }

    /// Sends enough for full blocks, which a serial round delivers where they lie.
    pub fn burst<G: Game<Message = M>>(&mut self, game: &G, rng: &mut Rng) {
        let mut batch = if rng.bool() { self.producer.batch() } else { self.shared.batch() };
        (0..1100).for_each(|_| batch.send(game.actor(rng), G::message(rng)).unwrap());
    }

    pub fn note_heard(&self, log: &mut Log) {
        log.note("local", (Vec::from_iter(self.hud.try_iter()), self.audio.missed()));
    }
}
