//! A player: all that it knows came in messages, and all that it does goes out as messages.

use std::iter;
use std::time::Duration;

use tickbus::{Context, Listener};

use crate::computer;
use crate::messages::{Move, Msg, NEWS, News, Seat, TABLE};
use crate::tiles::{Hand, Tile};

/// A computer player holds its move back this long, so that a person can follow the game.
const PAUSE: Duration = Duration::from_millis(600);

type Cx<'a> = Context<'a, Msg>;

#[derive(Hash)]
pub struct Player {
    seat: Seat,
    is_person: bool,
    pub hand: Hand,
    /// The tile drawn in this turn. It is in `hand` too.
    pub drawn: Option<Tile>,
    /// The tiles of each seat's pongs and kongs.
    pub open: [Vec<Tile>; 4],
    /// The discards that nobody took, oldest first.
    pub discards: Vec<Tile>,
    pub wall: usize,
    /// What the person may do now. Empty while there is nothing to decide.
    pub choices: Vec<Move>,
}

impl Listener<Msg> for Player {
    fn on_message(&mut self, message: &Msg, cx: &mut Cx) -> bool {
        match *message {
            Msg::Dealt(hand) => self.hand = hand,
            Msg::Take(tile) => {
                self.hand = self.hand.with(tile);
                self.drawn = Some(tile);
                self.take_turn(cx);
            }
            Msg::News(news) => self.hear(news, cx),
            Msg::Chose(choice) if self.choices.contains(&choice) => {
                self.choices.clear();
                cx.send(TABLE, Msg::Play(choice));
            }
            _ => return false,
        }
        true
    }
}

impl Player {
    pub fn new(seat: Seat, is_person: bool) -> Player {
        Player {
            seat,
            is_person,
            hand: Hand::EMPTY,
            drawn: None,
            open: Default::default(),
            discards: Vec::new(),
            wall: 136 - 4 * 13,
            choices: Vec::new(),
        }
    }

    fn hear(&mut self, news: News, cx: &mut Cx) {
        match news {
            News::Drew(_) => self.wall -= 1,
            News::Discarded(seat, tile) => {
                self.discards.push(tile);
                if seat == self.seat {
                    self.hand = self.hand.without(tile, 1);
                    self.drawn = None;
                } else {
                    self.answer_discard(tile, cx);
                }
            }
            News::Ponged(seat, tile) => {
                self.lay_open(seat, tile, 3);
                if seat == self.seat {
                    self.take_turn(cx);
                }
            }
            News::Konged(seat, tile) => self.lay_open(seat, tile, 4),
            News::Won(seat, claimed) => {
                let claimed = claimed.and_then(|_| self.discards.pop());
                if seat == self.seat {
                    self.hand = self.hand.tiles().chain(claimed).collect();
                    cx.send(NEWS, Msg::News(News::Showed(seat, self.hand)));
                }
            }
            News::Showed(..) | News::WallEmpty => {}
        }
    }

    fn lay_open(&mut self, seat: Seat, tile: Tile, size: usize) {
        self.discards.pop();
        self.open[seat].extend(iter::repeat_n(tile, size));
        if seat == self.seat {
            self.hand = self.hand.without(tile, size - 1);
        }
    }

    fn take_turn(&mut self, cx: &mut Cx) {
        let held = Tile::kinds().filter(|&tile| self.hand.count(tile) > 0);
        let win = self.drawn.is_some() && self.hand.missing() == 0;
        let choices = held.map(Move::Discard).chain(win.then_some(Move::Win));
        self.decide(choices.collect(), cx);
    }

    /// The three players get here in the same round, so the bus may run them on three threads.
    fn answer_discard(&mut self, tile: Tile, cx: &mut Cx) {
        let answers = [
            (Move::Win, self.hand.with(tile).missing() == 0),
            (Move::Kong, self.hand.count(tile) == 3),
            (Move::Pong, self.hand.count(tile) >= 2),
            (Move::Pass, true),
        ];
        let allowed = answers.into_iter().filter_map(|(answer, ok)| ok.then_some(answer));
        self.decide(allowed.collect(), cx);
    }

    fn decide(&mut self, choices: Vec<Move>, cx: &mut Cx) {
        if choices == [Move::Pass] {
            cx.send(TABLE, Msg::Play(Move::Pass));
        } else if self.is_person {
            self.choices = choices;
        } else {
            cx.send_after(PAUSE, TABLE, Msg::Play(computer::choose(self, &choices)));
        }
    }
}
