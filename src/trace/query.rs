//! Following one message through a trace.

use super::{Fate, MessageId, Trace, TraceEvent};
use crate::TimerId;
use crate::util::Set;

/// # Questions
impl Trace {
    /// Where did that go? The events of one message, oldest first.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::{Bus, DeadReason, Fate, Topic};
    ///
    /// let mut bus: Bus<&str> = Bus::new();
    /// bus.start_trace(100);
    /// bus.send(Topic::named("audio"), "boom");
    /// bus.drain(Duration::ZERO);
    ///
    /// let trace = bus.trace().unwrap();
    /// let boom = trace.events().find(|event| event.text.contains("boom")).unwrap().message;
    /// let fates: Vec<Fate> = trace.history(boom).map(|event| event.fate).collect();
    /// assert_eq!(fates, [Fate::Sent, Fate::Dead(DeadReason::NoSubscribers)]);
    /// ```
    pub fn history(&self, message: MessageId) -> impl DoubleEndedIterator<Item = &TraceEvent> {
        self.events().filter(move |event| event.message == message)
    }

    /// Why did this arrive? The chain of sends and deliveries that led to a message, as far back as
    /// the trace goes, and then its own [`history`](Self::history).
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::{Bus, Context, from_fn};
    ///
    /// let mut bus = Bus::new();
    /// let fuse = bus.add(from_fn(|&left: &u32, cx: &mut Context<'_, u32>| {
    ///     if left > 0 {
    ///         cx.send(cx.me(), left - 1);
    ///     }
    ///     true
    /// }));
    /// bus.start_trace(100);
    /// bus.send(fuse, 2);
    /// bus.drain(Duration::ZERO);
    ///
    /// let trace = bus.trace().unwrap();
    /// let last = trace.events().last().unwrap().message;
    /// let texts: Vec<&str> = trace.why(last).map(|event| &*event.text).collect();
    /// assert_eq!(texts, ["2", "2", "1", "1", "0", "0"]); // each sent, then delivered
    /// ```
    pub fn why(&self, message: MessageId) -> impl DoubleEndedIterator<Item = &TraceEvent> {
        let mut causes = Vec::new();
        let mut first = self.events().position(|event| event.message == message);
        while let Some(call) = first.and_then(|sent| self.call_that_sent(sent)) {
            causes.push(&self.events[call]);
            first = self.events.range(0..call).rposition(|event| {
                event.message == self.events[call].message
                    && matches!(event.fate, Fate::Sent | Fate::Scheduled { .. })
            });
            causes.extend(first.map(|sent| &self.events[sent]));
            // Only a file can say that a message was sent and delivered in one round, and a chain
            // of those would have that round searched once for each link.
            let moment = |index: usize| (self.events[index].frame, self.events[index].round);
            first = first.filter(|&sent| moment(sent) != moment(call));
        }
        causes.into_iter().rev().chain(self.history(message))
    }

    /// The cause of a message may have many calls, as a topic's or a repeat. The one that sent it is
    /// in the same round, and is the sender's, unless the letter named another sender.
    fn call_that_sent(&self, sent: usize) -> Option<usize> {
        let TraceEvent { frame, round, message, cause, .. } = self.events[sent];
        let from = self.events[sent].sender();
        let cause = cause.filter(|_| Some(message) > self.horizon)?;
        let in_round = |event: &TraceEvent| (event.frame, event.round) == (frame, round);
        let round_is_whole = self.forgotten == 0 || !in_round(&self.events[0]);
        let earlier = self.events.range(0..sent).enumerate().rev();
        let mut calls = earlier
            .take_while(|(_, event)| in_round(event))
            .filter(|(_, event)| event.message == cause && event.fate.is_call());
        let senders = calls.clone().find(|(_, event)| event.fate.receiver() == from);
        senders.or_else(|| calls.next().filter(|_| round_is_whole)).map(|(index, _)| index)
    }

    /// What came of it? The events of a message and of all that it caused, oldest first.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::{Bus, Context, Fate, from_fn};
    ///
    /// let mut bus = Bus::new();
    /// let log = bus.add_inbox();
    /// let door = bus.add(from_fn(move |_: &&str, cx: &mut Context<'_, &str>| {
    ///     cx.send(log, "opened");
    ///     true
    /// }));
    /// bus.start_trace(100);
    /// bus.send(door, "knock");
    /// bus.drain(Duration::ZERO);
    ///
    /// let trace = bus.trace().unwrap();
    /// let knock = trace.events().next().unwrap().message;
    /// assert_eq!(trace.effects(knock).last().unwrap().fate, Fate::Inboxed { inbox: log });
    /// ```
    pub fn effects(&self, message: MessageId) -> impl Iterator<Item = &TraceEvent> {
        let mut family = Set::from_iter([message]);
        self.events().filter(move |event| {
            if event.cause.is_some_and(|cause| family.contains(&cause)) {
                family.insert(event.message);
            }
            family.contains(&event.message)
        })
    }

    /// The message of a timer, if the trace still has the event that scheduled it.
    ///
    /// ```
    /// use std::time::Duration;
    /// use tickbus::{Bus, Fate, Topic};
    ///
    /// let mut bus: Bus<&str> = Bus::new();
    /// bus.start_trace(100);
    /// let timer = bus.send_after(Duration::from_secs(3), Topic::named("bomb"), "boom");
    /// bus.cancel(timer);
    ///
    /// let trace = bus.trace().unwrap();
    /// let boom = trace.message_of(timer).unwrap();
    /// assert_eq!(trace.history(boom).last().unwrap().fate, Fate::Cancelled);
    /// ```
    #[must_use]
    pub fn message_of(&self, timer: TimerId) -> Option<MessageId> {
        // From the end, since an id can recur after a restore.
        self.events().rev().find_map(|event| match event.fate {
            Fate::Scheduled { timer: id, .. } if id == timer => Some(event.message),
            _ => None,
        })
    }
}
