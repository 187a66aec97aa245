//! Which inbox belongs to which entity.
//!
//! A resource apart from the bus, so that systems can share it while another has the bus.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use tickbus::{Inbox, ListenerId, SharedProducer};

/// The upper half of the fixed ids is the plugin's.
const PROMISED: u32 = 1 << 31;

#[derive(Resource)]
pub(crate) struct Directory<M: Send + Sync + 'static> {
    pub(crate) producer: SharedProducer<M>,
    inboxes: EntityHashMap<Inbox>,
    entities: HashMap<ListenerId, Entity>,
    promises: Mutex<Promises>,
}

/// Inboxes named ahead of time for entities that have none, as when a system spawns an entity
/// through `Commands` and sends to it at once.
#[derive(Default)]
struct Promises {
    inboxes: EntityHashMap<Inbox>,
    made: u32,
}

impl<M: Send + Sync + 'static> Directory<M> {
    pub(crate) fn new(producer: SharedProducer<M>) -> Self {
        Directory {
            producer,
            inboxes: EntityHashMap::default(),
            entities: HashMap::new(),
            promises: Mutex::default(),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.inboxes.len()
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<Inbox> {
        self.inboxes.get(&entity).copied()
    }

    pub(crate) fn entity(&self, id: ListenerId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    pub(crate) fn get_or_promise(&self, entity: Entity) -> Inbox {
        self.get(entity).unwrap_or_else(|| {
            let mut promises = self.promises.lock().unwrap_or_else(PoisonError::into_inner);
            let Promises { inboxes, made } = &mut *promises;
            *inboxes.entry(entity).or_insert_with(|| self.unused_inbox(made))
        })
    }

    pub(crate) fn promised(&self, entity: Entity) -> Option<Inbox> {
        self.promises.lock().unwrap_or_else(PoisonError::into_inner).inboxes.get(&entity).copied()
    }

    pub(crate) fn insert(&mut self, entity: Entity, inbox: Inbox) {
        self.promises().remove(&entity);
        self.inboxes.insert(entity, inbox);
        self.entities.insert(inbox.id(), entity);
    }

    pub(crate) fn remove(&mut self, entity: Entity) -> Option<Inbox> {
        let inbox = self.inboxes.remove(&entity)?;
        self.entities.remove(&inbox.id());
        Some(inbox)
    }

    /// Forgets the promises that no mailbox has claimed, and returns their inboxes.
    pub(crate) fn break_promises(&mut self) -> impl Iterator<Item = Inbox> {
        self.promises().drain().map(|(_, inbox)| inbox)
    }

    fn promises(&mut self) -> &mut EntityHashMap<Inbox> {
        &mut self.promises.get_mut().unwrap_or_else(PoisonError::into_inner).inboxes
    }

    /// The count comes round after two billion, when some of its early ids may still be in use.
    fn unused_inbox(&self, made: &mut u32) -> Inbox {
        loop {
            *made = made.wrapping_add(1);
            let inbox = Inbox::fixed(PROMISED | *made);
            if !self.entities.contains_key(&inbox.id()) {
                return inbox;
            }
        }
    }
}
