//! Loading a save into a game that has been patched since.

use crate::patch::Loaded;
use crate::{Bus, LoadError, Snapshot};

/// # Loading after a patch
///
/// These need the feature `serde`. The module [`patch`](crate::patch) has a whole example.
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Ends a part of start-up, such as a patch's or a mod's, and gives it a name that must not change.
    ///
    /// The part has the listeners, inboxes, clocks and pending timers that were added since the last
    /// mark. Saves then say which parts their start-up had, and what it subscribed, so that a
    /// [`load`](Self::load) can tell what is new. Parts may come in any order, and a name that is used
    /// again extends its part. Reports show its first 200 characters. Marks change no delivery and no
    /// checksum. Make them only during start-up, or the part takes in all that the game has added.
    ///
    /// Within a part, automatic ids are known by the order in which they were issued. So once it has
    /// shipped, add new ones in a new part, and to retire one, remove it after the mark.
    /// Subscriptions, last values and fixed ids can change in any part.
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut bus = Bus::<u8>::new();
    /// let old_save = bus.snapshot();
    /// let medals = bus.add_inbox();
    /// bus.mark_wiring("medals");
    /// let start = bus.snapshot();
    ///
    /// assert_eq!(bus.load(&old_save, &start)?.added, ["medals"]);
    /// let new_save = bus.snapshot();
    /// assert!(bus.load(&new_save, &start)?.added.is_empty());
    /// # Ok::<(), LoadError>(())
    /// ```
    pub fn mark_wiring(&mut self, name: &str) {
        self.mark_part(Some(name));
    }

    /// Like [`mark_wiring`](Self::mark_wiring), for what start-up wired before the game had any marks.
    ///
    /// A save without marks is taken to have had exactly this part, in this order. So put nothing new
    /// in it: such a save would give a new inbox the mail of whichever had its id.
    ///
    /// ```
    /// # use tickbus::*;
    /// let (mut old, mut bus) = (Bus::<(), u32>::new(), Bus::new());
    /// let score = old.add(0);
    /// *old.get_mut(score).unwrap() = 70;
    ///
    /// let score = bus.add(0);
    /// bus.mark_original_wiring();
    /// let score = bus.load(&old.snapshot(), &bus.snapshot())?.listener(score);
    /// assert_eq!((bus.len(), bus.get(score)), (1, Some(&70)));
    /// # Ok::<(), LoadError>(())
    /// ```
    pub fn mark_original_wiring(&mut self) {
        self.mark_part(None);
    }

    fn mark_part(&mut self, name: Option<&str>) {
        let mut wiring = self.core.results().wiring.as_deref().cloned().unwrap_or_default();
        wiring.mark(name, self.core.state());
        self.core.set_wiring(wiring);
    }

    /// [Restores](Self::restore) `save`, and keeps what start-up has wired since it was written.
    /// `start` is a snapshot from the end of start-up, after its last [mark](Self::mark_wiring).
    ///
    /// | Start-up wires it | The saved game's did | In the loaded game |
    /// |---|---|---|
    /// | Yes | Yes | It is as in the save, even if the game had ended it |
    /// | Yes | No | It is added as it is in `start` |
    /// | No | Yes | It is removed, and listed in [`Loaded::dropped`] |
    ///
    /// That goes for listeners, inboxes, subscriptions and their priorities, timers, and topics that
    /// keep their last value. Clocks are added, but never removed. A new timer has as long to go as it
    /// had in `start`. Of the mail in `start`, only the letters queued for a new listener or inbox
    /// are kept.
    ///
    /// Every id in the save stays as it is, so **start-up's automatic ids may change**: get them from
    /// the [`Loaded`]. What the bus holds now plays no part, so a load in mid-game gives the same
    /// state as one at start-up. To a recording, the lanes and local listeners it is the restore of
    /// a file, and never a rollback. An inbox that takes [only confirmed](Self::only_confirmed) mail
    /// does so under its new id. For listeners that are not `Clone`, use [`Snapshot::rewire`].
    ///
    /// # Errors
    ///
    /// [`LoadError::Wiring`], with the bus untouched, if it cannot tell whether something at start-up
    /// is the same as something in the save.
    ///
    /// # Panics
    ///
    /// As `restore` does.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// const DEATHS: Topic = Topic::named("deaths");
    /// const MEDALS: Inbox = Inbox::fixed(1);
    /// let old_save = Bus::<&str>::new().snapshot();
    ///
    /// let mut bus = Bus::new();
    /// bus.add_fixed_inbox(MEDALS)?;
    /// bus.subscribe_inbox(MEDALS, DEATHS);
    /// bus.mark_wiring("medals");
    /// let start = bus.snapshot();
    ///
    /// assert!(bus.load(&old_save, &start)?.keeps_ids());
    /// bus.send(DEATHS, "an orc");
    /// assert_eq!(bus.drain(Duration::ZERO).inboxed, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load(
        &mut self,
        save: &Snapshot<M, L>,
        start: &Snapshot<M, L>,
    ) -> Result<Loaded, LoadError>
    where
        M: Clone,
        L: Clone,
    {
        let (snapshot, loaded) = save.rewire(start)?;
        self.restore(&snapshot);
        Ok(loaded)
    }
}
