//! Rollback netcode. Two peers play one duel over a slow network. Each guesses the other's input,
//! rolls back up to 8 frames when the guess was wrong, and compares checksums with the other on
//! every confirmed frame. On a mismatch it compares the peers' recordings, prints the first
//! difference and fails. `--desync` causes one, by giving a peer other rules.
//!
//! ```text
//! cargo run --release --example rollback
//! ```

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::time::Duration;

use fastrand::Rng;
use tickbus::{
    Bus, Context, Dispatch, Inbox, Listener, ListenerId, Replay, Snapshot, TimerId, desync,
};

const FRAMES: usize = 3600;
const STEP: Duration = Duration::from_nanos(16_666_667);
const MAX_ROLLBACK: usize = 8;
const FIGHTERS: [ListenerId; 2] = [ListenerId::fixed(0), ListenerId::fixed(1)];
const PORTS: [Inbox; 2] = [Inbox::fixed(0), Inbox::fixed(1)];

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
enum Input {
    Walk(i32),
    Punch,
}

#[derive(Clone, Debug, Hash)]
enum Msg {
    Input(Input),
    /// The wind-up is over.
    Swing,
    Fist {
        x: i32,
    },
}

/// The world that the fighters are lent. No checksum covers it.
#[derive(Clone, Copy)]
struct Rules {
    /// A fighter who has taken this many hits punches from a step further on.
    rage_after: u32,
}

/// Its timer is part of the state: a rollback unsets one, or brings a cancelled one back.
#[derive(Clone, Hash)]
struct Fighter {
    rival: ListenerId,
    x: i32,
    wind_up: Option<TimerId>,
    hits_taken: u32,
}

impl Listener<Msg, Rules> for Fighter {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg, Rules>) -> bool {
        match *message {
            Msg::Input(_) if self.wind_up.is_some() => {}
            Msg::Input(Input::Walk(step)) => self.x = (self.x + step).clamp(0, 30),
            Msg::Input(Input::Punch) => {
                self.wind_up = Some(cx.send_after(STEP * 12, cx.me(), Msg::Swing));
            }
            Msg::Swing => {
                self.wind_up = None;
                let lunge = i32::from(self.hits_taken >= cx.world().rage_after);
                cx.send(self.rival, Msg::Fist { x: self.x + lunge });
            }
            Msg::Fist { x } if x.abs_diff(self.x) > 10 => {}
            Msg::Fist { .. } => {
                self.hits_taken += 1;
                if let Some(interrupted) = self.wind_up.take() {
                    cx.cancel(interrupted);
                }
            }
        }
        true
    }
}

/// What one peer tells the other about a frame. The network is a bus too: a packet is a delayed
/// message to an inbox.
enum Packet {
    Input(usize, Input),
    Checksum(usize, u64),
}

/// A simulated frame: what it was given, and what came of it.
struct Frame {
    local: Input,
    remote: Input,
    checksum: u64,
}

struct Peer {
    side: usize,
    bus: Bus<Msg, Fighter>,
    /// The state before frame `n` is at `n % MAX_ROLLBACK`.
    saved: [Snapshot<Msg, Fighter>; MAX_ROLLBACK],
    frames: Vec<Frame>,
    remote_inputs: BTreeMap<usize, Input>,
    remote_checksums: BTreeMap<usize, u64>,
    /// This many frames ran with the true inputs, and this many of those match the other peer's.
    confirmed: usize,
    compared: usize,
    /// The depth of each rollback.
    rollbacks: Vec<usize>,
    rng: Rng,
    rules: Rules,
}

fn new_bus(dispatch: Dispatch) -> Bus<Msg, Fighter> {
    let mut bus = Bus::builder().dispatch(dispatch).build();
    // Without this, a fist that differs would show only once it changed a fighter.
    bus.hash_deliveries();
    for (id, name) in FIGHTERS.into_iter().zip(["left", "right"]) {
        bus.set_name(id, name).expect("it has no other name");
    }
    bus
}

impl Peer {
    fn new(side: usize, dispatch: Dispatch) -> Peer {
        let mut bus = new_bus(dispatch);
        for (id, rival, x) in [(FIGHTERS[0], FIGHTERS[1], 5), (FIGHTERS[1], FIGHTERS[0], 25)] {
            let fighter = Fighter { rival, x, wind_up: None, hits_taken: 0 };
            bus.add_fixed(id, fighter).expect("the id is free");
        }
        bus.start_recording();
        Peer {
            side,
            saved: std::array::from_fn(|_| bus.snapshot()),
            bus,
            frames: Vec::new(),
            remote_inputs: BTreeMap::new(),
            remote_checksums: BTreeMap::new(),
            confirmed: 0,
            compared: 0,
            rollbacks: Vec::new(),
            rng: Rng::with_seed(side as u64),
            rules: Rules { rage_after: 3 },
        }
    }

    fn tick(&mut self, network: &mut Bus<Packet>) -> Result<(), String> {
        while let Some(mail) = network.take_mail(PORTS[self.side]) {
            match mail.message {
                Packet::Input(n, input) => _ = self.remote_inputs.insert(n, input),
                Packet::Checksum(n, sum) => _ = self.remote_checksums.insert(n, sum),
            }
        }
        self.roll_back();

        let next = self.frames.len();
        while self.confirmed < next && self.remote_inputs.contains_key(&self.confirmed) {
            let checksum = self.frames[self.confirmed].checksum;
            self.transmit(Packet::Checksum(self.confirmed, checksum), network);
            self.confirmed += 1;
        }
        // A peer that is too far ahead to roll back stalls until the other's input arrives.
        if next < FRAMES && next - self.confirmed < MAX_ROLLBACK {
            let input = self.read_joystick();
            self.transmit(Packet::Input(next, input), network);
            self.simulate(input);
        }
        self.compare()
    }

    /// The other's input for frame `n` if it has arrived, or else the last one before it.
    fn predict(&self, n: usize) -> Input {
        let latest = self.remote_inputs.range(..=n).next_back();
        latest.map_or(Input::Walk(0), |(_, &input)| input)
    }

    /// Goes back to the first frame that ran with a wrong guess, and runs again from there.
    fn roll_back(&mut self) {
        let mut unconfirmed = self.confirmed..self.frames.len();
        if let Some(wrong) = unconfirmed.find(|&n| self.frames[n].remote != self.predict(n)) {
            self.rollbacks.push(self.frames.len() - wrong);
            self.bus.restore(&self.saved[wrong % MAX_ROLLBACK]);
            for frame in self.frames.split_off(wrong) {
                self.simulate(frame.local);
            }
        }
    }

    fn simulate(&mut self, local: Input) {
        let n = self.frames.len();
        self.bus.snapshot_into(&mut self.saved[n % MAX_ROLLBACK]);

        // Both peers must send in the same order, whichever fighter is theirs.
        let remote = self.predict(n);
        for (side, fighter) in FIGHTERS.into_iter().enumerate() {
            let input = if side == self.side { local } else { remote };
            self.bus.send(fighter, Msg::Input(input));
        }
        // Unlike `drain`, this leaves the lanes alone: no thread's message can land in the past.
        self.bus.drain_local_with(STEP, &self.rules);
        self.frames.push(Frame { local, remote, checksum: self.bus.checksum() });
    }

    fn compare(&mut self) -> Result<(), String> {
        while self.compared < self.confirmed
            && let Some(theirs) = self.remote_checksums.remove(&self.compared)
        {
            let (n, ours) = (self.compared, self.frames[self.compared].checksum);
            if ours != theirs {
                // The bus counts its frames from 1.
                let frame = n + 1;
                return Err(format!("desync in frame {frame}: {ours:016x} against {theirs:016x}"));
            }
            self.compared += 1;
        }
        Ok(())
    }

    /// Like a person, it mostly keeps doing what it did.
    fn read_joystick(&mut self) -> Input {
        match self.frames.last() {
            Some(last) if self.rng.u8(..10) > 0 => last.local,
            _ if self.rng.u8(..3) == 0 => Input::Punch,
            _ => Input::Walk(self.rng.i32(-1..=1)),
        }
    }

    /// Packets overtake each other, and some take longer than a rollback can cover.
    fn transmit(&mut self, packet: Packet, network: &mut Bus<Packet>) {
        let latency = Duration::from_millis(self.rng.u64(30..150));
        network.send_after(latency, PORTS[1 - self.side], packet);
    }
}

/// A real game would save each peer's recording to a file, and compare the two later.
fn explain(peers: &mut [Peer; 2]) -> String {
    let confirmed = peers[0].confirmed.min(peers[1].confirmed) as u64;
    let recordings = peers.each_mut().map(|peer| peer.bus.stop_recording().expect("it records"));
    let replays = recordings.each_ref().map(|it| Replay::new(it, new_bus(Dispatch::Serial)));
    let rules = peers.each_mut().map(|peer| &mut peer.rules);
    match desync::compare_recordings_with(replays, rules, confirmed, |_, _| {}) {
        Some(difference) => difference.to_string(),
        None => "The deliveries agree, so compare the peers' snapshots.".into(),
    }
}

fn play() -> Result<(), String> {
    let mut peers = [Peer::new(0, Dispatch::Serial), Peer::new(1, Dispatch::Parallel)];
    for argument in std::env::args_os().skip(1) {
        if argument != "--desync" {
            return Err(format!("unknown argument {argument:?}; the only one is --desync"));
        }
        peers[1].rules.rage_after = u32::MAX;
    }
    let mut network = Bus::new();
    for port in PORTS {
        network.add_fixed_inbox(port).expect("the id is free");
    }

    while peers.iter().any(|peer| peer.compared < FRAMES) {
        network.drain(STEP);
        if let Err(mismatch) = peers.iter_mut().try_for_each(|peer| peer.tick(&mut network)) {
            return Err(format!("{mismatch}\n{}", explain(&mut peers)));
        }
    }

    for peer in &peers {
        println!(
            "peer {}: {} rollbacks (deepest {}), {} frames run again, {} hits, checksum {:016x}",
            peer.side,
            peer.rollbacks.len(),
            peer.rollbacks.iter().max().unwrap_or(&0),
            peer.rollbacks.iter().sum::<usize>(),
            peer.bus.iter().map(|(_, fighter)| fighter.hits_taken).sum::<u32>(),
            peer.bus.checksum(),
        );
    }
    println!("The checksums match on all {FRAMES} confirmed frames.");
    Ok(())
}

fn main() -> ExitCode {
    match play() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
