//! The hash of what was delivered.
//!
//! A round is hashed after its handlers, on the owner's thread: an interceptor's change then counts,
//! and neither the threads nor the trace can have a say.

use std::hash::{Hash, Hasher};

use super::{DrainScratch, Ledger};
use crate::deliver::{Reason, Undelivered};
use crate::lane::Lanes;
use crate::mail::{Envelope, Extras};
use crate::state::Counters;
use crate::util::{Digester, digest_of};

/// [`hash_round`] for one type of message, as a bus does not ask `Hash` of it.
pub(crate) type HashRound<M> =
    fn(&mut Counters, (&DrainScratch<M>, &[Extras]), &Lanes<M>, &mut Ledger<M>);

/// Adds the round in the scratch to the delivery hash.
pub(crate) fn hash_round<M: Hash>(
    counters: &mut Counters,
    (scratch, extras): (&DrainScratch<M>, &[Extras]),
    lanes: &Lanes<M>,
    ledger: &mut Ledger<M>,
) {
    let entity_sender = lanes.hub().entity_sender.get();
    let (is_hashable, message_type) = (ledger.is_hashable, ledger.message_type);
    // Only a bus of events, which has an `entity_sender`, can have a type without `Hash`.
    let hash_message = |message: &M| match entity_sender {
        Some(sender) if !is_hashable(message) => {
            digest_of((message_type(message), sender(message)))
        }
        _ => digest_of(message),
    };
    let mut hasher = Digester::default();
    // With the frame, a message that is only late on one peer leaves a lasting difference.
    (counters.delivery_hash, counters.frame).hash(&mut hasher);
    for piece in scratch.blocks.pieces(&scratch.round) {
        for Envelope { header, message } in piece {
            let message = ledger.faults.guard(|| hash_message(message)).unwrap_or(0);
            let route = header.with_sender(header.source(extras).0).route();
            hasher.write_u64(digest_of((route, message)));
        }
    }
    for &Undelivered { envelope, reason } in &scratch.log.undelivered {
        (envelope..envelope + missed(reason)).for_each(|index| hasher.write_usize(index));
    }
    // 0 says that nothing has been hashed.
    counters.delivery_hash = hasher.finish().max(1);
}

/// How many messages in a row were kept from their receivers. A type without a handler is not, as
/// a server may lack those that only draw or play.
fn missed(reason: Reason) -> usize {
    match reason {
        Reason::NobodyForRun(count) => count as usize,
        Reason::Nobody
        | Reason::Cancelled
        | Reason::Replaced
        | Reason::OwnerGone
        | Reason::Stopped => 1,
        Reason::Inbox(_) | Reason::InboxRun(_) | Reason::Dead(_) | Reason::Subscribers { .. } => 0,
    }
}
