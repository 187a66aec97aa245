//! Changes of timers, the options of buffs and cooldowns, last values, and local mail.

use std::time::Duration;

use tickbus::{Address, Clock, ListenerId};

use super::super::actor::{Act, Actor, Origin};
use super::super::call::{Call, LOCAL_IDS, LocalCall, split};
use super::super::letter::{Edit, Keep, Move, Options, Post, When, Which};
use super::{Feature, Generator};

impl Generator<'_> {
    /// Whether the program uses `feature`, and does so this time.
    pub(super) fn tries(&mut self, feature: Feature, one_in: usize) -> bool {
        self.has(feature) && self.dice.one_in(one_in)
    }

    pub(super) fn add_gameplay(&mut self, options: &mut Options, clock: Option<Clock>) {
        if self.tries(Feature::Buffs, 4) {
            options.key = Some((self.dice.pick(&[Keep::Refresh, Keep::Stack]), self.key()));
            if self.has(Feature::Repeats) && self.dice.one_in(2) {
                options.every = Some(self.period(clock));
            }
        }
        if self.tries(Feature::Counts, if options.every.is_some() { 1 } else { 20 }) {
            options.times = Some(self.dice.pick(&[2, 1, 1, 3, 3, 6, 0, u32::MAX - 1, u32::MAX]));
        }
        if self.tries(Feature::Cooldowns, 6) {
            (options.cooldown, options.every) = (true, None);
            options.when = Some(When::After(self.delay(clock)));
            options.key = Some((Keep::First, self.key()));
        }
        options.owner = self.tries(Feature::Owners, 2).then(|| self.owner());
        options.life = self.tries(Feature::Expiry, 3).then(|| self.delay(clock));
        options.urgent = self.tries(Feature::Urgent, 3);
    }

    /// Usually one of a few, so that an owner has several timers.
    fn owner(&mut self) -> Address {
        match self.view.listeners.keys().next() {
            Some(&first) if !self.dice.one_in(3) => first.into(),
            _ => self.address(),
        }
    }

    /// Usually pending timers, with the clock of one of them.
    fn which(&mut self) -> Option<(Which, Option<Clock>)> {
        let index = self.dice.below(self.view.timers.len());
        let index = if self.dice.one_in(2) { index } else { index % 3 };
        let pending = self.view.timers.get(index).copied().filter(|_| !self.dice.one_in(5));
        let which = match (self.dice.below(3), pending) {
            (0, Some(timer)) if timer.key.is_some() => Which::Key(timer.to, timer.key?),
            (1, Some(timer)) if timer.owner.is_some() => Which::Owner(timer.owner?),
            (_, Some(timer)) => Which::Id(timer.id),
            (0, None) => Which::Key(self.address(), self.key()),
            (1, None) if self.has(Feature::Owners) => Which::Owner(self.owner()),
            (_, None) => Which::Id(self.timer(None)?),
        };
        Some((which, pending.and_then(|timer| split(timer.due).0)))
    }

    fn edit(&mut self, clock: Option<Clock>) -> Edit {
        match self.dice.below(if self.has(Feature::Speeds) { 10 } else { 4 }) {
            0 => Edit::Move(Move::Extend, self.delay(clock)),
            1 => Edit::Move(Move::Shorten, self.delay(clock)),
            2 => Edit::Move(Move::After, self.delay(clock)),
            3 => Edit::Move(Move::At, self.moment(clock)),
            4 => Edit::Paused(true),
            5 | 6 => Edit::Paused(false),
            _ if self.tries(Feature::Haste, 2) => Edit::Speed(self.dice.pick(&[24, 36, 18])),
            _ => Edit::Speed(self.dice.pick(&[6, 12, 12, 4, 9, 0])),
        }
    }

    pub(super) fn change(&mut self) -> Option<(Which, Edit)> {
        let (which, clock) = self.which()?;
        Some((which, self.edit(clock)))
    }

    pub(super) fn retime_act(&mut self) -> Option<Act> {
        if self.dice.one_in(3) {
            return Some(Act::RetimeOwn(
                self.dice.below(Actor::TIMERS_REMEMBERED),
                self.edit(None),
            ));
        }
        self.change().map(|(which, edit)| Act::Retime(which, edit))
    }

    pub(super) fn retime(&mut self) -> Option<Call> {
        let (which, edit) = self.change()?;
        if !self.tries(Feature::Speeds, 6) {
            return Some(Call::Retime(which, edit));
        }
        // A short spell at a third of the speed leaves part of a unit, which must not get lost.
        let [slow, normal] = [4, 12].map(|twelfths| Call::Retime(which, Edit::Speed(twelfths)));
        let spell = Call::DrainLocal(Duration::from_nanos(self.span(1)));
        self.planned.extend([slow.clone(), spell, normal, Call::Retime(which, edit), slow]);
        None
    }

    pub(super) fn housekeeping(&mut self) -> Option<Call> {
        Some(match self.dice.below(8) {
            0 => Call::TakeTimers(self.which()?.0),
            1 => Call::CancelOwned(self.owner()),
            2 => Call::DropQueued(self.value()),
            3 => Call::DropMail(self.dice.recent(&self.inboxes, 3)?, self.value()),
            4 => Call::Mail(self.dice.recent(&self.inboxes, 3)?),
            5 => Call::Subscribers(self.topic()),
            _ => Call::TakeIn,
        })
    }

    /// Plans a value on a topic, and a subscriber that comes late.
    pub(super) fn last_values(&mut self) -> Option<Call> {
        let topic = self.topic();
        if self.dice.one_in(3) {
            return Some(Call::KeepLast(topic, self.dice.one_in(2)));
        }
        let post = Post { to: topic.into(), ..self.post(Origin::Owner) };
        let plan =
            [Call::KeepLast(topic, true), Call::Post(vec![post]), Call::Drain(Duration::ZERO)];
        self.planned.extend(plan.into_iter().skip(self.dice.below(4)));
        let subscribe = match (self.dice.below(3), self.dice.recent(&self.inboxes, 3)) {
            (0, Some(inbox)) => Call::SubscribeInbox(inbox, topic),
            (1, _) if self.has(Feature::Locals) => {
                Call::Local(LocalCall::Subscribe(self.local_id(), topic))
            }
            _ => Call::Subscribe(self.listener(), topic, None),
        };
        self.planned.push_back(subscribe);
        None
    }

    /// Plans letters with one key that a budget holds over, and then another like them.
    pub(super) fn backlog(&mut self) -> Option<Call> {
        let (to, mut options) = (self.address(), Options::default());
        if self.has(Feature::Buffs) && self.has(Feature::Repeats) && !self.dice.one_in(3) {
            options.every = Some(Duration::from_nanos(self.unit).into());
            options.times = Some(self.dice.pick(&[2, 3, 6]));
            options.key = Some((self.dice.pick(&[Keep::Refresh, Keep::Stack]), self.key()));
        } else {
            options.key = Some((self.dice.pick(&[Keep::Latest, Keep::First]), self.key()));
        }
        options.urgent = self.tries(Feature::Urgent, 2);
        options.owner = self.tries(Feature::Owners, 2).then(|| self.owner());
        self.rivals.push((to, options));
        let [first, second, third] =
            [(); 3].map(|()| Post { to, options, message: self.message(Origin::Owner, Some(to)) });
        let wait = Call::Drain(Duration::from_nanos(self.span(self.unit)));
        self.planned.extend([Call::Post(vec![first, second]), wait, Call::Post(vec![third])]);
        Some(Call::SetBudget(Some(1)))
    }

    pub(super) fn local_id(&mut self) -> ListenerId {
        self.dice.pick(&LOCAL_IDS)
    }

    pub(super) fn locals(&mut self) -> Option<Call> {
        let id = if self.dice.one_in(30) { ListenerId::fixed(0) } else { self.local_id() };
        let is_local = LOCAL_IDS.contains(&id);
        Some(Call::Local(match self.dice.below(16) {
            0 | 1 => LocalCall::AddListener(id),
            2..5 => LocalCall::AddReceiver(id, self.dice.pick(&[3, 1, 100])),
            _ if !is_local => return None,
            5 if self.dice.one_in(2) => LocalCall::Remove(id),
            5 => {
                self.has_dropped_receiver = true;
                LocalCall::DropReceiver(id)
            }
            6..10 => LocalCall::Subscribe(id, self.topic()),
            10 if self.dice.one_in(2) => LocalCall::Unsubscribe(id, self.topic()),
            10 => LocalCall::Leave(id, self.topic()),
            11 | 12 => LocalCall::Receive(id, self.dice.pick(&[usize::MAX, 1])),
            13 => LocalCall::Look(id),
            14 => LocalCall::Subscribers(self.topic()),
            // Only a drain notices that a receiver is gone.
            _ if self.has_dropped_receiver => return None,
            _ => return Some(Call::SendNow(id, self.message(Origin::OwnerNow, None))),
        }))
    }

    pub(super) fn plan_locals(&mut self) {
        let [listener, receiver] = LOCAL_IDS;
        let plan = [
            LocalCall::AddListener(listener),
            LocalCall::AddReceiver(receiver, 3),
            LocalCall::Subscribe(listener, self.topic()),
            LocalCall::Subscribe(receiver, self.topic()),
        ];
        self.planned.extend(plan.map(Call::Local));
    }

    pub(super) fn plan_local_ending(&mut self) {
        for id in LOCAL_IDS {
            self.planned.extend([LocalCall::Look(id), LocalCall::Remove(id)].map(Call::Local));
        }
    }
}
