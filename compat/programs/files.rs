//! Programs that are saved every few calls, and carry on from the release's files on a new bus.

use std::path::Path;
use std::{fs, iter};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tickbus::{Bus, DeadLetter, Inbox, Mail, Recording, Replay, Report, Snapshot};

use crate::model::actor::{Actor, Msg};
use crate::model::call::{Answer, Call, LaneKind, Setup};
use crate::model::dice::Dice;
use crate::model::generate::Generator;
use crate::model::glue::World;
use crate::model::sender::Sender;
use crate::model::subject::{Subject, build, catch_boom};
use crate::transcript::Transcript;

const CALLS_PER_SAVE: usize = 40;

/// What a game may keep in a file of its own, outside any snapshot.
type Values = (Report, Vec<Mail<Msg>>, Vec<DeadLetter<Msg>>);

pub struct Files<'a> {
    directory: &'a Path,
    writes: bool,
    snapshots: Transcript,
    recordings: Transcript,
    values: Transcript,
}

impl<'a> Files<'a> {
    pub fn new(directory: &'a Path, writes: bool, out: &Path) -> Self {
        let [snapshots, recordings, values] =
            ["snapshots", "recordings", "values"].map(|name| Transcript::create(out, name));
        Self { directory, writes, snapshots, recordings, values }
    }

    pub fn run(&mut self, seed: u64) {
        let (bytes, mode) = (crate::bytes(seed), crate::mode(seed));
        let (mut generator, setup) = Generator::new(Dice::new(&bytes));
        let mut subject = Subject::new(setup, mode);
        let mut inboxes = Vec::from_iter((0..crate::model::call::FIXED_IDS).map(Inbox::fixed));
        subject.bus.start_recording();
        let mut saves = 0;
        for number in 1.. {
            let Some(call) = generator.next() else { break };
            // This loop records all the time, so the program's own recordings are left out.
            if !matches!(call, Call::Record | Call::Replay) {
                self.snapshots.place = format!("seed {seed}, call {number}");
                let outcome = self.snapshots.apply(&mut subject, &call);
                if let Answer::Inbox(inbox) = outcome.answer {
                    inboxes.push(inbox);
                }
                generator.observe(&outcome);
            }
            if number % CALLS_PER_SAVE == 0 {
                self.save(&format!("{seed}-{saves}"), &mut subject.bus, &inboxes);
                let snapshots: [Snapshot<Msg, Actor>; 2] =
                    self.load(&format!("{seed}-{saves}-snapshot"));
                self.snapshots.note("loaded", snapshots.each_ref().map(Snapshot::checksum));
                carry_on(&mut subject, build(setup, mode), &snapshots[saves % 2]);
                saves += 1;
            }
        }
        self.check_the_rest(seed, setup);
    }

    fn save(&self, name: &str, bus: &mut Bus<Msg, Actor>, inboxes: &[Inbox]) {
        if !self.writes {
            return;
        }
        self.write(&format!("{name}-recording"), &bus.stop_recording().expect("a recording"));
        self.write(&format!("{name}-snapshot"), &bus.snapshot());
        let mut mail = Vec::new();
        for &inbox in inboxes {
            mail.extend(iter::from_fn(|| bus.take_mail(inbox)));
        }
        let values: Values = (bus.last_report(), mail, bus.take_dead_letters());
        self.write(&format!("{name}-values"), &values);
    }

    /// Goes by the files that are there, so it does not depend on how the program went today.
    fn check_the_rest(&mut self, seed: u64, setup: Setup) {
        let directory = self.directory;
        let names = (0..).map(|save| format!("{seed}-{save}"));
        let exists = |name: &String| directory.join(format!("{name}-recording.json")).exists();
        for name in names.take_while(exists) {
            self.recordings.place = format!("{name}-recording");
            for recording in self.load(&format!("{name}-recording")) {
                replay(&recording, seed, setup, &mut self.recordings);
            }
            self.values.place = format!("{name}-values");
            for values in self.load(&format!("{name}-values")) {
                note_values(values, &mut self.values);
            }
        }
    }

    fn write(&self, name: &str, value: &impl Serialize) {
        let path = self.directory.join(name);
        let text = serde_json::to_vec(value).expect("JSON takes the value");
        let binary = postcard::to_allocvec(value).expect("postcard takes the value");
        for (extension, bytes) in [("json", text), ("postcard", binary)] {
            fs::write(path.with_extension(extension), bytes).expect("the file can be written");
        }
    }

    /// The value from the JSON file, and from the postcard file.
    fn load<T: DeserializeOwned>(&self, name: &str) -> [T; 2] {
        let read = |extension| {
            let path = self.directory.join(name).with_extension(extension);
            fs::read(&path).unwrap_or_else(|e| panic!("{}: {e}", path.display()))
        };
        [
            serde_json::from_slice(&read("json"))
                .unwrap_or_else(|e| panic!("the release's {name}.json does not open: {e}")),
            postcard::from_bytes(&read("postcard"))
                .unwrap_or_else(|e| panic!("the release's {name}.postcard does not open: {e}")),
        ]
    }
}

/// Moves the program to a new bus, which knows only what the snapshot tells it.
fn carry_on(subject: &mut Subject, mut bus: Bus<Msg, Actor>, snapshot: &Snapshot<Msg, Actor>) {
    bus.restore(snapshot);
    for sender in subject.producers.iter_mut().flatten() {
        let is_shared = matches!(sender, Sender::Shared(_));
        *sender = Sender::new(&bus, if is_shared { LaneKind::Shared } else { LaneKind::Producer });
    }
    bus.start_recording();
    subject.bus = bus;
}

fn replay(recording: &Recording<Msg, Actor>, seed: u64, setup: Setup, out: &mut Transcript) {
    let mode = crate::mode(seed);
    let world = World::new(mode);
    let mut replay = Replay::new(recording, build(setup, mode));
    loop {
        let step = catch_boom(|| replay.step_with(&world));
        out.note_each("delivery", world.take_deliveries());
        out.note("checksum", replay.bus().checksum());
        match step {
            Ok(Some(report)) => out.note_report("report", report),
            Ok(None) => break,
            Err(boom) => out.note("panic", boom),
        }
    }
    note_dead_letters(replay.into_bus().take_dead_letters(), out);
}

fn note_values((report, mail, dead): Values, out: &mut Transcript) {
    out.note_report("report", report);
    out.note_each("mail", mail.iter().map(|m| (m.message.stamp, m.to, m.from, m.due, m.frame)));
    note_dead_letters(dead, out);
}

fn note_dead_letters(dead: Vec<DeadLetter<Msg>>, out: &mut Transcript) {
    out.note_each("dead letter", dead.iter().map(|d| (d.message.stamp, d.to, d.from, d.reason)));
}
