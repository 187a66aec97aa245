//! Random programs over the whole API, checked three ways. Shared by the tests and the fuzz targets.
//!
//! A program is first run on a serial bus. What that bus did must keep the promises (`ledger`), and
//! must be what a plain queue and a sorted list do (`reference`). Buses in other modes must then do
//! exactly the same, down to ids, checksums and traces. So must a bus with nothing local, but for
//! its trace.

mod actor;
mod call;
mod dice;
#[cfg(feature = "serde")]
mod files;
#[cfg(not(feature = "serde"))]
mod files {
    pub fn reload<T>(value: T) -> Result<T, String> {
        Ok(value)
    }
}
mod generate;
mod glue;
pub mod hashes;
mod ledger;
mod letter;
mod locals;
mod reference;
mod sender;
#[allow(dead_code, reason = "only a program with a counting allocator can use it")]
pub mod storms;
mod subject;
pub mod wheel;

use std::fmt::Debug;
use std::sync::{Arc, OnceLock};

use tickbus::Dispatch;
use tickbus::rayon::{ThreadPool, ThreadPoolBuilder};

use call::{Answer, Call, Outcome, Setup};
use dice::Dice;
use generate::Generator;
use ledger::Ledger;
use reference::Model;
pub use reference::Reached;
use subject::Subject;

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub dispatch: Dispatch,
    pub threads: usize,
}

impl Mode {
    pub const SERIAL: Self = Self { dispatch: Dispatch::Serial, threads: 1 };

    /// Every mode but the serial one that they are compared with.
    pub const OTHERS: [Self; 6] = [
        Self { dispatch: Dispatch::Parallel, threads: 1 },
        Self { dispatch: Dispatch::Parallel, threads: 2 },
        Self { dispatch: Dispatch::Parallel, threads: 8 },
        Self { dispatch: Dispatch::Auto, threads: 1 },
        Self { dispatch: Dispatch::Auto, threads: 2 },
        Self { dispatch: Dispatch::Auto, threads: 8 },
    ];

    pub fn pool(self) -> Arc<ThreadPool> {
        static POOLS: [OnceLock<Arc<ThreadPool>>; 9] = [const { OnceLock::new() }; 9];
        let start =
            || Arc::new(ThreadPoolBuilder::new().num_threads(self.threads).build().unwrap());
        POOLS[self.threads].get_or_init(start).clone()
    }
}

/// Runs the program that `bytes` spell, and panics with its listing if any check fails.
pub fn check(bytes: &[u8], modes: &[Mode]) -> Reached {
    let (mut generator, setup) = Generator::new(Dice::new(bytes), None);
    let mut serial = Subject::new(setup, Mode::SERIAL);
    let mut others: Vec<_> = modes.iter().map(|&mode| (mode, Subject::new(setup, mode))).collect();
    let mut without_locals = setup.has_locals.then(|| Subject::new(setup, Mode::SERIAL));
    let mut model = Model::new(setup);
    let mut ledger = Ledger::new(setup);
    let mut history = History { setup, calls: Vec::new() };

    while let Some(call) = generator.next() {
        history.calls.push(call.clone());
        let outcome = serial.apply(&call);
        generator.observe(&outcome);
        if outcome.view.queued.len() + outcome.view.timers.len() < 50 {
            // For its check of the digest: one call apart, two states differ in little.
            serial.checksum();
        }
        history.expect("a promise is broken", ledger.enter(&call, &outcome));
        history.expect(
            "the bus (left) is not the model",
            compare(&outcome, &model.apply(&call, &outcome)),
        );

        if setup.uses_files && outcome.view.queued.len() + outcome.view.timers.len() < 50 {
            history.expect("a file (left) is not the bus", serial.survives_a_file());
        }
        // A last value that is owed to a local is a reason to stay awake.
        let stays_awake =
            matches!(call, Call::PrepareToSleep) && outcome.answer == Answer::Bool(false);
        let may_differ = stays_awake || matches!(call, Call::Local(_));
        if let Some(bare) = without_locals.as_mut().filter(|_| !may_differ) {
            let unheard = Outcome { heard: Vec::new(), ..outcome.clone() };
            let mut result = compare(&bare.apply(&call), &unheard);
            if call.is_drain() {
                result = result.and(same("checksum", &[bare.checksum()], &[serial.checksum()]));
            }
            history.expect("a bus with nothing local (left) differs", result);
        }

        let fingerprint = (call.is_drain() && !others.is_empty()).then(|| serial.fingerprint());
        for (mode, other) in &mut others {
            let mut result = compare(&other.apply(&call), &outcome);
            if let Some(fingerprint) = &fingerprint {
                result = result.and(other.has_fingerprint(fingerprint));
            }
            history.expect(format_args!("{mode:?} (left) is not serial"), result);
        }
    }
    if history.expect("messages are unaccounted for", ledger.balance()) {
        model.reached.insert("books balanced");
    }
    model.reached
}

struct History {
    setup: Setup,
    calls: Vec<Call>,
}

impl History {
    fn expect<T>(&self, what: impl std::fmt::Display, result: Result<T, String>) -> T {
        result.unwrap_or_else(|why| {
            let calls: String =
                self.calls.iter().map(|call| format!("{:.1500}\n", format!("{call:?}"))).collect();
            panic!("after {} calls {what}: {why}\n\n{:?}\n{calls}", self.calls.len(), self.setup)
        })
    }
}

/// Names the first difference.
fn compare(left: &Outcome, right: &Outcome) -> Result<(), String> {
    if left == right {
        return Ok(());
    }
    same("send", &left.sent, &right.sent)?;
    same("handler call", &left.deliveries, &right.deliveries)?;
    same("local call", &left.heard, &right.heard)?;
    same("queued letter", &left.view.queued, &right.view.queued)?;
    same("timer", &left.view.timers, &right.view.timers)?;
    same("answer", &[&left.answer], &[&right.answer])?;
    same("report", &[left.view.report], &[right.view.report])?;
    same("view", &[&left.view], &[&right.view])
}

fn same<T: PartialEq + Debug>(what: &str, left: &[T], right: &[T]) -> Result<(), String> {
    match (0..left.len().max(right.len())).find(|&n| left.get(n) != right.get(n)) {
        Some(n) => Err(format!("{what} {n}\n left: {:?}\nright: {:?}", left.get(n), right.get(n))),
        None => Ok(()),
    }
}
