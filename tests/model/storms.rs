//! The bound on a drain's memory, and programs whose storms are far larger than it.
//!
//! Those storms are too long for the model, so the buses are only compared with each other.

use std::collections::BTreeSet;

use tickbus::Dispatch;

use super::actor::{Actor, Msg};
use super::call::{Call, Outcome, Setup, TOPICS};
use super::{Dice, Generator, History, Mode, Reached, Subject, compare};

const STORM_STEPS: usize = 30_000;
/// Enough for what the harness notes about one handler call.
const RECORD_BYTES: usize = 1024;

/// All that the bound depends on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sizes {
    pub max_queued: usize,
    pub max_timers: usize,
    pub max_requests: usize,
    pub max_dead_letters: usize,
    pub max_mail: usize,
    pub trace: usize,
    pub listeners: usize,
    pub inboxes: usize,
    pub subscriptions: usize,
    /// The messages and cancels that wait in lanes.
    pub in_lanes: usize,
}

impl Sizes {
    /// The formula under "Memory" in docs/guarantees.md, in bytes.
    pub fn bound<M, L>(&self, mode: Mode) -> usize {
        let helpers = if mode.dispatch == Dispatch::Serial { 0 } else { mode.threads };
        let entry = 1024 + 10 * size_of::<M>().max(size_of::<L>());
        let limits = self.max_queued + self.max_timers + self.max_requests + self.max_dead_letters;
        let round = limits + self.trace + self.listeners + self.inboxes + self.subscriptions;
        let stored = 2 * self.max_timers + self.inboxes * self.max_mail + self.in_lanes;
        entry * ((1 + helpers) * round + stored) + (256 << 10) + helpers * (6 << 20)
    }
}

/// Runs the program that `bytes` spell on a serial bus and in `mode`. `peak` must run its argument,
/// and say by how much the heap grew meanwhile.
pub fn check(
    bytes: &[u8],
    mode: Mode,
    peak: impl Fn(&mut dyn FnMut() -> Outcome) -> (Outcome, usize),
) -> Reached {
    let (mut generator, setup) = Generator::new(Dice::new(bytes), Some(STORM_STEPS));
    let mut buses = [Mode::SERIAL, mode].map(|mode| (mode, Subject::new(setup, mode)));
    let mut history = History { setup, calls: Vec::new() };
    let (mut sizes, mut reached) = (limits(setup), BTreeSet::new());

    while let Some(call) = generator.next() {
        history.calls.push(call.clone());
        sizes.listeners += usize::from(matches!(call, Call::Add(_) | Call::AddFixed(..)));
        sizes.inboxes += usize::from(matches!(call, Call::AddInbox | Call::AddFixedInbox(_)));
        if let Call::Feed { items, .. } = &call {
            sizes.in_lanes += items.len();
        }
        let delivers = call.is_drain() || matches!(call, Call::SendNow(..) | Call::Offer(..));
        let [serial, other] = buses.each_mut().map(|(mode, bus)| {
            let (outcome, bytes) = peak(&mut || bus.apply(&call));
            if mode.dispatch == Dispatch::Serial {
                sizes.listeners += outcome.deliveries.iter().flat_map(|call| &call.spawned).count();
            }
            sizes.subscriptions = TOPICS.len() * (sizes.listeners + sizes.inboxes);
            let records = (outcome.deliveries.len() + outcome.heard.len()) * RECORD_BYTES;
            let bound = sizes.bound::<Msg, Actor>(*mode) + records;
            let kept =
                if delivers && bytes > bound { Err(format!("{bytes} > {bound}")) } else { Ok(()) };
            history.expect(format_args!("{mode:?} is past the bound"), kept);
            outcome
        });
        generator.observe(&serial);
        if matches!(call, Call::Drain(_) | Call::RunFor(_)) {
            sizes.in_lanes = 0;
        }
        let [(_, serial_bus), (_, other_bus)] = &buses;
        let mut result = compare(&other, &serial);
        if delivers {
            result = result.and(other_bus.has_fingerprint(&serial_bus.fingerprint()));
        }
        history.expect(format_args!("{mode:?} (left) is not serial"), result);

        let (report, bound) = (serial.view.report, sizes.bound::<Msg, Actor>(Mode::SERIAL) as u64);
        let exceeds = |messages: u64| messages * size_of::<(u128, Msg)>() as u64 > bound;
        reached.extend(exceeds(report.dead.saturating_sub(report.refused)).then_some("sends"));
        reached.extend(exceeds(report.refused).then_some("requests"));
    }
    reached
}

fn limits(setup: Setup) -> Sizes {
    let set = |limit: Option<usize>| limit.expect("a program with storms has low limits");
    Sizes {
        max_queued: set(setup.max_queued),
        max_timers: set(setup.max_timers),
        max_requests: setup.max_requests.unwrap_or(4096),
        max_dead_letters: setup.max_dead_letters,
        max_mail: set(setup.max_mail),
        trace: setup.trace.unwrap_or(0),
        ..Sizes::default()
    }
}
