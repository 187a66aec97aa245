//! The hot loops of a serial round. Each stops at anything unusual, which is left to
//! [`View::visit`]. None may be used under a trace.
//!
//! Each borrow is an argument of its own. That tells the compiler that a handler's writes cannot
//! change the message or the log, so it can move their reads out of the loop. Each loop is out of
//! line, so that it has the registers to itself.
//!
//! A loop finds fixed and spawned ids only with `INDIRECT`, as the test for those slows the rest.

use std::mem;

use super::{RoundLog, View};
use crate::mail::{Envelope, Outbox};
use crate::state::{Directory, Slot};
use crate::util::prefetch_ahead;
use crate::{Listener, ListenerId};

/// Listeners that take more than this are mostly not in a near cache.
const CACHED_BYTES: usize = 4 << 20;
/// The same for listeners that own memory. Those are mostly called through a pointer, and the
/// processor gets fewer messages ahead by itself.
const CACHED_OWNING_BYTES: usize = 256 << 10;
/// Then a receiver is fetched this many messages before its turn.
const LOOKAHEAD: usize = 32;

impl<M, C: ?Sized> View<'_, M, C> {
    /// Delivers direct messages, from the position `first` on. Returns how many.
    #[inline(never)]
    pub(super) fn fast_path_direct<L: Listener<M, C>, const INDIRECT: bool>(
        &self,
        log: &mut RoundLog,
        outbox: &mut Outbox<M>,
        slots: &mut [Slot<L>],
        directory: &Directory,
        mail: &[Envelope<M>],
        first: u64,
    ) -> usize {
        let crowded = size_of_val(slots)
            > if mem::needs_drop::<L>() { CACHED_OWNING_BYTES } else { CACHED_BYTES };
        for (index, envelope @ Envelope { header, .. }) in mail.iter().enumerate() {
            prefetch_ahead(mail, index);
            if crowded
                && !INDIRECT
                && let Some(later) = mail.get(index + LOOKAHEAD)
            {
                Slot::prefetch(slots, later.header.slot_hint());
            }
            let Some(me) = header.receiver() else { return index };
            let Some((stamp, listener)) = Slot::find_listener::<INDIRECT>(slots, directory, me)
            else {
                return index;
            };
            if !log.mutes.is_empty() && header.extras_index().is_some() {
                return index;
            }
            let position = first + index as u64;
            self.call(outbox, log, (me, stamp, listener), envelope, position);
        }
        mail.len()
    }

    /// Delivers one message to the subscribers in `places`, from the position `first` on. Returns
    /// how many places it passed, and how many of those were holes.
    #[inline(never)]
    pub(super) fn fast_path_published<L: Listener<M, C>, const INDIRECT: bool>(
        &self,
        log: &mut RoundLog,
        outbox: &mut Outbox<M>,
        slots: &mut [Slot<L>],
        envelope: &Envelope<M>,
        places: &[Option<ListenerId>],
        first: u64,
    ) -> (usize, usize) {
        let ((_, firing), mut holes) = (envelope.header.source(self.shared.extras), 0);
        for (index, &place) in places.iter().enumerate() {
            let Some(me) = place else {
                holes += 1;
                continue;
            };
            let Some((stamp, listener)) =
                Slot::find_listener::<INDIRECT>(slots, self.directory, me)
            else {
                return (index, holes);
            };
            if log.mutes.reason(None, (me.into(), envelope.header.to()), firing).is_some() {
                return (index, holes);
            }
            let position = first + (index - holes) as u64;
            self.call(outbox, log, (me, stamp, listener), envelope, position);
        }
        (places.len(), holes)
    }
}
