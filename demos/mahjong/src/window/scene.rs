//! What lies where in the window. It shows what the person's player knows, and no more.

use std::iter;

use embedded_graphics::mono_font::ascii::{FONT_8X13, FONT_10X20};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::Rectangle;
use mahjong::game::Game;
use mahjong::messages::{Move, NAMES, News, PERSON, Seat};
use mahjong::player::Player;
use mahjong::table::CLAIM_TIME;
use mahjong::tiles::Tile;

use super::paint::{Drawn, INK, IVORY, Painter, TILE};

pub const SIZE: Size = Size::new(1120, 650);
const PANEL_X: i32 = 850;
/// The tops of the four seats' rows.
const ROW_Y: [i32; 4] = [582, 12, 72, 132];
const DISCARDS_Y: i32 = 212;
const STATUS_Y: i32 = 526;
/// The longest row is a pair and four kongs.
const COLUMNS: usize = 18;

const FELT: Rgb888 = Rgb888::new(24, 92, 70);
const BACK: Rgb888 = Rgb888::new(60, 140, 112);
const GOLD: Rgb888 = Rgb888::new(255, 216, 112);

/// The move that a click `at` this point makes, if the person may make it now.
pub fn move_at(person: &Player, at: Point) -> Option<Move> {
    let tiles = person.hand.tiles().enumerate().map(|(column, tile)| {
        (Rectangle::new(place(column, ROW_Y[PERSON]), TILE), Move::Discard(tile))
    });
    let (_, choice) = tiles.chain(buttons(person)).find(|(area, _)| area.contains(at))?;
    person.choices.contains(&choice).then_some(choice)
}

pub fn draw(game: &Game, painter: &mut Painter) -> Drawn {
    painter.clear(FELT)?;
    for seat in 0..4 {
        draw_seat(game, seat, painter)?;
    }
    draw_discards(game, painter)?;
    draw_status(game, painter)?;
    draw_messages(game, painter)
}

fn place(column: usize, y: i32) -> Point {
    Point::new(62 + 43 * column as i32, y)
}

fn buttons(person: &Player) -> impl Iterator<Item = (Rectangle, Move)> {
    let words = person.choices.iter().filter(|choice| !matches!(choice, Move::Discard(_)));
    words.rev().zip(0..).map(|(&choice, i)| {
        (Rectangle::new(Point::new(749 - 94 * i, STATUS_Y), Size::new(84, 40)), choice)
    })
}

fn draw_seat(game: &Game, seat: Seat, painter: &mut Painter) -> Drawn {
    let (person, y) = (game.player(PERSON), ROW_Y[seat]);
    let open = &person.open[seat];
    let hand: Vec<Option<Tile>> = match game.log.last() {
        Some(&(_, News::Showed(winner, hand))) if winner == seat => {
            hand.tiles().map(Some).collect()
        }
        _ if seat == PERSON => person.hand.tiles().map(Some).collect(),
        _ => vec![None; 13 - 3 * open.chunk_by(Tile::eq).count()],
    };
    let drawn = hand.iter().rposition(|&tile| seat == PERSON && tile == person.drawn);

    painter.text(NAMES[seat], Point::new(16, y + 18), &FONT_10X20, IVORY)?;
    for (column, tile) in hand.into_iter().enumerate() {
        let face = if drawn == Some(column) { GOLD } else { IVORY };
        match tile {
            Some(tile) => painter.tile(tile, place(column, y), face)?,
            None => painter.slab(Rectangle::new(place(column, y), TILE), BACK)?,
        }
    }
    for (column, &tile) in iter::zip(COLUMNS - open.len().., open) {
        painter.tile(tile, place(column, y), IVORY)?;
    }
    Ok(())
}

fn draw_discards(game: &Game, painter: &mut Painter) -> Drawn {
    let discards = &game.player(PERSON).discards;
    let on_offer = matches!(game.log.last(), Some((_, News::Discarded(..))));
    for (i, &tile) in discards.iter().enumerate() {
        let face = if on_offer && i + 1 == discards.len() { GOLD } else { IVORY };
        painter.tile(tile, place(i % COLUMNS, DISCARDS_Y + 60 * (i / COLUMNS) as i32), face)?;
    }
    Ok(())
}

fn draw_status(game: &Game, painter: &mut Painter) -> Drawn {
    let person = game.player(PERSON);
    let status = match (game.log.last(), game.countdown()) {
        (Some((_, News::Showed(winner, _))), _) => format!("{} won.", NAMES[*winner]),
        (Some((_, News::WallEmpty)), _) => "Nobody won.".into(),
        (Some((_, News::Discarded(_, tile))), _) if person.choices.contains(&Move::Pass) => {
            format!("Claim {tile}? The table waits for you.")
        }
        _ if !person.choices.is_empty() => "Click a tile to discard it.".into(),
        (_, Some(left)) => format!("Next draw in {:.1} s", left.as_secs_f32()),
        _ => String::new(),
    };
    painter.text(&status, place(0, STATUS_Y + 4), &FONT_10X20, IVORY)?;
    if let Some(left) = game.countdown() {
        let bar = Size::new((300.0 * left.div_duration_f32(CLAIM_TIME)) as u32, 8);
        painter.fill_solid(&Rectangle::new(place(0, STATUS_Y + 30), bar), GOLD)?;
    }
    for (area, choice) in buttons(person) {
        painter.slab(area, GOLD)?;
        painter.label(&choice.to_string(), area.center(), &FONT_10X20, INK)?;
    }
    Ok(())
}

fn draw_messages(game: &Game, painter: &mut Painter) -> Drawn {
    let line = |row: i32| Point::new(PANEL_X + 12, 14 + 19 * row);
    painter.fill_solid(&Rectangle::new(Point::new(PANEL_X, 0), SIZE), INK)?;
    let wall = format!("{} tiles in the wall", game.player(PERSON).wall);
    painter.text(&wall, line(0), &FONT_10X20, IVORY)?;
    painter.text("Latest messages", line(2), &FONT_10X20, GOLD)?;
    for (row, (time, news)) in (4..32).zip(game.log.iter().rev()) {
        let text = match news {
            // The tiles would not fit here, and they are on the table.
            News::Showed(seat, _) => format!("{} showed the hand", NAMES[*seat]),
            _ => news.to_string(),
        };
        let text = format!("{:5.1} {text}", time.as_secs_f32());
        painter.text(&text, line(row), &FONT_8X13, IVORY)?;
    }
    Ok(())
}
