//! The owner's handle: sending and draining.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use super::parallel::Shards;
use super::routes::Routes;
use super::serial::HandlersWith;
use super::{AnyMessage, Engine, Message, To};
use crate::command::{Command, Core};
use crate::mail::{Envelope, Request};
use crate::time::nanos;
use crate::trace::Actor;
use crate::{Address, Bus, Key, Letter, Report, Time, TimerId};

const FRAMES_TO_A_SWEEP: u64 = 256;

/// A bus whose messages are of any [declared](super::message) type, whose addresses are the entities
/// of the engine `E`, and whose handlers are functions. See the [module](super) for an example.
///
/// It dereferences to its [`Bus`], which has the rest: producers, inboxes, cancels, changes of
/// timers, last values, local mail, clocks, dead letters, the trace, snapshots, checksums and
/// recordings. For settings other than the defaults, build that first:
///
/// ```
/// use tickbus::events::Events;
/// use tickbus::{Bus, Dispatch};
///
/// let bus = Bus::builder().dispatch(Dispatch::Serial).budget(1000).build();
/// let events = Events::<Vec<()>>::from(bus);
/// assert_eq!(events.pending_timers(), 0);
/// ```
pub struct Events<E: Engine> {
    bus: Bus<AnyMessage, NoListener>,
    pub(super) routes: Routes<E>,
    shards: Shards,
}

/// The listener type of the bus in an [`Events`], which has handlers instead. It has no values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum NoListener {}

impl<E: Engine> Events<E> {
    /// Events with the default settings, and no handlers.
    #[must_use]
    pub fn new() -> Self {
        Bus::new().into()
    }

    /// The core, and the handlers that it is to call.
    #[inline]
    pub(super) fn lend<'a>(
        &'a mut self,
        world: &'a mut E::World,
    ) -> (&'a mut Core<AnyMessage, NoListener>, HandlersWith<'a, E>) {
        let (core, dispatcher) = self.bus.parts();
        (
            core,
            HandlersWith { routes: &mut self.routes, world, dispatcher, shards: &mut self.shards },
        )
    }
}

/// # Sending
///
/// ```
/// # use {std::time::Duration, tickbus::events::*, tickbus::*};
/// #[derive(Clone)]
/// struct Burn;
/// message!(Burn = "burn");
///
/// let (mut events, mut wood) = (Events::<Vec<u32>>::new(), vec![10, 10]);
/// events.each::<&mut u32>().on(|_: &Burn, wood, _| *wood -= 1);
///
/// let second = Duration::from_secs(1);
/// events.send(0, Burn);
/// events.send_every(second, 1, Burn);
/// events.post(Letter::new(EntityId::new(0, 0), Burn).after(second).keep_latest(Key::named("fire")));
/// events.drain(3 * second, &mut wood);
/// assert_eq!(wood, [8, 7]);
/// ```
impl<E: Engine> Events<E> {
    /// Sends a message, for the next drain to deliver.
    ///
    /// It cannot fail. Mail for an entity that is gone, or that no handler applies to, becomes a
    /// [dead letter](crate::DeadLetter).
    #[inline]
    pub fn send<K>(&mut self, to: impl To<E, K>, message: impl Into<AnyMessage>) {
        self.bus.parts().0.send(|| Envelope::new(to.address(), None, message.into()));
    }

    /// Sends a message to no entity: to the handlers of its type that take the whole world, and to
    /// the inboxes that subscribe to its [topic](Message::TOPIC).
    #[inline]
    pub fn publish<T: Message>(&mut self, message: T) {
        self.send(T::TOPIC, message);
    }

    /// Sends a message after a delay from [`now`](Bus::now).
    #[inline]
    pub fn send_after<K>(
        &mut self,
        delay: Duration,
        to: impl To<E, K>,
        message: impl Into<AnyMessage>,
    ) -> TimerId {
        self.bus.send_after(delay, to.address(), message.into())
    }

    /// Sends a message once every `period`, until it is cancelled or its receiver is gone.
    pub fn send_every<K>(
        &mut self,
        period: Duration,
        to: impl To<E, K>,
        message: impl Into<AnyMessage> + Clone,
    ) -> TimerId {
        self.bus.send_every(period, to.address(), message.into())
    }

    /// Sends a letter, and returns its timer's id if it is delayed.
    #[inline]
    pub fn post(&mut self, letter: Letter<impl Into<AnyMessage>>) -> Option<TimerId> {
        self.bus.post(letter.convert(Into::into))
    }

    /// [`Bus::cancel_key`], for an entity too.
    pub fn cancel_key<K>(&mut self, to: impl To<E, K>, key: Key) -> bool {
        self.bus.cancel_key(to.address(), key)
    }

    /// [`Bus::cancel_owned`], for an entity too. Call it on despawning one, to free its timers before
    /// they are due and to end its [pause or speed](crate::retime::Select::owned_by).
    pub fn cancel_owned<K>(&mut self, owner: impl To<E, K>) -> bool {
        self.bus.cancel_owned(owner.address())
    }

    /// [`Bus::key_due`], for an entity too.
    #[must_use]
    pub fn key_due<K>(&self, to: impl To<E, K>, key: Key) -> Option<Time> {
        self.bus.key_due(to.address(), key)
    }
}

/// # Delivering
///
/// A panic in a handler or an interceptor costs that call, and is resumed when the drain has
/// finished, as in [`Bus::drain`].
impl<E: Engine> Events<E> {
    /// Runs one frame, like [`Bus::drain`], and lends the handlers `world`.
    #[inline]
    pub fn drain(&mut self, dt: Duration, world: &mut E::World) -> Report {
        self.frame_with(dt, true, world)
    }

    /// Like [`Bus::drain_local`]: leaves the lanes alone, for simulating a frame again.
    pub fn drain_local(&mut self, dt: Duration, world: &mut E::World) -> Report {
        self.frame_with(dt, false, world)
    }

    /// Like [`Bus::run_for`]: lets `duration` pass, with a drain at each due time on the way.
    pub fn run_for(&mut self, duration: Duration, world: &mut E::World) -> Report {
        self.sweep(world);
        let (core, mut handlers) = self.lend(world);
        core.run_for(nanos(duration), &mut handlers)
    }

    #[inline]
    fn frame_with(&mut self, dt: Duration, takes_in: bool, world: &mut E::World) -> Report {
        if self.frame() % FRAMES_TO_A_SWEEP == FRAMES_TO_A_SWEEP - 1 {
            self.sweep(world);
        }
        let (core, mut handlers) = self.lend(world);
        core.drain(nanos(dt), takes_in, &mut handlers)
    }

    /// Ends the pauses and speeds of entities that are gone. Nothing else would: a paused timer is
    /// never due. These are ordinary calls of the owner's, so a replay makes them before the same frame.
    #[cold]
    fn sweep(&mut self, world: &E::World) {
        let is_there = |id| E::entity(id).is_some_and(|entity| E::contains(world, entity));
        let owners = self.bus.parts().0.state().timers.specials.speeds().map(|(owner, _)| owner);
        let mut gone: Vec<Address> =
            owners.filter(|&owner| matches!(owner, Address::Entity(id) if !is_there(id))).collect();
        gone.sort_unstable();
        for owner in gone {
            let cancel = Command::Request(Request::CancelOwned(owner));
            self.bus.parts().0.acting_as(Actor::Removed(owner), |core| core.execute(cancel, None));
        }
    }
}

impl<E: Engine> From<Bus<AnyMessage, NoListener>> for Events<E> {
    fn from(mut bus: Bus<AnyMessage, NoListener>) -> Self {
        let (core, dispatcher) = bus.parts();
        core.set_entity_sender(AnyMessage::sender);
        core.set_is_hashable(|message| message.payload.is_hashable());
        core.set_message_type(|message| Some(message.name()));
        let routes = Routes::new(core.names().clone());
        let shards = Shards::new(dispatcher.always_shares());
        Self { bus, routes, shards }
    }
}

impl<E: Engine> Default for Events<E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<E: Engine> Deref for Events<E> {
    type Target = Bus<AnyMessage, NoListener>;

    fn deref(&self) -> &Self::Target {
        &self.bus
    }
}

impl<E: Engine> DerefMut for Events<E> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.bus
    }
}

impl<E: Engine> fmt::Debug for Events<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Events")
            .field("types", &self.routes.routes.len())
            .field("bus", &self.bus)
            .finish()
    }
}
