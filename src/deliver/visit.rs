//! One delivery to a listener or an inbox, in a way that covers every case.

use super::{Call, CallRecord, Context, OutputRecord, Reason, RoundLog, View, catch};
use crate::mail::{Envelope, Outbox};
use crate::state::{Slot, Stamp};
use crate::trace::Outcome;
use crate::{Address, Listener, ListenerId};

/// One possible delivery.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub(super) position: u64,
    pub(super) envelope: usize,
    pub(super) listener: ListenerId,
}

impl<M, C: ?Sized> View<'_, M, C> {
    /// Delivers to the occupant of `slot`, or notes why not. True if it was handled.
    #[inline(always)]
    pub(super) fn visit<L: Listener<M, C>>(
        &self,
        outbox: &mut Outbox<M>,
        log: &mut RoundLog,
        slot: Option<&mut Slot<L>>,
        Target { position, envelope: index, listener: me }: Target,
        in_shard: bool,
    ) -> bool {
        let envelope = &self.mail[index];
        let (to, (_, firing)) = (envelope.header.to(), envelope.header.source(self.shared.extras));
        let published = matches!(to, Address::Topic(_));
        let reason = match slot {
            Some(Slot::Listener(stamp, listener)) if stamp.accepts(me) => {
                if let Some(reason) = log.mutes.reason(self.earlier_mutes, (me.into(), to), firing)
                {
                    reason
                } else {
                    let start = outbox.lengths();
                    let outcome = self.call(outbox, log, (me, stamp, listener), envelope, position);
                    let traced = self.shared.trace.is_some();
                    let tag =
                        traced.then(|| envelope.header.read(self.shared.extras).tag).flatten();
                    let message = tag.map(|tag| tag.id);
                    if (in_shard || traced) && start != outbox.lengths() {
                        log.outputs.push(OutputRecord {
                            position,
                            cause: message,
                            me: Some(me.into()),
                            start,
                        });
                    }
                    if traced {
                        log.calls.push(CallRecord {
                            position,
                            envelope: index,
                            message,
                            me: Some(me.into()),
                            outcome,
                            text: None,
                            function: None,
                        });
                    }
                    return outcome == Outcome::Handled;
                }
            }
            Some(&mut Slot::Inbox(stamp, inbox)) if stamp.accepts(me) => {
                if published {
                    Reason::ONE_INBOX
                } else {
                    Reason::Inbox(inbox)
                }
            }
            _ if published => Reason::MISSED_ONE,
            _ => Reason::Nobody,
        };
        log.pass(self.first_envelope + index, reason);
        false
    }

    #[inline(always)]
    pub(super) fn call<L: Listener<M, C>>(
        &self,
        outbox: &mut Outbox<M>,
        log: &mut RoundLog,
        (me, stamp, listener): (ListenerId, &mut Stamp, &mut L),
        &Envelope { header, ref message }: &Envelope<M>,
        position: u64,
    ) -> Outcome {
        let call = Call { header, position, ids_issued: &mut 0, shared: self.shared, outbox, log };
        let mut cx = Context { me, stamp, world: self.world, directory: self.directory, call };
        match catch(|| listener.on_message(message, &mut cx)) {
            Ok(true) => Outcome::Handled,
            Ok(false) => {
                log.unhandled += 1;
                Outcome::Unhandled
            }
            Err(panic) => {
                log.count_panic(position, panic);
                Outcome::Panicked
            }
        }
    }
}
