//! A rollback of eight frames, as netcode makes one when a late input arrives.
//!
//! Each of 10,000 entities has one timer. When it fires, the entity sets the next, up to two seconds
//! ahead, so about 160 fire in a frame. The owner sends 1,000 more messages in each. Those differ
//! each time that a frame is played, and the delays depend on them.

use std::hint::black_box;
use std::time::Duration;

use tickbus::events::{Engine, Events, message};
use tickbus::{Bus, Context, Letter, Listener, ListenerId, Snapshot};

use super::{FRAME, LISTENERS, Payload, Tally, Workload, checksum, mix, pick, timed};

const DEPTH: usize = 8;
const MESSAGES: usize = 1_000;

/// A bus and its entities.
pub trait Game {
    type Saved: Default;

    /// With the entities, and a first timer for each.
    fn new() -> Self;
    fn send(&mut self, entity: usize, payload: Payload);
    /// Returns how many messages it delivered.
    fn drain(&mut self) -> u64;
    fn save(&mut self, saved: &mut Self::Saved);
    fn restore(&mut self, saved: &Self::Saved);
    /// Of the bus and the entities.
    fn digest(&self) -> u64;
}

/// The time to an entity's next timer.
#[inline]
pub fn delay(seed: u64) -> Duration {
    Duration::from_micros(mix(mix(1, seed), 2) % 2_000_000)
}

/// A game, and its input.
struct Session<G> {
    game: G,
    targets: Vec<usize>,
    /// How many rollbacks there have been. The next one goes back to the frame with this number.
    rollbacks: usize,
}

impl<G: Game> Session<G> {
    /// After enough frames for the timers to have spread out.
    fn new() -> Self {
        let targets = pick(&Vec::from_iter(0..LISTENERS), 64 * MESSAGES);
        let mut session = Self { game: G::new(), targets, rollbacks: 0 };
        (0..250).for_each(|step| session.play(step));
        session
    }

    /// Plays the frame that comes `step` after the one that was restored.
    fn play(&mut self, step: usize) {
        let first = (self.rollbacks * (DEPTH + 1) + step) * MESSAGES;
        let targets = &self.targets[first % self.targets.len()..][..MESSAGES];
        for (serial, &entity) in (first..).zip(targets) {
            self.game.send(entity, Payload::new(serial));
        }
        let timers = self.game.drain() - MESSAGES as u64;
        assert!((40..300).contains(&timers), "{timers} timers fired");
    }
}

/// A restore, eight frames with a snapshot of each into a ring of eight, and a digest. Each rollback
/// begins one frame after the one before.
pub struct Resimulation<G: Game> {
    session: Session<G>,
    ring: [G::Saved; DEPTH],
}

impl<G: Game> Resimulation<G> {
    pub fn new() -> Self {
        let (mut session, mut ring) = (Session::<G>::new(), <[G::Saved; DEPTH]>::default());
        session.game.save(&mut ring[0]);
        Self { session, ring }
    }
}

impl<G: Game> Workload for Resimulation<G> {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        let Self { session, ring } = self;
        timed(runs, || {
            session.game.restore(&ring[session.rollbacks % DEPTH]);
            for step in 0..DEPTH {
                session.play(step);
                session.game.save(&mut ring[(session.rollbacks + step + 1) % DEPTH]);
            }
            black_box(session.game.digest());
            session.rollbacks += 1;
        })
    }

    fn checksum(&mut self) -> u64 {
        self.session.game.digest()
    }
}

/// The same eight frames. After each it copies as many entities' states and timers' payloads, from
/// plain `Vec`s into a ring of eight. It is rewound outside the measured time.
pub struct Baseline<G: Game> {
    session: Session<G>,
    start: G::Saved,
    payloads: (Vec<Tally>, Vec<Payload>),
    ring: [(Vec<Tally>, Vec<Payload>); DEPTH],
    /// The digest after the last eight frames.
    reached: u64,
}

impl<G: Game> Baseline<G> {
    pub fn new() -> Self {
        let (mut session, mut start) = (Session::<G>::new(), G::Saved::default());
        session.game.save(&mut start);
        let payloads =
            (vec![Tally::default(); LISTENERS], (0..LISTENERS).map(Payload::new).collect());
        Self { session, start, payloads, ring: Default::default(), reached: 0 }
    }

    fn once(&mut self) -> Duration {
        let Self { session, start, payloads, ring, reached } = self;
        let time = timed(1, || {
            for (step, saved) in ring.iter_mut().enumerate() {
                session.play(step);
                saved.0.clone_from(black_box(&payloads.0));
                saved.1.clone_from(black_box(&payloads.1));
                black_box(saved);
            }
        });
        *reached = session.game.digest();
        session.game.restore(start);
        session.play(0);
        session.game.save(start);
        session.rollbacks += 1;
        time
    }
}

impl<G: Game> Workload for Baseline<G> {
    fn items(&self) -> usize {
        1
    }

    fn run(&mut self, runs: u64) -> Duration {
        (0..runs).map(|_| self.once()).sum()
    }

    fn checksum(&mut self) -> u64 {
        self.reached
    }
}

#[derive(Clone, Copy, Default, Hash)]
pub struct Sleeper(Tally);

impl Listener<Payload> for Sleeper {
    #[inline]
    fn on_message(&mut self, payload: &Payload, cx: &mut Context<'_, Payload>) -> bool {
        self.0.handle(payload);
        // Only its timer has a sender.
        if cx.from().is_some() {
            cx.send_after(delay(self.0.sum), cx.me(), *payload);
        }
        true
    }
}

/// The entities are listeners.
pub struct OnBus(Bus<Payload, Sleeper>, Vec<ListenerId>);

impl Game for OnBus {
    type Saved = Snapshot<Payload, Sleeper>;

    fn new() -> Self {
        let mut bus = Bus::new();
        let ids = Vec::from_iter((0..LISTENERS).map(|_| bus.add(Sleeper::default())));
        for (serial, &id) in ids.iter().enumerate() {
            bus.post(Letter::new(id, Payload::new(serial)).from(id).after(delay(serial as u64)));
        }
        Self(bus, ids)
    }

    #[inline]
    fn send(&mut self, entity: usize, payload: Payload) {
        self.0.send(self.1[entity], payload);
    }

    fn drain(&mut self) -> u64 {
        self.0.drain(FRAME).delivered
    }

    fn save(&mut self, saved: &mut Self::Saved) {
        self.0.snapshot_into(saved);
    }

    fn restore(&mut self, saved: &Self::Saved) {
        self.0.restore(saved);
    }

    fn digest(&self) -> u64 {
        self.0.digest()
    }
}

#[derive(Clone, Hash)]
pub struct Input(pub Payload);
#[derive(Clone, Hash)]
pub struct Wake(pub Payload);
message!(Input = "input", Wake = "wake");

/// Sets the first timer of each entity.
pub fn start_timers<E: Engine>(events: &mut Events<E>, entities: impl Iterator<Item = E::Entity>) {
    for (serial, entity) in entities.enumerate() {
        events.send_after(delay(serial as u64), entity, Wake(Payload::new(serial)));
    }
}

/// The entities are in a `Vec`, which the game copies and hashes.
pub struct OnSlice(Events<Vec<Tally>>, Vec<Tally>);

impl Game for OnSlice {
    type Saved = (Snapshot<tickbus::events::AnyMessage, tickbus::events::NoListener>, Vec<Tally>);

    fn new() -> Self {
        let mut events = Events::<Vec<Tally>>::new();
        events.each::<&mut Tally>().on(|input: &Input, tally, _| tally.handle(&input.0));
        events.each::<&mut Tally>().on(|wake: &Wake, tally, cx| {
            tally.handle(&wake.0);
            cx.send_after(delay(tally.sum), cx.me(), wake.clone());
        });
        start_timers(&mut events, 0..LISTENERS);
        Self(events, vec![Tally::default(); LISTENERS])
    }

    #[inline]
    fn send(&mut self, entity: usize, payload: Payload) {
        self.0.send(entity, Input(payload));
    }

    fn drain(&mut self) -> u64 {
        self.0.drain(FRAME, &mut self.1).delivered
    }

    fn save(&mut self, (bus, world): &mut Self::Saved) {
        self.0.snapshot_into(bus);
        world.clone_from(&self.1);
    }

    fn restore(&mut self, (bus, world): &Self::Saved) {
        self.0.restore(bus);
        self.1.clone_from(world);
    }

    fn digest(&self) -> u64 {
        mix(self.0.digest(), checksum(&self.1))
    }
}
