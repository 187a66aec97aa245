//! Running a recording again, on a world.

use std::fmt;

use super::{AnyMessage, Engine, Events, NoListener};
use crate::command::{Player, Replayed};
use crate::{Recording, Report};

impl<E: Engine> Events<E> {
    /// Rewinds the bus to the start of a recording, and gives it the recording's limits.
    ///
    /// The handlers must be those of the original, and the world as it was when the recording
    /// began. What the game did to the world outside the handlers, it must do again between steps.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// #[derive(Clone)]
    /// struct Heal(u32);
    /// message!(Heal = "heal");
    ///
    /// let (mut events, mut world) = (Events::<Vec<u32>>::new(), vec![50]);
    /// events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
    /// let mut copy = world.clone();
    /// events.start_recording();
    /// events.send(0, Heal(5));
    /// events.drain(Duration::ZERO, &mut world);
    /// let recording = events.stop_recording().unwrap();
    ///
    /// let mut replay = events.replay(&recording);
    /// while replay.step(&mut copy).is_some() {}
    /// assert_eq!(copy, world);
    /// ```
    pub fn replay<'a>(
        &'a mut self,
        recording: &'a Recording<AnyMessage, NoListener>,
    ) -> Replay<'a, E> {
        Replay { player: Player::start(recording, self.parts().0), events: self }
    }
}

/// Repeats a [`Recording`] on a world, one drain at a time. See [`Events::replay`].
#[must_use = "call `step` until it returns `None`"]
pub struct Replay<'a, E: Engine> {
    pub(crate) events: &'a mut Events<E>,
    pub(crate) player: Player<'a, AnyMessage, NoListener>,
}

impl<E: Engine> Replay<'_, E> {
    /// Replays up to the end of the next drain, and returns its report. After the last drain, it
    /// replays what is left and returns `None`.
    ///
    /// # Panics
    ///
    /// Where a handler panicked in the original, and where the original restored a snapshot: that
    /// needs [`step_with`](Self::step_with).
    pub fn step(&mut self, world: &mut E::World) -> Option<Report> {
        self.step_with(world, |_, frame| {
            panic!("tickbus: the recording goes back to frame {frame}: use `step_with` to rewind the world")
        })
    }

    /// Like [`step`](Self::step), for a recording with rollbacks. A recording holds no world, so
    /// after each restore of the bus, `rewind` must put the world back as it was in that
    /// [frame](crate::Bus::frame).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::events::*};
    /// # #[derive(Clone)]
    /// # struct Heal(u32);
    /// # message!(Heal = "heal");
    /// # let (mut events, mut world) = (Events::<Vec<u32>>::new(), vec![50]);
    /// # events.each::<&mut u32>().on(|heal: &Heal, health, _| *health += heal.0);
    /// events.start_recording();
    /// let (saved, worlds) = (events.snapshot(), [world.clone()]);
    /// for amount in [1, 7] {
    ///     events.restore(&saved);
    ///     world.clone_from(&worlds[0]);
    ///     events.send(0, Heal(amount));
    ///     events.drain(Duration::ZERO, &mut world);
    /// }
    /// let recording = events.stop_recording().unwrap();
    ///
    /// let (mut replay, mut copy) = (events.replay(&recording), worlds[0].clone());
    /// while replay.step_with(&mut copy, |world, frame| world.clone_from(&worlds[frame as usize])).is_some() {}
    /// assert_eq!(copy, [57]);
    /// ```
    pub fn step_with(
        &mut self,
        world: &mut E::World,
        mut rewind: impl FnMut(&mut E::World, u64),
    ) -> Option<Report> {
        loop {
            match self.next(world)? {
                Replayed::Single => {}
                Replayed::Drain(report) => return Some(report),
                Replayed::Restore => rewind(world, self.events.frame()),
            }
        }
    }

    pub(crate) fn next(&mut self, world: &mut E::World) -> Option<Replayed> {
        let (core, mut handlers) = self.events.lend(world);
        self.player.next(core, &mut handlers)
    }

    /// The bus, as far as the replay has got.
    #[must_use]
    pub fn events(&self) -> &Events<E> {
        self.events
    }
}

impl<E: Engine> fmt::Debug for Replay<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("events", &self.events).finish_non_exhaustive()
    }
}
