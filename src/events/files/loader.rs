//! Giving the messages of a file their types, and its entities their new ids.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::migrations::Migrations;
use super::{RecordingFile, SavedMessage, SnapshotFile};
use crate::events::routes::Routes;
use crate::events::{AnyMessage, Engine, Events, Message, NoListener};
use crate::retime::Speed;
use crate::save::patch::{Dropped, Place, end_timer};
use crate::save::v2::Convert;
use crate::{Address, EntityId, LoadError, Recording, Snapshot};

impl<E: Engine> Events<E> {
    /// Starts to load a file, with the types that are [registered](Self::register) now. It needs the
    /// feature `serde`. The bus is not touched until you [`restore`](crate::Bus::restore) or
    /// [`load`](crate::Bus::load).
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
        Loader {
            routes: &self.routes,
            map: None,
            gone: BTreeMap::new(),
            migrations: Migrations::default(),
            on_unknown: None,
            on_unreadable: None,
            keeps_places: false,
            has_lost_mail: false,
        }
    }
}

type EntityMap<'a, T> = Box<dyn FnMut(T) -> Option<T> + 'a>;
type OnDrop<'a> = Box<dyn FnMut(Dropped) + 'a>;

/// Turns a file into a snapshot or a recording. See [`Events::loader`].
#[must_use = "call `snapshot` or `recording` to load a file"]
pub struct Loader<'a, E: Engine> {
    routes: &'a Routes<E>,
    map: Option<EntityMap<'a, E::Entity>>,
    /// The ids given to the saved entities that have no new one.
    gone: BTreeMap<EntityId, EntityId>,
    migrations: Migrations<'a>,
    on_unknown: Option<OnDrop<'a>>,
    on_unreadable: Option<OnDrop<'a>>,
    /// A dropped message leaves a [`Skipped`].
    keeps_places: bool,
    has_lost_mail: bool,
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

    /// Reads the messages that were saved under `name` as an `Old`, and passes them through `upgrade`.
    ///
    /// For a type that only has a new name, pass `|same: New| same`. If no type has the old name now,
    /// what was published or subscribed to under it moves to the new [topic](Message::TOPIC).
    ///
    /// A type may keep its name and have any number of older forms. Each value is read as the form
    /// that has exactly its fields, or else as the first that can read it, today's before the others.
    /// So a change that leaves the fields alike, such as from seconds to frames, needs a new name.
    ///
    /// ```
    /// # use {serde::{Deserialize, Serialize}, std::time::Duration, tickbus::events::*};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Hit(u32);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Damage { amount: u32, fire: bool }
    /// message!(Hit = "hit", Damage = "combat/damage");
    ///
    /// # let mut old = Events::<Vec<u32>>::new();
    /// # old.send_after(Duration::from_secs(1), 0, Hit(3));
    /// # let file = postcard::from_bytes(&postcard::to_allocvec(&old.snapshot())?)?;
    /// let mut events = Events::<Vec<u32>>::new();
    /// let loader = events.loader().migrate("hit", |Hit(amount)| Damage { amount, fire: false });
    /// let snapshot = loader.snapshot(file).unwrap();
    /// events.restore(&snapshot);
    /// assert_eq!(events.timers()[0].message.get::<Damage>().unwrap().amount, 3);
    /// # Ok::<(), postcard::Error>(())
    /// ```
    pub fn migrate<Old: Serialize + DeserializeOwned, New: Message + Clone>(
        mut self,
        name: &'a str,
        upgrade: impl FnMut(Old) -> New + 'a,
    ) -> Self {
        self.migrations.add(name, self.routes.named(name).is_some(), upgrade);
        self
    }

    /// Drops the messages whose type is not registered, such as those of a mod that is no longer
    /// installed, and tells `dropped` of each. Otherwise the first is an error, unless it is only a
    /// dead letter.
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
    /// let (plain, mut names) = (Events::<Vec<()>>::new(), Vec::new());
    /// plain.loader().skip_unknown(|dropped| names.push(dropped.name)).snapshot(file).unwrap();
    /// assert_eq!(names, ["mod/meteor"]);
    /// # Ok::<(), postcard::Error>(())
    /// ```
    pub fn skip_unknown(self, dropped: impl FnMut(Dropped) + 'a) -> Self {
        Self { on_unknown: Some(Box::new(dropped)), ..self }
    }

    /// Drops the messages whose value no longer fits their type, and tells `dropped` of each, with the
    /// [cause](Dropped::cause). Otherwise the first is an error. For types that are not registered, add
    /// [`skip_unknown`](Self::skip_unknown).
    ///
    /// ```
    /// # use {serde::{Deserialize, Serialize}, tickbus::events::*};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Wide(u32);
    /// #[derive(Clone, Serialize, Deserialize)]
    /// struct Narrow(u8);
    /// message!(Wide = "gold", Narrow = "gold");
    ///
    /// let (mut old, mut new) = (Events::<Vec<()>>::new(), Events::<Vec<()>>::new());
    /// [7, 700].into_iter().for_each(|gold| old.publish(Wide(gold)));
    /// let file = serde_json::from_value(serde_json::to_value(old.snapshot())?)?;
    ///
    /// let mut lost = Vec::new();
    /// new.register::<Narrow>()?;
    /// new.loader().skip_unreadable(|dropped| lost.push(dropped)).snapshot(file)?;
    /// assert!(lost.len() == 1 && lost[0].cause.is_some());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn skip_unreadable(self, dropped: impl FnMut(Dropped) + 'a) -> Self {
        Self { on_unreadable: Some(Box::new(dropped)), ..self }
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
        let mut snapshot = file.0?.convert(&mut self, &mut |none| none)?.load()?;
        self.gone.values().for_each(|&gone| end_speed(&mut snapshot, gone.into()));
        Ok(snapshot)
    }

    /// Checks a saved recording, and rebuilds it.
    ///
    /// One that loses a message [may be incomplete](Recording::may_be_incomplete). If it has calls that
    /// find letters by position, which are `take_mail`, `drop_mail` and `drop_queued`, each lost message
    /// leaves one named `"tickbus/skipped"`, so that they find the same ones.
    ///
    /// # Errors
    ///
    /// As for a [`snapshot`](Self::snapshot).
    pub fn recording(
        mut self,
        file: RecordingFile,
    ) -> Result<Recording<AnyMessage, NoListener>, LoadError> {
        let file = file.0?;
        self.keeps_places = file.counts_letters();
        let mut recording = file.convert(&mut self, &mut |none| none)?.load()?;
        recording.may_be_incomplete |= self.has_lost_mail;
        Ok(recording)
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
    let state = &mut snapshot.state;
    if state.timers.specials.speed_of(Some(owner)) == Speed::NORMAL {
        return;
    }
    for id in state.timers.owners.timers_of(owner) {
        end_timer(state, id);
        snapshot.results.next_report.cancelled += 1;
    }
    state.timers.specials.set_speed(owner, Speed::NORMAL);
}

/// The id for the `nth` entity that is gone. Each has its own, or their timers' keys would clash. If
/// possible it is one that the engine can express, since a message holds the engine's own type.
fn unused_id<E: Engine>(old: EntityId, nth: u32) -> EntityId {
    let far = u32::MAX - 1 - nth;
    let ids = [EntityId::new(old.index(), far), EntityId::new(far, old.generation())];
    ids.into_iter().find(|&id| E::entity(id).map(E::id) == Some(id)).unwrap_or(ids[0])
}

/// Keeps the place of a dropped message in a recording.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
struct Skipped;
crate::events::message!(Skipped = "tickbus/skipped");

impl<E: Engine> Convert<SavedMessage> for Loader<'_, E> {
    type Message = AnyMessage;
    type Error = LoadError;

    fn message(
        &mut self,
        SavedMessage { name, sender, value }: SavedMessage,
        place: Place,
        address: Address,
    ) -> Result<Option<AnyMessage>, LoadError> {
        // A type that nobody handles need not be registered, and its mail ends there in any game.
        let is_dead = place == Place::DeadLetter;
        let decode = self.routes.named(&name).map(|route| route.decode);
        let (on_drop, cause) = match self.migrations.read(&name, &value, decode) {
            Ok(mut message) => {
                message.payload.map_entities(&mut |old| self.entity(old));
                return Ok(Some(message.or_sent_by(sender.get().map(|old| self.entity(old)))));
            }
            Err(LoadError::UnknownMessage { .. }) if is_dead || self.on_unknown.is_some() => {
                (&mut self.on_unknown, None)
            }
            Err(LoadError::BadMessage { cause, .. }) if self.on_unreadable.is_some() => {
                (&mut self.on_unreadable, Some(cause))
            }
            Err(error) => return Err(error),
        };
        if let Some(on_drop) = on_drop {
            on_drop(Dropped { cause, ..Dropped::new(name, place, address) });
        }
        self.has_lost_mail |= !is_dead;
        Ok((self.keeps_places && !is_dead).then(|| Skipped.into()))
    }

    fn address(&mut self, address: Address) -> Address {
        match address {
            Address::Entity(old) => self.entity(old).into(),
            Address::Topic(old) => self.migrations.topic(old).into(),
            Address::Listener(_) => address,
        }
    }
}

impl<E: Engine> fmt::Debug for Loader<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader").finish_non_exhaustive()
    }
}
