//! One call of a handler, of any kind: what it can read, and where its sends and requests go.

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::time::Duration;

use super::{ListenerType, Mute, Mutes, RoundLog};
use crate::id::Issuer;
use crate::mail::{Envelope, Extras, Firing, Header, Item, Outbox, Post, Request};
use crate::state::{Counters, Topics};
use crate::timer::Timers;
use crate::trace::Describe;
use crate::util::Panic;
use crate::{Address, Clock, Key, Letter, ListenerId, TimerId};

/// What every handler of a round can read. None of it changes until the round ends.
pub(crate) struct Shared<'a, M> {
    /// What the mail's headers have no room for, such as a timer's id and due time.
    pub(crate) extras: &'a [Extras],
    pub(crate) topics: &'a Topics,
    pub(crate) timers: &'a Timers<M>,
    pub(crate) counters: Counters,
    /// Whether any of the mail is a timer, which a cancel might have to mute.
    pub(crate) has_timers: bool,
    /// The capacity of the trace, if one is under way.
    pub(crate) trace: Option<usize>,
    /// Set with `trace`.
    pub(crate) describe: Option<&'a Describe<M>>,
    /// Set if handlers may spawn.
    pub(crate) listener_type: Option<&'a ListenerType>,
    /// The mutes that can apply to the round's timers, listed only if handlers make very many.
    pub(crate) possible_mutes: OnceLock<Mutes>,
}

impl<M> Shared<'_, M> {
    /// The message as the trace would show it now, if one is under way.
    #[inline]
    pub(crate) fn describe(&self, message: &M) -> Option<String> {
        self.describe.map(|describe| catch(|| describe.text(message)).unwrap_or_default())
    }
}

pub(crate) struct Call<'a, M> {
    /// That of the message being delivered.
    pub(crate) header: Header,
    /// The place of this delivery in the round, as one thread would count it.
    pub(crate) position: u64,
    /// Numbers the ids that this call issues. A spawn counts as a timer does.
    pub(crate) ids_issued: &'a mut u32,
    pub(crate) shared: &'a Shared<'a, M>,
    pub(crate) outbox: &'a mut Outbox<M>,
    pub(crate) log: &'a mut RoundLog,
}

impl<'a, M> Call<'a, M> {
    #[inline]
    pub(crate) fn reborrow(&mut self) -> Call<'_, M> {
        Call { ids_issued: self.ids_issued, outbox: self.outbox, log: self.log, ..*self }
    }

    #[inline]
    pub(crate) fn sender(&self) -> Option<ListenerId> {
        self.header.source(self.shared.extras).0
    }

    #[inline]
    pub(crate) fn firing(&self) -> Option<&'a Firing> {
        self.header.source(self.shared.extras).1
    }

    #[inline]
    pub(crate) fn now(&self) -> Duration {
        Duration::from_nanos(self.shared.timers.now())
    }

    #[inline]
    pub(crate) fn due(&self) -> Duration {
        self.due_on(Clock::BUS).map_or_else(|| self.now(), Duration::from_nanos)
    }

    #[inline]
    pub(crate) fn due_on(&self, clock: Clock) -> Option<u64> {
        self.firing().filter(|firing| firing.clock == clock).map(|firing| firing.due)
    }

    #[inline]
    pub(crate) fn send(&mut self, envelope: Envelope<M>) {
        self.log.send(self.outbox, envelope, self.position);
    }

    /// For a message with a destructor. `Core::send` says why it is built late.
    #[inline(always)]
    pub(crate) fn send_in_place(&mut self, build: impl FnOnce() -> Envelope<M>) {
        if self.outbox.mail.len() < self.log.room.mail && self.outbox.has_spare_room() {
            self.outbox.mail.push(build());
        } else {
            self.send_out_of_line(build());
        }
    }

    #[cold]
    #[inline(never)]
    fn send_out_of_line(&mut self, envelope: Envelope<M>) {
        self.send(envelope);
    }

    #[inline]
    pub(crate) fn request(&mut self, request: Request<M>) {
        self.log.request(self.outbox, request, self.position, self.shared);
    }

    /// Posts a letter from the handler of `me`, and returns its timer's id if it is delayed.
    #[inline]
    pub(crate) fn post(&mut self, me: Address, letter: Letter<M>) -> Option<TimerId> {
        if letter.options.is_delayed() {
            if letter.options.supersedes() && letter.to() == me {
                self.mute_timer(me, Mute::ReplacedKey(letter.options.key));
            }
            return Some(self.schedule(letter));
        }
        match (Post { letter, id: None }).into_item() {
            Item::Mail(envelope) => self.send(envelope),
            Item::Request(request) => self.request(request),
        }
        None
    }

    #[inline]
    pub(crate) fn schedule(&mut self, letter: Letter<M>) -> TimerId {
        let call = self.shared.counters.positions + self.position;
        let id = TimerId::new(Issuer::Handler { call, nth: *self.ids_issued });
        *self.ids_issued += 1;
        self.request(Request::Post(Post { letter, id: Some(id) }));
        id
    }

    #[inline]
    pub(crate) fn cancel(&mut self, me: Address, timer: TimerId) {
        self.mute_timer(me, Mute::Timer(timer));
        self.request(Request::Cancel(timer));
    }

    pub(crate) fn cancel_key(&mut self, me: Address, to: Address, key: Key) {
        if to == me {
            self.mute_timer(me, Mute::CancelledKey(key));
        }
        self.request(Request::CancelKey(to, key));
    }

    #[inline]
    fn mute_timer(&mut self, me: Address, mute: Mute) {
        // The handler of a topic's message is no receiver, and the topic may have one's number.
        if self.shared.has_timers && !matches!(me, Address::Topic(_)) {
            let handling = self.header.read(self.shared.extras).tag.map(|tag| tag.id);
            self.log.mutes.add_for_timer(me, mute, (self.position, handling), self.shared);
        }
    }
}

/// Runs the game's code. Catching costs nothing until a panic happens.
#[inline(always)]
pub(crate) fn catch<T>(code: impl FnOnce() -> T) -> Result<T, Panic> {
    panic::catch_unwind(AssertUnwindSafe(code))
}
