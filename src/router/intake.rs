//! Taking in the lanes.

use std::mem;

use super::{Router, Source};
use crate::TimerId;
use crate::lane::Arrival;
use crate::mail::{Envelope, Post, Request};
use crate::util::{Map, span};

impl<M, L> Router<M, L> {
    /// Each lane is settled before the next is pulled. So when a cancel is applied, its timer is
    /// either among the timers or still in its lane, and never between the two.
    #[inline]
    pub(crate) fn take_in(&mut self) {
        span!("intake");
        let mut renamed: Map<TimerId, TimerId> = Map::default();
        self.lanes.begin();
        // A budget cuts the queue, and so needs it in one piece.
        self.blocks.open = self.limits.budget == usize::MAX && self.state.queue.backlog.is_empty();
        for lane in 0..self.lanes.len() {
            let outbox = &mut self.state.queue.outbox;
            let (mut first, kept) = (outbox.mail.len(), self.blocks.len());
            if self.lanes.pull(lane, outbox, &mut self.blocks) {
                if self.splice_if_needed() {
                    first += kept;
                }
                self.check_in(lane, &mut renamed);
                self.settle(first, Source::Outside);
            }
        }
        self.mail_usage.note(self.state.queue.len() + self.blocks.len());
        self.lanes.tidy();
    }

    /// Puts the blocks in the queue if settling may have to look at each message. True if it did.
    fn splice_if_needed(&mut self) -> bool {
        let (queue, kept) = (&mut self.state.queue, self.blocks.len());
        let needed = queue.len() + kept >= self.unwatched || !queue.outbox.requests.is_empty();
        if needed {
            self.blocks.splice(&mut queue.outbox.mail, &mut self.spare);
            queue.outbox.requests.iter_mut().for_each(|(at, _)| *at += kept);
        }
        needed
    }

    /// Puts the blocks in the first round, which has been admitted without them.
    pub(crate) fn splice_into(&mut self, round: &mut Vec<Envelope<M>>) {
        self.blocks.splice(round, &mut self.spare);
    }

    /// Deals with the timers that were cancelled, or whose ids became void, while in `lane`.
    fn check_in(&mut self, lane: usize, renamed: &mut Map<TimerId, TimerId>) {
        let mut requests = mem::take(&mut self.state.queue.outbox.requests);
        for (_, request) in &mut requests {
            match request {
                Request::Post(Post { id: Some(id), .. }) => match self.lanes.arrive(lane, *id) {
                    Arrival::Valid => {}
                    Arrival::Cancelled => {
                        let placeholder = Request::Cancel(*id);
                        if let Request::Post(post) = mem::replace(request, placeholder) {
                            *request = Request::Withdrawn(post);
                        }
                    }
                    Arrival::Void => {
                        let new = self.state.next_owner_timer();
                        renamed.insert(mem::replace(id, new), new);
                    }
                },
                Request::Cancel(id) => *id = *renamed.get(id).unwrap_or(id),
                _ => {}
            }
        }
        self.state.queue.outbox.requests = requests;
    }
}
