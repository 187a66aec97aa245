//! The loop that sleeps until it is needed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use tickbus::frame::Pacing::OnDemand;
use tickbus::frame::{self, Control, Drainable, Game, Headless, Stepper};
use tickbus::{Bus, Letter, Report};

use crate::frame_rig::{INBOX, capped, ms, rig};

const HOUR: u64 = 3_600_000;

#[test]
fn with_nothing_due_the_loop_waits_once() {
    let (mut script, mut probe) = rig();
    probe.bus.send_after(Duration::MAX, INBOX, 1);
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!((probe.renders.len(), script.waits), (1, 1));
}

#[test]
fn an_hour_s_timer_costs_one_wait_and_one_update() {
    let (mut script, mut probe) = rig();
    probe.bus.send_after(ms(HOUR), INBOX, 1);
    script.play(&mut probe, OnDemand, ms(HOUR + 1));
    assert_eq!(probe.mail, [(ms(HOUR), 1)]);
    assert_eq!((probe.updates, probe.bus.now(), probe.dropped), (1, ms(HOUR), ms(0)));
    assert_eq!((probe.renders, script.waits), (vec![ms(0), ms(HOUR)], 2));
}

#[test]
fn a_timer_between_two_steps_wakes_the_loop_at_the_later() {
    let (mut script, mut probe) = rig();
    probe.bus.send_after(ms(90), INBOX, 1);
    script.play(&mut probe, OnDemand, ms(1_000));
    assert_eq!((probe.mail, script.waits), (vec![(ms(100), 1)], 2));
}

#[test]
fn speed_and_pause_move_the_wake_up() {
    let (mut script, mut probe) = rig();
    probe.bus.send_after(ms(10_000), INBOX, 1);
    script.event(ms(2_000), |_, control| control.stepper_mut().set_paused(true));
    script.event(ms(60_000), |_, control| {
        control.stepper_mut().set_paused(false);
        control.stepper_mut().set_speed(4.0).unwrap();
    });
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!((probe.mail, script.waits), (vec![(ms(62_000), 1)], 4));
}

#[test]
fn a_delay_that_ends_a_sleep_counts_from_the_present() {
    let (mut script, mut probe) = rig();
    let mut producer = probe.bus.producer();
    script.event(ms(10_000), |probe, _| _ = probe.bus.send_after(ms(2_000), INBOX, 1));
    script.elsewhere(ms(30_000), move || _ = producer.send_after(ms(2_000), INBOX, 2).unwrap());
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!(probe.mail, [(ms(12_000), 1), (ms(32_000), 2)]);
}

#[test]
fn a_producer_s_cancel_during_the_sleep_stops_the_timer() {
    let (mut script, mut probe) = rig();
    let timer = probe.bus.send_after(ms(2_000), INBOX, 1);
    let mut producer = probe.bus.producer();
    script.elsewhere(ms(1_999), move || producer.cancel(timer).unwrap());
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!((probe.mail, probe.bus.pending_timers()), (vec![], 0));
}

#[test]
fn oversleeping_by_an_hour_is_dropped_not_replayed() {
    let (mut script, mut probe) = rig();
    probe.bus.send_every(ms(100), INBOX, 1);
    script.oversleep = ms(HOUR);
    script.play(&mut probe, OnDemand, ms(HOUR + 101));
    assert_eq!(probe.mail.len(), 3);
    assert!(probe.dropped > ms(HOUR - 1_000));
}

#[test]
fn twelve_thousand_sends_wake_the_loop_once() {
    let (mut script, mut probe) = rig();
    let mut producer = probe.bus.producer();
    script.elsewhere(ms(500), move || (0..12_000).for_each(|n| producer.send(INBOX, n).unwrap()));
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!(probe.mail, Vec::from_iter((0..12_000).map(|n| (ms(500), n))));
    assert_eq!((script.wakes.get(), probe.renders.len()), (1, 2));
}

#[test]
fn what_is_sent_after_the_drain_keeps_the_loop_awake() {
    let (mut script, mut probe) = rig();
    probe.on_render = |probe, _| match probe.renders.len() {
        1 => probe.bus.send(INBOX, 1),
        2 => probe.bus.producer().send(INBOX, 2).unwrap(),
        3 => {
            let turns = probe.bus.add_clock();
            probe.bus.post(Letter::new(INBOX, 3).after(turns.units(1)));
            probe.bus.advance(turns, 1);
        }
        _ => {}
    };
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!(probe.mail, [1, 2, 3].map(|n| (ms(0), n)));
}

#[test]
fn a_repeat_with_no_period_does_not_keep_the_loop_awake() {
    let (mut script, mut probe) = rig();
    probe.bus.send_every(Duration::ZERO, INBOX, 1);
    probe.on_render = |probe, _| assert_eq!(probe.renders.len(), 1);
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!(script.waits, 1);
}

#[test]
fn an_animation_runs_every_step_and_then_the_loop_sleeps() {
    for paused in [false, true] {
        let (mut script, mut probe) = rig();
        script.event(ms(0), move |_, control| control.stepper_mut().set_paused(paused));
        probe.on_render = |probe, control| {
            if probe.clock.get() < ms(1_000) {
                control.request_frame();
            }
        };
        script.event(ms(1_001), move |probe, _| {
            assert_eq!(probe.updates, if paused { 0 } else { 60 })
        });
        script.play(&mut probe, OnDemand, ms(HOUR));
        assert_eq!((probe.renders.len(), script.waits), (62, 62));
    }
}

#[test]
fn leaving_on_demand_does_not_replay_the_sleep() {
    let (mut script, mut probe) = rig();
    script.event(ms(HOUR), |_, control| control.set_pacing(capped(60.0)));
    script.play(&mut probe, OnDemand, ms(HOUR + 1_001));
    assert_eq!((probe.updates, probe.bus.now(), probe.dropped), (61, ms(HOUR + 1_000), ms(0)));
}

#[test]
fn a_window_that_reappears_is_rendered() {
    let (mut script, mut probe) = rig();
    script.hidden = ms(0)..ms(500);
    let waker = frame::Platform::waker(&script);
    script.elsewhere(ms(500), move || waker.wake());
    script.play(&mut probe, OnDemand, ms(HOUR));
    assert_eq!(probe.renders, [ms(500)]);
}

/// Each send is the only thing that can wake the loop, and is made as it is falling asleep.
#[test]
fn a_send_that_races_with_falling_asleep_is_never_missed() {
    const SENDS: u32 = 5_000;

    struct Echo(Bus<u32>, Arc<AtomicU32>);

    impl Game for Echo {
        type Event = ();

        fn bus(&mut self) -> impl Drainable {
            &mut self.0
        }

        fn after_drain(&mut self, _: Report, control: &mut Control) {
            while let Some(mail) = self.0.take_mail(INBOX) {
                self.1.store(mail.message, SeqCst);
                if mail.message == SENDS {
                    control.quit();
                }
            }
        }
    }

    let seen = Arc::new(AtomicU32::new(0));
    let mut echo = Echo(Bus::new(), seen.clone());
    echo.0.add_fixed_inbox(INBOX).unwrap();
    let mut producer = echo.0.producer();
    let owner = thread::spawn(move || {
        frame::run(&mut Headless::new(), &mut echo, Stepper::default(), OnDemand)
    });

    let mut rng = fastrand::Rng::with_seed(3);
    for n in 1..=SENDS {
        (0..rng.u32(..200)).for_each(|_| std::hint::spin_loop());
        producer.send(INBOX, n).unwrap();
        let sent = Instant::now();
        while seen.load(SeqCst) != n {
            assert!(sent.elapsed() < ms(60_000), "send {n} did not wake the loop");
            // Spinning keeps the race close; sleeping lets the loop run on a busy machine.
            if sent.elapsed() > Duration::from_micros(200) {
                thread::sleep(Duration::from_micros(50));
            }
        }
    }
    owner.join().unwrap();
}
