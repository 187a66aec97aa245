//! Mail that a receiver has turned away for the rest of a round.

use super::{Reason, Shared};
use crate::mail::{Extras, Firing};
use crate::util::Map;
use crate::{Address, Key, MessageId, TimerId, Topic};

/// Up to this many mutes are kept without asking whether they can apply to anything.
const UNCHECKED: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mute {
    Topic(Topic),
    Timer(TimerId),
    CancelledKey(Key),
    ReplacedKey(Key),
}

/// The position of the call that made a mute, and under a trace the message that it was handling.
pub(super) type Maker = (u64, Option<MessageId>);

/// Each mute with the [bits](Address::bits) of its receiver, and the first call that made it.
#[derive(Default)]
pub(crate) struct Mutes(Map<(u64, Mute), Maker>);

impl Mutes {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Checks them again, as each shard of each window may have kept some unchecked.
    pub(super) fn append<M>(&mut self, other: &mut Self, shared: &Shared<'_, M>) {
        for (entry, maker) in other.0.drain() {
            if matches!(entry, (_, Mute::Topic(_))) || self.is_worth_keeping(entry, shared) {
                self.0.entry(entry).or_insert(maker);
            }
        }
    }

    pub(super) fn add(&mut self, me: Address, mute: Mute, maker: Maker) {
        self.0.entry((me.bits(), mute)).or_insert(maker);
    }

    /// The message that `me` was handling when it made the first of `mutes`, under a trace.
    pub(crate) fn cause(
        &self,
        me: Address,
        mutes: impl Iterator<Item = Mute>,
    ) -> Option<MessageId> {
        mutes.filter_map(|mute| self.0.get(&(me.bits(), mute))).min()?.1
    }

    /// Like [`add`](Self::add), but however many timers handlers cancel, the set does not outgrow
    /// the round.
    pub(super) fn add_for_timer<M>(
        &mut self,
        me: Address,
        mute: Mute,
        maker: Maker,
        shared: &Shared<'_, M>,
    ) {
        if self.is_worth_keeping((me.bits(), mute), shared) {
            self.add(me, mute, maker);
        }
    }

    fn is_worth_keeping<M>(&self, entry: (u64, Mute), shared: &Shared<'_, M>) -> bool {
        let possible = || shared.possible_mutes.get_or_init(|| Self::possible(shared.extras));
        self.0.len() < UNCHECKED || possible().0.contains_key(&entry)
    }

    fn possible(extras: &[Extras]) -> Self {
        let mut all = Self::default();
        for &Firing { id, key, to, .. } in extras.iter().filter_map(Extras::firing) {
            let by_key =
                key.into_iter().flat_map(|key| [Mute::CancelledKey(key), Mute::ReplacedKey(key)]);
            all.0.extend(by_key.chain([Mute::Timer(id)]).map(|mute| ((to, mute), (0, None))));
        }
        all
    }

    /// Why `me` no longer wants a message that was sent to `to`, if it has muted it here or among
    /// the `earlier` mutes.
    #[inline]
    pub(crate) fn reason(
        &self,
        earlier: Option<&Self>,
        (me, to): (Address, Address),
        firing: Option<&Firing>,
    ) -> Option<Reason> {
        if self.is_empty() && earlier.is_none() { None } else { self.find(earlier, me, to, firing) }
    }

    #[inline(never)]
    fn find(
        &self,
        earlier: Option<&Self>,
        me: Address,
        to: Address,
        firing: Option<&Firing>,
    ) -> Option<Reason> {
        let has = |mute| {
            [Some(self), earlier].iter().flatten().any(|set| set.0.contains_key(&(me.bits(), mute)))
        };
        if let Address::Topic(topic) = to {
            return has(Mute::Topic(topic)).then_some(Reason::MISSED_ONE);
        }
        let &Firing { id, key, .. } = firing?;
        if has(Mute::Timer(id)) || key.is_some_and(|key| has(Mute::CancelledKey(key))) {
            return Some(Reason::Cancelled);
        }
        has(Mute::ReplacedKey(key?)).then_some(Reason::Replaced)
    }
}
