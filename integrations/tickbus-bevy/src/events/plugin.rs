//! Puts events into an `App`.

use std::fmt;
use std::sync::Arc;

use bevy_app::{App, Plugin, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Time, TimeSystems};
use tickbus::events::{AnyMessage, NoListener};
use tickbus::{Builder, Bus, Pool};

use super::WorldEvents;
use super::jobs::ComputeJobs;
use super::slot::Slot;
use crate::DrainSystems;

type EventsBuilder = Builder<AnyMessage, NoListener>;

/// Gives the world its [events](WorldEvents), and drains them in [`DrainSystems`] by the schedule's
/// `Time`. Add it before the plugins that add handlers. It needs Bevy's `TimePlugin`.
///
/// Parallel rounds run on the `ComputeTaskPool`, if Bevy has its feature `multi_threaded`. The drain
/// does not wait for a thread that is busy with something else. One that has helped spins for 60 µs in
/// case there is more.
///
/// ```
/// use bevy_app::{App, FixedPreUpdate};
/// use tickbus_bevy::events::EventsPlugin;
///
/// App::new().add_plugins(
///     EventsPlugin::new().in_schedule(FixedPreUpdate).configure(|builder| builder.budget(10_000)),
/// );
/// ```
pub struct EventsPlugin {
    schedule: InternedScheduleLabel,
    configure: Box<dyn Fn(EventsBuilder) -> EventsBuilder + Send + Sync>,
}

impl EventsPlugin {
    /// Makes a plugin that drains in `PreUpdate`.
    pub fn new() -> Self {
        EventsPlugin { schedule: PreUpdate.intern(), configure: Box::new(|builder| builder) }
    }

    /// Drains in another schedule. In a fixed one, bus time moves by fixed steps, and no mail is
    /// delivered while virtual time is paused.
    #[must_use]
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// Sets the bus's limits and its [`Dispatch`](tickbus::Dispatch).
    #[must_use]
    pub fn configure(
        mut self,
        configure: impl Fn(EventsBuilder) -> EventsBuilder + Send + Sync + 'static,
    ) -> Self {
        self.configure = Box::new(configure);
        self
    }
}

impl Plugin for EventsPlugin {
    fn build(&self, app: &mut App) {
        let pool = Pool::Jobs(Arc::new(ComputeJobs::default()));
        let bus = (self.configure)(Bus::builder().pool(pool)).build();
        app.insert_resource(Slot::new(bus.into()))
            .add_systems(self.schedule, drain.in_set(DrainSystems).after(TimeSystems));
    }
}

fn drain(world: &mut World) {
    // Virtual time in the main schedules, and the fixed step in the fixed ones.
    let dt = world.get_resource::<Time>().expect("EventsPlugin needs Bevy's TimePlugin").delta();
    world.with_events(|events, world| events.drain(dt, world));
}

impl Default for EventsPlugin {
    fn default() -> Self {
        EventsPlugin::new()
    }
}

impl fmt::Debug for EventsPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventsPlugin").field("schedule", &self.schedule).finish_non_exhaustive()
    }
}
