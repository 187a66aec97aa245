//! The owner's calls that run handlers, as commands.
//!
//! What a drain takes in from the lanes is executed just as if the owner had done it before the
//! drain. So a replay needs no lanes.

use super::{Command, Core, Reply};
use crate::deliver::Handlers;
use crate::lane::Intake;
use crate::mail::Envelope;
use crate::stages::{Run, intake};
use crate::util::span;
use crate::{ListenerId, Report};

impl<M, L> Core<M, L> {
    #[inline]
    pub(crate) fn drain(
        &mut self,
        nanos: u64,
        take_in: bool,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        self.state.listeners.drop_removed(&mut self.ledger.faults);
        let report = self.take_in_and_drain(|| Command::Drain(nanos), take_in, handlers);
        self.end_drain(report)
    }

    /// Drains at each due time in the next `nanos`, and at their end.
    pub(crate) fn run_for(&mut self, nanos: u64, handlers: &mut dyn Handlers<M, L>) -> Report {
        let mut run = self.start_run(nanos);
        let mut total = Report::default();
        while run.next.is_some() {
            total = total.then(self.run_drain(&mut run, true, handlers));
        }
        self.end_drain(total)
    }

    pub(super) fn start_run(&mut self, nanos: u64) -> Run {
        self.execute(Command::RunFor(nanos), None);
        Run::new(self.state.timers.now(), nanos)
    }

    /// Makes the next drain of a run that is not over, and plans the one after it.
    fn run_drain(
        &mut self,
        run: &mut Run,
        take_in: bool,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        let nanos = run.next.expect("the run is not over");
        let report = self.take_in_and_drain(|| Command::RunDrain(nanos), take_in, handlers);
        run.plan(&self.state.timers, self.ledger.limits.max_rounds);
        report
    }

    /// A replay stops after each drain of a run, so that is also where it resumes a panic.
    pub(super) fn replay_run_drain(
        &mut self,
        run: &mut Run,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        let report = self.run_drain(run, false, handlers);
        if run.next.is_none() {
            return self.end_drain(report);
        }
        self.ledger.faults.finish(self.catch_panics);
        report
    }

    /// Delivers one message at once. Returns the listener that handled it, and whether an inbox
    /// took it.
    pub(crate) fn deliver_now(
        &mut self,
        envelope: Envelope<M>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> (Option<ListenerId>, bool) {
        let is_followed = self.timeline.is_followed;
        if is_followed {
            self.begin_call(false);
        }
        let reply = self.execute(Command::Single(envelope), Some(handlers));
        if is_followed {
            self.end_call();
        }
        self.ledger.faults.finish(self.catch_panics);
        let Reply::Handled(handled) = reply else { unreachable!() };
        handled
    }

    fn take_in_and_drain(
        &mut self,
        drain: impl FnOnce() -> Command<M, L>,
        take_in: bool,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        let frame = self.state.counters.frame + 1;
        span!("drain", frame);
        self.ledger.set_moment(frame, 0);
        if self.timeline.is_followed {
            return self.drain_on_timeline(drain(), take_in, handlers);
        }
        if take_in {
            self.take_in(true);
        }
        let reply = self.execute(drain(), Some(handlers));
        let Reply::Report(report) = reply else { unreachable!() };
        report
    }

    /// The same, with what crosses a rollback.
    #[inline(never)]
    fn drain_on_timeline(
        &mut self,
        drain: Command<M, L>,
        take_in: bool,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Report {
        self.redeliver(Intake::of_drain(self.state.counters.frame));
        if take_in {
            self.take_in(true);
        }
        self.begin_call(true);
        let Reply::Report(report) = self.execute(drain, Some(handlers)) else { unreachable!() };
        self.end_call();
        report
    }

    /// Each lane's requests are applied before the next lane is pulled. So when a cancel is applied,
    /// its timer is either pending or still in its lane, and never between the two.
    #[inline]
    pub(super) fn take_in(&mut self, round_follows: bool) {
        span!("intake");
        intake::begin(
            &mut self.lanes,
            &self.state.queue,
            &mut self.scratch,
            &self.ledger.limits,
            round_follows,
        );
        if self.lanes.len() > 0 {
            self.pull_lanes(round_follows);
        }
    }

    #[inline(never)]
    fn pull_lanes(&mut self, round_follows: bool) {
        self.catch_up_journal();
        let (mut renamed, limit) = (intake::Renamed::default(), *self.fast_path_limit.get_mut());
        for lane in 0..self.lanes.len() {
            if self.timeline.is_followed && self.lanes.would_overtake(lane) {
                continue;
            }
            let Self { lanes, state, scratch, .. } = self;
            let pulled = intake::pull((lanes, lane), &mut state.queue, scratch, limit);
            if let Some(first) = pulled {
                let (outbox, _) = state.queue.tail_mut();
                intake::check_timer_ids((lanes, lane), outbox, &mut state.counters, &mut renamed);
                match lanes.redelivery(lane) {
                    None => self.execute_added(first),
                    Some(clone) => self.keep_and_execute((lane, first), round_follows, clone),
                }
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
