//! Changing the types of a bus's messages and listeners.

use std::collections::BTreeMap;

use super::remove::remove_members;
use super::{Dropped, Place};
use crate::save::v2::{Convert, SavedRecording, SavedSnapshot};
use crate::{Address, ListenerId, LoadError, Recording, Snapshot};

impl<M, L> Snapshot<M, L> {
    /// Turns a snapshot of a game's old types into one of its new ones, and lists what was dropped.
    /// It needs the feature `serde`.
    ///
    /// Deserialize an old file with the types that wrote it, and then call this. Each function gives
    /// the new value, or `Err` with the name under which it is dropped.
    ///
    /// - A dropped message takes its timer with it. A topic that kept it keeps its next one.
    /// - A dropped listener takes its subscriptions, the timers that it
    ///   [owns](crate::Letter::owned_by), and all mail for it. What it has sent to others still
    ///   arrives. No other id changes, and its own is not issued again.
    ///
    /// # Errors
    ///
    /// If a counter is too near the end of its range, as for a file.
    ///
    /// ```
    /// # use {serde::{Deserialize, Serialize}, tickbus::*};
    /// #[derive(Clone, Serialize, Deserialize)]
    /// enum Old { Hit(u8), Meteor }
    /// #[derive(Clone, Debug, PartialEq)]
    /// enum New { Hit { damage: u32, critical: bool } }
    ///
    /// # let mut bus = Bus::<Old>::new();
    /// # bus.send(Topic::new(0), Old::Hit(3));
    /// # bus.send(Topic::new(0), Old::Meteor);
    /// # let file = postcard::to_allocvec(&bus.snapshot())?;
    /// let old: Snapshot<Old> = postcard::from_bytes(&file)?;
    /// let (snapshot, dropped) = old.migrate(
    ///     |message| match *message {
    ///         Old::Hit(damage) => Ok(New::Hit { damage: damage.into(), critical: false }),
    ///         Old::Meteor => Err("meteor".into()),
    ///     },
    ///     |_, ()| Ok(()),
    /// )?;
    /// assert_eq!(dropped[0].name, "meteor");
    /// Bus::<New>::new().restore(&snapshot);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn migrate<N: Clone, K>(
        mut self,
        message: impl FnMut(&M) -> Result<N, String>,
        mut listener: impl FnMut(ListenerId, &L) -> Result<K, String>,
    ) -> Result<(Snapshot<N, K>, Vec<Dropped>), LoadError> {
        let (mut new, mut gone, mut dropped) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (id, old) in self.state.listeners.iter() {
            match listener(id, old) {
                Ok(listener) => new.push(listener),
                Err(name) => _ = gone.insert(id, name),
            }
        }
        remove_members(&mut self.state, &gone, &mut dropped);

        let listeners = &mut self.state.listeners;
        let (seen, mut index) = (listeners.removed_seen, 0);
        listeners.removed.retain(|(id, old)| {
            index += 1;
            let Err(name) = listener(*id, old).map(|kept| new.push(kept)) else { return true };
            dropped.push(Dropped::new(name, Place::Listener, *id));
            listeners.removed_seen -= usize::from(index <= seen);
            false
        });

        let (mut new, mut with) = (new.into_iter(), Migration { message, dropped });
        let mut next = |_| new.next().expect("they were made in this order");
        let snapshot = SavedSnapshot::of(&self).convert(&mut with, &mut next)?.load()?;
        Ok((snapshot, with.dropped))
    }
}

impl<M, L> Recording<M, L> {
    /// Like [`Snapshot::migrate`], for a recording. No listener can be dropped, since the ids of
    /// later ones depend on it.
    ///
    /// A recording that loses a message [may be incomplete](Self::may_be_incomplete). Its
    /// `take_mail`, `drop_mail` and `drop_queued` find letters by position, so if it has those, turn
    /// an unwanted message into one that does nothing.
    ///
    /// # Errors
    ///
    /// If a counter is too near the end of its range, as for a file.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut old = Bus::<u8>::new();
    /// let inbox = old.add_inbox();
    /// old.start_recording();
    /// old.send(inbox, 7);
    /// old.drain(Duration::ZERO);
    /// let recording = old.stop_recording().unwrap();
    ///
    /// let (recording, _) = recording.migrate(|number| Ok(number.to_string()), |()| ())?;
    /// let mut replay = Replay::new(&recording, Bus::new());
    /// replay.step();
    /// assert_eq!(replay.into_bus().take_mail(inbox).unwrap().message, "7");
    /// # Ok::<(), LoadError>(())
    /// ```
    pub fn migrate<N: Clone, K>(
        self,
        message: impl FnMut(&M) -> Result<N, String>,
        mut listener: impl FnMut(&L) -> K,
    ) -> Result<(Recording<N, K>, Vec<Dropped>), LoadError> {
        let mut with = Migration { message, dropped: Vec::new() };
        let mut new = SavedRecording::of(&self).convert(&mut with, &mut listener)?.load()?;
        new.may_be_incomplete |= with.dropped.iter().any(|of| of.place != Place::DeadLetter);
        Ok((new, with.dropped))
    }
}

struct Migration<F> {
    message: F,
    dropped: Vec<Dropped>,
}

impl<M, N, F: FnMut(&M) -> Result<N, String>> Convert<&M> for Migration<F> {
    type Message = N;
    type Error = LoadError;

    fn message(&mut self, old: &M, place: Place, to: Address) -> Result<Option<N>, LoadError> {
        Ok((self.message)(old)
            .map_err(|name| self.dropped.push(Dropped::new(name, place, to)))
            .ok())
    }
}
