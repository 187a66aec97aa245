//! Declaring a message type, and finding which optional traits it has.

use crate::{EntityId, Topic};

/// A type that can be sent through [`Events`](super::Events). Declare one with [`message!`](super::message).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not declared as a message",
    label = "not a message",
    note = "declare it with `tickbus::events::message!({Self} = \"a unique name\");`"
)]
pub trait Message: Send + Sync + Sized + 'static {
    /// Stands for the type in save files, checksums and dead letters.
    const NAME: &'static str;

    /// Where [`publish`](super::Events::publish) sends it. An inbox can subscribe to this.
    const TOPIC: Topic = Topic::named(Self::NAME);

    #[doc(hidden)]
    const TRAITS: private::Traits<Self>;
}

/// For a message that holds entities, so that they can be given new ids when a save is loaded.
///
/// ```
/// use tickbus::events::{Engine, EntityId, MapEntities, message};
///
/// type Herd = Vec<u32>;
/// struct Follow(usize);
/// message!(Follow = "ai/follow");
///
/// impl MapEntities for Follow {
///     fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId) {
///         self.0 = Herd::remap(self.0, map);
///     }
/// }
/// ```
pub trait MapEntities {
    /// Replaces each entity in the message with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId);
}

/// Declares types as [`Message`]s, each under a name that no other has.
///
/// A type must be `Send + Sync + 'static`. Beyond that it needs only the traits of the features
/// that it meets, and the macro finds those that it has:
///
/// | Trait | For |
/// |---|---|
/// | `Clone` | Repeats, inboxes that subscribe, snapshots and recordings |
/// | `Hash` | Checksums |
/// | `PartialEq` | [`unique`](crate::Letter::unique) letters |
/// | `Debug` | Its text in the trace and in dead letters; without it, that is its name |
/// | `Serialize` and `Deserialize` | Save files, with the `serde` feature |
/// | [`MapEntities`] | Loading into a world whose entities have other ids |
///
/// A feature that meets a message without its trait names the type and the trait, in a panic or,
/// for a file, in an error. A snapshot also meets the dead letters that have not been taken.
///
/// A message of up to 24 bytes, aligned to at most 8, allocates nothing.
///
/// ```
/// use tickbus::events::{Message, message};
///
/// #[derive(Clone, Debug, Hash)]
/// struct Hit { damage: u32 }
/// struct Loaded(std::fs::File);
///
/// message!(Hit = "combat/hit", Loaded = "assets/loaded");
/// assert_eq!(Hit::NAME, "combat/hit");
/// ```
#[macro_export]
#[doc(hidden)]
macro_rules! __message {
    ($($message:ty = $name:expr),+ $(,)?) => {$(
        impl $crate::events::Message for $message {
            const NAME: &'static str = $name;
            const TRAITS: $crate::events::private::Traits<Self> = {
                #[allow(unused_imports)]
                use $crate::events::private::Missing as _;
                type Probe = $crate::events::private::Probe<$message>;
                $crate::events::private::Traits {
                    clone: Probe::CLONE,
                    eq: Probe::EQ,
                    hash: Probe::HASH,
                    debug: Probe::DEBUG,
                    map_entities: Probe::MAP_ENTITIES,
                    codec: Probe::CODEC,
                }
            };
        }
    )+};
}

/// What the macro expands to. It is no part of the API.
///
/// A path such as `Probe::<T>::CLONE` finds the inherent constant if `T` meets its bound, and
/// otherwise that of the trait `Missing`.
#[allow(missing_docs, missing_debug_implementations)]
pub mod private {
    use std::fmt::{self, Debug};
    use std::hash::{Hash, Hasher};
    use std::marker::PhantomData;

    use super::{EntityId, MapEntities};
    #[cfg(feature = "serde")]
    use crate::events::files::{decode, encode};

    type CloneFn<T> = Option<fn(&T) -> T>;
    type EqFn<T> = Option<fn(&T, &T) -> bool>;
    type HashFn<T> = Option<fn(&T, &mut dyn Hasher)>;
    type DebugFn<T> = Option<fn(&T, &mut fmt::Formatter<'_>) -> fmt::Result>;
    type MapFn<T> = Option<fn(&mut T, &mut dyn FnMut(EntityId) -> EntityId)>;

    pub struct Traits<T> {
        pub clone: CloneFn<T>,
        pub eq: EqFn<T>,
        pub hash: HashFn<T>,
        pub debug: DebugFn<T>,
        pub map_entities: MapFn<T>,
        pub codec: Option<Codec<T>>,
    }

    #[cfg(not(feature = "serde"))]
    pub struct Codec<T>(PhantomData<T>);

    #[cfg(feature = "serde")]
    pub struct Codec<T> {
        pub(crate) encode: fn(&T) -> Result<String, String>,
        pub(crate) decode: fn(&str) -> Result<T, String>,
    }

    pub struct Probe<T>(PhantomData<T>);

    pub trait Missing<T> {
        const CLONE: CloneFn<T> = None;
        const EQ: EqFn<T> = None;
        const HASH: HashFn<T> = None;
        const DEBUG: DebugFn<T> = None;
        const MAP_ENTITIES: MapFn<T> = None;
        const CODEC: Option<Codec<T>> = None;
    }

    impl<T> Missing<T> for Probe<T> {}

    impl<T: Clone> Probe<T> {
        pub const CLONE: CloneFn<T> = Some(T::clone);
    }

    impl<T: PartialEq> Probe<T> {
        pub const EQ: EqFn<T> = Some(T::eq);
    }

    impl<T: Hash> Probe<T> {
        pub const HASH: HashFn<T> = Some(|message, mut hasher| message.hash(&mut hasher));
    }

    impl<T: Debug> Probe<T> {
        pub const DEBUG: DebugFn<T> = Some(T::fmt);
    }

    impl<T: MapEntities> Probe<T> {
        pub const MAP_ENTITIES: MapFn<T> = Some(T::map_entities);
    }

    #[cfg(feature = "serde")]
    impl<T: serde::Serialize + serde::de::DeserializeOwned> Probe<T> {
        pub const CODEC: Option<Codec<T>> = Some(Codec { encode, decode });
    }
}
