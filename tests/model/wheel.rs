//! Schedules, cancels and jumps on one clock, compared with a sorted map.
//!
//! Times crowd around the edges of the wheel's buckets and levels and the ends of the range, and
//! timers come in crowds that fill chunks, force sweeps and leave storage to be compacted.

use std::collections::BTreeMap;
use std::time::Duration;

use tickbus::{Bus, Clock, Dispatch, Inbox, Letter, Time, TimerId};

use super::dice::Dice;

const END_OF_TIME: u64 = u64::MAX - 1;
const MAX_CATCH_UP: u64 = 3;
/// Keeps a program quick.
const MAX_PENDING: usize = 4000;
const MAX_STEPS: usize = 300;
/// Enough drains for the bus to give back the storage of a crowd.
const LULL: usize = 200;

/// Runs the program that `bytes` spell, and panics if the bus and the map differ.
pub fn check(bytes: &[u8]) {
    let mut dice = Dice::new(bytes);
    // The size of a message sets that of a chunk.
    if dice.one_in(3) { play::<40>(dice) } else { play::<1>(dice) }
}

fn play<const WORDS: usize>(dice: Dice<'_>) {
    let mut run = Run::<WORDS>::new(dice);
    for _ in 0..MAX_STEPS {
        if run.dice.is_spent() {
            break;
        }
        run.step();
        run.compare_outlook();
    }
    run.compare_listing();
    run.jump(u64::MAX);
    run.compare_listing();
}

struct Run<'a, const WORDS: usize> {
    dice: Dice<'a>,
    bus: Bus<[usize; WORDS]>,
    inbox: Inbox,
    /// `None` for bus time.
    clock: Option<Clock>,
    now: u64,
    /// By due time and number, each with its period.
    pending: BTreeMap<(u64, usize), Option<u64>>,
    /// Every timer ever made, by number, with its latest due time.
    made: Vec<(TimerId, u64)>,
    repeats: usize,
}

impl<'a, const WORDS: usize> Run<'a, WORDS> {
    fn new(mut dice: Dice<'a>) -> Self {
        let mut bus = Bus::builder()
            .dispatch(Dispatch::Serial)
            .max_catch_up(MAX_CATCH_UP as u32)
            .max_mail(usize::MAX)
            .build();
        let inbox = bus.add_inbox();
        let clock = dice.one_in(2).then(|| bus.add_clock());
        // An added clock has no levels until it has had many timers.
        if let Some(clock) = clock.filter(|_| !dice.one_in(3)) {
            (0..600).for_each(|_| _ = bus.post(Letter::new(inbox, [0; WORDS]).at(clock.units(1))));
            assert_eq!(bus.cancel_where(|_| true), 600);
        }
        Self {
            dice,
            bus,
            inbox,
            clock,
            now: 0,
            pending: BTreeMap::new(),
            made: Vec::new(),
            repeats: 0,
        }
    }

    fn step(&mut self) {
        match self.dice.below(64) {
            0..22 => {
                let due = self.moment(64);
                self.schedule(due, None);
            }
            22..24 if self.repeats < 20 => {
                self.repeats += 1;
                let (due, period) = (self.moment(64), self.width(64));
                self.schedule(due, Some(period));
            }
            22..28 => self.schedule_crowd(),
            28..35 => {
                let back = self.dice.below(self.made.len().min(50));
                self.made
                    .len()
                    .checked_sub(back + 1)
                    .into_iter()
                    .for_each(|number| self.cancel(number));
            }
            35..38 => self.cancel_earliest(),
            38..40 => self.cancel_most(),
            40..50 => {
                let due = self.earliest().map_or(self.now, |(due, _)| due);
                let target = self.dice.near(due);
                // The nearest timer may be at the end of time, where there is little left to test.
                if target - target.min(self.now) < 1 << 60 || self.dice.one_in(8) {
                    self.jump(target);
                }
            }
            50..62 => {
                let bits = if self.dice.one_in(16) { 64 } else { self.tick_bits() + 20 };
                let target = self.moment(bits);
                self.jump(target);
            }
            62 => self.compare_listing(),
            _ => {
                let step = self.dice.pick(&[0, 1, 1 << self.tick_bits()]);
                (0..LULL).for_each(|_| self.jump(self.now.saturating_add(step)));
            }
        }
    }

    fn tick_bits(&self) -> usize {
        if self.clock.is_some() { 0 } else { 24 }
    }

    /// A power of two below `2^bits`: usually the width of some level's buckets.
    fn width(&mut self, bits: usize) -> u64 {
        let level = self.dice.pick(&[0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
        let shift =
            if self.dice.one_in(8) { self.dice.below(64) } else { self.tick_bits() + 6 * level };
        1 << (shift % bits)
    }

    /// A time on or beside an edge, some buckets from now.
    fn moment(&mut self, bits: usize) -> u64 {
        let width = self.width(bits);
        let buckets = self.dice.pick(&[0, 1, 1, 2, 3, 62, 63, 64, 65, 126, 127, 128, 129]);
        let ahead = width.saturating_mul(buckets);
        let moment = match self.dice.below(16) {
            0..8 => (self.now - self.now % width).saturating_add(ahead),
            8..11 => self.now.saturating_add(ahead),
            11..14 => self.now.saturating_add(self.dice.any() % ahead.max(1)),
            14 if bits == 64 => u64::MAX - ahead,
            _ => self.now.saturating_sub(ahead),
        };
        self.dice.near(moment)
    }

    fn time(&self, count: u64) -> Time {
        match self.clock {
            Some(clock) => clock.units(count),
            None if count == u64::MAX => Duration::MAX.into(),
            None => Duration::from_nanos(count).into(),
        }
    }

    fn earliest(&self) -> Option<(u64, usize)> {
        self.pending.keys().next().copied().filter(|&(due, _)| due != u64::MAX)
    }

    fn schedule(&mut self, due: u64, period: Option<u64>) {
        let number = self.made.len();
        let mut letter = Letter::new(self.inbox, [number; WORDS]);
        letter = match due.checked_sub(self.now) {
            Some(delay) if number.is_multiple_of(2) => letter.after(self.time(delay)),
            _ => letter.at(self.time(due)),
        };
        if let Some(period) = period {
            letter = letter.every(self.time(period));
        }
        self.made.push((self.bus.post(letter).expect("a delayed letter has an id"), due));
        self.pending.insert((due, number), period);
    }

    fn schedule_crowd(&mut self) {
        let count = self.dice.pick(&[2, 16, 17, 31, 32, 33, 48, 50, 65, 200, 1300]);
        let first = self.moment(64);
        let stride =
            if self.dice.one_in(3) { 0 } else { self.width(64) / self.dice.pick(&[1, 3, 64]) };
        if self.pending.len() + count <= MAX_PENDING && self.made.len() <= 4 * MAX_PENDING {
            // Out of order, since 7 shares no factor with any count.
            for n in (0..count).map(|n| (n * 7 % count) as u64) {
                self.schedule(first.saturating_add(stride.saturating_mul(n)), None);
            }
        }
    }

    fn cancel(&mut self, number: usize) {
        let (id, due) = self.made[number];
        let was_pending = self.pending.remove(&(due, number)).is_some();
        assert_eq!(self.bus.cancel(id), was_pending, "cancelling timer {number}, due at {due}");
    }

    /// Looks ahead after each cancel, which makes the bus search a bucket and in the end order it.
    fn cancel_earliest(&mut self) {
        for _ in 0..self.dice.pick(&[1, 1, 3, 12]) {
            self.earliest().into_iter().for_each(|(_, number)| self.cancel(number));
            self.compare_outlook();
        }
    }

    fn cancel_most(&mut self) {
        let spare = self.dice.pick(&[2, 16, 100, usize::MAX]);
        let numbers: Vec<_> =
            self.pending.keys().map(|key| key.1).filter(|n| n % spare != 0).collect();
        numbers.into_iter().for_each(|number| self.cancel(number));
    }

    fn jump(&mut self, target: u64) {
        let by = target.saturating_sub(self.now);
        self.now = (self.now + by).min(END_OF_TIME);
        let report = match self.clock {
            Some(clock) => {
                self.bus.advance(clock, by);
                self.bus.drain(Duration::ZERO)
            }
            None => self.bus.drain(Duration::from_nanos(by)),
        };
        let (fired, skipped) = self.fire();
        for (due, number) in fired {
            let mail = self.bus.take_mail(self.inbox).map(|mail| (mail.due, mail.message));
            assert_eq!(mail, Some((self.time(due), [number; WORDS])), "at {}", self.now);
        }
        assert_eq!(
            self.bus.take_mail(self.inbox).map(|mail| mail.message),
            None,
            "at {}",
            self.now
        );
        assert_eq!(report.skipped, skipped);
    }

    /// What is due, in order, and how many occurrences are skipped.
    fn fire(&mut self) -> (Vec<(u64, usize)>, u64) {
        let (mut fired, mut skipped) = (Vec::new(), 0u64);
        while let Some((due, number)) = self.earliest().filter(|&(due, _)| due <= self.now) {
            let Some(period) = self.pending.remove(&(due, number)).flatten() else {
                fired.push((due, number));
                continue;
            };
            let count = (self.now - due) / period + 1;
            fired.extend((0..count.min(MAX_CATCH_UP)).map(|k| (due + k * period, number)));
            skipped = skipped.saturating_add(count.saturating_sub(MAX_CATCH_UP));
            let next = due.saturating_add(count.saturating_mul(period));
            self.made[number].1 = next;
            self.pending.insert((next, number), Some(period));
        }
        fired.sort_unstable();
        (fired, skipped)
    }

    fn compare_outlook(&self) {
        let next_due = match self.clock {
            Some(clock) => self.bus.next_due_on(clock).map(|due| clock.units(due)),
            None => self.bus.next_due().map(Time::from),
        };
        assert_eq!(next_due, self.earliest().map(|(due, _)| self.time(due)), "at {}", self.now);
        assert_eq!(self.bus.pending_timers(), self.pending.len());
    }

    fn compare_listing(&self) {
        let listed: Vec<_> =
            self.bus.timers().iter().map(|timer| (timer.due, timer.message[0])).collect();
        let expected: Vec<_> =
            self.pending.keys().map(|&(due, number)| (self.time(due), number)).collect();
        assert_eq!(listed, expected);
    }
}
