//! A bus of boxed listeners.

use std::any::Any;

use crate::{AnyListener, Bus, Listener, ListenerId};

/// A [`Bus`] of boxed listeners, of any mix of types, that read the world `C`.
pub type DynBus<M, C = ()> = Bus<M, Box<dyn AnyListener<M, C>>>;

/// # Boxed listeners
impl<M: Send + Sync + 'static, C: ?Sized + 'static> DynBus<M, C> {
    /// Boxes a listener and adds it.
    pub fn add_boxed(&mut self, listener: impl Listener<M, C> + 'static) -> ListenerId {
        self.add(Box::new(listener))
    }

    /// The listener with this id, if it is a `T`.
    #[must_use]
    pub fn get_as<T: 'static>(&self, id: ListenerId) -> Option<&T> {
        let listener: &dyn Any = &**self.get(id)?;
        listener.downcast_ref()
    }

    /// The listener with this id, if it is a `T`, to change.
    #[must_use]
    pub fn get_mut_as<T: 'static>(&mut self, id: ListenerId) -> Option<&mut T> {
        let listener: &mut dyn Any = &mut **self.get_mut(id)?;
        listener.downcast_mut()
    }
}
