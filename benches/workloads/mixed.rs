//! One frame with some of everything, as a game would have it.

use std::mem;
use std::time::Duration;

use tickbus::{Bus, Context, Inbox, Listener, ListenerId, Producer, TimerId, Topic};

use super::owner::Chains;
use super::{FRAME, LISTENERS, Payload, Tally, Workload, checksum, mix, timed};

/// Every fiftieth listener hears the broadcasts.
pub fn subscribers() -> impl Iterator<Item = usize> {
    (0..LISTENERS).step_by(50)
}

/// What a handler sends on to its [successor](Chains::successor): one message in four leads to another.
#[inline]
pub fn reaction(payload: &Payload) -> Option<Payload> {
    let serial = payload.0[0] as usize;
    serial.is_multiple_of(4).then(|| Payload::new(serial + 1))
}

/// All that the frame asks of a bus. Listeners go by their index.
pub trait Post {
    type Timer;

    fn send(&mut self, to: usize, payload: Payload);

    /// Through the way in for other threads.
    fn send_from_outside(&mut self, to: usize, payload: Payload);

    fn send_after(&mut self, delay: Duration, to: usize, payload: Payload) -> Self::Timer;

    fn send_every(&mut self, period: Duration, to: usize, payload: Payload);

    fn cancel(&mut self, timer: Self::Timer);

    fn broadcast(&mut self, payload: Payload);

    /// For a reader that takes its mail after the drain.
    fn send_to_hud(&mut self, payload: Payload);

    /// Delivers everything, empties the HUD's mail into `hud`, and returns the number of handler calls.
    fn drain(&mut self, hud: &mut Tally) -> u64;

    fn checksum(&self) -> u64;
}

/// An item is a frame. The receivers are new in each.
pub struct MixedFrame<P: Post> {
    post: P,
    rng: fastrand::Rng,
    to_cancel: Vec<P::Timer>,
    hud: Tally,
    timeline: u64,
}

impl<P: Post> MixedFrame<P> {
    pub fn new(mut post: P) -> Self {
        let mut rng = fastrand::Rng::with_seed(7);
        for to in (0..LISTENERS).step_by(2) {
            post.send_every(Duration::from_millis(rng.u64(100..2_000)), to, Payload::new(to));
        }
        Self { post, rng, to_cancel: Vec::new(), hud: Tally::default(), timeline: 1 }
    }

    fn frame(&mut self) {
        let Self { post, rng, .. } = self;
        let mut to_cancel = mem::take(&mut self.to_cancel);
        to_cancel.drain(..).for_each(|timer| post.cancel(timer));
        (0..2_000).for_each(|serial| post.send(rng.usize(..LISTENERS), Payload::new(serial)));
        for serial in 0..500 {
            post.send_from_outside(rng.usize(..LISTENERS), Payload::new(serial));
        }
        for serial in 0..200 {
            let delay = Duration::from_millis(rng.u64(100..5_000));
            let timer = post.send_after(delay, rng.usize(..LISTENERS), Payload::new(serial));
            to_cancel.extend(serial.is_multiple_of(4).then_some(timer));
        }
        (0..4).for_each(|serial| post.broadcast(Payload::new(serial)));
        (0..100).for_each(|serial| post.send_to_hud(Payload::new(serial)));
        self.timeline = mix(self.timeline, post.drain(&mut self.hud));
        self.to_cancel = to_cancel;
    }
}

impl<P: Post> Workload for MixedFrame<P> {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || self.frame())
    }

    fn checksum(&mut self) -> u64 {
        mix(mix(self.timeline, self.post.checksum()), checksum([&self.hud]))
    }
}

const NEWS: Topic = Topic::named("news");

pub struct OnBus {
    bus: Bus<Payload, Actor>,
    producer: Producer<Payload>,
    ids: Vec<ListenerId>,
    hud: Inbox,
}

impl OnBus {
    pub fn new() -> Self {
        let mut bus = Bus::new();
        let ids: Vec<_> = (0..LISTENERS).map(|_| bus.add(Actor::default())).collect();
        for (index, (_, actor)) in bus.iter_mut().enumerate() {
            actor.next = Some(ids[Chains::successor(index)]);
        }
        subscribers().for_each(|index| _ = bus.subscribe(ids[index], NEWS));
        Self { producer: bus.producer(), hud: bus.add_inbox(), bus, ids }
    }
}

impl Post for OnBus {
    type Timer = TimerId;

    fn send(&mut self, to: usize, payload: Payload) {
        self.bus.send(self.ids[to], payload);
    }

    fn send_from_outside(&mut self, to: usize, payload: Payload) {
        self.producer.send(self.ids[to], payload).unwrap();
    }

    fn send_after(&mut self, delay: Duration, to: usize, payload: Payload) -> TimerId {
        self.bus.send_after(delay, self.ids[to], payload)
    }

    fn send_every(&mut self, period: Duration, to: usize, payload: Payload) {
        self.bus.send_every(period, self.ids[to], payload);
    }

    fn cancel(&mut self, timer: TimerId) {
        assert!(self.bus.cancel(timer));
    }

    fn broadcast(&mut self, payload: Payload) {
        self.bus.send(NEWS, payload);
    }

    fn send_to_hud(&mut self, payload: Payload) {
        self.bus.send(self.hud, payload);
    }

    fn drain(&mut self, hud: &mut Tally) -> u64 {
        let report = self.bus.drain(FRAME);
        while let Some(mail) = self.bus.take_mail(self.hud) {
            hud.handle(&mail.message);
        }
        report.delivered
    }

    fn checksum(&self) -> u64 {
        checksum(self.bus.iter().map(|(_, actor)| &actor.tally))
    }
}

#[derive(Default)]
struct Actor {
    tally: Tally,
    next: Option<ListenerId>,
}

impl Listener<Payload> for Actor {
    #[inline]
    fn on_message(&mut self, payload: &Payload, cx: &mut Context<'_, Payload>) -> bool {
        self.tally.handle(payload);
        if let (Some(next), Some(payload)) = (self.next, reaction(payload)) {
            cx.send(next, payload);
        }
        true
    }
}
