//! The one way in which a drain reaches handlers, and its form for listeners.

use super::nesting::Delivering;
use super::{Cursor, Dispatcher, Partitioner, RoundLog, Shared, View, Walk};
use crate::mail::{Blocks, Envelope, Outbox};
use crate::state::Listeners;
use crate::util::PeakUsage;
use crate::{Address, Listener, ListenerId};

/// One kind of handler, with whatever it needs from outside the bus.
pub(crate) trait Handlers<M, L> {
    /// Calls the handlers for a round. What they send goes to its outbox, and the mail that they
    /// did not get is listed in its log, both in the order that one thread would give.
    fn deliver(&mut self, round: Round<'_, M, L>) -> Delivered;

    /// Whether the next first round may leave its blocks where they lie.
    fn takes_blocks(&self) -> bool;

    /// Gives back the memory that the last window of drains did not need.
    fn shrink(&mut self);
}

#[derive(Clone, Copy)]
pub(crate) enum RoundKind {
    /// A round of a drain, from 0.
    Numbered(usize),
    /// One message between drains. If it is to a topic, it stops at the first to handle it.
    Single,
}

/// The mail of a round, and the parts of the bus that its handlers see.
pub(crate) struct Round<'a, M, L> {
    pub(crate) kind: RoundKind,
    pub(crate) mail: &'a mut [Envelope<M>],
    /// More of the round, to go among `mail`, if [`Handlers::takes_blocks`] said so.
    pub(crate) blocks: &'a Blocks<M>,
    pub(crate) shared: &'a Shared<'a, M>,
    pub(crate) listeners: &'a mut Listeners<L>,
    pub(crate) outbox: &'a mut Outbox<M>,
    pub(crate) log: &'a mut RoundLog,
}

pub(crate) struct Delivered {
    pub(crate) positions: u64,
    pub(crate) calls: u64,
    /// For a single message.
    pub(crate) handled_by: Option<ListenerId>,
}

/// What calling listeners keeps from one drain to the next.
pub(crate) struct ListenerScratch<M> {
    pub(crate) dispatcher: Dispatcher,
    partitioner: Partitioner<M>,
}

impl<M> ListenerScratch<M> {
    pub(crate) fn new(dispatcher: Dispatcher) -> Self {
        Self { dispatcher, partitioner: Partitioner::default() }
    }
}

/// The bus's own listeners, with the world that they read.
pub(crate) struct ListenersWith<'a, M, C: ?Sized> {
    pub(crate) world: &'a C,
    pub(crate) scratch: &'a mut ListenerScratch<M>,
}

impl<M: Send + Sync, L: Listener<M, C>, C: ?Sized + Sync> Handlers<M, L>
    for ListenersWith<'_, M, C>
{
    fn deliver(&mut self, round: Round<'_, M, L>) -> Delivered {
        let Round { mail, blocks, shared, listeners, outbox, log, .. } = round;
        let (Listeners { directory, slots, .. }, world) = (listeners, self.world);
        let view = &View { mail, first_envelope: 0, shared, directory, world, earlier_mutes: None };
        let ListenerScratch { dispatcher, partitioner } = self.scratch;
        let mut walk = Walk { view, slots, outbox, log, partitioner, cursor: Cursor::default() };
        let _delivering = Delivering::begin();
        let handled_by = match round.kind {
            RoundKind::Numbered(_) if blocks.len() > 0 => {
                dispatcher.deliver_pieces(|| {
                    walk.walk_pieces(blocks);
                    walk.cursor.position
                });
                None
            }
            RoundKind::Numbered(number) => {
                dispatcher.deliver(&mut walk, number);
                None
            }
            RoundKind::Single => match mail[0].header.to() {
                Address::Listener(id) => walk.visit(id).then_some(id),
                Address::Topic(topic) => walk.offer(topic),
                Address::Entity(_) => unreachable!("no call sends to an entity at once"),
            },
        };
        let positions = walk.cursor.position;
        let calls = positions - log.passed;
        Delivered { positions, calls, handled_by }
    }

    fn takes_blocks(&self) -> bool {
        self.scratch.dispatcher.takes_blocks()
    }

    fn shrink(&mut self) {
        let partitioner = &mut self.scratch.partitioner;
        if partitioner.usage.should_shrink(PeakUsage::FLOOR) {
            *partitioner = Partitioner::default();
        }
    }
}
