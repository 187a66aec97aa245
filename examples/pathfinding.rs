//! A pathfinding thread that sleeps until a unit asks for a path, and replies to that unit.
//!
//! `cargo run --release --example pathfinding`

use std::collections::{HashMap, VecDeque};
use std::thread;
use std::time::Duration;

use tickbus::local::Receiver;
use tickbus::{Bus, Context, Listener, ListenerId};

const PATHFINDER: ListenerId = ListenerId::local("pathfinder");
const FRAME: Duration = Duration::from_millis(16);
const MAP: [&str; 5] = [
    "#########", //
    "#...#...#", //
    "#.#.#.###", //
    "#.#...#.#", //
    "#########",
];

/// A column and a row.
type Tile = (usize, usize);

enum Message {
    GoTo(Tile),
    FindPath {
        from: Tile,
        to: Tile,
    },
    /// The steps to take, or `None` if there is no way.
    Path(Option<Vec<Tile>>),
}

struct Unit {
    tile: Tile,
    steps: usize,
    has_answer: bool,
}

impl Listener<Message> for Unit {
    fn on_message(&mut self, message: &Message, cx: &mut Context<'_, Message>) -> bool {
        match message {
            &Message::GoTo(to) => cx.send(PATHFINDER, Message::FindPath { from: self.tile, to }),
            Message::Path(path) => {
                for &step in path.iter().flatten() {
                    (self.tile, self.steps) = (step, self.steps + 1);
                }
                self.has_answer = true;
            }
            Message::FindPath { .. } => return false,
        }
        true
    }
}

/// Runs until the bus is dropped.
fn serve(mut requests: Receiver<Message>) {
    while let Ok(mail) = requests.recv() {
        if let Message::FindPath { from, to } = mail.message {
            // Each unit has one request at a time, so this fails only if the bus is gone.
            _ = requests.reply(&mail, Message::Path(find_path(from, to)));
        }
    }
}

/// A breadth-first search, back from the goal.
fn find_path(from: Tile, to: Tile) -> Option<Vec<Tile>> {
    let mut next_step = HashMap::from([(to, None)]);
    let mut frontier = VecDeque::from([to]);
    while let Some(tile @ (x, y)) = frontier.pop_front() {
        for (x, y) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
            if MAP[y].as_bytes()[x] == b'.' && !next_step.contains_key(&(x, y)) {
                next_step.insert((x, y), Some(tile));
                frontier.push_back((x, y));
            }
        }
    }
    Some(std::iter::successors(*next_step.get(&from)?, |step| next_step[step]).collect())
}

fn main() {
    let mut bus = Bus::<Message, Unit>::builder().build();
    let requests = bus.add_receiver(PATHFINDER, 64).unwrap();
    let pathfinder = thread::spawn(|| serve(requests));

    // The last unit is walled in.
    let units =
        [(1, 3), (5, 3), (7, 3)].map(|tile| bus.add(Unit { tile, steps: 0, has_answer: false }));
    units.iter().for_each(|&unit| bus.send(unit, Message::GoTo((7, 1))));

    // A drain never waits for the pathfinder. Each reply lands in whichever frame comes next.
    while !units.iter().all(|&unit| bus.get(unit).unwrap().has_answer) {
        assert!(!pathfinder.is_finished() && bus.missed_mail(PATHFINDER) == 0);
        bus.drain(FRAME);
        thread::sleep(FRAME);
    }

    let ends = units.map(|unit| bus.get(unit).map(|unit| (unit.tile, unit.steps)).unwrap());
    ends.iter().for_each(|(tile, steps)| println!("a unit is at {tile:?} after {steps} steps"));
    assert_eq!(ends, [((7, 1), 12), ((7, 1), 4), ((7, 3), 0)]);

    drop(bus);
    pathfinder.join().unwrap();
}
