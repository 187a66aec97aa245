//! What handlers sent and asked for, applied when their round has ended.

use tickbus::DeadReason;

use super::super::actor::{Heading, Msg, Request};
use super::super::letter::{Options, Post};
use super::Model;
use super::calls::is_fixed;
use super::queue::life_of;

impl Model {
    /// Applies the requests of a round that held this many `timers`.
    pub(super) fn settle(&mut self, requests: Vec<(Heading, Request)>, timers: usize) {
        let actors = self.state.listeners.len() + timers;
        let default = self.setup.max_queued.unwrap_or(1 << 22).max(4096).max(2 * actors);
        let limit = self.setup.max_requests.unwrap_or(default);
        let counted: Vec<_> = requests.iter().map(|asked| self.is_counted(asked)).collect();
        let mut count = 0;
        let is_past_limit = counted.into_iter().map(|is_counted| {
            count += usize::from(is_counted);
            is_counted && count > limit
        });
        let mut requests: Vec<_> = requests.into_iter().zip(is_past_limit).collect();
        // Spawns come first, and the sort is stable.
        requests.sort_by_key(|((_, request), _)| !matches!(request, Request::Spawn(..)));
        for ((heading, request), is_past_limit) in requests {
            if is_past_limit {
                if self.setup.max_requests.is_none() {
                    self.note("past the default max_requests");
                }
                self.past_limit(heading, request);
            } else {
                self.grant(heading, request);
            }
        }
    }

    fn is_counted(&self, (heading, request): &(Heading, Request)) -> bool {
        match request {
            Request::Post(post @ Post { options, .. }) => {
                let is_marked = options.key.is_some() || options.urgent || life_of(post).is_some();
                options.start().is_some() || is_marked
            }
            Request::Reply(_) => heading.from.is_none(),
            &Request::Remove(id) => !is_fixed(id) || self.contains(id),
            _ => true,
        }
    }

    fn past_limit(&mut self, heading: Heading, request: Request) {
        match request {
            Request::Post(post) => self.bury(&signed(heading, post), DeadReason::TooManyRequests),
            Request::Reply(message) => {
                self.bury(&reply(heading, message), DeadReason::TooManyRequests);
            }
            Request::Subscribe(_) => self.note("subscription refused"),
            Request::Retime(..) => self.note("change refused"),
            Request::Spawn(..) => self.note("spawn refused"),
            request => {
                if self.grant(heading, request) {
                    self.note("something ended past max_requests");
                }
                return;
            }
        }
        self.state.counts.refused += 1;
    }

    /// True if it ended a timer, a subscription, a listener or an inbox.
    fn grant(&mut self, heading: Heading, request: Request) -> bool {
        let Heading { me, from, .. } = heading;
        match request {
            Request::Post(post) => self.post(signed(heading, post)),
            Request::Reply(message) if from.is_some() => self.post(reply(heading, message)),
            Request::Reply(message) => self.bury(&reply(heading, message), DeadReason::NoSender),
            Request::Subscribe(topic) => _ = self.contains(me) && self.subscribe(me, topic, None),
            Request::Spawn(id, actor) => _ = self.state.listeners.insert(id, actor),
            Request::Retime(which, edit) => {
                let applied = self.retime(which, edit);
                self.note_if(applied, "retimed by a handler");
            }
            Request::Cancel(id) => return self.cancel(id),
            Request::CancelKey(to, key) => return self.cancel_key(to, key),
            Request::Unsubscribe(topic) => return self.unsubscribe(me, topic),
            Request::Remove(id) => {
                let Some(actor) = self.remove_listener(id) else { return self.remove_inbox(id) };
                if self.spawned.values().any(|&spawned| spawned == id) {
                    self.note("removed in the drain that spawned it");
                }
                self.state.removed.push((id, actor, false));
                return true;
            }
        }
        false
    }
}

fn signed(heading: Heading, mut post: Post) -> Post {
    post.options.from.get_or_insert(heading.me);
    post
}

fn reply(Heading { me, from, .. }: Heading, message: Msg) -> Post {
    let options = Options { from: Some(me), ..Options::default() };
    Post { to: from.unwrap_or(me).into(), options, message }
}
