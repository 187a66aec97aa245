//! The hot loops of a serial round, for types that have one handler and nothing else, with no trace.
//! Each stops at anything unusual, which is left to [`Walk::visit_next`].

use std::marker::PhantomData;

use super::routes::{Code, Routes};
use super::serial::Walk;
use super::{AnyMessage, Context, Engine, Message, Split};
use crate::deliver::{Call, RoundLog, Shared, catch};
use crate::mail::{Envelope, Header, Outbox};
use crate::util::prefetch_ahead;

impl<E: Engine> Walk<'_, E> {
    /// Goes as far as `stop` at most, from a message of this route.
    #[inline]
    pub(super) fn fast_path(&mut self, route: usize, stop: usize) {
        let first = self.next;
        match self.routes.routes[route].only_step().filter(|_| self.shared.trace.is_none()) {
            Some(Code::World(index)) => {
                let Self { routes, world, mail, shared, outbox, log, .. } = self;
                let run =
                    Run { mail: &mail[first..stop], first: first as u64, shared, outbox, log };
                self.next += routes.world[index].deliver_run(run, world);
            }
            Some(Code::Each(_)) => (self.routes.splitting().fast_path)(self, route, stop),
            None => {}
        }
        self.log.handler_calls += (self.next - first) as u64;
    }
}

/// Goes on from one type to the next while their handlers need only their receivers. Those cannot
/// change the world's shape, so each is prepared once, and they share one part.
pub(super) fn each<E: Split>(walk: &mut Walk<'_, E>, mut route: usize, stop: usize) {
    let Walk { routes, world, mail, next, shared, outbox, log, .. } = walk;
    let Routes { by_type, routes, each, passes, .. } = routes;
    let mail = &mail[..stop];
    *passes += 1;
    while let Some(Code::Each(mut step)) = routes[route].only_step() {
        if catch(|| each[step].prepare(world)).is_err() {
            // The general path meets the same panic, and counts it.
            return;
        }
        routes[route].prepared_in = *passes;
        let mut part = E::whole(world);
        loop {
            let run = Run { mail: &mail[*next..], first: *next as u64, shared, outbox, log };
            let delivered = each[step].deliver_run(run, &mut part);
            *next += delivered;
            let Some(envelope) = mail.get(*next).filter(|_| delivered > 0) else { return };
            let Some(&other) = by_type.get(&envelope.message.message_type()) else { return };
            route = other;
            match routes[route].only_step() {
                Some(Code::Each(index)) if routes[route].prepared_in == *passes => step = index,
                _ => break,
            }
        }
    }
}

/// The rest of a round's mail, offered to one handler.
///
/// The handler is inlined in a loop, which goes on while the messages are of its type and to
/// entities that it can be called for, and returns how many it delivered.
pub(super) struct Run<'a> {
    mail: &'a [Envelope<AnyMessage>],
    /// The position of the first message.
    first: u64,
    shared: &'a Shared<'a, AnyMessage>,
    outbox: &'a mut Outbox<AnyMessage>,
    log: &'a mut RoundLog,
}

impl Run<'_> {
    /// `handler` gives `None` if it cannot be called for the entity.
    #[inline(always)]
    pub(super) fn deliver<T: Message, E: Engine>(
        self,
        mut handler: impl FnMut(&T, E::Entity, &mut Context<'_, E>) -> Option<bool>,
    ) -> usize {
        let Self { mail, first, shared, outbox, log } = self;
        for (index, Envelope { header, message }) in mail.iter().enumerate() {
            prefetch_ahead(mail, index);
            let (Some(typed), Some(me)) = (message.get::<T>(), header.entity()) else {
                return index;
            };
            let Some(entity) = E::entity(me).filter(|_| !may_be_withheld(*header, shared, log))
            else {
                return index;
            };
            let position = first + index as u64;
            let call = Call { header: *header, position, timers_set: &mut 0, shared, outbox, log };
            let mut cx =
                Context { call, me: Some(me), from: message.sender(), engine: PhantomData };
            match catch(|| handler(typed, entity, &mut cx)) {
                Ok(Some(handled)) => log.unhandled += u64::from(!handled),
                Ok(None) => return index,
                Err(panic) => log.count_panic(position, panic),
            }
        }
        mail.len()
    }
}

/// Whether this is a timer that may have been muted, or have lost its owner.
#[inline(always)]
fn may_be_withheld(header: Header, shared: &Shared<'_, AnyMessage>, log: &RoundLog) -> bool {
    let (_, firing) = header.source(shared.extras);
    firing.is_some_and(|firing| firing.owner().is_some() || !log.mutes.is_empty())
}
