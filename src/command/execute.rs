//! Recording a command and applying it.

use std::slice;

use rayon::prelude::*;

use super::{Command, Core};
use crate::deliver::Handlers;
use crate::mail::{Envelope, Item, Post, Request};
use crate::stages::schedule::Scheduler;
use crate::stages::{Drain, dropping, membership, par_send, requests, schedule};
use crate::state::BusState;
use crate::trace::Actor;
use crate::{AddError, Clock, DeadLetter, Inbox, Letter, ListenerId, Mail, Report, TimerId, Topic};

/// What a command gives back. Each kind of command has one kind of reply.
pub(crate) enum Reply<M, L> {
    None,
    Bool(bool),
    Added(Result<ListenerId, AddError<L>>),
    AddedInbox(Result<ListenerId, AddError<()>>),
    Listener(Option<L>),
    Mail(Option<Mail<M>>),
    Messages(Vec<M>),
    DeadLetters(Vec<DeadLetter<M>>),
    Removed(Vec<(ListenerId, L)>),
    Clock(Clock),
    Report(Report),
    /// The listener that handled a single message, and whether an inbox took it.
    Handled((Option<ListenerId>, bool)),
}

/// Given for the commands that deliver, and for no others.
type MaybeHandlers<'a, M, L> = Option<&'a mut dyn Handlers<M, L>>;

impl<M, L> Core<M, L> {
    /// Inlined, so that where the command is known the value is never built.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn execute(
        &mut self,
        command: Command<M, L>,
        handlers: MaybeHandlers<'_, M, L>,
    ) -> Reply<M, L> {
        if self.journal.is_some() {
            return self.record_and_apply(command, handlers);
        }
        self.apply(command, handlers)
    }

    #[cold]
    #[inline(never)]
    fn record_and_apply(
        &mut self,
        mut command: Command<M, L>,
        handlers: MaybeHandlers<'_, M, L>,
    ) -> Reply<M, L> {
        self.record(&mut command);
        let delivers = handlers.is_some();
        let reply = self.apply(command, handlers);
        if delivers {
            self.record_hash();
        }
        reply
    }

    #[inline(always)]
    fn record(&mut self, command: &mut Command<M, L>) {
        self.catch_up_journal();
        let Some(journal) = &mut self.journal else { return };
        let (state, ledger) = (&mut self.state, &mut self.ledger);
        // A unique letter's test is replaced with its outcome, which unlike a function can be saved.
        if let Command::Request(Request::Post(Post { letter, id: Some(_) })) = command {
            let duplicate = schedule::is_duplicate(&mut state.timers, ledger, letter);
            letter.options.equal = duplicate.then_some(|_, _| true);
            letter.options.hash = None;
        }
        if command.applies_to(state) {
            journal.record(command, &state.listeners, &mut ledger.faults);
        }
    }

    /// Records the sends that took the shortcut, and closes it. Call before any other change to the queue.
    #[inline]
    pub(super) fn catch_up_journal(&mut self) {
        if let Some(journal) = &mut self.journal {
            journal.catch_up(&self.state.queue.tail_mut().0.mail, &mut self.ledger.faults);
            *self.fast_path_limit.get_mut() = 0;
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apply(&mut self, command: Command<M, L>, handlers: MaybeHandlers<'_, M, L>) -> Reply<M, L> {
        let Self { state, lanes, ledger, .. } = self;
        match command {
            Command::Send(envelope) => requests::enqueue(&mut state.queue, ledger, envelope),
            Command::Request(Request::Cancel(id)) => {
                return Reply::Bool(Scheduler::new(state, ledger).cancel(lanes, id));
            }
            Command::Request(Request::Post(Post { letter, id })) => {
                requests::post(state, ledger, letter, id)
            }
            Command::Request(request) => {
                return Reply::Bool(requests::apply(state, lanes, ledger, request));
            }
            Command::Add(fixed, new) => return Reply::Added(membership::add(state, fixed, new)),
            Command::AddInbox(fixed) => {
                return Reply::AddedInbox(membership::add_inbox(state, fixed));
            }
            Command::Remove(id) => return Reply::Listener(membership::remove(state, ledger, id)),
            Command::SubscribeInbox(inbox, topic, clone) => {
                state.inboxes.clone_message = Some(clone);
                let is_inbox = state.listeners.inbox(inbox.id()).is_some();
                return Reply::Bool(is_inbox && state.subscribe(inbox.id(), topic, None));
            }
            Command::KeepLast(topic, None) => ledger.faults.discard(state.kept.remove(topic)),
            Command::KeepLast(topic, clone) => {
                state.kept.clone_message = clone;
                state.kept.entry(topic);
            }
            Command::TakeTimers(select) => {
                return Reply::Messages(Scheduler::new(state, ledger).take(select));
            }
            Command::DropQueued(chosen) => dropping::from_queue(state, ledger, &chosen),
            Command::DropMail(inbox, chosen) => dropping::from_inbox(state, ledger, inbox, &chosen),
            Command::TakeMail(inbox) => {
                let index = state.listeners.inbox(inbox.id());
                return Reply::Mail(index.and_then(|index| state.inboxes.pop(index)));
            }
            Command::TakeDeadLetters => {
                return Reply::DeadLetters(ledger.take_dead_letters());
            }
            Command::TakeRemoved => return Reply::Removed(state.listeners.take_removed()),
            Command::AddClock => return Reply::Clock(state.timers.add_clock()),
            Command::Advance(clock, units) => {
                return Reply::Bool(state.timers.advance(clock, units));
            }
            Command::Budget(messages) => ledger.limits.budget = messages,
            Command::Single(envelope) => {
                return Reply::Handled(self.lend(handlers).single(envelope));
            }
            Command::Drain(nanos) | Command::RunDrain(nanos) => {
                // A `run_for` stops at each due time already.
                let is_exact = ledger.limits.exact_timing && matches!(command, Command::Drain(_));
                return Reply::Report(self.lend(handlers).run_stages(nanos, is_exact));
            }
            Command::RunFor(_) => state.listeners.drop_removed(&mut ledger.faults),
        }
        Reply::None
    }

    #[inline(always)]
    fn lend<'a>(
        &'a mut self,
        handlers: Option<&'a mut (dyn Handlers<M, L> + '_)>,
    ) -> Drain<'a, M, L> {
        let Self { state, lanes, locals, ledger, scratch, spawner, .. } = self;
        let handlers = handlers.expect("a command that delivers comes with handlers");
        Drain { state, lanes, locals, ledger, scratch, handlers, spawner }
    }

    /// [`Command::Send`], with a shortcut for when there is room and no trace.
    ///
    /// The envelope is built where no call can need its address. Otherwise it goes through the stack,
    /// and the copy waits for the stores that built it, which doubles the time of a message.
    #[inline(always)]
    pub(crate) fn send(&mut self, build: impl FnOnce() -> Envelope<M>) {
        let queue = &mut self.state.queue;
        if queue.len() < *self.fast_path_limit.get_mut() && queue.tail_mut().0.has_spare_room() {
            queue.push(build());
        } else {
            self.execute_owner_send(build());
        }
    }

    /// Gives a delayed letter its id, and executes it. A plain timer has the same shortcut as a send.
    #[inline(always)]
    pub(crate) fn post(&mut self, letter: Letter<M>) -> Option<TimerId> {
        let id = letter.options.is_delayed().then(|| self.state.counters.next_owner_timer());
        match (id, letter.options.only_delay()) {
            (Some(id), Some(delay)) if self.state.timers.len() < self.timer_fast_path_limit => {
                schedule::start_plain(&mut self.state.timers, id, delay, letter.envelope);
            }
            (None, _) if letter.options.is_unmarked() => self.send(|| letter.envelope),
            _ => self.execute_post(letter, id),
        }
        id
    }

    /// [`Command::TakeMail`], with a shortcut for when there is mail and no recording. Each enum
    /// around the mail would cost a copy.
    #[inline(always)]
    pub(crate) fn take_mail(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        let BusState { listeners, inboxes, .. } = &mut self.state;
        match listeners.inbox(inbox.id()) {
            Some(index) if self.journal.is_none() && !inboxes.mail(index).is_empty() => {
                inboxes.pop(index)
            }
            _ => self.execute_take_mail(inbox),
        }
    }

    #[inline(never)]
    fn execute_take_mail(&mut self, inbox: Inbox) -> Option<Mail<M>> {
        let Reply::Mail(mail) = self.execute(Command::TakeMail(inbox), None) else {
            unreachable!()
        };
        mail.or_else(|| self.locals.take_confirmed(inbox))
    }

    /// What is local is no part of the state, and so is not recorded.
    pub(crate) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        match id.is_local() {
            true => self.locals.subscribe(id, topic),
            false => self.execute_request(Request::Subscribe(id, topic, priority)),
        }
    }

    pub(crate) fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        match id.is_local() {
            true => self.locals.unsubscribe(id, topic),
            false => self.execute_request(Request::Unsubscribe(id, topic)),
        }
    }

    #[inline(always)]
    fn execute_request(&mut self, request: Request<M>) -> bool {
        matches!(self.execute(Command::Request(request), None), Reply::Bool(true))
    }

    pub(crate) fn send_all(&mut self, mail: impl ParallelIterator<Item = Envelope<M>>)
    where
        M: Send,
    {
        self.catch_up_journal();
        let (outbox, _) = self.state.queue.tail_mut();
        let first = outbox.mail.len();
        match self.journal {
            // A recording holds every send, refused or not.
            Some(_) => outbox.mail.par_extend(mail),
            None => par_send::collect(&mut self.state.queue, &mut self.ledger, mail),
        }
        self.execute_added(first);
    }

    /// Executes what was added to the queue's tail: its mail from `first` on, and a producer's requests.
    /// Unless requests are being recorded, they need not be made into commands.
    #[inline]
    pub(super) fn execute_added(&mut self, first: usize) {
        if let Some(journal) = &mut self.journal {
            let (outbox, _) = self.state.queue.tail_mut();
            if !outbox.requests.is_empty() {
                return self.execute_each_added(first);
            }
            journal.record_sends(&outbox.mail[first..], &mut self.ledger.faults);
        }
        self.acting_as(Actor::Producer, |Self { state, lanes, ledger, scratch, .. }| {
            requests::apply_added(state, lanes, ledger, scratch, first..usize::MAX)
        });
    }

    fn execute_each_added(&mut self, first: usize) {
        let Self { state, scratch, .. } = self;
        let mut added = requests::take_added(&mut state.queue, scratch, first);
        added.drain_in_order(first).for_each(|(_, item)| self.execute_item(item));
        requests::return_buffers(&mut self.state.queue, &mut self.scratch, added);
    }

    pub(super) fn execute_item(&mut self, item: Item<M>) {
        match item {
            Item::Mail(envelope) => self.execute_send(envelope),
            Item::Request(request) => {
                self.acting_as(Actor::Producer, |core| {
                    core.execute(Command::Request(request), None)
                });
            }
        }
    }

    /// [`execute`](Self::execute) for the commonest command, compiled by itself.
    #[inline(always)]
    fn execute_send(&mut self, envelope: Envelope<M>) {
        self.catch_up_journal();
        if let Some(journal) = &mut self.journal {
            journal.record_sends(slice::from_ref(&envelope), &mut self.ledger.faults);
        }
        requests::enqueue(&mut self.state.queue, &mut self.ledger, envelope);
    }

    /// Also opens the shortcut to the sends that follow, if only a recording has closed it.
    #[cold]
    #[inline(never)]
    fn execute_owner_send(&mut self, envelope: Envelope<M>) {
        self.execute_send(envelope);
        if let Some(journal) = self.journal.as_mut().filter(|_| !self.ledger.is_tracing()) {
            journal.fall_behind(&self.state.queue.tail_mut().0.mail);
            *self.fast_path_limit.get_mut() = self.ledger.limits.max_queued;
        }
    }

    /// A letter is large, and each enum around it would cost a copy.
    #[inline]
    fn execute_post(&mut self, letter: Letter<M>, id: Option<TimerId>) {
        match self.journal {
            None => requests::post_checked(&mut self.state, &mut self.ledger, letter, id),
            Some(_) => self.record_post(letter, id),
        }
    }

    #[cold]
    #[inline(never)]
    fn record_post(&mut self, letter: Letter<M>, id: Option<TimerId>) {
        self.execute(Command::Request(Request::Post(Post { letter, id })), None);
    }
}
