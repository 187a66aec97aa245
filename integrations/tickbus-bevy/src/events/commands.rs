//! Sending through Bevy's `Commands`.

use std::time::Duration;

use bevy_ecs::prelude::*;
use tickbus::events::{AnyMessage, Message, To};
use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter, TimerId};

use super::Bevy;
use super::sealed::Sealed;
use super::slot::{Slot, Via};

/// Sends from any system, observer or hook. Each method is that of [`Events`](super::Events), as a
/// command.
///
/// So mail keeps its place among the other commands, and a system can spawn an entity and send to it
/// at once. The first drain after the commands are applied delivers it. Commands that a handler
/// causes, in an observer too, count as sent by that handler, and arrive in the same drain.
///
/// A command returns no [`TimerId`]. To cancel or retime its timer, give it a key or an owner.
///
/// ```
/// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus_bevy::events::*};
/// struct Explode;
/// message!(Explode = "explode");
///
/// fn plant(mut commands: Commands) {
///     let bomb = commands.spawn(Name::new("bomb")).id();
///     commands.send_after(Duration::from_secs(3), bomb, Explode);
/// }
/// # let mut app = bevy_app::App::new();
/// # app.add_plugins(EventsPlugin::new()).world_mut().run_system_cached(plant).unwrap();
/// # assert_eq!(app.events().pending_timers(), 1);
/// ```
///
/// # Panics
///
/// The command panics if the world lacks the [`EventsPlugin`](super::EventsPlugin).
pub trait SendCommands: Sealed {
    /// Sends a message.
    fn send<K>(&mut self, to: impl To<Bevy, K>, message: impl Into<AnyMessage>);

    /// Sends a message to no entity: to the systems and whole-world handlers of its type.
    fn publish<T: Message>(&mut self, message: T) {
        self.send(T::TOPIC, message);
    }

    /// Sends a message after a delay.
    fn send_after<K>(
        &mut self,
        delay: Duration,
        to: impl To<Bevy, K>,
        message: impl Into<AnyMessage>,
    ) {
        self.post(Letter::new(to.address(), message.into()).after(delay));
    }

    /// Sends a message once every `period`, until it is cancelled or its receiver is gone.
    fn send_every<K>(
        &mut self,
        period: Duration,
        to: impl To<Bevy, K>,
        message: impl Into<AnyMessage> + Clone,
    ) {
        self.post(Letter::new(to.address(), message.into()).every(period));
    }

    /// Sends a letter.
    fn post(&mut self, letter: Letter<impl Into<AnyMessage> + Send + Sync + 'static>);

    /// Cancels a timer.
    fn cancel(&mut self, timer: TimerId);

    /// Cancels the timer with this address and key.
    fn cancel_key<K>(&mut self, to: impl To<Bevy, K>, key: Key);

    /// Cancels the timers that `owner` [owns](Letter::owned_by).
    fn cancel_owned<K>(&mut self, owner: impl To<Bevy, K>);

    /// Moves, pauses or slows timers: see [`tickbus::retime`]. Give an entity that may be paused or
    /// slowed a [`TimerOwner`](super::TimerOwner).
    ///
    /// ```
    /// # use {bevy_ecs::prelude::*, tickbus_bevy::events::*};
    /// use tickbus::retime::{Change, Select};
    ///
    /// #[derive(Component)]
    /// #[require(TimerOwner)]
    /// struct Frozen;
    ///
    /// fn freeze(frozen: Query<Entity, Added<Frozen>>, mut commands: Commands) {
    ///     for entity in &frozen {
    ///         commands.retime(Select::owned_by(Bevy::id(entity)), Change::PAUSE);
    ///     }
    /// }
    /// # bevy_ecs::system::assert_is_system(freeze);
    /// ```
    fn retime(&mut self, timers: impl Into<Select>, change: Change);
}

/// Queues a call of a method that `Events` and `Context` both have.
macro_rules! queue {
    ($commands:ident.$method:ident($($argument:ident),+)) => {
        $commands.queue(move |world: &mut World| {
            Slot::of(world).request(move |via| match via {
                Via::Events(events) => _ = events.$method($($argument),+),
                Via::Handler(cx) => _ = cx.$method($($argument),+),
            })
        })
    };
}

impl SendCommands for Commands<'_, '_> {
    #[inline]
    fn send<K>(&mut self, to: impl To<Bevy, K>, message: impl Into<AnyMessage>) {
        let (to, message): (_, AnyMessage) = (to.address(), message.into());
        queue!(self.send(to, message));
    }

    fn post(&mut self, letter: Letter<impl Into<AnyMessage> + Send + Sync + 'static>) {
        queue!(self.post(letter));
    }

    fn cancel(&mut self, timer: TimerId) {
        queue!(self.cancel(timer));
    }

    fn cancel_key<K>(&mut self, to: impl To<Bevy, K>, key: Key) {
        let to = to.address();
        queue!(self.cancel_key(to, key));
    }

    fn cancel_owned<K>(&mut self, owner: impl To<Bevy, K>) {
        let owner = owner.address();
        queue!(self.cancel_owned(owner));
    }

    fn retime(&mut self, timers: impl Into<Select>, change: Change) {
        let timers: Select = timers.into();
        queue!(self.retime(timers, change));
    }
}
