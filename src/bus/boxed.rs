//! A bus of boxed listeners.

use std::any::Any;

use crate::{AnyListener, Bus, Listener, ListenerId};

/// A [`Bus`] of boxed listeners, of any mix of types, that read the world `C`.
///
/// It suits listeners that no one enum can list, such as closures and those of plugins. Each costs
/// an allocation, and each call is a virtual one.
///
/// A boxed listener is not `Clone`, so save this bus with [`snapshot_with`](Bus::snapshot_with) and
/// [`restore_with`](Bus::restore_with), not with `snapshot` and `restore`. Likewise there are
/// [`checksum_with`](Bus::checksum_with) and [`start_recording_with`](Bus::start_recording_with).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// const ALARM: Topic = Topic::named("alarm");
/// let mut bus = DynBus::<u32>::new();
/// let guard = bus.add_boxed(from_fn(|&level, _| level > 0));
/// let captain = bus.add_boxed(from_fn(|&level, _| level > 5));
/// bus.subscribe(guard, ALARM);
/// bus.subscribe(captain, ALARM);
/// bus.send(ALARM, 3);
/// let report = bus.drain(Duration::ZERO);
/// assert_eq!((report.delivered, report.unhandled), (2, 1));
/// ```
pub type DynBus<M, C = ()> = Bus<M, Box<dyn AnyListener<M, C>>>;

/// # Boxed listeners
impl<M: Send + Sync + 'static, C: ?Sized + 'static> DynBus<M, C> {
    /// Boxes a listener and adds it.
    ///
    /// For a fixed id, box it yourself.
    ///
    /// ```
    /// # use tickbus::*;
    /// let mut bus = DynBus::<&str>::new();
    /// bus.add_boxed(from_fn(|_, _| true));
    /// bus.add_fixed(ListenerId::fixed(0), Box::new(from_fn(|_, _| false))).unwrap();
    /// assert_eq!(bus.len(), 2);
    /// ```
    pub fn add_boxed(&mut self, listener: impl Listener<M, C> + 'static) -> ListenerId {
        self.add(Box::new(listener))
    }

    /// The listener with this id, if it is a `T`.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # struct Door;
    /// # impl Listener<()> for Orc { fn on_message(&mut self, _: &(), _: &mut Context<()>) -> bool { true } }
    /// # let mut bus = DynBus::<()>::new();
    /// let id = bus.add_boxed(Orc { health: 100 });
    /// assert_eq!(bus.get_as::<Orc>(id).unwrap().health, 100);
    /// assert!(bus.get_as::<Door>(id).is_none());
    /// ```
    #[must_use]
    pub fn get_as<T: 'static>(&self, id: ListenerId) -> Option<&T> {
        let listener: &dyn Any = &**self.get(id)?;
        listener.downcast_ref()
    }

    /// The listener with this id, if it is a `T`, to change.
    ///
    /// ```
    /// # use tickbus::*;
    /// # struct Orc { health: u32 }
    /// # impl Listener<()> for Orc { fn on_message(&mut self, _: &(), _: &mut Context<()>) -> bool { true } }
    /// # let mut bus = DynBus::<()>::new();
    /// let id = bus.add_boxed(Orc { health: 100 });
    /// bus.get_mut_as::<Orc>(id).unwrap().health -= 30;
    /// assert_eq!(bus.get_as::<Orc>(id).unwrap().health, 70);
    /// ```
    #[must_use]
    pub fn get_mut_as<T: 'static>(&mut self, id: ListenerId) -> Option<&mut T> {
        let listener: &mut dyn Any = &mut **self.get_mut(id)?;
        listener.downcast_mut()
    }
}
