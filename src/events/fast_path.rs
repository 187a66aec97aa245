//! The hot loops of a serial round, for types that have one handler and nothing else, with no trace.
//! Each stops at anything unusual, which is left to [`Walk::visit_next`].

use std::marker::PhantomData;

use super::routes::{Code, Routes};
use super::serial::Walk;
use super::steps::EachStep;
use super::{AnyMessage, Context, Engine, Message, Split};
use crate::deliver::{Call, RoundLog, Shared, catch};
use crate::mail::{Envelope, Header, Outbox};
use crate::util::{prefetch, prefetch_ahead};

/// After fewer messages of one type than this, the next [`MIXED_WINDOW`] are taken to be mixed.
const SHORT_RUN: usize = 4;
const MIXED_WINDOW: usize = 64;

impl<E: Engine> Walk<'_, E> {
    /// Goes as far as `stop` at most, from a message of this route.
    #[inline]
    pub(super) fn fast_path(&mut self, route: usize, stop: usize) {
        let first = self.next;
        match self.routes.routes[route].only_step().filter(|_| self.shared.trace.is_none()) {
            Some(Code::World(index)) => {
                let Self { routes, world, mail, shared, outbox, log, .. } = self;
                let mut run = Run { mail: &mail[..stop], next: first, shared, outbox, log };
                routes.world[index].deliver_run(&mut run, world);
                self.next = run.next;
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
    let Routes { by_type, routes, each, prepared, .. } = routes;
    let mail = &mail[..stop];
    prepared.clear();
    while let Some(Code::Each(step)) = routes[route].only_step() {
        if catch(|| each[step].prepare(world)).is_err() {
            // The general path meets the same panic, and counts it.
            return;
        }
        prepared.insert(mail[*next].message.type_hint(), step);
        let step_for = |envelope: &Envelope<AnyMessage>| {
            prepared.get(&envelope.message.type_hint()).map(|&step| &*each[step])
        };
        let mut part = E::whole(world);
        while let Some(step) = mail.get(*next).and_then(step_for) {
            let mut run = Run { mail, next: *next, shared, outbox, log };
            step.deliver_run(&mut run, &mut part);
            match run.next - *next {
                0 => return,
                1..SHORT_RUN => deliver_mixed(&mut run, &mut part, step_for),
                _ => {}
            }
            *next = run.next;
        }
        match mail.get(*next).and_then(|envelope| by_type.find(&envelope.message, log)) {
            Some(other) => route = other,
            None => return,
        }
    }
}

/// Where the type keeps changing, the processor guesses each call wrong. With the steps looked up
/// first, it learns that sooner, and it is the only wrong guess for each message.
#[inline]
fn deliver_mixed<'a, E: Split>(
    run: &mut Run<'_>,
    part: &mut E::Part<'_>,
    step_for: impl Fn(&Envelope<AnyMessage>) -> Option<&'a dyn EachStep<E>>,
) {
    let mut steps = [None; MIXED_WINDOW];
    for (index, (step, envelope)) in steps.iter_mut().zip(&run.mail[run.next..]).enumerate() {
        prefetch(run.mail, run.next + index + MIXED_WINDOW);
        *step = step_for(envelope);
        if step.is_none() {
            break;
        }
    }
    let mut next = run.next;
    for (step, envelope) in steps.iter().zip(&run.mail[next..]) {
        if !step.is_some_and(|step| step.deliver_one(envelope, next, run, part)) {
            break;
        }
        next += 1;
    }
    run.next = next;
}

/// The rest of a round's mail, offered to one handler.
pub(super) struct Run<'a> {
    mail: &'a [Envelope<AnyMessage>],
    /// The index of the next message, which is also its position.
    next: usize,
    shared: &'a Shared<'a, AnyMessage>,
    outbox: &'a mut Outbox<AnyMessage>,
    log: &'a mut RoundLog,
}

impl Run<'_> {
    /// Delivers messages for as long as [`deliver_one`](Self::deliver_one) can.
    #[inline(always)]
    pub(super) fn deliver<T: Message, E: Engine>(
        &mut self,
        mut handler: impl FnMut(&T, E::Entity, &mut Context<'_, E>) -> Option<bool>,
    ) {
        let (mail, mut next) = (self.mail, self.next);
        while let Some(envelope) = mail.get(next)
            && self.deliver_one(envelope, next, &mut handler)
        {
            prefetch_ahead(mail, next);
            next += 1;
        }
        self.next = next;
    }

    /// Delivers the message with this index, if it is a `T` to an entity that `handler` can be
    /// called for; that gives `None` for any other. It leaves `next` to the caller.
    #[inline(always)]
    pub(super) fn deliver_one<T: Message, E: Engine>(
        &mut self,
        Envelope { header, message }: &Envelope<AnyMessage>,
        index: usize,
        handler: &mut impl FnMut(&T, E::Entity, &mut Context<'_, E>) -> Option<bool>,
    ) -> bool {
        let Self { shared, outbox, log, .. } = self;
        let (Some(typed), Some(me)) = (message.get::<T>(), header.entity()) else { return false };
        let Some(entity) = E::entity(me).filter(|_| !may_be_withheld(*header, shared, log)) else {
            return false;
        };
        let position = index as u64;
        let call = Call { header: *header, position, ids_issued: &mut 0, shared, outbox, log };
        let mut cx = Context { call, me: Some(me), from: message.sender(), engine: PhantomData };
        match catch(|| handler(typed, entity, &mut cx)) {
            Ok(Some(handled)) => log.unhandled += u64::from(!handled),
            Ok(None) => return false,
            Err(panic) => log.count_panic(position, panic),
        }
        true
    }
}

/// Whether this is a timer that may have been muted, or have lost its owner.
#[inline(always)]
fn may_be_withheld(header: Header, shared: &Shared<'_, AnyMessage>, log: &RoundLog) -> bool {
    let (_, firing) = header.source(shared.extras);
    firing.is_some_and(|firing| firing.owner().is_some() || !log.mutes.is_empty())
}
