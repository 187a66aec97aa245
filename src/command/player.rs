//! Repeating the steps of a recording.
//!
//! A step may not fit the state: a recording can come from a file, and a replay with the wrong
//! world can leave the original's track. Any step can also panic, and the replay then goes on after it.

use std::slice;

use super::drain::Run;
use super::steps::MailCursor;
use super::{Command, Core, Recording, Step};
use crate::deliver::Handlers;
use crate::id::Issuer;
use crate::util::Map;
use crate::{Report, Snapshot, TimerId};

/// The steps at which [`Player::next`] stops.
pub(crate) enum Replayed {
    Drain(Report),
    Restore,
}

/// A place in a recording.
pub(crate) struct Player<'a, M, L> {
    steps: slice::Iter<'a, Step<M, L>>,
    mail: MailCursor<'a, M>,
    /// What is left of the last `Sends`.
    sends: u64,
    /// What is left of the last `RunDrains`.
    run_drains: u64,
    run: Run,
    /// How many rewinds to each mark are still to come.
    rewinds: Map<u64, usize>,
    /// The states at the marks that are behind, until their last rewind.
    marked: Map<u64, Snapshot<M, L>>,
    /// Snapshots that have served, for their buffers.
    spare: Vec<Snapshot<M, L>>,
}

impl<'a, M: Clone, L: Clone> Player<'a, M, L> {
    /// Also takes `core` to the start of the recording.
    pub(crate) fn start(recording: &'a Recording<M, L>, core: &mut Core<M, L>) -> Self {
        core.restore(&recording.start);
        core.set_limits(recording.limits);
        let (steps, mail) = recording.steps.iter();
        let mut rewinds = Map::default();
        for step in steps.clone() {
            if let Step::Rewind(mark) = *step {
                *rewinds.entry(mark).or_default() += 1;
            }
        }
        let (run, marked, spare) = Default::default();
        Self { steps, mail, sends: 0, run_drains: 0, run, rewinds, marked, spare }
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

    /// Repeats the steps up to the end of the next drain or restore.
    pub(crate) fn next(
        &mut self,
        core: &mut Core<M, L>,
        handlers: &mut dyn Handlers<M, L>,
    ) -> Option<Replayed> {
        loop {
            while self.sends > 0 {
                self.sends -= 1;
                core.send(self.mail.take().clone());
            }
            if self.run_drains > 0 && !self.run.is_over() {
                self.run_drains -= 1;
                return Some(Replayed::Drain(core.replay_run_drain(&mut self.run, handlers)));
            }
            self.run_drains = 0;
            match self.steps.next()? {
                Step::Drain(nanos) => {
                    return Some(Replayed::Drain(core.drain(*nanos, false, handlers)));
                }
                Step::Sends(count) => self.sends = *count,
                Step::RunFor(nanos) => self.run = core.start_run(*nanos),
                Step::RunDrains(count) => self.run_drains = *count,
                Step::Single => _ = core.deliver_now(self.mail.take().clone(), handlers),
                Step::Restore(snapshot) => {
                    core.restore(snapshot);
                    return Some(Replayed::Restore);
                }
                Step::Mark(mark) => self.mark(*mark, core),
                Step::Rewind(mark) => {
                    self.rewind(*mark, core);
                    return Some(Replayed::Restore);
                }
                step => {
                    let command: Command<M, L> = step.unpack(&mut self.mail);
                    if step.posted_id().is_none_or(|id| claim(core, id)) {
                        core.execute(command, None);
                    }
                }
            }
        }
    }

    fn mark(&mut self, mark: u64, core: &Core<M, L>) {
        if self.rewinds.contains_key(&mark) {
            let mut snapshot = self.spare.pop().unwrap_or_default();
            // What is dropped here is the replay's own copy, so a panic in it is none of the run's.
            core.copy_into(&mut snapshot).finish(true);
            self.marked.insert(mark, snapshot);
        }
    }

    fn rewind(&mut self, mark: u64, core: &mut Core<M, L>) {
        let left = self.rewinds.get_mut(&mark).expect("every rewind was counted");
        *left -= 1;
        let snapshot = if *left > 0 {
            self.marked.get(&mark)
        } else {
            self.marked.remove(&mark).and_then(|snapshot| {
                self.spare.push(snapshot);
                self.spare.last()
            })
        };
        // It is missing if a `Clone` panicked at the mark.
        if let Some(snapshot) = snapshot {
            core.restore(snapshot);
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
