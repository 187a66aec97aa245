//! Hits, shields, poison and healing. Each touches only its receiver, so they all run in parallel.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::events::{Engine, Flow, message};
use tickbus::retime::Change;
use tickbus::{Key, Letter};
use tickbus_hecs::{Components, Context, Events, Hecs};

use crate::army::{Fall, TURNS};

/// The priority at which armour weakens a [`Hit`]. Higher ones come first.
pub const ARMOUR: i32 = 200;
/// The priority at which a shield may stop a [`Hit`].
pub const SHIELD: i32 = 100;

const POISON: Key = Key::named("combat/poison");
const MENDING: Key = Key::named("combat/mending");
const SECOND: Duration = Duration::from_secs(1);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Health {
    left: u32,
    full: u32,
}

impl Health {
    pub(crate) fn full(full: u32) -> Self {
        Self { left: full, full }
    }
}

/// Takes this much from each hit.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Armour(pub(crate) u32);

/// Stops this many more heavy hits.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shield(pub(crate) u32);

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Hit {
    pub damage: u32,
    pub venomous: bool,
}

/// One second of poison. Armour is no help against it.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Poison;

/// To a fighter whose shield can stop one more hit again.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
struct Mend;

/// Restores health, and cures poison.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Heal(pub u32);

message!(Hit = "combat/hit", Poison = "combat/poison", Mend = "combat/mend", Heal = "combat/heal");

pub(crate) fn install(events: &mut Events, components: &mut Components) {
    components.register::<Health>("combat/health");
    components.register::<Armour>("combat/armour").register::<Shield>("combat/shield");

    events.each::<&Armour>().intercept(ARMOUR, absorb);
    events.each::<&mut Shield>().intercept(SHIELD, block);
    events.each::<&mut Shield>().on(|_: &Mend, shield, _| shield.0 += 1);
    events.each::<&mut Health>().on(take_hit);
    events.each::<&mut Health>().on(|_: &Poison, health, cx| wound(health, 2, cx));
    events.each::<&mut Health>().on(heal);
}

fn absorb(hit: &mut Hit, armour: &Armour, _: &mut Context) -> Flow {
    hit.damage = hit.damage.saturating_sub(armour.0);
    if hit.damage > 0 { Flow::Continue } else { Flow::Stop }
}

fn block(hit: &mut Hit, shield: &mut Shield, cx: &mut Context) -> Flow {
    if hit.damage < 10 || shield.0 == 0 {
        return Flow::Continue;
    }
    shield.0 -= 1;
    // Each dent adds one to the count, so they are mended in turn, even two from one round.
    let me = Hecs::id(cx.me());
    cx.post(Letter::new(me, Mend).every(8 * SECOND).times(1).stack(MENDING).owned_by(me));
    Flow::Stop
}

fn take_hit(hit: &Hit, health: &mut Health, cx: &mut Context) {
    wound(health, hit.damage, cx);
    let me = Hecs::id(cx.me());
    if hit.venomous {
        // A new bite starts the count again, and does not put off the next second's damage.
        cx.post(Letter::new(me, Poison).every(SECOND).times(5).refresh(POISON).owned_by(me));
    }
    if hit.damage >= 20 {
        // It staggers, and its next turn comes late.
        cx.retime((me, TURNS), Change::extend(SECOND));
    }
}

fn heal(heal: &Heal, health: &mut Health, cx: &mut Context) {
    if health.left > 0 {
        health.left = health.full.min(health.left + heal.0);
        cx.cancel_key(cx.me(), POISON);
    }
}

fn wound(health: &mut Health, damage: u32, cx: &mut Context) {
    if (1..=damage).contains(&health.left) {
        cx.send(cx.me(), Fall);
    }
    health.left = health.left.saturating_sub(damage);
}
