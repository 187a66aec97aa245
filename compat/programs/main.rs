//! Runs the release's seeded random programs, and writes down all that they see.
//!
//! `scripts/compat.sh` builds this on both versions of the library and compares the transcripts.
//! The release writes the save files, and both versions read those.

mod files;
#[allow(dead_code, unused_imports, clippy::all)]
#[rustfmt::skip]
#[path = "../../target/compat/release/tests/model/mod.rs"]
mod model;
mod script;
mod transcript;

use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use tickbus::Dispatch;

use files::Files;
use model::Mode;
use model::dice::Dice;
use model::generate::Generator;
use model::subject::Subject;
use transcript::Transcript;

const PLAIN_SEEDS: Range<u64> = 0..200;
const SAVED_SEEDS: Range<u64> = 200..280;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (writes, directory, out) = match &arguments[..] {
        [role, directory, out] if role == "write" || role == "read" => {
            (role == "write", Path::new(directory), Path::new(out))
        }
        _ => {
            eprintln!("usage: programs write|read SAVE_FILE_DIRECTORY TRANSCRIPT_DIRECTORY");
            return ExitCode::from(2);
        }
    };

    let mut transcript = Transcript::create(out, "programs");
    PLAIN_SEEDS.for_each(|seed| run(seed, &mut transcript));
    let mut files = Files::new(directory, writes, out);
    SAVED_SEEDS.for_each(|seed| files.run(seed));
    ExitCode::SUCCESS
}

fn run(seed: u64, transcript: &mut Transcript) {
    let bytes = bytes(seed);
    let (mut generator, setup) = Generator::new(Dice::new(&bytes));
    let mut subject = Subject::new(setup, mode(seed));
    for number in 0.. {
        let Some(call) = generator.next() else { break };
        transcript.place = format!("seed {seed}, call {number}");
        generator.observe(&transcript.apply(&mut subject, &call));
    }
}

/// The bytes that spell a seed's program.
fn bytes(seed: u64) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut bytes = vec![0; rng.usize(100..3000)];
    rng.fill(&mut bytes);
    bytes
}

fn mode(seed: u64) -> Mode {
    let dispatch = match seed % 8 {
        0 => Dispatch::Parallel,
        1 => Dispatch::Auto,
        _ => Dispatch::Serial,
    };
    Mode { dispatch, threads: 2 }
}
