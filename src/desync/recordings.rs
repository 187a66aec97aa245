//! Comparing two recordings, by replaying them side by side.

use std::fmt::Debug;

use super::difference::{Difference, SIDES};
use super::frames::{Comparison, nothing_in_common};
use super::replaying::{Parts, Replaying, Side};
use crate::command::Replayed;
use crate::events::{self, AnyMessage, Engine, NoListener};
use crate::util::digest_of;
use crate::{Listener, Replay};

/// Replays two peers' recordings from their starts, and names the first delivery that differs.
///
/// Only the final timeline of each is played: what a rollback undid is left out. The comparison ends
/// where the shorter recording does, or after the frame `confirmed`. Give the last
/// [frame](crate::Bus::frame) that both peers ran with their true inputs, or `u64::MAX` for all.
///
/// Messages are compared by their `Debug` text. If the peers
/// [hashed their deliveries](crate::Bus::hash_deliveries), it also finds the frame of a difference
/// that no replay shows. Let the replays' buses hash too, and it says which replay is not its
/// original. It shows those buses' [names](crate::Bus::set_name), and goes on past a handler's panic.
///
/// It holds one frame's events and the causes of what is pending, however long the recordings are.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// # let orc = Inbox::fixed(0);
/// # let [ours, theirs] = [20, 21].map(|damage| {
/// #     let mut bus = Bus::<u32>::new();
/// #     bus.add_fixed_inbox(orc).unwrap();
/// #     bus.start_recording();
/// #     bus.send(orc, damage);
/// #     bus.drain(Duration::ZERO);
/// #     bus.stop_recording().unwrap()
/// # });
/// let replays = [Replay::new(&ours, Bus::new()), Replay::new(&theirs, Bus::new())];
/// let difference = desync::compare_recordings(replays, u64::MAX).unwrap();
/// assert_eq!(difference.texts(), [Some("20"), Some("21")]);
/// ```
#[must_use]
pub fn compare_recordings<M, L, S>(
    replays: [Replay<'_, M, L, S>; 2],
    confirmed: u64,
) -> Option<Difference>
where
    M: Clone + Debug + Send + Sync + 'static,
    L: Listener<M>,
{
    compare_recordings_with(replays, [&mut (), &mut ()], confirmed, |_, _| {})
}

/// Like [`compare_recordings`], for listeners that are lent a world.
///
/// Each world must be as it was when its recording began. Before each frame, `update` gets a world
/// and that frame's number, to do what the game did to it since the drain before. The frames only go
/// forward, so no world is ever rewound.
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// #[derive(Clone)]
/// struct Archer(Inbox);
/// impl Listener<u32, u32> for Archer {
///     fn on_message(&mut self, damage: &u32, cx: &mut Context<'_, u32, u32>) -> bool {
///         cx.send(self.0, damage + cx.world());
///         true
///     }
/// }
///
/// let mut bonuses = [0, 1];
/// let recordings = bonuses.map(|bonus| {
///     let mut bus = Bus::new();
///     let orc = bus.add_inbox();
///     let archer = bus.add(Archer(orc));
///     bus.start_recording();
///     bus.send(archer, 20);
///     bus.drain_with(Duration::ZERO, &bonus);
///     bus.stop_recording().unwrap()
/// });
///
/// let replays = recordings.each_ref().map(|recording| Replay::new(recording, Bus::new()));
/// let found = desync::compare_recordings_with(replays, bonuses.each_mut(), u64::MAX, |_, _| {});
/// assert_eq!(found.unwrap().texts(), [Some("20"), Some("21")]);
/// ```
#[must_use]
pub fn compare_recordings_with<M, L, S, C>(
    replays: [Replay<'_, M, L, S>; 2],
    worlds: [&mut C; 2],
    confirmed: u64,
    update: impl FnMut(&mut C, u64),
) -> Option<Difference>
where
    M: Clone + Debug + Send + Sync + 'static,
    L: Listener<M, C>,
    C: ?Sized + Sync,
{
    let sides = replays.map(|replay| Side::new(replay, |message| format!("{message:?}")));
    compare(sides, worlds, confirmed, update)
}

/// Like [`compare_recordings_with`], for two [`Events`](events::Events) with the handlers of the
/// originals. They and the worlds are left as they are after the frame that differs.
///
/// ```
/// # use {std::time::Duration, tickbus::desync, tickbus::events::*};
/// #[derive(Clone, Debug, Hash)]
/// struct Hit(u32);
/// message!(Hit = "hit");
///
/// fn new_game() -> (Events<Vec<u32>>, Vec<u32>) {
///     let mut events = Events::<Vec<u32>>::new();
///     events.each::<&mut u32>().on(|hit: &Hit, health, _| *health -= hit.0);
///     events.hash_deliveries();
///     (events, vec![100])
/// }
///
/// let [ours, theirs] = [20, 21].map(|damage| {
///     let (mut events, mut world) = new_game();
///     events.start_recording();
///     events.send(0, Hit(damage));
///     events.drain(Duration::ZERO, &mut world);
///     events.stop_recording().unwrap()
/// });
///
/// let ((mut a, mut world_a), (mut b, mut world_b)) = (new_game(), new_game());
/// let (replays, worlds) = ([a.replay(&ours), b.replay(&theirs)], [&mut world_a, &mut world_b]);
/// let found = desync::compare_event_recordings(replays, worlds, u64::MAX, |_, _| {});
/// assert_eq!(found.unwrap().texts(), [Some("Hit(20)"), Some("Hit(21)")]);
/// ```
#[must_use]
pub fn compare_event_recordings<E: Engine>(
    replays: [events::Replay<'_, E>; 2],
    worlds: [&mut E::World; 2],
    confirmed: u64,
    update: impl FnMut(&mut E::World, u64),
) -> Option<Difference> {
    let mut sides = replays.map(|replay| Side::new(replay, event_text));
    sides.iter_mut().for_each(|side| side.core().hash_deliveries());
    compare(sides, worlds, confirmed, update)
}

/// A type without `Debug` has only its name for a text, so its hash stands in for its contents.
fn event_text(message: &AnyMessage) -> String {
    let text = format!("{message:?}");
    match text == message.name() && message.is_hashable() {
        true => format!("{text} (hash {:016x})", digest_of(message)),
        false => text,
    }
}

fn compare<'a, W: ?Sized, R: Replaying<'a, W>>(
    mut sides: [Side<'a, W, R>; 2],
    worlds: [&mut W; 2],
    confirmed: u64,
    mut update: impl FnMut(&mut W, u64),
) -> Option<Difference> {
    let latest_start = sides[0].next_frame().max(sides[1].next_frame());
    let mut is_apart = sides[0].next_frame() != sides[1].next_frame();
    let mut next = |index: usize| {
        let side = &mut sides[index];
        let frame = (side.next_frame() <= confirmed).then(|| side.next(worlds[index], &mut update));
        frame.flatten().filter(|frame| frame.number <= confirmed)
    };
    let mut comparison = Comparison::default();
    let found = 'frames: loop {
        let Some(mut frames) = next(0).and_then(|a| Some([a, next(1)?])) else { break None };
        while frames[0].number != frames[1].number {
            let behind = usize::from(frames[1].number < frames[0].number);
            let Some(frame) = next(behind) else { break 'frames None };
            frames[behind] = frame;
            is_apart = true;
        }
        if is_apart {
            // The one that joins has missed part of what came before this drain.
            for frame in &mut frames {
                frame.deliveries.retain(|seen| seen.event.round > 0);
                frame.has_stale_changes = true;
            }
            is_apart = frames.iter().any(|frame| frame.is_unfinished);
        }
        if !is_apart && let found @ Some(_) = comparison.next(&frames) {
            break found;
        }
    };
    let is_empty = is_apart && !comparison.has_begun();
    let mut found = found
        .or_else(|| comparison.finish())
        .or_else(|| is_empty.then(|| nothing_in_common(latest_start - 1)))?;
    for (name, side) in SIDES.into_iter().zip(&mut sides) {
        if side.may_be_incomplete() {
            found.note(format_args!(
                "The {name} recording may lack a change, such as one through `get_mut`."
            ));
        }
    }
    Some(found)
}

impl<'a, M, L, S, C> Replaying<'a, C> for Replay<'a, M, L, S>
where
    M: Clone + Send + Sync + 'static,
    L: Listener<M, C>,
    C: ?Sized + Sync,
{
    type Message = M;
    type Listener = L;
    type Saved = S;

    fn parts(&mut self) -> Parts<'_, 'a, M, L, S> {
        (self.bus.parts().0, &mut self.player)
    }

    fn advance(&mut self, world: &mut C) -> Option<Replayed> {
        self.next(world)
    }
}

impl<'a, E: Engine> Replaying<'a, E::World> for events::Replay<'a, E> {
    type Message = AnyMessage;
    type Listener = NoListener;
    type Saved = NoListener;

    fn parts(&mut self) -> Parts<'_, 'a, AnyMessage, NoListener, NoListener> {
        (self.events.parts().0, &mut self.player)
    }

    fn advance(&mut self, world: &mut E::World) -> Option<Replayed> {
        self.next(world)
    }
}
