//! Buffs, stuns, cooldowns and exact timing for entities, under every dispatch.

#[cfg(feature = "serde")]
mod files;
mod local;
mod mail;

use std::time::Duration;

use tickbus::events::{Context, EntityId, Flow, Message, message};
use tickbus::retime::{Change, Select};
use tickbus::{Key, Letter};

use crate::game::*;

const BUFF: Key = Key::named("buff");
/// Enough entities for a round to be shared.
const CROWD: usize = 12;

/// Its receiver notes the time.
#[derive(Clone)]
struct Tick;
/// Its receiver does this, in a parallel handler.
struct Do(fn(&mut Context<'_, Town>));
message!(Tick = "gameplay/tick", Do = "gameplay/do");

fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

struct Scene {
    events: Game,
    town: Town,
    crowd: Vec<EntityId>,
}

impl Scene {
    fn new(settings: Settings) -> Self {
        let (mut events, (town, crowd)) = (game(settings), Town::of(CROWD));
        events
            .each::<&mut Unit>()
            .on(|_: &Tick, unit, cx| unit.heard.push(cx.now().as_millis().to_string()));
        events.each::<&mut Unit>().on(|action: &Do, _, cx| action.0(cx));
        Self { events, town, crowd }
    }

    fn all() -> [Self; 4] {
        every_dispatch().map(Self::new)
    }

    /// For the next drain.
    fn everybody(&mut self, action: fn(&mut Context<'_, Town>)) {
        self.crowd.iter().for_each(|&id| self.events.send(id, Do(action)));
    }

    /// Delivers what waits, and then plays frames of 100 ms.
    fn play(&mut self, millis: u64) {
        self.events.drain(NOW, &mut self.town);
        (0..millis / 100).for_each(|_| _ = self.events.drain(ms(100), &mut self.town));
    }

    fn ticks_of(&self, id: EntityId) -> Vec<u64> {
        self.town[id].heard.iter().map(|time| time.parse().unwrap()).collect()
    }

    #[track_caller]
    fn assert_ticks(&self, expected: &[u64]) {
        self.crowd.iter().for_each(|&id| assert_eq!(self.ticks_of(id), expected, "{id:?}"));
    }
}

fn tick(cx: &Context<'_, Town>) -> Letter<Tick> {
    Letter::new(cx.me(), Tick)
}

#[test]
fn a_fast_repeat_to_a_topic_is_delivered_as_often_as_its_count() {
    for Scene { mut events, mut town, .. } in Scene::all() {
        events.on(|_: &Heal, town, _| town.log.push("heal".into()));
        events.post(Letter::new(Heal::TOPIC, Heal(1)).every(ms(1)).times(5));
        (0..3).for_each(|_| _ = events.drain(ms(16), &mut town));
        assert_eq!((town.log.len(), events.pending_timers()), (5, 0));
    }
}

#[test]
fn poison_that_is_refreshed_keeps_ticking_and_runs_its_count_after_the_last_dose() {
    for mut scene in Scene::all() {
        for _ in 0..=20 {
            scene.everybody(|cx| _ = cx.post(tick(cx).every(SECOND).times(5).refresh(BUFF)));
            scene.play(900);
        }
        scene.play(9000);
        scene.assert_ticks(&Vec::from_iter((1..=23).map(|second| 1000 * second)));
    }
}

#[test]
fn two_potions_add_up_in_one_round_or_in_two_frames() {
    for gap in [None, Some(3000)] {
        for mut scene in Scene::all() {
            let potion =
                |cx: &mut Context<'_, Town>| _ = cx.post(tick(cx).after(10 * SECOND).stack(BUFF));
            scene.everybody(potion);
            gap.into_iter().for_each(|gap| scene.play(gap));
            scene.everybody(potion);
            scene.play(25_000);
            scene.assert_ticks(&[20_000]);
        }
    }
}

#[test]
fn extensions_from_many_entities_in_one_round_add_up_under_the_same_id() {
    for mut scene in Scene::all() {
        let first = scene.crowd[0];
        let id =
            scene.events.post(Letter::new(first, Tick).after(SECOND).keep_first(BUFF)).unwrap();
        scene.everybody(|cx| cx.retime((EntityId::new(0, 0), BUFF), Change::extend(ms(100))));
        scene.play(0);
        assert!(scene.events.retime(id, Change::shorten(ms(200))));
        scene.play(5000);
        assert_eq!(scene.ticks_of(first), [800 + 100 * CROWD as u64]);
    }
}

#[test]
fn a_timer_that_is_paused_for_two_seconds_comes_two_seconds_late_and_alone() {
    for mut scene in Scene::all() {
        scene.everybody(|cx| {
            cx.post(tick(cx).after(SECOND).keep_first(BUFF));
            cx.post(tick(cx).after(SECOND));
        });
        scene.play(400);
        scene.everybody(|cx| cx.retime((cx.me(), BUFF), Change::PAUSE));
        scene.play(2000);
        scene.everybody(|cx| cx.retime((cx.me(), BUFF), Change::RESUME));
        scene.play(2000);
        scene.assert_ticks(&[1000, 3000]);
    }
}

#[test]
fn an_entity_at_half_speed_for_four_seconds_is_two_seconds_behind() {
    for mut scene in Scene::all() {
        scene.everybody(|cx| _ = cx.post(tick(cx).every(SECOND).owned_by(cx.me())));
        scene.play(0);
        let (slow, other) = (scene.crowd[3], scene.crowd[4]);
        let id = scene.events.timers()[3].id;
        scene.events.send(slow, Do(|cx| cx.retime(Select::owned_by(cx.me()), Change::speed(0.5))));
        scene.play(4000);
        scene.events.retime(Select::owned_by(slow), Change::speed(1.0));
        scene.play(2000);
        assert_eq!(scene.ticks_of(slow), [2000, 4000, 5000, 6000]);
        assert_eq!(scene.ticks_of(other).len(), 6);
        assert!(scene.events.cancel(id));
    }
}

#[test]
fn a_newcomer_in_a_paused_entitys_slot_is_not_paused_and_a_cancel_frees_what_it_left() {
    for mut scene in Scene::all() {
        let old = scene.crowd[0];
        scene.events.retime(Select::owned_by(old), Change::PAUSE);
        scene.events.post(Letter::new(old, Tick).after(SECOND).owned_by(old));
        scene.town.despawn(old);
        let new = scene.town.spawn();
        scene.events.post(Letter::new(new, Tick).after(SECOND).owned_by(new));
        scene.play(2000);
        assert_eq!((scene.ticks_of(new), scene.events.pending_timers()), (vec![1000], 1));
        assert!(scene.events.cancel_owned(old));
        assert_eq!(scene.events.pending_timers(), 0);
    }
}

#[test]
fn the_pause_of_an_entity_that_is_gone_ends_by_itself_in_a_replay_too() {
    let Scene { mut events, mut town, crowd } = Scene::new(serial().max_timers(3));
    for &id in &crowd[..3] {
        events.retime(Select::owned_by(id), Change::PAUSE);
    }
    events.post(Letter::new(crowd[0], Tick).after(SECOND).owned_by(crowd[0]));
    events.post(Letter::new(crowd[1], Tick).after(SECOND).owned_by(crowd[1]));
    town.despawn(crowd[1]);
    town.despawn(crowd[2]);
    assert!(!events.retime(Select::owned_by(crowd[3]), Change::PAUSE), "no room is left");

    events.start_recording();
    let frames: Vec<_> = (0..257)
        .map(|_| (events.drain(SECOND, &mut town).cancelled, events.pending_timers()))
        .collect();
    assert_eq!(frames[254..], [(0, 2), (1, 1), (0, 1)]);
    assert!(events.retime(Select::owned_by(crowd[3]), Change::PAUSE));
    assert!(events.retime(Select::owned_by(crowd[4]), Change::PAUSE));

    let recording = events.stop_recording().unwrap();
    let mut replay = events.replay(&recording);
    let step = || Some((replay.step(&mut town)?.cancelled, replay.events().pending_timers()));
    assert_eq!(Vec::from_iter(std::iter::from_fn(step)), frames);

    town.despawn(crowd[0]);
    assert_eq!(events.run_for(SECOND, &mut town).cancelled, 1);
}

#[test]
fn a_click_passes_at_once_and_then_once_in_each_cooldown() {
    for mut scene in Scene::all() {
        for _ in 0..45 {
            let click =
                |cx: &mut Context<'_, Town>| _ = cx.post(tick(cx).cooldown(BUFF, 2 * SECOND));
            scene.everybody(click);
            scene.everybody(click);
            scene.play(100);
        }
        scene.assert_ticks(&[0, 2000, 4000]);
    }
}

#[test]
fn a_cooldown_starts_even_if_an_interceptor_stops_its_message() {
    for mut scene in Scene::all() {
        let silence =
            scene.events.each::<&mut Unit>().intercept(0, |_: &mut Tick, _, _| Flow::Stop);
        for _ in 0..3 {
            scene.everybody(|cx| _ = cx.post(tick(cx).cooldown(BUFF, 2 * SECOND)));
            scene.play(1000);
            scene.events.off(silence);
        }
        scene.assert_ticks(&[2000]);
    }
}

#[test]
fn with_exact_timing_a_timer_cancels_another_entitys_whatever_the_frame() {
    for frame in [4, 16, 2000] {
        for mut scene in every_dispatch().map(|settings| Scene::new(settings.exact_timing(true))) {
            scene.everybody(|cx| {
                cx.post(tick(cx).after(ms(1005)).keep_first(BUFF));
                let cancel = Do(|cx| cx.cancel_key(EntityId::new(cx.me().index() ^ 1, 0), BUFF));
                cx.send_after(SECOND, cx.me(), cancel);
            });
            (0..2000 / frame).for_each(|_| _ = scene.events.drain(ms(frame), &mut scene.town));
            scene.assert_ticks(&[]);
            assert_eq!((scene.events.frame(), scene.events.pending_timers()), (2000 / frame, 0));
        }
    }
}

#[test]
fn with_exact_timing_poison_that_is_ended_in_a_long_frame_ticks_five_times() {
    for mut scene in every_dispatch().map(|settings| Scene::new(settings.exact_timing(true))) {
        scene.everybody(|cx| {
            cx.post(tick(cx).every(SECOND).keep_first(BUFF));
            cx.send_after(ms(5500), cx.me(), Do(|cx| cx.cancel_key(cx.me(), BUFF)));
        });
        scene.events.drain(8 * SECOND, &mut scene.town);
        scene.assert_ticks(&[1000, 2000, 3000, 4000, 5000]);
    }
}

#[test]
fn a_message_that_is_not_clone_can_be_stacked_retimed_and_taken_back() {
    let Scene { mut events, crowd, .. } = Scene::new(serial());
    for _ in 0..2 {
        let letter = Letter::new(crowd[0], Bare).after(SECOND).stack(BUFF).owned_by(crowd[1]);
        events.post(letter.urgent().expires_after(SECOND));
    }
    events.retime(Select::owned_by(crowd[1]), Change::speed(0.5));
    assert_eq!(events.next_due(), Some(4 * SECOND));
    let taken = events.take_timers((crowd[0], BUFF)).pop().unwrap();
    assert!(taken.take::<Bare>().is_ok());
}
