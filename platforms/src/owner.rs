//! Random calls of the owner's, with every option of a letter and every change of a timer.

use std::time::Duration;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tickbus::retime::{Change, Select};
use tickbus::{Address, Clock, Key, Letter, Time, TimerId};

use crate::game::{AUDIO, Game, HUD, Log, MAILBOX, NEWS, POISON, SOUNDS, WEATHER, millis, pick};

/// The ids that the owner holds, which must mean the same after a load.
#[derive(Clone, Serialize, Deserialize)]
pub struct Handles {
    pub turns: Clock,
    pub timers: Vec<TimerId>,
}

impl Handles {
    pub fn recent_timer(&self, rng: &mut Rng) -> TimerId {
        pick(rng, &self.timers[self.timers.len().saturating_sub(16)..])
    }
}

fn address(game: &impl Game, rng: &mut Rng) -> Address {
    let others =
        [NEWS.into(), WEATHER.into(), MAILBOX.into(), SOUNDS.into(), HUD.into(), AUDIO.into()];
    if rng.u32(..4) == 0 { pick(rng, &others) } else { game.actor(rng) }
}

pub fn letter<G: Game>(game: &G, handles: &Handles, rng: &mut Rng) -> Letter<G::Message> {
    let letter = Letter::new(address(game, rng), G::message(rng));
    let key = pick(rng, &[POISON, Key::new(u64::MAX)]);
    let span: Time = match rng.u32(..10) {
        0 | 1 => handles.turns.units(rng.u64(1..6)),
        // Up to the wheel's top level, and past what a double holds exactly.
        2 => Duration::from_nanos(rng.u64(..) >> rng.u32(2..34)).into(),
        _ => Duration::from_nanos(rng.u64(1..500_000_000)).into(),
    };
    let letter = match rng.u32(..8) {
        0..3 => letter,
        3..6 => letter.after(span),
        6 => letter.at(span),
        _ => letter.every(span).times(rng.u32(1..20)),
    };
    match rng.u32(..18) {
        0 => letter.urgent(),
        1 => letter.expires_after(millis(rng.u64(..20))),
        2..5 => letter.owned_by(game.actor(rng)),
        5 => letter.harmless().from_inbox(MAILBOX),
        6 => letter.keep_first(key),
        7 => letter.keep_latest(key),
        8 => letter.refresh(key),
        9 => letter.stack(key),
        10 => letter.cooldown(key, span),
        11 => letter.unique(),
        12 => letter.unique_within(span),
        13 => letter.unique_hashed(),
        _ => letter,
    }
}

pub fn change(rng: &mut Rng) -> Change {
    let span = millis(rng.u64(..300));
    let speed = Change::speed(f64::from(rng.u32(1..40)) / 7.0);
    let (pause, resume) = (Change::PAUSE, Change::RESUME);
    let moves = [Change::after(span), Change::at(span * 9), Change::extend(span)];
    let moved = pick(rng, &moves);
    pick(rng, &[moved, moved, Change::shorten(span), speed, pause, resume, resume])
}

pub fn call<G: Game>(game: &mut G, handles: &mut Handles, rng: &mut Rng, log: &mut Log) {
    let (to, actor, message) = (address(game, rng), game.actor(rng), G::message(rng));
    let (letter, timer) = (letter(game, handles, rng), handles.recent_timer(rng));
    let delay = millis(rng.u64(1..900));
    let bus = game.bus();
    match rng.u32(..50) {
        0..6 => bus.send(to, message),
        6..9 => handles.timers.push(bus.send_after(delay, to, message)),
        9 => handles.timers.push(bus.send_every(delay / 8, to, message)),
        10..24 => handles.timers.extend(bus.post(letter)),
        24 | 25 => log.note("cancel", bus.cancel(timer)),
        26 => log.note("cancel_key", bus.cancel_key(actor, POISON)),
        27 => log.note("cancel_owned", bus.cancel_owned(actor)),
        28 => log.note("cancel_where", bus.cancel_where(|timer| timer.to == to)),
        29 => log.note("take_timers", bus.take_timers(timer)),
        30..33 => log.note("retime", bus.retime(timer, change(rng))),
        33 => log.note("retime by key", bus.retime((actor, POISON), change(rng))),
        34 => log.note("retime by owner", bus.retime(Select::owned_by(actor), change(rng))),
        35 | 36 => log.note("advance", bus.advance(handles.turns, rng.u64(..3))),
        37 => log.note("next_due", (bus.next_due(), bus.next_due_on(handles.turns))),
        38 => bus.set_budget(pick(rng, &[None, None, Some(10), Some(200)])),
        39 => {
            bus.take_in();
            log.note("queued", bus.queued().last());
            log.note("drop_queued", bus.drop_queued(|address, _| address == actor));
        }
        40 => log.note("drop_mail", bus.drop_mail(MAILBOX, |mail| mail.frame % 2 == 0)),
        41 => log.note("take_mail", (bus.inboxes_with_mail(), bus.take_mail(MAILBOX))),
        42 => log.note("dead letters", bus.take_dead_letters()),
        43 => log.note("last", bus.last(WEATHER)),
        44 => {
            let mail = Vec::from_iter((0..30).map(|_| (game.actor(rng), G::message(rng))));
            game.bus().par_send(mail);
        }
        _ => game.call(rng, log),
    }
}
