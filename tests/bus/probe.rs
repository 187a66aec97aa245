//! One listener type for most tests, so that the bus is compiled once for them all.

use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use tickbus::{
    Builder, Bus, Context, DeadReason, Dispatch, Inbox, Key, Listener, ListenerId, Topic,
};

pub type TestBus = Bus<u32, Probe>;

pub const ZERO: Duration = Duration::ZERO;
pub const NEWS: Topic = Topic::named("news");
pub const BUFF: Key = Key::named("buff");
/// An id that no test adds.
pub const NOBODY: ListenerId = ListenerId::fixed(404);

type Script = dyn Fn(u32, &mut Context<'_, u32>) + Send + Sync;

/// Notes each message, then runs its script.
#[derive(Clone, Default)]
pub struct Probe {
    pub seen: Vec<u32>,
    declines: bool,
    script: Option<Arc<Script>>,
}

impl Probe {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn declining() -> Self {
        Self { declines: true, ..Self::new() }
    }

    pub fn with(script: impl Fn(u32, &mut Context<'_, u32>) + Send + Sync + 'static) -> Self {
        Self { script: Some(Arc::new(script)), ..Self::new() }
    }

    /// Runs `script` for the message `trigger` alone.
    pub fn on(
        trigger: u32,
        script: impl Fn(&mut Context<'_, u32>) + Send + Sync + 'static,
    ) -> Self {
        Self::with(move |n, cx| {
            if n == trigger {
                script(cx);
            }
        })
    }
}

impl Listener<u32> for Probe {
    fn on_message(&mut self, &n: &u32, cx: &mut Context<'_, u32>) -> bool {
        self.seen.push(n);
        if let Some(script) = &self.script {
            script(n, cx);
        }
        !self.declines
    }
}

impl Hash for Probe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.seen.hash(state);
    }
}

impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Probe({:?})", self.seen)
    }
}

pub fn ms(n: u64) -> Duration {
    Duration::from_millis(n)
}

pub fn ns(n: u64) -> Duration {
    Duration::from_nanos(n)
}

pub fn builder() -> Builder<u32, Probe> {
    Bus::builder()
}

/// A bus with one plain probe.
pub fn with_probe(builder: Builder<u32, Probe>) -> (TestBus, ListenerId) {
    let mut bus = builder.build();
    let id = bus.add(Probe::new());
    (bus, id)
}

/// Runs a test on a serial bus and on a parallel one.
pub fn in_both_modes(test: impl Fn(Builder<u32, Probe>)) {
    for dispatch in [Dispatch::Serial, Dispatch::Parallel] {
        test(builder().dispatch(dispatch));
    }
}

pub fn seen(bus: &TestBus, id: ListenerId) -> &[u32] {
    &bus.get(id).expect("a live listener").seen
}

/// Empties an inbox.
pub fn mail(bus: &mut TestBus, inbox: Inbox) -> Vec<u32> {
    std::iter::from_fn(|| bus.take_mail(inbox)).map(|mail| mail.message).collect()
}

/// Takes the dead letters.
pub fn dead(bus: &mut TestBus) -> Vec<(u32, DeadReason)> {
    bus.take_dead_letters().into_iter().map(|letter| (letter.message, letter.reason)).collect()
}

/// Panics with `n` as the payload, and prints nothing.
pub fn boom(n: u32) {
    resume_unwind(Box::new(n));
}

/// The payload of the panic that `f` must raise.
pub fn payload_of<P: 'static, T>(f: impl FnOnce() -> T) -> P {
    let payload = catch_unwind(AssertUnwindSafe(f)).err().expect("a panic");
    *payload.downcast().unwrap_or_else(|other| resume_unwind(other))
}
