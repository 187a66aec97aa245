//! Which inbox belongs to which entity.
//!
//! A resource apart from the bus, so that systems can share it while another has the bus.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError};

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use tickbus::{Inbox, ListenerId, SharedProducer};

use crate::owner::Change;
use crate::promises::{Promises, Unapplied};

/// The upper half of the fixed ids is the plugin's.
const PROMISED: u32 = 1 << 31;

#[derive(Resource)]
pub(crate) struct Directory<M: Send + Sync + 'static> {
    pub(crate) producer: SharedProducer<M>,
    inboxes: EntityHashMap<Inbox>,
    entities: HashMap<ListenerId, Entity>,
    promises: Mutex<Promises>,
    fixed_ids_made: AtomicU32,
    changes: Sender<Change<M>>,
}

impl<M: Send + Sync + 'static> Directory<M> {
    pub(crate) fn new(producer: SharedProducer<M>, changes: Sender<Change<M>>) -> Self {
        Directory {
            producer,
            inboxes: EntityHashMap::default(),
            entities: HashMap::new(),
            promises: Mutex::default(),
            fixed_ids_made: AtomicU32::new(0),
            changes,
        }
    }

    pub(crate) fn get(&self, entity: Entity) -> Option<Inbox> {
        self.inboxes.get(&entity).copied()
    }

    pub(crate) fn entity(&self, id: ListenerId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    pub(crate) fn get_or_promise(&self, entity: Entity, system: &Unapplied) -> Inbox {
        self.get(entity).unwrap_or_else(|| {
            let mut promises = self.promises.lock().unwrap_or_else(PoisonError::into_inner);
            promises.get_or_make(entity, system, || self.unused_inbox())
        })
    }

    /// Leaves a change for the bus's owner, which makes it before the bus is next used.
    pub(crate) fn request(&self, change: Change<M>) {
        // This fails only if the bus is gone.
        let _ = self.changes.send(change);
    }

    pub(crate) fn insert(&mut self, entity: Entity, inbox: Inbox) {
        self.inboxes.insert(entity, inbox);
        self.entities.insert(inbox.id(), entity);
    }

    pub(crate) fn remove(&mut self, entity: Entity) -> Option<Inbox> {
        let inbox = self.inboxes.remove(&entity)?;
        self.entities.remove(&inbox.id());
        Some(inbox)
    }

    pub(crate) fn promises(&mut self) -> &mut Promises {
        self.promises.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// The count comes round after two billion, when some of its early ids may still be in use.
    pub(crate) fn unused_inbox(&self) -> Inbox {
        loop {
            let made = self.fixed_ids_made.fetch_add(1, Relaxed).wrapping_add(1);
            let inbox = Inbox::fixed(PROMISED | made);
            if !self.entities.contains_key(&inbox.id()) {
                return inbox;
            }
        }
    }
}
