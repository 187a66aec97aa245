//! Local listeners and receivers.

use super::builder::check_not_zero;
use crate::local::Receiver;
use crate::state::Limits;
use crate::{AddError, Bus, ListenerId, Mail};

/// # Local mail
///
/// See [`local`](crate::local).
impl<M: Send + Sync + 'static, L> Bus<M, L> {
    /// Adds a listener that hears the simulation and is no part of it. The drain calls it on the
    /// owner's thread. It takes topics through [`subscribe`](Self::subscribe).
    ///
    /// A panic in it is resumed like a handler's, but is not counted in the report.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// const AUDIO: ListenerId = ListenerId::local("audio");
    /// let (mut player, mut server) = (Bus::<&str>::new(), Bus::<&str>::new());
    /// player.add_local(AUDIO, |mail| println!("playing {}", mail.message))?;
    /// for bus in [&mut player, &mut server] {
    ///     bus.send(AUDIO, "fanfare");
    ///     bus.drain(Duration::ZERO);
    /// }
    /// assert_eq!(player.checksum(), server.checksum());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Hands the listener back if the id is taken, or is not a [local](ListenerId::local) one.
    pub fn add_local<F>(&mut self, id: ListenerId, listener: F) -> Result<(), AddError<F>>
    where
        F: FnMut(Mail<&M>) + Send + 'static,
    {
        self.core.locals_mut().add_listener(id, listener)
    }

    /// Adds a local inbox for this thread or any other, which holds up to `capacity` messages.
    ///
    /// That room is allocated now. Anything above 2³⁰ means 2³⁰. Dropping the receiver frees its id.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<&str>::new();
    /// const LOG: ListenerId = ListenerId::local("log");
    /// let mut log = bus.add_receiver(LOG, 1000)?;
    /// let writer = std::thread::spawn(move || log.recv());
    /// bus.send(LOG, "started");
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(writer.join().unwrap()?.message, "started");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the id is taken, or is not a [local](ListenerId::local) one.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    #[track_caller]
    pub fn add_receiver(
        &mut self,
        id: ListenerId,
        capacity: usize,
    ) -> Result<Receiver<M>, AddError<()>> {
        check_not_zero("capacity", capacity);
        self.core.add_receiver(id, capacity.min(Limits::CEILING))
    }

    /// Removes a local listener or a receiver, with its subscriptions and its count of missed mail.
    /// Returns whether there was one. A receiver keeps the mail that it has, and is then closed.
    ///
    /// ```
    /// # use tickbus::{local::RecvError, *};
    /// # let mut bus = Bus::<&str>::new();
    /// # const LOG: ListenerId = ListenerId::local("log");
    /// let mut log = bus.add_receiver(LOG, 1000)?;
    /// assert!(bus.remove_local(LOG));
    /// assert_eq!(log.recv(), Err(RecvError::Closed));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn remove_local(&mut self, id: ListenerId) -> bool {
        self.core.locals_mut().remove(id)
    }

    /// How much mail a receiver has missed because it was full, or had been dropped. It also counts
    /// what was lost on the way to anything that takes [only confirmed](Self::only_confirmed) mail.
    ///
    /// That depends on another thread's speed, so it is not in a [`Report`](crate::Report).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// # let mut bus = Bus::<&str>::new();
    /// # const LOG: ListenerId = ListenerId::local("log");
    /// drop(bus.add_receiver(LOG, 1000)?);
    /// bus.send(LOG, "anybody there?");
    /// assert_eq!(bus.drain(Duration::ZERO).dead, 0);
    /// assert_eq!(bus.missed_mail(LOG), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn missed_mail(&self, id: ListenerId) -> u64 {
        self.core.locals().missed(id)
    }
}
