//! One machine's side of the duel, whatever the session.

use std::error::Error;
use std::net::SocketAddr;
use std::thread::{self, JoinHandle};

use serde::{Deserialize, Serialize};
use tickbus::events::AnyMessage;
use tickbus::{Dispatch, Producer};
use tickbus_ggrs::ggrs::{self, Frame, SessionBuilder};
use tickbus_ggrs::{Game as _, Rollback, Session};

use crate::game::{self, AUDIO, Blessing, Game, Press, STEP, Sound, World};

pub const FRAMES: Frame = 3600;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct Config;

impl ggrs::Config for Config {
    type Input = Press;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = SocketAddr;
}

/// What a machine made of the duel.
#[derive(Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Of each confirmed frame, from 0 to `FRAMES`.
    pub checksums: Vec<u64>,
    /// What its audio thread played, with the frame.
    pub sounds: Vec<(u64, Sound)>,
    /// How many frames it simulated, the second and later times too.
    pub simulated: u64,
    /// How many of those had an input that turned out wrong.
    pub mispredicted: u64,
}

/// The threads' ends of a game.
struct Outside {
    priest: Producer<AnyMessage>,
    /// The last frame that the priest has worked on.
    blessed: Frame,
    audio: JoinHandle<Vec<(u64, Sound)>>,
}

impl Outside {
    fn start(dispatch: Dispatch, world: World) -> Result<(Game, Self)> {
        let mut events = game::rules(dispatch);
        let mut speakers = events.add_receiver(AUDIO, 1 << 16)?;
        events.only_confirmed(AUDIO);
        let audio = thread::spawn(move || {
            let mail = std::iter::from_fn(|| speakers.recv().ok());
            mail.filter_map(|mail| Some((mail.frame, *mail.message.get()?))).collect()
        });
        let priest = events.producer().redelivering();
        Ok(((events, world), Self { priest, blessed: 0, audio }))
    }

    /// Sends once for each hundredth frame, just before it is first simulated.
    fn bless(&mut self, frame: Frame) -> Result<()> {
        if frame % 100 == 0 && self.blessed < frame {
            self.blessed = frame;
            self.priest.send(game::id(frame as usize / 100 % 2), Blessing.into())?;
        }
        Ok(())
    }

    /// Dropping the game ends the audio thread.
    fn stop(self, game: Game, outcome: Outcome) -> Outcome {
        drop(game);
        let mut sounds = self.audio.join().expect("the audio thread does not panic");
        sounds.retain(|&(frame, _)| frame <= FRAMES as u64);
        Outcome { sounds, ..outcome }
    }
}

pub struct Machine {
    pub rollback: Rollback<Game>,
    outside: Outside,
    outcome: Outcome,
}

impl Machine {
    pub fn new(dispatch: Dispatch, world: World) -> Result<Self> {
        let (game, outside) = Outside::start(dispatch, world)?;
        Ok(Self { rollback: Rollback::new(game, STEP), outside, outcome: Outcome::default() })
    }

    pub fn is_done(&self) -> bool {
        self.outcome.checksums.len() > FRAMES as usize
    }

    /// Call with the local inputs for `frame` added.
    pub fn advance(&mut self, session: &mut impl Session<Config>, frame: Frame) -> Result<()> {
        self.outside.bless(frame)?;
        let outcome = &mut self.outcome;
        self.rollback.advance(session, |(events, _), inputs| {
            let mut is_wrong = false;
            for (player, &(press, _)) in inputs.iter().enumerate() {
                is_wrong |= press != game::press(player, events.frame() as Frame);
                events.send(player, press);
            }
            outcome.simulated += 1;
            outcome.mispredicted += u64::from(is_wrong);
        })?;
        let confirmed = self.rollback.confirmed().iter().filter(|(frame, _)| *frame <= FRAMES);
        outcome.checksums.extend(confirmed.map(|(_, checksum)| checksum));
        Ok(())
    }

    pub fn stop(self) -> Outcome {
        self.outside.stop(self.rollback.into_game(), self.outcome)
    }
}

/// The duel with every input known, and no GGRS.
pub fn without_rollback() -> Result<Outcome> {
    let (mut game, mut outside) = Outside::start(Dispatch::Serial, game::world())?;
    let mut checksums = vec![game.checksum()];
    for frame in 0..FRAMES {
        outside.bless(frame)?;
        (0..2).for_each(|player| game.0.send(player, game::press(player, frame)));
        game.drain(STEP, true);
        game.0.confirm(u64::MAX);
        checksums.push(game.checksum());
    }
    Ok(outside.stop(game, Outcome { checksums, simulated: FRAMES as u64, ..Outcome::default() }))
}

pub fn sync_test() -> Result<Outcome> {
    let mut session = SessionBuilder::new().with_check_distance(7).start_synctest_session()?;
    let mut machine = Machine::new(Dispatch::Auto, game::world())?;
    while !machine.is_done() {
        let frame = session.current_frame();
        for player in 0..2 {
            session.add_local_input(player, game::press(player, frame))?;
        }
        machine.advance(&mut session, frame)?;
    }
    Ok(machine.stop())
}
