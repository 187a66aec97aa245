//! The account of the fight. It is kept in the world, so a frame that is played twice is told once.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::time::Duration;

use combat::{Class, Died, Field, Muster, Side};
use hecs::World;
use quests::Completed;
use serde::{Deserialize, Serialize};
use tickbus::events::{Message, message};
use tickbus::{Key, Letter};
use tickbus_hecs::{Components, Context, Events};

/// How many of the latest lines are kept.
const LINES: usize = 20;
const BELL: Key = Key::named("ui/bell");

#[derive(Clone, Default, Serialize, Deserialize)]
struct Journal {
    lines: VecDeque<String>,
    fallen: [u64; 2],
}

impl Journal {
    fn of(world: &mut World) -> &mut Self {
        world.query_mut::<&mut Self>().into_iter().next().expect("`start` spawned it")
    }
}

/// A line for the account. Any crate may publish one.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct News(pub String);

message!(News = "ui/news");

pub fn install(events: &mut Events, components: &mut Components) {
    components.register::<Journal>("ui/journal");
    events.on(write_down);
    events.on(|died: &Died, world, _| Journal::of(world).fallen[died.0.side() as usize] += 1);
    events.on(mourn);
    events.on(|muster: &Muster, _, cx| {
        let horde = muster.0.iter().filter(|class| class.side() == Side::Horde).count();
        let village = muster.0.len() - horde;
        cx.publish(News(format!("{horde} raiders march, and {village} villagers take up arms.")));
    });
    events.on(|Completed { prey, slain }: &Completed, _, cx| {
        cx.publish(News(format!("Quest done: {slain} {prey:?}s slain. The village is healed.")));
    });
}

pub fn start(world: &mut World) {
    world.spawn((Journal::default(),));
}

/// Knights fall by the hundred, which would crowd out the other news.
fn mourn(died: &Died, _: &mut World, cx: &mut Context) {
    if died.0 == Class::Knight {
        let news = News("The bell tolls for a fallen knight.".into());
        cx.post(Letter::new(News::TOPIC, news).cooldown(BELL, Duration::from_secs(10)));
    }
}

fn write_down(news: &News, world: &mut World, cx: &mut Context) {
    let lines = &mut Journal::of(world).lines;
    if lines.len() == LINES {
        lines.pop_front();
    }
    lines.push_back(format!("{:5.1} s  {}", cx.now().as_secs_f32(), news.0));
}

/// Prints the latest news, and how each side stands.
pub fn print(world: &mut World, out: &mut impl Write) -> io::Result<()> {
    for line in &Journal::of(world).lines {
        writeln!(out, "{line}")?;
    }
    for side in [Side::Village, Side::Horde] {
        let standing = Field::of(world).army(side).len();
        let fallen = Journal::of(world).fallen[side as usize];
        writeln!(out, "{side:?}: {standing} standing, {fallen} fallen")?;
    }
    Ok(())
}
