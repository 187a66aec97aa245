//! What the model's handlers ask for, and applying it when the round ends.

use tickbus::events::EntityId;
use tickbus::{Address, DeadReason};

use super::post::{INBOX, Keep, Note, Post};
use super::reference::{Model, Queued};
use super::retime::Which;
use super::rounds::{End, entity};
use super::rule::{Desk, Heading, Request};

/// A request, and the call that made it.
pub struct Asked {
    request: Request<u64>,
    /// For a delayed letter.
    id: u64,
    me: Option<EntityId>,
    /// The message that was being delivered.
    cause: Post,
}

pub struct ModelDesk<'a> {
    pub heading: Heading,
    pub cause: Post,
    pub last_id: &'a mut u64,
    pub asked: &'a mut Vec<Asked>,
}

impl Desk<u64> for ModelDesk<'_> {
    fn heading(&self) -> Heading {
        self.heading
    }

    fn ask(&mut self, mut request: Request<u64>) -> Option<u64> {
        if let Request::Post(Post { note, .. }) | Request::Reply(note) = &mut request {
            note.sender = note.sender.or(self.heading.me);
        }
        *self.last_id += 1;
        let id = *self.last_id;
        self.asked.push(Asked { request, id, me: self.heading.me, cause: self.cause });
        matches!(request, Request::Post(post) if post.is_delayed()).then_some(id)
    }
}

impl Model {
    pub fn settle(&mut self, asked: &[Asked]) {
        let mut counted = 0;
        for &Asked { request, id, me, cause } in asked {
            let (post, answerable) = match request {
                Request::Post(post) => (post, true),
                Request::Reply(note) => reply(note, me, cause),
                Request::Retime(which, shift) => {
                    counted += 1;
                    match counted > self.setup.max_requests {
                        true => self.state.counts.refused += 1,
                        false => _ = self.retime(which, shift),
                    }
                    continue;
                }
                _ => {
                    counted += 1;
                    self.cancel(cancelled_by(request).unwrap());
                    continue;
                }
            };
            let is_marked = post.key.is_some() || post.urgent || post.expires_after.is_some();
            let is_counted = post.is_delayed() || is_marked || !answerable;
            counted += usize::from(is_counted);
            if is_counted && counted > self.setup.max_requests {
                self.state.counts.refused += 1;
                self.bury(post, DeadReason::TooManyRequests);
            } else if answerable {
                self.take_in(post, id);
            } else {
                self.bury(post, DeadReason::NoSender);
            }
        }
    }
}

/// The letter, and whether there is a sender to take it.
fn reply(note: Note, me: Option<EntityId>, cause: Post) -> (Post, bool) {
    let sender = cause.from_inbox.then(|| INBOX.into()).or(cause.note.sender.map(Address::from));
    (Post::plain(sender.or(me.map(Address::from)).unwrap_or(cause.to), note), sender.is_some())
}

fn cancelled_by(request: Request<u64>) -> Option<Which<u64>> {
    match request {
        Request::Cancel(id) => Some(Which::Id(id)),
        Request::CancelKey(to, key) => Some(Which::Key(to, key)),
        Request::CancelOwned(owner) => Some(Which::Owner(owner)),
        Request::Post(_) | Request::Reply(_) | Request::Retime(..) => None,
    }
}

/// Whether this is a timer that its receiver has cancelled or replaced earlier in the round.
pub fn muted(&Queued { ref post, firing, .. }: &Queued, asked: &[Asked]) -> Option<End> {
    let ((id, _), me) = firing.zip(entity(post.to))?;
    let mut requests = asked.iter().filter(|asked| asked.me == Some(me)).map(|asked| asked.request);
    let cancels = |request| {
        cancelled_by(request)
            .is_some_and(|which| !matches!(which, Which::Owner(_)) && which.selects(id, post))
    };
    let replaces = |request| {
        let Request::Post(new @ Post { key: Some((keep, key)), .. }) = request else {
            return false;
        };
        let is_latest = match keep {
            Keep::Latest => true,
            Keep::Refresh | Keep::Stack => new.every.is_none(),
            Keep::First | Keep::Cooldown => false,
        };
        is_latest && new.is_delayed() && post.has_key(new.to, key)
    };
    match requests.clone().any(cancels) {
        true => Some(End::Cancelled),
        false => requests.any(replaces).then_some(End::Replaced),
    }
}
