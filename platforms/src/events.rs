//! A game of events.

use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tickbus::events::{AnyMessage, Context, EntityId, Events, Flow, NoListener};
use tickbus::events::{RecordingFile, SnapshotFile, message};
use tickbus::retime::{Change, Select};
use tickbus::{Address, Builder, Bus, Letter, Recording, Report};

use crate::game::{AUDIO, Drain, Game, Log, MAILBOX, POISON, millis};
use crate::scenario::{Format, Save, SaveOf};

const UNITS: u32 = 48;

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
struct Hit(i64);

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
struct Alarm(usize);

/// Too large to be stored without an allocation.
#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
struct Order {
    text: String,
    seal: u128,
}

message!(Hit = "siege/hit", Alarm = "siege/alarm", Order = "siege/order");

/// For each unit, a number that depends on all that it has heard, and in what order.
type Army = Vec<u64>;

fn hit(hit: &Hit, unit: &mut u64, cx: &mut Context<'_, Army>) {
    let mut rng = Rng::with_seed(*unit ^ hit.0 as u64 ^ cx.due().as_nanos() as u64);
    *unit = rng.u64(..);
    let (me, next, delay) = (cx.me(), Siege::message(&mut rng), millis(rng.u64(..400)));
    let letter = Letter::new(entity(me as u32), next.clone());
    match rng.u32(..60) {
        0..10 => cx.send(rng.u32(..UNITS) as usize, next),
        10..14 => cx.reply(next),
        14..17 => cx.send(MAILBOX, next),
        17..19 => cx.send(AUDIO, next),
        19 => cx.publish(Alarm(me)),
        20..26 => _ = cx.post(letter.after(delay).owned_by(entity(me as u32))),
        26..30 => _ = cx.post(letter.every(delay).times(3).refresh(POISON)),
        30 => cx.cancel_key(me, POISON),
        31 => cx.cancel_owned(me),
        32 => cx.retime(Select::owned_by(entity(me as u32)), Change::speed(1.3)),
        _ => {}
    }
}

fn armour(hit: &mut Hit, unit: &mut u64, _: &mut Context<'_, Army>) -> Flow {
    hit.0 ^= *unit as i64;
    if hit.0 % 9 == 0 { Flow::Stop } else { Flow::Continue }
}

/// Often unhandled, so that it bubbles.
fn alarm(alarm: &Alarm, unit: &mut u64, _: &mut Context<'_, Army>) -> bool {
    *unit = unit.rotate_left(7) ^ alarm.0 as u64;
    *unit & 3 == 0
}

/// Needs the whole world: it enlists a unit, or dismisses the last.
fn order(order: &Order, army: &mut Army, cx: &mut Context<'_, Army>) {
    if order.seal & 1 == 0 || army.len() < 40 {
        army.push(cx.frame());
    } else {
        army.pop();
    }
    army.truncate(UNITS as usize);
}

fn entity(index: u32) -> EntityId {
    EntityId::new(index, 0)
}

pub struct Siege {
    events: Events<Army>,
    army: Army,
}

impl Game for Siege {
    const NAME: &'static str = "events";
    type Message = AnyMessage;
    type Listener = NoListener;
    type World = Army;

    fn new(builder: Builder<AnyMessage, NoListener>) -> Self {
        let mut events = Events::<Army>::from(builder.build());
        events.each::<&mut u64>().intercept(0, armour);
        events.each::<&mut u64>().on(hit);
        events.each::<&mut u64>().on(alarm);
        events.bubble::<Alarm>(|_, unit| (unit > 0).then_some(unit / 4));
        events.on(order);
        Self { events, army: Vec::new() }
    }

    fn populate(&mut self, rng: &mut Rng) {
        self.army.extend((0..UNITS).map(|_| rng.u64(..)));
    }

    fn bus(&mut self) -> &mut Bus<AnyMessage, NoListener> {
        &mut self.events
    }

    fn world(&mut self) -> &mut Army {
        &mut self.army
    }

    fn drain(&mut self, kind: Drain, dt: Duration) -> Report {
        match kind {
            Drain::Whole => self.events.drain(dt, &mut self.army),
            Drain::Local => self.events.drain_local(dt, &mut self.army),
            Drain::RunFor => self.events.run_for(dt, &mut self.army),
        }
    }

    fn message(rng: &mut Rng) -> AnyMessage {
        match rng.u32(..40) {
            0 => Order { text: "é\"\n".into(), seal: rng.u128(..) }.into(),
            1..12 => Alarm(rng.u32(..3) as usize).into(),
            _ => Hit(rng.i64(..)).into(),
        }
    }

    fn actor(&self, rng: &mut Rng) -> Address {
        entity(rng.u32(..UNITS)).into()
    }

    fn call(&mut self, rng: &mut Rng, log: &mut Log) {
        let unit = rng.u32(..UNITS);
        match rng.u32(..3) {
            0 => self.events.publish(Order { text: String::new(), seal: rng.u128(..) }),
            1 => self.events.send(unit as usize, Self::message(rng).sent_by(entity(unit / 2))),
            _ => log.note("key_due", self.events.key_due(unit as usize, POISON)),
        }
    }

    fn replay(&mut self, recording: &Recording<AnyMessage, NoListener>, rewinds: &[Army]) {
        let (mut replay, mut rewinds) = (self.events.replay(recording), rewinds.iter());
        let mut rewind = |army: &mut Army, _| army.clone_from(rewinds.next().unwrap());
        while replay.step_with(&mut self.army, &mut rewind).is_some() {}
    }

    fn open(format: Format, file: &[u8]) -> Save<Self> {
        let SaveOf::<SnapshotFile, RecordingFile, Army> { snapshot, recording, rest } =
            format.read(file);
        let events = Self::new(Bus::builder()).events;
        SaveOf {
            snapshot: events.loader().snapshot(snapshot).unwrap(),
            recording: events.loader().recording(recording).unwrap(),
            rest,
        }
    }
}
