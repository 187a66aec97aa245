//! The listeners: soldiers who shoot back, take cover, heal, fall and return.

use std::time::Duration;

use tickbus::{Context, Listener, ListenerId, TimerId, Topic};

use crate::terrain::{Point, Terrain};

const FULL_HEALTH: i32 = 100;
const HEAL_AFTER: Duration = Duration::from_millis(400);
const RESPAWN_AFTER: Duration = Duration::from_millis(800);

#[derive(Hash)]
pub enum Msg {
    /// From the network thread: fire at this soldier.
    Attack(ListenerId),
    /// From the AI thread, to a squad: find a clear view of this point.
    Watch(Point),
    /// From the physics thread, to a squad.
    Blast(Point),
    Shot {
        from: Point,
        is_answer: bool,
    },
    /// From a fallen soldier, to the squad: hide from this point.
    TakeCover(Point),
    Heal,
    Respawn,
}

#[derive(Hash)]
pub struct Soldier {
    post: Point,
    at: Point,
    squad: Topic,
    health: i32,
    healing: Option<TimerId>,
    pub falls: u64,
}

type Cx<'a> = Context<'a, Msg, Terrain>;

impl Listener<Msg, Terrain> for Soldier {
    fn on_message(&mut self, message: &Msg, cx: &mut Cx) -> bool {
        let terrain = cx.world();
        match *message {
            Msg::Heal | Msg::Respawn => {
                self.health = FULL_HEALTH;
                self.healing = None;
            }
            _ if self.health <= 0 => return false,
            Msg::Attack(enemy) => cx.send(enemy, Msg::Shot { from: self.at, is_answer: false }),
            Msg::Watch(point) => self.move_to_best(|spot| -terrain.cover(spot, point)),
            Msg::TakeCover(threat) => self.move_to_best(|spot| terrain.cover(spot, threat)),
            Msg::Blast(centre) => self.suffer(20, centre, cx),
            Msg::Shot { from, is_answer } => {
                self.suffer(30, from, cx);
                if self.health > 0 && !is_answer {
                    cx.reply(Msg::Shot { from: self.at, is_answer: true });
                }
            }
        }
        true
    }
}

impl Soldier {
    pub fn new(post: Point, squad: Topic) -> Soldier {
        Soldier { post, at: post, squad, health: FULL_HEALTH, healing: None, falls: 0 }
    }

    /// Scores nine spots round the post, at the cost of a ray each, and goes to the best.
    fn move_to_best(&mut self, score: impl Fn(Point) -> i32) {
        let (x, y) = self.post;
        let spots = (0..9).map(|i| (x + i % 3 * 4 - 4, y + i / 3 * 4 - 4));
        self.at = spots.max_by_key(|&spot| score(spot)).unwrap_or(self.post);
    }

    fn suffer(&mut self, force: i32, source: Point, cx: &mut Cx) {
        let damage = force - cx.world().cover(source, self.at);
        if damage <= 0 {
            return;
        }
        self.health -= damage;
        // Each wound puts off the healing.
        if let Some(timer) = self.healing.take() {
            cx.cancel(timer);
        }
        if self.health > 0 {
            self.healing = Some(cx.send_after(HEAL_AFTER, cx.me(), Msg::Heal));
        } else {
            self.falls += 1;
            cx.send(self.squad, Msg::TakeCover(source));
            cx.send_after(RESPAWN_AFTER, cx.me(), Msg::Respawn);
        }
    }
}
