//! Lends the components of different entities to different threads. All the unsafe code is here.
//!
//! hecs checks borrows by column, so two threads cannot each take a `&mut Health` through it, even
//! of different entities. A [`Part`] checks them by entity instead. It keeps these invariants
//! whatever its callers do:
//!
//! 1. All the parts of a world come from one `&'w mut World`, so nothing else uses it during `'w`.
//! 2. After `whole` has flushed the world, no part spawns, despawns, reserves or moves an entity.
//! 3. No entity's index is in two parts.

use std::any::TypeId;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::{fmt, mem};

use hecs::{Entity, Query, View, World};

/// A view costs a lock and two allocations, and then makes each lookup cheaper. So it is made only
/// after this many lookups without one, and one more for each archetype that it has to visit.
const LOOKUPS_BEFORE_A_VIEW: usize = 32;

/// The sole access to some of a world's entities.
pub struct Part<'w> {
    access: Access<'w>,
    indices: Range<u64>,
    views: Vec<AnyView<'w>>,
    /// The last of `views` that was used. Finding it there would double the time of a lookup.
    latest: Option<ViewPointer>,
}

enum Access<'w> {
    Whole { world: &'w mut World, lookups: usize },
    Shard(&'w World),
}

#[derive(Clone)]
struct AnyView<'w> {
    pointer: ViewPointer,
    _owner: Arc<dyn Send + Sync + 'w>,
}

#[derive(Clone, Copy)]
struct ViewPointer {
    query: TypeId,
    /// A `View<'w, Q>`, for the `Q` that `query` names.
    view: NonNull<()>,
    /// Whether the query matches an entity that has no components, as `Entity` and `Option<&T>` do.
    matches_empty: bool,
}

// SAFETY: It stands for a shared reference to the contents of an `Arc<dyn Send + Sync>`.
unsafe impl Send for ViewPointer {}

impl<'w> Part<'w> {
    #[inline]
    pub(crate) fn whole(world: &'w mut World) -> Self {
        // Until this, an entity that is only reserved has no row, though `contains` is true of it.
        world.flush();
        Self {
            access: Access::Whole { world, lookups: 0 },
            indices: 0..1 << u32::BITS,
            views: Vec::new(),
            latest: None,
        }
    }

    /// The entities whose index is below `at`, and the others.
    pub(crate) fn split(self, at: u32) -> (Self, Self) {
        let world = match self.access {
            Access::Whole { world, .. } => world,
            Access::Shard(world) => world,
        };
        let Range { start, end } = self.indices;
        let at = u64::from(at).clamp(start, end);
        let shard =
            |indices, views| Self { access: Access::Shard(world), indices, views, latest: None };
        (shard(start..at, self.views.clone()), shard(at..end, self.views))
    }

    /// Lets the shards of this part lend `Q`. A shard cannot do this for itself.
    #[inline(never)]
    pub(crate) fn add_view<Q: Query + 'static>(&mut self)
    where
        for<'a> Q::Item<'a>: Send,
    {
        let query = TypeId::of::<Q>();
        if let Access::Whole { world, .. } = &mut self.access
            && self.views.iter().all(|view| view.pointer.query != query)
        {
            let matches_empty = world.archetypes().next().is_none_or(|none| none.satisfies::<Q>());
            // SAFETY: This only lengthens the borrow. A view points at the world's heap: its table of
            // entities, its archetypes and their columns. By 1 and 2, those stay in place during
            // `'w`. The calls that still take `&mut World`, `view_mut` and `query_one_mut`, only
            // read the first two. A view holds no reference to a component, and `get` is its only use.
            let view = unsafe { mem::transmute::<View<'_, Q>, View<'w, Q>>(world.view_mut()) };
            let owner = Arc::new(view);
            let pointer = ViewPointer { query, view: NonNull::from(&*owner).cast(), matches_empty };
            self.views.push(AnyView { pointer, _owner: owner });
        }
    }

    /// `None` if the entity is gone, is in another part, or does not match.
    #[inline(always)]
    pub(crate) fn get<Q: Query + 'static>(&mut self, entity: Entity) -> Option<Q::Item<'_>>
    where
        for<'a> Q::Item<'a>: Send,
    {
        if !self.indices.contains(&entity.id().into()) {
            return None;
        }
        let view = match self.latest {
            Some(view) if view.query == TypeId::of::<Q>() => view,
            _ => match self.find_view(TypeId::of::<Q>()) {
                Some(view) => view,
                None => return self.get_without_view::<Q>(entity),
            },
        };
        // A view checks only the generation. A free slot has that of its next entity, whose id can
        // be known after a rollback, and hecs files it among the entities with no components, at a
        // row that does not exist.
        if view.matches_empty && !self.world().contains(entity) {
            return None;
        }
        // SAFETY: `add_view` stored a `View<'w, Q>` beside this `TypeId`, and `views` keeps it alive.
        let view = unsafe { view.view.cast::<View<'w, Q>>().as_ref() };
        // SAFETY: No other borrow of this entity's components may be alive. By 1 and 3, only this part
        // lends them, and each item keeps it mutably borrowed. A query reaches no other entity's
        // components, and `view_mut` has checked that it does not conflict with itself.
        unsafe { view.get_unchecked(entity) }
    }

    #[inline]
    fn find_view(&mut self, query: TypeId) -> Option<ViewPointer> {
        self.latest = self.views.iter().map(|view| view.pointer).find(|view| view.query == query);
        self.latest
    }

    /// Out of line, so that `get` is small enough to be part of the bus's loop.
    #[inline(never)]
    fn get_without_view<Q: Query + 'static>(&mut self, entity: Entity) -> Option<Q::Item<'_>>
    where
        for<'a> Q::Item<'a>: Send,
    {
        if let Access::Whole { world, lookups } = &mut self.access {
            *lookups += 1;
            if *lookups > LOOKUPS_BEFORE_A_VIEW + world.archetypes().len() {
                *lookups = 0;
                self.add_view::<Q>();
            }
        }
        match &mut self.access {
            Access::Whole { world, .. } => world.query_one_mut::<Q>(entity).ok(),
            Access::Shard(_) => {
                panic!("tickbus-hecs: `before_split` was not called for this query")
            }
        }
    }

    fn world(&self) -> &World {
        match &self.access {
            Access::Whole { world, .. } => world,
            Access::Shard(world) => world,
        }
    }
}

impl fmt::Debug for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part").finish_non_exhaustive()
    }
}
