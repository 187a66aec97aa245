//! Bevy's entities as addresses.

use bevy_ecs::entity::{EntityGeneration, EntityIndex};
use bevy_ecs::prelude::*;
use tickbus::events::{Context, Engine, EntityId};

use super::slot;

/// The [`Engine`] for Bevy's `World`. An `Entity` is an address as it is, except on a
/// [`Letter`](tickbus::Letter) or a producer, which take `Bevy::id(entity)`.
///
/// [`each`](super::Events::each) takes any query data that stays on one entity: `&mut Health`,
/// `Option<&Armour>`, `Has<Poisoned>`, tuples, and so on. As in a query, writes mark a change, and a
/// disabled entity does not match unless the data names `Disabled`. In the plugin's drain,
/// `is_changed` means since the previous drain.
///
/// ```
/// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus_bevy::events::*};
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Armour(u32);
/// struct Hit(u32);
/// message!(Hit = "hit");
///
/// // Without the plugin, events work on a bare world and use tickbus's own threads.
/// let (mut events, mut world) = (Events::<Bevy>::new(), World::new());
/// events.each::<(&mut Health, Option<&Armour>)>().on(|hit: &Hit, (mut health, armour), _| {
///     health.0 -= hit.0 - armour.map_or(0, |armour| armour.0);
/// });
///
/// let orc = world.spawn((Health(10), Armour(3))).id();
/// events.send(orc, Hit(5));
/// events.drain(Duration::ZERO, &mut world);
/// assert_eq!(world.get::<Health>(orc).unwrap().0, 8);
/// ```
#[derive(Debug)]
pub enum Bevy {}

impl Engine for Bevy {
    type World = World;
    type Entity = Entity;

    // Not `to_bits`, which inverts the index: the trace shows the numbers that Bevy prints.
    #[inline]
    fn id(entity: Entity) -> EntityId {
        EntityId::new(entity.index_u32(), entity.generation().to_bits())
    }

    #[inline]
    fn entity(id: EntityId) -> Option<Entity> {
        let index = EntityIndex::from_raw_u32(id.index())?;
        Some(Entity::from_index_and_generation(index, EntityGeneration::from_bits(id.generation())))
    }

    #[inline]
    fn contains(world: &World, entity: Entity) -> bool {
        world.entities().contains_spawned(entity)
    }

    #[inline]
    fn after_handler(world: &mut World, cx: &mut Context<'_, Self>) {
        world.flush();
        slot::pass_backlog_to(cx, world);
    }
}

/// The entity's parent by `ChildOf`, for [`bubble`](super::Events::bubble).
///
/// ```
/// # use {bevy_ecs::prelude::*, std::time::Duration, tickbus_bevy::events::*};
/// #[derive(Component)]
/// struct Menu { clicked: Option<Entity> }
/// struct Click;
/// message!(Click = "ui/click");
///
/// # let (mut events, mut world) = (Events::<Bevy>::new(), World::new());
/// events.bubble::<Click>(child_of);
/// events.each::<&mut Menu>().on(|_: &Click, mut menu, cx| menu.clicked = cx.target());
///
/// let menu = world.spawn(Menu { clicked: None }).id();
/// let button = world.spawn(ChildOf(menu)).id();
/// events.send(button, Click);
/// events.drain(Duration::ZERO, &mut world);
/// assert_eq!(world.get::<Menu>(menu).unwrap().clicked, Some(button));
/// ```
pub fn child_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<ChildOf>(entity).map(ChildOf::parent)
}
