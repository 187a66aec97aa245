//! Messages and letters as plain data, and the real ones that they stand for.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, EntityId, Message, message};
use tickbus::{Address, Inbox, Key, Letter, Topic};

use super::dice::Dice;

pub const INBOX: Inbox = Inbox::fixed(0);
/// The inbox subscribes to it. Each topic has the number of an entity, and must not be taken for it.
pub const NEWS: Topic = Topic::new(0);
pub const RUMOURS: Topic = Topic::new(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Body {
    pub value: u32,
    /// How many generations of mail may follow from it.
    pub life: u8,
}

/// A real message type, which is a body and some padding.
pub trait Carrier: Message {
    fn body(&self) -> Body;
    fn body_mut(&mut self) -> &mut Body;
}

macro_rules! carriers {
    ($($(#[$layout:meta])* $kind:ident($padding:ty = $fill:expr)),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind { $($kind),+ }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),+];
        }

        $(
            #[derive(Clone, PartialEq, Hash, Serialize, Deserialize)]
            $(#[$layout])*
            pub struct $kind(Body, $padding);
            message!($kind = stringify!($kind));

            impl Carrier for $kind {
                fn body(&self) -> Body {
                    assert!(self.1 == $fill && std::ptr::from_ref(self).is_aligned());
                    self.0
                }

                fn body_mut(&mut self) -> &mut Body {
                    &mut self.0
                }
            }

            impl fmt::Debug for $kind {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    self.0.value.fmt(f)
                }
            }
        )+

        impl Note {
            pub fn of(message: &AnyMessage) -> Self {
                let (kind, body) = None$(.or(message.get::<$kind>().map(|m| (Kind::$kind, m.body()))))+
                    .expect("the model sends no other type");
                Self { kind, body, sender: message.sender() }
            }

            pub fn message(self) -> AnyMessage {
                let message: AnyMessage = match self.kind {
                    $(Kind::$kind => $kind(self.body, $fill).into()),+
                };
                match self.sender {
                    Some(sender) => message.sent_by(sender),
                    None => message,
                }
            }
        }
    };
}

carriers! {
    Small([u64; 2] = [7; 2]),
    Large([u64; 12] = [9; 12]),
    #[repr(align(64))]
    Aligned(u8 = 5),
    Boxed(Box<u8> = Box::from(3))
}

/// A message of any of the types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub kind: Kind,
    pub body: Body,
    pub sender: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    First,
    Latest,
}

/// A letter. Its times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Post {
    pub to: Address,
    pub note: Note,
    pub after: Option<u64>,
    pub every: Option<u64>,
    pub key: Option<(Keep, Key)>,
    /// `Some(true)` to be compared by its hash.
    pub unique: Option<bool>,
    pub owner: Option<Address>,
    pub from_inbox: bool,
    pub harmless: bool,
}

impl Post {
    pub fn plain(to: Address, note: Note) -> Self {
        let (after, every, key, unique, owner, from_inbox, harmless) = Default::default();
        Self { to, note, after, every, key, unique, owner, from_inbox, harmless }
    }

    /// `known` has the entities that it may name.
    pub fn random(dice: &mut Dice<'_>, known: &[EntityId], life: u8) -> Self {
        let body = Body { value: dice.below(256) as u32, life };
        let note = Note { kind: dice.pick(Kind::ALL), body, sender: None };
        let mut post = Self::plain(random_address(dice, known), note);
        if dice.one_in(2) {
            return post;
        }
        post.after = dice.pick(&[None, None, Some(0), Some(50), Some(100), Some(300)]);
        post.every = dice.one_in(5).then(|| dice.pick(&[100, 50, 0]));
        post.key =
            dice.one_in(2).then(|| (dice.pick(&[Keep::First, Keep::Latest]), random_key(dice)));
        post.owner = dice.one_in(2).then(|| random_address(dice, known));
        post.note.sender = dice.one_in(6).then(|| dice.pick(known));
        (post.from_inbox, post.harmless) = (dice.one_in(8), dice.one_in(6));
        if dice.one_in(5) {
            post.unique = Some(dice.one_in(2));
            (post.note.kind, post.note.body.value) = (dice.pick(&Kind::ALL[..2]), 0);
        }
        post
    }

    pub fn is_delayed(&self) -> bool {
        self.after.or(self.every).is_some()
    }

    pub fn has_key(&self, to: Address, key: Key) -> bool {
        self.to == to && self.key.is_some_and(|own| own.1 == key)
    }

    pub fn letter(&self) -> Letter<AnyMessage> {
        let mut letter = Letter::new(self.to, self.note.message());
        if let Some(delay) = self.after {
            letter = letter.after(Duration::from_millis(delay));
        }
        if let Some(period) = self.every {
            letter = letter.every(Duration::from_millis(period));
        }
        if let Some(owner) = self.owner {
            letter = letter.owned_by(owner);
        }
        letter = match self.key {
            Some((Keep::First, key)) => letter.keep_first(key),
            Some((Keep::Latest, key)) => letter.keep_latest(key),
            None => letter,
        };
        letter = match self.unique {
            Some(true) => letter.unique_hashed(),
            Some(false) => letter.unique(),
            None => letter,
        };
        letter = if self.from_inbox { letter.from_inbox(INBOX) } else { letter };
        if self.harmless { letter.harmless() } else { letter }
    }
}

pub fn random_address(dice: &mut Dice<'_>, known: &[EntityId]) -> Address {
    let entity = dice.pick(known).into();
    dice.weighted(&[(12, entity), (2, NEWS.into()), (1, RUMOURS.into()), (1, INBOX.into())])
}

pub fn random_key(dice: &mut Dice<'_>) -> Key {
    Key::new(dice.pick(&[0, 0, 1]))
}
