//! Keeping what handlers send and ask for within the limits, as they do it.
//!
//! The exact limits are applied after the round. This only stops what is sure to be refused then, so
//! that it takes no memory meanwhile.

use super::spawn::position_and_nth;
use super::{RoundLog, Shared, catch};
use crate::id::Issuer;
use crate::mail::{Envelope, Options, Outbox, Post, Request};
use crate::retime::{Select, Selection};
use crate::util::Set;
use crate::{Address, Key, ListenerId, TimerId, Topic};

/// Ranks a panic in the `Drop` of what found no room after those of all handlers.
const AFTER_HANDLERS: u64 = 1 << 63;

/// How much an outbox may hold.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    /// What the queue can take, and then as much as is kept as dead letters or in the trace.
    pub(crate) mail: usize,
    /// Past this many, a request that adds something is refused.
    pub(crate) requests: usize,
    /// How many more refused letters are worth keeping, for the dead letters or the trace.
    pub(crate) refused: usize,
    /// False for a shard, which cannot see what the round's other shards have asked for.
    pub(crate) sees_all: bool,
}

impl Room {
    /// What is left for a shard, when the round's outbox has these lengths.
    pub(super) fn left(self, (mail, requests): (usize, usize)) -> Self {
        let (mail, requests) =
            (self.mail.saturating_sub(mail), self.requests.saturating_sub(requests));
        Self { mail, requests, sees_all: false, ..self }
    }
}

/// What a cancel or a removal would end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subject {
    Timer(TimerId),
    Key(Address, Key),
    Owned(Address),
    Subscription(ListenerId, Topic),
    Listener(ListenerId),
}

/// What became of the sends and requests for which there was no [`Room`].
#[derive(Default)]
pub(crate) struct Overflow {
    /// Messages that were dropped at once.
    pub(crate) dropped: u64,
    /// Requests that were refused, with or without a message.
    pub(crate) refused: u64,
    /// Made by the first request past the limit.
    filter: Option<Box<Filter>>,
}

/// Tells which cancels and removals past the limit can change anything. Nothing is added after
/// that point, so their order no longer matters, and a second one of the same thing does nothing.
#[derive(Default)]
struct Filter {
    seen: Set<Subject>,
    /// The keys, owners and subscriptions that the requests within the limit add.
    added: Set<Subject>,
    /// The call and number of the first timer or spawn that was refused, as all later ones were.
    first_refused: Option<(u64, u32)>,
    /// Listed once there are more cancels than timers, so that it costs no more than they do.
    pending: Option<Set<TimerId>>,
}

impl Overflow {
    #[inline]
    pub(super) fn clear(&mut self) {
        *self = Self::default();
    }
}

impl RoundLog {
    #[inline]
    pub(crate) fn send<M>(&mut self, outbox: &mut Outbox<M>, envelope: Envelope<M>, position: u64) {
        if outbox.mail.len() < self.room.mail {
            outbox.mail.push(envelope);
        } else {
            self.drop_message(envelope.message, position);
        }
    }

    #[inline]
    pub(crate) fn request<M>(
        &mut self,
        outbox: &mut Outbox<M>,
        request: Request<M>,
        position: u64,
        shared: &Shared<'_, M>,
    ) {
        if outbox.requests.len() < self.room.requests {
            outbox.request(request);
        } else {
            self.request_past_limit(outbox, request, position, shared);
        }
    }

    #[cold]
    #[inline(never)]
    fn drop_message<M>(&mut self, message: M, position: u64) {
        self.overflow.dropped += 1;
        self.discard(message, position);
    }

    fn discard<T>(&mut self, value: T, position: u64) {
        if let Err(panic) = catch(|| drop(value)) {
            self.count_panic(AFTER_HANDLERS | position, panic);
        }
    }

    #[cold]
    #[inline(never)]
    fn request_past_limit<M>(
        &mut self,
        outbox: &mut Outbox<M>,
        request: Request<M>,
        position: u64,
        shared: &Shared<'_, M>,
    ) {
        let filter = self.overflow.filter.get_or_insert_with(|| Filter::after(outbox));
        let subject = match request {
            Request::Cancel(id) => Subject::Timer(id),
            Request::CancelKey(to, key) => Subject::Key(to, key),
            Request::CancelOwned(owner) => Subject::Owned(owner),
            Request::Unsubscribe(id, topic) => Subject::Subscription(id, topic),
            Request::Remove(id) => Subject::Listener(id),
            Request::Subscribe(..) | Request::Retime(..) => return self.overflow.refused += 1,
            Request::Spawn(id) => {
                filter.first_refused = filter.first_refused.or(spawned_in_round(id, shared));
                self.overflow.refused += 1;
                let listener = self.spawned.as_mut().and_then(|all| all.listeners.remove(&id));
                return self.discard(listener, position);
            }
            Request::Post(Post { letter, id }) | Request::Withdrawn(Post { letter, id }) => {
                if let Some(Issuer::Handler { call, nth }) = id.map(TimerId::issuer) {
                    filter.first_refused.get_or_insert((call, nth));
                }
                return self.refuse(outbox, letter.envelope, position);
            }
            Request::Unanswerable(envelope) | Request::Refused(envelope) => {
                return self.refuse(outbox, envelope, position);
            }
        };
        if filter.may_exist(subject, self.room.sees_all, shared) && filter.seen.insert(subject) {
            outbox.request(request);
        }
    }

    fn refuse<M>(&mut self, outbox: &mut Outbox<M>, envelope: Envelope<M>, position: u64) {
        if self.room.refused > 0 {
            self.room.refused -= 1;
            outbox.request(Request::Refused(envelope));
        } else {
            self.overflow.refused += 1;
            self.drop_message(envelope.message, position);
        }
    }
}

impl Filter {
    fn after<M>(accepted: &Outbox<M>) -> Box<Self> {
        let added = accepted.requests.iter().flat_map(|(_, request)| match request {
            Request::Post(Post { letter, id: Some(_) }) => {
                let options @ Options { keep, key, .. } = letter.options;
                [keep.map(|_| Subject::Key(letter.to(), key)), options.owner().map(Subject::Owned)]
            }
            &Request::Subscribe(id, topic, _) => [Some(Subject::Subscription(id, topic)), None],
            &Request::Retime(Select(Selection::Owner(owner)), _) => {
                [Some(Subject::Owned(owner)), None]
            }
            _ => [None, None],
        });
        Box::new(Self { added: added.flatten().collect(), ..Self::default() })
    }

    fn may_exist<M>(&mut self, subject: Subject, sees_all: bool, shared: &Shared<'_, M>) -> bool {
        let may_be_added = !sees_all || self.added.contains(&subject);
        match subject {
            Subject::Timer(id) => self.may_be_pending(id, shared),
            Subject::Key(to, key) => may_be_added || shared.timers.key_due(to, key).is_some(),
            Subject::Owned(owner) => may_be_added || shared.timers.knows_owner(owner),
            Subject::Subscription(id, topic) => may_be_added || shared.topics.has(id, topic),
            Subject::Listener(id) => spawned_in_round(id, shared).is_none_or(|at| self.granted(at)),
        }
    }

    /// Whether the id that this round issued at this call and number came within the limit.
    fn granted(&self, issued: (u64, u32)) -> bool {
        self.first_refused.is_none_or(|first| issued < first)
    }

    fn may_be_pending<M>(&mut self, id: TimerId, shared: &Shared<'_, M>) -> bool {
        match id.issuer() {
            Issuer::Handler { call, nth } if call >= shared.counters.positions => {
                self.granted((call, nth))
            }
            // It may be in its lane.
            Issuer::Producer { .. } => true,
            _ if self.seen.len() <= shared.timers.len() => true,
            _ => {
                let list = || shared.timers.list().map(|(listed, _)| listed.timing.id).collect();
                self.pending.get_or_insert_with(list).contains(&id)
            }
        }
    }
}

/// The call and number at which `id` was issued, if it is of a listener that this round spawns.
fn spawned_in_round<M>(id: ListenerId, shared: &Shared<'_, M>) -> Option<(u64, u32)> {
    let offset = id.spawn_number()?.checked_sub(shared.counters.spawn_numbers)?;
    let (position, nth) = position_and_nth(offset);
    Some((shared.counters.positions + position, nth))
}
