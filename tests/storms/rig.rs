//! Runs a storm in several modes, holds each to the bound, and compares what they did.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use tickbus::{Builder, Bus, Context, DeadReason, Dispatch, Listener, ListenerId, Report, Topic};

use crate::heap::Watch;
use crate::model::Mode;
use crate::model::storms::Sizes;

pub const NEWS: Topic = Topic::named("news");
pub const NOBODY: Topic = Topic::named("nobody");
pub const HOUR: Duration = Duration::from_secs(3600);

pub const MAX_QUEUED: u64 = 500;
pub const MAX_TIMERS: u64 = 300;
pub const MAX_REQUESTS: u64 = 200;
pub const MAX_DEAD_LETTERS: usize = 20;
pub const MAX_MAIL: u64 = 5;

const MODES: [Mode; 3] = [
    Mode::SERIAL,
    Mode { dispatch: Dispatch::Parallel, threads: 1 },
    Mode { dispatch: Dispatch::Parallel, threads: 3 },
];

/// A number, padded to 64 bytes.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Msg(pub u64, [u64; 7]);

pub fn msg(number: u64) -> Msg {
    Msg(number, [0; 7])
}

pub type Cx<'a, 'b> = &'a mut Context<'b, Msg>;
/// One step of a handler. No other step of the storm has its number.
pub type Step = fn(u64, Cx);

#[derive(Clone)]
pub struct Actor {
    step: Step,
    steps_per_call: u64,
    next: u64,
}

impl Actor {
    pub const IDLE: Self = Self { step: |_, _| {}, steps_per_call: 0, next: 0 };
}

impl Listener<Msg> for Actor {
    fn on_message(&mut self, _: &Msg, cx: Cx) -> bool {
        for _ in 0..self.steps_per_call {
            self.next += 1;
            (self.step)(self.next - 1, cx);
        }
        true
    }
}

impl Hash for Actor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.next.hash(state);
    }
}

pub type Actors = Bus<Msg, Actor>;

/// The listener that takes a step, counting from 0, and how many steps it took before.
pub fn split(number: u64) -> (u64, u64) {
    (number >> 32, number & 0xffff_ffff)
}

/// So many listeners of [`NEWS`] each get so many messages, and take so many steps for each.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub listeners: u64,
    pub messages: u64,
    pub steps: u64,
}

/// More calls than a parallel round takes at a time. The shards reach their quota between calls.
pub const MANY_CALLS: Shape = Shape { listeners: 200, messages: 400, steps: 3 };
pub const HUGE_CALLS: Shape = Shape { listeners: 3, messages: 1, steps: 80_000 };
pub const SHAPES: [Shape; 2] = [MANY_CALLS, HUGE_CALLS];
/// The steps in either of the [`SHAPES`].
pub const STEPS: u64 = 240_000;

#[derive(Clone, Copy)]
pub struct Storm {
    pub shape: Shape,
    pub step: Step,
    /// Inboxes that subscribe to [`NEWS`], after the listeners.
    pub inboxes: usize,
    pub trace: Option<usize>,
    /// What the storm adds to the subscriptions.
    pub subscriptions: usize,
    pub build: fn(Builder<Msg, Actor>) -> Builder<Msg, Actor>,
    /// Comes before the messages are sent.
    pub prepare: fn(&mut Actors, &[ListenerId]),
    /// The part that is measured.
    pub run: fn(&mut Actors) -> Report,
    /// Whether a parallel round is held to the bound too.
    pub bounded_in_parallel: bool,
}

/// What is left when a storm is over.
pub struct Aftermath {
    pub bus: Actors,
    pub report: Report,
    /// The number of each dead letter that was kept, and its reason.
    pub dead: Vec<(u64, DeadReason)>,
    _heap: Watch,
}

impl Storm {
    /// One round, with low limits.
    pub fn new(shape: Shape, step: Step) -> Self {
        Self {
            shape,
            step,
            inboxes: 0,
            trace: None,
            subscriptions: 0,
            build: |builder| builder,
            prepare: |_, _| {},
            run: |bus| bus.drain(Duration::ZERO),
            bounded_in_parallel: true,
        }
    }

    #[track_caller]
    pub fn check(self) -> Aftermath {
        let heap = Watch::start();
        let mut results = Vec::new();
        for mode in MODES {
            let mut bus = self.bus(mode);
            let (report, peak) = heap.peak(|| (self.run)(&mut bus));
            let (bound, shape) = (self.sizes().bound::<Msg, Actor>(mode), self.shape);
            if self.bounded_in_parallel || mode.dispatch == Dispatch::Serial {
                assert!(peak <= bound, "{mode:?}, {shape:?}: {peak} bytes, of at most {bound}");
            }
            let state = (report, bus.checksum(), bus.trace().cloned());
            let dead = bus.take_dead_letters().into_iter();
            let dead: Vec<_> = dead.map(|letter| (letter.message.0, letter.reason)).collect();
            results.push((bus, (state, dead)));
            assert_eq!(results[results.len() - 1].1, results[0].1, "{mode:?}, {shape:?}");
        }
        let (bus, ((report, ..), dead)) = results.swap_remove(0);
        Aftermath { bus, report, dead, _heap: heap }
    }

    fn bus(&self, mode: Mode) -> Actors {
        let builder = Bus::builder()
            .dispatch(mode.dispatch)
            .pool(mode.pool())
            .max_rounds(1)
            .max_queued(MAX_QUEUED as usize)
            .max_timers(MAX_TIMERS as usize)
            .max_requests(MAX_REQUESTS as usize)
            .max_dead_letters(MAX_DEAD_LETTERS)
            .max_mail(MAX_MAIL as usize)
            .catch_panics(true);
        let mut bus = (self.build)(builder).build();
        if let Some(capacity) = self.trace {
            bus.start_trace_with(capacity, |message| message.0.to_string());
        }
        let actor =
            |n: u64| Actor { step: self.step, steps_per_call: self.shape.steps, next: n << 32 };
        let ids: Vec<_> = (0..self.shape.listeners).map(|n| bus.add(actor(n))).collect();
        ids.iter().for_each(|&id| assert!(bus.subscribe(id, NEWS)));
        for _ in 0..self.inboxes {
            let inbox = bus.add_inbox();
            bus.subscribe_inbox(inbox, NEWS);
        }
        (self.prepare)(&mut bus, &ids);
        (0..self.shape.messages).for_each(|n| bus.send(NEWS, msg(n)));
        bus
    }

    fn sizes(&self) -> Sizes {
        let listeners = self.shape.listeners as usize;
        Sizes {
            max_queued: MAX_QUEUED as usize,
            max_timers: MAX_TIMERS as usize,
            max_requests: MAX_REQUESTS as usize,
            max_dead_letters: MAX_DEAD_LETTERS,
            max_mail: MAX_MAIL as usize,
            trace: self.trace.unwrap_or(0),
            listeners,
            inboxes: self.inboxes,
            subscriptions: listeners + self.inboxes + self.subscriptions,
            in_lanes: 0,
        }
    }
}

impl Shape {
    /// The dead letters that are kept if the first `taken` steps find room, and the rest do not.
    pub fn dead_after(self, taken: u64, reason: DeadReason) -> Vec<(u64, DeadReason)> {
        let number = |nth: u64| {
            let (call, step) = (nth / self.steps, nth % self.steps);
            ((call % self.listeners) << 32) + call / self.listeners * self.steps + step
        };
        (taken..).take(MAX_DEAD_LETTERS).map(|nth| (number(nth), reason)).collect()
    }
}
