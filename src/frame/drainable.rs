//! Hides a bus's type parameters from the loop, so that a `Game` need not name them.

use std::task::Waker;
use std::time::Duration;

use crate::{Bus, Listener, Report};

/// A bus with all that a drain needs: `&mut Bus`, or `(&mut Bus, &world)`.
///
/// ```
/// use tickbus::DynBus;
/// use tickbus::frame::{Drainable, Game};
///
/// struct Terrain;
///
/// struct Level {
///     bus: DynBus<u32, Terrain>,
///     terrain: Terrain,
/// }
///
/// impl Game for Level {
///     type Event = ();
///
///     fn bus(&mut self) -> impl Drainable {
///         (&mut self.bus, &self.terrain)
///     }
/// }
/// ```
pub trait Drainable: Sealed {}

impl<M: Send + Sync + 'static, L: Listener<M>> Drainable for &mut Bus<M, L> {}

impl<M, L, C> Drainable for (&mut Bus<M, L>, &C)
where
    M: Send + Sync + 'static,
    L: Listener<M, C>,
    C: Sync + ?Sized,
{
}

pub trait Sealed {
    type Message: Send + Sync + 'static;
    type World: Sync + ?Sized;
    type Listener: Listener<Self::Message, Self::World>;

    fn parts(&mut self) -> (&mut Bus<Self::Message, Self::Listener>, &Self::World);
}

impl<M, L> Sealed for &mut Bus<M, L>
where
    M: Send + Sync + 'static,
    L: Listener<M>,
{
    type Message = M;
    type World = ();
    type Listener = L;

    fn parts(&mut self) -> (&mut Bus<M, L>, &()) {
        (self, &())
    }
}

impl<M, L, C> Sealed for (&mut Bus<M, L>, &C)
where
    M: Send + Sync + 'static,
    L: Listener<M, C>,
    C: Sync + ?Sized,
{
    type Message = M;
    type World = C;
    type Listener = L;

    fn parts(&mut self) -> (&mut Bus<M, L>, &C) {
        (self.0, self.1)
    }
}

pub(super) fn drain(mut source: impl Drainable, dt: Duration) -> Report {
    let (bus, world) = source.parts();
    bus.drain_with(dt, world)
}

pub(super) fn drain_local(mut source: impl Drainable, dt: Duration) -> Report {
    let (bus, world) = source.parts();
    bus.drain_local_with(dt, world)
}

pub(super) fn set_waker(mut source: impl Drainable, waker: Waker) {
    source.parts().0.set_waker(waker);
}

pub(super) fn prepare_to_sleep(mut source: impl Drainable) -> bool {
    source.parts().0.prepare_to_sleep()
}

/// The bus time until the next timer is due.
pub(super) fn until_timer(mut source: impl Drainable) -> Option<Duration> {
    let (bus, _) = source.parts();
    Some(bus.next_due()?.saturating_sub(bus.now()))
}
