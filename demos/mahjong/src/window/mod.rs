//! The game in an SDL2 window. The loop sleeps unless the countdown is running.

mod paint;
mod scene;

use std::error::Error;

use mahjong::game::Game;
use mahjong::messages::PERSON;
use tickbus::Report;
use tickbus::frame::{self, Control, Drainable, Pacing, Stepper};
use tickbus_sdl2::SdlPlatform;
use tickbus_sdl2::sdl2::{self, event::Event, mouse::MouseButton};

use paint::Painter;

struct Window {
    game: Game,
    painter: Painter,
    result: Result<(), String>,
}

pub fn play(game: Game) -> Result<(), Box<dyn Error>> {
    let no_window = |error| format!("cannot open a window ({error}); try --terminal");
    let video = sdl2::init().and_then(|sdl| sdl.video()).map_err(no_window)?;
    // With no display SDL falls back on a driver whose windows nobody can see.
    if video.current_video_driver() == "offscreen" {
        return Err(no_window("there is no display".into()).into());
    }
    let window = video.window("Mahjong", scene::SIZE.width, scene::SIZE.height).build()?;
    let painter = Painter(window.into_canvas().build()?);
    let mut platform = SdlPlatform::new(painter.0.window())?;

    let mut window = Window { game, painter, result: Ok(()) };
    let mut stepper = Stepper::default();
    stepper.set_smoothing(true);
    frame::run(&mut platform, &mut window, stepper, Pacing::OnDemand);
    Ok(window.result?)
}

impl frame::Game for Window {
    type Event = Event;

    fn bus(&mut self) -> impl Drainable {
        &mut self.game.bus
    }

    fn event(&mut self, event: Event, control: &mut Control) {
        match event {
            Event::Quit { .. } => control.quit(),
            Event::MouseButtonDown { mouse_btn: MouseButton::Left, x, y, .. } => {
                if let Some(choice) = scene::move_at(self.game.player(PERSON), (x, y).into()) {
                    self.game.choose(choice);
                }
            }
            _ => {}
        }
    }

    fn after_drain(&mut self, _: Report, _: &mut Control) {
        self.game.read_news();
    }

    fn render(&mut self, _: f32, control: &mut Control) {
        self.result = scene::draw(&self.game, &mut self.painter);
        self.painter.0.present();
        if self.result.is_err() {
            control.quit();
        } else if self.game.countdown().is_some() {
            control.request_frame();
        }
    }
}
