//! The trait for what receives messages, and its ready-made forms.

use std::any::Any;
use std::fmt;

use crate::Context;

/// Receives messages of type `M`, with a read-only world `C` at hand.
///
/// A listener gets one call at a time, but not always on the same thread. So it must be `Send`;
/// for state that cannot be, use an [inbox](crate::Bus::add_inbox).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// struct Door { open: bool }
///
/// impl Listener<&str> for Door {
///     fn on_message(&mut self, message: &&str, _: &mut Context<'_, &str>) -> bool {
///         match *message {
///             "open" => self.open = true,
///             "close" => self.open = false,
///             _ => return false,
///         }
///         true
///     }
/// }
///
/// let mut bus = Bus::new();
/// let door = bus.add(Door { open: false });
/// bus.send(door, "open");
/// bus.send(door, "sing");
/// assert_eq!(bus.drain(Duration::ZERO).unhandled, 1);
/// assert!(bus.get(door).unwrap().open);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener for messages `{M}` with the world `{C}`",
    label = "needs `Listener<{M}, {C}>`",
    note = "implement `Listener<{M}, {C}>` for it, or wrap a closure in `tickbus::from_fn`",
    note = "`drain` lends the world `()`; a listener that reads a world needs `drain_with`"
)]
pub trait Listener<M, C: ?Sized = ()>: Send {
    /// Handles one message, and says whether it did.
    ///
    /// `false` counts as [`unhandled`](crate::Report::unhandled), and passes an
    /// [`offer`](crate::Bus::offer) on to the next subscriber.
    fn on_message(&mut self, message: &M, cx: &mut Context<'_, M, C>) -> bool;
}

/// Handles nothing: the listener type of a bus that has only inboxes.
impl<M, C: ?Sized> Listener<M, C> for () {
    fn on_message(&mut self, _: &M, _: &mut Context<'_, M, C>) -> bool {
        false
    }
}

impl<M, C: ?Sized, T: Listener<M, C> + ?Sized> Listener<M, C> for Box<T> {
    #[inline]
    fn on_message(&mut self, message: &M, cx: &mut Context<'_, M, C>) -> bool {
        (**self).on_message(message, cx)
    }
}

/// A listener that can be downcast, as a [`DynBus`](crate::DynBus) stores it. Every `'static`
/// listener is one.
pub trait AnyListener<M, C: ?Sized = ()>: Listener<M, C> + Any {}

impl<M, C: ?Sized, T: Listener<M, C> + Any> AnyListener<M, C> for T {}

/// Makes a listener of a closure, without boxing it.
///
/// Each closure has a type of its own, so different closures on one bus need a
/// [`DynBus`](crate::DynBus).
///
/// ```
/// # use {std::time::Duration, tickbus::*};
/// let mut bus = Bus::new();
/// let mut health = 100;
/// let orc = bus.add(from_fn(move |damage: &i32, cx| {
///     health -= damage;
///     if health <= 0 {
///         cx.remove(cx.me());
///     }
///     true
/// }));
/// bus.send(orc, 60);
/// bus.send(orc, 60);
/// bus.drain(Duration::ZERO);
/// assert!(!bus.contains(orc));
/// ```
pub fn from_fn<M, C: ?Sized, F>(handler: F) -> FromFn<F>
where
    F: FnMut(&M, &mut Context<'_, M, C>) -> bool + Send,
{
    FromFn(handler)
}

/// The listener that [`from_fn`] makes.
#[derive(Clone, Copy)]
#[must_use = "a listener hears nothing until it is added to a bus"]
pub struct FromFn<F>(F);

impl<M, C: ?Sized, F> Listener<M, C> for FromFn<F>
where
    F: FnMut(&M, &mut Context<'_, M, C>) -> bool + Send,
{
    #[inline]
    fn on_message(&mut self, message: &M, cx: &mut Context<'_, M, C>) -> bool {
        (self.0)(message, cx)
    }
}

impl<F> fmt::Debug for FromFn<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FromFn").finish_non_exhaustive()
    }
}
