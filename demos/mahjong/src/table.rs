//! The table deals, keeps the turn and settles claims. It never sees a hand after the deal.

use std::time::Duration;

use tickbus::{Context, Key, Letter, Listener};

use crate::messages::{Move, Msg, NEWS, News, PLAYERS, Seat};
use crate::tiles::Tile;

/// How long a discard lies before the next player draws.
pub const CLAIM_TIME: Duration = Duration::from_secs(2);
/// Names the delayed [`Msg::NextDraw`], to cancel it and to show its countdown.
pub const NEXT_DRAW: Key = Key::named("mahjong/next-draw");

type Cx<'a> = Context<'a, Msg>;

#[derive(Hash)]
pub struct Table {
    pub wall: Vec<Tile>,
    turn: Seat,
    offer: Option<Offer>,
}

/// A discard that can still be claimed.
#[derive(Hash)]
struct Offer {
    tile: Tile,
    answers: Vec<(Seat, Move)>,
    time_is_up: bool,
}

impl Listener<Msg> for Table {
    fn on_message(&mut self, message: &Msg, cx: &mut Cx) -> bool {
        let sender = PLAYERS.iter().position(|&id| cx.from() == Some(id));
        match (message, sender, &mut self.offer) {
            (Msg::Deal, ..) => self.deal(cx),
            (&Msg::Play(Move::Discard(tile)), Some(seat), None) => self.discard(seat, tile, cx),
            (Msg::Play(Move::Win), Some(seat), None) => announce(News::Won(seat, None), cx),
            (&Msg::Play(answer), Some(seat), Some(offer)) => {
                if answer != Move::Pass {
                    cx.cancel_key(cx.me(), NEXT_DRAW);
                }
                offer.answers.push((seat, answer));
                self.settle(cx);
            }
            (Msg::NextDraw, _, Some(offer)) => {
                offer.time_is_up = true;
                self.settle(cx);
            }
            _ => return false,
        }
        true
    }
}

impl Table {
    /// Tiles are dealt from the front of `wall`.
    pub fn new(wall: Vec<Tile>) -> Table {
        Table { wall, turn: 0, offer: None }
    }

    fn deal(&mut self, cx: &mut Cx) {
        for player in PLAYERS {
            cx.send(player, Msg::Dealt(self.wall.drain(..13).collect()));
        }
        self.draw(0, cx);
    }

    fn draw(&mut self, seat: Seat, cx: &mut Cx) {
        if self.wall.is_empty() {
            return announce(News::WallEmpty, cx);
        }
        // Everyone hears of the draw; one player learns which tile it was.
        announce(News::Drew(seat), cx);
        cx.send(PLAYERS[seat], Msg::Take(self.wall.remove(0)));
    }

    fn discard(&mut self, seat: Seat, tile: Tile, cx: &mut Cx) {
        self.turn = seat;
        self.offer = Some(Offer { tile, answers: Vec::new(), time_is_up: false });
        announce(News::Discarded(seat, tile), cx);
        let next_draw = Letter::new(cx.me(), Msg::NextDraw).after(CLAIM_TIME);
        cx.post(next_draw.keep_latest(NEXT_DRAW));
    }

    /// Gives the discard to the best claim, or moves on. All three must have answered, which is
    /// how the table comes to wait for a person who is still deciding.
    fn settle(&mut self, cx: &mut Cx) {
        let Some(offer) = self.offer.as_ref().filter(|offer| offer.answers.len() == 3) else {
            return;
        };
        let tile = offer.tile;
        let claims = offer.answers.iter().filter(|(_, answer)| *answer != Move::Pass);
        let distance = |seat: Seat| (seat + 4 - self.turn) % 4;
        match claims.min_by_key(|&&(seat, claim)| (claim != Move::Win, distance(seat))) {
            Some(&(seat, Move::Win)) => announce(News::Won(seat, Some(tile)), cx),
            Some(&(seat, Move::Kong)) => {
                announce(News::Konged(seat, tile), cx);
                self.draw(seat, cx);
            }
            Some(&(seat, _)) => announce(News::Ponged(seat, tile), cx),
            None if offer.time_is_up => self.draw((self.turn + 1) % 4, cx),
            None => return,
        }
        self.offer = None;
    }
}

fn announce(news: News, cx: &mut Cx) {
    cx.send(NEWS, Msg::News(news));
}
