//! Despawning an entity together with its timers.

use hecs::{Entity, NoSuchEntity, World};

use crate::{Context, Events};

/// Adds `despawn` to [`Events`] and to a handler's [`Context`].
///
/// [`World::despawn`] is as correct: a timer never fires once its owner is gone. But then the bus
/// keeps each timer until it is due, which a paused one never is, and keeps the entity's
/// [pause or speed](tickbus::retime::Select::owned_by) for good.
///
/// ```
/// # use {std::time::Duration, tickbus::Letter, tickbus::events::*};
/// use tickbus_hecs::{Despawn, Events, Hecs};
///
/// struct Fireball;
/// message!(Fireball = "fireball");
///
/// let (mut world, mut events) = (hecs::World::new(), Events::new());
/// let (caster, orc) = (world.spawn(()), world.spawn(()));
/// let fireball = Letter::new(Hecs::id(orc), Fireball).after(Duration::from_secs(1));
/// events.post(fireball.owned_by(Hecs::id(caster)));
///
/// events.despawn(&mut world, caster).unwrap();
/// assert_eq!(events.pending_timers(), 0);
/// ```
pub trait Despawn {
    /// Despawns an entity and frees the timers that it [owns](tickbus::Letter::owned_by), at a cost
    /// in proportion to their number. It also ends the entity's pause or speed. In a handler, both
    /// happen when the round ends.
    ///
    /// # Errors
    ///
    /// If the entity was gone already. Any timers that it left are still freed.
    fn despawn(&mut self, world: &mut World, entity: Entity) -> Result<(), NoSuchEntity>;
}

impl Despawn for Events {
    fn despawn(&mut self, world: &mut World, entity: Entity) -> Result<(), NoSuchEntity> {
        self.cancel_owned(entity);
        world.despawn(entity)
    }
}

impl Despawn for Context<'_> {
    fn despawn(&mut self, world: &mut World, entity: Entity) -> Result<(), NoSuchEntity> {
        self.cancel_owned(entity);
        world.despawn(entity)
    }
}
