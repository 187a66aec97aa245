//! From version 1 to version 2. A field that version 1 lacked gets the value that keeps the
//! behaviour of the release which wrote the file.

use super::{
    Address, Addressed, Amount, DeadLetter, DeadReason, First, Image, Keyed, Mail, Occupant,
    Queued, Repeat, Report, SavedLimits, SavedRecording, SavedSlot, SavedSnapshot, SavedStep,
    SavedTopic, Schedule, Time, Timer,
};
use crate::save::fields::{Added, Maybe, Number};
use crate::save::v2;

impl<M, L> From<SavedRecording<M, L>> for v2::SavedRecording<M, L> {
    fn from(old: SavedRecording<M, L>) -> Self {
        Self {
            limits: limits(old.limits),
            // Version 1 did not note it.
            may_be_incomplete: true,
            start: old.start.into(),
            steps: old.steps.map(step),
        }
    }
}

impl<M, L> From<SavedSnapshot<M, L>> for v2::SavedSnapshot<M, L> {
    fn from(old: SavedSnapshot<M, L>) -> Self {
        Self {
            lane_bound: Number(old.lane_bound),
            intakes: Number(0),
            state: image(old.state),
            dead_letters: old.dead_letters.map(dead_letter),
            removed: old.removed,
            removed_seen: Number(old.removed_seen),
            last_report: report(old.last_report),
            next_report: report(old.next_report),
            wiring: Maybe::None,
        }
    }
}

fn limits(old: SavedLimits) -> v2::SavedLimits {
    v2::SavedLimits {
        max_rounds: Number(old.max_rounds),
        max_catch_up: Number(old.max_catch_up),
        max_queued: Number(old.max_queued),
        max_timers: Number(old.max_timers),
        max_requests: Maybe::Some(Number(u64::MAX)),
        max_mail: Number(old.max_mail),
        max_dead_letters: Number(old.max_dead_letters),
        budget: Maybe::of_number(old.budget),
        merge_waiting: false,
        exact_timing: false,
    }
}

fn image<M, L>(old: Image<M, L>) -> v2::Image<M, L> {
    v2::Image {
        frame: Number(old.frame),
        now: Number(old.now),
        clocks: old.clocks.map(Number),
        calls: Number(old.calls),
        owner_timers: Number(old.owner_timers),
        spawn_numbers: Added::default(),
        delivery_hash: Added::default(),
        slots: old.slots.map(slot),
        free_slots: old.free_slots.map(Number),
        topics: old.topics.map(topic),
        kept: Added::default(),
        owed: Added::default(),
        speeds: Added::default(),
        timers: old.timers.map(timer),
        queue: old.queue.map(queued),
    }
}

fn slot<M, L>(old: SavedSlot<M, L>) -> v2::SavedSlot<M, L> {
    let occupant = match old.occupant {
        Occupant::Nobody => v2::Occupant::Nobody,
        Occupant::Listener { fixed, state } => {
            v2::Occupant::Listener { fixed: Maybe::of_number(fixed), state }
        }
        Occupant::Inbox { fixed, mail: all } => {
            v2::Occupant::Inbox { fixed: Maybe::of_number(fixed), mail: all.map(mail) }
        }
    };
    v2::SavedSlot { generation: Number(old.generation), occupant }
}

fn topic(old: SavedTopic) -> v2::SavedTopic {
    let subscribers = old.subscribers.map(|(id, priority)| (id, Number(priority)));
    v2::SavedTopic { topic: old.topic, subscribers }
}

fn timer<M>(old: Timer<M>) -> v2::Timer<M> {
    v2::Timer {
        id: old.id,
        clock: old.clock.into(),
        due: Number(old.due),
        repeat: match old.repeat {
            Repeat::Never => v2::Repeat::Never,
            Repeat::Every(period) => v2::Repeat::Every(Number(period)),
            Repeat::EachDrain => v2::Repeat::EachDrain,
        },
        key: old.key.into(),
        owner: Added::default(),
        special: Added::default(),
        letter: addressed(old.letter),
    }
}

fn queued<M>(old: Queued<M>) -> v2::Queued<M> {
    match old {
        Queued::Mail { key, letter } => v2::Queued::Mail {
            key: key.map(keyed).into(),
            deadline: Added::default(),
            urgent: Added(false),
            letter: addressed(letter),
        },
        Queued::Occurrence { timer, due } => {
            v2::Queued::Occurrence { timer, due: Number(due), urgent: Added(false) }
        }
    }
}

fn keyed(old: Keyed) -> v2::Keyed {
    match old {
        Keyed::KeepFirst(key) => v2::Keyed::KeepFirst(key),
        Keyed::KeepLatest(key) => v2::Keyed::KeepLatest(key),
    }
}

fn address(old: Address) -> crate::Address {
    match old {
        Address::Listener(id) => id.into(),
        Address::Topic(topic) => topic.into(),
    }
}

fn addressed<M>(Addressed { to, from, harmless, message }: Addressed<M>) -> v2::Addressed<M> {
    v2::Addressed { to: address(to), from: from.into(), harmless, message }
}

fn mail<M>(Mail { to, from, due, frame, message }: Mail<M>) -> v2::SavedMail<M> {
    let due = match due {
        Time::Bus(duration) => duration.into(),
        Time::Clock(clock, units) => clock.units(units),
    };
    v2::SavedMail { to: address(to), from: from.into(), due, frame: Number(frame), message }
}

fn dead_letter<M>(old: DeadLetter<M>) -> v2::SavedDeadLetter<M> {
    use crate::DeadReason as New;
    let reason = match old.reason {
        DeadReason::NoListener => New::NoListener,
        DeadReason::NoSubscribers => New::NoSubscribers,
        DeadReason::NoSender => New::NoSender,
        DeadReason::QueueFull => New::QueueFull,
        DeadReason::TooManyTimers => New::TooManyTimers,
        DeadReason::InboxFull => New::InboxFull,
        DeadReason::NoClock => New::NoClock,
        DeadReason::MixedClocks => New::MixedClocks,
    };
    v2::SavedDeadLetter { to: address(old.to), from: old.from.into(), message: old.message, reason }
}

fn report(old: Report) -> v2::SavedReport {
    v2::SavedReport::of(crate::Report {
        delivered: old.delivered,
        unhandled: old.unhandled,
        inboxed: old.inboxed,
        dead: old.dead,
        cancelled: old.cancelled,
        merged: old.merged,
        panicked: old.panicked,
        skipped: old.skipped,
        held_over: old.held_over,
        rounds: old.rounds,
        ..crate::Report::default()
    })
}

fn step<M, L>(old: SavedStep<M, L>) -> v2::SavedStep<M, L> {
    use {SavedStep as Old, v2::SavedStep as New};
    match old {
        Old::Drain { nanos } => New::Drain { nanos: Number(nanos) },
        Old::Send(letter) => New::Send(addressed(letter)),
        Old::Post { letter, key, timer } => New::Post {
            letter: addressed(letter),
            key: key.map(keyed).into(),
            urgent: false,
            life: Maybe::None,
            timer: timer.map(|timer| Box::new(schedule(timer))).into(),
        },
        Old::Withdrawn(letter) => New::Withdrawn(addressed(letter)),
        Old::Cancel(id) => New::Cancel(id),
        Old::CancelKey { to, key } => New::CancelKey { to: address(to), key },
        Old::SendNow { to, message } => New::Single { to: to.into(), message },
        Old::Offer { topic, message } => New::Single { to: topic.into(), message },
        Old::Add { fixed, listener } => New::Add { fixed: Maybe::of_number(fixed), listener },
        Old::AddInbox { fixed } => New::AddInbox { fixed: Maybe::of_number(fixed) },
        Old::Remove(id) => New::Remove(id),
        Old::Subscribe { id, topic, priority } => {
            New::Subscribe { id, topic, priority: Maybe::of_number(priority) }
        }
        Old::SubscribeInbox { inbox, topic } => New::SubscribeInbox { inbox, topic },
        Old::Unsubscribe { id, topic } => New::Unsubscribe { id, topic },
        Old::TakeMail(inbox) => New::TakeMail(inbox),
        Old::TakeDeadLetters => New::TakeDeadLetters,
        Old::TakeRemoved => New::TakeRemoved,
        Old::AddClock => New::AddClock,
        Old::Advance { clock, units } => New::Advance { clock, units: Number(units) },
        Old::SetBudget { messages } => New::SetBudget { messages: Maybe::of_number(messages) },
        Old::Restore(snapshot) => New::Restore(Box::new((*snapshot).into())),
    }
}

fn schedule(old: Schedule) -> v2::Schedule {
    let amount = |old: Amount| v2::Amount { clock: old.clock.into(), units: Number(old.units) };
    v2::Schedule {
        id: old.id,
        first: match old.first {
            None => v2::First::None,
            Some(First::After(delay)) => v2::First::After(amount(delay)),
            Some(First::At(due)) => v2::First::At(amount(due)),
        },
        every: old.every.map(amount).into(),
        times: Maybe::None,
        cooldown: false,
        window: old.window.map(amount).into(),
        owner: Maybe::None,
        duplicate: old.duplicate,
    }
}
