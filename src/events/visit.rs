//! Taking one message through its interceptors and handlers, in a way that covers every case.

use std::marker::PhantomData;

use super::routes::{Code, Route, Step};
use super::{AnyMessage, Context, Engine};
use crate::deliver::{Call, CallRecord, Mutes, OutputRecord, Reason, RoundLog, Shared, catch};
use crate::mail::{Envelope, Outbox};
use crate::trace::Outcome;
use crate::{Address, DeadReason, EntityId};

/// One thread's way to make calls, and where it puts what comes of them.
pub(super) struct Visitor<'a> {
    pub(super) shared: &'a Shared<'a, AnyMessage>,
    pub(super) outbox: &'a mut Outbox<AnyMessage>,
    pub(super) log: &'a mut RoundLog,
    pub(super) bubbling: &'a mut Vec<Bubbling>,
    /// For a shard: `Some`, with the mutes from before it if there are any.
    pub(super) shard: Option<Option<&'a Mutes>>,
}

/// A message that has yet to be handled, to go up to its receiver's parent.
#[derive(Clone, Copy)]
pub(super) struct Bubbling {
    pub(super) envelope: usize,
    /// Whether any handler has been called for it.
    pub(super) heard: bool,
}

/// A message, and the place in the round at which it is being delivered.
pub(super) struct Delivery<'a> {
    pub(super) envelope: &'a mut Envelope<AnyMessage>,
    pub(super) index: usize,
    pub(super) position: u64,
    pub(super) me: Option<EntityId>,
}

/// How far a message got. Each is further than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reached {
    Stopped,
    NoHandler,
    Unhandled,
    Handled,
}

/// Calls a step's function. `None` if it does not apply to the receiver.
pub(super) trait Caller<E>:
    FnMut(Code<usize, usize>, &mut AnyMessage, &mut Context<'_, E>) -> Option<Outcome>
{
}

impl<E, F: FnMut(Code<usize, usize>, &mut AnyMessage, &mut Context<'_, E>) -> Option<Outcome>>
    Caller<E> for F
{
}

impl Visitor<'_> {
    /// Delivers a message to a living entity, or to a topic, and deals with its not being handled.
    pub(super) fn visit<E: Engine>(
        &mut self,
        route: Option<&Route<E>>,
        mut delivery: Delivery<'_>,
        call: impl Caller<E>,
    ) {
        let (header, index) = (delivery.envelope.header, delivery.index);
        let (to, (_, firing)) = (header.to(), header.source(self.shared.extras));
        if delivery.me.is_some()
            && let Some(reason) = self.log.mutes.reason(self.shard.flatten(), (to, to), firing)
        {
            return self.log.pass(index, reason);
        }
        let reached = self.run(route.map_or(&[], |route| &route.steps), &mut delivery, call);
        let inboxes = match to {
            Address::Topic(topic) => self.shared.topics.subscribers(topic).len() as u32,
            _ => 0,
        };
        let bubbles = delivery.me.is_some() && route.is_some_and(|route| route.parent.is_some());
        match reached {
            Reached::Stopped => self.log.pass(index, Reason::Stopped),
            _ if inboxes > 0 => self.log.pass(index, Reason::Subscribers { missed: 0, inboxes }),
            Reached::NoHandler | Reached::Unhandled if bubbles => {
                self.bubbling
                    .push(Bubbling { envelope: index, heard: reached == Reached::Unhandled });
            }
            Reached::NoHandler => self.log.pass(index, Reason::Dead(DeadReason::NoHandler)),
            Reached::Unhandled | Reached::Handled => {}
        }
    }

    /// Makes the calls of one position. An interceptor's panic stops the message, and a handler's
    /// counts as handling it.
    pub(super) fn run<E: Engine>(
        &mut self,
        steps: &[Step],
        delivery: &mut Delivery<'_>,
        mut call: impl Caller<E>,
    ) -> Reached {
        let Self { shared, outbox, log, .. } = self;
        let Delivery { index, position, me, .. } = *delivery;
        let Envelope { header, ref mut message } = *delivery.envelope;
        let id = shared.trace.and_then(|_| header.read(shared.extras).tag).map(|tag| tag.id);
        let (start, mut ids_issued, mut reached) = (outbox.lengths(), 0, Reached::NoHandler);
        for step in steps {
            let before = step.priority.and_then(|_| shared.describe(message));
            let state = Call { header, position, ids_issued: &mut ids_issued, shared, outbox, log };
            let mut cx = Context { call: state, me, from: message.sender(), engine: PhantomData };
            let mut outcome = match catch(|| call(step.code, message, &mut cx)) {
                Ok(Some(outcome)) => outcome,
                Ok(None) => continue,
                Err(panic) => {
                    log.count_panic(position, panic);
                    Outcome::Panicked
                }
            };
            if shared.trace.is_some() {
                let text = step.priority.and_then(|_| shared.describe(message));
                if outcome == Outcome::Passed && text != before {
                    outcome = Outcome::Changed;
                }
                log.calls.push(CallRecord {
                    position,
                    envelope: index,
                    message: id,
                    me: me.map(Address::Entity),
                    outcome,
                    text,
                    function: Some(step.name),
                });
            }
            if step.priority.is_none() {
                log.handler_calls += 1;
                log.unhandled += u64::from(outcome == Outcome::Unhandled);
                let now = if outcome == Outcome::Unhandled {
                    Reached::Unhandled
                } else {
                    Reached::Handled
                };
                reached = reached.max(now);
            } else if matches!(outcome, Outcome::Stopped | Outcome::Panicked) {
                reached = Reached::Stopped;
                break;
            }
        }
        if (self.shard.is_some() || shared.trace.is_some()) && start != outbox.lengths() {
            log.outputs.push(OutputRecord {
                position,
                cause: id,
                me: me.map(Address::Entity),
                start,
            });
        }
        reached
    }
}
