//! A game of listeners.

use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tickbus::rayon::iter::ParallelIterator;
use tickbus::retime::{Change, Select};
use tickbus::{Address, Builder, Bus, Context, Letter, Listener, ListenerId};
use tickbus::{Recording, Replay, Report, TimerId};

use crate::game::{AUDIO, Drain, Game, Log, MAILBOX, NEWS, POISON, WEATHER, millis, pick};
use crate::scenario::{Format, Save};

#[derive(Clone, Debug, Hash, PartialEq, Serialize, Deserialize)]
pub enum Msg {
    Hit(i64),
    Say(String),
    /// A `usize` is saved and hashed as 64 bits.
    Count(usize),
}

#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub struct Villager {
    /// Depends on all that it has heard, and in what order.
    mood: u64,
    timer: Option<TimerId>,
}

impl Listener<Msg, Roster> for Villager {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg, Roster>) -> bool {
        let value = match message {
            Msg::Hit(damage) => *damage as u64,
            Msg::Say(text) => text.len() as u64,
            Msg::Count(count) => *count as u64,
        };
        let mut rng = Rng::with_seed(self.mood ^ value ^ cx.frame() ^ cx.due().as_nanos() as u64);
        self.mood = rng.u64(..);
        let (me, next, delay) = (cx.me(), Village::message(&mut rng), millis(rng.u64(..400)));
        match rng.u32(..120) {
            0..10 => cx.send(pick(&mut rng, cx.world()), next),
            10..14 => cx.reply(next),
            14..17 => cx.send(MAILBOX, next),
            17..19 => cx.send(AUDIO, next),
            19 => cx.send(NEWS, next),
            20..26 => self.timer = Some(cx.send_after(delay, me, next)),
            26..29 => self.timer.into_iter().for_each(|timer| cx.cancel(timer)),
            29..32 => self.timer.into_iter().for_each(|id| cx.retime(id, Change::extend(delay))),
            32..36 => _ = cx.post(Letter::new(me, next).every(delay).times(3).refresh(POISON)),
            36 if cx.key_due(me, POISON).is_some() => cx.cancel_key(me, POISON),
            37 => cx.retime(Select::owned_by(me), Change::speed(0.7)),
            38 => cx.subscribe_with_priority(pick(&mut rng, &[NEWS, WEATHER]), rng.i32(-2..3)),
            39..45 => cx.unsubscribe(pick(&mut rng, &[NEWS, WEATHER])),
            45 => {
                let child = cx.spawn(Villager { mood: rng.u64(..), timer: None });
                cx.post(Letter::new(child, next).after(delay).owned_by(child));
            }
            46 if !cx.world().contains(&me) => cx.remove(me),
            47..55 => return false,
            _ => {}
        }
        true
    }
}

/// The first villagers. It never changes, as a recording would not hold that.
type Roster = Vec<ListenerId>;

pub struct Village {
    bus: Bus<Msg, Villager>,
    roster: Roster,
}

impl Game for Village {
    const NAME: &'static str = "listeners";
    type Message = Msg;
    type Listener = Villager;
    type World = Roster;

    fn new(builder: Builder<Msg, Villager>) -> Self {
        Self { bus: builder.spawning().build(), roster: Vec::new() }
    }

    fn populate(&mut self, rng: &mut Rng) {
        self.roster.extend((0..40).map(|_| self.bus.add(Villager::default())));
        self.roster.push(ListenerId::fixed(7));
        assert!(self.bus.add_fixed(ListenerId::fixed(7), Villager::default()).is_ok());
        self.bus.par_iter_mut().for_each(|(_, villager)| villager.mood = 1);
        self.bus.iter_mut().for_each(|(_, villager)| villager.mood += u64::from(rng.u32(..)));
    }

    fn bus(&mut self) -> &mut Bus<Msg, Villager> {
        &mut self.bus
    }

    fn world(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn drain(&mut self, kind: Drain, dt: Duration) -> Report {
        match kind {
            Drain::Whole => self.bus.drain_with(dt, &self.roster),
            Drain::Local => self.bus.drain_local_with(dt, &self.roster),
            Drain::RunFor => self.bus.run_for_with(dt, &self.roster),
        }
    }

    fn message(rng: &mut Rng) -> Msg {
        match rng.u32(..4) {
            0 => Msg::Hit(rng.i64(..)),
            1 => Msg::Say("é\"\n".repeat(rng.u32(..4) as usize)),
            _ => Msg::Count(rng.u32(..3) as usize),
        }
    }

    fn actor(&self, rng: &mut Rng) -> Address {
        pick(rng, &self.roster).into()
    }

    fn call(&mut self, rng: &mut Rng, log: &mut Log) {
        let Self { bus, roster } = self;
        let (id, topic) = (pick(rng, roster), pick(rng, &[NEWS, WEATHER]));
        match rng.u32(..16) {
            0..3 => log.note("subscribe", bus.subscribe(id, topic)),
            3 => log.note("unsubscribe", bus.unsubscribe(id, topic)),
            4..7 => log.note("send_now", bus.send_now_with(id, Self::message(rng), roster)),
            7..10 => log.note("offer", bus.offer_with(topic, Self::message(rng), roster)),
            10 | 11 => log.note("add", bus.add(Villager::default())),
            12 => log.note("remove", bus.remove(id).map(|villager| villager.mood)),
            13 => log.note("take_removed", bus.take_removed().len()),
            _ => log.note("subscribers", Vec::from_iter(bus.subscribers(topic))),
        }
    }

    fn replay(&mut self, recording: &Recording<Msg, Villager>, _: &[Roster]) {
        let mut replay = Replay::new(recording, std::mem::take(&mut self.bus));
        while replay.step_with(&self.roster).is_some() {}
        self.bus = replay.into_bus();
    }

    fn open(format: Format, file: &[u8]) -> Save<Self> {
        format.read(file)
    }
}
