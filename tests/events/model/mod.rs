//! Random programs for `Events`, shared by the tests and the `ordering` fuzz target.
//!
//! Each runs on a plain one-thread model (`reference`, `timers`, `drain`, `rounds`, `requests`) and on
//! real buses, with and without a trace and local mail. All must do the same, and so must a replay.

#[allow(dead_code, clippy::duplicate_mod, reason = "it is shared with the model of listeners")]
#[path = "../../model/dice.rs"]
mod dice;
mod drain;
mod handlers;
#[allow(clippy::duplicate_mod, reason = "it is shared with the model of listeners")]
#[path = "../../model/hashes.rs"]
mod hashes;
mod post;
mod program;
mod reference;
mod requests;
mod retime;
mod rounds;
mod rule;
mod subject;
mod timers;
mod world;

use std::fmt::Debug;

use tickbus::events::{AnyMessage, NoListener};
use tickbus::{Builder, Dispatch};

use dice::Dice;
use program::{Call, Setup, View};
use reference::Model;
pub use reference::Reached;
use subject::{Local, Subject};

/// Sets a bus's dispatch and pool.
pub type Configure<'a> =
    &'a dyn Fn(Builder<AnyMessage, NoListener>) -> Builder<AnyMessage, NoListener>;

/// Runs the program that `bytes` spell on serial buses and on those of `other`, and panics with its
/// listing if any check fails.
pub fn check(bytes: &[u8], other: Configure<'_>) -> Reached {
    let dice = &mut Dice::new(bytes);
    let setup = Setup::random(dice);
    let mut run = Run::new(setup, other);
    let mut calls = Vec::new();
    let mut result = Ok(());
    while result.is_ok() && !dice.is_spent() {
        let rules = calls.iter().filter(|call| matches!(call, Call::Add(_))).count();
        let call = Call::random(dice, setup, rules, &run.model.state.world.ids());
        result = run.apply(&call);
        calls.push(call);
    }
    if let Err(why) = result.and_then(|()| run.apply(&Call::Collect)).and_then(|()| run.replay()) {
        let list: String = calls.iter().map(|c| format!("{:.900}\n", format!("{c:?}"))).collect();
        panic!("after {} calls, {why}\n\n{setup:?}\n{list}", calls.len());
    }
    run.model.reached
}

struct Run<'a> {
    model: Model,
    /// In the order of [`Self::NAMES`]. The first is recorded.
    subjects: [Subject; 4],
    other: Configure<'a>,
}

impl<'a> Run<'a> {
    const NAMES: [&'static str; 4] = ["serial", "other", "traced serial", "traced other"];

    fn new(setup: Setup, other: Configure<'a>) -> Self {
        let serial: Configure<'_> = &|builder| builder.dispatch(Dispatch::Serial);
        let mut subjects = [
            Subject::new(setup, serial, false, Local::Receiver),
            Subject::new(setup, other, false, Local::Nobody),
            Subject::new(setup, serial, true, Local::Listener),
            Subject::new(setup, other, true, Local::Listener),
        ];
        subjects[0].start_recording();
        Self { model: Model::new(setup), subjects, other }
    }

    fn apply(&mut self, call: &Call) -> Result<(), String> {
        // A recording holds no code, so each has one set of handlers.
        if call.changes_code() {
            self.replay()?;
            self.subjects[0].start_recording();
        }
        let expected = self.model.apply(call);
        for (subject, name) in self.subjects.iter_mut().zip(Self::NAMES) {
            compare(&subject.apply(call), &expected)
                .map_err(|why| format!("the {name} bus (left) is not the model: {why}"))?;
        }
        hashes::checksum(&self.subjects[0].events);
        if let Call::Drain { .. } = call {
            let sums = self.subjects.each_ref().map(|subject| hashes::checksum(&subject.events));
            same("checksum of bus", &sums, &[sums[0]; 4])?;
            self.compare_traces()?;
        }
        Ok(())
    }

    fn compare_traces(&self) -> Result<(), String> {
        let ([.., serial, other], expected) = (&self.subjects, &self.model.calls);
        let [left, right] = [other, serial].map(|subject| subject.events.trace().unwrap());
        let calls = serial.traced_calls(expected.len());
        let missing = if right.forgotten() > 0 { expected.len() - calls.len() } else { 0 };
        same("traced call", &calls, &expected[missing..])?;
        if left != right {
            same("event", &Vec::from_iter(left.events()), &Vec::from_iter(right.events()))?;
        }
        same("forgotten events", &[left.forgotten()], &[right.forgotten()])
    }

    fn replay(&mut self) -> Result<(), String> {
        let result = self.subjects[0].check_replay(self.model.setup, self.other);
        result.map_err(|why| format!("the replay (left) is not the original: {why}"))
    }
}

/// Names the first difference.
fn compare(left: &View, right: &View) -> Result<(), String> {
    same("unit", &left.units, &right.units)?;
    same("timer", &left.timers, &right.timers)?;
    same("queued message", &left.queued, &right.queued)?;
    same("last value", &left.last, &right.last)?;
    same("timer taken", &left.taken, &right.taken)?;
    if let Some((left, right)) = left.heard.as_ref().zip(right.heard.as_ref()) {
        same("local mail", left, right)?;
    }
    same("mail", &left.mail, &right.mail)?;
    same("dead letter", &left.dead, &right.dead)?;
    same("report", &[left.report], &[right.report])?;
    same("answer", &[left.answer], &[right.answer])
}

fn same<T: PartialEq + Debug>(what: &str, left: &[T], right: &[T]) -> Result<(), String> {
    match (0..left.len().max(right.len())).find(|&n| left.get(n) != right.get(n)) {
        Some(n) => Err(format!("{what} {n}\n left: {:?}\nright: {:?}", left.get(n), right.get(n))),
        None => Ok(()),
    }
}
