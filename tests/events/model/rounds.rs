//! The model's rounds: one message at a time, first to last, and then those that bubble.

use std::cmp::Reverse;

use tickbus::events::EntityId;
use tickbus::trace::Outcome;
use tickbus::{Address, DeadReason};

use super::post::{HUD, INBOX, Keep, NEWS, Post};
use super::reference::{Model, Queued};
use super::requests::{Asked, ModelDesk, muted};
use super::retime::Which;
use super::rule::{Ending, Heading, Rule, Scope};

/// A call as the trace shows it: its round, its entity, how it ended, and the message's value.
pub type Called = (u32, Option<EntityId>, Outcome, u32);

struct Round {
    number: u32,
    asked: Vec<Asked>,
}

/// What has become of a message so far.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Handled,
    /// Every handler that got it returned `false`.
    Declined,
    Unheard,
    Stopped,
    Cycle,
    Cancelled,
    Replaced,
    OwnerGone,
    ReceiverGone,
}

pub fn entity(address: Address) -> Option<EntityId> {
    if let Address::Entity(id) = address { Some(id) } else { None }
}

impl Model {
    pub fn round(&mut self, mail: Vec<Queued>) {
        let number = self.state.counts.rounds as u32 + 1;
        let round = &mut Round { number, asked: Vec::new() };
        let mut mail = self.merge_keys(mail);
        let mut ends: Vec<_> = mail.iter_mut().map(|queued| self.deliver(queued, round)).collect();
        for (queued, end) in mail.iter_mut().zip(&mut ends) {
            self.bubble(queued, end, round);
        }
        mail.into_iter().zip(ends).for_each(|(queued, end)| self.dispose(queued, end));
        self.settle(&round.asked);
        self.state.counts.rounds += 1;
    }

    fn merge_keys(&mut self, mail: Vec<Queued>) -> Vec<Queued> {
        let mut kept: Vec<Queued> = Vec::new();
        for new in mail {
            if let (None, Some((keep, key))) = (new.firing, new.post.key)
                && let Some(rival) = kept
                    .iter()
                    .position(|old| old.firing.is_none() && old.post.has_key(new.post.to, key))
            {
                self.merge("merged in a round");
                if keep == Keep::First {
                    continue;
                }
                kept.remove(rival);
            }
            kept.push(new);
        }
        kept
    }

    fn is_gone(&self, address: Address) -> bool {
        entity(address).is_some_and(|id| self.state.world.get(id).is_none())
    }

    fn deliver(&mut self, queued: &mut Queued, round: &mut Round) -> End {
        let Post { to, owner, .. } = queued.post;
        if queued.firing.and(owner).is_some_and(|owner| self.is_gone(owner)) {
            End::OwnerGone
        } else if self.is_gone(to) {
            End::ReceiverGone
        } else if to == INBOX.into() || to == HUD.into() {
            End::Unheard
        } else if let Some(end) = muted(queued, &round.asked) {
            end
        } else if self.intercept(queued, round) {
            End::Stopped
        } else {
            self.handle(queued, entity(to), End::Unheard, round)
        }
    }

    /// True if the message was stopped.
    fn intercept(&mut self, queued: &mut Queued, round: &mut Round) -> bool {
        let (mut rules, me) = (self.rules.clone(), entity(queued.post.to));
        rules.retain(|rule| rule.priority.is_some());
        rules.sort_by_key(|rule| Reverse(rule.priority));
        let mut endings = rules.into_iter().filter_map(|rule| self.call(rule, queued, me, round));
        endings.any(|ending| ending != Ending::Accept)
    }

    fn handle(
        &mut self,
        queued: &mut Queued,
        me: Option<EntityId>,
        mut end: End,
        round: &mut Round,
    ) -> End {
        for rule in self.rules.clone().into_iter().filter(|rule| rule.priority.is_none()) {
            let Some(ending) = self.call(rule, queued, me, round) else { continue };
            self.state.counts.delivered += 1;
            self.state.counts.unhandled += u64::from(ending == Ending::Decline);
            let is_handled = end == End::Handled || ending != Ending::Decline;
            end = if is_handled { End::Handled } else { End::Declined };
        }
        end
    }

    /// `None` if the rule does not apply.
    fn call(
        &mut self,
        rule: Rule,
        Queued { post, firing, .. }: &mut Queued,
        me: Option<EntityId>,
        round: &mut Round,
    ) -> Option<Ending> {
        if rule.kind != post.note.kind {
            return None;
        }
        if me.is_some_and(|me| self.is_gone(me.into())) {
            self.note("despawned between two handlers");
            return None;
        }
        let (state, before) = (&mut self.state, post.note.body);
        let (now, frame, from) = (state.now, state.frame, post.note.sender);
        let heading =
            Heading { me, to: post.to, from, now, due: firing.map_or(now, |f| f.1), frame };
        let (last_id, asked) = (&mut state.last_id, &mut round.asked);
        let desk = &mut ModelDesk { heading, cause: *post, last_id, asked };
        let body = &mut post.note.body;
        let ending = match (rule.scope, rule.priority) {
            (Scope::WorldToRead, Some(_)) => rule.reading_world(body, &state.world, desk),
            (Scope::World | Scope::WorldToRead, _) => rule.on_world(body, &mut state.world, desk),
            (scope, _) => {
                let unit = state.world.get_mut(me?);
                rule.on_unit(body, unit.filter(|u| u.is_mage || scope == Scope::Unit)?, desk)
            }
        };
        let outcome = match (ending, rule.priority) {
            (Ending::Panic, _) => Outcome::Panicked,
            (Ending::Accept, None) => Outcome::Handled,
            (Ending::Decline, None) => Outcome::Unhandled,
            (Ending::Accept, Some(_)) if *body == before => Outcome::Passed,
            (Ending::Accept, Some(_)) => Outcome::Changed,
            (Ending::Decline, Some(_)) => Outcome::Stopped,
        };
        state.counts.panicked += u64::from(ending == Ending::Panic);
        self.calls.push((round.number, me, outcome, body.value));
        self.note(&format!("{:?} {outcome:?}", rule.scope));
        Some(ending)
    }

    fn bubble(&mut self, queued: &mut Queued, end: &mut End, round: &mut Round) {
        let bubbles = self.bubbling.contains(&queued.post.note.kind);
        let mut path = Vec::from_iter(entity(queued.post.to).filter(|_| bubbles));
        while matches!(end, End::Declined | End::Unheard)
            && let Some(parent) = path.last().and_then(|&me| self.state.world.get(me)?.parent)
            && !self.is_gone(parent.into())
        {
            *end = match path.contains(&parent) {
                true => End::Cycle,
                false => self.handle(queued, Some(parent), *end, round),
            };
            path.push(parent);
        }
        if path.len() > 2 && *end == End::Handled {
            self.note("handled by a grandparent");
        }
    }

    fn dispose(&mut self, queued: Queued, end: End) {
        let (post, repeat) = (queued.post, queued.timer().filter(|_| queued.repeats));
        let ends_repeat = matches!(end, End::OwnerGone | End::ReceiverGone);
        if ends_repeat && repeat.is_some_and(|id| self.end(Which::Id(id)).is_empty()) {
            return self.note("repeat ended twice");
        }
        let is_taken =
            matches!(end, End::Handled | End::Declined | End::Unheard) && self.pass_on(queued);
        if end == End::Stopped
            && matches!(post.to, Address::Topic(topic) if self.state.kept.contains_key(&topic))
        {
            self.note("stopped before it was kept");
        }
        match end {
            End::Unheard if is_taken => {}
            End::Handled | End::Declined => {}
            // The request that ends a repeat counts it.
            End::Cancelled | End::Replaced if repeat.is_some() => self.note("repeat muted"),
            End::Replaced => self.merge("muted by a refresh"),
            End::Cancelled => self.count_cancelled("muted by a cancel"),
            End::Stopped => self.count_cancelled("stopped"),
            End::OwnerGone => self.count_cancelled("owner gone"),
            End::Unheard => self.bury(post, DeadReason::NoHandler),
            End::Cycle => self.bury(post, DeadReason::ParentCycle),
            End::ReceiverGone => self.bury(post, DeadReason::NoEntity),
        }
    }

    /// Gives it to the HUD, the inbox and its topic, where they want it. False if it is still lost.
    fn pass_on(&mut self, Queued { post, is_last_value, .. }: Queued) -> bool {
        let Address::Topic(topic) = post.to else {
            if post.to == HUD.into() {
                self.heard.push((post.to, post.note));
            } else if post.to == INBOX.into() {
                self.store(if is_last_value { Post { to: NEWS.into(), ..post } } else { post });
            }
            return entity(post.to).is_none();
        };
        self.heard.push((post.to, post.note));
        let is_stored = topic == NEWS && self.state.is_subscribed;
        if is_stored {
            self.store(post);
        }
        let is_kept = self.state.kept.get_mut(&topic).map(|last| *last = Some(post.note)).is_some();
        is_stored || is_kept
    }

    fn count_cancelled(&mut self, situation: &str) {
        self.note(situation);
        self.state.counts.cancelled += 1;
    }

    fn store(&mut self, post: Post) {
        if self.state.mail.len() >= self.setup.max_mail {
            return self.bury(Post { to: INBOX.into(), ..post }, DeadReason::InboxFull);
        }
        self.state.mail.push((post.to, post.note));
        self.state.counts.inboxed += 1;
    }
}
