//! Giving the messages of a file their types, and its entities their new ids.

use std::collections::BTreeMap;
use std::fmt;

use super::{RecordingFile, SavedMessage, SnapshotFile};
use crate::events::routes::Routes;
use crate::events::{AnyMessage, Engine, Events, NoListener};
use crate::retime::Speed;
use crate::save::v2::Convert;
use crate::state::BusState;
use crate::{Address, EntityId, LoadError, Recording, Snapshot};

impl<E: Engine> Events<E> {
    /// Starts to load a file, with the types that are [registered](Self::register) now. It needs the
    /// feature `serde`. The bus is not touched until you [`restore`](crate::Bus::restore).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Heal(u32);
    /// message!(Heal = "heal");
    ///
    /// let mut events = Events::<Vec<u32>>::new();
    /// events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
    /// events.send_after(Duration::from_secs(1), 0, Heal(5));
    /// let text = serde_json::to_string(&events.snapshot())?;
    ///
    /// let snapshot = events.loader().snapshot(serde_json::from_str(&text)?)?;
    /// events.restore(&snapshot);
    /// assert_eq!(events.pending_timers(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn loader(&self) -> Loader<'_, E> {
        Loader { routes: &self.routes, map: None, gone: BTreeMap::new(), on_unknown: None }
    }
}

type EntityMap<'a, T> = Box<dyn FnMut(T) -> Option<T> + 'a>;
type OnUnknown<'a> = Box<dyn FnMut(&str) + 'a>;

/// Turns a file into a snapshot or a recording. See [`Events::loader`].
#[must_use = "call `snapshot` or `recording` to load a file"]
pub struct Loader<'a, E: Engine> {
    routes: &'a Routes<E>,
    map: Option<EntityMap<'a, E::Entity>>,
    /// The ids given to the saved entities that have no new one.
    gone: BTreeMap<EntityId, EntityId>,
    on_unknown: Option<OnUnknown<'a>>,
}

impl<'a, E: Engine> Loader<'a, E> {
    /// Replaces each saved entity with what `map` gives for it, for a world that was loaded under
    /// new ids. That covers receivers, senders, owners, and the entities inside any message that is
    /// [`MapEntities`](crate::events::MapEntities).
    ///
    /// `None` says that the entity was gone. It gets a generation near `u32::MAX`, or such an index if
    /// the engine has no such generation, so that it is not taken for whoever has its old id now. If it
    /// was paused or slowed, a snapshot loses that, and its timers are cancelled.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// # #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// # struct Heal(u32);
    /// # message!(Heal = "heal");
    /// # let mut events = Events::<Vec<u32>>::new();
    /// # events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
    /// events.send(0, Heal(5));
    /// let file = serde_json::from_value(serde_json::to_value(events.snapshot())?)?;
    ///
    /// let snapshot = events.loader().map_entities(|old| Some(old + 1)).snapshot(file)?;
    /// events.restore(&snapshot);
    /// let mut world = vec![0, 0];
    /// events.drain(Duration::ZERO, &mut world);
    /// assert_eq!(world, [0, 5]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map_entities(self, map: impl FnMut(E::Entity) -> Option<E::Entity> + 'a) -> Self {
        Self { map: Some(Box::new(map)), ..self }
    }

    /// Drops the messages whose type is not registered, such as those of a mod that is no longer
    /// installed, and calls `dropped` with the name of each. Otherwise the first is an error, unless
    /// it is only a dead letter.
    ///
    /// ```
    /// # use tickbus::events::*;
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Meteor;
    /// message!(Meteor = "mod/meteor");
    ///
    /// let mut modded = Events::<Vec<()>>::new();
    /// modded.publish(Meteor);
    /// let file = postcard::from_bytes(&postcard::to_allocvec(&modded.snapshot())?)?;
    ///
    /// let (plain, mut dropped) = (Events::<Vec<()>>::new(), Vec::new());
    /// plain.loader().skip_unknown(|name| dropped.push(name.to_owned())).snapshot(file).unwrap();
    /// assert_eq!(dropped, ["mod/meteor"]);
    /// # Ok::<(), postcard::Error>(())
    /// ```
    pub fn skip_unknown(self, dropped: impl FnMut(&str) + 'a) -> Self {
        Self { on_unknown: Some(Box::new(dropped)), ..self }
    }

    /// Checks a saved snapshot, and rebuilds it.
    ///
    /// # Errors
    ///
    /// If the file is of another kind, newer or inconsistent, or has a message that is of an unknown
    /// type or does not fit its type.
    pub fn snapshot(
        mut self,
        file: SnapshotFile,
    ) -> Result<Snapshot<AnyMessage, NoListener>, LoadError> {
        let mut snapshot = file.0?.convert(&mut self)?.load()?;
        self.gone.values().for_each(|&gone| end_speed(&mut snapshot, gone.into()));
        Ok(snapshot)
    }

    /// Checks a saved recording, and rebuilds it.
    ///
    /// # Errors
    ///
    /// As for a [`snapshot`](Self::snapshot).
    pub fn recording(
        mut self,
        file: RecordingFile,
    ) -> Result<Recording<AnyMessage, NoListener>, LoadError> {
        file.0?.convert(&mut self)?.load()
    }

    fn entity(&mut self, old: EntityId) -> EntityId {
        let (Some(map), Some(entity)) = (&mut self.map, E::entity(old)) else { return old };
        let nth = self.gone.len() as u32;
        map(entity).map_or_else(|| *self.gone.entry(old).or_insert(unused_id::<E>(old, nth)), E::id)
    }
}

/// Does what `cancel_owned` would, for an owner with a speed. A paused one's timers are never due, and
/// the game does not know the id by which to cancel them.
fn end_speed(snapshot: &mut Snapshot<AnyMessage, NoListener>, owner: Address) {
    let BusState { timers, queue, .. } = &mut snapshot.state;
    if timers.specials.speed_of(Some(owner)) == Speed::NORMAL {
        return;
    }
    for id in timers.owners.timers_of(owner) {
        let held = timers.end(id).map_or(0, |ended| ended.held);
        queue.forget_held(held, |hold| timers.is_held(hold));
        snapshot.results.next_report.cancelled += 1;
    }
    timers.specials.set_speed(owner, Speed::NORMAL);
}

/// The id for the `nth` entity that is gone. Each has its own, or their timers' keys would clash. If
/// possible it is one that the engine can express, since a message holds the engine's own type.
fn unused_id<E: Engine>(old: EntityId, nth: u32) -> EntityId {
    let far = u32::MAX - 1 - nth;
    let ids = [EntityId::new(old.index(), far), EntityId::new(far, old.generation())];
    ids.into_iter().find(|&id| E::entity(id).map(E::id) == Some(id)).unwrap_or(ids[0])
}

impl<E: Engine> Convert<SavedMessage> for Loader<'_, E> {
    type Message = AnyMessage;
    type Error = LoadError;

    fn message(&mut self, saved: SavedMessage) -> Result<Option<AnyMessage>, LoadError> {
        let SavedMessage { name, sender, value } = saved;
        let Some(route) = self.routes.named(&name) else {
            let Some(on_unknown) = &mut self.on_unknown else {
                return Err(LoadError::UnknownMessage { name });
            };
            on_unknown(&name);
            return Ok(None);
        };
        let mut message =
            (route.decode)(&value).map_err(|cause| LoadError::BadMessage { name, cause })?;
        message.payload.map_entities(&mut |old| self.entity(old));
        Ok(Some(message.or_sent_by(sender.get().map(|old| self.entity(old)))))
    }

    /// A type that nobody handles need not be registered, and its mail ends here in any game.
    fn dead_message(&mut self, saved: SavedMessage) -> Result<Option<AnyMessage>, LoadError> {
        match self.message(saved) {
            Err(LoadError::UnknownMessage { .. }) => Ok(None),
            result => result,
        }
    }

    fn address(&mut self, address: Address) -> Address {
        match address {
            Address::Entity(old) => self.entity(old).into(),
            Address::Listener(_) | Address::Topic(_) => address,
        }
    }
}

impl<E: Engine> fmt::Debug for Loader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}
