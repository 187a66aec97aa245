//! Listeners that handlers add.
//!
//! No thread can know which slot its listener will get, so a spawned id is a number that the
//! directory resolves. It is made from the call's position, and so is the same on any thread.

use std::any::{Any, TypeId, type_name};

use crate::mail::Request;
use crate::util::{Exclusive, Map};
use crate::{AnyListener, Context, Listener, ListenerId};

/// A [`Context`] does not know the bus's listener type.
type Erased = Exclusive<Box<dyn Any + Send>>;

/// The listener type of a bus that allows spawning.
#[derive(Clone, Copy)]
pub(crate) struct ListenerType {
    id: TypeId,
    name: &'static str,
}

/// Gives spawned listeners their type back. That needs `L: 'static`, which a bus does not ask.
pub(crate) struct Spawner<L> {
    pub(crate) listener_type: ListenerType,
    pub(crate) downcast: fn(Erased) -> L,
}

impl<L: 'static> Spawner<L> {
    pub(crate) fn new() -> Self {
        Self {
            listener_type: ListenerType { id: TypeId::of::<L>(), name: type_name::<L>() },
            downcast: |listener| {
                *listener.into_inner().downcast().expect("`spawn` checked the type")
            },
        }
    }
}

impl<L> Clone for Spawner<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Spawner<L> {}

/// What a round has spawned. The listeners wait here so that a [`Request`] needs no drop.
#[derive(Default)]
pub(crate) struct Spawned {
    /// One for each [`Request::Spawn`] in the outbox.
    pub(crate) listeners: Map<ListenerId, Erased>,
    /// The number after the highest that was issued, refused or not.
    pub(crate) next_number: u64,
}

impl Spawned {
    pub(super) fn absorb(&mut self, other: Self) {
        self.listeners.extend(other.listeners);
        self.next_number = self.next_number.max(other.next_number);
    }
}

/// The low bits of an offset, which say how many bits its `nth` takes.
const WIDTH_BITS: u32 = 5;

/// A different number for each position and `nth`. It is small when they are, because a round uses
/// up all the numbers below its highest.
fn offset(position: u64, nth: u32) -> Option<u64> {
    let width = nth.checked_ilog2().map_or(0, |log| log + 1);
    let both = u128::from(position) << width | u128::from(nth);
    u64::try_from(both << WIDTH_BITS | u128::from(width)).ok().filter(|_| width < 1 << WIDTH_BITS)
}

/// The inverse of [`offset`].
pub(super) fn position_and_nth(offset: u64) -> (u64, u32) {
    let (both, width) = (offset >> WIDTH_BITS, offset % (1 << WIDTH_BITS));
    (both >> width, (both % (1 << width)) as u32)
}

/// # Spawning
impl<M, C: ?Sized> Context<'_, M, C> {
    /// Adds a listener when this round ends, and returns its id now.
    ///
    /// What is sent to the id arrives in the next round, like any other mail. The id is the same on
    /// any number of threads, and is never issued twice. To have the new listener subscribe, send
    /// it a first message.
    ///
    /// A spawn is a request. Past [`max_requests`](crate::Builder::max_requests) the listener is
    /// dropped, and mail for it becomes dead letters. Like a [fixed](ListenerId::fixed) id, a
    /// spawned one costs a lookup in a hash table for each delivery.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// enum Unit { Archer, Arrow { flown: u32 } }
    ///
    /// impl Listener<u32> for Unit {
    ///     fn on_message(&mut self, &metres: &u32, cx: &mut Context<'_, u32>) -> bool {
    ///         match self {
    ///             Unit::Archer => {
    ///                 let arrow = cx.spawn(Unit::Arrow { flown: 0 });
    ///                 cx.send(arrow, metres);
    ///             }
    ///             Unit::Arrow { flown } => *flown += metres,
    ///         }
    ///         true
    ///     }
    /// }
    ///
    /// let mut bus = Bus::builder().spawning().build();
    /// let archer = bus.add(Unit::Archer);
    /// bus.send(archer, 30);
    /// bus.drain(Duration::ZERO);
    /// assert!(bus.iter().any(|(_, unit)| matches!(unit, Unit::Arrow { flown: 30 })));
    /// ```
    ///
    /// # Panics
    ///
    /// If the bus was not built with [`spawning`](crate::Builder::spawning), or if `L` is not its
    /// listener type.
    ///
    /// Also if the bus has used up its 2⁵⁷ numbers for such ids. A round that spawns uses up to 32
    /// for each of its deliveries, or 64 × `n` if one call spawns and sets timers `n` times in all.
    #[track_caller]
    pub fn spawn<L: Listener<M, C> + 'static>(&mut self, listener: L) -> ListenerId {
        let call = &mut self.call;
        let Some(expected) = call.shared.listener_type else {
            panic!("tickbus: a handler can spawn only on a bus built with `Builder::spawning`")
        };
        assert!(
            expected.id == TypeId::of::<L>(),
            "tickbus: cannot spawn a `{}` on a bus whose listeners are `{}`: \
             `spawn` takes that very type, and `spawn_boxed` is for a `DynBus`",
            type_name::<L>(),
            expected.name,
        );
        let number = offset(call.position, *call.ids_issued)
            .and_then(|offset| offset.checked_add(call.shared.counters.spawn_numbers))
            .filter(|&number| number < ListenerId::SPAWN_NUMBERS)
            .expect("tickbus: the bus has no ids left for spawned listeners");
        *call.ids_issued += 1;

        let (id, spawned) = (ListenerId::spawned(number), call.log.spawned.get_or_insert_default());
        spawned.next_number = spawned.next_number.max(number + 1);
        spawned.listeners.insert(id, Exclusive::new(Box::new(listener)));
        call.request(Request::Spawn(id));
        id
    }

    /// Boxes a listener and [spawns](Self::spawn) it, on a [`DynBus`](crate::DynBus).
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let mut bus = DynBus::<&str>::builder().spawning().build();
    /// let log = bus.add_inbox();
    /// let hen = bus.add_boxed(from_fn(move |_, cx| {
    ///     let chick = cx.spawn_boxed(from_fn(move |_, cx| {
    ///         cx.send(log, "cheep");
    ///         true
    ///     }));
    ///     cx.send(chick, "hatch");
    ///     true
    /// }));
    /// bus.send(hen, "lay");
    /// bus.drain(Duration::ZERO);
    /// assert_eq!(bus.take_mail(log).unwrap().message, "cheep");
    /// ```
    ///
    /// # Panics
    ///
    /// As `spawn` does, and so on any other kind of bus.
    #[track_caller]
    pub fn spawn_boxed(&mut self, listener: impl Listener<M, C> + 'static) -> ListenerId
    where
        M: 'static,
        C: 'static,
    {
        self.spawn::<Box<dyn AnyListener<M, C>>>(Box::new(listener))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_gives_back_its_position_and_nth_at_each_change_of_width() {
        for position in [0, 1, 2, 3, (1 << 28) - 1] {
            for nth in (0..31).flat_map(|bit| [1 << bit, (2 << bit) - 1]).chain([0]) {
                assert_eq!(offset(position, nth).map(position_and_nth), Some((position, nth)));
            }
        }
    }

    #[test]
    fn an_offset_that_does_not_fit_is_none() {
        assert_eq!([offset(1 << 59, 0), offset(1 << 28, 1 << 30), offset(0, 1 << 31)], [None; 3]);
    }
}
