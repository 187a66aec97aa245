//! The game that the tests of files save. The `snapshot` fuzz target uses it too.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Engine, EntityId, Events, MapEntities, Message, message};
use tickbus::{Bus, Dispatch, Inbox, Key, Letter};

pub type Herd = Vec<i64>;

pub const TRAY: Inbox = Inbox::fixed(1);
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Feed(pub i64);

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Follow {
    pub leader: usize,
    pub call: String,
}

/// A mod's type.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Spell {
    Bless,
    Curse { strength: u8 },
}

message!(Feed = "herd/feed", Follow = "herd/follow", Spell = "mod/spell");

impl MapEntities for Follow {
    fn map_entities(&mut self, map: &mut dyn FnMut(EntityId) -> EntityId) {
        self.leader = Herd::remap(self.leader, map);
    }
}

pub fn unmodded() -> Events<Herd> {
    let mut events = Events::<Herd>::from(Bus::builder().dispatch(Dispatch::Serial).build());
    events.each::<&mut i64>().on(|feed: &Feed, weight, _| *weight = weight.wrapping_add(feed.0));
    events.on(|follow: &Follow, _, cx| {
        cx.reply(Feed(100));
        cx.send_after(SECOND, follow.leader, Feed(1000));
    });
    events
}

pub fn modded() -> Events<Herd> {
    let mut events = unmodded();
    events.each::<&mut i64>().on(|_: &Spell, weight, _| *weight = weight.wrapping_neg());
    events
}

/// For a herd of three. It leaves mail and an entity in every place that a snapshot has for them.
pub fn fill(events: &mut Events<Herd>, herd: &mut Herd) {
    let id = Herd::id;
    let follow = |leader| AnyMessage::from(Follow { leader, call: "\"moo\"\n".into() });
    events.add_fixed_inbox(TRAY).unwrap();
    events.subscribe_inbox(TRAY, Feed::TOPIC);
    events.send(TRAY, follow(0).sent_by(id(1)));
    events.send(TRAY, Spell::Bless);
    events.send(9, follow(2).sent_by(id(0)));
    events.send(0, follow(1).sent_by(id(2)));
    events.drain(SECOND, herd);

    events.post(Letter::new(id(0), Feed(1)).every(SECOND).owned_by(id(1)));
    events.post(Letter::new(id(1), Spell::Curse { strength: 3 }).after(SECOND).owned_by(id(2)));
    events.post(Letter::new(id(2), follow(0)).after(3 * SECOND).from_inbox(TRAY));
    events.post(Letter::new(id(2), Feed(10)).after(4 * SECOND).keep_latest(Key::named("meal")));
    events.post(Letter::new(id(1), Feed(20)).after(SECOND).keep_first(Key::named("meal")));
    events.post(Letter::new(id(0), Feed(30)).after(SECOND).owned_by(id(0)));
    events.cancel_key(1, Key::named("meal"));
    events.cancel_owned(0);
    events.set_budget(Some(1));
    events.drain(SECOND, herd);
    events.set_budget(None);
    events.post(Letter::new(id(1), follow(2).sent_by(id(0))).keep_first(Key::new(1)).harmless());
    events.send(2, Spell::Bless);
    events.publish(Feed(7));
}

pub fn play_on(events: &mut Events<Herd>, herd: &mut Herd) {
    (0..5).for_each(|_| _ = events.drain(SECOND, herd));
}
