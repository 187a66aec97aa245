//! Hides a bus's type parameters from the loop, so that a `Game` need not name them.

use std::task::Waker;
use std::time::Duration;

use crate::events::{AnyMessage, Engine, Events, NoListener};
use crate::{Bus, Listener, Report};

/// A bus with all that a drain needs: `&mut Bus`, `(&mut Bus, &world)` or
/// `(&mut Events, &mut world)`.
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

impl<E: Engine> Drainable for (&mut Events<E>, &mut E::World) {}

pub trait Sealed {
    type Message: Send + Sync + 'static;
    type Listener;

    fn as_bus(&mut self) -> &mut Bus<Self::Message, Self::Listener>;

    fn run_drain(&mut self, dt: Duration, local: bool) -> Report;
}

impl<M: Send + Sync + 'static, L: Listener<M>> Sealed for &mut Bus<M, L> {
    type Message = M;
    type Listener = L;

    fn as_bus(&mut self) -> &mut Bus<M, L> {
        self
    }

    fn run_drain(&mut self, dt: Duration, local: bool) -> Report {
        (self.as_bus(), &()).run_drain(dt, local)
    }
}

impl<M, L, C> Sealed for (&mut Bus<M, L>, &C)
where
    M: Send + Sync + 'static,
    L: Listener<M, C>,
    C: Sync + ?Sized,
{
    type Message = M;
    type Listener = L;

    fn as_bus(&mut self) -> &mut Bus<M, L> {
        self.0
    }

    fn run_drain(&mut self, dt: Duration, local: bool) -> Report {
        if local { self.0.drain_local_with(dt, self.1) } else { self.0.drain_with(dt, self.1) }
    }
}

impl<E: Engine> Sealed for (&mut Events<E>, &mut E::World) {
    type Message = AnyMessage;
    type Listener = NoListener;

    fn as_bus(&mut self) -> &mut Bus<AnyMessage, NoListener> {
        self.0
    }

    fn run_drain(&mut self, dt: Duration, local: bool) -> Report {
        if local { self.0.drain_local(dt, self.1) } else { self.0.drain(dt, self.1) }
    }
}

pub(super) fn drain(mut source: impl Drainable, dt: Duration) -> Report {
    source.run_drain(dt, false)
}

pub(super) fn drain_local(mut source: impl Drainable, dt: Duration) -> Report {
    source.run_drain(dt, true)
}

pub(super) fn set_waker(mut source: impl Drainable, waker: Waker) {
    source.as_bus().set_waker(waker);
}

pub(super) fn prepare_to_sleep(mut source: impl Drainable) -> bool {
    source.as_bus().prepare_to_sleep()
}

/// The bus time until the next timer is due.
pub(super) fn until_timer(mut source: impl Drainable) -> Option<Duration> {
    let bus = source.as_bus();
    Some(bus.next_due()?.saturating_sub(bus.now()))
}
