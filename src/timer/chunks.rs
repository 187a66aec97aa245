//! Allocates slots in chunks. It does not touch what the slots hold.
//!
//! With a `Vec` for each bucket, every bucket would allocate as the wheel turned to it, keep up to
//! twice what it held, and need a copy of its own in a snapshot.

use std::marker::PhantomData;
use std::ops::Range;
use std::{iter, mem};

use super::version::Version;
use super::{MAX_SLOTS, NONE, grow, set_at};
use crate::Clock;

/// A bucket's last chunk is partly empty. Giving large items fewer slots limits that waste.
const CHUNK_BYTES: usize = 2048;
/// Stands for the clock of a loose chunk that the added clocks share. A chunk for each would take
/// far more than a clock with one timer needs.
const SHARED: Clock = Clock(u32::MAX);
/// How many chunks are searched for a free loose slot before a new chunk is claimed. Without the
/// search, each lasting timer among short ones could keep a chunk to itself.
const PROBES: usize = 4;

/// What a chunk is used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Free,
    /// Part of the list of this bucket of the wheel.
    Bucket {
        level: u8,
        index: u8,
    },
    /// In no list, so its timers stay in their slots.
    Loose,
    /// Loose, and for repeats with a zero period.
    EveryDrain,
}

impl Role {
    #[inline]
    fn is_loose(self) -> bool {
        matches!(self, Self::Loose | Self::EveryDrain)
    }
}

#[derive(Clone, Copy)]
struct Chunk {
    clock: Clock,
    role: Role,
    /// In a list, the chunk before. If it is loose, a bit for each slot in use.
    previous: u32,
    /// In a list, or among the free chunks.
    next: u32,
}

/// Slots without gaps: every chunk but the last is full.
#[derive(Clone, Copy)]
pub(super) struct List {
    head: u32,
    /// The slot after the last.
    end: u32,
    len: u32,
}

impl List {
    pub(super) const EMPTY: Self = Self { head: NONE, end: 0, len: 0 };

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len as usize
    }

    /// Adds a slot at the end of a list that is not [full](Chunks::is_full), or was just extended.
    #[inline]
    pub(super) fn push(&mut self) -> u32 {
        self.len += 1;
        self.end += 1;
        self.end - 1
    }
}

pub(super) struct Chunks<T> {
    chunks: Vec<(Chunk, Version)>,
    /// By slot, for the chunks that are [`SHARED`].
    clocks: Vec<Clock>,
    /// Where a loose slot was last found: by whether it is shared, then whether it is for every drain.
    hints: [[u32; 2]; 2],
    /// The last chunk that was searched for a loose slot.
    probe: u32,
    free: u32,
    used: usize,
    /// The most in use since [`take_peak`](Self::take_peak). Copying does not lower it.
    peak: usize,
    item: PhantomData<fn() -> T>,
}

impl<T> Chunks<T> {
    /// The slots in each chunk.
    pub(super) const SLOTS: u32 = match (CHUNK_BYTES / size_of::<T>()) as u32 {
        ..4 => 4,
        fit @ ..MAX_SLOTS => 1 << fit.ilog2(),
        _ => MAX_SLOTS,
    };

    pub(super) const fn new() -> Self {
        Self {
            chunks: Vec::new(),
            clocks: Vec::new(),
            hints: [[NONE; 2]; 2],
            probe: 0,
            free: NONE,
            used: 0,
            peak: 0,
            item: PhantomData,
        }
    }

    pub(super) fn reserve(&mut self, slots: usize) {
        self.chunks.reserve_exact((slots / Self::SLOTS as usize).saturating_sub(self.chunks.len()));
    }

    pub(super) fn take_peak(&mut self) -> usize {
        mem::replace(&mut self.peak, self.used)
    }

    /// Whether a list needs another chunk to take a slot, as an empty one does.
    #[inline]
    pub(super) fn is_full(list: &List) -> bool {
        list.end.is_multiple_of(Self::SLOTS)
    }

    /// The slots of a list's first chunk.
    #[inline]
    pub(super) fn front(list: &List) -> Range<u32> {
        let start = list.head.wrapping_mul(Self::SLOTS);
        start..start + list.len.min(Self::SLOTS)
    }

    /// This must be true before any call that may claim a chunk.
    #[inline]
    pub(super) fn has_free(&self) -> bool {
        self.free != NONE
    }

    /// The first slot of the chunk that will be used next, if any is free.
    #[inline]
    pub(super) fn next_free(&self) -> u32 {
        self.free.wrapping_mul(Self::SLOTS)
    }

    #[inline]
    fn chunk(&mut self, number: u32) -> &mut Chunk {
        &mut self.chunks[number as usize].0
    }

    #[inline]
    pub(super) fn location(&self, slot: u32) -> (Clock, Role) {
        let (chunk, _) = self.chunks[(slot / Self::SLOTS) as usize];
        (if chunk.clock == SHARED { self.clocks[slot as usize] } else { chunk.clock }, chunk.role)
    }

    #[inline]
    pub(super) fn is_free(&self, slot: u32) -> bool {
        self.chunks[(slot / Self::SLOTS) as usize].0.role == Role::Free
    }

    /// The clock of all the timers in the slot's chunk, unless several clocks share it.
    #[inline]
    pub(super) fn only_clock(&self, slot: u32) -> Option<Clock> {
        Some(self.chunks[(slot / Self::SLOTS) as usize].0.clock).filter(|&clock| clock != SHARED)
    }

    /// Marks the slot's chunk as changed. Appending to a list does not need this.
    #[inline]
    pub(super) fn touch(&mut self, slot: u32) {
        self.chunks[(slot / Self::SLOTS) as usize].1.change();
    }

    #[inline]
    fn claim(&mut self, chunk: Chunk) -> u32 {
        self.used += 1;
        self.peak = self.peak.max(self.used);
        let number = self.free;
        self.free = mem::replace(self.chunk(number), chunk).next;
        number
    }

    /// Adds a chunk, when none is free.
    pub(super) fn add(&mut self) {
        assert!(
            self.chunks.len() < (1 << 31) / Self::SLOTS as usize,
            "the timers have run out of slots"
        );
        self.free = self.chunks.len() as u32;
        let chunk = Chunk { clock: Clock::BUS, role: Role::Free, previous: NONE, next: NONE };
        grow(&mut self.chunks, (chunk, Version::default()));
    }

    /// Frees the chunk of `slot`, which is in no list.
    #[inline]
    pub(super) fn free(&mut self, slot: u32) {
        let (chunk, version) = &mut self.chunks[(slot / Self::SLOTS) as usize];
        (chunk.role, chunk.next) = (Role::Free, self.free);
        version.change();
        self.free = slot / Self::SLOTS;
        self.used -= 1;
    }

    /// Adds a chunk to a list that is [full](Self::is_full).
    #[inline]
    pub(super) fn extend(&mut self, list: &mut List, clock: Clock, role: Role) {
        let previous = (list.end / Self::SLOTS).wrapping_sub(1);
        let number = self.claim(Chunk { clock, role, previous, next: NONE });
        if list.len == 0 {
            list.head = number;
        } else {
            self.chunk(previous).next = number;
        }
        list.end = number * Self::SLOTS;
    }

    /// Frees the last slot of a list that is not empty.
    #[inline]
    pub(super) fn pop(&mut self, list: &mut List) -> u32 {
        (list.end, list.len) = (list.end - 1, list.len - 1);
        let slot = list.end;
        if Self::is_full(list) {
            list.end = self.chunk(slot / Self::SLOTS).previous.wrapping_add(1) * Self::SLOTS;
            self.free(slot);
        }
        self.touch(slot);
        slot
    }

    /// Takes the first chunk off a list that is not empty. The caller must [`free`](Self::free) or
    /// [`loosen`](Self::loosen) it.
    #[inline]
    pub(super) fn pop_front(&mut self, list: &mut List) -> Range<u32> {
        let slots = Self::front(list);
        list.len -= slots.len() as u32;
        list.head = self.chunk(list.head).next;
        if list.len == 0 {
            *list = List::EMPTY;
        }
        slots
    }

    #[inline]
    pub(super) fn loosen(&mut self, slots: Range<u32>) {
        let (chunk, version) = &mut self.chunks[(slots.start / Self::SLOTS) as usize];
        (chunk.role, chunk.previous) =
            (Role::Loose, u32::MAX >> (u32::BITS - (slots.end - slots.start)));
        version.change();
    }

    /// Claims a slot in a chunk with a loose `role`.
    #[inline]
    pub(super) fn claim_loose(&mut self, clock: Clock, role: Role) -> u32 {
        let shared = clock != Clock::BUS;
        let kind = (if shared { SHARED } else { clock }, role);
        let (row, column) = (usize::from(shared), usize::from(role == Role::EveryDrain));
        let mut number = self.hints[row][column];
        if !self.has_room(number, kind) {
            number = self.find_room(kind);
            self.hints[row][column] = number;
        }
        let in_use = &mut self.chunk(number).previous;
        let vacant = in_use.trailing_ones();
        *in_use |= 1 << vacant;
        let slot = number * Self::SLOTS + vacant;
        if shared {
            set_at(&mut self.clocks, slot, clock);
        }
        slot
    }

    #[inline]
    fn has_room(&self, number: u32, kind: (Clock, Role)) -> bool {
        self.chunks.get(number as usize).is_some_and(|(chunk, _)| {
            (chunk.clock, chunk.role) == kind && chunk.previous.trailing_ones() < Self::SLOTS
        })
    }

    /// Returns a loose chunk of this kind that has room.
    #[inline(never)]
    fn find_room(&mut self, kind @ (clock, role): (Clock, Role)) -> u32 {
        for _ in 0..PROBES {
            self.probe = self.probe.checked_sub(1).unwrap_or(self.chunks.len() as u32 - 1);
            if self.has_room(self.probe, kind) {
                return self.probe;
            }
        }
        let number = self.claim(Chunk { clock, role, previous: 0, next: NONE });
        self.touch(number * Self::SLOTS);
        number
    }

    /// Frees a loose slot.
    #[inline]
    pub(super) fn release(&mut self, slot: u32) {
        let chunk = self.chunk(slot / Self::SLOTS);
        debug_assert!(chunk.role.is_loose());
        chunk.previous -= 1 << (slot % Self::SLOTS);
        if chunk.previous == 0 {
            self.free(slot);
        }
    }

    pub(super) fn slots(&self, list: &List) -> impl Iterator<Item = u32> {
        let next = |&number: &u32| Some(self.chunks.get(number as usize)?.0.next);
        let chunks =
            iter::successors(Some(list.head), next).take(list.len().div_ceil(Self::SLOTS as usize));
        chunks.flat_map(|number| number * Self::SLOTS..(number + 1) * Self::SLOTS).take(list.len())
    }

    /// Copies all of `source` but the versions, and yields our version and theirs for each chunk.
    /// Theirs is `None` if either chunk is loose, because a loose chunk may have gaps.
    pub(super) fn copy_from<'a>(
        &'a mut self,
        source: &'a Self,
    ) -> impl Iterator<Item = (&'a mut Version, Option<&'a Version>)> {
        self.chunks.truncate(source.chunks.len());
        let new = source.chunks[self.chunks.len()..].iter();
        self.chunks.extend(new.map(|&(chunk, _)| (chunk, Version::default())));
        self.clocks.clone_from(&source.clocks);
        (self.hints, self.probe) = (source.hints, source.probe);
        (self.free, self.used) = (source.free, source.used);
        self.peak = self.peak.max(self.used);
        self.chunks.iter_mut().zip(&source.chunks).map(|(ours, theirs)| {
            let was_loose = mem::replace(&mut ours.0, theirs.0).role.is_loose();
            (&mut ours.1, (!was_loose && !theirs.0.role.is_loose()).then_some(&theirs.1))
        })
    }
}
