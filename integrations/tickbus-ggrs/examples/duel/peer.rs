//! A peer in a process of its own.
//!
//! It writes its address as a line, reads the other's, plays, and writes a line of JSON. It then
//! answers the other peer until its input is closed.

use std::io::{self, BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use serde::{Deserialize, Serialize};
use tickbus::Dispatch;
use tickbus::events::RecordingFile;
use tickbus_ggrs::ggrs::{GgrsEvent, PlayerType, SessionBuilder, SessionState};

use crate::game::{self, World};
use crate::play::{Config, Machine, Outcome, Result};
use crate::socket::BadSocket;

const PACE: Duration = Duration::from_millis(1);
pub const DISPATCH: [Dispatch; 2] = [Dispatch::Serial, Dispatch::Parallel];

/// What a player would attach to a bug report.
#[derive(Serialize, Deserialize)]
pub struct Report<R = RecordingFile> {
    pub outcome: Outcome,
    /// As it was when the recording began.
    pub world: World,
    pub recording: R,
}

/// The main function of the peer's process.
pub fn run(player: usize, has_fault: bool) -> Result<()> {
    let socket = BadSocket::bind(player as u64)?;
    println!("{}", socket.address()?);
    let other = io::stdin().lines().next().ok_or("no address came")??.parse()?;
    let mut session = SessionBuilder::<Config>::new()
        .with_disconnect_timeout(Duration::from_secs(30))
        .add_player(PlayerType::Local, player)?
        .add_player(PlayerType::Remote(other), 1 - player)?
        .start_p2p_session(socket)?;
    let parent = thread::spawn(|| io::stdin().lines().count());

    let mut world = game::world();
    world[0].critical += u32::from(has_fault);
    let mut machine = Machine::new(DISPATCH[player], world.clone())?;
    machine.rollback.game_mut().0.start_recording();
    while !machine.is_done() {
        thread::sleep(PACE);
        session.poll_remote_clients();
        let is_alone =
            session.events().any(|event| matches!(event, GgrsEvent::Disconnected { .. }));
        if is_alone || parent.is_finished() {
            return Err("the other peer is gone".into());
        }
        if session.current_state() == SessionState::Running {
            let frame = session.current_frame();
            session.add_local_input(player, game::press(player, frame))?;
            machine.advance(&mut session, frame)?;
        }
    }

    let recording = machine.rollback.game_mut().0.stop_recording().ok_or("no recording")?;
    let report = serde_json::to_string(&Report { outcome: machine.stop(), world, recording })?;
    // Writing can block, and the other peer may still lack an input.
    thread::spawn(move || println!("{report}"));
    while !parent.is_finished() {
        thread::sleep(PACE);
        session.poll_remote_clients();
    }
    Ok(())
}

/// The parent's handle. Dropping it ends the process.
struct Peer {
    process: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Peer {
    fn start(player: usize, has_fault: bool) -> Result<Self> {
        let mut process = Command::new(env::current_exe()?)
            .args(["--peer", &player.to_string()])
            .args(has_fault.then_some("--desync"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().expect("it is piped")).lines();
        Ok(Self { process, output })
    }

    fn read(&mut self) -> Result<String> {
        Ok(self.output.next().ok_or("a peer has failed")??)
    }

    fn write(&mut self, line: &str) -> io::Result<()> {
        writeln!(self.process.stdin.as_mut().expect("it is piped"), "{line}")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.process.wait();
    }
}

/// Plays the duel in two processes. Any fault is the second's.
pub fn play_both(has_fault: bool) -> Result<[Report; 2]> {
    let (mut first, mut second) = (Peer::start(0, false)?, Peer::start(1, has_fault)?);
    first.write(&second.read()?)?;
    second.write(&first.read()?)?;
    Ok([serde_json::from_str(&first.read()?)?, serde_json::from_str(&second.read()?)?])
}
