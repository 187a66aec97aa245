//! The frames of the scenario, with their rollbacks, and the save between its halves.

use std::iter;
use std::time::Duration;

use fastrand::Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tickbus::{Recording, Report, Snapshot, Trace, desync};

use crate::game::{Drain, Game, Log, MAILBOX, NEWS, POISON, SOUNDS, WEATHER, millis};
use crate::owner::{self, Handles};
use crate::producers::Outside;
use crate::threads::Threads;

const SEED: u64 = 0x7469_636b;
const FRAMES_IN_HALF: u32 = 60;
const STEP: Duration = Duration::from_nanos(16_666_667);

pub type Save<G> = SaveOf<
    Snapshot<<G as Game>::Message, <G as Game>::Listener>,
    Recording<<G as Game>::Message, <G as Game>::Listener>,
    <G as Game>::World,
>;

/// The middle of the game, and a recording of how it got there.
#[derive(Serialize, Deserialize)]
pub struct SaveOf<S, R, W> {
    pub snapshot: S,
    pub recording: R,
    pub rest: Rest<W>,
}

#[derive(Serialize, Deserialize)]
pub struct Rest<W> {
    first_world: W,
    rewinds: Vec<W>,
    world: W,
    handles: Handles,
    checksum: u64,
    digest: u64,
    seed: u64,
}

#[derive(Clone, Copy)]
pub enum Format {
    Json,
    Postcard,
}

impl Format {
    pub fn named(name: &str) -> Self {
        match name {
            "json" => Self::Json,
            "postcard" => Self::Postcard,
            _ => panic!("expected `json` or `postcard`, not `{name}`"),
        }
    }

    pub fn write(self, value: &impl Serialize) -> Vec<u8> {
        match self {
            Self::Json => serde_json::to_vec(value).unwrap(),
            Self::Postcard => postcard::to_allocvec(value).unwrap(),
        }
    }

    pub fn read<T: DeserializeOwned>(self, file: &[u8]) -> T {
        match self {
            Self::Json => serde_json::from_slice(file).unwrap(),
            Self::Postcard => postcard::from_bytes(file).unwrap(),
        }
    }
}

pub fn first_half<G: Game>(threads: &Threads, log: &mut Log) -> Save<G> {
    log.section(G::NAME, "first half");
    let (mut game, mut rng) = (new_game::<G>(threads), Rng::with_seed(SEED));
    game.populate(&mut rng);
    let (first_world, bus) = (game.world().clone(), game.bus());
    bus.add_fixed_inbox(MAILBOX).unwrap();
    bus.add_fixed_inbox(SOUNDS).unwrap();
    bus.subscribe_inbox(MAILBOX, NEWS);
    bus.keep_last(WEATHER, true);
    let timers = vec![bus.send_after(millis(500), WEATHER, G::message(&mut rng))];
    let handles = Handles { turns: bus.add_clock(), timers };
    bus.start_recording();

    let Run { mut game, handles, rng, rewinds, .. } = Run::new(game, handles, rng).play(log);
    let (world, bus) = (game.world().clone(), game.bus());
    let (checksum, digest, seed) = (bus.checksum(), bus.digest(), rng.get_seed());
    SaveOf {
        snapshot: bus.snapshot(),
        recording: bus.stop_recording().unwrap(),
        rest: Rest { first_world, rewinds, world, handles, checksum, digest, seed },
    }
}

pub fn second_half<G: Game>(threads: &Threads, save: Save<G>, log: &mut Log) {
    log.section(G::NAME, "second half");
    let SaveOf { snapshot, recording, rest } = save;
    let mut replayed = new_game::<G>(threads);
    *replayed.world() = rest.first_world;
    replayed.replay(&recording, &rest.rewinds);
    assert_eq!(replayed.bus().checksum(), rest.checksum, "the replay ends in another state");
    assert_eq!(*replayed.world(), rest.world, "the replay ends in another world");

    let mut game = new_game::<G>(threads);
    game.bus().restore(&snapshot);
    *game.world() = rest.world;
    assert_eq!(game.bus().checksum(), rest.checksum, "the save opens as another state");
    assert_eq!(game.bus().digest(), rest.digest, "the save opens with another digest");
    let mut run = Run::new(game, rest.handles, Rng::with_seed(rest.seed)).play(log);
    run.game.bus().timers().iter().for_each(|timer| log.note("timer", timer));

    // A patch adds an inbox at start-up, and the comparison finds it.
    let mut patched = new_game::<G>(threads);
    let bus = patched.bus();
    let medals = bus.add_inbox();
    bus.subscribe_inbox(medals, NEWS);
    bus.mark_wiring("medals");
    let loaded = bus.load(&snapshot, &bus.snapshot()).unwrap();
    log.note("patched", (loaded.inbox(medals), bus.checksum()));
    let difference = desync::compare_snapshots([&snapshot, &bus.snapshot()], bus.names());
    log.note("difference", difference.unwrap().to_string());
}

fn new_game<G: Game>(threads: &Threads) -> G {
    let builder = threads.builder().max_rounds(4).max_catch_up(3).merge_waiting(true);
    let mut game = G::new(builder.max_mail(60).max_dead_letters(8).max_rollback(12));
    let bus = game.bus();
    bus.hash_deliveries();
    bus.set_name(NEWS, "news").unwrap();
    bus.set_name(POISON, "poison").unwrap();
    game
}

struct Run<G: Game> {
    game: G,
    outside: Outside<G::Message>,
    handles: Handles,
    rng: Rng,
    rewinds: Vec<G::World>,
    reports: Vec<Report>,
}

impl<G: Game> Run<G> {
    fn new(mut game: G, handles: Handles, rng: Rng) -> Self {
        let outside = Outside::new(game.bus());
        Self { game, outside, handles, rng, rewinds: Vec::new(), reports: Vec::new() }
    }

    fn play(mut self, log: &mut Log) -> Self {
        let (mut saved, mut world) = (Snapshot::default(), self.game.world().clone());
        for frame in 0..FRAMES_IN_HALF {
            match frame % 20 {
                2 => {
                    self.game.bus().set_budget(None);
                    self.game.drain(Drain::Whole, Duration::ZERO);
                    self.outside.burst(&self.game, &mut self.rng);
                    self.frame(Drain::Whole, STEP, log);
                }
                5 => self.frame(Drain::Whole, millis(700), log),
                7 => self.frame(Drain::RunFor, millis(20), log),
                10 => {
                    self.game.bus().snapshot_into(&mut saved);
                    world.clone_from(self.game.world());
                }
                14 => {
                    self.game.bus().restore(&saved);
                    self.game.world().clone_from(&world);
                    self.rewinds.push(world.clone());
                    (10..14).for_each(|_| self.frame(Drain::Local, STEP, log));
                }
                16 => {
                    let bus = self.game.bus();
                    bus.confirm(bus.frame() - 2);
                    log.note("confirmed", Vec::from_iter(iter::from_fn(|| bus.take_mail(SOUNDS))));
                }
                17 => self.game.bus().start_trace(40),
                18 => self.note_trace(log),
                _ => {}
            }
            for _ in 0..12 {
                owner::call(&mut self.game, &mut self.handles, &mut self.rng, log);
            }
            for _ in 0..4 {
                self.outside.call(&self.game, &mut self.handles, &mut self.rng, log);
            }
            self.frame(Drain::Whole, STEP, log);
        }
        self.assert_every_fate_was_met();
        self
    }

    fn frame(&mut self, kind: Drain, dt: Duration, log: &mut Log) {
        let report = self.game.drain(kind, dt);
        self.reports.push(report);
        let bus = self.game.bus();
        log.note("frame", (bus.frame(), bus.now(), report));
        log.note("hashes", (bus.checksum(), bus.digest(), bus.delivery_hash()));
        log.note("world", self.game.world());
        self.outside.note_heard(log);
    }

    fn note_trace(&mut self, log: &mut Log) {
        let trace = self.game.bus().stop_trace().unwrap();
        let file = Format::Postcard.write(&trace);
        let trace: Trace = Format::Postcard.read(&file);
        log.note("trace file", file);
        trace.events().for_each(|event| log.note("trace", event.to_string()));
        log.note("diagram", trace.mermaid().to_string());
    }

    /// Platforms would also agree on a game in which nothing happens.
    fn assert_every_fate_was_met(&self) {
        let counts = |report: &Report| {
            let Report { delivered, unhandled, inboxed, dead, cancelled, merged, .. } = *report;
            [
                delivered,
                unhandled,
                inboxed,
                dead,
                cancelled,
                merged,
                report.skipped,
                report.held_over,
            ]
        };
        for fate in 0..counts(&Report::default()).len() {
            assert!(self.reports.iter().any(|report| counts(report)[fate] > 0), "no fate {fate}");
        }
    }
}
