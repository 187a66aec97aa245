//! The owner's calls that run handlers, as commands.
//!
//! What a drain takes in from the lanes is executed just as if the owner had done it before the
//! drain. So a replay needs no lanes.

use super::{Command, Core, Reply};
use crate::deliver::Handlers;
use crate::mail::Envelope;
use crate::stages::intake;
use crate::time::later;
use crate::util::span;
use crate::{Clock, ListenerId, Report};

impl<M, L> Core<M, L> {
    #[inline]
    pub(crate) fn drain(
        &mut self,
        nanos: u64,
        take_in: bool,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        self.state.listeners.drop_removed(&mut self.ledger.faults);
        let report = self.frame(nanos, take_in, handlers);
        self.end_drain(report)
    }

    /// Drains at each due time in the next `nanos`, and at their end.
    pub(crate) fn run_for(&mut self, nanos: u64, handlers: &mut dyn Handlers<M, L>) -> Report {
        self.state.listeners.drop_removed(&mut self.ledger.faults);
        let end = later(self.state.timers.now(), nanos);
        let mut total = self.frame(0, true, handlers);
        let mut stalls = 0;
        loop {
            let timers = &self.state.timers;
            let now = timers.now();
            let mut next = timers.next_due(Clock::BUS, 0);
            // Timers with no delay can set each other off for ever without time passing.
            if next.is_some_and(|due| due <= now) && stalls == self.ledger.limits.max_rounds {
                next = timers.next_due(Clock::BUS, now + 1);
            }
            let step = match next {
                Some(due) if due <= now => 0,
                _ if now == end => return self.end_drain(total),
                _ => next.map_or(end, |due| due.min(end)) - now,
            };
            stalls = if step == 0 { stalls + 1 } else { 0 };
            total = total.then(self.frame(step, true, handlers));
        }
    }

    /// Delivers one message at once. Returns the listener that handled it, and whether an inbox
    /// took it.
    pub(crate) fn deliver_now(
        &mut self,
        envelope: Envelope<M>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> (Option<ListenerId>, bool) {
        let reply = self.execute(Command::Single(envelope), Some(handlers));
        self.ledger.faults.finish(self.catch_panics);
        let Reply::Handled(handled) = reply else { unreachable!() };
        handled
    }

    fn frame(&mut self, nanos: u64, take_in: bool, handlers: &mut dyn Handlers<M, L>) -> Report {
        let frame = self.state.counters.frame + 1;
        span!("drain", frame);
        self.ledger.set_moment(frame, 0);
        if take_in {
            self.take_in();
        }
        let reply = self.execute(Command::Drain(nanos), Some(handlers));
        let Reply::Report(report) = reply else { unreachable!() };
        report
    }

    /// Each lane's requests are applied before the next lane is pulled. So when a cancel is applied,
    /// its timer is either pending or still in its lane, and never between the two.
    #[inline]
    fn take_in(&mut self) {
        span!("intake");
        let mut renamed = intake::Renamed::default();
        intake::begin(&mut self.lanes, &self.state.queue, &mut self.scratch, &self.ledger.limits);
        for lane in 0..self.lanes.len() {
            let Self { lanes, state, scratch, fast_path_limit, .. } = self;
            let pulled = intake::pull((lanes, lane), &mut state.queue, scratch, *fast_path_limit);
            if let Some(first) = pulled {
                let (outbox, _) = state.queue.open_end();
                intake::check_timer_ids((lanes, lane), outbox, &mut state.counters, &mut renamed);
                self.execute_added(first);
            }
        }
        self.lanes.tidy();
    }

    #[inline]
    fn end_drain(&mut self, report: Report) -> Report {
        self.state.listeners.mark_removed_seen();
        self.ledger.faults.finish(self.catch_panics);
        report
    }
}
