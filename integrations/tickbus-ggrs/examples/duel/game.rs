//! Two wizards, each with a guard of imps. It knows nothing of the network.

use std::hash::{Hash, Hasher};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{EntityId, Events, Flow, message};
use tickbus::trace::Named;
use tickbus::{Bus, Dispatch, Key, Letter, ListenerId};

pub const STEP: Duration = Duration::from_nanos(16_666_667);
pub const AUDIO: ListenerId = ListenerId::local("audio");
const BURN: Key = Key::named("burn");
const CAST: Key = Key::named("cast");

/// The wizards are fighters 0 and 1. Of the imps, the even ones guard the first.
const FIGHTERS: usize = 64;

pub type World = Vec<Fighter>;
pub type Game = (Events<World>, World);

#[derive(Clone, Serialize, Deserialize)]
pub struct Fighter {
    health: u32,
    casts: u32,
    is_blocking: bool,
    /// The damage of every twentieth bolt.
    pub critical: u32,
}

/// It leaves out `critical`, as a setting from a file is easily left out.
impl Hash for Fighter {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.health, self.casts, self.is_blocking).hash(hasher);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub enum Press {
    #[default]
    Nothing,
    Block,
    Bolt,
    Fire,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Cast(Press);

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Hit(u32);

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Sound {
    Clang,
    Ouch,
    Whoosh,
    Fall,
}

/// Heals its receiver. It comes through a producer.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Blessing;

message!(Press = "press", Cast = "cast", Hit = "hit", Sound = "sound", Blessing = "blessing");

pub fn world() -> World {
    vec![Fighter { health: 100, casts: 0, is_blocking: false, critical: 20 }; FIGHTERS]
}

pub fn rules(dispatch: Dispatch) -> Events<World> {
    let mut events = Events::<World>::from(Bus::builder().dispatch(dispatch).build());
    events.register::<Sound>().expect("the name is free");
    events.hash_deliveries();
    let names: [(Named, _); 3] =
        [(AUDIO.into(), "audio"), (BURN.into(), "burn"), (CAST.into(), "cast")];
    for (named, name) in names.into_iter().chain([(id(0).into(), "Red"), (id(1).into(), "Blue")]) {
        events.set_name(named, name).expect("each has one name");
    }
    events.each::<&mut Fighter>().on(|&press: &Press, wizard, cx| {
        wizard.is_blocking = press == Press::Block;
        if matches!(press, Press::Bolt | Press::Fire) {
            cx.post(Letter::new(id(cx.me()), Cast(press)).cooldown(CAST, 10 * STEP));
        }
    });
    events.each::<&mut Fighter>().on(|cast: &Cast, wizard, cx| {
        let enemy = 1 - cx.me();
        cx.send(AUDIO, Sound::Whoosh);
        if cast.0 == Press::Fire {
            for imp in (enemy..FIGHTERS).step_by(2) {
                cx.post(Letter::new(id(imp), Hit(1)).every(7 * STEP).times(5).refresh(BURN));
            }
        } else {
            wizard.casts += 1;
            let damage = if wizard.casts.is_multiple_of(20) { wizard.critical } else { 8 };
            cx.send_after(12 * STEP, enemy, Hit(damage));
        }
    });
    events.each::<&mut Fighter>().intercept(0, |_: &mut Hit, fighter, cx| {
        if !fighter.is_blocking {
            return Flow::Continue;
        }
        cx.send(AUDIO, Sound::Clang);
        Flow::Stop
    });
    events.each::<&mut Fighter>().on(|hit: &Hit, fighter, cx| {
        fighter.health = fighter.health.saturating_sub(hit.0);
        if fighter.health == 0 {
            fighter.health = 100;
            cx.cancel_key(cx.me(), BURN);
            cx.send(AUDIO, Sound::Fall);
        } else if hit.0 > 1 {
            cx.send(AUDIO, Sound::Ouch);
        }
    });
    events.each::<&mut Fighter>().on(|_: &Blessing, fighter, _| fighter.health += 25);
    events
}

pub fn id(fighter: usize) -> EntityId {
    EntityId::new(fighter as u32, 0)
}

/// What a player holds down in a frame. It changes every few frames, so predictions often fail.
pub fn press(player: usize, frame: i32) -> Press {
    let mut random =
        fastrand::Rng::with_seed(2 * (frame as u64 / (5 + player as u64)) + player as u64);
    [Press::Nothing, Press::Block, Press::Bolt, Press::Bolt, Press::Fire][random.u32(..5) as usize]
}
