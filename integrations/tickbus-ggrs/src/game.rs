//! What is rolled back: a bus, and the world beside it.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use rustc_stable_hash::StableSipHasher128;
use tickbus::events::{AnyMessage, Engine, Events, NoListener};
use tickbus::{Bus, Listener, Snapshot};

/// All the state of a game: a bus, and whatever its handlers and systems read or change.
///
/// | Implemented for | If |
/// |---|---|
/// | `(Events<E>, E::World)` | The world is `Clone` and `Hash` |
/// | `(Bus<M, L>, W)` | All three types are `Clone` and `Hash`. The world is lent to the listeners, and may be `()` |
/// | `(Events, World, Components)` of `tickbus-hecs` | The feature `hecs` is on |
///
/// Implement it yourself for a world that is saved or hashed in another way.
pub trait Game {
    /// The bus's message type.
    type Message: Send + Sync + 'static;
    /// The bus's listener type.
    type Listener;
    /// A copy of the bus and the world.
    type Saved;

    /// The bus.
    fn bus(&mut self) -> &mut Bus<Self::Message, Self::Listener>;

    /// Makes a copy. `spare` is an old one, whose buffers it may reuse.
    fn snapshot(&mut self, spare: Option<Self::Saved>) -> Self::Saved;

    /// Goes back to a copy.
    fn restore(&mut self, saved: &Self::Saved);

    /// A hash of the bus and the world that is the same on every peer.
    fn checksum(&self) -> u64;

    /// Calls `drain` for a frame that `is_new`, and `drain_local` for one that is simulated again.
    fn drain(&mut self, dt: Duration, is_new: bool);
}

impl<E: Engine<World: Clone + Hash>> Game for (Events<E>, E::World) {
    type Message = AnyMessage;
    type Listener = NoListener;
    type Saved = (Snapshot<AnyMessage, NoListener>, E::World);

    fn bus(&mut self) -> &mut Bus<AnyMessage, NoListener> {
        &mut self.0
    }

    fn snapshot(&mut self, spare: Option<Self::Saved>) -> Self::Saved {
        save(&self.0, &self.1, spare)
    }

    fn restore(&mut self, (bus, world): &Self::Saved) {
        self.0.restore(bus);
        self.1.clone_from(world);
    }

    fn checksum(&self) -> u64 {
        checksum(self.0.digest(), &self.1)
    }

    fn drain(&mut self, dt: Duration, is_new: bool) {
        let (events, world) = self;
        if is_new {
            events.drain(dt, world)
        } else {
            events.drain_local(dt, world)
        };
    }
}

impl<M, L, W> Game for (Bus<M, L>, W)
where
    M: Clone + Hash + Send + Sync + 'static,
    L: Clone + Hash + Listener<M, W>,
    W: Clone + Hash + Sync,
{
    type Message = M;
    type Listener = L;
    type Saved = (Snapshot<M, L>, W);

    fn bus(&mut self) -> &mut Bus<M, L> {
        &mut self.0
    }

    fn snapshot(&mut self, spare: Option<Self::Saved>) -> Self::Saved {
        save(&self.0, &self.1, spare)
    }

    fn restore(&mut self, (bus, world): &Self::Saved) {
        self.0.restore(bus);
        self.1.clone_from(world);
    }

    fn checksum(&self) -> u64 {
        checksum(self.0.digest(), &self.1)
    }

    fn drain(&mut self, dt: Duration, is_new: bool) {
        let (bus, world) = self;
        if is_new {
            bus.drain_with(dt, world)
        } else {
            bus.drain_local_with(dt, world)
        };
    }
}

#[cfg(feature = "hecs")]
impl Game for (tickbus_hecs::Events, hecs::World, tickbus_hecs::Components) {
    type Message = AnyMessage;
    type Listener = NoListener;
    type Saved = tickbus_hecs::Snapshot;

    fn bus(&mut self) -> &mut Bus<AnyMessage, NoListener> {
        &mut self.0
    }

    fn snapshot(&mut self, _: Option<Self::Saved>) -> Self::Saved {
        self.2.snapshot(&mut self.1, &self.0)
    }

    fn restore(&mut self, saved: &Self::Saved) {
        saved.restore(&mut self.1, &mut self.0);
    }

    fn checksum(&self) -> u64 {
        self.2.checksum(&self.1, &self.0)
    }

    fn drain(&mut self, dt: Duration, is_new: bool) {
        let (events, world, _) = self;
        if is_new {
            events.drain(dt, world)
        } else {
            events.drain_local(dt, world)
        };
    }
}

fn save<M: Clone + Send + Sync + 'static, L: Clone, W: Clone>(
    bus: &Bus<M, L>,
    world: &W,
    spare: Option<(Snapshot<M, L>, W)>,
) -> (Snapshot<M, L>, W) {
    let Some(mut saved) = spare else { return (bus.snapshot(), world.clone()) };
    bus.snapshot_into(&mut saved.0);
    saved.1.clone_from(world);
    saved
}

/// This hasher takes an integer by its value, whatever the pointer width and byte order.
fn checksum(bus: u64, world: &impl Hash) -> u64 {
    let mut hasher = StableSipHasher128::new();
    (bus, world).hash(&mut hasher);
    Hasher::finish(&hasher)
}
