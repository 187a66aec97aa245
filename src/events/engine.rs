//! What the bus needs to know of a world.

use super::Context;
use crate::{Address, EntityId, Inbox, ListenerId, Topic};

/// A kind of world, and its entities. With this alone, handlers can take the whole world.
///
/// The adapters implement it for hecs and Bevy. For a world of your own, implement it on that type.
/// The world need not be `Send` or `Sync`.
///
/// ```
/// use std::collections::BTreeMap;
/// use tickbus::events::{Engine, EntityId};
///
/// struct Town { people: BTreeMap<u64, String> }
///
/// impl Engine for Town {
///     type World = Self;
///     type Entity = u64;
///
///     fn id(person: u64) -> EntityId { EntityId::from_bits(person) }
///     fn entity(id: EntityId) -> Option<u64> { Some(id.to_bits()) }
///     fn contains(town: &Self, person: u64) -> bool { town.people.contains_key(&person) }
/// }
/// ```
pub trait Engine: Sized + 'static {
    /// What a drain is lent.
    type World;

    /// The engine's own name for an entity.
    type Entity: Copy;

    /// The entity's address. It must include the generation, if the engine reuses slots.
    fn id(entity: Self::Entity) -> EntityId;

    /// The inverse of [`id`](Self::id). `None` if no entity could have this id.
    fn entity(id: EntityId) -> Option<Self::Entity>;

    /// Whether the entity is there now.
    fn contains(world: &Self::World, entity: Self::Entity) -> bool;

    /// The entity that `map` turns this one into, for [`MapEntities`](super::MapEntities). If no
    /// entity could have the new id, it is left as it is.
    fn remap(entity: Self::Entity, map: &mut dyn FnMut(EntityId) -> EntityId) -> Self::Entity {
        Self::entity(map(Self::id(entity))).unwrap_or(entity)
    }

    /// Called when a handler or an interceptor that could change the whole world has returned. An
    /// engine applies here what the call left queued, and may send in its name.
    #[inline]
    fn after_handler(_world: &mut Self::World, _cx: &mut Context<'_, Self>) {}
}

/// A world that keeps each entity's state in one slice, at the [index](EntityId::index) of its id.
/// [`each::<&mut Row>`](super::Events::each) then gives a handler its receiver's row.
///
/// ```
/// use tickbus::events::{Engine, EntityId, Table};
///
/// struct Unit { generation: u32, health: i32 }
/// struct Army { units: Vec<Unit>, gold: u32 }
///
/// impl Engine for Army {
///     type World = Self;
///     type Entity = EntityId;
///
///     fn id(id: EntityId) -> EntityId { id }
///     fn entity(id: EntityId) -> Option<EntityId> { Some(id) }
///     fn contains(army: &Self, id: EntityId) -> bool {
///         army.units.get(id.index() as usize).is_some_and(|unit| Self::holds(unit, id))
///     }
/// }
///
/// impl Table for Army {
///     type Row = Unit;
///
///     fn rows(army: &mut Self) -> &mut [Unit] { &mut army.units }
///     fn holds(unit: &Unit, id: EntityId) -> bool { unit.generation == id.generation() }
/// }
/// ```
pub trait Table: Engine {
    /// One entity's state.
    type Row: Send + 'static;

    /// All the rows, in use or not.
    fn rows(world: &mut Self::World) -> &mut [Self::Row];

    /// Whether the row at the entity's index is that entity's, and not vacant or a later one's.
    fn holds(row: &Self::Row, entity: Self::Entity) -> bool;
}

/// A world whose entities can be divided among threads, as a slice can. For adapters: a [`Table`]
/// has this already.
pub trait Split: Engine {
    /// The sole access to the entities whose [index](EntityId::index) is in some range.
    type Part<'w>: Send;

    /// The part that has every entity.
    fn whole(world: &mut Self::World) -> Self::Part<'_>;

    /// The entities of `part` whose index is below `at`, and the others.
    fn split(part: Self::Part<'_>, at: u32) -> (Self::Part<'_>, Self::Part<'_>);
}

/// A world that can lend the state `Q` of one entity, such as `&mut Health`. For adapters: a
/// [`Table`] lends `&mut Row` already.
#[diagnostic::on_unimplemented(
    message = "the engine `{Self}` cannot lend `{Q}` to a handler",
    note = "name what the handler borrows from its receiver, as in `each::<&mut Health>()`"
)]
pub trait Fetch<Q>: Split {
    /// `Q`, borrowed for `'a`.
    type Item<'a>;

    /// What a handler keeps to make [`fetch`](Self::fetch) fast.
    type Cache: Default + Send + Sync + 'static;

    /// Brings the cache up to date. It is called before each [`whole`](Split::whole) whose parts the
    /// cache is used with, and the world does not change between the two but for other caches' calls.
    #[inline]
    fn prepare(_cache: &mut Self::Cache, _world: &mut Self::World) {}

    /// Called on the [`whole`](Split::whole) world before it is [split](Split::split), if its parts
    /// are to lend `Q`: for what takes the sole access to set up. It must not panic.
    #[inline]
    fn before_split(_cache: &Self::Cache, _whole: &mut Self::Part<'_>) {}

    /// `None` if the entity is gone, is not in `part`, or lacks the state.
    fn fetch<'a>(
        cache: &'a Self::Cache,
        part: &'a mut Self::Part<'_>,
        entity: Self::Entity,
    ) -> Option<Self::Item<'a>>;
}

impl<E: Table> Split for E {
    /// The index of the first row, and the rows.
    type Part<'w> = (u32, &'w mut [E::Row]);

    #[inline]
    fn whole(world: &mut E::World) -> Self::Part<'_> {
        (0, E::rows(world))
    }

    fn split((first, rows): Self::Part<'_>, at: u32) -> (Self::Part<'_>, Self::Part<'_>) {
        let below = rows.len().min(at.saturating_sub(first) as usize);
        let (low, high) = rows.split_at_mut(below);
        ((first, low), (first + below as u32, high))
    }
}

impl<E: Table> Fetch<&'static mut E::Row> for E {
    type Item<'a> = &'a mut E::Row;
    type Cache = ();

    #[inline]
    fn fetch<'a>(
        (): &(),
        (first, rows): &'a mut Self::Part<'_>,
        entity: E::Entity,
    ) -> Option<&'a mut E::Row> {
        let row = rows.get_mut(E::id(entity).index().checked_sub(*first)? as usize)?;
        E::holds(row, entity).then_some(row)
    }
}

/// The simplest world. An entity is an index, so mail goes to whatever is there on delivery.
impl<S: 'static> Engine for Vec<S> {
    type World = Self;
    type Entity = usize;

    #[inline]
    fn id(index: usize) -> EntityId {
        EntityId::from_bits(index as u64)
    }

    #[inline]
    fn entity(id: EntityId) -> Option<usize> {
        (id.generation() == 0).then_some(id.index() as usize)
    }

    #[inline]
    fn contains(world: &Self, index: usize) -> bool {
        index < world.len()
    }
}

impl<S: Send + 'static> Table for Vec<S> {
    type Row = S;

    #[inline]
    fn rows(world: &mut Self) -> &mut [S] {
        world
    }

    #[inline]
    fn holds(_: &S, _: usize) -> bool {
        true
    }
}

/// What a send takes as its address: one of the engine's entities, a [`Topic`], an [`Inbox`] or an
/// [`Address`]. `Kind` only keeps the implementations apart, and is always inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an address on a bus for the engine `{E}`",
    note = "send to one of the engine's entities, a `Topic`, an `Inbox` or an `Address`"
)]
pub trait To<E: Engine, Kind> {
    /// The address, as a [`Letter`](crate::Letter) or a producer takes it.
    fn address(self) -> Address;
}

impl<E: Engine> To<E, EntityId> for E::Entity {
    #[inline]
    fn address(self) -> Address {
        E::id(self).into()
    }
}

macro_rules! addresses {
    ($($address:ty),+) => {$(
        impl<E: Engine> To<E, Address> for $address {
            #[inline]
            fn address(self) -> Address {
                self.into()
            }
        }
    )+};
}

addresses!(Address, Inbox, ListenerId, Topic);
