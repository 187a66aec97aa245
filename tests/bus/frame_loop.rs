//! The loop at a capped or uncapped frame rate.

use std::task::Waker;
use std::time::{Duration, Instant};

use tickbus::events::{Events, message};
use tickbus::frame::{self, Control, Drainable, Driver, Game, Headless, Pacing, Stepper};
use tickbus::{Bus, Context, Listener};

use crate::frame_rig::{INBOX, capped, ms, rig};

#[test]
fn a_cap_at_the_step_rate_gives_one_step_and_one_wait_a_frame() {
    let (mut script, mut probe) = rig();
    probe.on_render = |probe, _| assert_eq!(probe.updates as usize, probe.renders.len() - 1);
    script.play(&mut probe, capped(60.0), ms(10_001));
    assert_eq!((probe.updates, probe.bus.now(), script.waits), (600, ms(10_000), 601));
}

#[test]
fn late_wake_ups_do_not_add_up() {
    let (mut script, mut probe) = rig();
    script.oversleep = ms(3);
    script.play(&mut probe, capped(50.0), ms(1_010));
    assert_eq!(probe.renders[1..], Vec::from_iter((1..=50).map(|n| ms(20 * n + 3))));
}

#[test]
fn missed_frames_are_not_made_up() {
    let (mut script, mut probe) = rig();
    script.event(ms(10), |probe, _| probe.spend(ms(100)));
    script.play(&mut probe, capped(50.0), ms(150));
    assert_eq!(probe.renders, [0, 110, 120, 140].map(ms));
    assert_eq!(probe.updates, 8);
}

#[test]
fn frames_a_little_too_slow_for_the_cap_run_back_to_back() {
    let (mut script, mut probe) = rig();
    probe.on_render = |probe, _| probe.spend(ms(21));
    script.play(&mut probe, capped(50.0), ms(2_100));
    assert_eq!((probe.renders.len(), script.waits), (100, 0));
}

#[test]
fn a_cap_of_one_frame_a_second_drops_no_time() {
    let (mut script, mut probe) = rig();
    script.play(&mut probe, capped(1.0), ms(5_001));
    assert_eq!((probe.updates, probe.dropped), (300, Duration::ZERO));
}

#[test]
fn an_uncapped_loop_never_waits() {
    let (mut script, mut probe) = rig();
    probe.on_render = |probe, _| probe.spend(ms(1));
    script.play(&mut probe, Pacing::Uncapped, ms(1_001));
    assert_eq!((probe.renders.len(), probe.updates, script.waits), (1_001, 60, 0));
}

#[test]
fn an_hour_of_system_sleep_costs_a_few_steps_and_is_reported() {
    let (mut script, mut probe) = rig();
    script.event(ms(1), |probe, _| probe.spend(ms(3_599_999)));
    script.play(&mut probe, capped(60.0), ms(3_601_001));
    assert_eq!(probe.updates, 17 + 60);
    assert!((ms(3_599_700)..ms(3_599_750)).contains(&probe.dropped));
}

#[test]
fn input_is_delivered_once_in_a_frame_with_no_step_or_with_three() {
    for (rate, frame, steps) in [(200.0, ms(5), 0), (20.0, ms(50), 3)] {
        let (mut script, mut probe) = rig();
        script.event(ms(1), |probe, _| probe.bus.send(INBOX, 7));
        script.event(frame + ms(1), move |probe, _| assert_eq!(probe.updates, steps));
        script.play(&mut probe, capped(rate), ms(200));
        assert_eq!(probe.mail, [(frame, 7)]);
    }
}

#[test]
fn speed_100_runs_6_000_steps_a_second() {
    let (mut script, mut probe) = rig();
    script.event(ms(0), |_, control| control.stepper_mut().set_speed(100.0).unwrap());
    script.play(&mut probe, capped(60.0), ms(1_001));
    assert_eq!((probe.updates, probe.bus.now(), probe.dropped), (6_000, ms(100_000), ms(0)));
}

#[test]
fn a_pause_lasts_from_its_event_to_the_next_whatever_the_frame_rate() {
    let (mut script, mut probe) = rig();
    script.event(ms(200), |_, control| control.stepper_mut().set_paused(true));
    script.event(ms(2_900), |_, control| control.stepper_mut().set_paused(false));
    script.play(&mut probe, capped(1.0), ms(3_001));
    assert_eq!(probe.bus.now(), ms(300));
}

#[test]
fn a_pause_in_an_update_stops_the_rest_of_that_frame_s_steps() {
    let (mut script, mut probe) = rig();
    probe.on_update = |_, control| control.stepper_mut().set_paused(true);
    script.play(&mut probe, capped(10.0), ms(1_000));
    assert_eq!(probe.updates, 1);
}

#[test]
fn frames_render_though_the_event_queue_never_empties() {
    let (mut script, mut probe) = rig();
    script.flood = Some(|| Box::new(|probe, _| probe.spend(ms(1))));
    script.play(&mut probe, capped(60.0), ms(1_010));
    assert_eq!((probe.renders.len(), probe.updates), (61, 60));
}

#[test]
fn frames_render_though_endless_events_take_no_time() {
    let (mut script, mut probe) = rig();
    script.flood = Some(|| Box::new(|_, _| {}));
    probe.on_render = |probe, _| probe.spend(ms(10));
    script.play(&mut probe, Pacing::Uncapped, ms(100));
    assert_eq!(probe.renders.len(), 10);
}

#[test]
fn waiting_events_come_before_the_frame() {
    let (mut script, mut probe) = rig();
    for n in 0..100 {
        script.event(ms(0), move |probe, _| probe.bus.send(INBOX, n));
    }
    probe.on_render = |probe, _| assert_eq!(probe.mail.len(), 100);
    script.play(&mut probe, capped(60.0), ms(1));
    assert_eq!(probe.renders.len(), 1);
}

#[test]
fn a_minimised_window_sleeps_between_updates_and_is_not_rendered() {
    let (mut script, mut probe) = rig();
    script.hidden = ms(0)..ms(1_000);
    probe.on_render = |probe, _| probe.spend(ms(1));
    script.play(&mut probe, Pacing::Uncapped, ms(1_003));
    assert_eq!((probe.updates, script.waits), (60, 60));
    assert_eq!(probe.renders, [1_000, 1_001, 1_002].map(ms));
}

#[test]
fn sends_do_not_wake_a_capped_loop() {
    let (mut script, mut probe) = rig();
    let mut producer = probe.bus.producer();
    script.elsewhere(ms(5), move || producer.send(INBOX, 1).unwrap());
    script.play(&mut probe, capped(50.0), ms(100));
    assert_eq!((probe.mail, script.wakes.get()), (vec![(ms(20), 1)], 0));
}

#[test]
fn only_exit_follows_a_quit() {
    let (mut script, mut probe) = rig();
    probe.on_update = |_, control| control.quit();
    script.play(&mut probe, capped(10.0), ms(1_000));
    assert_eq!((probe.updates, probe.renders.len(), probe.exits), (1, 1, 1));
}

#[test]
fn events_behind_a_quit_are_left_for_the_next_run() {
    let (mut script, mut probe) = rig();
    script.event(ms(0), |_, control| control.quit());
    script.event(ms(0), |probe, _| probe.bus.send(INBOX, 1));
    script.play(&mut probe, capped(60.0), ms(1));
    assert_eq!(probe.mail, []);
    frame::run(&mut script, &mut probe, Stepper::default(), capped(60.0));
    assert_eq!((probe.mail, probe.exits), (vec![(ms(0), 1)], 2));
}

#[test]
fn steps_follow_the_clock_however_often_a_driver_is_called_and_even_backwards() {
    let (_, mut probe) = rig();
    let start = Instant::now();
    let waker = Waker::noop().clone();
    let mut driver = Driver::new(&mut probe, Stepper::default(), Pacing::Uncapped, waker, start);
    for millis in (100..=2_000).step_by(100) {
        for time in [millis, millis, millis - 70, millis] {
            driver.frame(start + ms(time));
        }
    }
    driver.finish();
    assert_eq!((probe.updates, probe.bus.now()), (120, ms(2_000)));
}

#[test]
fn listeners_see_the_world_that_the_game_lends() {
    struct Reader(Vec<u32>);

    impl Listener<(), u32> for Reader {
        fn on_message(&mut self, _: &(), cx: &mut Context<'_, (), u32>) -> bool {
            self.0.push(*cx.world());
            true
        }
    }

    struct Level(Bus<(), Reader>, u32);

    impl Game for Level {
        type Event = ();

        fn bus(&mut self) -> impl Drainable {
            (&mut self.0, &self.1)
        }

        fn update(&mut self, _: Duration, control: &mut Control) {
            self.1 += 1;
            if self.1 == 3 {
                control.quit();
            }
        }
    }

    let mut level = Level(Bus::new(), 0);
    let reader = level.0.add(Reader(Vec::new()));
    level.0.send_every(ms(1_000), reader, ());
    frame::run(&mut Headless::simulated(), &mut level, Stepper::default(), Pacing::OnDemand);
    assert_eq!(level.0.get(reader).unwrap().0, [0, 1, 2]);
}

#[test]
fn the_handlers_of_events_change_the_world_that_the_game_lends() {
    #[derive(Clone)]
    struct Grow;
    message!(Grow = "grow");

    struct Garden(Events<Vec<u32>>, Vec<u32>);

    impl Game for Garden {
        type Event = ();

        fn bus(&mut self) -> impl Drainable {
            (&mut self.0, &mut self.1)
        }

        fn update(&mut self, _: Duration, control: &mut Control) {
            if self.1[0] == 3 {
                control.quit();
            }
        }
    }

    let mut garden = Garden(Events::new(), vec![0]);
    garden.0.each::<&mut u32>().on(|_: &Grow, height, _| *height += 1);
    garden.0.send_every(ms(1_000), 0, Grow);
    frame::run(&mut Headless::simulated(), &mut garden, Stepper::default(), Pacing::OnDemand);
    assert_eq!((garden.1[0], garden.0.now()), (3, ms(3_000)));
}
