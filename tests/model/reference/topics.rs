//! The model's subscriptions and last values.

use tickbus::{ListenerId, Topic};

use super::super::letter::{Options, Post};
use super::{Model, Queued};

#[derive(Clone, Copy)]
pub(super) struct Subscription {
    pub(super) id: ListenerId,
    pub(super) topic: Topic,
    pub(super) priority: i32,
    /// It has yet to get the topic's last value.
    pub(super) is_owed: bool,
}

impl Subscription {
    pub(super) fn new(id: ListenerId, topic: Topic, is_owed: bool) -> Self {
        Self { id, topic, priority: 0, is_owed }
    }

    /// By topic, and then in the order of subscription.
    pub(super) fn take_owed(all: &mut [Self]) -> Vec<(Topic, ListenerId)> {
        let take = |s: &mut Self| std::mem::take(&mut s.is_owed).then_some((s.topic, s.id));
        let mut owed: Vec<_> = all.iter_mut().filter_map(take).collect();
        owed.sort_by_key(|&(topic, _)| topic);
        owed
    }
}

impl Model {
    pub(super) fn subscribe(
        &mut self,
        id: ListenerId,
        topic: Topic,
        priority: Option<i32>,
    ) -> bool {
        let new = Subscription::new(id, topic, self.state.last(topic).is_some());
        let subscriptions = &mut self.state.subscriptions;
        match subscriptions.iter_mut().find(|s| (s.id, s.topic) == (id, topic)) {
            Some(existing) => {
                existing.priority = priority.unwrap_or(existing.priority);
                false
            }
            None => {
                subscriptions.push(Subscription { priority: priority.unwrap_or(0), ..new });
                true
            }
        }
    }

    pub(super) fn unsubscribe(&mut self, id: ListenerId, topic: Topic) -> bool {
        self.state.subscriptions.extract_if(.., |s| (s.id, s.topic) == (id, topic)).count() > 0
    }

    /// Each with its priority.
    pub(super) fn subscribers(&self, topic: Topic) -> Vec<(ListenerId, i32)> {
        let subscriptions = self.state.subscriptions.iter();
        subscriptions.filter(|s| s.topic == topic).map(|s| (s.id, s.priority)).collect()
    }

    pub(super) fn keep_last(&mut self, topic: Topic, keep: bool) {
        if keep {
            self.state.kept.entry(topic).or_default();
        } else {
            self.state.kept.remove(&topic);
        }
    }

    /// The mail that opens a round.
    pub(super) fn last_values(&mut self) -> Vec<Queued> {
        let owed = Subscription::take_owed(&mut self.state.subscriptions).into_iter();
        let copy = |(topic, id)| {
            let last = self.state.last(topic)?;
            let options = Options { from: last.options.from, harmless: true, ..Options::default() };
            let post = Post { options, ..last.clone() };
            Some(Queued { only_for: Some(id), ..Queued::plain(post) })
        };
        let mail: Vec<_> = owed.filter_map(copy).collect();
        for id in mail.iter().filter_map(|queued| queued.only_for) {
            self.note(match self.state.inboxes.contains_key(&id) {
                true => "last value for an inbox",
                false => "last value for a listener",
            });
        }
        mail
    }
}
