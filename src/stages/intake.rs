//! Moving what the lanes hold to the end of the queue.

use std::mem;

use super::DrainScratch;
use crate::TimerId;
use crate::lane::{Arrival, Lanes};
use crate::mail::{Outbox, Post, Queue, Request};
use crate::retime::{Select, Selection};
use crate::state::{Counters, Limits};
use crate::util::Map;

/// The new ids of the timers whose ids were void when they arrived, for one intake.
pub(crate) type Renamed = Map<TimerId, TimerId>;

#[inline]
pub(crate) fn begin<M>(
    lanes: &mut Lanes<M>,
    queue: &Queue<M>,
    scratch: &mut DrainScratch<M>,
    limits: &Limits,
    round_follows: bool,
) {
    lanes.begin();
    // A budget cuts the queue, and so needs it in one piece.
    scratch.blocks.open = round_follows && limits.budget == usize::MAX && !queue.has_backlog();
}

/// Empties one lane. If it held anything, returns the index of its first mail in the queue's end.
///
/// Full blocks stay beside the queue, unless the lane had requests, is redelivered, or the queue has
/// reached `fast_path_limit`: then each message has to be looked at in its place.
#[inline]
pub(crate) fn pull<M>(
    (lanes, lane): (&mut Lanes<M>, usize),
    queue: &mut Queue<M>,
    DrainScratch { blocks, spare, .. }: &mut DrainScratch<M>,
    fast_path_limit: usize,
) -> Option<usize> {
    let (outbox, _) = queue.tail_mut();
    let (first, in_blocks) = (outbox.mail.len(), blocks.len());
    if !lanes.pull(lane, outbox, blocks) {
        return None;
    }
    let is_plain = outbox.requests.is_empty() && lanes.redelivery(lane).is_none();
    if is_plain && queue.len() + blocks.len() < fast_path_limit {
        return Some(first);
    }
    let (outbox, _) = queue.tail_mut();
    outbox.requests.iter_mut().for_each(|(at, _)| *at += blocks.len());
    blocks.splice(&mut outbox.mail, spare);
    Some(first + in_blocks)
}

/// Deals with the timers just pulled that were cancelled in their lane, or whose ids became void.
pub(crate) fn check_timer_ids<M>(
    (lanes, lane): (&mut Lanes<M>, usize),
    pulled: &mut Outbox<M>,
    counters: &mut Counters,
    renamed: &mut Renamed,
) {
    for (_, request) in &mut pulled.requests {
        match request {
            Request::Post(Post { id: Some(id), .. }) => match lanes.arrive(lane, *id) {
                Arrival::Valid => {}
                Arrival::Cancelled => {
                    let placeholder = Request::Cancel(*id);
                    if let Request::Post(post) = mem::replace(request, placeholder) {
                        *request = Request::Withdrawn(post);
                    }
                }
                Arrival::Void => {
                    let new = counters.next_owner_timer();
                    renamed.insert(mem::replace(id, new), new);
                }
            },
            request => follow_rename(request, renamed),
        }
    }
}

/// Makes a request about a timer name it by its new id.
pub(crate) fn follow_rename<M>(request: &mut Request<M>, renamed: &Renamed) {
    if let Request::Cancel(id) | Request::Retime(Select(Selection::Id(id)), _) = request {
        *id = *renamed.get(id).unwrap_or(id);
    }
}
