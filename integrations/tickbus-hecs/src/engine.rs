//! hecs, as the bus sees it.

use hecs::{Entity, Query, World};
use tickbus::events::{Engine, EntityId, Fetch, Split};

use crate::part::Part;

/// The [`Engine`] whose world is a [`World`] and whose addresses are its [`Entity`]s.
///
/// [`each`](tickbus::events::Events::each) takes any [`Query`]. A query that borrows one component
/// twice, once mutably, panics when it is first used, as it does anywhere in hecs.
///
/// Where a call takes an [`EntityId`], as a letter and a producer do, [`Hecs::id`] gives it:
///
/// ```
/// # use {std::time::Duration, tickbus::events::*, tickbus_hecs::{Events, Hecs}};
/// struct Heal(u32);
/// message!(Heal = "heal");
///
/// let (mut world, mut events) = (hecs::World::new(), Events::new());
/// events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
/// let orc = world.spawn((10_u32,));
///
/// let mut producer = events.producer();
/// std::thread::spawn(move || producer.send(Hecs::id(orc), Heal(5).into()).unwrap()).join().unwrap();
/// events.drain(Duration::ZERO, &mut world);
/// assert_eq!(*world.get::<&u32>(orc).unwrap(), 15);
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Hecs {}

impl Engine for Hecs {
    type World = World;
    type Entity = Entity;

    #[inline]
    fn id(entity: Entity) -> EntityId {
        // hecs too keeps the generation above the index.
        EntityId::from_bits(entity.to_bits().get())
    }

    #[inline]
    fn entity(id: EntityId) -> Option<Entity> {
        Entity::from_bits(id.to_bits())
    }

    #[inline]
    fn contains(world: &World, entity: Entity) -> bool {
        world.contains(entity)
    }
}

impl Split for Hecs {
    type Part<'w> = Part<'w>;

    #[inline]
    fn whole(world: &mut World) -> Part<'_> {
        Part::whole(world)
    }

    fn split(part: Self::Part<'_>, at: u32) -> (Self::Part<'_>, Self::Part<'_>) {
        part.split(at)
    }
}

impl<Q: Query + 'static> Fetch<Q> for Hecs
where
    for<'a> Q::Item<'a>: Send,
{
    type Item<'a> = Q::Item<'a>;
    /// Whether hecs has accepted the query.
    type Cache = bool;

    #[inline]
    fn prepare(accepted: &mut bool, world: &mut World) {
        if !*accepted {
            // A query such as `(&mut A, &A)` panics here, where the bus expects that it may.
            _ = world.query_one_mut::<Q>(Entity::DANGLING);
            *accepted = true;
        }
    }

    fn before_split(_: &bool, whole: &mut Part<'_>) {
        whole.add_view::<Q>();
    }

    #[inline(always)]
    fn fetch<'a>(_: &'a bool, part: &'a mut Part<'_>, entity: Entity) -> Option<Q::Item<'a>> {
        part.get::<Q>(entity)
    }
}
