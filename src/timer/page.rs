//! What is known of 64 neighbouring slots without reading them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub(super) const PAGE: usize = 64;

const CHANGED: u64 = 0;

#[derive(Default)]
pub(super) struct Page {
    /// A bit for each slot, set if it is live. A sweep asks about every slot, in no order, and this
    /// fits in a cache where the slots do not.
    live: u64,
    /// Names the slots' contents across all buses and snapshots, so that a copy can skip a page that
    /// it holds already. From one frame to the next, most timers do not change.
    ///
    /// Atomic only so that a copy can name its source. Relaxed: if two race, both names are true.
    version: AtomicU64,
}

impl Page {
    #[inline]
    pub(super) fn is_live(&self, slot: u32) -> bool {
        self.live & 1 << (slot as usize % PAGE) != 0
    }

    /// Notes that a slot has been filled or emptied.
    #[inline]
    pub(super) fn flip(&mut self, slot: u32) {
        self.live ^= 1 << (slot as usize % PAGE);
        self.touch();
    }

    #[inline]
    pub(super) fn touch(&mut self) {
        *self.version.get_mut() = CHANGED;
    }

    /// Becomes a copy of `source`. False if it was one already, and its slots need no copying.
    pub(super) fn follow(&mut self, source: &Self) -> bool {
        static VERSIONS: AtomicU64 = AtomicU64::new(CHANGED + 1);
        let mut version = source.version.load(Relaxed);
        if version == CHANGED {
            version = VERSIONS.fetch_add(1, Relaxed);
            source.version.store(version, Relaxed);
        }
        self.live = source.live;
        std::mem::replace(self.version.get_mut(), version) != version
    }
}
