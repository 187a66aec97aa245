//! Messages and letters as plain data, and the real ones that they stand for.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, EntityId, Message, message};
use tickbus::{Address, Inbox, Key, Letter, ListenerId, Topic};

use super::dice::Dice;

pub const INBOX: Inbox = Inbox::fixed(0);
/// The inbox subscribes to it. Each topic has the number of an entity, and must not be taken for it.
pub const NEWS: Topic = Topic::new(0);
pub const RUMOURS: Topic = Topic::new(1);
pub const TOPICS: [Topic; 2] = [NEWS, RUMOURS];
/// It subscribes to both topics, on the buses that have it.
pub const HUD: ListenerId = ListenerId::local("hud");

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
    Refresh,
    Stack,
    /// Its span is the letter's delay.
    Cooldown,
}

/// A letter. Its times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Post {
    pub to: Address,
    pub note: Note,
    pub after: Option<u64>,
    pub every: Option<u64>,
    pub times: Option<u32>,
    pub key: Option<(Keep, Key)>,
    /// `Some(true)` to be compared by its hash.
    pub unique: Option<bool>,
    pub owner: Option<Address>,
    pub from_inbox: bool,
    pub harmless: bool,
    pub urgent: bool,
    pub expires_after: Option<u64>,
}

impl Post {
    pub fn plain(to: Address, note: Note) -> Self {
        let (after, every, key, unique, owner, from_inbox, harmless) = Default::default();
        let (times, urgent, expires_after) = Default::default();
        Self {
            to,
            note,
            after,
            every,
            times,
            key,
            unique,
            owner,
            from_inbox,
            harmless,
            urgent,
            expires_after,
        }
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
        post.times = post.every.and_then(|_| dice.pick(&[None, None, Some(1), Some(3)]));
        if dice.one_in(2) {
            let keep =
                dice.pick(&[Keep::First, Keep::Latest, Keep::Refresh, Keep::Stack, Keep::Cooldown]);
            post.key = Some((keep, random_key(dice)));
            match (keep, post.every) {
                (Keep::Cooldown, _) => {
                    (post.after, post.every, post.times) = (post.after.or(Some(100)), None, None)
                }
                // Without a delay it could be put off by a nanosecond, and the model has none.
                (Keep::Refresh | Keep::Stack, Some(_)) => {
                    post.after = post.after.filter(|&n| n > 0)
                }
                _ => {}
            }
        }
        post.urgent = dice.one_in(6);
        post.expires_after = dice.one_in(6).then(|| dice.pick(&[0, 100]));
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

    pub fn keep(&self) -> Option<Keep> {
        self.key.map(|key| key.0)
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
        if let Some(count) = self.times {
            letter = letter.times(count);
        }
        if let Some(span) = self.expires_after {
            letter = letter.expires_after(Duration::from_millis(span));
        }
        if let Some(owner) = self.owner {
            letter = letter.owned_by(owner);
        }
        letter = match self.key {
            Some((Keep::First, key)) => letter.keep_first(key),
            Some((Keep::Latest, key)) => letter.keep_latest(key),
            Some((Keep::Refresh, key)) => letter.refresh(key),
            Some((Keep::Stack, key)) => letter.stack(key),
            Some((Keep::Cooldown, key)) => {
                letter.cooldown(key, Duration::from_millis(self.after.unwrap()))
            }
            None => letter,
        };
        letter = match self.unique {
            Some(true) => letter.unique_hashed(),
            Some(false) => letter.unique(),
            None => letter,
        };
        letter = if self.from_inbox { letter.from_inbox(INBOX) } else { letter };
        letter = if self.urgent { letter.urgent() } else { letter };
        if self.harmless { letter.harmless() } else { letter }
    }
}

pub fn random_address(dice: &mut Dice<'_>, known: &[EntityId]) -> Address {
    let entity = dice.pick(known).into();
    dice.weighted(&[
        (14, entity),
        (2, NEWS.into()),
        (1, RUMOURS.into()),
        (1, INBOX.into()),
        (1, HUD.into()),
    ])
}

pub fn random_key(dice: &mut Dice<'_>) -> Key {
    Key::new(dice.pick(&[0, 0, 1]))
}
