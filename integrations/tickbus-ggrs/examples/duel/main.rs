//! A duel with rollback netcode: first GGRS's sync test, then two processes over a bad connection.
//! With `--desync`, one of them has a fault, and the example finds it.

mod game;
mod peer;
mod play;
mod socket;

use std::env;
use std::process::ExitCode;

use peer::Report;
use play::{FRAMES, Outcome, Result};
use tickbus::{Dispatch, desync};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let agreed = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => duel(false),
        ["--desync"] => duel(true),
        ["--peer", player @ ("0" | "1"), ref fault @ ..] => {
            peer::run(usize::from(player == "1"), fault == ["--desync"]).map(|()| true)
        }
        _ => Err("usage: duel [--desync]".into()),
    };
    agreed.map_or_else(
        |error| {
            eprintln!("duel: {error}");
            ExitCode::from(2)
        },
        |agreed| ExitCode::from(u8::from(!agreed)),
    )
}

/// Whether all the machines agree.
fn duel(has_fault: bool) -> Result<bool> {
    let truth = play::without_rollback()?;
    println!("no rollback: {FRAMES} frames, {} sounds", truth.sounds.len());
    let mut agreed = check("sync test", &play::sync_test()?, &truth);

    let reports = peer::play_both(has_fault)?;
    for (report, dispatch) in reports.iter().zip(peer::DISPATCH) {
        agreed &= check(&format!("{dispatch:?} peer"), &report.outcome, &truth);
    }
    if reports[0].outcome.checksums != reports[1].outcome.checksums {
        explain(reports)?;
    }
    Ok(agreed)
}

fn check(name: &str, outcome: &Outcome, truth: &Outcome) -> bool {
    let Outcome { checksums, sounds, simulated, mispredicted } = outcome;
    print!("{name}: simulated {simulated} frames, {mispredicted} of them mispredicted; ");
    let differs = |&frame: &usize| checksums.get(frame) != truth.checksums.get(frame);
    match (0..=FRAMES as usize).find(differs) {
        Some(frame) => println!("its checksum differs in frame {frame}"),
        None if *sounds != truth.sounds => println!("it played other sounds"),
        None => {
            println!("agrees on every confirmed frame, and played each sound once");
            return true;
        }
    }
    false
}

/// Replays both recordings, each on the world that its peer began with.
fn explain([mut first, mut second]: [Report; 2]) -> Result<()> {
    let [mut ours, mut theirs] = [Dispatch::Serial; 2].map(game::rules);
    let recordings =
        [ours.loader().recording(first.recording)?, theirs.loader().recording(second.recording)?];
    let replays = [ours.replay(&recordings[0]), theirs.replay(&recordings[1])];
    let worlds = [&mut first.world, &mut second.world];
    match desync::compare_event_recordings(replays, worlds, FRAMES as u64, |_, _| {}) {
        Some(difference) => println!("\n{difference}"),
        None => println!("\nboth delivered the same, so only their worlds differ"),
    }
    Ok(())
}
