//! Taking sends and requests from the owner, the lanes and the handlers.

use std::mem;

use super::{Opened, Router};
use crate::mail::{Detail, Envelope, Extras, Post, Request};
use crate::save::Step;
use crate::{DeadReason, Fate, Letter, TimerId};

/// Where something came from. A recording holds what came from outside; the rest follows from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Outside,
    Handlers,
}

impl<M, L> Router<M, L> {
    /// A send from outside.
    #[inline]
    pub(crate) fn send(&mut self, envelope: Envelope<M>) {
        let queue = &mut self.state.queue;
        if queue.len() < self.unwatched {
            queue.outbox.mail.push(envelope);
        } else {
            self.send_watched(envelope);
        }
    }

    #[cold]
    fn send_watched(&mut self, envelope: Envelope<M>) {
        self.record(|copy| Step::Send((copy.envelope)(&envelope)));
        self.enqueue(envelope, Detail::None);
    }

    /// A letter from the owner.
    #[inline(always)]
    pub(crate) fn post(&mut self, letter: Letter<M>) -> Option<TimerId> {
        let id = letter.options.is_delayed().then(|| self.state.next_owner_timer());
        if let (Some(id), Some(delay)) = (id, self.plain_delay(&letter)) {
            self.schedule_after(id, delay, letter.envelope);
        } else {
            match (Post { letter, id }).into_plain() {
                Ok(envelope) => self.send(envelope),
                Err(post) => _ = self.request(Request::Post(post)),
            }
        }
        id
    }

    /// A cancel from the owner.
    #[inline]
    pub(crate) fn cancel_now(&mut self, id: TimerId) -> bool {
        self.record(|_| Step::Request(Request::Cancel(id)));
        self.cancel(id)
    }

    /// A request from outside. False if it changed nothing.
    pub(crate) fn request(&mut self, mut request: Request<M>) -> bool {
        if self.journal.is_some() {
            self.fix_verdict(&mut request);
            self.record(|copy| Step::Request((copy.request)(&request)));
        }
        self.apply(request)
    }

    #[inline]
    fn apply(&mut self, request: Request<M>) -> bool {
        match request {
            Request::Post(post) => self.accept_post(post),
            Request::Withdrawn(post) => {
                let opened = self.open_new(post.letter.envelope);
                self.discard(opened, Fate::Cancelled);
            }
            Request::Cancel(id) => return self.cancel(id),
            Request::CancelKey(to, key) => return self.cancel_key(to, key),
            Request::Subscribe(id, topic, priority) => {
                let is_listener = self.listeners.get(id).is_some();
                return is_listener && self.state.topics.subscribe(id, topic, priority);
            }
            Request::Unsubscribe(id, topic) => return self.state.topics.unsubscribe(id, topic),
            Request::Remove(id) => {
                let removed = self.remove(id).map(|listener| (id, listener));
                self.listeners.removed.extend(removed);
            }
            Request::Unanswerable(envelope) => {
                let opened = self.open_new(envelope);
                self.bury(opened, DeadReason::NoSender);
            }
        }
        true
    }

    #[inline(always)]
    fn accept_post(&mut self, Post { letter, id }: Post<M>) {
        let options = &letter.options;
        match (id, options.keep) {
            (Some(id), _) => self.schedule(id, letter),
            (None, Some(keep)) => self.enqueue(letter.envelope, Detail::Keyed(options.key, keep)),
            (None, None) => self.enqueue(letter.envelope, Detail::None),
        }
    }

    pub(super) fn open_new(&mut self, envelope: Envelope<M>) -> Opened<M> {
        let note = self.first_note(&envelope);
        Opened::new(envelope, note)
    }

    fn enqueue(&mut self, mut envelope: Envelope<M>, detail: Detail) {
        let note = Extras { detail, ..self.first_note(&envelope) };
        if self.state.queue.len() >= self.limits.max_queued {
            return self.bury(Opened::new(envelope, note), DeadReason::QueueFull);
        }
        self.trace(envelope.header.to(), &note, &envelope.message, || Fate::Sent);
        let queue = &mut self.state.queue;
        let keyed = matches!(detail, Detail::Keyed(..));
        if keyed || note.tag.is_some() {
            queue.keyed += usize::from(keyed);
            envelope.header = queue.annotate(envelope.header, note);
        }
        queue.outbox.mail.push(envelope);
    }

    /// Accepts what was put straight in the queue's outbox: its mail from `first` on, and its requests.
    #[inline]
    pub(crate) fn settle(&mut self, first: usize, source: Source) {
        let queue = &self.state.queue;
        self.mail_usage.note(queue.backlog.len() + queue.outbox.len());
        if queue.len() >= self.unwatched || !queue.outbox.requests.is_empty() {
            self.settle_requests(first, source);
        }
    }

    fn settle_requests(&mut self, first: usize, source: Source) {
        let queue = &mut self.state.queue;
        let mut requests = mem::take(&mut queue.outbox.requests);
        let is_mail = |(_, request): &(usize, Request<M>)| {
            matches!(request, Request::Post(Post { id: None, .. }))
        };
        if queue.len() < self.unwatched && !requests.iter().any(is_mail) {
            // The mail all fits and can stay where it is.
            requests.drain(..).for_each(|(_, request)| _ = self.apply(request));
        } else {
            let mut mail = mem::take(&mut self.spare);
            mail.extend(queue.outbox.mail.drain(first..));
            self.settle_one_by_one(first, mail.drain(..), requests.drain(..), source);
            self.spare = mail;
        }
        self.state.queue.outbox.requests = requests;
    }

    fn settle_one_by_one(
        &mut self,
        first: usize,
        mut mail: impl Iterator<Item = Envelope<M>>,
        requests: impl Iterator<Item = (usize, Request<M>)>,
        source: Source,
    ) {
        let mut requests = requests.peekable();
        let mut done = (first, 0);
        loop {
            if let Some(tracer) = &mut self.tracer {
                tracer.find_cause(done);
            }
            if let Some((_, request)) = requests.next_if(|&(at, _)| at == done.0) {
                done.1 += 1;
                match source {
                    Source::Outside => self.request(request),
                    Source::Handlers => self.apply(request),
                };
            } else if let Some(envelope) = mail.next() {
                done.0 += 1;
                match source {
                    Source::Outside => self.send(envelope),
                    Source::Handlers => self.enqueue(envelope, Detail::None),
                }
            } else {
                break;
            }
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.forget_causes();
        }
    }
}
