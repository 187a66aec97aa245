//! Inboxes named ahead of time for entities that have no mailbox, as when a system spawns an entity
//! through `Commands` and sends to it at once.
//!
//! The mailbox claims its promised inbox when it is inserted. A drain can come first, if Bevy runs it
//! between the system and its commands. It then opens the inbox, and holds the mail for one drain.

use std::sync::{Arc, OnceLock, Weak};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::system::{SystemBuffer, SystemMeta};
use bevy_ecs::world::DeferredWorld;
use tickbus::Inbox;

/// Hands out tokens that stay alive until a system's commands are applied.
#[derive(Default)]
pub(crate) struct Unapplied(OnceLock<Arc<()>>);

impl SystemBuffer for Unapplied {
    fn queue(&mut self, _: &SystemMeta, _: DeferredWorld) {
        self.0.take();
    }
}

pub(crate) struct Promise {
    pub(crate) inbox: Inbox,
    /// A drain has opened the inbox.
    pub(crate) is_open: bool,
    /// From the last system to use the promise.
    token: Weak<()>,
}

impl Promise {
    fn has_unapplied_commands(&self) -> bool {
        self.token.strong_count() > 0
    }
}

#[derive(Default)]
pub(crate) struct Promises(EntityHashMap<Promise>);

impl Promises {
    pub(crate) fn get_or_make(
        &mut self,
        entity: Entity,
        system: &Unapplied,
        new_inbox: impl FnOnce() -> Inbox,
    ) -> Inbox {
        // An open inbox that the commands left unclaimed is about to be closed.
        let usable = |promise: &Promise| !promise.is_open || promise.has_unapplied_commands();
        let (inbox, is_open) = match self.0.remove(&entity).filter(usable) {
            Some(promise) => (promise.inbox, promise.is_open),
            None => (new_inbox(), false),
        };
        let token = Arc::downgrade(system.0.get_or_init(Arc::default));
        self.0.insert(entity, Promise { inbox, is_open, token });
        inbox
    }

    pub(crate) fn claim(&mut self, entity: Entity) -> Option<Promise> {
        self.0.remove(&entity)
    }

    /// Before a drain, passes `hold` each inbox whose mailbox may still come, to be opened. Forgets
    /// the other promises, and returns their inboxes.
    pub(crate) fn settle(&mut self, mut hold: impl FnMut(Inbox)) -> Vec<Inbox> {
        let mut broken = Vec::new();
        self.0.retain(|_, promise| {
            promise.is_open = !promise.is_open && promise.has_unapplied_commands();
            if promise.is_open {
                hold(promise.inbox);
            } else {
                broken.push(promise.inbox);
            }
            promise.is_open
        });
        broken
    }
}
