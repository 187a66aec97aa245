//! A round of [`Events`](super::Events) on the owner's thread. Each message has one position.

use std::time::Duration;

use super::parallel::Shards;
use super::routes::{Code, Routes};
use super::steps::{EachStep, WorldStep};
use super::visit::{Bubbling, Caller, Delivery, Visitor};
use super::{AnyMessage, Context, Engine, NoListener};
use crate::deliver::{
    Delivered, Delivering, Dispatcher, Handlers, Reason, Round, RoundKind, RoundLog, Shared, Steps,
    Workers,
};
use crate::mail::{Envelope, Header, Outbox};
use crate::state::Listeners;
use crate::{Address, EntityId};

/// The game's handlers, with the world that they are lent.
pub(super) struct HandlersWith<'a, E: Engine> {
    pub(super) routes: &'a mut Routes<E>,
    pub(super) world: &'a mut E::World,
    pub(super) dispatcher: &'a mut Dispatcher,
    pub(super) shards: &'a mut Shards,
}

impl<E: Engine> Handlers<AnyMessage, NoListener> for HandlersWith<'_, E> {
    fn deliver(&mut self, round: Round<'_, AnyMessage, NoListener>) -> Delivered {
        let Round { kind, mail, shared, listeners, outbox, log, .. } = round;
        let Self { routes, world, dispatcher, shards } = self;
        shards.note_round(mail.len());
        // Until a type is met that has.
        log.nothing_to_drop = true;
        let bubbling = &mut std::mem::take(&mut shards.bubbling);
        let mut walk =
            Walk { routes, world, shards, mail, next: 0, shared, listeners, outbox, log, bubbling };
        let _delivering = Delivering::begin();
        match kind {
            RoundKind::Numbered(number) if walk.routes.splitting.is_some() => {
                dispatcher.deliver(&mut walk, number)
            }
            _ => walk.walk(u64::MAX),
        }
        let positions = walk.bubble_all();
        shards.bubbling = std::mem::take(bubbling);
        Delivered { positions, calls: log.handler_calls, handled_by: None }
    }

    fn takes_blocks(&self) -> bool {
        false
    }

    fn shrink(&mut self) {
        self.shards.shrink();
    }
}

/// A round on its way through the handlers.
pub(super) struct Walk<'a, E: Engine> {
    pub(super) routes: &'a mut Routes<E>,
    pub(super) world: &'a mut E::World,
    pub(super) shards: &'a mut Shards,
    pub(super) mail: &'a mut [Envelope<AnyMessage>],
    /// The index of the next message, which is also its position.
    pub(super) next: usize,
    pub(super) shared: &'a Shared<'a, AnyMessage>,
    /// Only inboxes.
    pub(super) listeners: &'a Listeners<NoListener>,
    pub(super) outbox: &'a mut Outbox<AnyMessage>,
    pub(super) log: &'a mut RoundLog,
    pub(super) bubbling: &'a mut Vec<Bubbling>,
}

impl<E: Engine> Walk<'_, E> {
    /// Why no handler is to see a message, if that is so.
    #[inline]
    pub(super) fn refusal(&self, header: Header) -> Option<Reason> {
        let (_, firing) = header.source(self.shared.extras);
        if firing
            .and_then(|firing| firing.owner())
            .is_some_and(|owner| !is_alive::<E>(self.world, owner))
        {
            return Some(Reason::OwnerGone);
        }
        match header.to() {
            Address::Listener(id) => {
                Some(self.listeners.inbox(id).map_or(Reason::Nobody, Reason::Inbox))
            }
            Address::Entity(id) if !is_alive::<E>(self.world, id) => Some(Reason::Nobody),
            Address::Entity(_) | Address::Topic(_) => None,
        }
    }

    /// Delivers the next message, whose type has the route with this index.
    pub(super) fn visit_next(&mut self, route: Option<usize>) {
        let index = self.next;
        self.next += 1;
        if let Some(reason) = self.refusal(self.mail[index].header) {
            return self.log.pass(index, reason);
        }
        let Self {
            routes: Routes { routes, world: whole, each, .. },
            world,
            shared,
            outbox,
            log,
            bubbling,
            ..
        } = self;
        let envelope = &mut self.mail[index];
        let delivery =
            Delivery { me: envelope.header.entity(), envelope, index, position: index as u64 };
        let mut visitor = Visitor { shared, outbox, log, bubbling, shard: None };
        visitor.visit(route.map(|route| &routes[route]), delivery, caller(whole, each, world));
        if let Some(capacity) = shared.trace {
            log.forget_old_calls(capacity);
        }
    }
}

impl<E: Engine> Steps for Walk<'_, E> {
    /// A shard has no fast path, and the owner looks each receiver up before it shares a stretch.
    const OVERHEAD_NANOS: u64 = 220;

    fn position(&self) -> u64 {
        self.next as u64
    }

    fn end(&self) -> u64 {
        self.mail.len() as u64
    }

    fn is_done(&self) -> bool {
        self.next == self.mail.len()
    }

    fn walk(&mut self, stop: u64) {
        let stop = stop.min(self.end()) as usize;
        while self.next < stop {
            let route = self.routes.by_type.find(&self.mail[self.next].message, self.log);
            let first = self.next;
            if let Some(route) = route {
                self.fast_path(route, stop);
            }
            if self.next == first {
                self.visit_next(route);
            }
        }
    }

    fn share(&mut self, _: u64, workers: &Workers<'_>) -> Duration {
        (self.routes.splitting().share)(self, workers)
    }
}

#[inline]
pub(super) fn is_alive<E: Engine>(world: &E::World, id: EntityId) -> bool {
    E::entity(id).is_some_and(|entity| E::contains(world, entity))
}

/// Calls steps of both kinds on the owner's thread.
pub(super) fn caller<E: Engine>(
    whole: &mut [Box<dyn WorldStep<E>>],
    each: &mut [Box<dyn EachStep<E>>],
    world: &mut E::World,
) -> impl Caller<E> {
    |code, message: &mut AnyMessage, cx: &mut Context<'_, E>| match code {
        // An earlier handler of this message may have despawned its receiver.
        Code::World(_) if cx.me.is_some_and(|me| !is_alive::<E>(world, me)) => None,
        Code::World(index) => Some(whole[index].call(message, world, cx)),
        Code::Each(index) => each[index].call(message, world, cx),
    }
}
