//! Frames in which only the owner and the handlers send.

use std::time::Duration;

use tickbus::{Bus, Context, DynBus, Listener, ListenerId, Topic};

use super::{
    FRAME, LISTENERS, Payload, Tally, Workload, bus_checksum, checksum, pick, tally_bus, timed,
};

/// The owner sends to random listeners, then drains.
pub struct Sends<const WORDS: usize = 3> {
    bus: Bus<Payload<WORDS>, Tally>,
    targets: Vec<ListenerId>,
}

impl Sends {
    pub fn new(messages: usize) -> Self {
        Self::among(LISTENERS, messages)
    }

    /// The listeners have fixed ids, whose numbers are `step` apart.
    pub fn fixed(messages: usize, step: u32) -> Self {
        let mut bus = Bus::new();
        let ids: Vec<_> = (0..LISTENERS as u32).map(|nth| ListenerId::fixed(nth * step)).collect();
        ids.iter().for_each(|&id| assert!(bus.add_fixed(id, Tally::default()).is_ok()));
        Self { bus, targets: pick(&ids, messages) }
    }

    /// With the delivery hash on.
    pub fn hashed(messages: usize) -> Self {
        let mut sends = Self::new(messages);
        sends.bus.hash_deliveries();
        sends
    }

    /// With the trace on, describing each message by `text`.
    pub fn traced(messages: usize, text: fn(&Payload) -> String) -> Self {
        let mut sends = Self::new(messages);
        sends.bus.start_trace_with(65_536, text);
        sends
    }
}

impl<const WORDS: usize> Sends<WORDS> {
    pub fn among(listeners: usize, messages: usize) -> Self {
        let (bus, ids) = tally_bus(listeners);
        let targets = pick(&ids, messages);
        Self { bus, targets }
    }
}

impl<const WORDS: usize> Workload for Sends<WORDS> {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || frame(&mut self.bus, &self.targets, 1))
    }

    fn checksum(&mut self) -> u64 {
        bus_checksum(&self.bus)
    }
}

/// Sends one message to each target and drains. Each must lead to `calls` handler calls.
pub fn frame<const WORDS: usize, L: Listener<Payload<WORDS>>>(
    bus: &mut Bus<Payload<WORDS>, L>,
    targets: &[ListenerId],
    calls: usize,
) {
    for (serial, &to) in targets.iter().enumerate() {
        bus.send(to, Payload::new(serial));
    }
    assert_eq!(bus.drain(FRAME).delivered, (targets.len() * calls) as u64);
}

/// [`Sends`] while recordings of so many frames run, one after the other. Starting and stopping one
/// is not timed.
pub struct Recorded(pub Sends, pub u64);

impl Workload for Recorded {
    fn items(&self) -> usize {
        self.0.items() * self.1 as usize
    }

    fn run(&mut self, runs: u64) -> Duration {
        let record = |_| {
            self.0.bus.start_recording();
            let time = self.0.run(self.1);
            assert!(self.0.bus.stop_recording().is_some());
            time
        };
        (0..runs).map(record).sum()
    }

    fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}

/// So many runs of a workload as one.
pub struct Several<W>(pub W, pub u64);

impl<W: Workload> Workload for Several<W> {
    fn items(&self) -> usize {
        self.0.items() * self.1 as usize
    }

    fn run(&mut self, runs: u64) -> Duration {
        self.0.run(runs * self.1)
    }

    fn checksum(&mut self) -> u64 {
        self.0.checksum()
    }
}

/// [`Sends`] to boxed listeners.
pub struct Boxed {
    bus: DynBus<Payload>,
    ids: Vec<ListenerId>,
    targets: Vec<ListenerId>,
}

impl Boxed {
    pub fn new(messages: usize) -> Self {
        let mut bus = DynBus::new();
        let add = |_| bus.add_boxed(Tally::default());
        let ids: Vec<_> = (0..LISTENERS).map(add).collect();
        let targets = pick(&ids, messages);
        Self { bus, ids, targets }
    }
}

impl Workload for Boxed {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || frame(&mut self.bus, &self.targets, 1))
    }

    fn checksum(&mut self) -> u64 {
        checksum(self.ids.iter().flat_map(|&id| self.bus.get_as::<Tally>(id)))
    }
}

/// The owner sends to a topic that every listener subscribes to. An item is a handler call.
pub struct FanOut(Bus<Payload, Tally>);

impl FanOut {
    pub const MESSAGES: usize = 10;
    const TOPIC: Topic = Topic::named("everyone");

    pub fn new() -> Self {
        Self::subscribing(|_| {})
    }

    /// They subscribe in random order, as after much coming and going.
    pub fn shuffled() -> Self {
        Self::subscribing(|ids| fastrand::Rng::with_seed(10).shuffle(ids))
    }

    fn subscribing(reorder: fn(&mut [ListenerId])) -> Self {
        let (mut bus, mut ids) = tally_bus(LISTENERS);
        reorder(&mut ids);
        for id in ids {
            bus.subscribe(id, Self::TOPIC);
        }
        Self(bus)
    }
}

impl Workload for FanOut {
    fn items(&self) -> usize {
        Self::MESSAGES * LISTENERS
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            for serial in 0..Self::MESSAGES {
                self.0.send(Self::TOPIC, Payload::new(serial));
            }
            assert_eq!(self.0.drain(FRAME).delivered, self.items() as u64);
        })
    }

    fn checksum(&mut self) -> u64 {
        bus_checksum(&self.0)
    }
}

/// Handlers pass each of the owner's messages on, a round for each link of the chain.
pub struct Chains {
    bus: Bus<Payload, Relay>,
    targets: Vec<ListenerId>,
}

impl Chains {
    pub const COUNT: usize = 1_000;
    pub const LINKS: usize = 10;

    pub fn new() -> Self {
        let mut bus = Bus::new();
        let ids: Vec<_> = (0..LISTENERS).map(|_| bus.add(Relay::default())).collect();
        for (index, (_, relay)) in bus.iter_mut().enumerate() {
            relay.next = Some(ids[Self::successor(index)]);
        }
        let targets = pick(&ids, Self::COUNT);
        Self { bus, targets }
    }

    /// Whom the listener at `index` sends to: far away, and no two to the same one.
    pub fn successor(index: usize) -> usize {
        (index * 7_919 + 1) % LISTENERS
    }

    /// What a handler sends on receiving `payload`, unless the chain ends there.
    #[inline]
    pub fn pass_on(payload: &Payload) -> Option<Payload> {
        let serial = payload.0[0] as usize + Self::COUNT;
        (serial < Self::COUNT * Self::LINKS).then(|| Payload::new(serial))
    }
}

impl Workload for Chains {
    fn items(&self) -> usize {
        Self::COUNT * Self::LINKS
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || frame(&mut self.bus, &self.targets, Self::LINKS))
    }

    fn checksum(&mut self) -> u64 {
        checksum(self.bus.iter().map(|(_, relay)| &relay.tally))
    }
}

#[derive(Default)]
struct Relay {
    tally: Tally,
    next: Option<ListenerId>,
}

impl Listener<Payload> for Relay {
    fn on_message(&mut self, payload: &Payload, cx: &mut Context<'_, Payload>) -> bool {
        self.tally.handle(payload);
        if let (Some(next), Some(payload)) = (self.next, Chains::pass_on(payload)) {
            cx.send(next, payload);
        }
        true
    }
}
