//! The stepper alone.

use std::iter;
use std::time::Duration;

use tickbus::Bus;
use tickbus::frame::{Rate, Stepper};

const SECOND: Duration = Duration::from_secs(1);
const HOUR: Duration = Duration::from_secs(3600);

/// Frames of up to 50 ms that add up to `total`.
fn uneven_frames(total: Duration) -> impl Iterator<Item = Duration> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut left = total;
    iter::from_fn(move || {
        (!left.is_zero()).then(|| {
            let frame = Duration::from_nanos(rng.u64(..50_000_000)).min(left);
            left -= frame;
            frame
        })
    })
}

fn steps(stepper: &mut Stepper, elapsed: Duration) -> Vec<Duration> {
    stepper.advance(elapsed);
    iter::from_fn(|| stepper.step()).collect()
}

fn steps_in(stepper: &mut Stepper, total: Duration) -> Vec<Duration> {
    uneven_frames(total).flat_map(|frame| steps(stepper, frame)).collect()
}

#[test]
fn an_hour_of_uneven_frames_is_exactly_216_000_steps() {
    let mut bus: Bus<()> = Bus::new();
    let inbox = bus.add_inbox();
    bus.send_after(SECOND, inbox, ());
    let mut stepper = Stepper::default();
    for dt in steps_in(&mut stepper, HOUR) {
        bus.drain(dt);
    }
    assert_eq!((stepper.steps(), bus.frame()), (216_000, 216_000));
    assert_eq!((stepper.time(), bus.now()), (HOUR, HOUR));
    assert_eq!(bus.take_mail(inbox).unwrap().frame, 60);
    assert_eq!(stepper.dropped(), Duration::ZERO);
}

#[test]
fn a_fractional_rate_does_not_drift() {
    let mut stepper = Stepper::new(Rate::new(59.94).unwrap());
    assert_eq!(steps_in(&mut stepper, 100 * SECOND).len(), 5_994);
    assert_eq!(stepper.time(), 100 * SECOND);
}

#[test]
fn an_hour_between_two_frames_is_dropped_and_reported() {
    let mut stepper = Stepper::default();
    let dropped = stepper.advance(HOUR);
    assert_eq!(iter::from_fn(|| stepper.step()).count(), 16);
    assert_eq!(dropped + stepper.time(), HOUR);
    assert_eq!(stepper.dropped(), dropped);
    assert_eq!(steps_in(&mut stepper, SECOND).len(), 60);
}

#[test]
fn steps_slower_than_real_time_do_not_spiral() {
    let mut stepper = Stepper::default();
    let mut taken = 1;
    for _ in 0..100 {
        taken = steps(&mut stepper, Duration::from_millis(50) * taken).len() as u32;
    }
    assert_eq!(taken, 16);
}

#[test]
fn steps_that_are_not_taken_do_not_pile_up() {
    let mut stepper = Stepper::default();
    for frame in uneven_frames(10 * SECOND) {
        stepper.advance(frame);
    }
    assert_eq!(iter::from_fn(|| stepper.step()).count(), 16);
}

#[test]
fn a_step_longer_than_the_catch_up_limit_loses_nothing() {
    let mut stepper = Stepper::new(Rate::new(0.1).unwrap());
    assert_eq!(steps(&mut stepper, 10 * SECOND), [10 * SECOND]);
}

#[test]
fn speed_changes_the_number_of_steps_and_not_their_length() {
    let normal = steps_in(&mut Stepper::default(), 100 * SECOND);
    for (speed, expected) in [(100.0, 6_000), (0.1, 6), (0.0, 0)] {
        let mut stepper = Stepper::default();
        stepper.set_speed(speed).unwrap();
        assert_eq!(steps_in(&mut stepper, SECOND), normal[..expected]);
        assert_eq!(stepper.dropped(), Duration::ZERO);
    }
    assert!(normal.iter().all(|dt| matches!(dt.as_nanos(), 16_666_666 | 16_666_667)));
}

#[test]
fn slow_motion_keeps_fractions_of_a_nanosecond() {
    let mut stepper = Stepper::new(Rate::new(1e6).unwrap());
    stepper.set_speed(0.1).unwrap();
    let taken = (0..10_000).flat_map(|_| steps(&mut stepper, Duration::from_nanos(3))).count();
    assert_eq!(taken, 3);
}

#[test]
fn a_bad_rate_or_speed_is_an_error_that_names_it() {
    let bad = [
        (-1.5, "-1.5"),
        (f64::NAN, "NaN"),
        (f64::INFINITY, "inf"),
        (-f64::INFINITY, "-inf"),
        (1e300, "1e300"),
    ];
    let names =
        |error: String, what, text| error.starts_with(what) && error.ends_with(&format!(" {text}"));
    for (value, text) in bad {
        assert!(names(Rate::new(value).unwrap_err().to_string(), "rate", text));
        let mut stepper = Stepper::default();
        assert!(names(stepper.set_speed(value).unwrap_err().to_string(), "speed", text));
        assert_eq!(stepper.speed(), 1.0);
    }
    assert!(names(Rate::new(0.0).unwrap_err().to_string(), "rate", "0.0"));
    assert_eq!(Rate::new(1e-12).unwrap_err().value(), 1e-12);
}

#[test]
fn a_pause_holds_back_due_steps_and_drops_nothing() {
    let mut stepper = Stepper::default();
    stepper.advance(Duration::from_millis(60));
    let blend = stepper.blend();
    stepper.set_paused(true);
    assert_eq!(steps(&mut stepper, HOUR), []);
    assert_eq!((stepper.until_step(), stepper.blend()), (None, blend));
    stepper.set_paused(false);
    assert_eq!(steps(&mut stepper, Duration::ZERO).len(), 3);
    assert_eq!(stepper.dropped(), Duration::ZERO);
}

#[test]
fn the_blend_stays_below_one_a_nanosecond_before_a_step() {
    let mut stepper = Stepper::new(Rate::new(0.01).unwrap());
    assert_eq!(steps(&mut stepper, 100 * SECOND - Duration::from_nanos(1)), []);
    assert!((0.999..1.0).contains(&stepper.blend()));
}

#[test]
fn the_blend_and_the_wait_are_right_for_any_frame_times() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut stepper = Stepper::new(Rate::new(0.5 + rng.f64() * 240.0).unwrap());
        for _ in 0..50 {
            stepper.set_speed(0.01 + rng.f64() * 4.0).unwrap();
            let hitch = rng.u32(..64);
            steps(&mut stepper, Duration::from_nanos(rng.u64(..) >> hitch));
            assert!((0.0..1.0).contains(&stepper.blend()), "{stepper:?}");

            let (mut probe, wait) = (stepper.clone(), stepper.until_step().unwrap());
            assert_eq!(steps(&mut probe, wait - Duration::from_nanos(1)).len(), 0);
            assert_eq!(steps(&mut probe, Duration::from_nanos(1)).len(), 1);
        }
    }
}

#[test]
fn extreme_settings_do_not_overflow() {
    for rate in [1e-6, 1e6] {
        for speed in [1e-9, 1e6] {
            let mut stepper = Stepper::new(Rate::new(rate).unwrap());
            stepper.set_speed(speed).unwrap();
            stepper.set_max_catch_up(Duration::MAX);
            stepper.advance(Duration::MAX);
            stepper.advance(Duration::MAX);
            assert_eq!(stepper.step().is_some(), (rate, speed) != (1e-6, 1e-9));
            assert!((0.0..1.0).contains(&stepper.blend()));
            assert!(stepper.until_step().is_some());
        }
    }
}
