//! Puts a bus into an `App`.

use std::fmt;
use std::sync::mpsc;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::query::Allow;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::TimeSystems;
use tickbus::{AnyListener, Builder, Dispatch, DynBus};

use crate::directory::Directory;
use crate::{BusOwner, Mailbox, mailbox, owner};

type DynBuilder<M> = Builder<M, Box<dyn AnyListener<M>>>;

/// The systems that drain buses, run handlers and fill mailboxes, to order your own against.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DrainSystems;

/// Adds a bus for messages of type `M`. It needs Bevy's `TimePlugin`.
///
/// ```
/// use bevy_app::{App, FixedPreUpdate};
/// use tickbus_bevy::TickbusPlugin;
///
/// App::new().add_plugins(
///     TickbusPlugin::<u32>::new()
///         .in_schedule(FixedPreUpdate)
///         .configure(|builder| builder.max_timers(10_000)),
/// );
/// ```
pub struct TickbusPlugin<M: Send + Sync + 'static> {
    schedule: InternedScheduleLabel,
    configure: Box<dyn Fn(DynBuilder<M>) -> DynBuilder<M> + Send + Sync>,
}

impl<M: Send + Sync + 'static> TickbusPlugin<M> {
    /// Makes a plugin that drains in `PreUpdate`.
    pub fn new() -> Self {
        TickbusPlugin { schedule: PreUpdate.intern(), configure: Box::new(|builder| builder) }
    }

    /// Drains in another schedule. In a fixed one, bus time moves by fixed steps, and no mail is
    /// delivered while virtual time is paused.
    #[must_use]
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// Sets the bus's limits. The builder starts at [`Dispatch::Serial`], so that no thread pool is
    /// started beside Bevy's.
    #[must_use]
    pub fn configure(
        mut self,
        configure: impl Fn(DynBuilder<M>) -> DynBuilder<M> + Send + Sync + 'static,
    ) -> Self {
        self.configure = Box::new(configure);
        self
    }
}

impl<M: Send + Sync + 'static> Plugin for TickbusPlugin<M> {
    fn build(&self, app: &mut App) {
        let bus = (self.configure)(DynBus::builder().dispatch(Dispatch::Serial)).build();
        let (requests, changes) = mpsc::channel();
        app.insert_resource(Directory::new(bus.shared_producer(), requests))
            .insert_resource(BusOwner::new(bus, changes))
            .add_systems(self.schedule, owner::drain::<M>.in_set(DrainSystems).after(TimeSystems));

        let world = app.world_mut();
        let mut early = world.query_filtered::<Entity, (With<Mailbox<M>>, Allow<Disabled>)>();
        for entity in early.iter(world).collect::<Vec<_>>() {
            mailbox::open::<M>(world.into(), entity);
        }
    }
}

impl<M: Send + Sync + 'static> Default for TickbusPlugin<M> {
    fn default() -> Self {
        TickbusPlugin::new()
    }
}

impl<M: Send + Sync + 'static> fmt::Debug for TickbusPlugin<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TickbusPlugin").field("schedule", &self.schedule).finish_non_exhaustive()
    }
}
