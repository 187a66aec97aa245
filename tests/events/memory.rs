//! What events allocate. The counts are of one thread, so the shards run on that one too.

use allocation_counter::measure;
use tickbus::events::{AnyMessage, Context, EntityId, Events, Flow, message};
use tickbus::{Key, Letter, Report};

use crate::game::*;

struct Full([u64; 3]);
struct Large([u64; 100]);
message!(Full = "full", Large = "large");

/// The allocations of a frame once the buffers have grown, if one in ten messages is made by `odd`.
fn steady_allocations(odd: fn() -> AnyMessage) -> u64 {
    let (mut events, (mut town, ids)) = (game(serial()), Town::of(100));
    events.each::<&mut Unit>().intercept(0, |_: &mut Hit, _, _| Flow::Continue);
    events.on(|full: &Full, _, cx| cx.send(cx.me(), Hit(full.0[2] as i32)));
    events.on(|large: &Large, _, cx| cx.send(cx.me(), Hit(large.0[99] as i32)));
    let mut producer = events.producer();
    let mut frame = || {
        for &id in &ids {
            events.send(id, if id.index() % 10 == 0 { odd() } else { Full([1; 3]).into() });
            events.post(Letter::new(id, Heal(1)).after(SECOND).owned_by(id));
            producer.send(id, Heal(0).into()).unwrap();
        }
        assert_eq!(events.drain(SECOND, &mut town).delivered, 400);
    };
    (0..10).for_each(|_| frame());
    measure(frame).count_total
}

#[test]
fn a_small_message_allocates_nothing() {
    assert_eq!(steady_allocations(|| Full([1; 3]).into()), 0);
}

#[test]
fn a_large_message_allocates_once_and_does_not_make_the_others_larger() {
    assert_eq!(steady_allocations(|| Large([1; 100]).into()), 10);
    assert!(size_of::<AnyMessage>() <= 48);
}

#[test]
fn entities_that_come_and_go_with_their_timers_leave_nothing_behind() {
    let (mut events, mut town) = (game(serial()), Town::default());
    let heap = measure(|| {
        let owners = || (0..20_000).map(|index| EntityId::new(index, 7));
        for owner in owners() {
            events.post(Letter::new(owner, Hit(1)).after(SECOND).owned_by(owner));
        }
        owners().step_by(2).for_each(|owner| assert!(events.cancel_owned(owner)));
        assert_eq!(events.drain(SECOND, &mut town).cancelled, 20_000);
        (0..1000).for_each(|_| _ = events.drain(SECOND, &mut town));
    });
    assert!(heap.bytes_current < heap.bytes_max as i64 / 10, "{heap:?}");
}

#[test]
fn cancelling_an_owners_timers_takes_memory_in_proportion_to_their_number() {
    let (mut events, (_, ids)) = (game(serial()), Town::of(4));
    let counts = [10_000, 1000, 100, 10];
    for (&owner, count) in ids.iter().zip(counts) {
        for _ in 0..count {
            events.post(Letter::new(owner, Hit(1)).after(SECOND).owned_by(owner));
        }
    }
    // The first cancel of any kind builds the index by id.
    let spare = events.send_after(SECOND, ids[0], Hit(0));
    events.cancel(spare);
    for (&owner, count) in ids.iter().zip(counts).rev() {
        let before = events.pending_timers();
        let heap = measure(|| assert!(events.cancel_owned(owner)));
        assert_eq!(before - events.pending_timers(), count);
        assert!(heap.bytes_total <= 1024 + 100 * count as u64, "{count}: {heap:?}");
    }
}

const LIMIT: usize = 100;
const UNITS: usize = 300;
/// Were they kept at 64 bytes each, the steps of a storm would be several times the serial bound.
const STEPS: u32 = 600;

/// The formula under "Memory" in docs/guarantees.md, with each limit at [`LIMIT`].
fn bound(helpers: usize, trace: usize) -> u64 {
    let entry = 1024 + 10 * size_of::<AnyMessage>();
    let (round, stored) = (4 * LIMIT + trace, 2 * LIMIT);
    (entry * ((1 + helpers) * round + stored) + (256 << 10) + helpers * (6 << 20)) as u64
}

fn limited(settings: Settings) -> Game {
    let settings = settings.max_queued(LIMIT).max_timers(LIMIT).max_requests(LIMIT);
    game(settings.max_dead_letters(LIMIT).max_rounds(1))
}

/// Holds a round to the bound, traced and not, in one piece and in shards. All must end alike.
#[track_caller]
fn storm(install: impl Fn(&mut Game)) -> Report {
    let runs = [(0, 0), (0, LIMIT), (1, 0), (1, LIMIT)].map(|(helpers, trace)| {
        let sharded = sharded().pool(crate::pools::one_thread_pool(1));
        let mut events = limited(if helpers == 0 { serial() } else { sharded });
        let (mut town, ids) = Town::of(UNITS);
        ids.windows(2).for_each(|pair| town[pair[0]].parent = Some(pair[1]));
        install(&mut events);
        if trace > 0 {
            events.start_trace(trace);
        }
        ids[..LIMIT].iter().for_each(|&id| events.send(id, Bare));
        let peak = measure(|| _ = events.drain(NOW, &mut town)).bytes_max;
        assert!(peak <= bound(helpers, trace), "{helpers} helpers, trace {trace}: {peak} bytes");
        (events.last_report(), events.checksum())
    });
    assert_eq!(runs, [runs[0]; 4]);
    runs[0].0
}

fn storm_of(step: fn(u32, &mut Context<'_, Town>)) -> Report {
    storm(|events| {
        events.each::<&mut Unit>().on(move |_: &Bare, _, cx| (0..STEPS).for_each(|n| step(n, cx)));
    })
}

const REFUSED: u64 = LIMIT as u64 * (STEPS as u64 - 1);

#[test]
fn a_storm_of_sends_stays_within_the_bound() {
    assert_eq!(storm_of(|_, cx| cx.send(cx.me(), Hit(1))).dead, REFUSED);
}

#[test]
fn a_storm_of_owned_timers_stays_within_the_bound() {
    let report = storm_of(|n, cx| {
        cx.post(Letter::new(cx.me(), Hit(1)).after(SECOND).owned_by(EntityId::new(n, 0)));
    });
    assert_eq!(report.refused, REFUSED);
}

#[test]
fn a_storm_of_idle_cancels_stays_within_the_bound() {
    let report = storm_of(|n, cx| match n % 2 {
        0 => cx.cancel_owned(EntityId::new(cx.me().index(), n)),
        _ => cx.cancel_key(cx.me(), Key::new(n.into())),
    });
    assert_eq!((report.refused, report.cancelled), (0, 0));
}

#[test]
fn a_storm_of_bubbling_mail_stays_within_the_bound() {
    let report = storm(|events| {
        events.bubble::<Bare>(|town, id| town[id].parent);
        events.each::<&mut Unit>().on(|_: &Bare, _, cx| {
            cx.send(cx.me(), Hit(1));
            false
        });
    });
    assert_eq!(report.delivered, (UNITS - LIMIT + 1..=UNITS).sum::<usize>() as u64);
}

#[test]
fn a_storm_of_traced_interceptors_stays_within_the_bound() {
    let report = storm(|events| {
        for _ in 0..200 {
            events.each::<&mut Unit>().intercept(0, |_: &mut Bare, _, _| Flow::Continue);
        }
    });
    assert_eq!(report.dead, LIMIT as u64);
}

#[test]
fn a_message_with_something_to_free_is_freed_wherever_it_is_among_plain_ones() {
    #[repr(align(16))]
    struct Aligned(#[expect(dead_code)] u8);
    struct Owning(#[expect(dead_code)] Box<u8>);
    message!(Aligned = "aligned", Owning = "owning");

    let kinds: [fn() -> AnyMessage; 3] =
        [|| Large([0; 100]).into(), || Aligned(0).into(), || Owning(Box::new(0)).into()];
    for (settings, odd) in [serial, sharded].into_iter().flat_map(|s| kinds.map(|odd| (s, odd))) {
        let (mut events, mut world) = (Events::<Vec<u32>>::from(settings().build()), vec![0; 100]);
        events.each::<&mut u32>().on(|_: &Full, count, _| *count += 1);
        events.each::<&mut u32>().on(|_: &Bare, count, _| *count += 1);
        events.each::<&mut u32>().on(|_: &Large, count, _| *count += 1);
        events.each::<&mut u32>().on(|_: &Aligned, count, _| *count += 1);
        events.each::<&mut u32>().on(|_: &Owning, count, _| *count += 1);
        let mut frame = |place: usize| {
            for index in 0..100 {
                let plain = if index % 2 == 0 { Full([0; 3]).into() } else { Bare.into() };
                events.send(index, if index == place { odd() } else { plain });
            }
            assert_eq!(events.drain(NOW, &mut world).delivered, 100);
        };
        let mut frames = || [0, 1, 30, 99].map(&mut frame);
        frames();
        assert_eq!(measure(|| _ = frames()).count_current, 0);
    }
}
