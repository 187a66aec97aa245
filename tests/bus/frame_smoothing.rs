//! Even steps under noisy frame times.

use std::iter;
use std::task::Waker;
use std::time::{Duration, Instant};

use tickbus::frame::{self, Driver, Pacing, Rate, Stepper};

use crate::frame_rig::{INBOX, ms, rig};

const FRAMES: u32 = 36_000;

fn smooth(rate: f64) -> Stepper {
    let mut stepper = Stepper::new(Rate::new(rate).unwrap());
    stepper.set_smoothing(true);
    stepper
}

/// Up to half a millisecond either way, in seconds.
fn noise() -> impl FnMut() -> f64 {
    let mut rng = fastrand::Rng::with_seed(4);
    move || (rng.f64() - 0.5) / 1e3
}

/// The lengths of frames that end at these refreshes of a display, each read with noise.
fn frames_at(hertz: f64, refreshes: impl Iterator<Item = u32>) -> Vec<Duration> {
    let (mut noise, mut last) = (noise(), Duration::ZERO);
    let ends = refreshes.map(|n| Duration::from_secs_f64(f64::from(n) / hertz + noise()));
    ends.map(|end| end - std::mem::replace(&mut last, end)).collect()
}

fn frames(hertz: f64) -> Vec<Duration> {
    frames_at(hertz, 1..=FRAMES)
}

/// The steps in each frame. Checks that game time stays within two steps of real time.
fn play(stepper: &mut Stepper, frames: &[Duration]) -> Vec<usize> {
    let mut real = Duration::ZERO;
    let counts = frames.iter().map(|&frame| {
        real += frame - stepper.advance(frame);
        let count = iter::from_fn(|| stepper.step()).count();
        let error = stepper.time().abs_diff(real.mul_f64(stepper.speed()));
        assert!(error.as_secs_f64() * stepper.rate().per_second() < 2.0, "{error:?} off");
        count
    });
    counts.collect()
}

fn other_than(usual: usize, counts: &[usize]) -> usize {
    counts.iter().filter(|&&count| count != usual).count()
}

/// The frames from each step to the next.
fn gaps(counts: &[usize]) -> Vec<usize> {
    counts.split_inclusive(|&count| count > 0).map(<[_]>::len).collect()
}

#[test]
fn without_smoothing_noise_makes_steps_uneven() {
    assert!(other_than(1, &play(&mut Stepper::default(), &frames(60.0))) > 10_000);
}

#[test]
fn only_the_drift_of_a_display_makes_a_frame_uneven() {
    for (rate, steps) in [(30, 1), (60, 1), (120, 1), (144, 1), (240, 1), (60, 2), (240, 4)] {
        for (ratio, drift) in [(1.0, 0), (59.95 / 60.0, 30), (60.05 / 60.0, 30)] {
            let hertz = f64::from(rate) / steps as f64 * ratio;
            let uneven = other_than(steps, &play(&mut smooth(rate.into()), &frames(hertz)));
            assert!(uneven <= drift * steps + 2, "{uneven} at {rate} steps and {hertz} Hz");
        }
    }
}

#[test]
fn a_fast_display_has_the_same_number_of_frames_between_steps() {
    for gap in [2, 3, 4, 6] {
        for hertz in [60.0 * gap as f64, 59.95 * gap as f64] {
            let uneven = other_than(gap, &gaps(&play(&mut smooth(60.0), &frames(hertz))));
            assert!(uneven <= 40, "{uneven} at {hertz} Hz");
        }
    }
}

#[test]
fn a_display_at_an_unrelated_rate_gets_the_two_nearest_gaps() {
    for hertz in [65.0, 75.0, 90.0, 100.0, 144.0, 165.0] {
        let counts = play(&mut smooth(60.0), &frames(hertz));
        let (gaps, shorter) = (gaps(&counts), hertz as usize / 60);
        assert!(counts.iter().all(|&count| count <= 1), "at {hertz} Hz");
        let odd = gaps[..gaps.len() - 1].iter().find(|&&gap| gap != shorter && gap != shorter + 1);
        assert_eq!(odd, None, "at {hertz} Hz");
    }
}

#[test]
fn noise_that_adds_up_is_smoothed_too() {
    for hertz in [59.95, 60.0] {
        let mut noise = noise();
        let frames = (0..FRAMES).map(|_| Duration::from_secs_f64(1.0 / hertz + noise()));
        assert!(other_than(1, &play(&mut smooth(60.0), &Vec::from_iter(frames))) <= 60);
    }
}

#[test]
fn steps_are_even_at_other_speeds() {
    for (speed, hertz, steps) in [(2.0, 60.0, 2), (10.0, 60.0, 10), (0.5, 30.0, 1)] {
        let mut stepper = smooth(60.0);
        stepper.set_speed(speed).unwrap();
        assert!(other_than(steps, &play(&mut stepper, &frames(hertz))) <= 5, "at speed {speed}");
    }
}

#[test]
fn a_hitch_is_made_up_in_its_own_frame() {
    let refreshes = (1..=FRAMES).filter(|n| n % 50 != 10 && !(20..25).contains(&(n % 50)));
    let counts = play(&mut smooth(60.0), &frames_at(60.0, refreshes.clone()));
    let missed = refreshes.scan(0, |last, n| Some((n - std::mem::replace(last, n)) as usize));
    assert_eq!(counts, Vec::from_iter(missed));
}

#[test]
fn steps_are_even_again_after_a_stall_or_a_change_of_display() {
    let parts = [frames(144.0), frames(60.0), vec![ms(5_003)], frames(60.0)];
    let counts = play(&mut smooth(60.0), &parts.concat());
    assert!(other_than(1, &counts[FRAMES as usize..]) <= 5);
}

#[test]
fn the_blend_is_steady_under_noise() {
    let mut stepper = smooth(60.0);
    for frame in frames(60.0) {
        stepper.advance(frame);
        stepper.step().unwrap();
        assert!(stepper.blend() < 0.001);
    }
}

#[test]
fn any_frames_keep_game_time_near_real_time() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let mut stepper = smooth(1.0 + rng.f64() * 240.0);
        stepper.set_speed(f64::from(rng.u8(1..40)) / 8.0).unwrap();
        let (usual, spread) = (rng.u64(..50_000_000), 1 << rng.u32(..30));
        let frames = (0..200).map(|_| Duration::from_nanos(usual + rng.u64(..spread)));
        play(&mut stepper, &Vec::from_iter(frames));
    }
}

#[test]
fn extreme_settings_do_not_overflow() {
    for (rate, speed) in [(1e-6, 1e-9), (1e-6, 1e6), (1e6, 1e-9), (1e6, 1e6)] {
        let mut stepper = smooth(rate);
        stepper.set_max_catch_up(Duration::MAX);
        for frame in [Duration::from_nanos(1), Duration::MAX, Duration::ZERO, Duration::MAX] {
            for speed in [speed, 1.0] {
                stepper.set_speed(speed).unwrap();
                stepper.advance(frame);
                stepper.step();
                assert!((0.0..1.0).contains(&stepper.blend()));
            }
        }
    }
}

#[test]
fn events_between_frames_do_not_disturb_the_steps() {
    let (_, mut probe) = rig();
    probe.on_render = |probe, _| assert_eq!(probe.updates as usize, probe.renders.len());
    let (mut now, waker) = (Instant::now(), Waker::noop().clone());
    let mut driver = Driver::new(&mut probe, smooth(60.0), Pacing::Uncapped, waker, now);
    for (n, frame) in (0..).zip(frames(60.0)) {
        (1..n % 5).for_each(|part| driver.call(now + frame * part / 5, |_, _| {}));
        now += frame;
        driver.frame(now);
    }
    assert_eq!(driver.game().updates, FRAMES);
}

#[test]
fn a_sleeping_loop_still_wakes_once_for_each_timer() {
    let (mut script, mut probe) = rig();
    probe.bus.send_every(ms(100), INBOX, 1);
    script.oversleep = ms(1);
    script.event(ms(10_050), |_, control| control.quit());
    frame::run(&mut script, &mut probe, smooth(60.0), Pacing::OnDemand);
    assert_eq!((probe.mail.len(), script.waits), (100, 101));
    assert!((1..).zip(probe.mail).all(|(n, (at, _))| at.abs_diff(ms(100 * n)) < ms(14)));
}
