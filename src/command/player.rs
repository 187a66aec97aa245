//! Repeating the steps of a recording.
//!
//! A step may not fit the state: a recording can come from a file, and a replay with the wrong
//! world can leave the original's track. Any step can also panic, and the replay then goes on after it.

use std::slice;

use super::final_timeline::{Stretch, final_timeline};
use super::loader::Loader;
use super::marks::Marks;
use super::steps::MailCursor;
use super::{Command, Core, Recording, Step};
use crate::deliver::Handlers;
use crate::id::Issuer;
use crate::stages::Run;
use crate::{ListenerId, Report, TimerId};

/// The steps at which [`Player::next`] stops.
pub(crate) enum Replayed {
    Drain(Report),
    Single,
    Restore,
}

/// A place in a recording.
pub(crate) struct Player<'a, M, L, S = L> {
    recording: &'a Recording<M, S>,
    steps: slice::Iter<'a, Step<M, S>>,
    mail: MailCursor<'a, M>,
    /// What to play after `steps`, the last first.
    stretches: Vec<Stretch>,
    /// What is left of the last `Sends`.
    sends: u64,
    /// What is left of the last `RunDrains`.
    run_drains: u64,
    run: Run,
    loader: Loader<M, L, S>,
    /// `None` if the listeners cannot be cloned. The recording then has no rewind.
    marks: Option<Marks<M, L>>,
    /// The delivery hash before a delivery whose recorded hash has yet to be looked at.
    hash_before: Option<u64>,
    /// The original's delivery hash after the last delivery, if the recording has it.
    recorded_hash: Option<u64>,
}

impl<'a, M: Clone, L: Clone> Player<'a, M, L> {
    /// Also takes `core` to the start of the recording.
    pub(crate) fn start(recording: &'a Recording<M, L>, core: &mut Core<M, L>) -> Self {
        Self::new(recording, core, Loader::of_clones(), Some(Marks::new(&recording.steps)))
    }
}

impl<'a, M: Clone, L, S> Player<'a, M, L, S> {
    /// Like [`start`](Player::start), with listeners that `load` makes.
    #[track_caller]
    pub(crate) fn start_with(
        recording: &'a Recording<M, S>,
        core: &mut Core<M, L>,
        load: impl FnMut(ListenerId, &S) -> L + Send + 'static,
    ) -> Self {
        assert!(
            !recording.steps.iter().0.any(|step| matches!(step, Step::Rewind(_))),
            "tickbus: this recording goes back to states that it does not hold, \
             so it needs `Replay::new` and listeners that are `Clone`"
        );
        Self::new(recording, core, Loader::new(load), None)
    }

    fn new(
        recording: &'a Recording<M, S>,
        core: &mut Core<M, L>,
        loader: Loader<M, L, S>,
        marks: Option<Marks<M, L>>,
    ) -> Self {
        let (steps, mail) = recording.steps.iter();
        let mut player = Self {
            recording,
            steps,
            mail,
            stretches: Vec::new(),
            sends: 0,
            run_drains: 0,
            run: Run::default(),
            loader,
            marks,
            hash_before: None,
            recorded_hash: None,
        };
        player.restore_start(core);
        player
    }

    fn restore_start(&mut self, core: &mut Core<M, L>) {
        self.loader.restore(core, &self.recording.start);
        core.start_timeline();
        core.set_limits(self.recording.limits);
    }

    /// Starts again, and from now on leaves out the steps that were rolled back. Returns the
    /// frame in which the recording ends.
    pub(crate) fn start_final_timeline(&mut self, core: &mut Core<M, L>) -> u64 {
        self.restore_start(core);
        (self.steps, self.sends, self.run_drains, self.run, self.marks, self.hash_before) =
            Default::default();
        let (stretches, last_frame) = final_timeline(self.recording);
        self.stretches = stretches;
        last_frame
    }

    pub(crate) fn recording(&self) -> &'a Recording<M, S> {
        self.recording
    }

    pub(crate) fn recorded_hash(&self) -> Option<u64> {
        self.recorded_hash
    }

    fn next_step(&mut self, core: &mut Core<M, L>) -> Option<&'a Step<M, S>> {
        self.steps.next().or_else(|| {
            let Stretch { steps, start } = self.stretches.pop()?;
            (self.steps, self.mail) = self.recording.steps.part(steps, start.mail);
            core.execute(Command::Budget(start.budget), None);
            self.steps.next()
        })
    }

    /// Repeats the steps up to the end of the next drain, and returns its report.
    pub(crate) fn next_drain(
        &mut self,
        core: &mut Core<M, L>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Option<Report> {
        loop {
            if let Replayed::Drain(report) = self.next(core, handlers)? {
                return Some(report);
            }
        }
    }

    /// Repeats the steps up to the end of the next drain, single delivery or restore.
    pub(crate) fn next(
        &mut self,
        core: &mut Core<M, L>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Option<Replayed> {
        // The last step may have ended in a panic.
        self.settle_hash(core);
        loop {
            while self.sends > 0 {
                self.sends -= 1;
                let envelope = self.mail.take().clone();
                core.send(|| envelope);
            }
            if self.run_drains > 0 && self.run.next.is_some() {
                self.run_drains -= 1;
                let report = self.deliver(core, |core, run| core.replay_run_drain(run, handlers));
                return Some(Replayed::Drain(report));
            }
            self.run_drains = 0;
            match self.next_step(core)? {
                Step::Drain(nanos) => {
                    let report = self.deliver(core, |core, _| core.drain(*nanos, false, handlers));
                    return Some(Replayed::Drain(report));
                }
                Step::Sends(count) => self.sends = *count,
                Step::RunFor(nanos) => self.run = core.start_run(*nanos),
                Step::RunDrains(count) => self.run_drains = *count,
                Step::Single => {
                    let envelope = self.mail.take().clone();
                    self.deliver(core, |core, _| core.deliver_now(envelope, handlers));
                    return Some(Replayed::Single);
                }
                Step::Hash(_) => {}
                Step::Restore(snapshot) => {
                    self.loader.restore(core, snapshot);
                    return Some(Replayed::Restore);
                }
                Step::Mark(mark) => self.marks.iter_mut().for_each(|marks| marks.mark(*mark, core)),
                Step::Rewind(mark) => {
                    self.marks.as_mut().expect("`start_with` found no rewind").rewind(*mark, core);
                    return Some(Replayed::Restore);
                }
                step => {
                    let command: Command<M, L> = step.unpack(&mut self.mail, |fixed, saved| {
                        self.loader.listener(core.state.listeners.next_id(fixed), saved)
                    });
                    if step.posted_id().is_none_or(|id| claim(core, id)) {
                        core.execute_recorded(command);
                    }
                }
            }
        }
    }

    fn deliver<T>(
        &mut self,
        core: &mut Core<M, L>,
        call: impl FnOnce(&mut Core<M, L>, &mut Run) -> T,
    ) -> T {
        self.hash_before = Some(core.state.counters.delivery_hash);
        let result = call(core, &mut self.run);
        self.settle_hash(core);
        result
    }

    /// Leaves the delivery hash as it was in the original, whether or not this bus hashes. If both
    /// do, the bus keeps its own, so that a replay which strays shows it.
    fn settle_hash(&mut self, core: &mut Core<M, L>) {
        let Some(before) = self.hash_before.take() else { return };
        let next = match self.steps.as_slice() {
            [Step::Hash(hash), ..] => Some(*hash),
            _ => None,
        };
        self.recorded_hash = next.filter(|_| self.run_drains == 0);
        if next.is_none() || !core.is_hashing() {
            core.state.counters.delivery_hash = self.recorded_hash.unwrap_or(before);
        }
    }
}

/// Counts `id` as issued. False if a pending timer has it already.
fn claim<M, L>(core: &mut Core<M, L>, id: TimerId) -> bool {
    if core.state.timers.contains(id) {
        return false;
    }
    if let Issuer::Owner { count } = id.issuer() {
        let issued = &mut core.state.counters.owner_timers;
        *issued = (*issued).max(count + 1);
    }
    true
}
