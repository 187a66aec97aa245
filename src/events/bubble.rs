//! Taking the unhandled mail of a round up the game's parent relation.

use std::mem;

use super::Engine;
use super::routes::Routes;
use super::serial::{Walk, caller};
use super::visit::{Bubbling, Delivery, Reached, Visitor};
use crate::deliver::{Reason, catch};
use crate::util::Set;
use crate::{DeadReason, EntityId};

impl<E: Engine> Walk<'_, E> {
    /// Each ancestor takes a new position, after those of the mail. Returns the position after the last.
    #[inline]
    pub(super) fn bubble_all(&mut self) -> u64 {
        let mut position = self.mail.len() as u64;
        if !self.bubbling.is_empty() {
            let (mut all, mut visited) = (mem::take(self.bubbling), Set::default());
            all.sort_unstable_by_key(|bubbling| bubbling.envelope);
            for bubbling in all.drain(..) {
                if let Some(reason) = self.bubble(bubbling, &mut position, &mut visited) {
                    self.log.pass(bubbling.envelope, Reason::Dead(reason));
                }
            }
            *self.bubbling = all;
            self.log.undelivered.sort_by_key(|entry| entry.envelope);
        }
        position
    }

    /// Returns why the message is a dead letter, if it is one.
    fn bubble(
        &mut self,
        Bubbling { envelope: index, mut heard }: Bubbling,
        position: &mut u64,
        visited: &mut Set<EntityId>,
    ) -> Option<DeadReason> {
        let Self {
            routes: Routes { by_type, routes, world: whole, each, .. },
            world,
            shared,
            outbox,
            log,
            bubbling,
            ..
        } = self;
        let envelope = &mut self.mail[index];
        let route = &routes[by_type.find(&envelope.message, log).expect("it has a route")];
        let handlers = &route.steps[route.steps.partition_point(|step| step.priority.is_some())..];
        let (parent_of, mut me) =
            route.parent.as_ref().zip(envelope.header.entity()).expect("it was found to bubble");
        // Otherwise, after one long chain, clearing would cost that much for each message.
        visited.shrink_to(64.max(2 * visited.len()));
        visited.clear();
        visited.insert(me);
        loop {
            let alive = |&entity: &E::Entity| E::contains(world, entity);
            let parent = || parent_of(world, E::entity(me).filter(alive)?).filter(alive);
            me = match catch(parent) {
                Ok(Some(parent)) => E::id(parent),
                Ok(None) => return (!heard).then_some(DeadReason::NoHandler),
                Err(panic) => {
                    log.count_panic(*position, panic);
                    return (!heard).then_some(DeadReason::NoHandler);
                }
            };
            if !visited.insert(me) {
                return Some(DeadReason::ParentCycle);
            }
            let mut delivery = Delivery { envelope, index, position: *position, me: Some(me) };
            *position += 1;
            let mut visitor = Visitor { shared, outbox, log, bubbling, shard: None };
            let reached = visitor.run(handlers, &mut delivery, caller(whole, each, world));
            if let Some(capacity) = shared.trace {
                log.forget_old_calls(capacity);
            }
            if reached == Reached::Handled {
                return None;
            }
            heard |= reached == Reached::Unhandled;
        }
    }
}
