//! The game in a terminal. The loop sleeps until a timer is due or a line is typed.

use std::convert::Infallible;
use std::io::{self, BufRead, Write};
use std::sync::mpsc;
use std::thread;

use mahjong::game::Game;
use mahjong::messages::{KEYBOARD, Move, Msg, NAMES, PERSON};
use mahjong::player::Player;
use mahjong::tiles::names;
use tickbus::frame::{self, Control, Drainable, Headless, Pacing, Stepper};
use tickbus::{Producer, Report};

const HELP: &str = "\
Make four sets and a pair. A set is three alike, or a run of three in one suit.
The suits are dots (1d to 9d), bamboo (1b to 9b) and characters (1c to 9c).
Type a tile to discard it, or pong, kong, win, pass, help or quit.";

struct Terminal {
    game: Game,
    /// A line that was typed before the person's turn waits for it.
    line: Option<String>,
    next_line: mpsc::Sender<()>,
    has_asked: bool,
    result: io::Result<()>,
}

pub fn play(mut game: Game) -> io::Result<()> {
    writeln!(io::stdout(), "{HELP}\n")?;
    game.bus.add_fixed_inbox(KEYBOARD).expect("the id is free");
    let producer = game.bus.producer();
    let (next_line, wanted) = mpsc::channel();
    thread::spawn(move || read_lines(producer, wanted));

    let mut terminal = Terminal { game, line: None, next_line, has_asked: false, result: Ok(()) };
    frame::run(&mut Headless::new(), &mut terminal, Stepper::default(), Pacing::OnDemand);
    terminal.result
}

/// Reading blocks, so it has a thread of its own. Each send wakes the loop.
fn read_lines(mut producer: Producer<Msg>, wanted: mpsc::Receiver<()>) {
    for line in io::stdin().lock().split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line).into_owned();
        // One line at a time, so that a long pipe cannot flood the bus.
        if producer.send(KEYBOARD, Msg::Typed(line)).is_err() || wanted.recv().is_err() {
            return;
        }
    }
    // This fails only if the game is already over.
    _ = producer.send(KEYBOARD, Msg::Typed("quit".into()));
}

impl frame::Game for Terminal {
    type Event = Infallible;

    fn bus(&mut self) -> impl Drainable {
        &mut self.game.bus
    }

    fn after_drain(&mut self, _: Report, control: &mut Control) {
        match self.converse(&mut io::stdout()) {
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => self.result = Err(error),
        }
        control.quit();
    }
}

impl Terminal {
    /// Prints the news, asks for a move and takes the answer. Returns whether to go on.
    fn converse(&mut self, out: &mut impl Write) -> io::Result<bool> {
        for (_, news) in self.game.read_news() {
            writeln!(out, "{news}")?;
        }
        if self.game.is_over() {
            return Ok(false);
        }
        if let Some(Msg::Typed(line)) = self.game.bus.take_mail(KEYBOARD).map(|mail| mail.message) {
            self.line = Some(line.split_whitespace().collect::<String>().to_lowercase());
        }

        let person = self.game.player(PERSON);
        let must_decide = !person.choices.is_empty();
        if must_decide && !self.has_asked {
            show(person, out)?;
            ask(person, out)?;
            self.has_asked = true;
        }
        let Some(line) = self.line.take_if(|line| must_decide || line == "quit") else {
            return Ok(true);
        };
        if line == "quit" {
            return writeln!(out, "\nGoodbye.").map(|()| false);
        }
        if let Some(&choice) = person.choices.iter().find(|choice| choice.to_string() == line) {
            self.game.choose(choice);
            self.has_asked = false;
        } else {
            match line.as_str() {
                "" => {}
                "help" | "?" => writeln!(out, "{HELP}")?,
                _ => writeln!(out, "{line:?} is not a move that you can make now.")?,
            }
            ask(person, out)?;
        }
        _ = self.next_line.send(());
        Ok(true)
    }
}

fn show(person: &Player, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "\n  Wall:      {} tiles", person.wall)?;
    for row in person.discards.chunks(14) {
        writeln!(out, "  Discards:  {}", names(row.iter().copied()))?;
    }
    for (name, open) in NAMES.iter().zip(&person.open).filter(|(_, open)| !open.is_empty()) {
        writeln!(out, "  {name} laid:  {}", names(open.iter().copied()))?;
    }
    let drawn = person.drawn.map_or(String::new(), |tile| format!("  (drew {tile})"));
    writeln!(out, "  Your hand: {}{drawn}", names(person.hand.tiles()))
}

fn ask(person: &Player, out: &mut impl Write) -> io::Result<()> {
    match person.discards.last() {
        Some(tile) if person.choices.contains(&Move::Pass) => {
            let answers: Vec<_> = person.choices.iter().map(Move::to_string).collect();
            write!(out, "Claim {tile}? ({}) > ", answers.join(", "))?;
        }
        _ if person.choices.contains(&Move::Win) => write!(out, "Type win, or discard a tile > ")?,
        _ => write!(out, "Discard which tile? > ")?,
    }
    out.flush()
}
