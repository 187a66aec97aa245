//! Lending each thread the components of its own entities.

use std::ops::Range;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bevy_ecs::query::SingleEntityQueryData;
use bevy_ecs::world::WorldId;
use bevy_ecs::world::unsafe_world_cell::UnsafeWorldCell;
use tickbus::events::{Fetch, Split};

use super::Bevy;

/// The sole access to the components of the entities whose index is in a range.
///
/// Parts come only from `whole`, which borrows the world mutably for `'w`, and from `split`, which
/// consumes one. So the ranges of a world's living parts never overlap.
pub struct Part<'w> {
    world: UnsafeWorldCell<'w>,
    indices: Range<u32>,
    last_run: Tick,
    this_run: Tick,
}

impl Split for Bevy {
    type Part<'w> = Part<'w>;

    #[inline]
    fn whole(world: &mut World) -> Part<'_> {
        let (last_run, this_run) = (world.last_change_tick(), world.change_tick());
        // No entity has the index `u32::MAX`.
        Part { world: world.as_unsafe_world_cell(), indices: 0..u32::MAX, last_run, this_run }
    }

    fn split(part: Self::Part<'_>, at: u32) -> (Self::Part<'_>, Self::Part<'_>) {
        let Range { start, end } = part.indices;
        let at = at.clamp(start, end);
        (Part { indices: start..at, ..part }, Part { indices: at..end, ..part })
    }
}

/// A handler's query, and the world that it was made for.
pub struct Cache<Q: SingleEntityQueryData>(Option<(WorldId, QueryState<Q>)>);

impl<Q: SingleEntityQueryData> Default for Cache<Q> {
    fn default() -> Self {
        Cache(None)
    }
}

impl<Q: SingleEntityQueryData + 'static> Fetch<Q> for Bevy {
    type Item<'a> = Q::Item<'a, 'a>;
    type Cache = Cache<Q>;

    #[inline]
    fn prepare(cache: &mut Cache<Q>, world: &mut World) {
        match &mut cache.0 {
            Some((id, state)) if *id == world.id() => state.update_archetypes(world),
            _ => cache.0 = Some((world.id(), world.query())),
        }
    }

    #[inline]
    #[allow(unsafe_code)]
    fn fetch<'a>(
        cache: &'a Cache<Q>,
        part: &'a mut Part<'_>,
        entity: Entity,
    ) -> Option<Q::Item<'a, 'a>> {
        let (id, state) = cache.0.as_ref()?;
        if *id != part.world.id() || !part.indices.contains(&entity.index_u32()) {
            return None;
        }
        // SAFETY: The state must be of this world, which was just checked, and nothing else may use
        // what the query reaches. It is asked for one entity, and `SingleEntityQueryData` promises to
        // touch no other. That entity is in this part and so in no other, and the item keeps the part
        // mutably borrowed, so no second item can come from it. `QueryState::new` has refused a `Q`
        // that conflicts with itself.
        let query = unsafe {
            state.query_unchecked_manual_with_ticks(part.world, part.last_run, part.this_run)
        };
        query.get_inner(entity).ok()
    }
}
