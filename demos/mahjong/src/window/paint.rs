//! Boxes, text and tiles on an SDL canvas. `embedded-graphics` brings the shapes and the fonts.

use embedded_graphics::mono_font::ascii::{FONT_7X13_BOLD, FONT_10X20};
use embedded_graphics::mono_font::{MonoFont, MonoTextStyle};
use embedded_graphics::pixelcolor::Rgb888;
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{
    Circle, Polyline, PrimitiveStyle, Rectangle, RoundedRectangle,
};
use embedded_graphics::text::{Alignment, Baseline, Text, TextStyleBuilder};
use mahjong::tiles::Tile;
use tickbus_sdl2::sdl2::{rect::Rect, render::WindowCanvas};

pub const TILE: Size = Size::new(40, 56);
pub const IVORY: Rgb888 = Rgb888::new(250, 246, 232);
pub const INK: Rgb888 = Rgb888::new(28, 34, 40);
const RED: Rgb888 = Rgb888::new(196, 36, 36);
const GREEN: Rgb888 = Rgb888::new(20, 130, 60);
const BLUE: Rgb888 = Rgb888::new(30, 80, 180);

/// For each number, the cells of a three by three grid that hold a pip.
const PIPS: [&[i32]; 9] = [
    &[4],
    &[1, 7],
    &[0, 4, 8],
    &[0, 2, 6, 8],
    &[0, 2, 4, 6, 8],
    &[0, 2, 3, 5, 6, 8],
    &[0, 2, 3, 4, 5, 6, 8],
    &[0, 1, 2, 3, 5, 6, 7, 8],
    &[0, 1, 2, 3, 4, 5, 6, 7, 8],
];
/// The strokes of 万, the mark of the characters.
const WAN: [&[Point]; 3] = [
    &[Point::new(11, 24), Point::new(29, 24)],
    &[Point::new(18, 24), Point::new(17, 32), Point::new(12, 38)],
    &[Point::new(18, 29), Point::new(26, 29), Point::new(25, 38), Point::new(21, 37)],
];

pub type Drawn = Result<(), String>;

pub struct Painter(pub WindowCanvas);

impl Painter {
    pub fn slab(&mut self, area: Rectangle, colour: Rgb888) -> Drawn {
        let slab = RoundedRectangle::with_equal_corners(area, Size::new_equal(4));
        slab.into_styled(PrimitiveStyle::with_fill(colour)).draw(self)
    }

    /// Writes `text` with its top left corner `at`.
    pub fn text(&mut self, text: &str, at: Point, font: &MonoFont, colour: Rgb888) -> Drawn {
        let style = MonoTextStyle::new(font, colour);
        Text::with_baseline(text, at, style, Baseline::Top).draw(self).map(drop)
    }

    /// Writes `text` with its centre `at`.
    pub fn label(&mut self, text: &str, at: Point, font: &MonoFont, colour: Rgb888) -> Drawn {
        let centred =
            TextStyleBuilder::new().alignment(Alignment::Center).baseline(Baseline::Middle);
        let style = MonoTextStyle::new(font, colour);
        Text::with_text_style(text, at, style, centred.build()).draw(self).map(drop)
    }

    /// A picture, and under it the name that the messages use.
    pub fn tile(&mut self, tile: Tile, at: Point, face: Rgb888) -> Drawn {
        let name = tile.to_string();
        let middle = at + Point::new(20, 21);
        let dragon = Rectangle::with_center(middle, Size::new(20, 26));
        self.slab(Rectangle::new(at, TILE), face)?;
        match (tile.suited(), name.as_str()) {
            (Some((number, 'c')), _) => {
                self.label(&number.to_string(), at + Point::new(20, 12), &FONT_10X20, INK)?;
                for stroke in WAN {
                    let pen = PrimitiveStyle::with_stroke(RED, 2);
                    Polyline::new(stroke).translate(at).into_styled(pen).draw(self)?;
                }
            }
            (Some((number, suit)), _) => {
                for cell in PIPS[number - 1] {
                    self.pip(suit, middle + Point::new(cell % 3 - 1, cell / 3 - 1) * 12)?;
                }
            }
            (_, "red") => self.slab(dragon, RED)?,
            (_, "green") => self.slab(dragon, GREEN)?,
            (_, "white") => dragon.into_styled(PrimitiveStyle::with_stroke(BLUE, 2)).draw(self)?,
            (_, wind) => self.label(&wind[..1].to_uppercase(), middle, &FONT_10X20, BLUE)?,
        }
        self.label(&name, at + Point::new(20, 48), &FONT_7X13_BOLD, INK)
    }

    fn pip(&mut self, suit: char, at: Point) -> Drawn {
        if suit == 'd' {
            Circle::with_center(at, 10).into_styled(PrimitiveStyle::with_fill(BLUE)).draw(self)
        } else {
            self.fill_solid(&Rectangle::with_center(at, Size::new(4, 10)), GREEN)
        }
    }
}

impl OriginDimensions for Painter {
    fn size(&self) -> Size {
        self.0.window().size().into()
    }
}

impl DrawTarget for Painter {
    type Color = Rgb888;
    type Error = String;

    fn draw_iter<I: IntoIterator<Item = Pixel<Rgb888>>>(&mut self, pixels: I) -> Drawn {
        pixels.into_iter().try_for_each(|Pixel(at, colour)| {
            self.fill_solid(&Rectangle::new(at, Size::new_equal(1)), colour)
        })
    }

    fn fill_solid(&mut self, area: &Rectangle, colour: Rgb888) -> Drawn {
        // SDL would widen an empty rectangle to one pixel.
        if area.is_zero_sized() {
            return Ok(());
        }
        let Rectangle { top_left, size } = *area;
        self.0.set_draw_color((colour.r(), colour.g(), colour.b()));
        self.0.fill_rect(Rect::new(top_left.x, top_left.y, size.width, size.height))
    }
}
