//! How systems send.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_platform::cell::SyncCell;
use tickbus::retime::{Change, Select};
use tickbus::{
    Address, Inbox, Letter, ListenerId, Producer, SendError, SharedProducer, TimerId, Topic,
};

use crate::directory::Directory;
use crate::promises::Unapplied;

/// Where a [`BusSender`] can send: an entity, or any address of the bus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recipient {
    /// An entity's [`Mailbox`](crate::Mailbox).
    Entity(Entity),
    /// A topic, a listener or an inbox.
    Address(Address),
}

impl From<Entity> for Recipient {
    fn from(entity: Entity) -> Recipient {
        Recipient::Entity(entity)
    }
}

macro_rules! recipient_from {
    ($($address:ty),*) => {$(
        impl From<$address> for Recipient {
            fn from(address: $address) -> Recipient {
                Recipient::Address(address.into())
            }
        }
    )*};
}

recipient_from!(Address, Inbox, ListenerId, Topic);

/// A system's way to send. The [crate's page](crate) has an example.
///
/// Each has a lane of its own, so systems that send can run in parallel. A drain takes their mail
/// system by system, in the order that Bevy initialised them, not the order that they ran in.
///
/// An entity needs a [`Mailbox`](crate::Mailbox) only by the next drain, so a system can spawn one
/// and send to it at once. Mail for an entity without one becomes a dead letter. If the drain runs
/// before the system's commands are applied, such mail waits for one more drain.
///
/// Like `Commands`, this parameter makes Bevy put a sync point before systems ordered after it.
///
/// # Errors
///
/// A send fails if the lane is full, and hands the message back.
#[derive(SystemParam)]
pub struct BusSender<'w, 's, M: Send + Sync + 'static> {
    directory: Res<'w, Directory<M>>,
    lane: Local<'s, Lane<M>>,
    unapplied: Deferred<'s, Unapplied>,
}

struct Lane<M>(SyncCell<Producer<M>>);

impl<M: Send + Sync + 'static> FromWorld for Lane<M> {
    fn from_world(world: &mut World) -> Self {
        let Some(directory) = world.get_resource::<Directory<M>>() else {
            panic!("a BusSender needs TickbusPlugin<{}>", std::any::type_name::<M>());
        };
        Lane(SyncCell::new(directory.producer.producer()))
    }
}

impl<M: Send + Sync + 'static> BusSender<'_, '_, M> {
    /// Sends a message, which the next drain delivers.
    pub fn send(&mut self, to: impl Into<Recipient>, message: M) -> Result<(), SendError<M>> {
        let to = self.address(to);
        self.producer().send(to, message)
    }

    /// Sends a message after `delay` of bus time.
    pub fn send_after(
        &mut self,
        delay: Duration,
        to: impl Into<Recipient>,
        message: M,
    ) -> Result<TimerId, SendError<M>> {
        let to = self.address(to);
        self.producer().send_after(delay, to, message)
    }

    /// Sends a message once every `period` of bus time.
    pub fn send_every(
        &mut self,
        period: Duration,
        to: impl Into<Recipient>,
        message: M,
    ) -> Result<TimerId, SendError<M>>
    where
        M: Clone,
    {
        let to = self.address(to);
        self.producer().send_every(period, to, message)
    }

    /// Sends a letter. [`inbox`](Self::inbox) names the entities on it.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use tickbus_bevy::BusSender;
    /// fn greet(sender: &mut BusSender<&'static str>, from: Entity, to: Entity) -> Result {
    ///     let letter = tickbus::Letter::new(sender.inbox(to), "hello");
    ///     sender.post(letter.from(sender.inbox(from).id()))?;
    ///     Ok(())
    /// }
    /// ```
    #[allow(clippy::result_large_err, reason = "it hands the letter back")]
    pub fn post(&mut self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        self.producer().post(letter)
    }

    /// Cancels a timer, whoever set it, as of the next drain.
    pub fn cancel(&mut self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.producer().cancel(timer)
    }

    /// Moves, pauses or slows timers, as of the next drain: see [`tickbus::retime`].
    ///
    /// It does not find a timer that is still in the lane of a system that Bevy initialised later. An
    /// owner's pause or speed applies to that too, and ends with the owner's mailbox.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use tickbus_bevy::BusSender;
    /// use tickbus::retime::{Change, Select};
    ///
    /// fn freeze(sender: &mut BusSender<u32>, orc: Entity) -> Result {
    ///     sender.retime(Select::owned_by(sender.inbox(orc)), Change::PAUSE)?;
    ///     Ok(())
    /// }
    /// ```
    pub fn retime(
        &mut self,
        timers: impl Into<Select>,
        change: Change,
    ) -> Result<(), SendError<Change>> {
        self.producer().retime(timers, change)
    }

    /// A producer for sending from the closure of a parallel query. Its threads have no fixed order.
    ///
    /// ```
    /// # use bevy_ecs::prelude::*;
    /// # use tickbus_bevy::{BusSender, Mailbox};
    /// fn ping_all(sender: BusSender<u32>, entities: Query<Entity, With<Mailbox<u32>>>) {
    ///     entities.par_iter().for_each(|entity| {
    ///         sender.shared().send(sender.inbox(entity), 1).expect("the lane has room");
    ///     });
    /// }
    /// # bevy_app::App::new()
    /// #     .add_plugins((bevy_app::TaskPoolPlugin::default(), bevy_time::TimePlugin))
    /// #     .add_plugins(tickbus_bevy::TickbusPlugin::<u32>::new())
    /// #     .add_systems(bevy_app::Update, ping_all)
    /// #     .update();
    /// ```
    pub fn shared(&self) -> &SharedProducer<M> {
        &self.directory.producer
    }

    /// The entity's address on the bus. It takes a lock only if the entity has no mailbox yet.
    pub fn inbox(&self, entity: Entity) -> Inbox {
        self.directory.get_or_promise(entity, &self.unapplied)
    }

    /// The entity behind an id, such as a message's `from`, while it has a mailbox.
    pub fn entity(&self, id: ListenerId) -> Option<Entity> {
        self.directory.entity(id)
    }

    fn address(&self, to: impl Into<Recipient>) -> Address {
        match to.into() {
            Recipient::Entity(entity) => self.inbox(entity).into(),
            Recipient::Address(address) => address,
        }
    }

    fn producer(&mut self) -> &mut Producer<M> {
        self.lane.0.get()
    }
}
