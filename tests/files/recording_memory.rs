//! A recording costs what came from outside.

use std::time::Duration;

use allocation_counter::measure;
use tickbus::{Bus, Context, Dispatch, Listener, ListenerId, Recording, Replay, Snapshot, Topic};

const STEP: Duration = Duration::from_millis(1);
const FIRST: ListenerId = ListenerId::fixed(0);

#[derive(Clone, Hash)]
struct Unit<const BYTES: usize>([u8; BYTES]);

impl<M, const BYTES: usize> Listener<M> for Unit<BYTES> {
    fn on_message(&mut self, _: &M, _: &mut Context<'_, M>) -> bool {
        self.0[0] = self.0[0].wrapping_add(1);
        true
    }
}

fn serial<M: Send + Sync + 'static, L>() -> Bus<M, L> {
    Bus::builder().dispatch(Dispatch::Serial).build()
}

/// Records `play`. Returns the recording, and the bytes that it holds.
fn record<M: Clone + Send + Sync + 'static, L: Clone>(
    bus: &mut Bus<M, L>,
    play: impl FnOnce(&mut Bus<M, L>),
) -> (Recording<M, L>, u64) {
    bus.start_recording();
    play(bus);
    let recording = bus.stop_recording().unwrap();
    let bytes = measure(|| drop(recording.clone())).bytes_max;
    (recording, bytes)
}

#[test]
fn a_step_costs_what_its_message_does() {
    const STEPS: u64 = 10_000;
    let mut bus: Bus<u64, Unit<2048>> = serial();
    let sends = record(&mut bus, |bus| (0..STEPS).for_each(|n| bus.send(FIRST, n))).1;
    assert!(sends < 25 * STEPS, "{sends} bytes");

    let mut bus: Bus<u64, Unit<2048>> = serial();
    let timers =
        record(&mut bus, |bus| (0..STEPS).for_each(|n| _ = bus.send_after(STEP, FIRST, n))).1;
    assert!(timers < 60 * STEPS, "{timers} bytes");

    let mut bus: Bus<[u8; 2048], Unit<2048>> = serial();
    let others = record(&mut bus, |bus| {
        for _ in 0..STEPS / 2 {
            bus.unsubscribe(FIRST, Topic::new(0));
            bus.drain(STEP);
        }
    });
    assert!(others.1 < 35 * STEPS, "{} bytes", others.1);
}

#[test]
fn a_run_for_costs_the_same_however_many_drains_it_makes() {
    let sizes = [10, 10_000].map(|drains| {
        let mut bus: Bus<u64, Unit<1>> = serial();
        bus.add_fixed(FIRST, Unit([0])).unwrap();
        bus.send_every(STEP, FIRST, 0);
        let (recording, bytes) = record(&mut bus, |bus| _ = bus.run_for(drains * STEP));
        assert_eq!(recording.drains(), drains as usize + 1);
        bytes
    });
    assert_eq!(sizes[0], sizes[1]);
}

/// A bus with many listeners and timers, and the bytes of a snapshot of it.
fn crowd() -> (Bus<u64, Unit<64>>, u64) {
    let mut bus = serial();
    bus.add_fixed(FIRST, Unit([0; 64])).unwrap();
    for n in 0..2000 {
        let id = bus.add(Unit([0; 64]));
        bus.send_after(n * STEP, id, 0);
    }
    let bytes = measure(|| drop(bus.snapshot())).bytes_max;
    (bus, bytes)
}

#[test]
fn rollbacks_cost_no_copies_in_the_recording_and_few_in_its_replay() {
    let (mut bus, state) = crowd();
    let mut ring: [Snapshot<u64, Unit<64>>; 8] = Default::default();
    let (recording, bytes) = record(&mut bus, |bus| {
        for frame in 0..604_usize {
            let first = if frame < 4 { frame } else { frame - 3 };
            if first < frame {
                bus.restore(&ring[first % 8]);
            }
            bus.send(FIRST, 1);
            for frame in first..=frame {
                bus.snapshot_into(&mut ring[frame % 8]);
                bus.drain(STEP);
            }
        }
    });
    assert!(bytes < 2 * state, "{bytes} bytes, for a state of {state}");

    let replayed = measure(|| {
        let mut replay = Replay::new(&recording, serial());
        while replay.step().is_some() {}
        assert_eq!(replay.bus().checksum(), bus.checksum());
    });
    assert!(replayed.bytes_max < 6 * state, "{} bytes, for a state of {state}", replayed.bytes_max);
    assert!(replayed.bytes_total < 20 * state, "{} bytes allocated", replayed.bytes_total);
}

#[test]
fn a_state_that_a_replay_cannot_reach_is_copied_once() {
    let (mut bus, state) = crowd();
    let earlier = bus.snapshot();
    bus.drain(STEP);
    let (_, bytes) = record(&mut bus, |bus| {
        bus.get_mut(FIRST).unwrap().0[1] = 1;
        let changed = bus.snapshot();
        for _ in 0..100 {
            for snapshot in [&earlier, &changed.clone()] {
                bus.restore(snapshot);
                bus.drain(STEP);
                let next = bus.snapshot();
                bus.restore(&next);
            }
        }
    });
    assert!(bytes < 4 * state, "{bytes} bytes, for a state of {state}");
}
