//! Confirming frames, and the mail that waits for it.

use crate::{Bus, ListenerId};

/// # Confirming frames
///
/// A game that rolls back simulates some frames more than once. A frame is *confirmed* once it never
/// will be again. See also [`Producer::redelivering`](crate::Producer::redelivering).
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Makes an inbox, a [local](crate::local) listener or a receiver get each frame's mail only when
    /// that frame is [confirmed](Self::confirm). So it gets the mail once, as the frame was last
    /// simulated. Returns false if `id` is none of those.
    ///
    /// Up to [`max_mail`](crate::Builder::max_mail) messages wait. The rest are counted in
    /// [`missed_mail`](Self::missed_mail), as is what does not fit when it is confirmed.
    ///
    /// The setting is no part of a snapshot. To the state, such an inbox is one that the owner empties
    /// after every drain, so peers that compare checksums must all make this call.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<&str>::new();
    /// let audio = bus.add_inbox();
    /// bus.only_confirmed(audio.id());
    ///
    /// let start = bus.snapshot();
    /// for sound in ["mispredicted", "boom", "boom"] {
    ///     bus.restore(&start);
    ///     bus.send(audio, sound);
    ///     bus.drain(Duration::ZERO);
    ///     assert_eq!(bus.take_mail(audio), None);
    /// }
    /// bus.confirm(1);
    /// assert_eq!(bus.take_mail(audio).unwrap().message, "boom");
    /// assert_eq!(bus.take_mail(audio), None);
    /// ```
    pub fn only_confirmed(&mut self, id: ListenerId) -> bool
    where
        M: Clone,
    {
        self.core.take_only_confirmed(id)
    }

    /// Says that no rollback will go back to before the end of [`frame`](Self::frame). The mail that
    /// [waited](Self::only_confirmed) for that arrives now.
    ///
    /// A frame that has not been simulated yet means the present one, and an earlier one than before
    /// changes nothing. A restore to before a confirmed frame starts a new game: what waits is dropped.
    ///
    /// # Panics
    ///
    /// If a local listener does, once all the mail has arrived, unless the bus
    /// [catches panics](crate::Builder::catch_panics).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// const AUDIO: ListenerId = ListenerId::local("audio");
    /// let mut bus = Bus::<&str>::new();
    /// let mut audio = bus.add_receiver(AUDIO, 64)?;
    /// bus.only_confirmed(AUDIO);
    /// for sound in ["step", "boom"] {
    ///     bus.send(AUDIO, sound);
    ///     bus.drain(Duration::ZERO);
    /// }
    /// bus.confirm(1);
    /// assert_eq!(audio.try_recv()?.message, "step");
    /// assert!(audio.try_recv().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn confirm(&mut self, frame: u64) {
        self.core.confirm(frame);
    }

    /// The latest frame that is confirmed, by a [call](Self::confirm) or by
    /// [age](crate::Builder::max_rollback).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = Bus::<()>::new();
    /// (0..5).for_each(|_| _ = bus.drain(Duration::ZERO));
    /// bus.confirm(3);
    /// assert_eq!(bus.confirmed_frame(), 3);
    /// ```
    #[must_use]
    pub fn confirmed_frame(&self) -> u64 {
        self.core.confirmed_frame()
    }
}
