//! Checks the promises straight from what the bus did, so that a mistake shared with the model shows.

use std::collections::{BTreeMap, BTreeSet};

use tickbus::{Address, Clock, ListenerId, Report};

use super::actor::{Origin, Sent, Stamp};
use super::call::{Answer, Call, Outcome, Setup, View, nanos, split};
use super::letter::{Keep, When};

/// One message that the bus has taken in.
#[derive(Clone)]
struct Entry {
    /// The clock and the first due time, for a timer that cannot be moved.
    due: Option<(Option<Clock>, u64)>,
    repeats: bool,
    /// It is a timer, or may take the place of an earlier letter in the queue.
    may_overtake: bool,
    is_urgent: bool,
    /// The first frame that had to deliver it, once there has been one.
    deadline: Option<u64>,
    receivers: BTreeSet<ListenerId>,
}

/// The part that a restore rewinds.
#[derive(Clone, Default)]
struct Books {
    entries: BTreeMap<Stamp, Entry>,
    /// The entries that have no deadline yet.
    open: Vec<Stamp>,
    /// The newest immediate message that each receiver has had from each origin, urgent or not.
    newest: BTreeMap<(ListenerId, Origin, bool), u32>,
    /// Cancelled, merged or dead, by the reports.
    ended: u64,
}

#[derive(Default)]
pub struct Ledger {
    books: Books,
    saved: BTreeMap<usize, Books>,
    in_lanes: Vec<Sent>,
    before: View,
    /// Set by what lets one message meet several fates or none, such as a repeat or local mail, and
    /// by a `run_for` whose report was lost to a panic.
    uncountable: bool,
    merge_waiting: bool,
    /// Timers may be moved, so only the model knows when they are due.
    retimes: bool,
    /// A topic's message may come again, as a last value.
    keeps_last: bool,
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Ledger {
    pub fn new(Setup { merge_waiting, retimes, has_locals, .. }: Setup) -> Self {
        Self { merge_waiting, retimes, uncountable: has_locals, ..Self::default() }
    }

    pub fn enter(&mut self, call: &Call, outcome: &Outcome) -> Result<(), String> {
        let before = std::mem::replace(&mut self.before, outcome.view.clone());
        let mut taken_in = Vec::new();
        match call {
            Call::Feed { .. } => self.in_lanes.extend(&outcome.sent),
            Call::Drain(_) | Call::RunFor(_) | Call::TakeIn => {
                taken_in = std::mem::take(&mut self.in_lanes)
            }
            Call::SubscribeInbox(..) => self.uncountable = true,
            Call::KeepLast(..) => (self.uncountable, self.keeps_last) = (true, true),
            Call::Save(slot, _) => _ = self.saved.insert(*slot, self.books.clone()),
            Call::Restore(slot, _) => self.books = self.saved[slot].clone(),
            _ => taken_in.clone_from(&outcome.sent),
        }
        for sent in taken_in {
            self.accept(sent, nanos(before.now), &outcome.view);
        }
        if call.is_drain() {
            let report = match outcome.answer {
                Answer::Report(report) => report,
                _ => {
                    self.uncountable |= matches!(call, Call::RunFor(_));
                    outcome.view.report
                }
            };
            self.close_frame(report, &outcome.view);
        }
        for delivery in &outcome.deliveries {
            for &sent in &delivery.sent {
                self.accept(sent, nanos(delivery.heading.now), &outcome.view);
            }
        }

        for delivery in &outcome.deliveries {
            let heading = delivery.heading;
            if self.may_be_kept(heading.to) {
                continue;
            }
            if let Some((clock, due)) = self.arrive(delivery.stamp, heading.me, heading.frame)?.due
            {
                let now = reading(clock, nanos(heading.now), &outcome.view);
                ensure!(now >= Some(due), "{delivery:?} is early: it is due at {due}");
            }
        }
        if let (Call::TakeMail(inbox, _), Answer::Mail(mail)) = (call, &outcome.answer) {
            for arrival in mail {
                if self.may_be_kept(arrival.to) {
                    continue;
                }
                let entry = self.arrive(arrival.stamp, inbox.id(), arrival.frame)?;
                let is_on_time =
                    entry.repeats || entry.due.is_none_or(|due| due == split(arrival.due));
                ensure!(is_on_time, "{arrival:?} should be due at {:?}", entry.due);
            }
        }
        Ok(())
    }

    /// Checks that nothing is lost, once the inboxes are empty. False if this program cannot tell.
    pub fn balance(&self) -> Result<bool, String> {
        if self.uncountable || self.before.report.held_over > 0 {
            return Ok(false);
        }
        let entries = self.books.entries.values();
        let accepted = entries.len();
        let delivered = entries.filter(|entry| !entry.receivers.is_empty()).count();
        let (ended, pending) = (self.books.ended as usize, self.before.timers.len());
        ensure!(
            accepted == delivered + ended + pending,
            "{accepted} accepted, but {delivered} delivered, {ended} cancelled, merged or dead, and {pending} pending"
        );
        Ok(true)
    }

    fn may_be_kept(&self, to: Address) -> bool {
        self.keeps_last && matches!(to, Address::Topic(_))
    }

    fn accept(&mut self, sent: Sent, now: u64, view: &View) {
        let due =
            sent.options.start().filter(|_| !sent.options.cooldown).map(|start| match start {
                When::At(time) => split(time),
                When::After(delay) => {
                    let (clock, delay) = split(delay);
                    (
                        clock,
                        reading(clock, now, view).map_or(u64::MAX, |now| now.saturating_add(delay)),
                    )
                }
            });
        let repeats = sent.options.every.is_some();
        self.uncountable |= repeats || sent.options.cooldown;
        let may_overtake = due.is_some()
            || self.merge_waiting && sent.options.key.is_some_and(|(keep, _)| keep != Keep::First);
        let (is_urgent, receivers) = (sent.options.urgent, BTreeSet::new());
        let is_movable = self.retimes && due.is_some();
        let due = due.filter(|_| !is_movable);
        let entry = Entry { due, repeats, may_overtake, is_urgent, deadline: None, receivers };
        self.books.entries.insert(sent.stamp, entry);
        self.books.open.extend((!is_movable).then_some(sent.stamp));
    }

    /// A drain that held nothing over was the last chance for all that was taken in and due.
    fn close_frame(&mut self, report: Report, view: &View) {
        let Report { cancelled, merged, dead, held_over, .. } = report;
        let Books { entries, open, ended, .. } = &mut self.books;
        *ended += cancelled + merged + dead;
        if held_over > 0 {
            return;
        }
        open.retain(|stamp| {
            let entry = entries.get_mut(stamp).expect("every open stamp has an entry");
            let is_due = entry
                .due
                .is_none_or(|(clock, due)| reading(clock, nanos(view.now), view) >= Some(due));
            entry.deadline = is_due.then_some(view.frame);
            !is_due
        });
    }

    fn arrive(&mut self, stamp: Stamp, at: ListenerId, frame: u64) -> Result<&Entry, String> {
        let Stamp(origin, count) = stamp;
        let entry = self
            .books
            .entries
            .get_mut(&stamp)
            .ok_or_else(|| format!("{stamp:?} was never sent"))?;
        let is_first = entry.receivers.insert(at);
        if !entry.repeats {
            ensure!(is_first, "{stamp:?} reached {at:?} twice");
            ensure!(
                entry.deadline.is_none_or(|last| frame <= last),
                "{stamp:?} is late in frame {frame}"
            );
        }
        if !entry.may_overtake {
            let previous = self.books.newest.insert((at, origin, entry.is_urgent), count);
            ensure!(previous < Some(count), "{stamp:?} reached {at:?} after number {previous:?}");
        }
        Ok(entry)
    }
}

fn reading(clock: Option<Clock>, now: u64, view: &View) -> Option<u64> {
    match clock {
        None => Some(now),
        Some(clock) => view.clocks.get(&clock).map(|reading| reading.0),
    }
}
