//! Turns bytes into a program, one call at a time, using the ids that earlier calls returned.
//!
//! Rare states come from collisions, so a program has few listeners, topics, keys and values, and
//! its times are small multiples of one unit. Each program also leaves some features out, which
//! lets the others pile up.

mod crowds;
mod gameplay;
mod letters;
mod setup;
mod storms;

use std::collections::VecDeque;
use std::time::Duration;

use tickbus::{Address, Clock, Inbox, ListenerId, TimerId};

use super::actor::{Actor, Origin};
use super::call::{Answer, Call, FIXED_IDS, Item, LaneKind, Outcome, Setup, Via, View, nanos};
use super::dice::Dice;
use super::letter::Options;
use setup::Feature;

const MAX_CHOICES: usize = 250;
const SNAPSHOT_SLOTS: usize = 2;

pub struct Generator<'a> {
    dice: Dice<'a>,
    /// One bit for each [`Feature`].
    features: u64,
    /// Whether handlers raise storms. Then the limits are low.
    is_stormy: bool,
    is_exact: bool,
    /// The nanoseconds that delays and steps are multiples of, and the shortest period but zero.
    unit: u64,
    view: View,
    listeners: Vec<ListenerId>,
    inboxes: Vec<Inbox>,
    clocks: Vec<Clock>,
    timers: Vec<TimerId>,
    /// The letters that were keyed or unique.
    rivals: Vec<(Address, Options)>,
    /// The open ones.
    lanes: Vec<usize>,
    lanes_opened: usize,
    slots: Vec<usize>,
    recording: bool,
    has_ebbed: bool,
    has_dropped_receiver: bool,
    /// Numbers the actors and the messages.
    count: u32,
    choices: usize,
    planned: VecDeque<Call>,
    ended: bool,
}

impl<'a> Generator<'a> {
    /// With `long_storm`, the program is sure to allow storms.
    pub fn new(mut dice: Dice<'a>, long_storm: Option<usize>) -> (Self, Setup) {
        let is_stormy = dice.one_in(4) || long_storm.is_some();
        let features = Feature::choose(&mut dice);
        let is_exact = dice.one_in(4);
        let unit = dice.pick(&[1, 1_000_000, 50_000_000, 1 << 24, 1 << 30, 1 << 42]);
        let mut this = Self {
            dice,
            features,
            is_stormy,
            is_exact,
            unit,
            view: View::default(),
            listeners: Vec::new(),
            inboxes: Vec::new(),
            clocks: Vec::new(),
            timers: Vec::new(),
            rivals: Vec::new(),
            lanes: Vec::new(),
            lanes_opened: 0,
            slots: Vec::new(),
            recording: false,
            has_ebbed: false,
            has_dropped_receiver: false,
            count: 0,
            choices: 0,
            planned: VecDeque::new(),
            ended: false,
        };
        let setup = this.setup(long_storm);
        for _ in 0..this.dice.pick(&[1, 2, 2, 3, 5, if is_stormy { 5 } else { 40 }]) {
            let actor = this.actor();
            this.planned.push_back(Call::Add(actor));
        }
        if this.tries(Feature::Locals, 2) {
            this.plan_locals();
        }
        (this, setup)
    }

    /// Learns the ids that a call gave out.
    pub fn observe(&mut self, outcome: &Outcome) {
        match outcome.answer {
            Answer::Listener(Some(id)) if !self.listeners.contains(&id) => self.listeners.push(id),
            Answer::Inbox(inbox) => self.inboxes.push(inbox),
            Answer::Clock(clock) => self.clocks.push(clock),
            _ => {}
        }
        let spawned = outcome.deliveries.iter().flat_map(|delivery| &delivery.spawned);
        self.listeners.extend(spawned.map(|&(_, id)| id));
        let by_handlers = outcome.deliveries.iter().flat_map(|delivery| &delivery.sent);
        self.timers.extend(outcome.sent.iter().chain(by_handlers).filter_map(|sent| sent.timer));
        self.view = outcome.view.clone();
    }

    fn call(&mut self) -> Option<Call> {
        type Make<'a> = fn(&mut Generator<'a>) -> Option<Call>;
        let choices: [(usize, Make<'a>); 18] = [
            (24, Self::send),
            (18, Self::drain),
            (6, Self::cancel),
            (4, Self::membership),
            (4, Self::look),
            (self.weight(Feature::Topics, 7), Self::topics),
            (self.weight(Feature::Inboxes, 5), Self::inboxes),
            (self.weight(Feature::Lanes, 14), Self::lanes),
            (self.weight(Feature::Clocks, 6), Self::clocks),
            (self.weight(Feature::Budgets, 2), |this| Some(Call::SetBudget(this.budget()))),
            (self.weight(Feature::Snapshots, 5), Self::history),
            (self.weight(Feature::Crowds, 1), Self::crowd),
            (self.weight(Feature::Retimes, 10), Self::retime),
            (self.weight(Feature::Again, self.weight(Feature::Budgets, 2)), Self::backlog),
            (self.weight(Feature::Housekeeping, 4), Self::housekeeping),
            (self.weight(Feature::LastValues, 5), Self::last_values),
            (self.weight(Feature::Locals, 8), Self::locals),
            (if self.is_stormy { 6 } else { 0 }, Self::storm),
        ];
        self.choices += 1;
        self.dice.weighted(&choices)(self)
    }

    fn send(&mut self) -> Option<Call> {
        Some(match self.dice.below(10) {
            0..8 => {
                Call::Post((0..=self.dice.below(3)).map(|_| self.post(Origin::Owner)).collect())
            }
            8 => Call::SendNow(self.listener(), self.message(Origin::OwnerNow, None)),
            _ => {
                let sends = (0..self.dice.below(6))
                    .map(|_| (self.address(), self.message(Origin::Owner, None)));
                Call::ParSend(sends.collect())
            }
        })
    }

    fn drain(&mut self) -> Option<Call> {
        let step = Duration::from_nanos(self.span(self.unit));
        Some(match self.dice.below(12) {
            0..7 => Call::Drain(step),
            7 => Call::DrainLocal(step),
            8 => Call::RunFor(step),
            9 | 10 => {
                let wait = self.view.next_due?.saturating_sub(self.view.now);
                let wait = Duration::from_nanos(self.dice.near(nanos(wait)));
                Call::Drain(self.bounded(wait))
            }
            _ if self.dice.one_in(8) => {
                let far_off = self.far_off();
                Call::Drain(self.bounded(far_off))
            }
            _ => Call::Drain(self.bounded(step * 20)),
        })
    }

    fn cancel(&mut self) -> Option<Call> {
        Some(match self.dice.below(8) {
            0..5 => Call::Cancel(self.timer(None)?),
            5 | 6 => Call::CancelKey(self.address(), self.key()),
            _ => Call::CancelWhere(self.value()),
        })
    }

    fn membership(&mut self) -> Option<Call> {
        Some(match self.dice.below(4) {
            0 if self.has(Feature::Removal) => Call::Remove(self.listener()),
            1 if self.dice.one_in(5) => Call::AddFixed(self.listener(), self.actor()),
            1 => {
                let id = ListenerId::fixed(self.fixed());
                self.listeners.push(id);
                Call::AddFixed(id, self.actor())
            }
            _ => Call::Add(self.actor()),
        })
    }

    fn look(&mut self) -> Option<Call> {
        Some(match self.dice.below(6) {
            0 | 1 => Call::TakeDeadLetters,
            2 => Call::TakeRemoved,
            3 => Call::KeyDue(self.address(), self.key()),
            4 => Call::Contains(self.listener()),
            _ => Call::PrepareToSleep,
        })
    }

    fn topics(&mut self) -> Option<Call> {
        let (id, topic) = (self.listener(), self.topic());
        Some(match self.dice.below(8) {
            0..3 => Call::Subscribe(id, topic, None),
            3 | 4 => {
                Call::Subscribe(id, topic, Some(self.dice.pick(&[0, 1, -1, i32::MIN, i32::MAX])))
            }
            5 => Call::Unsubscribe(id, topic),
            6 => Call::Offer(topic, self.message(Origin::OwnerNow, None)),
            _ => {
                let everyone = self.view.listeners.keys().rev();
                self.planned.extend(everyone.map(|&id| Call::Subscribe(id, topic, None)));
                return None;
            }
        })
    }

    fn inboxes(&mut self) -> Option<Call> {
        let fixed = Inbox::fixed(self.fixed());
        let Some(inbox) = self.dice.recent(&self.inboxes, 3) else { return Some(Call::AddInbox) };
        Some(match self.dice.below(10) {
            0 => Call::AddInbox,
            1 => {
                self.inboxes.push(fixed);
                Call::AddFixedInbox(fixed)
            }
            2 => Call::AddFixedInbox(inbox),
            3 if self.has(Feature::Removal) => Call::RemoveInbox(inbox),
            4 | 5 if self.has(Feature::Topics) => Call::SubscribeInbox(inbox, self.topic()),
            6 => Call::InboxesWithMail,
            _ => Call::TakeMail(inbox, self.dice.pick(&[usize::MAX, 1])),
        })
    }

    fn lanes(&mut self) -> Option<Call> {
        if self.lanes.is_empty() || self.dice.one_in(8) {
            self.lanes.push(self.lanes_opened);
            self.lanes_opened += 1;
            let kinds = [LaneKind::Producer, LaneKind::ProducerFromShared, LaneKind::Shared];
            return Some(Call::OpenLane(self.dice.pick(&kinds)));
        }
        let lane = self.dice.pick(&self.lanes);
        if self.dice.one_in(12) {
            self.lanes.retain(|&open| open != lane);
            return Some(Call::CloseLane(lane));
        }
        let items = (0..=self.dice.below(4)).filter_map(|_| match self.dice.one_in(4) {
            true => self.timer(None).map(Item::Cancel),
            false if self.tries(Feature::Retimes, 4) => {
                self.change().map(|(which, edit)| Item::Retime(which, edit))
            }
            false => Some(Item::Post(self.post(Origin::Lane(lane)))),
        });
        Some(Call::Feed { lane, items: items.collect(), batch: self.dice.one_in(2) })
    }

    fn clocks(&mut self) -> Option<Call> {
        if self.clocks.is_empty() || self.dice.one_in(8) {
            return Some(Call::AddClock);
        }
        let is_far = self.dice.one_in(40) && !self.has(Feature::Haste);
        let by = if is_far { u64::MAX - self.span(1) } else { self.span(1) };
        Some(Call::Advance(self.clock()?, by))
    }

    fn history(&mut self) -> Option<Call> {
        let via = self.dice.pick(&[Via::Clone, Via::Into, Via::Closure]);
        Some(match self.dice.below(5) {
            0 | 1 => {
                let slot = self.dice.below(SNAPSHOT_SLOTS);
                self.slots.push(slot);
                Call::Save(slot, via)
            }
            2 | 3 => Call::Restore(self.dice.recent(&self.slots, 3)?, via),
            _ if self.recording => {
                self.plan_replay();
                return None;
            }
            _ => {
                self.recording = true;
                Call::Record(via)
            }
        })
    }

    fn plan_replay(&mut self) {
        if std::mem::take(&mut self.recording) {
            self.planned.push_back(Call::Replay);
        }
    }

    /// Brings out what is left, so that every message can be accounted for.
    fn plan_ending(&mut self) {
        self.plan_replay();
        self.planned.push_back(Call::SetBudget(None));
        self.planned
            .extend([0, 5 * self.unit, 0, 0].map(|dt| Call::Drain(Duration::from_nanos(dt))));
        self.planned.extend(self.inboxes.iter().map(|&inbox| Call::TakeMail(inbox, usize::MAX)));
        self.planned.extend([Call::TakeDeadLetters, Call::TakeRemoved]);
        if self.has(Feature::Locals) {
            self.plan_local_ending();
        }
    }

    fn actor(&mut self) -> Actor {
        self.count += 1;
        Actor::new(self.count, self.dice.pick(&[40, 6, 150]), self.is_stormy.into())
    }

    fn fixed(&mut self) -> u32 {
        self.dice.below(FIXED_IDS as usize) as u32
    }

    fn budget(&mut self) -> Option<usize> {
        self.dice.pick(&[None, Some(1), Some(2), Some(3), Some(7), Some(100)])
    }
}

impl Iterator for Generator<'_> {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        loop {
            if let Some(call) = self.planned.pop_front() {
                return Some(call);
            } else if self.ended {
                return None;
            } else if self.dice.is_spent() || self.choices == MAX_CHOICES {
                self.ended = true;
                self.plan_ending();
            } else if let Some(call) = self.call() {
                return Some(call);
            }
        }
    }
}
