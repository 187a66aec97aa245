//! The start-up of the game in the files, after a patch. The `snapshot` fuzz target uses it too.

use tickbus::{Clock, Dispatch, Inbox, Key, Letter, ListenerId, TimerId, Topic};

use crate::game::*;

pub const DEATHS: Topic = Topic::named("deaths");

/// What the patch adds.
pub struct Patch {
    pub bard: ListenerId,
    pub medals: Inbox,
    pub seasons: Clock,
    pub harvest: TimerId,
}

pub fn serial() -> Game {
    Game::builder().dispatch(Dispatch::Serial).build()
}

pub fn wire_original(bus: &mut Game) {
    bus.add_clock();
    bus.add(Unit::default());
    bus.mark_original_wiring();
}

pub fn wire_patch(bus: &mut Game) -> Patch {
    let (bard, medals, seasons) = (bus.add(Unit::default()), bus.add_inbox(), bus.add_clock());
    bus.subscribe_with_priority(bard, DEATHS, 3);
    bus.subscribe_inbox(medals, DEATHS);
    bus.keep_last(DEATHS, true);
    let harvest = Letter::new(medals, Msg::Note(90)).every(seasons.units(4)).owned_by(bard);
    let harvest = bus.post(harvest.keep_first(Key::named("harvest"))).unwrap();
    bus.send(bard, Msg::Note(91));
    bus.mark_wiring("medals");
    Patch { bard, medals, seasons, harvest }
}

pub fn patched() -> (Game, Patch) {
    let mut bus = serial();
    wire_original(&mut bus);
    let patch = wire_patch(&mut bus);
    (bus, patch)
}
