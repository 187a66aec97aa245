//! Reads the command line and starts one of the three ways to play.

mod auto;
mod terminal;
#[cfg(feature = "window")]
mod window;

use std::error::Error;
use std::io::{self, Write};
use std::num::NonZeroU64;
use std::process::ExitCode;

use lexopt::Arg::{Long, Short};
use mahjong::game::{Game, shuffled};
use mahjong::messages::PERSON;
use tickbus::Dispatch;

const USAGE: &str = "\
Usage: mahjong [options]

  --auto           four computer players, in simulated time; prints totals
  --games N        how many games --auto plays (default 1)
  --seed S         the same seed deals the same tiles (default: random; 0 with --auto)
  --dispatch MODE  serial, parallel or auto (default)
  --terminal       play in the terminal even if built with --features window
  -h, --help       print this";

fn main() -> ExitCode {
    let Err(error) = run() else {
        return ExitCode::SUCCESS;
    };
    // Whoever was reading the output has seen enough.
    if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut auto, mut terminal) = (false, false);
    let (mut games, mut seed, mut dispatch) = (None, None, Dispatch::Auto);
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("auto") => auto = true,
            Long("terminal") => terminal = true,
            Long("games") => {
                games = Some(value(&mut parser, "--games", "a whole number from 1", number)?)
            }
            Long("seed") => {
                seed =
                    Some(value(&mut parser, "--seed", "a whole number from 0 to 2^64 - 1", number)?)
            }
            Long("dispatch") => {
                dispatch = value(&mut parser, "--dispatch", "serial, parallel or auto", mode)?
            }
            Long("help") | Short('h') => return Ok(writeln!(io::stdout(), "{USAGE}")?),
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }

    if auto {
        let rng = fastrand::Rng::with_seed(seed.unwrap_or(0));
        return Ok(auto::play(games.map_or(1, NonZeroU64::get), rng, dispatch)?);
    }
    if games.is_some() {
        return Err("--games needs --auto".into());
    }
    let mut rng = seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed);
    let game = Game::new(shuffled(&mut rng), &[PERSON], dispatch);
    if !terminal {
        #[cfg(feature = "window")]
        return window::play(game);
    }
    Ok(terminal::play(game)?)
}

/// Reads the value of `flag`, or says what was `wanted`.
fn value<T>(
    parser: &mut lexopt::Parser,
    flag: &str,
    wanted: &str,
    parse: fn(&str) -> Option<T>,
) -> Result<T, String> {
    let text = parser.value().map_err(|_| format!("{flag} needs {wanted}"))?;
    text.to_str().and_then(parse).ok_or_else(|| format!("{flag} needs {wanted}, not {text:?}"))
}

fn number<T: std::str::FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn mode(text: &str) -> Option<Dispatch> {
    match text {
        "serial" => Some(Dispatch::Serial),
        "parallel" => Some(Dispatch::Parallel),
        "auto" => Some(Dispatch::Auto),
        _ => None,
    }
}
