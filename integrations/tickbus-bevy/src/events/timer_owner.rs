//! Telling the bus of a despawn.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;

use super::slot::{Slot, Via};

/// Frees the timers that its entity [owns](tickbus::Letter::owned_by) when that is despawned: at once,
/// or at the end of the round if a handler did it. That also ends the entity's
/// [pause or speed](tickbus::retime::Select::owned_by).
///
/// Bevy reports a despawn only to an entity's components, hence this one. Without it those timers
/// still never fire, but are kept until they are due, which a paused one never is.
/// `#[require(TimerOwner)]` on a component of your own adds it to every entity that has that.
///
/// ```
/// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus::Letter, tickbus_bevy::events::*};
/// # struct Fireball;
/// # message!(Fireball = "fireball");
/// # let mut app = bevy_app::App::new();
/// # let world = app.add_plugins(EventsPlugin::new()).world_mut();
/// let (caster, orc) = (world.spawn(TimerOwner).id(), world.spawn_empty().id());
/// let fireball = Letter::new(Bevy::id(orc), Fireball).after(Duration::from_secs(1));
/// world.events().post(fireball.owned_by(Bevy::id(caster)));
///
/// world.despawn(caster);
/// assert_eq!(world.events().pending_timers(), 0);
/// ```
#[derive(Component, Clone, Copy, Debug, Default)]
#[component(on_despawn = cancel_owned)]
pub struct TimerOwner;

fn cancel_owned(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut slot) = world.get_resource_mut::<Slot>() {
        slot.request(move |via| match via {
            Via::Events(events) => _ = events.cancel_owned(entity),
            Via::Handler(cx) => cx.cancel_owned(entity),
        });
    }
}
