//! What a trace knows of restores, in a file.

use super::event::{load_id, save_id};
use crate::TimerId;
use crate::save::error::{LoadError, ensure};
use crate::save::fields::{List, Number};
use crate::trace::Rewinds;

saved! {
    /// See [`Rewinds`].
    pub(super) struct SavedRewinds {
        frames: (Number, Number),
        jumps: List<(Number, Number)>,
        timers: List<(Number, TimerId)>,
    }
}

impl SavedRewinds {
    pub(super) fn of(Rewinds { frames, jumps, timers }: &Rewinds) -> Self {
        let numbers = |&(a, b): &(u64, u64)| (Number(a), Number(b));
        Self {
            frames: numbers(frames),
            jumps: jumps.iter().map(numbers).collect(),
            timers: timers.iter().map(|&(message, timer)| (save_id(message), timer)).collect(),
        }
    }

    pub(super) fn load(self) -> Result<Rewinds, LoadError> {
        let plain = |(a, b): (Number, Number)| (a.0, b.0);
        let jumps = self.jumps.map(plain).0;
        ensure!(jumps.is_sorted_by(|a, b| a.0 < b.0), "the trace's restores are out of order");
        ensure!(jumps.iter().all(|(at, to)| to <= at), "a restore goes back to a later event");
        let timers = self.timers.0.into_iter().map(|(id, timer)| Ok((load_id(id)?, timer)));
        let timers = timers.collect::<Result<_, LoadError>>()?;
        Ok(Rewinds { frames: plain(self.frames), jumps: jumps.into(), timers })
    }
}
