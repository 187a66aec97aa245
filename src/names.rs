//! What the game calls its topics, keys and receivers.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::{Address, Key, ListenerId, Topic};

/// What can be given a [name](crate::Bus::set_name): a topic, a key, a listener, an inbox or an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Named {
    /// Anything that a message can be sent to.
    Address(Address),
    /// A letter's key.
    Key(Key),
}

impl<T: Into<Address>> From<T> for Named {
    fn from(address: T) -> Self {
        Self::Address(address.into())
    }
}

impl From<Key> for Named {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

impl Named {
    /// Its kind, if its number may be a hash and so tells a reader nothing.
    fn hashed_kind(self) -> Option<&'static str> {
        match self {
            Self::Key(_) => Some("key"),
            Self::Address(Address::Topic(_)) => Some("topic"),
            Self::Address(Address::Listener(id)) if id.is_local() => Some("local"),
            Self::Address(_) => None,
        }
    }
}

/// Its kind and number, such as `topic 0x1` or `listener 0v1`.
impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = match *self {
            Self::Key(key) => return write!(f, "key {:#x}", key.0),
            Self::Address(address) => address,
        };
        match address {
            Address::Topic(topic) => write!(f, "topic {:#x}", topic.0),
            Address::Entity(id) => write!(f, "entity {}v{}", id.index(), id.generation()),
            Address::Listener(id) if id.is_fixed() => write!(f, "fixed {}", id.index()),
            Address::Listener(id) if id.is_local() => write!(f, "local {:#x}", id.index()),
            Address::Listener(id) => match id.spawn_number() {
                Some(number) => write!(f, "spawned {number}"),
                None => write!(f, "listener {}v{}", id.index(), id.generation()),
            },
        }
    }
}

/// The [names](crate::Bus::set_name) of a bus or of a [`Trace`](crate::Trace).
///
/// A clone is a handle to the same names, so it also has those that are registered later.
#[derive(Clone, Debug, Default)]
pub struct Names(Arc<RwLock<Table>>);

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Table {
    pub(crate) registered: BTreeMap<Named, Arc<str>>,
    /// The topics of message types. The game did not register these, so they flag no others.
    pub(crate) types: BTreeMap<Topic, Arc<str>>,
}

impl Table {
    fn of_type(&self, named: Named) -> Option<&Arc<str>> {
        let Named::Address(Address::Topic(topic)) = named else { return None };
        self.types.get(&topic)
    }

    /// Whether the lack of a name for this is worth a flag.
    fn expects_name(&self, named: Named) -> bool {
        match named {
            Named::Key(_) | Named::Address(Address::Topic(_)) => !self.registered.is_empty(),
            Named::Address(Address::Listener(id)) if id.is_local() => {
                let local = |index| Named::from(ListenerId::new(index, 0));
                self.registered.range(local(ListenerId::SLOTS)..=local(u32::MAX)).next().is_some()
            }
            Named::Address(_) => false,
        }
    }
}

impl Names {
    /// An address or a key as the trace writes it, for the game's own logs.
    ///
    /// ```
    /// use tickbus::{Bus, Key, Topic};
    ///
    /// let mut bus: Bus<u32> = Bus::new();
    /// bus.set_name(Key::named("haste"), "haste")?;
    /// assert_eq!(bus.names().show(Key::named("haste")), r#"key "haste""#);
    /// assert_eq!(bus.names().show(Topic::new(7)), "topic 0x7 (unregistered)");
    /// # Ok::<(), tickbus::trace::NameClash>(())
    /// ```
    #[must_use]
    pub fn show(&self, named: impl Into<Named>) -> String {
        self.label(named.into(), None).to_string()
    }

    /// `message_type` is that of a message at hand, which knows its topic's name though no handler does.
    pub(crate) fn label(&self, named: Named, message_type: Option<&str>) -> Label {
        let table = self.read();
        let at_hand = message_type.filter(|&name| named == Topic::named(name).into());
        let of_type = table.of_type(named).cloned().or_else(|| at_hand.map(Arc::from));
        let name = table.registered.get(&named).cloned().or_else(|| of_type.clone());
        let other = of_type.filter(|other| Some(other) != name.as_ref());
        Label { named, is_flagged: name.is_none() && table.expects_name(named), name, other }
    }

    /// Whether the game has registered none.
    pub(crate) fn is_empty(&self) -> bool {
        self.read().registered.is_empty()
    }

    pub(crate) fn register(&self, named: Named, name: &str) -> Result<(), NameClash> {
        let mut table = self.write();
        if name.trim().is_empty() {
            table.registered.remove(&named);
            return Ok(());
        }
        let old = table.registered.get(&named).or_else(|| table.of_type(named));
        if let Some(old) = old.filter(|&old| **old != *name) {
            return Err(NameClash { named, kept: old.to_string(), refused: name.into() });
        }
        table.registered.insert(named, name.into());
        Ok(())
    }

    pub(crate) fn add_type(&self, topic: Topic, name: &str) {
        self.write().types.entry(topic).or_insert_with(|| name.into());
    }

    // None of the game's code runs under the lock.
    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Table> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Table> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn from_table(table: Table) -> Self {
        Self(Arc::new(RwLock::new(table)))
    }

    /// The names as they are now, which no later registration changes.
    pub(crate) fn to_table(&self) -> Table {
        self.read().clone()
    }
}

/// All that is known of one address or key, to be written.
pub(crate) struct Label {
    named: Named,
    name: Option<Arc<str>>,
    /// The name of a type that was registered after the game had given its topic another.
    other: Option<Arc<str>>,
    is_flagged: bool,
}

impl Label {
    pub(crate) fn is_only_number(&self) -> bool {
        self.name.is_none() && !self.is_flagged
    }

    /// The name with no kind and no quotes, for a diagram.
    pub(crate) fn short(&self) -> String {
        match (&self.name, &self.other) {
            (Some(name), Some(other)) => format!("{name} (also {other})"),
            (Some(name), None) if matches!(self.named, Named::Key(_)) => format!("key {name}"),
            (Some(name), None) => name.to_string(),
            (None, _) => self.to_string(),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.named.hashed_kind()) {
            (Some(name), Some(kind)) => write!(f, "{kind} {name:?}")?,
            // Many listeners or entities may have one name.
            (Some(name), None) => write!(f, "{} {name:?}", self.named)?,
            (None, _) if self.is_flagged => write!(f, "{} (unregistered)", self.named)?,
            (None, _) => write!(f, "{}", self.named)?,
        }
        self.other.iter().try_for_each(|other| write!(f, " (also {other:?})"))
    }
}

/// A field that only serves to write its struct as text, and takes no part in `Eq` or `Hash`.
#[derive(Clone, Default)]
pub(crate) struct TextOnly<T>(pub(crate) T);

impl<T> PartialEq for TextOnly<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for TextOnly<T> {}

impl<T> Hash for TextOnly<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// One number was given two names. See [`Bus::set_name`](crate::Bus::set_name).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameClash {
    /// What was being named.
    pub named: Named,
    /// The name that it has.
    pub kept: String,
    /// The name that it was refused.
    pub refused: String,
}

impl fmt::Display for NameClash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { named, kept, refused } = self;
        write!(f, "{named} is named {kept:?}, and cannot also be {refused:?}")
    }
}

impl Error for NameClash {}
