//! Speeds at which the steps cannot keep up.

use std::iter;
use std::time::Duration;

use tickbus::frame::{Pacing, Stepper};

use crate::frame_rig::{INBOX, Probe, Script, capped, ms, rig};

/// A game whose updates take 1 ms.
fn at_speed(speed: f64) -> (Script, Probe) {
    let (mut script, mut probe) = rig();
    script.event(ms(0), move |_, control| control.stepper_mut().set_speed(speed).unwrap());
    probe.on_update = |probe, _| probe.spend(ms(1));
    probe.on_render = |probe, control| {
        probe.spend(ms(1));
        control.request_frame();
    };
    (script, probe)
}

fn steps_left(stepper: &mut Stepper) -> usize {
    iter::from_fn(|| stepper.step()).count()
}

#[test]
fn events_and_renders_go_on_and_the_lost_time_is_reported() {
    for pacing in [Pacing::Uncapped, capped(60.0), capped(144.0), Pacing::OnDemand] {
        for speed in [20.0, 1e3, 1e6] {
            let (mut script, mut probe) = at_speed(speed);
            script.event(ms(5_000), |probe, _| probe.bus.send(INBOX, 1));
            script.play(&mut probe, pacing, ms(10_000));

            assert!(probe.renders.windows(2).all(|pair| pair[1] - pair[0] <= ms(50)));
            assert!(probe.mail[0].0 <= ms(5_031));
            assert!(probe.updates > 9_500, "nearly all the time goes to steps");
            let counted = probe.bus.now().div_f64(speed) + probe.dropped;
            assert!((ms(9_650)..=ms(10_000)).contains(&counted), "{counted:?} at {speed}");
        }
    }
}

#[test]
fn a_low_cap_does_not_sleep_while_steps_are_due() {
    let (mut script, mut probe) = at_speed(1e3);
    script.play(&mut probe, capped(5.0), ms(10_000));
    assert_eq!(script.waits, 1);
}

#[test]
fn slow_steps_that_keep_up_lose_no_time() {
    let (mut script, mut probe) = rig();
    probe.on_update = |probe, _| probe.spend(ms(12));
    probe.on_render = |probe, _| probe.spend(ms(40));
    script.play(&mut probe, Pacing::Uncapped, ms(10_000));
    assert_eq!(probe.dropped, Duration::ZERO);
}

#[test]
fn a_lower_speed_in_an_update_takes_effect_at_once() {
    let (mut script, mut probe) = at_speed(1e3);
    probe.on_update = |probe, control| {
        probe.spend(ms(1));
        if probe.updates == 2_000 {
            control.stepper_mut().set_speed(1.0).unwrap();
        }
    };
    script.play(&mut probe, capped(60.0), ms(3_000));
    assert!((2_060..2_080).contains(&probe.updates), "{}", probe.updates);
}

#[test]
fn a_lower_speed_in_an_event_takes_effect_at_once() {
    let (mut script, mut probe) = at_speed(1e3);
    script.event(ms(2_000), |probe, control| {
        control.stepper_mut().set_speed(1.0).unwrap();
        probe.updates = 0;
    });
    script.play(&mut probe, capped(60.0), ms(3_000));
    assert!((60..80).contains(&probe.updates), "{}", probe.updates);
}

#[test]
fn the_rest_of_a_frame_is_counted_at_the_lower_speed() {
    let cases: [(&[f64], _); 5] =
        [(&[1.0], 5), (&[10.0], 59), (&[10.0, 1.0], 5), (&[0.0, 1.0], 5), (&[1e4, 1e3], 5_999)];
    for (speeds, expected) in cases {
        let mut stepper = Stepper::default();
        stepper.set_speed(1e3).unwrap();
        stepper.advance(ms(100));
        stepper.step().unwrap();
        speeds.iter().for_each(|&speed| stepper.set_speed(speed).unwrap());
        assert_eq!(steps_left(&mut stepper), expected, "{speeds:?}");
    }
}

#[test]
fn time_before_a_change_of_speed_keeps_its_speed_if_the_steps_keep_up() {
    let mut stepper = Stepper::default();
    stepper.set_speed(100.0).unwrap();
    stepper.advance(ms(100));
    stepper.set_speed(1.0).unwrap();
    assert_eq!(steps_left(&mut stepper), 600);
}
