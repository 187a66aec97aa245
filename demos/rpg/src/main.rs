//! Reads the command line, plays the frames, and prints the account.

mod game;
mod recruiter;
mod save;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::{Parser, ValueEnum};
use tickbus::Dispatch;

use game::Game;

/// A village holds out against a horde. The last line printed is a checksum of the whole game.
#[derive(Parser)]
#[command(allow_negative_numbers = true)]
struct Options {
    /// The same seed gives the same fight. A loaded game keeps its own [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The frame at which to stop, counted from the game's start. A second has 20
    #[arg(long, value_name = "N", default_value_t = 1200)]
    frames: u64,
    /// Whether handlers run on several threads
    #[arg(long, value_name = "MODE", default_value = "auto")]
    dispatch: Mode,
    /// After each frame, rewind this many and play them again
    #[arg(long, value_name = "N", default_value_t = 0)]
    rollback: usize,
    /// Save the game at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Go on from a saved game
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
}

#[derive(Clone, ValueEnum)]
enum Mode {
    Auto,
    Serial,
    Parallel,
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> anyhow::Result<()> {
    let mut game = Game::new(match options.dispatch {
        Mode::Auto => Dispatch::Auto,
        Mode::Serial => Dispatch::Serial,
        Mode::Parallel => Dispatch::Parallel,
    });
    match &options.load {
        Some(path) => save::read(&mut game, path)?,
        None => game.start(options.seed.unwrap_or(0)),
    }
    if options.seed.is_some_and(|seed| seed != game.seed()) {
        eprintln!("warning: --seed is ignored, as the saved game has the seed {}", game.seed());
    }
    let (from, to) = (game.events.frame(), options.frames);
    ensure!(from <= to, "the saved game is at frame {from}, which is past --frames {to}");

    game.play_until(to, options.rollback);
    if let Some(path) = &options.save {
        save::write(&mut game, path)?;
    }
    match print(&mut game) {
        // Whoever was reading has seen enough.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        printed => Ok(printed?),
    }
}

fn print(game: &mut Game) -> io::Result<()> {
    let mut out = io::stdout().lock();
    ui::print(&mut game.world, &mut out)?;
    writeln!(out, "checksum {:016x}", game.checksum())
}
